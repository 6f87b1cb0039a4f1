"""Typing a knob's exact value."""

from collections.abc import Iterable

from textual.widget import Widget
from textual.widgets import Input, Static

from engine import knobs
from engine.messages import InputError
from tui.dashboard import Dashboard
from tui.dialogs.base import Dialog
from tui.scene import optional


class TypeValue(Dialog):
    DEFAULT_CSS = "TypeValue > Vertical { width: 56 }"
    HINT = "Enter sets, Esc cancels"

    def content(self) -> Iterable[Widget]:
        control = self.dashboard.control()
        yield Static(self.words(control.help))
        yield Input(placeholder=self.words(control.text).plain)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        dashboard = self.dashboard
        control, scene = dashboard.control(), dashboard.presenter.scene(dashboard.settings)
        try:
            if event.value.strip():
                value = control.parse(event.value)
                data = optional(lambda: scene.data)
                if data and knobs.KNOBS.get(control.key) in knobs.MODEL_KNOBS:
                    control.put(dashboard.settings, value).model.check(data, data.rows)
                dashboard.put(control, value)
        except InputError as error:
            self.report(str(error).removeprefix("--"))
            event.input.select_all()
        else:
            self.action_close()


def dialog(dashboard: Dashboard) -> Dialog:
    control = dashboard.control()
    if not control.stops:
        raise InputError(control.at_end)
    return TypeValue(dashboard, control.label)
