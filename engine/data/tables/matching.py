"""New rows, read in the terms of the training table: the same columns, spellings and levels."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TextIO

import numpy as np

from engine import limits
from engine.arrays import Floats
from engine.data.feature import Feature
from engine.data.names import match_name, unique_names
from engine.data.tables.cells import NumberCells, match_levels
from engine.data.tables.columns import Column, TableContext, date_column, number_column, span
from engine.data.tables.table import Table
from engine.data.writing import write_columns, write_csv
from engine.messages import InputError, Note, distinct, listed, quoted, unknown

_COPIED_ROWS = 16_384


def stacked(columns: Sequence[Floats], rows: int) -> Floats:
    """Side by side. A few rows are copied at a time, so that the writing stays in the cache."""
    matrix = np.empty((rows, len(columns)))
    for start in range(0, rows, _COPIED_ROWS):
        block = matrix[start : start + _COPIED_ROWS]
        for place, values in enumerate(columns):
            block[:, place] = values[start : start + _COPIED_ROWS]
    return matrix


def require_magnitude(name: str, values: Floats) -> None:
    if max(map(abs, span(values))) > limits.MAGNITUDE:
        raise InputError(f"{name!r} holds values past the limit of {limits.MAGNITUDE:g}. Use larger units.")


def find_columns(features: Sequence[Feature], names: Sequence[str], owner: str) -> list[int]:
    places = [match_name(feature.name, names) for feature in features]
    if absent := [feature.name for feature, place in zip(features, places, strict=True) if place is None]:
        spare = [name for place, name in enumerate(names) if place not in places]
        advice = str(unknown("column", absent[0], spare)).partition(" Did you")[2]
        missing = listed([repr(name) for name in absent])
        raise InputError(f"{owner} has no column {missing}, which the model needs.{advice and ' Did you' + advice}")
    return [place for place in places if place is not None]


def match_columns(table: Table, features: Sequence[Feature]) -> tuple[list[Floats], list[Note]]:
    columns, notes = [], list[Note]()
    for feature, place in zip(features, find_columns(features, table.names, table.name), strict=True):
        column = table.columns[place]
        if feature.kind == "category":
            values, unseen = match_levels(column.cells.as_text(), feature.levels)
            if unseen:
                shown = listed([quoted(level) for level in unseen[:5]], total=len(unseen))
                notes.append(Note("unseen-levels", f"{feature.name!r} has levels that training did not: {shown}."))
        else:
            column = _reread(table, column, feature)
            values = column.values
            notes += column.notes
            require_magnitude(feature.name, values)
        columns.append(values)
    return columns, notes


def _reread(table: Table, column: Column, feature: Feature) -> Column:
    """What this file and its flags show comes first. The training file's spelling settles the rest."""
    cells, context = column.cells, table.context
    if column.kind in ("number", "date") and column.is_empty and not column.notes:
        return column
    if feature.kind == "number":
        reread: Column | None = column
        if not (column.kind == "number" and (context.mark or isinstance(cells, NumberCells))):
            reread = number_column(column.name, cells, None, replace(context, mark=context.mark or feature.spelling))
    else:
        reread = date_column(
            column.name, cells.as_text(), TableContext(date_format=context.date_format or feature.spelling)
        )
    if reread and reread.ambiguity:
        raise InputError(f"In {column.name!r} of {table.name}, {reread.ambiguity}.")
    if reread is None or (reread.is_empty and len(cells.as_text().texts) > 1):
        example = quoted(cells.as_text().texts[0])
        raise InputError(
            f"{column.name!r} held {feature.kind}s in training, but in {table.name} it holds {example}. "
            "Write it as the training file did."
        )
    return reread


def write_table(
    table: Table, features: Sequence[Feature], evaluate: Callable[[Floats], Floats], out: TextIO
) -> tuple[Note, ...]:
    columns, notes = match_columns(table, features)
    gaps = {feature.name: table.column(feature.name).missing for feature in features}
    if shown := listed([f"{count:,} in {name!r}" for name, count in gaps.items() if count]):
        notes.append(Note("filled-values", f"Missing values were filled as in training: {shown}."))
    predictions = np.asarray(evaluate(stacked(columns, table.rows)), dtype=np.float64)

    structure = table.parser.structure
    written = structure.header or [""] * structure.width
    kept = set(table.names)
    names = {place: name for place, name in enumerate(unique_names(written)) if name in kept}
    header = [written[place] for place in names] if structure.header else list(names.values())
    added = unique_names([*(name.casefold() for name in header), "prediction"])[-1]
    write_csv(out, [*header, added], [])
    for block in _blocks(table, list(names), predictions):
        write_columns(out, block)
    return distinct((*table.notes, *notes))


def _blocks(table: Table, places: list[int], predictions: Floats) -> Iterator[list[list[str]]]:
    """The file is read again, so that its cells come out as they were written."""
    done = 0
    for frame in table.parser.frames(range(table.parser.structure.width), verbatim=True):
        start, done = done, done + len(frame)
        cells = [frame[place].fillna("").tolist() for place in places]
        yield [*cells, ["" if math.isnan(value) else str(value) for value in predictions[start:done].tolist()]]
