"""Every feature as a number that a threshold can split."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.feature import Feature
from engine.features.missing import filled, indicated_columns, medians
from engine.files import stored_array
from engine.models.base import State


@dataclass(frozen=True, eq=False)
class NumericEncoding:
    fill: Floats
    """What stands in for a missing value in each column."""
    places: dict[int, Floats]
    """For each category column, where its levels stand when ordered by their mean target."""
    indicated: tuple[int, ...]
    """The numbers that get a further column, which says whether they are missing."""

    @classmethod
    def learn(cls, X: Floats, y: Floats, features: tuple[Feature, ...]) -> "NumericEncoding":
        fill, places = medians(X), {}
        for column in category_columns(features):
            count = len(features[column].levels)
            places[column], fill[column] = _level_places(level_codes(X[:, column], count), y, count)
        return cls(fill, places, indicated_columns(X, features, 1))

    def apply(self, X: Floats) -> Floats:
        """A new array with no NaN."""
        numbers = np.array(filled(X, self.fill), dtype=np.float64, order="C")
        for column, places in self.places.items():
            numbers[:, column] = np.append(places, self.fill[column])[level_codes(X[:, column], len(places))]
        return np.hstack([numbers, np.isnan(X.take(self.indicated, axis=1))]) if self.indicated else numbers

    def by_feature(self, amounts: Floats) -> Floats:
        """From an amount for each column, with each indicator's added to its number's."""
        return np.bincount([*range(len(self.fill)), *self.indicated], amounts).astype(np.float64)

    def state(self) -> State:
        return {"fill": self.fill, "places": list(self.places.values())}

    @classmethod
    def restore(cls, state: State, features: tuple[Feature, ...], indicated: tuple[int, ...]) -> "NumericEncoding":
        places = {
            column: stored_array(stored, np.float64, len(features[column].levels))
            for column, stored in zip(category_columns(features), state["places"], strict=True)
        }
        return cls(stored_array(state["fill"], np.float64, len(features)), places, indicated)


def category_columns(features: tuple[Feature, ...]) -> list[int]:
    return [column for column, feature in enumerate(features) if feature.kind == "category"]


def level_codes(column: Floats, count: int) -> Ints:
    """Whatever is not one of the `count` levels becomes `count`."""
    return np.where((column >= 0) & (column < count), column, count).astype(np.int64)


def _level_places(codes: Ints, y: Floats, count: int) -> tuple[Floats, float]:
    """Each level's place, and the neutral place, where a level with the overall mean would stand."""
    rows = np.bincount(codes, minlength=count + 1)[:count]
    seen = np.flatnonzero(rows)
    if not len(seen):
        return np.zeros(count), 0.0
    centred = (y - y.mean()) / (np.ptp(y) or 1.0)
    # Means that differ only by rounding keep alphabetical order, and still get a place each: they may interact.
    means = np.round(np.bincount(codes, centred)[seen] / rows[seen], 12)
    order = np.argsort(means, kind="stable")
    neutral = float(np.interp(0.0, means[order], np.arange(len(seen))))
    places = np.full(count, neutral)
    places[seen[order]] = np.arange(len(seen))
    return places, neutral
