"""Missing numbers: what stands in for them, and when being missing is an input of its own."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from engine import work
from engine.arrays import Floats
from engine.data.feature import Feature

FEWEST_FOR_INDICATOR = 5
"""With fewer training rows on either side, an indicator's weight would be mostly noise."""
SORTED_CELLS = 2**20


def medians(X: Floats) -> Floats:
    """Each column's median over the values that it has, or 0 where it has none."""
    middles, step = np.zeros(X.shape[1]), max(SORTED_CELLS // max(len(X), 1), 1)
    for start in range(0, X.shape[1] if len(X) else 0, step):
        work.checkpoint()
        columns = X[:, start : start + step].T.copy()
        columns.sort()
        counts, each = len(X) - np.count_nonzero(np.isnan(columns), axis=1), np.arange(len(columns))
        middle = (columns[each, (counts - 1) // 2] + columns[each, counts // 2]) / 2
        middles[start : start + step] = np.where(counts, middle, 0)
    return middles


def filled(X: Floats, values: Floats) -> Floats:
    """X with each NaN replaced by its column's value. When there is none, X itself."""
    missing = np.isnan(X)
    return np.where(missing, values, X) if missing.any() else X


def indicated_columns(X: Floats, features: Sequence[Feature], fewest: int = FEWEST_FOR_INDICATOR) -> tuple[int, ...]:
    """The numbers and dates that at least `fewest` rows lack, and at least as many have."""
    if not np.isnan(X.sum()):
        return ()
    missing = np.count_nonzero(np.isnan(X), axis=0)
    # A number with words among its values has a derived category, which says already when it is missing.
    worded = {feature.source for feature in features if feature.part == "text"}
    return tuple(
        place
        for place, feature in enumerate(features)
        if feature.kind in ("number", "date") and feature.name not in worded
        if min(missing[place], len(X) - missing[place]) >= fewest
    )


def stored_columns(stored: Any, features: Sequence[Feature]) -> tuple[int, ...]:
    """`indicated_columns` from a model file."""
    if not all(type(place) is int and 0 <= place < len(features) for place in stored) or len(stored) > len(features):
        raise ValueError("an indicator names a feature that is not there")
    return tuple(stored)
