"""What the plots on screen show, their terms, and the keys from the real bindings."""

from collections.abc import Iterable, Iterator
from typing import ClassVar

from rich.console import Group
from rich.table import Table
from rich.text import Text
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widget import Widget
from textual.widgets import Static

from tui.dashboard.actions import slider_named
from tui.dashboard.dialogs.base import Dialog
from tui.dashboard.drawing.layout import WIDE
from tui.dashboard.keys import keys_for
from tui.dashboard.pages import current_page, plots_of
from tui.dashboard.screen import Dashboard
from tui.render.cells import palette
from tui.views.glossary import plots_explained, terms_explained


class Help(Dialog):
    DEFAULT_CSS = """
    Help VerticalScroll { height: auto; max-height: 80vh }
    Help #margin { width: 96%; max-width: 160 }
    """
    BINDINGS: ClassVar[list[BindingType]] = [Binding("question_mark", "close"), Binding("space", "move(10)")]
    HINT = "↑↓ or Space scroll to the keys, Esc closes"

    def content(self) -> Iterable[Widget]:
        table, (width, _) = Table.grid(padding=(0, 3), expand=True), self.app.size
        if width >= WIDE:
            table.add_column(ratio=1)
            table.add_column(ratio=1)
            table.add_row(Group(*self._explanations()), self._keys())
        else:
            table.add_row(Group(*self._explanations(), self._keys()))
        yield VerticalScroll(Static(table), can_focus=False)

    def _explanations(self) -> Iterator[Text]:
        settings, frame = self.dashboard.settings, self.dashboard.frame
        control = slider_named(settings, settings.focus).control(self.dashboard.scene)
        panes, plots = frame.panes if frame else {}, plots_of(frame.settings) if frame else ()
        titled = [(plots[index][0], pane.figure) for index, pane in panes.items()]
        page, said = current_page(settings), str(frame.verdict or "") if frame else ""
        sections = [
            [("This page", page.text)] if page else [],
            [(control.label, control.help)],
            plots_explained(titled),
            terms_explained((figure for _, figure in titled), said),
        ]
        for section in filter(None, sections):
            yield from (self.spans([(f"{name}: ", palette.BOLD), (text, palette.PLAIN)]) for name, text in section)
            yield Text()

    def _keys(self) -> Table:
        table = Table.grid(padding=(0, 1))
        table.add_column(no_wrap=True)
        for key in keys_for(self.dashboard.settings):
            if key.about:
                table.add_row(self.words(key.name, palette.ACCENT | palette.BOLD), self.words(key.about))
        return table

    def action_move(self, step: int) -> None:
        self.query_one(VerticalScroll).scroll_relative(y=step, animate=False, immediate=True)


def dialog(dashboard: Dashboard) -> Dialog:
    return Help(dashboard, "Help")
