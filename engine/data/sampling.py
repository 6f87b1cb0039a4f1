"""Rows drawn from a problem."""

import numpy as np

from engine import limits
from engine.arrays import Floats
from engine.data.dataset import Data, numbered_features
from engine.data.problems import PROBLEMS, ROWS, Problem
from engine.messages import unknown
from engine.params import SEED

TEST_ROWS = 2_000
FEW_CELLS = 4
MANY_SETS = 100


def problem(name: str = "sine", rows: int | None = None, noise: float | None = None, seed: int = 0) -> Data:
    """A training set drawn from a built-in problem."""
    if str(name) not in PROBLEMS:
        raise unknown("problem", str(name), PROBLEMS)
    chosen = PROBLEMS[name] if noise is None else PROBLEMS[name].with_noise(noise)
    return draw_with_test(chosen, chosen.rows if rows is None else ROWS.check(rows), SEED.check(seed))


def draw(problem: Problem, rows: int, *seed: int) -> Data:
    """Fresh rows. Inputs and noise have a stream each, so a larger draw begins with the smaller one."""
    limits.require(rows * problem.width, limits.CELLS, "cells", "Ask for fewer rows.")
    X = problem.inputs(np.random.default_rng([*seed, 2]), rows)
    return _as_data(problem, X, problem.targets(np.random.default_rng([*seed, 3]), X))


def draw_with_test(problem: Problem, rows: int, seed: int) -> Data:
    return draw(problem, rows, seed).changed(test=draw(problem, TEST_ROWS, seed, 4), seed=seed)


def training_sets(problem: Problem, count: int, rows: int, *seed: int) -> Data:
    """That many training sets, one after another. Many tiny ones are spread evenly, which steadies averages."""
    if problem.correlation is not None or rows * problem.width > FEW_CELLS or count < MANY_SETS:
        return draw(problem, count * rows, *seed)
    rng = np.random.default_rng(seed)
    X = problem.spread_inputs(rng, count, rows)
    return _as_data(problem, X, problem.targets(rng, X))


def _as_data(problem: Problem, X: Floats, y: Floats) -> Data:
    classes = ("0", "1") if problem.noise is None else ()
    return Data.encoded(X, y, numbered_features(problem.width), name=problem.name, problem=problem, classes=classes)
