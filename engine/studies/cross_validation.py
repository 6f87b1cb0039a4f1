"""Training, held-out and test errors of several models on the same folds."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from engine import limits
from engine.arrays import Floats, Ints
from engine.data.dataset import Data
from engine.data.folds import Fold, Folds, Scheme, make_folds, no_folds
from engine.messages import Note, listed
from engine.metrics import Metric
from engine.models.base import Model, Scores
from engine.studies.results import Result, Throttle
from engine.studies.sweeps import Case

HOLDOUT_PARTS = 20
KEPT_PARTS = 2_000


@dataclass(frozen=True, eq=False, kw_only=True)
class Errors(Result):
    """Mean losses, one for each model; NaN where a figure does not apply or is not known yet."""

    train: Floats
    cv: Floats
    cv_se: Floats
    test: Floats
    oob: Floats
    parts: Floats
    """A row for each fold, or for each slice of a holdout set: what paired comparisons rest on."""


def folds_for(data: Data, cv: Scheme, seed: int) -> Folds:
    """As `make_folds`, except that a single row is not an error unless validation was asked for."""
    return no_folds(data) if cv is None and data.rows < 2 else make_folds(data, cv, seed)


def standard_error(values: Floats) -> float:
    """Of their mean, without squaring anything large. 0 when there is no spread to go by."""
    scale = float(np.abs(values).max())
    if len(values) < 2 or not 0 < scale < math.inf:
        return 0.0
    return scale * float(np.std(values / scale, ddof=1)) / math.sqrt(len(values))


def group_deviations(values: Floats, codes: Ints) -> Floats:
    """For each code that occurs, the sum of its rows' deviations from the mean of all."""
    with np.errstate(over="ignore", invalid="ignore"):
        return np.bincount(codes, values - values.mean())[np.bincount(codes) > 0].astype(np.float64)


def clustered_error(values: Floats, codes: Ints) -> float:
    """The standard error of their mean. Rows that share a code err together, so they count as one."""
    totals = group_deviations(values, codes)
    return standard_error(totals) * len(totals) / len(values)


def design_effect(values: Floats, codes: Ints) -> float:
    """How many of these rows are worth one independent row. The values must vary."""
    totals, deviations = group_deviations(values, codes), values - values.mean()
    return float(totals @ totals / (deviations @ deviations))


def check(case: Case, folds: Folds) -> None:
    data = case.data
    for model in case.models:
        model.check(data, max(1, round(case.fraction * folds.fewest_training_rows)))
        if not (folds.leaves_one_out and case.fraction == 1 and model.leaves_one_out_at_once(data)):
            limits.require(len(folds), limits.REFITS, "refits, one a fold,", "Use fewer folds, such as --cv 10.")
    if not case.models[0].scores_in_blocks:
        held = data.rows + (data.test.rows if data.test else 0)
    else:  # It works through the rows in blocks, unless asked for predictions.
        held = 0 if _is_plain(case, folds) else int(folds.held_out.max(initial=0))
    limits.require(len(case.models) * held, limits.PREDICTIONS, "predictions (values × rows)", "Use fewer --values.")
    if case.fraction < 1:
        limits.require(len(folds) * data.rows, limits.CELLS, "cells (folds × rows)", "Use fewer folds.")


def unseen_level_notes(data: Data, folds: Folds) -> tuple[Note, ...]:
    """About the levels that some fold holds out although its training rows lack them."""
    unseen = []
    for feature, codes in zip(data.features, data.X.T, strict=True):
        if feature.levels:
            known = ~np.isnan(codes)
            levels, of_row = codes[known].astype(np.int64), folds.of_row[known]
            first, last = np.full(len(feature.levels), len(folds)), np.full(len(feature.levels), -1)
            np.minimum.at(first, levels, of_row)
            np.maximum.at(last, levels, of_row)
            alone = (first >= 0) & (first <= last if folds.forward else first == last)
            unseen += [f"{feature.name}={feature.levels[level]}" for level in np.flatnonzero(alone)]
    if not unseen:
        return ()
    named = listed([repr(level) for level in unseen])
    return (Note("unseen-in-fold", f"Some held-out rows have a level that their training rows lack: {named}."),)


