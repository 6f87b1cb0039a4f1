"""A column's cells before its type is inferred, and those cells as the levels of a category."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.arrays import Floats, Ints
from engine.data.feature import MISSING_LEVEL
from engine.data.names import tidy
from engine.data.tables.numbers import PLAIN

_MISSING = ("", "NA", "N/A", "NaN", "-NaN", "null", "?", ".", "#N/A", "<NA>", "NaT", "\\N")
_INFINITE = tuple(sign + word for sign in ("", "-", "+") for word in ("Inf", "Infinity", "∞"))
MISSING_SPELLINGS = sorted({form for word in _MISSING + _INFINITE for form in (word, word.lower(), word.upper())})
_MISSING_FOLDED = {word.lower() for word in MISSING_SPELLINGS}


def is_missing(text: str) -> bool:
    return text.lower() in _MISSING_FOLDED


def number_text(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


@dataclass(frozen=True, eq=False)
class TextCells:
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

    def per_row(self, values: Floats) -> Floats:
        """From a value for each text to a value for each row."""
        return np.append(values, np.nan)[self.codes]

    def text(self, row: int) -> str:
        return self.texts[self.codes[row]] if self.codes[row] >= 0 else ""

    def first(self, rows: int) -> "TextCells":
        # Texts are numbered as they appear, so those of the rows cut off are at the end.
        return TextCells(self.codes[:rows], self.texts[: self.codes[:rows].max(initial=-1) + 1])

    def as_text(self) -> "TextCells":
        return self


@dataclass(frozen=True, eq=False)
class NumberCells:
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

    def first(self, rows: int) -> "NumberCells":
        return NumberCells(self.values[:rows], {row: word for row, word in self.words.items() if row < rows}, self.mark)

    def as_text(self) -> TextCells:
        codes, values = pd.factorize(self.values)
        places = {number_text(value): place for place, value in enumerate(values)}
        for row, word in self.words.items():
            codes[row] = places.setdefault(word, len(places))
        return TextCells(codes.astype(np.int32), list(places))


Cells = TextCells | NumberCells


alphabetical = partial(sorted, key=lambda level: (unicodedata.normalize("NFD", level).casefold(), level))


def level_key(text: str) -> str:
    """The same for Oslo, OSLO and "Oslo.". Case is kept in short codes, where Aa and AA can differ."""
    key = unicodedata.normalize("NFKC", tidy(text))
    word = key.casefold().removesuffix(".")
    return word if len(word) > 2 or word == "no" else key


def read_levels(cells: TextCells) -> tuple[Floats, tuple[str, ...], list[tuple[str, str]]]:
    """Each row's level, the levels under their commonest spellings, and the other spellings with their levels."""
    keys = [level_key(text) for text in cells.texts]
    names: dict[str, str] = {}
    for place in np.argsort(-cells.counts, kind="stable"):
        names.setdefault(keys[place], tidy(cells.texts[place]))
    levels = tuple(alphabetical(names.values()))
    places = {level: place for place, level in enumerate(levels)}
    merged = [(text, names[key]) for text, key in zip(cells.texts, keys, strict=True) if tidy(text) != names[key]]
    return cells.per_row(np.array([places[names[key]] for key in keys], float)), levels, merged


def used_levels(codes: Floats, levels: Sequence[str]) -> tuple[Floats, tuple[str, ...]]:
    """Without the levels that no row has, and with one for missing cells if there are any."""
    places = np.nan_to_num(codes, nan=len(levels)).astype(np.int64)
    names = (*levels, MISSING_LEVEL)
    used = tuple(alphabetical({names[place] for place in np.flatnonzero(np.bincount(places))}))
    renumbered = {level: place for place, level in enumerate(used)}
    return np.array([renumbered.get(name, np.nan) for name in names], float)[places], used


def match_levels(cells: TextCells, levels: Sequence[str]) -> tuple[Floats, list[str]]:
    """Each row's place among the levels of another table, or NaN; and the texts that are not among them."""
    places: dict[str, float] = {}
    for form in (str, level_key, _as_number):
        for place, level in enumerate(levels):
            places.setdefault(form(level), place)
    found = np.array(
        [places.get(text, places.get(level_key(text), places.get(_as_number(text), np.nan))) for text in cells.texts],
        float,
    )
    unseen = [cells.texts[place] for place in np.flatnonzero(np.isnan(found))]
    return np.append(found, places.get(MISSING_LEVEL, np.nan))[cells.codes], unseen


def _as_number(text: str) -> str:
    """A level 4 may come back from a spreadsheet as 4.0, and 007 as 7."""
    return number_text(float(text)) if len(text) < 16 and PLAIN["."].fullmatch(text) else text
