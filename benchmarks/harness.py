"""Timing two ways of doing the same work, side by side."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from threadpoolctl import threadpool_limits


@dataclass(frozen=True)
class Row:
    """One line of the report."""

    work: str
    ours: str
    rival: str
    ratio: str
    target: str
    met: bool
    check: str


@contextmanager
def cpus(count: int) -> Iterator[None]:
    """Confine this thread, threads that it starts and BLAS to that many CPUs."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:count])
    try:
        with threadpool_limits(count):
            yield
    finally:
        os.sched_setaffinity(0, allowed)


def timed(call: Callable[[], Any], budget: float = 2.0) -> tuple[float, Any]:
    """The fastest of as many runs as fit in the budget, and the answer.

    On one CPU it counts CPU time, which other programs disturb less.
    """
    clock = time.process_time if len(os.sched_getaffinity(0)) == 1 else time.perf_counter
    times: list[float] = []
    while sum(times) < budget and len(times) < 30:
        began = clock()
        answer = call()
        times.append(clock() - began)
    return min(times), answer


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def race(
    work: str, ours: Callable[[], Any], rival: Callable[[], Any], target: float, check: Callable[[Any, Any], str]
) -> Row:
    """Both on one CPU, warm. `check` raises unless the answers agree, and says how closely they do."""
    with cpus(1):
        ours()
        our_time, our_answer = timed(ours)
        rival_time, rival_answer = timed(rival)
    ratio = rival_time / our_time
    agreement = check(our_answer, rival_answer)
    return Row(
        work, duration(our_time), duration(rival_time), f"{ratio:.1f}×", f"{target:g}×", ratio >= target, agreement
    )
