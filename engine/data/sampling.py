"""Rows drawn from a problem."""

from dataclasses import replace

import numpy as np

from engine import limits
from engine.arrays import Floats
from engine.data.custom import Function, make_problem
from engine.data.dataset import Data, numbered_features
from engine.data.problems import ROWS, Problem
from engine.linalg import svd
from engine.machine import require_memory
from engine.params import SEED

TEST_ROWS = 2_000
FEW_CELLS = 4
MANY_SETS = 100


def problem(
    name: str | None = None,
    rows: int | None = None,
    noise: float | Function | None = None,
    seed: int = 0,
    *,
    truth: Function | None = None,
    range: str | tuple[float, float] | None = None,
    design: str = "random",
) -> Data:
    """A training set drawn from a built-in problem, the sine by default, or from a `truth` of one's own."""
    chosen = make_problem(name, truth, range, noise, design)
    return draw_with_test(chosen, chosen.rows if rows is None else ROWS.check(rows), SEED.check(seed))


def draw(problem: Problem, rows: int, *seed: int) -> Data:
    """Fresh rows. Inputs and noise have a stream each, so a larger draw begins with the smaller one."""
    limits.require(rows * problem.width, limits.CELLS, "cells", "Ask for fewer rows.")
    require_memory(8 * rows * (problem.width + 3), f"Drawing {rows:,} rows", "Ask for fewer --rows.")
    X = problem.inputs(np.random.default_rng([*seed, 2]), rows)
    return _as_data(problem, X, problem.targets(np.random.default_rng([*seed, 3]), X))


def draw_with_test(problem: Problem, rows: int, seed: int) -> Data:
    """The test rows lie anywhere in the range, even if the training rows are on a grid."""
    test = draw(replace(problem, is_grid=False), TEST_ROWS, seed, 4)
    return draw(problem, rows, seed).changed(test=test, seed=seed)


def training_sets(problem: Problem, count: int, rows: int, *seed: int) -> Data:
    """That many training sets, one after another. Many tiny ones are spread evenly, which steadies averages."""
    rng = np.random.default_rng(seed)
    if problem.is_grid:
        X = np.tile(problem.inputs(rng, rows), (count, 1))
    elif problem.correlation is None and rows * problem.width <= FEW_CELLS and count >= MANY_SETS:
        X = problem.spread_inputs(rng, count, rows)
    else:
        return draw(problem, count * rows, *seed)
    return _as_data(problem, X, problem.targets(rng, X))


def can_balance(problem: Problem, count: int, rows: int) -> bool:
    return problem.is_grid and problem.noise is not None and count > rows


def balanced_sets(problem: Problem, count: int, rows: int, *seed: int) -> Data:
    """Training sets on a grid whose noises have, between them, exactly the mean and covariance that they should.

    So any model that is linear in the targets shows its exact bias and variance.
    """
    rng = np.random.default_rng(seed)
    X, noise = problem.inputs(rng, rows), rng.standard_normal((count, rows))
    left, _, right = svd(noise - noise.mean(axis=0))
    y = problem.truth(X) + np.sqrt((count - 1) * problem.noise_variance(X)) * (left @ right)
    return _as_data(problem, np.tile(X, (count, 1)), y.ravel())


def _as_data(problem: Problem, X: Floats, y: Floats) -> Data:
    classes = ("0", "1") if problem.noise is None else ()
    return Data.encoded(X, y, numbered_features(problem.width), name=problem.name, problem=problem, classes=classes)
