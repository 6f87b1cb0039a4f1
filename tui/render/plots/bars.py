"""Named bars, and the map of folds: a row each, with its number at the right."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from engine.arrays import Floats
from engine.messages import format_number
from tui.figures import styles
from tui.figures.axes import Axis, spanning
from tui.figures.charts import Bars, FoldMap
from tui.render.plots.axes import LINE, NAME_ROOM, TICK_ROOM, bottom_axis, typeset
from tui.render.plots.panel import SMALL, Panel, shortened, widest, with_minus
from tui.render.plots.styles import FRAME, INK, SHADES, TINT

ROW, TALLEST_ROW = 12, 36
THICKNESS = 0.68
OUTLIER = 20
"""A bar of more than this many times the usual length is cut short, rather than flattening the others."""


def draw_bars(panel: Panel, bars: Bars) -> None:
    if not len(bars.values):
        return
    sizes = np.nan_to_num(np.abs(bars.values) if bars.signed else bars.values)
    shown = np.argsort(-sizes, kind="stable")[: _rows_within(panel, len(sizes), "smaller")]
    shown = shown if bars.ranked else np.sort(shown)
    values = bars.values[shown]
    spreads = np.full(len(shown), np.nan) if bars.spreads is None else bars.spreads[shown]
    numbers = [_number(*pair) for pair in zip(values.tolist(), spreads.tolist(), strict=True)]
    area = _labelled_rows(panel, [bars.names[index] for index in shown], numbers)

    usual = max(bars.reach, float(np.median(np.abs(sizes[shown]))))
    limit = OUTLIER * usual if usual > 0 and bars.log_from is None else math.inf

    def lengths(amounts: Floats) -> Floats:
        if bars.log_from is None:
            return np.clip(amounts, -limit, limit)
        return np.asarray(np.sign(amounts) * np.log1p(np.abs(amounts) / bars.log_from))

    with np.errstate(invalid="ignore"):
        ends, low, high = lengths(values), lengths(values - spreads), lengths(values + spreads)
    axis = spanning("", [0], ends, low, high, margin=0.03)
    axis = Axis("", axis.low if np.fmin.reduce([*ends, *low]) < 0 else 0, axis.high)
    if bars.log_from is not None:
        powers = Axis("", 2 * bars.log_from, max(spanning("", np.abs(values)).high, 200 * bars.log_from), "log").ticks(
            4
        )
        marks = [0.0, *(sign * power for power, _ in powers for sign in (1, -1))]
        named = zip(lengths(np.array(marks)).tolist(), (typeset(format_number(mark)) for mark in marks), strict=True)
        axis = Axis("", axis.low, axis.high, named=tuple(named), only_named=True)
    axes, rows, zero = _row_axes(area, axis, len(shown)), np.arange(len(shown)), float(axis.unit(0))
    plain = [styles.MODEL] * len(bars.values)
    colours = [SHADES[(bars.bar_styles or plain)[index].colour] for index in shown]
    axes.barh(rows, np.nan_to_num(axis.unit(ends) - zero, posinf=0, neginf=0), THICKNESS, zero, color=colours)
    axes.axvline(zero, color=FRAME, linewidth=0.8, clip_on=False)
    for row in np.flatnonzero(np.isfinite(spreads)):
        axes.plot(axis.unit([low[row], high[row]]), [row, row], color=INK, linewidth=1, marker="|", markersize=5)
    for row in np.flatnonzero(np.abs(values) > limit):
        cut = zero + 0.93 * (axis.unit(ends[row]) - zero)
        axes.plot([cut - 0.006, cut + 0.006], [row + 0.45, row - 0.45], color="white", linewidth=3)


def _number(value: float, spread: float) -> str:
    return with_minus(format_number(value)) + (f" ± {format_number(spread, 2)}" if math.isfinite(spread) else "")


def draw_folds(panel: Panel, folds: FoldMap) -> None:
    count = _rows_within(panel, len(folds.errors), "more folds", NAME_ROOM)
    errors, of_row, rows = folds.errors[:count], np.asarray(folds.of_row), np.arange(count)
    names = [f"fold {fold + 1}" for fold in range(count)]
    area = _labelled_rows(panel, names, [format_number(error) for error in errors.tolist()], NAME_ROOM)
    held, trains = SHADES[styles.CV.colour], SHADES[styles.TRAINS.colour]

    axes = _row_axes(area.inset(right=0.45 * area.width), Axis("% of the rows", 0, 100), count)
    starts, ends = (np.searchsorted(of_row, rows, side) / len(of_row) for side in ("left", "right"))
    axes.barh(rows, starts if folds.forward else 1, THICKNESS, color=trains, alpha=TINT)
    axes.barh(rows, ends - starts, THICKNESS, starts, color=held)

    axis = Axis("error", 0, spanning("", [0], errors).high)
    axes = _row_axes(area.inset(left=0.55 * area.width + 24), axis, count)
    axes.barh(rows, np.nan_to_num(np.minimum(axis.unit(errors), 1)), THICKNESS, color=held)


def _rows_within(panel: Panel, count: int, rest: str, below: float = 0) -> int:
    """If they do not all fit, the panel's last line says so."""
    room = int((panel.height - TICK_ROOM - LINE - below - 4) // ROW)
    if count <= room:
        return count
    shown = max(room - 1, 1)
    panel.bottom -= ROW
    panel.text(panel.left, panel.bottom + ROW / 2, f"and {count - shown:,} {rest}", styles.MUTED, SMALL)
    return shown


def _labelled_rows(panel: Panel, names: Sequence[str], numbers: Sequence[str], below: float = 0) -> Panel:
    """Returns what is left between the names and the numbers."""
    room = min(widest(names, SMALL), 0.42 * panel.width)
    below = max(TICK_ROOM + LINE + below, panel.height - 4 - TALLEST_ROW * len(names))
    area = panel.inset(room + 8, 4, widest(numbers, SMALL) + 12, below)
    for row, (name, number) in enumerate(zip(names, numbers, strict=True)):
        y = area.top + (row + 0.5) * area.height / len(names)
        panel.text(area.left - 8, y, shortened(name, room, SMALL), size=SMALL, align="right")
        panel.text(panel.right, y, number, size=SMALL, align="right")
    return area


def _row_axes(area: Panel, axis: Axis, count: int) -> Axes:
    axes = area.axes()
    bottom_axis(area, axes, axis)
    axes.set_ylim(count - 0.5, -0.5)
    axes.spines["left"].set_visible(False)
    return axes
