"""One training set's standardised terms, for designs so large that a triangular factor would cost most of the time.

Each way of solving them checks that it is accurate, and raises `IllConditioned` if not.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import copy
from typing import Any

import numpy as np

from engine import work
from engine.arrays import Bools, Floats
from engine.data.dataset import Data
from engine.features.basis import EPSILON, Basis
from engine.lazy import lazy
from engine.models.linear.lasso import LARGE, copies_in, lasso_on_terms
from engine.models.linear.system import COARSEST
from engine.models.linear.triangular import (
    SAFE_CONDITION,
    cholesky_solver,
    lengths,
    reciprocal,
    safe_cholesky,
    triangle,
)

SOLVES_PER_EIGH = 12
POWER_STEPS = 20
REFINEMENTS = 2
ROUNDING = 256 * EPSILON
CELLS_PER_CALL = 3 * 10**7
"""Bounds a kernel's work between chances to cancel."""
FLATTEST = 1e-9
"""The least curvature that iterations may meet, as a share of one term's."""


class IllConditioned(Exception):
    """Only the triangular factor can be trusted here."""


class Terms(ABC):
    """Z has a column for each of the design's terms, with mean 0 and SD 1, or all 0 where the term is constant."""

    means: Floats
    scales: Floats
    rotation_steps = 0
    """How many steps of conjugate gradients cost as much as `rotated` does."""

    def __init__(self, basis: Basis, data: Data) -> None:
        self.basis, self.rows, self.shift = basis, data.rows, data.y[0] + (data.y - data.y[0]).mean()
        self.target = data.y - self.shift

    @abstractmethod
    def fitted(self, weights: Floats) -> Floats:
        """Z · weights"""

    @abstractmethod
    def slopes(self, residual: Floats) -> Floats:
        """Zᵀ · residual"""

    @abstractmethod
    def ridge(self, lams: Floats, target: Floats) -> Floats:
        """For a centred target: a row of weights for each λ, from the largest down. For 0, the smallest that fit."""

    @abstractmethod
    def squares(self, by_row: Floats) -> Floats:
        """About the diagonal of Zᵀ · diag(by_row) · Z."""

    @abstractmethod
    def lasso(self, lams: Floats, l1_ratio: float, target: Floats, by_row: Floats, near: Floats) -> Floats:
        """Likewise, for rows with these weights, and with a free intercept. The first answer may be `near`."""

    @abstractmethod
    def loose(self) -> Bools:
        """Once least squares is solved, with rows to spare: the terms whose weights the data does not fix."""

    @abstractmethod
    def rotated(self, lam: float) -> tuple["Terms", Callable[[Floats], Floats]]:
        """Terms that suit iterations at this λ or more, and the way from their weights to the smallest here."""

    @lazy
    def steepest(self) -> float:
        """The largest eigenvalue of ZᵀZ, nearly."""
        direction, size = self._arbitrary(), 0.0
        for _ in range(POWER_STEPS):
            direction = self.slopes(self.fitted(direction))
            direction /= (size := float(np.linalg.norm(direction))) or 1
        return size

    def basis_coef(self, points: Floats) -> Floats:
        """From rows that hold the mean prediction and then the weights."""
        scaled = points[:, 1:] * self.scales
        return np.column_stack([points[:, 0] - scaled @ self.means, scaled])

    def _arbitrary(self) -> Floats:
        return np.random.default_rng(0).normal(size=len(self.scales)) * (self.scales > 0)


def _standardise(columns: Floats) -> tuple[Floats, Floats]:
    """In place, given as (terms, rows). Returns the means, and 1 over the SDs."""
    means = columns.mean(axis=1)
    columns -= means[:, None]
    spreads = lengths(columns.T) / np.sqrt(columns.shape[1])
    varies = spreads > 64 * EPSILON * np.abs(means)
    if (varies & (spreads < COARSEST * np.abs(means))).any():
        raise IllConditioned  # Whether it varies depends on how the inputs were rounded.
    scales = reciprocal(spreads * varies)
    columns *= scales[:, None]
    return means, scales


