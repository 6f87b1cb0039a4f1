"""Rows at the end of a table that are not data: totals, and remarks."""

import re
from collections.abc import Sequence

import numpy as np

from engine.arrays import Floats
from engine.data.tables.cells import Cells, Plain
from engine.data.tables.columns import Column
from engine.data.tables.resemblance import is_value, is_word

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
    if not is_word(label) or (not isinstance(cells, Plain) and cells.counts[cells.codes[row]] > 1):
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
