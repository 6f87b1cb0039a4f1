"""A model on rows that it never saw: its predictions, and which features they depend on."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine import work
from engine.arrays import Floats
from engine.data.dataset import Data
from engine.data.folds import Fold, Scheme, make_folds
from engine.metrics import Metric
from engine.models.base import Model
from engine.studies.cross_validation import out_of_fold
from engine.studies.inspection.snapshot import small_enough
from engine.studies.results import Result, Throttle

ENOUGH_ROWS = 1_500
MOST_FITS = 30
PERMUTED_CELLS = 30_000


@dataclass(frozen=True, eq=False, kw_only=True)
class HeldOut(Result):
    actual: Floats
    predicted: Floats


@dataclass(frozen=True, eq=False, kw_only=True)
class Importances(Result):
    rises: Floats
    """How much the held-out error grows when each feature is shuffled."""


def _last_folds(model: Model, data: Data, cv: Scheme, seed: int, rows: int) -> list[Fold]:
    """The last few folds: enough of them to hold out that many rows."""
    folds, rng = make_folds(data, cv, seed), np.random.default_rng([seed, 14])
    if len(folds) > MOST_FITS:
        folds = make_folds(data, 10, seed)
    model.check(data, folds.fewest_training_rows)
    needed = int(np.searchsorted(np.cumsum(folds.held_out[::-1]), rows)) + 1
    return [Fold(fold.train, np.sort(rng.permutation(fold.test)[:rows])) for fold in folds[-needed:]]


def held_out(model: Model, data: Data, cv: Scheme, seed: int) -> Iterator[HeldOut]:
    folds, throttle = _last_folds(model, data, cv, seed, ENOUGH_ROWS), Throttle()
    actual, predicted = np.empty(0), np.empty(0)
    for done, (rows, found) in enumerate(out_of_fold(model, data, folds), 1):
        actual, predicted = np.append(actual, data.y[rows]), np.append(predicted, found)
        if done == len(folds) or throttle.due(done / len(folds)):
            yield HeldOut(actual=actual, predicted=predicted, progress=done / len(folds))


def permutation_importances(model: Model, data: Data, cv: Scheme, metric: Metric, seed: int) -> Iterator[Importances]:
    width, rng, throttle = len(data.features), np.random.default_rng([seed, 15]), Throttle()
    folds = _last_folds(model, data, cv, seed, int(np.clip(PERMUTED_CELLS // width, 100, ENOUGH_ROWS)))
    rises, rows = np.zeros(width), 0
    model, notes = small_enough(model, data.rows)
    for done, fold in enumerate(folds, 1):
        predictor, X, y = model.train(data.take(fold.train)), data.X[fold.test], data.y[fold.test]
        before = metric.of(predictor.evaluate(X), y).sum()
        for feature in range(width):
            work.checkpoint()
            # Values come from the whole table, so that a fold of one row is shuffled too.
            shuffled = X.copy()
            shuffled[:, feature] = data.X[rng.integers(data.rows, size=len(X)), feature]
            with np.errstate(invalid="ignore"):
                rises[feature] += metric.of(predictor.evaluate(shuffled), y).sum() - before
        rows += len(y)
        if done == len(folds) or throttle.due(done / len(folds)):
            yield Importances(rises=rises / rows, notes=notes, progress=done / len(folds))
