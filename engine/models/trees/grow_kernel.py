"""Growing trees by exact splits, in the arrays that `workspace` describes.

All of it is in one file, because numba's cache does not notice a change to a callee in another. A row's weight is the
number of times that the bootstrap drew it.
"""

from typing import Any

import numpy as np
from numpy import uint64 as unsigned  # An unsigned index spares numba's test for a negative one.
from numpy.typing import NDArray

from engine.arrays import Floats, Ints
from engine.compiled import add_to_lanes, entry_point, helper, leading_zeros, store_lanes, trailing_zeros, zero_lanes
from engine.models.trees.arrays import Nodes
from engine.models.trees.workspace import BINS, BLOCK, FEW, LANES, Bytes, Rules, Scratch, Training

ROW = 2**32 - 1
"""The bits of an entry that hold its row."""
CUT = 2**25 - 1
"""The bits of a score that say where to cut. Any number of rows fits."""
Sums = tuple[float, float, float]
"""A node's weight, its mean residual, and the floor under its gains."""
signed: Any = np.int64
"""A bare constant as an argument would have numba compile the callee again, for that value."""


@helper
def random_bits(key: int, index: int) -> Any:
    """Number `index` of the SplitMix64 stream that starts at `key`."""
    bits = unsigned(key) + unsigned(index + 1) * unsigned(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> unsigned(30))) * unsigned(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> unsigned(27))) * unsigned(0x94D049BB133111EB)
    return np.int64(bits ^ (bits >> unsigned(31)))


@helper
def random_below(limit: int, key: int, index: int) -> Any:
    return ((random_bits(key, index) & (2**38 - 1)) * limit) >> 38


@entry_point
def draw_rows(seed: int, first_tree: int, counts: Bytes) -> None:
    trees, rows = counts.shape
    for tree in range(trees):
        key = random_bits(random_bits(seed, signed(0)), first_tree + tree)
        for draw in range(rows):
            counts[tree, unsigned(random_below(rows, key, draw))] += 1


@helper
def _fill_bins(span: Ints, feature: int, bins: Bytes, examples: Ints) -> None:
    own, previous = 0, span[0]
    for place in range(len(span)):
        entry = span[place]
        own += entry ^ previous > ROW
        bins[entry & ROW, feature], examples[feature, unsigned(own)], previous = own, entry & ROW, entry


@entry_point
def rank_features(values: Floats, orders: Ints, first: int, training: Training) -> None:
    """Fill in some features' part of `training`, from a row of values for each and the order that sorts it."""
    for index in range(len(values)):
        own, order, feature = values[index], orders[index], first + index
        column, rank = training.columns[feature], 0
        for place in range(len(order)):
            rank += place > 0 and own[order[place]] != own[order[place - 1]]
            column[place] = rank << 32 | order[place]
        training.distinct[feature] = rank + 1
        if rank < BINS:
            _fill_bins(column, feature, training.bins, training.examples)


