"""Encoded rows as bytes, one bin for each range of a column's values."""

import zlib

import numpy as np

from engine import work
from engine.arrays import Floats
from engine.models.boosting.workspace import BINS, GROUP, Binned
from engine.models.trees.builder import PARALLEL_SORT_ROWS


def binned(encoded: Floats) -> Binned:
    """From the encoded columns, a row each."""
    from engine.models.boosting.bin_kernel import bin_column

    width, rows = encoded.shape
    bins, edges = np.empty((width, rows), np.uint8), np.full((width, BINS), np.inf)

    def cut(column: int) -> int:
        work.checkpoint()
        return bin_column(encoded[column], np.sort(encoded[column]), edges[column], bins[column])

    sizes = np.array(list((work.parallel_map if rows > PARALLEL_SORT_ROWS else map)(cut, range(width))))
    # In an order that their contents decide, columns are drawn and tie in the same way however the table lists them.
    columns = np.argsort([zlib.crc32(column.data) for column in bins], kind="stable")
    by_column, by_row = bins[columns], np.zeros((rows, width + -width % GROUP), np.uint8)
    by_row[:, :width] = by_column.T
    return Binned(by_column, by_row, edges[columns], sizes[columns], columns)
