"""A whole frame, as cells."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from tui.compute.cache import explained
from tui.dashboard.drawing.knob_panel import Slider, draw_knobs
from tui.dashboard.drawing.layout import SMALLEST, arrange, shown_panes
from tui.dashboard.drawing.strips import Hint, Link, card_lines, draw_heading, draw_keys, note_lines, verdict_line
from tui.dashboard.frame import Frame
from tui.figures.charts import Sheet
from tui.render.cells import palette as inks
from tui.render.cells.grid import BLANK, Box, Grid, TerminalCaps
from tui.render.cells.pane import draw_pane
from tui.state.settings import Settings
from tui.views import view_named

CARD_ROWS = 7


@dataclass
class Picture:
    grid: Grid
    links: list[Link] = field(default_factory=list)
    sliders: list[Slider] = field(default_factory=list)
    first_knob: int = 0


def is_too_small(width: int, height: int) -> bool:
    return width < SMALLEST[0] or height < SMALLEST[1]


def panes_on_show(settings: Settings, width: int, height: int) -> list[int]:
    if is_too_small(width, height):
        return []
    count = len(view_named(settings.view).panes)
    if not settings.lesson:
        return shown_panes(width, height, count, settings.zoom)
    from tui.lessons.pages import page_of

    return shown_panes(width, height - CARD_ROWS, count, settings.zoom, page_of(settings).spotlight)


def draw_frame(
    frame: Frame,
    width: int,
    height: int,
    caps: TerminalCaps,
    hints: Sequence[Hint],
    message: str = "",
    first_knob: int = 0,
) -> Picture:
    grid, settings = Grid.blank(width, height, caps), frame.settings
    if is_too_small(width, height):
        plea = f"Too small: regtui needs {SMALLEST[0]}×{SMALLEST[1]}. Enlarge the window, or press q."
        for y, line in enumerate(grid.wrap([(plea, inks.PLAIN)], width)):
            grid.write_spans(0, y, line)
        return Picture(grid)

    picture = Picture(grid, [*draw_heading(grid, frame), *draw_keys(grid, hints)], first_knob=first_knob)
    if frame.card:
        below = card_lines(grid, frame.card)
    else:
        below = [
            *note_lines(grid, () if settings.view == "data" else frame.notes, frame.notes_are_new),
            verdict_line(frame),
        ]
    below = below[: height // 2]
    layout = arrange(Box(0, 1, width, height - 2 - len(below)), list(frame.panes), settings.view != "data")
    if layout.knobs:
        picture.sliders, picture.first_knob = draw_knobs(grid, layout.knobs, frame.groups, settings.focus, first_knob)
    for index, box in layout.panes.items():
        pane, area = frame.panes[index], grid.part(*box)
        try:
            draw_pane(area, pane.figure, pane.status)
        except Exception as error:
            area.codes[:] = BLANK
            draw_pane(area, Sheet(title=pane.figure.title, paragraphs=[[(explained(error), inks.CAUTION)]]))

    for y, line in enumerate(below, height - 1 - len(below)):
        grid.write_spans(0, y, line)
    # A message covers what is there rather than pushing it up, so the plots do not jump.
    lines = grid.wrap([(message, inks.BOLD)], width)[: height - 2] if message else []
    for y, line in enumerate(lines, height - 1 - len(lines)):
        grid.codes[y], grid.styles[y] = BLANK, inks.PLAIN
        grid.write_spans(0, y, line)
    return picture
