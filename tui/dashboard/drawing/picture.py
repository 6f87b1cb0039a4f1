"""A whole frame, as cells."""

from dataclasses import dataclass, field, replace

from engine.messages import counted
from tui.dashboard.drawing.knob_panel import SliderBox, draw_knobs
from tui.dashboard.drawing.layout import NARROW, SMALLEST, TWO_ROWS, Layout, arrange, shown_panes
from tui.dashboard.drawing.page import card_lines, draw_knob_strip, hint_beside_knobs, tile
from tui.dashboard.drawing.strips import Link, draw_heading, draw_keys, finding_lines
from tui.dashboard.frame import Frame, failure_sheet
from tui.dashboard.keys import footer
from tui.dashboard.pages import has_own_knobs, has_own_plots, plots_of
from tui.faults import classified
from tui.figures.charts import Chart, Figure, Points
from tui.render.cells import palette
from tui.render.cells.chart import PlotArea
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
    data_areas: list[PlotArea] = field(default_factory=list)
    """The plots of the rows themselves, where they can be edited."""


def _shows_rows(figure: Figure) -> bool:
    return isinstance(figure, Chart) and any(isinstance(mark, Points) and mark.name == "data" for mark in figure.marks)


def is_too_small(width: int, height: int) -> bool:
    return width < SMALLEST[0] or height < SMALLEST[1]


def panes_on_show(settings: Settings, width: int, height: int) -> list[int]:
    if is_too_small(width, height):
        return []
    count = len(plots_of(settings))
    if not settings.lesson:
        shown, few = shown_panes(width, height, count, settings.zoom), VIEWS[settings.view].few_on_table
        return list(few) if len(shown) == 3 and few and settings.source.table else shown
    if has_own_plots(settings) and settings.zoom is None and width >= NARROW:
        return list(range(count))
    return shown_panes(width, height - CARD_ROWS, count, settings.zoom)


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
    hidden = 0 if all(pane.failure for pane in frame.panes.values()) else len(plots_of(settings)) - len(frame.panes)
    hints = list(footer(settings, f"+{counted(hidden, 'plot')}" if hidden else ""))
    picture = Picture(grid, [*draw_heading(grid, frame), *draw_keys(grid, hints)], first_knob=first_knob)
    knobs = [row for group in frame.groups for row in group.rows]
    hint = hint_beside_knobs(grid, len(knobs), frame.card) if has_own_knobs(settings) else ""
    card = replace(frame.card, hint="") if frame.card and hint else frame.card
    below = card_lines(grid, card, height // 2) if card else finding_lines(grid, frame)
    below = below[: height // 2]
    body, shown = Box(0, 1, width, height - 2 - len(below)), list(frame.panes)
    if has_own_knobs(settings):
        picture.sliders, room = draw_knob_strip(grid, body, knobs, hint)
        layout = Layout(None, tile(room, shown))
    elif has_own_plots(settings) and (body.height < TWO_ROWS or not view.has_knobs):
        beside = arrange(body, shown[:1], view.has_knobs)
        layout = Layout(beside.knobs, tile(beside.panes[shown[0]], shown))
    else:
        layout = arrange(body, shown, view.has_knobs)
    if layout.knobs:
        picture.sliders, picture.first_knob = draw_knobs(grid, layout.knobs, frame.groups, first_knob)
    for index, box in layout.panes.items():
        pane, area = frame.panes[index], grid.part(*box)
        try:
            if (drawn := draw_pane(area, pane.figure, pane.status)) and _shows_rows(pane.figure):
                picture.data_areas.append(drawn.shifted(box.x, box.y))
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
