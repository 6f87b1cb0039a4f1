"""Polynomials in Newton's form: p₀ = 1 and pₖ₊₁ = pₖ · (x − nodeₖ) · gainₖ.

They span what the monomials span, but with nodes taken from the data in Leja's order they stay well conditioned at any
degree, whatever the offset or the outliers. A feature with k distinct values has pₖ exactly zero.

Nodes and gains have shape (fits, degree, numbers), and values (fits, numbers, rows).
"""

from functools import lru_cache
from itertools import groupby

import numpy as np

from engine.arrays import Floats, Ints
from engine.compensated import two_product, two_sum
from engine.features.design import Design, Index, Term, index_of

TINY = 1e-300
"""Differences below this count as none: their reciprocals would overflow."""


def leja_nodes(x: Floats, first: Floats, degree: int) -> tuple[Floats, Floats]:
    """Each next node is where the last polynomial is largest, and the gain makes it about 1 there."""
    fits, numbers, rows = x.shape
    x = x.reshape(-1, rows)
    each = np.arange(len(x))
    nodes, peaks = np.empty((2, degree, len(x)))
    node, polynomial = first.ravel(), np.ones_like(x)
    for k in range(degree):
        nodes[k] = node
        polynomial *= np.abs(x - node[:, None])
        farthest = polynomial.argmax(axis=1)
        node, peaks[k] = x[each, farthest], polynomial[each, farthest]
        polynomial /= np.maximum(peaks[k, :, None], TINY)
    if (spent := peaks <= TINY).any():
        # Where the values have run out any gain will do, if it suits the feature's units.
        size = np.maximum(peaks[0], np.abs(nodes[0]) * spent[0])
        peaks = np.where(spent, np.where(size > TINY, size, 1), peaks)
    # Powers of two add no rounding of their own.
    halvings = np.rint(np.log2(peaks).cumsum(axis=0))
    halvings[1:] -= halvings[:-1].copy()
    shape = (degree, fits, numbers)
    return nodes.reshape(shape).swapaxes(0, 1), np.exp2(-halvings).reshape(shape).swapaxes(0, 1)


def fill_products(design: Design, x: Floats, nodes: Floats, gains: Floats, out: Floats) -> None:
    """Write every product of the numbers' polynomials into its column."""
    if design.degree == 1 and isinstance(design.first_powers, slice):
        line = np.subtract(x, nodes[:, 0, :, None], out=out[:, design.first_powers])
        line *= gains[:, 0, :, None]
        return
    factors = np.ascontiguousarray(x)[:, None] - nodes[..., None]
    factors *= gains[..., None]
    factors = factors.reshape(len(x), -1, x.shape[-1])
    out[:, design.first_powers] = factors[:, : x.shape[1]]
    for columns, parents, last_factors in _products(design):
        np.multiply(out[:, parents], factors[:, last_factors], out=out[:, columns])


@lru_cache(maxsize=64)
def _products(design: Design) -> list[tuple[Index, Index, Index]]:
    """Runs of columns, from degree 2 up, with the columns and the factors whose products they are.

    Each run is of neighbours, so that it is multiplied where it lies and nothing is copied.
    """
    column = {term: place for place, term in enumerate(design.terms)}
    rank = {place: rank for rank, place in enumerate(design.numbers)}

    def last_factor(place: int) -> int:
        factors = design.terms[place].factors
        return (factors.count(factors[0]) - 1) * len(rank) + rank[factors[0]]

    def run_of(place: int) -> tuple[int, int]:
        return design.degrees[place], last_factor(place) if design.interactions else 0

    steps = []
    for _, run in groupby(np.flatnonzero(design.degrees > 1).tolist(), run_of):
        places = list(run)
        parents = [column[Term(design.terms[place].factors[1:])] for place in places]
        steps.append((index_of(places), index_of(parents), index_of(sorted(set(map(last_factor, places))))))
    return steps


