"""Factorisations that do not fail on finite input."""

import numpy as np

from engine.arrays import Floats


def svd(matrices: Floats) -> tuple[Floats, Floats, Floats]:
    """Thin, and of a stack. NumPy's quick driver fails to converge on a few matrices, which the slower one solves."""
    try:
        return np.linalg.svd(matrices, full_matrices=False)
    except np.linalg.LinAlgError:
        if matrices.ndim > 2:
            left, singular, right = map(np.array, zip(*map(svd, matrices), strict=True))
            return left, singular, right
        from scipy.linalg import svd as lapack_svd

        left, singular, right = lapack_svd(matrices, full_matrices=False, lapack_driver="gesvd")
        return left, singular, right


def pseudo_inverse(matrix: Floats, cut_off: float = 1e-15) -> Floats:
    """Singular values below that fraction of the largest count as zero."""
    left, singular, right = svd(matrix)
    kept = singular > cut_off * singular.max(initial=0)
    return np.asarray(right[kept].T / singular[kept] @ left[:, kept].T)
