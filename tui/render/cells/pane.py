"""Any figure, under its title and legend."""

from tui.figures.charts import Bars, Chart, Figure, FoldMap, Heat, LegendEntry, Sheet
from tui.render.cells import palette
from tui.render.cells.bars import draw_bars, draw_folds
from tui.render.cells.chart import PlotArea, draw_chart
from tui.render.cells.grid import Grid, Span
from tui.render.cells.heat import draw_heat
from tui.render.cells.palette import cell_style
from tui.render.cells.sheet import draw_sheet

SUBTITLE_ROOM = 6
VALUE_ROOM = 7
"""Legends are laid out as if every value were this wide, so that the plot does not jump when one changes."""


def draw_pane(grid: Grid, figure: Figure, status: str = "") -> PlotArea | None:
    beside_title, *legend = _legend_rows(grid, figure)
    corner = [(status, palette.CAUTION)] if status else beside_title
    end = max(grid.width - grid.measure_spans(corner), grid.measure(figure.title) + 1)
    after_title = grid.write(0, 0, figure.title, palette.BOLD) + 2
    grid.write(after_title, 0, _shortened(grid, figure.subtitle, end - after_title - 2 * bool(corner)), palette.MUTED)
    grid.write_spans(end, 0, corner)
    for y, row in enumerate(legend, 1):
        grid.write_spans(0, y, row)
    caption = (
        grid.wrap([(figure.caption, palette.MUTED)], grid.width, max(grid.height // 4, 1)) if figure.caption else []
    )
    for y, line in enumerate(caption, grid.height - len(caption)):
        grid.write_spans(0, y, line)

    top = 1 + len(legend)
    body = grid.part(0, top, grid.width, grid.height - top - len(caption))
    match figure:
        case Chart():
            area = draw_chart(body, figure)
            return area and area.shifted(0, top)
        case Bars():
            draw_bars(body, figure)
        case Heat():
            draw_heat(body, figure)
        case FoldMap():
            draw_folds(body, figure)
        case Sheet():
            draw_sheet(body, figure)
    return None


def _shortened(grid: Grid, subtitle: str, room: int) -> str:
    """A subtitle starts with what matters most, so whole phrases are dropped from its end."""
    while subtitle and grid.measure(subtitle) > room:
        subtitle = subtitle[: max(0, *map(subtitle.rfind, (", ", "; ", " by ", " of ", " over ")))]
    return subtitle.rstrip(",;")


def _legend_rows(grid: Grid, figure: Figure) -> list[list[Span]]:
    """First what goes beside the title, which takes a key or two if that saves the plot a row; then the rows."""
    keys = list(figure.legend)
    room = grid.width - grid.measure(figure.title) - min(grid.measure(figure.subtitle) + 3, SUBTITLE_ROOM)
    for moved in range(len(keys)):
        kept, beside = keys[: len(keys) - moved], keys[len(keys) - moved :]
        if _planned_width(grid, kept) <= grid.width and _planned_width(grid, beside) <= room:
            return [_joined(grid, beside, room), _joined(grid, kept, grid.width)]
    rows: list[list[LegendEntry]] = []
    for key in keys:
        if not rows or _planned_width(grid, [*rows[-1], key]) > grid.width:
            rows.append([])
        rows[-1].append(key)
    return [[], *(_joined(grid, row, grid.width) for row in rows[: max(grid.height // 4, 1)])]


def _planned_width(grid: Grid, keys: list[LegendEntry]) -> int:
    return (
        sum(
            grid.measure(key.label) + (1 + grid.caps.ascii) * bool(key.style) + VALUE_ROOM * bool(key.value) + 1
            for key in keys
        )
        - 1
    )


def _joined(grid: Grid, keys: list[LegendEntry], room: int) -> list[Span]:
    """With as much air as fits."""
    # An ASCII marker is a letter, which would join the label's own.
    snug = " " if grid.caps.ascii else ""
    for after_marker, between in ((" ", "  "), (snug, "  "), (snug, " ")):
        spans: list[Span] = []
        for key in keys:
            style = cell_style(key.style) if key.style else palette.MUTED
            marker = grid.marker(key.style) + after_marker if key.style else ""
            spans += [(between * bool(spans) + marker, style), (key.label, style & palette.COLOUR)]
            spans += [(f" {key.value}", palette.PLAIN)] * bool(key.value)
        if grid.measure_spans(spans) <= room:
            return spans
    # Half a number would read as another number.
    return _joined(grid, keys[:-1], room) if len(keys) > 1 else spans
