"""What a column holds: numbers, dates, a category or free text."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from engine.arrays import Floats
from engine.data.tables.cells import Cells, NumberCells, TextCells, read_levels
from engine.data.tables.dates import COMPACT, ISO, read_dates
from engine.data.tables.numbers import Numbers, read_number, read_numbers
from engine.messages import Note, counted, listed, quoted

Kind = Literal["number", "date", "category", "text"]
MOST_LEVELS = 1_000
"""Beyond this a column is used as a category only when asked for."""
_SUBTOTAL = re.compile(r"(.* |sub-?)?totals?\W*", re.I)
_DATE_NAME = re.compile(r"date|datum|fecha|(?:^|[\W_])(?:day|dt|ymd)$", re.I)


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    kind: Kind
    cells: Cells
    values: Floats
    """Numbers, days or positions among the levels; NaN where missing."""
    levels: tuple[str, ...] = ()
    spelling: str = ""
    reading: str = ""
    """How it was read, in a few words, where that is not obvious."""
    ambiguity: str = ""
    """Why it cannot be used without a flag."""
    notes: tuple[Note, ...] = ()
    unnamed: bool = False
    """Whether there is a header, but no name for this column in it."""

    @cached_property
    def missing(self) -> int:
        return int(np.count_nonzero(np.isnan(self.values)))

    @property
    def is_empty(self) -> bool:
        return self.missing == len(self.values)

    @cached_property
    def distinct(self) -> int:
        ordered = np.sort(self.values)[: len(self.values) - self.missing]
        return int(np.count_nonzero(ordered[1:] != ordered[:-1])) + bool(len(ordered))


@dataclass(frozen=True)
class TableContext:
    """How to read what a column's own values leave open."""

    mark: str = ""
    date_format: str = ""
    likely_mark: str = ""
    """A guess from the separator, for when `mark` is not known."""
    points_are_decimal: bool = False
    """So in formats that store numbers as numbers, whatever marks their text cells use."""


def survey_numbers(cells: Cells) -> Numbers | None:
    """The cells read as numbers, unless they are that already or a sample shows it to be pointless."""
    if isinstance(cells, NumberCells) or 5 * sum(read_number(text) is not None for text in cells.sample) < len(
        cells.sample
    ):
        return None
    return read_numbers(cells.texts, cells.counts)


def read_column(name: str, cells: Cells, numbers: Numbers | None, context: TableContext) -> Column:
    if _may_be_dates(name, cells, context):
        compact = isinstance(cells, NumberCells) and not context.date_format
        dated = date_column(name, cells.as_text(), TableContext(date_format=COMPACT) if compact else context)
        if dated and _prevails(dated) and (isinstance(cells, TextCells) or not dated.notes):
            return dated
    if isinstance(cells, NumberCells):
        return number_column(name, cells, None, context)
    if numbers and _prevails(numbered := number_column(name, cells, numbers, context)):
        return numbered
    if len(cells.texts) <= MOST_LEVELS:
        category = category_column(name, cells)
        levels, filled = len(category.levels), cells.rows - category.missing
        never_repeats = levels == filled and (levels > 2 or category.missing)
        if not never_repeats and levels <= max(10, filled / 2):
            return category
    return Column(name, "text", cells, cells.per_row(np.arange(len(cells.texts), dtype=float)))


