"""Wiring: the Textual app around the dashboard."""

import gc
import threading
from typing import TYPE_CHECKING, ClassVar, cast

from textual import events
from textual.app import App
from textual.binding import Binding, BindingType
from textual.driver import Driver
from textual.screen import Screen

from engine.data.dataset import Data
from tui.dashboard.screen import Dashboard
from tui.render.cells.grid import TerminalCaps
from tui.state.settings import Settings
from tui.views import TITLES, view_named

if TYPE_CHECKING:
    from tui.dashboard.dialogs.base import Dialog

WARM_UP_DELAY = 0.3
EVERYWHERE = {"ctrl+c": "quit", "ctrl+q": "quit", "ctrl+z": "suspend_process", "ctrl+l": "repaint"}


class Regtui(App[None], inherit_bindings=False):
    TITLE = "regtui"
    ALLOW_SELECT = False
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [Binding(*pair, priority=True) for pair in EVERYWHERE.items()]

    def __init__(
        self,
        settings: Settings,
        caps: TerminalCaps,
        jobs: int | None = None,
        driver: type[Driver] | None = None,
        data: Data | None = None,
    ) -> None:
        super().__init__(driver_class=driver, ansi_color=True)
        self.caps, self.animation_level = caps, "none"
        self.theme = "ansi-dark"
        self._opening, self._data = (settings, caps, jobs), data

    def get_default_screen(self) -> Screen[None]:
        self.dashboard = Dashboard(*self._opening)
        if self._data is not None:
            self.dashboard.adopt(self.dashboard.settings.source, self._data)
            self._data = None
        return self.dashboard

    async def on_event(self, event: events.Event) -> None:
        """Textual queues a key for the widget in focus, where later keys overtake it. Dialogs take theirs at once."""
        is_typed = isinstance(event, events.Paste) or (isinstance(event, events.Key) and event.key not in EVERYWHERE)
        if is_typed and not event.is_forwarded and self.screen is not self.dashboard:
            await cast("Dialog", self.screen).take(cast("events.Key | events.Paste", event))
        else:
            await super().on_event(event)

    def on_resize(self) -> None:
        """Textual ignores a return to the size that it knows, though the screen was cut or cleared meanwhile."""
        self.action_repaint()

    def action_repaint(self) -> None:
        self.screen.refresh()

    def action_command_palette(self) -> None:
        from tui.dashboard.dialogs.palette import dialog

        self.push_screen(dialog(self.dashboard))

    def on_display_settled(self) -> None:
        self.set_timer(WARM_UP_DELAY, threading.Thread(target=_warm_up, daemon=True).start)


def _warm_up() -> None:
    """Load the other views and numba while the user reads the first screen, so that no key waits for them."""
    # What is loaded stays for good. Scanning it for garbage, or much else at a time, would hold up a key.
    gc.freeze()
    gc.set_threshold(10_000, 5)
    for view in TITLES:
        view_named(view)
    from engine.compiled import wake

    wake()
    gc.freeze()
