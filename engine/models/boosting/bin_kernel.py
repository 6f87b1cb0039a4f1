"""Cutting a column into bins of about equal numbers of rows."""

from numpy import uint64 as unsigned

from engine.arrays import Floats
from engine.compiled import entry_point
from engine.models.boosting.workspace import BINS, MISSING
from engine.models.trees.grow_kernel import threshold_between
from engine.models.trees.workspace import Bytes


@entry_point
def bin_column(values: Floats, ordered: Floats, edges: Floats, bins: Bytes) -> int:
    """Fill in `bins`, and as many of `edges` as are needed; the rest must be infinite. Returns the number of bins."""
    rows, steps_left = len(ordered), 0
    for place in range(1, rows):
        steps_left += ordered[place] != ordered[place - 1]
    count = start = 0
    for place in range(1, rows):
        if ordered[place] != ordered[place - 1]:
            bins_left = BINS - count
            if steps_left < bins_left or (place - start) * bins_left >= rows - start or ordered[start] == MISSING:
                edges[count] = threshold_between(ordered[place - 1], ordered[place])
                count, start = count + 1, place
            steps_left -= 1
    for row in range(rows):
        below, step = 0, BINS // 2
        while step:
            below += step * (values[row] > edges[unsigned(below + step - 1)])
            step //= 2
        bins[row] = below
    return count + 1
