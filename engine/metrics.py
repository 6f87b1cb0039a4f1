"""How predictions are scored."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Data
from engine.messages import InputError, format_number, format_rounded, unknown

NEGLIGIBLE_ERROR = 1e-20
"""A squared error below this fraction of the target's variance is only rounding."""
SUREST = 1e-15
"""A probability is kept this far from 0 and 1, so that a sure mistake has a finite log loss."""
FEWEST_INDICATOR_ROWS = 10
"""In fewer rows, a count or a measurement may be only 0 or 1 by chance."""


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
LOG_LOSS = Metric(
    "log", "log loss", "predicting the base rate", lambda chances: np.clip(chances, SUREST, 1 - SUREST),
    lambda misses: -np.log1p(-np.abs(misses)), True,
)  # fmt: skip
METRICS = {metric.name: metric for metric in (MSE, ERROR_RATE, LOG_LOSS)}
MAE = Metric("absolute", "MAE", "predicting the mean", MSE.decisions, np.abs)
"""Reported beside the others, but never used to choose."""
RMSE = replace(MSE, label="RMSE")
"""A label for the roots of mean squared errors."""


def metric_named(name: str) -> Metric:
    if str(name) not in METRICS:
        raise unknown("loss", str(name), METRICS)
    return METRICS[str(name)]


def _is_indicator(data: Data) -> bool:
    if data.y[0] not in (0, 1) or data.problem is not None or data.rows < FEWEST_INDICATOR_ROWS:
        return False
    parts = [data] if data.test is None else [data, data.test]
    return 0 < data.y.mean() < 1 and all(((part.y == 0) | (part.y == 1)).all() for part in parts)


def prepared(data: Data, metric: Metric) -> Data:
    """The data as this metric needs it: for one that scores classes, a two-valued target becomes its indicator.

    A target of zeros and ones is two classes under any metric.
    """
    if data.classes or not (metric.needs_classes or _is_indicator(data)):
        return data
    values = np.unique(data.y if data.test is None else np.concatenate([data.y, data.test.y]))
    needs = f"--loss {metric} needs a target with two values, and {data.target} has"
    if len(values) == 1:
        raise InputError(f"{needs} only one.")
    if len(values) > 2 or data.problem is not None:
        raise InputError(f"{needs} more. Try --problem two-class.")
    classes = tuple(f"{value:g}" for value in values)
    test = data.test and data.test.changed(y=1.0 * (data.test.y == values[1]), classes=classes)
    return data.changed(y=1.0 * (data.y == values[1]), classes=classes, test=test)


def has_units(data: Data) -> bool:
    """Whether errors are best shown as RMSE. A problem's stay squared, so that their parts add up."""
    return data.problem is None and not data.classes


def guessing_error(data: Data, metric: Metric) -> float:
    """That of the best constant. For a problem it comes from the test rows, so it barely moves with the sample."""
    return metric.of_guessing(prepared(data.test if data.problem and data.test else data, metric).y)


def log_likelihood(mse: float, rows: int) -> float:
    """Under Gaussian noise whose variance is the mean squared residual."""
    return -rows / 2 * (math.log(2 * math.pi * mse) + 1) if mse else math.inf


def area_under_roc(chances: Floats, targets: Floats) -> float | None:
    """The chance that a row of the second class scores above one of the first, with ties counting half."""
    ones, scores = int(targets.sum()), np.unique(chances, return_inverse=True)[1]
    if not 0 < ones < len(targets) or np.isnan(chances).any():
        return None
    first, second = np.bincount(scores, 1 - targets), np.bincount(scores, targets)
    return float(second @ (np.cumsum(first) - first / 2) / ones / (len(targets) - ones))


@dataclass(frozen=True)
class ErrorSummary:
    """Some predictions' errors, in each of the ways that they are reported. The last three are for two classes."""

    mse: float
    mae: float | None = None
    within_90: float | None = None
    """Nine in ten predictions are off by no more than this."""
    log_loss: float | None = None
    auc: float | None = None
    error_rate: float | None = None

    @classmethod
    def of(cls, predictions: Floats, targets: Floats, has_classes: bool, threshold: float = 0.5) -> "ErrorSummary":
        misses = MAE.of(predictions, targets)
        with np.errstate(invalid="ignore"):
            sizes = float(MSE.mean(predictions, targets)), float(misses.mean()), float(np.quantile(misses, 0.9))
        if not has_classes:
            return cls(*sizes)
        mistakes = float(ERROR_RATE.mean(predictions + (0.5 - threshold), targets))
        return cls(*sizes, float(LOG_LOSS.mean(predictions, targets)), area_under_roc(predictions, targets), mistakes)

    @property
    def rmse(self) -> float:
        return float(np.sqrt(self.mse))

    def r2(self, baseline_mse: float) -> float | None:
        return 1 - self.mse / baseline_mse if baseline_mse else None

    def sentence(self, guessing: "ErrorSummary") -> str:
        """In the target's own units, beside the errors of predicting the mean."""
        if self.log_loss is not None:
            wrong, guessed = (format_number(100 * (each.error_rate or 0), 2) for each in (self, guessing))
            return (
                f"wrong on {wrong}% of rows (guessing {guessed}%); AUC {format_number(self.auc, 2)}; "
                f"log loss {format_number(self.log_loss)} (guessing {format_number(guessing.log_loss)})"
            )
        typical, guessed = (format_rounded(each.rmse if each.mae is None else each.mae) for each in (self, guessing))
        bound = [] if self.within_90 is None else [f"nine in ten within ±{format_rounded(self.within_90)}"]
        r2 = self.r2(guessing.mse)
        share = [] if r2 is None else [f"R² {r2:.{3 if 0.99 < r2 < 0.9995 else 2}f}"]
        return "; ".join([f"typically off by {typical} (guessing {guessed})", *bound, *share])


def guessing_summary(data: Data) -> ErrorSummary:
    y = data.y[:: 1 + data.rows // 100_000]
    return replace(ErrorSummary.of(np.full(len(y), data.y.mean()), y, bool(data.classes)), mse=float(data.y.var()))
