"""What delimited text and Parquet have in common, once they are open."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator

from engine.arrays import Bools, Ints
from engine.data.tables.cells import Cells
from engine.messages import Note

RowFilter = Callable[[Ints], Bools]
"""Which of the rows with these numbers to keep."""


class StoredTable(ABC):
    """A file whose header is known, and whose cells can be read whole or in blocks."""

    header: list[str] | None
    width: int
    most_rows: int
    size: int
    """In bytes, unpacked."""
    rows = 0
    """How many the last reading met, whether or not it kept them."""

    @abstractmethod
    def read(self, keep: RowFilter | None = None) -> list[Cells]: ...

    @abstractmethod
    def blocks(self) -> Iterator[list[Cells]]: ...

    @abstractmethod
    def revise(self, block: list[Cells]) -> bool:
        """Whether this block shows that the columns must be read in another way, from the start. They now will be."""

    @abstractmethod
    def written(self) -> Iterator[list[list[str]]]:
        """Blocks of columns, with every cell as it was written."""

    @abstractmethod
    def notes(self) -> tuple[Note, ...]: ...

    def exceeds(self, cells: int) -> bool:
        """Long texts count as several cells."""
        return max(self.most_rows * self.width, self.size / 25) > cells
