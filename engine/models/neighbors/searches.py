"""Finding the nearest points: by a k-d tree where that rules most of them out, and else by a matrix product."""

from typing import Any

import numpy as np

from engine import work
from engine.arrays import Floats, Ints

CELLS_PER_CALL = 10_000_000
BOUNDS_PER_CALL = 2_000_000
PROBES = 16
FEWEST_SCREENED = 1_500
"""Points times their coordinates."""
WIDEST_TREE = 200
TREE_SHARE = 1 / 30
"""Of the points. A tree that visits more of them is slower than screening them all."""
FARTHEST_ROUGH = 1e12
"""Moving a query this near shortens all its distances, and keeps their squares within float32."""


def search_for(points: Floats, y: Floats, caps: Floats, slack: float, neighbors: int) -> "KdTree | Screen":
    """A feature adds its squared difference to a squared distance, up to its cap. Within `slack`, distances tie."""
    if points.size < FEWEST_SCREENED:
        return KdTree(points, y, caps, slack)
    probes = points[:: len(y) // PROBES + 1].copy()
    if len(caps) <= WIDEST_TREE and (tree := KdTree(points, y, caps, slack)).prunes(probes, neighbors):
        return tree
    return Screen(points, y, caps, slack)


class KdTree:
    def __init__(self, points: Floats, y: Floats, caps: Floats, slack: float) -> None:
        from engine.models.neighbors.kernel import LEAF_SIZE, STOP, split_nodes

        self._rows, self._slack, self._budget = len(y), slack, CELLS_PER_CALL // (len(caps) + 2)
        points, y, room = points.T.copy(), y.copy(), 4 * len(y) // LEAF_SIZE + 3
        nodes, boxes = np.zeros((room, 4), np.int64), np.zeros((room, 2, len(points)))
        nodes[0, STOP], done, used = len(y), 0, 1
        while done < used:
            work.checkpoint()
            if used + 2 > len(nodes):
                nodes, boxes = np.concatenate([nodes, nodes]), np.concatenate([boxes, boxes])
            done, used = split_nodes(points, y, caps, nodes, boxes, done, used, self._budget)
        self._tree = points, y, caps, nodes, boxes

    def means(self, queries: Floats, ks: Ints) -> Floats:
        """A row for each query, and a column for each of the rising `ks`."""
        means, done = np.empty((len(queries), len(ks))), 0
        while done < len(queries):
            work.checkpoint()
            done = self._answer(queries, ks, means, done, self._budget)
        return means

    def prunes(self, queries: Floats, neighbors: int) -> bool:
        usual = TREE_SHARE * self._rows + 400 * neighbors * min(1, 10 / queries.shape[1])
        # The second is about what screening costs, which for few rows is little.
        budget = int(len(queries) * min(usual, self._rows / 3 + 60 * neighbors))
        return self._answer(queries, np.array([neighbors]), np.empty((len(queries), 1)), 0, budget) == len(queries)

    def _answer(self, queries: Floats, ks: Ints, means: Floats, done: int, budget: int) -> int:
        from engine.models.neighbors.kernel import LEAF_SIZE, average_nearest

        scratch = np.empty(ks[-1]), np.empty(LEAF_SIZE), np.empty(3 * self._rows), np.empty(2 * len(self._tree[3]) + 2)
        rings = np.zeros((2, 3, len(ks) + 1))
        return int(average_nearest(queries, self._tree, ks, self._slack, scratch, rings, means, done, budget))


class Screen:
    """One product in float32 gives lower bounds, ‖q‖² − 2 q·p + ‖p‖² less all that rounding could add."""

    def __init__(self, points: Floats, y: Floats, caps: Floats, slack: float) -> None:
        self._is_level, self._slack = np.isfinite(caps), slack
        numbers, squares, levels = self._rough(points)
        self._numbers = np.column_stack([-2 * numbers, squares, np.ones_like(squares)])
        self._rows = points, y, caps, levels.T.copy()

    def _rough(self, points: Floats) -> tuple[Any, Any, Any]:
        numbers = points.compress(~self._is_level, axis=1).clip(-FARTHEST_ROUGH, FARTHEST_ROUGH)
        squares = np.einsum("ij,ij->i", numbers, numbers) * (1 - (numbers.shape[1] + 8) * 2.0**-22)
        levels = (points[:, self._is_level].clip(-2, 2**40) / 2).astype(np.int64).astype(np.uint8, order="C")
        return numbers.astype(np.float32), squares.astype(np.float32), levels

    def means(self, queries: Floats, ks: Ints) -> Floats:
        from engine.models.neighbors.kernel import average_screened

        rows, means, rings = len(self._numbers), np.empty((len(queries), len(ks))), np.zeros((2, 3, len(ks) + 1))
        numbers, squares, levels = self._rough(queries)
        numbers = np.column_stack([numbers, np.ones_like(squares), squares])
        step, minima = max(BOUNDS_PER_CALL // rows, 16), np.empty(min(4 * ks[-1] + 128, rows), np.int32)
        scratch = np.empty(ks[-1]), np.empty(3 * rows), np.empty(rows, np.uint8), minima
        bounds = np.empty((min(step, len(queries)), rows), np.float32)
        for some in (slice(start, start + step) for start in range(0, len(queries), step)):
            work.checkpoint()
            own = queries[some], levels[some], np.matmul(numbers[some], self._numbers.T, out=bounds[: len(means[some])])
            average_screened(own, self._rows, ks, self._slack, scratch, rings, means[some])
        return means
