"""A model on rows that it never saw: its predictions, and which features they depend on."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from engine import work
from engine.arrays import Floats, Ints
from engine.data.dataset import Data
from engine.data.folds import Fold, Scheme, make_folds
from engine.messages import Note
from engine.metrics import ErrorSummary, Metric
from engine.models.base import Model, Predictor
from engine.studies.audit.probe import as_numbers, standardised
from engine.studies.cross_validation import clustered_error, out_of_fold, standard_error
from engine.studies.inspection.snapshot import small_enough
from engine.studies.results import Result, Throttle

ENOUGH_ROWS = 1_500
MOST_FITS = 30
PERMUTED_CELLS = 240_000
MOST_SHUFFLES = 5
MOST_SHUFFLED = 200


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


def _most_used(predictor: Predictor, training: Data) -> Collection[int]:
    """Shuffling every column would cost the square of their number."""
    if (gains := predictor.importances()) is not None:
        return set(np.argsort(-gains, kind="stable")[:MOST_SHUFFLED].tolist())
    sample = training.some(ENOUGH_ROWS)
    strengths = np.abs(standardised(np.nan_to_num(predictor.evaluate(sample.X))) @ as_numbers(sample))
    return set(np.argsort(-strengths, kind="stable")[:MOST_SHUFFLED].tolist())


def permutation_importances(
    model: Model, data: Data, cv: Scheme, metric: Metric, seed: int, is_brief: bool = False
) -> Iterator[Importances]:
    """A number is shuffled together with the words that stand in its column. A brief look takes a rough fit or two."""
    columns: dict[str, list[int]] = {}
    for place, feature in enumerate(data.features):
        columns.setdefault(feature.source if feature.part == "text" else feature.name, []).append(place)
    most = int(np.clip(PERMUTED_CELLS // len(columns), 100, 2 * ENOUGH_ROWS))
    folds, rng, throttle = last_folds(model, data, cv, seed, most), np.random.default_rng([seed, 15]), Throttle()
    folds = folds[-1 - (data.rows < ENOUGH_ROWS) :] if is_brief else folds
    shuffles = int(np.clip(most * data.fraction // data.rows, 1, MOST_SHUFFLES))  # A stand-in is soon replaced.
    model, notes = small_enough(model.rough() if is_brief else model, data.rows)
    if len(columns) > MOST_SHUFFLED:
        message = f"Each fit had only the {MOST_SHUFFLED} columns that it uses most shuffled. The others count as 0."
        notes += (Note("many-columns", message),)
    by_row, losses = [], []
    for done, fold in enumerate(folds, 1):
        predictor, rows = model.train(training := data.take(fold.train)), np.tile(fold.test, shuffles)
        chosen = _most_used(predictor, training) if len(columns) > MOST_SHUFFLED else range(len(data.features))
        X, y, rises = data.X[rows], data.y[rows], np.zeros((len(columns), len(fold.test)))
        before = metric.of(predictor.evaluate(X), y)
        for rise, places in zip(rises, columns.values(), strict=True):
            if not any(place in chosen for place in places):
                continue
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
                means, measure = rises.mean(axis=1), standard_error
                if data.groups is not None:
                    groups = data.groups[np.concatenate([each.test for each in folds[:done]])]
                    measure = partial(clustered_error, codes=np.unique(groups, return_inverse=True)[1])
                errors = np.array([measure(each) for each in rises])
            yield Importances(
                names=list(columns),
                rises=means,
                se=errors,
                error=float(np.hstack(losses).mean()),
                notes=notes,
                progress=done / len(folds),
            )
