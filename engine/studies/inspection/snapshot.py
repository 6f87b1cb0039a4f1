"""What there is to see of one fit. The predictor itself, which can be large, is not kept."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Data
from engine.data.folds import Fold
from engine.messages import Note
from engine.models.base import Model
from engine.models.linear.descent_path import DescentPath
from engine.params import magnitude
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


def small_enough(model: Model, rows: int) -> tuple[Model, tuple[Note, ...]]:
    """An ensemble's first members, if keeping them all just to look at them would take gigabytes."""
    most = max(SHOWN_MEMBERS, KEPT_MEMBER_ROWS // rows)
    if model.size_knob is None or magnitude(model.knobs()[model.size_knob]) <= most:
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
    (x, X), weights = along(data, feature), predictor.weights()
    return Snapshot(
        x=x,
        curve=predictor.evaluate(X) if kept is model else _predictions(model, data, X),
        truth=data.problem.truth(X) if data.problem else None,
        members=predictor.members(X, SHOWN_MEMBERS),
        terms=weights.terms if weights else (),
        weights=weights.penalised if weights else None,
        notes=notes or predictor.notes,
    )


@dataclass(frozen=True, eq=False)
class DecisionMap:
    """Where the second class is chosen, with row 0 at the bottom."""

    chosen: np.ndarray
    best: np.ndarray | None

    def best_boundary(self) -> Floats | None:
        """Points along it, as fractions of the way across and up."""
        return None if self.best is None else _edge(self.best)


def _edge(inside: np.ndarray) -> Floats:
    rows, columns = np.nonzero(np.diff(inside, axis=0)[:, 1:] | np.diff(inside, axis=1)[1:])
    return np.asarray((np.array([columns, rows]) + 1.25) / np.array(inside.shape[::-1])[:, None])


def outline(inside: np.ndarray) -> Floats:
    """The sides of the cells where a map changes, as one line with gaps, in fractions of the way across and up."""
    pieces = []
    for axis, ends in enumerate(([[0, 1, np.nan], [1, 1, np.nan]], [[1, 1, np.nan], [0, 1, np.nan]])):
        rows, columns = np.nonzero(np.diff(inside, axis=axis))
        pieces.append((np.array([columns, rows])[:, :, None] + np.array(ends)[:, None]).reshape(2, -1))
    return np.asarray(np.hstack(pieces) / np.array(inside.shape[::-1])[:, None])


def decision_map(model: Model, data: Data, first: int, second: int) -> DecisionMap:
    X = across(data, first, second)
    best = data.problem.truth(X).reshape(MAP_SHAPE) > 0.5 if data.problem else None
    return DecisionMap(_predictions(model, data, X).reshape(MAP_SHAPE) > 0.5, best)


def descent_snapshot(descent: DescentPath, index: int, data: Data, feature: int) -> Snapshot:
    """Of one recorded step. The direct solution takes the place of the truth."""
    (x, X), weights = along(data, feature), descent.weights[index]
    curve = np.full(len(x), np.nan) if np.isnan(weights).any() else descent.fit_at(index).evaluate(X)
    direct = descent.optimum
    return Snapshot(x=x, curve=curve, truth=direct.evaluate(X), members=None, terms=direct.terms, weights=weights)
