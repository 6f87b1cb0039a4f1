"""Kernels are compiled ahead, by a process that ends with the dashboard."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

import engine
from benchmarks.screen import PATIENCE
from engine import work
from tests.tui.terminal.watching import has_gone, needs_proc
from tui.compute import compiling


def children(pid):
    parents = {}
    for status in Path("/proc").glob("[0-9]*/status"):
        with suppress(OSError):
            parents[int(status.parent.name)] = f"PPid:\t{pid}\n" in status.read_text()
    return [child for child, is_own in parents.items() if is_own]


def test_the_warm_up_reaches_every_kernel():
    program = """
from importlib import import_module
from pathlib import Path
from tui.compute.compiling import run_every_kernel
run_every_kernel()
for source in Path("engine").rglob("*kernel*.py"):
    for name, value in vars(import_module(".".join(source.with_suffix("").parts))).items():
        if type(value).__name__ == "CPUDispatcher" and name[0] != "_":
            print(name, len(value.signatures))
"""
    root = Path(engine.__file__).parents[1]
    found = subprocess.run([sys.executable, "-c", program], cwd=root, capture_output=True, text=True, check=True)
    compiled = dict(map(str.split, found.stdout.splitlines()))
    unreached = {name for name, count in compiled.items() if count == "0"}
    assert "grow_trees" in compiled and unreached == ({"assist"} if work.jobs() == 1 else set())


@needs_proc
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_the_compiling_process_ends_with_the_dashboard(start, tmp_path, number):
    screen = start(env={"NUMBA_CACHE_DIR": str(tmp_path / "cache")})
    screen.wait_for(lambda: list(tmp_path.glob("cache/trees_*/*.nbc")))
    (child,) = children(screen.pid)
    os.kill(screen.pid, number)
    deadline = time.monotonic() + PATIENCE
    while not has_gone(child) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert has_gone(child) and not list(tmp_path.glob("cache/*.nbi"))


def test_no_process_starts_once_one_has_finished(monkeypatch):
    compiling.compile_ahead()
    monkeypatch.delattr(subprocess, "Popen")
    compiling.compile_ahead()
