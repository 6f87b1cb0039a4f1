"""Choosing and turning knobs, by key or mouse."""

from collections import deque
from dataclasses import replace

from textual import events

from engine.messages import InputError
from tui.compute.scene import Pending
from tui.compute.sweeps import course, curve_along
from tui.controls.control import Control
from tui.controls.panel import family_of, keys_in_order
from tui.dashboard.display import Display
from tui.dashboard.drawing.knob_panel import Slider
from tui.render.cells.grid import Look
from tui.state.roles import with_role
from tui.state.settings import Settings

UNDO_STEPS = 200


class Turning(Display, inherit_bindings=False):
    def __init__(self, settings: Settings, look: Look, jobs: int | None = None) -> None:
        super().__init__(settings, look, jobs)
        self._history: deque[Settings] = deque(maxlen=UNDO_STEPS)
        self._dragged: tuple[Slider, Settings] | None = None
        self._awaited_best: tuple[Settings, bool] | None = None

    def change(self, settings: Settings, remark: str = "") -> None:
        """A change that undo takes back, unlike a mere move of the focus or the view."""
        if settings != self.settings:
            self._history.append(self.settings)
        self.show(settings, remark)

    def say(self, remark: str) -> None:
        self.show(self.settings, remark)

    def control(self, key: str | None = None) -> Control:
        return self.presenter.sliders.control(self.presenter.scene(self.settings), key or self.settings.focus)

    def put(self, control: Control, value: object) -> None:
        self.change(control.put(self.settings.focused(control.key, family_of(control.key)), value))

    def give_role(self, role: str) -> None:
        try:
            self.change(with_role(self.settings, role))
        except InputError as error:
            self.say(str(error))

    def action_undo(self) -> None:
        if self._history:
            self.show(self._history.pop())
        else:
            self.say("There is nothing to undo.")

    def action_choose(self, step: int) -> None:
        settings = self.settings
        if settings.view != "data":
            order = keys_in_order(settings)
            key = order[((order.index(settings.focus) if settings.focus in order else 0) + step) % len(order)]
            self.show(settings.focused(key, family_of(key), passing=True))
        elif table := settings.source.table:
            self.show(replace(settings, column=(settings.column + step) % len(table.names)))

    def action_go_to(self, key: str) -> None:
        view = "overview" if self.settings.view == "data" else self.settings.view
        self.show(replace(self.settings, view=view).focused(key, family_of(key)))

    def action_step(self, steps: int) -> None:
        if self.settings.view == "data":
            self.give_role("feature" if steps > 0 else "left out")
            return
        control = self.control()
        if control.stops and (value := control.stepped(steps)) != control.value:
            self.put(control, value)
        else:
            self.say(control.at_end if steps > 0 or len(control.stops) < 2 else "")

    def action_best(self, simplest: bool) -> None:
        knob, scene = self.settings.swept, self.presenter.scene(self.settings)
        try:
            curve = curve_along(scene, course(scene, knob))
            if scene.is_waiting:
                raise Pending
        except Pending:
            self._awaited_best = self.settings, simplest
            self.presenter.also_needed = lambda scene: curve_along(scene, course(scene, knob))
            if self.remark != (remark := f"Finding the best {knob.label}…"):
                self.say(remark)
        except InputError as error:
            self.say(str(error))
        else:
            if curve.best_index is None:
                self.say("There are too few rows to validate.")
            else:
                self.put(self.control(knob.name), curve.best_1se if simplest else curve.best)

    def before_drawing(self) -> None:
        """A jump to the best value waits for its curve, unless another key has come since."""
        awaited, self._awaited_best, self.presenter.also_needed = self._awaited_best, None, None
        if awaited and awaited[0] is self.settings:
            self.action_best(awaited[1])

    def _slider_at(self, event: events.MouseEvent) -> Slider | None:
        sliders = self.picture.sliders if self.picture else []
        return next((slider for slider in sliders if slider.row.holds(*event.screen_offset)), None)

    async def on_mouse_down(self, event: events.MouseDown) -> None:
        if slider := self._slider_at(event):
            self.action_go_to(slider.key)
            if slider.track.holds(*event.screen_offset):
                self._dragged = slider, self.settings
                self._drag(event)
        for box, action in self.picture.links if self.picture else []:
            if box.holds(*event.screen_offset):
                await self.run_action(action)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if event.button:
            self._drag(event)

    def on_mouse_up(self) -> None:
        self._dragged = None

    def _drag(self, event: events.MouseEvent) -> None:
        if self._dragged is None or not (control := self.control(self._dragged[0].key)).stops:
            return
        slider, before = self._dragged
        value = control.stops[round(slider.share_at(event.screen_x) * (len(control.stops) - 1))]
        if value != control.value:
            # A whole drag is undone in one step.
            (self.change if self.settings is before else self.show)(control.put(self.settings, value))

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self._wheel(event, 1)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self._wheel(event, -1)

    def _wheel(self, event: events.MouseEvent, step: int) -> None:
        if self.settings.view == "data":
            self.action_choose(-step)
            return
        if slider := self._slider_at(event):
            self.action_go_to(slider.key)
        self.action_step(step)
