"""A whole frame, as cells."""

from dataclasses import dataclass, field

from engine.messages import counted
from tui.dashboard.drawing.knob_panel import SliderBox, draw_knobs
from tui.dashboard.drawing.layout import SMALLEST, arrange, shown_panes
from tui.dashboard.drawing.strips import Link, card_lines, draw_heading, draw_keys, finding_lines
from tui.dashboard.frame import Frame, failure_sheet
from tui.dashboard.keys import footer
from tui.faults import classified
from tui.render.cells import palette
from tui.render.cells.grid import BLANK, Box, Grid, TerminalCaps
from tui.render.cells.pane import draw_pane
from tui.state.settings import Settings
from tui.views.registry import VIEWS

CARD_ROWS = 7


@dataclass
class Picture:
    grid: Grid
    links: list[Link] = field(default_factory=list)
    sliders: list[SliderBox] = field(default_factory=list)
    first_knob: int = 0


def is_too_small(width: int, height: int) -> bool:
    return width < SMALLEST[0] or height < SMALLEST[1]


def panes_on_show(settings: Settings, width: int, height: int) -> list[int]:
    if is_too_small(width, height):
        return []
    view = VIEWS[settings.view]
    count = len(view.panes)
    if not settings.lesson:
        shown = shown_panes(width, height, count, settings.zoom)
        return list(view.few_on_table) if len(shown) == 3 and view.few_on_table and settings.source.table else shown
    from tui.lessons.pages import page_of

    return shown_panes(width, height - CARD_ROWS, count, settings.zoom, page_of(settings).spotlight)


def draw_frame(
    frame: Frame,
    width: int,
    height: int,
    caps: TerminalCaps,
    message: str = "",
    first_knob: int = 0,
) -> Picture:
    grid, settings = Grid.blank(width, height, caps), frame.settings
    if is_too_small(width, height):
        plea = f"Too small: regtui needs {SMALLEST[0]}×{SMALLEST[1]}. Enlarge the window, or press q."
        for y, line in enumerate(grid.wrap([(plea, palette.PLAIN)], width)):
            grid.write_spans(0, y, line)
        return Picture(grid)

    view, message = VIEWS[settings.view], message or frame.fault
    hidden = 0 if all(pane.failure for pane in frame.panes.values()) else len(view.panes) - len(frame.panes)
    hints = list(footer(settings, f"+{counted(hidden, 'plot')}" if hidden else ""))
    picture = Picture(grid, [*draw_heading(grid, frame), *draw_keys(grid, hints)], first_knob=first_knob)
    below = card_lines(grid, frame.card) if frame.card else finding_lines(grid, frame)
    below = below[: height // 2]
    layout = arrange(Box(0, 1, width, height - 2 - len(below)), list(frame.panes), view.has_knobs)
    if layout.knobs:
        picture.sliders, picture.first_knob = draw_knobs(grid, layout.knobs, frame.groups, first_knob)
    for index, box in layout.panes.items():
        pane, area = frame.panes[index], grid.part(*box)
        try:
            draw_pane(area, pane.figure, pane.status)
        except Exception as error:
            area.codes[:] = BLANK
            draw_pane(area, failure_sheet(pane.figure.title, str(classified(error))))

    for y, line in enumerate(below, height - 1 - len(below)):
        grid.write_spans(0, y, line)
    # A message covers what is there rather than pushing it up, so the plots do not jump.
    lines = grid.wrap([(message, palette.BOLD)], width)[: height - 2] if message else []
    for y, line in enumerate(lines, height - 1 - len(lines)):
        grid.codes[y], grid.styles[y] = BLANK, palette.PLAIN
        grid.write_spans(0, y, line)
    return picture
