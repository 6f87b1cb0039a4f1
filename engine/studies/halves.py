"""Variance on a table: fit two disjoint halves of the training rows, and compare them on held-out rows."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from engine.arrays import Floats, Ints
from engine.data.dataset import Data
from engine.data.folds import Folds, Trial
from engine.losses import Loss
from engine.messages import InputError
from engine.studies.results import Pace
from engine.studies.simulation import Parts, carried_by_few
from engine.studies.sweep import Case

JUDGING_ROWS = 20_000
"""More held-out rows than this in a fold would change nothing that is shown."""
HALVINGS_AT_ONCE = 50


def default_halvings(data: Data) -> int:
    return 50 if data.rows <= 1000 else 20 if data.rows <= 5000 else 10 if data.rows <= 15_000 else 5


def halve(data: Data, rows: Ints, rng: Generator) -> tuple[Ints, Ints]:
    """Two disjoint halves of the rows. A group stays whole, or the halves would not be independent."""
    units = np.arange(len(rows)) if data.groups is None else np.unique(data.groups[rows], return_inverse=True)[1]
    count = int(units.max()) + 1
    if count < 2:
        kind = "rows" if data.groups is None else "groups"
        raise InputError(f"There are too few {kind} to split the error: each training set must divide in two.")
    place = rng.permutation(count)[units]
    return rows[place < count // 2], rows[(place >= count // 2) & (place < count // 2 * 2)]


def split_by_halves(case: Case, folds: Folds, repeats: int, loss: Loss, seed: int) -> Iterator[Parts]:
    models, data = case.models, case.data
    halvings = math.ceil(repeats / len(folds)) * len(folds)
    rng, pace = np.random.default_rng([seed, 8]), Pace()
    judges = [np.sort(rng.permutation(fold.test)[:JUDGING_ROWS]) for fold in folds]
    trains = [case.thinned(fold.train, seed) for fold in folds]
    shared: list[Floats] = []
    spreads: list[Floats] = []
    judged = fitted = 0

    def parts() -> Parts:
        with np.errstate(all="ignore"):
            bias, variance = np.sum(shared, axis=0) / judged, np.sum(spreads, axis=0) / judged
        return Parts(
            bias=bias,
            variance=variance,
            noise=math.nan,
            unstable=(carried_by_few(np.array(spreads)) & (variance > 1e-20 * data.y.var()))
            | (bias < -0.01 * variance),
            repeats=len(spreads),
            rows_per_fit=round(fitted / len(spreads) / 2),
            progress=len(spreads) / halvings,
        )

    for start in range(0, halvings, HALVINGS_AT_ONCE):
        trials = [
            Trial(half, judges[turn % len(folds)], 2 * turn + side + 1)
            for turn in range(start, min(start + HALVINGS_AT_ONCE, halvings))
            for side, half in enumerate(halve(data, trains[turn % len(folds)], rng))
        ]
        for model in models:
            model.check(data, min(len(trial.train) for trial in trials))
        fits = map(loss.decisions, models[0].predict_sweep(models, data, trials))
        for first, second, a, b in zip(trials[::2], trials[1::2], fits, fits, strict=True):
            target = data.y[first.test]
            with np.errstate(all="ignore"):
                shared.append(((target - a) * (target - b)).sum(axis=1))
                spreads.append(((a - b) ** 2).sum(axis=1) / 2)
            judged += len(target)
            fitted += len(first.train) + len(second.train)
            if pace.due(len(spreads) / halvings):
                yield parts()
    yield parts()
