"""What a column holds: numbers, dates, a category or free text."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, TypeVar

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.data.tables.cells import (
    Cells,
    NumberCells,
    TextCells,
    alphabetical,
    as_number_text,
    is_missing,
    number_text,
    read_levels,
)
from engine.data.tables.dates import COMPACT, ISO, date_text, read_dates, utc_offsets, year_of
from engine.data.tables.numbers import CLOCKS, M_SS, PLAIN, Numbers, read_bound, read_number_or_bound
from engine.messages import Note, counted, listed, quoted, warning
from engine.work import checkpoint

AnyCells = TypeVar("AnyCells", TextCells, NumberCells, Cells)
Kind = Literal["number", "date", "category", "text"]
MOST_LEVELS = 1_000
"""Beyond this a column is used as a category only when asked for."""
FEW_VALUES, FEW_WHOLE_VALUES = 10, 25
"""Up to this many distinct numbers, beside words that recur, are the levels of a category."""
MOST_BOUNDS = 5
"""With more different bounds on one side, such as censored times, they share an indicator."""
_SUBTOTAL = re.compile(r"(.* |sub-?)?totals?\W*", re.I)
_DATE_NAME = re.compile(r"date|datum|fecha|(?:^|[\W_])(?:day|dt|ymd)$", re.I)
_CALENDAR_NAME = re.compile(
    r"(?<![a-z])(year|yr|yy|month|mnth|mon?|mm|week|wk|day|dd|do[my]|hour|hr|hh|hhmm|minute|min|second|sec|time"
    r"|jahr|monat|tag|stunde|mois|jour|heure|mes|d[ií]a|hora)s?(?![a-z])|^[mdh]$"
)
_SENTINEL = re.compile(
    r"-1|-9|-?9+[6-9](\.9+)?|-?9\.9{3,}|-?([78])\2{2,}|-1000+|-3276[78]|32767|65535|-?214748364[78]|.*e\+([2-9]\d)"
)
"""The shapes of codes for a missing value."""
_DATE_SENTINELS = ("0001-01-01", "1753-01-01", "1899-12-30", "1900-01-01", "1970-01-01", "2999-12-31", "9999-12-31")


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    kind: Kind
    cells: Cells
    values: Floats
    """Numbers, days or positions among the levels. NaN where there is none."""
    levels: tuple[str, ...] = ()
    spelling: str = ""
    reading: str = ""
    """How it was read, in a few words, where that is not obvious."""
    ambiguity: str = ""
    """Why it cannot be used without a flag."""
    notes: tuple[Note, ...] = ()
    unnamed: bool = False
    """Whether there is a header, but no name for this column in it."""
    words: TextCells | None = None
    """Among numbers or dates, the cells that hold a word or a bound."""
    units: tuple[str, ...] = ()
    sentinels: tuple[float, ...] = ()
    utc_offsets: Floats | None = None
    as_number: "Column | None" = None
    """For a category such as 0, 1, 2, 3+, how it reads where a number is needed."""

    @cached_property
    def is_missing(self) -> Bools:
        """A cell with a word has no value, but it is not missing."""
        return np.isnan(self.values) & (self.words.codes < 0) if self.words else np.isnan(self.values)

    @cached_property
    def missing(self) -> int:
        return int(np.count_nonzero(self.is_missing))

    @cached_property
    def span(self) -> tuple[float, float]:
        return span(self.values)

    @property
    def is_empty(self) -> bool:
        return bool(np.isnan(self.span[0]))

    @cached_property
    def distinct(self) -> int:
        return len(np.unique(self.values[~np.isnan(self.values)]))

    @property
    def local_days(self) -> Floats:
        """For dates, the time on the clock."""
        return self.values if self.utc_offsets is None else self.values + self.utc_offsets

    def described(self, reading: str, *notes: Note) -> "Column":
        return replace(self, reading=", ".join(filter(None, (self.reading, reading))), notes=(*self.notes, *notes))


@dataclass(frozen=True, eq=False)
class TableContext:
    """What the flags and the rest of the table say about how to read a column."""

    mark: str = ""
    likely_mark: str = ""
    """A guess from the separator, for when `mark` is not known."""
    points_are_decimal: bool = False
    """So in formats that store numbers as numbers, whatever marks their text cells use."""
    date_format: str = ""
    last_year: int | None = None
    na: tuple[str, ...] | None = None
    """None if codes for missing values are to be guessed."""
    categories: frozenset[str] = frozenset()
    row_numbers: Ints | None = None
    """None when they are simply 1, 2, 3..."""

    @cached_property
    def na_texts(self) -> set[str]:
        return {as_number_text(text).casefold() for text in self.na or ()}

    def is_given_na(self, text: str) -> bool:
        return bool(self.na) and as_number_text(text).casefold() in self.na_texts

    def without_missing(self, cells: AnyCells) -> AnyCells:
        filled = cells.without_missing()
        return filled.without(self.is_given_na) if self.na else filled


def span(values: Floats) -> tuple[float, float]:
    """The least and greatest value; NaN if there is none."""
    return float(np.fmin.reduce(values, initial=np.nan)), float(np.fmax.reduce(values, initial=np.nan))


def infer_columns(named: dict[str, Cells], context: TableContext) -> tuple[list[Column], TableContext]:
    """The context comes back with the decimal mark, if the columns agree on one."""
    filled = {name: context.without_missing(cells) for name, cells in named.items()}
    numbers = {name: _numbers_in(cells) for name, cells in filled.items() if name not in context.categories}
    marks = {found.mark for found in numbers.values() if found}
    marks |= {cells.mark for cells in filled.values() if isinstance(cells, NumberCells)}
    if not context.mark and len(shown := marks - {""}) == 1:
        context = replace(context, mark=shown.pop())
    columns = []
    for name, cells in named.items():
        checkpoint()
        column = _value_column(name, filled[name], numbers[name], context) if name in numbers else None
        if column is None or _holds_codes(column):
            as_number = column and _finished(column, context)
            column = replace(
                _text_column(name, cells, context, name not in numbers or bool(column)), as_number=as_number
            )
        else:
            column = _finished(column, context)
        columns.append(column if column.cells is cells else replace(column, cells=cells))
    return columns, context


def _numbers_in(cells: Cells) -> Numbers | None:
    """On one scale. None for plain numbers, and where a sample shows that there are hardly any."""
    if isinstance(cells, NumberCells):
        if cells.kind != "duration":
            return None
    elif 5 * sum(map(bool, map(read_number_or_bound, cells.sample))) < len(cells.sample):
        return None
    return cells.numbers.in_units(cells.numbers.own_units)


def _value_column(name: str, cells: Cells, numbers: Numbers | None, context: TableContext) -> Column | None:
    """As dates or numbers, if it is mainly those."""
    if _may_be_dates(name, cells, context):
        is_compact = isinstance(cells, NumberCells) and cells.kind == "number"
        dated = date_column(name, cells, replace(context, date_format=context.date_format or COMPACT * is_compact))
        if dated and (not dated.words if is_compact else _values_prevail(dated)):
            return dated
    if isinstance(cells, TextCells) and numbers is None:
        return None
    column = number_column(name, cells, numbers, context)
    return column if _values_prevail(column) else None


def number_column(name: str, cells: Cells, numbers: Numbers | None, context: TableContext) -> Column:
    """`numbers` are the cells on one scale, unless they are plain numbers. Any other text goes into `words`."""
    if isinstance(cells, NumberCells):
        values, units = (numbers.with_mark("."), numbers.units) if numbers else (cells.values, ())
        reading = "decimal comma" if cells.mark == "," else _unit_reading(units)
        spelling = cells.mark or context.mark
        return Column(name, "number", cells, values, (), spelling, reading, words=cells.words, units=units)
    numbers = numbers or cells.numbers
    disputed = [cells.texts[place] for place in numbers.disputed[:1]]
    stored = context.points_are_decimal and disputed and "." in disputed[0]
    known = numbers.mark or ("." if stored else context.mark)
    mark = known or (context.likely_mark if disputed and "," in disputed[0] else "") or "."
    values = numbers.with_mark(mark)
    notes: tuple[Note, ...] = ()
    if disputed and not known and ("," in disputed[0] or context.likely_mark == ","):
        other = "." if mark == "," else ","
        message = f"In {name!r}, {disputed[0]} was read as {values[numbers.disputed[0]]:g}."
        notes = (Note("ambiguous-number", f"{message} If that is wrong, give --decimal {other!r}.", "warning"),)
    read = " ".join(filter(read_number_or_bound, cells.sample))
    ways = {
        "decimal comma": mark == "," and "," in read,
        "thousands marks": re.search(rf"\d[{'.' if mark == ',' else ','}'’_\xa0\u202f]\d{{3}}", read),
        _unit_reading(numbers.units): numbers.units,
    }
    reading = ", ".join(way for way, applies in ways.items() if applies)
    words = _words(cells, np.isnan(values) | numbers.is_bound)
    column = Column(name, "number", cells, cells.per_row(values), (), mark if disputed else known, reading)
    return replace(column, notes=notes, words=words, units=numbers.units)


def _unit_reading(units: tuple[str, ...]) -> str:
    if not units:
        return ""
    base, *others = ("hours" if unit in CLOCKS else unit for unit in units if unit != M_SS)
    words = [f"in {base}"] * bool(base) + [f"from {', '.join(others)}"] * bool(others)
    return " ".join(words) + (" (58:30 is m:ss)" if M_SS in units else "")


def date_column(name: str, cells: Cells, context: TableContext) -> Column | None:
    if isinstance(cells, NumberCells) and cells.kind == "date":
        return Column(name, "date", cells, cells.values, (), ISO, "in days", utc_offsets=cells.utc_offsets)
    cells = cells.as_text() if isinstance(cells, NumberCells) else cells
    if not (dates := read_dates(cells.texts, cells.sample, cells.judged, context.date_format, context.last_year)):
        return None
    reading = "in days" if dates.format == ISO else f"{dates.format}, in days"
    either = f"day and month could be either way round; give --date-format {dates.format} or {dates.alternative}"
    offsets = utc_offsets(cells.texts, cells.sample)
    column = Column(
        name,
        "date",
        cells,
        cells.per_row(dates.days),
        spelling=dates.format,
        reading=reading,
        ambiguity=either if dates.alternative else "",
        words=_words(cells, np.isnan(dates.days)),
        utc_offsets=None if offsets is None else cells.per_row(offsets),
    )
    if "%y" not in dates.format or column.is_empty or context.last_year:
        return column
    first, last = year_of(np.array(column.span))
    return column.described("", Note("century", f"In {name!r}, two-digit years were read as {first} to {last}."))


def category_column(name: str, cells: Cells, context: TableContext) -> Column:
    texts = cells.as_text().without(context.is_given_na)
    code = _na_code(texts.texts)
    named, merged = read_levels(texts.without(lambda text: text != code and is_missing(text)))
    levels = tuple(alphabetical(named.texts))
    places = {level: place for place, level in enumerate(levels)}
    notes = []
    if pairs := listed([f"{quoted(text)} as {quoted(level)}" for text, level in merged], 3):
        notes.append(Note("merged-levels", f"In {name!r}, read {pairs}."))
    if code:
        notes.append(
            Note("na-level", f"In {name!r}, {code} is a level like the other codes. If not, give --na {code}.")
        )
    if totals := listed([quoted(level) for level in levels if _SUBTOTAL.fullmatch(level)], 3):
        advice = "If such rows sum up others, give them to --drop-rows."
        notes.append(Note("subtotals", f"{name!r} has the level {totals}. {advice}"))
    values = named.per_row(np.array([places[text] for text in named.texts], float))
    return Column(name, "category", cells, values, levels, notes=tuple(notes))


def _na_code(texts: Sequence[str]) -> str:
    """NA among codes such as EU and AS is North America, and Na among K and Ca is sodium."""
    code = next((text for text in ("NA", "Na", "na") if text in texts), "")
    others = [text for text in texts if not is_missing(text)] if code else []
    are_codes = all(re.fullmatch("[A-Z]{1,5}|[A-Za-z]{1,2}", text) for text in others)
    return code if are_codes and any(len(text) == 2 and text.lower() != "no" for text in others) else ""


def _text_column(name: str, cells: Cells, context: TableContext, is_category: bool) -> Column:
    """A category if its values repeat."""
    texts = cells.as_text()
    if is_category or len(texts.texts) <= MOST_LEVELS:
        category = category_column(name, texts, context)
        levels, filled = len(category.levels), cells.rows - category.missing
        never_repeats = levels == filled and (levels > 2 or category.missing)
        if is_category or (not never_repeats and levels <= max(10, filled / 2)):
            return category
    texts = context.without_missing(texts)
    return Column(name, "text", cells, texts.per_row(np.arange(len(texts.texts), dtype=float)), tuple(texts.texts))


def _may_be_dates(name: str, cells: Cells, context: TableContext) -> bool:
    """A number such as 20240131 is a date only if its name or --date-format says so."""
    if isinstance(cells, TextCells):
        return bool(cells.texts)
    if cells.kind != "number":
        return cells.kind == "date"
    start = cells.values[:100][~np.isnan(cells.values[:100])]
    if not len(start) or (start % 1).any():
        return False
    if re.fullmatch("(%[Yymd]){2,3}", context.date_format):
        return bool(start.min() >= 10_000)
    return bool(_DATE_NAME.search(name) and start.min() >= 1800_00_00 and start.max() < 2200_00_00)


def _words(cells: TextCells, is_word: Bools) -> TextCells | None:
    return cells.only(is_word).as_text() if is_word.any() else None


def _plain_values(column: Column) -> Floats:
    """Without the bounds."""
    is_plain = ~np.isnan(column.values)
    return column.values[is_plain & (column.words.codes < 0) if column.words else is_plain]


def _values_prevail(column: Column) -> bool:
    """Whether the words are exceptions among numbers or dates, rather than a sign of another kind of column."""
    if not column.words:
        return True
    unread = column.words.take(np.isnan(column.values))
    words, cells, values = len(unread.texts), int(unread.counts.sum()), column.values[~np.isnan(column.values)]
    if not len(_plain_values(column)) and column.distinct <= FEW_VALUES:
        return False
    if words > FEW_VALUES:
        return len(values) >= 4 * cells or (float(np.median(unread.counts)) > 2 and column.distinct > 4 * words)
    return len(values) > cells or column.distinct > 2 * words or column.distinct == len(values) >= cells


def _holds_codes(column: Column) -> bool:
    """Whether its numbers are labels: few and beside words that recur, or padded with zeros like a postcode."""
    if column.kind != "number":
        return False
    if isinstance(cells := column.cells, TextCells) and _are_padded(cells):
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column.name).lower()
        return not _CALENDAR_NAME.search(spaced)
    if not column.words:
        return False
    words = read_levels(column.words)[0]
    # A dash or a spreadsheet's #DIV/0! stands for a number, and is no label.
    if not any(n > 1 and re.match(r"(?!#).*\w", text) for text, n in zip(words.texts, words.counts, strict=True)):
        return False
    values = _plain_values(column)
    count, whole = len(np.unique(values)), not (values % 1).any()
    if count <= FEW_VALUES:
        return len(values) > count if whole else len(values) >= 2 * count
    return whole and count <= FEW_WHOLE_VALUES and len(values) >= 4 * count


def _are_padded(cells: TextCells) -> bool:
    """Whole numbers of one width, some with a zero in front, that repeat."""
    if len(cells.texts) > min(MOST_LEVELS, cells.counts.sum() / 2):
        return False
    digits = [text for text in cells.texts if text.isdecimal()]
    is_uniform = len(set(map(len, digits))) == 1 and 2 * len(digits) > len(cells.texts)
    return is_uniform and any(re.match(r"0\d", text) for text in digits)


def _finished(column: Column, context: TableContext) -> Column:
    column = without_values(column, given_na_values(column, context))
    if context.na is None and (sentinels := find_sentinels(column)):
        column = _without_sentinels(column, sentinels)
    return _with_recurring_words(column, column.words, context) if column.words else column


def given_na_values(column: Column, context: TableContext) -> list[float]:
    """So that --na -999 also covers -999,0 and -999 kg."""
    return [float(text) for text in context.na or () if column.kind == "number" and PLAIN["."].fullmatch(text)]


def without_values(column: Column, values: Sequence[float]) -> Column:
    if not values:
        return column
    return replace(column, values=np.where(np.isin(column.values, values), np.nan, column.values))


def find_sentinels(column: Column) -> tuple[float, ...]:
    """Repeated values at either end that have the shape of a code, such as -999, and lie far from the rest."""
    if column.is_empty or not any(_is_code(end, column) for end in column.span):
        return ()
    # What is not far from a sample is not far from the whole, which saves sorting a long column.
    sample = np.concatenate([column.values[:: 1 + len(column.values) // 2_000], column.span, column.span])
    is_mostly_codes = len(np.unique(sample)) < FEW_VALUES
    return _far_codes(column.values, column) if is_mostly_codes or _far_codes(sample, column) else ()


def _far_codes(cells: Floats, column: Column) -> tuple[float, ...]:
    values, counts = np.unique(cells[~np.isnan(cells)], return_counts=True)
    low = next((place for place, value in enumerate(values) if not _is_code(value, column)), len(values))
    high = next((place for place in range(len(values), low, -1) if not _is_code(values[place - 1], column)), low)
    rest = values[low:high]
    # Among prices such as 199 and 499, 999 is one more price.
    if len(rest) < 2 or 2 * sum(number_text(value).endswith("9") for value in rest[-20:]) > len(rest[-20:]):
        return ()
    found: list[float] = []
    for nearest, outwards in ((rest[0], range(low - 1, -1, -1)), (rest[-1], range(high, len(values)))):
        for start, place in enumerate(outwards):
            if _is_far(float(values[place]), float(nearest), float(rest[-1]) - float(rest[0]), column):
                beyond = list(outwards[start:])
                found += values[beyond].tolist() if counts[beyond].max() > 1 else []
                break
            nearest = values[place]
    return tuple(sorted(found))


def _is_code(value: float, column: Column) -> bool:
    if column.kind == "date":
        return date_text(value // 1) in _DATE_SENTINELS
    return bool(_SENTINEL.fullmatch(number_text(value)))


def _is_far(code: float, nearest: float, extent: float, column: Column) -> bool:
    """`nearest` is the closest ordinary value, and `extent` the range of them all."""
    gap = abs(code - nearest)
    if column.kind == "date":
        return gap > max(extent, 3_650)
    if code <= -99:
        return nearest > code / 10 or gap > max(extent, -code) / 2
    if code < 0 and nearest >= 10:
        return gap > extent / 4
    return gap > extent * (1 if abs(code) >= 100 else 2) and gap > max(abs(nearest) / 2, 5)


def _without_sentinels(column: Column, sentinels: tuple[float, ...]) -> Column:
    count = counted(int(np.isin(column.values, sentinels).sum()), "cell")
    shown = listed([(date_text if column.kind == "date" else number_text)(value) for value in sentinels])
    message = f"In {column.name!r}, took as missing {count} far from the other values: {shown}."
    note = warning("sentinel", f"{message} If that is wrong, give --na none.", na=("none",))
    return replace(without_values(column, sentinels), sentinels=sentinels).described(f"{shown} taken as missing", note)


def _with_recurring_words(column: Column, words: TextCells, context: TableContext) -> Column:
    """Words and bounds that recur are kept. The others are strays."""
    words = read_levels(words)[0]
    bounds = [read_bound(text) if column.kind == "number" else None for text in words.texts]
    sides = [bound.relation if bound else "" for bound in bounds]
    kinds, cells = Counter(sides), Counter[str]()
    for side, count in zip(sides, words.counts.tolist(), strict=True):
        cells[side[:1]] += count
    kept = words.renamed(
        "" if (cells[side[:1]] if side else count) < 2 else side if side and kinds[side] > MOST_BOUNDS else text
        for text, side, count in zip(words.texts, sides, words.counts, strict=True)
    )
    strays = Strays()
    column = strays.remove(column, (words.codes >= 0) & (kept.codes < 0), context.row_numbers)
    if strays.count:
        column = column.described(f"{counted(strays.count, 'cell')} unreadable", strays.note(column.name, column.kind))
    if not kept.texts:
        return replace(column, words=None)
    shown = listed([quoted(text) for text in alphabetical(kept.texts)], 3)
    notes = []
    if bare := listed(list(filter(PLAIN["."].fullmatch, kept.texts)), 3) if column.units else "":
        message = f"In {column.name!r}, numbers with no unit could be on any scale, and were taken as missing: {bare}."
        notes.append(warning("unit", f"{message} Write them like the others."))
    return replace(column, words=kept).described(f"with {shown}", *notes)


@dataclass
class Strays:
    """The cells of one column that were taken as missing because they could not be read."""

    count: int = 0
    rows: int = 0
    first: list[str] = field(default_factory=list)

    def remove(self, column: Column, is_stray: Bools, row_numbers: Ints | None) -> Column:
        rows = np.flatnonzero(is_stray)
        self.count, self.rows = self.count + len(rows), self.rows + len(is_stray)
        for row in rows[: 3 - len(self.first)].tolist():
            number = row + 1 if row_numbers is None else row_numbers[row]
            self.first.append(f"{quoted(column.cells.text(row))} in row {number}")
        return replace(column, values=np.where(is_stray, np.nan, column.values)) if len(rows) else column

    def note(self, name: str, kind: str) -> Note:
        count, shown = counted(self.count, "cell"), listed(self.first, 3, self.count)
        message = f"In {name!r}, took as missing {count} with no {kind}: {shown}."
        return Note("stray-values", message, "warning" if 100 * self.count >= self.rows else "info")
