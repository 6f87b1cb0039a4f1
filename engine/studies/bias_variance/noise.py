"""A table's noise, in the two cases where it can be told from bias without knowing the truth."""

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Data
from engine.studies.audit.grouping import row_hashes

FEWEST_COMPARISONS = 8


def estimate_noise(data: Data, seed: int) -> float | None:
    known = ~np.isnan(data.X).any(axis=1)
    X, y = data.X[known], data.y[known]
    if len(y) < FEWEST_COMPARISONS + 2 or data.groups is not None:
        return None
    if X.shape[1] == 1 and not data.features[0].levels:
        # Copies of one row would look like neighbours without noise.
        if _are_copies(*_replicates(X, y)):
            X, y = np.hsplit(np.unique(np.column_stack([X, y]), axis=0), 2)
        return _from_neighbours(X.ravel(), y.ravel(), seed) if len(y) > 2 else None
    sizes, squares = _replicates(X, y)
    comparisons = int((sizes - 1).sum())
    if comparisons < max(FEWEST_COMPARISONS, len(y) / 20) or _are_copies(sizes, squares):
        return None
    return float(squares.sum() / comparisons)


def _replicates(X: Floats, y: Floats) -> tuple[Floats, Floats]:
    """For each input that occurs more than once: how often, and its targets' sum of squares about their mean."""
    _, first, group, sizes = np.unique(row_hashes(X), return_index=True, return_inverse=True, return_counts=True)
    gaps = y - y[first][group]
    squares = np.bincount(group, gaps**2) - np.bincount(group, gaps) ** 2 / sizes
    return sizes[sizes > 1].astype(np.float64), squares[sizes > 1]


def _are_copies(sizes: Floats, squares: Floats) -> bool:
    return bool(len(sizes) and (squares == 0).mean() > 0.9)


def _from_neighbours(x: Floats, y: Floats, seed: int) -> float:
    """Each target against the line through its two neighbours, so that the slope is not taken for noise."""
    order = np.lexsort((np.random.default_rng([seed, 10]).random(len(x)), x))
    x, y = x[order], y[order]
    span = x[2:] - x[:-2]
    left = np.divide(x[2:] - x[1:-1], span, out=np.full(len(span), 0.5), where=span > 0)
    gaps = left * (y[:-2] - y[1:-1]) + (1 - left) * (y[2:] - y[1:-1])
    return float(np.mean(gaps**2 / (1 + left**2 + (1 - left) ** 2)))
