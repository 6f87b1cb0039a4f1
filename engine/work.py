"""How long computations share CPUs, report progress and stop early.

Whoever starts work opens a `session`. The code underneath calls `checkpoint` and `parallel_map`, and need not know
whether a dashboard, a command or a script is waiting.
"""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, TypeVar

from engine.machine import usable_cpus
from engine.messages import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")


class Cancelled(BaseException):
    """Nobody wants this result any more. Like KeyboardInterrupt, it passes `except Exception`."""


@dataclass(frozen=True)
class Session:
    jobs: int | None = None
    is_stale: Callable[[], bool] = lambda: False
    on_progress: Callable[[float], None] = lambda fraction: None


compiling: set[object] = set()
"""The kernels being compiled right now, which happens once after installing and takes seconds."""
_UNSET = Session()
_session: ContextVar[Session] = ContextVar("session", default=_UNSET)


def jobs() -> int:
    """Threads that the current computation may use."""
    usable = usable_cpus()
    return min(_session.get().jobs or usable, usable)


@cache
def _thread_pools(has_scipy: bool) -> tuple[list[Any], Any]:
    """The libraries whose thread count holds for the whole process, and a controller of those with one for each thread.

    SciPy brings a second BLAS, so the search is made again once that is loaded.
    """
    import numpy  # noqa: F401  (its BLAS must be loaded to be found)
    from threadpoolctl import ThreadpoolController

    found = ThreadpoolController()
    shared = found.select(threading_layer="pthreads").lib_controllers
    return shared, found.select(filepath=[each.filepath for each in found.lib_controllers if each not in shared])


_counting = threading.Lock()
_open_sessions: set[object] = set()
_host_threads: dict[Any, int] = {}


@contextmanager
def _single_threaded_blas() -> Iterator[None]:
    """A threaded BLAS sums in an order that depends on the thread count, and so would the last digits.

    Sessions can overlap on different threads, so the first to open sets a shared count and the last restores it.
    """
    this, (shared, own) = object(), _thread_pools("scipy.linalg" in sys.modules)
    try:
        with _counting:
            _open_sessions.add(this)
            for library in shared:
                if (threads := library.get_num_threads()) > 1:
                    _host_threads.setdefault(library, threads)
                    _set_threads(library, 1)
        with own.limit(limits=1):
            yield
    finally:
        with _counting:
            _open_sessions.discard(this)
            while _host_threads and not _open_sessions:
                _set_threads(*_host_threads.popitem())


def _set_threads(library: Any, threads: int) -> None:
    """threadpoolctl heeds only the thread that last set the count, until that is told to let go."""
    from threadpoolctl import OpenBLASController

    OpenBLASController.clear_controlling_thread(force=True)
    library.set_num_threads(threads)
    OpenBLASController.clear_controlling_thread()


@contextmanager
def session(jobs: int | None = None, **hooks: Any) -> Iterator[None]:
    """Run with this many threads, and any of `Session`'s hooks. What is not given is inherited."""
    if jobs is not None and jobs < 1:
        raise InputError(f"--jobs must be at least 1, not {jobs}.")
    outer = _session.get()
    token = _session.set(replace(outer, jobs=jobs or outer.jobs, **hooks))
    try:
        with _single_threaded_blas() if outer is _UNSET else nullcontext():
            yield
    finally:
        _session.reset(token)


def report_waiting() -> None:
    """Prompt whoever is watching to look again, although nothing has advanced."""
    _session.get().on_progress(0.0)


def checkpoint(progress: float | None = None) -> None:
    """Stop here if the result is no longer wanted. Long loops call this every few tens of milliseconds."""
    current = _session.get()
    if current.is_stale():
        raise Cancelled
    if progress is not None:
        current.on_progress(progress)


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, thread_name_prefix="regtui")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


def parallel_map(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Lazily, and in order. Only a few results are held at once, and a nested map runs on its caller's thread."""
    threads, tasks = jobs(), list(items)
    if threads == 1 or len(tasks) < 2:
        for item in tasks:
            checkpoint()
            yield function(item)
        return

    outer, abandoned = _session.get(), False
    inner = Session(jobs=1, is_stale=lambda: abandoned or outer.is_stale())

    def run(item: Item) -> Result:
        _session.set(inner)
        checkpoint()
        return function(item)

    running: deque[Future[Result]] = deque()
    try:
        for item in tasks:
            running.append(_pool(threads).submit(run, item))
            if len(running) > threads + 1:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        abandoned = True
