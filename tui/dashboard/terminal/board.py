"""The widget that shows the main screen's cells, and sends the terminal only those that changed."""

from functools import cache

import numpy as np
from rich.color import Color
from rich.segment import ControlType, Segment
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from tui.render.cells import palette
from tui.render.cells.grid import BLANK, Codes, Grid, TerminalCaps
from tui.render.cells.palette import showable_styles
from tui.render.cells.text import FIRST_CLUSTER, glyph

BRIDGED_GAP = 4
"""Rewriting this many unchanged cells costs less than moving the cursor over them."""


class Board(Widget):
    DEFAULT_CSS = "Board { width: 1fr; height: 1fr }"

    _shown: Grid | None = None
    """In the colours that the terminal has."""
    _faded = palette.FAINT

    def show(self, grid: Grid) -> int:
        """Returns the bytes that it took."""
        showable = showable_styles(grid.caps.colours)
        old, new, self._faded = (
            self._shown,
            Grid(grid.codes, showable[grid.styles], TerminalCaps()),
            showable[palette.FAINT],
        )
        self._shown, driver = new, self.app._driver
        if old is None or old.codes.shape != new.codes.shape or driver is None:
            self.refresh()
            return new.codes.size
        if not self.screen.is_active:
            rows = np.flatnonzero((old.codes != new.codes).any(axis=1)).tolist()
            for y in rows:
                self.refresh(Region(0, y, new.width, 1))
            return new.codes[rows].size
        # Textual repaints from a widget's left edge, which for a moved cursor or curve is ten times what is needed.
        update = changes(old, new)
        if update and not self.app.is_headless:
            driver.write(update)
        return len(update.encode())

    def render_lines(self, crop: Region) -> list[Strip]:
        """Past Textual's cache of lines, which would not know of what `show` sent."""
        return [self.render_line(y).crop_extend(crop.x, crop.right, None) for y in crop.line_range]

    def render_line(self, y: int) -> Strip:
        if (grid := self._shown) is None or y >= grid.height:
            return Strip.blank(self.size.width)
        row = grid.part(0, y, grid.width, 1)
        if not self.screen.is_active:  # It fades behind a dialog.
            row.styles = np.full_like(row.styles, self._faded)
        segments, start = list[Segment](), 0
        for end in _marked_word_ends(row.codes[0]):
            move = Segment(_column(end), None, [(ControlType.CURSOR_MOVE_TO_COLUMN, end)])
            segments, start = [*segments, *row.part(start, 0, end - start, 1).segments(0), move], end
        return Strip([*segments, *row.part(start, 0, row.width - start, 1).segments(0)])


def changes(old: Grid, new: Grid) -> str:
    """The escape codes and text that turn a screen showing one grid into the other."""
    visible = (new.codes != BLANK) | ((old.styles | new.styles) & palette.REVERSE != 0)
    changed = (old.codes != new.codes) | ((old.styles != new.styles) & visible)
    # Half of a wide character cannot be written alone, and a letter with marks may have spilled into the next cell.
    is_uneven = ((np.minimum(old.codes, new.codes) == 0) | (np.maximum(old.codes, new.codes) >= FIRST_CLUSTER)).any(
        axis=1
    )
    changed[is_uneven & changed.any(axis=1)] = True
    parts, style = [], palette.PLAIN
    for y in np.flatnonzero(changed.any(axis=1)).tolist():
        codes, styles, cursor = new.codes[y].tolist(), new.styles[y].tolist(), -1
        ends = _marked_word_ends(new.codes[y]) if is_uneven[y] else []
        for x in np.flatnonzero(changed[y]).tolist():
            if cursor < 0:
                parts.append(f"\x1b[{y + 1};{x + 1}H")
                cursor = x
            elif x - cursor > BRIDGED_GAP or any(code != BLANK for code in codes[cursor:x]):
                parts.append(f"\x1b[{x - cursor}C")
                cursor = x
            for place in range(cursor, x + 1):
                if styles[place] != style and (codes[place] != BLANK or (styles[place] | style) & palette.REVERSE):
                    parts.append(_switch(style, styles[place]))
                    style = styles[place]
                parts.append(glyph(codes[place]))
                if place + 1 in ends:
                    parts.append(_column(place + 1))
            cursor = x + 1
    return "".join(parts) + "\x1b[0m" * (style != palette.PLAIN)


def _marked_word_ends(codes: Codes) -> list[int]:
    """Terminals differ on the width of combining marks, so the cursor is put in its place after a word with any."""
    if not len(marked := np.flatnonzero(codes >= FIRST_CLUSTER)):
        return []
    blanks = np.append(np.flatnonzero(codes == BLANK), len(codes))
    return [int(end) for end in np.unique(blanks[np.searchsorted(blanks, marked)]) if end < len(codes)]


def _column(x: int) -> str:
    return f"\x1b[{x + 1}G"


@cache
def _switch(old: int, new: int) -> str:
    codes = []
    if (old ^ new) & ~palette.COLOUR or not new & palette.COLOUR:
        codes = ["0", *["1"] * bool(new & palette.BOLD), *["7"] * bool(new & palette.REVERSE)]
    if new & palette.COLOUR:
        codes += Color.from_ansi(new & palette.COLOUR).get_ansi_codes()
    return f"\x1b[{';'.join(codes)}m"
