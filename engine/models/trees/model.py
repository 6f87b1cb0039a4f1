"""The tree and forest families."""

from abc import abstractmethod
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from engine import limits
from engine.arrays import Floats
from engine.data.dataset import Data
from engine.data.folds import Fold
from engine.messages import InputError, counted
from engine.metrics import Metric
from engine.models.base import Model, Scores, Search
from engine.models.sklearn_source import Call, Script
from engine.models.trees.arrays import UNLIMITED
from engine.models.trees.builder import TreeParams
from engine.models.trees.fit import ForestFit, TreeFit
from engine.models.trees.sklearn_steps import tree_steps
from engine.models.trees.sweeps import SharedForests
from engine.params import COUNTS, SEED, SIZES, Knob, Param, Stops, magnitude, up_to

COSTLY_CELLS = 50_000
HOPELESS = 1.25
"""On a table of that many cells, forests get no second try if the first trails the best this far."""
ROUGH_TREES = 25

_REMEDIES = "Try more depth.", "Try less depth."
TREES = Knob(
    "trees", "Trees in the forest.", "M", label="trees", lowest=1, highest=limits.TREES, ladder=COUNTS,
    further=(300, 500, 1000), log=True, remedies=_REMEDIES,
)  # fmt: skip
DEPTH = Knob(
    "depth", "Most splits from a tree's root to a leaf.", "D", label="depth", lowest=0, highest=1000,
    ladder=(*range(1, 13), 14, 16, None), words={"unlimited": None}, flexible=1,
    remedies=("Lower leaf size.", "Add trees or rows."),
    slider_text=lambda depth, _: "no limit" if depth is None else f"{depth:,}",
)  # fmt: skip
MAX_FEATURES = Knob(
    "max-features", "Features tried at each split; auto is a third in a forest, all in a tree.", "K|all",
    label="features", lowest=1, highest=limits.COLUMNS, ladder=(*range(1, 11), 12, *SIZES[1:17]),
    words={"all": "all", "auto": None}, flexible=1, remedies=_REMEDIES, slider_text="{} of {}".format,
)  # fmt: skip
MIN_LEAF = Knob(
    "min-leaf", "Fewest rows in a leaf.", "N", label="leaf size", lowest=1, highest=limits.ROWS, ladder=COUNTS,
    log=True, flexible=-1, remedies=_REMEDIES,
)  # fmt: skip


def checked_features(tried: int, data: Data) -> int:
    if tried > (width := len(data.features)):
        raise InputError(
            f"--max-features {tried} is more than the {counted(width, 'feature')} here. Use {width} or fewer."
        )
    return tried


class _Grown(Model):
    """What trees and forests share."""

    mapped_knobs = MIN_LEAF, DEPTH

    if TYPE_CHECKING:
        depth: int | None
        min_leaf: int
        seed: int

    @abstractmethod
    def features_per_split(self, width: int) -> int:
        """How many of `width` features each split tries."""

    def check(self, data: Data, training_rows: int) -> None:
        self._tree_params(data)

    def _tree_params(self, data: Data) -> TreeParams:
        tried = checked_features(self.features_per_split(len(data.features)), data)
        depth = UNLIMITED if self.depth is None else self.depth
        trees, resampled = (self.trees, True) if isinstance(self, Forest) else (1, False)
        return TreeParams(trees, depth, self.min_leaf, tried, self.seed, resampled)

    @classmethod
    def predict_sweep(cls, models: Sequence[Self], data: Data, folds: Sequence[Fold]) -> Iterator[Floats]:
        return SharedForests([model._tree_params(data) for model in models], data).predictions(folds)

    @classmethod
    def score_whole(cls, models: Sequence[Self], data: Data, metric: Metric) -> Scores:
        return SharedForests([model._tree_params(data) for model in models], data).scores(metric)

    def stops(self, knob: Knob, data: Data, training_rows: int) -> Stops:
        if knob is MAX_FEATURES:
            width = len(data.features)
            why = "That is every feature." if width > 1 else "With one feature, a forest is plain bagging."
            return Stops(up_to(knob.ladder, width), self.features_per_split(width), why)
        if knob is TREES:
            return super().stops(knob, data, training_rows)
        return Stops(tuple(at for at in knob.ladder if at is None or magnitude(at) <= max(training_rows / 2, 2)))

    def sklearn_steps(self, data: Data, script: Script) -> list[Call]:
        return tree_steps(self._tree_params(data), data, script)


