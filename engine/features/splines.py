"""Basis functions that each cover one stretch of a feature. Values and knots have a row for each feature."""

import numpy as np

from engine.arrays import Floats


def knots_of(values: Floats, count: int) -> tuple[Floats, Floats]:
    """Evenly spaced quantiles of the distinct values, so that ties never put two knots in one place.

    Also how many gaps between knots there are to each gap between values, or 1 if fewer.
    """
    distinct = np.sort(values)
    repeated = distinct[..., 1:] == distinct[..., :-1]
    if repeated.any():
        distinct[..., 1:][repeated] = np.inf
        distinct.sort()
    last = (~repeated).sum(axis=-1, keepdims=True)
    below, remainder = np.divmod(last * np.arange(count + 1), max(count, 1))
    low, high = (np.take_along_axis(distinct, rank, axis=-1) for rank in (below, np.minimum(below + 1, last)))
    return low + (high - low) * (remainder / max(count, 1)), np.maximum(count / np.maximum(last[..., 0], 1), 1)


def bumps(x: Floats, knots: Floats, crowding: Floats) -> Floats:
    """A Gaussian in the middle of each gap between knots."""
    gaps = np.diff(knots)[..., None]
    centres = knots[:, :-1, None] + gaps / 2
    # A bump that barely reached any row would be standardised into a spike, so none is that narrow.
    widths = np.maximum(gaps, gaps.mean(axis=1, keepdims=True) / 2) * crowding[..., None]
    return np.asarray(np.exp(-0.5 * np.square((x[:, None] - centres) / widths)))


def splines(x: Floats, knots: Floats) -> Floats:
    """For each knot but the first, the natural cubic spline that is 1 there and 0 at the others."""
    gaps = np.diff(knots)
    feature, row = np.ogrid[: len(x), : x.shape[1]]
    gap = (x[:, None] >= knots[:, 1:-1, None]).sum(axis=1)
    length = gaps[feature, gap]
    along = (x - knots[feature, gap]) / length
    nearness, bends = np.zeros((2, *knots.shape, x.shape[1]))
    for knot, near in ((gap, 1 - along), (gap + 1, along)):
        # Clipping the cubic continues the spline as a straight line past the outer knots.
        inside = np.clip(near, 0, 1)
        nearness[feature, knot, row], bends[feature, knot, row] = (
            near,
            (inside * inside * inside - near) * length**2 / 6,
        )
    return np.asarray(nearness[:, 1:] + _curvatures(gaps).mT @ bends)


def _curvatures(gaps: Floats) -> Floats:
    """Second derivatives at the knots: zero at both ends, and elsewhere what makes the slope continuous."""
    inner = gaps.shape[1] - 1
    heights = np.eye(inner + 2)[:, 1:]
    before, after = gaps[:, :-1, None], gaps[:, 1:, None]
    bands = before * np.eye(inner, k=-1) + 2 * (before + after) * np.eye(inner) + after * np.eye(inner, k=1)
    kinks = np.diff(np.diff(heights, axis=0) / gaps[..., None], axis=1)
    return np.pad(np.linalg.solve(bands, 6 * kinks), ((0, 0), (1, 1), (0, 0)))
