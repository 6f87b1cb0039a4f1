"""Finding a command by name. Textual's own palette searches on a timer, and so loses keys that are typed ahead."""

from collections.abc import Iterable

from textual.widget import Widget

from tui.controls.control import Key
from tui.dashboard.dialogs.base import Dialog
from tui.dashboard.dialogs.widgets import Field
from tui.dashboard.keys import searchable_keys
from tui.dashboard.screen import Dashboard
from tui.render.cells import palette
from tui.render.cells.text import to_ascii


def matching(typed: str, commands: list[Key]) -> list[Key]:
    """Commands that have every word. Those whose own name starts that way come first."""
    wanted = _folded(typed)
    found = [key for key in commands if all(word in _folded(f"{key.brief} {key.about}") for word in wanted.split())]
    return sorted(found, key=lambda key: not _folded(key.brief).startswith(wanted))


def _folded(text: str) -> str:
    """So that "lambda" finds λ."""
    return to_ascii(text).casefold().strip()


class Palette(Dialog):
    DEFAULT_CLASSES = "steady"
    HINT = "↑↓ choose, Enter runs, Esc closes"
    field: Field

    def content(self) -> Iterable[Widget]:
        self.field = Field("part of a command's name", self._search)
        return self.entry("Find", self.field), self.choices

    def on_mount(self) -> None:
        self._search("")

    def _search(self, typed: str) -> None:
        found = self._found = matching(typed, searchable_keys(self.dashboard.settings))
        lines = [self.spans([(f"{key.name:7}", palette.ACCENT), (key.about, palette.PLAIN)]) for key in found]
        self.choices.offer(lines, 0)
        self.report("" if found else "No command matches.")

    async def action_confirm(self) -> None:
        if (chosen := self.choices.highlighted) is not None:
            self.action_close()
            await self.dashboard.press(self._found[chosen].keys)


def dialog(dashboard: Dashboard) -> Dialog:
    return Palette(dashboard, "Commands")
