"""Pieces of Python source. Text from users goes in only through `repr`."""

from collections.abc import Iterable
from dataclasses import dataclass, field

WIDTH = 88
INDENT = "    "


@dataclass(frozen=True)
class Call:
    """A call. With no name it is a tuple, or a list."""

    name: str
    arguments: tuple["Call | str", ...]
    brackets: str = "()"

    def source(self, depth: int = 0) -> str:
        """On one line if that is short, and otherwise with a line for each argument."""
        parts = [part.source(depth + 1) if isinstance(part, Call) else part for part in self.arguments]
        inside = ", ".join(parts)
        if "\n" in inside or len(INDENT * depth + self.name + inside) > WIDTH:
            inside = "".join(f"\n{INDENT * (depth + 1)}{part}," for part in parts) + f"\n{INDENT * depth}"
        return f"{self.name}{self.brackets[0]}{inside}{self.brackets[1]}"


def call(name: str, *arguments: Call | str, **keywords: object) -> Call:
    """Arguments are source. Keywords are values, and those that are None are left out."""
    return Call(name, (*arguments, *(f"{key}={value!r}" for key, value in keywords.items() if value is not None)))


def listed(items: Iterable[Call | str]) -> Call:
    return Call("", tuple(items), "[]")


def pipeline(*steps: Call) -> Call:
    return steps[0] if len(steps) == 1 else call("make_pipeline", *steps)


@dataclass
class Listing:
    """What must stand above the model, each thing once."""

    definitions: list[str] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)

    def define(self, *blocks: str) -> None:
        self.definitions += (block for block in blocks if block not in self.definitions)

    def comment(self, line: str) -> None:
        if line not in self.comments:
            self.comments.append(line)
