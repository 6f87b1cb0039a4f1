"""One pass through the training rows, after which no solver needs them."""

from collections.abc import Iterator, Sequence
from functools import partial, reduce
from typing import TypeVar

import numpy as np

from engine import work
from engine.arrays import Bools, Floats, Ints, rows_of
from engine.data.dataset import Data
from engine.features.basis import Basis, stand_ins
from engine.features.design import Design
from engine.features.random import basis_type
from engine.machine import require_memory
from engine.messages import format_rounded
from engine.models.linear.system import System
from engine.models.linear.triangular import SAFE_CONDITION, merged, safe_cholesky, triangle

SMALL_CELLS = 2**15
"""Up to this many rows × columns, the calls cost more than the arithmetic, so fits are stacked."""
BLOCK_CELLS = 2**17
TASK_CELLS = 2**22

Rows = TypeVar("Rows", Floats, Ints)


def is_small(design: Design, rows: int) -> bool:
    return rows * design.width <= SMALL_CELLS


def require_room(width: int, rows: int) -> None:
    """For so many rows of terms."""
    remedy = "Use a lower --degree, or fewer --terms, --features or --rows."
    require_memory(8 * width * rows, f"Fitting about {format_rounded(width)} terms", remedy)


def blocks(rows: Rows, width: int, cells: int = BLOCK_CELLS, fewest: int = 256) -> Iterator[Rows]:
    """Consecutive pieces of about equal size, which hold at most about that many cells when that wide."""
    pieces = -(-len(rows) // max(cells // width, fewest))
    for piece in range(pieces):
        work.checkpoint()
        yield rows[len(rows) * piece // pieces : len(rows) * (piece + 1) // pieces]


def padded(row_sets: Sequence[Ints]) -> tuple[Ints, Bools]:
    """The sets as one rectangle, filled out with repeats of their own rows, and which places are real."""
    counts = np.array([len(rows) for rows in row_sets])[:, None]
    places = np.arange(max(counts.max(), 2))
    starts = counts.cumsum()[:, None] - counts
    return np.concatenate([*row_sets, [0]])[starts + places % np.maximum(counts, 1)], places < counts


def basis_of(design: Design, X: Floats, gaps: Bools) -> Basis:
    return basis_type(design).learned(design, X[None], *stand_ins(design, X, [slice(None)], gaps))


def system_of(design: Design, data: Data, gaps: Bools) -> System:
    """Of one fit to all of the rows."""
    if is_small(design, data.rows):
        return stacked_system(design, data, [np.arange(data.rows)], gaps)
    basis = basis_of(design, data.X, gaps)
    shift = data.y.mean(keepdims=True)
    (factor,) = factors_of(basis, shift, data, [np.arange(data.rows)])
    return System(basis, factor[None], np.array([data.rows]), shift)


def stacked_system(design: Design, data: Data, row_sets: Sequence[Ints], gaps: Bools) -> System:
    """Of a fit to each set of rows."""
    rows, real = padded(row_sets)
    X, y, counts = rows_of(data.X, rows), data.y[rows], real.sum(axis=1)
    basis = basis_type(design).learned(design, X, *stand_ins(design, data.X, row_sets, gaps))
    shift = np.sort(y)[:, y.shape[1] // 2]
    columns = basis.expand(X, y - shift[:, None])
    columns *= real[:, None]
    return System(basis, triangle(columns.mT), counts, shift)


def factors_of(basis: Basis, shift: Floats, data: Data, row_sets: Sequence[Ints], report: bool = False) -> list[Floats]:
    """For each set of rows, the factor of [columns, y − shift]. How the work is cut does not depend on the CPUs."""
    width = basis.design.width + 1
    parts = partial(blocks, width=width, cells=TASK_CELLS, fewest=8 * width)
    longest = max(row_sets, key=len)
    is_long = not basis.design.is_sparse and len(list(parts(longest))) >= 4
    threads = work.jobs() if is_long else min(work.jobs(), len(row_sets))
    working = 4 * width if basis.design.is_sparse else min(3 * len(longest), 9 * width)
    require_room(width, threads * working + 2 * len(row_sets) * min(len(longest), width))

    def columns(rows: Ints, fewest: int) -> Iterator[Floats]:
        for block in blocks(rows, width, 2 * BLOCK_CELLS, fewest):
            yield basis.expand(rows_of(data.X, block)[None], data.y[block] - shift)[0]

    def by_cholesky(rows: Ints) -> Floats | None:
        if basis.design.is_sparse and len(rows):
            return sparse_factor(basis, rows_of(data.X, rows), data.y[rows] - shift, np.ones(len(rows)))
        if len(rows) < 4 * width:
            return None
        grams = work.parallel_map(lambda part: _gram(columns(part, 1024), width), parts(rows))
        return safe_cholesky(reduce(np.add, grams))

    def factor_of(rows: Ints) -> Floats:
        if (factor := by_cholesky(rows)) is not None:
            return factor
        factors = work.parallel_map(lambda part: _by_qr(columns(part, 4 * width), width), parts(rows))
        return reduce(merged, factors, next(factors, np.empty((0, width))))

    found = []
    # Long sets share the CPUs among their parts, and short ones among themselves.
    for factor in (map if is_long else work.parallel_map)(factor_of, row_sets):
        found.append(factor)
        work.checkpoint(len(found) / len(row_sets) if report else None)
    return found


def sparse_factor(basis: Basis, X: Floats, y: Floats, weights: Floats) -> Floats | None:
    """Of [columns, y], from counts of levels. None unless each direction is well determined, or nothing at all."""
    width, dense = basis.design.width + 1, basis.dense()
    pieces = list(blocks(np.arange(len(y)), dense.design.width, TASK_CELLS, width**2 // 8))
    gram = sum((basis.gram(X[rows], y[rows], weights[rows]) for rows in pieces), np.zeros((width, width)))
    if (factor := safe_cholesky(gram)) is not None:
        return factor
    used = np.flatnonzero(gram.diagonal())
    scale = np.sqrt(gram.diagonal()[used])
    values, vectors = np.linalg.eigh(gram[np.ix_(used, used)] / scale / scale[:, None])
    is_weak = values < SAFE_CONDITION**-2
    if values[is_weak].max(initial=0) > 1e-12:
        return None
    weak, factor = np.zeros((is_weak.sum(), width)), np.zeros(((~is_weak).sum(), width))
    weak[:, used], factor[:, used] = vectors.T[is_weak] / scale, (vectors * scale[:, None]).T[~is_weak]
    left = np.zeros(len(weak))
    for rows in blocks(np.arange(len(y)), dense.design.width + len(weak), TASK_CELLS):
        moved = basis.sparse_product(weak[None, :, :-1], X[None, rows], dense.expand(X[None, rows]))[0]
        left += np.square(moved + weak[:, -1:] * y[rows]) @ weights[rows]
    return None if left.max(initial=0) > 1e-23 else merged(factor * np.sqrt(values[~is_weak, None]))


def factor_of_columns(columns: Floats, weights: Floats) -> Floats:
    """For columns that are held in full, as (columns, rows), with a weight for each row."""
    width = len(columns)
    if len(weights) >= 4 * width and (factor := safe_cholesky(gram_of(columns, weights))) is not None:
        return factor
    return _by_qr(_weighted(columns, weights, 4 * width), width)


def gram_of(columns: Floats, weights: Floats) -> Floats:
    return _gram(_weighted(columns, weights, 1024), len(columns))


def _weighted(columns: Floats, weights: Floats, fewest: int) -> Iterator[Floats]:
    size = max(2 * BLOCK_CELLS // (len(columns) + 1), fewest)
    for start in range(0, len(weights), size):
        work.checkpoint()
        yield columns[:, start : start + size] * np.sqrt(weights[start : start + size])


def _gram(pieces: Iterator[Floats], width: int) -> Floats:
    gram = np.zeros((width, width))
    for columns in pieces:
        gram += columns @ columns.T
    return gram


def _by_qr(pieces: Iterator[Floats], width: int) -> Floats:
    factor = np.empty((0, width))
    for columns in pieces:
        factor = triangle(np.hstack([factor.T, columns]).T)
    return factor
