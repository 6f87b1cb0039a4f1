"""Saving the screen as SVG, a plot's numbers as CSV, or the model."""

import io
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.widget import Widget
from textual.widgets import Input, OptionList

from engine.data.dataset import Data
from engine.data.tables.writing import write_csv
from engine.files import check_writable, write_atomically
from engine.messages import InputError
from engine.storage import save
from tui.dashboard import Dashboard
from tui.dialogs.base import Dialog
from tui.naming import model_name
from tui.plotting.figures import Figure
from tui.plotting.grid import Grid
from tui.plotting.svg import svg_of
from tui.scene import optional
from tui.state import Settings


@dataclass(frozen=True)
class Offer:
    label: str
    file_name: str
    write: Callable[[str, list[str]], None]
    """Takes the path, and the input files that it must not be."""


def _write_text(make: Callable[[], str], path: str, inputs: list[str]) -> None:
    content = make().encode()

    def write(file: io.IOBase) -> None:
        file.write(content)

    write_atomically(path, write, inputs)  # type: ignore[arg-type]


def _csv_of(figure: Figure) -> str:
    out = io.StringIO()
    write_csv(out, *figure.table())
    return out.getvalue()


def _write_model(settings: Settings, data: Data, path: str, inputs: list[str]) -> None:
    save(settings.model.train(data), data, path, inputs, model_name(settings.model))


def offers(dashboard: Dashboard, grid: Grid) -> list[Offer]:
    settings, found = (
        dashboard.settings,
        [Offer("The screen, as SVG", "regtui.svg", partial(_write_text, lambda: svg_of(grid)))],
    )
    if data := optional(lambda: dashboard.presenter.scene(settings).data):
        found.append(
            Offer(f"The model: {model_name(settings.model)}", "model.regtui", partial(_write_model, settings, data))
        )
    # Numbers that are still being refined are not offered: a file would not say that they were provisional.
    for pane in dashboard.frame.panes.values() if dashboard.frame else ():
        if not pane.status:
            name = "-".join(filter(str.isalnum, pane.figure.title.lower().split())) or "plot"
            found.append(
                Offer(
                    f"{pane.figure.title}: its numbers, as CSV",
                    f"{name}.csv",
                    partial(_write_text, partial(_csv_of, pane.figure)),
                )
            )
    return found


class Saving(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down,tab", "move(1)", priority=True),
        Binding("up,shift+tab", "move(-1)", priority=True),
        Binding("y", "answer(True)", priority=True),
        Binding("n", "answer(False)", priority=True),
    ]
    HINT = "↑↓ what, type where, Enter saves, Esc cancels"

    def __init__(self, dashboard: Dashboard, choices: list[Offer]) -> None:
        super().__init__(dashboard, "Save")
        self._offers = choices
        self._asked_about: str | None = None

    def content(self) -> Iterable[Widget]:
        self._list, self._typed = (
            OptionList(*(self.words(offer.label) for offer in self._offers)),
            Input(self._offers[0].file_name),
        )
        self._list.can_focus = False
        return self._list, self._typed

    def action_move(self, step: int) -> None:
        self._list.action_cursor_down() if step > 0 else self._list.action_cursor_up()

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        if any(self._typed.value == offer.file_name for offer in self._offers):
            self._typed.value = self._offers[event.option_index].file_name
            self._typed.select_all()
        self.action_answer(False)

    def on_input_changed(self) -> None:
        self.action_answer(False)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """y and n are letters of a file name, except while the question stands."""
        return action != "answer" or self._asked_about is not None

    def action_answer(self, replace: bool) -> None:
        path, self._asked_about = self._asked_about, None
        if path is not None:
            self._save(path) if replace else self.report("")

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if not (path := os.path.expanduser(event.value.strip())):  # noqa: PTH111
            return
        try:
            check_writable(path, self.dashboard.settings.source.files)
        except InputError as error:
            self.report(str(error))
            return
        if os.path.lexists(path):
            self._asked_about = path
            self.report(f"{path} exists. Replace it? y/n")
        else:
            self._save(path)

    def _save(self, path: str) -> None:
        offer, inputs = self._offers[self._list.highlighted or 0], self.dashboard.settings.source.files

        def write(send: Callable[..., None]) -> None:
            offer.write(path, inputs)
            send(self.dashboard.say, f"Saved {path}.")
            send(self.action_close)

        self.in_background(write, "saving")


def dialog(dashboard: Dashboard) -> Dialog:
    if dashboard.picture is None:
        raise InputError("There is nothing to save yet.")
    return Saving(dashboard, offers(dashboard, dashboard.picture.grid))
