"""Minimising a penalised loss by iteratively reweighted least squares, which for the log loss is Newton's method."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

import numpy as np

from engine import limits, work
from engine.arrays import Floats
from engine.data.dataset import Data
from engine.models.linear.descent import descend_on_rows
from engine.models.linear.factoring import factor_of_columns, gram_of, require_room, sparse_factor
from engine.models.linear.lasso import lasso
from engine.models.linear.least_squares import row_space
from engine.models.linear.losses import LOSSES, Loss
from engine.models.linear.params import LinearParams
from engine.models.linear.ridge import inverses
from engine.models.linear.solvers import grouped, penalised_weights, penalty_of, solve
from engine.models.linear.system import System

MOST_STEPS = 200
MOST_HALVINGS = 40
RUNAWAY = 0.1
"""A last step that gains nothing, yet moves some row's log-odds this far, is on its way to infinity."""


@dataclass(frozen=True, eq=False)
class Solution:
    basis_coef: Floats
    weights: Floats | None
    """None without a penalty, where they follow from the basis coefficients."""
    loss: Loss
    last_move: float = 0.0
    """The most that the last step changed any row's linear predictor."""


class _Coordinates(Protocol):
    def fitted(self, point: Floats) -> Floats: ...

    def penalty(self, point: Floats) -> float: ...

    def step(self, point: Floats, pulls: Floats, curvatures: Floats) -> Floats:
        """To the minimum of the penalty plus the loss's quadratic approximation."""


@dataclass(eq=False)
class _Smooth:
    """With the penalty ½ pointᵀ · stiffness · point, or none. The columns are orthogonal, which keeps the digits."""

    columns: Floats
    stiffness: Floats
    drift: float
    """The share by which any row's curvature may change before the Hessian is formed again."""
    _curvatures: Floats | float = 0.0
    _hessian: Floats = field(init=False)

    def fitted(self, point: Floats) -> Floats:
        return point @ self.columns

    def penalty(self, point: Floats) -> float:
        return float(point @ self.stiffness @ point) / 2

    def step(self, point: Floats, pulls: Floats, curvatures: Floats) -> Floats:
        if not self.drift or np.abs(self._curvatures / curvatures - 1).max() > self.drift:
            self._curvatures, self._hessian = curvatures, gram_of(self.columns, curvatures) + self.stiffness
        slopes = self.columns @ pulls - self.stiffness @ point
        return np.asarray(np.linalg.solve(self._hessian, slopes), dtype=np.float64)


@dataclass(frozen=True, eq=False)
class _Sparse:
    """With some L1 penalty. A point is the basis coefficients, followed by the weights."""

    problem: "IterativeProblem"
    model: LinearParams

    def fitted(self, point: Floats) -> Floats:
        return np.asarray(point[: len(self.problem.columns)] @ self.problem.columns)

    def penalty(self, point: Floats) -> float:
        return self.model.lam * float(penalty_of(point[len(self.problem.columns) :], self.model.l1_ratio))

    def step(self, point: Floats, pulls: Floats, curvatures: Floats) -> Floats:
        system = self.problem.reweighted(curvatures, self.fitted(point) + pulls / curvatures)
        weights = lasso(system, system.size, self.model.l1_ratio, np.array([self.model.lam]))
        basis_coef = system.with_constant(system.basis_coef(weights))
        return np.asarray(np.concatenate([basis_coef, weights], axis=-1)[0, 0] - point)


def minimise(loss: Loss, coordinates: _Coordinates, point: Floats) -> tuple[Floats, Loss, float]:
    """The best point, the loss at its final scale, and the largest change in the last step."""
    fitted = coordinates.fitted(point)
    height = loss.total(fitted) + coordinates.penalty(point)
    for _ in range(MOST_STEPS):
        work.checkpoint()
        pulls, curvatures = loss.derivatives(fitted)
        step = coordinates.step(point, pulls, curvatures)
        move = coordinates.fitted(step)
        if curvatures @ move**2 <= loss.tolerance:
            point = point + step
            break
        ceiling, overshot = (1 + 1e-12) * height, False
        for _ in range(MOST_HALVINGS):
            if (height := loss.total(fitted + move) + coordinates.penalty(point + step)) <= ceiling:
                break
            step, move, overshot = step / 2, move / 2, True
        point, fitted = point + step, fitted + move
        if (rescaled := loss.rescaled(fitted, overshot)) is not loss:
            loss, height = rescaled, rescaled.total(fitted) + coordinates.penalty(point)
    return point, loss, float(np.abs(move).max())


