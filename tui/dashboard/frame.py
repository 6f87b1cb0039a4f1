"""One frame's content: figures, sliders and sentences, made from whatever answers have arrived."""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar, cast

from engine import work
from engine.messages import Note, format_number
from engine.studies.diagnosis import Verdict
from tui.compute.cache import Query
from tui.compute.runner import Priority, Runner
from tui.compute.scene import Pending, RequestLog, Scene, optional
from tui.compute.sweeps import curve_along, error_at_cursor, notes_of
from tui.controls.control import Control, Slider
from tui.dashboard.pages import Card, card_for, concealed, groups_of, plots_of
from tui.faults import classified
from tui.figures import styles
from tui.figures.charts import Figure, Sheet
from tui.naming import data_name
from tui.state.settings import Settings
from tui.views.panel import Group, find_slider
from tui.views.registry import VIEWS
from tui.views.view import NothingToShow

Part = TypeVar("Part")


@dataclass(frozen=True)
class Pane:
    figure: Figure
    status: str = ""
    failure: str = ""


@dataclass(frozen=True)
class PanelRow:
    slider: Slider
    control: Control
    is_focused: bool


@dataclass(frozen=True)
class PanelGroup:
    name: str
    rows: Sequence[PanelRow]
    active: bool
    error: str


@dataclass(frozen=True)
class Frame:
    settings: Settings
    name: str
    summary: str
    groups: Sequence[PanelGroup]
    panes: dict[int, Pane]
    verdict: Verdict | None
    verdict_is_final: bool
    notes: Sequence[Note]
    lead: str | None
    card: Card | None
    waiting: bool
    """Whether something on show is not final."""
    fault: str


