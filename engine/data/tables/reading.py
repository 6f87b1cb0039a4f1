"""From a file to a table of typed columns, without its totals and closing remarks."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.data.feature import Feature
from engine.data.names import column_names, find_name, match_name, tidy, unique_names
from engine.data.subsample import Subsample
from engine.data.tables.cells import Cells, NumberCells
from engine.data.tables.columns import Column, TableContext, infer_columns
from engine.data.tables.dates import strptime_format
from engine.data.tables.dialect import find_structure
from engine.data.tables.files import SAMPLE_IT, InputFile, TextFile, decode, require_rows, require_size
from engine.data.tables.header import is_value, is_word
from engine.data.tables.options import ReadOptions
from engine.data.tables.parsing import DelimitedTable, Parser
from engine.data.tables.records import ParquetTable, is_json, read_json
from engine.data.tables.stored import StoredTable
from engine.data.tables.table import Table
from engine.machine import require_memory
from engine.messages import InputError, Note, counted, listed, quoted
from engine.work import checkpoint

SAMPLED_CELLS = 2_000_000
"""A file with no more is read whole and sampled afterwards, so that its totals can be found by adding up."""
BYTES_PER_CELL = 17
SLACK = 100
"""How many of a file's lines may prove not to be rows before it has to be sampled again."""
LONGEST_FOOTER = 30
MOST_GROUPS = 1_000
"""The most subtotals that a total is checked against, unless it covers the whole table."""
_TOTAL_WORD = (
    r"(grand |overall |sub-?|zwischen)?(totals?|totale|totaal|totalt|sum|summe|suma|somme|gesamt\w*|[合小][计計])"
)
_TOTAL = rf"\W*{_TOTAL_WORD}"
_BARE_TOTAL = re.compile(rf"{_TOTAL}\W*", re.I)
_SUBTOTAL = re.compile(rf"(?<![^\W_])({_TOTAL_WORD}|ergebnis|^all)(?![^\W_])", re.I)
_STATISTIC = re.compile(r"(mean|average|avg|median|min(imum)?|max(imum)?|count|std|sd|st\.? ?dev|all|overall)\W*", re.I)
_SUMMARY = re.compile(rf"{_TOTAL}\b.*|{_STATISTIC.pattern}", re.I)


def read(source: InputFile, options: ReadOptions, sample: Subsample | None = None) -> Table:
    """Of a long file, only the rows that the `sample` may need are kept."""
    stored = open_table(source, options)
    if sample and (sample.pool >= stored.most_rows or not stored.exceeds(SAMPLED_CELLS)):
        sample = None
    rows = sample.pool if sample else stored.most_rows - 1
    require_rows(rows, stored.width)
    require_size(stored.size * rows / max(stored.most_rows, 1))
    require_memory(BYTES_PER_CELL * rows * stored.width, f"Reading {source.name}", SAMPLE_IT)
    cells, numbers = _pool(stored, sample) if sample else (stored.read(), None)
    require_data(stored, source)
    return table_without_totals(stored, cells, source, options, sample, numbers)


def _may_have_footer(stored: StoredTable) -> bool:
    return isinstance(stored, DelimitedTable) and not stored.parser.text.has_header


def footer(stored: StoredTable, cells: list[Cells]) -> tuple[list[str], tuple[Note, ...]]:
    """From cells that end with the last row: the labels of the closing rows, and a note if there are any."""
    if not (labels := _footer_labels(cells) if _may_have_footer(stored) else []):
        return [], ()
    shown = listed([quoted(label) for label in labels], 3)
    return labels, (Note("footer", f"Left out {counted(len(labels), 'closing row')} of totals or remarks: {shown}."),)


def table_without_totals(
    stored: StoredTable,
    cells: list[Cells],
    source: InputFile,
    options: ReadOptions,
    sample: Subsample | None = None,
    numbers: Ints | None = None,
) -> Table:
    labels, notes = footer(stored, cells)
    if labels or sample:
        kept = np.arange(cells[0].rows) < cells[0].rows - len(labels)
        if sample and numbers is not None:
            kept &= np.isin(np.arange(len(kept)), replace(sample, rows=sample.pool).among(numbers[kept]))
            numbers, total = numbers[kept], stored.rows - len(labels)
            notes += (Note("sample", f"{source.name} has {total:,} rows, of which only a uniform sample was read."),)
        cells = [column.take(kept) for column in cells]
    table = typed_table(stored, cells, source, options, numbers)
    table = replace(table, notes=(*table.notes, *notes), sample=sample)
    if not sample:  # A sample's rows do not add up.
        table = _without_subtotals(table)
        if _may_have_footer(stored) and _ends_with_summary(table.columns):
            note = Note("footer", "Left out the last row, which holds the totals or means of the others.")
            table = without_rows(table, np.array([table.rows - 1]), note)
    checkpoint(1.0)
    return table


