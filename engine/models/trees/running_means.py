"""Running sums of trees' predictions, read off at chosen numbers of trees and depths."""

from collections.abc import Sequence

import numpy as np

from engine import work
from engine.arrays import Floats
from engine.models.trees.arrays import Counts, TreeArrays

WALKS_PER_CALL = 500_000
_NO_COUNTS = np.empty((0, 0), np.uint8)


class Truncations:
    """Which means are wanted: each is that of the first so many trees, cut off at some depth."""

    def __init__(self, trees_and_depths: Sequence[tuple[int, int]]) -> None:
        slot_of = {pair: slot for slot, pair in enumerate(dict.fromkeys(trees_and_depths))}
        depths = sorted({depth for _, depth in slot_of})
        self.count, self.depths = len(slot_of), np.array(depths)
        self.order = np.array([slot_of[pair] for pair in trees_and_depths])
        self.slots = np.full((max(slot_of)[0], len(depths)), -1)
        """Where the mean goes after each tree, at each depth; -1 for nowhere."""
        for (trees, depth), slot in slot_of.items():
            self.slots[trees - 1, depths.index(depth)] = slot


class RunningMeans:
    """Trees are always added one by one, in order, so no digit depends on how the work was divided."""

    def __init__(self, X: Floats, truncations: Truncations) -> None:
        # The kernel takes rows of one feature in order. Often they come that way.
        self._order = X[:, 0].argsort() if X.shape[1] == 1 and (X[1:] < X[:-1]).any() else None
        self._X, self._truncations, self._trees = X if self._order is None else X[self._order], truncations, 0
        self._sums, self._votes = np.zeros((len(truncations.depths), len(X))), np.zeros(len(X))
        self._means = np.empty((truncations.count, len(X)))

    def add(self, arrays: TreeArrays, counts: Counts = _NO_COUNTS) -> None:
        """With `counts`, the rows are the training rows, and each tree predicts only those it never drew."""
        from engine.models.trees.walk_kernel import LANES, add_trees

        if len(counts) and self._order is not None:
            counts = counts.take(self._order, axis=1)
        tally, scratch = (self._sums, self._votes, self._means), np.empty(LANES + 5 * len(self._X), np.int64)
        step = max(1, WALKS_PER_CALL // max(1, len(self._X)))
        for first in range(0, len(arrays), step):
            work.checkpoint()
            starts, slots = arrays.starts[first : first + step + 1], self._truncations.slots[self._trees + first :]
            add_trees(arrays.nodes, starts, self._X, counts[first:], self._truncations.depths, slots, tally, scratch)
        self._trees += len(arrays)

    def means(self) -> Floats:
        """A row for each reading, with NaN where no tree has voted."""
        means: Floats = self._means[self._truncations.order]
        if self._order is not None:
            means[:, self._order] = means.copy()
        return means
