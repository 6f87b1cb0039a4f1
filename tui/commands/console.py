"""What the terminal can show, and a progress bar for it."""

import locale
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from rich.console import Console

from engine import work
from tui.given import Given
from tui.plotting.grid import Look

PATIENCE = 0.5
"""Seconds of work before a progress bar is worth its flicker."""


def look_of(given: Given) -> Look:
    # Python writes UTF-8 in the C locale too, so an explicit choice of that locale has to be looked up.
    encodings = (sys.stdout.encoding, locale.getencoding() if os.environ.get("LC_ALL") else "utf-8")
    is_plain = any("utf" not in name.lower() for name in encodings) or os.environ.get("TERM") in (
        "linux",
        "vt100",
        "vt220",
    )
    console = Console()
    colours = 0 if console.no_color else {"truecolor": 256, "256": 256, None: 0}.get(console.color_system, 16)
    return Look(bool(given.get("ascii")) or is_plain, colours)


@contextmanager
def progress_bar(label: str, given: Given, wanted: bool = True) -> Iterator[Callable[[float], None]]:
    """On standard error, if that is a terminal and the work takes a while. Yields a way to set its share directly."""
    began, bars = time.monotonic(), []
    with ExitStack() as stack:

        def advance(share: float) -> None:
            if not bars and wanted and sys.stderr.isatty() and time.monotonic() - began > PATIENCE:
                from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

                bar = [] if look_of(given).ascii else [BarColumn()]
                columns = label, *bar, TaskProgressColumn(), TimeElapsedColumn()
                bars.append(
                    stack.enter_context(
                        Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
                    )
                )
                bars[0].add_task(label, total=1)
            for progress in bars:
                progress.update(progress.task_ids[0], completed=share)

        with work.session(on_progress=advance):
            yield advance
