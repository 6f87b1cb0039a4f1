import csv
import shlex
from contextlib import ExitStack

import numpy as np
import pytest

from tests.tui.terminal.watching import REGTUI, Watched


@pytest.fixture
def spawn(tmp_path):
    """Any command, in the test's own folder. It is killed afterwards if it has not ended."""
    with ExitStack() as stack:
        yield lambda command, **options: stack.enter_context(Watched(command, **{"cwd": tmp_path, **options}))


@pytest.fixture
def start(spawn):
    """The dashboard, once it is on screen. `shell` is a line of sh in which {} stands for the command."""

    def run(*arguments, shell="exec {}", **options):
        screen = spawn(["sh", "-c", shell.format(shlex.join([*REGTUI, *map(str, arguments)]))], **options)
        screen.wait_for_dashboard()
        return screen

    return run


@pytest.fixture
def table(tmp_path):
    """Writes a small table into the test's folder. Its last column is the target."""

    def write(name="flats.csv", columns=("area", "price"), rows=40):
        values = np.random.default_rng(0).normal(size=(rows, len(columns)))
        values[:, -1] += 3 * values[:, 0]
        with (tmp_path / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([columns, *values.round(3).tolist()])
        return tmp_path / name

    return write
