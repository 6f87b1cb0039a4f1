"""From the dashboard's flags to a screen."""

from dataclasses import replace
from typing import Any

from engine.data.dataset import Data
from engine.messages import InputError, unknown
from engine.metrics import prepared
from engine.params import Param
from tui.flags.options import PIN, SHAPE, SIZE, VALIDATION, Given, given_inside, model_flags
from tui.flags.parsing import settings_from, with_data_flags
from tui.state.settings import Settings
from tui.state.source import Source
from tui.views.panel import sliders_in_order
from tui.views.registry import VIEWS

MANY_FEATURES = 12


def pinnable_flags() -> dict[Param, Any]:
    return SHAPE | SIZE | model_flags() | VALIDATION


def fresh_screen(given: Given, source: Source, data: Data | None) -> Settings:
    start = Settings(source)
    if data is not None:
        typed = [found[1] for name in given if (found := start.find_param(name))]
        start = start.with_opening_values(data.some(source.rows or data.rows), typed)
    settings = with_screen_flags(given, start)
    # With many features the degree has hardly any stops to plot, and λ is the knob that matters.
    is_wide = data and len(data.features) > MANY_FEATURES and not source.problem
    if is_wide and settings.family == "linear" and not given.keys() & {"over", "degree"}:
        return with_screen_flags({"over": "lambda", **given}, start)
    return settings


def check_screen(settings: Settings, data: Data) -> None:
    """Refuse a screen on which nothing could be drawn."""
    prepared(data, settings.metric)
    settings.model.check(data, data.rows)
    names = [feature.name for feature in data.features]
    if settings.x is not None and settings.x.casefold() not in map(str.casefold, names):
        raise unknown("feature", settings.x, names)


def slider_keys(settings: Settings) -> list[str]:
    """Those of every view."""
    return list(dict.fromkeys(each.key for view in VIEWS.values() for each in sliders_in_order(view.opened(settings))))


def with_screen_flags(given: Given, start: Settings, is_page: bool = False) -> Settings:
    settings = settings_from(given, VIEWS[given.get("view", start.view)].opened(start))
    for view in VIEWS.values():
        for param, default in view.options.items():
            settings = settings.with_option(param, given[param.name], default) if param.name in given else settings
    settings = _with_plots(given, settings, keeps_lesson=is_page and start.family == settings.family)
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
    if "focus" in given and settings.focus not in (sliders := slider_keys(settings)):
        raise unknown("slider", settings.focus, sliders)
    if settings.zoom is not None and settings.zoom >= (plots := len(VIEWS[settings.view].panes)):
        raise InputError(f"--zoom must be at most {plots} in the {settings.view} view.")
    return settings


def pinned_settings(given: Given, screen: Settings) -> Settings:
    """The model that `regtui fit` makes of these flags, on the screen's own rows unless they say otherwise."""
    return settings_from(given, Settings(with_data_flags(screen.source, given), screen.seed, metric=screen.metric))
