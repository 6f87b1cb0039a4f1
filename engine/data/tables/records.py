"""Formats that name their own columns, JSON and Parquet, as CSV."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any

from engine.data.tables.files import InputFile, TextFile, as_csv, require_rows
from engine.messages import InputError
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


def read_parquet(source: InputFile) -> TextFile:
    try:
        import pyarrow
        import pyarrow.csv
        import pyarrow.parquet
    except ImportError:
        raise InputError('Parquet needs pyarrow. Run pip install ".[parquet]" in your clone of regtui.') from None

    @contextmanager
    def opened() -> Iterator[Any]:
        with source.open() as stream:
            try:
                yield pyarrow.parquet.ParquetFile(stream)
            except (pyarrow.ArrowException, UnicodeError) as error:
                raise InputError(f"Cannot read {source.name} as Parquet: {error}") from None

    with opened() as file:
        rows = file.metadata.num_rows
        names = [field.name for field in file.schema_arrow if not pyarrow.types.is_nested(field.type)]
    require_rows(rows, len(names))
    names.sort(key=lambda name: not name.startswith(_STORED_INDEX))

    def blocks() -> Iterator[str]:
        yield as_csv([["" if name.startswith(_STORED_INDEX) else name for name in names]])
        with opened() as file:
            for batch in file.iter_batches(1 + 100_000 // (len(names) + 1), columns=names, use_threads=False):
                out = io.BytesIO()
                pyarrow.csv.write_csv(batch.select(names), out, pyarrow.csv.WriteOptions(include_header=False))
                yield out.getvalue().decode(errors="replace").replace("\r", " ").replace("\0", "")

    return TextFile(blocks, rows + 1, has_header=True)
