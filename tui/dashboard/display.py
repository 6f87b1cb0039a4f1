"""A screen that keeps its picture in step with the settings and with answers as they arrive."""

import asyncio
from collections.abc import Sequence

from textual.app import ComposeResult
from textual.message import Message
from textual.screen import Screen

from engine.data.dataset import Data
from tui.compute.runner import Runner
from tui.compute.scene import rows_query
from tui.dashboard.drawing.picture import Picture, draw_frame, panes_on_show
from tui.dashboard.drawing.strips import Hint
from tui.dashboard.frame import Frame, Presenter
from tui.dashboard.terminal.board import Board
from tui.dashboard.terminal.pacing import Pacer
from tui.render.cells.grid import TerminalCaps
from tui.state.settings import Settings
from tui.state.source import Source


class Display(Screen[None], inherit_bindings=False):
    DEFAULT_CSS = "Display { overflow: hidden }"

    class Due(Message, bubble=False):
        """Something has changed, or a wait has ended."""

    class Settled(Message):
        """A frame with nothing left to wait for has been drawn."""

    def __init__(self, settings: Settings, caps: TerminalCaps, jobs: int | None) -> None:
        super().__init__()
        self.settings, self.caps, self.jobs = settings, caps, jobs
        self.remark = ""
        self.frame: Frame | None = None
        self.picture: Picture | None = None
        self.runner = Runner(self._wake, jobs)
        self.presenter = Presenter(self.runner)
        self.board = Board()
        self._pacer = Pacer()
        self._is_due = self._has_settled = False
        self._alarm: asyncio.TimerHandle | None = None

    def compose(self) -> ComposeResult:
        yield self.board

    def hints(self, frame: Frame) -> Sequence[Hint]:
        return ()

    def adopt(self, source: Source, data: Data) -> None:
        """Rows that have just been drawn need not be drawn again."""
        self.runner.remember(rows_query(source, self.settings.seed), data)

    def before_drawing(self) -> None:
        """A last chance to change the settings."""

    @property
    def is_settled(self) -> bool:
        drawn = self.frame is not None and self.frame.settings is self.settings
        return drawn and not self._is_due and self._alarm is None and self.runner.is_idle

    def show(self, settings: Settings, remark: str = "") -> None:
        self.settings, self.remark = settings, remark
        self._pacer.key_pressed()
        self._wake()

    def on_resize(self) -> None:
        self.show(self.settings, self.remark)

    def on_unmount(self) -> None:
        self.runner.close()

    def _wake(self) -> None:
        """From any thread. However many calls pile up, one frame answers them all."""
        if not self._is_due:
            self._is_due = True
            self.post_message(self.Due())

    def on_display_due(self) -> None:
        self._is_due = False
        self.before_drawing()
        if self._alarm:
            self._alarm.cancel()
            self._alarm = None
        with self.runner.paused():
            self._draw()

    def _draw(self) -> None:
        width, height = self.app.size
        frame = self.presenter.frame(self.settings, panes_on_show(self.settings, width, height))
        if (delay := self._pacer.delay(frame.waiting)) > 0.001:
            self.runner.hush_for(delay)
            self._alarm = asyncio.get_running_loop().call_later(delay, self._wake)
            return
        first_knob = self.picture.first_knob if self.picture else 0
        self.frame = frame
        self.picture = draw_frame(frame, width, height, self.caps, self.hints(frame), self.remark, first_knob)
        self._pacer.drawn(self.board.show(self.picture.grid), frame.waiting)
        if not frame.waiting and not self._has_settled:
            self._has_settled = True
            self.post_message(self.Settled())
