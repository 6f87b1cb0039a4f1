"""Whether a row resembles the data below it, or a heading."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from engine.data.tables.cells import is_missing
from engine.data.tables.dates import date_formats
from engine.data.tables.numbers import read_number

_UNIT = re.compile(
    r"[(\[].*[)\]]|[-%$€£]|°.?|.+/.+|[kcmµn]?(?:m[23²³]?|g|s|l|w|v|a|n|j|pa|hz|wh)|h|min|deg.?|ft|in|lbs?|mph|ppm|usd|eur"
    r"|gbp|count|units?|years|days|text|string|str|int(?:eger)?|float|double|numeric|number|continuous|discrete|\w*(?:met(?:er|re)|gram|second|dollar|pound)s",
    re.I,
)


def is_value(cell: str) -> bool:
    """A number or a date."""
    return len(cell) < 500 and (read_number(cell) is not None or bool(date_formats(cell)))


def is_word(cell: str) -> bool:
    return any(map(str.isalpha, cell)) and not is_missing(cell) and not is_value(cell)


@dataclass(frozen=True)
class Body:
    """Some rows from well inside the table, all of its width."""

    rows: list[list[str]]

    @cached_property
    def valued(self) -> list[int]:
        """The columns of numbers or dates. A very wide table is judged by those at its two ends."""
        width = len(self.rows[0])
        places = sorted({*range(min(width, 30)), *range(max(0, width - 30), width)})
        filled = {place: [row[place] for row in self.rows[-20:] if not is_missing(row[place])] for place in places}
        return [place for place, cells in filled.items() if cells and 2 * sum(map(is_value, cells)) >= len(cells)]

    @property
    def has_row_names(self) -> bool:
        names = {row[0] for row in self.rows}
        if re.match(r"\d\d?:\d\d", self.rows[0][1]):  # A date and its time, split at the space.
            return False
        return len(names) == len(self.rows) and all(name.isdecimal() or not read_number(name) for name in names)

    def is_data(self, cells: list[str]) -> bool:
        values = self._values(cells)
        return values > sum(is_word(cells[place]) for place in self.valued) and 2 * values >= len(self.valued)

    def is_heading(self, cells: list[str]) -> bool:
        """Words where the rows have values. A title fills too few cells to count."""
        judged = [cells[place] for place in self.valued] or cells
        values = self._values(cells) if self.valued else sum(map(is_value, cells))
        words = sum(cell.isalpha() or not is_missing(cell) for cell in judged) - values
        named = not all(map(is_missing, judged)) and 2 * sum(map(bool, cells)) >= len(cells)
        return named and words >= max(1, values) and not self._recurs(cells)

    def is_annotation(self, cells: list[str]) -> bool:
        """Whether a row under the header gives units or the like, which only some columns may have."""
        worded = any(not is_missing(cells[place]) for place in self.valued)
        return worded and not self._values(cells) and not self._recurs(cells)

    def is_numbered_heading(self, cells: list[str]) -> bool:
        """Names that are themselves values: years, dates, wavelengths, or pandas' 0, 1, 2."""
        if self._recurs(cells):
            return False
        values = [cell for cell in cells if is_value(cell)]
        steps = _steps(values)
        in_order = bool(steps) and (min(steps) > 0 or max(steps) < 0)
        if any(is_word(cells[place]) for place in self.valued):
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
            is_value(cells[place]) and (not _has_unit(cells[place]) or any(_has_unit(row[place]) for row in self.rows))
            for place in self.valued
        )

    def _recurs(self, cells: list[str]) -> bool:
        """Whether its text is found again in the same columns, as a category's would be."""
        others = [row for row in self.rows if row != cells]
        texts = [place for place, cell in enumerate(cells[:30]) if place not in self.valued and is_word(cell)]
        return bool(texts) and all(any(row[place] == cells[place] for row in others) for place in texts)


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
