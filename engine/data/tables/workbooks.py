"""A sheet of a workbook, as CSV."""

import datetime
import re
import zipfile
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import IO, Any

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from engine import limits
from engine.data.names import find_name
from engine.data.tables.files import BLOCK, InputFile, TextFile, as_csv, require_rows
from engine.messages import InputError, Note, listed
from engine.work import checkpoint

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,7})(\d{1,10})"[^>/]*>')
SPARSE_CELLS = 20_000_000
"""The largest span of a sheet that is almost all empty."""


def read_workbook(source: InputFile, wanted: str | int | None) -> TextFile:
    with source.open() as stream:
        try:
            if zipfile.is_zipfile(stream):
                _require_modest_spans(stream)
            stream.seek(0)
            return _sheet_text(CalamineWorkbook.from_filelike(stream), wanted)
        except InputError:
            raise
        except BaseException as error:
            # A panic in calamine's Rust code arrives as a BaseException of a class that cannot be imported.
            if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
                raise
            raise InputError(f"Cannot read {source.name} as a workbook ({error}). Save it again, or as CSV.") from None


def _require_modest_spans(stream: IO[bytes]) -> None:
    """calamine allocates the whole rectangle around a sheet's cells, however few they are."""
    archive = zipfile.ZipFile(stream)
    for name in archive.namelist():
        if "worksheets/" not in name:
            continue
        rows = width = filled = 0
        with archive.open(name) as sheet:
            overlap = b""
            while block := sheet.read(BLOCK // 2):
                checkpoint()
                if cells := _FILLED_CELL.findall(overlap + block):
                    rows = max(rows, max(int(row) for _, row in cells))
                    width = max(width, *map(_column_number, {letters for letters, _ in cells}))
                    filled += len(cells)
                    require_rows(rows, width)
                overlap = block[-200:]
        if rows * width > 100 * filled:
            limits.require(rows * width, SPARSE_CELLS, "mostly empty cells", "Delete the cells far from the table.")


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _sheet_text(book: CalamineWorkbook, wanted: str | int | None) -> TextFile:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    notes: tuple[Note, ...] = ()
    open_sheet = partial(book.get_sheet_by_name, load_merged_cells=False)
    if wanted is None:
        shown = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible] or names
        sheet = next(filter(_holds_numbers, map(open_sheet, shown)), None) or open_sheet(shown[0])
        if len(shown) > 1:
            others = listed([repr(name) for name in shown if name != sheet.name])
            notes = (Note("sheet", f"Read the sheet {sheet.name!r}. --sheet chooses another: {others}."),)
    elif wanted not in names and str(wanted).isdecimal() and 1 <= int(wanted) <= len(names):
        sheet = open_sheet(names[int(wanted) - 1])
    else:
        sheet = open_sheet(names[find_name(str(wanted), names, "sheet")])
    if sheet.end is None:
        raise InputError(f"The sheet {sheet.name!r} is empty. Choose another with --sheet.")
    require_rows(sheet.height, sheet.width)
    blocks = list(_blocks(sheet))
    return TextFile(lambda: blocks, sheet.end[0] + 1, notes=notes)


def _holds_numbers(sheet: CalamineSheet) -> bool:
    """Tells a table from a cover sheet."""
    if sheet.width < 2:
        return False
    return sum(any(type(cell) in (int, float) for cell in row) for row in sheet.to_python(nrows=100)) > 1


def _blocks(sheet: CalamineSheet) -> Iterator[str]:
    rows = sheet.iter_rows()
    while batch := [[_written(cell) for cell in row] for row in islice(rows, 1 + 20_000 // sheet.width)]:
        checkpoint()
        yield as_csv(batch)


def _written(cell: Any) -> Any:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15:
        return int(cell)
    return cell / datetime.timedelta(days=1) if isinstance(cell, datetime.timedelta) else cell
