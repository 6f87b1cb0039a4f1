"""Newton's method on a large design, whose Hessian is never formed."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import count, islice

import numpy as np

from engine import work
from engine.arrays import Floats
from engine.models.linear.losses import Loss
from engine.models.linear.newton import minimise
from engine.models.linear.solvers import penalty_of
from engine.models.linear.terms import IllConditioned, Terms
from engine.models.linear.triangular import reciprocal

LOOSEST, TIGHTEST = 1e-3, 1e-12
"""The share of a step's gain that conjugate gradients may leave. It shrinks as the optimum nears."""


def minimised(terms: Terms, loss: Loss, lams: Floats, l1_ratio: float) -> Iterator[tuple[Floats, float]]:
    """For each λ in turn: the mean linear predictor and then the weights, and the largest change in the last step."""
    if len(lams) == 1 and lams[0] and not l1_ratio and terms.rotation_steps:
        with suppress(IllConditioned):
            unrotated = _Coordinates(terms, lams[0], 0, loss.tolerance, iter(range(terms.rotation_steps)))
            point, _, last_move = minimise(loss, unrotated, np.zeros(1 + len(terms.scales)))
            yield point, last_move
            return
    rotated, back = (terms, np.copy) if l1_ratio else terms.rotated(lams[-1])
    point = np.zeros(1 + len(rotated.scales))
    for lam in lams.tolist():
        point, _, last_move = minimise(loss, _Coordinates(rotated, lam, l1_ratio, loss.tolerance, count()), point)
        yield np.append(point[0], back(point[1:])), last_move


@dataclass(frozen=True, eq=False)
class _Coordinates:
    terms: Terms
    lam: float
    l1_ratio: float
    tolerance: float
    allowance: Iterator[int]
    """An item for each step of conjugate gradients that may still be taken."""

    def fitted(self, point: Floats) -> Floats:
        return np.asarray(point[0] + self.terms.fitted(point[1:]))

    def penalty(self, point: Floats) -> float:
        return self.lam * float(penalty_of(point[1:], self.l1_ratio))

    def step(self, point: Floats, pulls: Floats, curvatures: Floats) -> Floats:
        terms, weights, shares = self.terms, point[1:], curvatures / curvatures.sum()
        if self.l1_ratio:
            target = self.fitted(point) + pulls / curvatures
            move = terms.lasso(np.array([self.lam]), self.l1_ratio, target, curvatures, weights)[0] - weights
        else:
            move = self._solved(terms.slopes(pulls - shares * pulls.sum()) - self.lam * weights, curvatures, shares)
        return np.append(pulls.sum() / curvatures.sum() - shares @ terms.fitted(move), move)

    def _solved(self, left: Floats, curvatures: Floats, shares: Floats) -> Floats:
        """The Hessian's inverse times these slopes, by conjugate gradients scaled by its diagonal."""
        terms, scales = self.terms, reciprocal(self.terms.squares(curvatures) + self.lam)
        move, direction = np.zeros_like(left), left * scales
        gain = first = float(left @ direction)
        # Huber's threshold settles only linearly, so solving one step closely gains nothing.
        share = np.clip(1e-10 * first / self.tolerance, TIGHTEST, LOOSEST) if self.tolerance > 0 else LOOSEST
        for _ in islice(self.allowance, 2 * min(len(left), terms.rows) + 100):
            if gain <= share * first:
                return move
            work.checkpoint()
            moved = terms.fitted(direction)
            bend = terms.slopes(curvatures * (moved - shares @ moved)) + self.lam * direction
            if not (curvature := direction @ bend) > 0:
                break
            move += gain / curvature * direction
            left -= gain / curvature * bend
            before, gain = gain, float(left @ (scaled := left * scales))
            direction = scaled + gain / before * direction
        raise IllConditioned
