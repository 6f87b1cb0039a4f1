"""Formats that name their own columns, JSON, which becomes delimited text, and Parquet, which keeps its types."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any

import numpy as np

from engine.data.names import tidy
from engine.data.tables.cells import Cells, NumberCells, TextCells, time_cells
from engine.data.tables.files import AS_CSV, BLOCK, InputFile, TextFile, as_csv, require_rows, require_size
from engine.data.tables.header import is_value
from engine.data.tables.shapes import LONGEST, MANY_TEXTS, ByteTexts
from engine.data.tables.stored import RowFilter, StoredTable
from engine.machine import require_memory
from engine.messages import InputError, Note, listed, quoted
from engine.spool import SpooledList
from engine.work import checkpoint

_REMARK = re.compile(r"^(?://|#|```).*", re.M)
_JSON_START = re.compile(r'\s*(?:\[\s*)?\{\s*"')
_STORED_INDEX = "__index_level_"
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)
"""Numbers stay as they were written."""
BLOCK_CELLS = 250_000
PACKED_BYTES = 10_000_000
UNIFORM_KEYS = 500
_TEXTS = re.compile(r'"[^"\\\x00-\x1f]*+(?:\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})[^"\\\x00-\x1f]*+)*+"')
_VALUE = rf"-?+(?:0|[1-9]\d*+)(?:\.\d++)?+(?:[eE][-+]?+\d++)?+|{_TEXTS.pattern}|true|false|NaN|-?Infinity"
_TOKENS = re.compile(rf"{_TEXTS.pattern}\s*:|({_VALUE}|null)|.")


def is_json(text: TextFile) -> bool:
    return bool(_JSON_START.match(_REMARK.sub("", next(iter(text.blocks()), "")[:10_000])))


def read_json(text: TextFile, source: InputFile) -> TextFile:
    """JSON lines, a list of objects, or an object of columns. Nested keys are joined with dots."""
    names: dict[str, None] = {}
    batches, rows, size = SpooledList[tuple[int, str]](), 0, 0
    try:
        for batch in _batches(text, source.name, names):
            checkpoint()
            rows, size = rows + batch.count("\n"), size + len(batch)
            require_rows(rows if source.is_limited else 0, len(names))
            batches.append((len(names), batch))
    except RecursionError:
        raise InputError(f"{source.name} is nested too deeply to be a table.") from None

    def blocks() -> Iterator[str]:
        yield as_csv([list(names)])
        for width, batch in batches:  # Keys that first appear late are empty in the rows before them.
            yield batch.replace("\n", "," * (len(names) - width) + "\n")

    return TextFile(blocks, rows + 1, size, has_header=True)


def _batches(text: TextFile, name: str, names: dict[str, None]) -> Iterator[str]:
    """Rows of CSV. Each batch has a column for all the `names` so far, to which its own have been added."""
    blocks = (_REMARK.sub("", block) if _has_remark(block) else block for block in text.blocks())
    start = next(blocks)
    first, _, rest = start.strip().partition("\n")
    if not (rest and first.startswith("{") and first.rstrip().endswith("}")):
        require_size(text.size, AS_CSV)
        require_memory(10 * text.size, f"Reading {name}", AS_CSV)
        yield from _rows_of(_document_records(_decoded("".join([start, *blocks]), name, 0)), names)
        return
    done = 0
    for block in chain([start], blocks):
        if uniform := _uniform_rows(block, names):
            yield uniform
        else:
            lines = enumerate(block[:-1].split("\n"), done)
            yield from _rows_of((_decoded(line, name, before) for before, line in lines if line.strip()), names)
        done += block.count("\n")


def _has_remark(block: str) -> bool:
    return block[0] in "/#`" or any(mark in block and f"\n{mark}" in block for mark in "/#`")


def _decoded(text: str, name: str, lines_before: int) -> Any:
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        raise InputError(f"Line {lines_before + error.lineno:,} of {name} is not valid JSON: {error.msg}.") from None


def _rows_of(records: Iterable[Any], names: dict[str, None]) -> Iterator[str]:
    flat = map(_flat, records)
    while batch := list(islice(flat, 2_000)):
        names.update((key, None) for record in batch for key in record)
        require_rows(0, len(names))
        yield as_csv([record.get(key) for key in names] for record in batch)


def _uniform_rows(block: str, names: dict[str, None]) -> str:
    """Lines that differ from the first only in their values are cut up by one pattern, which is several times faster.

    Empty if they are not all so.
    """
    first = block[: block.index("\n")]
    try:
        record = _flat(_DECODER.decode(first))
    except (ValueError, InputError):
        return ""
    if not 1 < len(record) <= UNIFORM_KEYS or list(record) != list(names or record) or "[" in _TEXTS.sub("", first):
        return ""
    template = _TOKENS.sub(lambda token: f"(?:null|({_VALUE}))" if token[1] else re.escape(token[0]), first)
    pattern = re.compile(f"^{template}$", re.M | re.A)
    if pattern.groups != len(record) or len(rows := pattern.findall(block)) != block.count("\n"):
        return ""
    names.update(dict.fromkeys(record))
    if "\\" in block or "true" in block or "false" in block:
        rows = list(zip(*map(_csv_cells, zip(*rows, strict=True)), strict=True))
    return "\n".join(map(",".join, rows)) + "\n"


def _csv_cells(values: Sequence[str]) -> Iterable[str]:
    """JSON's numbers and plain texts are valid CSV as they stand."""
    joined = "".join(values)
    if "\\" not in joined and "true" not in joined and "false" not in joined:
        return values
    cells = {value: value and as_csv([[_flat({"": _DECODER.decode(value)})[""]]])[:-1] for value in set(values)}
    return map(cells.__getitem__, values)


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


