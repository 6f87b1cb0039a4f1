"""A sheet of a workbook as delimited text, with each cell as the spreadsheet shows its meaning."""

import datetime
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from functools import partial
from itertools import islice
from operator import itemgetter
from typing import Any
from xml.etree import ElementTree

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from engine import limits
from engine.data.names import find_name
from engine.data.tables.files import AS_CSV, BLOCK, InputFile, TextFile, as_csv, require_rows
from engine.data.tables.numbers import clock_text
from engine.messages import InputError, Note, counted, listed
from engine.work import checkpoint

SPARSE_CELLS = 20_000_000
"""The largest span of a sheet that is almost all empty."""
PERCENT = "%"
_BUILT_IN_FORMATS = {"9": "0%", "10": "0.00%"}
_FILLED_CELL = rb'<(?:\w+:)?c %b[^>]*?\br="([A-Z]{1,7})(\d{1,10})"[^>/]*>'
_ODS_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_ODS_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"
_HIDDEN_ROW = re.compile(rb'<(?:\w+:)?row [^>]*?\bhidden="(?:1|true)"[^>/]*>')


@dataclass
class SheetStyles:
    """What a sheet shows that calamine does not report."""

    has_merges: bool = False
    hidden_rows: int = 0
    formats: dict[int, tuple[str, int]] = field(default_factory=dict)
    """For a column shown as percentages or padded with zeros: `PERCENT` or those zeros, and the first such row."""


def read_workbook(source: InputFile, wanted: str | int | None, legacy: bool) -> TextFile:
    """With `legacy`, cells are as stored and merged ones are not filled, as a model in format 1 saw them."""
    with source.open() as stream:
        try:
            archive = zipfile.ZipFile(stream) if zipfile.is_zipfile(stream) else None
            styles = _sheet_styles(archive) if archive else {}
            stream.seek(0)
            book = CalamineWorkbook.from_filelike(stream)
            sheet, notes = _chosen_sheet(book, wanted)
            if sheet.end is None:
                raise InputError(f"The sheet {sheet.name!r} is empty. Choose another with --sheet.")
            require_rows(sheet.height, sheet.width, AS_CSV)
            # Only an xls file is no archive. calamine finds its merged cells, but not those of an ods file.
            style = styles.get(sheet.name, SheetStyles(has_merges=not archive))
            rows = sheet.iter_rows()
            if style.formats and not legacy:
                rows = _formatted(rows, sheet, style)
            if style.has_merges and not legacy:
                rows = _with_merges_filled(rows, book.get_sheet_by_name(sheet.name, load_merged_cells=True))
            blocks = list(_blocks(rows, sheet.width, legacy))
        except InputError:
            raise
        except BaseException as error:
            # A panic in calamine's Rust code arrives as a BaseException of a class that cannot be imported.
            if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
                raise
            raise InputError(f"Cannot read {source.name} as a workbook ({error}). Save it again, or as CSV.") from None
    if style.hidden_rows:
        message = f"The sheet hides {counted(style.hidden_rows, 'row')}. Hidden rows are used like the others."
        notes += (Note("hidden-rows", message, "warning"),)
    return TextFile(lambda: blocks, sheet.end[0] + 1, sum(map(len, blocks)), notes=notes)


def _sheet_styles(archive: zipfile.ZipFile) -> dict[str, SheetStyles]:
    """By the sheet's name."""

    def elements(member: str, path: str) -> list[ElementTree.Element]:
        return ElementTree.fromstring(archive.read(member)).findall(path) if member in archive.namelist() else []

    if "content.xml" in archive.namelist():
        return dict(_ods_percentages(archive))
    codes = {each.get("numFmtId"): each.get("formatCode", "") for each in elements("xl/styles.xml", "{*}numFmts/*")}
    formats = {}
    for style, each in enumerate(elements("xl/styles.xml", "{*}cellXfs/*")):
        number = each.get("numFmtId", "")
        code = re.sub(r'"[^"]*"|[\\_*].|\[[^]]*]', "", codes.get(number) or _BUILT_IN_FORMATS.get(number, ""))
        if PERCENT in code or re.fullmatch("0{2,20}", code):
            formats[b"%d" % style] = PERCENT if PERCENT in code else code
    surveys = {
        name.rpartition("/")[2]: _survey(archive, name, formats) for name in archive.namelist() if "worksheets/" in name
    }
    links = {each.get("Id"): each.get("Target", "") for each in elements("xl/_rels/workbook.xml.rels", "*")}
    return {
        sheet.get("name", ""): surveys.get(links.get(link, "").rpartition("/")[2], SheetStyles())
        for sheet in elements("xl/workbook.xml", "{*}sheets/*")
        for key, link in sheet.items()
        if key.endswith("}id")
    }


