"""A rectangle of styled cells, which everything on screen is drawn into."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rich.segment import Segment

from tui.figures.styles import SeriesStyle
from tui.render.cells import palette
from tui.render.cells.palette import rich_style
from tui.render.cells.text import cells, glyph

Codes = NDArray[np.uint32]
Span = tuple[str, int]
"""Text and its style."""
BLANK = ord(" ")


@dataclass(frozen=True)
class TerminalCaps:
    """What the terminal can show."""

    ascii: bool = False
    colours: int = 256

    @property
    def needs_markers(self) -> bool:
        return self.colours < 256


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    def holds(self, x: int, y: int) -> bool:
        return 0 <= x - self.x < self.width and 0 <= y - self.y < self.height


class Grid:
    def __init__(self, codes: Codes, styles: NDArray[np.uint16], caps: TerminalCaps) -> None:
        self.codes, self.styles, self.caps = codes, styles, caps
        self.height, self.width = codes.shape

    @classmethod
    def blank(cls, width: int, height: int, caps: TerminalCaps) -> "Grid":
        return cls(np.full((height, width), BLANK, np.uint32), np.zeros((height, width), np.uint16), caps)

    def part(self, x: int, y: int, width: int, height: int) -> "Grid":
        """A window onto the same cells."""
        window = np.s_[y : y + max(height, 0), x : x + max(width, 0)]
        return Grid(self.codes[window], self.styles[window], self.caps)

    def measure(self, text: str) -> int:
        return len(cells(text, self.caps.ascii))

    def measure_spans(self, spans: Iterable[Span]) -> int:
        return sum(self.measure(text) for text, _ in spans)

    def marker(self, series: SeriesStyle) -> str:
        return series.letter if self.caps.ascii or (series.lettered and self.caps.needs_markers) else series.marker

    def write(self, x: int, y: int, text: str, style: int = palette.PLAIN, most: int | None = None) -> int:
        """Write as much as fits, ending in an ellipsis if that is not all. Returns where the text ends."""
        codes = cells(text, self.caps.ascii)
        room = self.width - x if most is None else min(self.width - x, most)
        if not 0 <= y < self.height or x < 0 or room <= 0:
            return x
        if len(codes) > room:
            whole = room - 1 if codes[room - 1] else room - 2
            codes = (*codes[:whole], *cells("~" if self.caps.ascii else "…", False))
        end = x + len(codes)
        # Half of a wide character cannot be shown, so its other half goes with it.
        if x and not self.codes[y, x]:
            self.codes[y, x - 1] = BLANK
        if end < self.width and not self.codes[y, end]:
            self.codes[y, end] = BLANK
        self.codes[y, x:end], self.styles[y, x:end] = codes, style
        return end

    def write_right(self, end: int, y: int, text: str, style: int = palette.PLAIN) -> int:
        """Write so as to end just before a column. Returns where the text starts."""
        start = max(end - self.measure(text), 0)
        self.write(start, y, text, style, end - start)
        return start

    def write_spans(self, x: int, y: int, spans: Iterable[Span]) -> int:
        for text, style in spans:
            x = self.write(x, y, text, style)
        return x

    def wrap(self, spans: Iterable[Span], width: int, most: int | None = None) -> list[list[Span]]:
        """Lines that break at spaces. What does not fit in `most` lines stays on the last, for `write` to cut short."""
        lines: list[list[Span]] = [[]]
        used, width = 0, max(width, 2)
        for text, style in spans:
            for word in re.findall(r"[^ ]+ *| +", text):
                for piece in self._pieces(word, width):
                    if used and used + self.measure(piece.rstrip()) > width and len(lines) != most:
                        lines.append([])
                        used = 0
                    lines[-1].append((piece, style))
                    used += self.measure(piece)
        return [_merged(line) for line in lines]

    def _pieces(self, word: str, width: int) -> Iterator[str]:
        while self.measure(word.rstrip()) > width:
            cut = next((end for end in range(min(width, len(word)), 1, -1) if self.measure(word[:end]) <= width), 1)
            yield word[:cut]
            word = word[cut:]
        yield word

    def text(self, y: int, start: int = 0, end: int | None = None) -> str:
        codes = self.codes[y, start:end]
        try:
            return codes.tobytes().decode("utf-32-le").replace("\0", "")
        except UnicodeDecodeError:  # Some letter has combining marks.
            return "".join(map(glyph, codes.tolist()))

    def segments(self, y: int) -> list[Segment]:
        styles = self.styles[y]
        edges = [0, *(np.flatnonzero(styles[1:] != styles[:-1]) + 1).tolist(), self.width]
        return [
            Segment(self.text(y, start, end), rich_style(int(styles[start]), self.caps.colours))
            for start, end in pairwise(edges)
            if end > start
        ]

    def __str__(self) -> str:
        return "\n".join(self.text(y).rstrip() for y in range(self.height))


def _merged(line: list[Span]) -> list[Span]:
    runs = [("".join(text for text, _ in run), style) for style, run in groupby(line, lambda span: span[1])]
    return [*runs[:-1], *((text.rstrip(), style) for text, style in runs[-1:])]
