"""A column's cells before anything is decided about their meaning."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.arrays import Floats, Ints

_MISSING = ("", "NA", "N/A", "NaN", "-NaN", "null", "?", ".", "#N/A", "<NA>", "NaT", "\\N")
_INFINITE = tuple(sign + word for sign in ("", "-", "+") for word in ("Inf", "Infinity", "∞"))
MISSING_SPELLINGS = sorted({form for word in _MISSING + _INFINITE for form in (word, word.lower(), word.upper())})
_MISSING_FOLDED = {word.lower() for word in MISSING_SPELLINGS}


def is_missing(text: str) -> bool:
    return text.lower() in _MISSING_FOLDED


def number_text(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


@dataclass(frozen=True, eq=False)
class Written:
    """Cells as text. Each distinct text is kept, and later interpreted, once."""

    codes: NDArray[np.int32]
    """Positions in `texts`, or -1 where the cell is missing."""
    texts: list[str]

    @property
    def rows(self) -> int:
        return len(self.codes)

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.codes + 1, minlength=len(self.texts) + 1)[1:]

    @property
    def sample(self) -> list[str]:
        return self.texts[:: 1 + len(self.texts) // 100]

    def spread(self, values: Floats) -> Floats:
        """From a value for each text to a value for each row."""
        return np.append(values, np.nan)[self.codes]

    def text(self, row: int) -> str:
        return self.texts[self.codes[row]] if self.codes[row] >= 0 else ""

    def first(self, rows: int) -> "Written":
        # Texts are numbered as they appear, so those of the rows cut off are at the end.
        return Written(self.codes[:rows], self.texts[: self.codes[:rows].max(initial=-1) + 1])

    def written(self) -> "Written":
        return self


@dataclass(frozen=True, eq=False)
class Plain:
    """Cells that the parser itself read as numbers, which is many times faster."""

    values: Floats
    words: dict[int, str]
    """The few cells that hold something else, by row."""
    mark: str
    """The decimal mark, if one was seen."""

    @property
    def rows(self) -> int:
        return len(self.values)

    def text(self, row: int) -> str:
        return self.words.get(row, "" if np.isnan(self.values[row]) else number_text(self.values[row]))

    def first(self, rows: int) -> "Plain":
        return Plain(self.values[:rows], {row: word for row, word in self.words.items() if row < rows}, self.mark)

    def written(self) -> Written:
        codes, values = pd.factorize(self.values)
        places = {number_text(value): place for place, value in enumerate(values)}
        for row, word in self.words.items():
            codes[row] = places.setdefault(word, len(places))
        return Written(codes.astype(np.int32), list(places))


Cells = Written | Plain