def _pool(stored: StoredTable, sample: Subsample) -> tuple[list[Cells], Ints]:
    """The cells and numbers of a few more rows than the sample's pool, and of the last, which may be a footer."""
    rows = stored.most_rows
    while True:
        highest = replace(sample, rows=sample.pool + 2 * SLACK).highest_key(rows)
        numbers = dict[int, Ints]()

        def keep(own: Ints, rows: int = rows, highest: float = highest, numbers: dict[int, Ints] = numbers) -> Bools:
            kept = (sample.keys(own) <= highest) | (own > rows - 2 * SLACK)
            if len(own):
                numbers[own[0]] = own[kept]
            return kept

        cells = stored.read(keep)
        if stored.rows >= rows - SLACK:
            return cells, np.concatenate([np.empty(0, np.int64), *numbers.values()])
        rows = stored.rows  # Many lines were not rows.


def open_table(
    source: InputFile, options: ReadOptions, features: Sequence[Feature] = (), keeps_all: bool = False
) -> StoredTable:
    """With a model's `features`, it will be read in their terms. For prediction, every row is kept."""
    needed = [feature.name for feature in features if not feature.source]
    legacy = any(feature.legacy for feature in features)
    if not (text := _text(source, options, legacy)):
        stored = ParquetTable(source, legacy)
        require_rows(0, stored.width)
        return stored
    structure = find_structure(text, options, source.name, needed, legacy)
    require_rows(0, structure.width)
    names = unique_names(structure.header or [""] * structure.width)
    as_text = {find_name(name, names) for name in column_names(options.category, names)}
    levelled = (match_name(feature.name, names) for feature in features if feature.levels and not legacy)
    as_text |= {place for place in levelled if place is not None}
    return DelimitedTable(source, Parser(text, structure, keeps_all=keeps_all), as_text, options.decimal_mark)


def require_data(stored: StoredTable, source: InputFile) -> None:
    if not stored.rows:
        stored.notes()  # Rows that were all refused have a message of their own.
        raise InputError(f"{source.name} has a header but no rows of data.")


def typed_table(
    stored: StoredTable,
    cells: list[Cells],
    source: InputFile,
    options: ReadOptions,
    numbers: Ints | None = None,
) -> Table:
    """From some or all of the cells that were last read."""
    parser = stored.parser if isinstance(stored, DelimitedTable) else None
    names, notes = unique_names(stored.header or [""] * stored.width), stored.notes()
    context = TableContext(
        mark=options.decimal_mark,
        likely_mark="," if parser and parser.structure.dialect.sep == ";" else ".",
        points_are_decimal=not (parser and parser.text.encoding),
        date_format=strptime_format(options.date_format) if options.date_format else "",
        na=options.na_values,
        categories=frozenset(names[find_name(name, names)] for name in column_names(options.category, names)),
        row_numbers=numbers,
    )
    columns, context = infer_columns(dict(zip(names, cells, strict=True)), context)
    kept = _without_padding(columns, stored.header)
    return Table(tidy(source.name), kept, notes, source, context, stored.header, parser)


def without_rows(table: Table, places: Ints, note: Note) -> Table:
    """The others keep their numbers, and their types are inferred as if those rows had never been there."""
    kept = np.ones(table.rows, bool)
    kept[places] = False
    numbers = table.row_numbers[kept]
    context = replace(table.context, row_numbers=None if numbers[-1] == len(numbers) else numbers)
    columns, context = infer_columns({column.name: column.cells.take(kept) for column in table.columns}, context)
    columns = [replace(new, unnamed=old.unnamed) for new, old in zip(columns, table.columns, strict=True)]
    return replace(table, columns=tuple(columns), context=context, notes=(*table.notes, note))


