"""Parsed blocks joined into whole columns of cells."""

import math

import numpy as np
import pandas as pd

from engine.data.tables.cells import Cells, Plain, Written, is_missing
from engine.data.tables.numbers import AMBIGUOUS, PLAIN, read_number
from engine.data.tables.parsing import Parser

FEW_WORDS = 0.05
"""The share of a column's cells that may be stray words before its text is needed to decide what it is."""


class _Texts:
    def __init__(self) -> None:
        self.pieces: list[np.ndarray] = [np.empty(0, np.int32)]
        self.places: dict[str, int] = {}

    def add(self, cells: pd.Series) -> None:
        codes, texts = pd.factorize(cells.to_numpy())
        known = self.places
        places = [-1 if is_missing(text) else known.setdefault(text, len(known)) for text in map(str.strip, texts)]
        self.pieces.append(np.array([*places, -1], np.int32)[codes])

    def finish(self) -> Cells:
        return Written(np.concatenate(self.pieces), list(self.places))


class _Numbers:
    def __init__(self, rows: int, mark: str, shows_mark: bool) -> None:
        self.values, self.rows, self.mark, self.shows_mark = np.empty(rows), 0, mark, shows_mark
        self.words: dict[int, str] = {}

    def add(self, cells: pd.Series) -> None:
        start, self.rows = self.rows, self.rows + len(cells)
        if self.rows > len(self.values):
            self.values = np.resize(self.values, 2 * self.rows)
        piece = self.values[start : self.rows]
        if cells.dtype.kind in "fiu":
            piece[:] = cells.to_numpy()
        else:
            piece[:] = [self._value(str(cell).strip(), row) for row, cell in enumerate(cells.tolist(), start)]
        piece[np.isinf(piece)] = np.nan

    def _value(self, text: str, row: int) -> float:
        if PLAIN[self.mark].fullmatch(text):
            return float(text.replace(",", "."))
        if not is_missing(text):
            self.words[row] = text
        return np.nan

    def finish(self) -> Cells:
        return Plain(self.values[: self.rows], self.words, self.mark if self.shows_mark else "")


def gather(parser: Parser, as_text: set[int], given_mark: str) -> list[Cells]:
    """Columns whose first cells are plain numbers are parsed as such, and read again as text if that proves wrong."""
    layout = parser.layout
    rows = layout.sample[: max(20, 4_000 // layout.width)]
    samples = [[row[place] for row in rows if not is_missing(row[place])] for place in range(layout.width)]
    mark = "." if layout.dialect.sep == "," else given_mark or _usual_mark(samples, layout.dialect.sep)
    as_text = as_text | {place for place, sample in enumerate(samples) if not _is_plain(sample, mark)}
    while True:
        builders = [
            _Texts() if place in as_text else _Numbers(parser.text.lines, mark, _shows(sample, mark))
            for place, sample in enumerate(samples)
        ]
        for frame in parser.frames(as_text, mark):
            for builder, (_, cells) in zip(builders, frame.items(), strict=True):
                builder.add(cells)
        columns = [builder.finish() for builder in builders]
        if not (doubtful := {place for place, cells in enumerate(columns) if _needs_text(cells)}):
            return columns
        as_text |= doubtful


def _usual_mark(samples: list[list[str]], sep: str) -> str:
    """A wrong guess costs only time."""
    numbers = [number for sample in samples[:50] for cell in sample[:20] if (number := read_number(cell))]
    lead = sum(math.isnan(number.with_point) - math.isnan(number.with_comma) for number in numbers)
    return "," if lead > 0 or (not lead and sep == ";") else "."


def _shows(sample: list[str], mark: str) -> bool:
    return any(mark in cell and not AMBIGUOUS.fullmatch(cell) and PLAIN[mark].fullmatch(cell) for cell in sample)


def _is_plain(sample: list[str], mark: str) -> bool:
    """Not so for 1.234 alone, whose meaning depends on other columns, or for codes too long for a float."""
    if any(len(cell) > 15 and cell.isdecimal() for cell in sample):
        return False
    if any(map(AMBIGUOUS.fullmatch, sample)) and not _shows(sample, mark):
        return False
    return sum(not PLAIN[mark].fullmatch(cell) for cell in sample) <= FEW_WORDS * len(sample)


def _needs_text(cells: Cells) -> bool:
    if not isinstance(cells, Plain) or not cells.words:
        return False
    many = len(cells.words) > FEW_WORDS * int(np.count_nonzero(~np.isnan(cells.values)))
    return many or any(map(read_number, set(cells.words.values())))
