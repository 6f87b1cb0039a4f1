"""The top of a table: titles and comments, the names of the columns, and rows of units."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from engine.data.names import tidy
from engine.data.tables.cells import is_missing
from engine.data.tables.dates import date_formats
from engine.data.tables.numbers import PLAIN, read_bound, read_number
from engine.messages import InputError, Note, counted, quoted

_UNIT = re.compile(
    r"[(\[].*[)\]]|[-%$€£]|°.?|.+/.+|[kcmµn]?(?:m[23²³]?|g|s|l|w|v|a|n|j|pa|hz|wh)|h|min|deg.?|ft|in|lbs?|mph|ppm|usd|eur"
    r"|gbp|count|units?|years|days|text|string|str|int(?:eger)?|float|double|numeric|number|continuous|discrete|\w*(?:met(?:er|re)|gram|second|dollar|pound)s",
    re.I,
)
_NO_HEADER = Note(
    "no-header", "The first row looks like data, so the columns are column1, column2... If it is not, give --header."
)
_NUMBERED_HEADER = Note("numbered-header", "The first row was taken to be names. If it is data, give --no-header.")
_ROW_NAMES = Note("row-names", "The header is one name short, so the first column is taken to be row names.")


def is_value(cell: str) -> bool:
    """A number or a date."""
    return len(cell) < 500 and bool(PLAIN["."].fullmatch(cell) or read_number(cell) or date_formats(cell))


def is_word(cell: str) -> bool:
    return any(map(str.isalpha, cell)) and not is_missing(cell) and not is_value(cell)


@dataclass(frozen=True)
class DataSample:
    """Some rows from well inside the table, all of its width."""

    rows: list[list[str]]

    @cached_property
    def value_columns(self) -> list[int]:
        """The columns of numbers or dates. A very wide table is judged by those at its two ends."""
        width = len(self.rows[0])
        places = sorted({*range(min(width, 30)), *range(max(0, width - 30), width)})
        filled = {place: [row[place] for row in self.rows[-20:] if not is_missing(row[place])] for place in places}
        return [place for place, cells in filled.items() if cells and 2 * sum(map(_is_measured, cells)) >= len(cells)]

    @property
    def has_row_names(self) -> bool:
        names = {row[0] for row in self.rows}
        if re.match(r"\d\d?:\d\d", self.rows[0][1]):  # A date and its time, split at the space.
            return False
        return len(names) == len(self.rows) and all(name.isdecimal() or not read_number(name) for name in names)

    def is_data(self, cells: list[str]) -> bool:
        values, judged = self._values(cells), self.value_columns
        words = sum(is_word(cells[place]) and not self._is_usual(cells, place) for place in judged)
        return values > words and 2 * values >= len(judged)

    def is_heading(self, cells: list[str]) -> bool:
        """Words where the rows have values. A title fills too few cells to count."""
        judged = [cells[place] for place in self.value_columns] or cells
        values = self._values(cells) if self.value_columns else sum(map(is_value, cells))
        words = sum(cell.isalpha() or not is_missing(cell) for cell in judged) - values
        named = not all(map(is_missing, judged)) and 2 * sum(map(bool, cells)) >= len(cells)
        return named and words >= max(1, values) and not self._recurs(cells)

    def names_every_value(self, cells: list[str]) -> bool:
        """Enough for a heading even if its other names are levels too, as "married" may be."""
        judged = self.value_columns
        return bool(judged) and not self._values(cells) and all(is_word(cells[place]) for place in judged)

    def is_annotation(self, cells: list[str]) -> bool:
        """Whether a row under the header gives units or the like, which only some columns may have."""
        worded = any(not is_missing(cells[place]) for place in self.value_columns)
        return worded and not self._values(cells) and not self._recurs(cells)

    def is_numbered_heading(self, cells: list[str]) -> bool:
        """Names that are themselves values: years, dates, wavelengths, or pandas' 0, 1, 2."""
        if self._recurs(cells):
            return False
        values = [cell for cell in cells if is_value(cell)]
        steps = _steps(values)
        in_order = bool(steps) and (min(steps) > 0 or max(steps) < 0)
        if any(is_word(cells[place]) for place in self.value_columns):
            return in_order or all(value.isdecimal() for value in values) or _are_periods(values)
        others = [[cell for cell in row if is_value(cell)] for row in self.rows[-5:] if row != cells]
        if len(values) < 2 or not others:
            return False
        if _are_periods(values):
            return not any(map(_are_periods, others)) and len(set(values)) == len(values)
        if values == [str(place) for place in range(len(values))] and not cells[0]:
            return True
        counts_up = len(values) > 2 and steps == {1} and values[0] == "0"
        evenly_spaced = len(values) > 4 and in_order and len(steps) == 1
        return (counts_up or evenly_spaced) and not any(len(_steps(row)) == 1 for row in others)

    def _values(self, cells: list[str]) -> int:
        """How many cells are like those below them. Above bare numbers, 10m and 25% are names."""
        return sum(
            (is_value(cells[place]) and (not _has_unit(cells[place]) or any(_has_unit(r[place]) for r in self.rows)))
            or self._is_usual(cells, place)
            for place in self.value_columns
        )

    def _is_usual(self, cells: list[str], place: int) -> bool:
        """Whether a word or bound among the values, such as ABSENT or <2, is found again below."""
        cell = cells[place]
        # A row that recurs whole may be a repeated header, unless it could not serve as names.
        could_be_names = is_word(cell) and cells.count(cell) == 1
        same = [row for row in self.rows if row[place] == cell]
        return not is_missing(cell) and any(row != cells or not could_be_names for row in same)

    def _recurs(self, cells: list[str]) -> bool:
        """Whether its text is found again in the same columns, as a category's would be."""
        others = [row for row in self.rows if row != cells]
        texts = [place for place, cell in enumerate(cells[:30]) if place not in self.value_columns and is_word(cell)]
        return bool(texts) and all(any(row[place] == cells[place] for row in others) for place in texts)


