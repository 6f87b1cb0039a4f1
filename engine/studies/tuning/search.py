"""The best of each model family on the same folds, and which of them are tied."""

import math
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from engine import knobs, limits
from engine.arrays import Floats
from engine.data.dataset import Data
from engine.data.folds import Folds
from engine.metrics import NEGLIGIBLE_ERROR, Metric
from engine.models.base import Model
from engine.models.linear import Linear
from engine.models.neighbors.model import Neighbors
from engine.models.trees import Forest, Tree
from engine.studies.cross_validation import standard_error, validate
from engine.studies.evaluation import knob_values
from engine.studies.results import Scored, error_rate, final
from engine.studies.stops import lambda_stops
from engine.studies.sweeps import Case

HIGHEST_DEGREE = 10
CHEAP_TERMS = 30
COSTLY_TERMS = 100
MOST_TERMS = 300
STRONG_LAMBDAS = 6
"""The lasso is quick while it keeps few terms, which is for about this many stops from the top."""
COSTLY_CELLS = 50_000
HOPELESS = 1.25
"""On a table of that many cells, forests get no second try if a tree and a forest both trail a polynomial this far."""
KD_TREE_WIDTH = 8
NEIGHBOR_CELLS = 10**10
"""With more features than a k-d tree helps with, every row is compared with every other."""


class Best(NamedTuple):
    error: float
    model: Model


Score = Callable[[str, Sequence[Model]], Best]
"""Validates models of one family as entries for the named candidate. The first of equals is the best."""


def explore(score: Score, data: Data, rows: int, seed: int) -> Iterator[float]:
    """Simplest first, for training sets of that many rows. Yields the share done after each step."""
    linear = yield from _polynomials(score, data, rows)
    leaves = [leaf for leaf in (20, 5, 1) if leaf <= max(rows / 8, 1)]
    tree = score("tree", [Tree(depth, leaf, seed=seed) for depth in range(1, 13) for leaf in leaves]).error
    yield 0.35
    for step, forest in enumerate(_forests(score, len(data.features), leaves, seed), 1):
        yield 0.35 + 0.14 * step
        if step == 1 and data.X.size > COSTLY_CELLS and min(tree, forest) > HOPELESS * linear:
            break
    if affords_neighbors(data):
        score("knn", [Neighbors(k) for k in reversed(knobs.COUNTS[:10]) if k <= rows])
    yield 1.0


def affords_neighbors(data: Data) -> bool:
    return len(data.features) <= KD_TREE_WIDTH or data.rows * data.X.size <= NEIGHBOR_CELLS


def _polynomials(score: Score, data: Data, rows: int) -> Generator[float, None, float]:
    """Returns the lowest error."""
    lowest, best_degree = score("mean", [Linear(0)]).error, 0
    yield 0.0
    has_numbers = any(feature.kind != "category" for feature in data.features)
    for degree in range(1, min(HIGHEST_DEGREE if has_numbers else 1, max(rows - 1, 1)) + 1):
        model = Linear(degree, interactions=degree == 1 or Linear(degree).term_count(data.features) <= MOST_TERMS)
        terms = model.term_count(data.features)
        # An odd or even function gains nothing from every other degree, so one failure is no reason to stop.
        has_stalled = terms > CHEAP_TERMS and degree > max(best_degree, 1) + 2
        if has_stalled or terms > (limits.TERMS if degree == 1 else MOST_TERMS):
            break
        if (error := _penalties(score, model, data, lowest)) < lowest:
            lowest, best_degree = error, degree
        yield 0.3 * degree / HIGHEST_DEGREE
    return lowest


def _penalties(score: Score, model: Linear, data: Data, to_beat: float) -> float:
    """The lowest error over λ and the penalty."""
    name = f"degree {model.degree}"

    def path(l1_ratio: float) -> list[Model]:
        penalised = model.with_param(knobs.PENALTY, l1_ratio)
        return [penalised.with_param(knobs.LAMBDA, lam) for lam in lambda_stops(penalised, data)[:0:-1]]

    if (terms := model.term_count(data.features)) <= COSTLY_TERMS:
        shares = (0.0, 0.5, 1.0) if terms <= CHEAP_TERMS else (0.0, 1.0)
        return score(name, [model, *(each for l1_ratio in shares for each in path(l1_ratio))]).error
    lasso = path(1.0)
    strong, weak = lasso[:STRONG_LAMBDAS], lasso[STRONG_LAMBDAS:]
    error, best = score(name, strong)
    if weak and best == strong[-1]:
        error = min(error, score(name, weak).error)
    if error < to_beat or model.degree == 1:
        error = min(error, score(name, [model, *path(0.0)]).error)
    return error


