"""Queries for the engine, and a cache of their answers that stays within a memory bound."""

from collections import Counter, OrderedDict
from collections.abc import Callable, Container, Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple

from engine.arrays import arrays_in
from engine.data.feature import Feature
from engine.data.loading import Table
from engine.messages import InputError
from tui.faults import Fault

MOST_ANSWERS = 300
MOST_BYTES = 300_000_000


class Query(NamedTuple):
    """A pure function and its arguments. A generator's yields are better and better answers."""

    function: Callable[..., Any]
    arguments: tuple[Hashable, ...]


@dataclass(frozen=True)
class Answer:
    value: Any = None
    error: InputError | Fault | None = None
    done: bool = True
    progress: float = 1.0


class Cache:
    """Forgets the answers that were used longest ago."""

    def __init__(self) -> None:
        self._answers: OrderedDict[Query, tuple[Answer, dict[int, int]]] = OrderedDict()
        self._holders: Counter[int] = Counter()
        self.bytes = 0

    def __len__(self) -> int:
        return len(self._answers)

    def get(self, query: Query) -> Answer | None:
        if (entry := self._answers.get(query)) is None:
            return None
        self._answers.move_to_end(query)
        return entry[0]

    def put(self, query: Query, answer: Answer, in_use: Container[Query]) -> None:
        # A query keeps its data alive too. Many share the same arrays, which count once.
        arrays = arrays_in((query.function, query.arguments, answer.value), skipped=(Table, Feature))
        self._answers[query] = answer, arrays
        self.bytes += sum(size for array, size in arrays.items() if not self._holders[array])
        self._holders.update(arrays.keys())
        if len(self._answers) <= MOST_ANSWERS and self.bytes <= MOST_BYTES:
            return
        # What is in use is there anyway. However large its table, that should not crowd out every other answer.
        spare = [old for old in self._answers if old not in in_use and old is not query]
        needed = {}
        for kept in self._answers.keys() - spare:
            needed.update(self._answers[kept][1])
        most_bytes = MOST_BYTES + sum(needed.values())
        for old in spare:
            if len(self._answers) <= MOST_ANSWERS and self.bytes <= most_bytes:
                break
            self._forget(old)

    def _forget(self, query: Query) -> None:
        for array, size in self._answers.pop(query)[1].items():
            self._holders[array] -= 1
            if not self._holders[array]:
                del self._holders[array]
                self.bytes -= size
