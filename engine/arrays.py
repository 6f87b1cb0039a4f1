"""Names for the array types that cross module boundaries, and the memory that arrays take."""

import gc
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]


@dataclass(frozen=True)
class LongArray:
    """One that is made a piece at a time as it is written, so that it never takes its whole size in memory."""

    dtype: np.dtype[Any]
    length: int
    pieces: Callable[[], Iterable[NDArray[Any]]]

    @property
    def shape(self) -> tuple[int]:
        return (self.length,)

    def whole(self) -> NDArray[Any]:
        return np.concatenate(list(self.pieces())).astype(self.dtype)


def arrays_in(root: Any, skipped: tuple[type, ...] = ()) -> dict[int, int]:
    """The bytes of each array that a value keeps alive, by identity. Values of the `skipped` types are not entered."""
    sizes, seen, waiting = {}, set(), [root]
    leaves: tuple[type, ...] = (str, float, int, type(None), type, ModuleType, *skipped)
    while waiting:
        value = waiting.pop()
        if isinstance(value, leaves) or id(value) in seen:
            continue
        seen.add(id(value))
        if isinstance(value, np.ndarray):
            owner = value.base if isinstance(value.base, np.ndarray) else value
            sizes[id(owner)] = owner.nbytes
        elif isinstance(value, tuple | list):
            waiting += value
        elif isinstance(value, dict):
            waiting += list(value.values())
        elif isinstance(value, partial):
            waiting += (value.func, *value.args)
        elif isinstance(value, FunctionType):
            waiting += gc.get_referents(*value.__closure__ or ())
        else:
            waiting += list(getattr(value, "__dict__", {}).values())
    return sizes


def rows_of(X: Floats, rows: Ints) -> Floats:
    """X[rows], several times sooner where rows are short. `take` would first copy all of an X in any other layout."""
    return X.take(rows, axis=0) if X.flags.c_contiguous else X[rows]
