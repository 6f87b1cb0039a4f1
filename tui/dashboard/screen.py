"""The main screen. It takes keys and clicks, and keeps its picture in step with the settings and with answers."""

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from textual import events
from textual.app import ComposeResult
from textual.message import Message
from textual.screen import Screen
from textual.timer import Timer

from engine.data.dataset import Data
from engine.metrics import MSE
from engine.models.own.family import OwnModel
from tui.compute.runner import Runner
from tui.compute.scene import Pending, Scene, optional, rows_query
from tui.controls.control import Action, Change, Control
from tui.dashboard import actions, editing
from tui.dashboard.drawing.knob_panel import SliderBox
from tui.dashboard.drawing.picture import Picture, draw_frame, panes_on_show
from tui.dashboard.frame import Frame, Presenter
from tui.dashboard.keys import find_key
from tui.dashboard.pages import answered
from tui.dashboard.terminal.board import Board
from tui.dashboard.terminal.pacing import Pacer
from tui.faults import classified
from tui.render.cells.chart import PlotArea
from tui.render.cells.grid import TerminalCaps
from tui.state.settings import Settings
from tui.state.source import Source
from tui.views.registry import VIEWS

UNDO_STEPS = 200
PLAY_INTERVAL = 0.2
LOOK_AHEAD_DELAY = 0.005
"""Time for the frame to reach the terminal, by a thread that needs the interpreter."""
LEFT_BUTTON, RIGHT_BUTTON = 1, 3


@dataclass(frozen=True)
class Awaited:
    """Something that a key or a dialog is waiting for. It is asked for with every frame, like a view's figures."""

    ask: Callable[[Scene], Any]
    on_answer: Callable[[Any], object]
    """Also gets the answers that are not final yet."""
    on_error: Callable[[str], object]
    on_progress: Callable[[float], object] = lambda fraction: None


@dataclass
class _Held:
    """A point under the mouse's button."""

    area: PlotArea
    row: int
    cell: tuple[int, int]
    is_undoable: bool
    """Until its first change, since a whole drag is undone in one step."""


