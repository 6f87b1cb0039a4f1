"""A dialog's work in the background."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from inspect import isawaitable
from typing import Any, TypeVar

from textual.app import App

from engine import work
from engine.data.dataset import Data
from tui.compute.cache import explained
from tui.compute.scene import Pending
from tui.dashboard.screen import Dashboard

Awaited = TypeVar("Awaited")
POLL_INTERVAL = 0.02


@dataclass
class Errand:
    """Its callbacks run on the app's thread, in turn with keys, and never after it has been cancelled."""

    app: App[Any]
    on_progress: Callable[[float], None]
    on_failure: Callable[[str], None]
    is_cancelled: bool = False
    _percent: int = 0

    def start(self, task: Callable[[], Any], on_success: Callable[[Any], object], jobs: int | None) -> None:
        def run() -> None:
            try:
                with work.session(jobs, is_stale=lambda: self.is_cancelled, on_progress=self._advance):
                    self.send(on_success, task())
            except work.Cancelled:
                pass
            except Exception as error:
                self.send(self.on_failure, explained(error))

        threading.Thread(target=run, daemon=True).start()

    def send(self, callback: Callable[..., object], *arguments: object) -> None:
        async def deliver() -> None:
            if not self.is_cancelled and isawaitable(outcome := callback(*arguments)):
                await outcome

        self.app.call_later(deliver)

    def _advance(self, share: float) -> None:
        if int(100 * share) > self._percent:
            self._percent = int(100 * share)
            self.send(self.on_progress, share)


def awaited(find: Callable[[], Awaited | None]) -> Awaited:
    """Within an errand, for something that the dashboard is still working on."""
    while (found := find()) is None:
        work.checkpoint()
        time.sleep(POLL_INTERVAL)
    return found


def awaited_rows(dashboard: Dashboard) -> Data:
    def rows() -> Data | None:
        try:
            return dashboard.presenter.scene(dashboard.settings).data
        except Pending:
            return None

    return awaited(rows)
