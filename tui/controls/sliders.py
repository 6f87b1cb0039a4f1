"""Each kind of slider, with a range that fits the data."""

from dataclasses import replace
from functools import partial
from typing import Any

from engine import limits
from engine.data.custom import NOISE_SD
from engine.data.folds import DEFAULT_FOLDS, Scheme, check_scheme
from engine.data.problems import NOISE, ROWS
from engine.messages import unknown
from engine.metrics import METRICS
from engine.models.ensembles.bagging import BAG
from engine.models.ensembles.blend import MIX
from engine.models.log_target import LOG
from engine.models.registry import FAMILIES
from engine.params import Choice, Knob, Param, Stops, defaults_of, including, magnitude
from tui.compute.scene import Scene, optional
from tui.compute.sweeps import stops_of, value_of
from tui.controls.control import Control, Put, Slider, setter
from tui.controls.problems import PROBLEM_SLIDER, checked
from tui.naming import scheme_name
from tui.state.settings import Settings, host_of

OFF_ON = {False: "off", True: "on"}


def family_slider(family: str, param: Param) -> Slider:
    if isinstance(param, Knob):
        return Slider(param.name, partial(knob_control, family=family, knob=param), family)
    names: dict[Any, str] = {option: option for option in param.options} if isinstance(param, Choice) else OFF_ON
    if defaults_of(FAMILIES[family])[param] is None:
        names = {None: "auto", **names}

    def control(scene: Scene) -> Control:
        value = scene.settings.value(family, param)
        return _among(
            param.name, value, names, lambda settings, new: settings.with_value(family, param, new), param.help
        )

    return Slider(param.name, control, family)


