"""A fitted linear model, and what can be said about it. The dashboard refits on every key, so most of that is lazy.

Converting weights to the data's own units cancels digits, so that is done with compensated arithmetic.
"""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Iterator
from functools import cached_property
from itertools import compress

import numpy as np

from engine.arrays import Bools, Floats
from engine.compensated import product, two_product, two_sum
from engine.data.dataset import Data
from engine.features import polynomials as newton
from engine.features.basis import Basis
from engine.messages import Note, counted, listed
from engine.models.linear.factoring import blocks
from engine.models.linear.least_squares import RowSpace, row_space
from engine.models.linear.params import LinearParams
from engine.models.linear.predictor import FittedStack, LinearPredictor
from engine.models.linear.solvers import degrees_of_freedom, least_squares_lam, objective, penalised_weights, solve
from engine.models.linear.system import System

REFINED_CELLS = 4_000_000
"""Refining needs a copy of the rows: past this many rows × columns, basis coefficients are converted as they are."""


def refined(system: System, directions: Floats, basis_coef: Floats, data: Data) -> tuple[Floats, float]:
    """What a Newton step with compensated sums adds to least-squares basis coefficients, and the squared error then."""
    slopes, lost, squared_error = np.zeros_like(basis_coef), np.zeros_like(basis_coef), 0.0
    for block in blocks(np.arange(data.rows), len(basis_coef)):
        columns = system.basis.expand(data.X[block][None])[0]
        fitted, rest = product(basis_coef, columns)
        residuals, left = two_sum(data.y[block], -fitted)
        residuals, left = two_sum(residuals, left - rest)
        part, rest = product(residuals, columns.T)
        slopes, dropped = two_sum(slopes, part)
        lost += dropped + rest + columns @ left
        squared_error += float(residuals @ residuals)
    step = directions @ (slopes + lost)
    return step @ directions, max(float(squared_error - step @ step), 0)


@np.errstate(all="ignore")
def in_units(basis: Basis, basis_coef: Floats, rest: Floats | None = None) -> Floats:
    """The coefficients of the constant and of each raw term, for each row of basis coefficients.

    A single row may come with the `rest` that float64 could not hold, and then keeps its digits.
    """
    design = basis.design
    whole = basis_coef.copy() if rest is None else basis_coef + rest
    if design.basis != "poly" or not (design.degree and design.numbers):
        return whole
    nodes, gains, own = basis.nodes[0], basis.gains[0], design.first_powers
    if design.degree > 1:
        values = basis_coef.reshape(-1, design.width).T
        found = newton.in_monomials(design, nodes, gains, values, None if rest is None else rest[:, None])
        return found.T.reshape(basis_coef.shape)
    # A line converts in one step, however many features it has.
    offsets = nodes[0] * gains[0]
    if rest is None:
        whole[..., 0] -= whole[..., own] @ offsets
    else:
        parts = *two_product(basis_coef[own], -offsets), rest[own] * -offsets, [basis_coef[0], rest[0]]
        whole[0] = math.fsum(np.nan_to_num(np.concatenate(parts)))
    whole[..., own] *= gains[0]
    return whole


def term_names(basis: Basis) -> tuple[str, ...]:
    return tuple(compress(basis.design.names, basis.in_use()))


class WeightedFit(LinearPredictor):
    """What a fit reports, however it was solved."""

    _all_weights: Floats
    _coefficients: Floats
    """For every column, in the data's units."""
    _left_out: Bools
    _is_redundant: bool
    _loose: Bools
    """The terms whose weights the data does not fix."""

    def __init__(self, model: LinearParams, solved: FittedStack, rows: int) -> None:
        super().__init__(solved)
        self.model, self._row_count = model, rows

    @cached_property
    def terms(self) -> tuple[str, ...]:
        return term_names(self.solved.basis)

    def weights(self) -> WeightedFit:
        return self

    @cached_property
    def penalised(self) -> Floats:
        return self._all_weights[self.solved.basis.in_use()]

    @property
    def intercept(self) -> float:
        return float(self._coefficients[0]) + 0.0

    @cached_property
    def coefficients(self) -> dict[str, float]:
        return self._by_term(self._coefficients + 0.0)

    @property
    @abstractmethod
    def std_errors(self) -> dict[str, float] | None: ...

    @cached_property
    def notes(self) -> tuple[Note, ...]:  # type: ignore[override]
        return tuple(self._notes())

    def _notes(self) -> Iterator[Note]:
        design, in_use, rows = self.solved.basis.design, self.solved.basis.in_use(), self._row_count
        if constants := list(compress(design.names, in_use & self._left_out)):
            yield Note("constant-terms", f"Constant in the training rows, so left out: {listed(constants)}.")
        if not self.model.lam and self._is_redundant:
            remedy = "Of the many equally good fits, this one has the smallest weights."
            if (count := len(self.terms) - len(constants)) + design.centred > rows:
                yield Note(
                    "more-terms-than-rows", f"{counted(rows, 'row')} cannot fix {counted(count, 'term')}. {remedy}"
                )
            else:
                loose = list(compress(design.names, in_use & ~self._left_out & self._loose))
                yield Note("redundant-terms", f"Some terms repeat what others say: {listed(loose)}. {remedy}")

    def _by_term(self, values: Floats) -> dict[str, float]:
        """From a value for every column, leaving out the constant."""
        first = self.solved.basis.design.first_weighted
        pairs = list(zip(self.terms, values[first:][self.solved.basis.in_use()].tolist(), strict=True))
        return dict(pairs[1 - first :])


