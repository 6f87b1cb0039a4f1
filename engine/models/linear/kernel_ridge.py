"""Ridge on random features, from the smaller of the two Gram matrices.

With thousands of terms this is several times as fast as the triangular factor, whose digits the penalty makes needless.
"""

from collections.abc import Sequence

import numpy as np

from engine import work
from engine.arrays import Floats
from engine.data.dataset import Data
from engine.features.basis import Basis
from engine.models.linear.factoring import TASK_CELLS, blocks
from engine.models.linear.params import LinearParams
from engine.models.linear.predictor import FittedStack, LinearPredictor
from engine.models.linear.terms import damped_solutions

FAINTEST = 1e-9
"""Of λ over the rows. From here up, the Gram matrix leaves at least seven digits."""


def is_kernel_ridge(model: LinearParams, data: Data) -> bool:
    is_ridge = model.solver == "direct" and not model.l1_ratio and model.lam >= FAINTEST * data.rows
    is_centred = model.intercept and not model.textbook
    return model.basis == "random" and is_ridge and is_centred and model.objective(data) == "squared"


def kernel_ridge(models: Sequence[LinearParams], data: Data) -> FittedStack:
    """For models that differ only in λ."""
    basis, lams, shift = models[0].learned_basis(data), np.array([model.lam for model in models]), data.y.mean()
    weights, means = (_dual if data.rows < basis.design.width else _primal)(basis, data.X, data.y - shift, lams)
    return FittedStack(basis, np.column_stack([shift - weights @ means, weights])[None])


def _primal(basis: Basis, X: Floats, y: Floats, lams: Floats) -> tuple[Floats, Floats]:
    """The weights at each λ, and the terms' means."""

    def gram_of(rows: np.ndarray) -> Floats:
        columns = basis.expand(X[rows][None], y[rows])[0]
        return np.asarray(columns @ columns.T)

    width = basis.design.width + 1
    gram = sum(work.parallel_map(gram_of, blocks(np.arange(len(y)), width, TASK_CELLS)), np.zeros((width, width)))
    means = gram[0] / len(y)
    gram -= np.outer(gram[0], means)
    return damped_solutions(gram[1:-1, 1:-1], gram[1:-1, -1], lams), means[1:-1]


def _dual(basis: Basis, X: Floats, y: Floats, lams: Floats) -> tuple[Floats, Floats]:
    terms = basis.expand(X[None])[0, 1:]
    means = terms.mean(axis=1)
    terms -= means[:, None]
    return damped_solutions(terms.T @ terms, y, lams) @ terms.T, means


class KernelRidgeFit(LinearPredictor):
    """Random terms have no units, so their weights need no converting."""

    std_errors = None

    def __init__(self, model: LinearParams, data: Data) -> None:
        super().__init__(kernel_ridge([model], data))
        self.terms, basis_coef = self.solved.basis.design.names, self.solved.basis_coef[0, 0]
        self.intercept, self.penalised = float(basis_coef[0]), basis_coef[1:]

    @property
    def coefficients(self) -> dict[str, float]:
        return dict(zip(self.terms, self.penalised.tolist(), strict=True))

    def weights(self) -> "KernelRidgeFit":
        return self
