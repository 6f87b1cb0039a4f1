"""The keys, from the real bindings."""

from collections.abc import Iterable
from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widget import Widget
from textual.widgets import Static

from tui import keys
from tui.dashboard import Dashboard
from tui.dialogs.base import Dialog
from tui.plotting import inks


class Help(Dialog):
    DEFAULT_CSS = "Help VerticalScroll { height: auto; max-height: 85vh; scrollbar-size-vertical: 1 }"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("question_mark,enter", "close"), Binding("q", "app.quit")]
    HINT = "↑↓ scroll, Esc closes"

    def content(self) -> Iterable[Widget]:
        described = [key for key in keys.BINDINGS if key.tooltip]
        lines = [
            self.spans([(f"{keys.key_name(key):7}", inks.ACCENT | inks.BOLD), (key.tooltip, inks.PLAIN)])
            for key in described
        ]
        control = self.dashboard.control()
        about = self.spans([(f"{control.label}: ", inks.BOLD), (control.help, inks.PLAIN)])
        yield VerticalScroll(Static(Text("\n").join([about, Text(), *lines])))


def dialog(dashboard: Dashboard) -> Dialog:
    return Help(dashboard, "Keys")
