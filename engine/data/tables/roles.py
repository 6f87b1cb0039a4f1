"""Which column is the target, which are features, and why the others are left out."""

import re
from dataclasses import dataclass

import numpy as np

from engine.arrays import Bools, Floats
from engine.data.tables.columns import MOST_LEVELS, Column, category_column
from engine.data.tables.options import Selection
from engine.data.tables.table import Table

_IDENTIFIER = re.compile(
    r"(?i:(.*[\W_]|user|customer|patient|order|item|product|object)?(id|uuid|guid|key)|"
    r"id[\W_].*|(row|obs|case|record|serial|s|sr|sl)[\W_]*(no|nr|num|number|names?|id)\.?"
    r"|index|idx|row|obs|no\.?|nr\.?|#|unnamed: \d+|\.\.\.1|level_0)|.*[a-z](Id|ID)"
)


@dataclass(frozen=True)
class Roles:
    target: Column | None
    features: list[Column]
    group: Column | None
    time: Column | None
    left_out: dict[str, str]
    """Columns that might have been features, with the reason why they are not."""
    rows: Bools
    """Those that have a target and whatever else the selection needs."""


def assign_roles(table: Table, selection: Selection) -> Roles:
    """Refuses only names that are not in the table."""
    group, time = (None if name is None else table.column(name) for name in (selection.group, selection.time))
    dropped, kept = table.columns_named(selection.drop), table.columns_named(selection.keep)
    named = None if selection.features is None else table.columns_named((*selection.features, *selection.keep))
    if selection.target is None:
        target = _default_target(table, [group, time, *(named or ()), *dropped])
    else:
        target = table.column(selection.target)
    rows = ~np.isin(np.arange(1, table.rows + 1), selection.drop_rows)
    for column in filter(None, (target, group, time)):
        rows &= ~np.isnan(column.values)

    left_out: dict[str, str] = {}
    if named is None:
        others = [c for c in table.columns if c not in (target, group) and (c is not time or c.kind == "date")]
        left_out = {column.name: reason for column in others if (reason := _unfit(column, table, rows))}
    left_out = {name: reason for name, reason in left_out.items() if table.column(name) not in kept}
    left_out |= {column.name: "given to --drop" for column in dropped}
    features = [column for column in (others if named is None else named) if column.name not in left_out]
    features = [category_column(c.name, c.cells) if c.kind == "text" else c for c in features]
    if selection.missing == "drop":
        for column in features:
            rows &= ~np.isnan(column.values)
        if named is None and rows.any():
            left_out |= {column.name: reason for column in features if (reason := _uninformative(column, rows))}
            features = [column for column in features if column.name not in left_out]
    return Roles(target, features, group, time, left_out, rows)


def span(values: Floats) -> tuple[float, float]:
    """The least and greatest value; NaN if there is none."""
    return float(np.fmin.reduce(values, initial=np.nan)), float(np.fmax.reduce(values, initial=np.nan))


def _default_target(table: Table, taken: list[Column | None]) -> Column | None:
    numeric = [c for c in reversed(table.columns) if c.kind == "number" and c not in taken and not c.is_empty]
    every_row = np.ones(table.rows, bool)
    return next((column for column in numeric if not _unfit(column, table, every_row)), numeric[0] if numeric else None)


def _unfit(column: Column, table: Table, rows: Bools) -> str:
    if column.doubt:
        return column.doubt
    if column.unnamed and 2 * column.missing >= table.rows:
        return "unnamed and mostly empty"
    if reason := _uninformative(column, rows):
        return reason
    if ((column.unnamed and column is table.columns[0]) or _IDENTIFIER.fullmatch(column.name)) and _identifies(column):
        return "an unnamed index" if column.unnamed else "an identifier"
    if column.kind == "text":
        many = MOST_LEVELS < column.distinct <= len(column.values) / 2
        return f"more than {MOST_LEVELS:,} levels" if many else "free text"
    return ""


def _uninformative(column: Column, rows: Bools) -> str:
    values = column.values if rows.all() or not rows.any() else column.values[rows]
    low, high = span(values)
    if np.isnan(low):
        return "no values"
    # In a category, being missing is a second level.
    return "constant" if low == high and not (column.levels and np.isnan(values).any()) else ""


def _identifies(column: Column) -> bool:
    """A few repeats are allowed, because rows get entered twice, and so is an index that restarts in joined files."""
    filled = column.values[~np.isnan(column.values)]
    if column.kind == "date" or (filled % 1).any():
        return False
    counts_up = column.kind == "number" and np.count_nonzero(np.diff(filled) == 1) > 0.8 * len(filled)
    return bool(counts_up and column.unnamed) or column.distinct >= 0.9 * len(filled)
