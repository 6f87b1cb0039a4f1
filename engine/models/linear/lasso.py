"""The L1 penalty, alone or mixed with L2, solved exactly."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from engine import work
from engine.arrays import Floats, Ints
from engine.features.basis import EPSILON
from engine.models.linear.lasso_guesses import by_coordinate_descent, by_interior_point
from engine.models.linear.system import System
from engine.models.linear.triangular import lengths

CELLS_PER_CALL = 10**8
"""Bounds the kernel's work between chances to cancel."""
LARGE = 600
"""With this many terms and half as many rows, it pays to guess which are in use, and to factor them all at once."""
LONG_STEP, LEAP = 2.0, 20.0
"""A fall in λ by the first factor is worth a guess by coordinate descent, and by the second a dearer one."""


def lasso(system: System, size: int, l1_ratio: float, lams: Floats) -> Floats:
    """Weights of shape (fits, λs, size). Each λ starts from the answer for the next larger one."""
    own = slice(system.design.first_weighted, system.design.first_weighted + size)
    return lasso_on_terms(*system.leading(size), system.rounding[:, own], system.design.degrees[own], l1_ratio, lams)


def lasso_on_terms(
    terms: Floats,
    target: Floats,
    rounding: Floats,
    degrees: Ints,
    l1_ratio: float,
    lams: Floats,
    near: Floats | None = None,
) -> Floats:
    """For a stack of terms, with each one's uncertainty and degree. Square ones must be triangles.

    The answer for the largest λ may be `near` some weights.
    """
    copies = list(copies_in(terms, rounding, degrees)) if l1_ratio == 1 else []
    stack = terms.mT.copy() if copies else np.ascontiguousarray(terms.mT)
    for fit, group, _ in copies:
        stack[fit, group[1:]] = 0
    order = np.argsort(-lams, kind="stable")
    l1s, l2s = lams[order] * l1_ratio, lams[order] * (1 - l1_ratio)
    if stack.shape[1] < LARGE or stack.shape[2] < LARGE // 2:
        weights = _ActiveSet(stack, target, l2s).solve(l1s, l2s)
    else:
        weights = np.array([list(_large_path(*fit, l1s, l2s, near)) for fit in zip(stack, target, strict=True)])
    weights = weights[:, np.argsort(order)]
    for fit, group, portions in copies:
        weights[fit][:, group] = weights[fit][:, group[:1]] * portions + 0.0  # Adding zero turns -0.0 into 0.0.
    return weights


class _ActiveSet:
    """The state of the kernel `advance`, for a stack of shape (fits, terms, rows)."""

    def __init__(self, stack: Floats, targets: Floats, l2s: Floats) -> None:
        _, size, rows = stack.shape
        self.stack, self.targets, self.sizes = stack, targets.copy(), lengths(stack.mT)
        self.safe_l2 = 1e-10 * np.square(self.sizes).sum(axis=1)
        most_active = size if l2s.any() else min(size, rows + 1)
        self.cursor, self.marks = np.zeros(7, dtype=np.int64), np.zeros((3, size), dtype=np.int64)
        self.vectors = np.zeros((7, max(size, rows)))
        self.lower, self.axes = np.zeros((most_active, most_active)), np.zeros((most_active, rows + size * l2s.any()))

    def solve(self, l1s: Floats, l2s: Floats, first: int = 0) -> Floats:
        """Weights of shape (fits, λs, terms). The λs before the `first` count as solved, with the present state."""
        from engine.models.linear.kernels import advance

        fits, size, _ = self.stack.shape
        noise = 16 * EPSILON * self.sizes * lengths(self.targets.T)[:, None]
        weights, turns = np.zeros((fits, len(l1s), size)), np.zeros((2, size))
        budget, self.cursor[0] = 1 + CELLS_PER_CALL // (size * len(self.lower) + 2000), first
        while self.cursor[0] < fits * len(l1s):
            work.checkpoint()
            advance(
                self.stack, self.targets, self.sizes, noise, self.safe_l2, l1s, l2s, weights,
                self.cursor, self.marks, self.vectors, turns, self.lower, self.axes, budget,
            )  # fmt: skip
        return weights

    def adopt(self, weights: Floats, l2: float) -> bool:
        """For a single fit: carry on from these weights. Returns whether nearly all of their terms could be kept."""
        from engine.models.linear.kernels import ACTIVE, APART, IDLE, UNSURE

        (_, size, rows), in_use = self.stack.shape, int(np.count_nonzero(weights))
        # As many terms as rows leave nothing of the next one, which only the delicate method can bear.
        is_full = not l2 and size > rows and in_use > 0.99 * rows
        most = min(in_use, rows - 1) if is_full else in_use
        active = np.argsort(-np.abs(weights))[:most]
        terms, sizes, lower = self.stack[0, active], self.sizes[0, active], np.zeros((most, most))
        with suppress(np.linalg.LinAlgError):
            lower = lower if is_full else np.linalg.cholesky(terms @ terms.T + l2 * np.eye(most))
        least = 0 if l2 > self.safe_l2[0] else APART * sizes**2
        if is_delicate := not (lower.diagonal() ** 2 > least).all():
            # As in the kernel, a ridge part is one more entry in each term.
            entries = np.append(np.arange(rows), rows + active if l2 else active[:0])
            axes, upper = np.linalg.qr(np.vstack([terms.T, np.sqrt(l2) * np.eye(len(entries) - rows, most)]))
            # The first term that the others nearly span, and all that are smaller, are left for the kernel to admit.
            active = active[: (np.abs(upper.diagonal()) > 1e-6 * sizes).cumprod().sum()]
            signs, self.axes[:most] = np.sign(upper.diagonal()), 0
            lower, self.axes[:most, entries] = upper.T * signs, (axes * signs).T
        count = len(active)
        self.lower[:most, :most], self.marks[0, :count], self.marks[1], self.vectors[0] = lower, active, IDLE, 0
        self.marks[1, active], self.vectors[0, active] = ACTIVE, weights[active]
        self.vectors[1, :size], self.vectors[6] = np.sign(weights), np.inf
        self.cursor[1:] = count, count, 0, 0, is_delicate, UNSURE
        return count >= 0.95 * in_use


def _large_path(terms: Floats, target: Floats, l1s: Floats, l2s: Floats, near: Floats | None) -> Iterator[Floats]:
    """The kernel admits one term at a time, so it is handed a guess. It still decides the answer."""
    state, can_descend = _ActiveSet(terms[None], target[None], l2s), True
    weights, l1_before, l2_before = np.zeros(len(terms)), np.abs(terms @ target).max(), None
    if near is not None and near.any():
        weights, l1_before = near * (state.sizes[0] > 0), LONG_STEP * l1s[0]
    for l1, l2 in zip(l1s.tolist(), l2s.tolist(), strict=True):
        is_factored = l2 == l2_before
        if can_descend and l1_before >= LONG_STEP * l1:
            guess, can_descend = by_coordinate_descent(terms, target, state.sizes[0], l1, l2, weights)
            if can_descend:
                is_factored = can_descend = state.adopt(guess, l2)
        if not can_descend and l1_before >= LEAP * l1:
            state.adopt(by_interior_point(terms, target, l1, l2), l2)
        elif not is_factored:
            state.adopt(weights, l2)
        yield (weights := state.solve(np.array([l1_before, l1]), np.array([l2, l2]), first=1)[0, 1])
        l1_before, l2_before = l1, l2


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
