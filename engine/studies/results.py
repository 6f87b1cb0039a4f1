"""What all studies share: they yield results that improve, and the last one is the answer."""

import math
import time
from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from engine import work
from engine.messages import Note, distinct
from engine.metrics import ERROR_RATE, MSE, Metric

Answer = TypeVar("Answer")


@dataclass(frozen=True, eq=False, kw_only=True)
class Result:
    JSON_FIELDS: ClassVar[tuple[str, ...]] = ()

    progress: float = 1.0
    """Below 1 while the result rests on part of the folds or repeats."""
    notes: tuple[Note, ...] = ()

    def noting(self, *notes: Note) -> Self:
        return replace(self, notes=distinct((*self.notes, *notes)))

    def to_json(self) -> dict[str, Any]:
        """Strict JSON values: whatever is not finite becomes None."""
        return {name: _plain(getattr(self, name)) for name in (*self.JSON_FIELDS, "notes")}


@dataclass(frozen=True, eq=False, kw_only=True)
class Scored(Result):
    """Its `_mse` attributes are in the units of its loss. Under 0-1 loss, JSON gives them only as error rates."""

    metric: Metric
    loss = property(lambda self: self.metric.name)

    def to_json(self) -> dict[str, Any]:
        hidden = (name for name in self.JSON_FIELDS if name.endswith("_mse") and self.metric is not MSE)
        return super().to_json() | dict.fromkeys(hidden)


def error_rate(attribute: str) -> property:
    """That attribute of a `Scored` result under 0-1 loss, and otherwise None."""
    return property(lambda self: getattr(self, attribute) if self.metric is ERROR_RATE else None)


def _plain(value: Any) -> Any:
    match value:
        case np.ndarray() | np.generic():
            return _plain(value.tolist())
        case float():
            return value if math.isfinite(value) else None
        case Note():
            return value.to_json()
        case Result():
            return value.to_json()
        case Mapping():
            return {key: _plain(item) for key, item in value.items()}
        case list() | tuple():
            return [_plain(item) for item in value]
        case None | int():
            return value
    return str(value)  # Also for the objects that an outside model's parameters may be.


def final(study: Iterable[Answer], jobs: int | None = None) -> Answer:
    with work.session(jobs):
        return deque(study, maxlen=1)[0]


class Throttle:
    """Says when an interim result is worth summing up. It never affects the last one."""

    FIRST = 0.05
    INTERVAL = 0.12
    SHARE = 0.05
    """Of the time so far. Summing up takes longer as a study grows, and must not crowd out the work."""

    def __init__(self) -> None:
        self._start = time.monotonic()
        self._last = self._start + self.FIRST - self.INTERVAL

    def due(self, progress: float) -> bool:
        work.checkpoint(progress)
        now = time.monotonic()
        if progress >= 1 or now - self._last < max(self.INTERVAL, self.SHARE * (now - self._start)):
            return False
        self._last = now
        return True
