"""A chart's frame: axes, ticks and their names, around the canvas."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from tui.figures.axes import Axis, Tick
from tui.figures.charts import Chart, Columns
from tui.render.cells import palette
from tui.render.cells.canvas import Canvas, cells_each
from tui.render.cells.grid import Box, Grid

GUTTER = 4
"""The least room for y labels, so that the frame seldom moves when they change."""
CELL_ASPECT = 2


class PlotArea(NamedTuple):
    """Where a chart's marks were drawn, for the mouse. Its methods take the axes to be linear."""

    box: Box
    x: Axis
    y: Axis

    def shifted(self, right: int, down: int) -> "PlotArea":
        return self._replace(box=self.box._replace(x=self.box.x + right, y=self.box.y + down))

    def cells(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        box = self.box
        return box.x + self.x.unit(x) * box.width, box.y + (1 - self.y.unit(y)) * box.height

    def value_at(self, column: int, line: int) -> tuple[float, float]:
        """At the middle of that cell, or of the nearest one inside."""
        box, x, y = self
        across = (min(max(column - box.x, 0), box.width - 1) + 0.5) / box.width
        down = (min(max(line - box.y, 0), box.height - 1) + 0.5) / box.height
        return x.low + across * (x.high - x.low), y.high - down * (y.high - y.low)


def draw_chart(grid: Grid, chart: Chart) -> PlotArea | None:
    height = grid.height - 2
    if height < 1 or grid.width < 12:
        return None
    x, y = _squared(chart.x, chart.y, grid.width - GUTTER - 1, height) if chart.square else (chart.x, chart.y)
    if y.low == 0 and y.scale == "linear" and not any(isinstance(mark, Columns) for mark in chart.marks):
        y = replace(y, low=-y.high / (2 * height - 1))  # Zero is then level with its tick, in the middle of its cell.
    y_ticks = _placed(y, y.ticks(max(3, (height + 2) // 3)), height)
    gutter = min(max([GUTTER, *map(grid.measure, y_ticks.values())]), grid.width // 3)
    width = grid.width - gutter - 1
    for mark in chart.marks:
        if isinstance(mark, Columns):
            width -= width % cells_each(mark, width)

    grid.codes[:height, gutter], grid.styles[:height, gutter] = ord("|" if grid.caps.ascii else "│"), palette.FAINT
    for row, label in y_ticks.items():
        grid.write_right(gutter, height - 1 - row, label, palette.MUTED)
        grid.write(gutter, height - 1 - row, "┤", palette.FAINT)
    grid.write(gutter, height, "└" + "─" * width, palette.FAINT)
    ticks = _placed(x, x.ticks(max(3, width // 7)), width)
    for column in write_labels(grid, height + 1, {gutter + 1 + column: label for column, label in ticks.items()}):
        grid.write(column, height, "┬", palette.FAINT)
    name = f" {x.name}"
    room = min(grid.measure(name), width // 2)
    grid.write(gutter + 1 + width - room, height, name, palette.MUTED, room)

    canvas = Canvas(grid.part(gutter + 1, 0, width, height), x, y)
    for mark in chart.marks:
        canvas.draw(mark)
    return PlotArea(Box(gutter + 1, 0, width, height), x, y)


def write_labels(grid: Grid, row: int, labels: dict[int, str]) -> list[int]:
    """Centre each label under its column, unless it would touch an earlier one. Returns the columns labelled."""
    taken, written = np.zeros(grid.width + 1, dtype=bool), []
    for column, label in labels.items():
        size = grid.measure(label)
        start = max(min(column - (size - 1) // 2, grid.width - size), 0)
        if not taken[max(start - 1, 0) : start + size + 1].any():
            taken[start : grid.write(start, row, label, palette.MUTED)] = True
            written.append(column)
    return written


def _placed(axis: Axis, ticks: list[Tick], cells: int) -> dict[int, str]:
    placed: dict[int, str] = {}
    for share, (_, label) in zip(axis.unit([value for value, _ in ticks]).tolist(), ticks, strict=True):
        if -1e-6 <= share <= 1 + 1e-6:
            placed.setdefault(min(int(share * cells + 1e-6), cells - 1), label)
    return placed


def _squared(x: Axis, y: Axis, width: int, height: int) -> tuple[Axis, Axis]:
    per_cell = max((x.high - x.low) / width, (y.high - y.low) / (CELL_ASPECT * height))

    def widened(axis: Axis, cells: int) -> Axis:
        middle = (axis.low + axis.high) / 2
        return replace(axis, low=middle - per_cell * cells / 2, high=middle + per_cell * cells / 2)

    return widened(x, width), widened(y, CELL_ASPECT * height)
