"""Which linear models `tune` tries: a line, low polynomials, splines, high polynomials, and random features."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from engine import limits
from engine.features.design import count_terms
from engine.models.base import Search
from engine.models.linear.kernel_ridge import FAINTEST
from engine.models.linear.params import LinearModel
from engine.models.linear.regularization_path import lambda_stops
from engine.params import decades

CHEAP_TERMS, MOST_TERMS, ADDED_TERMS = 30, 300, 120
"""A table's own levels may be past the second. They then leave room for the third."""
SAFE_DEGREE, HIGHEST_DEGREE = 3, 10
"""Above the first, a polynomial is wild just outside the training range, so it must beat the splines clearly."""
SPLINES = 3, 5, 9, 16, 30
ROWS_TO_SPARE = 15
"""With this many rows to a term, leaving terms out gains little."""
STRIDE = 4
"""Fits are quick while the penalty is strong, so a costly path goes down this many stops of λ at a time."""
LOGISTIC_LAMBDAS = decades(-1, 3)[::-1]
"""Weights in log-odds have no units, so one range suits every table."""
WIDTHS = 0.15, 0.2, 0.3, 0.45, 0.7, 1.0, 1.5, 2.2, 3.3, 5.0
RANDOM_TERMS = 150, 400, 900, 1800
RANDOM_WORK = 2e10
"""The most rows × terms² in one fit."""
RANDOM_INPUTS = 100
"""With more, all rows are about equally far apart."""
WORTHWHILE, WORTH_DOUBLING = 0.99, 0.9
"""A larger model must bring the error below this share of the last one's."""
HOPELESS = 2.0
"""Times the lowest error so far."""


