"""How long tuning takes, and how well it chooses on made-up tables whose truth is known."""

from collections.abc import Iterator

import numpy as np

import engine
from benchmarks.harness import Row, cpus, duration, timed
from engine.data.problems import PROBLEMS

TABLES = 40


def _tuned(name: str, data: engine.Data, seconds: float, errors: tuple[float, float]) -> Row:
    """`errors` bound what a good choice can expect."""
    with cpus(2):
        taken, tuning = timed(lambda: engine.tune(data))
    if not errors[0] < tuning.expected_mse < errors[1]:
        raise AssertionError(f"an expected MSE of {tuning.expected_mse:.4g} is outside {errors}")
    check = f"chose {tuning.choice.model}, expected MSE {tuning.expected_mse:.4g}"
    return Row(f"Tune, {name}, two CPUs", duration(taken), "", "", duration(seconds), taken < seconds, check)


def _made_up(kind: str, rng: np.random.Generator) -> tuple[engine.Data, engine.Data]:
    """A table, and many more rows like it."""
    rows, width = int(rng.choice([40, 80, 150, 400, 1000])), int(rng.integers(1, 9))
    X, slopes, edges = rng.uniform(-1, 1, (rows + 20_000, width)), rng.uniform(0.5, 2, width), rng.uniform(-0.6, 0.6, 2)
    truth = {
        "a line": X @ slopes,
        "a smooth curve": np.sin(rng.uniform(2.5, 4) * X[:, 0]) + X[:, -1] ** 2,
        "steps": 2.0 * (X[:, 0] > edges[0]) - 1.5 * (X[:, -1] > edges[1]),
        "pure noise": np.zeros(len(X)),
    }[kind]
    y = truth + rng.uniform(0.15, 0.4) * (truth.std() or 1) * rng.standard_normal(len(X))
    return engine.Data(X[:rows], y[:rows]), engine.Data(X[rows:], y[rows:])


def _is_right(kind: str, model: str, degree: int | None) -> bool:
    if kind == "steps":
        return model in ("tree", "forest")
    return degree is not None and min(degree, 2) == {"pure noise": 0, "a line": 1, "a smooth curve": 2}[kind]


def _calibration(kind: str) -> Row:
    rng, right, ratios, sizes = np.random.default_rng(), 0, [], []
    for _ in range(TABLES):
        data, fresh = _made_up(kind, rng)
        tuning = engine.tune(data)
        sizes.append(data.rows)
        right += _is_right(kind, tuning.choice.model, tuning.choice.knobs.get("degree"))
        ratios.append(
            tuning.expected_mse / np.mean((tuning.choice.fitted_as.fit(data).predict(fresh.X) - fresh.y) ** 2)
        )
    mean, median, larger = np.mean(ratios), np.median(ratios), np.mean(ratios, where=np.array(sizes) >= 150)
    work, check = (
        f"Expected ÷ true error: {kind}",
        f"median {median:.2f}; from 150 rows up {larger:.2f}; right choice {right}/{TABLES}",
    )
    return Row(work, f"{mean:.2f}", "", "", "within 10%", abs(mean - 1) <= 0.1, check)


def rows() -> Iterator[Row]:
    engine.tune(engine.problem())  # Loads the compiled kernels.
    yield _tuned("diabetes (442 × 10)", engine.sample("diabetes"), 5, (2_800, 3_200))
    rng = np.random.default_rng()
    X = rng.random((20_000, 8))
    yield _tuned("20,000 × 8", engine.Data(X, PROBLEMS["friedman"].targets(rng, X)), 60, (0.9, 1.5))
    yield from map(_calibration, ("a line", "a smooth curve", "steps", "pure noise"))
