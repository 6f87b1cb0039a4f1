"""What the user can move or press, and what that does to the settings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from tui.compute.scene import Scene
from tui.state.settings import Settings

Put = Callable[[Settings, Any], Settings]


@dataclass(frozen=True)
class Control:
    """A slider as it stands now, or a value to be typed."""

    label: str
    stops: Sequence[Any]
    """Empty when it does not apply. Otherwise it includes `value`."""
    value: Any
    text: str
    put: Put
    parse: Callable[[str], Any]
    help: str
    at_end: str = ""
    """Why it goes no further, or does not apply."""

    @property
    def position(self) -> int:
        return list(self.stops).index(self.value)

    def stepped(self, steps: int) -> Any:
        return self.stops[min(max(self.position + steps, 0), len(self.stops) - 1)]


class Slider(NamedTuple):
    """A row of the panel."""

    key: str
    """Its name for --focus."""
    control: Callable[[Scene], Control]
    family: str | None = None
    """Choosing the slider makes this the active family."""
    applies: Callable[[Scene], bool] = lambda scene: True
    """Otherwise it is hidden, unless it is in focus."""


class Change(NamedTuple):
    settings: Settings
    remark: str = ""
    is_undoable: bool = True
    """Not so a mere move of the focus or the view."""


Action = Callable[[Scene], Change | Control]
"""A control is a request to type its value, which may take long to apply. Raising `Pending` tries again later."""


@dataclass(frozen=True)
class Key:
    keys: str
    """Textual's names for them, with commas between."""
    action: Action | str
    """Text names one of Textual's actions."""
    brief: str = ""
    about: str = ""
    """Without it, the help does not list the key."""
    shown: str = ""
    in_footer: bool | Callable[[Settings], bool] = False

    @property
    def name(self) -> str:
        return self.shown or self.keys


def setter(field: str) -> Put:
    return lambda settings, value: settings.changed(**{field: value})
