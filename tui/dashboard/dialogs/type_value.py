"""Typing an exact value."""

from collections.abc import Iterable
from functools import partial

from textual.widget import Widget
from textual.widgets import Static

from engine.messages import InputError
from tui.compute.scene import optional
from tui.controls.control import Change, Control, Slider
from tui.dashboard.actions import put, slider_named
from tui.dashboard.dialogs.base import Dialog
from tui.dashboard.dialogs.widgets import Field
from tui.dashboard.screen import Dashboard


class TypeValue(Dialog):
    DEFAULT_CSS = "TypeValue #margin { max-width: 58 }"
    HINT = "Enter sets, Esc cancels"
    field: Field

    def __init__(self, dashboard: Dashboard, control: Control, slider: Slider | None) -> None:
        super().__init__(dashboard, control.label)
        self._control, self._slider = control, slider

    def content(self) -> Iterable[Widget]:
        self.field = Field(self.words(f"now {self._control.text}").plain)
        return Static(self.words(self._control.help)), self.entry("Value", self.field)

    async def action_confirm(self) -> None:
        if not self.field.value.strip():
            self.action_close()
            return
        try:
            self._set(self._control.parse(self.field.value))
        except InputError as error:
            self.report(str(error).removeprefix("--"))
            self.field.select_all()

    def _set(self, value: object) -> None:
        dashboard = self.dashboard
        if self._slider is None:
            task = partial(self._control.put, dashboard.settings, value)
            self.close_after("reading", lambda _: task, lambda settings: dashboard.apply(Change(settings)))
            return
        change = put(dashboard.scene, self._slider, value)
        if self._slider.family and (data := optional(lambda: dashboard.scene.data)):
            change.settings.model.check(data, data.rows)
        dashboard.apply(change)
        self.action_close()


def dialog(dashboard: Dashboard) -> Dialog:
    prompt, dashboard.prompt = dashboard.prompt, None
    if prompt is not None:
        return TypeValue(dashboard, prompt, None)
    slider = slider_named(dashboard.settings, dashboard.settings.focus)
    if not (control := slider.control(dashboard.scene)).stops:
        raise InputError(control.at_end)
    return TypeValue(dashboard, control, slider)
