"""From a table to rows for a model: each column's role, and the features that it gives."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.data.dataset import Data
from engine.data.diagnostics import diagnose
from engine.data.feature import MISSING_LEVEL, Feature
from engine.data.names import tidy
from engine.data.tables.cells import TextCells, used_levels
from engine.data.tables.columns import MOST_LEVELS, Column, category_column, span
from engine.data.tables.matching import match_columns, require_magnitude, stacked
from engine.data.tables.options import Selection
from engine.data.tables.table import ColumnReport, Role, Table
from engine.messages import InputError, Note, counted, distinct, listed, quoted
from engine.work import checkpoint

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


def _default_target(table: Table, taken: list[Column | None]) -> Column | None:
    numeric = [c for c in reversed(table.columns) if c.kind == "number" and c not in taken and not c.is_empty]
    every_row = np.ones(table.rows, bool)
    return next((column for column in numeric if not _unfit(column, table, every_row)), numeric[0] if numeric else None)


def _unfit(column: Column, table: Table, rows: Bools) -> str:
    if column.ambiguity:
        return column.ambiguity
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


def select_data(table: Table, selection: Selection, test: Table | None) -> Data:
    roles = assign_roles(table, selection)
    target = _checked_target(table, roles)
    _check_others(table, roles, target)
    rows = slice(None) if roles.rows.all() else roles.rows
    y, outcome = _encoded(target, target.values[rows])
    if outcome.kind == "category" and len(outcome.levels) != 2:
        raise _not_numeric(target)
    columns, features = zip(*(_encoded(column, column.values[rows]) for column in roles.features), strict=True)
    notes = [*table.notes, *_row_notes(roles, target), *_column_notes(roles, target), *diagnose(columns, y, features)]
    data = Data.encoded(
        stacked(columns, len(y)),
        y.copy(),
        features,
        target=target.name,
        name=table.name,
        classes=outcome.levels,
        row_numbers=_row_numbers(roles.rows),
        groups=_groups(roles.group, roles.rows) if roles.group else None,
        times=roles.time.values[rows] if roles.time else None,
    )
    if test is not None:
        data.test = _test_data(test, data, outcome, selection)
        notes += (Note(note.code, f"Test file: {note.message}") for note in data.test.notes)
    data.notes = distinct(notes)
    return data


def _checked_target(table: Table, roles: Roles) -> Column:
    target = roles.target
    if target is None:
        raise InputError(
            f"{table.name} has no numeric column to predict among {listed([quoted(name) for name in table.names])}. "
            "Name a two-value_columns one with --target, or check --sep, --skip and --decimal."
        )
    if target.kind == "text":
        raise _not_numeric(target)
    if target.is_empty:
        raise InputError(f"The target {target.name!r} has no values. Choose another with --target.")
    if target.name in (column.name for column in roles.features):
        raise InputError(f"{target.name!r} cannot be both the target and a feature.")
    return target


def _not_numeric(target: Column) -> InputError:
    examples = listed([quoted(text) for text in target.cells.as_text().texts[:3]], 3, target.distinct)
    return InputError(f"The target must be numeric or have two values, but {target.name!r} holds {examples}.")


def _check_others(table: Table, roles: Roles, target: Column) -> None:
    for column in filter(None, (target, *roles.features, roles.time)):
        if column.ambiguity:
            raise InputError(f"In {column.name!r}, {column.ambiguity}.")
    for column in filter(None, (*roles.features, roles.group, roles.time)):
        if column.is_empty:
            raise InputError(f"The column {column.name!r} has no values.")
    if roles.time and roles.time.kind not in ("number", "date"):
        raise InputError(f"--time needs dates or numbers, but {roles.time.name!r} holds text. Try --date-format.")
    if not roles.features:
        reasons = listed([f"{name!r} ({reason})" for name, reason in roles.left_out.items()])
        advice = (
            f"Left out: {reasons}. --features uses a column anyway." if reasons else "If there should be, check --sep."
        )
        raise InputError(f"{table.name} has no column to predict {quoted(target.name)} from. {advice}")
    if not roles.rows.any():
        raise InputError("Every row lacks a value that it needs. Use --missing fill, or other columns.")


def _encoded(column: Column, values: Floats) -> tuple[Floats, Feature]:
    checkpoint()
    if column.kind == "category":
        codes, levels = used_levels(values, column.levels)
        return codes, Feature(column.name, "category", levels)
    require_magnitude(column.name, values)
    return values, Feature(column.name, "date" if column.kind == "date" else "number", spelling=column.spelling)


def _row_numbers(rows: Bools) -> Ints | None:
    return None if rows.all() else np.flatnonzero(rows) + 1


def _groups(column: Column, rows: Bools) -> Ints:
    # Long numeric codes that differ as text can be equal as floats.
    long_codes = column.kind == "number" and np.nanmax(np.abs(column.values)) >= 2**53
    keys = column.cells.codes if long_codes and isinstance(column.cells, TextCells) else column.values
    return np.unique(keys[rows], return_inverse=True)[1]


def _row_notes(roles: Roles, target: Column) -> Iterator[Note]:
    if target.missing:
        yield Note("missing-target", f"Left out {counted(target.missing, 'row')} with no {target.name!r}.")
    if (dropped := int(np.count_nonzero(~roles.rows)) - target.missing) > 0:
        needed = filter(None, (*roles.features, roles.group, roles.time))
        lacking = [c.name for c in needed if c.missing and not (~np.isnan(c.values) | roles.rows).all()]
        names = listed([repr(name) for name in dict.fromkeys(lacking)])
        yield Note("dropped-rows", f"Left out {counted(dropped, 'row')} with a missing value, in {names}.")


def _column_notes(roles: Roles, target: Column) -> Iterator[Note]:
    for reason in dict.fromkeys(roles.left_out.values()):
        names = listed([repr(name) for name, why in roles.left_out.items() if why == reason])
        yield Note("constant-column" if reason == "constant" else "left-out", f"Left out {names}: {reason}.")
    for column in filter(None, (target, *roles.features, roles.group, roles.time)):
        yield from column.notes
    fills = {False: "take the training median", True: f"form the level {MISSING_LEVEL!r}"}
    for categorical, fill in fills.items():
        gapped = (column for column in roles.features if column.missing and bool(column.levels) == categorical)
        gaps = {column.name: np.count_nonzero(np.isnan(column.values) & roles.rows) for column in gapped}
        if shown := listed([f"{count:,} in {name!r}" for name, count in gaps.items() if count]):
            yield Note("filled-values", f"Missing values {fill}: {shown}.")


def _test_data(test: Table, data: Data, outcome: Feature, selection: Selection) -> Data:
    (*columns, y), notes = match_columns(test, (*data.features, outcome))
    rows = ~np.isnan(y)
    if selection.missing == "drop":
        for feature in data.features:
            rows &= ~np.isnan(test.column(feature.name).values)
    if not rows.any():
        raise InputError(f"{test.name} has no usable row with a value of {outcome.name!r} to test against.")
    if dropped := int(np.count_nonzero(~rows)):
        notes.append(Note("dropped-rows", f"Left out {counted(dropped, 'row')} with a missing value."))
    return Data.encoded(
        stacked([values[rows] for values in columns], test.rows - dropped),
        y[rows],
        data.features,
        target=data.target,
        name=test.name,
        classes=data.classes,
        row_numbers=_row_numbers(rows),
        notes=(*test.notes, *notes),
    )


BARS = 12


def report_columns(columns: tuple[Column, ...], roles: Roles) -> list[ColumnReport]:
    features = {column.name: column for column in roles.features}
    special: dict[Column | None, Role] = {roles.time: "time", roles.group: "group", roles.target: "target"}
    reports = []
    for column in columns:
        checkpoint()
        role = special.get(column, "feature" if column.name in features else "left out")
        column = features.get(column.name, column)
        reason = (
            roles.left_out.get(column.name, "not chosen") if role == "left out" else column.ambiguity or column.reading
        )
        reports.append(
            ColumnReport(column.name, column.kind, role, reason, column.missing, column.distinct, *_shape(column))
        )
    return reports


def _shape(column: Column) -> tuple[tuple[int, ...], str]:
    values = column.values[~np.isnan(column.values)] if column.missing else column.values
    if not len(values):
        return (), ""
    if column.kind in ("category", "text"):
        names = column.levels or column.cells.as_text().texts
        counts = np.bincount(values.astype(np.int64))[:BARS] if column.levels else ()
        return tuple(map(int, counts)), listed([tidy(name)[:24] for name in names[:4]], 4, len(names))
    low, high = float(values.min()), float(values.max())
    ends = [_day(end) if column.kind == "date" else f"{end:.{10 if end.is_integer() else 6}g}" for end in (low, high)]
    if not (half_range := high / 2 - low / 2):  # Halved, so that it cannot overflow.
        return (len(values),), ends[0]
    whole = half_range < BARS / 2 and not (values % 1).any()
    bars = int(high - low) + 1 if whole else BARS
    places = ((values / 2 - low / 2) / half_range * bars).astype(np.int64)
    return tuple(map(int, np.bincount(np.minimum(places, bars - 1), minlength=bars))), " to ".join(ends)


def _day(days: float) -> str:
    return str(np.datetime64(int(days // 1), "D"))
