"""The main screen: its keys, and the actions that do not turn a knob."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from typing import ClassVar

from textual import events
from textual.binding import BindingType
from textual.timer import Timer

from engine import knobs
from engine.messages import InputError, counted
from engine.metrics import MSE
from tui.compute.scene import Pending, optional
from tui.compute.sweeps import curve_along, sweep_spec
from tui.controls.control import Control
from tui.controls.panel import family_of, keys_in_order
from tui.dashboard import keys
from tui.dashboard.display import Display
from tui.dashboard.drawing.knob_panel import Slider
from tui.dashboard.drawing.strips import Hint
from tui.dashboard.frame import Frame
from tui.render.cells.grid import TerminalCaps
from tui.state.roles import with_role
from tui.state.settings import FIRST_KNOB, Settings, opening_values
from tui.views import view_named

UNDO_STEPS = 200


class Turning(Display, inherit_bindings=False):
    def __init__(self, settings: Settings, caps: TerminalCaps, jobs: int | None = None) -> None:
        super().__init__(settings, caps, jobs)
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
            curve = curve_along(scene, sweep_spec(scene, knob))
            if scene.is_waiting:
                raise Pending
        except Pending:
            self._awaited_best = self.settings, simplest
            self.presenter.also_needed = lambda scene: curve_along(scene, sweep_spec(scene, knob))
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


PLAY_INTERVAL = 0.2


class Dashboard(Turning, inherit_bindings=False):
    BINDINGS: ClassVar[list[BindingType]] = [*keys.BINDINGS]

    _player: Timer | None = None

    def hints(self, frame: Frame) -> Sequence[Hint]:
        settings = frame.settings
        applies = {
            "page(1)": settings.lesson is not None,
            "escape": settings.lesson is not None or settings.zoom is not None,
            "play": settings.view == "descent",
        } | dict.fromkeys(("best(False)", "zoom", "pin", "next_feature", "resample"), settings.view != "data")
        has_failed = all(pane.failure for pane in frame.panes.values())
        hidden = 0 if has_failed else len(view_named(settings.view).panes) - len(frame.panes)
        worded = {"zoom": f"+{counted(hidden, 'plot')}"} if hidden else {}
        if settings.view == "data":
            worded = {"choose(1)": "column", "step(1)": "use"}
        return [
            (keys.footer_name(key), worded.get(key.action, key.description), key.action)
            for key in keys.BINDINGS
            if key.show and applies.get(key.action, True)
        ]

    def action_resample(self) -> None:
        self.change(replace(self.settings, seed=(self.settings.seed + 1) % int(knobs.SEED.highest)))

    def action_pin(self) -> None:
        settings = self.settings.toggled_pin()
        self.change(settings, "Pinned. The Overview now compares other fits with this one." if settings.pinned else "")

    def action_view(self, view: str) -> None:
        settings = replace(self.settings, view=view, zoom=None)
        leaves_ensemble = self.settings.view == "ensemble" and view != "ensemble"
        if leaves_ensemble and (home := settings.worked_on) and settings.focus == "trees":
            settings = settings.focused(FIRST_KNOB[home].name, home)
        if view == "ensemble" and self._is_untouched_linear():
            # Bagged high degrees are wild, which would make a poor first sight of what averaging does.
            self.show(
                settings.focused("trees", "forest", passing=True),
                "Showing the forest. Press d to bag the linear model.",
            )
            return
        if view == "descent" and settings.family == "linear":
            settings = replace(settings, focus="steps")
        elif settings.focus not in keys_in_order(settings):
            settings = replace(settings, focus=settings.swept.name, over=settings.swept.name)
        self.show(settings)

    def _is_untouched_linear(self) -> bool:
        settings, data = self.settings, optional(lambda: self.presenter.scene(self.settings).data)
        opening = Settings(seed=settings.seed, **opening_values(data)) if data else None
        return opening is not None and settings.model == opening.model

    def action_zoom(self) -> None:
        settings = self.settings
        following = 0 if settings.zoom is None else settings.zoom + 1
        self.show(replace(settings, zoom=following if following < len(view_named(settings.view).panes) else None))

    def action_escape(self) -> None:
        if self.settings.zoom is None:
            self.show(replace(self.settings, lesson=None, page=0))
        else:
            self.show(replace(self.settings, zoom=None))

    def action_next_feature(self) -> None:
        settings, scene = self.settings, self.presenter.scene(self.settings)
        if (data := optional(lambda: scene.data)) is None or len(data.features) < 2:
            self.say("There is only one feature." if data else "")
            return
        order: list[str | None] = [feature.name for feature in data.features]
        # The Overview has one more thing to show than the features: prediction against actual.
        if settings.view == "overview" and settings.metric is MSE:
            order.append(None)
        at = order.index(None) if settings.x is None and None in order else scene.feature
        self.show(replace(settings, x=order[(at + 1) % len(order)]))

    def action_page(self, step: int) -> None:
        if self.settings.lesson:
            from tui.lessons.pages import turned_page

            self.change(turned_page(self.settings, step))

    @property
    def is_playing(self) -> bool:
        return self._player is not None

    def action_play(self) -> None:
        if self.is_playing:
            self._stop_playing()
        elif self.settings.view == "descent":
            from_start = self.settings.steps is None or self.control("steps").stepped(1) == self.settings.steps
            self.change(replace(self.settings, steps=0) if from_start else self.settings)
            self._player = self.set_interval(PLAY_INTERVAL, self._play_one)

    def _play_one(self) -> None:
        control = self.control("steps")
        if self.settings.view != "descent" or control.stepped(1) == control.value:
            self._stop_playing()
        else:
            self.show(replace(self.settings, steps=control.stepped(1)))

    def _stop_playing(self) -> None:
        if self._player:
            self._player.stop()
        self._player = None

    def action_copy(self) -> None:
        from tui.flags.reopening import command_for

        as_read = self.presenter.scene(self.settings.changed(metric=MSE))
        command = command_for(self.settings, optional(lambda: as_read.data))
        self.app.copy_to_clipboard(command)
        self.say(f"Copied: {command}")

    async def action_type_value(self) -> None:
        if self.settings.view == "data":
            self.give_role("target")
        else:
            await self.action_dialog("type_value")

    async def action_dialog(self, name: str) -> None:
        """Dialogs are imported when first opened, which keeps Textual's widgets out of the start-up time."""
        self._stop_playing()
        try:
            await self.app.push_screen(import_module(f"tui.dashboard.dialogs.{name}").dialog(self))
        except InputError as error:
            self.say(str(error))
