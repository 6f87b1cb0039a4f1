"""Which column is the target, which are features, and why the others are left out."""

import re
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Bools
from engine.data.names import tidy
from engine.data.tables.columns import MOST_LEVELS, Column, category_column, span
from engine.data.tables.dates import date_text
from engine.data.tables.features import (
    Rows,
    derive,
)
from engine.data.tables.options import Selection
from engine.data.tables.reading import without_rows
from engine.data.tables.table import ColumnReport, Role, Table
from engine.messages import InputError, Note, counted, listed
from engine.work import checkpoint

BARS = 12
_IDENTIFIER = re.compile(
    r"(?i:(.*[\W_])?(id|uuid|guid|key)|id[\W_].*|uid|ssn|sku|isbn|mrn|seqn"
    # PID and caseid, but not paid, acid or humid.
    r"|(?!.*([aiou]|b|ac|[bg]r|lip|[ao]l|hum|rap|cov|\b[klm])id$)\w+id"
    r"|(row|obs|case|record|serial|s|sr|sl|order|invoice|account|ticket|customer|patient|employee|student|parcel)"
    r"[\W_]*(no|nr|num|number|names?|id)\.?"
    r"|index|idx|row|obs|no\.?|nr\.?|#|unnamed: \d+|\.\.\.1|level_0)|.*[a-z](Id|ID)"
)
_COUNTER = re.compile(
    r"(order|seq|sequence|num|number|line|entry|record|case|observation|serial|item|counter)([\W_]*(no|nr|num|number))?\.?",
    re.I,
)
"""Names that make an identifier only of a column that counts the rows."""


@dataclass(frozen=True)
class Roles:
    table: Table
    """Without the rows given to --drop-rows."""
    target: Column | None
    features: list[Column]
    group: Column | None
    time: Column | None
    left_out: dict[str, str]
    """Columns that might have been features, with the reason why they are not."""
    rows: Bools
    """Those that have a target and whatever else the selection needs."""

    @property
    def used_rows(self) -> Rows:
        """The same rows, in a form that spares a copy where it can."""
        return slice(None) if self.rows.all() else self.rows


def assign_roles(table: Table, selection: Selection) -> Roles:
    """Refuses only names and rows that are not in the table, and flags that contradict each other."""
    table = _without_dropped_rows(table, selection.drop_rows)
    group, time = (None if name is None else table.column(name) for name in (selection.group, selection.time))
    dropped, kept = table.columns_named(selection.drop), table.columns_named(selection.keep)
    named = None if selection.features is None else table.columns_named((*selection.features, *selection.keep))
    if selection.target is None:
        target = _default_target(table, [group, time, *(named or ()), *dropped, *kept])
    else:
        target = table.column(selection.target)
    for column in dropped:
        if column in kept or column is target:
            raise InputError(f"{column.name!r} is given to both --drop and --{'keep' if column in kept else 'target'}.")
    others = [c for c in table.columns if c in kept or (c not in (target, group))]
    target, time = target and _as_target(target, table), time and (time.as_number or time)
    rows = np.ones(table.rows, bool)
    for column in filter(None, (target, group, time)):
        rows &= ~np.isnan(column.values)

    chosen = others if named is None else named
    judged = [column for column in others if named is None and column not in kept]
    left_out = {column.name: reason for column in judged if (reason := _unfit(column, table, rows))}
    left_out |= {column.name: "given to --drop" for column in dropped}
    features = [column for column in chosen if column.name not in left_out]
    if selection.missing == "drop":
        for column in features:
            rows &= ~column.is_missing
        if rows.any():
            left_out |= {c.name: why for c in features if c in judged and (why := _uninformative(c, rows))}
    features = [
        category_column(column.name, column.cells, table.context) if column.kind == "text" else column
        for column in features
        if column.name not in left_out
    ]
    return Roles(table, target, features, group, time, left_out, rows)


def _without_dropped_rows(table: Table, numbers: tuple[int, ...]) -> Table:
    if not numbers:
        return table
    if numbers[-1] > table.row_numbers[-1] and not table.sample:
        raise InputError(f"--drop-rows names row {numbers[-1]:,}, but the last row is {table.row_numbers[-1]:,}.")
    places = np.flatnonzero(np.isin(table.row_numbers, numbers))
    if len(places) == table.rows:
        raise InputError("--drop-rows names every row.")
    message = f"Left out {counted(len(numbers), 'row')} given to --drop-rows: {listed(list(map(str, numbers)))}."
    return without_rows(table, places, Note("dropped-rows", message))


