"""Cross-validated error over two knobs at once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Data
from engine.data.folds import Scheme, make_folds
from engine.knobs import Knob, Value
from engine.metrics import Loss
from engine.models.base import Model
from engine.studies.cross_validation import validate
from engine.studies.results import Result
from engine.studies.sweeps import Case

Side = tuple[Knob, Sequence[Value]]


@dataclass(frozen=True, eq=False, kw_only=True)
class ErrorMap(Result):
    cv: Floats
    """A row for each value of the first knob."""

    @property
    def best(self) -> tuple[int, int] | None:
        if not np.isfinite(self.cv).any():
            return None
        row, column = np.unravel_index(np.nanargmin(self.cv), self.cv.shape)
        return int(row), int(column)


def error_map(
    model: Model, data: Data, up: Side, across: Side, cv: Scheme, loss: Loss, seed: int
) -> Iterator[ErrorMap]:
    models = tuple(model.turned(up[0], row).turned(across[0], column) for row in up[1] for column in across[1])
    for errors in validate(Case(models, data.changed(test=None)), make_folds(data, cv, seed), loss, seed):
        yield ErrorMap(cv=errors.cv.reshape(len(up[1]), -1), progress=errors.progress)
