"""Which rows are being studied. Fields are named after their flags."""

from dataclasses import dataclass, fields, replace
from typing import TypeVar

from engine.data.dataset import Data
from engine.data.loading import (
    ReadOptions,
    Selection,
    Table,
    column_names,
    file_named,
    read_table,
    read_test_table,
    select,
)
from engine.data.problems import PROBLEMS, problem
from engine.data.samples import SAMPLES, sample_table
from engine.messages import InputError

Options = TypeVar("Options", ReadOptions, Selection)


@dataclass(frozen=True)
class Source:
    problem: str | None = None
    sample: str | None = None
    path: str | None = None
    rows: int | None = None
    noise: float | None = None

    target: str | None = None
    features: tuple[str, ...] | None = None
    missing: str = "fill"
    group: str | None = None
    time: str | None = None
    drop: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    drop_rows: tuple[int, ...] = ()
    test: str | None = None

    encoding: str | None = None
    sep: str | None = None
    skip: int | None = None
    header: bool | None = None
    decimal: str | None = None
    date_format: str | None = None
    sheet: str | None = None
    category: tuple[str, ...] = ()
    na: tuple[str, ...] | None = None

    table: Table | None = None
    test_table: Table | None = None

    def options(self, kind: type[Options]) -> Options:
        return kind(**{field.name: getattr(self, field.name) for field in fields(kind)})

    @property
    def selection(self) -> Selection:
        usual = SAMPLES[self.sample].target if self.sample else None
        return replace(self.options(Selection), target=self.target or usual)

    @property
    def files(self) -> list[str]:
        """What no output may replace. Standard input may have been redirected from a file."""
        given = [path for path in (self.path, self.test) if path is not None]
        return ["/dev/stdin" if path == "-" else str(file_named(path)) for path in given]

    def opened(self) -> "Source":
        """With its files read, and its features split into names, which only the table's own names can do safely."""
        if self.problem:
            return self
        if self.path == self.test == "-":
            raise InputError("Standard input can be read only once. Give --test a file.")
        reading = self.options(ReadOptions)
        table = sample_table(self.sample) if self.sample else read_table(self.path or "", reading)
        test_table = None if self.test is None else read_test_table(self.test, reading)
        features = None if self.features is None else column_names(self.features, table.names)
        return replace(self, table=table, test_table=test_table, features=features)

    def sized(self) -> "Source":
        """The same rows, with the number and noise that were left to the problem or the table written in."""
        if self.table is not None:
            return replace(self, rows=self.rows or self.table.rows)
        usual = PROBLEMS[self.problem or "sine"]
        return replace(self, rows=self.rows or usual.rows, noise=usual.noise if self.noise is None else self.noise)


def draw_rows(source: Source, seed: int) -> Data:
    if source.table is None:
        return problem(source.problem or "sine", source.rows, source.noise, seed)
    return select(source.table, source.selection, source.test_table)
