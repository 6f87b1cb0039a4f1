"""A file's rows, written out again with a prediction beside each."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import TextIO

import numpy as np

from engine.arrays import Floats
from engine.data.feature import Feature
from engine.data.tables.matching import match_columns, stacked
from engine.data.tables.names import unique_names
from engine.data.tables.table import Table
from engine.data.tables.writing import write_columns, write_csv
from engine.messages import Note, distinct, listed


def write_table(
    table: Table, features: Sequence[Feature], evaluate: Callable[[Floats], Floats], out: TextIO
) -> tuple[Note, ...]:
    columns, notes = match_columns(table, features)
    gaps = {feature.name: table.column(feature.name).missing for feature in features}
    if shown := listed([f"{count:,} in {name!r}" for name, count in gaps.items() if count]):
        notes.append(Note("filled-values", f"Missing values were filled as in training: {shown}."))
    predictions = np.asarray(evaluate(stacked(columns, table.rows)), dtype=np.float64)

    layout = table.parser.layout
    written = layout.header or [""] * layout.width
    kept = set(table.names)
    names = {place: name for place, name in enumerate(unique_names(written)) if name in kept}
    header = [written[place] for place in names] if layout.header else list(names.values())
    added = unique_names([*(name.casefold() for name in header), "prediction"])[-1]
    write_csv(out, [*header, added], [])
    for block in _blocks(table, list(names), predictions):
        write_columns(out, block)
    return distinct((*table.notes, *notes))


def _blocks(table: Table, places: list[int], predictions: Floats) -> Iterator[list[list[str]]]:
    """The file is read again, so that its cells come out as they were written."""
    done = 0
    for frame in table.parser.frames(range(table.parser.layout.width), verbatim=True):
        start, done = done, done + len(frame)
        cells = [frame[place].fillna("").tolist() for place in places]
        yield [*cells, ["" if math.isnan(value) else str(value) for value in predictions[start:done].tolist()]]
