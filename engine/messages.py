"""What the engine has to say besides numbers."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches


class InputError(ValueError):
    """Bad usage or input. The message names the cause and the remedy, and is shown to users as it is."""


@dataclass(frozen=True)
class Note:
    """Something to know about a result. `code` is stable, for programs; `message` is for people."""

    code: str
    message: str


def distinct(notes: Iterable[Note]) -> tuple[Note, ...]:
    return tuple(dict.fromkeys(notes))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a mistyped name, which suggests the nearest real one."""
    names = {option.casefold(): option for option in known}
    if nearest := get_close_matches(name.casefold(), names, n=1):
        return InputError(f"There is no {kind} {name!r}. Did you mean {names[nearest[0]]!r}?")
    listed = ", ".join(list(names.values())[:12]) + (", ..." if len(names) > 12 else "")
    return InputError(f"There is no {kind} {name!r}. Choose from: {listed}.")
