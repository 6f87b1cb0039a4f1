"""What twice the rows would gain, read from the learning curve."""

import math
from dataclasses import dataclass

import numpy as np

from engine.studies.curve import ErrorCurve

NEGLIGIBLE = 0.02


@dataclass(frozen=True)
class Gain:
    share: float | None
    """Of the present error. None when the data cannot tell."""

    @property
    def sentence(self) -> str:
        if self.share is None:
            return "the data cannot tell what twice the rows would gain."
        if self.share < NEGLIGIBLE:
            return f"twice the rows would gain under {NEGLIGIBLE:.0%}: the learning curve is flat."
        return f"twice the rows would cut the error by about {self.share:.0%}."


def doubling_gain(curve: ErrorCurve, at: int) -> Gain:
    """From the curve itself where it goes far enough; otherwise by extending the last two doublings."""
    sizes, cv, parts = np.array(curve.values, dtype=float), curve.errors.cv, curve.errors.parts

    def nearest(rows: float) -> int:
        return int(np.abs(np.log(sizes / rows)).argmin())

    def per_doubling(smaller: int, larger: int) -> float:
        return float(cv[smaller] - cv[larger]) / math.log2(sizes[larger] / sizes[smaller])

    twice, half, quarter = (nearest(sizes[at] * factor) for factor in (2, 0.5, 0.25))
    if not np.isfinite(cv[[at, twice, half, quarter]]).all():
        return Gain(None)
    if cv[at] <= 1e-20 * curve.guessing:
        return Gain(0.0)
    if sizes[twice] >= 1.5 * sizes[at]:
        # A problem also has a test set, whose error is far steadier than that of a few folds.
        errors = curve.errors.test if np.isfinite(curve.errors.test[[at, twice]]).all() else cv
        return Gain(max(0.0, float(1 - errors[twice] / errors[at])))
    if len({at, half, quarter}) < 3 or len(parts) < 2 or parts.shape[1] < len(sizes):
        return Gain(None)

    last, earlier = per_doubling(half, at), per_doubling(quarter, half)
    doubt = float(np.std(parts[:, half] - parts[:, at], ddof=1)) / math.sqrt(len(parts))
    if last < 2 * doubt:
        return Gain(0.0 if (max(last, 0) + 2 * doubt) / 2 < NEGLIGIBLE * cv[at] else None)
    # Each doubling gains a steady fraction of the one before: a half for a fixed model, more for a growing one.
    fading = float(np.clip(last / earlier, 0.3, 0.85)) if earlier > 0 else 0.5
    return Gain(min(last * fading / float(cv[at]), 0.75))
