"""The boosting family."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Self

import numpy as np

from engine import limits, work
from engine.arrays import Floats
from engine.data.dataset import Data
from engine.data.folds import Fold
from engine.messages import Note, counted
from engine.models.base import Model, Search
from engine.models.boosting.booster import Booster, BoostParams
from engine.models.boosting.fit import BoostFit
from engine.models.boosting.search import BoostSearch
from engine.models.boosting.sklearn_steps import boost_steps
from engine.models.boosting.stopping import MOST_ROUNDS, EarlyStopping, stop_early, validated_rounds
from engine.models.objectives import LINK, ROBUST, objective_of
from engine.models.sklearn_source import Call, Script
from engine.models.trees import model as forest
from engine.models.trees.arrays import UNLIMITED
from engine.params import COUNTS, SEED, Knob, Param, Stops, magnitude, up_to

OPENING_ROUNDS = 50
ROUGH_ROUNDS, ROUGH_RATE = 60, 0.3

_BY_ROUNDS = "Add rounds.", "Use fewer rounds."
_BY_LEAVES = "Add leaves.", "Use fewer leaves, or add rows."
ROUNDS = Knob(
    "trees", "Rounds of boosting, a tree each; auto lets validation choose.", "M", label="rounds", lowest=1,
    highest=limits.ROUNDS, ladder=(*COUNTS, 300, 500, 700, 1000), further=(2000, 5000, None), words={"auto": None},
    log=True, flexible=1, remedies=_BY_LEAVES,
)  # fmt: skip
RATE = Knob(
    "rate", "Share of each tree that is added.", "A", label="rate", lowest=1e-4, highest=1,
    ladder=(0.01, 0.02, 0.03, 0.05, 0.1, 0.2, 0.3, 0.5, 1.0), whole=False, log=True, flexible=1, remedies=_BY_LEAVES,
)  # fmt: skip
LEAVES = Knob(
    "leaves", "Most leaves in a boosted tree; auto grows with the rows.", "L", label="leaves", lowest=2,
    highest=limits.LEAVES, ladder=(2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64), further=(128, 256), words={"auto": None},
    log=True, flexible=1, remedies=_BY_ROUNDS,
)  # fmt: skip
SUBSAMPLE = Knob(
    "subsample", "Share of the rows that each boosted tree sees. Below 1, thresholds are drawn at random too.", "P",
    label="subsample", lowest=0.01, highest=1, ladder=(0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0), whole=False,
    flexible=1, remedies=_BY_ROUNDS,
)  # fmt: skip
DEPTH = replace(forest.DEPTH, lowest=1, ladder=(*range(1, 9), 10, 12, None), remedies=_BY_ROUNDS)
MIN_LEAF = replace(forest.MIN_LEAF, remedies=_BY_ROUNDS)
MAX_FEATURES = replace(
    forest.MAX_FEATURES, help="Features tried at each split.", words={"all": None, "auto": None}, remedies=_BY_ROUNDS
)


@dataclass(frozen=True)
class Boost(Model):
    """A sum of small trees, each fitted to what the earlier ones left."""

    family = "boost"
    predictor = BoostFit
    sliders = ROUNDS, RATE, LEAVES
    finer_sliders = DEPTH, MAX_FEATURES, MIN_LEAF, SUBSAMPLE, LINK, ROBUST
    is_sequential = True
    mapped_knobs = LEAVES, ROUNDS

    trees: Annotated[int | None, ROUNDS] = None
    rate: Annotated[float, RATE] = 0.05
    leaves: Annotated[int | None, LEAVES] = None
    depth: Annotated[int | None, DEPTH] = None
    min_leaf: Annotated[int, MIN_LEAF] = 2
    max_features: Annotated[int | None, MAX_FEATURES] = None
    subsample: Annotated[float, SUBSAMPLE] = 0.8
    seed: Annotated[int, SEED] = 0
    link: Annotated[str | None, LINK] = None
    robust: Annotated[bool, ROBUST] = False

    def train(self, data: Data) -> BoostFit:
        fit = _grown(self._params(data), data, rounds := self._rounds(data))
        fit.notes = () if self.trees else (_rounds_note(rounds),)
        return fit

    def stop_early(self, data: Data, folds: Sequence[Fold]) -> EarlyStopping:
        """Fit to each fold's training rows until its held-out rows stop improving, or for `trees` rounds at most."""
        return stop_early(self._params(data), data, folds, self.trees or MOST_ROUNDS)

    def check(self, data: Data, training_rows: int) -> None:
        self._params(data)

    def _params(self, data: Data) -> BoostParams:
        return BoostParams(
            objective=objective_of(data, self.link, self.robust),
            rate=self.rate,
            leaves=self.leaves or usual_leaves(data.rows),
            depth=self.depth or UNLIMITED,
            min_leaf=self.min_leaf,
            features_per_split=forest.checked_features(self.max_features or len(data.features), data),
            subsample=self.subsample,
            seed=self.seed,
        )

    def _rounds(self, data: Data) -> int:
        return self.trees or validated_rounds(self._params(data), data)

    @classmethod
    def predict_sweep(cls, models: Sequence[Self], data: Data, folds: Sequence[Fold]) -> Iterator[Floats]:
        """Models that differ only in their rounds share one fit."""

        def run(fold: Fold) -> Floats:
            training, X, alike = (
                data.take(fold.train),
                data.X[fold.test],
                defaultdict[BoostParams, dict[int, int]](dict),
            )
            for place, model in enumerate(model.reseeded(fold.salt) for model in models):
                alike[model._params(training)][place] = model._rounds(training)
            predictions = np.empty((len(models), len(X)))
            for params, rounds in alike.items():
                fit = _grown(params, training, max(rounds.values()))
                predictions[list(rounds)] = fit.staged(X, list(rounds.values()))
            return predictions

        return work.parallel_map(run, folds)

    def stops(self, knob: Knob, data: Data, training_rows: int) -> Stops:
        if knob is MAX_FEATURES:
            return Stops(up_to(knob.ladder, len(data.features)), len(data.features), "That is every feature.")
        stops = super().stops(knob, data, training_rows)
        if knob in (LEAVES, MIN_LEAF):
            possible = tuple(at for at in stops.values if magnitude(at) <= max(training_rows / 2, 2))
            return Stops(possible, usual_leaves(data.rows) if knob is LEAVES else None)
        return stops

    @classmethod
    def opening(cls, data: Data, given: Collection[Param] = ()) -> dict[Param, Any]:
        return {ROUNDS: OPENING_ROUNDS, RATE: 0.1, LEAVES: usual_leaves(data.rows)}

    @classmethod
    def search(cls, search: Search) -> Iterator[float]:
        return BoostSearch(cls, cls.stop_early, search).run()

    def rough(self) -> Self:
        """Fewer and longer steps."""
        if self.trees is None or (pace := min(self.trees / ROUGH_ROUNDS, ROUGH_RATE / self.rate)) <= 1:
            return self
        return replace(self, trees=round(self.trees / pace), rate=self.rate * pace)

    def sklearn_steps(self, data: Data, script: Script) -> list[Call]:
        return boost_steps(self._params(data), self._rounds(data), data, script)


def usual_leaves(rows: int) -> int:
    """The stop of the slider that is nearest below a third of the square root of the rows."""
    return int(max(at for at in map(magnitude, LEAVES.ladder) if at <= max(4, math.sqrt(rows) / 3)))


def _grown(params: BoostParams, data: Data, rounds: int) -> BoostFit:
    booster = Booster(data, params)
    booster.grow(rounds)
    return booster.fit()


def _rounds_note(rounds: int) -> Note:
    if rounds > 0.98 * MOST_ROUNDS:
        return Note("rounds", f"Boosting was still improving at {rounds:,} rounds. Raise --rate, --leaves or --trees.")
    return Note("rounds", f"Validation within the training rows chose {counted(rounds, 'round')}.")
