"""From a table and its columns' roles to rows for a model, with notes on what was done."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.data.dataset import Data
from engine.data.feature import MISSING_LEVEL, Feature
from engine.data.tables.cells import TextCells
from engine.data.tables.columns import Column
from engine.data.tables.features import encode_column, encode_columns, stacked
from engine.data.tables.matching import TableMatcher
from engine.data.tables.options import Selection
from engine.data.tables.roles import Roles, assign_roles
from engine.data.tables.table import Table
from engine.messages import InputError, Note, counted, distinct, listed, quoted

RARE = 2
"""A level with no more rows than this is easily absent from a fold's training rows."""
_REPEATABLE = ("an identifier", "free text")


def select_data(table: Table, selection: Selection, test: Table | None) -> Data:
    roles = assign_roles(table, selection)
    table, rows, na = roles.table, roles.used_rows, table.context.na or ()
    target = _checked_target(table, roles)
    _check_others(table, roles, target)
    outcome, y = encode_column(target, rows, na)
    if outcome.kind == "category" and len(outcome.levels) != 2:
        raise _not_numeric(target)
    columns, features = encode_columns(roles.features, rows, na, table.names)
    notes = [*table.notes, *_row_notes(roles, target), *_column_notes(roles, target), *_rare_levels(columns, features)]
    if selection.target is None:
        notes += _default_target_notes(roles, target, selection)
    data = Data.encoded(
        stacked(columns, len(y)),
        y.copy(),
        features,
        target=target.name,
        name=table.name,
        classes=outcome.levels,
        outcome=outcome,
        row_numbers=_row_numbers(table, roles.rows),
        groups=_groups(roles.group, roles.rows) if roles.group else None,
        times=roles.time.values[rows] if roles.time else None,
        shuffle=selection.shuffle,
        removable=frozenset(() if selection.features else table.names)
        - {c.name for c in table.columns_named(selection.keep)},
        unused=tuple(
            (name, table.column(name).values[rows])
            for name, why in roles.left_out.items()
            if why in _REPEATABLE or "levels" in why
        ),
    )
    if test is not None:
        data.test = _test_data(test, data, outcome, selection)
        notes += (replace(note, message=f"Test file: {note.message}") for note in data.test.notes)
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
    examples = listed([quoted(text) for text in target.levels[:3]], 3, target.distinct)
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
        advice = f"Left out: {reasons}. --keep uses a column anyway." if reasons else "If there should be, check --sep."
        raise InputError(f"{table.name} has no column to predict {quoted(target.name)} from. {advice}")
    if not roles.rows.any():
        raise InputError("Every row lacks a value that it needs. Use --missing fill, or other columns.")


def _row_numbers(table: Table, rows: Bools) -> Ints | None:
    return table.context.row_numbers if rows.all() else table.row_numbers[rows]


def _groups(column: Column, rows: Bools) -> Ints:
    # Long numeric codes that differ as text can be equal as floats.
    long_codes = column.kind == "number" and max(map(abs, column.span)) >= 2**53
    keys = column.cells.codes if long_codes and isinstance(column.cells, TextCells) else column.values
    return np.unique(keys[rows], return_inverse=True)[1]


def _default_target_notes(roles: Roles, target: Column, selection: Selection) -> Iterator[Note]:
    table, advice = roles.table, "If that is not what you want to predict, give --target."
    assigned = table.columns_named((*(selection.features or ()), *selection.drop, *selection.keep))
    taken = {column.name for column in (*assigned, roles.group, roles.time) if column} - {target.name}
    if (last := [name for name in table.names if name not in taken][-1]) != target.name:
        why = roles.left_out.get(last) or "not a number"
        message = f"The target is {target.name!r}, and not the last column, {last!r} ({why})."
        yield Note("default-target", f"{message} {advice}", "warning")
    elif target.span == (0, 1) and target.distinct == 2:
        yield Note("default-target", f"The target is {target.name!r}, a flag that is 0 or 1. {advice}", "warning")


def _row_notes(roles: Roles, target: Column) -> Iterator[Note]:
    lacks_target = np.isnan(target.values)
    if target.missing:
        yield Note("missing-target", f"Left out {counted(target.missing, 'row')} with no {target.name!r}.")
    if target.words:
        kinds = {
            "Left out {} whose {} is a word: {}.": lacks_target,
            "In {}, {} is a bound, taken as its number: {}.": ~lacks_target,
        }
        for message, rows in kinds.items():
            if (words := target.words.take(rows)).texts:
                count, shown = counted(int(words.counts.sum()), "row"), listed(list(map(quoted, words.texts)), 3)
                yield Note("target-words", message.format(count, repr(target.name), shown), "warning")
    if dropped := int(np.count_nonzero(~roles.rows & ~lacks_target)):
        needed = filter(None, (*roles.features, roles.group, roles.time))
        lacking = [c.name for c in needed if (np.isnan(c.values) & ~roles.rows).any()]
        names = listed([repr(name) for name in dict.fromkeys(lacking)])
        yield Note("dropped-rows", f"Left out {counted(dropped, 'row')} with a missing value, in {names}.")


def _column_notes(roles: Roles, target: Column) -> Iterator[Note]:
    ambiguities = {column.ambiguity for column in roles.table.columns}
    for reason in dict.fromkeys(roles.left_out.values()):
        names = listed([repr(name) for name, why in roles.left_out.items() if why == reason])
        code = "constant-column" if reason == "constant" else "left-out"
        yield Note(code, f"Left out {names}: {reason}.", "warning" if reason in ambiguities else "info")
    for column in filter(None, (target, *roles.features, roles.group, roles.time)):
        yield from column.notes
    if worded := [repr(column.name) for column in roles.features if column.words]:
        yield Note("words-among-numbers", f"Each word or bound that recurs has an indicator, in {listed(worded)}.")
    fills = {False: "Some numbers are missing", True: f"Missing values form the level {MISSING_LEVEL!r}"}
    for categorical, fill in fills.items():
        gapped = (column for column in roles.features if column.missing and bool(column.levels) == categorical)
        gaps = {column.name: np.count_nonzero(column.is_missing & roles.rows) for column in gapped}
        if shown := listed([f"{count:,} in {name!r}" for name, count in gaps.items() if count]):
            yield Note("filled-values", f"{fill}: {shown}.")


def _test_data(test: Table, data: Data, outcome: Feature, selection: Selection) -> Data:
    matcher = TableMatcher(test.names, (*data.features, outcome), test.context, test.name, {})
    (*columns, y), has_gap = matcher.match({column.name: column.cells for column in test.columns}, test.row_numbers)
    rows, notes = ~np.isnan(y), matcher.notes
    if selection.missing == "drop":
        rows &= ~has_gap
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
        row_numbers=_row_numbers(test, rows),
        notes=(*test.notes, *notes),
    )


def _rare_levels(columns: Sequence[Floats], features: Sequence[Feature]) -> Iterator[Note]:
    rare = []
    for feature, values in zip(features, columns, strict=True):
        if feature.levels and not feature.source:
            counts = np.bincount(values[~np.isnan(values)].astype(np.int64))
            rare += [f"{quoted(feature.levels[place])} in {feature.name!r}" for place in np.flatnonzero(counts <= RARE)]
    if rare:
        yield Note("rare-levels", f"Some levels have only one or two rows: {listed(rare)}.")
