import numpy as np
import pytest

from engine.linalg import pseudo_inverse, svd


def test_a_matrix_that_the_quick_driver_fails_on_is_still_factored(monkeypatch):
    stack, quick = np.random.default_rng(0).normal(size=(3, 6, 4)), np.linalg.svd

    def failing(matrices, **options):
        if (matrices == stack[1, 0, 0]).any():
            raise np.linalg.LinAlgError("SVD did not converge")
        return quick(matrices, **options)

    monkeypatch.setattr(np.linalg, "svd", failing)
    left, singular, right = svd(stack)
    assert left * singular[:, None] @ right == pytest.approx(stack)
    assert pseudo_inverse(stack[1]) @ stack[1] == pytest.approx(np.eye(4))
