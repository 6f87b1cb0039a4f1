"""Choosing the number of rounds by watching held-out rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from engine import work
from engine.arrays import Floats
from engine.data.dataset import Data
from engine.data.folds import Fold, count_units, make_folds
from engine.models.base import salted
from engine.models.boosting.booster import Booster, BoostParams
from engine.models.boosting.fit import BoostFit, add_trees
from engine.models.objectives import Objective

MOST_ROUNDS = 5_000
PATIENCE = 2.0
"""Rounds times the rate that may pass with no progress, or a fifth of the rounds so far if that is more."""
PROGRESS = 5e-4
"""The share of the loss that counts as progress."""
ENOUGH_JUDGED = 2_000
"""Held-out rows, beyond which another fold is not worth its time."""
STAGE_CELLS = 1_000_000


@dataclass(frozen=True, eq=False)
class EarlyStopping:
    losses: Floats
    """The mean loss of all the held-out rows after 1, 2, 3... rounds."""
    fits: list[BoostFit]
    """One for each fold, with every round that was run. `staged` gives its predictions after any of them."""

    @property
    def rounds(self) -> int:
        """The best number."""
        return int(np.argmin(self.losses)) + 1


class _Watch:
    """One fold's booster, and the scores of its held-out rows."""

    def __init__(self, params: BoostParams, data: Data, fold: Fold) -> None:
        self.booster = Booster(data.take(fold.train), replace(params, seed=salted(params.seed, fold.salt)))
        self._X, self._y = self.booster.encoding.apply(data.X[fold.test]), data.y[fold.test]
        self._scores, self._objective = np.full(len(self._y), self.booster.baseline), params.objective

    def advance(self, rounds: int) -> Floats:
        """The summed loss after each further round."""
        stages = np.empty((rounds, len(self._y)))
        add_trees(self.booster.grow(rounds), self._X, self._scores, np.arange(rounds), stages)
        return np.asarray(_losses(stages, self._y, self._objective).sum(axis=1))


def _losses(scores: Floats, y: Floats, objective: Objective) -> Floats:
    if objective == "log":
        return np.asarray(np.maximum(scores, 0) + np.log1p(np.exp(-np.abs(scores))) - y * scores)
    # Huber's loss changes with its threshold from round to round, so the absolute error stands in for it.
    return np.abs(scores - y) if objective == "huber" else np.square(scores - y)


def stop_early(params: BoostParams, data: Data, folds: Sequence[Fold], most: int = MOST_ROUNDS) -> EarlyStopping:
    """Boost on each fold's training rows, in step, until the held-out rows' loss stops falling."""
    watches = list(work.parallel_map(partial(_Watch, params, data), folds))
    judged, sums = sum(len(fold.test) for fold in folds), np.empty(0)
    while len(sums) < most:
        patience = int(min(most, max(10, PATIENCE / params.rate, len(sums) / 5)))
        if len(sums) > patience and sums[-patience:].min() >= (1 - PROGRESS) * sums[:-patience].min():
            break
        rounds = max(1, min(patience // 2, most - len(sums), STAGE_CELLS * len(folds) // judged))
        sums = np.append(sums, sum(work.parallel_map(partial(_Watch.advance, rounds=rounds), watches)))
    return EarlyStopping(sums / judged, [watch.booster.fit() for watch in watches])


def validated_rounds(params: BoostParams, data: Data) -> int:
    """From folds within these rows, which respect their groups or times."""
    if count_units(data) < 2:
        data = data.changed(groups=None, times=None)
    if data.groups is None and data.times is None and data.row_numbers is not None:
        # A resample repeats rows, and a row's copy must not judge it.
        copies = data.changed(groups=data.row_numbers)
        data = copies if count_units(copies) < data.rows else data
    if count_units(data) < 2:
        return 1
    folds = make_folds(data, None, params.seed)
    # The last folds are kept because, going forward in time, they train on the most rows.
    needed = 1 + int(np.searchsorted(np.cumsum(folds.held_out[::-1]), ENOUGH_JUDGED))
    return stop_early(params, data, folds[-needed:]).rounds
