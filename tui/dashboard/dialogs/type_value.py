"""Typing a knob's exact value."""

from collections.abc import Iterable

from textual.widget import Widget
from textual.widgets import Static

from engine import knobs
from engine.messages import InputError
from tui.compute.scene import optional
from tui.dashboard.dialogs.base import Dialog
from tui.dashboard.dialogs.widgets import Field
from tui.dashboard.screen import Dashboard


class TypeValue(Dialog):
    DEFAULT_CSS = "TypeValue #margin { max-width: 58 }"
    HINT = "Enter sets, Esc cancels"
    field: Field

    def content(self) -> Iterable[Widget]:
        control = self.dashboard.control()
        self.field = Field(self.words(f"now {control.text}").plain)
        return Static(self.words(control.help)), self.entry("Value", self.field)

    async def action_confirm(self) -> None:
        try:
            if self.field.value.strip():
                self._set(self.field.value)
        except InputError as error:
            self.report(str(error).removeprefix("--"))
            self.field.select_all()
        else:
            self.action_close()

    def _set(self, typed: str) -> None:
        control, settings = self.dashboard.control(), self.dashboard.settings
        value = control.parse(typed)
        data = optional(lambda: self.dashboard.presenter.scene(settings).data)
        if data and knobs.KNOBS.get(control.key) in knobs.MODEL_KNOBS:
            control.put(settings, value).model.check(data, data.rows)
        self.dashboard.put(control, value)


def dialog(dashboard: Dashboard) -> Dialog:
    control = dashboard.control()
    if not control.stops:
        raise InputError(control.at_end)
    return TypeValue(dashboard, control.label)
