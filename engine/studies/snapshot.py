"""What there is to see of one fit. The predictor itself, which can be large, is not kept."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Data
from engine.models.base import Model
from engine.studies.results import Result
from engine.studies.slices import MAP_SHAPE, across, along

SHOWN_MEMBERS = 12


@dataclass(frozen=True, eq=False, kw_only=True)
class Snapshot(Result):
    x: Floats
    curve: Floats
    truth: Floats | None
    members: Floats | None
    terms: tuple[str, ...] = ()
    weights: Floats | None = None
    importances: Floats | None = None


def snapshot(model: Model, data: Data, feature: int) -> Snapshot:
    predictor = model.train(data)
    x, X = along(data, feature)
    return Snapshot(
        x=x,
        curve=predictor.evaluate(X),
        truth=data.problem.truth(X) if data.problem else None,
        members=predictor.members(X, SHOWN_MEMBERS),
        terms=getattr(predictor, "terms", ()),
        weights=getattr(predictor, "weights", None),
        importances=predictor.importances(),
        notes=predictor.notes,
    )


@dataclass(frozen=True, eq=False)
class DecisionMap:
    """Where the second class is chosen, with row 0 at the bottom."""

    chosen: np.ndarray
    best: np.ndarray | None


def decision_map(model: Model, data: Data, first: int, second: int) -> DecisionMap:
    X = across(data, first, second)
    best = data.problem.truth(X).reshape(MAP_SHAPE) > 0.5 if data.problem else None
    return DecisionMap(model.train(data).evaluate(X).reshape(MAP_SHAPE) > 0.5, best)
