"""A model on rows that it never saw: its predictions, and which features they depend on."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from engine import work
from engine.arrays import Floats, Ints
from engine.data.dataset import Data
from engine.data.folds import Fold, Scheme, make_folds
from engine.metrics import ErrorSummary, Metric
from engine.models.base import Model
from engine.studies.cross_validation import out_of_fold, standard_error
from engine.studies.inspection.snapshot import small_enough
from engine.studies.results import Result, Throttle

ENOUGH_ROWS = 1_500
MOST_FITS = 30
PERMUTED_CELLS = 240_000
MOST_SHUFFLES = 5


@dataclass(frozen=True, eq=False, kw_only=True)
class HeldOut(Result):
    rows: Ints
    actual: Floats
    predicted: Floats
    promised: ErrorSummary | None = None
    """What to expect on new rows, where that is not simply the errors of these: after `tune`, which chose by them."""

    def some(self, most: int) -> "HeldOut":
        kept = slice(None, None, math.ceil(len(self.rows) / most))
        return replace(self, rows=self.rows[kept], actual=self.actual[kept], predicted=self.predicted[kept])

    def summary(self, data: Data, threshold: float = 0.5) -> ErrorSummary:
        return ErrorSummary.of(self.predicted, self.actual, bool(data.classes), threshold)


@dataclass(frozen=True, eq=False, kw_only=True)
class Importances(Result):
    names: list[str]
    rises: Floats
    """How much the held-out error grows when each column is shuffled."""
    se: Floats
    error: float
    """On the same rows, with nothing shuffled."""


def last_folds(model: Model, data: Data, cv: Scheme, seed: int, rows: int) -> list[Fold]:
    """The last few folds: enough of them to hold out that many rows."""
    folds, rng = make_folds(data, cv, seed), np.random.default_rng([seed, 14])
    if len(folds) > MOST_FITS:
        folds = make_folds(data, 10, seed)
    model.check(data, folds.fewest_training_rows)
    needed = int(np.searchsorted(np.cumsum(folds.held_out[::-1]), rows)) + 1
    return [Fold(fold.train, np.sort(rng.permutation(fold.test)[:rows])) for fold in folds[-needed:]]


def held_out(model: Model, data: Data, cv: Scheme, seed: int, most: int = ENOUGH_ROWS) -> Iterator[HeldOut]:
    folds, throttle = last_folds(model, data, cv, seed, most), Throttle()
    rows, predicted = np.empty(0, np.int64), np.empty(0)
    for done, (own, found) in enumerate(out_of_fold(model, data, folds), 1):
        rows, predicted = np.append(rows, own), np.append(predicted, found)
        if done == len(folds) or throttle.due(done / len(folds)):
            yield HeldOut(rows=rows, actual=data.y[rows], predicted=predicted, progress=done / len(folds))


def permutation_importances(
    model: Model, data: Data, cv: Scheme, metric: Metric, seed: int, is_brief: bool = False
) -> Iterator[Importances]:
    """A number is shuffled together with the words that stand in its column. A brief look takes a fit or two."""
    columns: dict[str, list[int]] = {}
    for place, feature in enumerate(data.features):
        columns.setdefault(feature.source if feature.part == "text" else feature.name, []).append(place)
    most = int(np.clip(PERMUTED_CELLS // len(columns), 100, 2 * ENOUGH_ROWS))
    folds, rng, throttle = last_folds(model, data, cv, seed, most), np.random.default_rng([seed, 15]), Throttle()
    folds = folds[-1 - (data.rows < ENOUGH_ROWS) :] if is_brief else folds
    shuffles = int(np.clip(most // data.rows, 1, MOST_SHUFFLES))
    model, notes = small_enough(model, data.rows)
    by_row, losses = [], []
    for done, fold in enumerate(folds, 1):
        predictor, rows = model.train(data.take(fold.train)), np.tile(fold.test, shuffles)
        X, y, rises = data.X[rows], data.y[rows], np.empty((len(columns), len(fold.test)))
        before = metric.of(predictor.evaluate(X), y)
        for rise, places in zip(rises, columns.values(), strict=True):
            work.checkpoint()
            # Values come from the whole table, so that a fold of one row is shuffled too.
            shuffled = X.copy()
            shuffled[:, places] = data.X[rng.integers(data.rows, size=(len(X), 1)), places]
            with np.errstate(invalid="ignore", over="ignore"):
                rise[:] = (metric.of(predictor.evaluate(shuffled), y) - before).reshape(shuffles, -1).mean(axis=0)
        by_row.append(rises)
        losses.append(before)
        if done == len(folds) or throttle.due(done / len(folds)):
            rises = np.hstack(by_row)
            with np.errstate(invalid="ignore", over="ignore"):
                means, errors = rises.mean(axis=1), np.array([standard_error(each) for each in rises])
            yield Importances(
                names=list(columns),
                rises=means,
                se=errors,
                error=float(np.hstack(losses).mean()),
                notes=notes,
                progress=done / len(folds),
            )
