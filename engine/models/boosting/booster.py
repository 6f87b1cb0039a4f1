"""Training rows, binned once, to which trees are fitted round after round."""

from dataclasses import dataclass

import numpy as np

from engine import limits, work
from engine.arrays import Floats
from engine.data.dataset import Data
from engine.machine import FEWER_CELLS, require_memory
from engine.models.boosting.assistant import assistant
from engine.models.boosting.binning import binned
from engine.models.boosting.encoding import Encoding
from engine.models.boosting.fit import BoostFit
from engine.models.boosting.workspace import HUBER, LOGISTIC, SQUARED, STRIDE, Rules, scratch_for
from engine.models.objectives import NORMAL_MEDIAN, Objective, base_log_odds
from engine.models.trees.arrays import NODE, TreeArrays, concatenate

L2 = 1.0
"""Added to a leaf's weight, which for squared error is its number of rows."""
RANDOM_CUTS = 3
BATCH_STEPS = 20_000_000
"""Roughly the nanoseconds between two checkpoints."""
_LOSSES: dict[Objective, int] = {"squared": SQUARED, "log": LOGISTIC, "huber": HUBER}


@dataclass(frozen=True)
class BoostParams:
    """All that decides which trees grow, however many there are."""

    objective: Objective
    rate: float
    leaves: int
    depth: int
    min_leaf: int
    features_per_split: int
    subsample: float
    seed: int

    def most_leaves(self, rows: int) -> int:
        return min(self.leaves, max(1, rows // self.min_leaf), 1 << min(self.depth, 31))


class Booster:
    def __init__(self, data: Data, params: BoostParams) -> None:
        require_memory(12 * data.X.size + 60 * data.rows, f"Boosting on {data.rows:,} rows", FEWER_CELLS)
        self.encoding, columns = Encoding.learn(data, params.seed)
        width, leaves = len(columns.values), params.most_leaves(data.rows)
        limits.require(leaves * width, limits.HISTOGRAMS, "histograms, one a leaf and column,", "Use fewer --leaves.")
        require_memory(8 * STRIDE * leaves * width, f"A tree of {leaves:,} leaves", "Use fewer --leaves.")
        self.baseline, spread = _start(data.y, params.objective)
        self._is_logit, self._binned = params.objective == "log", binned(columns)
        self._scratch = scratch_for(self._binned, data.y, self.baseline, spread, leaves)
        self._rules = Rules(
            loss=_LOSSES[params.objective],
            rate=params.rate,
            depth=params.depth,
            min_leaf=params.min_leaf,
            # A feature may have several columns, and the same share of them is tried.
            columns_per_split=params.features_per_split * width // len(data.features),
            subsample=params.subsample,
            l2=L2,
            seed=params.seed,
            random_cuts=RANDOM_CUTS if params.subsample < 1 else 0,
        )
        self._most_nodes = 2 * leaves - 1
        self._batch_rounds = max(1, BATCH_STEPS // ((data.rows + 200 * leaves) * (width + 4)))
        self._batches: list[TreeArrays] = []
        self._rounds = 0

    def grow(self, rounds: int) -> TreeArrays:
        """That many more trees. They are the same however the rounds are divided among calls."""
        from engine.models.boosting.grow_kernel import grow_rounds

        known, stop = len(self._batches), self._rounds + rounds
        with assistant(self._binned, self._scratch) as review:
            while count := min(self._batch_rounds, stop - self._rounds):
                work.checkpoint()
                nodes, starts = np.zeros(count * self._most_nodes, NODE), np.zeros(count + 1, np.int64)
                grow_rounds(self._binned, self._rules, self._rounds, self._scratch, nodes, starts)
                nodes.resize(starts[-1], refcheck=False)
                if len(self._batches) == known:  # The batches are joined here and by `fit`, so they are held twice.
                    size = 2 * nodes.nbytes * rounds / count
                    require_memory(size, f"Boosting for {rounds:,} rounds", "Use fewer --trees or --leaves.")
                self._batches.append(TreeArrays(nodes, starts))
                self._rounds += count
                review()
        return concatenate(self._batches[known:])

    def fit(self) -> BoostFit:
        """Of all the trees so far."""
        encoding, trees = self.encoding, concatenate(self._batches)
        gains = np.bincount(encoding.sources[self._binned.places], self._scratch.gains)
        return BoostFit(encoding.features, encoding, self.baseline, trees, self._is_logit, gains / (gains.sum() or 1.0))


def _start(y: Floats, objective: Objective) -> tuple[float, float]:
    """The best constant, and for Huber's loss the spread about it."""
    if objective != "huber":
        return base_log_odds(y) if objective == "log" else float(y.mean()), 0.0
    middle = float(np.median(y))
    distances = np.abs(y - middle)
    return middle, float(np.median(distances) or distances.mean()) / NORMAL_MEDIAN
