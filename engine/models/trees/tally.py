"""Running sums of trees' predictions, read off at chosen numbers of trees and depths."""

from collections.abc import Sequence

import numpy as np

from engine import work
from engine.arrays import Floats
from engine.models.trees.grove import Counts, Grove

WALKS_PER_CALL = 500_000
_NO_COUNTS = np.empty((0, 0), np.uint8)


class Readings:
    """Which means are wanted: each is that of the first so many trees, cut off at some depth."""

    def __init__(self, trees_and_depths: Sequence[tuple[int, int]]) -> None:
        wanted, self.order = np.unique(trees_and_depths, axis=0, return_inverse=True)
        self.count = len(wanted)
        self.depths, levels = np.unique(wanted[:, 1], return_inverse=True)
        self.slots = np.full((wanted[:, 0].max(), len(self.depths)), -1)
        """Where the mean goes after each tree, at each depth; -1 for nowhere."""
        self.slots[wanted[:, 0] - 1, levels] = np.arange(self.count)


class Tally:
    """Trees are always added one by one, in order, so no digit depends on how the work was divided."""

    def __init__(self, X: Floats, readings: Readings) -> None:
        self._X, self._readings, self._trees = X, readings, 0
        self._sums, self._votes = np.zeros((len(readings.depths), len(X))), np.zeros(len(X))
        self._means = np.empty((readings.count, len(X)))

    def add(self, grove: Grove, counts: Counts = _NO_COUNTS) -> None:
        """With `counts`, the rows are the training rows, and each tree predicts only those it never drew."""
        from engine.models.trees.walk_kernel import LANES, add_trees

        tally, scratch = (self._sums, self._votes, self._means), np.empty(LANES + len(self._X), np.int64)
        step = max(1, WALKS_PER_CALL // max(1, len(self._X)))
        for first in range(0, len(grove), step):
            work.checkpoint()
            part, slots = grove.part(first, first + step), self._readings.slots[self._trees :]
            add_trees(part.nodes, part.starts, self._X, counts[first:], self._readings.depths, slots, tally, scratch)
            self._trees += len(part)

    def means(self) -> Floats:
        """A row for each reading, with NaN where no tree has voted."""
        return self._means[self._readings.order]
