"""A feature's rows in a few sets: ranges of a number, or levels of a category, and last the rows that lack it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.dataset import Data
from engine.data.feature import Feature

RANKED_ROWS = 2_000


@dataclass(frozen=True, eq=False)
class Bins:
    edges: Floats
    """The highest value in each bin but the last. A category has a bin for each level."""

    @classmethod
    def of(cls, values: Floats, most: int, levels: int = 0) -> Self:
        """About equally full. Every edge is a value that occurs."""
        if levels:
            return cls(np.arange(levels - 1.0))
        if len(distinct := np.unique(known := values[~np.isnan(values)])) <= most:
            return cls(distinct[:-1])
        edges = np.unique(np.quantile(known, np.arange(1, most) / most, method="lower"))
        return cls(np.unique(np.minimum(edges, distinct[-2])))

    def __len__(self) -> int:
        return len(self.edges) + 2

    def codes(self, values: Floats) -> Ints:
        return np.where(np.isnan(values), len(self) - 1, np.searchsorted(self.edges, values))

    def counts(self, values: Floats) -> Ints:
        return np.bincount(self.codes(values), minlength=len(self))

    def describe(self, code: int, feature: Feature) -> str:
        if code == len(self) - 1 or not len(self.edges):
            return f"{feature.name} {'missing' if code == len(self) - 1 else 'known'}"
        if feature.levels:
            return f"{feature.name}: {feature.levels[code]}"
        ends = [feature.shown(edge) for edge in self.edges[max(code - 1, 0) : code + 1]]
        span = " to ".join(ends) if len(ends) == 2 else f"above {ends[0]}" if code else f"up to {ends[0]}"
        return f"{feature.name} {span}"


def by_relevance(data: Data) -> list[int]:
    """The features' places, by how much of the target each explains alone. No model is involved, so it holds still."""
    sample = data.some(RANKED_ROWS)
    y = (sample.y - sample.y.mean()) / (np.ptp(sample.y) or 1)
    explained = []
    for feature, values in zip(data.features, sample.X.T, strict=True):
        codes = Bins.of(values, min(10, 2 + sample.rows // 20), len(feature.levels)).codes(values)
        sizes = np.bincount(codes)
        left = y @ y - np.square(np.bincount(codes, y)) @ (1 / np.maximum(sizes, 1))
        explained.append(-left / max(sample.rows - np.count_nonzero(sizes), 1e-9) if sizes.max() > 1 else -np.inf)
    return np.argsort(np.negative(explained), kind="stable").tolist()  # type: ignore[no-any-return]
