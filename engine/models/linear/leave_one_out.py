"""Leave-one-out for least squares and ridge, from one fit: a row's error is its residual over 1 − its leverage.

Leaving a row out moves the fit by that error times the row's *influence*, the fit to a target that is 1 there and 0
elsewhere. The terms stay standardised as they were.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine import work
from engine.arrays import Bools, Floats, Ints
from engine.metrics import MSE, Metric
from engine.models.base import Scores
from engine.models.linear.factoring import blocks, system_of
from engine.models.linear.least_squares import RowSpace, row_space
from engine.models.linear.model_group import ModelGroup
from engine.models.linear.predictor import FittedStack
from engine.models.linear.ridge import inverses
from engine.models.linear.solvers import grouped, solve
from engine.models.linear.system import System
from engine.models.linear.triangular import inverse

LEAST_SLACK = 1e-7
"""Nearer than this to a leverage of 1, the formula has lost its digits."""
NO_SLACK = 1e-11
"""Nearer than this, the row decides a weight by itself."""


@dataclass(frozen=True, eq=False)
class _Hat:
    """For some models: a row's influence is directions · (filters × directionsᵀ · row), beyond the intercept's."""

    system: System
    places: list[int]
    directions: Floats
    """(columns, directions)"""
    filters: Floats
    """(directions, models)"""
    space: RowSpace | None = None
    """Without a penalty."""

    @cached_property
    def smallest(self) -> tuple[Floats, Floats]:
        """Without a penalty: the smallest weights that make each direction's predictions, and their columns."""
        assert self.space is not None
        if self.space.complete and self.space.size == self.system.size:
            return self.system.weights(self.directions.T[None, :, self.system.design.first_weighted :])[
                0
            ].T, self.directions
        orthogonal, factor = np.linalg.qr(self.system.in_weights(self.space.equations)[0].T)
        weights = orthogonal @ inverse(factor).T
        return weights, _over_columns(self.system, self.system.basis_coef(weights.T[None]))


def _over_columns(system: System, basis_coef: Floats) -> Floats:
    size = basis_coef.shape[-1]
    widened = np.pad(basis_coef, ((0, 0), (0, 0), (0, system.size - size)))
    return np.asarray(system.with_constant(widened, shifted=False)[0].T[: size + system.design.first_weighted])


def _hats(group: ModelGroup, system: System) -> Iterator[_Hat]:
    for (degree, penalised), places in grouped(group.models, lambda model: (model.degree, model.lam > 0)).items():
        if not (size := system.design.size(degree)):
            yield _Hat(system, places, np.zeros((0, 0)), np.zeros((0, len(places))))
        elif penalised:
            lams = np.array([group.models[place].lam for place in places])
            for some, directions, filters in inverses(system.leading(size)[0][0], lams):
                basis_coef = system.basis_coef(directions.T[None])
                yield _Hat(system, places[some], _over_columns(system, basis_coef), filters.T)
        else:
            space = row_space(system, size)
            filters = np.ones((space.values.size, len(places)))
            yield _Hat(system, places, _over_columns(system, space.directions.mT), filters, space)


def leave_one_out(group: ModelGroup, metric: Metric) -> Iterator[Scores]:
    data, design = group.data, group.design
    fit = _Fit(group)
    yield group.whole_scores(fit.system, fit.solved, metric)

    def run(rows: Ints) -> Floats:
        with np.errstate(all="ignore"):
            errors, y = fit.errors(rows), data.y[rows, None]
            return np.square(errors, out=errors) if metric is MSE else metric.of(y - errors, y)

    pieces = list(blocks(np.arange(data.rows), max(len(group.models), design.width), fewest=max(256, design.width)))
    for rows, losses in zip(pieces, work.parallel_map(run, pieces), strict=True):
        work.checkpoint((rows[-1] + 1) / data.rows)
        yield Scores(folds=losses)


