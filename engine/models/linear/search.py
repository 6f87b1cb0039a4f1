"""Which linear models `tune` tries: a line, low polynomials, splines, high polynomials, and random features."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from engine import limits
from engine.features.design import count_terms
from engine.models.base import Search
from engine.models.linear.kernel_ridge import FAINTEST
from engine.models.linear.regularization_path import lambda_stops
from engine.params import decades

if TYPE_CHECKING:
    from engine.models.linear.model import Linear

CHEAP_TERMS, COSTLY_TERMS, MOST_TERMS = 30, 100, 400
SAFE_DEGREE, HIGHEST_DEGREE = 3, 10
"""Above the first, a polynomial is wild just outside the training range, so it must beat the splines clearly."""
SPLINES = 3, 4, 6, 9, 14, 20, 30
LASSO_STRIDE = 4
"""The lasso is quick while it keeps few terms, so with many it goes down this many stops of λ at a time."""
LOGISTIC_LAMBDAS = decades(-1, 3)[::-1]
"""Weights in log-odds have no units, so one range suits every table."""
WIDTHS = 0.15, 0.2, 0.3, 0.45, 0.7, 1.0, 1.5, 2.2, 3.3, 5.0
RANDOM_TERMS = 250, 500, 1000, 2000, 3000
RANDOM_WORK = 6e10
"""The most rows × terms² in one fit."""
WORTHWHILE = 0.99
"""A larger model must bring the error below this share of the last one's."""
WORTH_DOUBLING = 0.95
HOPELESS = 1.3
"""Times the lowest error so far."""


def search_linear(line: "Linear", search: Search) -> Iterator[float]:
    features = search.data.features
    if line.term_count(features) > limits.TERMS:
        return
    _try_ridge(line, search, "line", "line")
    yield 0.05
    _try_lasso(line, search, "line", "line")
    yield 0.1
    if any(feature.kind in ("number", "date") for feature in features):
        yield from (0.3 for _ in _polynomials(line, search, range(2, SAFE_DEGREE + 1)))
        yield from (0.5 for _ in _splines(line, search))
        yield from (0.6 for _ in _polynomials(line, search, range(SAFE_DEGREE + 1, HIGHEST_DEGREE + 1)))
        yield from (0.8 for _ in _random_features(line, search))


def _polynomials(line: "Linear", search: Search, degrees: range) -> Iterator[None]:
    features = search.data.features
    for degree in degrees:
        model = replace(line, degree=degree, interactions=count_terms(features, degree, True) <= MOST_TERMS)
        # An odd or even function gains nothing from every other degree, so one failure is no reason to stop.
        earlier = ["line", *(f"degree {lower}" for lower in range(2, degree))]
        has_stalled = degree > SAFE_DEGREE and not search.lowest(*earlier[-2:]) < WORTHWHILE * search.lowest(
            *earlier[:-2]
        )
        # Powers without products are only worse splines.
        if degree >= search.training_rows or (degree > 2 and not model.interactions):
            return
        if has_stalled and (model.term_count(features) > CHEAP_TERMS or search.data.classes):
            return
        if _is_affordable(model, search):
            for attempt in (_try_ridge, _try_lasso):
                attempt(model, search, f"degree {degree}", "polynomial")
            yield


def _splines(line: "Linear", search: Search) -> Iterator[None]:
    errors = [search.lowest("line")]
    for count in SPLINES:
        model = replace(line, degree=count, basis="spline")
        patience = 2 if model.term_count(search.data.features) <= COSTLY_TERMS and not search.data.classes else 1
        has_stalled = len(errors) > patience and not min(errors[-patience:]) < WORTHWHILE * min(errors[:-patience])
        if has_stalled or count >= search.training_rows or not _is_affordable(model, search):
            return
        errors.append(_try_ridge(model, search, f"{count} splines", "splines"))
        if count == SPLINES[0]:
            _try_lasso(model, search, f"{count} splines", "splines")
        yield


def _is_affordable(model: "Linear", search: Search) -> bool:
    """A table's own levels may be past the limit already. They then leave room for a few terms more."""
    features = search.data.features
    return model.term_count(features) <= min(max(MOST_TERMS, count_terms(features, 1, False) + 120), limits.TERMS)


