"""How long tuning takes. It has no rival, so each table has a time to beat."""

from collections.abc import Iterator

import numpy as np

import engine
from benchmarks.harness import Row, cpus, duration, timed
from engine.data.problems import PROBLEMS


def _tuned(name: str, data: engine.Data, seconds: float, errors: tuple[float, float]) -> Row:
    """`errors` bound what a good choice can expect."""
    with cpus(2):
        taken, tuning = timed(lambda: engine.tune(data))
    if not errors[0] < tuning.expected_mse < errors[1]:
        raise AssertionError(f"an expected MSE of {tuning.expected_mse:.4g} is outside {errors}")
    check = f"chose {tuning.choice.model}, expected MSE {tuning.expected_mse:.4g}"
    return Row(f"Tune, {name}, two CPUs", duration(taken), "-", "-", duration(seconds), taken < seconds, check)


def rows() -> Iterator[Row]:
    engine.tune(engine.problem())  # Loads the compiled kernels.
    yield _tuned("diabetes (442 × 10)", engine.sample("diabetes"), 5, (2_800, 3_200))
    rng = np.random.default_rng()
    X = rng.random((20_000, 8))
    yield _tuned("20,000 × 8", engine.Data(X, PROBLEMS["friedman"].targets(rng, X)), 60, (0.9, 1.5))
