"""The rows of the knob panel: where each stands, where it may go, and what moving it does to the settings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from engine import knobs, limits
from engine.data.dataset import Data
from engine.data.folds import check_scheme
from engine.data.problems import PROBLEMS, problem
from engine.knobs import Knob, magnitude
from engine.losses import Loss
from engine.messages import InputError, figure, unknown
from engine.models.linear import Linear, descend
from engine.studies.stops import including
from tui.naming import scheme_name
from tui.scene import Scene, optional
from tui.source import Source
from tui.state import Settings, opening_values
from tui.sweeps import stops_of, value_of

GROUP_FAMILIES = {"Linear": "linear", "Forest": "forest", "Neighbours": "knn", "Descent": "linear"}
MAIN_GROUPS = {
    "Linear": ("degree", "lambda", "penalty"),
    "Forest": ("trees", "depth", "max-features", "min-leaf"),
    "Neighbours": ("neighbors",),
    "Data": ("problem", "rows", "noise", "cv"),
}
VIEW_GROUPS = {
    "bias-variance": ("Dartboard", ("query-a", "query-b")),
    "ensemble": ("Ensemble", ("bag", "independent", "blend")),
    "descent": ("Descent", ("rate", "steps")),
}
QUERY = Knob("query", "query", "How far along the x axis, from 0 to 1.", 0, 1, tuple(i / 20 for i in range(21)), False)


@dataclass(frozen=True)
class Control:
    key: str
    label: str
    stops: Sequence[Any]
    """Empty when it does not apply. Otherwise it includes `value`."""
    value: Any
    text: str
    put: Callable[[Settings, Any], Settings]
    parse: Callable[[str], Any]
    help: str
    at_end: str = ""
    """Why it goes no further, or does not apply."""

    @property
    def position(self) -> int:
        return list(self.stops).index(self.value)

    def stepped(self, steps: int) -> Any:
        return self.stops[min(max(self.position + steps, 0), len(self.stops) - 1)]


def groups(settings: Settings) -> dict[str, tuple[str, ...]]:
    """A view's own knobs come first, and the seldom used ones last."""
    name, keys = VIEW_GROUPS.get(settings.view, ("", ()))
    more = ("basis", "loss", "bag", *["blend"] * settings.blend, *["rate", "steps"] * (settings.solver == "descent"))
    return ({name: keys} if keys else {}) | MAIN_GROUPS | {"More": tuple(key for key in more if key not in keys)}


def family_of(key: str) -> str | None:
    every = {**MAIN_GROUPS, "Descent": ("rate", "steps", "basis")}
    return next((GROUP_FAMILIES.get(name) for name, keys in every.items() if key in keys), None)


class Controls:
    """Remembers each slider's last range, so that keys work while a new one is being measured."""

    def __init__(self) -> None:
        self._ranges: dict[str, tuple[Sequence[Any], Any]] = {}

    def control(self, scene: Scene, key: str) -> Control:
        if key in knobs.KNOBS:
            return self._knob(scene, knobs.KNOBS[key])
        if key.startswith("query"):
            field = key.replace("-", "_")
            value = getattr(scene.settings, field)
            stops, label = including(QUERY.ladder, value), f"point {key[-1].upper()}"
            return Control(key, label, stops, value, f"{value:.0%}", _setter(field), QUERY.check, QUERY.help)
        return _choice(scene, key)

    def _knob(self, scene: Scene, knob: Knob) -> Control:
        settings = scene.settings
        if found := optional(lambda: _range(scene, knob)):
            self._ranges[knob.name] = found
        stops, resolved = self._ranges.get(knob.name, (knob.ladder, knob.ladder[0]))
        given = getattr(settings.source if knob in knobs.DATA_KNOBS else settings, knob.keyword)
        value = resolved if given in (None, "all") and knob is not knobs.DEPTH else given
        put = _setter(knob.keyword)
        slider = Control(
            knob.name, knob.label, including(tuple(stops), value), value, knob.shown(value), put, knob.check, knob.help
        )
        if not stops:
            return replace(slider, stops=(), text="unknown", at_end="Only a problem with Gaussian noise has this knob.")
        if knob is knobs.BAG:
            return _bag(slider, settings)
        if knob is knobs.PENALTY:
            data = optional(lambda: scene.data)
            lam = settings.lam or (opening_values(data)["lam"] if data else 0) or 0.1
            text = slider.text.upper() if value in (0, 1) else f"{value:.0%} L1"
            return replace(slider, text=text, put=lambda settings, share: settings.changed(penalty=share, lam=lam))
        if knob is knobs.DEPTH and value is None:
            return replace(slider, text="no limit")
        if knob is knobs.MAX_FEATURES:
            return replace(
                slider,
                text=f"{value} of {stops[-1]}",
                at_end="That is every feature." * (len(stops) > 1) or "With one feature, a forest is plain bagging.",
            )
        if knob is knobs.DEGREE and (data := optional(lambda: scene.data)) and stops[-1] < limits.DEGREE:
            terms = replace(settings, degree=stops[-1] + 1).model_of("linear").term_count(data.features)  # type: ignore[attr-defined]
            why = f"Degree stops at {stops[-1]}: one more makes {terms:,} terms, past the limit of {limits.TERMS:,}."
            return replace(slider, at_end=why * (terms > limits.TERMS))
        return slider