class IterativeProblem:
    """One training set, for models that differ only in their penalty or solver. It holds every row's columns."""

    def __init__(self, model: LinearParams, data: Data) -> None:
        self.system, self._loss, self._X = model.system(data), LOSSES[model.objective(data)](data.y), data.X

    @cached_property
    def columns(self) -> Floats:
        cells = len(self._X) * self.system.design.width
        limits.require(cells, limits.CELLS, "cells (rows × terms)", "Use fewer terms, or squared error.")
        require_room(self.system.design.width, 3 * len(self._X))
        return np.asarray(self.system.basis.expand(self._X[None])[0])

    def reweighted(self, curvatures: Floats, target: Floats) -> System:
        basis = self.system.basis
        factor = sparse_factor(basis, self._X, target, curvatures) if basis.design.is_sparse else None
        if factor is None:
            factor = factor_of_columns(np.vstack([self.columns, target]), curvatures)
        return self.system.with_factor(factor)

    def adopted(self, weights: Floats, fitted: Floats) -> Solution:
        """One that was found in another way, with a free intercept."""
        basis_coef = self.system.with_constant(self.system.basis_coef(weights[None, None]), shifted=False)[0, 0]
        basis_coef[0] += fitted.mean()
        return Solution(basis_coef, weights, self._loss.rescaled(fitted))

    def solutions(self, models: Sequence[LinearParams]) -> list[Solution]:
        found: dict[int, Solution] = {}
        for places in grouped(models, lambda model: model.l1_ratio if model.lam else None).values():
            # Each λ starts from the answer for the next larger one.
            places.sort(key=lambda place: -models[place].lam)
            alike = [models[place] for place in places]
            is_penalised = alike[0].lam and self.system.size
            path = self._plain if not is_penalised else self._lasso if alike[0].l1_ratio else self._ridge
            found |= zip(places, path(alike), strict=True)
        return [
            found[place] if model.solver == "direct" else self.descended(model, found[place].loss)
            for place, model in enumerate(models)
        ]

    def weights_of(self, model: LinearParams, found: Solution) -> Floats:
        if found.weights is not None:
            return found.weights
        return np.asarray(penalised_weights(self.system.fitted_by(found.basis_coef), [model])[0])

    def _plain(self, models: Sequence[LinearParams]) -> Iterator[Solution]:
        space = row_space(self.system, self.system.size)
        axes = self.system.over_columns(space.directions)
        coordinates = _Smooth(axes @ self.columns, np.zeros((len(axes), len(axes))), self._loss.drift)
        point, loss, last_move = minimise(self._loss, coordinates, np.zeros(len(axes)))
        basis_coef = point @ axes
        if not space.complete:  # Of all that make these predictions, take the smallest weights.
            basis_coef = solve(self.system.fitted_by(basis_coef), [models[0].solved_directly()])[0, 0]
        return (Solution(basis_coef, None, loss, last_move) for _ in models)

    def _ridge(self, models: Sequence[LinearParams]) -> Iterator[Solution]:
        system, free = self.system, int(self.system.design.centred)
        lams = np.array([model.lam for model in models])
        for places, directions, _ in inverses(system.leading(system.size)[0][0], lams):
            axes = system.over_columns(system.basis_coef(directions.T[None]).mT)
            columns, stiffness = axes @ self.columns, np.pad(directions.T @ directions, (free, 0))
            point = np.zeros(len(axes))
            for lam in lams[places]:
                point, loss, _ = minimise(self._loss, _Smooth(columns, lam * stiffness, self._loss.drift), point)
                yield Solution(point @ axes, directions @ point[free:], loss)

    def _lasso(self, models: Sequence[LinearParams]) -> Iterator[Solution]:
        point = np.zeros(len(self.columns) + self.system.size)
        for model in models:
            point, loss, _ = minimise(self._loss, _Sparse(self, model), point)
            yield Solution(point[: len(self.columns)], point[len(self.columns) :], loss)

    def descended(self, model: LinearParams, loss: Loss) -> Solution:
        system = self.system
        axes = system.over_columns(system.basis_coef(np.eye(system.size)[None]).mT)
        point = descend_on_rows(system, model, loss, axes @ self.columns)
        return Solution(point @ axes, point[int(system.design.centred) :], loss)
