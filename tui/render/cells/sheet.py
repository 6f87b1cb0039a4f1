"""Tables of text, and paragraphs."""

from collections.abc import Sequence

from tui.figures.charts import Phrase, Sheet
from tui.render.cells import palette
from tui.render.cells.grid import Grid, Span
from tui.render.cells.palette import cell_style

GAP = 2
NARROWEST = 8


def draw_sheet(grid: Grid, sheet: Sheet) -> None:
    paragraphs = [grid.wrap(_spans(paragraph), grid.width) for paragraph in sheet.paragraphs]
    lines = sum(map(len, paragraphs))
    row = 0
    if sheet.rows:
        row = (
            _draw_table(grid.part(0, 0, grid.width, max(grid.height - lines - bool(lines), grid.height // 2)), sheet)
            + 1
        )
    airy = row + lines + len(paragraphs) - 1 <= grid.height
    for paragraph in paragraphs:
        for line in paragraph:
            grid.write_spans(0, row, line)
            row += 1
        row += airy
    if row - airy > grid.height:
        grid.write_right(grid.width, grid.height - 1, " … z shows more", palette.MUTED)


def _spans(phrases: Sequence[Phrase]) -> list[Span]:
    return [(text, cell_style(style)) for text, style in phrases]


def first_shown(sheet: Sheet, height: int) -> int:
    """The rows turn a page at a time, so that they stay still while the choice moves."""
    page = max(height - 1 - (len(sheet.rows) >= height), 1)
    return (sheet.chosen or 0) // page * page


def _draw_table(grid: Grid, sheet: Sheet) -> int:
    first = first_shown(sheet, grid.height)
    shown = sheet.rows[first : first + max(grid.height - 1 - (len(sheet.rows) >= grid.height), 1)]
    table = [[(name, palette.MUTED) for name in sheet.header], *map(_spans, shown)]
    widths = [max(grid.measure(text) for text, _ in column) for column in zip(*table, strict=True)]
    # Only words are cut short. Numbers give up the space between them instead.
    words = [column for column in range(len(widths)) if column not in sheet.aligned_right]
    while words and sum(widths) + GAP * (len(widths) - 1) > grid.width:
        if widths[widest := max(words, key=widths.__getitem__)] <= NARROWEST:
            break
        widths[widest] -= 1
    gap = GAP if sum(widths) + GAP * (len(widths) - 1) <= grid.width else 1
    for row, spans in enumerate(table):
        x = 0
        for column, ((text, style), width) in enumerate(zip(spans, widths, strict=True)):
            indent = max(width - grid.measure(text), 0) if column in sheet.aligned_right else 0
            chosen = column == 0 and row > 0 and sheet.chosen == first + row - 1
            grid.write(x + indent, row, text, style | palette.REVERSE * chosen, width)
            x += width + gap
    if len(shown) < len(sheet.rows):
        grid.write(0, len(table), f"{first + 1} to {first + len(shown)} of {len(sheet.rows):,}", palette.MUTED)
    return len(table) + (len(shown) < len(sheet.rows))
