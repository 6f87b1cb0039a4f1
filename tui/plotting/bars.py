"""Named bars, a row each."""

import math
import re

import numpy as np

from engine.messages import figure
from tui.plotting import inks
from tui.plotting.figures import Bars, FoldMap
from tui.plotting.grid import Grid
from tui.plotting.inks import Ink

VALUE_WIDTH = 8


def draw_bars(grid: Grid, bars: Bars) -> None:
    sizes, shown = np.nan_to_num(np.abs(bars.values)), np.arange(len(bars.names))
    if len(shown) > grid.height:
        shown = np.sort(np.argsort(-sizes, kind="stable")[: max(grid.height - 1, 0)])
        grid.write(0, grid.height - 1, f"and {len(sizes) - len(shown):,} smaller", inks.MUTED)
    names = min(max([4, *(grid.measure(bars.names[index]) for index in shown.tolist())]), max(grid.width - 18, 4))
    left = names + VALUE_WIDTH + 2
    room = grid.width - left
    reach = (room - 1) // 2 if bars.signed else room
    spacing = 2 if bars.inks is not None and 2 * len(shown) <= grid.height + 1 else 1
    for row, index in zip(range(0, grid.height, spacing), shown.tolist(), strict=False):
        value = float(bars.values[index])
        ink = bars.inks[index] if bars.inks else inks.NEGATIVE if value < 0 else inks.POSITIVE
        style = inks.PLAIN if value else inks.FAINT
        grid.write(0, row, _abbreviated(grid, bars.names[index], names), style, names)
        grid.write_right(left - 1, row, figure(value, 3 if 0.01 <= abs(value) < 1e5 else 2), style)
        if bars.signed:
            grid.write(left + reach, row, "│", inks.FAINT)
        if reach > 0 and (bars.signed or value > 0):
            area = grid.part(left + reach + 1 if bars.signed and value > 0 else left, row, reach, 1)
            draw_bar(area, _share(bars, float(sizes[index])), ink, leftward=value < 0)


def _abbreviated(grid: Grid, term: str, room: int) -> str:
    """Each factor of a product gives up some letters, so that all of them and their powers still show."""
    pieces = re.split(r"([*=]|\^\d+)", term[:200])
    while grid.measure("".join(pieces)) > room and len(pieces) > 1 and len(longest := max(pieces, key=len)) > 3:
        pieces[pieces.index(longest)] = longest[:-1]
    return "".join(pieces)


def _share(bars: Bars, size: float) -> float:
    if bars.log_from is None:
        return size / bars.reach if bars.reach > 0 else 0.0
    return math.log1p(size / bars.log_from) / math.log1p(bars.reach / bars.log_from)


def draw_bar(row: Grid, share: float, ink: Ink, leftward: bool = False) -> None:
    """A bar over that share of the row, to half a cell, with an arrow if it does not fit. Only zero has none."""
    if not share > 0 or not row.width:
        return
    full, half = divmod(max(1, round(min(share, 1) * 2 * row.width)), 2)
    tip = ("╺" if leftward else "╸") * half
    if share > 1:
        full, tip = full - 1, "◀" if leftward else "▶"
    body = ("=" if row.look.ascii else "━") * full
    if leftward:
        row.write_right(row.width, 0, tip + body, ink.style)
    else:
        row.write(0, 0, body + tip, ink.style)


def draw_folds(grid: Grid, folds: FoldMap) -> None:
    count = len(folds.errors)
    shown = count if count <= grid.height else grid.height - 1
    if shown < count:
        grid.write(0, shown, f"and {count - shown:,} more folds", inks.MUTED)
    left = len(str(shown)) + 1
    of_row = np.asarray(folds.of_row)
    width = min(len(of_row), (grid.width - left - VALUE_WIDTH) * 3 // 5)
    if width < 1:
        return
    # Going forward in time the whole table has a shape; shuffled, its first rows show the pattern.
    cells = of_row[np.arange(width) * len(of_row) // width] if folds.forward else of_row[:width]
    largest = float(np.max(folds.errors, initial=0, where=np.isfinite(folds.errors)))
    spacing = 2 if 2 * shown <= grid.height else 1
    for fold in range(shown):
        row = grid.part(0, spacing * fold + spacing - 1, grid.width, 1)
        row.write_right(left - 1, 0, str(fold + 1), inks.MUTED)
        for column, owner in enumerate(cells.tolist()):
            if owner == fold:
                row.write(left + column, 0, grid.marker(inks.CV), inks.CV.style)
            elif owner < fold or not folds.forward:
                row.write(left + column, 0, grid.marker(inks.TRAINS), inks.TRAINS.style)
        end = left + width + VALUE_WIDTH
        row.write_right(end, 0, figure(float(folds.errors[fold])))
        draw_bar(row.part(end + 1, 0, grid.width - end - 1, 1), float(folds.errors[fold]) / (largest or 1), inks.CV)
