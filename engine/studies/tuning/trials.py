"""The rows that judge every candidate, and the candidates' predictions for them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.dataset import Data
from engine.data.folds import Fold
from engine.metrics import ErrorSummary, Metric
from engine.models.base import Model
from engine.models.ensembles.blend import Blend
from engine.studies.cross_validation import HOLDOUT_PARTS, clustered_error, standard_error

TIME_BLOCKS = 15
FEWEST_SPANS = 3


@dataclass(frozen=True, eq=False)
class Jury:
    """The held-out rows of some folds, put end to end."""

    data: Data
    folds: Sequence[Fold]
    metric: Metric

    @cached_property
    def rows(self) -> Ints:
        return np.concatenate([fold.test for fold in self.folds])

    @cached_property
    def y(self) -> Floats:
        return self.data.y[self.rows]

    @cached_property
    def units(self) -> Ints:
        """Rows that err together share a number: those of one group, or of one stretch of time."""
        if (keys := self.data.times if self.data.groups is None else self.data.groups) is None:
            return np.arange(len(self.rows))
        ranks = np.unique(keys[self.rows], return_inverse=True)[1]
        count = int(ranks.max()) + 1
        return ranks if self.data.times is None else ranks * min(TIME_BLOCKS, count) // count

    @cached_property
    def spans(self) -> Ints | None:
        """Going forward through several folds, each row's. A model that extrapolates wins or loses a whole span."""
        if self.data.times is None or len(self.folds) < FEWEST_SPANS:
            return None
        return np.repeat(np.arange(len(self.folds)), [len(fold.test) for fold in self.folds])

    @cached_property
    def reach(self) -> Floats:
        """For each row, the bounds of a blend that its fold trains: the lower, then the upper."""
        bounds = np.array([Blend.reach(self.data, fold.train) for fold in self.folds])
        return np.repeat(bounds, [len(fold.test) for fold in self.folds], axis=0).T

    def losses(self, predictions: Floats) -> Floats:
        """For the first rows, or all. A prediction that failed loses without limit."""
        losses = self.metric.of(predictions, self.y[: predictions.shape[-1]])
        return np.where(np.isnan(losses), math.inf, losses)

    def summary(self, predictions: Floats) -> ErrorSummary:
        return ErrorSummary.of(predictions, self.y, bool(self.data.classes))

    def standard_error(self, values: Floats, counted: Ints | slice = slice(None), units: Ints | None = None) -> float:
        """Of the mean of some rows' values. Each unit counts once."""
        return clustered_error(values[counted], (self.units if units is None else units)[counted])

    def fold_se(self, losses: Floats) -> float:
        """As `fit` reports it: from the folds' errors, or from slices of a single holdout set."""
        ends = np.cumsum([len(fold.test) for fold in self.folds])[:-1]
        parts = np.split(losses, ends) if len(ends) else np.array_split(losses, min(len(losses), HOLDOUT_PARTS))
        with np.errstate(over="ignore"):
            return standard_error(np.array([part.mean() for part in parts]))


@dataclass(frozen=True, eq=False)
class Trial:
    """Settings of one family that were scored together."""

    kind: str
    """The row of the table that they compete for."""
    rank: float
    """Lower is simpler."""
    models: Sequence[Model]
    predictions: Floats
    """Out of fold, a row for each model."""
    losses: Floats
    errors: Floats

    @property
    def error(self) -> float:
        return float(self.errors.min())

    @property
    def model(self) -> Model:
        """The best."""
        return self.models[first_lowest(self.errors)]

    @property
    def best_losses(self) -> Floats:
        return np.asarray(self.losses[first_lowest(self.errors)])

    def within(self, bar: float) -> Self:
        """Only the settings whose error is no higher."""
        kept = np.flatnonzero(self.errors <= bar)
        arrays = (array[kept] for array in (self.predictions, self.losses, self.errors))
        return type(self)(self.kind, self.rank, [self.models[place] for place in kept.tolist()], *arrays)


def first_lowest(errors: Floats) -> int:
    """Errors that differ only by rounding are equal."""
    return int(np.argmax(errors / (1 + 1e-9) <= errors.min()))