class DenseTerms(Terms):
    """Solved from the smaller of the two Gram matrices: that of the terms or, when it `_is_wide`, of the rows."""

    def __init__(self, basis: Basis, data: Data) -> None:
        super().__init__(basis, data)
        self._terms = basis.expand(data.X[None])[0, 1:]
        self.means, self.scales = _standardise(self._terms)
        self._is_wide = np.count_nonzero(self.scales) >= self.rows
        self._side = self._terms.T if self._is_wide else self._terms
        self.rotation_steps = 3 * len(self._side) ** 2 // (16 * self._side.shape[1]) + len(self._side) // 16
        self._loose = np.zeros(len(self.scales), dtype=np.bool_)

    def fitted(self, weights: Floats) -> Floats:
        return weights @ self._terms

    def slopes(self, residual: Floats) -> Floats:
        return self._terms @ residual

    def squares(self, by_row: Floats) -> Floats:
        return np.asarray(np.einsum("ij,ij,j->i", self._terms, self._terms, by_row))

    def ridge(self, lams: Floats, target: Floats) -> Floats:
        terms, is_wide = self._terms, self._is_wide
        if is_wide and len(lams) == 1 and (weights := self._by_refinement(float(lams[0]), target)) is not None:
            return weights[None]
        gram, pulls = self._side @ self._side.T, target if is_wide else terms @ target
        if len(lams) <= SOLVES_PER_EIGH and self._is_safe(gram, lams[-1]):
            found = damped_solutions(gram, pulls, lams)
        else:
            values, vectors = self._spectrum(gram, lams[-1])
            found = (pulls @ vectors / (values + lams[:, None])) @ vectors.T
            # A step from the residuals wins back the digits that squaring the terms lost.
            rough = np.flatnonzero(values.min(initial=np.inf) + lams < 1e-4 * values.max(initial=0))
            for _ in range(REFINEMENTS if len(rough) else 0):
                residuals = target - (found[rough] @ terms.T if is_wide else found[rough]) @ terms
                left = (residuals if is_wide else residuals @ terms.T) - lams[rough, None] * found[rough]
                found[rough] += (left @ vectors / (values + lams[rough, None])) @ vectors.T
        return np.asarray(found @ terms.T if is_wide else found * (self.scales > 0))

    def _is_safe(self, gram: Floats, lam: float) -> bool:
        if lam * SAFE_CONDITION**2 > gram.diagonal().max():
            return True
        return bool(gram.diagonal().all()) and safe_cholesky(gram + lam * np.eye(len(gram))) is not None

    def _spectrum(self, gram: Floats, lam: float) -> tuple[Floats, Floats]:
        """Eigenvalues and vectors. Those too weak to trust at this λ must prove to be nothing, and are left out."""
        values, vectors = np.linalg.eigh(gram)
        is_weak = values + lam <= 1e-10 * values[-1]
        if (lengths(self._side.T @ vectors[:, is_weak]) > 1e-12 * np.sqrt(values[-1])).any():
            raise IllConditioned
        if not self._is_wide:
            self._loose = (lengths(vectors[:, is_weak].T) > 1e-3) & (self.scales > 0)
        is_kept = ~is_weak & (values > 0)
        return values[is_kept], vectors[:, is_kept]

    def rotated(self, lam: float) -> tuple[Terms, Callable[[Floats], Floats]]:
        values, vectors = self._spectrum(self._side @ self._side.T, lam)
        other = copy(self)
        other._terms = (vectors * np.sqrt(values)).T if self._is_wide else vectors.T @ self._terms
        other.scales = np.ones(len(values))
        if self._is_wide:
            return other, lambda weights: self._terms @ (vectors @ (weights / np.sqrt(values)))
        return other, lambda weights: vectors @ weights * (self.scales > 0)

    def _by_refinement(self, lam: float, target: Floats) -> Floats | None:
        """The dual problem. A Gram matrix in float32 takes half the time, and steps in float64 remove its error."""
        rough = self._terms.astype(np.float32)
        gram = (rough.T @ rough).astype(np.float64)
        gram += gram.trace() / self.rows**2
        np.einsum("ii->i", gram)[:] += lam
        try:
            solve = cholesky_solver(gram)
        except np.linalg.LinAlgError:
            return None
        duals, weights, left = np.zeros(self.rows), np.zeros(len(self.scales)), np.linalg.norm(target)
        residual, enough = target, 1e-13 * left
        while left > enough:
            duals += solve(residual)
            weights = self.slopes(duals)
            residual = target - self.fitted(weights) - lam * duals
            residual -= residual.mean()
            before, left = left, np.linalg.norm(residual)
            if not left <= max(before / 30, enough):
                return None
        return weights

    def lasso(self, lams: Floats, l1_ratio: float, target: Floats, by_row: Floats, near: Floats) -> Floats:
        terms = self._terms
        if np.ptp(by_row) or by_row[0] != 1:
            shares, roots = by_row / by_row.sum(), np.sqrt(by_row)
            terms, target = (terms - (terms @ shares)[:, None]) * roots, (target - target @ shares) * roots
        else:
            target = target - target.mean()
        # A triangle shortens every step, but costs more than one large fit does.
        size, columns = len(terms), terms.T
        if size == self.rows or (size < self.rows and (len(lams) > 1 or size < LARGE)):
            factor = triangle(np.vstack([terms, target]).T)[:size]
            columns, target = factor[:, :-1], factor[:, -1]
        rounding, degrees = np.full((1, size), ROUNDING), self.basis.design.degrees[1:]
        return np.asarray(lasso_on_terms(columns[None], target[None], rounding, degrees, l1_ratio, lams, near)[0])

    def loose(self) -> Bools:
        return self._loose


