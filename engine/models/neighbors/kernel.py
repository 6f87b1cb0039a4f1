"""Two exact searches: of a k-d tree, and of every point whose lower bound does not rule it out.

The tree's points are held a feature to a row, so that a leaf's distances vectorise.
A feature adds its squared difference to a squared distance, but never more than its cap.
"""

from typing import Any

import numpy as np

from engine.arrays import Floats, Ints
from engine.compiled import entry_point, helper, summing_helper, trailing_zeros

LEAF_SIZE = 64
RUN = 64
"""Lower bounds that are compared together. They are the bits of one word."""
START, STOP, LEFT, COPIES = range(4)
"""A node's span of points, its first child (0 in a leaf), and how many rows each point of a leaf stands for."""


@entry_point
def split_nodes(
    points: Floats, y: Floats, caps: Floats, nodes: Ints, boxes: Floats, done: int, used: int, budget: int
) -> tuple[int, int]:
    """Halve waiting nodes across their widest side, until the budget of points or the room for nodes runs out."""
    while done < used and used + 2 <= len(nodes) and budget > 0:
        node, box = nodes[done], boxes[done]
        start, stop = node[START], node[STOP]
        node[LEFT], node[COPIES] = 0, 1
        done, budget = done + 1, budget - (stop - start)
        widest, extent = 0, 0.0
        for feature in range(len(points)):
            low = high = points[feature, start]
            for place in range(start, stop):
                low, high = min(low, points[feature, place]), max(high, points[feature, place])
            box[0, feature], box[1, feature] = low, high
            side = min((high - low) ** 2, caps[feature])
            if side > extent:
                widest, extent = feature, side
        if extent == 0:  # However many rows share one place, they cost a search no more than one does.
            for place in range(start + 1, stop):
                y[start] += y[place]
            node[STOP], node[COPIES] = start + 1, stop - start
        elif stop - start > LEAF_SIZE:
            low, high = box[0, widest], box[1, widest]
            cut, middle = start, (low + high) / 2
            for place in range(start, stop):
                if points[widest, place] < middle or points[widest, place] == low:
                    for feature in range(len(points)):
                        values = points[feature]
                        values[cut], values[place] = values[place], values[cut]
                    y[cut], y[place] = y[place], y[cut]
                    cut += 1
            node[LEFT] = used
            nodes[used, START], nodes[used, STOP], nodes[used + 1, START], nodes[used + 1, STOP] = start, cut, cut, stop
            used += 2
    return done, used


@helper
def _to_box(query: Floats, box: Floats, caps: Floats) -> float:
    square = 0.0
    for feature in range(len(query)):
        gap = max(max(box[0, feature] - query[feature], query[feature] - box[1, feature]), 0.0)
        square += min(gap * gap, caps[feature])
    return square


@helper
def _to_points(query: Floats, points: Floats, start: int, caps: Floats, squares: Floats) -> None:
    for place in range(len(squares)):
        squares[place] = 0.0
    for feature in range(len(query)):
        values, own, cap = points[feature, start:], query[feature], caps[feature]
        for place in range(len(squares)):
            square = (values[place] - own) ** 2
            squares[place] += square if square < cap else cap


@helper
def _replace_largest(heap: Floats, size: int, value: float) -> None:
    place = 0
    while 2 * place + 1 < size:
        child = 2 * place + 1
        child += child + 1 < size and heap[child + 1] > heap[child]
        if heap[child] <= value:
            break
        heap[place], place = heap[child], child
    heap[place] = value


@helper
def _tied_with(square: float, slack: float) -> float:
    """The largest squared distance that may differ from this one by rounding alone."""
    return float((np.sqrt(square) * (1 + 1e-12) + slack) ** 2)


@helper
def _admit(square: float, copies: int, total: float, heap: Floats, found: Floats, count: int) -> int:
    found[count], found[count + 1], found[count + 2] = square, copies, total
    for _ in range(copies):
        if square >= heap[0]:
            break
        _replace_largest(heap, len(heap), square)
    return count + 3


@helper
def _gather(
    query: Floats, tree: tuple[Floats, Floats, Floats, Ints, Floats], slack: float, scratch: tuple[Floats, ...]
) -> tuple[int, int]:
    """Fill the heap with the least squared distances, and list every point that may be as near as the last of them."""
    points, y, caps, nodes, boxes = tree
    heap, squares, found, waiting = scratch
    for place in range(len(heap)):
        heap[place] = np.inf
    waiting[0] = waiting[1] = 0.0
    reach, count, pending, visited = np.inf, 0, 2, 0
    while pending:
        pending -= 2
        if waiting[pending + 1] > reach:
            continue
        node = nodes[int(waiting[pending])]
        left = node[LEFT]
        if left:
            to_left, to_right = _to_box(query, boxes[left], caps), _to_box(query, boxes[left + 1], caps)
            waiting[pending], waiting[pending + 1] = left + (to_left <= to_right), max(to_left, to_right)
            waiting[pending + 2], waiting[pending + 3] = left + (to_left > to_right), min(to_left, to_right)
            pending += 4
            continue
        size = node[STOP] - node[START]
        visited += size
        _to_points(query, points, node[START], caps, squares[:size])
        for place in range(size):
            square = squares[place]
            if square <= reach:
                count = _admit(square, node[COPIES], y[node[START] + place], heap, found, count)
                reach = _tied_with(heap[0], slack)
    return count, visited


@helper
def _first_reaching(edges: Floats, square: float) -> int:
    low, high = 0, len(edges)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if edges[middle] < square else (low, middle)
    return low


