"""The main screen: what each key and click does to the settings."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

from textual import events
from textual.binding import BindingType
from textual.timer import Timer

from engine import knobs
from engine.messages import InputError
from tui import keys
from tui.controls import Control, family_of, groups
from tui.display import Display
from tui.plotting.grid import Look
from tui.scene import Pending, optional
from tui.state import Settings
from tui.sweeps import course, curve_along
from tui.views import view_named
from tui.widgets.knob_panel import Slider
from tui.widgets.strips import Hint

UNDO_STEPS = 200
PLAY_INTERVAL = 0.2


class Dashboard(Display, inherit_bindings=False):
    BINDINGS: ClassVar[list[BindingType]] = [*keys.BINDINGS]

    def __init__(self, settings: Settings, look: Look, jobs: int | None = None) -> None:
        super().__init__(settings, look, jobs)
        self._history: deque[Settings] = deque(maxlen=UNDO_STEPS)
        self._dragged: Slider | None = None
        self._player: Timer | None = None
        self._awaited_best: tuple[Settings, bool] | None = None

    def change(self, settings: Settings, remark: str = "") -> None:
        """A change that undo takes back, unlike a mere move of the focus or the view."""
        if settings != self.settings:
            self._history.append(self.settings)
        self.show(settings, remark)

    def say(self, remark: str) -> None:
        self.show(self.settings, remark)

    def hints(self) -> Sequence[Hint]:
        settings = self.settings
        hidden = len(view_named(settings.view).panes) - len(self.frame.panes if self.frame else ())
        applies = {
            "page": settings.lesson is not None,
            "escape": settings.lesson is not None or settings.zoom is not None,
            "play": settings.view == "descent",
        }
        return [
            (
                keys.key_name(key),
                f"+{hidden} plot{'s' * (hidden > 1)}" if key.action == "zoom" and hidden else key.description,
                key.action,
            )
            for key in keys.BINDINGS
            if key.show and applies.get(key.action.partition("(")[0], True)
        ]

    def control(self, key: str | None = None) -> Control:
        return self.presenter.controls.control(self.presenter.scene(self.settings), key or self.settings.focus)

    def put(self, control: Control, value: object) -> None:
        self.change(control.put(self.settings.focused(control.key, family_of(control.key)), value))

    def action_choose(self, step: int) -> None:
        if self.settings.view == "data":
            table = self.settings.source.table
            self.show(replace(self.settings, column=(self.settings.column + step) % len(table.names) if table else 0))
            return
        order = [key for listed in groups(self.settings).values() for key in listed]
        key = order[((order.index(self.settings.focus) if self.settings.focus in order else 0) + step) % len(order)]
        self.show(self.settings.focused(key, family_of(key), passing=True))

    def action_go_to(self, key: str) -> None:
        view = "overview" if self.settings.view == "data" else self.settings.view
        self.show(replace(self.settings, view=view).focused(key, family_of(key)))

    def action_step(self, steps: int) -> None:
        if self.settings.view == "data":
            self._give_role("feature" if steps > 0 else "left out")
            return
        control = self.control()
        if control.stops and (value := control.stepped(steps)) != control.value:
            self.put(control, value)
        else:
            self.say(control.at_end if steps > 0 or len(control.stops) < 2 else "")

    def _give_role(self, role: str) -> None:
        from tui.roles import with_role

        try:
            self.change(with_role(self.settings, role))
        except InputError as error:
            self.say(str(error))

    def action_best(self, simplest: bool) -> None:
        knob, scene = self.settings.swept, self.presenter.scene(self.settings)
        try:
            curve = curve_along(scene, course(scene, knob))
            if curve.progress < 1 or scene.rough_rows:
                raise Pending
        except Pending:
            self._awaited_best = self.settings, simplest
            self.presenter.also_needed = lambda scene: curve_along(scene, course(scene, knob))
            self.say(f"Finding the best {knob.label}…")
        except InputError as error:
            self.say(str(error))
        else:
            value = curve.best_1se if simplest else curve.best
            self.put(self.control(knob.name), value) if curve.best_index is not None else self.say("Nothing validates.")

    def before_drawing(self) -> None:
        """A jump to the best value waits for its curve, unless another key has come since."""
        awaited, self._awaited_best, self.presenter.also_needed = self._awaited_best, None, None
        if awaited and awaited[0] is self.settings:
            self.action_best(awaited[1])

    def action_resample(self) -> None:
        self.change(replace(self.settings, seed=(self.settings.seed + 1) % int(knobs.SEED.highest)))

    def action_undo(self) -> None:
        self.show(self._history.pop()) if self._history else self.say("There is nothing to undo.")

    def action_pin(self) -> None:
        self.change(self.settings.toggled_pin())

    def action_view(self, view: str) -> None:
        settings = replace(self.settings, view=view, zoom=None)
        if view == "descent" and settings.family == "linear":
            settings = replace(settings, focus="steps")
        elif not any(settings.focus in listed for listed in groups(settings).values()):
            settings = replace(settings, focus=settings.swept.name, over=settings.swept.name)
        self.show(settings)

    def action_zoom(self) -> None:
        following = 0 if self.settings.zoom is None else self.settings.zoom + 1
        self.show(
            replace(self.settings, zoom=following if following < len(view_named(self.settings.view).panes) else None)
        )

    def action_escape(self) -> None:
        self.show(
            replace(self.settings, zoom=None)
            if self.settings.zoom is not None
            else replace(self.settings, lesson=None, page=0)
        )

    def action_next_feature(self) -> None:
        scene = self.presenter.scene(self.settings)
        if (data := optional(lambda: scene.data)) is None or len(data.features) < 2:
            self.say("There is only one feature." if data else "")
            return
        names = [feature.name for feature in data.features]
        # Only the Overview has something else to show than a feature: prediction against actual.
        comes_first = self.settings.x is None and self.settings.view == "overview" and self.settings.loss == "squared"
        following = 0 if comes_first else scene.feature + 1
        self.show(
            replace(
                self.settings,
                x=names[following]
                if following < len(names)
                else None
                if self.settings.view == "overview"
                else names[0],
            )
        )

    def action_page(self, step: int) -> None:
        if self.settings.lesson:
            from tui.lessons import turned_page

            self.change(turned_page(self.settings, step))

    def action_play(self) -> None:
        if self._player:
            self._stop_playing()
        elif self.settings.view == "descent":
            at_end = self.control("steps").stepped(1) == self.settings.shown_steps
            self.change(replace(self.settings, steps=0) if at_end or self.settings.steps is None else self.settings)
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
        from tui.reopening import command_for

        data = optional(lambda: self.presenter.scene(self.settings).data)
        command = command_for(self.settings, data)
        self.app.copy_to_clipboard(command)
        self.say(f"Copied: {command}")

    async def action_type_value(self) -> None:
        if self.settings.view == "data":
            self._give_role("target")
        else:
            await self._open_dialog("type_value")

    async def action_help(self) -> None:
        await self._open_dialog("help")

    async def action_open(self) -> None:
        await self._open_dialog("opening")

    async def action_save(self) -> None:
        await self._open_dialog("saving")

    async def action_tune(self) -> None:
        await self._open_dialog("tuning")

    async def action_lessons(self) -> None:
        await self._open_dialog("lessons")

    async def _open_dialog(self, name: str) -> None:
        """Dialogs are imported when first opened, which keeps Textual's widgets out of the start-up time."""
        from importlib import import_module

        self._stop_playing()
        try:
            await self.app.push_screen(import_module(f"tui.dialogs.{name}").dialog(self))
        except InputError as error:
            self.say(str(error))

    def _slider_at(self, event: events.MouseEvent) -> Slider | None:
        sliders = self.picture.sliders if self.picture else []
        return next((slider for slider in sliders if slider.row.holds(event.screen_x, event.screen_y)), None)

    async def on_mouse_down(self, event: events.MouseDown) -> None:
        if slider := self._slider_at(event):
            self.action_go_to(slider.key)
            if slider.track.holds(event.screen_x, event.screen_y):
                self._history.append(self.settings)
                self._dragged = slider
                self._drag(slider, event.screen_x)
        for box, action in self.picture.links if self.picture else []:
            if box.holds(event.screen_x, event.screen_y):
                await self.run_action(action)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self._dragged and event.button:
            self._drag(self._dragged, event.screen_x)

    def on_mouse_up(self) -> None:
        self._dragged = None

    def _drag(self, slider: Slider, x: int) -> None:
        control = self.control(slider.key)
        if (
            control.stops
            and (value := control.stops[round(slider.share_at(x) * (len(control.stops) - 1))]) != control.value
        ):
            self.show(control.put(self.settings, value))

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
