"""Asking for curves and splits in such a way that stepping along a knob reuses the one already found."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from engine import knobs
from engine.data.dataset import Data
from engine.data.folds import DEFAULT_FOLDS, Scheme
from engine.knobs import Knob, Value, magnitude
from engine.messages import Note
from engine.metrics import Metric
from engine.models.base import Model
from engine.studies.bias_variance.decomposition import Decomposition, decomposition_study
from engine.studies.curves import ErrorCurve, curve_study
from engine.studies.drift import check_drift
from engine.studies.results import Result
from engine.studies.stops import including, lambda_stops, linear_part, stops, sweep_values
from tui.compute.runner import Priority
from tui.compute.scene import Scene, optional

Swept = TypeVar("Swept", ErrorCurve, Decomposition)


def value_of(scene: Scene, knob: Knob) -> Value:
    """Where a knob stands, as a number if the data gives its word one."""
    settings, data = scene.settings, scene.data
    if knob is knobs.ROWS:
        return data.rows
    if knob is knobs.NOISE:
        return data.problem.noise if data.problem else None
    if knob is knobs.MAX_FEATURES:
        trees: Any = settings.model_of("tree" if settings.family == "tree" else "forest")
        return (
            settings.max_features
            if isinstance(settings.max_features, int)
            else trees.features_per_split(len(data.features))
        )
    value: Value = scene.model.settings().get(knob, getattr(settings, knob.keyword))
    return value


def training_rows(scene: Scene) -> int:
    """Near enough for a slider's range, without making the folds."""
    cv, rows = scene.settings.cv, scene.data.rows
    held_out = cv if isinstance(cv, float) else 1 / (rows if cv == "loo" else min(cv or DEFAULT_FOLDS, rows))
    return max(1, int(rows * (1 - held_out)))


def stops_of(scene: Scene, knob: Knob, model: Model) -> tuple[Value, ...]:
    if knob is knobs.LAMBDA and (linear := linear_part(model)):
        return scene.ask(lambda_stops, linear.solved_directly().with_param(knob, 0), scene.data)
    return stops(knob, model, _unturned(scene, knob), training_rows(scene))


def _unturned(scene: Scene, knob: Knob) -> Data:
    """The data as it would be if this knob had not been touched."""
    return scene.rows_for(scene.settings.changed(**{knob.name: None})) if knob in knobs.DATA_KNOBS else scene.data


@dataclass(frozen=True)
class SweepSpec:
    """A sweep, with the swept knob's own position taken out."""

    model: Model
    data: Data
    over: str | None = None
    values: tuple[Value, ...] | None = None


def sweep_spec(scene: Scene, knob: Knob, model: Model | None = None) -> SweepSpec:
    model, data, here = model or scene.model, _unturned(scene, knob), value_of(scene, knob)
    if knob is knobs.LAMBDA:
        values = stops_of(scene, knob, model)
    else:
        values = sweep_values(knob, model, data, training_rows(scene))
    if here is not None and magnitude(here) > magnitude(values[-1]):
        # The curve grows to reach the knob. With one feature degrees are cheap, and one curve serves them all.
        reach = math.inf if knob is knobs.DEGREE and len(data.features) == 1 else magnitude(here)
        values += tuple(
            stop for stop in stops_of(scene, knob, model) if magnitude(values[-1]) < magnitude(stop) <= reach
        )
    values = values if here is None and knob is not knobs.DEPTH else including(values, here)
    return SweepSpec(model if knob in knobs.DATA_KNOBS else model.with_param(knob, values[0]), data, knob.name, values)


def curve_along(scene: Scene, spec: SweepSpec, priority: Priority = Priority.STUDY) -> ErrorCurve:
    settings = scene.settings
    rest = curve_study, spec.over, spec.values, settings.cv, settings.metric, settings.seed
    found: ErrorCurve = scene.study(_on_any_share, spec.model, spec.data, *rest, priority=priority)
    return found


def decomposition_along(scene: Scene, spec: SweepSpec) -> Decomposition:
    settings, values = scene.settings, spec.values
    if values and spec.over == knobs.NEIGHBORS.name and spec.data.problem is None:
        values = tuple(k for k in values if magnitude(k) <= training_rows(scene) // 2) or (1,)
    rest = decomposition_study, spec.over, values, settings.repeats, settings.cv, settings.metric, settings.seed
    found: Decomposition = scene.study(_on_any_share, spec.model, spec.data, *rest)
    return found


def decomposition_with_cv(scene: Scene, spec: SweepSpec) -> Decomposition:
    """A table's split, with the error at full size once that is known."""
    decomposition = decomposition_along(scene, spec)
    curve = None if scene.data.problem else optional(lambda: curve_along(scene, spec))
    return decomposition.beside(curve) if curve else decomposition


def _on_any_share(
    model: Model, data: Data, study: Callable[..., Iterator[Swept]], over: str | None, values: Any, *rest: Any
) -> Iterator[Swept]:
    """A sample that stands in for more rows sweeps the values that mean the same to it."""
    used = values
    if data.fraction < 1 and over == knobs.LAMBDA.name:
        used = [lam * data.fraction for lam in values]
    elif data.fraction < 1 and over == knobs.ROWS.name:
        used = values = [rows for rows in values if rows <= data.rows]
    for found in study(model, data, over, used, *rest):
        yield replace(found, values=list(values)) if over else found


def error_of(scene: Scene) -> float:
    return float(curve_along(scene, SweepSpec(scene.model, scene.data), Priority.SPARE).errors.cv[0])


def error_at_cursor(scene: Scene) -> float | None:
    knob = scene.settings.swept
    curve, here = curve_along(scene, sweep_spec(scene, knob)), value_of(scene, knob)
    return float(curve.errors.cv[curve.values.index(here)]) if here in curve.values else None


def drift_of(scene: Scene) -> Sequence[Note]:
    settings = scene.settings
    if not any(feature.kind == "date" for feature in scene.data.features):
        return ()
    rest = settings.cv, settings.metric, settings.seed
    return scene.study(_drift, scene.model, scene.data, *rest, priority=Priority.SPARE).notes


def _drift(model: Model, data: Data, cv: Scheme, metric: Metric, seed: int) -> Iterator[Result]:
    """It yields between its steps, so that other studies get their turn."""
    for curve in curve_study(model, data, None, None, cv, metric, seed):
        yield Result(progress=curve.progress / 2)
    yield Result(notes=check_drift(model, data, float(curve.errors.cv[0]), metric, seed)[1])
