"""The keys, from the real bindings."""

from collections.abc import Iterable
from typing import ClassVar

from rich.table import Table
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widget import Widget
from textual.widgets import Static

from tui.dashboard import keys
from tui.dashboard.dialogs.base import Dialog
from tui.dashboard.screen import Dashboard
from tui.render.cells import palette as inks


class Help(Dialog):
    DEFAULT_CSS = """
    Help VerticalScroll { height: auto; max-height: 70vh }
    Help #about { margin-bottom: 1 }
    """
    BINDINGS: ClassVar[list[BindingType]] = [Binding("question_mark", "close"), Binding("space", "move(10)")]
    HINT = "↑↓ scroll, Esc closes"

    def content(self) -> Iterable[Widget]:
        table = Table.grid(padding=(0, 1))
        table.add_column(no_wrap=True)
        for key in keys.BINDINGS:
            if key.tooltip:
                table.add_row(self.words(keys.key_name(key), inks.ACCENT | inks.BOLD), self.words(key.tooltip))
        control = self.dashboard.control()
        about = self.spans([(f"{control.label}: ", inks.BOLD), (control.help, inks.PLAIN)])
        yield VerticalScroll(Static(about, id="about"), Static(table), can_focus=False)

    def action_move(self, step: int) -> None:
        self.query_one(VerticalScroll).scroll_relative(y=step, animate=False, immediate=True)


def dialog(dashboard: Dashboard) -> Dialog:
    return Help(dashboard, "Keys")