class LinearFit(WeightedFit):
    def __init__(
        self, model: LinearParams, system: System, data: Data | None = None, weights: Floats | None = None
    ) -> None:
        """`data` serves to refine least squares. `weights`, over all of the system's columns, replace solving."""
        self._system, self._rows = system, None
        if model.is_least_squares and data is not None and data.rows * system.design.width <= REFINED_CELLS:
            self._rows = Data.encoded(data.X.copy(), data.y.copy(), data.features)
        if weights is None and least_squares_lam(model) is not None:
            basis_coef = solve(system, [model])
        else:
            self._all_weights = penalised_weights(system, [model])[0] if weights is None else weights
            basis_coef = system.with_constant(system.basis_coef(self._all_weights[None, None]))
        super().__init__(model, FittedStack(system.basis, basis_coef), int(system.rows[0]))

    @cached_property
    def std_errors(self) -> dict[str, float] | None:
        """Of the intercept and the coefficients without a penalty, if the data determines them with rows to spare."""
        system, design = self._system, self._system.design
        if self.model.lam or self._is_redundant or self._is_unsettled:
            return None
        spare = int(system.rows[0]) - self._row_space.values.size - design.centred
        with np.errstate(all="ignore"):
            if spare < 1 or (root := self._covariance_root(spare)) is None:
                return None
            errors = np.hypot.reduce(in_units(system.basis, root), axis=0, initial=0)
        return {"intercept": float(errors[0]), **self._by_term(errors)}

    def _covariance_root(self, spare: int) -> Floats | None:
        """Rows R such that the basis coefficients have covariance RᵀR."""
        return np.asarray(self._error_directions * np.sqrt(self._refined[1] / spare))

    @cached_property
    def degrees_of_freedom(self) -> float:
        """The effective number of weights, not counting a free intercept."""
        return self._freedom_in(self._system)

    def _freedom_in(self, system: System) -> float:
        lams = np.array([self.model.lam])
        return float(degrees_of_freedom(system, self.model.l1_ratio, lams, self._all_weights[None])[0])

    @cached_property
    def _left_out(self) -> Bools:  # type: ignore[override]
        return np.asarray(self._system.left_out[0])

    @cached_property
    def _loose(self) -> Bools:  # type: ignore[override]
        return np.asarray(np.einsum("ij,ji->i", self._row_space.directions[0], self._row_space.equations[0]) < 1 - 1e-6)

    def _notes(self) -> Iterator[Note]:
        yield from super()._notes()
        if self._is_unsettled:
            yield Note(
                "unsettled-descent", "Descent stopped short of the optimum. Raise --steps, or use --solver direct."
            )

    @cached_property
    def _all_weights(self) -> Floats:  # type: ignore[override]
        return np.asarray(penalised_weights(self._system, [self.model])[0])

    @cached_property
    def _row_space(self) -> RowSpace:
        return row_space(self._system, self._system.size)

    @cached_property
    def _error_directions(self) -> Floats:
        """Rows D such that the least-squares basis coefficients have covariance σ² DᵀD."""
        return self._system.over_columns(self._row_space.directions)

    @cached_property
    def _is_redundant(self) -> bool:  # type: ignore[override]
        return bool(self._row_space.values.size < (self._system.basis.in_use() & ~self._system.left_out[0]).sum())

    @cached_property
    def _is_unsettled(self) -> bool:
        if self.model.solver == "direct":
            return False
        (best,) = penalised_weights(self._system, [self.model.solved_directly()])
        start, here, optimum = objective(self._system, self.model, np.array([0 * best, self._all_weights, best]))
        return not here - optimum <= 1e-9 * start

    @cached_property
    def _refined(self) -> tuple[Floats, float]:
        """What the basis coefficients lack of the exact ones, and the squared error of those."""
        basis_coef = self.solved.basis_coef[0]
        if self._rows is None:
            return np.zeros_like(basis_coef[0]), float(self._system.squared_errors(basis_coef)[0])
        with np.errstate(all="ignore"):
            return refined(self._system, self._error_directions, basis_coef[0], self._rows)

    @cached_property
    def _coefficients(self) -> Floats:  # type: ignore[override]
        design = self._system.design
        if design.textbook and not (self.model.is_least_squares and self._row_space.complete):
            return np.concatenate([np.zeros(design.first_weighted), self._all_weights])
        return in_units(self._system.basis, self.solved.basis_coef[0, 0], self._refined[0])
