"""Errors and their parts along a knob. The commands print these same charts."""

import math
from collections.abc import Sequence

import numpy as np

from engine import knobs
from engine.arrays import Floats
from engine.data.dataset import Data
from engine.knobs import Value
from engine.messages import format_number
from engine.metrics import ERROR_RATE, NEGLIGIBLE_ERROR, Metric, prepared
from engine.studies.bias_variance.decomposition import Decomposition
from engine.studies.curves import ErrorCurve
from tui.figures.axes import Axis
from tui.figures.charts import Band, Bars, Chart, Cursor, LegendEntry, Line, Mark, Points
from tui.render.cells import palette as inks
from tui.render.cells.palette import Ink
from tui.views.plots.scales import KnobScale, error_axis

Series = tuple[str, Floats, Ink]


def guessing_error(data: Data, metric: Metric) -> float:
    """That of the best constant. For a problem it comes from the test rows, so it barely moves with the sample."""
    return metric.of_guessing(prepared(data.test if data.problem and data.test else data, metric).y)


def along_knob(
    scale: KnobScale, series: Sequence[Series], here: Value, y: Axis
) -> tuple[list[Mark], list[LegendEntry]]:
    """Lines, the first on top, each with its marker and its value at the cursor."""
    x = scale.places
    order = np.argsort(x)
    at = list(scale.values).index(here) if here in scale.values else None
    lines: list[Line] = []
    markers: list[Mark] = [] if at is None else [Cursor(float(x[at]))]
    for name, values, ink in reversed(series):
        lines.append(Line(x[order], values[order], ink, name, floored=y.scale == "log"))
        if (at is not None or len(x) == 1) and not ink.dotted:
            markers.append(Points(x[[at or 0]], values[[at or 0]], ink, marked=True, held=True))
    legend = [
        LegendEntry(ink, name, "" if at is None else _shown(float(values[at]), y)) for name, values, ink in series
    ]
    return sorted(lines, key=lambda line: not line.ink.dotted) + markers, legend


def _shown(value: float, y: Axis) -> str:
    """An exact fit's error is only rounding, and an estimate that was hidden is not known."""
    return "?" if math.isnan(value) else format_number(value if abs(value) > NEGLIGIBLE_ERROR * y.high else 0)


def _by(y: Axis, x: Axis) -> str:
    return f"{y.name}{' (log)' * (y.scale == 'log')} by {x.name}"


def error_chart(curve: ErrorCurve, here: Value, title: str = "Error", pinned: float | None = None) -> Chart:
    errors, scale = curve.errors, KnobScale(curve.over or "", curve.values)
    every = [("CV", errors.cv, inks.CV), ("train", errors.train, inks.TRAIN), ("test", errors.test, inks.TEST)]
    every += [("OOB", errors.oob, inks.OOB)] * (curve.over != knobs.ROWS.name)
    series = [entry for entry in every if not np.isnan(entry[1]).all()]
    best = curve.best_index
    lowest = np.nan if best is None else float(errors.cv[best])
    # A tiny sample may say little of how large errors really are.
    worst = float(np.fmax(curve.guessing, np.fmin.reduce(errors.test)))
    y = error_axis(curve.metric.label, [values for _, values, _ in every], lowest, worst)
    marks, legend = along_knob(scale, series, here, y)

    x, order = scale.places, np.argsort(scale.places)
    with np.errstate(invalid="ignore"):
        # Where the standard error rivals the error itself, the band would only fill the frame.
        spread = np.where(errors.cv < 2 * y.high, errors.cv_se, np.nan)
        marks.insert(0, Band(x[order], (errors.cv - spread)[order], (errors.cv + spread)[order], inks.BAND, "CV band"))
    if pinned is not None:
        marks.insert(1, Line(x[order], np.full(len(x), pinned), inks.PINNED, "pinned CV"))
        legend.append(LegendEntry(inks.PINNED, "pinned", format_number(pinned)))
    if best is not None and knobs.KNOBS[scale.name] not in knobs.DATA_KNOBS:
        marks.append(Points(x[[best]], np.maximum(errors.cv[[best]], y.low), inks.BEST, marked=True))
        legend.append(LegendEntry(inks.BEST, "best", knobs.KNOBS[scale.name].shown(curve.best)))
    subtitle = f"{_by(y, scale.axis)}, ±1 SE band"
    return Chart(title=title, subtitle=subtitle, legend=legend, x=scale.axis, y=y, marks=marks)


