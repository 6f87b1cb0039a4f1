"""The weights, and the errors and likelihood that choose them."""

from dataclasses import replace

import numpy as np

from engine.data.problems import DATA_KNOBS
from engine.messages import InputError, format_number
from engine.metrics import MSE, log_likelihood
from engine.models.linear.params import DEGREE, LAMBDA
from engine.models.linear.regularization_path import penalty_summary
from engine.params import including
from engine.studies.inspection.posterior import condition_numbers
from tui.compute.scene import Scene
from tui.compute.sweeps import (
    curve_along,
    decomposition_along,
    guessing,
    knows_expected_error,
    stops_of,
    sweep_spec,
    value_of,
)
from tui.figures import styles
from tui.figures.axes import Axis, spanning
from tui.figures.charts import Chart, LegendEntry, Line, Points, Sheet
from tui.views.descent import descent_of, path_figure
from tui.views.penalty import contours_figure, linear_of
from tui.views.plots.curves import along_knob, scale_of, starred
from tui.views.plots.scales import KnobScale, error_axis

TABLED_DEGREES = 0, 1, 3
UNPENALISED = replace(styles.OPTIMUM, marker="+", letter="+")


def train_and_test(scene: Scene) -> Chart:
    knob, problem = scene.settings.swept, scene.data.problem
    curve = curve_along(scene, sweep_spec(scene, knob))
    errors, scale = curve.errors, scale_of(curve)
    unseen = ("test", errors.test, styles.TEST) if scene.data.test else ("CV", errors.cv, styles.CV)
    series = [unseen, ("train", errors.train, styles.TRAIN)]
    if problem and problem.noise and curve.metric is MSE and knob not in DATA_KNOBS:
        series.append(("noise", np.full(len(curve.values), problem.noise**2), styles.NOISE))
    y = error_axis(curve.metric.label, [each[1] for each in series], float(np.fmin.reduce(unseen[1])), curve.guessing)
    # A peak with a descent on each side is the point of the plot, so it stays in the frame.
    if max(unseen[1][0], unseen[1][-1]) < y.high < (peak := float(np.fmax.reduce(unseen[1]))) < np.inf:
        y = Axis(y.name, float(np.fmin.reduce(unseen[1])) / 10, 3 * peak, "log")
    marks, legend = along_knob(scale, series, value_of(scene, knob), y)
    return Chart(title="Error", subtitle=f"{y.name} by {knob.label}", legend=legend, x=scale.axis, y=y, marks=marks)


def expected(scene: Scene, with_cv: bool = False) -> Chart:
    if not knows_expected_error(scene):
        raise InputError("The expected error is known only for a problem's own points, and not under the log loss.")
    knob = scene.settings.swept
    split = decomposition_along(scene, spec := sweep_spec(scene, knob))
    scale, series = scale_of(split), [("expected", split.total, styles.TOTAL)]
    if with_cv and (curve := curve_along(scene, spec)).values == split.values:
        series.append(("CV", curve.errors.cv, styles.CV))
    y = error_axis(
        split.metric.label, [each[1] for each in series], float(np.fmin.reduce(split.total)), guessing(scene)
    )
    if np.max(floor := split.parts["noise"]) > y.low:
        series.append(("noise", floor, styles.NOISE))
    marks, legend = along_knob(scale, series, value_of(scene, knob), y)
    chart = Chart(title="Error", subtitle=f"{y.name} by {knob.label}", legend=legend, x=scale.axis, y=y, marks=marks)
    return starred(chart, scale, split.total, split.best_index, styles.BEST_EXPECTED)


def by_degree(scene: Scene) -> Sheet:
    model = linear_of(scene, "weights to list")
    degrees = sorted({*TABLED_DEGREES, model.degree})
    fits = [scene.ask(penalty_summary, model.with_param(DEGREE, degree), scene.data) for degree in degrees]
    columns = [{"constant": fit.intercept, **fit.coefficients} for fit in fits]
    looks = [styles.MODEL if degree == model.degree else styles.PLAIN for degree in degrees]
    rows = [
        [
            (term, styles.MUTED),
            *(
                (format_number(own[term]) if term in own else "", look)
                for own, look in zip(columns, looks, strict=True)
            ),
        ]
        for term in columns[-1]
    ]
    header = "degree", *map(str, degrees)
    right = frozenset(range(1, len(header)))
    return Sheet(title="Weights", subtitle="of the raw powers", header=header, rows=rows, aligned_right=right)


