"""What can be saved: the screen as SVG, the model, and each plot's numbers as CSV."""

import io
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from engine.data.dataset import Data
from engine.data.loading import write_csv
from engine.files import write_atomically
from engine.models.base import Model
from engine.storage import save
from tui.compute.scene import Pending, Scene
from tui.dashboard.drawing.picture import panes_on_show
from tui.dashboard.screen import Dashboard
from tui.figures.charts import Figure
from tui.render.svg import svg_of
from tui.views.registry import VIEWS

PICTURE_PATIENCE = 2.0
Task = Callable[[], None]


@dataclass(frozen=True)
class Export:
    label: str
    file_name: str
    task: Callable[[Scene, str], Task]
    """What writes it to a path. This raises `Pending` until there is all that it needs."""


def exports(dashboard: Dashboard) -> list[Export]:
    settings, deadline = dashboard.settings, time.monotonic() + PICTURE_PATIENCE
    dashboard.set_timer(PICTURE_PATIENCE, dashboard.wake)
    found = [
        Export("The screen, as SVG", "regtui.svg", partial(_screen, dashboard, deadline)),
        Export(f"The model: {settings.model.describe()}", "model.regtui", _model),
    ]
    drawn = dashboard.frame.panes if dashboard.frame and dashboard.is_drawn else {}
    for index in panes_on_show(settings, *dashboard.app.size):
        title = drawn[index].figure.title if index in drawn else VIEWS[settings.view].panes[index][0]
        name = "-".join(filter(str.isalnum, title.lower().split())) or "plot"
        found.append(Export(f"{title}: its numbers, as CSV", f"{name}.csv", partial(_numbers, index)))
    return found


def _writing(scene: Scene, path: str, text: Callable[[], str]) -> Task:
    return partial(write_atomically, path, lambda file: file.writelines([text().encode()]), scene.settings.source.files)


def _screen(dashboard: Dashboard, deadline: float, scene: Scene, path: str) -> Task:
    # Quick answers are worth waiting for. A long study is saved as it stands, marked as provisional.
    is_final = (
        dashboard.is_drawn and dashboard.runner.is_idle and dashboard.frame is not None and not dashboard.frame.waiting
    )
    if dashboard.picture is None or not (is_final or time.monotonic() >= deadline):
        raise Pending
    return _writing(scene, path, partial(svg_of, dashboard.picture.grid))


def _model(scene: Scene, path: str) -> Task:
    return partial(_fit_and_save, scene.model, scene.final_data, path, scene.settings.source.files)


def _fit_and_save(model: Model, data: Data, path: str, inputs: list[str]) -> None:
    save(model.train(data), data, path, inputs, model.describe())


def _numbers(index: int, scene: Scene, path: str) -> Task:
    """Only final ones: a file would not say that they were provisional."""
    figure = VIEWS[scene.settings.view].panes[index][1](scene)
    if scene.is_waiting:
        raise Pending
    return _writing(scene, path, partial(_as_csv, figure))


def _as_csv(figure: Figure) -> str:
    out = io.StringIO()
    write_csv(out, *figure.table())
    return out.getvalue()
