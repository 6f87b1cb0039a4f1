"""A fitted boosted model: a constant, and trees that are added to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from engine import work
from engine.arrays import Floats, Ints
from engine.data.feature import Feature
from engine.files import stored_array
from engine.models.base import Predictor, State
from engine.models.boosting.encoding import Encoding
from engine.models.objectives import sigmoid
from engine.models.trees import arrays as arrays
from engine.models.trees.arrays import UNLIMITED, TreeArrays
from engine.models.trees.running_means import WALKS_PER_CALL

PIECE_CELLS = 1_000_000
"""Rows are encoded and walked in pieces of about this size."""
_WHOLE_DEPTH = np.array([UNLIMITED])


def add_trees(trees: TreeArrays, X: Floats, scores: Floats, slots: Ints, stages: Floats) -> None:
    """Add the trees to the scores in order. After each, the scores are copied to its slot in `stages`, unless -1."""
    from engine.models.trees.walk_kernel import LANES, sum_trees

    step, scratch = max(1, 4 * WALKS_PER_CALL // max(1, len(X))), np.empty(2 * LANES, np.int64)
    for first in range(0, len(trees), step):
        work.checkpoint()
        starts = trees.part(first, first + step).starts
        sum_trees(trees.nodes, starts, X, _WHOLE_DEPTH, slots[first:], scores[None], stages, scratch)


@dataclass(eq=False, repr=False)
class BoostFit(Predictor):
    kind = "boost"

    features: tuple[Feature, ...]
    encoding: Encoding
    baseline: float
    trees: TreeArrays
    """Their values are already multiplied by the rate."""
    is_logit: bool
    gain_fractions: Floats

    @property
    def rounds(self) -> int:
        return len(self.trees)

    def evaluate(self, X: Floats) -> Floats:
        return self.staged(X, [self.rounds]).ravel()

    def staged(self, X: Floats, rounds: Sequence[int]) -> Floats:
        """The predictions after each of these numbers of rounds, a row each. It costs one pass through the trees."""
        wanted, order = np.unique(np.array(rounds, np.int64), return_inverse=True)
        trees, slots = self.trees.part(0, int(wanted[-1])), np.full(self.rounds + 1, -1)
        slots[wanted] = np.arange(len(wanted))

        def walk(rows: Floats) -> Floats:
            stages = np.full((len(wanted), len(rows)), self.baseline)
            add_trees(trees, self.encoding.apply(rows), stages[0].copy(), slots[1:], stages)
            return stages

        threads = work.jobs() if len(X) * len(trees) > WALKS_PER_CALL / 10 else 1
        pieces = threads * (1 + len(X) * len(self.encoding.sources) // (threads * PIECE_CELLS))
        scores: Floats = np.hstack(list(work.parallel_map(walk, np.array_split(X, pieces))))[order]
        return sigmoid(scores) if self.is_logit else scores

    def importances(self) -> Floats:
        return self.gain_fractions

    def state(self) -> State:
        return {
            "encoding": self.encoding.state(),
            "baseline": np.array([self.baseline]),
            "trees": arrays.store([self.trees]),
            "logit": self.is_logit,
            "importances": self.gain_fractions,
        }

    @classmethod
    def restore(cls, state: State, features: tuple[Feature, ...]) -> Self:
        if type(state["logit"]) is not bool:
            raise ValueError("its link is unknown")
        encoding = Encoding.restore(state["encoding"], features)
        baseline = float(stored_array(state["baseline"], np.float64, 1)[0])
        trees = arrays.restore(state["trees"], len(encoding.sources))
        gains = stored_array(state["importances"], np.float64, len(features))
        return cls(features, encoding, baseline, trees, state["logit"], gains)
