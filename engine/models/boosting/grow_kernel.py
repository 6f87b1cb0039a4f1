"""Rounds of boosting, each of which grows one tree from histograms, in the arrays that `workspace` describes."""

from typing import Any, NamedTuple

import numpy as np
from numpy import float32, int32
from numpy import uint64 as unsigned  # An unsigned index spares numba's test for a negative one.

from engine.arrays import Ints
from engine.compiled import compare_and_swap, entry_point, helper, kernel
from engine.models import objectives
from engine.models.boosting.workspace import (
    ALONE,
    BINS,
    DONE,
    DRAWN,
    HUBER,
    IDLE,
    LOGISTIC,
    MAILBOX,
    OFFERED,
    STRIDE,
    TAKEN,
    UNROLLED,
    Binned,
    Rows,
    Rules,
    Scratch,
)
from engine.models.trees.arrays import Nodes
from engine.models.trees.grow_kernel import random_below, random_bits, signed
from engine.models.trees.workspace import Bytes

BUDGET = 1e9 * np.pi / 3
"""What all the gradients' sizes add up to, and all the weights. It fits in 31 bits, and is not a round number."""
HUBER_CLIPPED_VARIANCE = 0.7102
"""Of a standard Gaussian that is clipped at the bend."""
LONGEST_LOGIT_STEP = 4.0
FEWEST_SHARED = 2_000
PROVEN, UNPROVEN = 0.4, 0.02
"""A column with the first share of the average column's gains is fully trusted. With none, it has the second's odds."""
CLEARLY_BETTER = 5.0**2
"""The best threshold replaces a random one if it gains this many times the residuals' variance more: five standard
errors. A sharp step is then found exactly, while a smooth slope is cut in ever new places, which evens out the stairs.
"""


class Units(NamedTuple):
    """One round's scales."""

    gradient: float
    """What 1 stands for in a packed gradient."""
    weight: float
    l2: float
    """In packed units, as is the `variance` of the residuals."""
    variance: float


class Node(NamedTuple):
    """What scoring a cut needs, in packed units."""

    total: int
    least_weight: int
    l2: Any


@helper
def _derivatives(loss: int, target: float, score: float, bend: float) -> tuple[float, float]:
    """The negative gradient, and the weight. For Huber's loss that is the curvature of the parabola that bounds it."""
    if loss == LOGISTIC:
        probability = 1 / (1 + np.exp(-score))
        return target - probability, max(probability * (1 - probability), 1e-9)
    residual = target - score
    weight = bend / abs(residual) if loss == HUBER and abs(residual) > bend else 1.0
    return weight * residual, weight


@kernel(_nrt=False, fastmath={"reassoc"}, no_cpython_wrapper=True, no_cfunc_wrapper=True)
def _pack(rules: Rules, scratch: Scratch) -> Units:
    loss, targets, scores, packed = rules.loss, scratch.targets, scratch.scores, scratch.packed
    bend, sizes, weights, squares = objectives.HUBER * scratch.huber_scale[0], 1e-280, 0.0, 0.0
    for row in range(len(targets)):
        gradient, weight = _derivatives(loss, targets[row], scores[row], bend)
        sizes, weights, squares = sizes + abs(gradient), weights + weight, squares + gradient**2
    per_gradient, per_weight = BUDGET / sizes, BUDGET / weights
    for row in range(len(targets)):
        gradient, weight = _derivatives(loss, targets[row], scores[row], bend)
        packed[row] = (np.int64(np.rint(gradient * per_gradient)) << 32) + np.int64(weight * per_weight) + 1
    if loss == HUBER:
        # Huber's second proposal for the scale, approached no faster than the residuals can shrink.
        scale, aim = scratch.huber_scale[0], np.sqrt(squares / len(targets) / HUBER_CLIPPED_VARIANCE)
        scratch.huber_scale[0] = scale + rules.rate * (aim - scale) / 2
    variance = squares * per_gradient * per_gradient / BUDGET
    return Units(1 / per_gradient, 1 / per_weight, rules.l2 * per_weight, variance)


@helper
def _draw(fraction: float, key: int, rows: Rows) -> int:
    """Each row goes to the front with that probability, and otherwise to the back. Returns how many are in front."""
    if fraction == 1:
        for row in range(len(rows)):
            rows[row] = row
        return len(rows)
    drawn, limit = 0, int(fraction * 2**32)
    for row in range(len(rows)):
        rows[unsigned(drawn)] = rows[unsigned(len(rows) - 1 - row + drawn)] = row
        drawn += random_bits(key, row) & (2**32 - 1) < limit
    return drawn


