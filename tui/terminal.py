"""The real terminal: what it can show, and the ways in which it can go wrong."""

import codecs
import os
import select
import signal
import sys
from typing import Any

from textual._xterm_parser import XTermParser
from textual.drivers.linux_driver import LinuxDriver

from tui.plotting.text import ascii_cells

ESCAPE_WAIT = 0.25
"""Longer than Textual's wait for the rest of an escape sequence."""


class Terminal(LinuxDriver):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._file = sys.__stdout__
        self._wake_read, self._wake_write = os.pipe()
        for number in (signal.SIGTERM, signal.SIGINT):
            self._loop.add_signal_handler(number, self._app.exit, None, 128 + number)

    def write(self, data: str) -> None:
        """Textual's own borders and scroll bars pass through here too."""
        if self._app.look.ascii and not data.isascii():  # type: ignore[attr-defined]
            data = "".join(map(ascii_cells, data))
        super().write(data)

    def disable_input(self) -> None:
        os.write(self._wake_write, b"\0")
        super().disable_input()

    def run_input_thread(self) -> None:
        """Unlike Textual's, this survives bad bytes, sleeps while idle, and notices when the terminal is gone."""
        parser, decode = XTermParser(), codecs.getincrementaldecoder("utf-8")("ignore").decode
        quiet_for = 0.0
        while True:
            ready = select.select([self.fileno, self._wake_read], [], [], 0.02 if quiet_for < ESCAPE_WAIT else None)[0]
            if self._wake_read in ready:
                os.read(self._wake_read, 1)
                return
            quiet_for = 0.0 if ready else quiet_for + 0.02
            text = decode(self._read()) if ready else ""
            for event in (*(parser.feed(text) if text else ()), *parser.tick()):
                self.process_message(event)

    def _read(self) -> bytes:
        try:
            if data := os.read(self.fileno, 4096):
                return data
        except OSError:
            pass
        # There is nothing left to restore, and any write to it could block for ever.
        os._exit(128 + signal.SIGHUP)
