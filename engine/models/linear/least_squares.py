"""Least squares: fit all that the data determines, and take the smallest weights along the rest.

Ridge is the same problem with one more unknown for each equation, its misfit over √λ. Solved that way it is slower
than in `ridge`, but keeps its digits when the terms are raw powers of very different sizes.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from engine import work
from engine.arrays import Floats, Ints
from engine.features.basis import EPSILON
from engine.features.design import Index, index_of
from engine.linalg import svd
from engine.models.linear.system import COARSEST, System
from engine.models.linear.triangular import inverse, lengths, reciprocal, times, triangle


@dataclass(frozen=True, eq=False)
class RowSpace:
    """What the data says about some fits' first few coefficients: `equations` · basis coefficients = `values`."""

    fits: Index
    equations: Floats
    values: Floats
    directions: Floats
    """A right inverse of the equations. Each of its columns gives predictions of length 1, orthogonal to the rest."""
    complete: bool
    """Whether there is sure to be only one solution."""

    @property
    def size(self) -> int:
        return int(self.directions.shape[1])


def row_spaces(system: System, sizes: Sequence[int]) -> Iterator[tuple[int, RowSpace]]:
    """Spans that cover every fit at every size, each with the place of its size."""
    weighted = slice(system.design.first_weighted, None)
    noise = (system.rounding * system.column_lengths)[:, weighted]
    alike: dict[bytes, list[int]] = {}
    for fit, varies in enumerate(lengths(system.columns) > noise):
        alike.setdefault(varies.tobytes(), []).append(fit)
    for pattern, fits in alike.items():
        yield from _spaces_alike(system, sizes, np.array(fits), np.flatnonzero(np.frombuffer(pattern, np.bool_)), noise)


def _spaces_alike(
    system: System, sizes: Sequence[int], fits: Ints, live: Ints, noise: Floats
) -> Iterator[tuple[int, RowSpace]]:
    """For fits with the same columns that are not constant. One inverse serves every size that it proves sound for."""
    chosen, kept = index_of(fits), index_of(live)
    columns, target = system.columns[chosen][..., kept], system.target[chosen]
    if len(live) and live[-1] >= len(live):
        factor = triangle(np.concatenate([columns, target[..., None]], axis=-1))
        columns, target = factor[..., :-1], factor[..., -1]
    counts = live.searchsorted(sizes).tolist()
    square = max((count for count in counts if count <= columns.shape[1]), default=0)
    factor = columns[:, :square, :square]
    with np.errstate(over="ignore", invalid="ignore"):
        inverted = inverse(factor)
        # While this stays below 1, no change within the columns' rounding can make them dependent.
        risk = np.square(inverted * noise[chosen][:, live[:square], None]).sum(axis=1).cumsum(axis=1)
    sound_columns = ((risk < 1) & (factor.diagonal(axis1=1, axis2=2) != 0)).cumprod(axis=1).sum(axis=1)
    sound_for_all = sound_columns.min()

    for place, (size, count) in enumerate(zip(sizes, counts, strict=True)):
        sound: Index = slice(None)
        if count > sound_for_all:
            work.checkpoint()
            sound, rest = np.flatnonzero(sound_columns >= count), np.flatnonzero(sound_columns < count)
            parts = _by_svd(system, fits[rest], live[:count], columns[rest, :count, :count], target[rest, :count])
            yield place, _spread(fits[rest], size, live[:count], *parts)
            if not len(sound):
                continue
        parts = factor[sound, :count, :count], target[sound, :count], inverted[sound, :count, :count]
        owners = chosen if count <= sound_for_all else fits[sound]
        yield place, RowSpace(owners, *parts, True) if count == size else _spread(owners, size, live[:count], *parts)


def _by_svd(system: System, fits: Ints, live: Ints, columns: Floats, target: Floats) -> tuple[Floats, Floats, Floats]:
    """A direction counts if it moves the predictions by more than rounding in the columns that it uses could."""
    places = np.ix_(fits, live + system.design.first_weighted)
    scale = system.column_lengths[places][:, None]
    left, singular, right = svd(columns / scale)
    counts = singular > lengths((right * system.rounding[places][:, None]).mT) + 16 * EPSILON * singular[:, :1]
    first = np.arange(len(fits))[:, None], np.argsort(~counts, kind="stable")[:, : counts.sum(axis=1).max()]
    singular, right = (singular * counts)[first][..., None], right[first]
    values = (times(left.mT, target) * counts)[first]
    return singular * right * scale, values, (reciprocal(singular) * right / scale).mT


def _spread(fits: Index, size: int, live: Ints, equations: Floats, values: Floats, directions: Floats) -> RowSpace:
    """With zeros for the constant columns."""
    wide = np.zeros((2, *values.shape, size))
    wide[0][..., live], wide[1][..., live] = equations, directions.mT
    return RowSpace(fits, wide[0], values, wide[1].mT, False)


def row_space(system: System, size: int) -> RowSpace:
    """For a single fit. It has as many values as the columns have rank."""
    ((_, space),) = row_spaces(system, [size])
    return space


def least_squares(system: System, sizes: Sequence[int], lam: float) -> Floats:
    """Basis coefficients of shape (fits, sizes, system.size)."""
    basis_coef = np.zeros((len(system.rows), len(sizes), system.size))
    for place, space in row_spaces(system, sizes):
        unique = space.complete and not lam
        solution = times(space.directions, space.values) if unique else _smallest_basis_coef(system, space, lam)
        basis_coef[space.fits, place, : space.size] = solution
    return basis_coef


def least_squares_weights(system: System, lam: float) -> Floats:
    """Of a single fit, at its own degree."""
    space = row_space(system, system.size)
    if space.complete and not lam:
        return np.asarray(system.weights(times(space.directions, space.values)[:, None])[0, 0])
    return np.asarray(_smallest_weights(system, space, lam)[0][0])


@np.errstate(over="ignore", invalid="ignore")
def _smallest_basis_coef(system: System, space: RowSpace, lam: float) -> Floats:
    """Those of the smallest weights, unless these are so ill conditioned that they would spoil the fit."""
    weights, reached = _smallest_weights(system, space, lam)
    solution = system.basis_coef(weights[:, None], space.fits)[:, 0]
    solution += times(space.directions, reached - times(space.equations, solution))
    plain = times(space.directions, reached)
    drift = times(system.columns[space.fits, :, : space.size], solution - plain)
    harmless = lengths(drift.T) <= 10 * COARSEST * lengths(space.values.T)
    return np.where(harmless[:, None], solution, plain)


@np.errstate(over="ignore", invalid="ignore")
def _smallest_weights(system: System, space: RowSpace, lam: float) -> tuple[Floats, Floats]:
    """The minimum-norm solution of the span's equations, and the values that it reaches."""
    fits, count = space.values.shape
    unknowns = system.in_weights(space.equations, space.fits).mT
    if lam:
        unknowns = np.hstack([unknowns, np.broadcast_to(np.sqrt(lam) * np.eye(count), (fits, count, count))])
    # Householder's method keeps the digits of small rows only if the large ones come first.
    order = np.arange(fits)[:, None], np.argsort(-lengths(unknowns.mT), kind="stable")
    orthogonal, factor = np.linalg.qr(unknowns[order])
    solution = np.empty(unknowns.shape[:2])
    solution[order] = times(orthogonal, times(inverse(factor).mT, space.values))
    reached = space.values - np.sqrt(lam) * solution[:, space.size :] if lam else space.values
    return solution[:, : space.size] * ~system.left_out[space.fits, : space.size], reached