def _text(source: InputFile, options: ReadOptions, legacy: bool) -> TextFile | None:
    """The file as delimited text. None for Parquet, which has types of its own."""
    start = source.start()
    is_workbook, is_parquet = start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")), start.startswith(b"PAR1\x15")
    if (is_workbook or is_parquet) and (options.sep or options.encoding):
        flag = "--sep" if options.sep else "--encoding"
        raise InputError(f"{flag} does not apply to {source.name}, which is not a text file.")
    if is_workbook:
        from engine.data.tables.workbooks import read_workbook

        return read_workbook(source, options.sheet, legacy)
    if options.sheet is not None:
        raise InputError(f"--sheet does not apply to {source.name}, which is not a workbook.")
    if is_parquet:
        return None
    if start.startswith(b"%PDF") or start.lstrip().lower().startswith((b"<!doctype", b"<html", b"<?xml")):
        raise InputError(f"{source.name} is a PDF, web page or XML document. Export its table as CSV or xlsx.")
    text = decode(source, options.encoding)
    return read_json(text, source) if is_json(text) else text


def _without_padding(columns: Sequence[Column], header: list[str] | None) -> tuple[Column, ...]:
    """Separators at the ends of lines make columns with neither a name nor a value."""
    marked = [replace(c, unnamed=True) if header and not header[place] else c for place, c in enumerate(columns)]
    return tuple(c for c in marked if (header and not c.unnamed) or not c.is_empty) or tuple(marked)


def _footer_labels(columns: Sequence[Cells]) -> list[str]:
    """The words that begin each closing row which is a summary or a remark."""
    labels: list[str] = []
    rows = columns[0].rows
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


def _ends_with_summary(columns: Sequence[Column]) -> bool:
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


def _without_subtotals(table: Table) -> Table:
    labelled = np.zeros(table.rows, bool)
    for column in table.columns:
        texts = column.cells.words if isinstance(column.cells, NumberCells) else column.cells
        if texts and (column.levels or column.missing or column.words):
            labelled |= texts.rows_with([bool(_SUBTOTAL.search(text)) for text in texts.texts])
    numbers = [column.values for column in table.columns if column.kind == "number"]
    if not labelled.any() or not numbers:
        return table
    with np.errstate(all="ignore"):
        places = _subtotal_rows(numbers, labelled)
    if not len(places):
        return table
    shown = listed([str(number) for number in table.row_numbers[places[:5]]], total=len(places))
    message = f"Left out {counted(len(places), 'row')} of subtotals, which add up the rows above them: {shown}."
    return without_rows(table, places, Note("subtotals", message))


def _subtotal_rows(columns: Sequence[Floats], labelled: Bools) -> Ints:
    """A label is not enough, since a level may be called Total. Most labelled rows must also add up."""
    places = np.flatnonzero(labelled)
    parts = np.diff(places, prepend=-1) - 1
    totals = np.array([values[places] for values in columns])
    running = np.array([np.nancumsum(np.where(labelled, 0, values))[places] for values in columns])
    adds_up = _are_close(totals, np.diff(running, prepend=0))
    # One column is evidence enough if it adds up again and again. A single row needs half of its numbers to.
    matches, groups = (adds_up & (parts > 1)).sum(axis=1), np.count_nonzero(parts > 1)
    summed = (matches > 1) & (2 * matches > groups)
    if groups == 1 and 2 * matches.sum() >= np.count_nonzero(np.abs(totals[:, parts > 1]) > 0):
        summed = matches > 0
    if not summed.any():
        return places[:0]
    totals, running = totals[summed], running[summed]
    is_subtotal = (adds_up[summed] | (np.nan_to_num(totals) == np.diff(running, prepend=0))).any(axis=0) & (parts > 0)
    for place in np.flatnonzero(parts == 0):  # A total of several groups follows the last one's.
        starts = np.column_stack([np.zeros(len(running)), running[:, max(0, place - MOST_GROUPS) : place]])
        is_subtotal[place] = _are_close(totals[:, [place]], running[:, [place]] - starts).any()
    return np.compress(is_subtotal, places)


def _are_close(totals: Floats, sums: Floats) -> Bools:
    """To within the rounding of printed figures. Zeros add up by chance."""
    return np.asarray((totals != 0) & (np.abs(totals - sums) <= 2e-3 * np.abs(totals)))