def validate(
    case: Case, folds: Folds, metric: Metric, seed: int, folds_only: bool = False, kept: list[Floats] | None = None
) -> Iterator[Errors]:
    """With `folds_only`, the fit to all rows is skipped where that saves time. `kept` gets each fold's predictions."""
    check(case, folds)
    tally, throttle = _RunningErrors(len(case.models), _part_sizes(folds)), Throttle()
    for scores in _scores(case, folds, metric, seed, folds_only, kept):
        tally.add(scores)
        if throttle.due(tally.progress):
            yield tally.errors()
    yield tally.errors(1.0)


def out_of_fold(model: Model, data: Data, folds: Sequence[Fold]) -> Iterator[tuple[Ints, Floats]]:
    """Each fold's held-out rows, and their predictions."""
    for fold, predictions in zip(folds, model.predict_sweep([model], data, folds), strict=True):
        yield fold.test, predictions[0]


def _is_plain(case: Case, folds: Folds) -> bool:
    """Whether the family's own scoring applies."""
    return case.fraction == 1 and len(folds) != 1


def _part_sizes(folds: Folds) -> Ints:
    if len(folds) != 1:
        return folds.held_out
    rows = int(folds.held_out[0])
    return np.array([len(part) for part in np.array_split(np.arange(rows), min(rows, HOLDOUT_PARTS))])


def _scores(
    case: Case, folds: Folds, metric: Metric, seed: int, folds_only: bool, kept: list[Floats] | None
) -> Iterator[Scores]:
    family, data = type(case.models[0]), case.data
    if kept is None and _is_plain(case, folds) and (family.scores_in_blocks or not folds_only):
        yield from family.score_sweep(case.models, data, folds, metric)
        return
    if not folds_only:
        used = data if case.fraction == 1 else data.take(case.thinned(np.arange(data.rows), seed))
        yield from family.score_sweep(case.models, used, no_folds(used), metric)
    thinned = [Fold(case.thinned(fold.train, seed), fold.test) for fold in folds]
    for fold, predictions in zip(thinned, family.predict_sweep(case.models, data, thinned), strict=True):
        if kept is not None:
            kept.append(predictions)
        # One holdout set has no folds to take a spread from, so its slices stand in for them.
        slices = min(len(fold.test), HOLDOUT_PARTS) if len(folds) == 1 else 1
        parts = zip(*(np.array_split(each, slices, axis=-1) for each in (predictions, data.y[fold.test])), strict=True)
        yield Scores(folds=np.array([metric.mean(*part) for part in parts]))


class _RunningErrors:
    """Running sums, since leave-one-out on a large table has too many folds to keep."""

    def __init__(self, models: int, sizes: Ints) -> None:
        self.sizes, self.done = sizes, 0
        self.whole = {name: np.full(models, np.nan) for name in ("train", "test", "oob")}
        self.pooled, self.origin, self.gaps, self.squares = np.zeros((4, models))
        self.parts = np.empty((0, models))

    @property
    def progress(self) -> float:
        return (self.done + int(not np.isnan(self.whole["train"]).all())) / (len(self.sizes) + 1)

    def add(self, scores: Scores) -> None:
        self.whole |= {name: found for name in self.whole if (found := getattr(scores, name)) is not None}
        if (errors := scores.folds) is None:
            return
        if not self.done:
            self.origin = errors[0].copy()
        with np.errstate(over="ignore", invalid="ignore"):
            gaps = errors - self.origin
            self.pooled = self.pooled + self.sizes[self.done : self.done + len(errors)].astype(float) @ errors
            self.gaps = self.gaps + gaps.sum(axis=0)
            self.squares = self.squares + np.einsum("ij,ij->j", gaps, gaps)
        self.parts = np.concatenate([self.parts, errors[: KEPT_PARTS - len(self.parts)]])
        self.done += len(errors)

    def errors(self, progress: float | None = None) -> Errors:
        count = np.float64(self.done)
        with np.errstate(all="ignore"):
            spread = np.maximum(self.squares - self.gaps**2 / count, 0) / (count - 1)
            cv, cv_se = self.pooled / self.sizes[: self.done].sum(), np.sqrt(spread / count)
        train, test, oob = self.whole.values()
        progress = progress or self.progress
        return Errors(train=train, cv=cv, cv_se=cv_se, test=test, oob=oob, parts=self.parts, progress=progress)
