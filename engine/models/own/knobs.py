"""A slider for a parameter of which only the name and the default are known."""

import math
import re

from engine.models.own.worker import Parameter
from engine.params import COUNTS, SIZES, Knob, Value, decades, including

LARGEST = 1e15
_IGNORED = re.compile(r"random_state|seed|verbos\w+|n_jobs|cache_size")
_REAL = re.compile(r"alpha|beta|gamma|lam\w*|lmbd?a|C|h|l[12]|lr|(\w+_)?rate|sigma|(band)?width|eps\w*|reg\w*|penalty")
"""Names that mean a real number, even where the default was written as 0 or 1."""
_SHARE = re.compile(r"\w*(ratio|fraction|share)\w*|subsample|momentum|quantile|nu")
_LEADING = re.compile(r"degree|alpha|lam\w*|C|k|n_neighbors|n_estimators|(max_)?depth")
_TRAILING = re.compile(r"\w*tol|max_iter|max_fun|n_iter_no_change|ccp_alpha")


def _own_name(parameter: Parameter) -> str:
    """Without the step of a pipeline."""
    return parameter.name.rpartition("__")[2]


def in_order(parameters: list[Parameter]) -> list[Parameter]:
    """Those worth a slider, starting with the likeliest to decide how flexible the model is."""
    kept = (each for each in parameters if not _IGNORED.fullmatch(_own_name(each)) and abs(each.default or 0) < LARGEST)
    return sorted(
        kept, key=lambda at: (not _LEADING.fullmatch(_own_name(at)), bool(_TRAILING.fullmatch(_own_name(at))))
    )


def knob_for(parameter: Parameter, flag: str, model: str) -> Knob:
    name, default = _own_name(parameter), parameter.default
    is_whole = not (parameter.is_float or _REAL.fullmatch(name))
    ladder, is_log = _counts(name, default) if is_whole else _reals(name, default or 0)
    return Knob(
        flag,
        f"{model}'s {parameter.name}.",
        "N" if is_whole else "X",
        label=name if len(name) <= 10 else re.sub(r"_.*_", "_", name),
        lowest=0 if is_log else -LARGEST,
        highest=LARGEST,
        ladder=including(ladder, int(default) if is_whole and default is not None else default),
        whole=is_whole,
        log=is_log,
        words={"none": None} if default is None else {},
    )


def _counts(name: str, default: float | None) -> tuple[tuple[Value, ...], bool]:
    if default is None or default <= 10:
        return tuple(range(0 if default == 0 or name == "degree" else 1, 16)), False
    stops = [stop for stop in sorted({*COUNTS, *SIZES}) if stop <= 3 * default]
    return tuple(stops[-15:] if len(stops) < 16 else stops[::-2][:12][::-1]), True


def _reals(name: str, default: float) -> tuple[tuple[Value, ...], bool]:
    if _SHARE.fullmatch(name) and 0 <= default <= 1:
        return tuple(tenths / 10 for tenths in range(11)), False
    if default < 0:
        return tuple(float(f"{default * fifths / 5:.12g}") for fifths in range(10, -6, -1)), False
    if default == 0:
        return (0.0, *decades(-4, 2)), True
    power = round(math.log10(default))
    return decades(max(power - 4, -300), power + 3), True
