"""Cross-validation in one pass through the rows: each fold is factored once, and factors stack into training sets.

All folds use the columns of one basis. That leaks nothing, because any basis spans the same polynomials, and each
training set standardises its terms from its own factor. Rows with a missing value are the exception, since what fills
them differs from fold to fold, so those are factored again for each.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate

import numpy as np

from engine import work
from engine.arrays import Floats, Ints
from engine.data.folds import Folds
from engine.features.basis import Basis, stand_ins
from engine.metrics import Loss
from engine.models.base import Scores
from engine.models.linear.factoring import basis_of, factors_of, is_small
from engine.models.linear.model_group import Sweep, training_sizes
from engine.models.linear.predictor import Solved
from engine.models.linear.solvers import solve
from engine.models.linear.system import System
from engine.models.linear.triangular import merged

HELD_CELLS = 10**7


def can_share(sweep: Sweep, folds: Folds) -> bool:
    """Bumps and splines move with the training rows, and merging factors pays only when there are many rows."""
    layout, rows = sweep.layout, sweep.data.rows
    if layout.basis != "poly" or is_small(layout, rows) or rows < 8 * layout.width:
        return False
    return len(folds) <= 10 or len(folds) * layout.width**2 <= HELD_CELLS


def _joined(first: Floats, second: Floats) -> Floats:
    work.checkpoint()
    return merged(first, second) if len(first) else second


class SharedFolds:
    """Part 0 is the rows that always train, and part k + 1 is fold k."""

    def __init__(self, sweep: Sweep, folds: Folds, loss: Loss) -> None:
        self.sweep, self.folds, self.loss = sweep, folds, loss
        layout, data = sweep.layout, sweep.data
        self.basis = basis_of(layout, data.X, sweep.gaps)
        self.shift = data.y.mean(keepdims=True)
        parts = len(folds) + 1
        self.has_gap = np.zeros(data.rows, dtype=np.bool_)
        for place in np.flatnonzero(sweep.gaps):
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
        sweep, data = self.sweep, self.sweep.data
        if not part:
            return sweep.whole_scores(self.whole, Solved(self.basis, solve(self.whole, sweep.models)), self.loss)

        system = self._training(part)
        shared = self._suits(system)
        solved = (
            Solved(system.basis, solve(system, sweep.models)) if shared else sweep.fitted([self.folds[part - 1].train])
        )
        total = solved.total_loss(data, self.gapped[part], self.loss)
        if shared and self.loss is Loss.SQUARED:
            total += system.squared_errors(solved.loadings[0], self.factors[part])
        else:
            total += solved.total_loss(data, self.complete[part], self.loss)
        return Scores(folds=total[None] / self.folds.held_out[part - 1])

    def _training(self, part: int) -> System:
        sweep, basis, gapped = self.sweep, self.basis, np.empty(0, dtype=np.int64)
        if sweep.gaps.any():
            rows = self.folds[part - 1].train
            fills, shares = stand_ins(sweep.layout, sweep.data.X, [rows], sweep.gaps)
            basis, gapped = replace(basis, fills=fills, shares=shares), rows[self.has_gap[rows]]
        factors = [self.up_to[part - 1], *self.onward[part - 1 : part]]
        return self._system(basis, factors, gapped, self.training_rows[part - 1])

    def _system(self, basis: Basis, factors: list[Floats], gapped: Ints, rows: int) -> System:
        filled = factors_of(basis, self.shift, self.sweep.data, [gapped])
        return System(basis, merged(*factors, *filled)[None], np.array([rows]), self.shift)

    def _suits(self, training: System) -> bool:
        """Whether every column that adds something over all the rows still does so over these.

        If not, these rows lack a level, an outlier or a stretch of time, and need a basis of their own.
        """
        whole = self.whole
        added, kept = (np.abs(system.factor[0].diagonal()[:-1]) / np.sqrt(system.rows) for system in (whole, training))
        real = added > (whole.rounding * whole.column_lengths)[0] / np.sqrt(whole.rows)
        same_levels = np.array_equal(training.basis.shares > 0, whole.basis.shares > 0)
        return same_levels and bool((kept >= added / 100)[real].all())
