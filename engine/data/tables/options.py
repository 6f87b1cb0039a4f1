"""What the user has said about how to read a table, and which parts of it to use. Each field is a flag."""

import io
from dataclasses import dataclass, fields
from typing import Annotated, Any

from engine.messages import InputError, unknown
from engine.params import Choice, Many, Param, Switch, check_params

SEPARATOR_WORDS = {"space": " ", "tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|"}
DECIMAL_MARKS = {".": ".", ",": ",", "point": ".", "dot": ".", "comma": ","}


class _LineCount(Param):
    def check(self, value: Any) -> int | None:
        if value is not None and not str(value).strip().isdecimal():
            raise InputError(f"--{self.name} must be 0 or more lines, not {value}.")
        return None if value is None else int(value)


class _Values(Many):
    """Its items hold no commas, so they can be split without a table."""

    def check(self, value: Any) -> Any:
        if value is None:
            return None
        return tuple(item.strip() for text in super().check(value) for item in text.split(",") if item.strip())


class _RowNumbers(_Values):
    def check(self, value: Any) -> tuple[int, ...]:
        items = super().check(value) or ()
        if wrong := [item for item in items if not item.isdecimal() or not int(item)]:
            raise InputError(f"--{self.name} takes row numbers from 1, such as 58,60; not {wrong[0]!r}.")
        return tuple(sorted(set(map(int, items))))


class _Names(Many):
    """Column names, of which there are none by default."""

    def check(self, value: Any) -> Any:
        return super().check(value) or ()


@dataclass(frozen=True)
class ReadOptions:
    """Whatever is None is worked out from the file."""

    encoding: Annotated[str | None, Param("encoding", "Such as utf-8 or cp1252.")] = None
    sep: Annotated[str | None, Param("sep", "One character, or space, tab, comma or semicolon.", "CHAR")] = None
    skip: Annotated[int | None, _LineCount("skip", "Lines to pass over at the top.", "N")] = None
    header: Annotated[bool | None, Switch("header", "Whether the first row holds names.", both=True)] = None
    decimal: Annotated[str | None, Param("decimal", "The decimal mark.", ".|,")] = None
    date_format: Annotated[str | None, Param("date-format", "Such as %d/%m/%Y or DD/MM/YYYY.", "FORMAT")] = None
    sheet: Annotated[str | int | None, Param("sheet", "A workbook's sheet, by name or number.")] = None
    category: Annotated[tuple[str, ...], _Names("category", "Read these columns as categories.", "A,B")] = ()
    na: Annotated[
        tuple[str, ...] | None,
        _Values("na", "Values that mean missing, or none. [codes such as -999 are guessed]", "A,B|none"),
    ] = None

    def __post_init__(self) -> None:
        check_params(self)
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n\0'):
            raise InputError(f"--sep must be one character, or space, tab, comma or semicolon; not {self.sep!r}.")
        if self.separator is not None and not self.separator.isascii():
            raise InputError(f"--sep must be an ASCII character, not {self.sep!r}.")
        if self.decimal is not None and self.decimal not in DECIMAL_MARKS:
            raise InputError(f"--decimal must be . or , and not {self.decimal!r}.")
        try:
            io.TextIOWrapper(io.BytesIO(), encoding=self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise InputError(f"There is no --encoding {self.encoding!r}. Try utf-8, utf-16 or cp1252.") from None

    @property
    def separator(self) -> str | None:
        """One character. A space stands for any run of spaces and tabs."""
        return None if self.sep is None else SEPARATOR_WORDS.get(self.sep.lower(), self.sep)

    @property
    def decimal_mark(self) -> str:
        return DECIMAL_MARKS.get(self.decimal or "", "")

    @property
    def na_values(self) -> tuple[str, ...] | None:
        """None if they are to be guessed."""
        return () if self.na == ("none",) else self.na


@dataclass(frozen=True)
class Selection:
    target: Annotated[str | None, Param("target", "The column to predict. [the last numeric one]", "COL")] = None
    features: Annotated[
        tuple[str, ...] | None, Many("features", "The columns to predict it from. [every usable one]", "A,B")
    ] = None
    missing: Annotated[str, Choice("missing", "What to do about missing features", options=("fill", "drop"))] = "fill"
    group: Annotated[str | None, Param("group", "Rows that share this column's value stay in one fold.", "COL")] = None
    time: Annotated[str | None, Param("time", "Validate forward in the order of this column.", "COL")] = None
    drop: Annotated[tuple[str, ...], _Names("drop", "Leave these columns out.", "A,B")] = ()
    keep: Annotated[tuple[str, ...], _Names("keep", "Use these columns although they would be left out.", "A,B")] = ()
    drop_rows: Annotated[
        tuple[int, ...], _RowNumbers("drop-rows", "Leave out these rows, numbered as the notes number them.", "N,M")
    ] = ()
    shuffle: Annotated[bool, Switch("shuffle", "Use plain shuffled folds, whatever the table suggests.")] = False

    def __post_init__(self) -> None:
        check_params(self)
        if self.shuffle and (self.group or self.time):
            raise InputError(
                f"--shuffle and --{'group' if self.group else 'time'} cannot both decide the folds. Choose one."
            )


def split_keywords(keywords: dict[str, Any]) -> tuple[ReadOptions, Selection]:
    """Each keyword goes to the class that has a field of its name."""
    reading, choosing = ([field.name for field in fields(owner)] for owner in (ReadOptions, Selection))
    for keyword in keywords:
        if keyword not in reading + choosing:
            raise unknown("keyword", keyword, reading + choosing)
    return (
        ReadOptions(**{name: value for name, value in keywords.items() if name in reading}),
        Selection(**{name: value for name, value in keywords.items() if name in choosing}),
    )
