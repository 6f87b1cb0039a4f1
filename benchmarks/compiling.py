"""The first run after installing: what each family takes to compile, and how long a first key waits for it."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

from benchmarks.harness import Row, duration
from benchmarks.keyboard import REGTUI, SIZE
from benchmarks.screen import Screen

READING_SECONDS = 8
MODELS = {
    "forest": "Forest(3)",
    "lasso": "Linear(lam=0.1, penalty='l1')",
    "neighbours": "Neighbors()",
    "boosting": "Boost(trees=3)",
}
PROGRAM = """
import time, engine, engine.compiled
engine.compiled.wake()
data, began = engine.problem("friedman", rows=60), time.process_time()
engine.{}.fit(data).predict(data.X)
print(time.process_time() - began)
"""


def _compile_seconds(model: str) -> float:
    with tempfile.TemporaryDirectory() as empty:
        variables = os.environ | {"NUMBA_CACHE_DIR": empty}
        return float(subprocess.check_output([sys.executable, "-c", PROGRAM.format(model)], env=variables))


def _first_forest(reading: float) -> float:
    """From the key to the forest's cross-validated error."""
    with tempfile.TemporaryDirectory() as empty, Screen(REGTUI, SIZE, {"NUMBA_CACHE_DIR": empty}) as screen:
        screen.wait_for("quit")
        time.sleep(reading)
        began = time.perf_counter()
        screen.press("t right")
        screen.wait_for(lambda: re.search(r"(?m)^Forest\W+CV \d", screen.text))
        return time.perf_counter() - began


def rows() -> Iterator[Row]:
    for name, model in MODELS.items():
        yield Row(f"Compile the {name}", duration(_compile_seconds(model)), "", "", "report", True, "CPU time")
    at_once, later = _first_forest(0), _first_forest(READING_SECONDS)
    yield Row("The first forest, asked for at once", duration(at_once), "", "", "report", True, "nothing compiled")
    work = f"The first forest, after {READING_SECONDS} s on the first screen"
    yield Row(work, duration(later), "", "", "500 ms", later < 0.5, "nothing compiled")
