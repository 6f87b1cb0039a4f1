"""Forests against scikit-learn's, and on two CPUs against one."""

import os
from collections.abc import Callable, Iterator

import numpy as np
from sklearn.ensemble import RandomForestRegressor

from benchmarks.harness import Row, cpus, duration, race, timed
from engine import work
from engine.arrays import Floats
from engine.data.problems import PROBLEMS
from engine.models.base import Model
from engine.models.trees import Forest

SHAPES = (
    (400, 10, 100), (20_000, 8, 100), (5_000, 50, 100), (150_000, 12, 30), (200, 3_000, 100),
    (2_000, 12, 100, 5), (20_000, 12, 100, 5), (150_000, 12, 30, 5), (20_000, 30, 100, 2),
    (20_000, 10, 100, 10), (500, 3_000, 30, 3),
)  # fmt: skip
"""Rows, features, trees and, for tied data, each feature's values."""
LEVEL = 0.12
"""How far two forests' test errors may differ by chance. On the smallest table their ratio has an SD of 3%."""


def friedman_table(rows: int, width: int) -> tuple[Floats, Floats, Floats, Floats]:
    """Friedman's function among idle features: training rows, then a quarter as many, or more, to predict."""
    rng = np.random.default_rng()
    X = rng.random((rows + max(rows // 4, 1_000), width))
    y = PROBLEMS["friedman"].targets(rng, X)
    return X[:rows], y[:rows], X[rows:], y[rows:]


def level_with(targets: Floats) -> Callable[[Floats, Floats], str]:
    def level(ours: Floats, theirs: Floats) -> str:
        our_error, their_error = (np.mean((predictions - targets) ** 2) for predictions in (ours, theirs))
        if our_error > (1 + LEVEL) * their_error:
            raise AssertionError(f"test error {our_error:.4g} is not level with {their_error:.4g}")
        return f"test error {our_error:.3g} against {their_error:.3g}"

    return level


def _against_scikit_learn(rows: int, width: int, trees: int, values: int = 0) -> Row:
    X, y, queries, targets = friedman_table(rows, width)
    if values:
        X, queries = np.floor(X * values), np.floor(queries * values)

    return race(
        f"Forest fit and predict, {rows:,} × {width:,}{f' of {values} values' * bool(values)}, {trees} trees",
        lambda: Forest(trees).fit(X, y).predict(queries),
        lambda: RandomForestRegressor(trees, max_features=width // 3).fit(X, y).predict(queries),
        10,
        level_with(targets),
    )


def second_cpu(model: Model, rows: int, width: int, target: float) -> Row:
    X, y, queries, _ = friedman_table(rows, width)

    def on(count: int) -> tuple[float, Floats]:
        with cpus(count), work.session(jobs=count):
            return timed(lambda: model.fit(X, y).predict(queries))

    (alone, expected), (shared, found) = on(1), on(2)
    np.testing.assert_array_equal(found, expected)
    ratio, name = alone / shared, f"{model.family.capitalize()}, {rows:,} × {width}, two CPUs against one"
    return Row(name, duration(shared), duration(alone), f"{ratio:.1f}×", f"{target:g}×", ratio >= target, "identical")


def rows() -> Iterator[Row]:
    for shape in SHAPES:
        yield _against_scikit_learn(*shape)
    if len(os.sched_getaffinity(0)) > 1:
        yield second_cpu(Forest(), 20_000, 8, 1.7)
