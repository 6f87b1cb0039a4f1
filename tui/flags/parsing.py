"""From the flags that were given to settings, refusing any that cannot apply."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from engine.data.loading import ReadOptions, Selection, Subsample, subsample
from engine.messages import InputError
from engine.models.base import Model
from engine.models.ensembles.bagging import BAG, Bagged
from engine.models.ensembles.blend import MIX
from engine.models.registry import FAMILIES
from engine.params import SEED, Knob, Param, defaults_of, inapplicable, params_of
from tui.flags.options import COLUMNS, READING, SHAPE, Given, given_inside, member_flags, names, plain
from tui.state.settings import Settings
from tui.state.source import Source

ORIGINS = {"path", "problem", "truth", "sample"}
"""The flags that say where the rows come from."""
_SHARE = Knob("mix's share", "", label="share", lowest=1e-6, highest=1, whole=False)


def keywords_given(given: Given, *owners: type) -> dict[str, Any]:
    """The flags that set fields of these dataclasses."""
    declared = (pair for owner in owners for pair in params_of(owner).items())
    return {keyword: given[param.name] for keyword, param in declared if param.name in given}


def refuse_any(given: Given, refused: Collection[str], scope: str) -> None:
    for name in given:
        if name in refused:
            raise InputError(f"--{name} applies only to {scope}.")


def with_data_flags(source: Source, given: Given) -> Source:
    return source.changed(**keywords_given(given, Source, ReadOptions, Selection))


def subsample_given(given: Given) -> Subsample | None:
    return subsample(given.get("rows"), given.get("seed", 0))


def source_from(given: Given) -> Source:
    """Reads the files, after checking what can be checked without them."""
    if len(given.keys() & ORIGINS) > 1:
        raise InputError("Give just one of a file, --problem, --truth and --sample.")
    is_table = "path" in given or "sample" in given
    if is_table:
        refuse_any(given, names(SHAPE), "--problem or --truth, not to a table")
        refuse_any(given, {"noise"}, "--problem, not to a table")
    else:
        refuse_any(given, names(COLUMNS, READING), "a table. Give a file or --sample")
    if "sample" in given:
        refuse_any(given, {"category"} if "test" in given else names(READING) - {"na"}, "a file, not to a sample")
    source = with_data_flags(Source(given.get("path")), given)
    return source.opened(subsample_given(given)) if is_table else replace(source, problem=given.get("problem", "sine"))


def _params_by_name(family: str) -> dict[str, Param]:
    return {param.name: param for param in defaults_of(FAMILIES[family]) if param is not SEED}


def _family_flags(given: Given) -> dict[str, str]:
    """Those that belong to a family, the swept one first, each with the words that named it."""
    used = {given["over"]: f"--over {given['over']}"} if "over" in given else {}
    known = {name for family in FAMILIES for name in _params_by_name(family)}
    return {name: words for name, words in (used | {name: f"--{name}" for name in given}).items() if name in known}


def _family(given: Given) -> str:
    """The one that was named, or else the first with all the flags given, or with the first of them.

    A blend has one too: the plots follow its knobs.
    """
    if given.get("model", "average") != "average":
        return str(given["model"])
    used = list(_family_flags(given))
    hosts = [name for name, family in FAMILIES.items() if family.variant_of is None]
    hosts.sort(key=lambda name: given.get("model") == "average" and not FAMILIES[name].in_blend)
    return next(name for flags in (used, used[:1]) for name in hosts if _params_by_name(name).keys() >= set(flags))


def check_model_flags(given: Given) -> None:
    """The commands fit one model, where the dashboard has all the families' knobs at once."""
    family, used, over = _family(given), _family_flags(given), given.get("over")
    blended = [name for name, each in FAMILIES.items() if each.in_blend and given.get("model") == "average"]
    own = {name: param for each in blended or [family] for name, param in _params_by_name(each).items()}
    if foreign := [words for name, words in used.items() if name not in own]:
        if "model" in given:
            raise InputError(f"{foreign[0]} does not apply to --model {given['model']}. Remove one of them.")
        raise InputError(f"{next(iter(used.values()))} and {foreign[0]} belong to different models. Remove one.")
    swept = own.get(over or "")
    defaults = {param: value for each in FAMILIES.values() for param, value in defaults_of(each).items()}
    for param in (own[name] for name in used if name in given):
        if isinstance(param, Knob) and (needs := param.requires):
            param.check(given[param.name])  # A flag that families share has not been checked yet.
            is_implied = isinstance(swept, Knob) and swept.requires == needs
            unsaid = needs.value if is_implied else defaults[needs.choice]
            if not needs.is_met_by(given.get(needs.choice.name, unsaid)):
                raise inapplicable(param)
    if BAG.name not in (*given, over):
        refuse_any(given, {"independent"}, "a bagged model. Add --bag M")


def _mixed(texts: Collection[str]) -> tuple[tuple[float, Model], ...]:
    mixed = []
    for text in texts:
        first, _, words = text.strip().partition(" ")
        share = _SHARE.check(first)
        given = given_inside(words, member_flags() | plain(SEED), MIX)
        check_model_flags(given)
        if given.get("model") == "average":
            raise InputError("--mix takes one family at a time. Give it once for each.")
        mixed.append((share, settings_from(given, Settings()).model))
    if not sum(share for share, _ in mixed) < 1 - _SHARE.lowest / 2:
        raise InputError("The shares given to --mix must add up to less than 1: the main model has the rest.")
    return tuple(mixed)


def settings_from(given: Given, start: Settings) -> Settings:
    """Sweeping a knob of descent or of bagging switches that on."""
    settings = replace(start, **keywords_given(given, Settings), family=_family(given))
    if given.get("model") == "average":
        settings = replace(settings, blend=True)
    if MIX.name in given:
        settings = replace(settings, mixed=_mixed(given[MIX.name]))
    settings = settings.changed(**{name: given[name] for name in _family_flags(given) if name in given})
    over = given.get("over", "")
    if (found := settings.find_param(over)) and isinstance(found[1], Knob) and (needs := found[1].requires):
        is_settled = needs.choice.name in given or settings.applies(*found)
        return settings if is_settled else settings.with_value(found[0], needs.choice, needs.value)
    if over == BAG.name and BAG not in settings.model.knobs():
        return replace(settings, bag=Bagged.bag)
    return settings
