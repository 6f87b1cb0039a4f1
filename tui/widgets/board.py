"""The widget that shows the main screen's cells, and sends the terminal only those that changed."""

from functools import cache

import numpy as np
from rich.color import Color, ColorSystem
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from tui.plotting import inks
from tui.plotting.grid import BLANK, Grid

BRIDGED_GAP = 4
"""Rewriting this many unchanged cells costs less than moving the cursor over them."""


class Board(Widget):
    DEFAULT_CSS = "Board { width: 1fr; height: 1fr }"
    ALLOW_SELECT = False

    grid: Grid | None = None

    def show(self, grid: Grid) -> int:
        """Returns the bytes that it took."""
        old, self.grid = self.grid, grid
        driver = self.app._driver
        if old is None or old.codes.shape != grid.codes.shape or not self.screen.is_active or driver is None:
            self.refresh()
            return grid.codes.size
        # Textual repaints from a widget's left edge, which for a moved cursor or curve is ten times what is needed.
        update = changes(old, grid)
        if update and not self.app.is_headless:
            driver.write(update)
        return len(update.encode())

    def render_lines(self, crop: Region) -> list[Strip]:
        """Past Textual's cache of lines, which would not know of what `show` sent."""
        return [self.render_line(y).crop_extend(crop.x, crop.right, None) for y in crop.line_range]

    def render_line(self, y: int) -> Strip:
        if self.grid is None or y >= self.grid.height:
            return Strip.blank(self.size.width)
        return Strip(self.grid.segments(y))


def changes(old: Grid, new: Grid) -> str:
    """The escape codes and text that turn a screen showing one grid into the other."""
    visible = (new.codes != BLANK) | ((old.styles | new.styles) & inks.REVERSE != 0)
    changed = (old.codes != new.codes) | ((old.styles != new.styles) & visible)
    # Half of a wide character cannot be written alone.
    changed[((old.codes == 0) | (new.codes == 0)).any(axis=1) & changed.any(axis=1)] = True
    parts, style = [], inks.PLAIN
    for y in np.flatnonzero(changed.any(axis=1)).tolist():
        codes, styles, cursor = new.codes[y].tolist(), new.styles[y].tolist(), -1
        for x in np.flatnonzero(changed[y]).tolist():
            if cursor < 0:
                parts.append(f"\x1b[{y + 1};{x + 1}H")
                cursor = x
            elif x - cursor > BRIDGED_GAP or any(code != BLANK for code in codes[cursor:x]):
                parts.append(f"\x1b[{x - cursor}C")
                cursor = x
            for place in range(cursor, x + 1):
                if styles[place] != style and (codes[place] != BLANK or (styles[place] | style) & inks.REVERSE):
                    parts.append(_switch(style, styles[place], new.look.colours))
                    style = styles[place]
                if codes[place]:
                    parts.append(chr(codes[place]))
            cursor = x + 1
    return "".join(parts) + "\x1b[0m" * (style != inks.PLAIN)


@cache
def _switch(old: int, new: int, colours: int) -> str:
    codes = []
    if (old ^ new) & ~inks.COLOUR:
        codes = ["0", *["1"] * bool(new & inks.BOLD), *["7"] * bool(new & inks.REVERSE)]
    if colours and new & inks.COLOUR:
        system = ColorSystem.EIGHT_BIT if colours == 256 else ColorSystem.STANDARD
        codes += Color.from_ansi(new & inks.COLOUR).downgrade(system).get_ansi_codes()
    elif colours and not codes:
        codes = ["39"]
    return f"\x1b[{';'.join(codes)}m" if codes else ""
