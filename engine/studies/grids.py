"""Which settings a search tries. Each step looks at the scores so far, and skips what is costly and unpromising."""

from collections.abc import Callable, Generator, Iterator, Sequence
from typing import NamedTuple

from engine import knobs, limits
from engine.data.dataset import Data
from engine.models.base import Model
from engine.models.linear import Linear
from engine.models.neighbors.model import Neighbors
from engine.models.trees import Forest, Tree
from engine.studies.stops import lambda_stops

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

    def path(share: float) -> list[Model]:
        penalised = model.turned(knobs.PENALTY, share)
        return [penalised.turned(knobs.LAMBDA, lam) for lam in lambda_stops(penalised, data)[:0:-1]]

    if (terms := model.term_count(data.features)) <= COSTLY_TERMS:
        shares = (0.0, 0.5, 1.0) if terms <= CHEAP_TERMS else (0.0, 1.0)
        return score(name, [model, *(each for share in shares for each in path(share))]).error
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
