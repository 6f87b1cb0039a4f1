"""View 6: gradient descent, a step at a time."""

from dataclasses import dataclass, replace

import numpy as np

from engine import knobs
from engine.arrays import Floats
from engine.data.dataset import Data
from engine.knobs import magnitude
from engine.messages import format_number
from engine.models.linear import DescentPath, Linear, descend, normal_equations
from engine.studies.diagnosis import Verdict
from engine.studies.inspection.slices import along
from engine.studies.inspection.snapshot import Snapshot
from engine.studies.stops import including
from tui.compute.runner import Priority
from tui.compute.scene import Scene, prefetch
from tui.figures.axes import Axis, spanning
from tui.figures.charts import Bars, Chart, LegendEntry, Line, Mark, Points
from tui.figures.contours import ellipses
from tui.render.cells import palette as inks
from tui.views import View
from tui.views.overview import weight_bars
from tui.views.penalty import linear_of
from tui.views.plots.curves import along_knob
from tui.views.plots.fit import data_layer, layered
from tui.views.plots.scales import KnobScale

EVERY_STEP_UP_TO = 60
RECORDED = tuple(sorted({*range(EVERY_STEP_UP_TO), *(int(magnitude(step)) for step in knobs.STEPS.ladder)}))


@dataclass(frozen=True, eq=False)
class Walk:
    descent: DescentPath
    names: tuple[str, ...]
    curvature: Floats
    path: Floats
    goal: Floats
    """These four are in the plane that is drawn: that of the two weights, or with more, the steepest one."""


def _walk(model: Linear, data: Data, steps: tuple[int, ...]) -> Walk:
    descent, whole = descend(model, data, steps), normal_equations(model, data)
    count = len(whole.terms)
    curvature = whole.gram + model.lam * (1 - model.l1_ratio) * np.eye(count)
    names, axes = whole.terms, np.eye(count)
    if count > 2:
        names, axes = ("steepest", "next steepest"), np.linalg.eigh(curvature)[1][:, :-3:-1]
        axes = axes * np.where(descent.optimum.weights @ axes < 0, -1, 1)
    return Walk(descent, names, axes.T @ curvature @ axes, descent.weights @ axes, descent.optimum.weights @ axes)


def walk_of(scene: Scene) -> tuple[Walk, int]:
    """The whole descent, and the place in it of the step on show."""
    model = replace(linear_of(scene, "weights to descend on"), solver="descent", rate=scene.settings.rate)
    steps = including(RECORDED, scene.settings.shown_steps)
    return scene.study(_walk, model, scene.data, steps, priority=Priority.FIT), steps.index(scene.settings.shown_steps)


def loss_figure(scene: Scene) -> Chart:
    descent, at = walk_of(scene)[0].descent, scene.settings.shown_steps
    scale = KnobScale(knobs.STEPS.name, descent.steps.tolist())
    lowest = np.full(len(descent.steps), descent.optimum_objective)
    y = Axis("objective", 0, 1.25 * float(descent.objective[0]))
    heights = np.nan_to_num(descent.objective, nan=np.inf)
    marks, legend = along_knob(scale, [("descent", heights, inks.DESCENT), ("direct", lowest, inks.DIRECT)], at, y)
    legend += [
        LegendEntry(None, "rate", format_number(descent.rate)),
        LegendEntry(None, "stable below", format_number(descent.limit)),
    ]
    return Chart(title="Loss", subtitle="objective per row by step", legend=legend, x=scale.axis, y=y, marks=marks)


