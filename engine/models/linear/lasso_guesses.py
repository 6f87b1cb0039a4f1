"""Two ways to come near the weights of a large lasso. Both take terms of shape (terms, rows)."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from engine import work
from engine.arrays import Floats
from engine.models.linear.triangular import cholesky_solver, lengths

PASSES = 10
"""Through the terms in use, after each pass through all of them."""
MOST_ROUNDS = 30
SETTLED = 0.003
"""The share of the penalty by which a slope may be off."""
CROWDED = 0.9
"""Terms in use, as a share of the rows."""
FEWEST_STEPS, MOST_STEPS = 5, 30
_SIDES = np.array([[1.0], [-1.0]])


def by_coordinate_descent(
    terms: Floats, target: Floats, sizes: Floats, l1: float, l2: float, start: Floats
) -> tuple[Floats, bool]:
    """The weights, and whether they are a good guess. They come slowly where the fit nearly interpolates."""
    from engine.models.linear.kernels import descend_coordinates

    weights, residual = start.copy(), target - start @ terms
    for _ in range(MOST_ROUNDS):
        work.checkpoint()
        if descend_coordinates(terms, sizes, l1, l2, PASSES, weights, residual) <= SETTLED * l1:
            return weights, True
    return weights, len(terms) <= len(target) or int(np.count_nonzero(weights)) < CROWDED * len(target)


def by_interior_point(terms: Floats, target: Floats, l1: float, l2: float) -> Floats:
    """Mehrotra's predictor-corrector method, which takes about 15 steps whatever λ is.

    The weights are the difference of two positive `parts`. Each has a `slack`, the margin by which the penalty exceeds
    its slope, and at the answer one of the two is zero.
    """
    parts = np.full((2, len(terms)), np.abs(terms @ target).max() / lengths(terms.T).max() ** 2 / 10)
    slacks, guess = np.full_like(parts, l1), np.zeros(len(terms))
    with suppress(np.linalg.LinAlgError):
        for step in range(MOST_STEPS):
            work.checkpoint()
            weights = parts[0] - parts[1]
            slopes = terms @ (target - weights @ terms) - l2 * weights
            moves, shifts = _step(terms, l1, l2, slopes, parts, slacks)
            # A part that is on its way to zero shrinks faster than its slack does.
            signs, guess = np.sign(guess), (_SIDES * (parts + moves) * (moves / parts > shifts / slacks)).sum(axis=0)
            parts, slacks = parts + moves, slacks + shifts
            if step >= FEWEST_STEPS and np.count_nonzero(np.sign(guess) != signs) <= np.count_nonzero(guess) / 150:
                break
    return guess


def _step(terms: Floats, l1: float, l2: float, slopes: Floats, parts: Floats, slacks: Floats) -> tuple[Floats, Floats]:
    """The changes to the parts and the slacks."""
    ease = (parts / slacks).sum(axis=0)
    solve, gaps = _damped_solver(terms, l2 + 1 / ease), l1 - _SIDES * slopes - slacks

    def towards(products: Floats | float) -> tuple[Floats, Floats, float]:
        free = (products - parts * gaps) / slacks - parts
        bend = ((pushed := free[0] - free[1]) - solve(pushed / ease)) / ease
        moves, shifts = free - _SIDES * bend * parts / slacks, gaps + _SIDES * bend
        return moves, shifts, 1 / max(1, (-moves / parts).max(), (-shifts / slacks).max())

    mean = (parts * slacks).mean()
    moves, shifts, reach = towards(0.0)
    hoped = ((parts + reach * moves) * (slacks + reach * shifts)).mean()
    moves, shifts, reach = towards((hoped / mean) ** 3 * mean - moves * shifts)
    return 0.99 * reach * moves, 0.99 * reach * shifts


def _damped_solver(terms: Floats, damping: Floats) -> Callable[[Floats], Floats]:
    """Multiplies by the inverse of the terms' Gram matrix plus a diagonal, by Woodbury's identity."""
    scaled = terms / np.sqrt(damping)[:, None]
    inner = scaled.T @ scaled
    np.einsum("ii->i", inner)[:] += 1
    solve = cholesky_solver(inner)
    return lambda vector: (vector - terms @ solve((vector / damping) @ terms)) / damping
