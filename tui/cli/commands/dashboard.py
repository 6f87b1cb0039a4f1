"""`regtui`: open the dashboard."""

import os
import stat
import sys
from dataclasses import replace
from pathlib import Path

from engine import work
from engine.data.dataset import Data
from engine.messages import InputError
from tui.cli.console import progress_bar, terminal_caps
from tui.faults import kept_tracebacks
from tui.flags.opening import opening_settings
from tui.flags.options import Given
from tui.flags.parsing import ORIGINS, source_from
from tui.flags.screens import check_screen
from tui.render.cells.grid import TerminalCaps
from tui.render.cells.text import printable
from tui.state.settings import Settings
from tui.state.source import draw_rows

SWITCH_INTERVAL = 0.0005
"""A busy worker must yield to keys quickly."""
NO_TERMINAL = (
    "The dashboard needs an interactive terminal (over SSH, use ssh -t). "
    "Without one, try regtui fit, curve, split, tune or figure."
)
NO_POSIX = (
    "The dashboard needs Linux or macOS; on Windows, run it in WSL. regtui figure and the other commands work here."
)


def run(given: Given) -> int:
    try:
        import termios  # noqa: F401
    except ImportError:
        raise InputError(NO_POSIX) from None
    is_usable = sys.stdout.isatty() and os.environ.get("TERM") not in ("dumb", "unknown")
    if is_usable and not given.keys() & {*ORIGINS, "lesson"} and _has_piped_data():
        given = {**given, "path": "-"}
    settings, data = opened(given)
    if not is_usable:
        raise InputError(NO_TERMINAL)
    _take_keyboard()
    caps = terminal_caps(given)
    _configure_textual(caps)
    sys.setswitchinterval(SWITCH_INTERVAL)

    from tui.dashboard.app import Regtui
    from tui.dashboard.terminal.driver import AsciiTerminal, Terminal

    driver = AsciiTerminal if caps.ascii else Terminal
    app = Regtui(settings, caps, given.get("jobs"), driver, data)
    del data
    with kept_tracebacks() as tracebacks:
        app.run()
    for text in tracebacks:
        print("\n".join(map(printable, text.splitlines())), file=sys.stderr)
    return app.return_code or 0


def opened(given: Given) -> tuple[Settings, Data | None]:
    """The screen that the flags ask for, and its rows if they have been read already."""
    with work.session(given.get("jobs")), progress_bar("Reading", given, "path" in given):
        source = source_from(given)
        data = draw_rows(source if source.problem else replace(source, rows=None), given.get("seed", 0))
    settings = opening_settings(given, source, data)
    if not settings.lesson:
        check_screen(settings, data)
    return settings, data if settings.source == source else None


def _configure_textual(caps: TerminalCaps) -> None:
    """It reads these when it is imported."""
    for stale in ("COLUMNS", "LINES"):
        os.environ.pop(stale, None)
    # Frames are paced here, so Textual's own timer should add no wait.
    os.environ.setdefault("TEXTUAL_FPS", "240")
    # Smooth scrolling has the mouse reported in pixels, and Textual does not switch that off when it ends.
    os.environ["TEXTUAL_SMOOTH_SCROLL"] = "0"
    # In kitty's protocol the layout's own letters replace Ctrl+C and shifted keys, and Textual garbles long input.
    os.environ["TEXTUAL_DISABLE_KITTY_KEY"] = "1"
    os.environ["TEXTUAL_COLOR_SYSTEM"] = "256" if caps.colours == 256 else "standard"


def _has_piped_data() -> bool:
    mode = os.fstat(0).st_mode
    return (stat.S_ISFIFO(mode) or stat.S_ISREG(mode)) and bool(sys.stdin.buffer.peek(1))  # type: ignore[union-attr]


def _take_keyboard() -> None:
    if not os.isatty(0):
        try:
            with Path("/dev/tty").open("r+b", buffering=0) as terminal:
                os.dup2(terminal.fileno(), 0)
        except OSError:
            raise InputError(NO_TERMINAL) from None
