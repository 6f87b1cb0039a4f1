"""A map of errors over two knobs."""

import numpy as np

from engine.arrays import Floats, Ints
from engine.messages import format_number
from tui.figures import styles
from tui.figures.charts import Heat
from tui.render.cells import palette
from tui.render.cells.chart import write_labels
from tui.render.cells.grid import Grid

RATIOS = (1.02, 1.05, 1.1, 1.25, 1.5, 2, 4, 10)
"""Each shade ends at this multiple of the lowest error, so that the region near the best has the most detail."""
SCALE_WIDTH = 10
MANY = 18
"""Beyond this many values a side reads as continuous, and its cells need not be equal."""


def draw_heat(grid: Grid, heat: Heat) -> None:
    gutter = min(max(map(grid.measure, heat.y_labels)), grid.width // 4) + 1
    width, height = grid.width - gutter - SCALE_WIDTH, grid.height - 1
    if width < 2 or height < 1 or not np.isfinite(heat.values).any():
        return
    marked = [cell for cell in (heat.best, heat.here) if cell]
    rows = _fitted(len(heat.y_labels), height, 3, [cell[0] for cell in marked])[::-1]
    columns = _fitted(len(heat.x_labels), width, 8, [cell[1] for cell in marked])
    lowest = float(np.nanmin(heat.values))
    shades = shades_of(heat.values, lowest)[np.ix_(rows, columns)]
    glyphs = np.array([ord(glyph) for glyph in _glyphs(grid)], np.uint32)
    area = grid.part(gutter, 0, len(columns), len(rows))
    area.codes[:], area.styles[:] = glyphs[shades], np.array(palette.HEAT)[shades]

    def middle(places: Ints, index: int) -> int:
        return int(np.median(np.flatnonzero(places == index)))

    for row in np.unique(rows).tolist():
        grid.write_right(gutter - 1, middle(rows, row), heat.y_labels[row], palette.MUTED)
    labelled = [column for column in np.unique(columns).tolist() if not heat.x_marked or heat.x_marked[column]]
    labels = {gutter + middle(columns, column): heat.x_labels[column] for column in labelled}
    write_labels(grid.part(0, 0, gutter + len(columns) + 1, grid.height), len(rows), labels)
    grid.write(gutter + len(columns) + 2, len(rows), heat.x_name, palette.MUTED)
    for cell, marker in ((heat.here, "+"), (heat.best, grid.marker(styles.BEST))):
        if cell and cell[0] in rows and cell[1] in columns:
            x, y = middle(columns, cell[1]), middle(rows, cell[0])
            area.write(x, y, marker, int(area.styles[y, x]) | palette.REVERSE | palette.BOLD)
    _draw_scale(
        grid.part(gutter + len(columns) + 1, 0, SCALE_WIDTH - 1, max(len(rows), min(height, 5))),
        lowest,
        int(shades.max()),
    )


def _glyphs(grid: Grid) -> str:
    return "@@##==::." if grid.caps.ascii else "██▓▓▒▒░░·" if grid.caps.needs_markers else "█" * len(palette.HEAT)


def shades_of(values: Floats, lowest: float) -> Ints:
    return np.searchsorted(np.array(RATIOS) * lowest, np.nan_to_num(values, nan=np.inf)).astype(np.int64)


def _fitted(count: int, room: int, widest: int, needed: list[int]) -> Ints:
    """For each cell along one side, the index that it shows. With too little room, marked ones are still shown."""
    if count > MANY and count <= room < 2 * count:
        return np.arange(room) * count // room
    if count <= room:
        return np.repeat(np.arange(count), min(room // count, widest))
    places = np.round(np.linspace(0, count - 1, room)).astype(np.int64)
    free = np.ones(room, dtype=bool)
    for index in dict.fromkeys(needed):
        nearest = np.where(free, np.abs(places - index), count).argmin()
        places[nearest], free[nearest] = index, False
    places.sort()
    return places


def _draw_scale(grid: Grid, lowest: float, darkest: int) -> None:
    floors = [lowest, *(lowest * ratio for ratio in RATIOS[:darkest])]
    shown = np.unique(np.round(np.linspace(0, len(floors) - 1, min(grid.height, len(floors)))).astype(int))
    for row, shade in enumerate(shown[::-1].tolist()):
        grid.write_spans(
            0, row, [(_glyphs(grid)[shade], palette.HEAT[shade]), (f" {format_number(floors[shade])}", palette.MUTED)]
        )
