"""The fit, its error and the error's split along the chosen knob, and the weights."""

from dataclasses import replace

import numpy as np

from engine.data.dataset import Data
from engine.data.problems import ROWS
from engine.metrics import guessing_summary
from engine.models.linear import Linear
from engine.models.linear.params import DEGREE, LAMBDA
from engine.models.own.family import OwnModel
from engine.params import Knob
from engine.studies.diagnosis import Verdict, diagnose_curve, diagnose_doubling, diagnose_expected, diagnose_other_knob
from engine.studies.inspection.held_out import permutation_importances
from engine.studies.inspection.snapshot import Snapshot
from tui.compute.runner import Priority
from tui.compute.scene import SMALL_ROWS, Pending, Scene, optional, prefetch
from tui.compute.sweeps import (
    SweepSpec,
    curve_along,
    decomposition_along,
    decomposition_with_cv,
    guessing,
    held_out_of,
    knows_expected_error,
    sweep_spec,
    value_of,
)
from tui.figures.axes import rounded_up
from tui.figures.charts import Bars, Chart, Figure
from tui.views.plots.curves import decomposition_chart
from tui.views.plots.expected import judged_error_chart
from tui.views.plots.fit import fit_chart, snapshot_of
from tui.views.residuals import steering_verdict
from tui.views.view import View


def _spread(data: Data) -> float:
    return float(data.y.std()) or 1.0


def error_figure(scene: Scene) -> Chart:
    knob, pinned = scene.settings.swept, scene.settings.pinned
    old = pinned and optional(lambda: curve_along(scene, SweepSpec(pinned.model, scene.rows_for(pinned))))
    return judged_error_chart(scene, knob, pinned=float(old.errors.cv[0]) if old else None)


def decomposition_figure(scene: Scene) -> Chart:
    knob = scene.settings.swept
    prefetch(lambda: guessing(scene))
    decomposition = decomposition_with_cv(scene, sweep_spec(scene, knob))
    return decomposition_chart(decomposition, value_of(scene, knob), guessing(scene))


def weight_bars(scene: Scene, seen: Snapshot) -> Bars:
    spread, weights = scene.ask(_spread, scene.data), np.asarray(seen.weights)
    linear = scene.model.find(Linear)
    # Powers of one feature run to thousands and cancel, which only a log scale can show.
    explosive = linear is not None and (linear.textbook or len(scene.data.features) == 1)
    is_table = scene.data.problem is None
    zeros = int(np.sum(weights == 0))
    subtitle = "raw" if linear and linear.textbook else "standardised"
    return Bars(
        title="Weights",
        subtitle=f"{zeros} of {len(weights)} are zero" if zeros else subtitle + ", log scale" * explosive,
        caption=" ".join(note.message for note in seen.notes) or "Degree 0 is a constant." * (not len(weights)),
        names=[term.replace("=", ": ", 1) for term in seen.terms],
        values=weights,
        signed=True,
        ranked=is_table and not explosive,
        reach=spread * (300 if explosive else min(0.45, 2.5 / max(len(weights), 1) ** 0.5) if is_table else 0.7),
        log_from=spread / 20 if explosive else None,
    )


def weights_figure(scene: Scene) -> Figure:
    prefetch(lambda: scene.ask(_spread, scene.data))
    if not (scene.model.find(Linear) or scene.model.find(OwnModel)) and scene.data.rows <= SMALL_ROWS:
        prefetch(lambda: permutation_bars(scene))  # There will be no weights.
    seen = snapshot_of(scene)
    if seen.weights is not None:
        return weight_bars(scene, seen)
    return replace(permutation_bars(scene), caption=" ".join(note.message for note in seen.notes))


def permutation_bars(scene: Scene) -> Bars:
    settings, data = scene.settings, scene.data
    found = scene.study(permutation_importances, scene.model, data, *settings.validation, priority=Priority.ROUGH)
    bars = Bars(
        title="Importances",
        subtitle=f"{settings.metric.label} rise if shuffled",
        names=found.names,
        caption=" ".join(note.message for note in found.notes),
        values=found.rises,
        ranked=True,
        reach=guessing(scene) * (2 if len(found.names) < 4 else 0.8),
    )
    if data.problem or not found.error:
        return bars
    rises = 100 * found.rises / found.error
    return replace(bars, subtitle=f"% {bars.subtitle}", values=rises, reach=rounded_up(float(rises.max())))


def rows_verdict(scene: Scene) -> Verdict | None:
    """A problem's expected error can be simulated at twice the rows, which one sample's curve only hints at."""
    rows, spec = scene.data.rows, sweep_spec(scene, ROWS)
    if scene.data.problem is None or scene.settings.source.points or rows > SMALL_ROWS / 2:
        return diagnose_curve(curve_along(scene, spec), rows)
    decomposition = decomposition_along(scene, replace(spec, values=(rows, 2 * rows)))
    if np.isnan(decomposition.total[1]):
        raise Pending
    return diagnose_doubling(decomposition)


def _expected_verdict(scene: Scene, knob: Knob) -> Verdict | None:
    spec, model = sweep_spec(scene, knob), scene.model
    curve = optional(lambda: curve_along(scene, spec)) if scene.data.rows >= 5 else None
    split = decomposition_along(scene, spec)
    # No penalty rescues a degree that is far off, and over one feature the degrees are cheap to try.
    is_cheap = isinstance(model, Linear) and model.objective(scene.data) == "squared" and len(scene.data.features) == 1
    if is_cheap and knob is LAMBDA and DEGREE in model.knobs():
        by_degree = decomposition_along(scene, sweep_spec(scene, DEGREE, model.with_param(LAMBDA, 0)))
        if verdict := diagnose_other_knob(split, by_degree):
            return verdict
    return diagnose_expected(split, value_of(scene, knob), curve, guessing(scene))


def curve_verdict(scene: Scene) -> Verdict | None:
    knob = scene.settings.swept
    if scene.model.find(OwnModel):
        snapshot_of(scene)  # Its own error says more than a gap in the curve.
    if knob is ROWS:
        return rows_verdict(scene)
    if knows_expected_error(scene):
        return _expected_verdict(scene, knob)
    if scene.data.rows < 5:
        return Verdict("neutral", "Too few rows to validate", "go by the test error and the split.")
    if steering := steering_verdict(scene):
        return steering
    spec = sweep_spec(scene, knob)
    return diagnose_curve(
        curve_along(scene, spec), value_of(scene, knob), optional(lambda: decomposition_along(scene, spec))
    )


def lead(scene: Scene) -> str:
    if (source := scene.settings.source).problem and source.points:
        return "Edited points: ★ goes by CV, and bias and variance by fresh samples. E restores."
    if source.problem:
        can_drag = len(scene.data.features) == 1
        return f"Try ← →, then b to go to ★.{' Drag a point.' * can_drag} ? explains the plots; L has lessons."
    seen = held_out_of(scene)
    sentence = seen.summary(scene.data).sentence(scene.ask(guessing_summary, scene.data))
    return f"{sentence[0].upper()}{sentence[1:]}."


VIEW = View(
    "overview",
    "Overview",
    "fit, error, bias and variance, weights",
    [
        ("Fit", fit_chart),
        ("Error", error_figure),
        ("Bias and variance", decomposition_figure),
        ("Weights", weights_figure),
    ],
    curve_verdict,
    lead=lead,
    few_on_table=(0, 1, 3),
    shows_curve=True,
)
