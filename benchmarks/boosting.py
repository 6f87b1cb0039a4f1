"""Boosting against LightGBM's, and on two CPUs against one."""

import os
from collections.abc import Iterator

import lightgbm

from benchmarks.forests import friedman_table, level_with, second_cpu
from benchmarks.harness import Row, race
from engine import Boost

SHAPES = ((400, 10, 300), (20_000, 8, 300), (5_000, 50, 300), (200_000, 12, 100))
"""Rows, features and rounds."""
RATE, LEAVES, MIN_LEAF = 0.1, 31, 20
"""LightGBM's defaults, which both sides use."""
TARGET = 3


def _against_lightgbm(rows: int, width: int, rounds: int) -> Iterator[Row]:
    X, y, queries, targets = friedman_table(rows, width)
    model, shape = Boost(rounds, RATE, LEAVES, min_leaf=MIN_LEAF), f"{rows:,} × {width}, {rounds} rounds"
    settings = {"learning_rate": RATE, "num_leaves": LEAVES, "min_data_in_leaf": MIN_LEAF, "num_threads": 1}
    level, fits = level_with(targets), []

    def keep(ours, theirs) -> str:
        fits.extend((ours, theirs))
        return level(ours.predict(queries), theirs.predict(queries, num_threads=1))

    yield race(
        f"Boosting fit, {shape}",
        lambda: model.fit(X, y),
        lambda: lightgbm.train(settings | {"verbose": -1}, lightgbm.Dataset(X, y), rounds),
        TARGET,
        keep,
    )
    ours, theirs = fits
    yield race(
        f"Predict {len(queries):,} rows with it",
        lambda: ours.predict(queries),
        lambda: theirs.predict(queries, num_threads=1),
        TARGET,
        level,
    )


def rows() -> Iterator[Row]:
    for shape in SHAPES:
        yield from _against_lightgbm(*shape)
    if len(os.sched_getaffinity(0)) > 1:
        yield second_cpu(Boost(100, RATE, LEAVES), 200_000, 12, 1.25)
