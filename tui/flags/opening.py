"""The screen that the dashboard's flags open."""

import shlex
from dataclasses import replace

import click

from engine.data.dataset import Data
from engine.messages import InputError, unknown
from tui.controls.panel import groups
from tui.flags import options as flags
from tui.flags.parsing import Given, fields_given, given_in, refuse_any, settings_from
from tui.state.settings import FIRST_KNOB, Settings, opening_values
from tui.state.source import Source
from tui.views import TITLES, view_named

PINNABLE = [*flags.SIZE, *flags.MODEL, *flags.VALIDATION]
_PIN = click.Command("pin", params=list(PINNABLE), add_help_option=False)


def opening_settings(given: Given, source: Source, data: Data | None) -> Settings:
    """Knobs that were not given are as the lesson sets them, or else livelier than in the commands."""
    if "lesson" not in given:
        refuse_any(given, {"page", "text_only"}, "a lesson. Add --lesson NAME")
    start = _lively(given, source, data)
    if "lesson" in given:
        from tui.lessons.pages import opened

        page = opened(given["lesson"], given.get("page", 0))
        if not given.get("text_only"):
            has_data = given.keys() & {"path", "problem", "sample"}
            start = replace(page, source=source) if has_data else page.changed(**fields_given(Source, given))
            given = {"model": page.family, **given}

    settings = _with_plots(given, start, settings_from(given, start))
    if "pin" in given:
        settings = replace(settings, pinned=pinned_settings(_pin_flags(given["pin"]), settings))
    return settings


def _lively(given: Given, source: Source, data: Data | None) -> Settings:
    if data is None:
        return Settings(source)
    values = opening_values(data.some(source.rows or data.rows))
    # Whoever asks for a degree expects to see that degree, not one tamed by a penalty.
    if "degree" in given:
        del values["lam"]
    return Settings(source, **values)


def _with_plots(given: Given, start: Settings, settings: Settings) -> Settings:
    """With the swept knob and the chosen slider settled, and the zoom checked."""
    keeps_lesson = start.lesson and start.family == settings.family and "over" not in given
    if not keeps_lesson:
        over = given.get("over", FIRST_KNOB[settings.family].name)
        settings = replace(settings, over=over, focus=given.get("focus", over))
    if given.get("over", settings.swept.name) != settings.swept.name:
        raise InputError(f"--over {given['over']} does not apply to this model and data. Remove it.")
    if "focus" in given:
        sliders = [key for view in TITLES for listed in groups(replace(settings, view=view)).values() for key in listed]
        if settings.focus not in sliders:
            raise unknown("slider", settings.focus, sliders)
    if settings.zoom is not None and settings.zoom >= (plots := len(view_named(settings.view).panes)):
        raise InputError(f"--zoom must be at most {plots} in the {settings.view} view.")
    return settings


def _pin_flags(words: str) -> Given:
    try:
        return given_in(_PIN.make_context("--pin", shlex.split(words)))
    except (ValueError, click.UsageError) as error:
        raise InputError(f"In --pin, which takes the flags of a model: {error}") from None


def pinned_settings(given: Given, screen: Settings) -> Settings:
    """The model that `regtui fit` makes of these flags, on the screen's own rows unless they say otherwise."""
    start = Settings(screen.source, screen.seed, metric=screen.metric).changed(**fields_given(Source, given))
    return settings_from(given, start)
