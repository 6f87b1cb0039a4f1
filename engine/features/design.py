"""Which terms a linear model has, and in what order. Nothing here depends on the rows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import combinations_with_replacement
from math import comb
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.feature import MISSING_LEVEL, Feature

BASES = ("poly", "gaussian", "spline", "random")
Index = slice | Ints
SPARSE_WIDTH = 200
SPARSE_SHARE = 1 / 8


def index_of(places: Sequence[int] | Ints) -> Index:
    """A slice where the places are consecutive, because slicing copies nothing."""
    first = int(places[0]) if len(places) else 0
    consecutive = list(places) == list(range(first, first + len(places)))
    return slice(first, first + len(places)) if consecutive else np.array(places)


_last_count: list[tuple[Sequence[Feature], int, int]] = [((), 0, 0)]
"""Every model of a sweep asks about the same features, and hashing them would take as long as counting."""


def count_terms(features: Sequence[Feature], degree: int, products: bool) -> int:
    """Not counting the constant, nor indicators of missing values, which depend on the rows."""
    counted, numbers, others = _last_count[0]
    if counted is not features:
        numbers, others = sum(map(_is_expanded, features)), sum(map(_fixed_terms, features))
        _last_count[0] = tuple(features), numbers, others
    return (comb(numbers + degree, degree) - 1 if products else numbers * degree) + (others if degree else 0)


def _is_expanded(feature: Feature) -> bool:
    return feature.kind in ("number", "date")


def _fixed_terms(feature: Feature) -> int:
    """A category's indicators or a cycle's waves, which are the same at every degree from 1."""
    return len(feature.levels[1:]) + 2 * feature.harmonics


class Term(NamedTuple):
    factors: tuple[int, ...] = ()
    """The features multiplied together, with repeats. The constant has none."""
    member: int = 0
    """Which of a category's levels, a cycle's waves, or a number's bumps or splines. 0 for a monomial."""


@dataclass(frozen=True, eq=False)
class Design:
    """Column 0 is always the constant. A polynomial of lower degree has the first few columns of this one."""

    features: tuple[Feature, ...]
    degree: int
    basis: str
    interactions: bool
    intercept: bool
    textbook: bool
    indicated: tuple[int, ...] = ()
    """The numbers that have an indicator for being missing."""

    @cached_property
    def inputs(self) -> tuple[Feature, ...]:
        """The features, and then a category of two levels for each indicator."""
        names = (self.features[place].name for place in self.indicated)
        return (*self.features, *(Feature(name, "category", ("present", MISSING_LEVEL)) for name in names))

    def level_codes(self, X: Floats, place: int) -> Floats:
        """Of the category at that place among the inputs."""
        if place < len(self.features):
            return X[..., place]
        return np.isnan(X[..., self.indicated[place - len(self.features)]]).astype(np.float64)

    @property
    def centred(self) -> bool:
        """Whether the intercept is free, so that it can be found after the weights."""
        return self.intercept and not self.textbook

    @property
    def is_standardised(self) -> bool:
        """Whether each term is scaled to a standard deviation of 1 before it is penalised."""
        return not self.textbook

    @property
    def first_weighted(self) -> int:
        """The columns from here on have weights."""
        return 0 if self.intercept and self.textbook else 1

    @cached_property
    def numbers(self) -> list[int]:
        return [place for place, feature in enumerate(self.features) if _is_expanded(feature)]

    @cached_property
    def number_index(self) -> Index:
        return index_of(self.numbers)

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        return tuple(self._terms())

    def _terms(self) -> Iterator[Term]:
        yield Term()
        members = [0] if self.basis == "poly" else range(1, self.degree + 1)
        for place, feature in enumerate(self.inputs if self.degree else ()):
            for member in members if _is_expanded(feature) else range(1, _fixed_terms(feature) + 1):
                yield Term((place,), member)
        for degree in range(2, self.degree + 1 if self.basis == "poly" else 0):
            if self.interactions:
                yield from map(Term, combinations_with_replacement(self.numbers, degree))
            else:
                yield from (Term((place,) * degree) for place in self.numbers)

    @property
    def width(self) -> int:
        return len(self.terms)

    @cached_property
    def degrees(self) -> Ints:
        return np.array([len(term.factors) for term in self.terms])

    def size(self, degree: int) -> int:
        """How many weights the model of that degree has."""
        return int(self.degrees.searchsorted(degree, "right")) - self.first_weighted

    @cached_property
    def starts(self) -> dict[int, int]:
        """Each feature's first column."""
        singles = [(term.factors[0], column) for column, term in enumerate(self.terms) if len(term.factors) == 1]
        return dict(reversed(singles))

    @cached_property
    def categories(self) -> list[tuple[int, int]]:
        """The place and the number of levels of each category that has columns."""
        return [(place, levels) for place in sorted(self.starts) if (levels := len(self.inputs[place].levels))]

    @cached_property
    def dense(self) -> "Design":
        """The same without indicators."""
        return replace(self, features=tuple(replace(each, levels=()) for each in self.features), indicated=())

    @cached_property
    def dense_columns(self) -> Ints:
        """Where the columns of `dense` are."""
        return np.flatnonzero([not (term.factors and self.inputs[term.factors[0]].levels) for term in self.terms])

    @cached_property
    def is_sparse(self) -> bool:
        """Whether so much of each row is zeros that indicators are best not written out."""
        if self.basis == "random" or self.width < SPARSE_WIDTH:
            return False
        return len(self.dense_columns) + len(self.categories) <= SPARSE_SHARE * self.width

    @cached_property
    def cycles(self) -> list[tuple[int, int]]:
        """The place and the harmonics of each cycle that has columns."""
        return [(place, count) for place in sorted(self.starts) if (count := self.inputs[place].harmonics)]

    @cached_property
    def first_powers(self) -> Index:
        """The first column of each number."""
        return index_of([self.starts[place] for place in self.numbers if self.degree])

    @cached_property
    def powers(self) -> tuple[Ints, Ints]:
        """For each column, the numbers in it (counted among numbers) and their powers, padded with zeros."""
        rank = {place: rank for rank, place in enumerate(self.numbers)}
        counts = [Counter(rank[place] for place in term.factors if place in rank) for term in self.terms]
        table = np.zeros((self.width, max(1, *map(len, counts)), 2), dtype=np.int64)
        for row, count in zip(table, counts, strict=True):
            row[: len(count)] = list(count.items()) or 0
        return table[..., 0], table[..., 1]

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Distinct, even if the table already has a column called x^2 or intercept."""
        names = {"intercept": None}
        for term in self.terms[self.first_weighted :]:
            name = self._name(term)
            while name in names:
                name += "'"
            names[name] = None
        return tuple(names)[1:]

    def _name(self, term: Term) -> str:
        if not term.member:
            powers = Counter(self.features[place].name for place in term.factors)
            return "*".join(name if power == 1 else f"{name}^{power}" for name, power in powers.items()) or "1"
        feature = self.inputs[term.factors[0]]
        if feature.kind == "category":
            return f"{feature.name}={feature.levels[term.member]}"
        if feature.kind == "cycle":
            return f"{'sin' if term.member % 2 else 'cos'}{(term.member + 1) // 2}({feature.name})"
        return f"{'bump' if self.basis == 'gaussian' else 'spline'}{term.member}({feature.name})"


design_of = lru_cache(maxsize=64)(Design)
"""Shares each layout, with all that it has worked out, among the fits that use it."""
