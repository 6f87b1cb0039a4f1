"""A record of gradient descent, for watching it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from engine import work
from engine.arrays import Floats, Ints
from engine.data.dataset import Data
from engine.models.linear.descent import GradientDescent
from engine.models.linear.fit import LinearFit
from engine.models.linear.params import STEPS, LinearParams
from engine.models.linear.regularization_path import normal_equations
from engine.models.linear.solvers import objective
from engine.models.linear.system import System

BLOWN_UP = 1e12
"""Times the objective at the start."""


@dataclass(frozen=True, eq=False)
class DescentPath:
    steps: Ints
    weights: Floats
    """A row for each of the steps, NaN once they have blown up."""
    objective: Floats
    """Over N."""
    optimum: LinearFit
    optimum_objective: float
    rate: float
    limit: float
    """The largest stable rate."""
    steepest: Floats
    """The two directions of most curvature, as rows."""
    _system: System = field(repr=False)

    @property
    def diverged(self) -> bool:
        return self.rate > self.limit

    def fraction_left(self, index: int) -> float:
        """Of the way down. It passes 1 when descent diverges."""
        gaps = np.nan_to_num(self.objective, nan=np.inf) - self.optimum_objective
        return max(float(gaps[index] / gaps[0]), 0.0) if gaps[0] > 0 else 0.0

    def fit_at(self, index: int) -> LinearFit:
        weights = np.zeros(self._system.size)
        weights[self._system.basis.in_use()] = self.weights[index]
        model = replace(self.optimum.model, solver="descent", rate=self.rate, steps=int(self.steps[index]))
        return LinearFit(model, self._system, weights=weights)


@work.session()
def descend(model: LinearParams, data: Data, steps: Sequence[int]) -> DescentPath:
    """From zero, at the model's rate or a stable one, recorded after each of these numbers of steps."""
    counts = [STEPS.check(count) for count in steps]
    model, system = model.scaled_to(data), model.system(data)
    descent = GradientDescent(system, system.size, model.lam, model.l1_ratio)
    weights = descent.walk(model.rate, counts)[0]
    heights = objective(system, model, weights)
    blown_up = ~(heights <= BLOWN_UP * objective(system, model, np.zeros((1, system.size))))
    weights[blown_up], heights[blown_up] = np.nan, np.nan

    in_use, optimum = system.basis.in_use(), LinearFit(model.solved_directly(), system, data)
    best = np.zeros((1, system.size))
    best[:, in_use] = optimum.penalised
    lowest, rate, limit = objective(system, model, best)[0], descent.rates(model.rate)[0], descent.limit[0]
    # Where the rows span fewer than two directions, any others at right angles will do.
    spanned = descent.right[0, :2, in_use][:, descent.singular[0, :2] > 0]
    steepest = np.linalg.qr(np.column_stack([spanned, np.eye(len(spanned), 2)]))[0][:, :2].T
    recorded = np.array(counts, dtype=np.int64)
    return DescentPath(
        recorded, weights[:, in_use], heights, optimum, float(lowest), float(rate), float(limit), steepest, system
    )


@dataclass(frozen=True, eq=False)
class ProjectedDescent:
    """A descent in the plane that can be drawn: that of its two weights or, with more, the steepest one."""

    descent: DescentPath
    names: tuple[str, ...]
    curvature: Floats
    """Of the objective over N."""
    path: Floats
    goal: Floats

    def is_mostly_outside(self, index: int) -> bool:
        """Whether what is left of the way down lies in other directions than these."""
        miss, gap = self.path[index] - self.goal, self.descent.objective[index] - self.descent.optimum_objective
        return bool(miss @ self.curvature @ miss / 2 < gap / 10)


def projected_descent(model: LinearParams, data: Data, steps: Sequence[int]) -> ProjectedDescent:
    descent, equations = descend(model, data, steps), normal_equations(model, data)
    names, axes, goal = equations.terms, np.eye(len(equations.terms)), descent.optimum.penalised
    curvature = (equations.gram + model.lam * (1 - model.l1_ratio) * axes) * data.fraction / data.rows
    if len(names) > 2:
        names, axes = ("steepest", "next steepest"), descent.steepest.T
        axes = axes * np.where(goal @ axes < 0, -1, 1)
    return ProjectedDescent(descent, names, axes.T @ curvature @ axes, descent.weights @ axes, goal @ axes)