def _is_measured(cell: str) -> bool:
    return is_value(cell) or read_bound(cell) is not None


def _has_unit(cell: str) -> bool:
    return cell[-1:].isalpha() or cell.endswith("%")


def _steps(values: list[str]) -> set[float]:
    numbers = [number.with_point for value in values if (number := read_number(value))]
    return {round(after - before, 6) for before, after in pairwise(numbers)}


def _are_periods(values: list[str]) -> bool:
    return all(re.fullmatch(r"(19|20)\d\d", value) or date_formats(value) for value in values)


def choose_heading(stack: list[list[str]], may_be_prose: bool) -> int:
    """Of headings that follow one another, the one with the names: groups stand above it, and units below."""
    variety = [len({cell for cell in cells if cell and cell[-1] != ":" and not is_value(cell)}) for cells in stack]
    fullest = [place for place, count in enumerate(variety) if count == max(variety)]
    # A remark such as "Author,Ann" fills a row of a narrow table as well as the names do.
    if may_be_prose or len(stack[0]) == 2 or all(" " in cell for cell in stack[fullest[0]]):
        return next((place for place in reversed(fullest) if not _annotates(stack[place])), fullest[0])
    return fullest[0]


def _annotates(cells: list[str]) -> bool:
    """Units, types or descriptions."""
    return any(_UNIT.fullmatch(cell) for cell in cells) or sum(map(len, cells)) > 20 * len(cells)


class Row(NamedTuple):
    cells: list[str]
    line: int
    """The number of lines before it."""
    end: int
    """The number of lines up to its end."""


@dataclass(frozen=True)
class Header:
    names: list[str] | None
    lines: int
    notes: tuple[Note, ...]


