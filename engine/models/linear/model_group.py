"""Fitting models that share a layout to many training sets, each from its own rows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from engine import work
from engine.arrays import Bools, Floats, Ints, rows_of
from engine.data.dataset import Data
from engine.data.folds import Fold, Folds
from engine.features.design import Design
from engine.metrics import MSE, Metric
from engine.models.base import Scores
from engine.models.linear.factoring import is_small, padded, stacked_system, system_of
from engine.models.linear.params import LinearParams
from engine.models.linear.predictor import FittedStack
from engine.models.linear.shortcuts import solved_by_shortcut
from engine.models.linear.solvers import solve
from engine.models.linear.system import System

STACK_CELLS = 2**19


def training_sizes(folds: Folds) -> list[int]:
    unused = folds.held_out[::-1].cumsum()[::-1] if folds.forward else folds.held_out
    return [len(folds.of_row) - count for count in unused.tolist()]


@dataclass(frozen=True, eq=False)
class ModelGroup:
    design: Design
    models: Sequence[LinearParams]
    data: Data
    gaps: Bools
    """Which features are ever missing."""

    def fitted(self, row_sets: Sequence[Ints]) -> FittedStack:
        if len(row_sets) > 1:
            system = stacked_system(self.design, self.data, row_sets, self.gaps)
        else:
            rows = Data.encoded(rows_of(self.data.X, row_sets[0]), self.data.y[row_sets[0]], self.data.features)
            if solved := solved_by_shortcut(self.design, self.models, rows, self.gaps):
                return solved
            system = system_of(self.design, rows, self.gaps)
        return FittedStack(system.basis, solve(system, self.models))

    def predictions(self, folds: Sequence[Fold]) -> Iterator[Floats]:
        def run(stack: range) -> list[Floats]:
            chosen = [folds[index] for index in stack]
            solved, tests = self.fitted([fold.train for fold in chosen]), [fold.test for fold in chosen]
            if len(tests) == 1:
                return [solved.predictions(self.data.X, tests[0])]
            stacked = solved.at(self.data.X[padded(tests)[0]])
            return [predictions[:, : len(test)] for predictions, test in zip(stacked, tests, strict=True)]

        stacks = self._stacks([(len(fold.train), len(fold.test)) for fold in folds])
        for stack, predictions in zip(stacks, work.parallel_map(run, stacks), strict=True):
            work.checkpoint(stack.stop / len(folds))
            yield from predictions

    def scores(self, folds: Folds, metric: Metric) -> Iterator[Scores]:
        """The fit to all rows goes first, in the same stack as the folds."""
        everything = np.arange(self.data.rows)

        def run(stack: range) -> Scores:
            chosen = [folds[index - 1] if index else Fold(everything, everything) for index in stack]
            solved = self.fitted([fold.train for fold in chosen])
            losses = self._mean_losses(solved, [fold.test for fold in chosen], metric)
            if stack.start:
                return Scores(folds=losses)
            return Scores(losses[1:] if len(stack) > 1 else None, losses[0], self._test_loss(solved.only(0), metric))

        stacks = self._stacks(
            [(self.data.rows,) * 2, *zip(training_sizes(folds), folds.held_out.tolist(), strict=True)]
        )
        for stack, scores in zip(stacks, work.parallel_map(run, stacks), strict=True):
            work.checkpoint(stack.stop / (len(folds) + 1))
            yield scores

    def whole_scores(self, system: System, solved: FittedStack, metric: Metric) -> Scores:
        """Of the fit to all rows, whose factor gives its squared errors without another pass."""
        squared = system.squared_errors(solved.basis_coef[0]) / self.data.rows
        train = squared if metric is MSE else solved.mean_loss(self.data, metric)
        return Scores(train=train, test=self._test_loss(solved, metric))

    def _test_loss(self, solved: FittedStack, metric: Metric) -> Floats | None:
        return None if self.data.test is None else solved.mean_loss(self.data.test, metric)

    def _mean_losses(self, solved: FittedStack, tests: Sequence[Ints], metric: Metric) -> Floats:
        if len(tests) == 1:
            return solved.total_loss(self.data, tests[0], metric)[None] / len(tests[0])
        rows, real = padded(tests)
        losses = metric.of(solved.at(self.data.X[rows]), self.data.y[rows][:, None])
        with np.errstate(over="ignore"):
            return np.asarray(losses.sum(axis=-1, where=real[:, None]) / real.sum(axis=1)[:, None])

    def _stacks(self, shapes: Sequence[tuple[int, int]]) -> list[range]:
        """Runs of folds that are fitted together, given their numbers of training and test rows."""
        width, models = self.design.width, len(self.models)
        stacks, start, largest = [], 0, 0
        for index, (training, test) in enumerate(shapes):
            cells = (training + width + models) * width + test * (width + models)
            cells = cells if is_small(self.design, training) else STACK_CELLS
            largest = max(largest, cells)
            if index > start and largest * (index + 1 - start) > STACK_CELLS:
                stacks.append(range(start, index))
                start, largest = index, cells
        return [*stacks, range(start, len(shapes))] if shapes else []
