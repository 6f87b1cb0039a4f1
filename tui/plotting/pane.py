"""Any figure, under its title and legend."""

from tui.plotting import inks
from tui.plotting.bars import draw_bars, draw_folds
from tui.plotting.chart import draw_chart
from tui.plotting.figures import Bars, Chart, Figure, FoldMap, Heat, Key, Sheet
from tui.plotting.grid import Grid, Span
from tui.plotting.heat import draw_heat
from tui.plotting.sheet import draw_sheet

VALUE_ROOM = 6
"""Legends are laid out as if every value were this wide, so that the plot does not jump when one changes."""


def draw_pane(grid: Grid, figure: Figure, status: str = "") -> None:
    end = grid.write_right(grid.width, 0, status, inks.CAUTION) - 1 if status else grid.width
    heading = [(figure.title, inks.BOLD), (f"  {figure.subtitle}", inks.MUTED)]
    grid.part(0, 0, end, 1).write_spans(0, 0, heading)
    top = 1 + _draw_legend(grid.part(0, 1, grid.width, 1 if grid.height < 9 else 2), list(figure.legend))
    caption = grid.wrap([(figure.caption, inks.MUTED)], grid.width) if figure.caption else []
    if len(caption) > (most := max(grid.height // 5, 1)):
        caption = [
            *caption[: most - 1],
            [(" ".join("".join(t for t, _ in line).strip() for line in caption[most - 1 :]), inks.MUTED)],
        ]
    for row, line in enumerate(caption, grid.height - len(caption)):
        grid.write_spans(0, row, line)

    body = grid.part(0, top, grid.width, grid.height - top - len(caption))
    match figure:
        case Chart():
            draw_chart(body, figure)
        case Bars():
            draw_bars(body, figure)
        case Heat():
            draw_heat(body, figure)
        case FoldMap():
            draw_folds(body, figure)
        case Sheet():
            draw_sheet(body, figure)


def _draw_legend(grid: Grid, keys: list[Key]) -> int:
    """Returns the rows used."""
    row = x = planned = 0
    for key in keys:
        spans = _spans(grid, key)
        size = grid.measure_spans(spans[:2]) + (VALUE_ROOM if key.value else 0)
        if planned and planned + size > grid.width and row + 1 < grid.height:
            row, x, planned = row + 1, 0, 0
        if x + grid.measure_spans(spans) <= grid.width or not x:
            x = grid.write_spans(x, row, spans) + (2 if grid.width > 44 else 1)
        planned += size + 1
    return row + 1 if keys else 0


def _spans(grid: Grid, key: Key) -> list[Span]:
    marker = (grid.marker(key.ink) + " " * (grid.width > 44), key.ink.style) if key.ink else ("", inks.PLAIN)
    style = key.ink.style & inks.COLOUR if key.ink else inks.MUTED
    return [marker, (key.label, style), (f" {key.value}" if key.value else "", inks.PLAIN)]
