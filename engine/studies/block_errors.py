"""The errors of more predictions than memory holds, exactly, from several passes over their blocks."""

from collections.abc import Callable, Iterable
from itertools import pairwise

import numpy as np

from engine import work
from engine.arrays import Floats
from engine.metrics import MAE, ErrorSummary

Pair = tuple[Floats, Floats]
"""Predictions and targets."""
Blocks = Callable[[], Iterable[Pair]]
RANKED_AT_ONCE = 500_000
MARKS_PER_RANGE = 500


def summarise(blocks: Blocks, has_classes: bool, threshold: float) -> ErrorSummary:
    parts = [(len(y), ErrorSummary.of(predicted, y, has_classes, threshold)) for predicted, y in blocks()]
    if len(parts) == 1:
        return parts[0][1]
    rows = sum(count for count, _ in parts)

    def mean(measure: str) -> float:
        return float(sum(count / rows * getattr(part, measure) for count, part in parts))

    place, beyond = divmod(0.9 * (rows - 1), 1)
    low, high = (_ranked_miss(blocks, int(place) + step) for step in (0, 1))
    sizes = mean("mse"), mean("mae"), low + beyond * (high - low)
    if not has_classes:
        return ErrorSummary(*sizes)
    return ErrorSummary(*sizes, mean("log_loss"), _area_under_roc(blocks, rows), mean("error_rate"))


def _ranked_miss(blocks: Blocks, rank: int) -> float:
    """Floats that are not negative order as their bits do, so each pass finds sixteen more of those."""
    found = 0
    for shift in (48, 32, 16, 0):
        counts = np.zeros(1 << 16, np.int64)
        for pair in blocks():
            work.checkpoint()
            bits = MAE.of(*pair).view(np.int64) >> shift
            counts += np.bincount(bits[bits >> 16 == found] & 0xFFFF, minlength=len(counts))
        digit = int(np.searchsorted(counts.cumsum(), rank, "right"))
        found, rank = found << 16 | digit, rank - int(counts[:digit].sum())
    return float(np.int64(found).view(np.float64))


def _area_under_roc(blocks: Blocks, rows: int) -> float | None:
    """Each pass ranks the predictions in one range."""
    stride = 1 + RANKED_AT_ONCE // MARKS_PER_RANGE
    marks = np.sort(np.concatenate([np.sort(chances)[::stride].copy() for chances, _ in blocks()]))
    wins = zeros = ones = 0.0
    for low, high in pairwise([-np.inf, *np.unique(marks[MARKS_PER_RANGE::MARKS_PER_RANGE]), np.inf]):
        tallies = []
        for chances, y in blocks():
            work.checkpoint()
            inside = (low <= chances) & (chances < high)
            tallies.append(_tally(chances[inside], 1 - y[inside], y[inside]))
        _, first, second = _tally(*map(np.concatenate, zip(*tallies, strict=True)))
        wins += float(second @ (zeros + np.cumsum(first) - first / 2))
        zeros, ones = zeros + float(first.sum()), ones + float(second.sum())
    return wins / zeros / ones if zeros and ones and zeros + ones == rows else None


def _tally(chances: Floats, first: Floats, second: Floats) -> tuple[Floats, Floats, Floats]:
    """The distinct chances, and the rows of either class that have each."""
    distinct, places = np.unique(chances, return_inverse=True)
    return distinct, np.bincount(places, first).astype(float), np.bincount(places, second).astype(float)
