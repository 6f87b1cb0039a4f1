"""The fit over one feature, with one idea drawn on top."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from engine.messages import InputError, format_number
from engine.studies.inspection.posterior import Posterior, posterior
from engine.studies.inspection.resamples import fitted_values, fold_fits, resample_fit
from engine.studies.inspection.snapshot import decision_map, outline
from tui.compute.scene import Scene
from tui.figures import styles
from tui.figures.charts import Chart, Cursor, LegendEntry, Line, Mark, Points
from tui.figures.styles import Colour, SeriesStyle
from tui.views.bias_variance import fits_figure
from tui.views.penalty import linear_of
from tui.views.plots.fit import CLASS_STYLES, DataLayer, data_layer, layered, snapshot_of
from tui.views.plots.scales import feature_axis
from tui.views.residuals import residuals_of

MOST_ROWS = 2_000
MOST_CUTS = 15
BELLS = 0.15, 0.45, 0.75
"""Where they stand, as shares of the x axis."""
NOISIEST = 0.7
"""The axis has room for this much noise, so that it holds still while the noise is turned."""
STICK = SeriesStyle(Colour.ORANGE, "│", "|", thin=True)
EDGE = SeriesStyle(Colour.TEXT, "─", "#", bold=True)
BY_USE = {
    "left out": SeriesStyle(Colour.ORANGE, "○", "o"),
    "once": SeriesStyle(Colour.TEXT, "•", "1"),
    "twice": SeriesStyle(Colour.TEXT, "2", "2", bold=True),
    "more": SeriesStyle(Colour.TEXT, "3", "3", bold=True),
}


def _layer(scene: Scene) -> DataLayer:
    if len(scene.data.features) > 1 or scene.data.features[0].levels or scene.data.rows > MOST_ROWS:
        raise InputError(f"This plot needs one numeric feature, and at most {MOST_ROWS:,} rows.")
    return data_layer(scene)


def _chart(title: str, layer: DataLayer, marks: Sequence[Mark], *legend: LegendEntry) -> Chart:
    return Chart(title=title, subtitle=layer.subtitle, legend=legend, x=layer.x, y=layer.y, marks=marks)


def _fit(scene: Scene) -> tuple[Line, LegendEntry]:
    seen = snapshot_of(scene)
    return Line(seen.x, seen.curve, styles.MODEL, "model"), LegendEntry(styles.MODEL, scene.model.describe())


def _apart(*pieces: Floats) -> Floats:
    """The rows of these columns, one after another, with gaps between."""
    return np.column_stack([*pieces, np.full(len(pieces[0]), np.nan)]).ravel()


def samples(scene: Scene) -> Chart:
    """Many fits, without the dartboard's two points."""
    chart = fits_figure(scene)
    return replace(chart, marks=[mark for mark in chart.marks if not isinstance(mark, Cursor)])


def sticks(scene: Scene) -> Chart:
    layer, (fit, key), data = _layer(scene), _fit(scene), scene.data
    x, fitted = data.X[:, 0], scene.ask(fitted_values, scene.model, data)
    drawn = Line(_apart(x, x), _apart(data.y, fitted), STICK, "residual")
    return _chart("Residuals", layer, layered(layer, drawn, fit), key, LegendEntry(STICK, "residual"))


def bells(scene: Scene) -> Chart:
    layer, (fit, key), sigma = _layer(scene), _fit(scene), residuals_of(scene).sigma
    if (problem := scene.data.problem) and problem.has_noise_knob and (problem.noise or 0) < NOISIEST:
        layer = replace(layer, y=data_layer(scene.varied(noise=NOISIEST)).y)
    at, z = (np.array(BELLS) * (len(fit.x) - 1)).astype(int), np.linspace(-3, 3, 41)
    across = fit.x[at, None] + 0.13 * (layer.x.high - layer.x.low) * np.exp(-(z**2) / 2)
    curves = Line(_apart(across), _apart(fit.y[at, None] + sigma * z), styles.GAUSSIAN, "Gaussian")
    marks: list[Mark] = [replace(layer.points, marked=False), fit, curves, *map(Cursor, fit.x[at].tolist())]
    return _chart("Spread", layer, marks, key, LegendEntry(styles.GAUSSIAN, "Gaussian, σ", format_number(sigma)))


