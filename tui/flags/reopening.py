"""The command that reopens a screen."""

import shlex
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from typing import Any

from engine.data.dataset import Data
from engine.data.loading import column_names
from engine.data.problems import PROBLEMS
from engine.messages import InputError
from engine.models.ensembles.bagging import BAG
from engine.models.ensembles.blend import MIX, mix_texts
from engine.models.own.family import OwnModel
from engine.models.registry import FAMILIES
from engine.params import Knob, Many, Param, Switch, changed_values, values_of
from engine.studies.bias_variance.decomposition import REPEATS
from tui.flags.opening import opening_settings
from tui.flags.options import SHAPE, SIZE, Flags, Given, plain, screen_flags
from tui.flags.parsing import source_from
from tui.flags.screens import pinnable_flags, pinned_settings
from tui.state.settings import Settings
from tui.state.source import PROBLEM, Source


def screen_of(settings: Settings) -> Settings:
    """Equal for settings that look and behave the same. What only remembers earlier keys is dropped."""
    # Where two families have a parameter of one name, its flag can say only the active family's value. A user's own
    # model has flags only beside its --model.
    unsaid = {
        ((owner, param), value)
        for owner, param, value in settings.family_values()
        if settings.find_param(param.name) != (owner, param)
        or (owner != settings.family and issubclass(FAMILIES[owner], OwnModel))
    }
    pinned = settings.pinned and _fit_of(settings.pinned)
    seen = replace(settings, worked_on=None, shelved=None, cursor=0, point=None, values=settings.values - unsaid)
    seen = replace(seen, answer=settings.answer and settings.lesson is not None)
    return replace(seen, source=settings.source.sized(), over=settings.swept.name, pinned=pinned)


def _fit_of(pinned: Settings) -> Settings:
    """All that a pin shows: one model on one sample."""
    fit = Settings(pinned.source.sized(), pinned.seed, pinned.cv, pinned.metric)
    for family in pinned.families_in_use:
        fit = fit.with_model(pinned.model_of(family))
    bag: Any = pinned.model.knobs().get(BAG)
    independent = pinned.independent and bag is not None
    return replace(fit, log=pinned.log, mixed=pinned.mixed, blend=pinned.blend, bag=bag, independent=independent)


def command_for(settings: Settings, data: Data | None) -> str:
    """Starts from every flag, and drops those that make no difference. Without `data` it keeps many more."""
    screen = screen_of(settings)

    def reopens(given: Given) -> bool:
        try:
            of_table = replace(screen.source, rows=given.get("rows"), points=given.get("points", ()))
            source = source_from(given) if screen.source.problem else of_table
            return screen_of(opening_settings(given, source, data)) == screen
        except InputError:
            return False

    flags = plain(PROBLEM) | pinnable_flags() | plain(REPEATS) | screen_flags()
    if data is None:  # Any of these may open at a value that depends on the rows.
        kept = ["loss", *(knob.name for family in FAMILIES.values() for knob in family.sliders)]
    else:  # The main knobs stay, so that the command reads as the model on screen.
        opening = {} if screen.lesson else FAMILIES[screen.family].opening(data)
        kept = [param.name for param in opening if screen.applies(screen.family, param)]
    kept += ["rows"] if screen.source.table and screen.source.table.sample else []
    needed = _fewest(_values(flags, screen), reopens, [*kept, *_naming_flags(screen)])
    # A page finds its own table, which lies elsewhere on another machine.
    table = () if screen.lesson and "text-only" not in needed else _table_words(screen.source)
    return " ".join(map(_quoted, ["regtui", *table, *_words(flags, needed, screen)]))


def _naming_flags(settings: Settings) -> list[str]:
    """A knob can imply one of our families, but only --model loads a user's own."""
    return ["model"] * issubclass(FAMILIES[settings.family], OwnModel)


def _pin_words(screen: Settings, pinned: Settings) -> str:
    flags = pinnable_flags()
    given = _values(flags, pinned) | {"model": "average" if pinned.blend else pinned.family}
    needed = _fewest(given, lambda fewer: _fit_of(pinned_settings(fewer, screen)) == pinned, _naming_flags(pinned))
    return shlex.join(_words(flags, needed or {"model": pinned.family}, pinned))


def _values(flags: Flags, settings: Settings) -> dict[str, Any]:
    """What each flag would have to be. One that cannot say its value, such as a switch that is off, is left out."""
    known = {param.name: value for owner in (settings, settings.source) for param, value in values_of(owner).items()}
    known |= {name: getattr(settings, name) for name in ("view", "over", "focus", "zoom", "lesson")}
    known |= {"model": settings.family, "pin": settings.pinned and _pin_words(settings, settings.pinned)}
    known |= {"text-only": bool(settings.lesson), "page": settings.page if settings.lesson else None}
    known |= {MIX.name: mix_texts(settings.mixed) or None}
    if not settings.source.is_built_in:
        known["problem"] = None
    if settings.source.problem and (problem := PROBLEMS[settings.source.problem]).correlation is None:
        known["range"] = settings.source.range or problem.span
    values = {}
    for param, default in flags.items():
        if found := settings.find_param(param.name):
            param, value = found[1], settings.value(*found)
        else:
            value = known[param.name] if param.name in known else settings.option(param, default)
        if isinstance(param, Switch):
            can_say = value != param.name.startswith("no-")
        else:
            can_say = value is not None or (isinstance(param, Knob) and None in param.words.values())
        if can_say:
            values[param.name] = value
    return values


def _fewest(given: Given, suffices: Callable[[Given], bool], kept: Collection[str]) -> Given:
    """Later flags are tried first. Dropping one can make another needless, so this repeats until none can go."""
    left = given
    for name in reversed(list(given)):
        fewer = {other: value for other, value in left.items() if other != name}
        if name not in kept and suffices(fewer):
            left = fewer
    return left if left is given else _fewest(left, suffices, kept)


def _table_words(source: Source) -> Iterator[str]:
    if (path := source.path) is not None:
        # A bare word might be taken for a command, and one with a dash for a flag.
        yield f"./{path}" if path.isalpha() or (path.startswith("-") and path != "-") else path
    changed = changed_values(source) | changed_values(source.selection) | changed_values(source.reading)
    for param, value in changed.items():
        if isinstance(param, Many) and source.table:
            joined, names = ",".join(map(str, value)), source.table.names
            # Names with commas of their own may need a flag each.
            value = (joined,) if column_names(joined, names) == column_names(map(str, value), names) else value
        if param not in (PROBLEM, *SHAPE, *SIZE):
            yield from param.words_for(value)


def _words(flags: Flags, given: Given, settings: Settings) -> Iterator[str]:
    by_name: dict[str, Param] = {param.name: param for param in flags}
    for name, value in given.items():
        found = settings.find_param(name)
        yield from (found[1] if found else by_name[name]).words_for(value)


def _quoted(word: str) -> str:
    """For bash or zsh. Control characters are spelled out, so that pasting the command cannot act on them."""
    if not word.isprintable():
        raw = word.encode(errors="surrogateescape")
        spelled = (chr(byte) if 32 <= byte < 127 and chr(byte) not in "\\'" else f"\\{byte:03o}" for byte in raw)
        return f"$'{''.join(spelled)}'"
    # zsh takes a bare =name for the path of a program.
    return f"'{word}'" if word.startswith("=") and shlex.quote(word) == word else shlex.quote(word)
