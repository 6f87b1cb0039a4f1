"""Standing in for missing numbers."""

import numpy as np

from engine import work
from engine.arrays import Floats


def medians(X: Floats) -> Floats:
    """Each column's median over the values that it has, or 0 where it has none."""
    middles = np.zeros(X.shape[1])
    for place, column in enumerate(X.T):
        work.checkpoint()
        present = column[~np.isnan(column)]
        if count := len(present):
            # Partitioning at one place is several times faster than at two.
            present.partition(count // 2)
            upper = present[count // 2]
            middles[place] = upper if count % 2 else (present[: count // 2].max() + upper) / 2
    return middles


def filled(X: Floats, values: Floats) -> Floats:
    """X with each NaN replaced by its column's value. When there is none, X itself."""
    missing = np.isnan(X)
    return np.where(missing, values, X) if missing.any() else X
