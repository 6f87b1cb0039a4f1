"""Random Fourier features: cosines along random directions through all the inputs.

The product of two rows' terms tends to the Gaussian kernel of their distance, so ridge on them tends to kernel ridge.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self

import numpy as np

from engine.arrays import Bools, Floats
from engine.features.basis import EPSILON, Basis
from engine.features.design import Design, Term, count_terms, design_of
from engine.features.missing import filled
from engine.features.polynomials import TINY

FARTHEST = 1e15
"""In standard deviations. A cosine of anything larger is only rounding, and one of infinity is NaN."""


@dataclass(frozen=True, eq=False, kw_only=True)
class RandomDesign(Design):
    count: int
    bandwidth: float
    """The kernel falls to 1/√e between rows whose features each differ by this many standard deviations."""
    seed: int

    @cached_property
    def line(self) -> Design:
        """Its columns are the inputs of the cosines."""
        return design_of(self.features, 1, "poly", False, True, False, self.indicated)

    @cached_property
    def numbers(self) -> list[int]:
        return []

    @cached_property
    def categories(self) -> list[tuple[int, int]]:
        return self.line.categories

    @property
    def is_standardised(self) -> bool:
        return False

    def _terms(self) -> Iterator[Term]:
        return (Term((), member) for member in range(self.count + 1))

    def _name(self, term: Term) -> str:
        return f"random{term.member}" if term.member else "1"

    @cached_property
    def angles(self) -> Floats:
        """A row for each term: its phase, then its frequency along each of the line's columns.

        They come from the generator's raw bits, which NumPy keeps the same in every version, so a model file needs
        only the seed. Every feature has a place for an indicator, so that no term depends on which have gaps.
        """
        fixed = 1 + count_terms(self.features, 1, False)
        bits = np.random.PCG64([self.seed, 21]).random_raw((self.count, fixed + len(self.features)))
        bits = bits[:, [*range(fixed), *(fixed + place for place in self.indicated)]]
        radii, turns = ((half + 0.5) / 2**32 for half in np.divmod(bits, 2**32))
        angles = np.sqrt(-2 * np.log(radii) / len(self.features)) * np.cos(2 * np.pi * turns) / self.bandwidth
        angles[:, 0] = 2 * np.pi * turns[:, 0]
        return np.asarray(angles)


random_design_of = lru_cache(maxsize=8)(RandomDesign)


@dataclass(frozen=True, eq=False)
class RandomBasis(Basis):
    """Its `nodes` are the numbers' means, and its `gains` 1 over their standard deviations."""

    design: RandomDesign

    @classmethod
    def learned(cls, design: Design, X: Floats, fills: Floats, frequencies: Floats) -> Self:
        """Repeated rows count each time, so fits on this basis are never padded into a stack."""
        assert isinstance(design, RandomDesign)
        x = filled(X, fills[:, None])[..., design.line.number_index]
        means, spans = x.mean(axis=1, keepdims=True), np.ptp(x, axis=1, keepdims=True)
        varies = spans > np.maximum(2 * EPSILON * np.abs(means), TINY)
        # Dividing by the span first keeps squares in range.
        spreads = spans * ((x - means) / np.where(varies, spans, 1)).std(axis=1, keepdims=True)
        return cls(design, fills, frequencies, means, varies / np.where(varies, spreads, 1))

    def expand(self, X: Floats, y: Floats | None = None) -> Floats:
        design = self.design
        line = Basis(design.line, self.fills, self.frequencies, self.nodes, self.gains)
        out = np.empty((len(X), design.width + (y is not None), X.shape[1]))
        terms = out[:, 1 : design.width]
        np.matmul(design.angles, line.expand(X.astype(np.float64)).clip(-FARTHEST, FARTHEST), out=terms)
        np.cos(terms, out=terms)
        terms *= np.sqrt(2 / design.count)
        out[:, 0] = 1
        if y is not None:
            out[:, -1] = y
        return out

    def in_use(self) -> Bools:
        return np.ones(self.design.width - self.design.first_weighted, dtype=np.bool_)


def basis_type(design: Design) -> type[Basis]:
    return RandomBasis if isinstance(design, RandomDesign) else Basis
