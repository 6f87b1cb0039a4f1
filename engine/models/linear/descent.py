"""Gradient descent from zero on the objective over N."""

from collections.abc import Sequence

import numpy as np

from engine import limits, work
from engine.arrays import Floats
from engine.models.linear.losses import Loss
from engine.models.linear.params import LinearParams
from engine.models.linear.ridge import spectrum
from engine.models.linear.system import System
from engine.models.linear.triangular import reciprocal, times

CELLS_TO_SETTLE = 10**9
CELLS_PER_CALL = 5 * 10**7
CALL_CELLS = 50_000
"""What the calls of a step taken in Python cost."""
LARGE = 500


def _by_gram(terms: Floats, target: Floats) -> tuple[Floats, Floats, Floats]:
    """As `spectrum`, several times sooner. It blurs only directions so flat that no descent gets anywhere in them."""
    squares, left = np.linalg.eigh(terms @ terms.mT)
    squares, left = squares[:, ::-1], left.mT[:, ::-1].copy()
    singular = np.sqrt(squares * (squares > 1e-14 * squares[:, :1]))
    return singular, left @ terms * reciprocal(singular)[..., None], times(left, target)


class GradientDescent:
    """The objective of a stack of fits, as descent meets it."""

    def __init__(self, system: System, size: int, lam: float, l1_ratio: float) -> None:
        self.terms, self.target = system.leading(size)
        self.rows, self.l1, self.l2 = system.rows, lam * l1_ratio, lam * (1 - l1_ratio)
        self.singular, self.right, self.values = (_by_gram if size > LARGE else spectrum)(self.terms, self.target)
        steepest = (self.singular.max(axis=1, initial=0) ** 2 + self.l2) / self.rows
        self.limit: Floats = np.divide(2, steepest, out=np.full_like(steepest, np.inf), where=steepest > 1e-300)
        """The largest stable rate: 2 over the largest curvature."""

    def rates(self, rate: float | None) -> Floats:
        """Half the limit is the fastest rate that never overshoots."""
        return np.where(np.isinf(self.limit), 1, self.limit / 2) if rate is None else np.full(len(self.rows), rate)

    def walk(self, rate: float | None, steps: Sequence[int | None]) -> Floats:
        """Weights of shape (fits, steps, size). None is as many steps as settling takes, within bounds."""
        size = self.terms.shape[2]
        most = min(limits.STEPS, CELLS_TO_SETTLE // (size + 8) ** 2) if self.l1 else limits.STEPS
        counts = [most if count is None else count for count in steps]
        with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
            strides = self.rates(rate) / self.rows
            return self._thresholded(strides, counts) if self.l1 else self._decayed(strides, counts)

    def _decayed(self, strides: Floats, counts: list[int]) -> Floats:
        """Along each singular vector, every step closes the same share of the gap to the optimum."""
        curvatures = self.singular**2 + self.l2
        fraction, steps = (strides[:, None] * curvatures)[:, None], np.array(counts)[:, None]
        closed = np.where(fraction < 1, -np.expm1(steps * np.log1p(-fraction)), 1 - (1 - fraction) ** steps)
        return np.asarray((closed * (self.singular * self.values * reciprocal(curvatures))[:, None]) @ self.right)

    def _thresholded(self, strides: Floats, counts: list[int]) -> Floats:
        from engine.models.linear.kernels import iterate

        size = self.terms.shape[2]
        path, per_call = np.zeros((len(strides), len(counts), size)), 1 + CELLS_PER_CALL // (size + 8) ** 2
        for fit, (terms, cross) in enumerate(zip(self.terms, times(self.terms.mT, self.target), strict=True)):
            stride = strides[fit]
            update = (1 - stride * self.l2) * np.eye(size) - stride * (terms.T @ terms)
            weights, taken, at_rest = np.zeros(size), 0, False
            for place in np.argsort(counts):
                while taken < counts[place] and not at_rest:
                    work.checkpoint()
                    steps = min(per_call, counts[place] - taken)
                    at_rest = iterate(update, stride * cross, stride * self.l1, steps, weights, np.empty(size))
                    taken += steps
                path[fit, place] = weights
        return path


def descend_on_rows(system: System, model: LinearParams, loss: Loss, columns: Floats) -> Floats:
    """For a loss that no factor can sum up. `columns` are the terms, after a constant of length 1 if that is free."""
    free, rows = int(system.design.centred), int(system.rows[0])
    stride = GradientDescent(system, system.size, model.lam, model.l1_ratio).rates(model.rate)[0] / rows
    # As with squared error, a free intercept does not wait for the rate: it takes the longest step that is safe.
    strides, penalised = np.full(len(columns), stride), np.arange(len(columns)) >= free
    strides[:free] = 1 / loss.steepest
    cut, decay = (model.lam * share * strides * penalised for share in (model.l1_ratio, 1 - model.l1_ratio))
    point = np.zeros(len(columns))
    with np.errstate(over="ignore", invalid="ignore"):
        for _ in range(1 + CELLS_TO_SETTLE // (columns.size + CALL_CELLS) if model.steps is None else model.steps):
            work.checkpoint()
            moved = point * (1 - decay) + strides * (columns @ loss.derivatives(point @ columns)[0])
            point, before = moved - moved.clip(-cut, cut), point
            if not np.abs(point - before).sum() > 1e-12 * np.abs(point).sum():
                break
    return point
