"""A file that has been read."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np

from engine.arrays import Ints
from engine.data.names import column_names, find_name
from engine.data.subsample import Subsample
from engine.messages import Note, counted

if TYPE_CHECKING:
    from engine.data.tables.columns import Column, Kind, TableContext
    from engine.data.tables.files import InputFile
    from engine.data.tables.parsing import Parser


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    columns: tuple[Column, ...]
    notes: tuple[Note, ...]
    """About the rows. Each column carries its own."""
    source: InputFile
    context: TableContext
    header: list[str] | None
    """The names as they were written, those of empty columns included."""
    parser: Parser | None
    """None for a format that stores its columns' types."""
    sample: Subsample | None = None
    """If the file was long, and only the rows that this sample may need were kept."""

    @property
    def rows(self) -> int:
        return len(self.columns[0].values)

    @property
    def row_numbers(self) -> Ints:
        """From 1. They have gaps where subtotals or other rows were left out."""
        return np.arange(1, self.rows + 1) if self.context.row_numbers is None else self.context.row_numbers

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    def column(self, name: str) -> Column:
        return self.columns[find_name(name, self.names)]

    def columns_named(self, texts: tuple[str, ...]) -> list[Column]:
        """From a flag's values, which may be lists with commas."""
        return list(dict.fromkeys(map(self.column, column_names(texts, self.names))))

    def __repr__(self) -> str:
        return f"<Table: {self.name}, {counted(self.rows, 'row')}, {counted(len(self.columns), 'column')}>"


Role = Literal["target", "feature", "group", "time", "left out"]


@dataclass(frozen=True)
class ColumnReport:
    name: str
    kind: Kind
    role: Role
    reason: str
    """Why it is left out, or how it was read."""
    missing: int
    distinct: int
    histogram: tuple[int, ...]
    """Counts in equal steps from the least value to the greatest, or of a category's first levels."""
    summary: str
