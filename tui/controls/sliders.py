"""Sliders for knobs, with ranges that fit the data."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from engine import knobs, limits
from engine.data.dataset import Data
from engine.data.folds import DEFAULT_FOLDS, Scheme, check_scheme
from engine.data.problems import PROBLEMS, problem
from engine.features.design import BASES
from engine.knobs import Knob, magnitude
from engine.messages import unknown
from engine.metrics import METRICS
from engine.models.linear import Linear, descend
from engine.studies.stops import including
from tui.compute.runner import Priority
from tui.compute.scene import Scene, optional
from tui.compute.sweeps import stops_of, value_of
from tui.controls.control import Control, setter
from tui.naming import scheme_name
from tui.state.settings import QUERY, Settings, opening_values
from tui.state.source import Source

Range = tuple[Sequence[Any], Any]
"""A knob's stops, and its value when the settings leave that to the data."""
RATES = knobs.decades(-30, 30, (1, 1.5, 2, 3, 5, 7))


class Sliders:
    """Remembers each knob's last range, so that keys work while a new one is being measured."""

    def __init__(self) -> None:
        self._ranges: dict[Knob, Range] = {}

    def control(self, scene: Scene, key: str) -> Control:
        if key in knobs.KNOBS:
            return self._knob(scene, knobs.KNOBS[key])
        if key.startswith("query"):
            field = key.replace("-", "_")
            value = getattr(scene.settings, field)
            stops, label = including(QUERY.ladder, value), f"point {key[-1].upper()}"
            return Control(key, label, stops, value, f"{value:.0%}", setter(field), QUERY.check, QUERY.help)
        return choice(scene, key)

    def _knob(self, scene: Scene, knob: Knob) -> Control:
        if found := optional(lambda: _range(scene, knob)):
            self._ranges[knob] = found
        stops, resolved = self._ranges.get(knob, (knob.ladder, knob.ladder[0]))
        given = getattr(scene.settings.source if knob in knobs.DATA_KNOBS else scene.settings, knob.keyword)
        value = resolved if given in (None, "all") and knob is not knobs.DEPTH else given
        stops = including(tuple(stops), value) if stops else ()
        plain = Control(
            knob.name, knob.label, stops, value, knob.shown(value), setter(knob.keyword), knob.check, knob.help
        )
        return _ADJUSTMENTS[knob](plain, scene) if knob in _ADJUSTMENTS else plain


def _range(scene: Scene, knob: Knob) -> Range:
    settings = scene.settings
    linear = settings.model_of("linear")
    if knob is knobs.RATE:
        rate, limit = scene.study(_stable_rates, linear, scene.data, priority=Priority.FIT)
        return [stop for stop in RATES if limit / 500 < stop < 2.5 * limit], rate
    if knob is knobs.STEPS:
        return (knob.ladder, settings.shown_steps) if settings.view == "descent" else ((*knob.ladder, None), None)
    value = value_of(scene, knob)
    return () if knob is knobs.NOISE and value is None else stops_of(scene, knob, linear), value


def _stable_rates(model: Linear, data: Data) -> tuple[float, float]:
    descent = descend(replace(model, solver="descent", rate=None, steps=None), data, [0])
    return float(f"{descent.rate:.3g}"), descent.limit


def _degree(plain: Control, scene: Scene) -> Control:
    data, last = optional(lambda: scene.data), plain.stops[-1]
    if data is None or last >= limits.DEGREE:
        return plain
    settings = scene.settings
    terms = Linear(last + 1, interactions=settings.interactions, basis=settings.basis).term_count(data.features)
    why = f"Degree stops at {last}: one more makes {terms:,} terms, past the limit of {limits.TERMS:,}."
    return replace(
        plain, at_end=why if terms > limits.TERMS else f"Press Enter to type a degree up to {limits.DEGREE}."
    )


def _penalty(plain: Control, scene: Scene) -> Control:
    """Without a λ the penalty would do nothing, so turning it sets one."""
    lam = scene.settings.lam or optional(lambda: opening_values(scene.data)["lam"]) or 0.1
    text = plain.text.upper() if plain.value in (0, 1) else f"{plain.value:.0%} L1"
    return replace(plain, text=text, put=lambda settings, share: settings.changed(penalty=share, lam=lam))


