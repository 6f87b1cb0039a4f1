"""Fitting models that share a layout to many training sets, each from its own rows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from engine import work
from engine.arrays import Bools, Floats, Ints
from engine.data.dataset import Data
from engine.data.folds import Folds, Trial
from engine.features.design import Layout
from engine.metrics import Loss
from engine.models.base import Scores
from engine.models.linear.factoring import is_small, padded, stacked_system, system_of
from engine.models.linear.predictor import Solved
from engine.models.linear.solvers import solve
from engine.models.linear.system import System

if TYPE_CHECKING:
    from engine.models.linear.model import Linear

STACK_CELLS = 2**19


def training_sizes(folds: Folds) -> list[int]:
    unused = folds.held_out[::-1].cumsum()[::-1] if folds.forward else folds.held_out
    return [len(folds.of_row) - count for count in unused.tolist()]


@dataclass(frozen=True, eq=False)
class Sweep:
    layout: Layout
    models: Sequence[Linear]
    data: Data
    gaps: Bools
    """Which features are ever missing."""

    def fitted(self, row_sets: Sequence[Ints]) -> Solved:
        if len(row_sets) > 1:
            system = stacked_system(self.layout, self.data, row_sets, self.gaps)
        else:
            rows = Data.encoded(self.data.X[row_sets[0]], self.data.y[row_sets[0]], self.data.features)
            system = system_of(self.layout, rows, self.gaps)
        return Solved(system.basis, solve(system, self.models))

    def predictions(self, trials: Sequence[Trial]) -> Iterator[Floats]:
        def run(stack: range) -> list[Floats]:
            chosen = [trials[index] for index in stack]
            solved, tests = self.fitted([trial.train for trial in chosen]), [trial.test for trial in chosen]
            if len(tests) == 1:
                return [solved.predictions(self.data.X, tests[0])]
            stacked = solved.at(self.data.X[padded(tests)[0]])
            return [predictions[:, : len(test)] for predictions, test in zip(stacked, tests, strict=True)]

        stacks = self._stacks([(len(trial.train), len(trial.test)) for trial in trials])
        for stack, predictions in zip(stacks, work.parallel_map(run, stacks), strict=True):
            work.checkpoint(stack.stop / len(trials))
            yield from predictions

    def scores(self, folds: Folds, loss: Loss) -> Iterator[Scores]:
        """The fit to all rows goes first, in the same stack as the folds."""
        everything = np.arange(self.data.rows)

        def run(stack: range) -> Scores:
            chosen = [folds[index - 1] if index else Trial(everything, everything) for index in stack]
            solved = self.fitted([trial.train for trial in chosen])
            losses = self._mean_losses(solved, [trial.test for trial in chosen], loss)
            if stack.start:
                return Scores(folds=losses)
            return Scores(losses[1:] if len(stack) > 1 else None, losses[0], self._test_loss(solved.only(0), loss))

        stacks = self._stacks(
            [(self.data.rows,) * 2, *zip(training_sizes(folds), folds.held_out.tolist(), strict=True)]
        )
        for stack, scores in zip(stacks, work.parallel_map(run, stacks), strict=True):
            work.checkpoint(stack.stop / (len(folds) + 1))
            yield scores

    def whole_scores(self, system: System, solved: Solved, loss: Loss) -> Scores:
        """Of the fit to all rows, whose factor gives its squared errors without another pass."""
        squared = system.squared_errors(solved.loadings[0]) / self.data.rows
        train = squared if loss is Loss.SQUARED else solved.mean_loss(self.data, loss)
        return Scores(train=train, test=self._test_loss(solved, loss))

    def _test_loss(self, solved: Solved, loss: Loss) -> Floats | None:
        return None if self.data.test is None else solved.mean_loss(self.data.test, loss)

    def _mean_losses(self, solved: Solved, tests: Sequence[Ints], loss: Loss) -> Floats:
        if len(tests) == 1:
            return solved.total_loss(self.data, tests[0], loss)[None] / len(tests[0])
        rows, real = padded(tests)
        losses = loss.of(solved.at(self.data.X[rows]), self.data.y[rows][:, None])
        with np.errstate(over="ignore"):
            return np.asarray(losses.sum(axis=-1, where=real[:, None]) / real.sum(axis=1)[:, None])

    def _stacks(self, shapes: Sequence[tuple[int, int]]) -> list[range]:
        """Runs of trials that are fitted together, given their numbers of training and test rows."""
        width, models = self.layout.width, len(self.models)
        stacks, start, largest = [], 0, 0
        for index, (training, test) in enumerate(shapes):
            cells = (training + width + models) * width + test * (width + models)
            cells = cells if is_small(self.layout, training) else STACK_CELLS
            largest = max(largest, cells)
            if index > start and largest * (index + 1 - start) > STACK_CELLS:
                stacks.append(range(start, index))
                start, largest = index, cells
        return [*stacks, range(start, len(shapes))] if shapes else []
