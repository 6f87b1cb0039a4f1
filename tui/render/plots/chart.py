"""Marks on a pair of axes."""

import numpy as np
from matplotlib.axes import Axes

from engine.arrays import Floats
from tui.figures.axes import Axis
from tui.figures.charts import Band, Chart, Classes, Columns, Cursor, Line, Mark, Points, Region
from tui.render.plots.axes import framed
from tui.render.plots.panel import POINTS, SMALL, Panel, measure, shortened
from tui.render.plots.styles import FRAME, SHADES, TINT, line_look, point_look

MARGIN = 6
"""Room for a marker at the very end of an axis."""
FAR = 1e3
"""In frames. Some viewers cannot draw a line towards a point that is much further off."""


def draw_chart(panel: Panel, chart: Chart) -> None:
    is_filled = any(isinstance(mark, Region | Columns) for mark in chart.marks)
    if any(isinstance(mark, Cursor) and mark.label for mark in chart.marks):
        panel = panel.inset(top=SMALL)
    axes, x, y = framed(panel, chart.x, chart.y, 0 if is_filled else MARGIN, chart.square)
    for mark in chart.marks:
        _draw(axes, x, y, mark)
        if isinstance(mark, Cursor) and 0 <= (at := float(x.unit(mark.x))) <= 1:
            axes.axvline(at, color=FRAME, linewidth=0.8, zorder=1.5)
            across = axes.transData.transform((at, 0))[0] * POINTS / panel.paper.dpi
            label = shortened(mark.label, panel.width, SMALL)
            half = measure(label, SMALL) / 2
            across = min(max(across, panel.left + half), panel.right - half)
            panel.text(across, panel.top - 1, label, size=SMALL, align="center")


def _placed(axis: Axis, values: Floats) -> Floats:
    return np.clip(axis.unit(values), -FAR, FAR)


def _draw(axes: Axes, x: Axis, y: Axis, mark: Mark) -> None:
    match mark:
        case Line():
            curves = np.atleast_2d(_placed(y, mark.y))
            look = line_look(mark.style, len(curves))
            floor = axes.get_ylim()[0] if mark.floored else -FAR
            axes.plot(_placed(x, mark.x), np.maximum(curves, floor).T, **look)
        case Points():
            _points(axes, x, y, mark)
        case Classes():
            for points in mark.each:
                _points(axes, x, y, points)
        case Band():
            edges = _placed(y, mark.low), _placed(y, mark.high)
            axes.fill_between(_placed(x, mark.x), *edges, color=SHADES[mark.style.colour], alpha=TINT, linewidth=0)
        case Columns():
            edges_at = np.linspace(0, 1, mark.most + 1)
            running = np.interp(edges_at, np.linspace(0, 1, len(mark.y) + 1), [0, *np.cumsum(mark.y)])
            heights = _placed(y, np.diff(running) * mark.most / len(mark.y))
            axes.bar(edges_at[:-1], heights, 1 / mark.most, align="edge", fc=SHADES[mark.style.colour], ec="white")
        case Region():
            # The outermost cells are repeated, so that the area reaches the frame.
            up, across = ((np.arange(-1, count + 1) + 0.5) / count for count in mark.inside.shape)
            inside = np.pad(mark.inside, 1, "edge").astype(float)
            axes.contourf(across, up, inside, [0.5, 2], colors=SHADES[mark.style.colour], alpha=TINT)


def _points(axes: Axes, x: Axis, y: Axis, points: Points) -> None:
    across, up = _placed(x, points.x), _placed(y, points.y)
    look = point_look(points.style, len(across))
    inside = (up >= -1e-9) & (up <= 1 + 1e-9)
    axes.plot(across[inside], up[inside], **look)
    if points.held:
        for beyond, edge, arrow in ((up > 1 + 1e-9, 1, "^"), (up < -1e-9, 0, "v")):
            hollow = {"marker": arrow, "markersize": 6, "markerfacecolor": "white", "markeredgewidth": 1, "alpha": 1}
            look |= hollow | {"markeredgecolor": look["color"]}
            axes.plot(across[beyond], np.full(beyond.sum(), edge), **look)