def _searched_leaf_sizes(search: Search) -> list[int]:
    return [leaf for leaf in (20, 5, 1) if leaf <= max(search.training_rows / 8, 1)]


@dataclass(frozen=True)
class Tree(_Grown):
    """A regression tree. The seed settles ties between features, and draws them when not all are tried."""

    family = "tree"
    predictor = TreeFit
    sliders = DEPTH, MAX_FEATURES, MIN_LEAF
    variant_of = "forest"

    depth: Annotated[int | None, DEPTH] = None
    min_leaf: Annotated[int, MIN_LEAF] = 1
    max_features: Annotated[int | Literal["all"] | None, MAX_FEATURES] = None
    seed: Annotated[int, SEED] = 0

    def features_per_split(self, width: int) -> int:
        return self.max_features if isinstance(self.max_features, int) else width

    def train(self, data: Data) -> TreeFit:
        return TreeFit.grow(data, self._tree_params(data))

    @classmethod
    def search(cls, search: Search) -> Iterator[float]:
        leaves = _searched_leaf_sizes(search)
        search.score(cls.family, [cls(depth, leaf, seed=search.seed) for depth in range(1, 13) for leaf in leaves])
        yield 1.0


@dataclass(frozen=True)
class Forest(_Grown):
    """The mean of trees that are each grown on a bootstrap sample, and try a few features at each split."""

    family = "forest"
    predictor = ForestFit
    sliders = TREES, DEPTH, MAX_FEATURES, MIN_LEAF
    size_knob = TREES
    in_blend = True

    trees: Annotated[int, TREES] = 100
    depth: Annotated[int | None, DEPTH] = None
    min_leaf: Annotated[int, MIN_LEAF] = 1
    max_features: Annotated[int | Literal["all"] | None, MAX_FEATURES] = None
    seed: Annotated[int, SEED] = 0

    def features_per_split(self, width: int) -> int:
        return width if self.max_features == "all" else self.max_features or max(1, width // 3)

    def train(self, data: Data) -> ForestFit:
        return ForestFit.grow(data, self._tree_params(data))

    @classmethod
    def opening(cls, data: Data, given: Collection[Param] = ()) -> dict[Param, Any]:
        return {TREES: 10}

    @classmethod
    def search(cls, search: Search) -> Iterator[float]:
        """Small forests screen the features per split, then the leaf size. Only the best is grown in full."""
        errors: dict[Forest, float] = {}

        def best_of(*forests: Forest) -> Forest:
            errors.update({each: search.screen([each])[0] for each in forests if each not in errors})
            return min(errors, key=errors.__getitem__)

        width, leaves = len(search.data.features), _searched_leaf_sizes(search)
        best = best_of(cls(ROUGH_TREES, None, 5 if 5 in leaves else 1, max(1, width // 3), search.seed))
        yield 0.2
        if search.data.X.size < COSTLY_CELLS or errors[best] < HOPELESS * search.lowest():
            best = best_of(replace(best, max_features=2 * width // 3 if width > 3 else width))
            yield 0.4
            best = best_of(*(replace(best, min_leaf=leaf) for leaf in leaves))
            yield 0.6
        is_worth_more = search.data.X.size < COSTLY_CELLS and errors[best] < HOPELESS * search.lowest()
        search.score(cls.family, [replace(best, trees=cls.trees if is_worth_more else ROUGH_TREES)])
        yield 1.0

    def rough(self) -> Self:
        return replace(self, trees=min(self.trees, ROUGH_TREES))
