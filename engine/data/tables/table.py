"""A file that has been read."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from engine.data.tables.names import column_names, find_name
from engine.messages import Note, counted

if TYPE_CHECKING:
    from engine.data.tables.columns import Column, Habits
    from engine.data.tables.options import ReadOptions
    from engine.data.tables.parsing import Parser
    from engine.data.tables.source import Source


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    columns: tuple[Column, ...]
    notes: tuple[Note, ...]
    """About the rows. Each column carries its own."""
    source: Source
    options: ReadOptions
    habits: Habits
    parser: Parser
    """Gives the cells again, as they were written."""

    @property
    def rows(self) -> int:
        return len(self.columns[0].values)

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
