"""A row of the knob panel: where it stands, where it may go, and what moving it does to the settings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from tui.state.settings import Settings

Put = Callable[[Settings, Any], Settings]


@dataclass(frozen=True)
class Control:
    key: str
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


def setter(field: str) -> Put:
    return lambda settings, value: settings.changed(**{field: value})
