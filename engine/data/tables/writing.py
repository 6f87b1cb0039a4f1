"""CSV that is safe to open in a spreadsheet and to print on a terminal."""

import csv
import re
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import TextIO

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_SIGNED_NUMBER = re.compile(r"[-+] ?[$€£¥]?[.,]?\d[\d.,'’ \xa0\u202f]*(?:[eE][-+]?\d+)? ?[%$€£¥]?|-")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_csv(out: TextIO, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Floats keep every digit. None and NaN are empty cells."""
    writer = csv.writer(out, lineterminator="\n")
    writer.writerows([_plain(cell) for cell in row] for row in chain([header], rows))


def _plain(cell: object) -> str:
    if not isinstance(cell, str):
        return "" if cell is None or cell != cell else str(cell)
    if cell.lstrip(" ").startswith(_FORMULA_STARTS) and not _SIGNED_NUMBER.fullmatch(cell.strip(" ")):
        cell = "'" + cell
    return cell if cell.isprintable() else _CONTROL.sub(lambda match: repr(match[0])[1:-1], cell)
