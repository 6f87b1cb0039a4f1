"""Training, held-out and test errors of several models on the same folds."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine import limits
from engine.arrays import Floats, Ints
from engine.data.dataset import Data
from engine.data.folds import Folds, Scheme, Trial, make_folds, no_folds
from engine.losses import Loss
from engine.models.base import Model, Scores
from engine.studies.results import Pace, Result
from engine.studies.sweep import Case

HOLDOUT_PARTS = 20
KEPT_PARTS = 2_000


@dataclass(frozen=True, eq=False, kw_only=True)
class Errors(Result):
    """Mean losses, one for each model; NaN where a figure does not apply or is not known yet."""

    train: Floats
    cv: Floats
    cv_se: Floats
    test: Floats
    oob: Floats
    parts: Floats
    """A row for each fold, or for each slice of a holdout set: what paired comparisons rest on."""


def folds_for(data: Data, cv: Scheme, seed: int) -> Folds:
    """As `make_folds`, except that a single row is not an error unless validation was asked for."""
    return no_folds(data) if cv is None and data.rows < 2 else make_folds(data, cv, seed)


def check(case: Case, folds: Folds) -> None:
    for model in case.models:
        model.check(case.data, max(1, round(case.share * folds.fewest_training_rows)))
        if not (folds.leaves_one_out and case.share == 1 and model.leaves_one_out_at_once(case.data)):
            limits.require(len(folds), limits.REFITS, "refits, one a fold,", "Use fewer folds, such as --cv 10.")


def validate(case: Case, folds: Folds, loss: Loss, seed: int) -> Iterator[Errors]:
    check(case, folds)
    tally, pace = _Tally(len(case.models), _part_sizes(folds)), Pace()
    for scores in _scores(case, folds, loss, seed):
        tally.add(scores)
        if pace.due(tally.progress):
            yield tally.errors()
    yield tally.errors(1.0)


def _part_sizes(folds: Folds) -> Ints:
    if len(folds) != 1:
        return folds.held_out
    rows = int(folds.held_out[0])
    return np.array([len(part) for part in np.array_split(np.arange(rows), min(rows, HOLDOUT_PARTS))])


def _scores(case: Case, folds: Folds, loss: Loss, seed: int) -> Iterator[Scores]:
    family, data = type(case.models[0]), case.data
    if case.share == 1 and len(folds) != 1:
        yield from family.score_sweep(case.models, data, folds, loss)
        return
    used = data if case.share == 1 else data.take(case.thinned(np.arange(data.rows), seed))
    yield from family.score_sweep(case.models, used, no_folds(used), loss)
    trials = [Trial(case.thinned(fold.train, seed), fold.test) for fold in folds]
    for trial, predictions in zip(trials, family.predict_sweep(case.models, data, trials), strict=True):
        # One holdout set has no folds to take a spread from, so its slices stand in for them.
        slices = min(len(trial.test), HOLDOUT_PARTS) if len(folds) == 1 else 1
        losses = np.array_split(loss.of(predictions, data.y[trial.test]), slices, axis=1)
        yield Scores(folds=np.array([part.mean(axis=1) for part in losses]))


class _Tally:
    """Running sums, since leave-one-out on a large table has too many folds to keep."""

    def __init__(self, models: int, sizes: Ints) -> None:
        self.sizes, self.done = sizes, 0
        self.whole = {name: np.full(models, np.nan) for name in ("train", "test", "oob")}
        self.pooled, self.origin, self.gaps, self.squares = np.zeros((4, models))
        self.parts = np.empty((0, models))

    @property
    def progress(self) -> float:
        return (self.done + int(not np.isnan(self.whole["train"]).all())) / (len(self.sizes) + 1)

    def add(self, scores: Scores) -> None:
        self.whole |= {name: found for name in self.whole if (found := getattr(scores, name)) is not None}
        if (errors := scores.folds) is None:
            return
        if not self.done:
            self.origin = errors[0].copy()
        with np.errstate(over="ignore", invalid="ignore"):
            gaps = errors - self.origin
            self.pooled = self.pooled + self.sizes[self.done : self.done + len(errors)].astype(float) @ errors
            self.gaps = self.gaps + gaps.sum(axis=0)
            self.squares = self.squares + np.einsum("ij,ij->j", gaps, gaps)
        self.parts = np.concatenate([self.parts, errors[: KEPT_PARTS - len(self.parts)]])
        self.done += len(errors)

    def errors(self, progress: float | None = None) -> Errors:
        count = np.float64(self.done)
        with np.errstate(all="ignore"):
            spread = np.maximum(self.squares - self.gaps**2 / count, 0) / (count - 1)
            cv, cv_se = self.pooled / self.sizes[: self.done].sum(), np.sqrt(spread / count)
        train, test, oob = self.whole.values()
        progress = progress or self.progress
        return Errors(train=train, cv=cv, cv_se=cv_se, test=test, oob=oob, parts=self.parts, progress=progress)