def cuts(scene: Scene) -> Chart:
    layer, (fit, key) = _layer(scene), _fit(scene)
    jumps = np.flatnonzero(np.diff(fit.y))
    lines = map(Cursor, ((fit.x[jumps] + fit.x[jumps + 1]) / 2).tolist()) if len(jumps) <= MOST_CUTS else ()
    return _chart("Cuts", layer, [*layered(layer, fit), *lines], key, LegendEntry(None, "steps", str(len(jumps) + 1)))


def boundary(scene: Scene) -> Chart:
    """The boundaries as lines, on top of the classes."""
    data = scene.data
    if len(data.features) != 2 or not data.classes or data.rows > MOST_ROWS:
        raise InputError(f"This plot needs two classes, two features, and at most {MOST_ROWS:,} rows.")
    seen, x, y = scene.study(decision_map, scene.model, data, 0, 1), feature_axis(data, 0), feature_axis(data, 1)
    by_class = zip((data.X[data.y == label].T for label in (0, 1)), CLASS_STYLES, data.classes, strict=True)
    points = [Points(rows[0], rows[1], style, name) for rows, style, name in by_class]
    corner, size = np.array([[x.low], [y.low]]), np.array([[x.high - x.low], [y.high - y.low]])
    maps = ("best", seen.best, styles.BOUNDARY), ("the model's", seen.chosen, EDGE)
    edges = [(name, corner + size * outline(inside), style) for name, inside, style in maps if inside is not None]
    marks: list[Points | Line] = [*points, *(Line(at[0], at[1], style, name) for name, at, style in edges)]
    legend = [LegendEntry(mark.style, mark.name) for mark in marks]
    return Chart(title="Boundary", subtitle=f"{y.name} by {x.name}", legend=legend, x=x, y=y, marks=marks)


def resample(scene: Scene) -> Chart:
    layer, data, settings = _layer(scene), scene.data, scene.settings
    seen = scene.ask(resample_fit, settings.model_of(settings.family), data, 0, settings.seed)
    marks: list[Mark] = [Line(seen.x, seen.curve, styles.MODEL, "model")]
    legend = []
    for uses, (name, style) in enumerate(BY_USE.items()):
        rows = np.minimum(seen.uses, len(BY_USE) - 1) == uses
        marks.append(Points(data.X[rows, 0], data.y[rows], style, name, marked=True))
        legend.append(LegendEntry(style, f"{name} ({rows.sum()})"))
    return _chart("One resample", layer, marks, *legend, LegendEntry(styles.MODEL, "its fit"))


def folds(scene: Scene) -> Chart:
    layer, data, settings = _layer(scene), scene.data, scene.settings
    fits = scene.ask(fold_fits, scene.model, data, 0, settings.cv, settings.seed, len(styles.SERIES))
    each = [(f"fold {place + 1}", fit, styles.SERIES[place]) for place, fit in enumerate(fits)]
    marks: list[Mark] = [layer.points, *(Line(fit.x, fit.curve, style, name) for name, fit, style in each)]
    marks += [
        Points(data.X[fit.held_out, 0], data.y[fit.held_out], style, f"{name} held out", marked=True)
        for name, fit, style in each
    ]
    chart = _chart("Fold fits", layer, marks, *(LegendEntry(style, name) for name, _, style in each))
    return replace(chart, subtitle="to the other colours")


def _posterior(scene: Scene) -> Posterior:
    return scene.ask(posterior, linear_of(scene, "weights for a prior"), scene.data, 0, scene.settings.seed)


def prior(scene: Scene) -> Chart:
    layer, seen = _layer(scene), _posterior(scene)
    if seen.prior is None:
        raise InputError("With λ = 0 there is no prior: any weights are as likely as any others.")
    marks = [Line(seen.x, seen.prior, styles.FITS, "draw")]
    return _chart("Prior", layer, marks, LegendEntry(styles.FITS, "curves expected before any data"))


def bands(scene: Scene) -> Chart:
    layer, seen, sides = _layer(scene), _posterior(scene), np.array([[-1.96], [1.96]])
    curve, target = styles.FITS, styles.GAUSSIAN_GUIDE
    marks = layered(
        layer,
        Line(seen.x, seen.mean + sides * seen.target_sd, target, "prediction band"),
        Line(seen.x, seen.mean + sides * seen.curve_sd, curve, "confidence band"),
        Line(seen.x, seen.mean, styles.MODEL, "model"),
    )
    legend = LegendEntry(styles.MODEL, "fit"), LegendEntry(curve, "the curve"), LegendEntry(target, "a new point")
    return _chart("95% bands", layer, marks, *legend)