def decomposition_series(decomposition: Decomposition) -> list[Series]:
    bias, variance = ("bias", "net variance") if decomposition.metric is ERROR_RATE else ("bias²", "variance")
    parts = [(variance, decomposition.variance, inks.VARIANCE)]
    if decomposition.bias2 is None:
        parts.insert(0, (f"{bias}+noise", decomposition.bias2_plus_noise, inks.BIAS))
    else:
        parts = [(bias, decomposition.bias2, inks.BIAS), *parts, ("noise", decomposition.noise, inks.NOISE)]
    shape = np.shape(decomposition.variance) or (1,)
    return [
        (name, np.broadcast_to(value, shape), ink)
        for name, value, ink in [*parts, ("total", decomposition.total, inks.TOTAL)]
    ]


def decomposition_chart(decomposition: Decomposition, here: Value, guessing: float) -> Chart:
    scale, series = KnobScale(decomposition.over or "", decomposition.values or []), decomposition_series(decomposition)
    lowest = float(np.min(decomposition.total, initial=np.inf, where=decomposition.total >= 0))
    y = error_axis(decomposition.metric.label, [values for _, values, _ in series], lowest, guessing, from_zero=True)
    # Under a huge variance, the estimate of bias is itself mostly noise.
    name, bias, ink = series[0]
    is_rough = (decomposition.variance > y.high) & (decomposition.unstable | (decomposition.rows_per_fit is not None))
    series[0] = name, np.where(is_rough, np.nan, bias), ink
    at = list(scale.values).index(here) if here in scale.values else None
    # The bound on noise is worth a line only where it shows that there must be bias too.
    if (
        decomposition.bias2 is None
        and decomposition.noise_at_most is not None
        and at is not None
        and decomposition.noise_at_most < bias[at]
    ):
        series.insert(2, ("noise ≤", np.full(len(bias), decomposition.noise_at_most), inks.NOISE))
    marks, legend = along_knob(scale, series, here, y)

    # What qualifies the numbers goes in the title, which is never dropped.
    title = "Split"
    if at is not None and decomposition.unstable[at]:
        title = "Split, unstable"
    elif decomposition.rows_per_fit is not None:
        title = (
            "Split, half size"
            if np.ndim(decomposition.rows_per_fit)
            else f"Split at {decomposition.rows_per_fit:,} rows"
        )
    return Chart(title=title, subtitle=_by(y, scale.axis), legend=legend, x=scale.axis, y=y, marks=marks)


def decomposition_bars(decomposition: Decomposition, guessing: float) -> Bars:
    parts = [(name, float(values[0]), ink) for name, values, ink in decomposition_series(decomposition)]
    if decomposition.pointwise is not None:
        parts.append(("test error", decomposition.pointwise.tested, inks.TEST))
        subtitle = f"{decomposition.metric.label} over {decomposition.repeats:,} training sets"
    else:
        parts += [("CV, all rows", decomposition.cv_mse, inks.CV)] * (decomposition.cv_mse is not None)
        subtitle = f"{decomposition.metric.label} of fits to {decomposition.rows_per_fit:,} rows"
    names, values, colours = zip(*parts, strict=True)
    caption = "Unstable: a few training sets carry most of the variance." * bool(decomposition.unstable)
    if (
        decomposition.bias2 is None
        and decomposition.noise_at_most is not None
        and decomposition.noise_at_most < decomposition.bias2_plus_noise
    ):
        caption = caption or f"Noise is at most {format_number(decomposition.noise_at_most)}."
    reach = max(guessing, min(np.nanmax(values), 4 * guessing))
    return Bars(
        title="Totals",
        subtitle=subtitle,
        names=names,
        values=np.array(values),
        inks=colours,
        reach=reach,
        caption=caption,
    )