def path_figure(scene: Scene) -> Chart:
    walk, at = walk_of(scene)
    path, goal = walk.path[: at + 1].T, walk.goal
    legend = [LegendEntry(inks.DESCENT, "steps"), LegendEntry(inks.HERE, "now"), LegendEntry(inks.OPTIMUM, "direct")]
    if len(goal) == 1:
        # One weight has no contours, so the bowl itself is drawn, from the side.
        x = spanning(walk.names[0], [-0.3 * goal[0], 2.3 * goal[0]], margin=0)
        across, lowest = np.linspace(x.low, x.high, 60), walk.descent.optimum_objective
        start = float(walk.descent.objective[0])
        side = lowest + (start - lowest) * (across / (goal[0] or 1) - 1) ** 2
        guide, y = Line(across, side, inks.GUIDE), Axis("objective", 0, float(side.max()))
        path, goal = np.array([path[0], walk.descent.objective[: at + 1]]), np.array([goal[0], lowest])
    else:
        levels = float(goal @ walk.curvature @ goal) / 2 * np.array([0.03, 0.15, 0.45, 1])
        guide = Line(*ellipses(walk.curvature, goal, levels), inks.GUIDE)
        margin = 0.2 * float(np.hypot(*goal))
        # A path that diverges leaves the frame, which then has room for just the far side of the valley.
        reached = np.array([[0, 0], goal * [2.1, 1]]) if walk.descent.diverged else walk.path
        x, y = (
            spanning(name, ends, [-margin, margin, end - margin, end + margin])
            for name, ends, end in zip(walk.names, reached.T, goal, strict=True)
        )
    marks: list[Mark] = [
        guide,
        Line(path[0], path[1], inks.DESCENT, "path"),
        Points(goal[:1], goal[1:], inks.OPTIMUM, "direct", marked=True),
        Points(path[0, -1:], path[1, -1:], inks.HERE, marked=True, held=True),
    ]
    terms = len(walk.descent.optimum.terms)
    subtitle = f"the 2 steepest directions of {terms:,}" if terms > 2 else f"{y.name} by {x.name}"
    return Chart(title="Path", subtitle=subtitle, legend=legend, x=x, y=y, marks=marks)


def _now(walk: Walk, at: int, data: Data, feature: int) -> tuple[Snapshot, Floats]:
    (x, X), descent = along(data, feature), walk.descent
    blown_up = np.isnan(descent.weights[at]).any()
    curve = np.full(len(x), np.nan) if blown_up else descent.fit_at(at).evaluate(X)
    seen = Snapshot(
        x=x, curve=curve, truth=None, members=None, terms=descent.optimum.terms, weights=descent.weights[at]
    )
    return seen, descent.optimum.evaluate(X)


def fit_figure(scene: Scene) -> Chart:
    prefetch(lambda: data_layer(scene))
    (seen, direct), layer = scene.ask(_now, *walk_of(scene), scene.data, scene.feature), data_layer(scene)
    marks = layered(layer, Line(seen.x, direct, inks.DIRECT, "direct"), Line(seen.x, seen.curve, inks.MODEL, "descent"))
    legend = [
        LegendEntry(inks.MODEL, f"step {scene.settings.shown_steps:,}"),
        LegendEntry(inks.DIRECT, "direct"),
        LegendEntry(inks.DATA, "data"),
    ]
    return Chart(title="Fit", subtitle=layer.subtitle, legend=legend, x=layer.x, y=layer.y, marks=marks)


def weights_figure(scene: Scene) -> Bars:
    model = linear_of(scene, "weights to descend on")
    seen, _ = scene.ask(_now, *walk_of(scene), scene.data, scene.feature)
    rules = [
        "decays each weight towards zero" * (model.l1_ratio < 1),
        "cuts a fixed amount off each weight, stopping at zero" * (model.l1_ratio > 0),
    ]
    caption = f"Every step {' and '.join(filter(None, rules))}." if model.lam else ""
    return replace(weight_bars(scene, seen), caption=caption)


def share_left(scene: Scene) -> float:
    """Of the way down, at the step on show. It passes 1 when descent diverges."""
    walk, at = walk_of(scene)
    gaps = np.nan_to_num(walk.descent.objective, nan=np.inf) - walk.descent.optimum_objective
    return max(float(gaps[at] / gaps[0]), 0.0) if gaps[0] > 0 else 0.0


def verdict(scene: Scene) -> Verdict:
    walk, at = walk_of(scene)
    descent = walk.descent
    if descent.diverged:
        return Verdict(
            "poor", "Diverging", f"each step overshoots further. Keep the rate below {format_number(descent.limit)}."
        )
    left, gap = share_left(scene), descent.objective[at] - descent.optimum_objective
    if left < 1e-6:
        return Verdict("good", "Converged", "descent has reached the direct solution.")
    progress = f"{format_number(100 * left, 2)}% of the way down is left at step {descent.steps[at]:,}"
    if descent.rate < descent.limit / 20:
        return Verdict("poor", "Crawling", f"{progress}. Raise the rate.")
    miss = walk.path[at] - walk.goal
    unseen = miss @ walk.curvature @ miss / 2 / (scene.rough_rows or scene.data.rows) < gap / 10
    return Verdict("neutral", "Converging", progress + (", in flatter directions." if unseen else "."))


VIEW = View([("Loss", loss_figure), ("Path", path_figure), ("Fit", fit_figure), ("Weights", weights_figure)], verdict)