def _trees(plain: Control, scene: Scene) -> Control:
    return replace(plain, text="one") if scene.settings.family == "tree" else plain


def _depth(plain: Control, scene: Scene) -> Control:
    return replace(plain, text="no limit") if plain.value is None else plain


def _features(plain: Control, scene: Scene) -> Control:
    why = "That is every feature." if len(plain.stops) > 1 else "With one feature, a forest is plain bagging."
    return replace(plain, text=f"{plain.value} of {plain.stops[-1]}", at_end=why)


def _noise(plain: Control, scene: Scene) -> Control:
    why = "Only a problem with Gaussian noise has this knob."
    return plain if plain.stops else replace(plain, text="n/a", at_end=why)


def _bag(plain: Control, scene: Scene) -> Control:
    size = scene.model.settings().get(knobs.BAG)
    can_be_off = knobs.BAG not in replace(scene.settings, bag=None).model.settings()
    stops = sorted({*plain.stops, size} - {None}, key=magnitude)
    return replace(
        plain,
        stops=[None, *stops] if can_be_off else stops,
        value=size,
        text="off" if size is None else f"×{size}",
        parse=lambda text: None if text.strip() == "off" else knobs.BAG.check(text),
    )


_ADJUSTMENTS = {
    knobs.DEGREE: _degree,
    knobs.PENALTY: _penalty,
    knobs.TREES: _trees,
    knobs.DEPTH: _depth,
    knobs.MAX_FEATURES: _features,
    knobs.NOISE: _noise,
    knobs.BAG: _bag,
}


_FIXED: dict[str, tuple[str, dict[Any, str], str]] = {
    "basis": ("basis", {name: name for name in BASES}, "Powers, bumps or splines; degree says how many."),
    "loss": (
        "loss",
        {metric: name for name, metric in METRICS.items()},
        "0-1 counts wrong decisions, for a two-valued target.",
    ),
    "independent": ("data", {False: "resample", True: "fresh"}, "What each bagged member is fitted to."),
    "blend": ("blend", {False: "off", True: "all 3"}, "Average the linear model, the forest and the neighbours."),
}


def choice(scene: Scene, key: str) -> Control:
    if key == "problem":
        return _problem(scene.settings)
    if key == "cv":
        return _validation(scene)
    return _among(key, getattr(scene.settings, key.replace("loss", "metric")), *_FIXED[key])


def _among(key: str, value: Any, label: str, names: dict[Any, str], about: str) -> Control:
    def parse(text: str) -> Any:
        for option, name in names.items():
            if name == text.strip():
                return option
        raise unknown(label, text, names.values())

    return Control(key, label, list(names), value, names[value], setter(key.replace("loss", "metric")), parse, about)


def _validation(scene: Scene) -> Control:
    data, cv = optional(lambda: scene.data), scene.settings.cv
    rows, value = data.rows if data else limits.ROWS, None if cv == DEFAULT_FOLDS else cv
    usual: list[Scheme] = [0.2, 2, 3, None, 10, 20, "loo"]
    schemes = [scheme for scheme in usual if not isinstance(scheme, int) or scheme < rows]
    names = {scheme: scheme_name(scheme, rows) for scheme in (*schemes, value)}
    about = "A number of folds, a holdout fraction such as 0.2, or loo to leave one row out at a time."
    return replace(_among("cv", value, "validation", names, about), parse=check_scheme)


def _problem(settings: Settings) -> Control:
    table = settings.source.table or (settings.shelved.source.table if settings.shelved else None)
    names: dict[str | None, str] = {None: "table"} if table else {}
    names |= {name: name for name in PROBLEMS}
    about = "A made-up problem, whose truth is known. Press o for files and samples."
    return replace(_among("problem", settings.source.problem, "problem", names, about), put=_with_problem)


def _with_problem(settings: Settings, name: str | None) -> Settings:
    if name is None:
        return replace(
            settings.shelved or settings, view=settings.view, zoom=settings.zoom, focus=settings.focus, shelved=None
        )
    old, new = PROBLEMS.get(settings.source.problem or ""), PROBLEMS[name]
    # Between problems of the same shape the knobs stay, so that the same model can be seen on each.
    if old and old.width == new.width and min(old.rows, new.rows) > 2:
        return replace(settings, source=Source(problem=name), pinned=None)
    return settings.with_source(Source(problem=name), problem(name))