def _setter(field: str) -> Callable[[Settings, Any], Settings]:
    return lambda settings, value: settings.changed(**{field: value})


def _range(scene: Scene, knob: Knob) -> tuple[Sequence[Any], Any]:
    """A knob's stops, and its value when the settings leave that to the data."""
    settings = scene.settings
    linear = settings.model_of("linear")
    if knob is knobs.RATE:
        rate, limit = scene.study(_stable_rates, linear, scene.data)
        return [stop for stop in knobs.decades(-30, 30, (1, 1.5, 2, 3, 5, 7)) if limit / 500 < stop < 2.5 * limit], rate
    if knob is knobs.STEPS:
        return (knob.ladder, settings.shown_steps) if settings.view == "descent" else ((*knob.ladder, None), None)
    value = value_of(scene, knob)
    return () if knob is knobs.NOISE and value is None else stops_of(scene, knob, linear), value


def _stable_rates(model: Linear, data: Data) -> tuple[float, float]:
    descent = descend(replace(model, solver="descent", rate=None, steps=None), data, [0])
    return float(figure(descent.rate).replace(",", "")), descent.limit


def _bag(slider: Control, settings: Settings) -> Control:
    size = settings.model.settings().get(knobs.BAG)
    can_be_off = knobs.BAG not in replace(settings, bag=None).model.settings()
    stops = sorted({*knobs.BAG.ladder, size} - {None}, key=magnitude)
    return replace(
        slider,
        stops=[None] * can_be_off + stops,
        value=size,
        text="off" if size is None else f"×{size}",
        parse=lambda text: None if text.strip() == "off" else knobs.BAG.check(text),
    )


def _choice(scene: Scene, key: str) -> Control:
    settings = scene.settings

    def among(label: str, names: dict[Any, str], value: Any, about: str, **rest: Any) -> Control:
        def parse(text: str) -> Any:
            for option, name in names.items():
                if name == text.strip():
                    return option
            raise unknown(label, text, names.values())

        return replace(Control(key, label, list(names), value, names[value], _setter(key), parse, about), **rest)

    if key == "problem":
        table = settings if settings.source.table else settings.shelved
        names = ({None: table.source.table.name} if table and table.source.table else {}) | {n: n for n in PROBLEMS}
        return among(
            "problem", names, settings.source.problem, "A made-up problem, whose truth is known.", put=_with_problem
        )
    if key == "cv":
        data = optional(lambda: scene.data)
        rows = data.rows if data else limits.ROWS
        usual = [0.2, *(folds for folds in (2, 3) if folds < rows), None, *(f for f in (10, 20) if f <= rows), "loo"]
        value = None if settings.cv == 5 else settings.cv
        names = {cv: scheme_name(cv, rows) for cv in (usual if value in usual else [*usual, value])}
        return among("validation", names, value, "Folds, a holdout fraction such as 0.2, or loo.", parse=check_scheme)
    if key == "basis":
        names = {name: name for name in ("poly", "gaussian", "spline")}
        return among("basis", names, settings.basis, "Powers, bumps or splines; degree says how many.")
    if key == "loss":
        return among("loss", {loss: loss.value for loss in Loss}, settings.loss, "0-1 suits a two-valued target.")
    if key == "independent":
        return among(
            "data", {False: "resampled", True: "fresh"}, settings.independent, "What each bagged member is fitted to."
        )
    if key == "blend":
        return among(
            "blend", {False: "off", True: "all 3"}, settings.blend, "Average the linear model, forest and neighbours."
        )
    raise InputError(f"There is no knob {key!r}.")


def _with_problem(settings: Settings, name: str | None) -> Settings:
    if name is None:
        return replace(settings.shelved or settings, view=settings.view, focus=settings.focus, shelved=None)
    old, new = PROBLEMS.get(settings.source.problem or ""), PROBLEMS[name]
    if old and old.width == new.width and min(old.rows, new.rows) > 2:
        return replace(settings, source=Source(problem=name), pinned=None)
    return settings.with_source(Source(problem=name), problem(name))
