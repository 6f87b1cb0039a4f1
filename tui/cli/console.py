"""What the terminal can show, and a progress bar for it."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from rich.console import Console

from engine import work
from tui.flags.options import Given
from tui.render.cells.grid import TerminalCaps

if TYPE_CHECKING:
    from rich.progress import Progress

PATIENCE = 0.5
"""Seconds of work before a progress bar is worth its flicker."""
WITHOUT_BRAILLE = ("linux", "vt", "ansi", "cons25")


def terminal_caps(given: Given) -> TerminalCaps:
    is_plain = not _writes_utf8() or os.environ.get("TERM", "").startswith(WITHOUT_BRAILLE)
    console = Console()
    colours = 0 if console.no_color else {"truecolor": 256, "256": 256, None: 0}.get(console.color_system, 16)
    return TerminalCaps(bool(given.get("ascii")) or is_plain, colours)


def _writes_utf8() -> bool:
    """Python writes UTF-8 when the locale is C or is not installed, so its name says more about the terminal."""
    names = [os.environ.get(variable, "") for variable in ("LC_ALL", "LC_CTYPE", "LANG")]
    if sys.flags.utf8_mode and names[1] == "C.UTF-8":
        del names[1]  # Python itself has set this one.
    chosen = next(filter(None, names), "")
    codeset = chosen.partition(".")[2] or "utf"
    return chosen not in ("C", "POSIX") and all("utf" in name.lower() for name in (codeset, sys.stdout.encoding))


@contextmanager
def progress_bar(label: str, given: Given, wanted: bool = True) -> Iterator[Callable[[float], None]]:
    """On standard error, if that is a terminal and the work takes a while. Yields a way to set its share directly."""
    began = time.monotonic()
    bar: Progress | None = None
    with ExitStack() as stack:

        def advance(share: float) -> None:
            nonlocal bar
            if bar is None and wanted and time.monotonic() - began > PATIENCE and sys.stderr.isatty():
                bar = stack.enter_context(_new_bar(label, terminal_caps(given)))
            if bar is not None:
                bar.update(bar.task_ids[0], completed=share)

        with work.session(on_progress=advance):
            yield advance


class _WithCursor(Console):
    def show_cursor(self, show: bool = True) -> bool:
        """It is never hidden, since a process that is killed or suspended could not bring it back."""
        return False


def _new_bar(label: str, caps: TerminalCaps) -> "Progress":
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

    columns = [*([] if caps.ascii else [BarColumn()]), TaskProgressColumn(), TimeElapsedColumn()]
    bar = Progress(label, *columns, console=_WithCursor(stderr=True), transient=True, redirect_stdout=False)
    bar.add_task(label, total=1)
    return bar
