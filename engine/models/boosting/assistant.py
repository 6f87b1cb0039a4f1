"""A second thread for one large fit, which sums part of each large histogram."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from engine import work
from engine.models.boosting.workspace import ALONE, IDLE, Binned, Scratch

ASSISTED_CELLS = 500_000
TRIAL_SECONDS = 0.05
FEWEST_CPUS = 1.6


@contextmanager
def assistant(binned: Binned, scratch: Scratch) -> Iterator[Callable[[], None]]:
    """Yields a function to call between batches. It sends the thread away if the machine has no CPU free for it.

    The two threads wait for each other by spinning, so on a busy machine they would be slower than one.
    """
    from engine.models.boosting.grow_kernel import assist

    if work.jobs() == 1 or binned.by_row.size < ASSISTED_CELLS:
        yield lambda: None
        return
    began, spent = time.perf_counter(), time.process_time()

    def review() -> None:
        elapsed = time.perf_counter() - began
        if elapsed > TRIAL_SECONDS and time.process_time() - spent < FEWEST_CPUS * elapsed:
            scratch.shared[0] = ALONE

    scratch.shared[0] = IDLE
    with ThreadPoolExecutor(1) as thread:
        try:
            assisting = thread.submit(assist, binned, scratch)
            yield review
        finally:
            scratch.shared[0] = ALONE
    assisting.result()
