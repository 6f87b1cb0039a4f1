"""Every feature as one or more columns that a threshold can split."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from engine.arrays import Floats, Ints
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
MOST_INDICATORS = 24
CROSS_FITS = 5


@dataclass(frozen=True, eq=False)
class Levels:
    """A category as its levels' mean targets, their numbers of rows, and an indicator for each common level.

    The mean lets one split part many levels. The indicators serve effects that the mean does not order.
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
        return int(np.count_nonzero(self.counts)) <= 2

    @cached_property
    def indicated(self) -> Ints:
        ranked = np.argsort(-self.counts, kind="stable")[:MOST_INDICATORS]
        if self.is_binary:
            return ranked[1:2]  # An unseen level then goes with the commoner one.
        return ranked[self.counts[ranked] >= min(COMMON_ROWS, self.counts.sum() / 20)]

    def means_of(self, codes: Ints) -> Floats:
        return np.append(self.means, 0.0)[codes]

    def columns(self, codes: Ints) -> list[Floats]:
        statistics = [] if self.is_binary else [self.means_of(codes), np.append(self.counts, 0.0)[codes]]
        return [*statistics, *(codes == level for level in self.indicated)]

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
    def learn(cls, data: Data, seed: int) -> tuple[Self, Floats]:
        """The encoding, and the columns to train on, a row each."""
        X, features, centred = data.X, data.features, (data.y - data.y.mean()) / (np.ptp(data.y) or 1.0)
        codes = {place: level_codes(X[:, place], len(features[place].levels)) for place in category_columns(features)}
        levels = {place: Levels.learn(own, centred, len(features[place].levels)) for place, own in codes.items()}
        encoding = cls(features, medians(X), indicated_columns(X, features), levels)
        columns = np.array(list(encoding._columns(X)), np.float64)
        if many := [place for place in levels if not levels[place].is_binary]:
            parts = np.random.default_rng([seed, 17]).permutation(data.rows) % CROSS_FITS
            for place in many:
                first = np.searchsorted(encoding.sources, place)
                columns[first] = levels[place].cross_fitted_means(codes[place], centred, parts)
        return encoding, columns

    def apply(self, X: Floats) -> Floats:
        """A row for each row, with no NaN."""
        if not self.levels and len(self.sources) == len(self.features):
            return np.ascontiguousarray(np.where(np.isnan(X), self.fill, X))
        return np.array(list(self._columns(X)), np.float64).T.copy()

    @cached_property
    def sources(self) -> Ints:
        """The feature that each column comes from."""
        counts = [len(self._of_feature(place, np.empty(0))) for place in range(len(self.features))]
        return np.repeat(np.arange(len(counts)), counts)

    def _columns(self, X: Floats) -> Iterator[Floats]:
        for place, values in enumerate(X.T):
            yield from self._of_feature(place, values)

    def _of_feature(self, place: int, values: Floats) -> list[Floats]:
        if levels := self.levels.get(place):
            return levels.columns(level_codes(values, len(levels.counts))) or [np.zeros(len(values))]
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
