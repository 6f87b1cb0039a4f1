"""Wiring: the Textual app around the dashboard."""

import gc
import threading
from importlib import import_module
from typing import TYPE_CHECKING, ClassVar, cast

from textual import events
from textual.app import App
from textual.binding import Binding, BindingType
from textual.driver import Driver
from textual.screen import Screen

from engine.data.dataset import Data
from engine.messages import InputError
from tui.compute.compiling import compile_ahead
from tui.dashboard.screen import Dashboard
from tui.render.cells.grid import TerminalCaps
from tui.state.settings import Settings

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
        """Textual queues a key for the widget in focus, where later keys overtake it. Screens take theirs at once."""
        is_typed = isinstance(event, events.Paste) or (isinstance(event, events.Key) and event.key not in EVERYWHERE)
        if is_typed and not event.is_forwarded:
            await cast("Dashboard | Dialog", self.screen).take(cast("events.Key | events.Paste", event))
        else:
            await super().on_event(event)

    def on_resize(self) -> None:
        """Textual ignores a return to the size that it knows, though the screen was cut or cleared meanwhile."""
        self.action_repaint()

    def action_repaint(self) -> None:
        self.screen.refresh()

    async def action_dialog(self, name: str) -> None:
        """Dialogs are imported when first opened, which keeps Textual's widgets out of the start-up time."""
        self.dashboard.stop_playing()
        try:
            await self.push_screen(import_module(f"tui.dashboard.dialogs.{name}").dialog(self.dashboard))
        except InputError as error:
            self.dashboard.say(str(error))

    def on_ready(self) -> None:
        """The delay leaves the CPUs to the first plots."""
        if not self.is_headless:
            self.set_timer(WARM_UP_DELAY, threading.Thread(target=compile_ahead, daemon=True).start)

    def on_dashboard_settled(self) -> None:
        self.set_timer(WARM_UP_DELAY, threading.Thread(target=_warm_up, daemon=True).start)


def _warm_up() -> None:
    """Load numba while the user reads the first screen, so that no key waits for it."""
    # What is loaded stays for good. Scanning it for garbage, or much else at a time, would hold up a key.
    gc.freeze()
    gc.set_threshold(10_000, 5)
    from engine.compiled import wake

    wake()
    gc.freeze()
