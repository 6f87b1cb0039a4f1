"""The arrays that the growing kernel reads, and those that it works in.

A feature's values are met in order in one of two ways, neither of which sorts anything again:

- While it has many values, it has a *sorted column*, whose entries hold a value's rank above its row's number. A node
  owns the same span of every column, and a split deals that span out to the children in order.
- With at most `BINS` values, each row has a *bin*. Rows are summed into their bins, and the bits of one word tell
  which are in use. This costs nothing for the features that a split does not try. Every feature comes to it once a
  node is down to `BINS` rows, as nearly all nodes are.

A feature with at most `FEW` values also has a *lane* for each possible cut, in which each row has a bit that says
whether it goes left. One vector instruction then adds a row to the sums of `LANES` cuts.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats, Ints

BINS = 64
FEW = 8
LANES = 16
BLOCK = 256
"""Cuts of a sorted column that are scored together."""
Bytes = NDArray[np.uint8]


class Training(NamedTuple):
    X: Floats
    y: Floats
    unit: float
    """What `y` was divided by."""
    columns: Ints
    """A row for each feature: its sorted column over all the training rows."""
    distinct: Ints
    """How many values each feature has."""
    bins: Bytes
    """Each row's bin in each of the features that have few values."""
    examples: Ints
    """For each feature and bin, a row that is in it."""
    first_lanes: Ints
    """Where each feature's lanes begin, and where the last one's end."""
    goes_left: NDArray[np.uint16]
    """Each row's bits, `LANES` to a word."""


class Rules(NamedTuple):
    depth: int
    min_leaf: int
    features_per_split: int


class Scratch(NamedTuple):
    rows: Ints
    """The rows that this tree drew. A node owns a span of them. Odd and even depths each have a copy."""
    columns: Ints
    spare: Ints
    residuals: Floats
    node_residuals: Floats
    node_sizes: Ints
    """These two follow the order of the node's rows. A size is as in `bin_sizes`."""
    goes_right: Bytes
    bins: Bytes
    examples: Ints
    bin_sizes: Ints
    """A bin's distinct rows above its weight, in one integer. All zero between uses, as are the totals."""
    bin_totals: Floats
    running: Floats
    """The weight and the total to the left of each cut in a block."""
    lane_sizes: Ints
    lane_totals: Floats
    lane_scores: Ints
    features: Ints
    spent_until: Ints
    """A feature that cannot split a node cannot split its descendants, whose spans all end by this place."""
    waiting: Ints
    """Nodes that are yet to grow."""
    gaps: NDArray[np.uint32]
    """Each split's node and feature, and the rows on either side of it."""


def unranked(X: Floats, y: Floats) -> Training:
    """With room for what the kernel's `rank_features` finds."""
    rows, width = X.shape
    # Dividing by a power of two is exact, and keeps squares in range whatever the target's scale.
    unit = math.ldexp(1.0, math.frexp(np.abs(y).max())[1])
    columns, distinct = np.empty((width, rows), np.int64), np.empty(width, np.int64)
    bins, examples = np.empty(X.shape, np.uint8), np.empty((width, BINS), np.int64)
    return Training(
        X, y / unit, unit, columns, distinct, bins, examples, np.zeros(width + 1, np.int64), np.empty((0, 0), np.uint16)
    )


def with_lanes(training: Training) -> Training:
    """Once the features are ranked: with room for what the kernel's `fill_lanes` finds."""
    first_lanes = np.append(0, np.where(training.distinct <= FEW, training.distinct - 1, 0).cumsum())
    goes_left = np.zeros((len(training.y), -(-first_lanes[-1] // LANES)), np.uint16)
    return training._replace(first_lanes=first_lanes, goes_left=goes_left)


def scratch_for(training: Training) -> Scratch:
    rows, width = training.X.shape
    lanes = LANES * training.goes_left.shape[1]
    return Scratch(
        rows=np.empty((2, rows + 1), np.int64),
        columns=np.empty((width, rows + 1), np.int64),
        spare=np.empty(rows, np.int64),
        residuals=np.empty(rows),
        node_residuals=np.empty(rows),
        node_sizes=np.empty(rows, np.int64),
        goes_right=np.empty(rows, np.uint8),
        bins=training.bins.copy(),
        examples=training.examples.copy(),
        bin_sizes=np.zeros(BINS, np.int64),
        bin_totals=np.zeros(BINS),
        running=np.empty((2, BLOCK)),
        lane_sizes=np.empty(lanes, np.int64),
        lane_totals=np.empty(lanes),
        lane_scores=np.empty(lanes, np.int64),
        features=np.empty(width, np.int64),
        spent_until=np.empty(width, np.int64),
        waiting=np.empty((rows, 5), np.int64),
        gaps=np.empty((rows, 4), np.uint32),
    )
