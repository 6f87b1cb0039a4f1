"""Nearest neighbours: the mean target of the k nearest training rows."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np

from engine import limits, work
from engine.arrays import Floats, Ints
from engine.data.dataset import Data
from engine.data.feature import Feature
from engine.data.folds import Fold
from engine.features.cycles import waves
from engine.features.missing import filled, indicated_columns, medians, stored_columns
from engine.files import stored_array
from engine.machine import FEWER_CELLS, require_memory
from engine.messages import InputError, Note, counted
from engine.models.base import Model, Predictor, Search, State
from engine.models.neighbors.searches import search_for
from engine.models.sklearn_source import Call, Script, call
from engine.params import COUNTS, Knob, Param, Stops, up_to

LEVELS_APART = 2.0
"""The squared distance between the indicators of any two different levels."""
FARTHEST = 1e100
"""In standard deviations. Beyond it every training row is as near as any other, and squares would overflow."""
QUERIES_PER_TASK = 1_000
KD_TREE_WIDTH = 8
SEARCHED_CELLS = 3 * 10**9
"""With more features than a k-d tree helps with, every row is compared with every other."""

NEIGHBORS = Knob(
    "neighbors", "Nearest rows averaged.", "K", label="k", lowest=1, highest=limits.ROWS, ladder=COUNTS, log=True,
    flexible=-1,
)  # fmt: skip


@dataclass(eq=False, repr=False)
class NeighborsFit(Predictor):
    kind = "knn"
    holds_rows = True

    features: tuple[Feature, ...]
    neighbors: int
    X: Floats
    y: Floats
    fill: Floats
    centre: Floats
    scale: Floats
    indicated: tuple[int, ...]
    """The numbers for which being missing counts as a difference of level."""

    def __post_init__(self) -> None:
        self._is_category = np.array([feature.kind == "category" for feature in self.features])
        self._cycles = [place for place, feature in enumerate(self.features) if feature.kind == "cycle"]
        self._divisor = np.where(self.scale > 0, self.scale, np.inf)  # A constant column counts for nothing.
        with np.errstate(over="ignore"):
            offsets = np.minimum(np.abs(self.centre) / self._divisor, FARTHEST)[~self._is_category]
        # How far rounding in the features' own units may have moved a distance.
        slack = min(1e-4, 1e-11 + 8 * 2.0**-52 * float(np.linalg.norm(offsets)))
        is_level = [*self._is_category, *[False] * len(self._cycles), *[True] * len(self.indicated)]
        caps = np.where(is_level, LEVELS_APART, np.inf)
        # It is never stored, so that a model file holds no index to trust.
        self._search = search_for(self._placed(self.X), np.array(self.y), caps, slack, self.neighbors)

    def evaluate(self, X: Floats) -> Floats:
        return self.means(X, np.array([self.neighbors])).ravel()

    def means(self, X: Floats, ks: Ints) -> Floats:
        """A row of predictions for each of the rising `ks`, from one search."""
        pieces = np.array_split(X, len(X) // QUERIES_PER_TASK + 1)
        return np.vstack(list(work.parallel_map(lambda rows: self._search.means(self._placed(rows), ks), pieces))).T

    def _placed(self, X: Floats) -> Floats:
        """Coordinates. Levels are put far enough apart that any two reach the cap, with the unknown one at -1."""
        with np.errstate(over="ignore"):
            places = filled(X, self.fill) - self.centre
            places /= self._divisor
            codes = X[:, self._is_category]
            places[:, self._is_category] = LEVELS_APART * np.where(np.isnan(codes), -1, codes)
        if self._cycles or self.indicated:
            sines, cosines = waves(X.T[self._cycles], 1).transpose(1, 2, 0)
            places[:, self._cycles] = sines
            places = np.hstack([places, cosines, LEVELS_APART * np.isnan(X[:, list(self.indicated)])])
        return np.ascontiguousarray(np.fmax(np.fmin(places, FARTHEST, out=places), -FARTHEST, out=places))

    def state(self) -> State:
        return {name: getattr(self, name) for name in ("neighbors", "X", "y", "fill", "centre", "scale", "indicated")}

    @classmethod
    def restore(cls, state: State, features: tuple[Feature, ...]) -> Self:
        neighbors, X, y = state["neighbors"], state["X"], stored_array(state["y"], np.float64, None)
        stored_array(np.nan_to_num(X), np.float64, len(y), len(features))
        if type(neighbors) is not int or not 1 <= neighbors <= len(y):
            raise ValueError("the number of neighbours is out of range")
        fill, centre, scale = (
            stored_array(state[name], np.float64, len(features)) for name in ("fill", "centre", "scale")
        )
        return cls(
            features, neighbors, np.asarray(X), y, fill, centre, scale, stored_columns(state["indicated"], features)
        )


@dataclass(frozen=True)
class Neighbors(Model):
    """Distances are Euclidean, over standardised numbers. Rows that tie for the last places share them equally."""

    family = "knn"
    label = "Neighbours"
    predictor = NeighborsFit
    sliders = (NEIGHBORS,)
    in_blend = True

    neighbors: Annotated[int, NEIGHBORS] = 5

    def check(self, data: Data, training_rows: int) -> None:
        if self.neighbors > training_rows:
            raise InputError(
                f"--neighbors {self.neighbors} is more than the {counted(training_rows, 'training row')} here. "
                f"Use {training_rows} or fewer."
            )

    def train(self, data: Data) -> NeighborsFit:
        self.check(data, data.rows)
        require_memory(5 * data.X.nbytes, f"Finding neighbours among {data.rows:,} rows", FEWER_CELLS)
        fill = medians(data.X)
        numbers = filled(data.X, fill)
        work.checkpoint()
        centre, span = numbers.mean(axis=0), np.ptp(numbers, axis=0)
        # Dividing by the span first keeps squares in range, and gives a constant column a scale of exactly 0.
        scaled = numbers - centre
        scaled /= np.where(span, span, 1)
        scaled -= scaled.mean(axis=0)
        scale = span * np.sqrt(np.einsum("ij,ij->j", scaled, scaled) / data.rows)
        work.checkpoint()
        learned = fill, centre, scale, indicated_columns(data.X, data.features)
        return NeighborsFit(data.features, self.neighbors, data.X.copy(), data.y.copy(), *learned)

    @classmethod
    def predict_sweep(cls, models: Sequence[Self], data: Data, folds: Sequence[Fold]) -> Iterator[Floats]:
        ks, order = np.unique([model.neighbors for model in models], return_inverse=True)
        largest = cls(int(ks[-1]))

        def run(index: int) -> Floats:
            fold = folds[index]
            return largest.train(data.take(fold.train)).means(data.X[fold.test], ks)[order]

        return work.parallel_map(run, range(len(folds)))

    def describe(self, without: Knob | None = None) -> str:
        return "neighbours" if without is NEIGHBORS else counted(self.neighbors, "neighbour")

    def stops(self, knob: Knob, data: Data, training_rows: int) -> Stops:
        return Stops(up_to(knob.ladder, min(training_rows, 200)))

    @classmethod
    def opening(cls, data: Data, given: Collection[Param] = ()) -> dict[Param, Any]:
        return {NEIGHBORS: min(5, max(1, data.rows // 2))}

    @classmethod
    def search(cls, search: Search) -> Iterator[float]:
        data = search.data
        if len(data.features) <= KD_TREE_WIDTH or data.rows * data.X.size <= SEARCHED_CELLS:
            search.score(cls.family, [cls(k) for k in reversed(COUNTS[:10]) if k <= search.fewest_rows])
        else:
            message = "Neighbours were not tried: they are too slow with this many rows and features."
            search.note(Note("no-neighbors", message))
        yield 1.0

    def sklearn_regressor(self, data: Data, script: Script) -> Call:
        script.comment("Rows that tie for the last place share it in regtui; scikit-learn takes one of them.")
        return call("sklearn.neighbors.KNeighborsRegressor", n_neighbors=self.neighbors)
