"""A column's cells before its type is inferred, and those cells as the levels of a category."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import compress
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.arrays import Bools, Floats, Ints
from engine.data.feature import MISSING_LEVEL, Feature
from engine.data.names import tidy
from engine.data.tables.dates import date_text, days_since_1970
from engine.data.tables.numbers import H_MM_SS, PLAIN, Numbers, clock_text, read_bound, read_numbers
from engine.data.tables.shapes import ByteTexts

_MISSING = ("", "NA", "N/A", "NaN", "-NaN", "null", "?", ".", "#N/A", "<NA>", "NaT", "\\N")
_INFINITE = tuple(sign + word for sign in ("", "-", "+") for word in ("Inf", "Infinity", "∞"))
MISSING_SPELLINGS = sorted({form for word in _MISSING + _INFINITE for form in (word, word.lower(), word.upper())})
_MISSING_FOLDED = {word.lower() for word in MISSING_SPELLINGS}
_BOOLEAN_STYLES = (
    {"true": "1", "false": "0", "1": "1", "0": "0", "1.0": "1", "0.0": "0"},
    {"true": "1", "false": "0", "t": "1", "f": "0"},
    {"yes": "1", "no": "0", "y": "1", "n": "0"},
)
_BOOLEANS = {word: digit for style in _BOOLEAN_STYLES for word, digit in style.items()}


def is_missing(text: str) -> bool:
    return text.lower() in _MISSING_FOLDED


def number_text(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


@dataclass(frozen=True, eq=False)
class TextCells:
    """Cells as text. Each distinct text is kept, and later interpreted, once; unless they are `ByteTexts`."""

    codes: NDArray[np.int32]
    """Positions in `texts`, or -1 where the cell is blank."""
    texts: Sequence[str]

    @property
    def rows(self) -> int:
        return len(self.codes)

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.codes + 1, minlength=len(self.texts) + 1)[1:]

    @cached_property
    def numbers(self) -> Numbers:
        return read_numbers(self.texts, self.counts)

    @cached_property
    def sample(self) -> Sequence[str]:
        texts = self.texts
        if isinstance(texts, ByteTexts):
            texts = texts.take(slice(None, None, 1 + len(texts) // 5_000)).distinct()[1]
        return texts[:: 1 + len(texts) // 100]

    @property
    def judged(self) -> int:
        """How many of the first texts decide how all of them are read."""
        return len(self.texts)

    def per_row(self, values: Floats) -> Floats:
        """From a value for each text to a value for each row."""
        return np.append(values, np.nan)[self.codes]

    def rows_with(self, chosen: Bools | Sequence[bool]) -> Bools:
        return np.append(np.asarray(chosen, bool), False)[self.codes]

    def text(self, row: int) -> str:
        """Empty if the cell is missing."""
        text = self.texts[self.codes[row]] if self.codes[row] >= 0 else ""
        return "" if is_missing(text) else text

    def renamed(self, texts: Iterable[str]) -> "TextCells":
        """With another text in place of each. Equal ones are joined, and an empty one is blank."""
        places: dict[str, int] = {}
        codes = [places.setdefault(text, len(places)) if text else -1 for text in texts]
        return TextCells(np.array([*codes, -1], np.int32)[self.codes], list(places))

    def only(self, kept: Bools) -> "TextCells":
        """With the other texts blank."""
        if kept.all():
            return self
        codes = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1).astype(np.int32)
        texts = self.texts.take(kept) if isinstance(self.texts, ByteTexts) else list(compress(self.texts, kept))
        return TextCells(codes[self.codes], texts)

    def without(self, is_blank: Callable[[str], bool]) -> "TextCells":
        return self.only(~np.fromiter(map(is_blank, self.texts), bool, len(self.texts)))

    def without_missing(self) -> "TextCells":
        if not isinstance(self.texts, ByteTexts):
            return self.without(is_missing)
        codes, shapes = self.texts.shapes
        return self.only(~np.fromiter(map(is_missing, shapes), bool, len(shapes))[codes])

    def take(self, rows: Bools) -> "TextCells":
        cells = TextCells(self.codes[rows], self.texts)
        return cells.only(cells.counts > 0)

    def as_text(self) -> "TextCells":
        """With each text just once."""
        if not isinstance(self.texts, ByteTexts):
            return self
        codes, texts = self.texts.distinct()
        return TextCells(np.append(codes, -1).astype(np.int32)[self.codes], texts).renamed(texts)


@dataclass(frozen=True, eq=False)
class GuidedCells(TextCells):
    """A block of a longer column. The texts of a guide to that column come first, and only they count."""

    guide: TextCells

    @classmethod
    def of(cls, cells: TextCells, guide: TextCells) -> "GuidedCells":
        own = cells.texts
        texts = own.after(guide.texts) if isinstance(own, ByteTexts) else [*guide.texts, *own]
        return cls(np.where(cells.codes < 0, -1, cells.codes + len(guide.texts)), texts, guide)

    @cached_property
    def counts(self) -> Ints:
        return np.pad(self.guide.counts, (0, len(self.texts) - self.judged))

    @cached_property
    def sample(self) -> Sequence[str]:
        return self.guide.sample

    @property
    def judged(self) -> int:
        return len(self.guide.texts)


@dataclass(frozen=True, eq=False)
class NumberCells:
    """Cells that the parser read as numbers, which is many times faster, or that the file stores as such."""

    values: Floats
    words: TextCells | None = None
    """The few cells that hold something else."""
    mark: str = ""
    """The decimal mark, if one was seen."""
    kind: Literal["number", "duration", "date"] = "number"
    """A duration is in hours, and a date in days since 1970."""
    utc_offsets: Floats | None = None

    @property
    def rows(self) -> int:
        return len(self.values)

    @property
    def numbers(self) -> Numbers:
        """For durations, which are in a unit like those written as text."""
        codes, counts = np.where(np.isnan(self.values), -1, 1), np.ones(self.rows, np.int64)
        return Numbers(np.stack([self.values] * 2), counts, codes, ["", H_MM_SS], np.zeros(self.rows, bool))

    def text(self, row: int) -> str:
        if np.isnan(self.values[row]):
            return self.words.text(row) if self.words else ""
        return self._spelled(self.values[row])

    def without(self, is_blank: Callable[[str], bool]) -> "NumberCells":
        if not self.words:
            return self
        words = self.words.without(is_blank)
        return replace(self, words=words if words.texts else None)

    def without_missing(self) -> "NumberCells":
        return self.without(is_missing)

    def take(self, rows: Bools) -> "NumberCells":
        offsets = None if self.utc_offsets is None else self.utc_offsets[rows]
        return replace(self, values=self.values[rows], words=self.words and self.words.take(rows), utc_offsets=offsets)

    def as_text(self) -> TextCells:
        codes, values = pd.factorize(self.values)
        texts = [self._spelled(value) for value in values]
        if self.words:
            codes = np.where(self.words.codes >= 0, self.words.codes + len(texts), codes)
            texts += self.words.texts
        return TextCells(codes.astype(np.int32), texts)

    def _spelled(self, value: float) -> str:
        spell: dict[str, Callable[[float], str]] = {"number": number_text, "duration": clock_text, "date": date_text}
        return spell[self.kind](value)


Cells = TextCells | NumberCells


def time_cells(series: pd.Series) -> NumberCells:
    """From pandas' datetimes or timedeltas."""
    if series.dtype.kind == "m":
        return NumberCells(np.asarray(series.to_numpy() / np.timedelta64(1, "h")), kind="duration")
    if series.dt.tz is None:
        return NumberCells(days_since_1970(series.to_numpy()), kind="date")
    utc, local = series.dt.tz_convert(None).to_numpy(), series.dt.tz_localize(None).to_numpy()
    return NumberCells(days_since_1970(utc), kind="date", utc_offsets=(local - utc) / np.timedelta64(1, "D"))


