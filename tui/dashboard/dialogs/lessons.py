"""Choosing a lesson."""

from tui.controls.control import Change
from tui.dashboard.dialogs.base import Dialog
from tui.dashboard.screen import Dashboard
from tui.lessons.pages import all_lessons, opened
from tui.render.cells import palette


class Lessons(Dialog):
    DEFAULT_CSS = "Lessons #margin { max-width: 66 }"
    HINT = "↑↓ choose, Enter starts, Esc closes"

    def on_mount(self) -> None:
        lessons = all_lessons()
        width = max(len(each.title) for each in lessons.values()) + 3
        lines = [
            self.spans([(each.title.ljust(width), palette.PLAIN), (name, palette.MUTED)])
            for name, each in lessons.items()
        ]
        current = self.dashboard.settings.lesson
        self.choices.offer(lines, list(lessons).index(current) if current else 0)

    async def action_confirm(self) -> None:
        self.dashboard.apply(Change(opened(list(all_lessons())[self.choices.highlighted or 0])))
        self.action_close()


def dialog(dashboard: Dashboard) -> Dialog:
    return Lessons(dashboard, "Lessons")
