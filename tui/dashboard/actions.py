"""What keys do to the settings. Nothing here knows of Textual."""

from dataclasses import replace

from engine.messages import InputError
from engine.params import SEED
from engine.studies.curves import ErrorCurve
from tui.compute.scene import Pending, Scene, optional
from tui.compute.sweeps import curve_along, decomposition_along, knows_expected_error, sweep_spec
from tui.controls.control import Change, Slider
from tui.controls.sliders import family_slider
from tui.dashboard.pages import current_page, groups_of, plots_of
from tui.state.settings import Settings
from tui.views.panel import find_slider, sliders_in_order
from tui.views.registry import VIEWS


def _look(settings: Settings, remark: str = "") -> Change:
    return Change(settings, remark, is_undoable=False)


def slider_named(settings: Settings, key: str) -> Slider:
    """A slider of another view, or one that the panel hides, can still be in focus."""
    if slider := find_slider(sliders_in_order(settings), key, settings.family):
        return slider
    if found := settings.find_param(key):
        return family_slider(*found)
    everywhere = [slider for view in VIEWS.values() for slider in view.sliders]
    return find_slider(everywhere, key, settings.family) or slider_named(settings, settings.swept.name)


def put(scene: Scene, slider: Slider, value: object) -> Change:
    return Change(slider.control(scene).put(scene.settings.focused(slider.key, slider.family), value))


def choose(scene: Scene, step: int) -> Change:
    settings = scene.settings
    order = [slider for group in groups_of(settings) for slider in group.sliders]
    here = find_slider(order, settings.focus, settings.family)
    order = [slider for slider in order if slider is here or slider.applies(scene)]
    slider = order[((order.index(here) if here else 0) + step) % len(order)]
    return _look(settings.focused(slider.key, slider.family, passing=True))


def go_to(scene: Scene, key: str, family: str | None) -> Change:
    settings = scene.settings if VIEWS[scene.settings.view].has_knobs else home_view(scene.settings)
    return _look(replace(settings, point=None).focused(key, family))


def home_view(settings: Settings) -> Settings:
    return next(iter(VIEWS.values())).opened(settings)


def turn(scene: Scene, steps: int) -> Change:
    slider = slider_named(scene.settings, scene.settings.focus)
    control = slider.control(scene)
    if control.stops and (value := control.stepped(steps)) != control.value:
        return put(scene, slider, value)
    return _look(scene.settings, control.at_end if steps > 0 or len(control.stops) < 2 else "")


def go_to_best(scene: Scene, simplest: bool) -> Change:
    knob = scene.settings.swept
    judge = decomposition_along if knows_expected_error(scene) and not simplest else curve_along
    try:
        curve = judge(scene, sweep_spec(scene, knob))
    except Pending:
        curve = None
    if curve is None or scene.is_waiting:
        raise Pending(f"Finding the best {knob.label}…")
    if curve.best_index is None:
        raise InputError("There are too few rows to validate.")
    # The slider's own range may still be on its way, which is no reason to wait.
    value = curve.best_1se if simplest and isinstance(curve, ErrorCurve) else curve.best
    return put(scene.aside(), slider_named(scene.settings, knob.name), value)


def open_view(scene: Scene, name: str) -> Change:
    before, view = scene.settings, VIEWS[name]
    settings = before if before.view == name else VIEWS[before.view].on_leave(before)
    settings, remark, _ = view.on_enter(scene.varied(settings)) if view.on_enter else Change(settings)
    settings = replace(view.opened(settings), zoom=None, point=None)
    if find_slider(sliders_in_order(settings), settings.focus, settings.family) is None:
        settings = replace(settings, focus=settings.swept.name, over=settings.swept.name)
    return _look(settings, remark)


def resample(scene: Scene) -> Change:
    return Change(replace(scene.settings, seed=(scene.settings.seed + 1) % int(SEED.highest)))


def pin(scene: Scene) -> Change:
    settings = scene.settings.toggled_pin()
    return Change(settings, "Pinned. The Overview now compares other fits with this one." if settings.pinned else "")


def zoom(scene: Scene) -> Change:
    settings = scene.settings
    following = 0 if settings.zoom is None else settings.zoom + 1
    return _look(replace(settings, zoom=following if following < len(plots_of(settings)) else None))


def escape(scene: Scene) -> Change:
    settings = scene.settings
    left = replace(settings, lesson=None, page=0, answer=False)
    return _look(left if settings.zoom is None else replace(settings, zoom=None))


def next_feature(scene: Scene) -> Change:
    settings = scene.settings
    if (data := optional(lambda: scene.data)) is None or len(data.features) < 2:
        return _look(settings, "There is only one feature." if data else "")
    order: list[str | None] = [data.features[place].name for place in scene.feature_order]
    if VIEWS[settings.view].shows_curve and not (settings.metric.needs_classes and len(order) == 2):
        order.append(None)  # The plot of all the features together.
    at = order.index(None if settings.x is None and None in order else data.features[scene.feature].name)
    return _look(replace(settings, x=order[(at + 1) % len(order)]))


def show_answer(scene: Scene) -> Change:
    settings = scene.settings
    if (page := current_page(settings)) is None or not page.question:
        return _look(settings)
    return _look(replace(settings, answer=not settings.answer))


def turn_page(scene: Scene, step: int) -> Change:
    from tui.flags.lessons import turned_page

    return Change(turned_page(scene.settings, step) if scene.settings.lesson else scene.settings)
