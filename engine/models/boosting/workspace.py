"""The arrays that the growing kernel reads, and those that it works in.

A row's gradient and weight (its second derivative) are rounded to integers and packed in one word, the gradient above.
One addition then sums both, and sums are exact, so no order of adding changes them. A histogram is cumulative: its
entry for a bin is the sum over all the rows up to that bin. Only a column of groups, which have no order, keeps
each bin's own sum. Either way, an entry is what one split sends left.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Bools, Floats, Ints
from engine.models.trees.workspace import Bytes

BINS = 256
STRIDE = BINS + 8
"""Between the columns of a histogram. A power of two would make them compete for the same lines of the cache."""
UNROLLED = 4
"""Columns that are summed in one step."""
MISSING = -1e200
"""Stands for a missing value. It is far below any number that is accepted, and has a bin to itself."""
MAILBOX = 16
"""Words that two threads talk through: a state, and a span of rows. The rest keep it on a cache line of its own."""
ALONE, IDLE, OFFERED, TAKEN, DONE = range(5)
SQUARED, LOGISTIC, HUBER = range(3)
Rows = NDArray[np.uint32]

DRAWN = 0
LEAF = np.dtype(
    [
        ("spans", "i8", (2, 2)),
        ("node", "i8"),
        ("depth", "i8"),
        ("total", "i8"),
        ("gain", "f8"),
        ("column", "i8"),
        ("cut", "i8"),
    ]
)
"""A leaf of the growing tree: its spans of the drawn and of the other rows, their packed sum, and its best split."""


class Binned(NamedTuple):
    by_column: Bytes
    by_row: Bytes
    """The same, transposed, and padded to a multiple of `UNROLLED`."""
    edges: Floats
    """For each column, the threshold above each bin."""
    sizes: Ints
    """How many bins each column has."""
    places: Ints
    are_groups: Bools
    """As in the encoding's `Columns`."""


class Rules(NamedTuple):
    loss: int
    rate: float
    depth: int
    min_leaf: int
    columns_per_split: int
    subsample: float
    l2: float
    seed: int
    random_cuts: int
    """How many thresholds each column offers at a split. With 0 it offers them all."""


class Scratch(NamedTuple):
    targets: Floats
    scores: Floats
    """The sum of the trees so far, for each training row."""
    huber_scale: Floats
    """One number, which follows the spread of the residuals from round to round."""
    gains: Floats
    """The loss that each column's splits have removed."""
    credits: Floats
    """What each column's splits are favoured by, in variances of the residuals."""
    packed: Ints
    rows: Rows
    """The rows that this tree drew, then the others. A leaf owns a span of each."""
    spare: Rows
    leaves: NDArray[np.void]
    histograms: Ints
    """One for each leaf."""
    shared: Ints
    """Where a second thread is offered rows to sum, and then its histogram: see `assist`."""
    order: Ints
    """The columns, shuffled."""


def scratch_for(binned: Binned, targets: Floats, baseline: float, huber_scale: float, leaves: int) -> Scratch:
    rows, width = binned.by_row.shape
    return Scratch(
        targets=np.array(targets, np.float64),
        scores=np.full(rows, baseline),
        huber_scale=np.array([huber_scale]),
        gains=np.zeros(len(binned.sizes)),
        credits=np.zeros(len(binned.sizes)),
        packed=np.empty(rows, np.int64),
        rows=np.empty(rows, np.uint32),
        spare=np.empty(rows, np.uint32),
        leaves=np.empty(leaves, LEAF),
        histograms=np.empty((leaves, width * STRIDE), np.int64),
        shared=np.zeros(MAILBOX + width * STRIDE, np.int64),
        order=np.arange(len(binned.sizes)),
    )
