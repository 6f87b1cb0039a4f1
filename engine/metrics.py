"""How a prediction is scored."""

from enum import StrEnum

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Data
from engine.messages import InputError, unknown


class Loss(StrEnum):
    SQUARED = "squared"
    ZERO_ONE = "0-1"

    @classmethod
    def named(cls, name: str) -> "Loss":
        if name not in tuple(cls):
            raise unknown("loss", str(name), cls)
        return cls(name)

    @property
    def label(self) -> str:
        return "error rate" if self is Loss.ZERO_ONE else "MSE"

    def prepared(self, data: Data) -> Data:
        """The data as this loss needs it: for 0-1, a two-valued target becomes its indicator."""
        if self is Loss.SQUARED or data.classes:
            return data
        values = np.unique(data.y if data.test is None else np.concatenate([data.y, data.test.y]))
        if len(values) == 1:
            raise InputError(f"--loss 0-1 needs a target with two values, and {data.target} has only one.")
        if len(values) > 2 or data.problem is not None:
            raise InputError(
                f"--loss 0-1 needs a target with two values, and {data.target} has more. Try --problem two-class."
            )
        test = data.test and data.test.changed(y=1.0 * (data.test.y == values[1]))
        return data.changed(y=1.0 * (data.y == values[1]), classes=tuple(f"{v:g}" for v in values), test=test)

    def decisions(self, predictions: Floats) -> Floats:
        """NaN, from a model that has diverged, stays NaN."""
        return np.heaviside(predictions - 0.5, 0) if self is Loss.ZERO_ONE else predictions

    def of_guessing(self, targets: Floats) -> float:
        """The loss of always predicting the mean, or the commoner class."""
        return float(self.mean(np.asarray(targets.mean()), targets))

    def of(self, predictions: Floats, targets: Floats) -> Floats:
        """The loss of each prediction. Under 0-1 loss the targets are 0 or 1."""
        if self is Loss.ZERO_ONE:
            return np.abs(self.decisions(predictions) - targets)
        with np.errstate(over="ignore", invalid="ignore"):
            return np.square(predictions - targets)

    def mean(self, predictions: Floats, targets: Floats) -> Floats:
        """The mean loss along the last axis."""
        with np.errstate(over="ignore"):
            return np.asarray(self.of(predictions, targets).mean(axis=-1))
