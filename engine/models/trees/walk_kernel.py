"""Sending rows down trees, and adding up where they land."""

import numpy as np
from numpy import uint64 as unsigned  # An unsigned index spares numba's test for a negative one.

from engine.arrays import Floats, Ints
from engine.compiled import entry_point, helper
from engine.models.trees.arrays import Counts, Nodes

LANES = 32
"""Rows that walk side by side, so that each one's wait for its next node overlaps with the others'."""


@helper
def _walk(nodes: Nodes, X: Floats, rows: Ints, depths: Ints, sums: Floats, at: Ints) -> None:
    for lane in range(LANES):
        at[lane] = 0
    depth, moved = 0, 1
    for level in range(len(depths)):
        while moved and depth < depths[level]:
            depth, moved = depth + 1, 0
            for lane in range(len(rows)):
                node = nodes[unsigned(at[lane])]
                child = np.int64(node["left"]) + (X[unsigned(rows[lane]), node["feature"]] > node["threshold"])
                moved |= child ^ at[lane]
                at[lane] = child
        for lane in range(len(rows)):
            node = nodes[unsigned(at[lane])]
            sums[level, unsigned(rows[lane])] += node["value"]


@helper
def _walk_along_line(nodes: Nodes, X: Floats, depths: Ints, sums: Floats, waiting: Ints) -> None:
    """With one feature and sorted rows, each node takes a run of them, and only the ends of runs need finding."""
    index = start = depth = level = pending = 0
    stop = len(X)
    while True:
        node = nodes[unsigned(index)]
        while level < len(depths) and (node["left"] == index or depths[level] == depth):
            for row in range(start, stop):
                sums[level, unsigned(row)] += node["value"]
            level += 1
        if level == len(depths):
            if not pending:
                return
            pending -= 5
            saved = waiting[pending:]
            index, start, stop, depth, level = saved[0], saved[1], saved[2], saved[3], saved[4]
            continue
        middle, unsure = start, stop - start
        while unsure:
            half = unsure // 2
            middle += (unsure - half) * (X[unsigned(middle + half), 0] <= node["threshold"])
            unsure = half
        index, depth = node["left"] + (1 if middle == start else 0), depth + 1
        if start < middle < stop:
            saved = waiting[pending:]
            saved[0], saved[1], saved[2], saved[3], saved[4] = index + 1, middle, stop, depth, level
            stop, pending = middle, pending + 5


@entry_point
def add_trees(
    nodes: Nodes,
    starts: Ints,
    X: Floats,
    counts: Counts,
    depths: Ints,
    slots: Ints,
    tally: tuple[Floats, Floats, Floats],
    scratch: Ints,
) -> None:
    """Add each tree's predictions at each depth to the sums. With `counts`, a tree skips the rows that it drew."""
    sums, votes, means = tally
    at, rows = scratch[:LANES], scratch[LANES:]
    for tree in range(len(starts) - 1):
        own, voters = nodes[starts[tree] : starts[tree + 1]], 0
        if X.shape[1] == 1 and len(X) and not len(counts):
            _walk_along_line(own, X, depths, sums, scratch)
            for row in range(len(X)):
                votes[row] += 1
        else:
            for row in range(len(X)):
                votes_here = not len(counts) or counts[tree, row] == 0
                rows[unsigned(voters)] = row
                votes[row] += votes_here
                voters += votes_here
        if 16 * voters > len(own):  # Most of the tree will be read, and reading it in order is much faster.
            for index in range(0, len(own), 2):
                node = own[unsigned(index)]
                at[0] |= node["left"]
        for first in range(0, voters, LANES):
            _walk(own, X, rows[first : min(first + LANES, voters)], depths, sums, at)
        for level in range(len(depths)):
            slot = slots[tree, level]
            for row in range(len(X) if slot >= 0 else 0):
                means[unsigned(slot), row] = sums[level, row] / votes[row]


@entry_point
def sum_trees(
    nodes: Nodes, starts: Ints, X: Floats, depths: Ints, slots: Ints, sums: Floats, stages: Floats, scratch: Ints
) -> None:
    """Add small trees to the one row of `sums`, which after each tree is copied to its slot in `stages`, unless -1."""
    at, rows = scratch[:LANES], scratch[LANES:]
    for first in range(0, len(X), LANES):  # Small trees all stay in the cache, so each row is read only once.
        size = min(LANES, len(X) - first)
        for lane in range(size):
            rows[lane] = first + lane
        for tree in range(len(starts) - 1):
            _walk(nodes[starts[tree] : starts[tree + 1]], X, rows[:size], depths, sums, at)
            for row in range(first, first + size if slots[tree] >= 0 else 0):
                stages[unsigned(slots[tree]), unsigned(row)] = sums[0, unsigned(row)]