@helper
def _bins(column: int, sizes: Ints) -> slice:
    """A column's part of a histogram."""
    return slice(column * STRIDE, column * STRIDE + sizes[column])


@helper
def _span(leaf: Any, kind: int) -> slice:
    return slice(leaf["spans"][kind, 0], leaf["spans"][kind, 1])


@helper
def _drawn_rows(leaf: Any) -> int:
    return int(leaf["spans"][DRAWN, 1] - leaf["spans"][DRAWN, 0])


@helper
def _clear(histogram: Ints, sizes: Ints) -> None:
    for column in range(len(sizes)):
        own = histogram[_bins(column, sizes)]
        for place in range(len(own)):
            own[place] = 0


@helper
def _add(histogram: Ints, other: Ints, sign: int, sizes: Ints) -> None:
    for column in range(len(sizes)):
        own, others = histogram[_bins(column, sizes)], other[_bins(column, sizes)]
        for place in range(len(own)):
            own[place] += sign * others[place]


@helper
def _add_rows(histogram: Ints, rows: Rows, by_row: Bytes, packed: Ints) -> None:
    for place in range(len(rows)):
        row = rows[place]
        amount = packed[row]
        for block in range(by_row.shape[1] // UNROLLED):
            for member in range(UNROLLED):
                column = block * UNROLLED + member
                histogram[unsigned(column * STRIDE + by_row[row, unsigned(column)])] += amount


@entry_point
def assist(binned: Binned, scratch: Scratch) -> None:
    """On a second thread, sum the rows that are offered, until told to leave. A split is too brief to sleep through."""
    shared, histogram = scratch.shared, scratch.shared[MAILBOX:]
    state = IDLE
    while state != ALONE:
        state = compare_and_swap(shared, OFFERED, TAKEN)
        if state == OFFERED:
            _clear(histogram, binned.sizes)
            _add_rows(histogram, scratch.rows[shared[1] : shared[2]], binned.by_row, scratch.packed)
            compare_and_swap(shared, TAKEN, DONE)


@helper
def _fill(histogram: Ints, start: int, stop: int, binned: Binned, scratch: Scratch) -> None:
    """Half of a long span is offered to the assistant, and taken back if that has not begun on it in time."""
    shared, sizes, middle = scratch.shared, binned.sizes, stop
    if stop - start >= FEWEST_SHARED and shared[0] == IDLE:
        middle = (start + stop) // 2
        shared[1], shared[2] = middle, stop
        compare_and_swap(shared, IDLE, OFFERED)
    _clear(histogram, sizes)
    _add_rows(histogram, scratch.rows[start:middle], binned.by_row, scratch.packed)
    if middle < stop and compare_and_swap(shared, OFFERED, IDLE) == OFFERED:
        _add_rows(histogram, scratch.rows[middle:stop], binned.by_row, scratch.packed)
    elif middle < stop:
        while compare_and_swap(shared, DONE, IDLE) != DONE:
            pass
        _add(histogram, shared[MAILBOX:], signed(1), sizes)
    for column in range(len(sizes)):
        own, running = histogram[_bins(column, sizes)], 0
        for place in range(0 if binned.are_groups[column] else len(own)):
            running += own[place]
            own[place] = running


@helper
def _score(left: int, node: Node) -> Any:
    """Twice the loss that two leaves remove, or 0 if either is too light, as a float's bits, which order as it does."""
    right, least = node.total - left, int32(node.least_weight)
    on_left, on_right = float32(int32(left)) + node.l2, float32(int32(right)) + node.l2
    pull_left, pull_right = float32(int32(left >> 32)), float32(int32(right >> 32))
    removed = (pull_left * pull_left * on_right + pull_right * pull_right * on_left) / (on_left * on_right)
    return float32(removed if (int32(left) >= least) & (int32(right) >= least) else float32(0)).view(int32)


@helper
def _removed(score: int) -> float:
    return float(int32(score).view(float32))


@helper
def _first_above(column: Ints, weight: Any) -> int:
    """The first bin whose cumulative weight is more than this."""
    first, unsure = 0, len(column)
    while unsure:
        half = unsure // 2
        first += (unsure - half) * (int32(column[unsigned(first + half)]) <= weight)
        unsure = half
    return first


@helper
def _best_score(column: Ints, node: Node) -> Any:
    best = int32(0)
    for place in range(len(column)):  # Without the search for its place, this vectorises.
        best = max(best, _score(column[place], node))
    return best


@helper
def _best_of_random(column: Ints, node: Node, cuts: int, key: int) -> tuple[Any, int]:
    """A score and its cut."""
    first = _first_above(column, node.least_weight - 1)
    allowed, best = _first_above(column, int32(node.total) - node.least_weight) - first, 0
    for trial in range(cuts if allowed > 0 else 0):
        cut = first + random_below(allowed, key, trial)
        best = max(best, _score(column[unsigned(cut)], node) * BINS + cut)
    return int32(best // BINS), best % BINS


@helper
def _cut_with(score: int, column: Ints, node: Node, are_groups: bool) -> int:
    cut = 0
    while _score(column[unsigned(cut)], node) != score:
        cut += 1
    if are_groups:
        return cut
    # The leaf has no rows in the bins that follow with the same sum, and the cut goes midway through those.
    return (cut + _first_above(column, signed(int32(column[cut]))) - 1) // 2


@helper
def _find_split(
    leaf: Any, histogram: Ints, binned: Binned, scratch: Scratch, rules: Rules, units: Units, key: int
) -> None:
    """Among columns drawn at random. Drawing goes on until one can split."""
    total, sizes, order = leaf["total"], binned.sizes, scratch.order
    least_weight = rules.min_leaf * int(int32(total)) // _drawn_rows(leaf)
    node = Node(total, least_weight, float32(units.l2))
    best = chosen = cut = 0
    best_merit = -np.inf
    for draw in range(len(order)):
        pick = unsigned(draw + random_below(len(order) - draw, key, draw))
        order[pick], order[draw] = order[draw], order[pick]
        column = histogram[_bins(order[draw], sizes)]
        if rules.random_cuts and len(column) > rules.random_cuts + 1 and not binned.are_groups[order[draw]]:
            score, at = _best_of_random(column, node, rules.random_cuts, random_bits(key, len(order) + draw))
        else:
            score, at = _best_score(column, node), -1
        merit = _removed(score) + scratch.credits[order[draw]] * units.variance
        if score and merit > best_merit:
            best, best_merit, chosen, cut = score, merit, order[draw], at
        if best and draw + 1 >= rules.columns_per_split:
            break
    if not best:
        return
    column = histogram[_bins(chosen, sizes)]
    exact = best if cut < 0 else _best_score(column, node)
    if cut < 0 or _removed(exact) - _removed(best) > CLEARLY_BETTER * units.variance:
        best, cut = exact, _cut_with(exact, column, node, binned.are_groups[chosen])
    unsplit = float(total >> 32) ** 2 / (int32(total) + units.l2) * (1 + 1e-6)  # The score has only seven digits.
    leaf["gain"], leaf["column"], leaf["cut"] = _removed(best) - unsplit, chosen, cut


@helper
def _partition(rows: Rows, bins: Bytes, first: int, last: int, spare: Rows) -> int:
    """Rows whose bins are in that range go left. It is stable, has no branch, and returns how many they are."""
    right = 0
    for place in range(len(rows)):
        row = rows[place]
        rows[unsigned(place - right)] = spare[unsigned(right)] = row
        right += int(unsigned(bins[row] - first) > unsigned(last - first))
    tail = rows[len(rows) - right :]
    for place in range(right):
        tail[place] = spare[place]
    return len(rows) - right


@helper
def _divide(leaf: Any, new: Any, left_total: int, first_node: int, binned: Binned, scratch: Scratch) -> None:
    """`new` becomes the child with fewer drawn rows, and `leaf` the other."""
    bins, cut, side = binned.by_column[leaf["column"]], leaf["cut"], 0
    first = cut if binned.are_groups[leaf["column"]] else 0
    for kind in range(2):
        start, stop = leaf["spans"][kind, 0], leaf["spans"][kind, 1]
        middle = start + _partition(scratch.rows[start:stop], bins, first, cut, scratch.spare)
        if kind == DRAWN:
            side = int(stop - middle < middle - start)
        new["spans"][kind, side] = stop if side else start
        new["spans"][kind, 1 - side] = leaf["spans"][kind, side] = middle
    new["total"] = leaf["total"] - left_total if side else left_total
    leaf["total"] -= new["total"]
    new["node"], leaf["node"] = first_node + side, first_node + 1 - side
    new["depth"] = leaf["depth"] = leaf["depth"] + 1


@helper
def _can_split(leaf: Any, rules: Rules) -> bool:
    return bool(leaf["depth"] < rules.depth and _drawn_rows(leaf) >= 2 * rules.min_leaf)


@helper
def _grow_tree(binned: Binned, rules: Rules, units: Units, key: int, scratch: Scratch, nodes: Nodes) -> int:
    """Always splits the leaf that gains most. Returns the number of leaves."""
    leaves, histograms = scratch.leaves, scratch.histograms
    count, parent = 1, 0
    while count < len(leaves):
        new, is_root = leaves[count - 1], count == 1
        if _can_split(leaves[parent], rules):
            _fill(histograms[count - 1], new["spans"][DRAWN, 0], new["spans"][DRAWN, 1], binned, scratch)
            if not is_root:
                _add(histograms[parent], histograms[count - 1], signed(-1), binned.sizes)
        for child in range(1 if is_root else 2):
            place = parent if child else count - 1
            leaf = leaves[place]
            leaf["gain"] = 0.0
            if _can_split(leaf, rules):
                own_key = random_bits(key, leaf["node"])
                _find_split(leaf, histograms[place], binned, scratch, rules, units, own_key)
        for place in range(count):
            if leaves[place]["gain"] > leaves[parent]["gain"]:
                parent = place
        leaf = leaves[parent]
        if not leaf["gain"] > 0:
            break
        node, column, cut = nodes[leaf["node"]], leaf["column"], leaf["cut"]
        if binned.are_groups[column]:
            node["threshold"], node["feature"] = 0.5, binned.places[column] + cut
        else:
            node["threshold"], node["feature"] = binned.edges[column, cut], binned.places[column]
        node["left"] = 2 * count - 1
        scratch.gains[column] += leaf["gain"] * units.gradient**2 / units.weight
        left_total = histograms[parent, column * STRIDE + cut]
        _divide(leaf, leaves[count], left_total, 2 * count - 1, binned, scratch)
        count += 1
    return count


@helper
def _plant(fraction: float, key: int, scratch: Scratch) -> None:
    """Make the first leaf the root."""
    root, drawn, total = scratch.leaves[0], _draw(fraction, key, scratch.rows), 0
    for place in range(drawn):
        total += scratch.packed[scratch.rows[place]]
    spans = root["spans"]
    spans[0, 0], spans[0, 1], spans[1, 0], spans[1, 1] = 0, drawn, drawn, len(scratch.rows)
    root["node"], root["depth"], root["total"] = 0, 0, total


@helper
def _credit(scratch: Scratch) -> None:
    """A column's gains so far give the prior odds that a split on it is real. A gain is twice the log of the evidence.

    Among many columns that tell nothing, one would otherwise often win by luck.
    """
    gains, mean = scratch.gains, 0.0
    for gain in gains:
        mean += gain / len(gains)
    for column in range(len(gains) if mean > 0 else 0):
        scratch.credits[column] = 2 * np.log(min(gains[column] / mean, PROVEN) + UNPROVEN)


@helper
def _finish(leaf: Any, rules: Rules, units: Units, scratch: Scratch, nodes: Nodes) -> None:
    """Give a leaf its Newton step, and add that to its rows' scores."""
    step = (leaf["total"] >> 32) * units.gradient / (int32(leaf["total"]) * units.weight + rules.l2)
    if rules.loss == LOGISTIC:
        step = min(max(step, -LONGEST_LOGIT_STEP), LONGEST_LOGIT_STEP)
    node, value = nodes[leaf["node"]], rules.rate * step
    node["threshold"], node["feature"], node["left"], node["value"] = np.inf, 0, leaf["node"], value
    for kind in range(2):
        rows = scratch.rows[_span(leaf, kind)]
        for place in range(len(rows)):
            scratch.scores[rows[place]] += value


@entry_point
def grow_rounds(binned: Binned, rules: Rules, first_round: int, scratch: Scratch, nodes: Nodes, starts: Ints) -> None:
    """One tree for each gap in `starts`."""
    for tree in range(len(starts) - 1):
        own, key = nodes[starts[tree] :], random_bits(rules.seed, first_round + tree)
        units = _pack(rules, scratch)
        if rules.random_cuts:
            _credit(scratch)
        _plant(rules.subsample, random_bits(key, signed(0)), scratch)
        count = _grow_tree(binned, rules, units, random_bits(key, signed(1)), scratch, own)
        for place in range(count):
            _finish(scratch.leaves[place], rules, units, scratch, own)
        starts[tree + 1] = starts[tree] + 2 * count - 1
