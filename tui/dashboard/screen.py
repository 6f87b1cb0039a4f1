"""The main screen: its keys, and the actions that do not turn a knob."""

from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from typing import ClassVar

from textual.binding import BindingType
from textual.timer import Timer

from engine import knobs
from engine.messages import InputError, counted
from engine.metrics import Loss
from tui.compute.scene import optional
from tui.controls.panel import keys_in_order
from tui.dashboard import keys
from tui.dashboard.drawing.strips import Hint
from tui.dashboard.frame import Frame
from tui.state.settings import FIRST_KNOB, Settings, opening_values
from tui.turning import Turning
from tui.views import view_named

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
        if settings.view == "overview" and settings.loss == "squared":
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

        as_read = self.presenter.scene(self.settings.changed(loss=Loss.SQUARED))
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
