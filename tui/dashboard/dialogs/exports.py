"""What can be saved: the screen as SVG, the model, and each plot's numbers as CSV."""

import io
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from engine.data.loading import write_csv
from engine.files import write_atomically
from engine.messages import InputError
from engine.storage import save
from tui.dashboard.dialogs.errands import awaited, awaited_rows
from tui.dashboard.drawing.picture import panes_on_show
from tui.dashboard.screen import Dashboard
from tui.figures.charts import Figure
from tui.naming import model_name
from tui.render.svg import svg_of
from tui.views import view_named

PICTURE_PATIENCE = 2.0


@dataclass(frozen=True)
class Export:
    label: str
    file_name: str
    write: Callable[[str], None]
    """Takes the path. It runs in the background, and waits for whatever it needs."""


def exports(dashboard: Dashboard) -> list[Export]:
    settings = dashboard.settings
    found = [
        Export("The screen, as SVG", "regtui.svg", partial(_write_screen, dashboard)),
        Export(f"The model: {model_name(settings.model)}", "model.regtui", partial(_write_model, dashboard)),
    ]
    drawn = dashboard.frame.panes if dashboard.frame and _is_drawn(dashboard) else {}
    for index in panes_on_show(settings, *dashboard.app.size):
        title = drawn[index].figure.title if index in drawn else view_named(settings.view).panes[index][0]
        name = "-".join(filter(str.isalnum, title.lower().split())) or "plot"
        found.append(Export(f"{title}: its numbers, as CSV", f"{name}.csv", partial(_write_numbers, dashboard, index)))
    return found


def _is_drawn(dashboard: Dashboard) -> bool:
    """Keys that were typed ahead open the dialog before the screen has caught up with them."""
    return dashboard.frame is not None and dashboard.frame.settings is dashboard.settings


def _write_text(dashboard: Dashboard, path: str, text: str) -> None:
    write_atomically(path, lambda file: file.writelines([text.encode()]), dashboard.settings.source.files)


def _write_screen(dashboard: Dashboard, path: str) -> None:
    # Quick answers are worth waiting for. A long study is saved as it stands, marked as provisional.
    soon = time.monotonic() + PICTURE_PATIENCE
    picture = awaited(lambda: dashboard.picture if dashboard.is_settled or time.monotonic() > soon else None)
    _write_text(dashboard, path, svg_of(picture.grid))


def _write_model(dashboard: Dashboard, path: str) -> None:
    settings = dashboard.settings
    data = awaited_rows(dashboard)
    save(settings.model.train(data), data, path, settings.source.files, model_name(settings.model))


def _write_numbers(dashboard: Dashboard, index: int, path: str) -> None:
    """Only final ones: a file would not say that they were provisional."""

    def final_figure() -> Figure | None:
        if not _is_drawn(dashboard) or (frame := dashboard.frame) is None:
            return None
        # A failure that all the panes share is shown in just one of them.
        for pane in [frame.panes[index]] if index in frame.panes else frame.panes.values():
            if pane.failure:
                raise InputError(pane.failure)
        if index not in frame.panes:
            raise InputError("That plot no longer fits on the screen. Enlarge the window.")
        return None if frame.panes[index].status else frame.panes[index].figure

    out = io.StringIO()
    write_csv(out, *awaited(final_figure).table())
    _write_text(dashboard, path, out.getvalue())
