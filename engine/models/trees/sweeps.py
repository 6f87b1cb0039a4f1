"""Many tree models at once: one forest answers every number of trees and every depth."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from engine import work
from engine.arrays import Floats
from engine.data.dataset import Data
from engine.data.folds import Trial
from engine.metrics import Loss
from engine.models.base import Scores, salted
from engine.models.ensembles.bagging import covered_loss
from engine.models.trees.builder import BATCH_STEPS, Nursery, Recipe
from engine.models.trees.running_means import Readings, Tally

TRIAL_STEPS = 100_000
"""A trial with less work than this is mostly Python, for which threads would only queue."""


class Sweep:
    def __init__(self, recipes: Sequence[Recipe], data: Data) -> None:
        self._data, self._size = data, len(recipes)
        alike = defaultdict(list)
        for place, recipe in enumerate(recipes):
            alike[replace(recipe, trees=0, depth=0)].append(place)
        self._forests = []
        for shared, places in alike.items():
            readings = Readings([(recipes[place].trees, recipes[place].depth) for place in places])
            largest = replace(shared, trees=len(readings.slots), depth=int(readings.depths[-1]))
            self._forests.append((largest, readings, np.array(places)))

    def predictions(self, trials: Sequence[Trial]) -> Iterator[Floats]:
        """Large trials take turns, and share their trees among the CPUs. Smaller ones are shared out in runs."""
        if not trials:
            return iter(())
        shape = len(trials[0].train), len(self._data.features)
        steps = sum(recipe.trees * (recipe.steps(*shape) + len(trials[0].test)) for recipe, _, _ in self._forests)
        if not TRIAL_STEPS < steps < 4 * BATCH_STEPS * work.jobs():
            return map(self._predict, trials)
        size = 1 + BATCH_STEPS // steps
        runs = work.parallel_map(
            lambda first: [self._predict(trial) for trial in trials[first : first + size]], range(0, len(trials), size)
        )
        return chain.from_iterable(runs)

    def scores(self, loss: Loss) -> Scores:
        """The losses of fits to all the rows."""
        data = self._data
        nursery = Nursery(data.X, data.y, data.features)
        X = nursery.X if data.test is None else np.vstack([nursery.X, nursery.ordering.apply(data.test.X)])
        train, test, oob = np.empty((3, self._size))
        for recipe, readings, places in self._forests:
            everyone, left_out = Tally(X, readings), Tally(nursery.X, readings)
            for batch in nursery.grow(recipe):
                everyone.add(batch.grove)
                left_out.add(batch.grove, batch.counts)
            on_train, on_test = np.hsplit(everyone.means(), [data.rows])
            train[places], oob[places] = loss.mean(on_train, data.y), covered_loss(left_out.means(), data.y, loss)
            if data.test is not None:
                test[places] = loss.mean(on_test, data.test.y)
        resampled = any(recipe.resampled for recipe, _, _ in self._forests)
        return Scores(train=train, test=None if data.test is None else test, oob=oob if resampled else None)

    def _predict(self, trial: Trial) -> Floats:
        data = self._data
        nursery = Nursery(data.X[trial.train], data.y[trial.train], data.features)
        X = nursery.ordering.apply(data.X[trial.test])
        predictions = np.empty((self._size, len(X)))
        for recipe, readings, places in self._forests:
            tally = Tally(X, readings)
            for batch in nursery.grow(replace(recipe, seed=salted(recipe.seed, trial.salt))):
                tally.add(batch.grove)
            predictions[places] = tally.means()
        return predictions