class _Fit:
    def __init__(self, group: ModelGroup) -> None:
        self._group, self.system = group, system_of(group.design, group.data, group.gaps)
        self.solved = FittedStack(self.system.basis, solve(self.system, group.models))
        self._hats = list(_hats(group, self.system))
        self._order = np.argsort(np.concatenate([hat.places for hat in self._hats]))
        places = [place for place, _ in group.design.categories if place < len(group.gaps)]
        self._known = {place: np.count_nonzero(~np.isnan(group.data.X[:, place])) for place in places}

    def errors(self, rows: Ints) -> Floats:
        """Each model's, as (rows, models), when fitted to all the other rows."""
        group, X, y = self._group, self._group.data.X[rows], self._group.data.y[rows]
        fitted, *along = self._times(X, [self.solved.basis_coef[0].T, *(hat.directions for hat in self._hats)])
        parts = [np.square(each) @ hat.filters for each, hat in zip(along, self._hats, strict=True)]
        leverage = parts[0] if len(parts) == 1 else np.hstack(parts)[:, self._order]
        slack = np.subtract(1 - group.design.centred / group.data.rows, leverage, out=leverage)
        errors = np.subtract(y[:, None], fitted, out=fitted)
        errors /= slack
        lone, changes, has_first = self._lone_levels(X)
        if not len(lone) and slack.min() >= LEAST_SLACK:
            return errors
        unsure = slack < LEAST_SLACK
        for hat, each in zip(self._hats, along, strict=True):
            directions = hat.directions
            if hat.space and len(alone := np.flatnonzero(slack[:, hat.places[0]] < NO_SLACK)):
                # The fit gives up as much of the row's influence as makes its weights smallest.
                weights, directions = hat.smallest
                moves = each[alone] @ weights.T
                found = moves @ (weights @ hat.space.values[0]) / np.square(moves).sum(axis=1)
                errors[alone[:, None], hat.places], unsure[alone[:, None], hat.places] = found[:, None], False
            influence = (changes[:, : len(directions)] @ directions * each[lone]) @ hat.filters
            errors[lone[:, None], hat.places] *= 1 + influence
        errors[lone] -= changes @ self.solved.basis_coef[0].T
        unsure[lone[has_first]] = True
        for place in np.flatnonzero(unsure.any(axis=1)):
            refitted = group.fitted([np.delete(np.arange(group.data.rows), rows[place])]).at(X[None, [place]])[0, :, 0]
            errors[place] = np.where(unsure[place], y[place] - refitted, errors[place])
        return errors

    def _times(self, X: Floats, matrices: list[Floats]) -> list[Floats]:
        """The rows' first few columns times each matrix."""
        basis = self.system.basis
        if basis.design.is_sparse:
            whole = (np.pad(each, ((0, basis.design.width - len(each)), (0, 0))) for each in matrices)
            return [FittedStack(basis, each.T[None]).at(X[None])[0].T for each in whole]
        columns = basis.expand(X[None])[0].T
        return [columns[:, : len(each)] @ each for each in matrices]

    def _lone_levels(self, X: Floats) -> tuple[Ints, Floats, Bools]:
        """The rows that have a level to themselves, and how their columns change once it is a level never seen.

        Also which of them have a category's first level, without which the others get other indicators.
        """
        basis, found, is_lone = self.system.basis, [], np.zeros(len(X), dtype=np.bool_)
        for place, own, (shares,) in basis.categories():
            if (count := self._known.get(place, 0)) > 1 and (is_rare := np.rint(shares * count) == 1).any():
                codes = basis.known_codes(X[None], place, shares[None])[0]
                is_lone |= (has_rare := np.append(is_rare, False)[codes])
                found.append((has_rare, own, shares, codes, count))
        lone = np.flatnonzero(is_lone)
        changes, has_first = np.zeros((len(lone), basis.design.width)), np.zeros(len(lone), dtype=np.bool_)
        for has_rare, own, shares, codes, count in found:
            levels, first = np.arange(1, len(shares)), np.argmax(shares > 0)
            change = (shares[1:] - (codes[has_rare, None] == levels)) * (levels > first) * count / (count - 1)
            changes[has_rare[lone], own] = change
            has_first |= (has_rare & (codes == first))[lone]
        return lone, changes, has_first
