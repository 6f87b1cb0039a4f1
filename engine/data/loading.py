"""Opening users' tables. The readers are slow to import, so each function imports what it needs."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import TextIO

from engine.arrays import Floats
from engine.data.dataset import Data
from engine.data.feature import Feature
from engine.data.tables.names import column_names, find_name
from engine.data.tables.options import ReadOptions, Selection
from engine.data.tables.reports import ColumnReport, report_columns
from engine.data.tables.table import Table
from engine.messages import Note

__all__ = [
    "ColumnReport",
    "ReadOptions",
    "Selection",
    "Table",
    "column_names",
    "describe",
    "find_name",
    "load",
    "pandas_call",
    "read_table",
    "read_test_table",
    "select",
    "write_predictions",
]

_AS_FOUND = ReadOptions()
_EVERYTHING = Selection()


def read_table(source: str | Path | bytes, options: ReadOptions = _AS_FOUND) -> Table:
    """From a path, "-" for standard input, or the content itself."""
    from engine.data.tables.reading import read

    return read(source, options)


def read_test_table(source: str | Path | bytes, options: ReadOptions = _AS_FOUND) -> Table:
    """With the training file's options, less the categories: `select` takes those from the training table."""
    return read_table(source, replace(options, category=()))


def select(table: Table, selection: Selection = _EVERYTHING, test: Table | None = None) -> Data:
    from engine.data.tables.selecting import select_data

    return select_data(table, selection, test)


def describe(table: Table, selection: Selection = _EVERYTHING) -> list[ColumnReport]:
    """Works even for a table that `select` refuses."""
    from engine.data.tables.roles import assign_roles

    return report_columns(table.columns, assign_roles(table, selection))


def load(
    source: str | Path | bytes,
    *,
    target: str | None = None,
    features: str | Iterable[str] | None = None,
    test: str | Path | bytes | None = None,
    missing: str = "fill",
    group: str | None = None,
    time: str | None = None,
    encoding: str | None = None,
    sep: str | None = None,
    skip: int | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    date_format: str | None = None,
    sheet: str | int | None = None,
    category: str | Iterable[str] = (),
) -> Data:
    """A file's rows, ready for a model. The keywords are the command line's flags."""
    categories = (category,) if isinstance(category, str) else tuple(category)
    options = ReadOptions(encoding, sep, skip, header, decimal, date_format, sheet, categories)
    table = read_table(source, options)
    chosen = None if features is None else column_names(features, table.names)
    selection = Selection(target, chosen, missing, group, time)
    return select(table, selection, None if test is None else read_test_table(test, options))


def write_predictions(
    source: str | Path | bytes,
    options: ReadOptions,
    features: tuple[Feature, ...],
    evaluate: Callable[[Floats], Floats],
    out: TextIO,
) -> tuple[Note, ...]:
    """Write the file's rows as CSV, each with its prediction. Nothing is written if the file is refused."""
    from engine.data.tables.predictions import write_table
    from engine.data.tables.reading import read

    return write_table(read(source, options, [feature.name for feature in features]), features, evaluate, out)


def pandas_call(table: Table) -> str | None:
    """Source of a `pd.read_csv` expression with the table's columns and values, if the file is plain enough."""
    from engine.data.tables.script import read_csv_source

    return read_csv_source(table)
