"""Any figure, under its title and legend. The legend has rows of its own, so it covers nothing."""

from tui.figures import styles
from tui.figures.charts import Bars, Chart, Classes, Columns, Figure, FoldMap, Heat, Line, Mark, Points, Sheet
from tui.figures.styles import SeriesStyle
from tui.render.plots.bars import draw_bars, draw_folds
from tui.render.plots.chart import draw_chart
from tui.render.plots.heat import draw_heat
from tui.render.plots.panel import LARGE, LEADING, SMALL, Panel, measure, shortened, with_minus, wrapped
from tui.render.plots.sheet import draw_sheet
from tui.render.plots.styles import SHADES, TINT, line_look, point_look

KEY, KEY_GAP = 20, 14
CAPTION_LINES = 4


def draw_pane(panel: Panel, figure: Figure) -> None:
    panel.write([(figure.title, styles.STRONG)], LARGE, 2)
    if not (isinstance(figure, Chart) and figure.subtitle == f"{figure.y.name} by {figure.x.name}"):
        panel.write([(figure.subtitle, styles.MUTED)], SMALL, 2)
    _draw_legend(panel, figure)
    panel.top += 3
    caption = [(figure.caption, styles.MUTED)]
    if lines := min(len(wrapped(caption, panel.width, SMALL)), CAPTION_LINES):
        panel.inset(top=panel.height - lines * SMALL * LEADING).write(caption, SMALL, lines)
        panel.bottom -= lines * SMALL * LEADING + 4
    match figure:
        case Chart():
            draw_chart(panel, figure)
        case Bars():
            draw_bars(panel, figure)
        case Heat():
            draw_heat(panel, figure)
        case FoldMap():
            draw_folds(panel, figure)
        case Sheet():
            draw_sheet(panel, figure)


def _draw_legend(panel: Panel, figure: Figure) -> None:
    x, row = panel.right, SMALL * LEADING + 2
    for entry in figure.legend:
        key, value = (KEY + 4) * bool(entry.style), with_minus(entry.value)
        label = shortened(entry.label, panel.width - key - measure(f" {value}", SMALL, True), SMALL)
        named = key + measure(f"{label} " if value else label, SMALL)
        if x + named + measure(value, SMALL, True) > panel.right:
            x, panel.top = panel.left, panel.top + row
        y = panel.top - row / 2 + 2
        if entry.style:
            _draw_key(panel, x, y, entry.style, figure)
        panel.text(x + key, y, label, size=SMALL)
        panel.text(x + named, y, value, styles.STRONG, SMALL)
        x += named + measure(value, SMALL, True) + KEY_GAP


def _draw_key(panel: Panel, x: float, y: float, style: SeriesStyle, figure: Figure) -> None:
    """It looks as the series does: a line, a point, both, or an area."""
    marks: list[Mark] = []
    for mark in figure.marks if isinstance(figure, Chart) else ():
        marks += mark.each if isinstance(mark, Classes) else [mark]
    kinds = {type(mark) for mark in marks if getattr(mark, "style", None) == style}
    if Line in kinds:
        panel.line([x, x + KEY], [y, y], **line_look(style))
    if Points in kinds or (not kinds and not isinstance(figure, Bars | FoldMap)):
        panel.line([x + KEY / 2], [y], **point_look(style))
    elif Line not in kinds:
        is_solid = Columns in kinds or (not kinds and style != styles.TRAINS)
        panel.box(x + 2, y - 4, KEY - 4, 8, SHADES[style.colour], 1 if is_solid else TINT)
