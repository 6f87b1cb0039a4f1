"""Which terms a linear model has, and in what order. Nothing here depends on the rows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations_with_replacement
from math import comb
from typing import NamedTuple

import numpy as np

from engine.arrays import Ints
from engine.data.feature import Feature

BASES = ("poly", "gaussian", "spline")
Index = slice | Ints


def index_of(places: Sequence[int] | Ints) -> Index:
    """A slice where the places are consecutive, because slicing copies nothing."""
    first = int(places[0]) if len(places) else 0
    consecutive = list(places) == list(range(first, first + len(places)))
    return slice(first, first + len(places)) if consecutive else np.array(places)


def count_terms(features: Sequence[Feature], degree: int, products: bool) -> int:
    categories = [len(feature.levels[1:]) for feature in features if feature.kind == "category"]
    numbers, indicators = len(features) - len(categories), sum(categories)
    return (comb(numbers + degree, degree) - 1 if products else numbers * degree) + (indicators if degree else 0)


class Term(NamedTuple):
    factors: tuple[int, ...] = ()
    """The features multiplied together, with repeats. The constant has none."""
    member: int = 0
    """Which of a category's levels, or of a feature's bumps or splines. 0 for a monomial."""


@dataclass(frozen=True, eq=False)
class Layout:
    """Column 0 is always the constant. A polynomial of lower degree has the first few columns of this one."""

    features: tuple[Feature, ...]
    degree: int
    basis: str
    interactions: bool
    intercept: bool
    textbook: bool

    @property
    def centred(self) -> bool:
        """Whether the intercept is free, so that it can be found after the weights."""
        return self.intercept and not self.textbook

    @property
    def first_weighted(self) -> int:
        """The columns from here on have weights."""
        return 0 if self.intercept and self.textbook else 1

    @cached_property
    def numbers(self) -> list[int]:
        return [place for place, feature in enumerate(self.features) if feature.kind != "category"]

    @cached_property
    def number_index(self) -> Index:
        return index_of(self.numbers)

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        return tuple(self._terms())

    def _terms(self) -> Iterator[Term]:
        yield Term()
        members = [0] if self.basis == "poly" else range(1, self.degree + 1)
        for place, feature in enumerate(self.features if self.degree else ()):
            for member in range(1, len(feature.levels)) if feature.kind == "category" else members:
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
        return [(place, len(self.features[place].levels)) for place in sorted(self.starts.keys() - self.numbers)]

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
        feature = self.features[term.factors[0]]
        if feature.kind == "category":
            return f"{feature.name}={feature.levels[term.member]}"
        return f"{'bump' if self.basis == 'gaussian' else 'spline'}{term.member}({feature.name})"


layout_of = lru_cache(maxsize=64)(Layout)
"""Shares each layout, with all that it has worked out, among the fits that use it."""
