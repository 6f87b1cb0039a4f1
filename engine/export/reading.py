"""The lines of a script that define X and y."""

import numpy as np

from engine.data.dataset import Data
from engine.data.feature import MISSING_LEVEL
from engine.data.loading import Table, pandas_call
from engine.models.sklearn_source import listed


def reading(data: Data, table: Table | None, loading: str) -> str:
    opening = table and _has_same_types(data, table) and pandas_call(table)
    if table and opening and (drops := _drops(data, table)) is not None:
        names = listed(repr(feature.name) for feature in data.features).source()
        return "\n".join([f"table = {opening}", *drops, f"X = table[{names}]", f"y = {_target(data, table)}"])
    return f"table = to_frame({loading})\nX, y = table.iloc[:, :-1], table.iloc[:, -1]"


def _has_same_types(data: Data, table: Table) -> bool:
    """Not so if a category serves as a numeric target, or if a column reads otherwise once some rows are dropped."""
    if any(feature.source for feature in data.features):
        return False
    is_number = {column.name: column.kind == "number" for column in table.columns}
    same = all(is_number[feature.name] == (feature.kind == "number") for feature in data.features)
    return same and (is_number[data.target] or bool(data.classes))


def _drops(data: Data, table: Table) -> list[str] | None:
    """Lines that leave out the rows that the data lacks, or None if missing values do not account for them."""
    kept, left = np.zeros(table.rows, np.bool_), np.ones(table.rows, np.bool_)
    kept[np.arange(data.rows) if data.row_numbers is None else data.row_numbers - 1] = True
    used = {feature.name for feature in data.features}
    numbers, lines = [], []
    for column in sorted(table.columns, key=lambda column: (column.name != data.target, column.name not in used)):
        gaps = np.isnan(column.values)
        if (gaps & left).any() and not (gaps & kept).any():
            left &= ~gaps
            if column.kind == "number":
                numbers.append(column.name)
            else:
                lines.append(f"table = table[table[{column.name!r}] != {MISSING_LEVEL!r}]")
    if numbers:
        lines.append(f"table = table.dropna(subset={numbers!r})")
    return lines if np.array_equal(left, kept) else None


def _target(data: Data, table: Table) -> str:
    column, values = table.column(data.target), f"table[{data.target!r}]"
    if not data.classes:
        return values
    positive = float(np.nanmax(column.values)) if column.kind == "number" else data.classes[1]
    return f"({values} == {positive!r}).astype(float)"
