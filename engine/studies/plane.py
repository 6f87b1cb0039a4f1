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


def _telling_pair(whole: Bowl, first: int | None) -> list[int]:
    """The term that explains most, unless one is given, and the term that adds most to it."""
    sizes = np.maximum(whole.gram.diagonal(), 1e-300)
    first = int(np.argmax(whole.cross**2 / sizes)) if first is None else first
    shared = whole.gram[first] / sizes[first]
    own = sizes - shared * whole.gram[first]
    gains = np.where(own > 1e-9 * sizes, (whole.cross - shared * whole.cross[first]) ** 2 / np.maximum(own, 1e-300), 0)
    gains[first] = -1
    return [first, int(np.argmax(gains))]


def plane(model: Linear, whole: Bowl, first: int | None) -> Plane:
    pair = _telling_pair(whole, first)
    gram = whole.gram[np.ix_(pair, pair)]
    # Two made-up rows with the same bowl, so that the ordinary solvers apply.
    curvatures, directions = np.linalg.eigh(gram)
    X = np.sqrt(np.where(curvatures > 1e-12 * curvatures[-1], curvatures, 0))[:, None] * directions.T
    rows = Data.encoded(X, np.linalg.pinv(X.T) @ whole.cross[pair], numbered_features(2))
    raw = Linear(1, model.lam, model.penalty, textbook=True, intercept=False)
    names = whole.terms[pair[0]], whole.terms[pair[1]]
    return Plane(names, gram, replace(raw, lam=0).train(rows).weights, raw.train(rows).weights)


def penalty_of(weights: Floats, share: float) -> float:
    return float(share * np.abs(weights).sum() + (1 - share) * (weights @ weights) / 2)