@helper
def _average(heap: Floats, found: Floats, count: int, ks: Ints, slack: float, rings: Floats, means: Floats) -> None:
    """From what a search gathered, a mean for each of the rising `ks`."""
    for size in range(len(heap) - 1, 0, -1):
        largest = heap[0]
        _replace_largest(heap, size, heap[size])
        heap[size] = largest
    # Around the k-th distance, side 0 takes the points that are clearly nearer, and side 1 also those that tie.
    for side in range(2):
        edges, rows, totals = rings[side, 0, : len(ks)], rings[side, 1], rings[side, 2]
        for level in range(len(ks)):
            edges[level], rows[level], totals[level] = heap[ks[level] - 1], 0.0, 0.0
            if side:
                edges[level] = _tied_with(edges[level], slack)
        for place in range(0, count, 3):
            level = _first_reaching(edges, found[place] if side else _tied_with(found[place], slack))
            rows[level] += found[place + 1]
            totals[level] += found[place + 2]
    nearer = nearer_total = within = within_total = 0.0
    for level in range(len(ks)):
        nearer, nearer_total = nearer + rings[0, 1, level], nearer_total + rings[0, 2, level]
        within, within_total = within + rings[1, 1, level], within_total + rings[1, 2, level]
        tied_share = (ks[level] - nearer) * (within_total - nearer_total) / (within - nearer)
        means[level] = (nearer_total + tied_share) / ks[level]


@entry_point
def average_nearest(
    queries: Floats,
    tree: tuple[Floats, Floats, Floats, Ints, Floats],
    ks: Ints,
    slack: float,
    scratch: tuple[Floats, ...],
    rings: Floats,
    means: Floats,
    done: int,
    budget: int,
) -> int:
    """Answer queries from `done` on, for each of the rising `ks`, until the budget of points runs out."""
    while done < len(queries) and budget > 0:
        count, visited = _gather(queries[done], tree, slack, scratch)
        _average(scratch[0], scratch[2], count, ks, slack, rings, means[done])
        done, budget = done + 1, budget - visited - 30 * count
    return done


@helper
def _add_levels(bounds: Any, levels: Any, own: Any, differences: Any) -> None:
    """Codes and counts are bytes. One that wraps around only loosens the bound."""
    for place in range(len(bounds)):
        differences[place] = 0
    for category in range(len(levels)):
        codes, code = levels[category], own[category]
        for place in range(len(bounds)):
            differences[place] += codes[place] != code
    for place in range(len(bounds)):
        bounds[place] += np.float32(2) * np.float32(differences[place])


@helper
def _likely_limit(bits: Any, k: int, minima: Any) -> Any:
    """A little more than the k-th least of these bounds, from the least of each of several times k groups.

    Positive floats order as their bits do, and integers vectorise.
    """
    for group in range(len(minima)):
        minima[group] = bits[group]
    for start in range(len(minima), len(bits) - len(minima) + 1, len(minima)):
        others = bits[start:]
        for group in range(len(minima)):
            minima[group] = min(minima[group], others[group])
    below = 0
    for bit in range(30, 15, -1):
        trial, count = np.int32(below | 1 << bit), 0
        for group in range(len(minima)):
            count += minima[group] < trial
        below |= (count < k) << bit
    return np.int32(below + (2 << 16)).view(np.float32) + np.float32(1e-6)


@summing_helper
def _between(point: Floats, other: Floats, caps: Floats) -> float:
    total = 0.0
    for feature in range(len(point)):
        square = (point[feature] - other[feature]) ** 2
        total += square if square < caps[feature] else caps[feature]
    return total


@helper
def _gather_screened(own: Floats, bounds: Any, limit: Any, rows: Any, slack: float, heap: Floats, found: Floats) -> int:
    """As `_gather` does, among the points whose bounds are within the limit. Returns -1 if others may be as near."""
    points, y, caps, _ = rows
    for place in range(len(heap)):
        heap[place] = np.inf
    reach, needed, count = np.inf, np.float32(np.inf), 0
    for start in range(0, len(bounds), RUN):
        run, most, is_near, near = bounds[start : start + RUN], min(limit, needed), False, 0
        for place in range(len(run)):
            is_near |= run[place] <= most
        for place in range(len(run) if is_near else 0):
            near |= int(run[place] <= most) << place
        while near:
            point = start + trailing_zeros(near)
            near &= near - 1
            square = _between(points[point], own, caps)
            if square <= reach:
                count = _admit(square, 1, y[point], heap, found, count)
                reach = _tied_with(heap[0], slack)
                needed = np.float32(reach * (1 + 1e-6) + 1e-30)
    return count if needed <= limit else -1


@entry_point
def average_screened(
    queries: tuple[Floats, Any, Any],
    rows: tuple[Floats, Floats, Floats, Any],
    ks: Ints,
    slack: float,
    scratch: tuple[Floats, Floats, Any, Any],
    rings: Floats,
    means: Floats,
) -> None:
    """Each query comes with its levels, and a lower bound on its numbers' squared distance to every point."""
    (places, own_levels, all_bounds), levels, (heap, found, differences, minima) = queries, rows[3], scratch
    for query in range(len(places)):
        bounds = all_bounds[query]
        if len(levels):
            _add_levels(bounds, levels, own_levels[query], differences)
        # Without a limit to start from, several times k points would be admitted and then displaced.
        limit, count = _likely_limit(bounds[: 32 * len(minima)].view(np.int32), len(heap), minima), -1
        while count < 0:
            count, limit = _gather_screened(places[query], bounds, limit, rows, slack, heap, found), np.float32(np.inf)
        _average(heap, found, count, ks, slack, rings, means[query])
