"""Fits that can share no factor with other training sets: those of another loss, and those on random features."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.dataset import Data
from engine.models.linear.fit import LinearFit
from engine.models.linear.iterative_fit import IterativeFit
from engine.models.linear.kernel_ridge import is_kernel_ridge, kernel_ridge
from engine.models.linear.newton import IterativeProblem
from engine.models.linear.params import LinearParams
from engine.models.linear.predictor import FittedStack
from engine.models.linear.shortcuts import ShortcutFit, has_shortcut, loss_of, solved_by_shortcut
from engine.models.linear.solvers import grouped, solve
from engine.models.linear.terms import IllConditioned
from engine.models.objectives import sigmoid


def full_fit(model: LinearParams, data: Data) -> LinearFit | ShortcutFit:
    """With all that can be said about it."""
    is_squared = model.objective(data) == "squared"
    if model.solver == "direct" and has_shortcut(design := model.design_for(data), data.rows, is_squared):
        with suppress(IllConditioned):
            return ShortcutFit(model, design, data)
    return LinearFit(model, model.system(data), data) if is_squared else IterativeFit(model, data)


def predictions_from(models: Sequence[LinearParams], training: Data, X: Floats, rows: Ints) -> Floats:
    """Of each model's fit to the training rows. Those that differ only in their penalty or solver share the work."""

    def layout(model: LinearParams) -> Hashable:
        return replace(model.solved_directly(), lam=0.0, penalty=0.0), is_kernel_ridge(model, training)

    predictions = np.empty((len(models), len(rows)))
    for places in grouped(models, layout).values():
        found = _fitted([models[place] for place in places], training).predictions(X, rows)
        predictions[places] = sigmoid(found) if models[places[0]].objective(training) == "log" else found
    return predictions


def _fitted(models: Sequence[LinearParams], data: Data) -> FittedStack:
    if is_kernel_ridge(models[0], data):
        return kernel_ridge(models, data)
    if models[0].objective(data) == "squared":
        system = models[0].system(data)
        return FittedStack(system.basis, solve(system, models))
    design, gaps = models[0].design_for(data), np.ones(len(data.features), dtype=np.bool_)
    if solved := solved_by_shortcut(design, models, data, gaps, loss_of(models[0], data)):
        return solved
    problem = IterativeProblem(models[0], data)
    return FittedStack(problem.system.basis, np.array([[each.basis_coef for each in problem.solutions(models)]]))