def _path(model: "Linear", search: Search, l1_ratio: float) -> list["Linear"]:
    """From the strongest penalty down."""
    model = replace(model, penalty=l1_ratio)
    is_unitless = search.data.classes and not l1_ratio
    lams = LOGISTIC_LAMBDAS if is_unitless else lambda_stops(model, search.data)[:0:-1]
    return [replace(model, lam=lam) for lam in lams]


def _score(models: Sequence["Linear"], search: Search, name: str, kind: str) -> float:
    is_risky = models[0].basis == "poly" and models[0].degree > SAFE_DEGREE
    return search.score(name, models, kind=kind, risky=is_risky)[0]


def _try_ridge(model: "Linear", search: Search, name: str, kind: str) -> float:
    terms, path = model.term_count(search.data.features), _path(model, search, 0.0)
    if terms > COSTLY_TERMS or (search.data.classes and terms > CHEAP_TERMS):
        errors = search.screen(path)
        if errors.min() > HOPELESS * search.lowest() and search.lowest(kind) < np.inf:
            return float(errors.min())
        return _score(_around(path, int(errors.argmin()), 2), search, name, kind)
    # Without a penalty, a logistic fit with many terms would only run off towards infinite weights.
    return _score([model] * (not search.data.classes or kind == "line") + path, search, name, kind)


def _try_lasso(model: "Linear", search: Search, name: str, kind: str) -> None:
    terms = model.term_count(search.data.features)
    if terms <= COSTLY_TERMS and not search.data.classes:
        ratios = (0.5, 1.0) if terms <= CHEAP_TERMS else (1.0,)
        _score([each for ratio in ratios for each in _path(model, search, ratio)], search, name, kind)
        return
    # With rows to spare, leaving out terms gains little.
    if search.training_rows > (30 if search.data.classes else 20) * terms:
        return
    path, errors = _path(model, search, 1.0), np.empty(0)
    while len(errors) < len(path) and (not len(errors) or errors[-1] <= errors.min() * (1 + 1e-9)):
        errors = np.append(errors, search.screen(path[len(errors) : len(errors) + LASSO_STRIDE]))
    if errors.min() < 1.05 * search.lowest(name):
        _score(_around(path, int(errors.argmin()), 1), search, name, kind)


def _around(path: list["Linear"], place: int, reach: int) -> list["Linear"]:
    return path[max(place - reach, 0) : place + reach + 1]


def _random_features(line: "Linear", search: Search) -> Iterator[None]:
    """Climb to the best width, then double the terms while that pays. More terms can afford a narrower width."""
    data, rows = search.data, max(len(fold.train) for fold in search.folds)
    if count_terms(data.features, 1, False) > MOST_TERMS or search.training_rows < CHEAP_TERMS:
        return
    lams = (1.0, 0.1, 0.01) if data.classes else [lam for lam in decades(-6, 1, (1,))[::-1] if lam >= FAINTEST * rows]
    tried: dict[tuple[int, int], tuple[float, Linear]] = {}

    def error(terms: int, place: int) -> float:
        if not 0 <= place < len(WIDTHS):
            return np.inf
        if (terms, place) not in tried:
            model = replace(line, basis="random", terms=terms, width=WIDTHS[place], seed=search.seed)
            path = [replace(model, lam=lam) for lam in lams]
            errors = search.screen(path)
            tried[terms, place] = float(errors.min()), path[errors.argmin()]
        return tried[terms, place][0]

    terms, place = RANDOM_TERMS[0], WIDTHS.index(1.5)
    for step in (-1, 1):
        while error(terms, place + step) < WORTHWHILE * error(terms, place):
            place += step
            yield
    for more in RANDOM_TERMS[1:]:
        before = error(terms, place)
        if data.classes or before > 2 * HOPELESS * search.lowest() or min(rows, more) * rows * more > RANDOM_WORK:
            break
        terms, place = more, min((place, place - 1), key=lambda each: error(more, each))
        lams = [lam for lam in lams if 0.05 < lam / tried[terms, place][1].lam < 20] if terms >= 1000 else lams
        yield
        if error(terms, place) > WORTH_DOUBLING * before:
            break
    best = tried[terms, place][1]
    near = [replace(best, lam=float(f"{best.lam * factor:.1g}")) for factor in (3, 1, 0.3)]
    search.score("random features", [model for model in near if model.lam >= FAINTEST * rows or model == best])
    yield
