"""From a file to a table: the steps in order."""

from collections.abc import Sequence
from dataclasses import replace

from engine.data.tables.cells import Cells, Plain
from engine.data.tables.columns import Column, Habits, category_column, read_column, survey_numbers
from engine.data.tables.dates import strptime_format
from engine.data.tables.footers import ends_with_summary, footer_labels
from engine.data.tables.gathering import gather
from engine.data.tables.layout import locate
from engine.data.tables.names import column_names, find_name, tidy, unique_names
from engine.data.tables.numbers import Numbers
from engine.data.tables.options import ReadOptions
from engine.data.tables.parsing import Parser
from engine.data.tables.records import is_json, read_json, read_parquet
from engine.data.tables.source import Source
from engine.data.tables.table import Table
from engine.data.tables.text import Text, decode
from engine.messages import InputError, Note, counted, listed, quoted
from engine.work import checkpoint


def read(source: Source, options: ReadOptions, needed: Sequence[str] = ()) -> Table:
    """With the names that a model `needed`, the table is read for prediction: every row is kept."""
    text = _text(source, options)
    layout = locate(text, options, source.name, needed)
    names = unique_names(layout.header or [""] * layout.width)
    categories = {find_name(name, names) for name in column_names(options.category, names)}
    parser = Parser(text, layout, keeps_all=bool(needed))
    cells = gather(parser, categories, options.decimal_mark)
    rows = cells[0].rows
    notes = [*text.notes, *layout.notes, *parser.notes(rows)]
    if not rows:
        raise InputError(f"{source.name} has a header but no rows of data.")

    may_have_footer = not needed and not text.has_header
    if may_have_footer and (labels := footer_labels(cells, rows)):
        rows -= len(labels)
        cells = [column.first(rows) for column in cells]
        shown = listed([quoted(label) for label in labels], 3)
        notes.append(Note("footer", f"Left out {counted(len(labels), 'closing row')} of totals or remarks: {shown}."))
    columns, habits = _typed(names, cells, categories, options, parser)
    if may_have_footer and ends_with_summary(columns):
        cells = [column.first(rows - 1) for column in cells]
        columns, habits = _typed(names, cells, categories, options, parser)
        notes.append(Note("footer", "Left out the last row, which holds the totals or means of the others."))
    checkpoint(1.0)
    kept = _without_padding(columns, layout.header)
    return Table(tidy(source.name), kept, tuple(notes), source, options, habits, parser)


def _text(source: Source, options: ReadOptions) -> Text:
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
) -> tuple[list[Column], Habits]:
    surveys = [None if place in categories else survey_numbers(column) for place, column in enumerate(cells)]
    numeric: list[Numbers | Plain] = [
        *filter(None, surveys),
        *(column for column in cells if isinstance(column, Plain)),
    ]
    shown = {column.mark for column in numeric if column.mark}
    habits = Habits(
        mark=options.decimal_mark or (shown.pop() if len(shown) == 1 else ""),
        date_format=strptime_format(options.date_format) if options.date_format else "",
        likely_mark="," if parser.layout.dialect.sep == ";" else ".",
        points_are_decimal=not parser.text.encoding,
    )
    columns = []
    for place, (name, column, survey) in enumerate(zip(names, cells, surveys, strict=True)):
        checkpoint()
        columns.append(
            category_column(name, column) if place in categories else read_column(name, column, survey, habits)
        )
    return columns, habits


def _without_padding(columns: Sequence[Column], header: list[str] | None) -> tuple[Column, ...]:
    """Separators at the ends of lines make columns with neither a name nor a value."""
    marked = [replace(column, unnamed=not header[place]) if header else column for place, column in enumerate(columns)]
    return tuple(c for c in marked if (header and not c.unnamed) or not c.is_empty) or tuple(marked)
