"""Upper triangular factors, which stand in for any number of rows: R has the same RᵀR as the rows themselves."""

from collections.abc import Callable

import numpy as np

from engine.arrays import Floats

SAFE_CONDITION = 500.0
"""Cholesky loses the square of the condition number, so up to here it keeps about 11 digits."""


def triangle(rows: Floats) -> Floats:
    height, width = rows.shape[-2:]
    if width <= max(2 * height, 64):
        return np.asarray(np.linalg.qr(rows, mode="r"))
    # The leading square decides the rotation, and one product applies it far faster than LAPACK's reflections.
    rotation, square = np.linalg.qr(rows[..., :height])
    return np.concatenate([square, rotation.mT @ rows[..., height:]], axis=-1)


def lengths(matrices: Floats) -> Floats:
    """Of each column."""
    return np.asarray(np.sqrt(np.einsum("...ij,...ij->...j", matrices, matrices)))


def reciprocal(values: Floats) -> Floats:
    """With 0 for 0."""
    return np.asarray(np.divide(1, values, out=np.zeros_like(values), where=values != 0))


def merged(*factors: Floats) -> Floats:
    """The square factor of all their rows. A column of zeros gets a row of zeros, which keeps the diagonal telling."""
    rows = np.vstack(factors)
    used = np.flatnonzero(rows.any(axis=0))
    factor = np.zeros((rows.shape[1], rows.shape[1]))
    factor[np.ix_(used[: len(rows)], used)] = triangle(rows[:, used])
    return factor


def safe_cholesky(gram: Floats) -> Floats | None:
    """The factor with this RᵀR, or None unless it proves to be well conditioned."""
    used = np.flatnonzero(gram.diagonal())
    block, scale = np.ix_(used, used), np.sqrt(gram.diagonal()[used])
    try:
        unit = np.asarray(np.linalg.cholesky(gram[block] / scale / scale[:, None], upper=True))
    except np.linalg.LinAlgError:
        return None
    with np.errstate(over="ignore", invalid="ignore"):
        if not lengths(inverse(unit)).max() <= SAFE_CONDITION:
            return None
    factor = np.zeros_like(gram)
    factor[block] = unit * scale
    return factor


def cholesky_solver(gram: Floats, block: int = 96) -> Callable[[Floats], Floats]:
    """Multiplies a vector by the matrix's inverse. It overwrites the matrix, a block of rows at a time."""
    spans = [slice(start, start + block) for start in range(0, len(gram), block)]
    for span in spans:
        rows = gram[span, span.start :] - gram[: span.start, span].T @ gram[: span.start, span.start :]
        gram[span, span] = corner = inverse(np.asarray(np.linalg.cholesky(rows[:, :block], upper=True)))
        gram[span, span.stop :] = corner.T @ rows[:, block:]

    def solve(vector: Floats) -> Floats:
        found = vector.copy()
        for span in spans:
            found[span] = found[span] @ gram[span, span]
            found[span.stop :] -= found[span] @ gram[span, span.stop :]
        for span in reversed(spans):
            found[span] = gram[span, span] @ (found[span] - gram[span, span.stop :] @ found[span.stop :])
        return found

    return solve


def inverse(factors: Floats) -> Floats:
    """Its leading blocks invert the factor's leading blocks. A zero on the diagonal is taken for 1."""
    size = factors.shape[-1]
    if size <= 48:
        return np.linalg.inv(factors if factors.diagonal(0, -2, -1).all() else factors + np.eye(size) * (factors == 0))
    # NumPy has no triangular routines, and its general one does eight times the work.
    half, result = size // 2, np.zeros_like(factors)
    result[..., :half, :half] = upper = inverse(factors[..., :half, :half])
    result[..., half:, half:] = lower = inverse(factors[..., half:, half:])
    result[..., :half, half:] = -upper @ (factors[..., :half, half:] @ lower)
    return result


def times(matrices: Floats, vectors: Floats) -> Floats:
    """Each matrix of a stack times its own vector."""
    return (matrices @ vectors[..., None])[..., 0]
