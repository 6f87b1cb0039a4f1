"""Finding a command by name. Textual's own palette searches on a timer, and so loses keys that are typed ahead."""

from collections.abc import Iterable

from textual.binding import Binding
from textual.widget import Widget

from tui.dashboard import keys
from tui.dashboard.dialogs.base import Dialog
from tui.dashboard.dialogs.widgets import Field
from tui.dashboard.screen import Dashboard
from tui.render.cells import palette as inks
from tui.render.cells.text import to_ascii

NEEDLESS = ("choose", "step", "page", "escape", "app.command_palette")
"""Moving about is no job for a palette."""
COMMANDS = [key for key in keys.BINDINGS if key.tooltip and not key.action.startswith(NEEDLESS)]


def matching(typed: str) -> list[Binding]:
    """Commands that have every word. Those whose own name starts that way come first."""
    wanted = _folded(typed)
    found = [key for key in COMMANDS if all(w in _folded(f"{key.description} {key.tooltip}") for w in wanted.split())]
    return sorted(found, key=lambda key: not _folded(key.description).startswith(wanted))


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
        found = self._found = matching(typed)
        lines = [self.spans([(f"{keys.key_name(key):7}", inks.ACCENT), (key.tooltip, inks.PLAIN)]) for key in found]
        self.choices.offer(lines, 0)
        self.report("" if found else "No command matches.")

    async def action_confirm(self) -> None:
        if (chosen := self.choices.highlighted) is not None:
            self.action_close()
            await self.app.run_action(self._found[chosen].action, self.dashboard)


def dialog(dashboard: Dashboard) -> Dialog:
    return Palette(dashboard, "Commands")
