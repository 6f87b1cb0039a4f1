"""Where a model's held-out errors are large, and the conformal intervals that follow."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from engine import work
from engine.arrays import Floats, Ints
from engine.data.bins import Bins
from engine.data.dataset import Data
from engine.messages import InputError, format_number, format_rounded
from engine.metrics import MSE
from engine.studies.cross_validation import design_effect
from engine.studies.inspection.held_out import HeldOut

CALIBRATION_ROWS = 10_000
ROWS_PER_KNOT, MOST_KNOTS = 60, 10
FEWEST_IN_BIN = 15
MOST_BINS = 8
MOST_FACTORS, MOST_WEAK_SPOTS = 3, 5
CLEARLY_WORSE = 1.4
LEAST_TREND = 0.3
"""Of the mean error. A straight trend could otherwise reach 0."""
PRIOR_ROWS = 10
"""A bin's typical error is shrunk towards the overall one by this many rows."""


def independent_rows(errors: Floats, groups: Ints | None) -> float:
    """How many independent rows these are worth. Rows of one group err together."""
    if groups is None or not np.ptp(errors):
        return float(len(errors))
    codes = np.unique(groups, return_inverse=True)[1]
    ranks = (np.argsort(np.argsort(values)).astype(np.float64) for values in (errors, np.abs(errors)))
    effect = max(1.0, *(design_effect(each, codes) for each in ranks))
    return max(float(codes.max() + 1), len(errors) / effect)


@dataclass(frozen=True, eq=False)
class ScaleFactor:
    """How much larger than usual the errors are, in each bin of one feature."""

    place: int
    bins: Bins
    ratios: Floats

    def of(self, X: Floats) -> Floats:
        return self.ratios[self.bins.codes(X[:, self.place])]


