"""Choosing a lesson."""

from collections.abc import Iterable
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.widget import Widget
from textual.widgets import OptionList

from tui.dashboard import Dashboard
from tui.dialogs.base import Dialog
from tui.lessons import all_lessons, opened
from tui.plotting import inks


class Lessons(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("q", "app.quit")]

    def content(self) -> Iterable[Widget]:
        lessons = all_lessons()
        listing = OptionList(
            *(self.spans([(f"{each.title:56}", inks.PLAIN), (name, inks.MUTED)]) for name, each in lessons.items())
        )
        listing.highlighted = [*lessons, None].index(self.dashboard.settings.lesson) % len(lessons)
        yield listing

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dashboard.change(opened(list(all_lessons())[event.option_index]))
        self.action_close()


def dialog(dashboard: Dashboard) -> Dialog:
    return Lessons(dashboard, "Lessons")
