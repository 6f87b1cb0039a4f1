"""The worker processes of one model file: started when needed, and ended when they hang or are no longer wanted."""

import math
import os
import subprocess
import sys
import threading
from multiprocessing import Pipe
from typing import Any

from engine import work
from engine.messages import InputError
from engine.models.own.worker import Failure, Parameter

MOST_WORKERS = 8
LOADING_SECONDS = 60
TICK = 0.02
GRACE = 0.3
"""Seconds that an unwanted call may take to end, which spares starting another process."""
_PROGRAM = "import sys; from engine.models.own.worker import serve; serve(*map(int, sys.argv[1:]))"


class Stopped(InputError):
    """A call passed its time limit or crashed, and so cost a process."""


class _Worker:
    def __init__(self, is_quiet: bool) -> None:
        self.connection, theirs = Pipe()
        lifeline, self._lifeline = os.pipe()
        # What the model prints must reach neither the dashboard's screen nor a command's results.
        output, ends = subprocess.DEVNULL if is_quiet else 2, (theirs.fileno(), lifeline)
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "MPLBACKEND": "agg"}
        self._process = subprocess.Popen(
            [sys.executable, "-BPuc", _PROGRAM, *map(str, ends)],
            stdin=subprocess.DEVNULL, stdout=output, stderr=output, pass_fds=ends, env=environment,
            start_new_session=True,
        )  # fmt: skip
        theirs.close()
        os.close(lifeline)

    def has_answered(self, seconds: float) -> bool:
        """Ticks are counted, and not the clock, so that time spent suspended does not count."""
        while not self.connection.poll(TICK):
            work.checkpoint()
            if (seconds := seconds - TICK) < 0:
                return False
        return True

    def end(self) -> None:
        os.close(self._lifeline)
        self._process.kill()
        self._process.wait()
        self.connection.close()


class Pool:
    def __init__(self, path: str, source: bytes, name: str, is_quiet: bool) -> None:
        """Every worker runs the same `source`, whatever becomes of the file."""
        self.name, self._file, self._is_quiet = name, (path, source, name), is_quiet
        self._idle: list[_Worker] = []
        self._places = threading.Semaphore(MOST_WORKERS)
        self.parameters: list[Parameter] = self.call(("parameters",))

    def call(self, request: tuple[Any, ...], seconds: float = math.inf) -> Any:
        while not self._places.acquire(timeout=TICK):
            work.checkpoint()
        try:
            try:
                worker = self._idle.pop()
            except IndexError:
                worker = self._started()
            answer = self._ask(worker, request, seconds)
            self._idle.append(worker)
        finally:
            self._places.release()
        if isinstance(answer, Failure):
            raise InputError(answer.message)
        return answer

    def _started(self) -> _Worker:
        worker = _Worker(self._is_quiet)
        worker.connection.send(self._file)
        # Loading takes longer than the gap between keys, so a worker that each key dropped would never be ready.
        with work.session(is_stale=lambda: False):
            if isinstance(answer := self._ask(worker, ("parameters",), LOADING_SECONDS), Failure):
                worker.end()
                raise InputError(answer.message)
        return worker

    def _ask(self, worker: _Worker, request: tuple[Any, ...], seconds: float) -> Any:
        """The worker is ended, or made idle, unless this returns."""
        try:
            worker.connection.send(request)
            if worker.has_answered(seconds):
                return worker.connection.recv()
        except (EOFError, OSError):
            worker.end()
            raise Stopped(f"{self.name} crashed the process that it ran in.") from None
        except work.Cancelled:
            self._abandon(worker)
            raise
        worker.end()
        raise Stopped(f"{self.name} did not return within {seconds:.0f} s, and was stopped. Does a loop never end?")

    def _abandon(self, worker: _Worker) -> None:
        try:
            if worker.connection.poll(GRACE):
                worker.connection.recv()
                self._idle.append(worker)
                return
        except (EOFError, OSError):
            pass
        worker.end()

    def close(self) -> None:
        while self._idle:
            self._idle.pop().end()
