"""From a table and a choice of columns to rows for a model."""

from collections.abc import Iterator

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.data.dataset import Data
from engine.data.feature import MISSING_LEVEL, Feature
from engine.data.tables.cells import Written
from engine.data.tables.columns import Column
from engine.data.tables.diagnostics import diagnose
from engine.data.tables.levels import used_levels
from engine.data.tables.matching import match_columns, require_magnitude, stacked
from engine.data.tables.options import Selection
from engine.data.tables.roles import Roles, assign_roles
from engine.data.tables.table import Table
from engine.messages import InputError, Note, counted, distinct, listed, quoted
from engine.work import checkpoint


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
            "Name a two-valued one with --target, or check --sep, --skip and --decimal."
        )
    if target.kind == "text":
        raise _not_numeric(target)
    if target.is_empty:
        raise InputError(f"The target {target.name!r} has no values. Choose another with --target.")
    if target.name in (column.name for column in roles.features):
        raise InputError(f"{target.name!r} cannot be both the target and a feature.")
    return target


def _not_numeric(target: Column) -> InputError:
    examples = listed([quoted(text) for text in target.cells.written().texts[:3]], 3, target.distinct)
    return InputError(f"The target must be numeric or have two values, but {target.name!r} holds {examples}.")


def _check_others(table: Table, roles: Roles, target: Column) -> None:
    for column in filter(None, (target, *roles.features, roles.time)):
        if column.doubt:
            raise InputError(f"In {column.name!r}, {column.doubt}.")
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
    keys = column.cells.codes if long_codes and isinstance(column.cells, Written) else column.values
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
