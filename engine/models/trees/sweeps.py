"""Many tree models at once: one forest answers every number of trees and every depth."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from engine import work
from engine.arrays import Floats
from engine.data.dataset import Data
from engine.data.folds import Fold
from engine.metrics import Metric
from engine.models.base import Scores, salted
from engine.models.ensembles.bagging import covered_loss
from engine.models.trees.builder import BATCH_STEPS, TreeBuilder, TreeParams
from engine.models.trees.running_means import RunningMeans, Truncations

FOLD_STEPS = 100_000
"""A fold with less work than this is mostly Python, for which threads would only queue."""


class SharedForests:
    def __init__(self, all_params: Sequence[TreeParams], data: Data) -> None:
        self._data, self._size = data, len(all_params)
        alike = defaultdict(list)
        for place, params in enumerate(all_params):
            alike[replace(params, trees=0, depth=0)].append(place)
        self._forests = []
        for shared, places in alike.items():
            truncations = Truncations([(all_params[place].trees, all_params[place].depth) for place in places])
            largest = replace(shared, trees=len(truncations.slots), depth=int(truncations.depths[-1]))
            self._forests.append((largest, truncations, np.array(places)))

    def predictions(self, folds: Sequence[Fold]) -> Iterator[Floats]:
        """Large folds take turns, and share their trees among the CPUs. Smaller ones are shared out in runs."""
        if not folds:
            return iter(())
        shape = len(folds[0].train), len(self._data.features)
        steps = sum(params.trees * (params.steps(*shape) + len(folds[0].test)) for params, _, _ in self._forests)
        if not FOLD_STEPS < steps < 4 * BATCH_STEPS * work.jobs():
            return map(self._predict, folds)
        size = 1 + BATCH_STEPS // steps
        runs = work.parallel_map(
            lambda first: [self._predict(fold) for fold in folds[first : first + size]], range(0, len(folds), size)
        )
        return chain.from_iterable(runs)

    def scores(self, metric: Metric) -> Scores:
        """The losses of fits to all the rows."""
        data = self._data
        builder = TreeBuilder(data.X, data.y, data.features)
        X = builder.X if data.test is None else np.vstack([builder.X, builder.encoding.apply(data.test.X)])
        train, test, oob = np.empty((3, self._size))
        for params, truncations, places in self._forests:
            everyone, left_out = RunningMeans(X, truncations), RunningMeans(builder.X, truncations)
            for batch in builder.grow(params):
                everyone.add(batch.arrays)
                left_out.add(batch.arrays, batch.counts)
            on_train, on_test = np.hsplit(everyone.means(), [data.rows])
            train[places], oob[places] = metric.mean(on_train, data.y), covered_loss(left_out.means(), data.y, metric)
            if data.test is not None:
                test[places] = metric.mean(on_test, data.test.y)
        resampled = any(params.resampled for params, _, _ in self._forests)
        return Scores(train=train, test=None if data.test is None else test, oob=oob if resampled else None)

    def _predict(self, fold: Fold) -> Floats:
        data = self._data
        builder = TreeBuilder(data.X[fold.train], data.y[fold.train], data.features)
        X = builder.encoding.apply(data.X[fold.test])
        predictions = np.empty((self._size, len(X)))
        for params, truncations, places in self._forests:
            tally = RunningMeans(X, truncations)
            for batch in builder.grow(replace(params, seed=salted(params.seed, fold.salt))):
                tally.add(batch.arrays)
            predictions[places] = tally.means()
        return predictions