_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")
alphabetical = partial(sorted, key=lambda level: (unicodedata.normalize("NFD", level).casefold(), level))


def read_levels(cells: TextCells) -> tuple[TextCells, list[tuple[str, str]]]:
    """The cells with each level under its commonest spelling, and the other spellings with their levels."""
    keys = list(map(_key_function(cells.texts, _case_matters(cells)), cells.texts))
    names: dict[str, str] = {}
    for place in np.argsort(-cells.counts, kind="stable"):
        names.setdefault(keys[place], tidy(cells.texts[place]))
    merged = [(text, names[key]) for text, key in zip(cells.texts, keys, strict=True) if tidy(text) != names[key]]
    return cells.renamed(names[key] for key in keys), merged


def used_levels(codes: Floats, levels: Sequence[str]) -> tuple[Floats, tuple[str, ...]]:
    """Without the levels that no row has, and with one for missing cells if there are any."""
    places = np.nan_to_num(codes, nan=len(levels)).astype(np.int64)
    names = (*levels, MISSING_LEVEL)
    used = tuple(alphabetical({names[place] for place in np.flatnonzero(np.bincount(places))}))
    renumbered = {level: place for place, level in enumerate(used)}
    return np.array([renumbered.get(name, np.nan) for name in names], float)[places], used


