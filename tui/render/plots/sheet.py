"""Tables of text, and paragraphs."""

from tui.figures import styles
from tui.figures.charts import Sheet
from tui.render.plots.panel import LEADING, SMALL, Panel, measure, shortened, with_minus, wrapped
from tui.render.plots.styles import FRAME, RULE, SHADES

ROW, GAP, PARAGRAPH_GAP = 15, 16, 5
NARROWEST = 50
BLOCKS = " ▁▂▃▄▅▆▇█"
BLOCK_WIDTH = 4


def sheet_height(sheet: Sheet, width: float) -> float:
    return ROW * (len(sheet.rows) + 1.5) * bool(sheet.rows) + _paragraphs_height(sheet, width)


def _paragraphs_height(sheet: Sheet, width: float) -> float:
    return sum(len(wrapped(each, width, SMALL)) * SMALL * LEADING + PARAGRAPH_GAP for each in sheet.paragraphs)


def draw_sheet(panel: Panel, sheet: Sheet) -> None:
    if sheet.rows:
        _draw_table(panel, sheet, max(panel.height - _paragraphs_height(sheet, panel.width), panel.height / 2))
    for paragraph in sheet.paragraphs:
        panel.top += PARAGRAPH_GAP
        if (room := int(panel.height // (SMALL * LEADING))) > 0:
            panel.write(paragraph, SMALL, room)


def _is_sparkline(text: str) -> bool:
    return bool(text.strip()) and not text.strip(BLOCKS)


def _draw_table(panel: Panel, sheet: Sheet, height: float) -> None:
    room = int(height // ROW) - 1
    shown = sheet.rows if len(sheet.rows) <= room else sheet.rows[: max(room - 1, 1)]
    table = [[(name, styles.MUTED) for name in sheet.header], *shown] if sheet.header else shown
    widths = [
        max(
            BLOCK_WIDTH * len(text) if _is_sparkline(text) else measure(with_minus(text), SMALL, style.bold)
            for text, style in column
        )
        for column in zip(*table, strict=True)
    ]
    # Only words are cut short, the longest first.
    words = [column for column in range(len(widths)) if column not in sheet.aligned_right]
    while words and sum(widths) + GAP * (len(widths) - 1) > panel.width:
        if widths[longest := max(words, key=widths.__getitem__)] <= NARROWEST:
            break
        widths[longest] -= 2
    gap = min(2 * GAP, (panel.width - sum(widths)) / max(len(widths) - 1, 1))
    right = panel.left + sum(widths) + gap * (len(widths) - 1)
    for row, cells in enumerate(table):
        x, y = panel.left, panel.top + ROW / 2
        for column, ((text, style), width) in enumerate(zip(cells, widths, strict=True)):
            if _is_sparkline(text):
                for place, height in enumerate(map(BLOCKS.index, text)):
                    panel.box(x + BLOCK_WIDTH * place, y + 5, BLOCK_WIDTH - 0.6, -1.4 * height, SHADES[style.colour])
            elif column in sheet.aligned_right:
                panel.text(x + width, y, with_minus(text), style, SMALL, "right")
            else:
                panel.text(x, y, shortened(text, width, SMALL, style.bold), style, SMALL)
            x += width + gap
        panel.top += ROW
        panel.line([panel.left, right], [panel.top] * 2, color=RULE if row else FRAME, linewidth=0.6)
    if more := len(sheet.rows) - len(shown):
        panel.write([(f"and {more:,} more", styles.MUTED)], SMALL)
