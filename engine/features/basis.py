"""From rows to the columns that the solvers see, for a stack of fits that each learned from their own rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from engine import work
from engine.arrays import Bools, Floats, Ints
from engine.features import polynomials as newton
from engine.features import splines as local
from engine.features.cycles import waves
from engine.features.design import Design, Index, index_of
from engine.features.missing import FEWEST_FOR_INDICATOR, filled, medians

EPSILON = float(np.finfo(np.float64).eps)
SKETCH = 256


@dataclass(frozen=True, eq=False)
class Basis:
    design: Design
    fills: Floats
    """(fits, features): what stands in for a missing number."""
    frequencies: Floats
    """(fits, levels of all categories): each level's share of the training rows."""
    nodes: Floats
    """(fits, nodes, numbers): see `newton`. For bumps and splines, the knots."""
    gains: Floats
    """The first takes a number's range to about 1, and is 0 for a number that is left out as constant.
    For bumps and splines, the second is the crowding of the knots."""

    @classmethod
    def learned(cls, design: Design, X: Floats, fills: Floats, frequencies: Floats) -> Self:
        """From X of shape (fits, rows, features). Repeating some of the rows changes nothing but rounding."""
        if design.basis == "poly" and X.shape[1] > 8 * SKETCH:
            X = _sketch(X)
        x = np.ascontiguousarray(filled(X, fills[:, None]).mT[:, design.number_index])
        low, high = x.min(axis=-1), x.max(axis=-1)
        varies = _varies(low, high)
        if design.basis == "poly":
            # Starting from a node at zero makes every term vanish at the origin.
            first = np.sort(x)[..., x.shape[-1] // 2] if design.intercept else np.zeros_like(low)
            nodes, gains = newton.leja_nodes(x, first, design.degree)
            return cls(design, fills, frequencies, nodes, gains * varies[:, None] if design.centred else gains)
        knots, crowding = local.knots_of(x, design.degree)
        gains = np.stack([varies / np.where(varies, high - low, 1), crowding], axis=1)
        return cls(design, fills, frequencies, knots.mT, gains)

    @classmethod
    def of_monomials(cls, design: Design, X: Floats, fills: Floats, frequencies: Floats) -> Self:
        """For one fit, from X of shape (rows, features): plain powers of the centred numbers."""
        x = filled(X, fills)[:, design.number_index]
        low, high = x.min(axis=0), x.max(axis=0)
        gains = np.ldexp(1.0 * _varies(low, high), -np.frexp(high - low)[1])
        nodes, gains = (np.tile(each, (1, design.degree, 1)) for each in (x.mean(axis=0), gains))
        return cls(design, fills, frequencies, nodes, gains)

    def dense(self) -> Self:
        return replace(self, design=self.design.dense)

    def only(self, fit: int) -> Self:
        one = slice(fit, fit + 1)
        return replace(
            self, fills=self.fills[one], frequencies=self.frequencies[one], nodes=self.nodes[one], gains=self.gains[one]
        )

    def expand(self, X: Floats, y: Floats | None = None) -> Floats:
        """(fits, rows, features) to (fits, columns, rows). Any y is added as a last column."""
        design = self.design
        out = (np.zeros if design.categories else np.empty)((len(X), design.width + (y is not None), X.shape[1]))
        out[:, 0] = 1
        if y is not None:
            out[:, -1] = y
        if design.degree and design.numbers:
            x = filled(X, self.fills[:, None]).mT[:, design.number_index]
            if design.basis == "poly":
                newton.fill_products(design, x, self.nodes, self.gains, out)
            else:
                self._fill_local(np.ascontiguousarray(x), out)
        for place, harmonics in design.cycles:
            out[:, design.starts[place] : design.starts[place] + 2 * harmonics] = waves(X[..., place], harmonics)
        if gappy := len(design.indicated) * bool(design.degree):
            first, is_used = design.starts[len(design.features)], self.frequencies[:, -2 * gappy + 1 :: 2, None] > 0
            out[:, first : first + gappy] = np.isnan(X).mT[:, list(design.indicated)] & is_used
        if len(design.categories) > gappy:
            self._fill_indicators(X, out)
        return out

    @cached_property
    def _level_table(self) -> tuple[Ints, Ints, Ints, Ints]:
        """The features that are categories, their numbers of levels, and where each one's start in the last array.

        That has each fit's column for each level: the constant's if it has no indicator, and -1 if it is unknown.
        """
        own = [each for each in self.categories() if each[0] < len(self.design.features)]
        places, counts = np.array([(place, frequencies.shape[1]) for place, _, frequencies in own]).T
        starts = counts.cumsum() - counts
        is_known = self.frequencies[:, : counts.sum()] > 0
        earlier = is_known.cumsum(axis=1) - is_known
        is_later = earlier > earlier[:, np.repeat(starts, counts)]
        columns = np.arange(counts.sum()) + np.repeat([each.start - 1 for _, each, _ in own] - starts, counts)
        table = np.where(is_known, columns * is_later, -1)
        return places, counts, starts, np.column_stack([table, np.full(len(table), -1)])

    def _fill_indicators(self, X: Floats, out: Floats) -> None:
        places, counts, starts, table = self._level_table
        codes, fits = X[..., places], np.arange(len(X))[:, None, None]
        slots = np.where((codes >= 0) & (codes < counts), codes + starts, -1).astype(np.int64)
        columns = table[fits, slots]
        out[fits, np.maximum(columns, 0), np.arange(X.shape[1])[:, None]] = 1
        if columns.min(initial=0) < 0:
            categories = self.categories()
            for category in np.flatnonzero(columns.min(axis=(0, 1)) < 0):
                (_, own, frequencies), (fit, rows) = categories[category], np.nonzero(columns[..., category] < 0)
                out[fit, own, rows] = (frequencies[:, 1:] * _has_indicator(frequencies))[fit]

    def known_codes(self, X: Floats, place: int, frequencies: Floats) -> Ints:
        """Each row's level, or one past the last if training never saw it."""
        levels, codes = frequencies.shape[1], self.design.level_codes(X, place)
        is_level = (codes >= 0) & (codes < levels)
        known = np.full((len(frequencies), levels + 1), levels)
        np.copyto(known[:, :-1], np.arange(levels), where=frequencies > 0)
        return known[np.arange(len(known))[:, None], np.where(is_level, codes, levels).astype(np.int64)]

    def sparse_product(self, basis_coef: Floats, X: Floats, dense: Floats) -> Floats:
        """`basis_coef @ expand(X)`, given the dense columns, by looking each level up."""
        total = dense.mT @ basis_coef[..., self.design.dense_columns].mT
        for place, columns, frequencies in self.categories():
            effects = np.zeros((len(X), frequencies.shape[1] + 1, basis_coef.shape[1]))
            effects[:, 1:-1] = basis_coef[..., columns].mT * _has_indicator(frequencies)[..., None]
            effects[:, -1:] = frequencies[:, None] @ effects[:, :-1]
            total += effects[np.arange(len(X))[:, None], self.known_codes(X, place, frequencies)]
        return total.mT

    def gram(self, X: Floats, y: Floats, weights: Floats) -> Floats:
        """Of a single fit's columns and then y, with a weight for each row, by counting levels."""
        width, dense = self.design.width + 1, self.dense().expand(X[None], y)[0]
        gram, own = np.zeros((width, width)), np.append(self.design.dense_columns, width - 1)
        weighted = dense * weights
        gram[np.ix_(own, own)] = weighted @ dense.T
        earlier: list[tuple[slice, Floats, Ints]] = []
        for place, columns, frequencies in self.categories():
            codes, slots = self.known_codes(X[None], place, frequencies)[0], frequencies.shape[1] + 1
            sums = _by_indicator(np.array([np.bincount(codes, column, slots) for column in weighted]), frequencies)
            gram[own, columns], gram[columns, own] = sums, sums.T
            earlier.append((columns, frequencies, codes))
            for others, their_frequencies, theirs in earlier:
                pairs = np.bincount(theirs * slots + codes, weights, (their_frequencies.shape[1] + 1) * slots)
                sums = _by_indicator(_by_indicator(pairs.reshape(-1, slots), frequencies).T, their_frequencies)
                gram[columns, others], gram[others, columns] = sums, sums.T
        return gram

    def in_use(self) -> Bools:
        """Which of the first fit's columns with weights are terms: not so its first level, nor any it never saw."""
        used = np.ones(self.design.width, dtype=np.bool_)
        for _, columns, frequencies in self.categories():
            used[columns] = _has_indicator(frequencies)[0]
        return used[self.design.first_weighted :]

    def categories(self) -> list[tuple[int, slice, Floats]]:
        """Each one's place among the inputs, its columns, and its levels' frequencies."""
        found, first = [], 0
        for place, levels in self.design.categories:
            start = self.design.starts[place]
            found.append((place, slice(start, start + levels - 1), self.frequencies[:, first : first + levels]))
            first += levels
        return found

    def _fill_local(self, x: Floats, out: Floats) -> None:
        design, rows = self.design, x.shape[-1]
        knots, (gains, crowding) = (
            self.nodes.mT.reshape(-1, design.degree + 1),
            self.gains.swapaxes(0, 1).reshape(2, -1, 1),
        )
        along, knots = (x.reshape(-1, rows) - knots[:, :1]) * gains, (knots - knots[:, :1]) * gains
        # Knots that rounding has run together, or that a constant never parted, are moved just apart.
        knots[(np.diff(knots) < EPSILON).any(axis=1)] += 4 * EPSILON * np.arange(design.degree + 1)
        values = local.bumps(along, knots, crowding) if design.basis == "gaussian" else local.splines(along, knots)
        values[gains[:, 0] == 0] = 0
        columns = np.arange(design.width)[design.first_powers, None] + np.arange(design.degree)
        out[:, columns.ravel()] = values.reshape(len(x), -1, rows)


def stand_ins(design: Design, X: Floats, row_sets: Sequence[Index], gaps: Bools) -> tuple[Floats, Floats]:
    """The `fills` and `frequencies` of each set of rows. Medians are slow, so only features with `gaps` get one."""
    fills, frequencies = np.zeros((len(row_sets), len(gaps))), [np.zeros((len(row_sets), 0))]
    if len(places := np.flatnonzero(gaps)):
        gappy = X[:, index_of(places)]
        fills[:, places] = [medians(gappy[rows]) for rows in row_sets]
    for place, levels in design.categories:
        if place < len(design.features):
            codes = (X[rows, place] for rows in row_sets)
            counts = np.array([np.bincount(each[each >= 0].astype(np.int64), minlength=levels) for each in codes])
            frequencies.append(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))
    if design.indicated and design.degree:
        is_missing = np.isnan(X).T[list(design.indicated)]
        lacks = [is_missing[:, rows] for rows in row_sets]
        counts = np.array([[(len(one), np.count_nonzero(one)) for one in each] for each in lacks])
        counts[..., 0] -= counts[..., 1]
        counts[counts.min(axis=2) < FEWEST_FOR_INDICATOR] = 1, 0  # As if no row lacked the number.
        frequencies.append((counts / counts.sum(axis=2, keepdims=True)).reshape(len(row_sets), -1))
    return fills, np.hstack(frequencies)


