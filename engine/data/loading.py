"""Opening users' tables. The readers are slow to import, so each function imports what it needs."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine.data.dataset import Data
from engine.data.feature import Feature
from engine.data.names import column_names, find_name
from engine.data.problems import ROWS
from engine.data.subsample import Subsample
from engine.data.tables.files import file_named, open_file
from engine.data.tables.options import ReadOptions, Selection, split_keywords
from engine.data.tables.table import ColumnReport, Table
from engine.data.writing import write_csv, write_table
from engine.params import SEED

if TYPE_CHECKING:
    from engine.data.tables.streaming import NewRows

__all__ = [
    "ColumnReport",
    "ReadOptions",
    "Selection",
    "Subsample",
    "Table",
    "column_names",
    "describe",
    "file_named",
    "find_name",
    "load",
    "pandas_call",
    "read_rows",
    "read_table",
    "read_test_table",
    "reread",
    "select",
    "subsample",
    "write_csv",
    "write_table",
]

_AS_FOUND = ReadOptions()
_EVERYTHING = Selection()


def subsample(rows: int | None, seed: int = 0) -> Subsample | None:
    return None if rows is None else Subsample(ROWS.check(rows), SEED.check(seed))


def read_table(source: str | Path | bytes, options: ReadOptions = _AS_FOUND, sample: Subsample | None = None) -> Table:
    """From a path, "-" for standard input, or the content itself."""
    from engine.data.tables.reading import read

    return read(open_file(source, is_limited=not sample), options, sample)


def reread(table: Table, options: ReadOptions) -> Table:
    """The same bytes with other options, even if they came from standard input."""
    from engine.data.tables.reading import read

    return replace(read(table.source, options, table.sample), name=table.name)


def read_test_table(source: str | Path | bytes, options: ReadOptions = _AS_FOUND) -> Table:
    """With the training file's options, less the categories: `select` takes those from the training table."""
    return read_table(source, replace(options, category=()))


def select(table: Table, selection: Selection = _EVERYTHING, test: Table | None = None) -> Data:
    from engine.data.selecting import select_data

    return select_data(table, selection, test)


def describe(table: Table, selection: Selection = _EVERYTHING) -> list[ColumnReport]:
    """Works even for a table that `select` refuses."""
    from engine.data.tables.roles import assign_roles, report_columns

    return report_columns(assign_roles(table, selection))


def load(
    source: str | Path | bytes,
    *,
    test: str | Path | bytes | None = None,
    rows: int | None = None,
    seed: int = 0,
    **keywords: Any,
) -> Data:
    """A file's rows, ready for a model. The keywords are the command line's flags."""
    options, selection = split_keywords(keywords)
    table = read_table(source, options, sample := subsample(rows, seed))
    return select(table, selection, None if test is None else read_test_table(test, options)).sampled(sample)


def read_rows(
    source: str | Path | bytes,
    options: ReadOptions,
    features: tuple[Feature, ...],
    sample: Subsample | None = None,
    keeps_all: bool = True,
) -> "NewRows":
    """A file of any length, whose values for these features are read as they were in training."""
    from engine.data.tables.streaming import NewRows

    return NewRows(open_file(source, is_limited=False), options, features, sample, keeps_all)


def pandas_call(table: Table, needed: Collection[str] | None = None) -> str | None:
    """Source of a `pd.read_csv` expression with the table's columns and values, if the file is plain enough."""
    from engine.data.frames import read_csv_source

    return read_csv_source(table, table.names if needed is None else needed)
