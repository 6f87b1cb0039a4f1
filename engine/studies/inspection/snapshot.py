"""What there is to see of one fit. The predictor itself, which can be large, is not kept."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Data
from engine.data.folds import Fold
from engine.knobs import magnitude
from engine.messages import Note
from engine.models.base import Model
from engine.studies.inspection.slices import MAP_SHAPE, across, along, followed_by
from engine.studies.results import Result

SHOWN_MEMBERS = 12
KEPT_MEMBER_ROWS = 15_000_000


@dataclass(frozen=True, eq=False, kw_only=True)
class Snapshot(Result):
    x: Floats
    curve: Floats
    truth: Floats | None
    members: Floats | None
    terms: tuple[str, ...] = ()
    weights: Floats | None = None
    importances: Floats | None = None


def small_enough(model: Model, rows: int) -> tuple[Model, tuple[Note, ...]]:
    """An ensemble's first members, if keeping them all just to look at them would take gigabytes."""
    most = max(SHOWN_MEMBERS, KEPT_MEMBER_ROWS // rows)
    if model.size_knob is None or magnitude(model.settings()[model.size_knob]) <= most:
        return model, ()
    return model.with_param(model.size_knob, most), (Note("first-members", f"From the first {most} members."),)


def _predictions(model: Model, data: Data, X: Floats) -> Floats:
    """Through a sweep, which keeps running sums rather than members."""
    pool = followed_by(data, X)
    (found,) = model.predict_sweep([model], pool, [Fold(np.arange(data.rows), np.arange(data.rows, pool.rows))])
    return np.asarray(found[0])


def snapshot(model: Model, data: Data, feature: int) -> Snapshot:
    kept, notes = small_enough(model, data.rows)
    predictor = kept.train(data)
    x, X = along(data, feature)
    return Snapshot(
        x=x,
        curve=predictor.evaluate(X) if kept is model else _predictions(model, data, X),
        truth=data.problem.truth(X) if data.problem else None,
        members=predictor.members(X, SHOWN_MEMBERS),
        terms=getattr(predictor, "terms", ()),
        weights=getattr(predictor, "weights", None),
        importances=predictor.importances(),
        notes=notes or predictor.notes,
    )


@dataclass(frozen=True, eq=False)
class DecisionMap:
    """Where the second class is chosen, with row 0 at the bottom."""

    chosen: np.ndarray
    best: np.ndarray | None


def decision_map(model: Model, data: Data, first: int, second: int) -> DecisionMap:
    X = across(data, first, second)
    best = data.problem.truth(X).reshape(MAP_SHAPE) > 0.5 if data.problem else None
    return DecisionMap(_predictions(model, data, X).reshape(MAP_SHAPE) > 0.5, best)
