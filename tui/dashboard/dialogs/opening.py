"""Opening a file, a problem or a sample."""

import os
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.widget import Widget

from engine.data.dataset import Data
from engine.data.problems import PROBLEMS
from engine.data.samples import SAMPLES
from engine.messages import InputError
from tui.controls.control import Change
from tui.dashboard.dialogs.base import Dialog
from tui.dashboard.dialogs.lessons import start_lesson
from tui.dashboard.dialogs.widgets import Field, path_of
from tui.dashboard.screen import Dashboard
from tui.render.cells import palette
from tui.state.source import Source, draw_rows

SCANNED_FILES = 5_000
LISTED_FILES = 100
BUILT_IN = {name: each.summary for kind in (PROBLEMS, SAMPLES) for name, each in kind.items()}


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
    return [typed.removesuffix(start) + name for name in sorted(found, key=str.casefold)]


def source_named(name: str) -> Source:
    if name == "-":
        raise InputError("Standard input is the keyboard now. Give a file name.")
    if name not in BUILT_IN or Path(name).is_file():
        return Source(path=path_of(name))
    return Source(problem=name) if name in PROBLEMS else Source(sample=name)


class Opening(Dialog):
    DEFAULT_CLASSES = "steady"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("tab", "complete", priority=True)]
    HINT = "Tab completes, Enter opens, Esc cancels"
    field: Field

    def content(self) -> Iterable[Widget]:
        self.field = Field("a table, a lesson, a problem or a sample", self._suggest)
        return self.entry("Name", self.field), self.choices

    def on_mount(self) -> None:
        self._suggest("")

    def _suggest(self, typed: str) -> None:
        self._names = [*(name for name in BUILT_IN if name.startswith(typed)), *completions(typed)]
        folder = typed[: typed.rfind(os.sep) + 1]
        self.choices.offer(
            self.spans([(f"{name.removeprefix(folder):11} ", palette.PLAIN), (BUILT_IN.get(name, ""), palette.MUTED)])
            for name in self._names[:LISTED_FILES]
        )
        unlisted = len(self._names) - LISTED_FILES
        self.report(f"{unlisted:,} more. Type the start of the name." if unlisted > 0 else "", palette.MUTED)

    def action_complete(self) -> None:
        at = self.choices.highlighted
        common = os.path.commonprefix(self._names if at is None else [self._names[at]])  # noqa: RUF071
        if len(common) >= len(self.field.value):
            self.field.fill(common)

    async def action_confirm(self) -> None:
        at, seed = self.choices.highlighted, self.dashboard.settings.seed
        name = self.field.value.strip() if at is None else self._names[at]

        def load() -> tuple[Source, Data]:
            source = source_named(name).opened()
            return source, draw_rows(source, seed)

        if name.endswith(os.sep) or (name + os.sep in self._names and name not in BUILT_IN):
            self.field.fill(name.removesuffix(os.sep) + os.sep)
        elif name.lower().endswith(".toml"):
            start_lesson(self, path_of(name))
        elif name:
            self.close_after("reading", lambda _: load, lambda loaded: self._use(*loaded))

    def _use(self, source: Source, data: Data) -> None:
        self.dashboard.adopt(source, data)
        self.dashboard.apply(Change(self.dashboard.settings.with_source(source, data)))


def dialog(dashboard: Dashboard) -> Dialog:
    return Opening(dashboard, "Open")
