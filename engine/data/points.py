"""Points that a user has added, moved or deleted, on data with one numeric feature."""

import re
from typing import Any, NamedTuple, TextIO

import numpy as np

from engine import limits
from engine.data.dataset import Data
from engine.data.writing import write_columns, write_csv
from engine.messages import InputError, quoted
from engine.params import Param

MOST_ROWS = 2_000
MOST_EDITS = 500
FEWEST_LEFT = 2
ROWS_AT_ONCE = 20_000
Point = tuple[float, float]


class Edit(NamedTuple):
    row: int | None
    """As users count. None adds a point."""
    point: Point | None
    """None deletes the row."""


Edits = tuple[Edit, ...]


class _Points(Param):
    def check(self, value: Any) -> Edits:
        edits = tuple(map(_edit, value.split() * (value.strip() != "none"))) if isinstance(value, str) else tuple(value)
        limits.require(len(edits), MOST_EDITS, "edited points")
        by_row = {edit.row: edit for edit in edits if edit.row}
        return *sorted(by_row.values()), *(edit for edit in edits if not edit.row)

    def text(self, value: Edits) -> str:
        words = (
            f"{row}:" * bool(row) + (",".join(repr(at).removesuffix(".0") for at in point) if point else "none")
            for row, point in value
        )
        return " ".join(words) or "none"


def _edit(word: str) -> Edit:
    refusal = InputError(f"--points takes X,Y to add, ROW:X,Y to move and ROW:none to delete, not {quoted(word)}.")
    if not (found := re.fullmatch(r"(?:([1-9][0-9]{0,8}):)?(?:([^,:]+),([^,:]+)|(?<=:)none)", word)):
        raise refusal
    try:
        point = (float(found[2]), float(found[3])) if found[2] else None
    except ValueError:
        raise refusal from None
    if point and not all(abs(at) <= limits.MAGNITUDE for at in point):
        raise refusal
    return Edit(int(found[1]) if found[1] else None, point)


POINTS = _Points("points", "With one feature, points to add, move or delete.", "'X,Y ROW:X,Y ROW:none'")


def check_editable(data: Data) -> None:
    if len(data.features) != 1 or data.features[0].kind != "number":
        raise InputError("Points can be edited only where there is one numeric feature.")
    if data.groups is not None or data.times is not None:
        raise InputError("Points cannot be edited with --group or --time, since a new one would have neither.")
    if data.rows > MOST_ROWS:
        raise InputError(f"Points can be edited only up to the limit of {MOST_ROWS:,} rows.")


def edited(data: Data, edits: Edits) -> Data:
    """Added points are numbered after the last row. An edit of a row that these data lack waits for a larger sample."""
    if not edits:
        return data
    check_editable(data)
    points = dict[int, Point | None](zip(data.numbers.tolist(), zip(data.X[:, 0], data.y, strict=True), strict=True))
    points |= {row: point for row, point in edits if row and row in points}
    points |= enumerate((point for row, point in edits if not row), int(data.numbers.max()) + 1)
    kept = {row: point for row, point in points.items() if point}
    if len(kept) < min(FEWEST_LEFT, data.rows):
        raise InputError(f"At least {FEWEST_LEFT} points have to stay.")
    x, y = np.array(list(kept.values())).T.copy()
    if data.classes and not np.isin(y, (0, 1)).all():
        raise InputError("The target has two classes, so a point's y is 0 or 1.")
    return data.changed(X=x[:, None], y=y, row_numbers=np.array(list(kept)), unused=())


def with_point(edits: Edits, unedited: Data, row: int | None, point: Point | None) -> Edits:
    """`row` is numbered as `edited` numbers it, or None for a new point."""
    last = int(unedited.numbers.max())
    of_rows, added = [edit for edit in edits if edit.row], [edit for edit in edits if not edit.row]
    if row is not None and row <= last:
        of_rows.append(Edit(row, point))
    else:
        at = len(added) if row is None else row - last - 1
        added[at : at + 1] = [Edit(None, point)] * bool(point)
    return POINTS.check((*of_rows, *added))


def write_rows(out: TextIO, data: Data) -> None:
    """As CSV, for numeric features."""
    write_csv(out, [*(feature.name for feature in data.features), data.target], [])
    columns = [*data.X.T, np.array(data.classes)[data.y.astype(np.int64)] if data.classes else data.y]
    for start in range(0, data.rows, ROWS_AT_ONCE):
        block = (each[start : start + ROWS_AT_ONCE].tolist() for each in columns)
        write_columns(out, [[str(cell) if cell == cell else "" for cell in cells] for cells in block])
