"""What the user has said about how to read a table, and which parts of it to use."""

import io
from dataclasses import dataclass

from engine.messages import InputError

SEPARATOR_WORDS = {"space": " ", "tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|"}
DECIMAL_MARKS = {".": ".", ",": ",", "point": ".", "dot": ".", "comma": ","}


@dataclass(frozen=True)
class ReadOptions:
    """Whatever is None is worked out from the file."""

    encoding: str | None = None
    sep: str | None = None
    """One character, or one of `SEPARATOR_WORDS`. A space stands for any run of spaces and tabs."""
    skip: int | None = None
    """Lines to pass over at the top."""
    header: bool | None = None
    decimal: str | None = None
    date_format: str | None = None
    """As for `strptime`, or in the style of DD/MM/YYYY."""
    sheet: str | int | None = None
    """A name, or a position from 1."""
    category: tuple[str, ...] = ()
    """Columns to read as categories, whatever they hold."""

    def __post_init__(self) -> None:
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n\0'):
            raise InputError(f"--sep must be one character, or space, tab, comma or semicolon; not {self.sep!r}.")
        if self.separator is not None and not self.separator.isascii():
            raise InputError(f"--sep must be an ASCII character, not {self.sep!r}.")
        if self.decimal is not None and self.decimal not in DECIMAL_MARKS:
            raise InputError(f"--decimal must be . or , and not {self.decimal!r}.")
        if self.skip is not None and self.skip < 0:
            raise InputError(f"--skip must be 0 or more lines, not {self.skip}.")
        try:
            io.TextIOWrapper(io.BytesIO(), encoding=self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise InputError(f"There is no --encoding {self.encoding!r}. Try utf-8, utf-16 or cp1252.") from None

    @property
    def separator(self) -> str | None:
        return None if self.sep is None else SEPARATOR_WORDS.get(self.sep.lower(), self.sep)

    @property
    def decimal_mark(self) -> str:
        return DECIMAL_MARKS.get(self.decimal or "", "")


@dataclass(frozen=True)
class Selection:
    target: str | None = None
    """By default, the last numeric column."""
    features: tuple[str, ...] | None = None
    """By default, every usable column."""
    missing: str = "fill"
    group: str | None = None
    time: str | None = None

    def __post_init__(self) -> None:
        if self.missing not in ("fill", "drop"):
            raise InputError(f"--missing must be fill or drop, not {self.missing!r}.")