def _forests(score: Score, width: int, leaves: list[int], seed: int) -> Iterator[float]:
    """The error of each forest: over features per split, then with smaller leaves or, failing that, larger ones."""

    def error(tried: int, leaf: int) -> float:
        return score("forest", [Forest(max_features=tried, min_leaf=leaf, seed=seed)]).error

    middle, errors = 5 if 5 in leaves else 1, {}
    for tried in sorted({max(1, width // 3), 2 * width // 3 if width > 3 else width}):
        errors[tried] = error(tried, middle)
        yield errors[tried]
    tried = min(errors, key=errors.__getitem__)
    for leaf in (leaf for leaf in reversed(leaves) if leaf != middle):
        yield (found := error(tried, leaf))
        if found < errors[tried]:
            return


TIE_ERRORS = 2.0
"""A gap of fewer standard errors than this could be chance."""
TIE_ROWS = 6
"""The best of many settings beats the truth, by luck, by up to about this many rows' worth of error."""
TIE_SHARE = 0.01
"""A gap of less than this share of the error is not worth a more complex model."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Candidate(Scored):
    JSON_FIELDS = ("model", "knobs", "cv_mse", "cv_error_rate", "cv_se", "tied")

    fitted_as: Model
    cv_mse: float
    cv_se: float
    parts: Floats
    tied: bool = False

    cv_error_rate = error_rate("cv_mse")

    @property
    def model(self) -> str:
        return self.fitted_as.family

    @property
    def knobs(self) -> dict[str, Any]:
        flags = {} if getattr(self.fitted_as, "interactions", True) else {"no-interactions": True}
        return knob_values(self.fitted_as) | flags


def search(data: Data, folds: Folds, metric: Metric, seed: int) -> Iterator[tuple[list[Candidate], float]]:
    """The candidates so far, simplest first, with the share of the work that is done."""
    data, best = data.changed(test=None), dict[str, Candidate]()

    def score(name: str, models: Sequence[Model]) -> Best:
        errors = final(validate(Case(tuple(models), data), folds, metric, seed, folds_only=True))
        cv = np.where(np.isnan(errors.cv), math.inf, errors.cv)
        at = int(np.flatnonzero(cv / (1 + 1e-9) <= cv.min())[0])
        error, se = float(cv[at]), float(np.nan_to_num(errors.cv_se[at], posinf=0))
        if name not in best or error < best[name].cv_mse:
            best[name] = Candidate(
                metric=metric, fitted_as=models[at], cv_mse=error, cv_se=se, parts=errors.parts[:, at]
            )
        return Best(error, models[at])

    guessing, judged = metric.of_guessing(data.y), int(folds.held_out.sum())
    for done in explore(score, data, folds.fewest_training_rows, seed):
        yield _mark_ties(list(best.values()), guessing, judged), done


def simplest_tied(candidates: list[Candidate]) -> Candidate:
    return next(candidate for candidate in candidates if candidate.tied)


def _mark_ties(candidates: list[Candidate], guessing: float, rows: int) -> list[Candidate]:
    best = min(candidates, key=lambda candidate: candidate.cv_mse)
    # A few folds give only a rough standard error, so some gaps count as ties whatever it says.
    slight = max(max(TIE_SHARE, TIE_ROWS / rows) * best.cv_mse, NEGLIGIBLE_ERROR * guessing)

    def is_tied(candidate: Candidate) -> bool:
        if not math.isfinite(candidate.cv_mse):
            return False
        # One wild fold makes the paired error as large as the gap itself, which must not count as a tie.
        se = min(best.cv_se, standard_error(candidate.parts - best.parts))
        return candidate.cv_mse - best.cv_mse <= max(TIE_ERRORS * se, slight)

    return [replace(candidate, tied=is_tied(candidate)) for candidate in candidates]
