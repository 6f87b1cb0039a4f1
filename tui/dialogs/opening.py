"""Opening a file, a problem or a sample."""

import os
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.widget import Widget
from textual.widgets import Input, OptionList

from engine.data.dataset import Data
from engine.data.problems import PROBLEMS
from engine.data.samples import SAMPLES
from engine.messages import InputError
from tui.dashboard import Dashboard
from tui.dialogs.base import Dialog
from tui.plotting import inks
from tui.source import Source, draw_rows

SCANNED_FILES = 5_000
LISTED_FILES = 100


def completions(typed: str) -> list[str]:
    """Files and folders whose names start as typed. A folder ends in a slash."""
    folder, start = os.path.split(typed)
    try:
        with os.scandir(Path(folder or ".").expanduser()) as entries:
            found = [
                entry.name + os.sep * entry.is_dir()
                for entry in islice(entries, SCANNED_FILES)
                if entry.name.casefold().startswith(start.casefold()) and (start or not entry.name.startswith("."))
            ]
    except (OSError, ValueError, RuntimeError):
        return []
    return [typed[: len(typed) - len(start)] + name for name in sorted(found, key=str.casefold)[:LISTED_FILES]]


def source_named(name: str) -> Source:
    if name == "-":
        raise InputError("Standard input is the keyboard now. Give a file name.")
    path = os.path.expanduser(name)  # noqa: PTH111  (which leaves an unknown user's name as it is)
    if os.path.isfile(path) or name not in (*PROBLEMS, *SAMPLES):  # noqa: PTH113  (which never raises)
        return Source(path=path)
    return Source(problem=name) if name in PROBLEMS else Source(sample=name)


class Opening(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down", "move(1)", priority=True),
        Binding("up", "move(-1)", priority=True),
        Binding("tab", "complete", priority=True),
    ]
    HINT = "Tab completes, ↑↓ choose, Enter opens, Esc cancels"

    def content(self) -> Iterable[Widget]:
        self._typed, self._list = Input(placeholder="a file, problem or sample", select_on_focus=False), OptionList()
        self._list.can_focus = False
        self._names: list[str] = []
        return self._typed, self._list

    def on_mount(self) -> None:
        self._suggest("")

    def on_input_changed(self, event: Input.Changed) -> None:
        self._suggest(event.value)

    def _suggest(self, typed: str) -> None:
        built_in = {name: f"problem: {each.summary}" for name, each in PROBLEMS.items()}
        built_in |= {name: f"sample: {each.summary}" for name, each in SAMPLES.items()}
        entries = [(name, about) for name, about in built_in.items() if name.startswith(typed)]
        entries += [(name, "") for name in completions(typed)]
        self._names = [name for name, _ in entries]
        self._list.set_options(
            self.spans([(f"{name:11} ", inks.PLAIN), (about, inks.MUTED)]) for name, about in entries
        )

    def action_move(self, step: int) -> None:
        self._list.action_cursor_down() if step > 0 else self._list.action_cursor_up()

    def action_complete(self) -> None:
        self._suggest(self._typed.value) if self._list.highlighted is None else None
        chosen = self._names if self._list.highlighted is None else [self._names[self._list.highlighted]]
        if len(common := os.path.commonprefix(chosen)) >= len(self._typed.value):  # noqa: RUF071
            self._type(common)

    def _type(self, text: str) -> None:
        self._typed.value = text
        self._typed.cursor_position = len(text)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self._open(event.value.strip() if self._list.highlighted is None else self._names[self._list.highlighted])

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self._open(self._names[event.option_index])

    def _open(self, name: str) -> None:
        if not name or name.endswith(os.sep):
            self._type(name)
            return
        seed = self.dashboard.settings.seed

        def load(send: Callable[..., None]) -> None:
            source = source_named(name).opened()
            send(self._use, source, draw_rows(source, seed))

        self.in_background(load, "reading")

    def _use(self, source: Source, data: Data) -> None:
        self.dashboard.adopt(source, data)
        self.dashboard.change(self.dashboard.settings.with_source(source, data))
        self.action_close()


def dialog(dashboard: Dashboard) -> Dialog:
    return Opening(dashboard, "Open")
