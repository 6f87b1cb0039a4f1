"""What a fit minimises, for the families that offer a choice: squared error, Huber's loss or the log loss."""

from typing import Any, Literal

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Data
from engine.messages import InputError
from engine.params import Choice, Switch

Objective = Literal["squared", "huber", "log"]

HUBER = 1.345
"""In standard deviations. On normal errors it is 95% as efficient as least squares."""
NORMAL_MEDIAN = 0.6744897501960817
"""The median size of a standard normal error."""


class _Link(Choice):
    def check(self, value: Any) -> Any:
        return None if value is None else super().check(value)


LINK = _Link("link", "Fit the log-odds, as for two classes by default, or the target", options=("logit", "identity"))
ROBUST = Switch("robust", "Fit by Huber's loss, which limits the pull of outliers.")


def objective_of(data: Data, link: str | None, robust: bool) -> Objective:
    """The default link follows `data.classes`, not the values, so that a fold or a resample cannot change it."""
    if link == "identity" or (link is None and not data.classes):
        return "huber" if robust else "squared"
    if robust:
        raise InputError("--robust does not apply to the log loss of two classes. Remove it, or add --link identity.")
    if not data.classes and not 0 <= data.y.min() <= data.y.max() <= 1:
        raise InputError(
            f"--link logit needs two classes, or values from 0 to 1, and {data.target} has others. "
            "For two other numbers, add --loss log."
        )
    return "log"


def sigmoid(log_odds: Floats) -> Floats:
    """The probabilities, without overflow."""
    small = np.exp(-np.abs(log_odds))
    return np.asarray(np.where(log_odds < 0, small, 1) / (1 + small))


def base_log_odds(targets: Floats) -> float:
    """Of the best constant. A class that is absent counts as half a row, which keeps them finite."""
    ones = float(targets.sum())
    return float(np.log((ones or 0.5) / (len(targets) - ones or 0.5)))


def huber_threshold(residuals: Floats) -> float:
    """The size of residual beyond which the loss grows only linearly. It is 0 when most residuals are."""
    return HUBER * float(np.median(np.abs(residuals))) / NORMAL_MEDIAN
