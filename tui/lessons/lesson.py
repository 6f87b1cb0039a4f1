"""A lesson that has been read and checked."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tui.compute.scene import Scene
from tui.figures.charts import Figure
from tui.state.settings import Settings

Plot = tuple[str, Callable[[Scene], Figure]]
"""A title and a figure, as in a view."""
Phrase = str | Callable[[Scene], str]
"""Part of a result: fixed words, or something that is measured."""
Variation = Callable[[Settings], Settings]
"""What some flags do to the screen."""


@dataclass(frozen=True)
class Page:
    screen: Settings
    text: str = ""
    question: str = ""
    hint: str = ""
    """What to try."""
    answer: str = ""
    result: Sequence[Phrase] = ()
    plots: Sequence[Plot] = ()
    knobs: Sequence[str] = ()
    """Without these two, the page shows all that its view has."""


@dataclass(frozen=True)
class Lesson:
    title: str
    pages: tuple[Page, ...]