class _BinnedRows:
    """Held-out rows, in the bins of every feature."""

    def __init__(self, data: Data, seen: HeldOut) -> None:
        self.X, errors = data.X[seen.rows], seen.actual - seen.predicted
        self.worth = independent_rows(errors, None if data.groups is None else data.groups[seen.rows]) / len(errors)
        most = int(np.clip(len(errors) // ROWS_PER_KNOT, 2, MOST_BINS))
        self.bins = [Bins.of(x, most, len(each.levels)) for each, x in zip(data.features, self.X.T, strict=True)]
        self.codes = [bins.codes(x) for bins, x in zip(self.bins, self.X.T, strict=True)]
        # Among this many bins, chance alone seldom puts one further out.
        self.threshold = math.sqrt(2 * math.log(sum(map(len, self.bins)))) + 0.7

    def contrasts(self, sizes: Floats) -> Iterator[Floats]:
        """For each feature, each bin's errors against the other rows', in standard errors. Ranks resist wild rows."""
        work.checkpoint()
        ranks = np.unique(sizes, return_inverse=True)[1].astype(np.float64)
        ranks, rows = (ranks - ranks.mean()) / (ranks.std() or 1), len(sizes)
        for bins, codes in zip(self.bins, self.codes, strict=True):
            counts = np.bincount(codes, minlength=len(bins))
            spread = np.sqrt(np.maximum(counts * (1 - counts / rows), 1) / self.worth)
            yield np.bincount(codes, ranks, len(bins)) / spread * (counts >= FEWEST_IN_BIN)


def _relative(sizes: Floats) -> Floats:
    capped = np.minimum(sizes, np.quantile(sizes, 0.99) or np.inf)
    return capped / capped.mean() if capped.any() else np.ones(len(sizes))


def _shrunk_ratios(sizes: Floats, codes: Ints, bins: int) -> Floats:
    totals, counts = np.bincount(codes, _relative(sizes), bins), np.bincount(codes, minlength=bins)
    return np.asarray((totals + PRIOR_ROWS) / (counts + PRIOR_ROWS))


def _scales(predicted: Floats, sizes: Floats) -> tuple[Floats, Floats]:
    """Some predictions, and the size of errors there: a straight trend, times each bin's departure from it."""
    bins = Bins.of(predicted, int(np.clip(len(sizes) // ROWS_PER_KNOT, 1, MOST_KNOTS)))
    codes, count = bins.codes(predicted), len(bins) - 1
    middles = np.bincount(codes, predicted, count) / np.bincount(codes, minlength=count)
    knots = np.unique([*middles, *np.quantile(predicted, [0.01, 0.99])])
    relative, along = _relative(sizes), (predicted - predicted.mean()) / (span := np.ptp(predicted) or 1)
    slope, doubt = along @ relative, np.square(along * (relative - 1)).sum()
    # A slope within its own standard error is taken for none.
    slope *= max(0, 1 - doubt / slope**2) / (along @ along) if slope**2 and len(sizes) >= ROWS_PER_KNOT else 0
    trend = np.maximum(1 + slope * (knots - predicted.mean()) / span, LEAST_TREND)
    departures = _shrunk_ratios(relative / np.interp(predicted, knots, trend), codes, count)
    return knots, trend * np.interp(knots, middles, departures)


@dataclass(frozen=True, eq=False)
class Intervals:
    """Held-out errors, each divided by the size that its prediction and features lead one to expect."""

    knots: Floats
    scales: Floats
    """The size of errors at those predictions."""
    factors: tuple[ScaleFactor, ...]
    scores: Floats
    """Signed and sorted."""
    independent_rows: float
    is_never_negative: bool

    @classmethod
    def of(cls, data: Data, seen: HeldOut, most_factors: int = MOST_FACTORS) -> Self:
        errors = seen.actual - seen.predicted
        if not np.isfinite(errors).all():
            raise InputError("Some held-out predictions are not finite, so there are no intervals.")
        knots, scales = _scales(seen.predicted, np.abs(errors))
        scores, factors = errors / np.interp(seen.predicted, knots, scales), list[ScaleFactor]()
        rows = _BinnedRows(data, seen) if most_factors else None
        while rows and len(factors) < most_factors:
            strengths = [np.abs(contrasts).max() for contrasts in rows.contrasts(np.abs(scores))]
            if strengths[place := int(np.argmax(strengths))] < rows.threshold:
                break
            ratios = _shrunk_ratios(np.abs(scores), rows.codes[place], len(rows.bins[place]))
            factors.append(ScaleFactor(place, rows.bins[place], ratios))
            scores = scores / factors[-1].of(rows.X)
        worth = independent_rows(scores, None if data.groups is None else data.groups[seen.rows])
        if seen.promised and (mse := float(MSE.mean(seen.predicted, seen.actual))):
            scores = scores * math.sqrt(max(1, seen.promised.mse / mse))
        is_never_negative = data.y.min() >= 0 and data.rows >= 200 and data.times is None
        return cls(knots, scales, tuple(factors), np.sort(scores), worth, bool(is_never_negative))

    def around(self, predictions: Floats, X: Floats, level: float) -> tuple[Floats, Floats]:
        """The low and high ends, which hold the target with that probability."""
        if not 0 < level < 1:
            raise InputError(f"--interval must be above 0 and below 1, as in 0.9, not {level:g}.")
        count = len(self.scores)
        if count < (needed := math.ceil((1 + level) / (1 - level) - 1e-9)):
            raise InputError(
                f"An interval of {level:g} needs {needed:,} held-out rows, and this model was checked on {count:,}. "
                f"They support at most --interval {math.floor(1000 * (count - 1) / (count + 1)) / 1000:g}."
            )
        rank = min(count, math.ceil(count * (1 + level) / 2 * (1 + 1 / self.independent_rows) - 1e-9))
        scale = np.interp(predictions, self.knots, self.scales)
        for factor in self.factors:
            scale = scale * factor.of(X)
        low = predictions + min(self.scores[count - rank], 0) * scale
        floor = np.minimum(predictions, 0) if self.is_never_negative else -np.inf
        return np.maximum(low, floor), predictions + max(self.scores[rank - 1], 0) * scale


@dataclass(frozen=True)
class WeakSpot:
    where: str
    share: float
    """Of the rows."""
    mae: float
    others_mae: float

    @property
    def sentence(self) -> str:
        errors = f"off by {format_rounded(self.mae)}, against {format_rounded(self.others_mae)} elsewhere"
        return f"({format_number(100 * self.share, 2)}% of rows): {errors}."


def weak_spots(data: Data, seen: HeldOut) -> tuple[WeakSpot, ...]:
    """Ranges or levels with clearly worse errors, clearest first. None merely repeats the rows of those before it."""
    sizes, found = np.abs(seen.actual - seen.predicted), dict[int, WeakSpot]()
    if not np.isfinite(sizes).all():
        return ()
    rows, left = _BinnedRows(data, seen), sizes.copy()
    for _ in range(2 * MOST_WEAK_SPOTS):
        contrasts = [each * (place not in found) for place, each in enumerate(rows.contrasts(left))]
        place = int(np.argmax([each.max() for each in contrasts]))
        if contrasts[place].max() < rows.threshold or len(found) == MOST_WEAK_SPOTS:
            break
        inside = rows.codes[place] == (code := int(contrasts[place].argmax()))
        mae, others = float(sizes[inside].mean()), float(sizes[~inside].mean())
        if mae > CLEARLY_WORSE * others:
            where = rows.bins[place].describe(code, data.features[place])
            found[place] = WeakSpot(where, float(inside.mean()), mae, others)
        left[inside] *= np.median(left[~inside]) / (np.median(left[inside]) or 1)
    return tuple(found.values())