def _default_target(table: Table, taken: list[Column | None]) -> Column | None:
    """The last column of numbers that could be predicted, or else the last one of numbers."""
    fallback = None
    for column in reversed(table.columns):
        number = _as_target(column, table) if column.as_number else column
        if column in taken or number.kind != "number" or number.is_empty:
            continue
        rows = ~np.isnan(number.values)
        are_codes = number is not column and (not number.words or rows.sum() < 0.75 * (table.rows - column.missing))
        if not are_codes and not _unfit(number, table, rows):
            return column
        fallback = fallback or column
    return fallback


def _as_target(column: Column, table: Table) -> Column:
    """Ratings with the odd word among them are still numbers to predict, and NA is no third class."""
    if column.kind != "category" or len(column.levels) == 2:
        return column
    if "NA" in column.levels:
        return category_column(column.name, column.cells, replace(table.context, na=("NA", *(table.context.na or ()))))
    return column.as_number or column


def _unfit(column: Column, table: Table, rows: Bools) -> str:
    if column.ambiguity:
        return column.ambiguity
    if column.unnamed and 2 * column.missing >= table.rows:
        return "unnamed and mostly empty"
    if reason := _uninformative(column, rows):
        return reason
    if column.unnamed and column.name == table.names[0] and _identifies(column):
        return "an unnamed index"
    if (_IDENTIFIER.fullmatch(column.name) and _identifies(column)) or (
        _COUNTER.fullmatch(column.name) and _counts_rows(column)
    ):
        return "an identifier"
    if column.kind == "text":
        many = MOST_LEVELS < column.distinct <= len(column.values) / 2
        return f"more than {MOST_LEVELS:,} levels" if many else "free text"
    return ""


def _uninformative(column: Column, rows: Bools) -> str:
    used = slice(None) if rows.all() or not rows.any() else rows
    low, high = column.span if isinstance(used, slice) else span(column.values[used])
    if np.isnan(low):
        return "no values"
    # Having no value is information too, though among numbers one such row is too few to learn from.
    is_constant = low == high and np.isnan(column.values[used]).sum() < (1 if column.levels else 2)
    return "constant" if is_constant else ""


def _identifies(column: Column) -> bool:
    """A few repeats are allowed, because rows get entered twice, and so is an index that restarts in joined files."""
    filled = column.values[~np.isnan(column.values)]
    if column.kind == "date" or (filled % 1).any():
        return False
    counts_up = column.kind == "number" and np.count_nonzero(np.diff(filled) == 1) > 0.8 * len(filled)
    return bool(counts_up and column.unnamed) or column.distinct >= 0.9 * len(filled)


def _counts_rows(column: Column) -> bool:
    """In any order, and with gaps where rows were taken out."""
    if column.kind != "number" or not _identifies(column):
        return False
    in_order = np.count_nonzero(np.diff(column.values) > 0) >= 0.95 * (len(column.values) - 1)
    return bool(np.ptp(column.span) < column.distinct * (2 if in_order else 1.1))


def report_columns(roles: Roles) -> list[ColumnReport]:
    used: dict[str, tuple[Role, Column]] = {column.name: ("feature", column) for column in roles.features}
    special: tuple[tuple[Role, Column | None], ...] = (
        ("time", roles.time),
        ("group", roles.group),
        ("target", roles.target),
    )
    used |= {column.name: (role, column) for role, column in special if column}
    reports = []
    for column in roles.table.columns:
        checkpoint()
        role, column = used.get(column.name, ("left out", column))
        reason = (
            roles.left_out.get(column.name, "not chosen") if role == "left out" else column.ambiguity or column.reading
        )
        if column in roles.features and column.kind == "date":
            parts = [feature.part for feature, _ in derive(column, roles.used_rows) if feature.part != "text"]
            reason += f"; also its {', '.join(parts)}" if parts else ""
        reports.append(
            ColumnReport(column.name, column.kind, role, reason, column.missing, column.distinct, *_shape(column))
        )
    return reports


def _shape(column: Column) -> tuple[tuple[int, ...], str]:
    values = column.values[~np.isnan(column.values)]
    if not len(values):
        return (), ""
    if column.kind in ("category", "text"):
        names = column.levels
        counts = np.bincount(values.astype(np.int64))[:BARS] if column.kind == "category" else ()
        return tuple(map(int, counts)), listed([tidy(name)[:24] for name in names[:4]], 4, len(names))
    low, high = column.span
    ends = [
        date_text(end // 1) if column.kind == "date" else f"{end:.{10 if end.is_integer() else 6}g}"
        for end in (low, high)
    ]
    if not (half_range := high / 2 - low / 2):  # Halved, so that it cannot overflow.
        return (len(values),), ends[0]
    whole = half_range < BARS / 2 and not (values % 1).any()
    bars = int(high - low) + 1 if whole else BARS
    places = ((values / 2 - low / 2) / half_range * bars).astype(np.int64)
    return tuple(map(int, np.bincount(np.minimum(places, bars - 1), minlength=bars))), " to ".join(ends)
