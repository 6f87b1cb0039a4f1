"""The background worker. It holds one request, the newest, and drops whatever that no longer asks for."""

import threading
import time
from collections.abc import Callable, Container, Generator, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

from engine import work
from engine.studies.results import Result
from tui.compute.cache import Answer, Cache, Query
from tui.faults import classified

PROGRESS_INTERVAL = 0.25
REST, REST_INTERVAL = 0.00005, 0.003


class Priority(IntEnum):
    FIT = 0
    ROUGH = 1
    STUDY = 2
    LARGE = 3
    LARGEST = 4
    SPARE = 5
    DIALOG = 6
    AHEAD = 7
    """What the next key may need. Nobody is told when it is done."""

    @property
    def lane(self) -> str:
        """A lane runs one job at a time. So a fit, a rough plot or a dialog never queues behind a long study."""
        is_quick = self <= Priority.ROUGH or self is Priority.AHEAD
        return "quick" if is_quick else "dialog" if self is Priority.DIALOG else "long"


@dataclass(eq=False)
class _Job:
    query: Query
    priority: Priority
    lane: str
    steps: Iterator[Any] | None = None
    answer: Answer = field(default_factory=lambda: Answer(done=False, progress=0.0))
    seconds: float = 0.0
    running: bool = False
    dropped: bool = False


def steps_of(query: Query) -> Iterator[Any]:
    found = query.function(*query.arguments)
    if isinstance(found, Generator):
        yield from found
    else:
        yield found


def _next_answer(steps: Iterator[Any], latest: Any) -> Answer:
    """A study ends when its generator does. Its progress only says which results are worth showing on the way."""
    for latest in steps:
        if isinstance(latest, Result) and latest.progress < 1:
            return Answer(latest, done=False, progress=latest.progress)
    return Answer(latest)


class Runner:
    def __init__(self, on_news: Callable[[], None], jobs: int | None = None) -> None:
        """`on_news` is called from a worker thread whenever an answer has changed."""
        self._on_news = on_news
        self._changed = threading.Condition()
        self._jobs: dict[Query, _Job] = {}
        self._in_use: Container[Query] = ()
        self._cache = Cache()
        self._closed = False
        self._rested_at = self._told_at = self._hushed_until = 0.0
        self._may_run = threading.Event()
        self._may_run.set()
        # A lane's spare threads step in when a dropped job cannot stop, as in a compile.
        for lane in ("quick", "quick", "quick", "long", "long", "dialog", "dialog"):
            threading.Thread(target=self._serve, args=(lane, 1 if lane == "quick" else jobs), daemon=True).start()

    @property
    def is_idle(self) -> bool:
        return not self._jobs

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Work waits at its next checkpoint. Drawing goes much faster with the interpreter to itself."""
        self._may_run.clear()
        try:
            yield
        finally:
            self._may_run.set()

    def answer(self, query: Query) -> Answer | None:
        with self._changed:
            job = self._jobs.get(query)
            return job.answer if job else self._cache.get(query)

    def request(self, wanted: Mapping[Query, Priority], in_use: Container[Query] = ()) -> None:
        """Work that is still wanted carries on from where it is."""
        with self._changed:
            self._in_use, has_news = in_use, False
            for query in [query for query in self._jobs if query not in wanted]:
                self._jobs.pop(query).dropped = True
            for query, priority in wanted.items():
                if job := self._jobs.get(query):
                    job.priority = priority if job.lane != "long" else max(priority, Priority.STUDY)
                elif self._cache.get(query) is None:
                    self._jobs[query] = _Job(query, priority, priority.lane)
                else:  # It was done since the caller looked, and if it was done ahead, nobody was told.
                    has_news |= priority is not Priority.AHEAD
            if self._jobs:
                self._changed.notify_all()
        if has_news:
            self._tell()

    def hush_for(self, seconds: float) -> None:
        """The caller will look again by then, so fits that end sooner can be reported together."""
        self._hushed_until = time.monotonic() + seconds

    def remember(self, query: Query, value: object) -> None:
        """An answer that was found elsewhere."""
        with self._changed:
            if self._cache.get(query) is None:
                self._cache.put(query, Answer(value), self._in_use)

    def close(self) -> None:
        self.request({})
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def _serve(self, lane: str, jobs: int | None) -> None:
        while job := self._next_job(lane):
            self._advance(job, jobs)

    def _next_job(self, lane: str) -> _Job | None:
        """The most urgent, and of those the one that has had least time: plots refine side by side."""
        with self._changed:
            while not self._closed:
                own = [job for job in self._jobs.values() if job.lane == lane]
                highest = min((job.priority for job in self._jobs.values()), default=0)
                if own and not any(job.running for job in own):
                    chosen = min(own, key=lambda job: (job.priority, job.seconds))
                    # Work on all the rows waits until the rough plots are up.
                    if chosen.priority <= Priority.STUDY or lane == "dialog" or highest > Priority.ROUGH:
                        chosen.running = True
                        return chosen
                self._changed.wait()
            return None

    def _advance(self, job: _Job, jobs: int | None) -> None:
        def is_stale() -> bool:
            self._may_run.wait(0.1)
            # Small NumPy calls drop and retake the GIL so fast that a waiting thread never gets it, nor times out.
            if time.monotonic() - self._rested_at > REST_INTERVAL:
                time.sleep(REST)
                self._rested_at = time.monotonic()
            return job.dropped

        def on_progress(fraction: float) -> None:
            job.answer = Answer(job.answer.value, done=False, progress=max(fraction, job.answer.progress))
            if time.monotonic() - self._told_at > PROGRESS_INTERVAL and job.seconds + time.monotonic() - began > 0.3:
                self._tell()

        began = time.monotonic()
        job.steps = job.steps or steps_of(job.query)
        try:
            with work.session(jobs, is_stale=is_stale, on_progress=on_progress):
                work.checkpoint()
                answer = _next_answer(job.steps, job.answer.value)
        except work.Cancelled:
            return
        except Exception as error:
            answer = Answer(error=classified(error).with_traceback(None))
        with self._changed:
            job.answer, job.running = answer, False
            job.seconds += time.monotonic() - began
            if answer.done and not job.dropped:
                del self._jobs[job.query]
                self._cache.put(job.query, answer, self._in_use)
                self._changed.notify_all()
            more_at_once = any(other.priority <= Priority.ROUGH and not other.steps for other in self._jobs.values())
            is_awaited = not job.dropped and job.priority is not Priority.AHEAD
        if is_awaited and not (more_at_once and time.monotonic() < self._hushed_until):
            self._tell()

    def _tell(self) -> None:
        self._told_at = time.monotonic()
        self._on_news()
