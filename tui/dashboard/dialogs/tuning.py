"""Searching every family, with a table that fills in as it goes."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from textual.widget import Widget
from textual.widgets import Static

from engine.studies.tuning.results import Tuning
from engine.studies.tuning.tune import tune_study
from tui.compute.runner import Priority
from tui.compute.scene import Scene
from tui.controls.control import Change
from tui.dashboard.actions import home_view
from tui.dashboard.dialogs.base import Dialog
from tui.dashboard.screen import Dashboard
from tui.naming import candidate_table
from tui.render.cells import palette


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """The name comes last, where a narrow window cuts off the least."""
    _, first, second, marks = (max(map(len, column)) for column in zip(*rows, strict=True))
    return [f"{row[1]:>{first}}  {row[2]:>{second}}  {row[3]:{max(marks, len('simplest'))}}  {row[0]}" for row in rows]


class Tune(Dialog):
    DEFAULT_CSS = "Tune.steady #box { height: 90vh; max-height: 24 } Tune Choices { margin-bottom: 1 }"
    DEFAULT_CLASSES = "steady"
    HINT = "Enter sets the knobs, Esc closes"

    def __init__(self, dashboard: Dashboard) -> None:
        super().__init__(dashboard, "Tune")
        self._tuning: Tuning | None = None
        self._has_moved = False
        self._header = Static()

    def content(self) -> Iterable[Widget]:
        return self._header, self.choices

    def on_mount(self) -> None:
        def search(scene: Scene) -> Tuning:
            return scene.ask(tune_study, scene.final_data, *scene.settings.validation, priority=Priority.DIALOG)

        self.await_answer(search, self._show, "searching")

    def action_move(self, step: int) -> None:
        self._has_moved = True
        super().action_move(step)

    def _show(self, tuning: Tuning) -> None:
        if self._tuning is None or (self._tuning.candidates, self._tuning.choice) != (tuning.candidates, tuning.choice):
            at = min(self.choices.highlighted or 0, len(tuning.candidates) - 1)
            if tuning.choice and not self._has_moved:
                at = tuning.candidates.index(tuning.choice)
            names, cells = candidate_table(tuning)
            header, *rows = _aligned([names, *cells])
            lines = [
                self.words(row, palette.BOLD if each is tuning.choice else palette.PLAIN)
                for each, row in zip(tuning.candidates, rows, strict=True)
            ]
            self._header.update(self.words(header, palette.MUTED))
            self.choices.offer(lines, at)
        self._tuning = tuning
        if tuning.verdict is None:
            self.report_progress(tuning.progress, tuning.stage)
        else:
            self.report(tuning.verdict, palette.PLAIN)

    async def action_confirm(self) -> None:
        if self._tuning is not None and (at := self.choices.highlighted) is not None:
            settings = home_view(self.dashboard.settings).with_model(self._tuning.candidates[at].fitted_as)
            self.dashboard.apply(Change(replace(settings, zoom=None)))
            self.action_close()


def dialog(dashboard: Dashboard) -> Dialog:
    return Tune(dashboard)
