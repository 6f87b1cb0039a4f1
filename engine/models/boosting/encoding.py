"""Every feature as one or more columns that a threshold can split."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.data.dataset import Data
from engine.data.feature import Feature
from engine.features.missing import indicated_columns, medians, stored_columns
from engine.files import stored_array
from engine.models.base import State
from engine.models.boosting.workspace import MISSING
from engine.models.trees.encoding import category_columns, level_codes

PRIOR_ROWS = 2
"""A level's mean target is shrunk as if it had this many more rows at the overall mean."""
COMMON_ROWS = 30
"""A level with fewer rows is rare: each row's own target would show in the level's mean."""
MOST_ALONE = 32
CROSS_FITS = 5


class Columns(NamedTuple):
    """The training rows. A category's groups take only one column here, which holds each row's group."""

    values: list[Floats]
    places: Ints
    """Where each stands in the rows that trees walk; for groups, where the first one does."""
    are_groups: Bools


@dataclass(frozen=True, eq=False)
class Levels:
    """A category as its levels' mean targets, by which one split can part many levels, and as groups.

    A split may set any one group apart, for effects that the means do not order. Each common level is a group.
    """

    means: Floats
    counts: Ints

    @classmethod
    def learn(cls, codes: Ints, centred: Floats, levels: int) -> Self:
        counts = np.bincount(codes, minlength=levels + 1)[:levels]
        sums = np.bincount(codes, centred, levels + 1)[:levels]
        # Means that differ only by rounding must not be split apart.
        return cls(np.round(sums / (counts + PRIOR_ROWS), 12), counts)

    @cached_property
    def is_binary(self) -> bool:
        """If so it needs no groups."""
        return int(np.count_nonzero(self.counts)) <= 2

    @cached_property
    def _by_frequency(self) -> Ints:
        return np.argsort(-self.counts, kind="stable")

    @cached_property
    def alone(self) -> Ints:
        """The levels that are groups. All the others make one more."""
        first = self._by_frequency[:MOST_ALONE]
        return first[self.counts[first] >= min(COMMON_ROWS, self.counts.sum() / 20)]

    def groups_of(self, codes: Ints) -> Ints:
        groups = np.full(len(self.counts) + 1, len(self.alone))
        groups[self.alone] = np.arange(len(self.alone))
        return groups[codes]

    def means_of(self, codes: Ints) -> Floats:
        return np.append(self.means, 0.0)[codes]

    def columns(self, codes: Ints) -> list[Floats]:
        if self.is_binary:
            return [np.isin(codes, self._by_frequency[1:2]).astype(np.float64)]  # Unseen goes with the commoner.
        # How often a level occurs helps to tell apart those that share the last group.
        are_all_alone = len(self.alone) == np.count_nonzero(self.counts)
        return [self.means_of(codes), *([] if are_all_alone else [np.append(self.counts, 0.0)[codes]])]

    def cross_fitted_means(self, codes: Ints, centred: Floats, part_of_row: Ints) -> Floats:
        """For the training rows. A row of a rare level gets a mean that its own target had no part in."""
        means, is_rare = self.means_of(codes), np.append(self.counts, 0)[codes] < COMMON_ROWS
        for part in range(CROSS_FITS if is_rare.any() else 0):
            own, others = is_rare & (part_of_row == part), is_rare & (part_of_row != part)
            means[own] = self.learn(codes[others], centred[others], len(self.counts)).means_of(codes[own])
        return means


@dataclass(frozen=True, eq=False)
class Encoding:
    features: tuple[Feature, ...]
    fill: Floats
    """What stands in for a missing number, where too few were missing to learn from."""
    gappy: tuple[int, ...]
    """The other numbers. Each comes twice, rising and falling, so that a split can send missing rows either way."""
    levels: dict[int, Levels]

    @classmethod
    def learn(cls, data: Data, seed: int) -> tuple[Self, Columns]:
        """The encoding, and the columns to train on."""
        X, features, centred = data.X, data.features, (data.y - data.y.mean()) / (np.ptp(data.y) or 1.0)
        codes = {place: level_codes(X[:, place], len(features[place].levels)) for place in category_columns(features)}
        levels = {place: Levels.learn(own, centred, len(features[place].levels)) for place, own in codes.items()}
        encoding = cls(features, medians(X), indicated_columns(X, features), levels)
        ordered, grouped = encoding._ordered(X), encoding._grouped
        parts = np.random.default_rng([seed, 17]).permutation(data.rows if grouped else 0) % CROSS_FITS
        for place, own in grouped.items():
            ordered[encoding._ordered_sources.index(place)] = own.cross_fitted_means(codes[place], centred, parts)
        groups = [own.groups_of(codes[place]).astype(np.float64) for place, own in grouped.items()]
        firsts = np.append(np.arange(len(ordered)), encoding._first_groups)
        return encoding, Columns([*ordered, *groups], firsts, np.arange(len(firsts)) >= len(ordered))

    def apply(self, X: Floats) -> Floats:
        """The rows that trees walk: the ordered columns, then for each group a 0 if the row is in it, or else a 1."""
        if not self.levels and len(self.sources) == len(self.features):
            return np.ascontiguousarray(np.where(np.isnan(X), self.fill, X))
        encoded = np.ones((len(X), len(self.sources)))
        encoded[:, : len(self._ordered_sources)] = np.array(self._ordered(X)).T
        for first, (place, own) in zip(self._first_groups, self._grouped.items(), strict=True):
            encoded[np.arange(len(X)), first + own.groups_of(level_codes(X[:, place], len(own.counts)))] = 0
        return encoded

    @cached_property
    def sources(self) -> Ints:
        """The feature that each of those columns comes from."""
        of_groups = (place for place, own in self._grouped.items() for _ in range(len(own.alone) + 1))
        return np.array([*self._ordered_sources, *of_groups])

    @cached_property
    def _ordered_sources(self) -> list[int]:
        return [place for place in range(len(self.features)) for _ in self._of_feature(place, np.empty(0))]

    @cached_property
    def _grouped(self) -> dict[int, Levels]:
        return {place: own for place, own in self.levels.items() if not own.is_binary}

    @cached_property
    def _first_groups(self) -> Ints:
        count = len(self._ordered_sources)
        return count + np.searchsorted(self.sources[count:], list(self._grouped))

    def _ordered(self, X: Floats) -> list[Floats]:
        return [column for place, values in enumerate(X.T) for column in self._of_feature(place, values)]

    def _of_feature(self, place: int, values: Floats) -> list[Floats]:
        if levels := self.levels.get(place):
            return levels.columns(level_codes(values, len(levels.counts)))
        missing = np.isnan(values)
        if place in self.gappy:
            return [np.where(missing, MISSING, values), np.where(missing, MISSING, -values)]
        values = np.where(missing, self.fill[place], values)
        # Turned by half, a cycle has its two ends side by side.
        return [values, (values + 0.5) % 1] if self.features[place].kind == "cycle" else [values]

    def state(self) -> State:
        levels = [{"means": each.means, "counts": each.counts} for each in self.levels.values()]
        return {"fill": self.fill, "gappy": self.gappy, "levels": levels}

    @classmethod
    def restore(cls, state: State, features: tuple[Feature, ...]) -> Self:
        levels = {}
        for place, stored in zip(category_columns(features), state["levels"], strict=True):
            count = len(features[place].levels)
            levels[place] = Levels(
                stored_array(stored["means"], np.float64, count), stored_array(stored["counts"], np.int64, count)
            )
        fill = stored_array(state["fill"], np.float64, len(features))
        return cls(features, fill, stored_columns(state["gappy"], features), levels)
