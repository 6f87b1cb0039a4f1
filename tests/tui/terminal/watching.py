"""What the tests ask of a dashboard in a pseudo-terminal, and of its process."""

import re
import sys
import termios
from contextlib import suppress
from pathlib import Path

import pytest

from benchmarks.screen import Screen

REGTUI = [sys.executable, "-m", "tui"]
DIALOGS = {"enter": "degree", "o": "Open", "s": "Save", "T": "Tune", "L": "Lessons", "?": "Help", "ctrl+p": "Commands"}
"""Each key, and the title of what it opens."""
USUALLY_ON = {b"7", b"25"}
"""Line wrap and the cursor. Every other private mode is off in a shell."""
needs_proc = pytest.mark.skipif(not Path("/proc/self/task").is_dir(), reason="there is no /proc to watch processes in")


class Watched(Screen):
    def __exit__(self, *details):
        last = self.text
        super().__exit__(*details)
        assert "Unexpected" not in last and "Traceback" not in last, last

    def knob(self, label):
        """The value beside a slider."""
        found = re.search(rf"^.{label} +\S+ +(\S+)", self.text, re.MULTILINE)
        return found and found[1]

    def wait_for_knob(self, label, value):
        self.wait_for(lambda: self.knob(label) == str(value))

    def wait_for_dashboard(self):
        self.wait_for(lambda: "Fit" in self.text and (self.knob("degree") or self.knob("k")) and "quit" in self.text)

    def turn(self, key, label):
        before = self.knob(label)
        self.press(f"{key} right")
        self.wait_for(lambda: self.knob(label) not in (before, None))

    @property
    def dialog(self):
        """The title of the one that is open."""
        found = re.search(r" [╭+][─-] (\w+) [─-]{9}", self.text)
        return found and found[1]

    def open_dialog(self, key):
        self.press(key)
        self.wait_for(lambda: self.dialog == DIALOGS[key] and "Esc c" in self.text)

    def close_dialog(self):
        self.press("escape")
        self.wait_for(lambda: self.dialog is None)

    def wait_until_asleep(self, seconds=0.35):
        """Until the process has written nothing, and no thread of it has run, for so long."""

        def sleeps():
            before = activity(self.pid)
            return not self.until_quiet(seconds) and activity(self.pid) == before and "running" not in str(before)

        self.wait_for(sleeps)

    @property
    def looks(self):
        """The cells, less what cannot be seen of a blank one."""
        return [[cell if cell.data != " " or cell.reverse else cell.bg for cell in row] for row in self.cells]

    def forget(self):
        """Blank the emulated screen behind the program's back."""
        self.output += b"\x1b[0m\x1b[2J"

    @property
    def changed_modes(self):
        last = dict(re.findall(rb"\x1b\[\?(\d+)([hl])", self.output))
        return {int(mode) for mode, state in last.items() if (state == b"h") != (mode in USUALLY_ON)}

    @property
    def is_restored(self):
        inputs, _, _, local, *_ = termios.tcgetattr(self.fd)
        cooked = termios.ECHO | termios.ICANON | termios.ISIG
        return local & cooked == cooked and bool(inputs & termios.ICRNL) and not self.changed_modes


def activity(pid):
    """Each thread's state, and how often it has been switched out. Empty once the process has gone."""
    lines = []
    with suppress(FileNotFoundError, ProcessLookupError):
        for status in sorted(Path(f"/proc/{pid}/task").glob("*/status")):
            lines += re.findall(r"^(?:State|\w+_ctxt_switches):.*", status.read_text(), re.MULTILINE)
    return lines


def has_gone(pid):
    return all("zombie" in line for line in activity(pid) if line.startswith("State"))
