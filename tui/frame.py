"""One frame's content: figures, sliders and sentences, made from whatever answers have arrived."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from engine.messages import Note, figure
from engine.studies.verdict import Verdict
from tui.answers import explained
from tui.control import Control
from tui.naming import data_name
from tui.panel import FAMILY_GROUPS, groups
from tui.plotting import inks
from tui.plotting.figures import Figure, Sheet
from tui.runner import Runner, Urgency
from tui.scene import Ledger, Pending, Scene, optional
from tui.sliders import Sliders
from tui.state import Settings
from tui.sweeps import Course, course, curve_along, value_of
from tui.views import view_named

if TYPE_CHECKING:
    from tui.lessons import Card


@dataclass(frozen=True)
class Pane:
    figure: Figure
    status: str = ""


@dataclass(frozen=True)
class Group:
    name: str
    controls: Sequence[Control]
    active: bool
    error: str


@dataclass(frozen=True)
class Frame:
    settings: Settings
    name: str
    summary: str
    groups: Sequence[Group]
    panes: dict[int, Pane]
    verdict: Verdict | None
    verdict_is_current: bool
    notes: Sequence[Note]
    card: "Card | None"
    waiting: bool
    """Whether something on show is not final."""


class Presenter:
    """Keeps the last of everything, to show until its replacement is ready."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self.sliders = Sliders()
        self._figures: dict[tuple[str, int], Figure] = {}
        self._verdicts: dict[str, Verdict | None] = {}
        self._about: tuple[str, Sequence[Note]] = "", ()
        self._visited: set[str] = set()
        self.also_needed: Callable[[Scene], object] | None = None
        """Asks for something that a key is waiting for, and that the view may not show."""

    def scene(self, settings: Settings) -> Scene:
        """For looking answers up, without asking for any."""
        return Scene(settings, Ledger(self._runner.answer))

    def frame(self, settings: Settings, shown: Sequence[int]) -> Frame:
        ledger = Ledger(self._runner.answer)
        scene, view = Scene(settings, ledger), view_named(settings.view)
        if data := optional(lambda: scene.data):
            self._about = data_name(data), data.notes
        panes = {index: self._pane(scene, ledger, index) for index in shown}

        ledger.progress = ledger.rough_rows = None
        try:
            self._verdicts[settings.view] = view.verdict(scene)
        except Pending:
            pass
        except Exception as error:
            self._verdicts[settings.view] = Verdict("poor", "No verdict", explained(error))
        verdict, is_current = self._verdicts.get(settings.view), ledger.progress is None

        card = None
        if settings.lesson:
            from tui.lessons import card_for

            ledger.progress = None
            card = card_for(scene)
        sliders = {name: [self.sliders.control(scene, key) for key in keys] for name, keys in groups(settings).items()}
        if also_needed := self.also_needed:
            optional(lambda: also_needed(scene))
        waiting = bool(ledger.wanted)
        self._visited.add(settings.family)
        panel = [self._group(scene, ledger, name, controls) for name, controls in sliders.items()]
        self._runner.request(ledger.wanted, ledger.in_use)
        source = settings.source
        name = source.table.name if source.table else source.problem or ""
        return Frame(settings, name, self._about[0], panel, panes, verdict, is_current, self._about[1], card, waiting)

    def _pane(self, scene: Scene, ledger: Ledger, index: int) -> Pane:
        title, make = view_named(scene.settings.view).panes[index]
        place = scene.settings.view, index
        ledger.progress = ledger.rough_rows = None
        try:
            self._figures[place] = make(scene)
        except Pending:
            waiting = Sheet(title=title, paragraphs=[[("Working…", inks.MUTED)]])
            return Pane(self._figures.get(place, waiting), _status("updating", ledger.progress))
        except Exception as error:
            self._figures[place] = Sheet(title=title, paragraphs=[[(explained(error), inks.CAUTION)]])
            return Pane(self._figures[place])
        return Pane(self._figures[place], "" if ledger.progress is None else _status("provisional", ledger.progress))

    def _group(self, scene: Scene, ledger: Ledger, name: str, controls: Sequence[Control]) -> Group:
        settings, family = scene.settings, FAMILY_GROUPS.get(name)
        if family == "forest" and settings.family == "tree":
            name, family = "Tree", "tree"
        error, ledger.progress, ledger.rough_rows = None, None, None
        if family == settings.family and not settings.blend and settings.view == "overview":
            error = optional(lambda: _error_at_cursor(scene))
        elif family in self._visited or (family and settings.blend):
            view = settings.view if family == settings.family and not settings.blend else "overview"
            alone = scene.varied(replace(settings, family=family, blend=False, view=view))
            error = optional(lambda: curve_along(alone, Course(alone.model, alone.data), Urgency.SPARE).errors.cv[0])
        text = (
            "" if error is None or error != error else f"CV {'~' * (ledger.progress is not None)}{figure(float(error))}"
        )
        return Group(name, controls, bool(family) and (family == settings.family or settings.blend), text)


def _error_at_cursor(scene: Scene) -> float | None:
    knob = scene.settings.swept
    curve, here = curve_along(scene, course(scene, knob)), value_of(scene, knob)
    return float(curve.errors.cv[curve.values.index(here)]) if here in curve.values else None


def _status(word: str, progress: float | None) -> str:
    return f"{word} {progress:.0%}" if progress else word
