"""Asking for curves and decompositions in such a way that stepping along a knob reuses the one already found."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from engine.data.dataset import Data
from engine.data.folds import DEFAULT_FOLDS
from engine.data.problems import DATA_KNOBS
from engine.messages import Note, distinct, warnings_in
from engine.metrics import LOG_LOSS, guessing_error
from engine.models.base import Model
from engine.models.log_target import logged
from engine.params import Knob, Stops, Value, defaults_of, including, magnitude
from engine.studies.audit.caveats import caveats_study
from engine.studies.bias_variance.decomposition import Decomposition, decomposition_study
from engine.studies.curves import ErrorCurve, curve_study
from engine.studies.inspection.held_out import HeldOut, held_out
from engine.studies.inspection.intervals import CALIBRATION_ROWS
from engine.studies.sweeps import find_knob, knob_stops, knob_value, sweep_values
from tui.compute.runner import Priority
from tui.compute.scene import Scene, optional
from tui.state.settings import Settings


@dataclass(frozen=True)
class SweepSpec:
    """A sweep, with the swept knob's own position taken out. Without a knob, it is the model as it stands."""

    model: Model
    data: Data
    over: str | None = None
    values: tuple[Value, ...] | None = None


def value_of(scene: Scene, knob: Knob) -> Value:
    """Where a knob stands, as a number if the data gives its word one."""
    value = knob_value(knob, scene.model, scene.data)
    if magnitude(value) < math.inf or knob.is_measured:
        return value
    return stops_of(scene, knob, scene.model).auto or value


def training_rows(scene: Scene) -> int:
    """Near enough for a slider's range, without making the folds."""
    cv, rows = scene.settings.cv, scene.data.rows
    held_out = cv if isinstance(cv, float) else 1 / (rows if cv == "loo" else min(cv or DEFAULT_FOLDS, rows))
    return max(1, int(rows * (1 - held_out)))


def stops_of(scene: Scene, knob: Knob, model: Model) -> Stops:
    if not knob.is_measured:
        return knob_stops(knob, model, _unturned(scene, knob), training_rows(scene))
    owner = model.owner_of(knob)
    data = fitted_rows(scene)
    return scene.ask(knob_stops, knob, owner.with_param(knob, defaults_of(type(owner))[knob]), data, data.rows)


def fitted_rows(scene: Scene) -> Data:
    """With the target that the model on the sliders is fitted to."""
    return scene.ask(logged, scene.data) if scene.settings.log else scene.data


def _unturned(scene: Scene, knob: Knob) -> Data:
    """The data as it would be if this knob had not been touched."""
    return scene.rows_for(scene.settings.changed(**{knob.name: None})) if knob in DATA_KNOBS else scene.data


def sweep_spec(scene: Scene, knob: Knob, model: Model | None = None) -> SweepSpec:
    model, data, here = model or scene.model, _unturned(scene, knob), value_of(scene, knob)
    if knob.is_measured:
        values = stops_of(scene, knob, model).values
    else:
        values = sweep_values(knob, model, data, training_rows(scene))
    if here is not None and magnitude(here) > magnitude(values[-1]):
        # The curve grows to reach the knob. With one feature a few more even steps are cheap, so it takes them all.
        last, reach = magnitude(values[-1]), math.inf if len(data.features) == 1 and not knob.log else magnitude(here)
        values += tuple(stop for stop in stops_of(scene, knob, model).values if last < magnitude(stop) <= reach)
    if here is not None or here in knob.ladder:
        values = including(values, here)
    return SweepSpec(model if knob in DATA_KNOBS else model.with_param(knob, values[0]), data, knob.name, values)


def curve_along(scene: Scene, spec: SweepSpec | None = None, priority: Priority = Priority.STUDY) -> ErrorCurve:
    spec = spec or SweepSpec(scene.model, scene.data)
    rest = spec.over, spec.values, *scene.settings.validation
    return scene.study(curve_study, spec.model, spec.data, *rest, priority=priority)


def knows_expected_error(scene: Scene) -> bool:
    """On a problem it can be simulated, except for the log loss, which has no bias and variance.

    It is the error of fits to fresh samples, and so no guide once points have been edited.
    """
    source = scene.settings.source
    return source.problem is not None and not source.points and scene.settings.metric is not LOG_LOSS


def decomposition_along(scene: Scene, spec: SweepSpec | None = None) -> Decomposition:
    spec, settings = spec or SweepSpec(scene.model, scene.data), scene.settings
    rest = spec.over, spec.values, training_rows(scene) // 2, settings.repeats, *settings.validation
    return scene.study(_decomposition, spec.model, spec.data, *rest)


def _decomposition(
    model: Model, data: Data, over: str | None, values: Any, half: int, *rest: Any
) -> Iterator[Decomposition]:
    """A table is decomposed by fits to halves, so the values that need more rows than those are left out."""
    if over and data.problem is None and (knob := find_knob(model, over)) not in DATA_KNOBS:
        values = [value for value in values if model.with_param(knob, value).can_fit(data, half)] or values[:1]
    return decomposition_study(model, data, over, values, *rest)


def decomposition_with_cv(scene: Scene, spec: SweepSpec | None = None) -> Decomposition:
    """With a table's error at full size once that is known. The curve is asked for apart, since plots share it."""
    decomposition = decomposition_along(scene, spec)
    curve = None if scene.data.problem else optional(lambda: curve_along(scene, spec))
    return decomposition.beside(curve) if curve else decomposition


def held_out_of(scene: Scene, settings: Settings | None = None) -> HeldOut:
    settings = settings or scene.settings
    rest = settings.cv, settings.seed, CALIBRATION_ROWS
    return scene.study(held_out, settings.model, scene.rows_for(settings), *rest, priority=Priority.FIT)


def guessing(scene: Scene) -> float:
    return scene.ask(guessing_error, scene.data, scene.settings.metric)


def error_at_cursor(scene: Scene) -> float:
    knob = scene.settings.swept
    curve, here = curve_along(scene, sweep_spec(scene, knob)).in_units(), value_of(scene, knob)
    if here not in curve.values:  # An automatic value has no place on the curve.
        return float(curve_along(scene).in_units().errors.cv[0])
    return float(curve.errors.cv[curve.values.index(here)])


def notes_of(scene: Scene) -> Sequence[Note]:
    """The data's notes, with this model's errors in the warnings once those are known."""
    data, findings = scene.data, scene.data.findings
    if findings is None or not (warnings_in(data.notes) or findings.time or findings.subject_traits):
        return data.notes
    found = optional(lambda: scene.ask(caveats_study, scene.model, data, scene.settings.seed, priority=Priority.SPARE))
    return found.notes if found and found.progress == 1 else distinct(data.notes)
