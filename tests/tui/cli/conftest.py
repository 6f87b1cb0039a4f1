import csv
import io
import json
import shlex
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from engine import InputError
from tui.cli.group import build_cli

ROOT = Path(__file__).resolve().parents[3]


@dataclass
class Printed:
    out: str
    err: str

    @property
    def rows(self):
        return list(csv.DictReader(io.StringIO(self.out)))

    @property
    def predictions(self):
        return [float(row["prediction"]) for row in self.rows]


class Regtui:
    """Runs commands in this process. The first argument is split as a shell would, and the rest are passed whole."""

    def __call__(self, line, *words):
        out, err = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True), io.StringIO()
        with redirect_stdout(out), redirect_stderr(err):
            build_cli().main([*shlex.split(line), *map(str, words)], "regtui", standalone_mode=False)
        return Printed(out.buffer.getvalue().decode(), err.getvalue())

    def json(self, line, *words):
        printed = self(line, *words, "--json")
        return json.loads(printed.out, parse_constant=lambda word: pytest.fail(f"{word} is not strict JSON"))

    def refusal(self, line, *words):
        with pytest.raises(InputError) as caught:
            self(line, *words)
        return str(caught.value)

    @staticmethod
    def start(line, prelude="", **options):
        """As a process of its own, which first runs the Python in `prelude`."""
        program = f"import sys; sys.path.insert(0, {str(ROOT)!r})\n{prelude}\nfrom tui.main import main; main()"
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([sys.executable, "-c", program, *shlex.split(line)], text=True, **pipes | options)

    def finish(self, line, prelude="", **options):
        with self.start(line, prelude, **options) as process:
            out, err = process.communicate(timeout=120)
        return process.returncode, out, err


@pytest.fixture
def regtui(tmp_path, monkeypatch):
    """In an empty folder, and with no terminal's habits."""
    monkeypatch.chdir(tmp_path)
    for name in ("FORCE_COLOR", "TTY_COMPATIBLE", "LC_ALL", "TERM", "COLUMNS"):
        monkeypatch.delenv(name, raising=False)
    return Regtui()


@pytest.fixture
def write(tmp_path):
    def write_table(name, columns):
        with (tmp_path / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])
        return name

    return write_table


@pytest.fixture
def flats(write):
    rng = np.random.default_rng(0)
    area, rooms = rng.uniform(30, 120, 60).round(1), rng.integers(1, 6, 60)
    city = rng.choice(["Bergen", "Málaga", "Oslo"], 60)
    price = (20 * area + 80 * rooms + 250 * (city == "Oslo") + rng.normal(0, 40, 60)).round(2)
    return write("flats.csv", {"area": area, "rooms": rooms, "city": city, "price": price})