class Presenter:
    """Keeps the last of everything, to show until its replacement is ready."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._last_known: dict[Hashable, Any] = {}
        self._figures: dict[tuple[str, str], Figure] = {}
        self._verdicts: dict[str, Verdict | None] = {}
        self._visited: set[str] = set()
        self._fault = ""
        self._settings: Settings | None = None
        self._finished: dict[Hashable, Any] = {}
        self._in_use: set[Query] = set()
        self._wanted: dict[Query, Priority] = {}
        self._ahead: dict[Query, Priority] = {}

    def scene(self, settings: Settings) -> Scene:
        """For looking answers up, without asking for any."""
        return Scene(settings, RequestLog(self._runner.answer, self._last_known))

    def frame(
        self, settings: Settings, shown: Sequence[int], also_needed: Callable[[Scene], object] | None = None
    ) -> Frame:
        """`also_needed` asks for something that a key or a dialog is waiting for."""
        if settings is not self._settings:
            self._settings, self._finished, self._in_use, self._ahead = settings, {}, set(), {}
        log, self._fault = RequestLog(self._runner.answer, self._last_known, in_use=self._in_use), ""
        scene = Scene(settings, log)
        summary = self._guarded(lambda: scene.latest("summary", lambda: data_name(scene.data))) or ""
        panes = {index: self._once(index, log, partial(self._pane, scene, log, index)) for index in shown}
        if len(panes) > 1 and len({pane.failure for pane in panes.values()}) == 1 and panes[shown[0]].failure:
            panes = {shown[0]: panes[shown[0]]}  # One reason need not be given four times.
        # A page's card takes the verdict's place.
        verdict = None if settings.lesson else self._once("verdict", log, partial(self._verdict, scene, log))
        if verdict and all(pane.failure == verdict.detail for pane in panes.values()):
            verdict = None
        verdict_is_final = log.is_final
        lead = None if settings.lesson else self._lead(scene)
        log.start_figure()
        card = self._guarded(lambda: card_for(scene))
        panel = groups_of(settings)
        focused = find_slider([slider for group in panel for slider in group.sliders], settings.focus, settings.family)
        rows = [
            self._once(("sliders", place), log, partial(self._rows, scene, group, focused))
            for place, group in enumerate(panel)
        ]

        # What follows is small print, which no key waits for.
        waiting = bool(log.wanted)
        # In a lesson, an error beside another family would belong to an earlier page.
        self._visited = {settings.family, *(() if settings.lesson else self._visited)}
        drawn = [self._group(scene, log, *pair) for pair in zip(panel, rows, strict=True) if pair[1]]
        notes = self._guarded(lambda: scene.latest("notes", lambda: notes_of(scene))) or ()
        if also_needed:
            self._guarded(lambda: also_needed(scene))
        self._wanted = log.wanted
        self._runner.request(self._ahead | self._wanted, self._in_use)

        source = settings.source
        name = source.table.name if source.table else source.truth or source.problem or ""
        return Frame(
            settings,
            name,
            summary,
            drawn,
            panes,
            verdict,
            verdict_is_final,
            notes,
            lead,
            card,
            waiting,
            self._fault,
        )

    def look_ahead(self, nearby: Iterable[Settings], shown: Sequence[int]) -> None:
        """Start the single fits that these settings would need. Whatever is wrong with them can wait till then."""
        log = RequestLog(self._runner.answer, dict(self._last_known))
        for settings in nearby:
            scene, plots = Scene(settings, log), plots_of(settings)
            for index in shown:
                with suppress(Exception):
                    plots[index][1](scene)
            for group in groups_of(settings):
                self._rows(scene, group, None)
        self._ahead = {query: Priority.AHEAD for query, priority in log.wanted.items() if priority <= Priority.ROUGH}
        self._runner.request(self._ahead | self._wanted, self._in_use)

    def _once(self, key: Hashable, log: RequestLog, make: Callable[[], Part]) -> Part:
        """A part that waited for nothing is not made again while the others' answers come in."""
        log.start_figure()
        if key in self._finished:
            return cast(Part, self._finished[key])
        waits, part = len(log.waits), make()
        if len(log.waits) == waits and log.is_final and not self._fault:
            self._finished[key] = part
        return part

    def _guarded(self, make: Callable[[], Part]) -> Part | None:
        """For what has no pane of its own. A fault in it is shown at the foot of the screen."""
        try:
            return optional(make)
        except Exception as error:
            self._fault = str(classified(error))
            return None

    def _pane(self, scene: Scene, log: RequestLog, index: int) -> Pane:
        title, make = plots_of(scene.settings)[index]
        place = scene.settings.view, title
        try:
            self._figures[place] = concealed(make(scene), scene.settings)
        except Pending:
            waiting = Sheet(title=title, paragraphs=[[("Working…", styles.MUTED)]])
            status = _status("updating; compiling once" if work.compiling else "updating", log)
            return Pane(self._figures.get(place, waiting), status)
        except Exception as error:
            self._figures[place] = failure_sheet(title, reason := _explained(error))
            return Pane(self._figures[place], failure=reason)
        sample = f" ({log.rough_rows:,} rows)" if log.rough_rows else ""
        return Pane(self._figures[place], "" if log.is_final else _status(f"provisional{sample}", log))

    def _verdict(self, scene: Scene, log: RequestLog) -> Verdict | None:
        view = scene.settings.view
        try:
            verdict = VIEWS[view].verdict(scene)
            if verdict and verdict.has_simpler:
                verdict = replace(verdict, detail=f"{verdict.detail} B goes simpler.")
            if verdict and log.rough_rows:
                verdict = replace(verdict, headline=f"On a sample, {verdict.headline.lower()}")
        except Pending:
            verdict = self._verdicts.get(view)
        except Exception as error:
            verdict = Verdict("poor", "No verdict", _explained(error))
        self._verdicts[view] = verdict
        return verdict

    def _lead(self, scene: Scene) -> str | None:
        """Its line is kept while it is awaited, so that the plots do not jump."""
        settings = scene.settings
        if (make := VIEWS[settings.view].lead) is None:
            return None
        return self._guarded(lambda: scene.latest(("lead", settings.view), lambda: make(scene))) or ""

    def _rows(self, scene: Scene, group: Group, focused: Slider | None) -> list[PanelRow]:
        shown = (each for each in group.sliders if each is focused or self._guarded(partial(each.applies, scene)))
        controls = ((slider, self._guarded(partial(slider.control, scene))) for slider in shown)
        return [PanelRow(slider, control, slider is focused) for slider, control in controls if control]

    def _group(self, scene: Scene, log: RequestLog, group: Group, rows: Sequence[PanelRow]) -> PanelGroup:
        settings, family = scene.settings, group.family
        is_active = family in settings.families_in_use

        def cv_error() -> float | None:
            is_alone = is_active and not (settings.blend or settings.mixed)
            if is_alone and VIEWS[settings.view].shows_curve:
                return error_at_cursor(scene)
            own = scene if is_alone else scene.varied(family=family, blend=False, mixed=(), default_bag=None)
            return float(curve_along(own, priority=Priority.SPARE).in_units().errors.cv[0])

        log.start_figure()
        error = self._guarded(cv_error) if is_active or family in self._visited else None
        if error is None or math.isnan(error):
            return PanelGroup(group.name, rows, is_active, "")
        return PanelGroup(group.name, rows, is_active, f"CV {'' if log.is_final else '~'}{format_number(error)}")


def _explained(error: Exception) -> str:
    return f"{error} {error.keys_hint}".strip() if isinstance(error, NothingToShow) else str(classified(error))


def failure_sheet(title: str, reason: str) -> Sheet:
    return Sheet(title=title, paragraphs=[[(reason, styles.CAUTION)]])


def _status(words: str, log: RequestLog) -> str:
    return f"{words} {log.progress:.0%}" if log.progress else words
