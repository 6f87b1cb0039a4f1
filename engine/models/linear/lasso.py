"""The L1 penalty, alone or mixed with L2, solved exactly."""

from collections.abc import Iterator

import numpy as np

from engine import work
from engine.arrays import Floats, Ints
from engine.features.basis import EPSILON
from engine.models.linear.system import System
from engine.models.linear.triangular import lengths

CELLS_PER_CALL = 10**8
"""Bounds the kernel's work between chances to cancel."""


def lasso(system: System, size: int, l1_ratio: float, lams: Floats) -> Floats:
    """Weights of shape (fits, λs, size). Each λ starts from the answer for the next larger one."""
    own = slice(system.design.first_weighted, system.design.first_weighted + size)
    return lasso_on_terms(*system.leading(size), system.rounding[:, own], system.design.degrees[own], l1_ratio, lams)


def lasso_on_terms(
    terms: Floats, target: Floats, rounding: Floats, degrees: Ints, l1_ratio: float, lams: Floats
) -> Floats:
    """For a stack of triangles, or of terms that outnumber their rows, with each one's uncertainty and degree."""
    stack = terms.mT.copy()
    copies = list(copies_in(terms, rounding, degrees)) if l1_ratio == 1 else []
    for fit, group, _ in copies:
        stack[fit, group[1:]] = 0
    order = np.argsort(-lams, kind="stable")
    weights = _paths(stack, target.copy(), lams[order] * l1_ratio, lams[order] * (1 - l1_ratio))[:, np.argsort(order)]
    for fit, group, portions in copies:
        weights[fit][:, group] = weights[fit][:, group[:1]] * portions + 0.0  # Adding zero turns -0.0 into 0.0.
    return weights


def _paths(stack: Floats, targets: Floats, l1s: Floats, l2s: Floats) -> Floats:
    from engine.models.linear.kernels import advance

    fits, size, rows = stack.shape
    sizes = lengths(stack.mT)
    noise, safe_l2 = 16 * EPSILON * sizes * lengths(targets.T)[:, None], 1e-10 * np.square(sizes).sum(axis=1)
    most_active = size if l2s.any() else min(size, rows + 1)
    weights, cursor = np.zeros((fits, len(l1s), size)), np.zeros(7, dtype=np.int64)
    marks, vectors, turns = np.zeros((3, size), dtype=np.int64), np.zeros((7, size)), np.zeros((2, size))
    lower, axes = np.zeros((most_active, most_active)), np.zeros((most_active, rows + size * l2s.any()))
    budget = 1 + CELLS_PER_CALL // (size * most_active + 2000)
    while cursor[0] < fits * len(l1s):
        work.checkpoint()
        advance(
            stack, targets, sizes, noise, safe_l2, l1s, l2s, weights, cursor, marks, vectors, turns, lower, axes, budget
        )
    return weights


def copies_in(terms: Floats, rounding: Floats, degrees: Ints) -> Iterator[tuple[int, Ints, Floats]]:
    """Groups of terms that are equal but for sign, with each one's portion of the weight that the first would get.

    The pure lasso is indifferent between them. Those of lowest degree share equally, so column order cannot matter.
    """
    sizes = lengths(terms)
    noise = rounding * sizes
    # Equal terms are neighbours when sorted by their shadow on any one direction.
    shadows = np.abs(np.sin(np.arange(1.0, terms.shape[1] + 1) ** 2) @ terms)
    order = np.arange(len(terms))[:, None], np.argsort(shadows)
    near = (np.diff(shadows[order]) <= 4 * np.maximum(noise[order][:, 1:], noise[order][:, :-1])) & (
        sizes[order][:, 1:] > 0
    )
    for fit in np.flatnonzero(near.any(axis=1)).tolist():
        suspects = np.union1d(order[1][fit, 1:][near[fit]], order[1][fit, :-1][near[fit]])
        while len(suspects) > 1:
            columns = terms[fit][:, suspects]
            signs = np.sign(columns[:, 0] @ columns)
            same = lengths(columns * signs - columns[:, :1]) <= noise[fit, suspects] + noise[fit, suspects[0]]
            same[0] = True
            if same.sum() > 1:
                lowest = degrees[suspects[same]] == degrees[suspects[0]]
                yield fit, suspects[same], signs[same] * lowest / lowest.sum()
            suspects = suspects[~same]
