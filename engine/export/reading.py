"""The lines of a script that define X and y."""

import numpy as np

from engine import limits
from engine.data.dataset import Data
from engine.data.feature import MISSING_LEVEL
from engine.data.frames import to_frame
from engine.data.loading import Table, pandas_call
from engine.models.sklearn_source import listed

WRITTEN_CELLS = 5_000_000


def reading(data: Data, table: Table | None) -> str:
    """Where pandas cannot read the file as regtui did, the rows themselves go into the script."""
    if table and _has_same_types(data, table) and (drops := _drops(data, table)) is not None:
        names = [feature.name for feature in data.features]
        if opening := pandas_call(table, {*names, data.target, *drops}):
            chosen = f"X = table[{listed(map(repr, names)).source()}]"
            return "\n".join([f"table = {opening}", *drops.values(), chosen, f"y = {_target(data, table)}"])
    limits.require(
        data.X.size, WRITTEN_CELLS, "cells written into a script", "Save the table as plain CSV, or use --save."
    )
    frame = to_frame(data)
    rows = "".join(f"    {row!r},\n" for row in frame.astype(object).where(frame.notna(), None).to_numpy().tolist())
    types = {feature.name: "float" for feature in data.features if not feature.levels}
    return (
        f"# The rows as regtui read them. Share this script as you would the data.\nROWS = [\n{rows}]\n"
        f"table = pd.DataFrame(ROWS, columns={list(frame.columns)!r}).astype({types!r})\n"
        "X, y = table.iloc[:, :-1], table.iloc[:, -1]"
    )


def _has_same_types(data: Data, table: Table) -> bool:
    """Not so if a category serves as a numeric target, or if a column reads otherwise once some rows are dropped."""
    if any(feature.source for feature in data.features):
        return False
    is_number = {column.name: column.kind == "number" for column in table.columns}
    same = all(is_number[feature.name] == (feature.kind == "number") for feature in data.features)
    return same and (is_number[data.target] or bool(data.classes))


def _drops(data: Data, table: Table) -> dict[str, str] | None:
    """By column, lines that leave out the rows that the data lacks, or None unless missing values explain them."""
    kept, left = np.zeros(table.rows, np.bool_), np.ones(table.rows, np.bool_)
    kept[np.isin(table.row_numbers, data.numbers)] = True
    used = {feature.name for feature in data.features}
    lines = {}
    for column in sorted(table.columns, key=lambda column: (column.name != data.target, column.name not in used)):
        gaps = np.isnan(column.values)
        if (gaps & left).any() and not (gaps & kept).any():
            left &= ~gaps
            if column.kind == "number":
                lines[column.name] = f"table = table.dropna(subset={[column.name]!r})"
            else:
                lines[column.name] = f"table = table[table[{column.name!r}] != {MISSING_LEVEL!r}]"
    return lines if np.array_equal(left, kept) else None


def _target(data: Data, table: Table) -> str:
    column, values = table.column(data.target), f"table[{data.target!r}]"
    if not data.classes:
        return values
    positive = float(np.nanmax(column.values)) if column.kind == "number" else data.classes[1]
    return f"({values} == {positive!r}).astype(float)"
