"""Gradient descent, a step at a time."""

from dataclasses import replace

import numpy as np

from engine.messages import format_number
from engine.models.linear import Linear
from engine.models.linear.descent_path import ProjectedDescent, projected_descent
from engine.models.linear.params import RATE, STEPS
from engine.params import Stops, including, magnitude
from engine.studies.diagnosis import diagnose_descent
from engine.studies.inspection.snapshot import Snapshot, descent_snapshot
from tui.compute.runner import Priority
from tui.compute.scene import Scene, prefetch
from tui.controls.control import Change, Control, Slider
from tui.controls.sliders import along_stops, family_slider
from tui.figures import styles
from tui.figures.axes import Axis, spanning
from tui.figures.charts import Bars, Chart, LegendEntry, Line, Mark, Points
from tui.figures.contours import ellipses
from tui.state.settings import Settings
from tui.views.overview import weight_bars
from tui.views.penalty import linear_of, require_squared_error
from tui.views.plots.curves import along_knob
from tui.views.plots.fit import data_layer, layered
from tui.views.plots.scales import KnobScale
from tui.views.view import NothingToShow, View

OPENING_STEPS = 20
EVERY_STEP_UP_TO = 60
RECORDED = tuple(sorted({*range(EVERY_STEP_UP_TO), *(int(magnitude(step)) for step in STEPS.ladder)}))


def _step_shown(settings: Settings) -> int:
    steps = settings.value(Linear.family, STEPS)
    return OPENING_STEPS if steps is None else int(steps)


def descent_of(scene: Scene) -> tuple[ProjectedDescent, int]:
    """The whole descent, and the place in it of the step on show."""
    rate, shown = scene.settings.value(Linear.family, RATE), _step_shown(scene.settings)
    model = replace(linear_of(scene, "weights to descend on"), solver="descent", rate=rate)
    require_squared_error(scene, model)
    if scene.settings.log:
        raise NothingToShow("Descent is drawn for the target itself, not its logarithm.", "Turn log target off.")
    steps = including(RECORDED, shown)
    return scene.study(projected_descent, model, scene.data, steps, priority=Priority.FIT), steps.index(shown)


def loss_figure(scene: Scene) -> Chart:
    descent, at = descent_of(scene)[0].descent, _step_shown(scene.settings)
    scale = KnobScale(STEPS, descent.steps.tolist())
    lowest = np.full(len(descent.steps), descent.optimum_objective)
    y = Axis("objective", 0, 1.25 * float(descent.objective[0]))
    heights = np.nan_to_num(descent.objective, nan=np.inf)
    marks, legend = along_knob(scale, [("descent", heights, styles.DESCENT), ("direct", lowest, styles.DIRECT)], at, y)
    legend += [
        LegendEntry(None, "rate", format_number(descent.rate)),
        LegendEntry(None, "stable below", format_number(descent.limit)),
    ]
    return Chart(title="Loss", subtitle="objective per row by step", legend=legend, x=scale.axis, y=y, marks=marks)


def path_figure(scene: Scene) -> Chart:
    projected, at = descent_of(scene)
    path, goal = projected.path[: at + 1].T, projected.goal
    legend = [
        LegendEntry(styles.DESCENT, "steps"),
        LegendEntry(styles.HERE, "now"),
        LegendEntry(styles.OPTIMUM, "direct"),
    ]
    if len(goal) == 1:
        # One weight has no contours, so the bowl itself is drawn, from the side.
        x = spanning(projected.names[0], [-0.3 * goal[0], 2.3 * goal[0]], margin=0)
        across, lowest = np.linspace(x.low, x.high, 60), projected.descent.optimum_objective
        start = float(projected.descent.objective[0])
        side = lowest + (start - lowest) * (across / (goal[0] or 1) - 1) ** 2
        guide, y = Line(across, side, styles.GUIDE), Axis("objective", 0, float(side.max()))
        path, goal = np.array([path[0], projected.descent.objective[: at + 1]]), np.array([goal[0], lowest])
    else:
        levels = float(goal @ projected.curvature @ goal) / 2 * np.array([0.03, 0.15, 0.45, 1])
        guide = Line(*ellipses(projected.curvature, goal, levels), styles.GUIDE)
        margin = 0.2 * float(np.hypot(*goal))
        # A path that diverges leaves the frame, which then has room for just the far side of the valley.
        reached = np.array([[0, 0], goal * [2.1, 1]]) if projected.descent.diverged else projected.path
        x, y = (
            spanning(name, ends, [-margin, margin, end - margin, end + margin])
            for name, ends, end in zip(projected.names, reached.T, goal, strict=True)
        )
    marks: list[Mark] = [
        guide,
        Line(path[0], path[1], styles.DESCENT, "path"),
        Points(goal[:1], goal[1:], styles.OPTIMUM, "direct", marked=True),
        Points(path[0, -1:], path[1, -1:], styles.HERE, marked=True, held=True),
    ]
    terms = len(projected.descent.optimum.terms)
    subtitle = f"the 2 steepest directions of {terms:,}" if terms > 2 else f"{y.name} by {x.name}"
    return Chart(title="Path", subtitle=subtitle, legend=legend, x=x, y=y, marks=marks)


