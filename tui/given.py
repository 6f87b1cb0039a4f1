"""From the flags that were given to settings, refusing any that cannot apply."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from typing import Any

import click

from engine import knobs, limits
from engine.messages import InputError
from tui import flags
from tui.source import Source
from tui.state import Settings

Given = Mapping[str, Any]

_TREES = {"depth", "max_features", "min_leaf"}
_OWN = {
    "linear": {flag.name for flag in flags.LINEAR},
    "forest": {"trees", *_TREES},
    "tree": _TREES,
    "knn": {"neighbors"},
}
_SPELLING = {flag.name: flag.opts[0] for flag in (*flags.DATA, *flags.MODEL)}


def given_in(context: click.Context) -> dict[str, Any]:
    from_user = click.core.ParameterSource.COMMANDLINE
    return {name: value for name, value in context.params.items() if context.get_parameter_source(name) is from_user}


def source_from(given: Given, rows_of_tables: bool = False) -> Source:
    """Reads the files, after checking what can be checked without them."""
    origins = [name for name in ("path", "problem", "sample") if name in given]
    if len(origins) > 1:
        raise InputError("Give just one of a file, --problem and --sample.")
    if origins in ([], ["problem"]):
        _refuse_any(given, _names([*flags.COLUMNS, *flags.READING]), "a table. Give a file or --sample")
    else:
        _refuse_any(given, {"noise"} if rows_of_tables else {"rows", "noise"}, "--problem, not to a table")
    if origins == ["sample"] and "test" not in given:
        _refuse_any(given, _names(flags.READING), "a file, not to a sample")
    chosen = {field.name: given[field.name] for field in fields(Source) if field.name in given}
    features = chosen.pop("features", None)
    return Source(**({} if origins else {"problem": "sine"}) | chosen).opened(features)


def family_from(given: Given, strict: bool) -> str:
    """When not `strict`, as in the dashboard, the other families' knobs may be set as well."""
    swept = knobs.KNOBS[given["over"]].keyword if "over" in given else None
    used = [name for name in (swept, *given) if any(name in own for own in _OWN.values())]
    family = given.get("model") or next((name for name, own in _OWN.items() if used and used[0] in own), "linear")
    if strict and family != "average" and (foreign := [name for name in used if name not in _OWN[family]]):
        flag = _SPELLING[foreign[0]] if foreign[0] in given else f"--over {given['over']}"
        if "model" in given:
            raise InputError(f"{flag} does not apply to --model {family}. Remove one of them.")
        raise InputError(f"{flag} and {_SPELLING[used[0]]} belong to different models. Remove one of them.")
    return str(family)


def settings_from(given: Given, start: Settings, strict: bool = True) -> Settings:
    family = family_from(given, strict)
    chosen = {field.name: given[field.name] for field in fields(Settings) if field.name in given}
    chosen |= (
        {"blend": True, "family": family_from({**given, "model": None}, False)}
        if family == "average"
        else {"family": family}
    )
    if strict:
        if given.get("over") in ("rate", "steps"):
            chosen.setdefault("solver", "descent")
        if given.get("over") == "bag":
            chosen.setdefault("bag", 10)
        if chosen.get("solver") != "descent":
            _refuse_any(given, {"rate", "steps"}, "gradient descent. Add --solver descent")
        if "bag" not in chosen:
            _refuse_any(given, {"independent"}, "a bagged model. Add --bag M")
    return start.changed(**chosen)


def values_from(text: str | None, over: str | None) -> Sequence[Any] | None:
    """A list of values and ranges. A range is FIRST:LAST or FIRST:LAST:STEP; one of λ or the rate goes by factors."""
    if text is None or over is None:
        return None if text is None else [text]
    knob, values = knobs.KNOBS[over], []
    for part in filter(None, re.split(r"[,\s]+", text)):
        ends = part.split(":")
        values += [knob.check(part)] if len(ends) == 1 else _range(knob, ends)
    return values


def _range(knob: knobs.Knob, ends: list[str]) -> list[float]:
    first, last = (knobs.magnitude(knob.check(end)) for end in ends[:2])
    try:
        (step,) = map(float, ends[2:] or ["1" if knob.whole or not knob.log else "inf"])
    except ValueError:
        step = 0
    if not (first <= last < float("inf") and step > 0):
        raise InputError(f"--values {':'.join(ends)} is not a range. Write FIRST:LAST or FIRST:LAST:STEP, rising.")
    if not ends[2:] and not knob.whole:
        if knob.log and first > 0:
            return sorted({first, *(stop for stop in knobs.decades(-300, 300) if first < stop < last), last})
        step = (last - first) / 10 or 1
    count = (last - first) / step + 1 + 1e-9
    limits.require(count // 1, limits.SWEEP, "values in a sweep", "Add a step, as in 0:1000:50.")
    return [knob.check(float(f"{first + place * step:.12g}")) for place in range(int(count))]


def _names(options: Iterable[click.Parameter]) -> set[str]:
    return {option.name or "" for option in options}


def _refuse_any(given: Given, names: set[str], scope: str) -> None:
    for name in given:
        if name in names:
            raise InputError(f"{_SPELLING[name]} applies only to {scope}.")
