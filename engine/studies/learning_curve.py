"""What twice the rows would gain, read from the learning curve."""

import math
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Data
from engine.data.folds import Folds, make_folds
from engine.messages import InputError
from engine.metrics import NEGLIGIBLE_ERROR, RMSE, Metric
from engine.models.base import Model
from engine.studies.cross_validation import standard_error, validate
from engine.studies.curves import ErrorCurve
from engine.studies.results import final
from engine.studies.sweeps import Case

NEGLIGIBLE = 0.02
STEEP = 0.25
"""A gain this large is known only roughly."""
STEADY_ROWS = 1_000
MOST_SHUFFLES = 4
"""A table with fewer rows than are steady is shuffled several times, since one small subset may be lucky."""
MOST_ROWS = 100_000
"""A larger table's curve is measured on a sample, and extended."""


@dataclass(frozen=True)
class Gain:
    fraction: float | None
    """Of the present error. None when the data cannot tell."""
    at_half: float = 1.0
    """How many times larger the error is with half the rows, where that was measured."""

    def shown(self, metric: Metric) -> "Gain":
        """As a share of the RMSE, where that is what the reader sees."""
        if metric is not RMSE or self.fraction is None:
            return self
        return Gain(1 - math.sqrt(1 - self.fraction), math.sqrt(self.at_half))

    @property
    def sentence(self) -> str:
        if self.fraction is None:
            return "the data cannot tell what twice the rows would gain."
        if self.fraction < NEGLIGIBLE:
            return f"twice the rows would gain under {NEGLIGIBLE:.0%}: the learning curve is flat."
        if self.fraction > STEEP:
            return f"twice the rows would help a lot, perhaps cutting the error by {self.fraction:.0%}."
        return f"twice the rows would cut the error by about {self.fraction:.0%}."


def doubling_gain(curve: ErrorCurve, at: int) -> Gain:
    """From the curve itself where it goes far enough; otherwise by extending the last two doublings."""
    sizes, cv, parts = np.array(curve.values, dtype=float), curve.errors.cv, curve.errors.parts

    def nearest(rows: float) -> int:
        return int(np.abs(np.log(sizes / rows)).argmin())

    twice, half, quarter = (nearest(sizes[at] * factor) for factor in (2, 0.5, 0.25))
    if not np.isfinite(cv[[at, twice, half, quarter]]).all():
        return Gain(None)
    if cv[at] <= NEGLIGIBLE_ERROR * curve.guessing:
        return Gain(0.0)
    if sizes[twice] >= 1.5 * sizes[at]:
        # A problem also has a test set, whose error is far steadier than that of a few folds.
        errors = curve.errors.test if np.isfinite(curve.errors.test[[at, twice]]).all() else cv
        return Gain(max(0.0, float(1 - errors[twice] / errors[at])))
    if len({at, half, quarter}) < 3 or len(parts) < 2 or parts.shape[1] < len(sizes):
        return Gain(None)

    places = [quarter, half, at]
    return _extended(sizes[places], cv[places], standard_error(parts[:, half] - parts[:, at]))


def measure_gain(model: Model, data: Data, metric: Metric, seed: int) -> Gain:
    """From fits to a quarter, half and all of each fold's training rows."""
    rows, data, shares = data.rows, data.some(MOST_ROWS, seed).changed(test=None), (0.25, 0.5, 1.0)
    curves, drops = [], []
    for turn in range(int(np.clip(STEADY_ROWS // data.rows, 1, MOST_SHUFFLES))):
        shuffled = _enough_folds(data, seed + turn)
        cases = (Case((model,), data, fraction) for fraction in shares)
        try:
            found = [final(validate(case, shuffled, metric, seed + turn, folds_only=True)) for case in cases]
        except InputError:
            return Gain(None)  # The model cannot be fitted to a quarter of so few rows.
        curves.append([errors.cv[0] for errors in found])
        if not np.isfinite(curves[-1]).all():
            return Gain(None)
        drops.append(found[1].parts[:, 0] - found[2].parts[:, 0])
    cv = np.median(curves, axis=0)
    if cv[-1] <= NEGLIGIBLE_ERROR * metric.of_guessing(data.y):
        return Gain(0.0)
    gain = _extended(np.array(shares), cv, standard_error(np.concatenate(drops)), math.log2(rows / data.rows))
    return replace(gain, at_half=float(cv[1] / cv[2]))


def _enough_folds(data: Data, seed: int) -> Folds:
    """As few of the usual folds as hold out a steady number of rows. Going forward in time, they are the latest."""
    folds = make_folds(data, None, seed)
    skipped = max(0, len(folds) - 1 - int(np.searchsorted(np.cumsum(folds.held_out[::-1]), STEADY_ROWS)))
    return Folds(np.maximum(folds.of_row - skipped, -1), len(folds) - skipped, folds.forward)


def _extended(sizes: Floats, errors: Floats, se: float, skipped: float = 0) -> Gain:
    """From the errors at three rising sizes, and the standard error of the last drop, `skipped` doublings back."""
    earlier, last = (float(errors[at] - errors[at + 1]) / math.log2(sizes[at + 1] / sizes[at]) for at in (0, 1))
    present = float(errors[-1])
    if last <= 2 * se:
        return Gain(0.0 if (max(last, 0) + 2 * se) / 2 < NEGLIGIBLE * present else None)
    # Each doubling gains a steady fraction of the one before: a half for a fixed model, more for a growing one.
    fading = float(np.clip(last / earlier, 0.3, 0.85)) if earlier > 0 else 0.5
    # As a share of the error before it. A share of what is left would overstate a curve that has just plunged.
    return Gain(fading ** (1 + skipped) * last / (present + last))
