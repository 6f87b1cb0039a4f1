"""Handing each of many models to the solver that suits it, so that they share as much work as they can."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

import numpy as np

from engine.arrays import Floats
from engine.models.linear.descent import GradientDescent
from engine.models.linear.lasso import lasso
from engine.models.linear.least_squares import least_squares, least_squares_weights, row_space
from engine.models.linear.params import LinearParams
from engine.models.linear.ridge import ridge, ridge_trace
from engine.models.linear.system import System

Key = TypeVar("Key", bound=Hashable)


def grouped(models: Sequence[LinearParams], key: Callable[[LinearParams], Key]) -> dict[Key, list[int]]:
    """The places of the models that have each key."""
    groups: dict[Key, list[int]] = {}
    for place, model in enumerate(models):
        groups.setdefault(key(model), []).append(place)
    return groups


def least_squares_lam(model: LinearParams) -> float | None:
    """The model's λ if `least_squares` solves it, which finds basis coefficients without going through weights."""
    raw_ridge = model.textbook and not model.l1_ratio and model.solver == "direct"
    return model.lam if model.is_least_squares or raw_ridge else None


def solve(system: System, models: Sequence[LinearParams]) -> Floats:
    """Basis coefficients of shape (fits, models, columns). They are NaN where descent diverges."""
    basis_coef = np.empty((len(system.rows), len(models), system.size))
    for lam, places in grouped(models, least_squares_lam).items():
        alike = [models[place] for place in places]
        if lam is not None:
            basis_coef[:, places] = least_squares(system, [system.design.size(model.degree) for model in alike], lam)
        else:
            basis_coef[:, places] = system.basis_coef(_penalised_or_descended(system, alike))
    return system.with_constant(basis_coef)


def penalised_weights(system: System, models: Sequence[LinearParams]) -> Floats:
    """For a single fit, and models of its own degree: shape (models, system.size)."""
    weights = np.empty((len(models), system.size))
    for lam, places in grouped(models, least_squares_lam).items():
        if lam is not None:
            weights[places] = least_squares_weights(system, lam)
        else:
            weights[places] = _penalised_or_descended(system, [models[place] for place in places])[0]
    return weights


def _penalised_or_descended(system: System, models: Sequence[LinearParams]) -> Floats:
    def work_shared(model: LinearParams) -> Hashable:
        if model.solver == "descent":
            return model.degree, model.l1_ratio, model.lam, model.rate
        return (model.degree, model.l1_ratio) if model.l1_ratio else None

    weights = np.zeros((len(system.rows), len(models), system.size))
    for places in grouped(models, work_shared).values():
        model, lams = models[places[0]], [models[place].lam for place in places]
        sizes = [system.design.size(models[place].degree) for place in places]
        if not (size := max(sizes)):
            continue
        if model.solver == "descent":
            slope = GradientDescent(system, size, model.lam, model.l1_ratio)
            weights[:, places, :size] = slope.walk(model.rate, [models[place].steps for place in places])
            weights[np.ix_(slope.rates(model.rate) > slope.limit, np.array(places))] = np.nan
        elif model.l1_ratio:
            weights[:, places, :size] = lasso(system, size, model.l1_ratio, np.array(lams))
        else:
            weights[:, places] = ridge(system, sizes, lams)
    return weights


def degrees_of_freedom(system: System, l1_ratio: float, lams: Floats, weights: Floats) -> Floats:
    """Effective degrees of freedom of a single fit's weights at each λ. A free intercept is not counted."""
    terms, counts = system.leading(system.size)[0][0], np.zeros(len(lams))
    if (lams == 0).any():
        counts[lams == 0] = row_space(system, system.size).values.size
    if l1_ratio == 0 and lams.any():
        counts[lams > 0] = ridge_trace(terms, lams[lams > 0])
    for place in np.flatnonzero(lams * l1_ratio):
        active = terms[:, weights[place] != 0]
        if l1_ratio < 1:
            counts[place] = ridge_trace(active, lams[place, None] * (1 - l1_ratio))[0]
        else:
            counts[place] = active.shape[1] - _repeats(active)
    return counts


def _repeats(terms: Floats) -> int:
    """How many of these terms are copies of an earlier one, but for sign."""
    gram = np.abs(terms.T @ terms)
    return int(np.triu(gram >= (1 - 1e-13) * np.maximum.outer(gram.diagonal(), gram.diagonal()), 1).any(axis=0).sum())


def objective(system: System, model: LinearParams, weights: Floats) -> Floats:
    """Over N, for a single fit and each row of weights."""
    with np.errstate(over="ignore", invalid="ignore"):
        errors = np.square(weights @ system.terms[0].T - system.target).sum(axis=-1)
        return np.asarray((errors / 2 + model.lam * penalty_of(weights, model.l1_ratio)) / system.rows[0])


def penalty_of(weights: Floats, l1_ratio: float) -> Floats:
    """Of each row of weights, before it is multiplied by λ."""
    return np.asarray(l1_ratio * np.abs(weights).sum(axis=-1) + (1 - l1_ratio) * np.square(weights).sum(axis=-1) / 2)
