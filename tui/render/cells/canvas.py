"""The inside of a chart: marks laid one over another."""

import numpy as np

from engine.arrays import Floats, Ints
from tui.figures.axes import Axis
from tui.figures.charts import Band, Classes, Columns, Cursor, Line, Mark, Points, Region
from tui.figures.styles import SeriesStyle
from tui.render.cells import palette
from tui.render.cells.grid import BLANK, Codes, Grid
from tui.render.cells.palette import cell_style
from tui.render.cells.raster import BRAILLE, line_dots

DOT_BITS = np.array([[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]], np.uint32)
_CHEQUER = 0x01 | 0x10 | 0x04 | 0x80
_SPARSE = 0x01 | 0x20
_LEFT_DOTS = 0x47
_EIGHTHS = np.array([ord(block) for block in " ▁▂▃▄▅▆▇█"], np.uint32)
_ASCII_EIGHTHS = np.array([ord(block) for block in "  ..:::##"], np.uint32)
MARKER_SPACING = 7
BAND_HEIGHT = 8
"""On fewer lines, a band is only stray dots among the curves."""


def cells_each(bars: Columns, width: int) -> int:
    return -(-width // bars.most)


class Canvas:
    def __init__(self, grid: Grid, x: Axis, y: Axis) -> None:
        self.grid, self.x, self.y = grid, x, y
        self._lines = np.zeros(grid.codes.shape, dtype=bool)
        self._markers = np.zeros(grid.codes.shape, dtype=bool)
        self._lines_drawn = 0

    def draw(self, mark: Mark) -> None:
        match mark:
            case Line():
                self._line(mark)
            case Points():
                self._points(mark)
            case Classes():
                self._classes(mark)
            case Band():
                self._band(mark)
            case Columns():
                self._columns(mark)
            case Region():
                self._region(mark)
            case Cursor():
                self._cursor(mark)

    def _lay(self, dots: Codes, series: SeriesStyle) -> None:
        """A cell has one colour, so the dots of the top mark replace what was there."""
        # Bars stay whole: dots are cut out of their solid cells, and pass behind their tops.
        touched = (dots != 0) & ~self._markers & ((self.grid.codes < _EIGHTHS[1]) | (self.grid.codes >= _EIGHTHS[-1]))
        on_bar = self.grid.codes[touched] == _EIGHTHS[-1]
        self.grid.styles[touched] = np.where(on_bar, self.grid.styles[touched] | palette.REVERSE, cell_style(series))
        self.grid.codes[touched] = ord(series.letter) if self.grid.caps.ascii else dots[touched] + BRAILLE

    def _line(self, line: Line) -> None:
        curves = self.y.unit(line.y)
        curves = np.maximum(curves, 0) if line.floored else curves
        x, y = np.full((2, *curves.shape[:-1], curves.shape[-1] + 1), np.nan)  # A gap ends each curve.
        x[..., :-1], y[..., :-1] = self.x.unit(line.x), curves
        dots = line_dots(x, y, self.grid.width, self.grid.height, line.style.thin)
        if line.style.dotted:
            # A level line keeps one dot a cell and a steep one every other dot; no cell is emptied.
            dots = np.where(dots & _CHEQUER, dots & _CHEQUER, dots & _LEFT_DOTS)
        elif not line.style.thin:
            # Where two lines run together, the lower keeps a cell in four, so that neither vanishes.
            self._lines_drawn += 1
            shared = self._lines & (dots != 0)
            if (along := shared.any(axis=0)).any():
                peeps = np.zeros_like(along)
                peeps[1:-1] = along[:-2] & along[2:] & (np.arange(1, len(along) - 1) % 4 == self._lines_drawn % 4)
                dots = np.where(shared & peeps, np.uint32(0), dots)
            self._lines |= dots != 0
        self._lay(dots, line.style)
        has_shape = line.style.lettered or not (line.style.dotted or line.style.marker in "─┈")
        if self.grid.caps.needs_markers and not self.grid.caps.ascii and has_shape:
            columns = np.arange(ord(line.style.letter) % MARKER_SPACING, self.grid.width, MARKER_SPACING)
            columns = columns[dots[:, columns].any(axis=0)]
            places = (dots[:, columns] != 0).argmax(axis=0), columns
            self.grid.codes[places], self.grid.styles[places] = (
                ord(self.grid.marker(line.style)),
                cell_style(line.style),
            )
            self._markers[places] = True

    def _places(self, x: Floats, y: Floats) -> tuple[Ints, Ints]:
        """The dot column and dot row of each point that is in view."""
        inside = (x >= 0) & (x <= 1) & (y >= 0) & (y <= 1)
        wide, tall = 2 * self.grid.width, 4 * self.grid.height
        columns = np.minimum(x[inside] * wide, wide - 1).astype(np.int64)
        return columns, tall - 1 - np.minimum(y[inside] * tall, tall - 1).astype(np.int64)

    def _points(self, points: Points) -> None:
        x, y = self.x.unit(points.x), self.y.unit(points.y)
        columns, rows = self._places(x, y)
        roomy = len(x) <= self.grid.width * self.grid.height / 8 and self.grid.height > 5
        if points.marked or (points.marked is None and roomy):
            self._stamp(columns, rows, self.grid.marker(points.style), points.style)
        else:
            dots = np.zeros(self.grid.codes.shape, np.uint32)
            np.bitwise_or.at(dots, (rows // 4, columns // 2), DOT_BITS[rows % 4, columns % 2])
            # Dots join a line that is under them, so that both still show.
            on_line = self._lines & (dots != 0) & (self.grid.codes >> 8 == BRAILLE >> 8)
            self.grid.codes[on_line] |= dots[on_line]
            self._lay(np.where(on_line, np.uint32(0), dots), points.style)
        for beyond, edge, arrow in ((y > 1, 1.0, "↑^"), (y < 0, 0.0, "↓v")) if points.held else ():
            if beyond.any():
                places = self._places(x[beyond], np.full(int(beyond.sum()), edge))
                self._stamp(*places, arrow[self.grid.caps.ascii], points.style)

    def _classes(self, classes: Classes) -> None:
        votes = np.zeros((len(classes.each), *self.grid.codes.shape))
        for tally, points in zip(votes, classes.each, strict=True):
            columns, rows = self._places(self.x.unit(points.x), self.y.unit(points.y))
            np.add.at(tally, (rows // 4, columns // 2), 1)
        rows, columns = np.nonzero(votes.sum(axis=0))
        # Ties go to each class in turn, like the squares of a chessboard.
        votes[(rows + columns) % len(votes), rows, columns] += 0.5
        for place, points in enumerate(classes.each):
            won = votes.argmax(axis=0)[rows, columns] == place
            self._stamp(2 * columns[won], 4 * rows[won], self.grid.marker(points.style), points.style)

    def _stamp(self, columns: Ints, rows: Ints, glyph: str, series: SeriesStyle) -> None:
        self.grid.codes[rows // 4, columns // 2] = ord(glyph)
        self.grid.styles[rows // 4, columns // 2] = cell_style(series)

    def _band(self, band: Band) -> None:
        wide, tall = 2 * self.grid.width, 4 * self.grid.height
        across, x = (np.arange(wide) + 0.5) / wide, self.x.unit(band.x)
        if len(x) < 2 or self.grid.height < BAND_HEIGHT:
            return
        low, high = (
            np.interp(across, x, np.clip(self.y.unit(edge), -1e6, 1e6), left=np.nan, right=np.nan)
            for edge in (band.low, band.high)
        )
        heights = 1 - (np.arange(tall)[:, None] + 0.5) / tall
        inside = ((heights >= low) & (heights <= high)).reshape(self.grid.height, 4, self.grid.width, 2)
        self._lay((inside * DOT_BITS[None, :, None, :]).sum(axis=(1, 3), dtype=np.uint32) & _SPARSE, band.style)

    def _columns(self, bars: Columns) -> None:
        each = cells_each(bars, self.grid.width)
        count = self.grid.width // each
        running = np.interp(np.linspace(0, len(bars.y), count + 1), np.arange(len(bars.y) + 1), [0, *np.cumsum(bars.y)])
        heights = np.diff(running) * count / len(bars.y)
        eighths = np.round(np.clip(self.y.unit(heights), 0, 1) * 8 * self.grid.height)
        eighths = np.repeat(np.maximum(eighths, heights > 0), each)
        filled = np.clip(eighths - 8 * np.arange(self.grid.height)[::-1, None], 0, 8).astype(np.int64)
        area = self.grid.part(0, 0, filled.shape[1], self.grid.height)
        area.codes[:] = (_ASCII_EIGHTHS if self.grid.caps.ascii else _EIGHTHS)[filled]
        area.styles[filled > 0] = cell_style(bars.style)

    def _region(self, region: Region) -> None:
        rows, columns = (
            ((np.arange(cells) + 0.5) / cells * known).astype(np.int64)
            for cells, known in zip(self.grid.codes.shape, region.inside.shape, strict=True)
        )
        self._lay(region.inside[np.ix_(rows[::-1], columns)] * np.uint32(_SPARSE), region.style)

    def _cursor(self, cursor: Cursor) -> None:
        columns, _ = self._places(self.x.unit([cursor.x]), np.zeros(1))
        for column in (columns // 2).tolist():
            empty = self.grid.codes[:, column] == BLANK
            self.grid.codes[empty, column] = ord("|" if self.grid.caps.ascii else "│")
            self.grid.styles[empty, column] = palette.FAINT
            if cursor.label:
                self.grid.write(column, 0, cursor.label, palette.BOLD)
