"""What the engine has to say besides numbers."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, Literal


class InputError(ValueError):
    """Bad usage or input. The message names the cause and the remedy, and is shown to users as it is."""


@dataclass(frozen=True)
class Note:
    """Something to know about a result. `code` is stable, for programs; `message` is for people."""

    code: str
    message: str
    severity: Literal["warning", "info"] = "info"
    """A warning could change what the user should believe or do."""
    remedy: tuple[tuple[str, Any], ...] = ()
    """The data flags, by keyword, that act on it or undo it. Lists are added to those already given."""

    @property
    def headline(self) -> str:
        """Its first sentence."""
        return self.message.partition(". ")[0].removesuffix(".") + "."

    def to_json(self) -> dict[str, str]:
        return {"code": self.code, "message": self.message, "severity": self.severity}


def distinct(notes: Iterable[Note]) -> tuple[Note, ...]:
    """Warnings first."""
    return tuple(sorted(dict.fromkeys(notes), key=lambda note: note.severity != "warning"))


def warning(code: str, message: str, **remedy: Any) -> Note:
    return Note(code, message, "warning", tuple(remedy.items()))


def warnings_in(notes: Iterable[Note]) -> list[Note]:
    return [note for note in notes if note.severity == "warning"]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def quoted(text: str) -> str:
    return repr(text if len(text) <= 40 else text[:37] + "...")


def listed(items: Sequence[str], most: int = 5, total: int = 0) -> str:
    """The first few items. `total` is for when they are only the first of a longer list."""
    more = max(total, len(items)) - most
    return ", ".join(items[:most]) + (f" and {more:,} more" if more > 0 else "")


def format_number(number: float | None, digits: int = 3) -> str:
    """A number for reading: a few significant digits, and an exponent only when it would otherwise be long."""
    if number is None or math.isnan(number):
        return "-"
    if math.isinf(number):
        return "huge"
    if 10 ** (digits - 1) <= abs(number) < 1e6:
        return f"{number:,.0f}"
    text = f"{number + 0.0:.{digits - 1}e}" if 0 < abs(number) < 1e-3 else f"{number + 0.0:.{digits}g}"
    mantissa, _, exponent = text.partition("e")
    return f"{float(mantissa):.{digits}g}e{int(exponent)}" if exponent else text


def format_rounded(number: float) -> str:
    """To three digits, as a person would quote an amount: 14,500 rather than 14,523 or 1.45e4."""
    return f"{float(f'{number:.3g}'):,.0f}" if 100 <= abs(number) < 1e12 else format_number(number)


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a mistyped name, which suggests the nearest real one."""
    names = {option.casefold(): option for option in known}
    if nearest := get_close_matches(name.casefold(), names, n=1):
        return InputError(f"There is no {kind} {name!r}. Did you mean {names[nearest[0]]!r}?")
    listed = ", ".join(list(names.values())[:12]) + (", ..." if len(names) > 12 else "")
    return InputError(f"There is no {kind} {name!r}. Choose from: {listed}.")
