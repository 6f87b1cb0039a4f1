"""The fits to parts of one training set: a bootstrap resample, and each fold."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.dataset import Data
from engine.data.folds import Scheme, make_folds
from engine.models.base import Model
from engine.studies.inspection.slices import along


@dataclass(frozen=True, eq=False)
class PartialFit:
    x: Floats
    curve: Floats
    uses: Ints
    """How often it was trained on each row."""
    held_out: Ints


def _fit_to(model: Model, data: Data, feature: int, rows: Ints, held_out: Ints) -> PartialFit:
    x, X = along(data, feature)
    model.check(data, len(rows))
    return PartialFit(x, model.train(data.take(rows)).evaluate(X), np.bincount(rows, minlength=data.rows), held_out)


def resample_fit(model: Model, data: Data, feature: int, seed: int) -> PartialFit:
    rows = np.random.default_rng([seed, 15]).integers(data.rows, size=data.rows)
    return _fit_to(model, data, feature, rows, np.setdiff1d(np.arange(data.rows), rows))


def fold_fits(model: Model, data: Data, feature: int, cv: Scheme, seed: int, most: int) -> list[PartialFit]:
    folds = make_folds(data, cv, seed)
    shown = (folds[place] for place in range(min(most, len(folds))))
    return [_fit_to(model, data, feature, fold.train, fold.test) for fold in shown]


def fitted_values(model: Model, data: Data) -> Floats:
    return model.train(data).evaluate(data.X)
