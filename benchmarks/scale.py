"""A λ curve at degree 2 through the command line, on one and ten million rows."""

import json
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from benchmarks.harness import Row, duration
from benchmarks.keyboard import REGTUI, megabytes
from benchmarks.views import write_table


def _curve(path: Path) -> tuple[float, float, float]:
    """Seconds, peak megabytes, and the lowest cross-validated error."""
    began = time.perf_counter()
    command = [*REGTUI, "curve", str(path), "--over", "lambda", "--degree", "2", "--json"]
    peak = 0.0
    child = subprocess.Popen(command, stdout=subprocess.PIPE)
    # The peak that the kernel reports at exit would include this process's own, from before the exec.
    with suppress(IndexError):
        while child.poll() is None:
            peak = megabytes(child.pid, "VmHWM")
            time.sleep(0.02)
    return time.perf_counter() - began, peak, min(json.loads(child.communicate()[0])["cv_mse"])


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        runs = [_curve(write_table(Path(folder, "table.csv"), rows, 11)) for rows in (1_000_000, 10_000_000)]
    (seconds, peak, error), (longer, higher, same) = runs
    assert abs(error / same - 1) < 0.01
    yield Row("λ curve, CSV of 1,000,000 × 10", duration(seconds), "", "", "1 GB", peak < 1000, f"peak {peak:,.0f} MB")
    growth = f"{longer / seconds:.1f} times as long"
    yield Row(
        "The same, 10,000,000 rows",
        duration(longer),
        "",
        growth,
        "11",
        longer <= 11 * seconds,
        f"peak {higher:,.0f} MB",
    )
