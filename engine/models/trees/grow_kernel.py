"""Growing trees. All of it is in one file, because numba's cache does not notice a change to a callee in another.

Each feature's rows are sorted once. A node owns the same span of every sorted column, and a split deals that span
out to the children in order, so nothing is sorted again. The columns hold *entries*: a row's rank in that feature,
its bootstrap count and its number, in one integer.
"""

from typing import Any

import numpy as np
from numpy import uint64 as unsigned  # An unsigned index spares numba's test for a negative one.

from engine.arrays import Floats, Ints
from engine.compiled import kernel
from engine.models.trees.grove import Counts, Nodes

ROW_BITS, RANK_SHIFT = 25, 33
ROW, COUNT = (1 << ROW_BITS) - 1, 255
EPSILON = 2.0**-52

# These allocate nothing, so they can do without reference counts, which would cost more than a small node's work.
entry_point = kernel(_nrt=False)
helper = kernel(_nrt=False, forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)


@helper
def _random(key: int, index: int) -> int:
    """Number `index` of the SplitMix64 stream that starts at `key`."""
    bits = unsigned(key) + unsigned(index + 1) * unsigned(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> unsigned(30))) * unsigned(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> unsigned(27))) * unsigned(0x94D049BB133111EB)
    return np.int64(bits ^ (bits >> unsigned(31)))  # type: ignore[return-value]


@helper
def _random_below(limit: int, key: int, index: int) -> int:
    return ((_random(key, index) & (2**38 - 1)) * limit) >> 38


@entry_point
def rank_entries(values: Floats, order: Ints, entries: Ints) -> None:
    rank = 0
    for place, row in enumerate(order):
        rank += place > 0 and values[row] != values[order[place - 1]]
        entries[place] = rank << RANK_SHIFT | row


@entry_point
def draw_rows(seed: int, first_tree: int, counts: Counts) -> None:
    trees, rows = counts.shape
    for tree in range(trees):
        key = _random(_random(seed, 0), first_tree + tree)
        for draw in range(rows):
            counts[tree, unsigned(_random_below(rows, key, draw))] += 1


@helper
def _keep_drawn(entries: Ints, counts: Counts, column: Ints, size: int) -> None:
    kept = place = 0
    while kept < size:
        entry = entries[unsigned(place)]
        count = counts[entry & ROW]
        column[unsigned(kept)] = entry | np.int64(count) << ROW_BITS
        kept += count > 0
        place += 1


@helper
def _centre(span: Ints, y: Floats, residuals: Floats) -> tuple[float, int, float, float]:
    """Measure a node's targets from one of their own, so that no offset costs digits and equal ones give zeros."""
    origin, weight, total, spread = y[span[0] & ROW], 0, 0.0, 0.0
    for place in range(len(span)):
        row, count = span[place] & ROW, span[place] >> ROW_BITS & COUNT
        residuals[row] = residual = count * (y[row] - origin)
        weight += count
        total += residual
        spread += abs(residual)
    return origin + total / weight, weight, total, spread


@helper
def _best_cut(span: Ints, residuals: Floats, weight: int, total: float, floor: float, min_leaf: int) -> int:
    """The best cut's score, with the number of rows to its left in the low bits; 0 if there is no cut.

    Positive floats order as their bits do, so one integer maximum finds both without a branch. Losing the low bits
    also makes gains that differ only by rounding equal.
    """
    best, left_weight, left_total = 0, 0.0, 0.0
    for cut in range(1, len(span) - min_leaf + 1):
        entry, following = span[unsigned(cut - 1)], span[unsigned(cut)]
        left_weight += entry >> ROW_BITS & COUNT
        left_total += residuals[entry & ROW]
        gain = (left_total * weight - total * left_weight) ** 2 / (left_weight * (weight - left_weight))
        score = np.float64(gain + floor).view(np.int64) & ~ROW | cut
        allowed = ((entry ^ following) >> RANK_SHIFT != 0) & (cut >= min_leaf)
        best = max(best, score * allowed)
    return best


