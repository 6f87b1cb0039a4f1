"""The warnings and notes, from which a warning's remedy can be applied."""

from collections.abc import Iterable
from functools import partial

from textual.widget import Widget
from textual.widgets import Static

from engine.data.loading import ReadOptions, Selection
from engine.messages import InputError, Note
from engine.params import params_of
from tui.controls.control import Change
from tui.dashboard.dialogs.base import Dialog
from tui.dashboard.screen import Dashboard
from tui.render.cells import palette
from tui.state.settings import Settings


def remedy_flags(note: Note) -> str:
    params = params_of(Selection) | params_of(ReadOptions)
    values = (
        (params[keyword], (",".join(map(str, value)),) if isinstance(value, tuple) else value)
        for keyword, value in note.remedy
    )
    return " ".join(word for param, value in values for word in param.words_for(value))


def remedied(settings: Settings, note: Note) -> Settings:
    selection, changes = settings.source.selection, dict(note.remedy)
    for keyword in changes.keys() & {"keep", "drop", "drop_rows"}:
        changes[keyword] = (*getattr(selection, keyword), *changes[keyword])
    if "drop" in changes:
        changes["keep"] = tuple(name for name in selection.keep if name not in changes["drop"])
    if changes.keys() & {"shuffle", "group", "time"}:  # Only one of these can decide the folds.
        changes = {"shuffle": False, "group": None, "time": None} | changes
    return settings.with_data_flags(**changes)


class Notes(Dialog):
    DEFAULT_CSS = "Notes #detail { height: auto; min-height: 6; margin-top: 1 } Notes Choices { max-height: 35vh }"
    HINT = "↑↓ choose, Enter applies, Esc closes"

    def __init__(self, dashboard: Dashboard, notes: list[Note]) -> None:
        super().__init__(dashboard, "Warnings")
        self._notes, self._detail = notes, Static(id="detail")

    def content(self) -> Iterable[Widget]:
        return self.choices, self._detail

    def on_mount(self) -> None:
        styles = {"warning": palette.CAUTION, "info": palette.PLAIN}
        self.choices.offer((self.words(note.headline, styles[note.severity]) for note in self._notes), 0)
        self.action_move(0)

    def action_move(self, step: int) -> None:
        if step:
            super().action_move(step)
        note = self._notes[self.choices.highlighted or 0]
        self._detail.update(self.words(note.message))
        self.report(f"Enter applies {remedy_flags(note)}" if note.remedy else "", palette.ACCENT | palette.BOLD)

    async def action_confirm(self) -> None:
        note, dashboard = self._notes[self.choices.highlighted or 0], self.dashboard
        if not note.remedy:
            self.action_close()
            return
        task, remark = partial(remedied, dashboard.settings, note), f"Applied {remedy_flags(note)}. Press u to undo it."
        self.close_after("reading", lambda _: task, lambda settings: dashboard.apply(Change(settings, remark)))


def dialog(dashboard: Dashboard) -> Dialog:
    if not (notes := list(dashboard.frame.notes if dashboard.frame else ())):
        raise InputError("There are no warnings or notes.")
    return Notes(dashboard, notes)
