"""Any list of linear models, split into groups that can share one factor of each training set."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Data
from engine.data.folds import Folds, Trial
from engine.features.basis import gaps_in
from engine.features.missing import indicated_columns
from engine.metrics import Loss
from engine.models.base import Scores
from engine.models.linear.leave_one_out import leave_one_out
from engine.models.linear.model_group import Sweep
from engine.models.linear.shared_folds import SharedFolds, can_share
from engine.models.linear.solvers import grouped

if TYPE_CHECKING:
    from engine.models.linear.model import Linear


def predict_sweep(models: Sequence[Linear], data: Data, trials: Sequence[Trial]) -> Iterator[Floats]:
    sweeps, order = _split(models, data, False)
    for parts in zip(*(sweep.predictions(trials) for sweep in sweeps), strict=True):
        yield parts[0] if len(parts) == 1 else np.vstack(parts)[order]


def score_sweep(models: Sequence[Linear], data: Data, folds: Folds, loss: Loss) -> Iterator[Scores]:
    def scores(sweep: Sweep) -> Iterator[Scores]:
        if folds.leaves_one_out and sweep.models[0].leaves_one_out_at_once(data):
            return leave_one_out(sweep, loss)
        return SharedFolds(sweep, folds, loss).scores() if can_share(sweep, folds) else sweep.scores(folds, loss)

    sweeps, order = _split(models, data, folds.leaves_one_out)
    if len(sweeps) == 1:
        yield from scores(sweeps[0])
        return
    groups = [list(scores(sweep)) for sweep in sweeps]

    def joined(field: str) -> Floats | None:
        parts = [[part for piece in pieces if (part := getattr(piece, field)) is not None] for pieces in groups]
        return np.hstack([np.concatenate(part) for part in parts])[..., order] if parts and parts[0] else None

    yield Scores(joined("folds"), joined("train"), joined("test"))


def _split(models: Sequence[Linear], data: Data, leaving_one_out: bool) -> tuple[list[Sweep], list[int]]:
    """The groups, and where each model is when they are put end to end."""

    def kind(model: Linear) -> Hashable:
        at_once = leaving_one_out and model.leaves_one_out_at_once(data)
        shape = model.interactions if model.basis == "poly" else model.degree
        return model.basis, shape, model.intercept, model.textbook, at_once

    gaps = gaps_in(data.X) if data.test is None else gaps_in(data.X, data.test.X)
    # A resample can repeat its few gaps many times, so any gap gets a column. Each fit decides whether to use it.
    indicated = indicated_columns(data.X, data.features, 1) if gaps.any() else ()
    sweeps, order = [], []
    for places in grouped(models, kind).values():
        alike = [models[place] for place in places]
        sweeps.append(
            Sweep(max(alike, key=lambda model: model.degree).layout(data.features, indicated), alike, data, gaps)
        )
        order += places
    return sweeps, np.argsort(order).tolist()
