"""The tree and forest families."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Self

from engine import knobs, limits
from engine.arrays import Floats
from engine.data.dataset import Data
from engine.data.folds import Fold
from engine.messages import InputError, counted
from engine.metrics import Metric
from engine.models.base import Model, Scores
from engine.models.trees.arrays import UNLIMITED
from engine.models.trees.builder import TreeParams
from engine.models.trees.fit import ForestFit, TreeFit
from engine.models.trees.sweeps import SharedForests


class _Grown(Model):
    """What trees and forests share."""

    if TYPE_CHECKING:
        depth: int | None
        min_leaf: int
        max_features: int | Literal["all"] | None
        seed: int

    @abstractmethod
    def features_per_split(self, width: int) -> int:
        """How many of `width` features each split tries."""

    def check(self, data: Data, training_rows: int) -> None:
        self._tree_params(data)

    def _tree_params(self, data: Data) -> TreeParams:
        width = len(data.features)
        if (tried := self.features_per_split(width)) > width:
            raise InputError(
                f"--max-features {tried} is more than the {counted(width, 'feature')} here. Use {width} or fewer."
            )
        depth = UNLIMITED if self.depth is None else self.depth
        trees, resampled = (self.trees, True) if isinstance(self, Forest) else (1, False)
        return TreeParams(trees, depth, self.min_leaf, tried, self.seed, resampled)

    @classmethod
    def predict_sweep(cls, models: Sequence[Self], data: Data, folds: Sequence[Fold]) -> Iterator[Floats]:
        return SharedForests([model._tree_params(data) for model in models], data).predictions(folds)

    @classmethod
    def score_whole(cls, models: Sequence[Self], data: Data, metric: Metric) -> Scores:
        return SharedForests([model._tree_params(data) for model in models], data).scores(metric)


@dataclass(frozen=True)
class Tree(_Grown):
    """A regression tree. The seed settles ties between features, and draws them when not all are tried."""

    family = "tree"

    depth: int | None = None
    min_leaf: int = 1
    max_features: int | Literal["all"] | None = None
    seed: int = 0

    def features_per_split(self, width: int) -> int:
        return self.max_features if isinstance(self.max_features, int) else width

    def train(self, data: Data) -> TreeFit:
        return TreeFit.grow(data, self._tree_params(data))


@dataclass(frozen=True)
class Forest(_Grown):
    """The mean of trees that are each grown on a bootstrap sample, and try a few features at each split."""

    family = "forest"
    size_knob = knobs.TREES

    trees: int = 100
    depth: int | None = None
    min_leaf: int = 1
    max_features: int | Literal["all"] | None = None
    seed: int = 0

    def features_per_split(self, width: int) -> int:
        return width if self.max_features == "all" else self.max_features or max(1, width // 3)

    def train(self, data: Data) -> ForestFit:
        params = self._tree_params(data)
        remedy = "Use fewer --trees, a larger --min-leaf or a --depth."
        limits.require(self.trees * params.most_nodes(data.rows), limits.NODES, "tree nodes", remedy)
        return ForestFit.grow(data, params)
