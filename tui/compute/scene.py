"""What a view may ask for. It asks as if answers were instant: a missing one raises `Pending`, and gets worked on."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar, cast, overload

from engine.data.bins import by_relevance
from engine.data.dataset import Data
from engine.data.subsample import Subsample
from engine.messages import InputError
from engine.metrics import prepared
from engine.models.base import Model
from engine.studies.audit.checks import audit
from engine.studies.results import final
from tui.compute.cache import Answer, Query
from tui.compute.runner import Priority, steps_of
from tui.state.settings import Settings
from tui.state.source import Source, draw_rows

Found = TypeVar("Found")

SMALL_ROWS = 2_500
ROUGH_ROWS = 600
FAIR_ROWS = 20_000


class Pending(Exception):
    """An answer is not there yet. Any message says what is being waited for."""


@dataclass
class RequestLog:
    """What has been asked for while making one frame."""

    look_up: Callable[[Query], Answer | None]
    last_known: dict[Hashable, Any] = field(default_factory=dict)
    """Outlives the frame: see `Scene.latest`."""
    wanted: dict[Query, Priority] = field(default_factory=dict)
    in_use: set[Query] = field(default_factory=set)
    waits: list[Query] = field(default_factory=list)
    """An item for each time that an answer was not final."""
    progress: float | None = None
    """Of the least advanced answer that was asked for since `start_figure`."""
    rough_rows: int | None = None
    """Likewise, the rows behind an answer that rests on only some of them."""
    is_auditing: bool = False

    def start_figure(self) -> None:
        self.progress, self.rough_rows = 0.0 if self.is_auditing else None, None

    @property
    def is_final(self) -> bool:
        return self.progress is None and self.rough_rows is None

    def answer(self, query: Query, priority: Priority) -> Answer:
        self.in_use.add(query)
        answer = self.look_up(query) or Answer(done=False, progress=0.0)
        if not answer.done:
            self.waits.append(query)
            self.wanted[query] = min(priority, self.wanted.get(query, priority))
            self.progress = min(answer.progress, 1.0 if self.progress is None else self.progress)
        return answer


class Scene:
    def __init__(self, settings: Settings, log: RequestLog | None = None, data: Data | None = None) -> None:
        """Without a ledger, answers are computed on the spot, from all the rows."""
        self.settings, self._log = settings, log
        self._computed: dict[Query, Any] = {} if data is None else {rows_query(settings.source, settings.seed): data}

    def remember(self, value: Any, function: Callable[..., Any], *arguments: Hashable) -> None:
        """An answer that the caller has already."""
        self._computed[Query(function, arguments)] = value

    def varied(self, settings: Settings | None = None, **changes: Any) -> "Scene":
        return Scene((settings or self.settings).changed(**changes), self._log)

    def aside(self) -> "Scene":
        """For small print, which does not make the figure that it is beside provisional."""
        return Scene(self.settings, self._log and replace(self._log))

    @property
    def model(self) -> Model:
        return self.settings.model

    @cached_property
    def data(self) -> Data:
        return self.rows_for(self.settings)

    @property
    def unedited_data(self) -> Data:
        """All the rows as they were drawn or read."""
        query = rows_query(replace(self.settings.source, points=()), self.settings.seed)
        return self.ask(draw_rows, *query.arguments)

    def rows_for(self, settings: Settings) -> Data:
        source = settings.source
        data: Data = self.ask(draw_rows, *rows_query(source, settings.seed).arguments)
        if source.table:
            data = self._audited(data)
        if source.table and source.rows and source.rows < data.rows:
            data = self.ask(Data.sampled, data, Subsample(source.rows, settings.seed))
        return self.ask(prepared, data, settings.metric) if settings.metric.needs_classes and not data.classes else data

    def _audited(self, data: Data) -> Data:
        """The first plots do not wait for the audit. They are provisional until it is done."""
        try:
            return self.ask(audit, data, priority=Priority.LARGE)
        except Pending:
            if self._log:
                self._log.is_auditing = True
            return data

    @property
    def final_data(self) -> Data:
        """For work whose result is kept."""
        data = self.data
        if self._log and self._log.is_auditing:
            raise Pending
        return data

    @property
    def is_waiting(self) -> bool:
        """Whether the figure being made rests on anything that is not final."""
        return self._log is not None and not self._log.is_final

    @property
    def rough_rows(self) -> int | None:
        """If the figure being made rests on a sample so far, its size."""
        return self._log.rough_rows if self._log else None

    @property
    def feature(self) -> int:
        """The one on the x axis."""
        names = [feature.name.casefold() for feature in self.data.features]
        chosen = (self.settings.x or "").casefold()
        if chosen in names:
            return names.index(chosen)
        order = self.feature_order
        return next((place for place in order if not self.data.features[place].levels), order[0])

    @property
    def feature_order(self) -> list[int]:
        """A table's most telling features come first."""
        width = len(self.data.features)
        return self.ask(by_relevance, self.data) if width > 1 and not self.data.problem else list(range(width))

    def latest(self, key: Hashable, ask: Callable[[], Found]) -> Found | None:
        """The answer or, while a new one is being found, the last that there was under this key."""
        known = self._log.last_known if self._log else {}
        if (found := optional(ask)) is not None:
            known[key] = found
        return cast("Found | None", known.get(key))

    @property
    def progress(self) -> float:
        return (self._log and self._log.progress) or 0.0

    @overload
    def ask(
        self, function: Callable[..., Iterator[Found]], *arguments: Hashable, priority: Priority = ...
    ) -> Found: ...

    @overload
    def ask(self, function: Callable[..., Found], *arguments: Hashable, priority: Priority = ...) -> Found: ...

    def ask(self, function: Callable[..., Any], *arguments: Hashable, priority: Priority = Priority.FIT) -> Any:
        query = Query(function, arguments)
        if self._log is not None:
            return _value(self._log.answer(query, priority))
        if query not in self._computed:
            self._computed[query] = final(steps_of(query))
        return self._computed[query]

    @overload
    def study(
        self, function: Callable[..., Iterator[Found]], *arguments: Hashable, priority: Priority = ...
    ) -> Found: ...
    @overload
    def study(self, function: Callable[..., Found], *arguments: Hashable, priority: Priority = ...) -> Found: ...
    def study(self, function: Callable[..., Any], *arguments: Any, priority: Priority = Priority.STUDY) -> Any:
        """The arguments start with a model and its data. On many rows, a sample's answers stand in meanwhile."""
        model, data, *rest = arguments
        log, whole = self._log, Query(function, arguments)
        if log is None or data.rows <= SMALL_ROWS or ((known := log.look_up(whole)) and known.done):
            return self.ask(function, *arguments, priority=priority)

        is_fit = priority is Priority.FIT
        stages = {ROUGH_ROWS: Priority.FIT if is_fit else Priority.ROUGH}
        if data.rows > 3 * FAIR_ROWS:
            stages[FAIR_ROWS] = Priority.STUDY if is_fit else Priority.LARGE
        rough = Answer(done=False)
        for size, how_soon in stages.items():
            sample = self.ask(Data.stand_in, data, size)
            query = Query(function, (model, sample, *rest))
            answer = log.answer(query, priority if priority is Priority.SPARE else how_soon)
            # A sample can be too small for a model that suits the whole, so its errors are not shown.
            if answer.value is not None and (answer.done or rough.value is None):
                rough, log.rough_rows = answer, size
            if not answer.done:
                break
        else:
            # Small print is not worth minutes of a shared machine's time.
            if priority is not Priority.SPARE or FAIR_ROWS not in stages:
                log.answer(whole, max(priority, Priority.LARGE if is_fit else Priority.LARGEST))
        return _value(rough)


def rows_query(source: Source, seed: int) -> Query:
    """A table's rows are the same whatever the seed, and are all read even if only some are used."""
    return Query(draw_rows, (source, seed) if source.problem else (replace(source, rows=None), 0))


def _value(answer: Answer) -> Any:
    if answer.error is not None:
        raise type(answer.error)(*answer.error.args)
    if answer.value is None and not answer.done:
        raise Pending
    return answer.value


def optional(ask: Callable[[], Found]) -> Found | None:
    """For what a figure can do without, at first or for good. A programming fault passes through."""
    try:
        return ask()
    except (Pending, InputError):
        return None


def prefetch(ask: Callable[[], object]) -> None:
    """Have work start now, which would otherwise wait until an earlier answer had stopped raising `Pending`."""
    optional(ask)