def is_comment(cells: list[str], width: int) -> bool:
    """A full row that begins with #7 or #N/A is data."""
    return cells[0].startswith("#") and (len(cells) != width or cells[0][:2] in ("#", "# ", "##"))


def find_header(rows: list[Row], width: int, spaced: bool, has_header: bool | None, legacy: bool) -> Header:
    """`spaced` says that spaces separate the fields, so that any sentence splits into some number of them.

    With `legacy`, the columns get the names that a model in format 1 knows them by.
    """
    full = [row for row in rows if len(row.cells) == width]
    full = [row for row in full if not is_comment(row.cells, width)] or full
    sample = DataSample([row.cells for row in full[min(len(full) // 2, 100) :]])
    first = _first_data(full, sample)
    above = [row for row in rows if row.line < first.line]
    header = None if has_header is False else _header_row(above, first, sample, spaced, bool(has_header), legacy)
    if header is None:
        begins = next(row for row in full if row is first or 2 * sum(map(bool, row.cells)) > width)
        notes = _skipped([row for row in above if row.line < begins.line], "above the table")
        return Header(None, begins.line, notes if has_header is False else (*notes, _NO_HEADER))

    units = []
    for row in (row for row in above if row.line > header.line):
        if len(row.cells) != width or not sample.is_annotation(row.cells):
            break
        units.append(row)
    titles, end = [row for row in above if row.line < header.line], (header, *units)[-1].end
    names = _header_names(header.cells, width)
    if not legacy and not spaced:
        if titles and titles[-1].end == header.line and (joined := _joined(titles[-1].cells, names, width)):
            names, titles = joined, titles[:-1]
        elif units and (joined := _joined(names, units[0].cells, width)):
            names, units = joined, units[1:]
    notes = _skipped(titles, "above the table") + _skipped(units, "below the header")
    if len(names) == width - 1 and any(row[-1] for row in sample.rows):
        if not sample.has_row_names:
            raise _misfit(header, width)
        names, notes = ["", *names], (*notes, _ROW_NAMES)
    if len(names) > 1 and not has_header and all(map(is_value, names)):
        notes += (_NUMBERED_HEADER,)
    return Header(names + [""] * (width - len(names)), end, notes)


def _joined(upper: list[str], lower: list[str], width: int) -> list[str] | None:
    """Names from a row of groups and the row below it, where neither names every column by itself."""
    if max(len(upper), len(lower)) > width or upper[0].startswith("#") or any(cell.endswith(":") for cell in upper):
        return None
    upper, lower = ([tidy(cell) for cell in row] + [""] * (width - len(row)) for row in (upper, lower))
    lower = ["" if below == above else below for above, below in zip(upper, lower, strict=True)]
    used = [place for place in range(width) if upper[place] or lower[place]]
    is_enough = (len({row[place] for place in used} - {""}) == len(used) for row in (upper, lower))
    if len(set(upper) - {""}) < 2 or any(is_enough):
        return None
    # A group's name may stand over its first column only. The last group ends with the last name that needs it.
    repeats = Counter(lower)
    end = max(place for place in used if upper[place] or repeats[lower[place]] > 1)
    for place in range(1, end + 1):
        if not upper[place] and lower[place] and lower[place - 1]:
            upper[place] = upper[place - 1]
    names = [f"{above} {below}".strip() for above, below in zip(upper, lower, strict=True)]
    return names if len({names[place] for place in used}) == len(used) else None


def _header_names(cells: list[str], width: int) -> list[str]:
    names = [tidy(cell) for cell in _as_names(cells, width)]
    while len(names) > width and not names[-1]:
        names.pop()
    return names


def _first_data(full: list[Row], sample: DataSample) -> Row:
    """A line such as "Exported,2024-05-01" can pass for data, but not if a heading follows it."""
    for place, row in enumerate(full):
        if sample.is_data(row.cells):
            soon = full[place + 1 : place + 6]
            labelled = is_word(row.cells[0]) and (
                0 in sample.value_columns or row.cells[0].endswith(":") or not row.cells[-1]
            )
            if not labelled or not any(sample.is_heading(later.cells) for later in soon):
                return row
    return next((row for row in full if not sample.is_heading(row.cells) and all(row.cells)), full[-1])


def _header_row(
    above: list[Row], first: Row, sample: DataSample, spaced: bool, insist: bool, legacy: bool
) -> Row | None:
    width = len(first.cells)
    fitted = [(row, cells) for row in above if (cells := _fitted(row.cells, sample, spaced))]
    headings = [(row, cells) for row, cells in fitted if sample.is_heading(cells)]
    headings = headings or [(row, cells) for row, cells in fitted if sample.names_every_value(cells) and not legacy][:1]
    if not sample.value_columns:  # With nothing but text, only position tells a heading from data.
        headings = [pair for pair in headings if all(pair[1][1:])][:1] or headings[:1]
    plain = [pair for pair in headings if not pair[0].cells[0].startswith("#")]
    if stack := _last_stack(plain or headings):
        exact = [pair for pair in stack if len(pair[0].cells) == width] or stack
        return exact[choose_heading([cells for _, cells in exact], spaced or not plain)][0]
    if sample.is_numbered_heading(first.cells) or (
        not sample.value_columns and not above and sample.is_heading(first.cells)
    ):
        return first
    if above and above[-1].end == first.line and not above[-1].cells[0].startswith("#"):
        last = above[-1]
        if fitted and fitted[-1][0] is last and sample.is_numbered_heading(fitted[-1][1]):
            return last
        if len(last.cells) not in (1, width) and all(map(is_word, last.cells)):
            raise _misfit(last, width)
    return next((row for row, cells in fitted if all(cells[1:])), first) if insist else None


def _last_stack(headings: list[tuple[Row, list[str]]]) -> list[tuple[Row, list[str]]]:
    """The headings nearest to the data that have no other line between them."""
    start = max(len(headings) - 1, 0)
    while start and headings[start - 1][0].end == headings[start][0].line:
        start -= 1
    return headings[start:]


def _fitted(cells: list[str], sample: DataSample, spaced: bool) -> list[str] | None:
    """The cells that would stand above each column, if this row can be the header."""
    width = len(sample.rows[0])
    commented, cells = cells[0].startswith("#"), _as_names(cells, width)
    if not cells:
        return None
    used = max(place + 1 for row in sample.rows for place, cell in enumerate(row) if cell)
    if used <= len(cells) <= width:
        return cells + [""] * (width - len(cells))
    if len(cells) > width:
        return None if spaced or commented else cells[:width]
    is_title = width == 2 and (" " in cells[0] or not sample.has_row_names)
    return ["", *cells] if len(cells) == width - 1 and not commented and not is_title else None


def _as_names(cells: list[str], width: int) -> list[str]:
    """Without a leading #, unless that is itself a name; and with "time (s)" whole, if spaces divided it."""
    if cells[0].startswith("#") and (cells[0] != "#" or len(cells) != width):
        cells = [first, *cells[1:]] if (first := cells[0].lstrip("# ")) else cells[1:]
    joined = re.sub(r"\0(?=[(\[])", " ", "\0".join(cells)).split("\0")
    return joined if len(joined) == width else cells


def _skipped(rows: list[Row], where: str) -> tuple[Note, ...]:
    if not (rows := [row for row in rows if not row.cells[0].startswith("#")]):
        return ()
    start = quoted(" ".join(filter(None, rows[0].cells)))
    return (Note("skipped-lines", f"Skipped {counted(len(rows), 'line')} {where}: {start}."),)


def _misfit(header: Row, width: int) -> InputError:
    return InputError(
        f"Line {header.line + 1} has {counted(len(header.cells), 'name')}, but rows have {counted(width, 'field')}. "
        f"Check --sep, or give --skip {header.end} if that line is not the header."
    )
