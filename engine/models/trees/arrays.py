"""Grown trees, as the kernels hold them and as model files hold them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Ints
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

    def joined(field: str) -> NDArray[np.generic]:
        return np.concatenate([arrays.nodes[field] for arrays in batches])

    splits = np.isfinite(joined("threshold"))
    return {
        "sizes": np.concatenate([np.diff(arrays.starts) for arrays in batches]),
        "is_split": splits,
        "feature": joined("feature")[splits].astype(np.int32),
        "threshold": joined("threshold")[splits],
        "left": joined("left")[splits].astype(np.int32),
        "value": joined("value")[~splits],
    }


def restore(state: State, width: int) -> TreeArrays:
    """Kernels check no index, so this makes sure that every walk stays inside its tree and comes to an end."""
    splits = stored_array(state["is_split"], np.bool_, None)
    sizes = stored_array(state["sizes"], np.int64, None)
    if not len(sizes) or sizes.min() < 1 or sizes.max() > len(splits) or sizes.sum() != len(splits):
        raise ValueError("the trees' sizes do not add up")
    starts = np.concatenate([[0], np.cumsum(sizes)])
    place = np.arange(len(splits)) - np.repeat(starts[:-1], sizes)
    count = np.count_nonzero(splits)
    feature, left = (stored_array(state[name], np.int32, count) for name in ("feature", "left"))
    if ((feature < 0) | (feature >= width)).any():
        raise ValueError("a split names a feature that is not there")
    if ((left <= place[splits]) | (left >= np.repeat(sizes, sizes)[splits] - 1)).any():
        raise ValueError("a split's children do not follow it in its tree")

    nodes = np.zeros(len(splits), NODE)
    nodes["threshold"], nodes["left"] = np.inf, place
    nodes["threshold"][splits] = stored_array(state["threshold"], np.float64, count)
    nodes["feature"][splits], nodes["left"][splits] = feature, left
    nodes["value"][~splits] = stored_array(state["value"], np.float64, len(splits) - count)
    return TreeArrays(nodes, starts)
