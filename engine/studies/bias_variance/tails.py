"""The error that a simulation is too short to meet: that of rare samples which leave one end of the range empty."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Data
from engine.data.folds import Fold
from engine.models.base import Model

SAMPLES = 48
RARER = 100
"""How many times rarer than the simulation's rarest these samples get."""
FEWEST_REPEATS = 2 * SAMPLES


def unmet_error(models: Sequence[Model], data: Data, repeats: int, seed: int) -> Floats:
    """For each model, what those samples add to the expected squared error, by importance sampling.

    All of n uniform inputs miss a share g at one end with chance (1 − g)ⁿ, so a sample of any rarity can be drawn.
    """
    problem, rows = data.problem, data.rows
    is_exposed = (
        problem and problem.width == 1 and not problem.is_grid and any(m.extrapolates for m in models[0].walk())
    )
    if problem is None or not is_exposed or repeats < FEWEST_REPEATS:
        return np.zeros(len(models))
    rng, step = np.random.default_rng([seed, 14]), np.log(RARER) / SAMPLES
    chances = np.exp(-step * (np.arange(SAMPLES) + 0.5)) / repeats
    unit = np.column_stack([np.ones(SAMPLES), rng.random((SAMPLES, rows - 1))]) * chances[:, None] ** (1 / rows)
    unit[::2] = 1 - unit[::2]
    X, probes = problem.span[0] + np.ptp(problem.span) * unit.reshape(-1, 1), problem.probes()
    truth = problem.truth(probes)
    pool = Data.encoded(np.vstack([X, probes]), np.concatenate([problem.targets(rng, X), truth]), data.features)
    pool = pool.changed(problem=problem, classes=data.classes)
    trains, tested = np.arange(len(X)).reshape(SAMPLES, rows), np.arange(len(X), pool.rows)
    fits = models[0].predict_sweep(models, pool, [Fold(train, tested, salt) for salt, train in enumerate(trains, 1)])
    with np.errstate(over="ignore", invalid="ignore"):
        errors = np.array([np.mean((fit - truth) ** 2, axis=1) for fit in fits])
        return np.asarray(2 * step * chances @ errors)