class Dashboard(Screen[None], inherit_bindings=False):
    DEFAULT_CSS = "Dashboard { overflow: hidden }"

    class Due(Message, bubble=False):
        """Something has changed, or a wait has ended."""

    class Settled(Message):
        """A frame with nothing left to wait for has been drawn."""

    def __init__(self, settings: Settings, caps: TerminalCaps, jobs: int | None = None) -> None:
        super().__init__()
        self.settings, self.caps, self.remark = settings, caps, ""
        self.frame: Frame | None = None
        self.picture: Picture | None = None
        self.prompt: Control | None = None
        """What is to be typed next, if not the chosen slider's value."""
        self.runner = Runner(self.wake, jobs)
        self.presenter, self.board = Presenter(self.runner), Board()
        self._history: deque[Settings] = deque(maxlen=UNDO_STEPS)
        self._awaited: Awaited | None = None
        self._dragged: tuple[SliderBox, Settings] | None = None
        self._held: _Held | None = None
        self._player: Timer | None = None
        self._alarm: asyncio.TimerHandle | None = None
        self._pacer = Pacer()
        self._is_due = self._has_settled = False

    def compose(self) -> ComposeResult:
        yield self.board

    def on_unmount(self) -> None:
        self.runner.close()

    @property
    def scene(self) -> Scene:
        """For looking answers up, without asking for any."""
        return self.presenter.scene(self.settings)

    def adopt(self, source: Source, data: Data) -> None:
        """Rows that have just been drawn need not be drawn again."""
        self.runner.remember(rows_query(source, self.settings.seed), data)

    # Changing the settings

    def apply(self, change: Change) -> None:
        if change.is_undoable and change.settings != self.settings:
            self._history.append(self.settings)
        self.settings = answered(self.settings, change.settings) if change.is_undoable else change.settings
        self.remark = change.remark
        self._pacer.key_pressed()
        self.wake()

    def say(self, remark: str) -> None:
        self.apply(Change(self.settings, remark))

    async def take(self, event: events.Key | events.Paste) -> None:
        if isinstance(event, events.Key):
            await self.press(event.key)

    async def press(self, name: str) -> None:
        if (key := find_key(self.settings, name)) is None:
            return
        self._awaited = self._held = None
        if isinstance(key.action, str):
            await self.app.run_action(key.action, self)
        elif (prompt := self.perform(key.action)) is not None:
            self.prompt = prompt
            await self.app.run_action("app.dialog('type_value')", self)

    def perform(self, action: Action) -> Control | None:
        """An action that lacks an answer waits for it, unless another key comes first."""
        try:
            outcome = action(self.scene)
        except Pending as pending:
            self.say(str(pending))
            self.await_answer(Awaited(action, self.apply, self.say))
        except Exception as error:
            self.say(str(classified(error)))
        else:
            if isinstance(outcome, Control):
                return outcome
            self.apply(outcome)
        return None

    def await_answer(self, awaited: Awaited | None) -> None:
        """In place of whatever was being waited for, whose work is then dropped."""
        self._awaited = awaited
        self.wake()

    def action_undo(self) -> None:
        if self._history:
            self.apply(Change(self._history.pop(), is_undoable=False))
        else:
            self.say("There is nothing to undo.")

    def action_copy(self) -> None:
        from tui.flags.reopening import command_for

        def copy(scene: Scene) -> Change:
            command = command_for(scene.settings, optional(lambda: scene.varied(metric=MSE).data))
            self.app.copy_to_clipboard(command)
            return Change(scene.settings, f"Copied: {command}")

        self.perform(copy)

    @property
    def is_playing(self) -> bool:
        return self._player is not None

    def action_play(self) -> None:
        if self.is_playing:
            self.stop_playing()
        elif VIEWS[self.settings.view].play:
            self._player = self.set_interval(PLAY_INTERVAL, partial(self.perform, self._next_frame))
            self.perform(partial(self._next_frame, is_starting=True))

    def _next_frame(self, scene: Scene, is_starting: bool = False) -> Change:
        play = VIEWS[scene.settings.view].play
        if (settings := play(scene, is_starting) if play else None) is None:
            self.stop_playing()
        return Change(settings or scene.settings, is_undoable=is_starting)

    def stop_playing(self) -> None:
        if self._player:
            self._player.stop()
        self._player = None

    # The mouse

    def _slider_at(self, event: events.MouseEvent) -> SliderBox | None:
        """Pointing at a slider also chooses it."""
        boxes = self.picture.sliders if self.picture else []
        if box := next((box for box in boxes if box.row.holds(*event.screen_offset)), None):
            self._awaited = None
            self.perform(partial(actions.go_to, key=box.slider.key, family=box.slider.family))
        return box

    async def on_mouse_down(self, event: events.MouseDown) -> None:
        self.on_mouse_up()  # A button may have been let go outside the window.
        if (box := self._slider_at(event)) and box.track.holds(*event.screen_offset):
            self._dragged = box, self.settings
            self.on_mouse_move(event)
        for place, key in self.picture.links if self.picture else []:
            if place.holds(*event.screen_offset):
                await self.press(key)
        for area in self.picture.data_areas if self.picture else []:
            if area.box.holds(*event.screen_offset) and event.button in (LEFT_BUTTON, RIGHT_BUTTON):
                self._awaited = None
                self.perform(partial(self._take_point, area, (event.screen_x, event.screen_y), event.button))

    def _take_point(self, area: PlotArea, cell: tuple[int, int], button: int, scene: Scene) -> Change:
        row, change = editing.row_at(scene, area, *cell), editing.pressed(scene, area, *cell, button == RIGHT_BUTTON)
        if button == LEFT_BUTTON:
            self._held = _Held(area, row or editing.last_row(scene.varied(change.settings)), cell, row is not None)
        return change

    def _drag_point(self, held: _Held, scene: Scene) -> Change:
        change = editing.dragged(scene, held.area, held.row, *held.cell)._replace(is_undoable=held.is_undoable)
        held.is_undoable = False
        return change

    def on_mouse_move(self, event: events.MouseEvent) -> None:
        if self._held and event.button and (cell := (event.screen_x, event.screen_y)) != self._held.cell:
            self._held.cell = cell
            self.perform(partial(self._drag_point, self._held))
        if self._dragged is None or not (event.button or isinstance(event, events.MouseDown)):
            return
        box, before = self._dragged

        def drag(scene: Scene) -> Change:
            control = box.slider.control(scene)
            stops = control.stops or [control.value]
            value = stops[round(box.fraction_at(event.screen_x) * (len(stops) - 1))]
            settings = scene.settings if value == control.value else control.put(scene.settings, value)
            return Change(settings, is_undoable=scene.settings is before)  # A whole drag is undone in one step.

        self.perform(drag)

    def on_mouse_up(self) -> None:
        self._dragged = self._held = None

    async def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self._slider_at(event)
        await self.press("right" if VIEWS[self.settings.view].has_knobs else "up")

    async def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self._slider_at(event)
        await self.press("left" if VIEWS[self.settings.view].has_knobs else "down")

    # Drawing

    @property
    def is_drawn(self) -> bool:
        """Keys that were typed ahead are taken before the screen has caught up with them."""
        return self.frame is not None and self.frame.settings is self.settings

    @property
    def is_settled(self) -> bool:
        is_busy = self._is_due or self._alarm is not None or self._awaited is not None
        return self.is_drawn and not is_busy and self.runner.is_idle

    def on_resize(self) -> None:
        self.say(self.remark)

    def wake(self) -> None:
        """From any thread. However many calls pile up, one frame answers them all."""
        if not self._is_due:
            self._is_due = True
            self.post_message(self.Due())

    def on_dashboard_due(self) -> None:
        self._is_due = False
        if self._alarm:
            self._alarm.cancel()
            self._alarm = None
        with self.runner.paused():
            self._draw()
        self._look_for_answer()

    def _draw(self) -> None:
        width, height = self.app.size
        also_needed = self._awaited.ask if self._awaited else None
        frame = self.presenter.frame(self.settings, panes_on_show(self.settings, width, height), also_needed)
        if (delay := self._pacer.delay(frame.waiting)) > 0.001:
            self.runner.hush_for(delay)
            self._alarm = asyncio.get_running_loop().call_later(delay, self.wake)
            return
        first_knob = self.picture.first_knob if self.picture else 0
        is_new = self.frame is None or self.frame.waiting or not self.is_drawn
        self.frame, self.picture = frame, draw_frame(frame, width, height, self.caps, self.remark, first_knob)
        self._pacer.drawn(self.board.show(self.picture.grid), frame.waiting)
        if is_new and self._pacer.answers_are_quick:
            self.set_timer(LOOK_AHEAD_DELAY, partial(self._look_ahead, frame))
        if not frame.waiting and not self._has_settled:
            self._has_settled = True
            self.post_message(self.Settled())

    def _look_ahead(self, frame: Frame) -> None:
        """The next key is likely to turn the same slider. A user's own code is run only when it is asked for."""
        settings, nearby = frame.settings, []
        if settings is not self.settings or not VIEWS[settings.view].has_knobs:
            return
        for steps in (1, -1):
            with suppress(Exception):
                if not (turned := actions.turn(self.scene, steps).settings).model.find(OwnModel):
                    nearby.append(turned)
        self.presenter.look_ahead(nearby, list(frame.panes))

    def _look_for_answer(self) -> None:
        if (awaited := self._awaited) is None:
            return
        scene = self.scene
        try:
            answer = awaited.ask(scene)
        except Pending:
            awaited.on_progress(scene.progress)
        except Exception as error:
            self._awaited = None
            awaited.on_error(str(classified(error)))
        else:
            self._awaited = awaited if scene.is_waiting else None
            awaited.on_answer(answer)
