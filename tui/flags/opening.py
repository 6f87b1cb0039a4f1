"""The screen that the dashboard's flags open."""

from dataclasses import replace
from typing import Any

from engine.data.dataset import Data
from engine.messages import InputError, unknown
from engine.params import Param
from tui.flags.options import PIN, SHAPE, SIZE, VALIDATION, Given, given_inside, model_flags
from tui.flags.parsing import ORIGINS, refuse_any, settings_from, with_data_flags
from tui.state.settings import Settings
from tui.state.source import Source
from tui.views.panel import sliders_in_order
from tui.views.registry import VIEWS

MANY_FEATURES = 12


def pinnable_flags() -> dict[Param, Any]:
    return SHAPE | SIZE | model_flags() | VALIDATION


def opening_settings(given: Given, source: Source, data: Data | None) -> Settings:
    """Knobs that were not given are as the lesson sets them, or else livelier than in the commands."""
    if "lesson" not in given:
        refuse_any(given, {"page", "text-only"}, "a lesson. Add --lesson NAME")
    start = Settings(source)
    if data is not None:
        typed = [found[1] for name in given if (found := start.find_param(name))]
        start = start.with_opening_values(data.some(source.rows or data.rows), typed)
    if "lesson" in given:
        from tui.lessons.pages import opened

        page = opened(given["lesson"], given.get("page", 0))
        if given.get("text-only"):
            start = replace(start, lesson=page.lesson, page=page.page)
        else:
            has_data = given.keys() & ORIGINS
            start = replace(page, source=source if has_data else with_data_flags(page.source, given))
            given = {"model": page.family, **given}
    settings = settings_from(given, VIEWS[given.get("view", start.view)].opened(start))
    for view in VIEWS.values():
        for param, default in view.options.items():
            settings = settings.with_option(param, given[param.name], default) if param.name in given else settings
    # With many features the degree has hardly any stops to plot, and λ is the knob that matters.
    if data and len(data.features) > MANY_FEATURES and not source.problem and not given.keys() & {"over", "degree"}:
        given = {"over": "lambda", **given} if settings.family == "linear" else given
    settings = _with_plots(
        given,
        settings,
        keeps_lesson="lesson" in given and not given.get("text-only") and start.family == settings.family,
    )
    if "pin" in given:
        settings = replace(
            settings, pinned=pinned_settings(given_inside(given["pin"], pinnable_flags(), PIN), settings)
        )
    return settings


def _with_plots(given: Given, settings: Settings, keeps_lesson: bool) -> Settings:
    """With the swept knob, the chosen slider and the zoom settled."""
    if "over" in given or not keeps_lesson:
        over = given.get("over", settings.main_knob(settings.family).name)
        settings = replace(settings, over=over, focus=over)
    settings = replace(settings, focus=given.get("focus", settings.focus), zoom=given.get("zoom", settings.zoom))
    if given.get("over", settings.swept.name) != settings.swept.name:
        raise InputError(f"--over {given['over']} does not apply to this model and data. Remove it.")
    if "focus" in given:
        sliders = [slider.key for view in VIEWS.values() for slider in sliders_in_order(view.opened(settings))]
        if settings.focus not in sliders:
            raise unknown("slider", settings.focus, sliders)
    if settings.zoom is not None and settings.zoom >= (plots := len(VIEWS[settings.view].panes)):
        raise InputError(f"--zoom must be at most {plots} in the {settings.view} view.")
    return settings


def pinned_settings(given: Given, screen: Settings) -> Settings:
    """The model that `regtui fit` makes of these flags, on the screen's own rows unless they say otherwise."""
    return settings_from(given, Settings(with_data_flags(screen.source, given), screen.seed, metric=screen.metric))
