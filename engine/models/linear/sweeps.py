"""Cross-validating many linear models at once, by the quickest of three exact methods.

- Leave-one-out for least squares and ridge needs one fit: a row's error is its residual over 1 − its leverage.
- On many rows each fold is factored once, and the factors stack into training sets. All folds then use the columns of
  one basis. That leaks nothing, because any basis spans the same polynomials, and each training set standardises its
  terms from its own factor. Rows with a missing value are factored again for each fold, since their filling differs.
- Otherwise each training set is fitted from its own rows.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

import numpy as np

from engine import work
from engine.arrays import Floats, Ints
from engine.data.dataset import Data
from engine.data.folds import Fold, Folds
from engine.features.basis import Basis, gaps_in, stand_ins
from engine.features.missing import indicated_columns
from engine.metrics import MSE, Metric
from engine.models.base import Scores
from engine.models.linear.factoring import basis_of, factors_of, is_small
from engine.models.linear.leave_one_out import leave_one_out
from engine.models.linear.model_group import ModelGroup, training_sizes
from engine.models.linear.params import LinearParams
from engine.models.linear.predictor import FittedStack
from engine.models.linear.shortcuts import has_shortcut
from engine.models.linear.solvers import grouped, solve
from engine.models.linear.system import System
from engine.models.linear.triangular import merged

HELD_CELLS = 10**7


def can_share(group: ModelGroup, folds: Folds) -> bool:
    """Bumps and splines move with the training rows, and merging factors pays only when there are many rows."""
    design, rows = group.design, group.data.rows
    if (
        design.basis != "poly"
        or design.is_sparse
        or has_shortcut(design, rows, True)
        or is_small(design, rows)
        or rows < 8 * design.width
    ):
        return False
    return len(folds) <= 10 or len(folds) * design.width**2 <= HELD_CELLS


def _joined(first: Floats, second: Floats) -> Floats:
    work.checkpoint()
    return merged(first, second) if len(first) else second


class SharedFolds:
    """Part 0 is the rows that always train, and part k + 1 is fold k."""

    def __init__(self, group: ModelGroup, folds: Folds, metric: Metric) -> None:
        self.group, self.folds, self.metric = group, folds, metric
        design, data = group.design, group.data
        self.basis = basis_of(design, data.X, group.gaps)
        self.shift = data.y.mean(keepdims=True)
        parts = len(folds) + 1
        self.has_gap = np.zeros(data.rows, dtype=np.bool_)
        for place in np.flatnonzero(group.gaps):
            self.has_gap |= np.isnan(data.X[:, place])
        # Small integers sort in linear time.
        keys = (folds.of_row + 1).astype(np.min_scalar_type(2 * parts))
        keys[self.has_gap] += parts
        work.checkpoint()
        groups = np.split(np.argsort(keys, kind="stable"), np.bincount(keys, minlength=2 * parts).cumsum()[:-1])
        self.complete, self.gapped = groups[:parts], groups[parts:]
        self.factors = factors_of(self.basis, self.shift, data, self.complete, report=True)
        chains = self.factors, [] if folds.forward else self.factors[:1:-1]
        self.up_to, backward = work.parallel_map(lambda chain: list(accumulate(chain, _joined)), chains)
        self.onward = backward[::-1]
        self.whole = self._system(self.basis, [self.up_to[-1]], np.flatnonzero(self.has_gap), data.rows)
        self.training_rows = training_sizes(folds)

    def scores(self) -> Iterator[Scores]:
        return work.parallel_map(self._score, range(len(self.folds) + 1))

    def _score(self, part: int) -> Scores:
        group, data = self.group, self.group.data
        if not part:
            return group.whole_scores(self.whole, FittedStack(self.basis, solve(self.whole, group.models)), self.metric)

        system = self._training(part)
        shared = self._suits(system)
        solved = (
            FittedStack(system.basis, solve(system, group.models))
            if shared
            else group.fitted([self.folds[part - 1].train])
        )
        total = solved.total_loss(data, self.gapped[part], self.metric)
        if shared and self.metric is MSE:
            total += system.squared_errors(solved.basis_coef[0], self.factors[part])
        else:
            total += solved.total_loss(data, self.complete[part], self.metric)
        return Scores(folds=total[None] / self.folds.held_out[part - 1])

    def _training(self, part: int) -> System:
        group, basis, gapped = self.group, self.basis, np.empty(0, dtype=np.int64)
        if group.gaps.any():
            rows = self.folds[part - 1].train
            fills, frequencies = stand_ins(group.design, group.data.X, [rows], group.gaps)
            basis, gapped = replace(basis, fills=fills, frequencies=frequencies), rows[self.has_gap[rows]]
        factors = [self.up_to[part - 1], *self.onward[part - 1 : part]]
        return self._system(basis, factors, gapped, self.training_rows[part - 1])

    def _system(self, basis: Basis, factors: list[Floats], gapped: Ints, rows: int) -> System:
        filled = factors_of(basis, self.shift, self.group.data, [gapped])
        return System(basis, merged(*factors, *filled)[None], np.array([rows]), self.shift)

    def _suits(self, training: System) -> bool:
        """Whether every column that adds something over all the rows still does so over these.

        If not, these rows lack a level, an outlier or a stretch of time, and need a basis of their own.
        """
        whole = self.whole
        added, kept = (np.abs(system.factor[0].diagonal()[:-1]) / np.sqrt(system.rows) for system in (whole, training))
        real = added > (whole.rounding * whole.column_lengths)[0] / np.sqrt(whole.rows)
        same_levels = np.array_equal(training.basis.frequencies > 0, whole.basis.frequencies > 0)
        return same_levels and bool((kept >= added / 100)[real].all())


def predict_sweep(models: Sequence[LinearParams], data: Data, folds: Sequence[Fold]) -> Iterator[Floats]:
    sweeps, order = _split(models, data, False)
    for parts in zip(*(group.predictions(folds) for group in sweeps), strict=True):
        yield parts[0] if len(parts) == 1 else np.vstack(parts)[order]


def score_sweep(models: Sequence[LinearParams], data: Data, folds: Folds, metric: Metric) -> Iterator[Scores]:
    def scores(group: ModelGroup) -> Iterator[Scores]:
        if folds.leaves_one_out and group.models[0].leaves_one_out_at_once(data):
            return leave_one_out(group, metric)
        return SharedFolds(group, folds, metric).scores() if can_share(group, folds) else group.scores(folds, metric)

    sweeps, order = _split(models, data, folds.leaves_one_out)
    if len(sweeps) == 1:
        yield from scores(sweeps[0])
        return
    groups = [list(scores(group)) for group in sweeps]

    def joined(field: str) -> Floats | None:
        parts = [[part for piece in pieces if (part := getattr(piece, field)) is not None] for pieces in groups]
        return np.hstack([np.concatenate(part) for part in parts])[..., order] if parts and parts[0] else None

    yield Scores(joined("folds"), joined("train"), joined("test"))


def _split(models: Sequence[LinearParams], data: Data, leaving_one_out: bool) -> tuple[list[ModelGroup], list[int]]:
    """The groups, and where each model is when they are put end to end."""

    def kind(model: LinearParams) -> Hashable:
        at_once = leaving_one_out and model.leaves_one_out_at_once(data)
        shape = model.interactions if model.basis == "poly" else model.degree
        return model.basis, shape, model.intercept, model.textbook, at_once

    gaps = gaps_in(data.X) if data.test is None else gaps_in(data.X, data.test.X)
    # A resample can repeat its few gaps many times, so any gap gets a column. Each fit decides whether to use it.
    indicated = indicated_columns(data.X, data.features, 1) if gaps.any() else ()
    sweeps, order = [], []
    for places in grouped(models, kind).values():
        alike = [models[place] for place in places]
        sweeps.append(
            ModelGroup(max(alike, key=lambda model: model.degree).design(data.features, indicated), alike, data, gaps)
        )
        order += places
    return sweeps, np.argsort(order).tolist()
