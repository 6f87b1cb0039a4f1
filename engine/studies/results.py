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


def _plain(value: Any) -> Any:
    match value:
        case np.ndarray() | np.generic():
            return _plain(value.tolist())
        case float():
            return value if math.isfinite(value) else None
        case Note():
            return {"code": value.code, "message": value.message}
        case Result():
            return value.to_json()
        case Mapping():
            return {key: _plain(item) for key, item in value.items()}
        case list() | tuple():
            return [_plain(item) for item in value]
    return value


def final(study: Iterable[Answer], jobs: int | None = None) -> Answer:
    with work.session(jobs):
        return deque(study, maxlen=1)[0]


class Pace:
    """Says when an interim result is worth summing up. It never affects the last one."""

    INTERVAL = 0.12

    def __init__(self) -> None:
        self._last = time.monotonic()

    def due(self, progress: float) -> bool:
        work.checkpoint(progress)
        if progress >= 1 or time.monotonic() - self._last < self.INTERVAL:
            return False
        self._last = time.monotonic()
        return True
