"""Variance on a table: fit two disjoint halves of the training rows, and compare them on held-out rows."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from engine.arrays import Floats, Ints
from engine.data.dataset import Data
from engine.data.folds import Fold, Folds
from engine.messages import InputError
from engine.metrics import ERROR_RATE, NEGLIGIBLE_ERROR, Metric
from engine.studies.bias_variance.simulation import Parts, carried_by_few
from engine.studies.results import Throttle
from engine.studies.sweeps import Case

JUDGING_ROWS = 20_000
"""More held-out rows than this in a fold would change nothing that is shown."""
HALVINGS_AT_ONCE = 50
ROWS_AT_ONCE = 5_000_000


def default_halvings(data: Data, members: float = 1) -> int:
    """Fewer as each costs more. A sample that stands in for a table is on screen only for a moment."""
    rows = max(data.rows / data.fraction, data.X.size * members / 2000)
    return 50 if rows <= 1000 else 20 if rows <= 5000 else 10 if rows <= 15_000 else 5


def halve(data: Data, rows: Ints, rng: Generator) -> tuple[Ints, Ints]:
    """Two disjoint halves of the rows. A group stays whole, or the halves would not be independent."""
    units = np.arange(len(rows)) if data.groups is None else np.unique(data.groups[rows], return_inverse=True)[1]
    count = int(units.max()) + 1
    if count < 2:
        kind = "rows" if data.groups is None else "groups"
        raise InputError(f"There are too few {kind} to split the error: each training set must divide in two.")
    place = rng.permutation(count)[units]
    return rows[place < count // 2], rows[(place >= count // 2) & (place < count // 2 * 2)]


class _Votes:
    """Under 0-1 loss, how the fits of one fold voted on its held-out rows."""

    def __init__(self, targets: Floats) -> None:
        self.targets, self.votes, self.pairs = targets, np.zeros(1), 0

    def add(self, first: Floats, second: Floats) -> None:
        self.votes, self.pairs = self.votes + first + second, self.pairs + 1

    def errors(self) -> Floats:
        """Each model's count of the majority's mistakes, once for each pair. A tied vote is half a mistake."""
        majority = (np.sign(self.votes - self.pairs) + 1) / 2
        return np.asarray(self.pairs * np.abs(majority - self.targets).sum(axis=1))


def decompose_by_halves(case: Case, folds: Folds, repeats: int, metric: Metric, seed: int) -> Iterator[Parts]:
    models, data = case.models, case.data
    halvings = math.ceil(repeats / len(folds)) * len(folds)
    rng, throttle = np.random.default_rng([seed, 8]), Throttle()
    judges = [np.sort(rng.permutation(fold.test)[:JUDGING_ROWS]) for fold in folds]
    trains = [case.thinned(fold.train, seed) for fold in folds]
    shared: list[Floats] = []
    spreads: list[Floats] = []
    judged = fitted = 0
    votes = [_Votes(data.y[rows]) for rows in judges]

    negligible = NEGLIGIBLE_ERROR * max(data.y.var(), 1e-8 * np.square(data.y).mean())

    def parts() -> Parts:
        with np.errstate(all="ignore"):
            bias, variance = np.sum(shared, axis=0) / judged, np.sum(spreads, axis=0) / judged
        unstable = (carried_by_few(np.array(spreads)) | (bias < -0.01 * variance)) & ~(variance <= negligible)
        if metric is ERROR_RATE:
            # As Domingos does: the majority's error, and what dissent from it adds on balance.
            majority = np.sum([vote.errors() for vote in votes if vote.pairs], axis=0) / judged
            bias, variance, unstable = majority, bias + variance - majority, np.zeros_like(unstable)
        return Parts(
            bias=bias,
            variance=variance,
            noise=math.nan,
            unstable=unstable,
            repeats=len(spreads),
            rows_per_fit=round(fitted / len(spreads) / 2),
            progress=len(spreads) / halvings,
        )

    at_once = min(HALVINGS_AT_ONCE, 1 + ROWS_AT_ONCE // data.rows)
    for start in range(0, halvings, at_once):
        halves = [
            Fold(half, judges[turn % len(folds)], 2 * turn + side + 1)
            for turn in range(start, min(start + at_once, halvings))
            for side, half in enumerate(halve(data, trains[turn % len(folds)], rng))
        ]
        for model in models:
            model.check(data, min(len(half.train) for half in halves))
        fits = map(metric.decisions, models[0].predict_sweep(models, data, halves))
        for first, second, a, b in zip(halves[::2], halves[1::2], fits, fits, strict=True):
            target = data.y[first.test]
            if metric is ERROR_RATE:
                votes[len(spreads) % len(folds)].add(a, b)
            with np.errstate(all="ignore"):
                shared.append(((target - a) * (target - b)).sum(axis=1))
                spreads.append(((a - b) ** 2).sum(axis=1) / 2)
            judged += len(target)
            fitted += len(first.train) + len(second.train)
            if throttle.due(len(spreads) / halvings):
                yield parts()
    yield parts()
