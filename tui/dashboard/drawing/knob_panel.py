"""One-row sliders, in groups."""

from collections.abc import Sequence
from dataclasses import dataclass

from tui.controls.control import Control, Slider
from tui.dashboard.frame import PanelGroup, PanelRow
from tui.figures import styles
from tui.render.cells import palette
from tui.render.cells.grid import Box, Grid
from tui.render.cells.palette import cell_style

LABEL_WIDTH = 11
VALUE_WIDTH = 8


@dataclass(frozen=True)
class SliderBox:
    """Where a control was drawn, for the mouse."""

    slider: Slider
    row: Box
    track: Box

    def fraction_at(self, x: int) -> float:
        return min(max((x - self.track.x) / max(self.track.width - 1, 1), 0), 1)


def draw_knobs(screen: Grid, box: Box, groups: Sequence[PanelGroup], first: int) -> tuple[list[SliderBox], int]:
    """`first` is the row that was at the top last time. Returns the sliders, and the row that is there now."""
    grid = screen.part(*box)
    airy = sum(len(group.rows) + 2 for group in groups) <= grid.height + 1
    rows = [row for group in groups for row in (group, *group.rows, *[None] * airy)][: -1 if airy else None]
    at = next((place for place, row in enumerate(rows) if isinstance(row, PanelRow) and row.is_focused), 0)
    # The rest of the chosen slider's group is kept in sight too, as far as it fits.
    end = next((place for place in range(at + 1, len(rows)) if not isinstance(rows[place], PanelRow)), len(rows))
    first = max(min(max(first, end + 1 - grid.height), at - 1, len(rows) - grid.height), 0)

    sliders, active = [], False
    for y, row in enumerate(rows, -first):
        if isinstance(row, PanelGroup):
            active = row.active
            _draw_heading(grid, y, row)
        elif row is not None and 0 <= y < grid.height:
            start, width = draw_slider(grid, y, row.control, row.is_focused, active)
            sliders.append(
                SliderBox(row.slider, Box(box.x, box.y + y, box.width, 1), Box(box.x + start, box.y + y, width, 1))
            )
    for y, arrow, has_more in ((0, "↑", first > 0), (grid.height - 1, "↓", first + grid.height < len(rows))):
        if has_more:
            edge = rows[first + y]
            grid.write(len(edge.name) + 1 if isinstance(edge, PanelGroup) else 0, y, arrow, palette.MUTED)
    return sliders, first


def _draw_heading(grid: Grid, y: int, group: PanelGroup) -> None:
    style = palette.BOLD | palette.ACCENT if group.active else palette.BOLD
    end = grid.write(0, y, f"{group.name} ", style)
    grid.write(end, y, "─" * (grid.width - end), palette.FAINT)
    if group.error:
        grid.write_right(grid.width, y, f" {group.error}", cell_style(styles.CV) if group.active else palette.MUTED)


def draw_slider(grid: Grid, y: int, control: Control, focused: bool, active: bool) -> tuple[int, int]:
    grid.write(1, y, control.label, palette.PLAIN, LABEL_WIDTH - 1)
    style = palette.ACCENT | palette.BOLD if focused else palette.PLAIN
    if focused:
        grid.write(0, y, f"▸{control.label}", style, LABEL_WIDTH)
    start = LABEL_WIDTH + 1
    value_at = grid.write_right(
        grid.width, y, control.text[: grid.width - start - 4], style if control.stops else palette.MUTED
    )
    width = min(grid.width - VALUE_WIDTH, value_at) - 1 - start
    if control.stops and width > 1:
        thumb = round(control.position / max(len(control.stops) - 1, 1) * (width - 1))
        filled = palette.ACCENT if focused or active else palette.MUTED
        bar = ("=" if grid.caps.ascii else "━") * thumb
        grid.write_spans(
            start, y, [(bar, filled), ("●", style if focused else filled), ("─" * (width - thumb - 1), palette.FAINT)]
        )
    return start, width
