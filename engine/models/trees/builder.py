"""Training rows, sorted once, from which any number of trees are grown in batches."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine import work
from engine.arrays import Floats
from engine.data.feature import Feature
from engine.machine import FEWER_CELLS, require_memory
from engine.models.trees.arrays import NODE, Counts, TreeArrays
from engine.models.trees.encoding import NumericEncoding
from engine.models.trees.workspace import Rules, Scratch, scratch_for, unranked, with_lanes

BATCH_STEPS = 4_000_000
"""A few milliseconds of work: enough to hide the cost of a call, and little enough to share among CPUs."""
SORTED_CELLS = 50_000
"""Features are sorted together until they have this many values, to hide the cost of a call."""


@dataclass(frozen=True)
class TreeParams:
    """All that decides which trees grow."""

    trees: int
    depth: int
    min_leaf: int
    features_per_split: int
    seed: int
    resampled: bool

    def most_nodes(self, rows: int) -> int:
        """In one tree."""
        return 2 * min(max(1, rows // self.min_leaf), 1 << min(self.depth, 31)) - 1

    def steps(self, rows: int, width: int) -> int:
        """Roughly the nanoseconds that one tree takes."""
        return rows * (width + 4) * (1 + min(self.depth, rows.bit_length()))


@dataclass(frozen=True, eq=False)
class Batch:
    arrays: TreeArrays
    counts: Counts
    gains: Floats
    """The squared error that each feature's splits removed, in arbitrary units."""


class TreeBuilder:
    def __init__(self, X: Floats, y: Floats, features: tuple[Feature, ...]) -> None:
        from engine.models.trees.grow_kernel import fill_lanes, rank_features

        # The rows and their sorted columns; then for each thread its own columns, lists of rows and nodes.
        size = 17 * X.size + work.jobs() * (9 * X.size + 100 * len(X))
        require_memory(size, f"Growing trees on {len(X):,} rows", FEWER_CELLS)
        self.encoding = NumericEncoding.learn(X, y, features)
        self.X = self.encoding.apply(X)
        training = unranked(self.X, y)
        self._idle: list[Scratch] = []

        step = 1 + SORTED_CELLS // len(y)

        def rank(first: int) -> None:
            work.checkpoint()
            values = training.X[:, first : first + step].T.copy()
            rank_features(values, values.argsort(), first, training)

        list(work.parallel_map(rank, range(0, self.X.shape[1], step)))
        self._training = with_lanes(training)
        fill_lanes(self._training)

    def grow(self, params: TreeParams) -> Iterator[Batch]:
        """The trees in order."""
        size = max(1, BATCH_STEPS // params.steps(*self.X.shape))
        batches = [range(params.trees)[first : first + size] for first in range(0, params.trees, size)]
        return work.parallel_map(lambda trees: self._batch(params, trees), batches)

    def _batch(self, params: TreeParams, trees: range) -> Batch:
        from engine.models.trees.grow_kernel import grow_trees

        rows, width = self.X.shape
        nodes, starts = np.empty(len(trees) * params.most_nodes(rows), NODE), np.zeros(len(trees) + 1, np.int64)
        counts, gains = bootstrap_counts(params, trees, rows), np.zeros(width)
        # Indicators of missing values widen the table, and the same share of it is tried.
        rules = Rules(params.depth, params.min_leaf, params.features_per_split * width // len(self.encoding.fill))
        try:
            scratch = self._idle.pop()  # Fresh memory is slow the first time it is touched.
        except IndexError:
            scratch = scratch_for(self._training)
        grow_trees(self._training, counts, params.seed, trees.start, rules, scratch, (nodes, starts, gains))
        self._idle.append(scratch)
        nodes.resize(starts[-1], refcheck=False)
        return Batch(TreeArrays(nodes, starts), counts, gains)


def bootstrap_counts(params: TreeParams, trees: range, rows: int) -> Counts:
    from engine.models.trees.grow_kernel import draw_rows

    if not params.resampled:
        return np.ones((len(trees), rows), np.uint8)
    counts = np.zeros((len(trees), rows), np.uint8)
    draw_rows(params.seed, trees.start, counts)
    return counts
