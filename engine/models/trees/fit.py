"""Fitted trees and forests."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Self

import numpy as np

from engine import limits, work
from engine.arrays import Floats
from engine.data.dataset import Data
from engine.data.feature import Feature
from engine.features.missing import stored_columns
from engine.files import stored_array
from engine.machine import require_memory
from engine.messages import Note
from engine.models.base import Predictor, State
from engine.models.ensembles.bagging import coverage_notes
from engine.models.trees import arrays as arrays
from engine.models.trees.arrays import UNLIMITED, TreeArrays
from engine.models.trees.builder import TreeBuilder, TreeParams, bootstrap_counts
from engine.models.trees.encoding import NumericEncoding
from engine.models.trees.running_means import WALKS_PER_CALL, RunningMeans, Truncations

_PLAIN_BAGGING = Note("plain-bagging", "With one feature there is none to choose, so this forest is plain bagging.")


@dataclass(eq=False, repr=False)
class TreeFit(Predictor):
    kind = "tree"

    features: tuple[Feature, ...]
    encoding: NumericEncoding
    batches: Sequence[TreeArrays]
    gain_fractions: Floats

    @classmethod
    def grow(cls, data: Data, params: TreeParams) -> Self:
        builder = TreeBuilder(data.X, data.y, data.features)
        batches, gains, left_out = list[TreeArrays](), np.zeros(builder.X.shape[1]), np.zeros(data.rows, np.bool_)
        for batch in builder.grow(params):
            if not batches:
                _require_room(batch.arrays, params.trees)
            batches.append(batch.arrays)
            gains += batch.gains
            left_out |= batch.counts.min(axis=0) == 0
        fit = cls(data.features, builder.encoding, batches, builder.encoding.by_feature(gains) / (gains.sum() or 1.0))
        fit._remember(builder.X, params, int(left_out.sum()))
        return fit

    def _remember(self, X: Floats, params: TreeParams, left_out: int) -> None:
        """A single tree needs nothing more of its training rows."""

    def evaluate(self, X: Floats) -> Floats:
        trees = sum(map(len, self.batches))
        # A tree is read from memory once for each piece, so the pieces are as large as they can usefully be.
        pieces = max(work.jobs() if len(X) * trees > WALKS_PER_CALL / 10 else 1, len(X) // WALKS_PER_CALL + 1)
        means = work.parallel_map(
            lambda rows: _mean(self.batches, self.encoding.apply(rows)), np.array_split(X, pieces)
        )
        return np.concatenate(list(means))

    def importances(self) -> Floats:
        return self.gain_fractions

    def state(self) -> State:
        trees, encoding = arrays.store(self.batches), self.encoding
        return {
            "ordering": encoding.state(),
            "indicated": encoding.indicated,
            "trees": trees,
            "importances": self.gain_fractions,
        }

    @classmethod
    def restore(cls, state: State, features: tuple[Feature, ...]) -> Self:
        encoding = NumericEncoding.restore(state["ordering"], features, stored_columns(state["indicated"], features))
        trees = arrays.restore(state["trees"], len(features) + len(encoding.indicated))
        return cls(features, encoding, [trees], stored_array(state["importances"], np.float64, len(features)))


class ForestFit(TreeFit):
    kind = "forest"
    _out_of_bag: Callable[[], Floats] | None = None

    def _remember(self, X: Floats, params: TreeParams, left_out: int) -> None:
        self.notes = coverage_notes(left_out, len(X), "tree") + ((_PLAIN_BAGGING,) if X.shape[1] == 1 else ())
        batches = self.batches
        self._out_of_bag = cache(lambda: _mean(batches, X, params))

    def members(self, X: Floats, most: int) -> Floats:
        rows = self.encoding.apply(X)
        trees = (batch.part(tree, tree + 1) for batch in self.batches for tree in range(len(batch)))
        return np.array([_mean([tree], rows) for tree in islice(trees, most)])

    def out_of_bag(self) -> Floats | None:
        return self._out_of_bag() if self._out_of_bag else None


def _require_room(first: TreeArrays, trees: int) -> None:
    """The first trees show the size of the rest. Tied inputs or targets can keep it far below any bound."""
    remedy = "Use fewer --trees, a larger --min-leaf, a --depth or fewer --rows."
    limits.require(trees * len(first.nodes) / len(first), limits.NODES, "tree nodes", remedy)
    require_memory((trees / len(first) - 1) * first.nodes.nbytes, f"A forest of {trees:,} such trees", remedy)


def _mean(batches: Sequence[TreeArrays], X: Floats, out_of_bag: TreeParams | None = None) -> Floats:
    tally, done = RunningMeans(X, _whole(sum(map(len, batches)))), 0
    for batch in batches:
        if out_of_bag:
            tally.add(batch, bootstrap_counts(out_of_bag, range(done, done + len(batch)), len(X)))
        else:
            tally.add(batch)
        done += len(batch)
    return tally.means().ravel()


def _whole(trees: int) -> Truncations:
    return Truncations([(trees, UNLIMITED)])