@entry_point
def fill_lanes(training: Training) -> None:
    for row in range(len(training.bins) if training.goes_left.size else 0):
        for feature in range(len(training.distinct)):
            first, stop = training.first_lanes[feature], training.first_lanes[feature + 1]
            if first < stop:
                bits = ((1 << stop - first) - (1 << training.bins[row, feature])) << first % LANES
                training.goes_left[row, unsigned(first // LANES)] |= bits
                training.goes_left[row, unsigned((stop - 1) // LANES)] |= bits >> LANES


@helper
def _centre(rows: Ints, y: Floats, counts: Bytes, scratch: Scratch) -> tuple[bool, float, Sums]:
    """Measure a node's targets from one of their own, so that no offset costs digits and equal ones give zeros.

    Returns whether they differ, their mean, and the node's sums.
    """
    origin, weight, total, spread = y[unsigned(rows[0])], 0, 0.0, 0.0
    for place in range(len(rows)):
        row = unsigned(rows[place])
        count = signed(counts[row])
        residual = count * (y[row] - origin)
        scratch.node_residuals[place], scratch.node_sizes[place] = residual, 1 << 32 | count
        weight, total, spread = weight + count, total + residual, spread + abs(residual)
    # Added to every gain, this swamps the rounding in gains of zero, and moves round ones off the edge of a bit.
    floor = (spread / weight) ** 2 * (np.pi / 1e4 / weight)
    return spread > 0, origin + total / weight, (float(weight), total / weight, floor)


@helper
def _score(left_weight: float, left_total: float, sums: Sums) -> Any:
    """The squared error that a cut removes, over the node's weight, as an integer with the `CUT` bits clear.

    Positive floats order as their bits do, so one integer maximum finds the best gain and its cut without a branch.
    Losing the low bits also makes gains that differ only by rounding equal.
    """
    weight, mean, floor = sums
    gain = (left_total - left_weight * mean) ** 2 / (left_weight * (weight - left_weight))
    return np.float64(gain + floor).view(np.int64) & ~CUT


@helper
def _best_in_column(span: Ints, counts: Bytes, residuals: Floats, sums: Sums, min_leaf: int, running: Floats) -> int:
    """The best score, whose cut is the number of rows on the left; 0 if no cut is allowed."""
    best, left_weight, left_total, cuts = 0, 0, 0.0, len(span) - min_leaf
    for first in range(0, cuts, BLOCK):
        block, size = span[first:], min(BLOCK, cuts - first)
        for place in range(size):
            left_weight += counts[block[place] & ROW]
            left_total += residuals[block[place] & ROW]
            running[0, place], running[1, place] = left_weight, left_total
        for place in range(size):  # Apart from the running sums, this vectorises.
            cut = first + place + 1
            allowed = (block[place] ^ block[place + 1] > ROW) & (cut >= min_leaf)
            best = max(best, (_score(running[0, place], running[1, place], sums) | cut) & -np.int64(allowed))
    return best


@helper
def _best_in_bins(rows: Ints, feature: int, sums: Sums, min_leaf: int, scratch: Scratch) -> int:
    """The best score, whose cut is the first bin on the right; 0 if no cut is allowed."""
    sizes, totals, in_use = scratch.bin_sizes, scratch.bin_totals, 0
    for place in range(len(rows)):
        own = scratch.bins[unsigned(rows[place]), unsigned(feature)]
        sizes[own] += scratch.node_sizes[place]
        totals[own] += scratch.node_residuals[place]
        in_use |= 1 << own
    best, left_size, left_total, below = 0, 0, 0.0, trailing_zeros(in_use)
    while True:
        left_size, left_total = left_size + sizes[unsigned(below)], left_total + totals[unsigned(below)]
        sizes[unsigned(below)], totals[unsigned(below)] = 0, 0.0
        in_use &= in_use - 1
        if not in_use:
            return best
        above = trailing_zeros(in_use)
        allowed = unsigned((left_size >> 32) - min_leaf) <= unsigned(len(rows) - 2 * min_leaf)
        best = max(best, (_score(float(np.int32(left_size)), left_total, sums) | above) * allowed)
        below = above


@helper
def _score_lanes(rows: Ints, goes_left: NDArray[np.uint16], sums: Sums, min_leaf: int, scratch: Scratch) -> None:
    """Every cut of every feature with few values. That is quicker than picking out the third that are tried."""
    for group in range(goes_left.shape[1]):
        sizes, totals = zero_lanes(scratch.lane_sizes), zero_lanes(scratch.lane_totals)
        for place in range(len(rows)):
            bits = goes_left[unsigned(rows[place]), group]
            sizes = add_to_lanes(sizes, bits, scratch.node_sizes[place])
            totals = add_to_lanes(totals, bits, scratch.node_residuals[place])
        store_lanes(sizes, scratch.lane_sizes[group * LANES :])
        store_lanes(totals, scratch.lane_totals[group * LANES :])
    for lane in range(len(scratch.lane_scores)):
        size = scratch.lane_sizes[lane]
        allowed = unsigned((size >> 32) - min_leaf) <= unsigned(len(rows) - 2 * min_leaf)
        scratch.lane_scores[lane] = _score(float(np.int32(size)), scratch.lane_totals[lane], sums) & -np.int64(allowed)


@helper
def _best_in_lanes(first: int, count: int, scores: Ints) -> int:
    """As `_best_in_bins` gives it. Of cuts that divide the rows alike, the last has a row in its bin on the right."""
    best = 0
    for cut in range(1, FEW):
        if cut > count:
            break
        best = max(best, scores[unsigned(first + cut - 1)] | cut)
    return best * (best > CUT)


@helper
def _best_possible(rows: Ints, y: Floats, sums: Sums, scratch: Scratch) -> int:
    """No feature can divide the rows better than the target itself does."""
    best = 0
    for last in rows:
        weight, total = 0, 0.0
        for place in range(len(rows)):
            is_left = y[unsigned(rows[place])] <= y[unsigned(last)]
            weight += np.int32(scratch.node_sizes[place]) * is_left
            total += scratch.node_residuals[place] * is_left
        best = max(best, _score(float(weight), total, sums) * (weight < sums[0]))
    return best


@helper
def _best_split(
    rows: Ints, start: int, key: int, counts: Bytes, sums: Sums, training: Training, rules: Rules, scratch: Scratch
) -> tuple[int, int]:
    """The best score among features drawn at random, and its feature. Drawing goes on until one can split."""
    features, width, stop = scratch.features, len(scratch.features), start + len(rows)
    distinct = training.distinct
    for feature in range(width):
        features[feature] = feature
    # The lanes are scored all together, which would be a waste if few of their features are tried.
    in_lanes = training.goes_left.shape[1] <= 2 * (2 if len(rows) == 2 else rules.features_per_split)
    if in_lanes:
        _score_lanes(rows, training.goes_left, sums, rules.min_leaf, scratch)
    # Among many features, one soon divides a few rows as well as can be. With two rows, any that can does.
    enough = 1 if len(rows) == 2 else 2**63 - 1
    if 2 < len(rows) <= 14 and rules.features_per_split >= len(rows) ** 2:
        enough = _best_possible(rows, training.y, sums, scratch)
    best = chosen = 0
    for draw in range(width):
        pick = unsigned(draw + random_below(width - draw, key, 2 + draw))
        feature, features[pick] = features[pick], features[draw]
        score, values = 0, distinct[unsigned(feature)]
        if in_lanes and values <= FEW:
            score = _best_in_lanes(training.first_lanes[unsigned(feature)], values - 1, scratch.lane_scores)
        elif stop > scratch.spent_until[unsigned(feature)]:
            if min(len(rows), values) <= BINS:
                score = _best_in_bins(rows, feature, sums, rules.min_leaf, scratch)
            else:
                span = scratch.columns[feature, start:stop]
                score = _best_in_column(span, counts, scratch.residuals, sums, rules.min_leaf, scratch.running)
            if not score:
                scratch.spent_until[unsigned(feature)] = stop
        # A tie goes to the feature drawn first.
        better = ((best | CUT) - score) >> 63
        best, chosen = best + (score - best & better), chosen + (feature - chosen & better)
        if best >= enough or (draw + 1 >= rules.features_per_split and best):
            break
    return best, chosen


@helper
def _divide(
    rows: Ints, divided: Ints, start: int, feature: int, cut: int, distinct: Ints, scratch: Scratch
) -> tuple[int, int, int]:
    """Copy the rows, with those that go left first. Returns how many they are, and a row on either side of the cut."""
    if min(len(rows), distinct[unsigned(feature)]) > BINS:
        span = scratch.columns[feature, start:]
        for place in range(len(rows)):
            divided[place] = span[place] & ROW
        return cut, divided[cut - 1], divided[cut]
    right = in_use = 0
    for place in range(len(rows)):
        row = rows[place]
        own = scratch.bins[unsigned(row), unsigned(feature)]
        divided[unsigned(place - right)] = divided[unsigned(len(rows) - 1 - right)] = row
        right, in_use = right + (own >= cut), in_use | 1 << own
    below, examples = cut - 1 - leading_zeros(in_use << (BINS - cut)), scratch.examples[unsigned(feature)]
    return len(rows) - right, examples[unsigned(below)], examples[unsigned(cut)]


@helper
def _deal(span: Ints, goes_right: Bytes, spare: Ints) -> None:
    """A stable partition, without a branch: each entry is written to both sides, and one side moves on."""
    right = 0
    for place in range(len(span)):
        entry = span[place]
        span[unsigned(place - right)] = spare[unsigned(right)] = entry
        right += goes_right[entry & ROW]
    tail = span[len(span) - right :]
    for place in range(right):
        tail[place] = spare[place]


@helper
def _grow_tree(
    training: Training, counts: Bytes, size: int, key: int, rules: Rules, scratch: Scratch, nodes: Nodes, gains: Floats
) -> int:
    """Depth first, from left to right. Returns the number of splits, whose thresholds are still to be set.

    Nodes whose spans end by `binned_until` have bins for every feature, and need no sorted columns.
    """
    distinct, columns, spent_until = training.distinct, scratch.columns, scratch.spent_until
    index = start = depth = splits = pending = signed(0)
    stop = binned_until = size
    for values in distinct:
        binned_until *= values <= BINS
    while True:
        node, size, best = nodes[unsigned(index)], stop - start, 0
        rows = scratch.rows[depth & 1, unsigned(start) : unsigned(stop)]
        mixed, mean, sums = False, training.y[unsigned(rows[0])], (1.0, 0.0, 0.0)
        if size > 1:
            mixed, mean, sums = _centre(rows, training.y, counts, scratch)
        node["value"] = mean * training.unit
        if mixed and size >= 2 * rules.min_leaf and depth < rules.depth:
            if stop > binned_until and size > BINS:
                for place in range(size):
                    scratch.residuals[unsigned(rows[place])] = scratch.node_residuals[place]
            elif stop > binned_until:
                binned_until = stop
                for feature in range(len(columns)):
                    if distinct[feature] > BINS and stop > spent_until[feature]:
                        _fill_bins(columns[feature, start:stop], feature, scratch.bins, scratch.examples)
            best, chosen = _best_split(rows, start, key, counts, sums, training, rules, scratch)
        if not best:
            node["threshold"], node["feature"], node["left"] = np.inf, 0, index
            if not pending:
                return int(splits)
            pending -= 1
            saved = scratch.waiting[unsigned(pending)]
            index, start, stop, depth, key = saved[0], saved[1], saved[2], saved[3], saved[4]
            continue

        gap, divided = scratch.gaps[unsigned(splits)], scratch.rows[~depth & 1, unsigned(start) :]
        left_rows, gap[2], gap[3] = _divide(rows, divided, start, chosen, best & CUT, distinct, scratch)
        gap[0], gap[1], node["feature"], node["left"] = index, chosen, chosen, 2 * splits + 1
        gains[unsigned(chosen)] += max(0.0, np.int64(best & ~CUT).view(np.float64) - sums[2]) * sums[0]
        if stop > binned_until and depth + 1 < rules.depth:
            for place in range(size):
                scratch.goes_right[unsigned(divided[place])] = place >= left_rows
            for feature in range(len(columns)):
                if distinct[feature] > BINS and stop > spent_until[feature] and feature != chosen:
                    _deal(columns[feature, start:stop], scratch.goes_right, scratch.spare)
        # Keys follow the path from the root, so a limit on depth changes nothing above it.
        saved, middle, depth = scratch.waiting[unsigned(pending)], start + left_rows, depth + 1
        saved[0], saved[1], saved[2], saved[3] = 2 * splits + 2, middle, stop, depth
        saved[4], key = random_bits(key, signed(1)), random_bits(key, signed(0))
        index, stop, splits, pending = 2 * splits + 1, middle, splits + 1, pending + 1


@helper
def threshold_between(below: float, above: float) -> float:
    """Midway, and a hair more, so that a value on the midpoint goes left however its units round it."""
    gap = above - below
    hair = min(gap / 4, 1e-9 * gap + 2.0**-51 * max(abs(below), abs(above)))
    threshold = below + gap / 2 + hair
    return threshold if threshold < above else below


@helper
def _keep_drawn(entries: Ints, counts: Bytes, kept: Ints) -> None:
    size = 0
    for place in range(len(entries)):
        entry = entries[place]
        kept[unsigned(size)] = entry
        size += counts[entry & ROW] > 0


@entry_point
def grow_trees(
    training: Training,
    counts: Bytes,
    seed: int,
    first_tree: int,
    rules: Rules,
    scratch: Scratch,
    grown: tuple[Nodes, Ints, Floats],
) -> None:
    """One tree for each row of `counts`."""
    nodes, starts, gains = grown
    for tree in range(len(counts)):
        size = 0
        for row in range(counts.shape[1]):
            scratch.rows[0, unsigned(size)] = row
            size += counts[tree, row] > 0
        for feature in range(len(gains)):
            scratch.spent_until[feature] = 0
            if training.distinct[feature] > BINS:
                _keep_drawn(training.columns[feature], counts[tree], scratch.columns[feature])
        own, key = nodes[starts[tree] :], random_bits(random_bits(seed, signed(1)), first_tree + tree)
        splits = _grow_tree(training, counts[tree], size, key, rules, scratch, own, gains)
        starts[tree + 1] = starts[tree] + 2 * splits + 1
        for split in range(splits):  # These reads miss the cache. In a loop of their own, they overlap.
            gap = scratch.gaps[split]
            node = own[gap[0]]
            node["threshold"] = threshold_between(training.X[gap[2], gap[1]], training.X[gap[3], gap[1]])