def knob_control(scene: Scene, family: str, knob: Knob) -> Control:
    settings = scene.settings
    active = FAMILIES[settings.family]
    is_shared = host_of(settings.family) == family
    model = settings.model_of(settings.family if is_shared and knob in active.sliders else family)
    stops = scene.latest((family, knob), lambda: stops_of(scene, knob, model)) or Stops(knob.ladder)
    value = settings.value(family, knob)

    def put(settings: Settings, value: Any) -> Settings:
        if (other := knob.idle_without) and not settings.value(family, other):
            opening = optional(lambda: model.opening(scene.data)) or {}
            settings = settings.with_value(family, other, opening.get(other) or other.ladder[len(other.ladder) // 2])
        return settings.with_value(family, knob, value)

    if knob.further and not stops.at_end and stops.values[-1] is not None:
        stops = replace(stops, at_end=f"Press Enter to type a value up to {knob.highest:,.0f}.")
    control = along_stops(knob, (stops.auto or value) if magnitude(value) == magnitude(None) else value, stops, put)
    # A variant without the knob that counts members is a single member.
    is_single = is_shared and knob is model.size_knob and active.size_knob is None
    return replace(control, text="one") if is_single else control


def option_slider(knob: Knob, default: Any) -> Slider:
    """For one of a view's own parameters."""

    def put(settings: Settings, value: Any) -> Settings:
        return settings.with_option(knob, value, default)

    return Slider(
        knob.name, lambda scene: along_stops(knob, scene.settings.option(knob, default), Stops(knob.ladder), put)
    )


def along_stops(knob: Knob, value: Any, stops: Stops, put: Put) -> Control:
    values = including(stops.values, value) if stops.values else ()
    text = "n/a" if not values else knob.slider_text(value, values[-1]) if knob.slider_text else knob.shown(value)
    return Control(knob.label, values, value, text, put, knob.check, knob.help, stops.at_end)


def _data_knob(scene: Scene, knob: Knob) -> Control:
    found = scene.latest(knob, lambda: (stops_of(scene, knob, scene.model), value_of(scene, knob)))
    stops, current = found or (Stops(knob.ladder), knob.ladder[0])
    given = getattr(scene.settings.source, knob.name)
    return along_stops(knob, current if given is None else given, stops, setter(knob.name))


def _noise(scene: Scene) -> Control:
    def put(settings: Settings, value: float | str) -> Settings:
        return checked(settings, noise=value)

    if isinstance(formula := scene.settings.source.noise, str):
        at_end = "The noise is a formula. Press Enter to type another, or a number."
        return Control(NOISE.label, [formula], formula, formula, put, NOISE_SD.check, NOISE_SD.help, at_end)
    return replace(_data_knob(scene, NOISE), put=put, parse=NOISE_SD.check, help=NOISE_SD.help)


def _bag(scene: Scene) -> Control:
    size = scene.model.knobs().get(BAG)
    can_be_off = BAG not in replace(scene.settings, bag=None).model.knobs()
    stops = sorted({*BAG.ladder, *BAG.further, size} - {None}, key=magnitude)

    def parse(text: str) -> Any:
        return None if text.strip() == "off" else BAG.check(text)

    text = "off" if size is None else f"×{size}"
    return Control(BAG.label, [None] * can_be_off + stops, size, text, setter("bag"), parse, BAG.help)


def _among(label: str, value: Any, names: dict[Any, str], put: Put, about: str) -> Control:
    def parse(text: str) -> Any:
        for option, name in names.items():
            if name == text.strip():
                return option
        raise unknown(label, text, names.values())

    return Control(label, list(names), value, names[value], put, parse, about)


def _field_slider(key: str, field: str, label: str, names: dict[Any, str], about: str) -> Slider:
    return Slider(key, lambda scene: _among(label, getattr(scene.settings, field), names, setter(field), about))


def _mix(scene: Scene) -> Control:
    mixed = scene.settings.mixed
    names = {(): "off"} | ({mixed: f"{sum(share for share, _ in mixed):.0%}"} if mixed else {})
    return _among("mixed in", mixed, names, setter("mixed"), "The share of the blend that other models have.")


def _validation(scene: Scene) -> Control:
    data, cv = optional(lambda: scene.data), scene.settings.cv
    rows, value = data.rows if data else limits.ROWS, None if cv == DEFAULT_FOLDS else cv
    usual: list[Scheme] = [0.2, 2, 3, None, 10, 20, "loo"]
    schemes = [scheme for scheme in usual if not isinstance(scheme, int) or scheme < rows]
    names = {scheme: scheme_name(scheme, rows) for scheme in (*schemes, value)}
    about = "A number of folds, a holdout fraction such as 0.2, or loo to leave one row out at a time."
    return replace(_among("validation", value, names, setter("cv"), about), parse=check_scheme)


def _is_problem(scene: Scene) -> bool:
    return scene.settings.source.problem is not None


def has_classes(scene: Scene) -> bool:
    return scene.settings.metric.needs_classes or bool(optional(lambda: scene.data.classes))


DATA_SLIDERS = (
    PROBLEM_SLIDER._replace(applies=_is_problem),
    Slider(ROWS.name, partial(_data_knob, knob=ROWS)),
    Slider(NOISE.name, _noise, applies=_is_problem),
    Slider("cv", _validation),
)
BAG_SLIDER = Slider(BAG.name, _bag)
LOSS_SLIDER = _field_slider(
    "loss", "metric", "loss", {metric: name for name, metric in METRICS.items()},
    "0-1 counts wrong decisions, for a two-valued target.",
)._replace(applies=has_classes)  # fmt: skip
LOG_SLIDER = _field_slider(LOG.name, "log", "log target", OFF_ON, LOG.help)
MIX_SLIDER = Slider(MIX.name, _mix)
INDEPENDENT_SLIDER = _field_slider(
    "independent", "independent", "data", {False: "resample", True: "fresh"}, "What each bagged member is fitted to."
)
BLEND_SLIDER = _field_slider(
    "blend", "blend", "blend", {False: "off", True: "all 3"}, "Average the linear model, the forest and the neighbours."
)
