"""Choosing a lesson."""

from functools import partial

from tui.controls.control import Change
from tui.dashboard.dialogs.base import Dialog
from tui.dashboard.screen import Dashboard
from tui.flags.lessons import lesson_titles, load_lesson, opened
from tui.render.cells import palette

TITLE_WIDTH = 42


def start_lesson(dialog: Dialog, name: str) -> None:
    """A file is read again, so that edits to it show."""
    load = partial(load_lesson, name)
    dialog.close_after("reading", lambda _: load, lambda _: dialog.dashboard.apply(Change(opened(name))))


class Lessons(Dialog):
    DEFAULT_CSS = "Lessons #margin { max-width: 70 }"
    HINT = "↑↓ choose, Enter starts, Esc closes"

    def on_mount(self) -> None:
        titles = lesson_titles()
        lines = [
            self.spans([(f"{title[:TITLE_WIDTH]:{TITLE_WIDTH}}  ", palette.PLAIN), (name, palette.MUTED)])
            for name, title in titles.items()
        ]
        self._names, current = list(titles), self.dashboard.settings.lesson
        self.choices.offer(lines, self._names.index(current) if current else 0)
        self.report("To open a lesson file, press o and give its name.", palette.MUTED)

    async def action_confirm(self) -> None:
        start_lesson(self, self._names[self.choices.highlighted or 0])


def dialog(dashboard: Dashboard) -> Dialog:
    return Lessons(dashboard, "Lessons")