def _survey(archive: zipfile.ZipFile, member: str, formats: dict[bytes, str]) -> SheetStyles:
    """Refuses a sheet with far cells too: calamine allocates the whole rectangle around them, however few they are."""
    styles, filled, shown = SheetStyles(), Counter[bytes](), Counter[tuple[bytes, str]]()
    first_rows: dict[tuple[bytes, str], int] = {}
    rows = width = 0
    with archive.open(member) as sheet:
        unfinished = b""
        while block := sheet.read(BLOCK // 2):
            checkpoint()
            block, _, unfinished = (unfinished[-1_000:] + block).rpartition(b"<")
            unfinished = b"<" + unfinished
            if cells := re.findall(_FILLED_CELL % b"", block):
                filled.update(map(itemgetter(0), cells))
                rows, width = max(rows, *map(int, set(map(itemgetter(1), cells)))), max(map(_column_number, filled))
                require_rows(rows, width, AS_CSV)
            styles.has_merges |= b"mergeCell " in block
            styles.hidden_rows += len(_HIDDEN_ROW.findall(block)) if b"hidden=" in block else 0
            styled = _FILLED_CELL % (rb'(?=[^>]*?\bs="(%b)")' % b"|".join(formats))
            for style, letters, row in re.findall(styled, block) if formats else ():
                shown[letters, formats[style]] += 1
                first_rows.setdefault((letters, formats[style]), int(row) - 1)
    if rows * width > 100 * filled.total():
        limits.require(rows * width, SPARSE_CELLS, "mostly empty cells", "Delete the cells far from the table.")
    for (letters, code), count in shown.items():
        if 3 * count >= filled[letters]:
            styles.formats[_column_number(letters) - 1] = code, first_rows[letters, code]
    return styles


def _ods_percentages(archive: zipfile.ZipFile) -> Iterator[tuple[str, SheetStyles]]:
    with archive.open("content.xml") as content:
        if not any(b'"percentage"' in block for block in iter(partial(content.read, BLOCK), b"")):
            return
        content.seek(0)
        row, filled, shown, first_rows = 0, Counter[int](), Counter[int](), dict[int, int]()
        for _, element in ElementTree.iterparse(content):
            if element.tag == f"{_ODS_TABLE}table-row":
                checkpoint()
                column = 0
                for cell in element:
                    start, column = column, column + int(cell.get(f"{_ODS_TABLE}number-columns-repeated", 1))
                    if kind := cell.get(_ODS_TYPE):
                        require_rows(row, column, AS_CSV)
                        filled.update(places := range(start, column))
                        for place in places if kind == "percentage" else ():
                            shown[place] += 1
                            first_rows.setdefault(place, row)
                row += int(element.get(f"{_ODS_TABLE}number-rows-repeated", 1))
                element.clear()
            elif element.tag == f"{_ODS_TABLE}table":
                formats = {place: (PERCENT, first_rows[place]) for place in shown if 3 * shown[place] >= filled[place]}
                yield element.get(f"{_ODS_TABLE}name", ""), SheetStyles(formats=formats)
                row, filled, shown, first_rows = 0, Counter(), Counter(), {}


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _chosen_sheet(book: CalamineWorkbook, wanted: str | int | None) -> tuple[CalamineSheet, tuple[Note, ...]]:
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
    return sheet, notes


def _holds_numbers(sheet: CalamineSheet) -> bool:
    """Tells a table from a cover sheet."""
    if sheet.width < 2:
        return False
    return sum(any(type(cell) in (int, float) for cell in row) for row in sheet.to_python(nrows=100)) > 1


def _formatted(rows: Iterator[list[Any]], sheet: CalamineSheet, style: SheetStyles) -> Iterator[list[Any]]:
    """A column's format applies to all its numbers, so that they stay on one scale, but not to a year that heads it."""
    left = sheet.start[1] if sheet.start else 0
    formats = {column - left: shown for column, shown in style.formats.items() if 0 <= column - left < sheet.width}
    for number, row in enumerate(rows):
        for place, (code, first) in formats.items():
            if type(cell := row[place]) in (int, float) and (number >= first or abs(cell) <= 1):
                row[place] = (
                    f"{Decimal(repr(cell)).scaleb(2):f}%" if code == PERCENT else str(_plain(cell)).zfill(len(code))
                )
        yield row


def _with_merges_filled(rows: Iterator[list[Any]], sheet: CalamineSheet) -> Iterator[list[Any]]:
    left = sheet.start[1] if sheet.start else 0
    waiting = sorted(sheet.merged_cell_ranges, reverse=True)
    active: list[tuple[int, range, Any]] = []
    for number, row in enumerate(rows):
        while waiting and waiting[-1][0][0] <= number:
            (_, first), (bottom, last) = waiting.pop()
            places = range(first - left, min(last - left + 1, len(row)))
            # A title or a remark across the table is not a value for each column.
            is_remark = len(places) > 1 and sum(cell != "" for cell in row) == 1
            if places and first >= left and not is_remark:
                active.append((bottom, places, row[places[0]]))
        if active := [merge for merge in active if merge[0] >= number]:
            for _, places, value in active:
                row[places.start : places.stop] = [value] * len(places)
        yield row


def _blocks(rows: Iterator[list[Any]], width: int, legacy: bool) -> Iterator[str]:
    while batch := [[_plain(cell, legacy) for cell in row] for row in islice(rows, 1 + 20_000 // width)]:
        checkpoint()
        yield as_csv(batch)


def _plain(cell: Any, legacy: bool = False) -> Any:
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() and abs(cell) < 1e15 else cell
    if isinstance(cell, datetime.timedelta):
        return cell / datetime.timedelta(days=1) if legacy else clock_text(cell / datetime.timedelta(hours=1))
    return cell
