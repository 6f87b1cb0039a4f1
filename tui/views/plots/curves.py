"""Errors and their parts along a knob. The commands print these same charts."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from engine.data.problems import DATA_KNOBS, ROWS
from engine.messages import format_number
from engine.metrics import NEGLIGIBLE_ERROR
from engine.params import Value
from engine.studies.bias_variance.decomposition import Decomposition, bias2_text
from engine.studies.curves import ErrorCurve
from tui.figures import styles
from tui.figures.axes import Axis
from tui.figures.charts import Band, Bars, Chart, Cursor, LegendEntry, Line, Mark, Points
from tui.figures.styles import SeriesStyle
from tui.views.plots.scales import KnobScale, error_axis

Series = tuple[str, Floats, SeriesStyle]


def scale_of(result: ErrorCurve | Decomposition) -> KnobScale:
    assert result.knob is not None
    return KnobScale(result.knob, result.values or [])


def along_knob(
    scale: KnobScale, series: Sequence[Series], here: Value, y: Axis
) -> tuple[list[Mark], list[LegendEntry]]:
    """Lines, the first on top, each with its marker and its value at the cursor."""
    x = scale.places
    order = np.argsort(x)
    at = list(scale.values).index(here) if here in scale.values else None
    lines: list[Line] = []
    markers: list[Mark] = [] if at is None else [Cursor(float(x[at]))]
    for name, values, style in reversed(series):
        lines.append(Line(x[order], values[order], style, name, floored=y.scale == "log"))
        if (at is not None or len(x) == 1) and not style.dotted:
            markers.append(Points(x[[at or 0]], values[[at or 0]], style, marked=True, held=True))
    legend = [
        LegendEntry(style, name, "" if at is None else _shown(float(values[at]), y)) for name, values, style in series
    ]
    return sorted(lines, key=lambda line: not line.style.dotted) + markers, legend


def _shown(value: float, y: Axis) -> str:
    """An exact fit's error is only rounding, and an estimate that was hidden is not known."""
    return "?" if math.isnan(value) else format_number(value if abs(value) > NEGLIGIBLE_ERROR * y.high else 0)


def _by(y: Axis, x: Axis) -> str:
    return f"{y.name}{' (log)' * (y.scale == 'log')} by {x.name}"


def error_chart(curve: ErrorCurve, here: Value, title: str = "Error", pinned: float | None = None) -> Chart:
    pinned, curve = pinned**0.5 if pinned and curve.in_units() is not curve else pinned, curve.in_units()
    errors, scale = curve.errors, scale_of(curve)
    every = [("CV", errors.cv, styles.CV), ("train", errors.train, styles.TRAIN), ("test", errors.test, styles.TEST)]
    every += [("OOB", errors.oob, styles.OOB)] * (curve.knob is not ROWS)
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
        marks.insert(
            0, Band(x[order], (errors.cv - spread)[order], (errors.cv + spread)[order], styles.BAND, "CV band")
        )
    if curve.has_units and curve.knob is not ROWS:
        marks.insert(1, Line(x[order], np.full(len(x), curve.guessing), styles.GUIDE, "guessing"))
        legend.append(LegendEntry(styles.GUIDE, "guessing"))
    if pinned is not None:
        marks.insert(1, Line(x[order], np.full(len(x), pinned), styles.PINNED, "pinned CV"))
        legend.append(LegendEntry(styles.PINNED, "pinned", format_number(pinned)))
    subtitle = f"{_by(y, scale.axis)}, ±1 SE band"
    chart = Chart(title=title, subtitle=subtitle, legend=legend, x=scale.axis, y=y, marks=marks)
    return chart if best is None else starred(chart, scale, errors.cv, best)


def starred(
    chart: Chart, scale: KnobScale, errors: Floats, best: int | None, style: SeriesStyle = styles.BEST
) -> Chart:
    """With the best value marked. Until that is known, the legend keeps a place for it."""
    if scale.knob in DATA_KNOBS:
        return chart
    at = [] if best is None else [best]
    star = Points(scale.places[at], np.clip(errors[at], chart.y.low, chart.y.high), style, marked=True)
    key = LegendEntry(style, f"{scale.knob.label} {'?' if best is None else scale.knob.shown(scale.values[best])}")
    return replace(chart, marks=[*chart.marks, star], legend=[*chart.legend, key])


