"""What keys and the mouse do to the points of a Fit plot."""

from dataclasses import replace
from functools import partial

import numpy as np

from engine.data.dataset import Data
from engine.data.points import Point, check_editable, edited, with_point
from engine.messages import InputError
from tui.compute.scene import Scene
from tui.controls.control import Change, Key
from tui.dashboard.actions import home_view
from tui.figures.axes import Axis, round_numbers
from tui.render.cells.chart import PlotArea
from tui.views.plots.fit import unedited_layer

KEY_STEPS = 50, 25
"""A key moves a point by about these parts of the x and y axes."""
ROUNDING_STEPS = 400
ADDED = "Added a point. Drag it, or right-click to delete it. u undoes, and E restores all."


def _rows(scene: Scene) -> tuple[Data, Data]:
    """Without and with the edits. They are applied here and now, so that a quick next key need not wait for them."""
    check_editable(unedited := scene.unedited_data)
    return unedited, edited(unedited, scene.settings.source.points)


def _rounded(value: float, axis: Axis) -> float:
    step = next(round_numbers((axis.high - axis.low) / ROUNDING_STEPS))
    return float(f"{round(value / step) * step:.14g}")


def _placed(scene: Scene, row: int | None, point: Point | None) -> Change:
    """As `with_point`. While editing by key, the point becomes the chosen one."""
    settings, (unedited, _), layer = scene.settings, _rows(scene), unedited_layer(scene)
    if point:
        point = _rounded(point[0], layer.x), float(point[1] > 0.5) if unedited.classes else _rounded(point[1], layer.y)
    after = edited(unedited, points := with_point(settings.source.points, unedited, row, point))
    chosen = settings.point and (row or int(after.numbers[-1]))
    return Change(settings.changed(points=points, point=chosen))


def _in_order(data: Data) -> list[int]:
    """The rows' numbers from left to right."""
    return list(data.numbers[np.argsort(data.X[:, 0], kind="stable")[: np.isfinite(data.X).sum()]].tolist())


def _chosen(scene: Scene) -> tuple[int, Point]:
    """Fewer rows may have left the chosen number without a point, and then the middle one stands in."""
    order = _in_order(data := _rows(scene)[1])
    row = next((row for row in order if row == scene.settings.point), order[len(order) // 2])
    at = data.numbers.tolist().index(row)
    return row, (float(data.X[at, 0]), float(data.y[at]))


def start(scene: Scene) -> Change:
    settings = scene.settings if scene.settings.lesson else home_view(scene.settings)
    zoom = 0 if settings.zoom == 0 and settings.view == scene.settings.view else None
    return Change(replace(settings, point=_chosen(scene)[0], zoom=zoom), is_undoable=False)


def stop(scene: Scene) -> Change:
    return Change(replace(scene.settings, point=None), is_undoable=False)


def choose(scene: Scene, step: int) -> Change:
    order = _in_order(_rows(scene)[1])
    row = order[(order.index(_chosen(scene)[0]) + step) % len(order)]
    return Change(replace(scene.settings, point=row), is_undoable=False)


def move(scene: Scene, right: int, up: int) -> Change:
    (row, (x, y)), layer = _chosen(scene), unedited_layer(scene)
    across, upward = ((axis.high - axis.low) / steps for axis, steps in zip((layer.x, layer.y), KEY_STEPS, strict=True))
    upward = 1 if scene.unedited_data.classes else upward
    return _placed(scene, row, (x + right * across, y + up * upward))


def add(scene: Scene) -> Change:
    """Beside the chosen one, so that it can be seen."""
    (x, y), axis = _chosen(scene)[1], unedited_layer(scene).x
    step = 2 * (axis.high - axis.low) / KEY_STEPS[0]
    return _placed(scene, None, (x + step if x + step <= axis.high else x - step, y))


def delete(scene: Scene) -> Change:
    row, (x, _) = _chosen(scene)
    settings = _placed(scene, row, None).settings
    left = edited(scene.unedited_data, settings.source.points)
    nearest = np.nan_to_num(np.abs(left.X[:, 0] - x), nan=np.inf).argmin()
    return Change(replace(settings, point=int(left.numbers[nearest])))


def restore(scene: Scene) -> Change:
    if not scene.settings.source.points:
        raise InputError("No point has been edited. Drag one, or press e.")
    return Change(scene.settings.changed(points=()), "Restored the points. u undoes that.")


def row_at(scene: Scene, area: PlotArea, column: int, line: int) -> int | None:
    """The point that is drawn in that cell or next to it."""
    data = _rows(scene)[1]
    across, down = area.cells(data.X[:, 0], data.y)
    across, down = across - column - 0.5, down - line - 0.5
    distances = np.where((np.abs(across) <= 1.5) & (np.abs(down) <= 0.75), np.hypot(across, 2 * down), np.inf)
    return int(data.numbers[distances.argmin()]) if np.isfinite(distances.min()) else None


def last_row(scene: Scene) -> int:
    return int(_rows(scene)[1].numbers[-1])


def pressed(scene: Scene, area: PlotArea, column: int, line: int, deletes: bool) -> Change:
    """Beside no point, this adds one."""
    settings, row = scene.settings, row_at(scene, area, column, line)
    if row is None:
        return Change(settings) if deletes else _placed(scene, None, area.value_at(column, line))._replace(remark=ADDED)
    return _placed(scene, row, None) if deletes else Change(replace(settings, point=settings.point and row), "", False)


def dragged(scene: Scene, area: PlotArea, row: int, column: int, line: int) -> Change:
    return _placed(scene, row, area.value_at(column, line))


def _moving(keys: str, right: int, up: int) -> Key:
    return Key(keys, partial(move, right=right, up=up))


KEYS = [
    Key("right,l", partial(move, right=1, up=0), "move", "Move the chosen point (Shift goes further)", "←↑↓→", True),
    _moving("left,h", -1, 0),
    _moving("up,k", 0, 1),
    _moving("down,j", 0, -1),
    _moving("shift+right", 4, 0),
    _moving("shift+left", -4, 0),
    _moving("shift+up", 0, 4),
    _moving("shift+down", 0, -4),
    Key("tab", partial(choose, step=1), "next", "Choose the next point (Shift goes back)", "Tab", True),
    Key("shift+tab", partial(choose, step=-1)),
    Key("plus,equals_sign,insert", add, "add", "Add a point beside the chosen one", "+", True),
    Key("minus,delete,backspace", delete, "delete", "Delete the chosen point (also Delete)", "-", True),
    Key("escape,e,enter", stop, "done", "Give the arrows back to the knobs", "Esc", True),
]
"""While a point is chosen, these take the place of the usual ones."""
