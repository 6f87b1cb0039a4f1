"""One frame's content: figures, sliders and sentences, made from whatever answers have arrived."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from engine import work
from engine.messages import Note, format_number
from engine.studies.diagnosis import Verdict
from tui.compute.cache import explained
from tui.compute.runner import Runner
from tui.compute.scene import Pending, RequestLog, Scene, optional
from tui.compute.sweeps import drift_of, error_at_cursor, error_of
from tui.controls.control import Control
from tui.controls.panel import FAMILY_GROUPS, groups
from tui.controls.sliders import Sliders
from tui.figures.charts import Figure, Sheet
from tui.naming import data_name
from tui.render.cells import palette as inks
from tui.state.settings import Settings
from tui.views import view_named

if TYPE_CHECKING:
    from tui.lessons.pages import Card


@dataclass(frozen=True)
class Pane:
    figure: Figure
    status: str = ""
    failure: str = ""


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
    verdict_is_final: bool
    notes: Sequence[Note]
    notes_are_new: bool
    """Until the first key after they appear, notes may take room from the plots."""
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
        self._summary = ""
        self._notes: Sequence[Note] = ()
        self._drift: Sequence[Note] = ()
        self._noted: tuple[Sequence[Note], Settings | None] = (), None
        self._visited: set[str] = set()
        self.also_needed: Callable[[Scene], object] | None = None
        """Asks for something that a key is waiting for, and that the view may not show."""

    def scene(self, settings: Settings) -> Scene:
        """For looking answers up, without asking for any."""
        return Scene(settings, RequestLog(self._runner.answer))

    def frame(self, settings: Settings, shown: Sequence[int]) -> Frame:
        log = RequestLog(self._runner.answer)
        scene = Scene(settings, log)
        if data := optional(lambda: scene.data):
            self._summary, self._notes = data_name(data), data.notes
        panes = {index: self._pane(scene, log, index) for index in shown}
        if len(panes) > 1 and len({pane.failure for pane in panes.values()}) == 1 and panes[shown[0]].failure:
            panes = {shown[0]: panes[shown[0]]}  # One reason need not be given four times.
        verdict = self._verdict(scene, log)
        if verdict and all(pane.failure == verdict.detail for pane in panes.values()):
            verdict = None
        verdict_is_final = log.is_final
        card = _card(scene, log)
        sliders = {name: [self.sliders.control(scene, key) for key in keys] for name, keys in groups(settings).items()}
        if also_needed := self.also_needed:
            optional(lambda: also_needed(scene))
        # What follows is small print, which no key waits for.
        waiting = bool(log.wanted)
        self._visited.add(settings.family)
        panel = [self._group(scene, log, name, controls) for name, controls in sliders.items()]
        if (drift := optional(lambda: drift_of(scene))) is not None:
            self._drift = drift
        self._runner.request(log.wanted, log.in_use)

        source = settings.source
        name, notes = source.table.name if source.table else source.problem or "", (*self._drift, *self._notes)
        if self._noted[0] != self._notes:
            self._noted = self._notes, settings
        is_new = self._noted[1] is settings
        return Frame(
            settings, name, self._summary, panel, panes, verdict, verdict_is_final, notes, is_new, card, waiting
        )

    def _pane(self, scene: Scene, log: RequestLog, index: int) -> Pane:
        title, make = view_named(scene.settings.view).panes[index]
        place = scene.settings.view, index
        log.start_figure()
        try:
            self._figures[place] = make(scene)
        except Pending:
            waiting = Sheet(title=title, paragraphs=[[("Working…", inks.MUTED)]])
            return Pane(
                self._figures.get(place, waiting),
                _status("updating; compiling once" if work.compiling else "updating", log),
            )
        except Exception as error:
            self._figures[place] = Sheet(title=title, paragraphs=[[(explained(error), inks.CAUTION)]])
            return Pane(self._figures[place], failure=explained(error))
        sample = f" ({log.rough_rows:,} rows)" if log.rough_rows else ""
        return Pane(self._figures[place], "" if log.is_final else _status(f"provisional{sample}", log))

    def _verdict(self, scene: Scene, log: RequestLog) -> Verdict | None:
        view = scene.settings.view
        log.start_figure()
        try:
            verdict = view_named(view).verdict(scene)
            if verdict and log.rough_rows:
                verdict = replace(verdict, headline=f"On a sample, {verdict.headline.lower()}")
        except Pending:
            verdict = self._verdicts.get(view)
        except Exception as error:
            verdict = Verdict("poor", "No verdict", explained(error))
        self._verdicts[view] = verdict
        return verdict

    def _group(self, scene: Scene, log: RequestLog, name: str, controls: Sequence[Control]) -> Group:
        settings, family = scene.settings, FAMILY_GROUPS.get(name)
        if family == "forest" and settings.family == "tree":
            name, family = "Tree", "tree"
        is_active = family is not None and (family == settings.family or settings.blend)
        error = None
        log.start_figure()
        if is_active and not settings.blend:
            error = optional(lambda: error_at_cursor(scene) if settings.view == "overview" else error_of(scene))
        elif is_active or family in self._visited:
            error = optional(lambda: error_of(scene.varied(family=family, blend=False, view="overview")))
        if error is None or math.isnan(error):
            return Group(name, controls, is_active, "")
        return Group(name, controls, is_active, f"CV {'' if log.is_final else '~'}{format_number(error)}")


def _card(scene: Scene, log: RequestLog) -> "Card | None":
    if not scene.settings.lesson:
        return None
    from tui.lessons.pages import card_for

    log.start_figure()
    return card_for(scene)


def _status(words: str, log: RequestLog) -> str:
    return f"{words} {log.progress:.0%}" if log.progress else words