class ParquetTable(StoredTable):
    """With `legacy`, durations are raw ticks, as a model in format 1 saw them."""

    def __init__(self, source: InputFile, legacy: bool) -> None:
        try:
            import pyarrow
            import pyarrow.parquet
        except ImportError:
            raise InputError('Parquet needs pyarrow. Run pip install ".[parquet]" in your clone of regtui.') from None

        self._source, self._legacy, self._is_revised = source, legacy, False
        with self._opened() as file:
            self._skipped = [field.name for field in file.schema_arrow if pyarrow.types.is_nested(field.type)]
            self._flat = [name for name in file.schema_arrow.names if name not in self._skipped]
            self.rows = self.most_rows = file.metadata.num_rows
            self.size = sum(file.metadata.row_group(n).total_byte_size for n in range(file.num_row_groups))
        self._use(sorted(range(len(self._flat)), key=lambda place: not self._flat[place].startswith(_STORED_INDEX)))

    def read(self, keep: RowFilter | None = None) -> list[Cells]:
        import pyarrow

        done, kept = 0, []
        for table in self._tables(bool(keep and self.rows)):
            start, done = done, done + len(table)
            kept.append(table.filter(keep(np.arange(start, done) + 1)) if keep else table)
        return self._cells(pyarrow.concat_tables(kept))

    def blocks(self) -> Iterator[list[Cells]]:
        return map(self._cells, self._tables(True))

    def revise(self, block: list[Cells]) -> bool:
        is_revised, self._is_revised = self._is_revised, False
        return is_revised

    def written(self) -> Iterator[list[list[str]]]:
        for table in self._tables(True):
            yield [_arrow_text(table.column(place)).fill_null("").to_pylist() for place in self._places]

    def notes(self) -> tuple[Note, ...]:
        shown = listed([quoted(name) for name in self._skipped])
        return (Note("unreadable-columns", f"Left out {shown}: nested, or of a type that cannot be read."),) * bool(
            shown
        )

    def _use(self, places: list[int]) -> None:
        if not places:
            raise InputError(f"{self._source.name} has no column of numbers, dates or text.")
        names = (self._flat[place] for place in places)
        self._places, self.width = places, len(places)
        self.header = ["" if name.startswith(_STORED_INDEX) else tidy(name) for name in names]

    @contextmanager
    def _opened(self, in_blocks: bool = False) -> Iterator[Any]:
        import pyarrow.parquet

        with self._source.open() as stream:
            try:
                stored = pyarrow.parquet.read_metadata(stream)
                # Repeated texts stay packed. In blocks, a column of distinct ones would pile up in its dictionary.
                groups = [stored.row_group(number) for number in range(stored.num_row_groups)] if in_blocks else []
                packed = [
                    place
                    for place in range(stored.num_columns)
                    if sum(group.column(place).total_uncompressed_size for group in groups) < PACKED_BYTES
                ]
                yield pyarrow.parquet.ParquetFile(stream, read_dictionary=packed, buffer_size=BLOCK, pre_buffer=False)
            except (pyarrow.ArrowException, UnicodeError) as error:
                raise InputError(f"Cannot read {self._source.name} as Parquet: {error}") from None

    def _tables(self, in_blocks: bool) -> Iterator[Any]:
        """Arrow tables of the columns that are not nested."""
        import pyarrow

        wanted, rows = {"columns": list(dict.fromkeys(self._flat)), "use_threads": False}, 1 + BLOCK_CELLS // self.width
        with self._opened(in_blocks) as file:
            for table in map(pyarrow.table, file.iter_batches(rows, **wanted)) if in_blocks else [file.read(**wanted)]:
                checkpoint()
                table.validate(full=True)
                yield table.select([place for place, name in enumerate(table.column_names) if name in self._flat])

    def _cells(self, table: Any) -> list[Cells]:
        import pyarrow

        cells, self._flat = {}, table.column_names
        for place in self._places:
            checkpoint()
            try:
                cells[place] = _arrow_cells(table.column(place), self._legacy)
            except (pyarrow.ArrowException, UnicodeError):
                self._skipped, self._is_revised = [*self._skipped, self._flat[place]], True
        self._use(list(cells))
        return list(cells.values())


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
    used = packed.indices.dictionary_encode()  # A block comes with the texts of many others.
    texts = _arrow_text(packed.dictionary.take(used.dictionary)).fill_null("").to_pylist()
    cells = TextCells(used.indices.fill_null(-1).to_numpy(), texts).renamed(map(str.strip, texts))
    if len(texts := cells.texts) > MANY_TEXTS and max(map(len, texts)) < LONGEST and any(map(is_value, texts[:10])):
        return TextCells(cells.codes, ByteTexts.of(texts))
    return cells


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
