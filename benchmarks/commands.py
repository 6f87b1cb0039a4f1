"""Each command from start to end, on tables of every shape, at a usual size and at ten times that."""

import os
import resource
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks import tables
from benchmarks.harness import Row, duration
from benchmarks.keyboard import REGTUI

SHAPES = {
    "3,000 numbers": (200, lambda rows: tables.wide(rows, 3_000)),
    "3 × 300 levels": (5_000, lambda rows: tables.categorical(rows, 3, 300)),
    "30 gappy numbers": (10_000, lambda rows: tables.gappy(rows, 30)),
    "12 tied numbers": (10_000, lambda rows: tables.tied(rows, 12)),
    "textual orders": (10_000, tables.textual),
}
COMMANDS = (
    "columns table.csv",
    "fit table.csv",
    "fit table.csv --model forest",
    "fit table.csv --model knn",
    "curve table.csv --over lambda",
    "split table.csv",
    "tune table.csv --save best.model",
    "predict best.model table.csv",
    "score best.model table.csv",
    "explain table.csv --lambda 1",
    "report table.csv --lambda 1 -o report.html",
)


def _cpu_seconds(command: str, folder: str) -> float:
    def used() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before, variables = used(), os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    subprocess.run([*REGTUI, *command.split()], cwd=folder, env=variables, check=True, capture_output=True)
    return used() - before


def rows() -> Iterator[Row]:
    for shape, (usual, make) in SHAPES.items():
        with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
            for folder, count in ((small, usual), (large, 10 * usual)):
                make(count).to_csv(Path(folder, "table.csv"), index=False, float_format="%.5g")
            for command in COMMANDS:
                short, long = (duration(_cpu_seconds(command, folder)) for folder in (small, large))
                title = f"{command}: {usual:,} rows of {shape}"
                yield Row(title, short, "", "", "report", True, f"{long} on ten times the rows")
