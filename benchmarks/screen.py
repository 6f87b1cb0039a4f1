"""A program in a real pseudo-terminal, and the screen that its output would paint."""

import os
import re
import select
import signal
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import pexpect
import pyte
from pyte.screens import Char

PATIENCE = 120.0
"""Seconds before a wait fails: enough to compile every kernel on a busy machine."""
ALTERNATE_SCREEN = 1049
KEYS = {
    "up": "\x1b[A", "down": "\x1b[B", "right": "\x1b[C", "left": "\x1b[D", "shift+right": "\x1b[1;2C",
    "shift+left": "\x1b[1;2D", "pageup": "\x1b[5~", "pagedown": "\x1b[6~", "enter": "\r", "tab": "\t", "space": " ",
    "escape": "\x1b", "backspace": "\x7f", **{f"ctrl+{chr(96 + code)}": chr(code) for code in range(1, 27)},
}  # fmt: skip
_DESCRIBES_TERMINAL = ("TERM", "COLOR", "NO_COLOR", "FORCE_COLOR", "COLUMNS", "LINES", "LC_", "LANG", "TMUX", "TEXTUAL")
_UNKNOWN_TO_PYTE = re.compile(rb"\x1b\[[<>=][0-9;]*[a-z]")
_UNFINISHED_CODE = re.compile(rb"\x1b(\[[0-9;<>=]*)?\Z")


class Chunk(NamedTuple):
    at: float
    """When it arrived, by `time.perf_counter`."""
    data: bytes


class _Emulator(pyte.Screen):
    def set_mode(self, *modes: int, **options: Any) -> None:
        if options.get("private") and ALTERNATE_SCREEN in modes:
            self.erase_in_display(2)
        super().set_mode(*modes, **options)

    def report_device_status(self, *_: Any, **__: Any) -> None:
        """pyte fails on the private form of this query, which tmux sends."""


class Screen:
    def __init__(
        self,
        command: Sequence[str | Path],
        size: tuple[int, int] = (80, 24),
        env: Mapping[str, str] | None = None,
        cwd: Path | None = None,
    ) -> None:
        """`size` is columns and rows. `env` adds to the environment of a UTF-8 terminal with 256 colours."""
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(_DESCRIBES_TERMINAL)}
        environment = {**inherited, "TERM": "xterm-256color", "LANG": "C.UTF-8", **(env or {})}
        program, *arguments = map(str, command)
        self.output = bytearray()
        self._emulator = _Emulator(*size)
        self._stream = pyte.ByteStream(self._emulator)
        self._painted = 0
        self.started_at = time.perf_counter()
        # Python warns of forking while threads run, but this child goes straight on to another program.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            self._child = pexpect.spawn(
                program, arguments, env=environment, cwd=cwd, dimensions=size[::-1], preexec_fn=_heed_signals
            )
        self.pid: int = self._child.pid
        self.fd: int = self._child.child_fd

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def send(self, data: str | bytes) -> float:
        """In one write. Returns the time just before it."""
        sent_at = time.perf_counter()
        os.write(self.fd, data.encode() if isinstance(data, str) else data)
        return sent_at

    def press(self, keys: str) -> float:
        """Names from KEYS and literal text, between spaces: "enter 12 enter right"."""
        return self.send("".join(KEYS.get(key, key) for key in keys.split()))

    def resize(self, columns: int, rows: int) -> None:
        self._paint().resize(rows, columns)
        self._child.setwinsize(rows, columns)

    def read(self, wait: float) -> Chunk | None:
        """None if nothing comes in time, or the program has ended. Emulation is put off, so it costs no time here."""
        if not select.select([self.fd], [], [], wait)[0]:
            return None
        try:
            data = os.read(self.fd, 1 << 16)
        except OSError:  # Linux's way of saying that the other side is closed.
            data = b""
        if not data:
            time.sleep(min(wait, 0.01))
            return None
        self.output += data
        return Chunk(time.perf_counter(), data)

    def until_quiet(self, quiet: float = 0.3, patience: float = PATIENCE) -> list[Chunk]:
        chunks, deadline = [], time.perf_counter() + patience
        while chunk := self.read(quiet):
            chunks.append(chunk)
            if chunk.at > deadline:
                raise TimeoutError(f"The output never stopped:\n{self.text}")
        return chunks

    def wait_for(self, wanted: str | Callable[[], object], patience: float = PATIENCE) -> None:
        """Until some text is on the screen, or a condition holds."""
        holds = (lambda: wanted in self.text) if isinstance(wanted, str) else wanted
        deadline = time.perf_counter() + patience
        while not holds():
            has_ended = not self.is_running
            if not self.until_quiet(0.02, patience) and has_ended and not holds():
                raise EOFError(f"The program ended before {wanted!r}:\n{self.text}")
            if time.perf_counter() > deadline:
                raise TimeoutError(f"Waited in vain for {wanted!r}:\n{self.text}")

    def wait_for_exit(self, patience: float = PATIENCE) -> int:
        """The exit status, or minus the signal that killed it."""
        self.wait_for(lambda: not self.is_running, patience)
        self.until_quiet(0.02)
        return -self._child.signalstatus if self._child.signalstatus else int(self._child.exitstatus)

    @property
    def is_running(self) -> bool:
        return bool(self._child.isalive())

    @property
    def cells(self) -> list[list[Char]]:
        """Each has `data`, `fg`, `bg`, `bold` and `reverse`. The second cell of a wide character has no data."""
        emulator = self._paint()
        return [[emulator.buffer[y][x] for x in range(emulator.columns)] for y in range(emulator.lines)]

    @property
    def text(self) -> str:
        return "\n".join("".join(cell.data for cell in row) for row in self.cells)

    def hang_up(self) -> None:
        """Take the terminal away, as a closed window does, and leave the program to notice."""
        with Path(os.devnull).open("rb") as nothing:
            os.dup2(nothing.fileno(), self.fd, inheritable=False)

    def close(self) -> None:
        if self.is_running:
            os.killpg(self.pid, signal.SIGKILL)
            self._child.wait()
        self._child.ptyproc.delayafterclose = 0
        self._child.close()

    def _paint(self) -> pyte.Screen:
        fresh = _UNFINISHED_CODE.sub(b"", self.output[self._painted :])
        self._painted += len(fresh)
        self._stream.feed(_UNKNOWN_TO_PYTE.sub(b"", fresh))
        return self._emulator


def _heed_signals() -> None:
    """A background job ignores some, and its children would too."""
    for number in (signal.SIGINT, signal.SIGHUP, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU):
        signal.signal(number, signal.SIG_DFL)
