"""From a file to a table of typed columns, without its totals and closing remarks."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from engine.data.names import column_names, find_name, tidy, unique_names
from engine.data.tables.cells import Cells, NumberCells
from engine.data.tables.columns import Column, TableContext, category_column, read_column, survey_numbers
from engine.data.tables.dates import strptime_format
from engine.data.tables.dialect import find_structure
from engine.data.tables.files import InputFile, TextFile, decode
from engine.data.tables.header import is_value, is_word
from engine.data.tables.numbers import Numbers
from engine.data.tables.options import ReadOptions
from engine.data.tables.parsing import Parser, gather
from engine.data.tables.records import is_json, read_json, read_parquet
from engine.data.tables.table import Table
from engine.messages import InputError, Note, counted, listed, quoted
from engine.work import checkpoint


def read(source: InputFile, options: ReadOptions, needed: Sequence[str] = ()) -> Table:
    """With the names that a model `needed`, the table is read for prediction: every row is kept."""
    text = _text(source, options)
    structure = find_structure(text, options, source.name, needed)
    names = unique_names(structure.header or [""] * structure.width)
    categories = {find_name(name, names) for name in column_names(options.category, names)}
    parser = Parser(text, structure, keeps_all=bool(needed))
    cells = gather(parser, categories, options.decimal_mark)
    rows = cells[0].rows
    notes = [*text.notes, *structure.notes, *parser.notes(rows)]
    if not rows:
        raise InputError(f"{source.name} has a header but no rows of data.")

    may_have_footer = not needed and not text.has_header
    if may_have_footer and (labels := footer_labels(cells, rows)):
        rows -= len(labels)
        cells = [column.first(rows) for column in cells]
        shown = listed([quoted(label) for label in labels], 3)
        notes.append(Note("footer", f"Left out {counted(len(labels), 'closing row')} of totals or remarks: {shown}."))
    columns, context = _typed(names, cells, categories, options, parser)
    if may_have_footer and ends_with_summary(columns):
        cells = [column.first(rows - 1) for column in cells]
        columns, context = _typed(names, cells, categories, options, parser)
        notes.append(Note("footer", "Left out the last row, which holds the totals or means of the others."))
    checkpoint(1.0)
    kept = _without_padding(columns, structure.header)
    return Table(tidy(source.name), kept, tuple(notes), source, options, context, parser)


def _text(source: InputFile, options: ReadOptions) -> TextFile:
    start = source.start()
    is_workbook, is_parquet = start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")), start.startswith(b"PAR1\x15")
    if (is_workbook or is_parquet) and (options.sep or options.encoding):
        flag = "--sep" if options.sep else "--encoding"
        raise InputError(f"{flag} does not apply to {source.name}, which is not a text file.")
    if is_workbook:
        from engine.data.tables.workbooks import read_workbook

        return read_workbook(source, options.sheet)
    if options.sheet is not None:
        raise InputError(f"--sheet does not apply to {source.name}, which is not a workbook.")
    if is_parquet:
        return read_parquet(source)
    if start.startswith(b"%PDF") or start.lstrip().lower().startswith((b"<!doctype", b"<html", b"<?xml")):
        raise InputError(f"{source.name} is a PDF, web page or XML document. Export its table as CSV or xlsx.")
    text = decode(source, options.encoding)
    return read_json(text, source.name) if is_json(text) else text


def _typed(
    names: Sequence[str], cells: Sequence[Cells], categories: set[int], options: ReadOptions, parser: Parser
) -> tuple[list[Column], TableContext]:
    surveys = [None if place in categories else survey_numbers(column) for place, column in enumerate(cells)]
    numeric: list[Numbers | NumberCells] = [
        *filter(None, surveys),
        *(column for column in cells if isinstance(column, NumberCells)),
    ]
    shown = {column.mark for column in numeric if column.mark}
    context = TableContext(
        mark=options.decimal_mark or (shown.pop() if len(shown) == 1 else ""),
        date_format=strptime_format(options.date_format) if options.date_format else "",
        likely_mark="," if parser.structure.dialect.sep == ";" else ".",
        points_are_decimal=not parser.text.encoding,
    )
    columns = []
    for place, (name, column, survey) in enumerate(zip(names, cells, surveys, strict=True)):
        checkpoint()
        columns.append(
            category_column(name, column) if place in categories else read_column(name, column, survey, context)
        )
    return columns, context


def _without_padding(columns: Sequence[Column], header: list[str] | None) -> tuple[Column, ...]:
    """Separators at the ends of lines make columns with neither a name nor a value."""
    marked = [replace(column, unnamed=not header[place]) if header else column for place, column in enumerate(columns)]
    return tuple(c for c in marked if (header and not c.unnamed) or not c.is_empty) or tuple(marked)


LONGEST_FOOTER = 30
_TOTAL = r"\W*(grand |overall |sub-?)?(totals?|totale|totaal|totalt|sum|summe|suma|somme|gesamt\w*|合计|合計)"
_BARE_TOTAL = re.compile(rf"{_TOTAL}\W*", re.I)
_STATISTIC = re.compile(r"(mean|average|avg|median|min(imum)?|max(imum)?|count|std|sd|st\.? ?dev|all|overall)\W*", re.I)
_SUMMARY = re.compile(rf"{_TOTAL}\b.*|{_STATISTIC.pattern}", re.I)


def footer_labels(columns: Sequence[Cells], rows: int) -> list[str]:
    """The words that begin each closing row which is a summary or a remark."""
    labels: list[str] = []
    for row in range(rows - 1, max(0, rows - 1 - LONGEST_FOOTER), -1):
        filled = [cells for cells in columns if cells.text(row)]
        if not filled or not _is_footer(filled, columns, row):
            break
        labels.insert(0, filled[0].text(row))
    return labels


def _is_footer(filled: list[Cells], columns: Sequence[Cells], row: int) -> bool:
    cells, label = filled[0], filled[0].text(row)
    if not is_word(label) or (not isinstance(cells, NumberCells) and cells.counts[cells.codes[row]] > 1):
        return False
    among_values = is_value(cells.text(0))
    if len(filled) == 1 < len(columns) and (" " in label or among_values):
        return True
    if _BARE_TOTAL.fullmatch(label) or (len(filled) == 2 < len(columns) and label.endswith(":")):
        return True
    neighbours = (cells.text(other) for other in (row - 1, row + 1) if other < cells.rows)
    if among_values and cells is columns[0] and any(is_word(text) and text != label for text in neighbours):
        return True  # A block of other figures under the table.
    # Average can be a grade, Max a person and Total Recall a film, so such a label needs a second sign.
    has_gap = any(not other.text(row) and other.text(row - 1) and other.text(0) for other in columns)
    in_a_run = _SUMMARY.fullmatch(cells.text(row - 1)) or (
        row + 1 < cells.rows and _STATISTIC.fullmatch(cells.text(row + 1))
    )
    return bool(_SUMMARY.fullmatch(label) and (among_values or has_gap or in_a_run))


def ends_with_summary(columns: Sequence[Column]) -> bool:
    """Whether the numbers in the last row are the sums of the others, or their means under a label that says so."""
    filled = [column.values for column in columns if column.kind == "number" and not np.isnan(column.values[-1])]
    if not filled or (rows := len(filled[0])) < 4:
        return False
    labels = [label for column in columns if is_word(label := column.cells.text(rows - 1))]
    labelled = any(map(_SUMMARY.fullmatch, labels))
    with np.errstate(all="ignore"):
        matches = sum(_sums_up(values) or (labelled and _averages(values)) for values in filled)
    has_gap = any(np.isnan(column.values[-1]) and column.missing == 1 for column in columns)
    return 2 * matches > len(filled) and ((matches > 1 and rows > 4) or has_gap or labelled)


def _sums_up(values: Floats) -> bool:
    """A 1 in the last row and in one other is chance, so the sum must have several parts."""
    parts = values[:-1]
    total = parts.sum(where=~np.isnan(parts))
    return bool(values[-1] and abs(total - values[-1]) <= 1e-4 * abs(total) and (np.abs(parts) > 0).sum() > 2)


def _averages(values: Floats) -> bool:
    """The mean of all the rows is then that of the others, to within rounding."""
    return bool(abs(np.nanmean(values) - values[-1]) <= 0.02 * np.nanstd(values))
