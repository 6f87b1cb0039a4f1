"""Which rows are being studied. Fields are named after their flags."""

from dataclasses import dataclass, fields, replace
from typing import Any, TypeVar

from engine.data.dataset import Data
from engine.data.loading import Table, column_names, read_table, read_test_table, select
from engine.data.problems import problem
from engine.data.samples import SAMPLES, sample_table
from engine.data.tables.options import ReadOptions, Selection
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
    test: str | None = None

    encoding: str | None = None
    sep: str | None = None
    skip: int | None = None
    header: bool | None = None
    decimal: str | None = None
    date_format: str | None = None
    sheet: str | None = None
    category: tuple[str, ...] = ()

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
        return [path for path in (self.path, self.test) if path is not None]

    def opened(self, features: str | None = None) -> "Source":
        """With its files read. `features` is the flag's text, which only the table's own names can split safely."""
        if self.problem:
            return self
        if self.path == self.test == "-":
            raise InputError("Standard input can be read only once. Give --test a file.")
        reading = self.options(ReadOptions)
        table = sample_table(self.sample) if self.sample else read_table(self.path or "", reading)
        changes: dict[str, Any] = {"features": column_names(features, table.names)} if features is not None else {}
        test_table = None if self.test is None else read_test_table(self.test, reading)
        return replace(self, table=table, test_table=test_table, **changes)


def draw_rows(source: Source, seed: int) -> Data:
    if source.table is None:
        return problem(source.problem or "sine", source.rows, source.noise, seed)
    return select(source.table, source.selection, source.test_table)
