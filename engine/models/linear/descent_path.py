"""A record of gradient descent, for watching it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from engine import knobs, work
from engine.arrays import Floats, Ints
from engine.data.dataset import Data
from engine.models.linear.descent import GradientDescent
from engine.models.linear.fit import LinearFit
from engine.models.linear.model import Linear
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
    _system: System = field(repr=False)

    @property
    def diverged(self) -> bool:
        return self.rate > self.limit

    def fit_at(self, index: int) -> LinearFit:
        weights = np.zeros(self._system.size)
        weights[self._system.basis.in_use()] = self.weights[index]
        model = replace(self.optimum.model, solver="descent", rate=self.rate, steps=int(self.steps[index]))
        return LinearFit(model, self._system, weights=weights)


@work.session()
def descend(model: Linear, data: Data, steps: Sequence[int]) -> DescentPath:
    """From zero, at the model's rate or a stable one, recorded after each of these numbers of steps."""
    counts = [knobs.STEPS.check(count) for count in steps]
    system = model.system(data)
    slope = GradientDescent(system, system.size, model.lam, model.l1_ratio)
    weights = slope.walk(model.rate, counts)[0]
    heights = objective(system, model, weights)
    blown_up = ~(heights <= BLOWN_UP * objective(system, model, np.zeros((1, system.size))))
    weights[blown_up], heights[blown_up] = np.nan, np.nan

    in_use, optimum = system.basis.in_use(), LinearFit(model.solved_directly(), system, data)
    best = np.zeros((1, system.size))
    best[:, in_use] = optimum.weights
    lowest, rate, limit = objective(system, model, best)[0], slope.rates(model.rate)[0], slope.limit[0]
    recorded = np.array(counts, dtype=np.int64)
    return DescentPath(recorded, weights[:, in_use], heights, optimum, float(lowest), float(rate), float(limit), system)
