"""Iterations on standardised terms whose indicators are never written out, so a step costs one pass over the table."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats, Ints
from engine.compiled import summing_entry_point, summing_helper

TOLERANCE = 1e-13


class Table(NamedTuple):
    """Weights have a slot for each dense term, each level, and each category's unknown level."""

    dense: Floats
    """(terms, rows), standardised."""
    slots: NDArray[np.uint16]
    """(categories, rows)"""
    bounds: Ints
    """Each category's first slot, and the end of the last."""
    scales: Floats
    """What standardises each slot's indicator, or 0 where it has none."""
    frequencies: Floats
    effects: Floats
    """Scratch, for each slot."""


@summing_helper
def _dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@summing_helper
def _add(amount: float, vector: Floats, total: Floats) -> None:
    for i in range(len(total)):
        total[i] += amount * vector[i]


@summing_entry_point
def forward(table: Table, weights: Floats, fitted: Floats) -> None:
    """fitted = Z · weights"""
    for i in range(len(fitted)):
        fitted[i] = 0.0
    for term in range(len(table.dense)):
        _add(weights[term], table.dense[term], fitted)
    effects = table.effects
    for category in range(len(table.slots)):
        levels, slots = slice(table.bounds[category], table.bounds[category + 1] - 1), table.slots[category]
        own, scales, chosen = effects[levels], table.scales[levels], weights[levels]
        for level in range(len(own)):
            own[level] = scales[level] * chosen[level]
        mean = _dot(own, table.frequencies[levels])
        for level in range(len(own)):
            own[level] -= mean
        effects[levels.stop] = 0.0
        for i in range(len(fitted)):
            fitted[i] += effects[slots[i]]


@summing_entry_point
def backward(table: Table, residual: Floats, slopes: Floats) -> None:
    """slopes = Zᵀ · residual"""
    for j in range(len(slopes)):
        slopes[j] = 0.0
    for term in range(len(table.dense)):
        slopes[term] = _dot(table.dense[term], residual)
    for category in range(len(table.slots)):
        levels, slots = slice(table.bounds[category], table.bounds[category + 1] - 1), table.slots[category]
        for i in range(len(residual)):
            slopes[slots[i]] += residual[i]
        own, scales, frequencies = slopes[levels], table.scales[levels], table.frequencies[levels]
        total = slopes[levels.stop] = 0.0
        for level in range(len(own)):
            total += own[level]
        for level in range(len(own)):
            own[level] = scales[level] * (own[level] - frequencies[level] * total)


@summing_entry_point
def conjugate_gradients(table: Table, lam: float, by_slot: Floats, by_row: Floats, sums: Floats, steps: int) -> bool:
    """Take that many steps of ridge or least squares (CGLS), and say whether it is solved.

    `sums` are the target's squared length, the last slope's, the sum of 1 over each curvature met so far, and how
    much of the first slope the direction holds.
    """
    weights, direction, slopes, residual, moved = by_slot[0], by_slot[1], by_slot[2], by_row[0], by_row[1]
    for _ in range(steps):
        backward(table, residual, slopes)
        _add(-lam, weights, slopes)
        steepness, left = _dot(slopes, slopes), _dot(residual, residual)
        if steepness <= TOLERANCE**2 * len(residual) * left or left <= TOLERANCE**2 * sums[0]:
            return True
        kept = steepness / sums[1]
        for j in range(len(weights)):
            direction[j] = slopes[j] + kept * direction[j]
        forward(table, direction, moved)
        stride = steepness / (_dot(moved, moved) + lam * _dot(direction, direction))
        _add(stride, direction, weights)
        _add(-stride, moved, residual)
        sums[1], sums[3] = steepness, 1 + kept * sums[3]
        sums[2] += stride * sums[3]
    return False


@summing_entry_point
def proximal_gradients(
    table: Table, l1: float, l2: float, stride: float, slack: float, by_slot: Floats, by_row: Floats, pace: Floats,
    steps: int,
) -> bool:  # fmt: skip
    """Take that many steps of the lasso, and say whether its optimality conditions hold to within `slack`.

    This is FISTA, whose momentum, `pace`, starts again whenever it points uphill. The rows have a target, a weight
    and a share of all the weight, and the intercept is free.
    """
    weights, pulls, slopes, before, residual = by_slot[0], by_slot[1], by_slot[2], by_slot[3], by_row[3]
    for _ in range(steps):
        forward(table, weights, residual)
        intercept = _dot(by_row[0], by_row[2]) - _dot(residual, by_row[2])
        for i in range(len(residual)):
            residual[i] = by_row[1, i] * (by_row[0, i] - residual[i] - intercept)
        backward(table, residual, slopes)
        breaches = 0
        for j in range(len(weights)):
            slopes[j] -= l2 * weights[j]
            breach = abs(slopes[j] - math.copysign(l1, weights[j])) if weights[j] else abs(slopes[j]) - l1
            breaches += breach > slack
        if not breaches:
            return True
        momentum, uphill = pace[0] / (pace[0] + 3), 0.0
        for j in range(len(weights)):
            ahead = weights[j] + momentum * (weights[j] - before[j])
            moved = ahead + stride * (slopes[j] + momentum * (slopes[j] - pulls[j]))
            moved -= min(max(moved, -stride * l1), stride * l1)
            uphill += (ahead - moved) * (moved - weights[j])
            before[j], weights[j], pulls[j] = weights[j], moved, slopes[j]
        pace[0] = 0 if uphill > 0 else pace[0] + 1
    return False