def damped_solutions(gram: Floats, target: Floats, lams: Floats) -> Floats:
    """A row (gram + λI)⁻¹ · target for each λ."""
    if len(lams) > SOLVES_PER_EIGH:
        values, vectors = np.linalg.eigh(gram)
        return np.asarray((target @ vectors / (values.clip(0) + lams[:, None])) @ vectors.T)
    solutions, diagonal = np.empty((len(lams), len(target))), gram.diagonal().copy()
    for solution, lam in zip(solutions, lams, strict=True):
        work.checkpoint()
        np.fill_diagonal(gram, diagonal + lam)
        solution[:] = np.linalg.solve(gram, target)
    return solutions


class SparseTerms(Terms):
    """Mostly indicators, solved by iterating until only rounding is left."""

    def __init__(self, basis: Basis, data: Data) -> None:
        from engine.models.linear import sparse_kernels

        super().__init__(basis, data)
        self._kernels, design = sparse_kernels, basis.design
        dense = basis.dense().expand(data.X[None])[0, 1:]
        self.means, self.scales = np.empty((2, design.width - 1))
        self._slots = np.empty(design.width - 1, dtype=np.int64)
        own = design.dense_columns[1:] - 1
        self.means[own], self.scales[own], self._slots[own] = *_standardise(dense), np.arange(len(dense))
        bounds = np.cumsum([len(dense), *(levels + 1 for _, levels in design.categories)])
        slots, in_use = np.empty((len(bounds) - 1, data.rows), dtype=np.uint16), basis.in_use()
        scales, frequencies = np.zeros((2, bounds[-1]))
        for (place, columns, (shares,)), start, row in zip(basis.categories(), bounds, slots, strict=False):
            codes, terms = basis.known_codes(data.X[None], place, shares[None])[0], np.arange(design.width)[columns] - 1
            row[:], self._slots[terms] = start + codes, start + np.arange(1, len(shares))
            self.means[terms] = shares[1:] * in_use[terms]
            variances = self.means[terms] * (1 - shares[1:]) * np.mean(codes < len(shares))
            self.scales[terms] = scales[self._slots[terms]] = reciprocal(np.sqrt(variances))
            frequencies[start : start + len(shares)] = shares
        self._table = sparse_kernels.Table(dense, slots, bounds, scales, frequencies, np.empty_like(scales))

    def fitted(self, weights: Floats) -> Floats:
        by_slot, fitted = np.zeros_like(self._table.scales), np.empty(self.rows)
        by_slot[self._slots] = weights
        self._kernels.forward(self._table, by_slot, fitted)
        return fitted

    def slopes(self, residual: Floats) -> Floats:
        by_slot = np.empty_like(self._table.scales)
        self._kernels.backward(self._table, residual, by_slot)
        return by_slot[self._slots]

    def squares(self, by_row: Floats) -> Floats:
        table = self._table
        sums = sum(np.bincount(slots, by_row, len(table.scales)) for slots in table.slots) * table.scales**2
        sums[: len(table.dense)] = np.square(table.dense) @ by_row
        return np.asarray(sums[self._slots])

    def ridge(self, lams: Floats, target: Floats) -> Floats:
        """Every step stays within the span of the rows, which is what makes least squares take the smallest weights."""
        size = np.abs(target).max() or 1
        by_slot, by_row = np.zeros((3, len(self._table.scales))), np.array([target / size] * 2)
        weights, squared = np.empty((len(lams), len(self._slots))), by_row[0] @ by_row[0]

        def solve(lam: float) -> None:
            sums = np.array([squared, np.inf, 0, 0])

            def advance(steps: int) -> bool:
                is_solved = self._kernels.conjugate_gradients(self._table, lam, by_slot, by_row, sums, steps)
                if not sums[2] * self.rows * FLATTEST < 1:
                    raise IllConditioned
                return bool(is_solved)

            self._iterate(advance)

        for found, lam in zip(weights, lams.tolist(), strict=True):
            solve(lam)
            found[:] = by_slot[0, self._slots] * size
        return weights

    def lasso(self, lams: Floats, l1_ratio: float, target: Floats, by_row: Floats, near: Floats) -> Floats:
        by_slot, rows = (
            np.zeros((4, len(self._table.scales))),
            np.array([target, by_row, by_row / by_row.sum(), target]),
        )
        weights, by_slot[0, self._slots] = np.empty((len(lams), len(self._slots))), near
        noise, steepest = (
            64 * EPSILON * np.sqrt(self.rows) * np.linalg.norm(target * by_row),
            self.steepest * by_row.max(),
        )

        table = self._without_copies if l1_ratio == 1 else self._table

        def solve(l1: float, l2: float) -> None:
            stride, slack, pace = 1 / (1.05 * steepest + l2 or 1), 1e-10 * l1 + noise, np.zeros(1)
            arguments = table, l1, l2, stride, slack, by_slot, rows, pace
            self._iterate(lambda steps: self._kernels.proximal_gradients(*arguments, steps))

        for found, lam in zip(weights, lams.tolist(), strict=True):
            solve(lam * l1_ratio, lam * (1 - l1_ratio))
            found[:] = by_slot[0, self._slots]
        return weights

    @lazy
    def _without_copies(self) -> Any:
        """Iterations share a weight equally among copies of a term, so those of a higher degree are taken out."""
        dense, degrees = self._table.dense.copy(), self.basis.design.dense.degrees[1:]
        for _, group, portions in copies_in(dense.T[None], np.full((1, len(dense)), ROUNDING), degrees):
            dense[group[portions == 0]] = 0
        return self._table._replace(dense=dense)

    def rotated(self, lam: float) -> tuple[Terms, Callable[[Floats], Floats]]:
        if lam or not (len(self.scales) >= self.rows or self.loose().any()):
            return self, lambda weights: weights
        return self, lambda weights: self.ridge(np.zeros(1), self.fitted(weights))[0]

    def _iterate(self, advance: Callable[[int], bool]) -> None:
        """For about as long as the factor would take."""
        width, cells = len(self._slots), self._table.dense.size + self._table.slots.size + len(self._slots)
        steps = min(1 + CELLS_PER_CALL // cells, 500)
        for _ in range(1 + width**2 * (width + self.rows // 4) // (2 * cells * steps)):
            work.checkpoint()
            if advance(steps):
                return
        raise IllConditioned

    def loose(self) -> Bools:
        """Any weights that the data fixes are found again from their own predictions."""
        weights = self._arbitrary()
        return np.asarray(np.abs(self.ridge(np.zeros(1), self.fitted(weights))[0] - weights) > 1e-6)
