"""A quick, middling model of a table, by which the audit judges what predicts the target."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Data
from engine.data.folds import Fold, make_folds
from engine.features.missing import filled, medians
from engine.models.linear import Linear

PROBE_ROWS = 2_000
PROBE_FEATURES = 20
PROBE_LEVELS = 20
PRODUCT_TERMS = 70
RIDGE = 0.01


def standardised(values: Floats) -> Floats:
    """Each column. A constant becomes 0."""
    centred = np.subtract(values, values[0], dtype=np.float64).reshape(len(values), -1)
    centred -= centred.mean(axis=0)
    squares = np.einsum("ij,ij->j", centred, centred)
    # Dividing by the largest value first brings squares into range.
    for column in np.flatnonzero(~((squares > 1e-200) & (squares < 1e200))):
        centred[:, column] /= max(np.ptp(centred[:, column]), 1e-300)
        squares[column] = centred[:, column] @ centred[:, column]
    centred /= np.maximum(np.sqrt(squares / len(centred)), 1e-300)
    return np.asarray(centred.reshape(np.shape(values)))


def as_numbers(data: Data) -> Floats:
    """Standardised and filled, with each level replaced by its mean target, shrunk as far as its rows are few."""
    X, y = filled(data.X, medians(data.X)) if np.isnan(data.X.sum()) else data.X, standardised(data.y)
    if any(feature.levels for feature in data.features):
        X = X.copy()
    for place, feature in enumerate(data.features):
        if feature.levels:
            codes = np.nan_to_num(data.X[:, place], nan=len(feature.levels)).astype(np.int64)
            sizes = np.bincount(codes)
            X[:, place] = (np.bincount(codes, y) / (sizes + 5) * (sizes >= 5))[codes]
    return standardised(X)


def reduced(data: Data, needed: Collection[str] = ()) -> Data:
    """With only the features most related to the target and their commonest levels, and a standardised target."""
    y = standardised(data.y)
    places = np.arange(len(data.features))
    if len(places) > PROBE_FEATURES:
        strength = np.abs(y @ as_numbers(data)) + [np.inf if each.name in needed else 0 for each in data.features]
        places = np.sort(np.argsort(-strength, kind="stable")[:PROBE_FEATURES])
    X, features = data.X[:, places], [data.features[place] for place in places]
    for place, feature in enumerate(features):
        if len(feature.levels) > PROBE_LEVELS:
            codes = np.nan_to_num(X[:, place], nan=len(feature.levels)).astype(np.int64)
            common = np.argsort(-np.bincount(codes, minlength=len(feature.levels) + 1)[:-1], kind="stable")
            ranks = np.append(np.argsort(common), PROBE_LEVELS)[codes]
            X[:, place] = np.where(ranks < PROBE_LEVELS, ranks, np.nan)
            features[place] = replace(feature, levels=tuple(feature.levels[code] for code in common[:PROBE_LEVELS]))
    return Data.encoded(X, y, tuple(features), groups=data.groups, times=data.times)


def probe_models(data: Data) -> list[Linear]:
    """A line, smooth curves of each number and, where they are few, their products."""
    models = [Linear(1, RIDGE), Linear(1, data.rows / 10), Linear(4, 1.0, basis="spline")]
    return models + [Linear(2, 1.0)] * (Linear(2).term_count(data.features) <= PRODUCT_TERMS)


def held_out_errors(models: list[Linear], data: Data, folds: Collection[Fold]) -> Floats:
    """Each model's signed errors, a row each, on the folds' held-out rows in turn."""
    listed = list(folds)
    predictions = Linear.predict_sweep(models, data, listed)
    return np.hstack([data.y[fold.test] - found for fold, found in zip(listed, predictions, strict=True)])


def least_error(errors: Floats) -> float:
    with np.errstate(over="ignore", invalid="ignore"):
        return float(np.fmin.reduce(np.square(errors).mean(axis=1)))


def unexplained(data: Data) -> float:
    """The fraction of the target's variance that the best probe leaves on held-out rows."""
    if not data.features:
        return 1.0
    small = reduced(data.changed(times=None))
    return min(least_error(held_out_errors(probe_models(small), small, make_folds(small))), 1.0)


def has_skill(data: Data) -> bool:
    """By more than the best of a few fits to noise would."""
    return unexplained(data) < 1 - max(0.04, 12 / data.rows)