@helper
def _threshold(below: float, above: float) -> float:
    """Midway, and a hair more, so that a value on the midpoint goes left however its units round it."""
    gap = above - below
    hair = min(gap / 4, 1e-9 * gap + 2 * EPSILON * max(abs(below), abs(above)))
    threshold = below + gap / 2 + hair
    return threshold if threshold < above else below


@helper
def _deal(span: Ints, goes_right: Counts, cut: int, children: Ints) -> None:
    """A stable partition, without a branch."""
    left, right = 0, cut
    for place in range(len(span)):
        entry = span[place]
        side = goes_right[entry & ROW]
        children[unsigned(right if side else left)] = entry
        left += side == 0
        right += side != 0


@helper
def _grow_tree(
    training: Any, size: int, key: int, rules: tuple[int, int, int], scratch: Any, nodes: Nodes, gains: Floats
) -> int:
    X, y, unit, _ = training
    max_depth, min_leaf, features_per_split = rules
    buffers, residuals, goes_right, features, waiting = scratch
    width = len(features)
    index, start, stop, depth, used, pending = 0, 0, size, 0, 1, 0
    while True:
        columns, node = buffers[depth & 1], nodes[unsigned(index)]
        mean, weight, total, spread = _centre(columns[0, start:stop], y, residuals)
        node["value"] = mean * unit
        best = chosen = 0
        # Added to every gain, this swamps the rounding in gains of zero, and moves round ones off the edge of a bit.
        floor = spread**2 / weight * (np.pi / 1e4)
        if spread > 0 and depth < max_depth and stop - start >= 2 * min_leaf:
            for feature in range(width):
                features[feature] = feature
            for draw in range(width):
                pick = unsigned(draw + _random_below(width - draw, key, 2 + draw))
                feature, features[pick] = features[pick], features[draw]
                score = _best_cut(columns[unsigned(feature), start:stop], residuals, weight, total, floor, min_leaf)
                if score > best | ROW:  # A tie goes to the feature drawn first.
                    best, chosen = score, feature
                if best and draw + 1 >= features_per_split:
                    break
        if not best:
            node["threshold"], node["feature"], node["left"] = np.inf, 0, index
            if not pending:
                return used
            pending -= 1
            saved = waiting[unsigned(pending)]
            index, start, stop, depth, key = saved[0], saved[1], saved[2], saved[3], saved[4]
            continue

        span, cut = columns[unsigned(chosen), start:stop], best & ROW
        node["threshold"] = _threshold(X[span[cut - 1] & ROW, chosen], X[span[cut] & ROW, chosen])
        node["feature"], node["left"] = chosen, used
        gains[chosen] += max(0.0, np.int64(best).view(np.float64) - floor) / weight
        for place in range(len(span)):
            goes_right[span[place] & ROW] = place >= cut
        depth += 1
        children_split = depth < max_depth and max(cut, len(span) - cut) >= 2 * min_leaf
        for feature in range(width if children_split else 1):
            _deal(columns[feature, start:stop], goes_right, cut, buffers[depth & 1, feature, start:stop])
        # Keys follow the path from the root, so a limit on depth changes nothing above it.
        saved = waiting[unsigned(pending)]
        saved[0], saved[1], saved[2], saved[3], saved[4] = used + 1, start + cut, stop, depth, _random(key, 1)
        index, stop, key = used, start + cut, _random(key, 0)
        used += 2
        pending += 1


@entry_point
def grow_trees(
    training: Any,
    counts: Counts,
    seed: int,
    first_tree: int,
    rules: tuple[int, int, int],
    scratch: Any,
    nodes: Nodes,
    starts: Ints,
    gains: Floats,
) -> None:
    entries, columns = training[3], scratch[0][0]
    for tree in range(len(counts)):
        size = 0
        for row in range(counts.shape[1]):
            size += counts[tree, row] > 0
        for feature in range(len(entries)):
            _keep_drawn(entries[feature], counts[tree], columns[feature], size)
        key = _random(_random(seed, 1), first_tree + tree)
        starts[tree + 1] = starts[tree] + _grow_tree(training, size, key, rules, scratch, nodes[starts[tree] :], gains)
