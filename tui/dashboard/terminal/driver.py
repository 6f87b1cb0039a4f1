"""The real terminal, and the ways in which it can go wrong."""

import os
import re
import select
import signal
import sys
import termios
from codecs import getincrementaldecoder
from collections.abc import Iterator
from typing import NoReturn

from textual import constants
from textual._xterm_parser import XTermParser
from textual.app import App
from textual.drivers.linux_driver import LinuxDriver
from textual.events import Key
from textual.message import Message

from tui.leaving import leave
from tui.render.cells.text import ascii_cells

ENDING_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
DRAGS_ONLY = "\x1b[?1004l\x1b[?1003l\x1b[?1002h"
"""Textual asks to hear of focus and of every move of the pointer, which would wake an idle dashboard."""
NO_DRAGS = "\x1b[?1002l"
LONE_ESCAPE = re.compile("\x1b(?![\\[Obf\x7f])")
"""A slow link delivers Esc together with the next key. Only the Alt keys that edit words are taken as such."""


class Terminal(LinuxDriver):
    def __init__(self, app: App[None], *, debug: bool, mouse: bool, size: tuple[int, int] | None) -> None:
        super().__init__(app, debug=debug, mouse=mouse, size=size)
        self._file = sys.__stdout__  # Textual draws on standard error, which may be redirected.
        self._wake_read, self._wake_write = os.pipe()
        self._endings = [number for number in ENDING_SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
        # Textual's handler would start a second keyboard thread after a plain SIGSTOP.
        signal.signal(signal.SIGCONT, signal.SIG_DFL)

    def start_application_mode(self) -> None:
        for number in self._endings:
            self._loop.add_signal_handler(number, self._app.exit, None, 128 + number)
        self._loop.add_signal_handler(signal.SIGTSTP, self._suspend)
        super().start_application_mode()  # type: ignore[no-untyped-call]
        self.write(DRAGS_ONLY)

    def stop_application_mode(self) -> None:
        self.write(NO_DRAGS)
        super().stop_application_mode()

    def _suspend(self) -> None:
        """Textual sends itself SIGSTOP, which hangs under a wrapper such as `uv run`, or with no shell to return to."""
        self.suspend_application_mode()
        for number in (*self._endings, signal.SIGTSTP):
            signal.signal(number, signal.SIG_DFL)
        os.killpg(0, signal.SIGTSTP)
        try:
            termios.tcdrain(self.fileno)  # After `bg`, this stops the job again until `fg`.
        except termios.error:
            _abandon()
        self.resume_application_mode()

    def disable_input(self) -> None:
        if self._key_thread and self._key_thread.is_alive():
            os.write(self._wake_write, b"\0")
        super().disable_input()

    def run_input_thread(self) -> None:
        """Unlike Textual's, this survives bad bytes, sleeps while idle, and notices when the terminal is gone."""
        parser, decode = XTermParser(), getincrementaldecoder(sys.getfilesystemencoding())("ignore").decode
        wait = None
        while self._wake_read not in (ready := select.select([self.fileno, self._wake_read], [], [], wait)[0]):
            for event in _events(parser, decode(self._read())) if ready else parser.tick():
                self.process_message(event)
            # One more look, to give up on any escape sequence that was left unfinished.
            wait = 2 * constants.ESCAPE_DELAY if ready else None
        os.read(self._wake_read, 1)

    def _read(self) -> bytes:
        data = b""
        while not data or (data.endswith(b"\x1b") and select.select([self.fileno], [], [], constants.ESCAPE_DELAY)[0]):
            try:
                data += os.read(self.fileno, 4096) or _abandon()
            except OSError:
                _abandon()
        return data


class AsciiTerminal(Terminal):
    def write(self, data: str) -> None:
        """Textual's own borders and scroll bars pass through here too."""
        super().write(data if data.isascii() else "".join(map(ascii_cells, data)))


def _events(parser: XTermParser, text: str) -> Iterator[Message]:
    # An Enter that was typed during start-up has been turned into a newline.
    for place, piece in enumerate(LONE_ESCAPE.split(text.replace("\n", "\r"))):
        if place:
            yield Key("escape", "\x1b")
        if piece:
            yield from parser.feed(piece)


def _abandon() -> NoReturn:
    """The terminal is gone. There is nothing left to restore, and a write to it could block for ever."""
    leave(128 + signal.SIGHUP)