def gaps_in(*tables: Floats) -> Bools:
    """Which features have a missing value in any of these."""
    return np.asarray(np.isnan(sum(np.ones(len(X)) @ X for X in tables)))


def _varies(low: Floats, high: Floats) -> Bools:
    return np.asarray(high - low > np.maximum(2 * EPSILON * np.abs(high), newton.TINY))


def _by_indicator(sums: Floats | Ints, frequencies: Floats) -> Floats:
    """From a column for each of `known_codes` to a column for each indicator."""
    return np.asarray((sums[:, 1:-1] + sums[:, -1:] * frequencies[:, 1:]) * _has_indicator(frequencies))


def _has_indicator(frequencies: Floats) -> Bools:
    """For each level but the first: whether it is present, and some earlier level is too."""
    return np.asarray((frequencies[:, 1:] > 0) & (frequencies.cumsum(axis=1)[:, :-1] > 0))


def _sketch(X: Floats) -> Floats:
    """Enough of each feature's values to choose nodes from: a spread of rows, and the extremes of many groups."""
    fits, rows, features = X.shape
    whole = rows - rows % SKETCH
    groups = X[:, :whole].reshape(fits, -1, SKETCH, features)
    extremes = work.parallel_map(lambda extreme: extreme.reduce(groups, axis=1), (np.fmin, np.fmax))
    return np.concatenate([X[:, :: rows // SKETCH], X[:, whole:], *extremes], axis=1)
