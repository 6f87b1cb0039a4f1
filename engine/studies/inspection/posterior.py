"""Ridge read as a Gaussian prior on the weights, and what λ does to the conditioning."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Data
from engine.messages import InputError
from engine.models.linear import Linear
from engine.models.linear.predictor import FittedStack
from engine.studies.inspection.slices import along

PRIOR_DRAWS = 8


@dataclass(frozen=True, eq=False)
class Posterior:
    x: Floats
    mean: Floats
    curve_sd: Floats
    """Of the curve's height, which more rows would pin down."""
    target_sd: Floats
    """Of a new target, which has noise too."""
    prior: Floats | None
    """Curves drawn before any row is seen, a row each. Without a penalty there is no prior."""


def posterior(model: Linear, data: Data, feature: int, seed: int) -> Posterior:
    """With noise σ², the penalty λ is the prior N(0, σ²/λ) on each weight. A free intercept has a flat prior."""
    if model.l1_ratio or data.problem is None or not data.problem.has_noise_knob:
        raise InputError("This needs an L2 penalty, and a problem with even, Gaussian noise.")
    (x, X), system, sigma = along(data, feature), model.system(data), data.problem.noise or 0.0
    # A prediction is linear in the weights, so each term's values are what a unit of its weight adds.
    units = np.eye(system.size + 1, system.size, -1)[None]
    level, *others = FittedStack(system.basis, system.with_constant(system.basis_coef(units))).at(X[None])[0]
    terms = np.reshape(others, (-1, len(X))) - level
    _, singular, directions = np.linalg.svd(system.leading(system.size)[0][0], full_matrices=False)
    with np.errstate(divide="ignore", invalid="ignore"):
        spread = (np.square(directions @ terms) / (singular**2 + model.lam)[:, None]).sum(axis=0)
    spread += system.design.centred / data.rows
    weights = np.random.default_rng([seed, 14]).standard_normal((PRIOR_DRAWS, system.size))
    prior = level + sigma / np.sqrt(model.lam) * weights @ terms if model.lam else None
    return Posterior(x, model.train(data).evaluate(X), sigma * np.sqrt(spread), sigma * np.sqrt(spread + 1), prior)


def condition_numbers(model: Linear, data: Data, lambdas: Sequence[float]) -> Floats:
    """Of ZᵀZ + λI for each λ: its largest eigenvalue over its smallest."""
    system = model.system(data, predicts=False)
    eigenvalues = np.linalg.svd(system.leading(system.size)[0][0], compute_uv=False) ** 2
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray((eigenvalues.max() + np.array(lambdas)) / (eigenvalues.min() + np.array(lambdas)))
