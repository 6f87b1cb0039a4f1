"""A linear model fitted by the log loss or by Huber's."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Data
from engine.messages import InputError, Note, warning
from engine.models.linear.fit import LinearFit
from engine.models.linear.least_squares import row_space
from engine.models.linear.newton import RUNAWAY, IterativeProblem, Solution
from engine.models.linear.params import LinearParams
from engine.models.linear.solvers import penalty_of

SEPARABLE = warning(
    "separable",
    "The terms separate the classes, for all rows or for some, so larger weights would always fit better. "
    "These were stopped short, and the probabilities are too sure. Set --lambda.",
)


class IterativeFit(LinearFit):
    """Its weights are those of least squares on its own linear predictor, so they convert to units in the same way."""

    def __init__(self, model: LinearParams, data: Data, known: tuple[Floats, Floats] | None = None) -> None:
        """The best weights, and their linear predictor, may be `known` already."""
        problem = IterativeProblem(model, data)
        (best,) = [problem.adopted(*known)] if known else problem.solutions([model.solved_directly()])
        found = best if model.solver == "direct" else problem.descended(model, best.loss)
        if not np.isfinite(found.basis_coef).all():
            raise InputError(f"Descent diverges at --rate {model.rate:g}. Lower it.")
        super().__init__(model, problem.system.fitted_by(found.basis_coef), weights=found.weights)
        self.is_logistic = model.objective(data) == "log"
        self._is_separable = self.is_logistic and best.last_move > RUNAWAY

        def height(solution: Solution) -> float:
            penalty = 0 if solution.weights is None else model.lam * float(penalty_of(solution.weights, model.l1_ratio))
            return best.loss.total(solution.basis_coef @ problem.columns) + penalty

        start = best.loss.total(np.zeros(data.rows))
        self._is_unsettled = found is not best and not height(found) - height(best) <= 1e-9 * start
        fitted = known[1] if known else found.basis_coef @ problem.columns
        self._pulls, curvatures = found.loss.derivatives(fitted)
        if not self.is_logistic:
            curvatures = 1.0 * (curvatures == 1)  # Past the threshold, Huber's loss is straight.
        self._mean_curvature, self._curved = float(curvatures.mean()), problem.reweighted(curvatures, 0 * fitted)

    def _covariance_root(self, spare: int) -> Floats | None:
        if self.is_logistic:
            directions = row_space(self._curved, self._curved.size).directions
            return None if self._is_separable else self._curved.over_columns(directions)
        # Huber's asymptotic covariance, with his correction for small samples.
        inside, rows = self._mean_curvature, len(self._pulls)
        correction = 1 + (1 - spare / rows) * (1 - inside) / inside
        return np.asarray(self._error_directions * correction * np.sqrt(self._pulls @ self._pulls / spare) / inside)

    @cached_property
    def degrees_of_freedom(self) -> float:
        return self._freedom_in(self._curved if self.model.lam else self._system)

    def _notes(self) -> Iterator[Note]:
        yield from super()._notes()
        if self._is_separable:
            yield SEPARABLE
