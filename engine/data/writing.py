"""CSV that is safe to open in a spreadsheet and to print on a terminal."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import TextIO

import numpy as np

from engine.data.names import unique_names
from engine.messages import InputError

Added = Sequence[np.ndarray]
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_SIGNED_NUMBER = re.compile(r"[-+] ?[$€£¥]?[.,]?\d[\d.,'’ \xa0\u202f]*(?:[eE][-+]?\d+)? ?[%$€£¥]?|-")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_HARMLESS_LINES = re.compile(r"(?:(?:[0-9A-Za-z][ -~]*+|-[0-9][0-9.]*+(?:e-[0-9]++)?)?\n)*+")


def write_csv(out: TextIO, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Floats keep every digit. None and NaN are empty cells."""
    writer = csv.writer(out, lineterminator="\n")
    writer.writerows([_plain(cell) for cell in row] for row in chain([header], rows))


def write_table(
    out: TextIO, header: Sequence[str], blocks: Iterable[list[list[str]]], names: Sequence[str], added: Iterable[Added]
) -> None:
    """Blocks of columns, and beside them more columns of floats or text, whose blocks may be of other lengths."""
    write_csv(out, [*header, *unique_names([*(name.casefold() for name in header), *names])[len(header) :]], [])
    waiting, later = [list[str]() for _ in names], iter(added)
    for block in blocks:
        rows = len(block[0])
        while len(waiting[0]) < rows:
            if (more := next(later, None)) is None:
                raise InputError("The file changed while it was being read. Predict from a copy.")
            for texts, values in zip(waiting, more, strict=True):
                texts += [str(value) if value == value else "" for value in values.tolist()]
        write_columns(out, [*block, *(texts[:rows] for texts in waiting)])
        waiting = [texts[rows:] for texts in waiting]


def write_columns(out: TextIO, columns: Sequence[Sequence[str]]) -> None:
    """More rows, as `write_csv` would write them, but several times faster."""
    plain = list(map(_plain_column, columns))
    text = "\n".join(map(",".join, zip(*plain, strict=True))) + "\n"
    # Most blocks have nothing to quote, and joining is far quicker than the csv module.
    if '"' in text or len(columns) < 2 or text.count(",") + text.count("\n") != sum(map(len, plain)):
        csv.writer(block := io.StringIO(), lineterminator="\n").writerows(zip(*plain, strict=True))
        text = block.getvalue()
    out.write(text)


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