def decomposition_series(decomposition: Decomposition) -> list[Series]:
    parts, total = decomposition.parts, np.atleast_1d(decomposition.total)
    looks = styles.BIAS, styles.VARIANCE, styles.NOISE
    return [*zip(parts, parts.values(), looks, strict=False), ("total", total, styles.TOTAL)]


def decomposition_chart(decomposition: Decomposition, here: Value, guessing: float) -> Chart:
    scale, series = scale_of(decomposition), decomposition_series(decomposition)
    lowest = float(np.min(decomposition.total, initial=np.inf, where=decomposition.total >= 0))
    y = error_axis(decomposition.metric.label, [values for _, values, _ in series], lowest, guessing, from_zero=True)
    # Under a huge variance, the estimate of bias is itself mostly noise.
    name, bias, style = series[0]
    is_rough = (decomposition.variance > y.high) & (decomposition.rows_per_fit is not None)
    below = decomposition.bias2_below
    # A bias² that is too small to measure is drawn only where its bound, too, lies along the bottom of the frame.
    is_vague = below > (y.low if y.scale == "log" else y.high / 25)
    series[0] = name, np.where(is_rough | is_vague, np.nan, bias), style
    at = list(scale.values).index(here) if here in scale.values else None
    # The bound on noise is worth a line only where it shows that there must be bias too.
    if (
        decomposition.bias2 is None
        and decomposition.noise_at_most is not None
        and at is not None
        and decomposition.noise_at_most < bias[at]
    ):
        series.insert(2, ("noise ≤", np.full(len(bias), decomposition.noise_at_most), styles.NOISE))
    marks, legend = along_knob(scale, series, here, y)
    if at is not None and not np.isnan(below[at]):
        legend[0] = LegendEntry(style, name, bias2_text(bias[at], below[at]))

    # What qualifies the numbers goes in the title, which is never dropped.
    title = "Bias and variance"
    if at is not None and decomposition.unstable[at]:
        title = "Bias and variance, unstable"
    elif decomposition.rows_per_fit is not None:
        title = (
            "Bias and variance, half size"
            if np.ndim(decomposition.rows_per_fit)
            else f"Bias and variance at {decomposition.rows_per_fit:,} rows"
        )
    return Chart(title=title, subtitle=_by(y, scale.axis), legend=legend, x=scale.axis, y=y, marks=marks)


def decomposition_bars(decomposition: Decomposition, guessing: float, is_tiny: bool = False) -> Bars:
    parts = [(name, float(values[0]), style) for name, values, style in decomposition_series(decomposition)]
    if np.isfinite(below := decomposition.bias2_below[0]):
        parts[0] = f"{parts[0][0]} under", float(below), parts[0][2]
    if decomposition.pointwise is not None:
        parts.append(("test error", decomposition.pointwise.tested, styles.TEST))
        subtitle = f"{decomposition.metric.label} over {decomposition.repeats:,} training sets"
    else:
        parts += [("CV, all rows", decomposition.cv_mse, styles.CV)] * (decomposition.cv_mse is not None)
        subtitle = f"{decomposition.metric.label} of fits to {decomposition.rows_per_fit:,} rows"
    names, values, colours = zip(*parts, strict=True)
    caption = "Unstable: a few training sets carry most of the variance." * bool(decomposition.unstable)
    if (
        decomposition.bias2 is None
        and decomposition.noise_at_most is not None
        and decomposition.noise_at_most < decomposition.bias2_plus_noise
    ):
        caption = caption or f"Noise is at most {format_number(decomposition.noise_at_most)}."
    if np.isinf(below):
        caption = f"Bias² is unknown: the fits are too wild to average. {caption}"
    # The scale rests on the data alone, so that a bar's length can be compared from one setting to the next.
    reach = guessing * (4 if is_tiny else 1.2)
    return Bars(
        title="Totals",
        subtitle=subtitle,
        names=names,
        values=np.array(values),
        bar_styles=colours,
        reach=reach,
        caption=caption,
    )
