"""Grown trees, as the kernels hold them and as model files hold them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine import work
from engine.arrays import Bools, Ints, LongArray
from engine.files import stored_array
from engine.models.base import State

NODE = np.dtype([("threshold", "f8"), ("feature", "u4"), ("left", "u4"), ("value", "f8")], align=True)
"""A row goes to node `left` of its tree if its `feature` is at most `threshold`, and otherwise to `left` + 1.

A leaf leads back to itself, so that walking needs no test for one. Every node has the mean target of its rows as its
`value`, so that a tree can be cut off at any depth.
"""
Nodes = NDArray[np.void]
Counts = NDArray[np.uint8]
"""How often each training row was drawn: a row for each tree."""
UNLIMITED = 2**31
"""A depth that no tree reaches."""
RUN = 250_000
"""Nodes that are converted at a time. A forest can fill most of the memory."""


@dataclass(frozen=True, eq=False)
class TreeArrays:
    """Some trees, end to end."""

    nodes: Nodes
    starts: Ints
    """Where each tree begins, and where the last one ends."""

    def __len__(self) -> int:
        return len(self.starts) - 1

    def part(self, first: int, stop: int) -> "TreeArrays":
        return TreeArrays(self.nodes, self.starts[first : stop + 1])


def concatenate(batches: Sequence[TreeArrays]) -> TreeArrays:
    if len(batches) == 1:
        return batches[0]
    sizes = np.concatenate([[0], *(np.diff(arrays.starts) for arrays in batches)])
    return TreeArrays(np.concatenate([arrays.nodes for arrays in batches]), np.cumsum(sizes))


def store(batches: Sequence[TreeArrays]) -> State:
    """The layout of format 1, which must stay as it is whatever becomes of `NODE`."""
    runs = [each.nodes[start : start + RUN] for each in batches for start in range(0, len(each.nodes), RUN)]
    count, splits = sum(map(len, runs)), sum(int(np.count_nonzero(_is_split(run))) for run in runs)

    def of_splits(field: str, dtype: type) -> LongArray:
        return LongArray(np.dtype(dtype), splits, lambda: (run[field][_is_split(run)] for run in runs))

    return {
        "sizes": np.concatenate([np.diff(arrays.starts) for arrays in batches]),
        "is_split": LongArray(np.dtype(bool), count, lambda: map(_is_split, runs)),
        "feature": of_splits("feature", np.int32),
        "threshold": of_splits("threshold", np.float64),
        "left": of_splits("left", np.int32),
        "value": LongArray(np.dtype(float), count - splits, lambda: (run["value"][~_is_split(run)] for run in runs)),
    }


def _is_split(nodes: Nodes) -> Bools:
    return np.asarray(np.isfinite(nodes["threshold"]))


def restore(state: State, width: int) -> TreeArrays:
    """Kernels check no index, so this makes sure that every walk stays inside its tree and comes to an end."""
    is_split = stored_array(state["is_split"], np.bool_, None)
    sizes = stored_array(state["sizes"], np.int64, None)
    if not len(sizes) or sizes.min() < 1 or sizes.max() > len(is_split) or sizes.sum() != len(is_split):
        raise ValueError("the trees' sizes do not add up")
    starts, count = np.concatenate([[0], np.cumsum(sizes)]), np.count_nonzero(is_split)
    feature, left = (stored_array(state[name], np.int32, count) for name in ("feature", "left"))
    threshold = stored_array(state["threshold"], np.float64, count)
    value = stored_array(state["value"], np.float64, len(is_split) - count)
    if count and not 0 <= feature.min() <= feature.max() < width:
        raise ValueError("a split names a feature that is not there")

    nodes, done = np.zeros(len(is_split), NODE), 0
    for start in range(0, len(nodes), RUN):
        work.checkpoint()
        run, splits = nodes[start : start + RUN], is_split[start : start + RUN]
        numbers = np.arange(start, start + len(run))
        tree, own = np.searchsorted(starts, numbers, "right") - 1, slice(done, done + int(splits.sum()))
        place = numbers - starts[tree]
        if ((left[own] <= place[splits]) | (left[own] >= sizes[tree[splits]] - 1)).any():
            raise ValueError("a split's children do not follow it in its tree")
        run["threshold"], run["left"] = np.inf, place
        run["threshold"][splits], run["feature"][splits], run["left"][splits] = threshold[own], feature[own], left[own]
        run["value"][~splits] = value[start - own.start : start + len(run) - own.stop]
        done = int(own.stop)
    return TreeArrays(nodes, starts)
