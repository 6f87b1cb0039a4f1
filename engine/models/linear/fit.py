"""A fitted linear model, and what can be said about it. The dashboard refits on every key, so most of that is lazy.

Converting weights to the data's own units cancels digits, so that is done in extended precision.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import compress

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Data
from engine.features import polynomials as newton
from engine.messages import Note, counted, listed
from engine.models.linear.factoring import blocks
from engine.models.linear.least_squares import RowSpace, row_space
from engine.models.linear.params import LinearParams
from engine.models.linear.predictor import FittedStack, LinearPredictor
from engine.models.linear.solvers import degrees_of_freedom, least_squares_lam, objective, penalised_weights, solve
from engine.models.linear.system import System

REFINED_CELLS = 4_000_000
"""Extended precision is slow: past this many rows × columns, basis coefficients are converted as they are."""


def refined(system: System, directions: Floats, basis_coef: Floats, data: Data) -> tuple[Floats, float]:
    """Least-squares basis coefficients and their squared error, after a Newton step taken in extended precision."""
    precise = basis_coef.astype(np.longdouble)
    slopes, squared_error = np.zeros_like(precise), np.longdouble(0)
    for block in blocks(np.arange(data.rows), len(basis_coef)):
        columns = system.basis.expand(data.X[block][None].astype(np.longdouble))[0]
        residuals = data.y[block] - precise @ columns
        slopes += columns @ residuals
        squared_error += residuals @ residuals
    step = directions @ slopes.astype(np.float64)
    return np.asarray(precise + step @ directions), max(float(squared_error - step @ step), 0)


def in_units(system: System, basis_coef: Floats) -> Floats:
    """The coefficients of the constant and of each raw term, for each row of basis coefficients, in their precision."""
    design, basis = system.design, system.basis
    if design.basis != "poly" or not design.degree:
        return basis_coef
    nodes, gains = basis.nodes.astype(basis_coef.dtype), basis.gains.astype(basis_coef.dtype)
    if design.degree > 1:
        return np.asarray(basis_coef @ newton.to_monomials(design, nodes, gains)[0].T)
    # A line needs no matrix, which for thousands of features would be large.
    coefficients = basis_coef.copy()
    coefficients[..., design.first_powers] *= gains[0, 0]
    coefficients[..., 0] -= coefficients[..., design.first_powers] @ nodes[0, 0]
    return coefficients


def term_names(system: System) -> tuple[str, ...]:
    return tuple(compress(system.design.names, system.basis.in_use()))


class LinearFit(LinearPredictor):
    def __init__(
        self, model: LinearParams, system: System, data: Data | None = None, weights: Floats | None = None
    ) -> None:
        """`data` serves to refine least squares. `weights`, over all of the system's columns, replace solving."""
        self.model, self._system, self._rows = model, system, None
        if model.is_least_squares and data is not None and data.rows * system.design.width <= REFINED_CELLS:
            self._rows = Data.encoded(data.X.copy(), data.y.copy(), data.features)
        if weights is None and least_squares_lam(model) is not None:
            basis_coef = solve(system, [model])
        else:
            self._all_weights = penalised_weights(system, [model])[0] if weights is None else weights
            basis_coef = system.with_constant(system.basis_coef(self._all_weights[None, None]))
        super().__init__(FittedStack(system.basis, basis_coef))

    @cached_property
    def terms(self) -> tuple[str, ...]:
        return term_names(self._system)

    def weights(self) -> LinearFit:
        return self

    @cached_property
    def penalised(self) -> Floats:
        return self._all_weights[self._system.basis.in_use()]

    @property
    def intercept(self) -> float:
        return float(self._coefficients[0])

    @cached_property
    def coefficients(self) -> dict[str, float]:
        return self._by_term(self._coefficients)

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
            errors = np.hypot.reduce(in_units(system, root), axis=0, initial=0)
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
    def notes(self) -> tuple[Note, ...]:  # type: ignore[override]
        return tuple(self._notes())

    def _notes(self) -> Iterator[Note]:
        system, design = self._system, self._system.design
        in_use, rows = system.basis.in_use(), int(system.rows[0])
        if constants := list(compress(design.names, in_use & system.left_out[0])):
            yield Note("constant-terms", f"Constant in the training rows, so left out: {listed(constants)}.")
        if not self.model.lam and self._is_redundant:
            remedy = "Of the many equally good fits, this one has the smallest weights."
            if (count := len(self.terms) - len(constants)) + design.centred > rows:
                yield Note(
                    "more-terms-than-rows", f"{counted(rows, 'row')} cannot fix {counted(count, 'term')}. {remedy}"
                )
            else:
                pinned = np.einsum("ij,ji->i", self._row_space.directions[0], self._row_space.equations[0])
                loose = list(compress(design.names, in_use & ~system.left_out[0] & (pinned < 1 - 1e-6)))
                yield Note("redundant-terms", f"Some terms repeat what others say: {listed(loose)}. {remedy}")
        if self._is_unsettled:
            yield Note(
                "unsettled-descent", "Descent stopped short of the optimum. Raise --steps, or use --solver direct."
            )

    @cached_property
    def _all_weights(self) -> Floats:
        return np.asarray(penalised_weights(self._system, [self.model])[0])

    @cached_property
    def _row_space(self) -> RowSpace:
        return row_space(self._system, self._system.size)

    @cached_property
    def _error_directions(self) -> Floats:
        """Rows D such that the least-squares basis coefficients have covariance σ² DᵀD."""
        return self._system.over_columns(self._row_space.directions)

    @cached_property
    def _is_redundant(self) -> bool:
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
        """The basis coefficients and their squared error, as exactly as they can be had."""
        basis_coef = self.solved.basis_coef[0]
        if self._rows is None:
            return basis_coef[0], float(self._system.squared_errors(basis_coef)[0])
        return refined(self._system, self._error_directions, basis_coef[0], self._rows)

    @cached_property
    def _coefficients(self) -> Floats:
        design = self._system.design
        if design.textbook and not (self.model.is_least_squares and self._row_space.complete):
            return np.concatenate([np.zeros(design.first_weighted), self._all_weights])
        with np.errstate(all="ignore"):
            return in_units(self._system, self._refined[0].astype(np.longdouble)).astype(np.float64) + 0.0

    def _by_term(self, values: Floats) -> dict[str, float]:
        """From a value for every column, leaving out the constant."""
        first = self._system.design.first_weighted
        pairs = list(zip(self.terms, values[first:][self._system.basis.in_use()].tolist(), strict=True))
        return dict(pairs[1 - first :])
