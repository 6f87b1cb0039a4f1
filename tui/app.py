"""Wiring: the Textual app around the dashboard."""

import gc
import threading
from collections.abc import Iterable
from functools import partial
from typing import Any, ClassVar

from textual.app import App, SystemCommand
from textual.binding import Binding, BindingType
from textual.driver import Driver
from textual.screen import Screen

from engine.data.dataset import Data
from tui import keys
from tui.dashboard import Dashboard
from tui.plotting.grid import Look
from tui.state import Settings

WARM_UP_DELAY = 0.3


class Regtui(App[None], inherit_bindings=False):
    TITLE = "regtui"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c,ctrl+q", "quit", priority=True, show=False)]

    def __init__(
        self,
        settings: Settings,
        look: Look,
        jobs: int | None = None,
        driver: type[Driver] | None = None,
        data: Data | None = None,
    ) -> None:
        super().__init__(driver_class=driver, ansi_color=True)
        self.look, self.animation_level = look, "none"
        self.theme = "ansi-dark"
        self._opening, self._data = (settings, look, jobs), data

    def get_default_screen(self) -> Screen[None]:
        self.dashboard = Dashboard(*self._opening)
        if self._data is not None:
            self.dashboard.adopt(self.dashboard.settings.source, self._data)
            self._data = None
        return self.dashboard

    def on_mount(self) -> None:
        self.app_resume_signal.subscribe(self, lambda _: self.screen.refresh(), immediate=True)

    def on_display_settled(self) -> None:
        self.set_timer(WARM_UP_DELAY, threading.Thread(target=_warm_up, daemon=True).start)

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for key in keys.BINDINGS:
            if key.tooltip and not key.action.startswith(("choose", "step", "app.command")):
                run = partial(self.run_action, key.action, self.dashboard)
                yield SystemCommand(key.tooltip, f"key: {keys.key_name(key)}", run)


def _warm_up() -> None:
    """Load numba while the user reads the first screen, so that the first forest or lasso does not wait for it."""
    from engine.compiled import wake

    wake()
    # What is loaded by now stays for good. Scanning it in every full collection would hold up a key.
    gc.freeze()
