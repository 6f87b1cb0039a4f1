"""How a prediction is scored."""

from enum import StrEnum

import numpy as np

from engine.arrays import Floats


class Loss(StrEnum):
    SQUARED = "squared"
    ZERO_ONE = "0-1"

    def of(self, predictions: Floats, targets: Floats) -> Floats:
        """The loss of each prediction. Under 0-1 loss the targets are 0 or 1."""
        if self is Loss.ZERO_ONE:
            return np.not_equal(predictions > 0.5, targets > 0.5).astype(np.float64)
        with np.errstate(over="ignore", invalid="ignore"):
            return np.square(predictions - targets)

    def mean(self, predictions: Floats, targets: Floats) -> Floats:
        """The mean loss along the last axis."""
        with np.errstate(over="ignore"):
            return np.asarray(self.of(predictions, targets).mean(axis=-1))