class LinearSearch:
    def __init__(self, line: LinearModel, search: Search) -> None:
        self._line, self._search, self._features = line, search, search.data.features
        self._is_logistic = line.objective(search.data) == "log"
        self._errors_by_degree: list[float] = []

    def run(self) -> Iterator[float]:
        if self._terms(self._line) > limits.TERMS:
            return
        error = self._ridge(self._line, "line", "line")
        yield 0.05
        self._errors_by_degree.append(min(error, self._lasso(self._line, "line", "line")))
        yield 0.1
        if any(feature.kind in ("number", "date") for feature in self._features):
            yield from (0.3 for _ in self._polynomials(SAFE_DEGREE))
            yield from (0.5 for _ in self._splines())
            yield from (0.6 for _ in self._polynomials(HIGHEST_DEGREE))
            yield from (0.8 for _ in self._random_features())

    def _terms(self, model: LinearModel) -> int:
        return model.term_count(self._features)

    def _is_affordable(self, model: LinearModel) -> bool:
        most = min(max(MOST_TERMS, self._terms(self._line) + ADDED_TERMS), limits.TERMS)
        return self._terms(model) <= most and model.degree < self._search.training_rows

    def _is_cheap(self, model: LinearModel) -> bool:
        return self._terms(model) <= CHEAP_TERMS and not self._is_logistic

    def _polynomials(self, highest: int) -> Iterator[None]:
        errors = self._errors_by_degree
        for degree in range(len(errors) + 1, highest + 1):
            model = replace(self._line, degree=degree)
            # An odd or even function gains nothing from every other degree, so one failure is no reason to stop.
            # Past the safe degrees, a polynomial must also have kept up with the splines.
            is_behind = _has_stalled(errors, 2) or min(errors) > HOPELESS * self._search.lowest()
            is_slow = not self._is_cheap(model) and min(errors[-2:]) > WORTH_DOUBLING * min(
                errors[:-2], default=math.inf
            )
            if not self._is_affordable(model) or (
                degree > SAFE_DEGREE + 2 * self._is_cheap(model) and (is_behind or is_slow)
            ):
                return
            errors.append(min(each(model, f"degree {degree}", "polynomial") for each in (self._ridge, self._lasso)))
            yield

    def _splines(self) -> Iterator[None]:
        errors = self._errors_by_degree[:1]
        for count in SPLINES:
            model, name = replace(self._line, degree=count, basis="spline"), f"{count} splines"
            is_first = (
                count == SPLINES[0] and self._terms(model) <= 2 * MOST_TERMS and count < self._search.training_rows
            )
            if not (is_first or self._is_affordable(model)) or _has_stalled(errors, 1 + self._is_cheap(model)):
                return
            errors.append(
                min(self._ridge(model, name, "splines"), self._lasso(model, name, "splines") if is_first else math.inf)
            )
            yield

    def _path(self, model: LinearModel, l1_ratio: float) -> list[LinearModel]:
        """From the strongest penalty down."""
        model = replace(model, penalty=l1_ratio)
        lams = LOGISTIC_LAMBDAS if self._is_logistic and not l1_ratio else lambda_stops(model, self._search.data)[:0:-1]
        return [replace(model, lam=lam) for lam in lams]

    def _score(self, models: Sequence[LinearModel], name: str, kind: str) -> float:
        is_risky = models[0].basis == "poly" and models[0].degree > SAFE_DEGREE
        return self._search.score(name, models, kind=kind, risky=is_risky)[0]

    def _ridge(self, model: LinearModel, name: str, kind: str) -> float:
        """With many terms, the weakest penalty stands in for none."""
        is_plain = self._is_cheap(model) or self._terms(model) <= CHEAP_TERMS * (model is self._line)
        models = [model] * is_plain + self._path(model, 0.0)
        if self._is_logistic and self._terms(model) > CHEAP_TERMS:  # Each λ costs a fit of its own.
            return self._descend(models, name, kind)
        return self._score(models, name, kind)

    def _lasso(self, model: LinearModel, name: str, kind: str) -> float:
        search, is_line = self._search, model is self._line
        if not is_line and (self._is_logistic or search.training_rows > ROWS_TO_SPARE * self._terms(model)):
            return math.inf
        if self._is_cheap(model):
            return self._score([*self._path(model, 1.0), *(self._path(model, 0.5) if is_line else ())], name, kind)
        if search.training_rows > 2 * ROWS_TO_SPARE * self._terms(model):
            return math.inf
        return self._descend(self._path(model, 1.0), name, kind)

    def _descend(self, path: Sequence[LinearModel], name: str, kind: str) -> float:
        """Screen weaker penalties until the error rises, and score only the best few."""
        search, errors = self._search, np.empty(0)
        while len(errors) < len(path) and (not len(errors) or errors[-1] <= errors.min() * (1 + 1e-9)):
            errors = np.append(errors, search.screen(path[len(errors) : len(errors) + STRIDE]))
        best = int(errors.argmin())
        return self._score(path[max(best - 1, 0) : best + 2], name, kind)

    def _random_features(self) -> Iterator[None]:
        """Climb to the best width, then add terms while that pays. More terms can afford a narrower width."""
        search, rows = self._search, max(len(fold.train) for fold in self._search.folds)
        if count_terms(self._features, 1, False) > RANDOM_INPUTS or search.training_rows < CHEAP_TERMS:
            return
        lams = [1.0, 0.1] if self._is_logistic else [lam for lam in decades(-5, 1, (1,)) if lam >= FAINTEST * rows]
        tried: dict[tuple[int, int], tuple[float, LinearModel]] = {}

        def error(terms: int, place: int) -> float:
            if not 0 <= place < len(WIDTHS):
                return math.inf
            if (terms, place) not in tried:
                model = replace(self._line, basis="random", terms=terms, width=WIDTHS[place], seed=search.seed)
                errors = search.screen(path := [replace(model, lam=lam) for lam in lams])
                tried[terms, place] = float(errors.min()), path[errors.argmin()]
            return tried[terms, place][0]

        terms, place = RANDOM_TERMS[0], WIDTHS.index(1.5)
        for step in (-1, 1):
            while error(terms, place + step) < WORTHWHILE * error(terms, place):
                place += step
                yield
        for more in () if self._is_logistic else RANDOM_TERMS[1:]:
            if (before := error(terms, place)) > HOPELESS * search.lowest() or min(
                rows, more
            ) * rows * more > RANDOM_WORK:
                break
            lams = [lam for lam in lams if 0.05 < lam / tried[terms, place][1].lam < 20]
            terms, place = more, min((place, place - 1), key=lambda each: error(more, each))
            yield
            if error(terms, place) > WORTH_DOUBLING * before:
                break
        best = tried[terms, place][1]
        near = [replace(best, lam=lam) for lam in lams if 0.05 < lam / best.lam < 20]
        search.score("random features", near if terms < RANDOM_TERMS[-2] else [best])
        yield


def _has_stalled(errors: Sequence[float], patience: int) -> bool:
    return len(errors) > patience and not min(errors[-patience:]) < WORTHWHILE * min(errors[:-patience])
