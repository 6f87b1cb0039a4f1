"""What can be saved: the screen as SVG, the model, and the plots as pictures or numbers."""

import io
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from engine.data.dataset import Data
from engine.data.points import write_rows
from engine.files import write_atomically
from engine.storage import save
from tui.compute.scene import Pending, Scene, optional
from tui.dashboard import pages
from tui.dashboard.drawing.picture import panes_on_show
from tui.dashboard.screen import Dashboard
from tui.dashboard.still import NUMBERS, PICTURES, all_panes, either, plots_of, summary_of, write_plots
from tui.render.svg import svg_of
from tui.state.settings import Settings

PICTURE_PATIENCE = 2.0
Task = Callable[[], str | None]
"""Writes a file, and may have a remark to make about it."""


@dataclass(frozen=True)
class Export:
    label: str
    file_name: str
    task: Callable[[Scene, str], Task]
    """What writes it to a path. This raises `Pending` until there is all that it needs."""
    endings: Sequence[str] = ()
    """Those that choose its format, if it has several."""


def exports(dashboard: Dashboard) -> list[Export]:
    settings, deadline = dashboard.settings, time.monotonic() + PICTURE_PATIENCE
    dashboard.set_timer(PICTURE_PATIENCE, dashboard.wake)
    found = [
        Export("The screen, as SVG", "regtui.svg", partial(_screen, dashboard, deadline)),
        Export(f"The model: {settings.model.describe()}", "model.regtui", _model),
    ]
    drawn = dashboard.frame.panes if dashboard.frame and dashboard.is_drawn else {}
    for index in panes_on_show(settings, *dashboard.app.size):
        title = drawn[index].figure.title if index in drawn else pages.plots_of(settings)[index][0]
        name = "-".join(filter(str.isalnum, title.lower().split())) or "plot"
        found.append(_of_plots(title, name, [index], (*PICTURES, NUMBERS)))
    if len(panes := all_panes(replace(settings, zoom=None))) > 1:
        found.append(_of_plots("All the plots", settings.view, panes, PICTURES))
    if settings.source.points or settings.source.problem:
        place = 0 if settings.source.points else 2 + len(panes_on_show(settings, *dashboard.app.size))
        found.insert(place, Export("The points, as CSV", "points.csv", _points))
    return found


def _points(scene: Scene, path: str) -> Task:
    return partial(_write_points, scene.data, path, scene.settings.source.files)


def _write_points(data: Data, path: str, inputs: Sequence[str]) -> None:
    write_rows(text := io.StringIO(), data)
    write_atomically(path, lambda file: file.writelines([text.getvalue().encode()]), inputs)


def _of_plots(title: str, name: str, panes: Sequence[int], endings: Sequence[str]) -> Export:
    return Export(f"{title}, as {either(endings)}", name + endings[0], partial(_plots, panes), endings)


def _screen(dashboard: Dashboard, deadline: float, scene: Scene, path: str) -> Task:
    # Quick answers are worth waiting for. A long study is saved as it stands, marked as provisional.
    is_final = (
        dashboard.is_drawn and dashboard.runner.is_idle and dashboard.frame is not None and not dashboard.frame.waiting
    )
    if dashboard.picture is None or not (is_final or time.monotonic() >= deadline):
        raise Pending
    grid, inputs = dashboard.picture.grid, scene.settings.source.files
    return partial(write_atomically, path, lambda file: file.writelines([svg_of(grid).encode()]), inputs)


def _model(scene: Scene, path: str) -> Task:
    return partial(_fit_and_save, scene.settings, scene.final_data, path)


def _fit_and_save(settings: Settings, data: Data, path: str) -> str:
    notes = save(settings.model.fit(data), data, path, settings.source.files, cv=settings.cv, seed=settings.seed)
    return " ".join(note.message for note in notes)


def _plots(panes: Sequence[int], scene: Scene, path: str) -> Task:
    summary = optional(lambda: summary_of(scene)) if len(panes) > 1 else None
    return partial(write_plots, path, scene.settings.source.files, plots_of(scene, panes), summary)
