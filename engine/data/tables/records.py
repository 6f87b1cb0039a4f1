"""Formats that name their own columns, JSON, which becomes delimited text, and Parquet, which keeps its types."""

import json
import re
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from engine.data.names import tidy
from engine.data.tables.cells import Cells, NumberCells, TextCells, time_cells
from engine.data.tables.files import InputFile, TextFile, as_csv, require_rows, require_size
from engine.messages import InputError, Note, listed, quoted
from engine.work import checkpoint

_REMARK = re.compile(r"^(?://|#|```).*", re.M)
_JSON_START = re.compile(r'\s*(?:\[\s*)?\{\s*"')
_STORED_INDEX = "__index_level_"
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)
"""Numbers stay as they were written."""


def is_json(text: TextFile) -> bool:
    return bool(_JSON_START.match(_REMARK.sub("", next(iter(text.blocks()), "")[:10_000])))


def read_json(text: TextFile, name: str) -> TextFile:
    """JSON lines, a list of objects, or an object of columns. Nested keys are joined with dots."""
    names: dict[str, None] = {}
    batches: list[tuple[int, str]] = []
    rows = 0
    try:
        records = map(_flat, _records(text, name))
        while batch := list(islice(records, 2_000)):
            checkpoint()
            rows += len(batch)
            names.update((key, None) for record in batch for key in record)
            require_rows(rows, len(names))
            batches.append((len(names), as_csv([record.get(key) for key in names] for record in batch)))
    except RecursionError:
        raise InputError(f"{name} is nested too deeply to be a table.") from None
    # Keys that first appear late are empty in the rows before them.
    blocks = [as_csv([list(names)]), *(csv.replace("\n", "," * (len(names) - n) + "\n") for n, csv in batches)]
    return TextFile(lambda: blocks, rows + 1, has_header=True)


def _records(text: TextFile, name: str) -> Iterator[Any]:
    blocks = (_REMARK.sub("", block) for block in text.blocks())
    start = next(blocks)
    first, _, rest = start.strip().partition("\n")
    number = 0
    try:
        if rest and first.startswith("{") and first.rstrip().endswith("}"):
            for line in (line for block in chain([start], blocks) for line in block[:-1].split("\n")):
                number += 1
                if line.strip():
                    yield _DECODER.decode(line)
        else:
            yield from _document_records(_DECODER.decode("".join([start, *blocks])))
    except json.JSONDecodeError as error:
        raise InputError(f"Line {number or error.lineno:,} of {name} is not valid JSON: {error.msg}.") from None


def _document_records(document: Any) -> list[Any]:
    if isinstance(document, list):
        return document
    parts = list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        names = [str(name) for name in document["columns"]]
        return [dict(zip(names, row, strict=False)) if isinstance(row, list) else row for row in document["data"]]
    if tables := [part for part in parts if isinstance(part, list) and part and isinstance(part[0], dict)]:
        return max(tables, key=len)
    if all(isinstance(part, list | dict) and len(part) == len(parts[0]) for part in parts):
        columns = (part.values() if isinstance(part, dict) else part for part in parts)
        return [dict(zip(document, row, strict=True)) for row in zip(*columns, strict=True)]
    return [document]


def _flat(record: Any, prefix: str = "") -> dict[str, str | None]:
    if not isinstance(record, dict):
        raise InputError(f"Each JSON row must be an object of named values, not {str(record)[:40]}.")
    cells: dict[str, str | None] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            cells.update(_flat(value, f"{prefix}{key}."))
        else:
            cells[prefix + key] = None if value is None else str(value).replace("\n", " ")
    return cells


class StoredTable(NamedTuple):
    header: list[str]
    cells: list[Cells]
    notes: tuple[Note, ...]
    written: Callable[[], Iterator[list[list[str]]]]


