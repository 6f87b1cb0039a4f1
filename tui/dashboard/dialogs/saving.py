"""Choosing what to save, and where."""

import os
from collections.abc import Iterable

from textual.events import Key, Paste
from textual.widget import Widget
from textual.widgets import OptionList

from engine.files import check_writable
from engine.messages import InputError
from tui.dashboard.dialogs.base import Dialog
from tui.dashboard.dialogs.exports import Export, exports
from tui.dashboard.dialogs.widgets import Field, path_of
from tui.dashboard.screen import Dashboard
from tui.dashboard.still import check_ending


class Saving(Dialog):
    DEFAULT_CSS = "Saving #margin { max-width: 66 }"
    HINT = "↑↓ choose, Enter saves, Esc cancels"
    field: Field

    def __init__(self, dashboard: Dashboard) -> None:
        super().__init__(dashboard, "Save")
        self._exports = exports(dashboard)
        self._asked_about: str | None = None

    @property
    def _chosen(self) -> Export:
        return self._exports[self.choices.highlighted or 0]

    def content(self) -> Iterable[Widget]:
        self.field = Field(on_edit=lambda _: self._withdraw_question())
        return self.choices, self.entry("File", self.field)

    def on_mount(self) -> None:
        self.choices.offer((self.words(export.label) for export in self._exports), 0)
        self._follow_choice()

    def action_move(self, step: int) -> None:
        super().action_move(step)
        self._follow_choice()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        """A click only chooses: there is still a name to give."""
        event.prevent_default()
        self._follow_choice()

    def _follow_choice(self) -> None:
        if self.field.value in ("", *(export.file_name for export in self._exports)):
            self.field.fill(self._chosen.file_name)
            self.field.select_all()
        self._withdraw_question()

    def _withdraw_question(self) -> None:
        self._asked_about = None
        self.report("")

    async def take(self, event: Key | Paste) -> None:
        """y and n are letters of a file name, except while the question stands."""
        if self._asked_about is None or not isinstance(event, Key) or event.character not in ("y", "Y", "n", "N"):
            await super().take(event)
            return
        path = self._asked_about
        self._withdraw_question()
        if event.character in ("y", "Y"):
            self._save(path)

    async def action_confirm(self) -> None:
        if not (path := path_of(self.field.value.strip())):
            return
        try:
            check_writable(path, self.dashboard.settings.source.files)
            check_ending(path, self._chosen.endings)
        except InputError as error:
            self.report(str(error))
            return
        if os.path.lexists(path):
            self._asked_about = path
            self.report("That file exists. Replace it? y/n")
        else:
            self._save(path)

    def _save(self, path: str) -> None:
        export = self._chosen
        self.close_after(
            "saving",
            lambda scene: export.task(scene, path),
            lambda remark: self.dashboard.say(f"Saved {path}. {remark or ''}".strip()),
        )


def dialog(dashboard: Dashboard) -> Dialog:
    return Saving(dashboard)
