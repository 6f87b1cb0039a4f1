"""From the flags that were given to settings, refusing any that cannot apply."""

from collections.abc import Collection, Mapping
from dataclasses import fields, replace
from typing import Any

import click

from engine import knobs
from engine.messages import InputError
from engine.models.ensembles.bagging import Bagged
from tui.flags import options as flags
from tui.state.settings import Settings
from tui.state.source import Source

Given = Mapping[str, Any]
"""Flags by their Python names, in the order in which they were typed."""

_OWN_FLAGS = {
    "linear": flags.names(flags.LINEAR),
    "forest": flags.names(flags.FOREST),
    "tree": flags.names(flags.TREE),
    "knn": flags.names(flags.NEIGHBORS),
}


def given_in(context: click.Context) -> dict[str, Any]:
    from_user = click.core.ParameterSource.COMMANDLINE
    return {name: value for name, value in context.params.items() if context.get_parameter_source(name) is from_user}


def fields_given(kind: Any, given: Given) -> dict[str, Any]:
    """The flags that set fields of this dataclass."""
    return {field.name: given[field.name] for field in fields(kind) if field.name in given}


def refuse_any(given: Given, names: Collection[str], scope: str) -> None:
    for name in given:
        if name in names:
            raise InputError(f"{_spelled(name)} applies only to {scope}.")


def _spelled(name: str) -> str:
    flag = flags.BY_NAME[name]
    return "/".join([*flag.opts, *flag.secondary_opts])


def source_from(given: Given, rows_of_tables: bool = False) -> Source:
    """Reads the files, after checking what can be checked without them."""
    if len(given.keys() & {"path", "problem", "sample"}) > 1:
        raise InputError("Give just one of a file, --problem and --sample.")
    is_table = "path" in given or "sample" in given
    if is_table:
        refuse_any(given, {"noise"} if rows_of_tables else {"rows", "noise"}, "--problem, not to a table")
    else:
        refuse_any(given, flags.names([*flags.COLUMNS, *flags.READING]), "a table. Give a file or --sample")
    if "sample" in given:
        refuse_any(given, {"category"} if "test" in given else flags.names(flags.READING), "a file, not to a sample")
    source = Source(**fields_given(Source, given))
    return source.opened() if is_table else replace(source, problem=given.get("problem", "sine"))


def _knobs_used(given: Given) -> dict[str, str]:
    """Those that belong to a family, the swept one first, each with the words that named it."""
    used = {knobs.KNOBS[given["over"]].keyword: f"--over {given['over']}"} if "over" in given else {}
    used |= {name: _spelled(name) for name in given if name in flags.BY_NAME}
    return {name: words for name, words in used.items() if _family_of(name)}


def _family_of(name: str) -> str | None:
    return next((family for family, own in _OWN_FLAGS.items() if name in own), None)


def _family(given: Given) -> str:
    """The one that was named, or else that of the first knob. A blend has one too: the plots follow its knobs."""
    if given.get("model", "average") != "average":
        return str(given["model"])
    return _family_of(next(iter(_knobs_used(given)), "")) or "linear"


def check_model_flags(given: Given) -> None:
    """The commands fit one model, where the dashboard has all the families' knobs at once."""
    family, used, over = _family(given), _knobs_used(given), given.get("over")
    foreign = [words for name, words in used.items() if name not in _OWN_FLAGS[family]]
    if foreign and "model" not in given:
        raise InputError(f"{next(iter(used.values()))} and {foreign[0]} belong to different models. Remove one.")
    if foreign and given["model"] != "average":
        raise InputError(f"{foreign[0]} does not apply to --model {family}. Remove one of them.")
    if given.get("solver", "descent" if over in ("rate", "steps") else "direct") != "descent":
        refuse_any(given, {"rate", "steps"}, "gradient descent. Add --solver descent")
    if "bag" not in given and over != "bag":
        refuse_any(given, {"independent"}, "a bagged model. Add --bag M")


def settings_from(given: Given, start: Settings) -> Settings:
    """Sweeping a knob of descent or of bagging switches that on."""
    settings = replace(start, **fields_given(Settings, given), family=_family(given))
    if given.get("model") == "average":
        settings = replace(settings, blend=True)
    over = knobs.KNOBS.get(given.get("over", ""))
    if over in (knobs.RATE, knobs.STEPS) and "solver" not in given:
        return replace(settings, solver="descent")
    if over is knobs.BAG and over not in settings.model.settings():
        return replace(settings, bag=Bagged.bag)
    return settings
