"""Models seen along one feature, with the others held at typical values."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.data.calendar import refresh_calendar
from engine.data.dataset import Data
from engine.data.folds import Fold
from engine.metrics import MSE
from engine.models.base import Model
from engine.studies.bias_variance.halves import default_halvings, halve
from engine.studies.bias_variance.simulation import Pointwise, default_repeats, simulate
from engine.studies.results import Result, Throttle

POINTS = 160
MAP_SHAPE = (36, 72)
TYPICAL_ROWS = 5_000


def span(data: Data, feature: int) -> tuple[float, float]:
    if data.problem is not None:
        # A point may have been moved out of the range.
        (low, high), x = data.problem.span, data.X[:, 0] if len(data.features) == 1 else data.y[:0]
        return float(x.min(initial=low)), float(x.max(initial=high))
    if levels := data.features[feature].levels:
        return -0.5, len(levels) - 0.5
    low, high = np.nan_to_num([np.fmin.reduce(data.X[:, feature]), np.fmax.reduce(data.X[:, feature])])
    return float(low), float(high)


def _typical_row(data: Data) -> Floats:
    if data.problem is not None:
        return np.full(len(data.features), np.mean(data.problem.span))
    row = np.full(len(data.features), np.nan)
    for place, (feature, column) in enumerate(zip(data.features, data.some(TYPICAL_ROWS).X.T, strict=True)):
        if len(known := column[~np.isnan(column)]):
            row[place] = np.bincount(known.astype(np.int64)).argmax() if feature.levels else np.median(known)
    return row


def _inputs(data: Data, varied: dict[int, Floats]) -> Floats:
    X = np.tile(_typical_row(data), (len(next(iter(varied.values()))), 1))
    for feature, values in varied.items():
        levels = len(data.features[feature].levels)
        X[:, feature] = np.clip(np.round(values), 0, levels - 1) if levels else values
    if not any(data.features[feature].source for feature in varied):
        refresh_calendar(X, data.features)
    return X


def along(data: Data, feature: int) -> tuple[Floats, Floats]:
    """Evenly spaced values of the feature, and the rows that have them."""
    x = np.linspace(*span(data, feature), max(POINTS, 2 * len(data.features[feature].levels) + 1))
    return x, _inputs(data, {feature: x})


def across(data: Data, first: int, second: int) -> Floats:
    """Rows at the centres of a `MAP_SHAPE` lattice over two features."""
    up, right = (
        np.linspace(*span(data, feature), 2 * count + 1)[1::2]
        for feature, count in zip((second, first), MAP_SHAPE, strict=True)
    )
    return _inputs(data, {first: np.tile(right, len(up)), second: np.repeat(up, len(right))})


def followed_by(data: Data, X: Floats) -> Data:
    """The data with these rows after its own, for a sweep to predict."""
    return data.followed_by(Data.encoded(X, np.zeros(len(X)), data.features)).changed(test=None)


@dataclass(frozen=True, eq=False, kw_only=True)
class ManyFits(Result):
    x: Floats
    fits: Floats
    """A row for each training set: fresh ones on a problem, and on a table pairs of disjoint halves."""
    mean: Floats
    variance: Floats
    pointwise: Pointwise | None = None
    """Where the truth is known."""


def many_fits(model: Model, data: Data, feature: int, seed: int) -> Iterator[ManyFits]:
    x, X = along(data, feature)
    if data.problem is None:
        yield from _fits_to_halves(model, data, x, X, seed)
        return
    model.check(data, data.rows)
    for parts in simulate([model], data.problem, X, data.rows, min(default_repeats(data), 500), MSE, seed):
        if seen := parts.pointwise:
            yield ManyFits(
                x=x, fits=seen.fits, mean=seen.mean, variance=seen.variance, pointwise=seen, progress=parts.progress
            )


def _fits_to_halves(model: Model, data: Data, x: Floats, X: Floats, seed: int) -> Iterator[ManyFits]:
    rng, throttle, pairs = np.random.default_rng([seed, 9]), Throttle(), default_halvings(data)
    halves = [half for _ in range(pairs) for half in halve(data, np.arange(data.rows), rng)]
    model.check(data, min(map(len, halves)))
    pool = followed_by(data, X)
    folds = [Fold(half, np.arange(data.rows, pool.rows), salt) for salt, half in enumerate(halves, 1)]
    found: list[Floats] = []
    for fit in model.predict_sweep([model], pool, folds):
        found.append(fit[0])
        if len(found) == len(folds) or (len(found) % 2 == 0 and throttle.due(len(found) / len(folds))):
            fits = np.array(found)
            with np.errstate(all="ignore"):
                mean, variance = fits.mean(axis=0), ((fits[::2] - fits[1::2]) ** 2).mean(axis=0) / 2
            yield ManyFits(x=x, fits=fits, mean=mean, variance=variance, progress=len(found) / len(folds))
