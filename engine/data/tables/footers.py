"""Rows at the end of a table that are not data: totals, and remarks."""

import re
from collections.abc import Sequence

import numpy as np

from engine.data.tables.cells import Cells, Plain
from engine.data.tables.columns import Column
from engine.data.tables.resemblance import is_value, is_word

LONGEST_FOOTER = 30
_TOTAL = re.compile(
    r"\W*(grand |overall |sub-?)?(totals?|totale|totaal|sum|summe|suma|somme|gesamt\w*|合计|合計)\b.*", re.I
)
_SUMMARY = re.compile(r"(mean|average|avg|median|min(imum)?|max(imum)?|count|std|sd|st\.? ?dev|all|overall)\W*", re.I)


def footer_labels(columns: Sequence[Cells], rows: int) -> list[str]:
    """The words that begin each closing row which is a summary or a remark."""
    labels: list[str] = []
    for row in range(rows - 1, max(0, rows - 1 - LONGEST_FOOTER), -1):
        filled = [(cells, text) for cells in columns if (text := cells.text(row))]
        if not filled or not _is_footer(filled, len(columns), row):
            break
        labels.insert(0, filled[0][1])
    return labels


def _is_footer(filled: list[tuple[Cells, str]], width: int, row: int) -> bool:
    cells, label = filled[0]
    if not is_word(label) or (not isinstance(cells, Plain) and cells.counts[cells.codes[row]] > 1):
        return False
    if len(filled) == 1 and width > 1 and (" " in label or is_value(cells.text(0))):
        return True
    if len(filled) == 2 < width and label.endswith(":"):
        return True
    # "Total Recall" and "Max" can be the last of a list of names, and then the other text columns are filled too.
    summary = _SUMMARY.fullmatch(label) or _TOTAL.fullmatch(label)
    bare_total = _TOTAL.fullmatch(label) and " " not in label.lower().removeprefix("grand ")
    names_rows = not isinstance(cells, Plain) and is_word(cells.text(0)) and len(cells.texts) > row
    alone = not any(is_word(text) for _, text in filled[1:])
    return bool(bare_total or (summary and alone and (not names_rows or label.lower() in ("mean", "average"))))


def ends_with_sums(columns: Sequence[Column]) -> bool:
    """Whether the last row holds the sums of the others, under no label that is known here."""
    filled = [column.values for column in columns if column.kind == "number" and not np.isnan(column.values[-1])]
    if not filled or len(filled[0]) < 5:
        return False
    with np.errstate(all="ignore"):
        sums = sum(_is_sum(values) for values in filled)
    has_gap = any(np.isnan(column.values[-1]) and column.missing == 1 for column in columns)
    return 2 * sums > len(filled) and (sums > 1 or has_gap)


def _is_sum(values: np.ndarray) -> bool:
    """A lone 1 in the last row and one other is chance, so the sum must have several parts."""
    parts = values[:-1]
    total = parts.sum(where=~np.isnan(parts))
    return bool(values[-1] and abs(total - values[-1]) <= 1e-4 * abs(total) and (np.abs(parts) > 0).sum() > 3)
