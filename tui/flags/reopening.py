"""The command that reopens a screen."""

import shlex
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

import click

from engine import knobs
from engine.data.dataset import Data
from engine.data.loading import column_names
from engine.messages import InputError
from tui.cli.group import cli
from tui.flags import options as flags
from tui.flags.opening import PINNABLE, opening_settings, pinned_settings
from tui.flags.parsing import Given
from tui.state.settings import BLENDED, Settings
from tui.state.source import Source

_MAIN_KNOBS = {"linear": ("degree", "lam"), "forest": ("trees",), "tree": (), "knn": ("neighbors",)}
_LIVELY = ("degree", "lam", "trees", "neighbors", "metric")
_COUNTED_FROM_ONE = ("zoom", "page")


def screen_of(settings: Settings) -> Settings:
    """Equal for settings that look and behave the same. What only remembers earlier keys is dropped."""
    pinned = settings.pinned and _fit_of(settings.pinned)
    plain = replace(settings, worked_on=None, shelved=None, column=0)
    return replace(plain, source=settings.source.sized(), over=settings.swept.name, pinned=pinned)


def _fit_of(pinned: Settings) -> Settings:
    """All that a pin shows: one model on one sample."""
    fit = Settings(pinned.source.sized(), pinned.seed, pinned.cv, pinned.metric)
    for model in map(pinned.model_of, BLENDED if pinned.blend else [pinned.family]):
        fit = replace(fit, **vars(model), family=model.family)
    bag: Any = pinned.model.settings().get(knobs.BAG)
    return replace(fit, blend=pinned.blend, bag=bag, independent=pinned.independent and bag is not None)


def command_for(settings: Settings, data: Data | None) -> str:
    """Starts from every flag, and drops those that make no difference. Without `data` it keeps a few more."""
    screen = screen_of(settings)

    def reopens(given: Given) -> bool:
        source = replace(screen.source, rows=given.get("rows"), noise=given.get("noise"))
        source = replace(source, problem=source.problem and given.get("problem", "sine"))
        try:
            return screen_of(opening_settings(given, source, data)) == screen
        except InputError:
            return False

    given = _values([*flags.PROBLEM, *flags.MODEL, *flags.VALIDATION, flags.REPEATS, *flags.SCREEN], screen)
    # The main knobs stay, so that the command reads as the model on screen.
    kept = _LIVELY if data is None else () if screen.lesson else _MAIN_KNOBS[screen.family]
    words = ["regtui", *_table_words(screen.source), *_words(_fewest(given, reopens, kept))]
    return " ".join(map(_quoted, words))


def _pin_words(screen: Settings, pinned: Settings) -> str:
    given = _values(PINNABLE, pinned) | {"model": "average" if pinned.blend else pinned.family}
    needed = _fewest(given, lambda fewer: _fit_of(pinned_settings(fewer, screen)) == pinned, ())
    return shlex.join(_words(needed or {"degree": pinned.degree}))


def _values(options: Sequence[click.Option], settings: Settings) -> dict[str, Any]:
    """What each flag would have to be. One that cannot say its value, such as a switch that is off, is left out."""
    found = vars(settings.source) | vars(settings)
    found |= {"model": settings.family, "pin": settings.pinned and _pin_words(settings, settings.pinned)}
    found |= {"text_only": True} if settings.lesson else {"text_only": False, "page": None}
    values = {}
    for name, option in zip(flags.names(options), options, strict=True):
        value, knob = found[name], knobs.BY_KEYWORD.get(name)
        has_word = knob is not None and value in knob.words.values()
        if (value is option.flag_value) if option.is_flag else (value is not None or has_word):
            values[name] = value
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
        is_mistakable = path in cli.commands or (path.startswith("-") and path != "-")
        yield f"./{path}" if is_mistakable else path
    names = flags.names([flags.SAMPLE, *flags.COLUMNS, *flags.READING])
    given = {name: getattr(source, name) for name in names if getattr(source, name) != getattr(Source, name)}
    if source.table and source.features:
        joined = ",".join(source.features)
        # Names with commas of their own may need a flag each.
        if column_names(joined, source.table.names) == source.features:
            given["features"] = (joined,)
    yield from _words(given)


def _words(given: Given) -> Iterator[str]:
    for name, value in given.items():
        flag = flags.BY_NAME[name]
        if flag.is_flag:
            yield flag.secondary_opts[0] if flag.secondary_opts and not value else flag.opts[0]
        elif knob := knobs.BY_KEYWORD.get(name):
            yield from (flag.opts[0], knob.text(knob.check(value)))
        else:
            for each in value if flag.multiple else [value]:
                yield from (flag.opts[0], str(each + 1 if name in _COUNTED_FROM_ONE else each))


def _quoted(word: str) -> str:
    """For bash or zsh. Control characters are spelled out, so that pasting the command cannot act on them."""
    if not word.isprintable():
        raw = word.encode(errors="surrogateescape")
        spelled = (chr(byte) if 32 <= byte < 127 and chr(byte) not in "\\'" else f"\\{byte:03o}" for byte in raw)
        return f"$'{''.join(spelled)}'"
    # zsh takes a bare =name for the path of a program.
    return f"'{word}'" if word.startswith("=") and shlex.quote(word) == word else shlex.quote(word)