def match_levels(texts: Sequence[str], feature: Feature) -> Floats:
    """Each text's place among the feature's levels, or NaN."""
    levels = [level for level in feature.levels if level != MISSING_LEVEL]
    keeps_case = len(set(map(_folded, levels))) < len(levels)
    forms = (str, _folded if feature.legacy else _key_function(levels, keeps_case), as_number_text)
    places: dict[str, float] = {}
    for form in forms:
        for place, level in enumerate(feature.levels):
            places.setdefault(form(level), place)
    return np.array([next((places[key] for form in forms if (key := form(text)) in places), np.nan) for text in texts])


def as_number_text(text: str) -> str:
    """A level 4 may come back from a spreadsheet as 4.0, and 007 as 7."""
    return number_text(float(text)) if len(text) < 16 and PLAIN["."].fullmatch(text) else text


def _key_function(texts: Sequence[str], keeps_case: bool) -> Callable[[str], str]:
    """For a column of these texts, what two spellings of one level have in common."""
    present = {text.casefold() for text in texts}
    if any(present <= style.keys() for style in _BOOLEAN_STYLES):
        return lambda text: _BOOLEANS.get(text.casefold(), text)
    if present == {"m", "f"}:
        return str.casefold
    return lambda text: _bound_key(text) or (_normalised if keeps_case else _folded)(text).translate(_STRAIGHT_QUOTES)


def _bound_key(text: str) -> str:
    """The same for <.05 and < 0.050."""
    bound = read_bound(text)
    return f"{bound.relation}{bound.with_point if '.' in text else bound.with_comma}{bound.unit}" if bound else ""


def _normalised(text: str) -> str:
    return unicodedata.normalize("NFKC", tidy(text))


def _folded(text: str) -> str:
    """The same for Oslo, OSLO and "Oslo.". Case is kept in short codes, where Aa and AA can differ."""
    key = _normalised(text)
    word = key.casefold().removesuffix(".")
    return word if len(word) > 2 or word == "no" else key


def _case_matters(cells: TextCells) -> bool:
    """Careless typing gives oslo, Oslo and OSLO. Forms such as nPK and NpK, used often, are meant."""
    groups: dict[str, Counter[str]] = {}
    for text, count in zip(cells.texts, cells.counts.tolist(), strict=True):
        groups.setdefault(_folded(text), Counter())[_normalised(text).removesuffix(".")] += count
    for word, counts in groups.items():
        usual = {word, word.upper(), word.title(), word.capitalize()}
        mixed = [count for form, count in counts.items() if form not in usual and 2 * count <= counts.total()]
        if len(counts) > 1 and 5 * sum(mixed) >= counts.total() and (len(mixed) > 1 or len(word) <= 4):
            return True
    return False
