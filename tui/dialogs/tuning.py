"""Searching every family, with a table that fills in as it goes."""

from collections.abc import Callable, Iterable
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.widget import Widget
from textual.widgets import OptionList, Static

from engine.data.dataset import Data
from engine.messages import InputError
from engine.studies.tuning import Tuning, tune_study
from tui.answers import Question
from tui.dashboard import Dashboard
from tui.dialogs.base import Dialog
from tui.naming import CANDIDATE_HEADER, candidate_row
from tui.plotting import inks
from tui.scene import Pending


def _aligned(row: Iterable[str]) -> str:
    name, error, spread, remark = row
    return f"{name[:42]:42} {error:>9} {spread:>9}  {remark}"


class Tune(Dialog):
    DEFAULT_CSS = "Tune OptionList, Tune OptionList:focus { margin-bottom: 1 }"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("q", "app.quit")]
    HINT = "↑↓ choose, Enter sets the knobs, Esc closes"

    def __init__(self, dashboard: Dashboard, data: Data) -> None:
        super().__init__(dashboard, "Tune")
        settings = dashboard.settings
        self._question = Question(tune_study, (data, settings.cv, settings.loss, settings.seed))
        self._tuning: Tuning | None = None
        self._has_moved = False

    def content(self) -> Iterable[Widget]:
        self._list = OptionList()
        return Static(self.words(_aligned(CANDIDATE_HEADER), inks.MUTED)), self._list

    def on_mount(self) -> None:
        if known := self.dashboard.runner.answer(self._question):
            self._show(known.value)
            return

        def search(send: Callable[..., None]) -> None:
            for tuning in self._question.function(*self._question.arguments):
                send(self._show, tuning)

        self.report_progress(0, "searching")
        self.in_background(search)

    def on_key(self) -> None:
        self._has_moved = True

    def _show(self, tuning: Tuning) -> None:
        if self._tuning is None or (self._tuning.candidates, self._tuning.choice) != (tuning.candidates, tuning.choice):
            at = self._list.highlighted or 0
            self._list.set_options(
                self.words(_aligned(candidate_row(tuning, each)), inks.BOLD if each is tuning.choice else inks.PLAIN)
                for each in tuning.candidates
            )
            self._list.highlighted = (
                tuning.candidates.index(tuning.choice) if tuning.choice and not self._has_moved else at
            )
        self._tuning = tuning
        if tuning.verdict is None:
            self.report_progress(tuning.progress, tuning.stage)
        else:
            self.report(tuning.verdict, inks.PLAIN)
            self.dashboard.runner.remember(self._question, tuning)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if self._tuning is not None:
            self.dashboard.change(
                self.dashboard.settings.with_model(self._tuning.candidates[event.option_index].fitted_as)
            )
            self.action_close()


def dialog(dashboard: Dashboard) -> Dialog:
    try:
        return Tune(dashboard, dashboard.presenter.scene(dashboard.settings).data)
    except Pending:
        raise InputError("The rows are not ready yet. Press T again in a moment.") from None
