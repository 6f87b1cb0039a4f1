"""The command that reopens a screen, and the screen that a command opens."""

import shlex
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import click

from engine import knobs
from engine.data.dataset import Data
from engine.messages import InputError, unknown
from tui import flags
from tui.controls import groups
from tui.given import Given, family_from, given_in, settings_from
from tui.source import Source
from tui.state import FIRST_KNOB, Settings, opening_values

_MAIN_KNOBS = {"linear": ("degree", "lam", "penalty"), "forest": ("trees",), "knn": ("neighbors",)}
_PINNED = click.Command("pin", params=[*flags.MODEL, *flags.VALIDATION, *flags.PROBLEM[2:]], add_help_option=False)


def opening_settings(given: Given, source: Source, data: Data) -> Settings:
    """Knobs that were not given start livelier than in the commands, unless that would surprise."""
    lively = opening_values(data)
    if "degree" in given:
        del lively["lam"]
    start = Settings(source, **lively)
    if "lesson" in given:
        from tui.lessons import opened

        start = opened(given["lesson"], given.get("page", 0))
        given = {"model": "average" if start.blend else start.family, "over": start.over, **given}
        start = start.changed(**{name: given[name] for name in ("rows", "noise") if name in given})
        start = replace(start, source=source) if given.keys() & {"path", "problem", "sample"} else start
    elif "page" in given:
        raise InputError("--page applies only to --lesson.")
    settings = settings_from(given, start, strict=False)
    over = given.get("over", FIRST_KNOB[settings.family].name)
    settings = replace(settings, over=over, focus=given.get("focus", start.focus if over == start.over else over))
    if settings.focus not in (keys := [key for listed in groups(settings).values() for key in listed]):
        if "focus" in given:
            raise unknown("slider", settings.focus, keys)
        settings = replace(settings, focus=settings.swept.name)
    if "pin" in given:
        settings = replace(settings, pinned=_pinned(given["pin"], settings))
    return settings


def _pinned(words: str, settings: Settings) -> Settings:
    try:
        given = given_in(_PINNED.make_context("--pin", shlex.split(words)))
    except ValueError as error:
        raise InputError(f"--pin: {error}") from None
    source = replace(settings.source, rows=given.get("rows"), noise=given.get("noise"))
    return settings_from(given, Settings(source), strict=False)


def command_for(settings: Settings, data: Data | None) -> str:
    source = settings.source
    usual = Settings(source, **(opening_values(data) if data else {}))
    if settings.lesson:
        from tui.lessons import opened

        usual = opened(settings.lesson, settings.page)
    words = [
        "regtui",
        *([] if source.path is None else ["./" * source.path.startswith("-") * (source.path != "-") + source.path]),
    ]
    words += _words(
        flags.DATA[1:],
        source,
        replace(Source(), rows=usual.source.rows, noise=usual.source.noise) if settings.lesson else Source(),
    )
    # The main knobs are always spelled out, so that the command reads as the model that is on screen.
    always = {*_MAIN_KNOBS.get(settings.family, ()), *(("lam",) if settings.degree != usual.degree else ())}
    if data is None:
        always |= {"degree", "lam", "trees", "neighbors", "loss"}
    model = list(_words([*flags.MODEL[1:], *flags.VALIDATION, flags.REPEATS], settings, usual, always))
    implied = family_from({flag.name or "": None for flag in flags.MODEL if flag.opts[0] in model}, strict=False)
    others = any(
        flag.opts[0] in model for flag in flags.MODEL[1:-2] if family_from({flag.name or "": 0}, False) != implied
    )
    if settings.blend or implied != settings.family or others or settings.lesson:
        words += ["--model", "average" if settings.blend else settings.family]
    plain = replace(usual, over=usual.over if settings.lesson else FIRST_KNOB[settings.family].name)
    plain = replace(
        plain, focus=usual.focus if settings.swept.name == usual.over else settings.swept.name, lesson=None, page=0
    )
    screen = [flag for flag in flags.SCREEN if flag.name != "pin"]
    words += [
        *model,
        *_words(screen, replace(settings, over=settings.swept.name), plain, {"over"} if settings.blend else ()),
    ]
    if pinned := settings.pinned:
        pin = [
            "--model",
            "average" if pinned.blend else pinned.family,
            *_words(flags.PROBLEM[2:], pinned.source, Source()),
        ]
        pinned = replace(pinned, bag=pinned.model.settings().get(knobs.BAG))  # type: ignore[arg-type]
        words.append("--pin=" + shlex.join([*pin, *_words([*flags.MODEL[1:], *flags.VALIDATION], pinned, Settings())]))
    return " ".join(map(_quoted, words))


def _words(options: Iterable[click.Parameter], chosen: Any, usual: Any, always: Iterable[str] = ()) -> Iterator[str]:
    for option in options:
        name = option.name or ""
        value = getattr(chosen, name)
        knob = knobs.BY_KEYWORD.get(name)
        if (value == getattr(usual, name) and name not in always) or (value is None and not (knob and knob.words)):
            continue
        if isinstance(value, bool):
            yield from option.secondary_opts if option.secondary_opts and not value else option.opts
        else:
            text = ",".join(value) if isinstance(value, tuple) else knob.text(value) if knob else value
            yield from (option.opts[0], str(value + 1 if name in ("zoom", "page") else text))


def _quoted(word: str) -> str:
    """For a POSIX shell. Control characters are spelled out, so that pasting the command cannot act on them."""
    if word.isprintable():
        return shlex.quote(word)
    raw = word.encode(errors="surrogateescape")
    return "$'" + "".join(chr(b) if 32 <= b < 127 and chr(b) not in "\\'" else f"\\{b:03o}" for b in raw) + "'"