def read_parquet(source: InputFile, legacy: bool) -> StoredTable:
    """With `legacy`, durations are raw ticks, as a model in format 1 saw them."""
    try:
        import pyarrow
    except ImportError:
        raise InputError('Parquet needs pyarrow. Run pip install ".[parquet]" in your clone of regtui.') from None

    table, skipped = _flat_columns(source)
    places, cells = [], []
    for place in sorted(range(table.num_columns), key=lambda p: not table.column_names[p].startswith(_STORED_INDEX)):
        checkpoint()
        try:
            cells.append(_arrow_cells(table.column(place), legacy))
            places.append(place)
        except (pyarrow.ArrowException, UnicodeError):
            skipped.append(table.column_names[place])
    if not cells:
        raise InputError(f"{source.name} has no column of numbers, dates or text.")
    message = f"Left out {listed([quoted(name) for name in skipped])}: nested, or of a type that cannot be read."
    header = [tidy(table.column_names[place]) for place in places]

    def written() -> Iterator[list[list[str]]]:
        for batch in _flat_columns(source)[0].select(places).to_batches(1 + 100_000 // len(places)):
            yield [_arrow_text(column).fill_null("").to_pylist() for column in batch.columns]

    header = ["" if name.startswith(_STORED_INDEX) else name for name in header]
    return StoredTable(header, cells, (Note("unreadable-columns", message),) if skipped else (), written)


def _flat_columns(source: InputFile) -> tuple[Any, list[str]]:
    """An Arrow table of the columns that are not nested, and the names of those that are."""
    import pyarrow.parquet

    with source.open() as stream:
        try:
            file = pyarrow.parquet.ParquetFile(stream)
            nested = [field.name for field in file.schema_arrow if pyarrow.types.is_nested(field.type)]
            flat = [name for name in file.schema_arrow.names if name not in nested]
            require_rows(file.metadata.num_rows, len(flat))
            require_size(sum(file.metadata.row_group(n).total_byte_size for n in range(file.num_row_groups)))
            # Repeated texts stay packed.
            packed = pyarrow.parquet.ParquetFile(stream, read_dictionary=list(range(file.metadata.num_columns)))
            table = packed.read(list(dict.fromkeys(flat)), use_threads=False)
            table.validate(full=True)
        except (pyarrow.ArrowException, UnicodeError) as error:
            raise InputError(f"Cannot read {source.name} as Parquet: {error}") from None
    return table.select([place for place, name in enumerate(table.column_names) if name in flat]), nested


def _arrow_cells(column: Any, legacy: bool) -> Cells:
    import pyarrow

    types, stored = pyarrow.types, column.type
    if types.is_duration(stored) and legacy:
        return _arrow_cells(column.cast("int64"), legacy)
    if types.is_timestamp(stored) or types.is_duration(stored):
        return time_cells(column.to_pandas())
    if types.is_date(stored):
        return time_cells(column.cast("timestamp[s]").to_pandas())
    if types.is_floating(stored) or types.is_decimal(stored) or types.is_integer(stored):
        # By way of its digits, so that a float32's 0.1 is the 0.1 of any other file.
        exact = column if stored == pyarrow.float64() or types.is_integer(stored) else column.cast("string")
        values = exact.cast("float64", safe=False).to_numpy()
        if not types.is_integer(stored) or not (np.abs(values) > 2**53).any():  # Codes that long differ only as text.
            return NumberCells(np.where(np.isinf(values), np.nan, values))
    if not types.is_dictionary(stored):
        column = _arrow_text(column).dictionary_encode()
    packed = column.unify_dictionaries().combine_chunks()
    texts = _arrow_text(packed.dictionary).fill_null("").to_pylist()
    cells = TextCells(packed.indices.cast("int32").fill_null(-1).to_numpy(), texts).renamed(map(str.strip, texts))
    return cells.only(cells.counts > 0)


def _arrow_text(column: Any) -> Any:
    import pyarrow

    if pyarrow.types.is_duration(column.type):
        hours = time_cells(column.to_pandas())
        texts = [hours.text(row) for row in range(hours.rows)]
    elif getattr(column.type, "extension_name", "") == "arrow.uuid":
        texts = [str(value or "") for value in column.to_pylist()]
    else:
        return column.cast("large_string")
    return pyarrow.chunked_array([texts], "large_string")