def condition_number(scene: Scene) -> float:
    model = linear_of(scene)
    return float(scene.ask(condition_numbers, model, scene.data, (model.lam,))[0])


def conditioning(scene: Scene) -> Chart:
    model = linear_of(scene)
    scale = KnobScale(LAMBDA, including(stops_of(scene, LAMBDA, model).values, model.lam))
    found = scene.ask(condition_numbers, model.with_param(LAMBDA, 0), scene.data, tuple(scale.values))
    y = Axis("condition number", 1, 10 * float(np.max(found, initial=1, where=found < 1e18)), "log")
    marks, legend = along_knob(scale, [(y.name, found, styles.RHO)], model.lam, y)
    return Chart(title="Conditioning", subtitle="of ZᵀZ + λI, by λ", legend=legend, x=scale.axis, y=y, marks=marks)


def likelihood(scene: Scene) -> Chart:
    """Of the training rows, with the likeliest σ for each fit."""
    if (knob := scene.settings.swept) in DATA_KNOBS:
        raise InputError("Likelihoods of different rows cannot be compared. Choose a knob of the model.")
    squared = scene.varied(metric=MSE)
    curve = curve_along(squared, sweep_spec(squared, knob))
    found = np.array([log_likelihood(error, scene.data.rows) for error in curve.errors.train.tolist()])
    scale, y = scale_of(curve), spanning("log-likelihood", found)
    marks, legend = along_knob(scale, [(y.name, found, styles.RHO)], value_of(scene, knob), y)
    return Chart(title="Likelihood", subtitle=f"by {knob.label}", legend=legend, x=scale.axis, y=y, marks=marks)


def budget(scene: Scene) -> Chart:
    """The contours, framed on the corner where they meet the budget."""
    chart = contours_figure(scene)
    free = next(mark for mark in chart.marks if isinstance(mark, Points) and mark.style is styles.OPTIMUM)
    centre, reach = (float(free.x[0]), float(free.y[0])), 0.8 * float(np.hypot(free.x[0], free.y[0]))
    x, y = (
        Axis(axis.name, at / 2 - reach, at / 2 + reach) for axis, at in zip((chart.x, chart.y), centre, strict=True)
    )
    return replace(chart, title="Budget", x=x, y=y)


def steps(scene: Scene) -> Chart:
    """The path with each step marked. Along λ, with two weights, the optimum without a penalty is drawn too."""
    chart, projected = path_figure(scene), descent_of(scene)[0]
    guide, path, goal, now = chart.marks
    assert isinstance(path, Line)
    # A path that diverges would scribble over the whole frame, so it stops where it first leaves.
    is_inside = (np.abs(chart.x.unit(path.x) - 0.5) <= 0.5) & (np.abs(chart.y.unit(path.y) - 0.5) <= 0.5)
    kept = slice(None if is_inside.all() else is_inside.argmin() + 1)
    path = replace(path, x=path.x[kept], y=path.y[kept])
    marks = [guide, path, Points(path.x, path.y, styles.POINT, "steps", marked=True), goal, now]
    legend = [LegendEntry(styles.POINT, "steps"), *chart.legend[1:]]
    if scene.settings.swept is LAMBDA and len(projected.descent.optimum.terms) == 2:
        free = scene.varied(lam=0.0)
        unpenalised, chart = descent_of(free)[0].goal, path_figure(free)
        marks.insert(-1, Points(unpenalised[:1], unpenalised[1:], UNPENALISED, "least squares", marked=True))
        legend[-1:] = [LegendEntry(styles.OPTIMUM, "ridge"), LegendEntry(UNPENALISED, "λ = 0")]
    if chart.x.name == "1":
        chart = replace(chart, x=replace(chart.x, name="intercept"), subtitle=f"weight of {chart.y.name}")
    return replace(chart, marks=marks, legend=legend)
