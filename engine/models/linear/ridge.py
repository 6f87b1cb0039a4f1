"""The L2 penalty. One SVD serves every λ of a degree, and one QR every degree of a λ."""

from collections.abc import Iterator, Sequence

import numpy as np

from engine import work
from engine.arrays import Floats
from engine.features.basis import EPSILON
from engine.linalg import svd
from engine.models.linear.system import System
from engine.models.linear.triangular import inverse, lengths, times, triangle

QRS_PER_SVD = 3


def ridge(system: System, sizes: Sequence[int], lams: Sequence[float]) -> Floats:
    """Weights of shape (fits, models, system.size), for models with these sizes and λs."""
    size_of, lam_of = np.array(sizes), np.array(lams)
    weights = np.zeros((len(system.rows), len(sizes), system.size))
    terms, target = system.leading(max(sizes))
    few_lams = len(set(lams)) <= QRS_PER_SVD * len(set(sizes))
    wide = terms.shape[2] > max(2 * terms.shape[1], 64)
    # A λ this small cannot hold down the rounding noise of redundant terms, which only the SVD can drop.
    faint = min(lams) < 1e-9 * system.rows.max()
    if _is_graded(terms) or (few_lams and not wide and not faint):
        for lam in set(lams):
            work.checkpoint()
            directions, values = _damped(terms, target, lam)
            within = np.arange(terms.shape[2]) < size_of[lam_of == lam, None]
            weights[:, lam_of == lam, : terms.shape[2]] = (values[:, None] * within) @ directions.mT
        return weights
    for size in set(sizes):
        work.checkpoint()
        singular, right, values = spectrum(*system.leading(size))
        gains = singular[:, None] / (singular[:, None] ** 2 + lam_of[size_of == size, None])
        weights[:, size_of == size, :size] = (gains * values[:, None]) @ right
    return weights


def _is_graded(terms: Floats) -> bool:
    """Whether the terms differ so much in size, as raw powers do, that an SVD would lose the small ones."""
    sizes = lengths(terms)
    return bool(((sizes > 0) & (sizes < 1e-4 * sizes.max(axis=-1, keepdims=True))).any())


def spectrum(terms: Floats, target: Floats) -> tuple[Floats, Floats, Floats]:
    """Singular values, with 0 for mere rounding; right vectors as rows; and the target along each left vector."""
    right, singular, left = svd(terms.mT)
    return singular * (singular > 8 * EPSILON * singular[:, :1]), right.mT, times(left, target)


def inverses(terms: Floats, lams: Floats) -> Iterator[tuple[slice, Floats, Floats]]:
    """For one fit's terms Z: some of the λs, with D and a row f for each such that (ZᵀZ + λI)⁻¹Zᵀ = D diag(f) DᵀZᵀ."""
    nothing = np.zeros((1, len(terms)))
    if _is_graded(terms):
        for place, lam in enumerate(lams):
            yield slice(place, place + 1), _damped(terms[None], nothing, lam)[0][0], np.ones((1, terms.shape[1]))
    else:
        singular, right, _ = spectrum(terms[None], nothing)
        yield slice(None), right[singular > 0].T, 1 / (singular[singular > 0] ** 2 + lams[:, None])


def ridge_trace(terms: Floats, lams: Floats) -> Floats:
    """The trace of the matrix that takes targets to predictions."""
    traces = np.zeros(len(lams))
    for places, directions, filters in inverses(terms, lams) if terms.size else ():
        traces[places] = filters @ lengths(terms @ directions) ** 2
    return traces


def _damped(terms: Floats, target: Floats, lam: float) -> tuple[Floats, Floats]:
    """Ridge is least squares with a row √λ added for each weight: that problem's inverse factor, and its target."""
    fits, rows, size = terms.shape
    stacked = np.zeros((fits, size + rows, size + 1))
    stacked[:, :size, :size] = np.sqrt(lam) * np.eye(size)
    stacked[:, size:, :size], stacked[:, size:, size] = terms, target
    factor = triangle(stacked)
    return inverse(factor[:, :size, :size]), factor[:, :size, size]
