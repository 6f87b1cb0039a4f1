"""The losses that take more than one least-squares problem to minimise."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from engine.arrays import Floats
from engine.models.objectives import Objective, huber_threshold, sigmoid

FLATTEST = 1e-12
"""No row's curvature is taken as less than this, which keeps every step's equations solvable."""


@dataclass(frozen=True, eq=False)
class Loss(ABC):
    """Of the linear predictor, summed over the rows."""

    y: Floats
    steepest: ClassVar[float]
    """The largest curvature that a row can have."""
    drift: ClassVar[float]
    """The share by which curvatures may be out of date. Huber's steps converge only linearly in any case."""

    @abstractmethod
    def total(self, fitted: Floats) -> float: ...

    @abstractmethod
    def derivatives(self, fitted: Floats) -> tuple[Floats, Floats]:
        """Each row's pull, which is minus its slope, and its weight in the next least-squares problem."""

    @property
    @abstractmethod
    def tolerance(self) -> float:
        """A step whose weighted sum of squares is below this is the last."""

    def rescaled(self, fitted: Floats) -> Self:
        """For a loss whose scale follows the residuals."""
        return self


class LogLoss(Loss):
    steepest, drift = 0.25, 0.0

    def total(self, fitted: Floats) -> float:
        return float(np.log1p(np.exp(-np.abs(fitted))).sum() + ((fitted > 0) - self.y) @ fitted)

    def derivatives(self, fitted: Floats) -> tuple[Floats, Floats]:
        chances = sigmoid(fitted)
        return self.y - chances, np.maximum(chances * (1 - chances), FLATTEST)

    @property
    def tolerance(self) -> float:
        """Newton's method squares the error at each step, so the last one leaves about twelve digits."""
        return 1e-8


@dataclass(frozen=True, eq=False)
class HuberLoss(Loss):
    """It starts as the squared error, since there are no residuals yet to set the threshold by."""

    threshold: float = math.inf
    steepest, drift = 1.0, 0.1

    def total(self, fitted: Floats) -> float:
        pulls = np.clip(self.y - fitted, -self.threshold, self.threshold)
        return float(pulls @ (self.y - fitted - pulls / 2))

    def derivatives(self, fitted: Floats) -> tuple[Floats, Floats]:
        residuals = self.y - fitted
        weights = 1 / np.maximum(np.abs(residuals) / self.threshold, 1)
        return residuals * weights, np.maximum(weights, FLATTEST)

    @property
    def tolerance(self) -> float:
        return -1.0 if self.threshold == math.inf else 1e-15 * self.threshold**2

    def rescaled(self, fitted: Floats) -> Self:
        rounding = 1e-13 * float(np.abs(self.y).mean()) or 1.0
        return replace(self, threshold=max(huber_threshold(self.y - fitted), rounding))


LOSSES: dict[Objective, type[LogLoss | HuberLoss]] = {"log": LogLoss, "huber": HuberLoss}
