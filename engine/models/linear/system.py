"""A stack of least-squares problems, in the two sets of coordinates that the solvers need.

*Basis coefficients* multiply the columns of the basis, which are well conditioned, and make every prediction.
*Weights* multiply the terms that the objective penalises: standardised monomials, or raw ones under `textbook`.
"""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.features import polynomials as newton
from engine.features.basis import EPSILON, Basis
from engine.features.design import Design, Index
from engine.lazy import lazy
from engine.messages import InputError
from engine.models.linear.triangular import inverse, lengths, reciprocal, times, triangle

COARSEST = 1e-6
"""However large a feature's offset, it is trusted to this share of its spread."""


@dataclass(frozen=True, eq=False)
class System:
    """Every array has the fits along its first axis."""

    basis: Basis
    factor: Floats
    """Triangular factor of [columns, y − shift]."""
    rows: Ints
    shift: Floats

    @property
    def design(self) -> Design:
        return self.basis.design

    @property
    def size(self) -> int:
        return self.design.width - self.design.first_weighted

    def with_factor(self, factor: Floats) -> "System":
        """For a single fit whose rows have other weights or targets. Its terms stay standardised as they were."""
        system = System(self.basis, factor[None], self.rows, np.zeros(1))
        vars(system).update(_unscaled=self._unscaled, _scales=self._scales, _conversion=self._conversion)
        return system

    def fitted_by(self, basis_coef: Floats) -> "System":
        """For a single fit: the same rows, with the predictions of these coefficients as their targets."""
        columns = self.factor[0, :, :-1]
        return self.with_factor(np.column_stack([columns, columns @ basis_coef]))

    @lazy
    def _reduced(self) -> Floats:
        if self.design.centred:
            return self.factor[:, 1:, 1:]  # Projecting out the constant is centring.
        unshifted = self.factor.copy()
        unshifted[..., -1] += self.shift[:, None] * self.factor[..., 0]
        return unshifted if self.design.intercept else triangle(unshifted[..., 1:])

    @property
    def columns(self) -> Floats:
        """Triangular, with ‖columns · basis coefficients − target‖² the sum of squared errors."""
        return self._reduced[..., :-1]

    @property
    def target(self) -> Floats:
        return self._reduced[..., -1]

    @lazy
    def terms(self) -> Floats:
        """Triangular, with ‖terms · weights − target‖² the sum of squared errors."""
        return self.in_weights(self.columns)

    def leading(self, size: int) -> tuple[Floats, Floats]:
        """`terms` and `target` of a lower degree, without the rows that no weight can affect."""
        return self.terms[:, :size, :size], self.target[:, :size]

    @lazy
    def column_lengths(self) -> Floats:
        return lengths(self.factor[..., :-1])

    @lazy
    def rounding(self) -> Floats:
        """Each column's relative uncertainty. A number far from zero has spent digits on its offset."""
        design, basis = self.design, self.basis
        if not (design.numbers and design.degree):
            return np.full(self.column_lengths.shape, 64 * EPSILON)
        numbers, powers = design.powers
        spreads = self.column_lengths[:, design.first_powers] / self.column_lengths[:, :1]
        offsets = np.abs(basis.nodes[:, 0] * basis.gains[:, 0]) * reciprocal(spreads)
        steepness = np.square(powers if design.basis == "poly" else powers * design.degree)
        return np.asarray(np.minimum(EPSILON * (64 + 4 * ((1 + offsets)[:, numbers] * steepness).sum(-1)), COARSEST))

    @lazy
    def _unscaled(self) -> Floats | None:
        """From the weights of unstandardised terms to basis coefficients. None where those are the same."""
        design, nodes, gains = self.design, self.basis.nodes, self.basis.gains
        if design.basis != "poly" or design.degree < (1 if design.textbook else 2):
            return None
        if design.textbook:
            with np.errstate(over="ignore", invalid="ignore"):
                matrix = newton.from_monomials(design, nodes, gains)
            if not np.abs(matrix).max() < 1e140:
                raise InputError("The raw powers that --textbook uses overflow. Lower --degree, or use larger units.")
            return matrix
        unit, first = gains[:, :1], design.first_powers
        means = self.factor[:, 0, first] / self.factor[:, 0, :1] * design.intercept
        # A mean that is zero but for rounding would pass off a term that is zero as a copy of another.
        means *= np.abs(self.factor[:, 0, first]) > self.rounding[:, first] * self.column_lengths[:, first]
        return newton.from_monomials(design, (nodes - nodes[:, :1]) * unit - means[:, None], gains * reciprocal(unit))

    @lazy
    def _scales(self) -> Floats:
        """What standardises each term: 1 over its SD, or 0 to leave out a constant."""
        terms, bounds = self.factor[..., :-1], self.column_lengths
        if not self.design.is_standardised:
            return np.ones_like(bounds)[:, self.design.first_weighted :]
        if self._unscaled is not None:
            terms, bounds = terms @ self._unscaled, times(np.abs(self._unscaled).mT, bounds)
        noise, spreads = self.rounding * bounds, lengths(terms[:, 1:])
        if not self.design.intercept:
            # Nothing else supplies a constant then, so it stays, scaled by its size.
            spreads = np.where(spreads > noise, spreads, lengths(terms))
        return np.asarray(np.sqrt(self.rows)[:, None] * reciprocal(spreads * (spreads > noise)))[:, 1:]

    @property
    def left_out(self) -> Bools:
        return np.asarray(self._scales == 0)

    @lazy
    def _conversion(self) -> Floats | None:
        first = self.design.first_weighted
        return None if self._unscaled is None else self._unscaled[:, first:, first:] * self._scales[:, None]

    def in_weights(self, matrices: Floats, fits: Index = slice(None)) -> Floats:
        """Matrices that act on the first few basis coefficients, as matrices that act on the weights."""
        size = matrices.shape[-1]
        if self._conversion is None:
            return matrices * self._scales[fits, None, :size]
        return matrices @ self._conversion[fits, :size, :size]

    def basis_coef(self, weights: Floats, fits: Index = slice(None)) -> Floats:
        """For weights of shape (fits, models, size)."""
        size = weights.shape[-1]
        if self._conversion is None:
            return weights * self._scales[fits, None, :size]
        return weights @ self._conversion[fits, :size, :size].mT

    def weights(self, basis_coef: Floats) -> Floats:
        """The inverse of `basis_coef`."""
        if self._conversion is None:
            return basis_coef * reciprocal(self._scales)[:, None]
        return basis_coef @ inverse(self._conversion).mT

    def squared_errors(self, basis_coef: Floats, factor: Floats | None = None) -> Floats:
        """For a single fit's sets of coefficients: summed over its own rows, or over others that have this factor."""
        factor = self.factor[0] if factor is None else factor
        shifted = basis_coef - self.shift * np.eye(1, self.design.width)
        with np.errstate(over="ignore", invalid="ignore"):
            return lengths(factor[:, :-1] @ shifted.T - factor[:, -1:]) ** 2

    def over_columns(self, directions: Floats) -> Floats:
        """A single fit's directions as rows over all the columns, after one of length 1 for a free intercept."""
        rows = self.with_constant(directions.mT, shifted=False)[0]
        if not self.design.centred:
            return np.asarray(rows)
        return np.vstack([np.eye(1, self.design.width) / np.abs(self.factor[0, 0, 0]), rows])

    def with_constant(self, basis_coef: Floats, shifted: bool = True) -> Floats:
        """Basis coefficients for every column. A free intercept makes the residuals sum to zero."""
        if not self.design.first_weighted:
            return basis_coef
        constant = np.zeros(basis_coef.shape[:-1])
        if self.design.intercept:
            means = self.factor[:, 0, 1:] / self.factor[:, 0, :1]
            constant = shifted * (self.shift[:, None] + means[:, -1:]) - times(basis_coef, means[:, :-1])
        return np.concatenate([constant[..., None], basis_coef], axis=-1)
