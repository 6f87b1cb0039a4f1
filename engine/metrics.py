"""How predictions are scored."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Data
from engine.messages import InputError, unknown

NEGLIGIBLE_ERROR = 1e-20
"""A squared error below this fraction of the target's variance is only rounding."""


@dataclass(frozen=True, eq=False)
class Metric:
    name: str
    """As --loss takes it."""
    label: str
    baseline: str
    """What the best constant does, in words."""
    decisions: Callable[[Floats], Floats]
    """What is compared with the target. NaN, from a model that has diverged, stays NaN."""
    loss: Callable[[Floats], Floats]
    """Of a decision's difference from the target."""
    needs_classes: bool = False

    def __str__(self) -> str:
        return self.name

    def of(self, predictions: Floats, targets: Floats) -> Floats:
        """The loss of each prediction."""
        with np.errstate(over="ignore", invalid="ignore"):
            return self.loss(self.decisions(predictions) - targets)

    def mean(self, predictions: Floats, targets: Floats) -> Floats:
        """The mean loss along the last axis."""
        with np.errstate(over="ignore"):
            return np.asarray(self.of(predictions, targets).mean(axis=-1))

    def of_guessing(self, targets: Floats) -> float:
        """The loss of always predicting the mean, or the commoner class."""
        return float(self.mean(np.asarray(targets.mean()), targets))


MSE = Metric("squared", "MSE", "predicting the mean", lambda predictions: predictions, np.square)
ERROR_RATE = Metric(
    "0-1", "error rate", "predicting the commoner class", lambda chances: np.heaviside(chances - 0.5, 0), np.abs, True
)
METRICS = {metric.name: metric for metric in (MSE, ERROR_RATE)}


def metric_named(name: str) -> Metric:
    if str(name) not in METRICS:
        raise unknown("loss", str(name), METRICS)
    return METRICS[str(name)]


def prepared(data: Data, metric: Metric) -> Data:
    """The data as this metric needs it: for one that scores classes, a two-valued target becomes its indicator."""
    if not metric.needs_classes or data.classes:
        return data
    values = np.unique(data.y if data.test is None else np.concatenate([data.y, data.test.y]))
    needs = f"--loss {metric} needs a target with two values, and {data.target} has"
    if len(values) == 1:
        raise InputError(f"{needs} only one.")
    if len(values) > 2 or data.problem is not None:
        raise InputError(f"{needs} more. Try --problem two-class.")
    test = data.test and data.test.changed(y=1.0 * (data.test.y == values[1]))
    return data.changed(y=1.0 * (data.y == values[1]), classes=tuple(f"{v:g}" for v in values), test=test)


def guessing_error(data: Data, metric: Metric) -> float:
    """That of the best constant. For a problem it comes from the test rows, so it barely moves with the sample."""
    return metric.of_guessing(prepared(data.test if data.problem and data.test else data, metric).y)
