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

LEAST_DAMPING, LEAST_PACE = 1e-6, 0.05


@dataclass(frozen=True, eq=False)
class Loss(ABC):
    """Of the linear predictor, summed over the rows."""

    y: Floats
    steepest: ClassVar[float]
    """The largest curvature that a row can have."""
    drift: ClassVar[float]
    """The share by which curvatures may be out of date. Huber's threshold settles only linearly in any case."""

    @abstractmethod
    def total(self, fitted: Floats) -> float: ...

    @abstractmethod
    def derivatives(self, fitted: Floats) -> tuple[Floats, Floats]:
        """Each row's pull, which is minus its slope, and its weight in the next least-squares problem."""

    @property
    @abstractmethod
    def tolerance(self) -> float:
        """A step whose weighted sum of squares is below this is the last."""

    def rescaled(self, fitted: Floats, overshot: bool = False) -> Self:
        """For a loss whose scale follows the residuals, after a step that may have been too long."""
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
    damping: float = 1.0
    """A row beyond the threshold has no curvature, and is given this share of that of the parabola which bounds its
    loss. With all of it, every step is safe but can be tiny. With none, this is Newton's method."""
    pace: float = 1.0
    """The share of the way that the threshold moves to where the residuals put it. It falls when that turns back."""
    change: float = 0.0
    steepest, drift = 1.0, 0.1

    def total(self, fitted: Floats) -> float:
        pulls = np.clip(self.y - fitted, -self.threshold, self.threshold)
        return float(pulls @ (self.y - fitted - pulls / 2))

    def derivatives(self, fitted: Floats) -> tuple[Floats, Floats]:
        residuals = self.y - fitted
        weights = 1 / np.maximum(np.abs(residuals) / self.threshold, 1)
        return residuals * weights, np.where(weights < 1, np.maximum(self.damping * weights, FLATTEST), 1)

    @property
    def tolerance(self) -> float:
        return -1.0 if self.threshold == math.inf else 1e-15 * self.threshold**2

    def rescaled(self, fitted: Floats, overshot: bool = False) -> Self:
        rounding = 1e-13 * float(np.abs(self.y).mean()) or 1.0
        damping = min(max(self.damping * (4 if overshot else 0.3), LEAST_DAMPING), 1)
        wanted = max(huber_threshold(self.y - fitted), rounding)
        if self.threshold == math.inf:
            return replace(self, threshold=wanted, damping=damping)
        change = wanted - self.threshold
        pace = max(self.pace / 2, LEAST_PACE) if change * self.change < 0 else min(1.2 * self.pace, 1)
        return replace(self, threshold=wanted - (1 - pace) * change, damping=damping, pace=pace, change=change)


LOSSES: dict[Objective, type[LogLoss | HuberLoss]] = {"log": LogLoss, "huber": HuberLoss}
