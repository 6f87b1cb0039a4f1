"""What a view declares."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from engine.messages import InputError
from engine.params import Param
from engine.studies.diagnosis import Verdict
from tui.compute.scene import Scene
from tui.controls.control import Change, Key, Slider
from tui.figures.charts import Figure
from tui.state.settings import Settings

Panes = Sequence[tuple[str, Callable[[Scene], Figure]]]


@dataclass(frozen=True, eq=False)
class View:
    name: str
    """For --view."""
    title: str
    about: str
    panes: Panes
    """Titles and figures. The first sits beside the knobs; a small screen shows only the first three."""
    verdict: Callable[[Scene], Verdict | None] = lambda scene: None
    lead: Callable[[Scene], str] | None = None
    """A line above the verdict."""
    few_on_table: Sequence[int] = ()
    """The three panes that a small screen shows of a table, if not the first."""
    short_title: str = ""
    sliders: Sequence[Slider] = ()
    """Its own, which come first in the panel."""
    sliders_title: str = ""
    options: Mapping[Param, Any] = field(default_factory=dict)
    """Its own parameters, with their defaults. Each becomes a flag."""
    keys: Sequence[Key] = ()
    """Its own. They replace any usual ones with the same names."""
    has_knobs: bool = True
    shows_curve: bool = False
    """Whether it plots the error along the chosen knob, and the fit against actual values."""
    default_bag: int | None = None
    """A lone model is bagged this many times here."""
    on_enter: Callable[[Scene], Change] | None = None
    """Gets the settings from before the view was opened."""
    on_leave: Callable[[Settings], Settings] = lambda settings: settings
    play: Callable[[Scene, bool], Settings | None] | None = None
    """The next frame of an animation, or None at its end. The flag says that it is being started."""
    other_panes: Callable[[Settings], Panes | None] = lambda settings: None
    """As many again, for a model that the usual ones do not suit."""

    def panes_for(self, settings: Settings) -> Panes:
        return self.other_panes(settings) or self.panes

    def opened(self, settings: Settings) -> Settings:
        return replace(settings, view=self.name, default_bag=self.default_bag)


class NothingToShow(InputError):
    """With what to press instead, which only the dashboard adds."""

    def __init__(self, reason: str, keys_hint: str = "") -> None:
        super().__init__(reason)
        self.keys_hint = keys_hint
