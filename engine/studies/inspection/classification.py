"""Held-out probabilities of two classes: how well they rank, how true they are, and what a threshold decides."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.data.bins import Bins
from engine.params import Knob
from engine.studies.inspection.held_out import HeldOut

THRESHOLD = Knob(
    "threshold", "Where a probability becomes the second class.", "P", label="threshold", lowest=0, highest=1,
    ladder=(0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99), whole=False,
)  # fmt: skip
ROC_POINTS = 400
ROWS_PER_BIN = 30


class Confusion(NamedTuple):
    """The second class is the positive one."""

    true_negatives: int
    false_positives: int
    false_negatives: int
    true_positives: int

    @property
    def recall(self) -> float:
        return self.true_positives / max(self.true_positives + self.false_negatives, 1)

    @property
    def false_positive_rate(self) -> float:
        return self.false_positives / max(self.false_positives + self.true_negatives, 1)

    def sentence(self, positive: str) -> str:
        if not (said := self.true_positives + self.false_positives):
            return f"it never says {positive}. Lower the threshold."
        precision = self.true_positives / said
        return f"it finds {self.recall:.0%} of {positive}, and is right {precision:.0%} of the times that it says so."


def confusion(seen: HeldOut, threshold: float) -> Confusion:
    return Confusion(*np.bincount(2 * (seen.actual > 0) + (seen.predicted > threshold), minlength=4).tolist())


def roc_curve(seen: HeldOut) -> tuple[Floats, Floats]:
    """The rates of false and of true positives, as the threshold falls."""
    ranks = np.unique(-seen.predicted, return_inverse=True)[1]
    false, true = (np.append(0, np.bincount(ranks, each).cumsum()) for each in (1 - seen.actual, seen.actual))
    rates = false / max(false[-1], 1), true / max(true[-1], 1)
    # Evenly along the curve, so that its steep start keeps its shape.
    kept = np.unique(np.searchsorted(rates[0] + rates[1], np.linspace(0, 2, ROC_POINTS)).clip(max=len(false) - 1))
    return rates[0][kept], rates[1][kept]


def calibration(seen: HeldOut) -> tuple[Floats, Floats]:
    """In bins of the probability: its mean, and the share of rows that were of the second class."""
    chances = np.clip(np.nan_to_num(seen.predicted), 0, 1)
    codes = Bins(np.arange(1, 10) / 10).codes(chances)
    # Thin bins are joined to those below them, since a few rows give no rate.
    sizes, joined, filling = np.bincount(codes), list[int](), 0
    for code in reversed(range(len(sizes))):
        joined.append(joined[-1] if joined and filling < ROWS_PER_BIN else code)
        filling = sizes[code] + filling * (joined[-1] != code)
    codes = np.unique(np.array(joined[::-1])[codes], return_inverse=True)[1]
    return np.bincount(codes, chances) / np.bincount(codes), np.bincount(codes, seen.actual) / np.bincount(codes)
