"""The penalised problem for just two of a linear model's terms, where it can be drawn."""

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Data, numbered_features
from engine.models.linear import Bowl, Linear


@dataclass(frozen=True, eq=False)
class Plane:
    terms: tuple[str, str]
    gram: Floats
    unpenalised: Floats
    weights: Floats


def plane(model: Linear, whole: Bowl, first: int, second: int) -> Plane:
    pair = [first, second]
    gram = whole.gram[np.ix_(pair, pair)]
    # Two made-up rows with the same bowl, so that the ordinary solvers apply.
    curvatures, directions = np.linalg.eigh(gram)
    X = np.sqrt(np.where(curvatures > 1e-12 * curvatures[-1], curvatures, 0))[:, None] * directions.T
    rows = Data.encoded(X, np.linalg.pinv(X.T) @ whole.cross[pair], numbered_features(2))
    raw = Linear(1, model.lam, model.penalty, textbook=True, intercept=False)
    names = whole.terms[first], whole.terms[second]
    return Plane(names, gram, replace(raw, lam=0).train(rows).weights, raw.train(rows).weights)


def penalty_of(weights: Floats, share: float) -> float:
    return float(share * np.abs(weights).sum() + (1 - share) * (weights @ weights) / 2)