def from_monomials(design: Design, nodes: Floats, gains: Floats) -> Floats:
    """The matrices that turn weights of monomials into weights of these polynomials."""
    # Entry (fit, j, k, number) is the share of polynomial j in power k.
    table = np.zeros((len(nodes), design.degree + 1, design.degree + 1, nodes.shape[2]))
    table[:, 0, 0] = 1
    steps = np.divide(1, gains, out=np.zeros_like(gains), where=gains != 0)
    for k in range(design.degree):
        # x · pⱼ = nodeⱼ · pⱼ + pⱼ₊₁ / gainⱼ
        table[:, :-1, k + 1] = table[:, :-1, k] * nodes
        table[:, 1:, k + 1] += table[:, :-1, k] * steps
    return _across_features(design, table)


def in_monomials(design: Design, nodes: Floats, gains: Floats, values: Floats, rest: Floats | None = None) -> Floats:
    """A single fit's coefficients of these polynomials, as (columns, sets), as those of raw monomials.

    That cancels digits. Given the `rest` of the values, it carries twice as many.
    """
    numbers, powers = design.powers
    # Gains are powers of two, so scaling by them is exact. Working in units of the first keeps values in range.
    units = np.where(gains[0] != 0, gains[0], 1)
    reach = np.vstack([np.ones_like(units), (gains / units).cumprod(axis=0)])[powers, numbers].prod(axis=1)[:, None]
    values, rest, nodes = values * reach, None if rest is None else rest * reach, nodes * units
    for number, (columns, parents, power) in enumerate(_lowerings(design)):
        for k in reversed(range(design.degree)):
            source, target, node = columns[power > k], parents[power > k], -nodes[k, number]
            if rest is None:
                values[target] += node * values[source]
            else:
                moved, lost = two_product(values[source], node)
                values[target], left = two_sum(values[target], moved)
                rest[target] += node * rest[source] + lost + left
    halvings = ((np.frexp(units)[1] - 1)[numbers] * powers).sum(axis=1)
    return np.asarray(np.ldexp(values if rest is None else values + np.nan_to_num(rest), halvings[:, None]))


@lru_cache(maxsize=16)
def _lowerings(design: Design) -> list[Ints]:
    """For each number: the columns that have it, those with one power of it less, and its powers."""
    column = {term: place for place, term in enumerate(design.terms)}
    found: dict[int, list[tuple[int, int, int]]] = {place: [] for place in design.numbers}
    for own, (factors, _) in enumerate(design.terms):
        for place in found.keys() & factors:
            at = factors.index(place)
            found[place].append((own, column[Term(factors[:at] + factors[at + 1 :])], factors.count(place)))
    return [np.array(each).T for each in found.values()]


def _across_features(design: Design, table: Floats) -> Floats:
    """A product of polynomials converts factor by factor. Indicators stay as they are."""
    matrix = np.zeros((len(table), design.width, design.width))
    np.einsum("fii->fi", matrix)[:] = 1
    if design.numbers and design.degree:
        divisors, columns, lower = _divisors(design)
        numbers, powers = design.powers
        matrix[:, divisors, columns] = table[:, lower, powers[columns], numbers[columns]].prod(axis=-1)
    return matrix


@lru_cache(maxsize=16)
def _divisors(design: Design) -> tuple[Ints, Ints, Ints]:
    """Every pair of monomials of which the first divides the second, and the first's powers of the second's numbers."""
    numbers, powers = design.powers
    exponents = np.zeros((design.width, len(design.numbers)), dtype=np.int8)
    np.add.at(exponents, (np.arange(design.width)[:, None], numbers), powers)
    common = sum(np.minimum(exponents[:, n], p.astype(np.int8)) for n, p in zip(numbers.T, powers.T, strict=True))
    divisors, columns = np.nonzero((common == design.degrees[:, None]) & powers.any(axis=1))
    return divisors, columns, np.minimum(exponents[divisors[:, None], numbers[columns]], powers[columns])
