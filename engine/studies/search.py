"""The best of each model family on the same folds, and which of them are tied."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine import knobs
from engine.arrays import Floats
from engine.data.dataset import Data
from engine.data.folds import Folds
from engine.losses import Loss
from engine.models.base import Model
from engine.models.linear import Linear
from engine.models.neighbors import Neighbors
from engine.models.trees import Forest, Tree
from engine.studies.report import knob_values
from engine.studies.results import Result, final
from engine.studies.stops import lambda_stops
from engine.studies.sweep import Case
from engine.studies.validation import check, validate

SEARCHED_TERMS = 300
SEARCHED_DEGREE = 10
TIE_ERRORS = 2.0
"""A gap of fewer standard errors than this could be chance."""
TIE_SHARE = 0.01
"""A gap of less than this share of the error is not worth a more complex model."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Candidate(Result):
    JSON_FIELDS = ("model", "knobs", "cv_mse", "cv_se", "tied")

    fitted_as: Model
    cv_mse: float
    cv_se: float
    parts: Floats
    tied: bool = False

    @property
    def model(self) -> str:
        return self.fitted_as.family

    @property
    def knobs(self) -> dict[str, Any]:
        return knob_values(self.fitted_as)


def search(data: Data, folds: Folds, loss: Loss, seed: int) -> Iterator[tuple[list[Candidate], float]]:
    """The candidates so far, simplest first, with the share of the work that is done."""
    grids = list(_grids(data, folds.fewest_training_rows, seed))
    for _, models, _ in grids:
        check(Case(models, data), folds)
    best: dict[str, Candidate] = {}
    done, total = 0.0, sum(cost for _, _, cost in grids)
    for name, models, cost in grids:
        errors = final(validate(Case(models, data.changed(test=None)), folds, loss, seed))
        cv = np.nan_to_num(errors.cv, nan=math.inf)
        at = int(np.flatnonzero(cv <= cv.min() * (1 + 1e-9))[0])
        if name not in best or cv[at] < best[name].cv_mse:
            se = float(np.nan_to_num(errors.cv_se[at]))
            best[name] = Candidate(fitted_as=models[at], cv_mse=float(cv[at]), cv_se=se, parts=errors.parts[:, at])
        done += cost
        yield _mark_ties(list(best.values()), loss.of_guessing(data.y)), done / total


def simplest_tied(candidates: list[Candidate]) -> Candidate:
    return next(candidate for candidate in candidates if candidate.tied)


def _mark_ties(candidates: list[Candidate], guessing: float) -> list[Candidate]:
    best = min(candidates, key=lambda candidate: candidate.cv_mse)

    def is_tied(candidate: Candidate) -> bool:
        with np.errstate(all="ignore"):
            gaps = candidate.parts - best.parts
            paired = float(np.std(gaps, ddof=1)) / math.sqrt(len(gaps)) if len(gaps) > 1 else 0.0
        # One wild fold makes the paired error as large as the gap itself, which must not count as a tie.
        doubt = TIE_ERRORS * min(best.cv_se, paired)
        return candidate.cv_mse - best.cv_mse <= max(doubt, TIE_SHARE * best.cv_mse, 1e-20 * guessing)

    return [replace(candidate, tied=is_tied(candidate)) for candidate in candidates]


def _grids(data: Data, rows: int, seed: int) -> Iterator[tuple[str, tuple[Model, ...], float]]:
    """Sweeps in order of simplicity, each with the candidate it competes for and its rough cost."""
    yield "mean", (Linear(degree=0),), 0.1
    line, width = Linear(), len(data.features)
    highest = max(line.highest_degree(data.features, SEARCHED_TERMS), min(line.highest_degree(data.features), 1))
    for degree in range(1, min(highest, SEARCHED_DEGREE, max(rows - 1, 1)) + 1):
        model = Linear(degree=degree)
        if degree > 1 and model.term_count(data.features) == Linear(degree=degree - 1).term_count(data.features):
            break
        penalised = [
            variant.turned(knobs.LAMBDA, lam)
            for variant in (model.turned(knobs.PENALTY, share) for share in (0.0, 0.5, 1.0))
            for lam in lambda_stops(variant, data)[:0:-1][:16]
        ]
        yield f"degree {degree}", (model, *penalised), 1

    leaves = [leaf for leaf in (20, 5, 1) if leaf <= max(rows / 8, 1)]
    yield "tree", tuple(Tree(depth, leaf, seed=seed) for depth in range(1, 13) for leaf in leaves), 1
    for tried in sorted({max(1, width // 3), max(1, 2 * width // 3) if width > 3 else width}):
        for leaf in leaves:
            yield "forest", (Forest(max_features=tried, min_leaf=leaf, seed=seed),), 2
    yield "knn", tuple(Neighbors(k) for k in reversed(knobs.COUNTS[:10]) if k <= rows), 1
