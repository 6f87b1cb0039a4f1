"""Encoded rows as bytes, one bin for each range of a column's values."""

import zlib

import numpy as np

from engine import work
from engine.models.boosting.encoding import Columns
from engine.models.boosting.workspace import BINS, UNROLLED, Binned

PARALLEL_SORT_ROWS = 4_000


def binned(columns: Columns) -> Binned:
    from engine.models.boosting.bin_kernel import bin_column

    width, rows = len(columns.values), len(columns.values[0])
    bins, edges = np.empty((width, rows), np.uint8), np.full((width, BINS), np.inf)

    def cut(column: int) -> int:
        work.checkpoint()
        values = columns.values[column]
        return bin_column(values, np.sort(values), edges[column], bins[column])

    sizes = np.array(list((work.parallel_map if rows > PARALLEL_SORT_ROWS else map)(cut, range(width))))
    # In an order that their contents decide, columns are drawn and tie in the same way however the table lists them.
    order = np.argsort([zlib.crc32(column.data) for column in bins], kind="stable")
    by_column, by_row = bins[order], np.zeros((rows, width + -width % UNROLLED), np.uint8)
    by_row[:, :width] = by_column.T
    return Binned(by_column, by_row, edges[order], sizes[order], columns.places[order], columns.are_groups[order])
