"""The keys, from the real bindings."""

from collections.abc import Iterable
from typing import ClassVar

from rich.table import Table
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widget import Widget
from textual.widgets import Static

from tui.dashboard.actions import slider_named
from tui.dashboard.dialogs.base import Dialog
from tui.dashboard.keys import keys_for
from tui.dashboard.screen import Dashboard
from tui.render.cells import palette


class Help(Dialog):
    DEFAULT_CSS = """
    Help VerticalScroll { height: auto; max-height: 70vh }
    Help #about { margin-bottom: 1 }
    """
    BINDINGS: ClassVar[list[BindingType]] = [Binding("question_mark", "close"), Binding("space", "move(10)")]
    HINT = "↑↓ scroll, Esc closes"

    def content(self) -> Iterable[Widget]:
        settings = self.dashboard.settings
        table = Table.grid(padding=(0, 1))
        table.add_column(no_wrap=True)
        for key in keys_for(settings):
            if key.about:
                table.add_row(self.words(key.name, palette.ACCENT | palette.BOLD), self.words(key.about))
        control = slider_named(settings, settings.focus).control(self.dashboard.scene)
        about = self.spans([(f"{control.label}: ", palette.BOLD), (control.help, palette.PLAIN)])
        yield VerticalScroll(Static(about, id="about"), Static(table), can_focus=False)

    def action_move(self, step: int) -> None:
        self.query_one(VerticalScroll).scroll_relative(y=step, animate=False, immediate=True)


def dialog(dashboard: Dashboard) -> Dialog:
    return Help(dashboard, "Keys")
