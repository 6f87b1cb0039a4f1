"""Sending rows down trees."""

import numpy as np
from numpy import uint64 as unsigned  # An unsigned index spares numba's test for a negative one.

from engine.arrays import Floats, Ints
from engine.compiled import kernel
from engine.models.trees.grove import Counts, Nodes

LANES = 16
"""Rows that walk side by side, so that each one's wait for its next node overlaps with the others'."""


@kernel(_nrt=False)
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
        own, voters = nodes[starts[tree] :], 0
        for row in range(len(X)):
            votes_here = not len(counts) or counts[tree, row] == 0
            rows[unsigned(voters)] = row
            votes[row] += votes_here
            voters += votes_here
        for first in range(0, voters, LANES):
            lanes = rows[first : min(first + LANES, voters)]
            for lane in range(LANES):
                at[lane] = 0
            depth, moved = 0, 1
            for level in range(len(depths)):
                while moved and depth < depths[level]:
                    depth, moved = depth + 1, 0
                    for lane in range(len(lanes)):
                        node = own[unsigned(at[lane])]
                        child = np.int64(node["left"]) + (X[unsigned(lanes[lane]), node["feature"]] > node["threshold"])
                        moved |= child ^ at[lane]
                        at[lane] = child
                for lane in range(len(lanes)):
                    node = own[unsigned(at[lane])]
                    sums[level, unsigned(lanes[lane])] += node["value"]
        for level in range(len(depths)):
            slot = slots[tree, level]
            if slot >= 0:
                for row in range(len(X)):
                    means[slot, row] = sums[level, row] / votes[row]
