"""Named bars, a row each."""

import math
import re

import numpy as np

from engine.messages import format_number
from tui.figures import styles
from tui.figures.charts import Bars, FoldMap
from tui.figures.styles import SeriesStyle
from tui.render.cells import palette
from tui.render.cells.grid import Grid
from tui.render.cells.palette import cell_style

VALUE_WIDTH = 8
TALL, WIDEST_SPACING = 26, 5
"""In a pane of that many lines, bars spread out to use them."""
TWO_SIDED_ROOM = 19


def draw_bars(grid: Grid, bars: Bars) -> None:
    sizes = np.nan_to_num(np.abs(bars.values) if bars.signed else bars.values)
    shown = np.argsort(-sizes, kind="stable").tolist()
    if len(shown) > grid.height:
        shown = shown[: max(grid.height - 1, 0)]
        grid.write(0, grid.height - 1, f"and {len(sizes) - len(shown):,} smaller", palette.MUTED)
    values = max(
        [
            VALUE_WIDTH - bars.ranked,
            *(grid.measure(_number(bars, index)) for index in shown if bars.ranked or bars.spreads is not None),
        ]
    )
    names = min(
        max([4, *(grid.measure(bars.names[index]) for index in shown)]),
        max(grid.width - values - (6 if bars.ranked else 10), 4),
    )
    left = names + values + 2
    two_sided = bars.signed and grid.width - left >= TWO_SIDED_ROOM
    reach = (grid.width - left - 1) // 2 if two_sided else grid.width - left
    spacing = 2 if bars.bar_styles is not None and 2 * len(shown) <= grid.height + 1 else 1
    if grid.height >= TALL and not bars.ranked:
        spacing = min(max(grid.height // max(len(shown), 1), 1), WIDEST_SPACING)
    for row, index in zip(range(0, grid.height, spacing), shown if bars.ranked else sorted(shown), strict=False):
        value = float(bars.values[index])
        series = bars.bar_styles[index] if bars.bar_styles else _by_sign(value, two_sided)
        style = palette.PLAIN if value else palette.FAINT
        grid.write(0, row, _abbreviated(grid, bars.names[index], names), style, names)
        grid.write_right(left - 1, row, _number(bars, index), style)
        if two_sided:
            grid.write(left + reach, row, "│", palette.FAINT)
        area = grid.part(left + reach + 1 if two_sided and value > 0 else left, row, reach, 1)
        draw_bar(area, _share(bars, float(sizes[index])), series, leftward=two_sided and value < 0)


def _by_sign(value: float, two_sided: bool) -> SeriesStyle:
    """Bars belong to the model, and have its colour, unless nothing else would show their sign."""
    return styles.NEGATIVE if value < 0 and not two_sided else styles.MODEL


def _number(bars: Bars, index: int) -> str:
    value = float(bars.values[index])
    text = format_number(value, 3 if 0.01 <= abs(value) < 1e5 else 2)
    spread = math.nan if bars.spreads is None else float(bars.spreads[index])
    return f"{text} ± {format_number(spread, 2)}" if math.isfinite(spread) else text


def _abbreviated(grid: Grid, term: str, room: int) -> str:
    """Each factor of a product gives up some letters, so that all of them and their powers still show."""
    pieces = re.split(r"([*=]|: |\^\d+)", term[:200])
    while grid.measure("".join(pieces)) > room and len(pieces) > 1 and len(longest := max(pieces, key=len)) > 3:
        pieces[pieces.index(longest)] = longest.rstrip(".")[: -1 if longest.endswith(".") else -2] + "."
    return "".join(pieces)


def _share(bars: Bars, size: float) -> float:
    if bars.log_from is None:
        return size / bars.reach if bars.reach > 0 else 0.0
    return math.log1p(size / bars.log_from) / math.log1p(bars.reach / bars.log_from)


def draw_bar(row: Grid, share: float, series: SeriesStyle, leftward: bool = False) -> None:
    """A bar over that share of the row, to half a cell, with an arrow if it does not fit. Only zero has none."""
    if not share > 0 or not row.width:
        return
    full, half = divmod(max(1, round(min(share, 1) * 2 * row.width)), 2)
    tip = ("╺" if leftward else "╸") * half
    if share > 1:
        full, tip = full - 1, "◀" if leftward else "▶"
    body = ("=" if row.caps.ascii else "━") * full
    if leftward:
        row.write_right(row.width, 0, tip + body, cell_style(series))
    else:
        row.write(0, 0, body + tip, cell_style(series))


def draw_folds(grid: Grid, folds: FoldMap) -> None:
    count = len(folds.errors)
    shown = count if count <= grid.height else grid.height - 1
    if shown < count:
        grid.write(0, shown, f"and {count - shown:,} more folds", palette.MUTED)
    left = len(str(shown)) + 1
    of_row = np.asarray(folds.of_row)
    width = min(len(of_row), (grid.width - left - VALUE_WIDTH) * 3 // 5)
    if width < 1:
        return
    width -= width % (count + folds.forward) if width > count + 1 else 0
    cells = of_row[(2 * np.arange(width) + 1) * len(of_row) // (2 * width)]
    largest = float(np.max(folds.errors, initial=0, where=np.isfinite(folds.errors)))
    spacing = 2 if 2 * shown <= grid.height else 1
    for fold in range(shown):
        row = grid.part(0, spacing * fold + spacing - 1, grid.width, 1)
        row.write_right(left - 1, 0, str(fold + 1), palette.MUTED)
        for column, owner in enumerate(cells.tolist()):
            if owner == fold:
                row.write(left + column, 0, grid.marker(styles.CV), cell_style(styles.CV))
            elif owner < fold or not folds.forward:
                row.write(left + column, 0, grid.marker(styles.TRAINS), cell_style(styles.TRAINS))
        end = left + width + VALUE_WIDTH
        row.write_right(end, 0, format_number(float(folds.errors[fold])))
        draw_bar(row.part(end + 1, 0, grid.width - end - 1, 1), float(folds.errors[fold]) / (largest or 1), styles.CV)
