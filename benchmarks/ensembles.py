"""Bias and variance over tree count, against mlxtend's decomposition at each count."""

from collections.abc import Iterator

import numpy as np
from mlxtend.evaluate import bias_variance_decomp
from sklearn.ensemble import RandomForestRegressor

import engine
from benchmarks.harness import Row, race
from engine.arrays import Floats
from engine.params import COUNTS

COUNTS = [count for count in COUNTS if count <= 100]
REPEATS = 20
LEVEL = 0.25
"""How far the totals may differ by chance, with so few training sets and a finite test set."""


def _race(name: str, size: int) -> Row:
    """Both fit each count to the same number of training sets."""
    seed = int(np.random.default_rng().integers(2**32))
    data = engine.problem(name, size, seed=seed)
    tried = engine.Forest().features_per_split(len(data.features))
    # Resampling a small set makes copies and so worse forests. Rows drawn from a large pool are as good as fresh.
    pool, test = engine.problem(name, 20 * size, seed=seed), data.test

    class OnFirstRows(RandomForestRegressor):
        def fit(self, X: Floats, y: Floats) -> RandomForestRegressor:
            return super().fit(X[:size], y[:size])

    def rival() -> list[float]:
        forests = (OnFirstRows(count, max_features=tried) for count in COUNTS)
        arrays = pool.X, pool.y, test.X, test.y
        return [bias_variance_decomp(forest, *arrays, "mse", REPEATS, seed)[0] for forest in forests]

    def agree(ours: Floats, theirs: list[float]) -> str:
        np.testing.assert_allclose(theirs, ours, rtol=LEVEL)
        return f"total errors within {np.abs(theirs / ours - 1).max():.0%}"

    return race(
        f"Bias/variance over {len(COUNTS)} tree counts, {REPEATS} training sets of {size} × {len(data.features)}",
        lambda: engine.bias_variance(engine.Forest(), data, "trees", COUNTS, repeats=REPEATS).total,
        rival,
        50,
        agree,
    )


def rows() -> Iterator[Row]:
    yield _race("friedman", 200)
    yield _race("step", 100)