def _snapshot(scene: Scene) -> Snapshot:
    projected, at = descent_of(scene)
    return scene.ask(descent_snapshot, projected.descent, at, scene.data, scene.feature)


def fit_figure(scene: Scene) -> Chart:
    prefetch(lambda: data_layer(scene))
    seen, layer = _snapshot(scene), data_layer(scene)
    marks = layered(
        layer,
        Line(seen.x, np.asarray(seen.truth), styles.DIRECT, "direct"),
        Line(seen.x, seen.curve, styles.MODEL, "descent"),
    )
    legend = [
        LegendEntry(styles.MODEL, f"step {_step_shown(scene.settings):,}"),
        LegendEntry(styles.DIRECT, "direct"),
        LegendEntry(styles.DATA, "data"),
    ]
    return Chart(title="Fit", subtitle=layer.subtitle, legend=legend, x=layer.x, y=layer.y, marks=marks)


def weights_figure(scene: Scene) -> Bars:
    model = linear_of(scene, "weights to descend on")
    seen = _snapshot(scene)
    rules = [
        "decays each weight towards zero" * (model.l1_ratio < 1),
        "cuts a fixed amount off each weight, stopping at zero" * (model.l1_ratio > 0),
    ]
    caption = f"Every step {' and '.join(filter(None, rules))}." if model.lam else ""
    return replace(weight_bars(scene, seen), caption=caption)


def _steps(scene: Scene) -> Control:
    def put(settings: Settings, steps: int | None) -> Settings:
        return settings.with_value(Linear.family, STEPS, steps)

    return along_stops(STEPS, _step_shown(scene.settings), Stops(STEPS.ladder), put)


def _play(scene: Scene, is_starting: bool) -> Settings | None:
    settings, control = scene.settings, _steps(scene)
    is_at_end = control.stepped(1) == control.value
    if is_starting:
        return control.put(settings, 0) if is_at_end or settings.value(Linear.family, STEPS) is None else settings
    return None if is_at_end else control.put(settings, control.stepped(1))


def _enter(scene: Scene) -> Change:
    settings = scene.settings
    return Change(replace(settings, focus=STEPS.name) if settings.family == Linear.family else settings)


def convention(scene: Scene) -> str:
    model = linear_of(scene)
    theirs = format_number(model.lam * (1 - model.l1_ratio) / scene.data.rows)
    ours = "λ(1 − L1 share)/N" if model.l1_ratio else "λ/N"
    return f"Notes that write weight decay as (1 − rate·λ')w have λ' = {ours} = {theirs}."


VIEW = View(
    "descent",
    "Descent",
    "gradient descent, step by step",
    [("Loss", loss_figure), ("Path", path_figure), ("Fit", fit_figure), ("Weights", weights_figure)],
    lambda scene: diagnose_descent(*descent_of(scene)),
    lead=convention,
    sliders=[family_slider(Linear.family, RATE), Slider(STEPS.name, _steps, Linear.family)],
    on_enter=_enter,
    play=_play,
)