def number_column(name: str, cells: Cells, numbers: Numbers | None, context: TableContext) -> Column:
    if isinstance(cells, NumberCells):
        reading = "decimal comma" if cells.mark == "," else ""
        return _with_strays(Column(name, "number", cells, cells.values, (), cells.mark or context.mark, reading))
    numbers = numbers or read_numbers(cells.texts, cells.counts)
    disputed = [cells.texts[place] for place in numbers.disputed[:1]]
    stored = context.points_are_decimal and disputed and "." in disputed[0]
    known = numbers.mark or ("." if stored else context.mark)
    mark = known or (context.likely_mark if disputed and "," in disputed[0] else "") or "."
    values = numbers.by_mark[mark]
    notes: tuple[Note, ...] = ()
    if disputed and not known and ("," in disputed[0] or context.likely_mark == ","):
        other = "." if mark == "," else ","
        message = f"In {name!r}, {disputed[0]} was read as {values[numbers.disputed[0]]:g}."
        notes = (Note("ambiguous-number", f"{message} If that is wrong, give --decimal {other!r}."),)
    read = " ".join(text for text in cells.sample if read_number(text))
    ways = {
        "decimal comma": mark == "," and "," in read,
        "thousands marks": re.search(rf"\d[{'.' if mark == ',' else ','}'’_\xa0\u202f]\d{{3}}", read),
        f"in {numbers.unit}": numbers.unit,
    }
    reading = ", ".join(way for way, applies in ways.items() if applies)
    spelling = mark if disputed else known
    return _with_strays(Column(name, "number", cells, cells.per_row(values), (), spelling, reading, notes=notes))


def date_column(name: str, cells: TextCells, context: TableContext) -> Column | None:
    if not (dates := read_dates(cells.texts, cells.sample, context.date_format)):
        return None
    reading = "in days" if dates.format == ISO else f"{dates.format}, in days"
    either = f"day and month could be either way round; give --date-format {dates.format} or {dates.alternative}"
    ambiguity = either if dates.alternative else ""
    return _with_strays(Column(name, "date", cells, cells.per_row(dates.days), (), dates.format, reading, ambiguity))


def category_column(name: str, cells: Cells) -> Column:
    values, levels, merged = read_levels(cells.as_text())
    pairs = listed([f"{quoted(text)} as {quoted(level)}" for text, level in merged], 3)
    notes = [Note("merged-levels", f"In {name!r}, read {pairs}.")] if merged else []
    if totals := listed([quoted(level) for level in levels if _SUBTOTAL.fullmatch(level)], 3):
        notes.append(Note("subtotals", f"{name!r} has the level {totals}. If such rows sum up others, delete them."))
    return Column(name, "category", cells, values, levels, notes=tuple(notes))


def _may_be_dates(name: str, cells: Cells, context: TableContext) -> bool:
    """A number such as 20240131 is a date only if its name or --date-format says so."""
    if isinstance(cells, TextCells):
        return bool(cells.texts)
    start = cells.values[:100][~np.isnan(cells.values[:100])]
    if not len(start) or (start % 1).any():
        return False
    if re.fullmatch("(%[Yymd]){2,3}", context.date_format):
        return bool(start.min() >= 10_000)
    return bool(_DATE_NAME.search(name) and start.min() >= 1800_00_00 and start.max() < 2200_00_00)


def _stray_rows(column: Column) -> np.ndarray:
    if isinstance(column.cells, NumberCells):
        return np.array(list(column.cells.words), np.int64)
    return np.flatnonzero(np.isnan(column.values) & (column.cells.codes >= 0))


def _prevails(column: Column) -> bool:
    """Whether the cells that could not be read are strays, rather than a sign of another kind of column."""
    strays, read = _stray_rows(column), len(column.values) - column.missing
    words = len({column.cells.text(row) for row in strays[:1_000]})
    if words > 10:
        return read >= 4 * len(strays)
    return read > len(strays) or column.distinct > 2 * words or column.distinct == read >= len(strays)


def _with_strays(column: Column) -> Column:
    if not len(rows := _stray_rows(column)):
        return column
    shown = listed([f"{quoted(column.cells.text(row))} in row {row + 1}" for row in rows[:3]], 3, len(rows))
    count = counted(len(rows), "cell")
    message = f"In {column.name!r}, took as missing {count} with no {column.kind}: {shown}."
    reading = ", ".join(filter(None, (column.reading, f"{count} unreadable")))
    return replace(column, reading=reading, notes=(*column.notes, Note("stray-values", message)))


def span(values: Floats) -> tuple[float, float]:
    """The least and greatest value; NaN if there is none."""
    return float(np.fmin.reduce(values, initial=np.nan)), float(np.fmax.reduce(values, initial=np.nan))
