"""CSV that is safe to open in a spreadsheet and to print on a terminal."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import TextIO

import numpy as np

from engine.data.names import unique_names
from engine.data.tables.table import Table

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_SIGNED_NUMBER = re.compile(r"[-+] ?[$€£¥]?[.,]?\d[\d.,'’ \xa0\u202f]*(?:[eE][-+]?\d+)? ?[%$€£¥]?|-")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_HARMLESS_LINES = re.compile(r"(?:(?:[0-9A-Za-z][ -~]*+|-[0-9][0-9.]*+(?:e-[0-9]++)?)?\n)*+")


def write_csv(out: TextIO, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Floats keep every digit. None and NaN are empty cells."""
    writer = csv.writer(out, lineterminator="\n")
    writer.writerows([_plain(cell) for cell in row] for row in chain([header], rows))


def write_table(out: TextIO, table: Table, added: Mapping[str, np.ndarray]) -> None:
    """Its cells as they were written, and beside them these columns of floats or text."""
    kept, width = set(table.names), table.parser.structure.width if table.parser else 0
    places = [place for place, name in enumerate(unique_names(table.header or [""] * width)) if name in kept]
    header = [table.header[place] for place in places] if table.header else table.names
    write_csv(out, [*header, *unique_names([*(name.casefold() for name in header), *added])[len(header) :]], [])
    done = 0
    for block in table.written():
        start, done = done, done + len(block[0])
        texts = [[str(v) if v == v else "" for v in values[start:done].tolist()] for values in added.values()]
        write_columns(out, [*(block[place] for place in places), *texts])


def write_columns(out: TextIO, columns: Sequence[Sequence[str]]) -> None:
    """More rows, as `write_csv` would write them, but several times faster."""
    block = io.StringIO()
    csv.writer(block, lineterminator="\n").writerows(zip(*map(_plain_column, columns), strict=True))
    out.write(block.getvalue())


def _plain_column(cells: Sequence[str]) -> Sequence[str]:
    lines = "\n".join(cells) + "\n"
    if lines.count("\n") == len(cells) and _HARMLESS_LINES.fullmatch(lines):
        return cells
    return [_plain(cell) for cell in cells]


def _plain(cell: object) -> str:
    if not isinstance(cell, str):
        return "" if cell is None or cell != cell else str(cell)
    if cell.lstrip(" ").startswith(_FORMULA_STARTS) and not _SIGNED_NUMBER.fullmatch(cell.strip(" ")):
        cell = "'" + cell
    return cell if cell.isprintable() else _CONTROL.sub(lambda match: repr(match[0])[1:-1], cell)
