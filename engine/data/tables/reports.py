"""How each column was read and used, for people to check."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from engine.data.tables.names import tidy
from engine.messages import listed
from engine.work import checkpoint

if TYPE_CHECKING:
    from engine.data.tables.columns import Column, Kind
    from engine.data.tables.roles import Roles

Role = Literal["target", "feature", "group", "time", "left out"]
BARS = 12


@dataclass(frozen=True)
class ColumnReport:
    name: str
    kind: Kind
    role: Role
    reason: str
    """Why it is left out, or how it was read."""
    missing: int
    distinct: int
    histogram: tuple[int, ...]
    """Counts in equal steps from the least value to the greatest, or of a category's first levels."""
    summary: str


def report_columns(columns: tuple[Column, ...], roles: Roles) -> list[ColumnReport]:
    features = {column.name: column for column in roles.features}
    special: dict[Column | None, Role] = {roles.time: "time", roles.group: "group", roles.target: "target"}
    reports = []
    for column in columns:
        checkpoint()
        role = special.get(column, "feature" if column.name in features else "left out")
        column = features.get(column.name, column)
        reason = roles.left_out.get(column.name, "not chosen") if role == "left out" else column.doubt or column.reading
        reports.append(
            ColumnReport(column.name, column.kind, role, reason, column.missing, column.distinct, *_shape(column))
        )
    return reports


def _shape(column: Column) -> tuple[tuple[int, ...], str]:
    values = column.values[~np.isnan(column.values)] if column.missing else column.values
    if not len(values):
        return (), ""
    if column.kind in ("category", "text"):
        names = column.levels or column.cells.written().texts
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
