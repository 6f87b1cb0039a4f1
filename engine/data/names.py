"""Column names: tidying those in a file, and finding the one that a user means."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from engine.messages import unknown

_ESCAPE_CODE = re.compile(r"\x1b\[[0-9;?]*[ -/]*[@-~]")
_INVISIBLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def tidy(text: str) -> str:
    """On one line, in one Unicode form, and with nothing that a terminal would obey."""
    if not text.isprintable():
        text = _INVISIBLE.sub("", " ".join(_ESCAPE_CODE.sub("", text).split()))
    return unicodedata.normalize("NFC", " ".join(text.split()))


def unique_names(written: Sequence[str]) -> list[str]:
    """Empty names become column1, column2... by position, and repeats become a_2, a_3..."""
    taken, names = set(written), dict[str, None]()
    for place, given in enumerate(written, 1):
        name = stem = given or f"column{place}"
        repeat = 1
        while name in names or (name != given and name in taken):
            repeat += 1
            name = f"{stem}_{repeat}"
        names[name] = None
    return list(names)


def match_name(wanted: str, names: Sequence[str]) -> int | None:
    """An exact match, or else one that differs in case."""
    if wanted in names:
        return names.index(wanted)
    folded = tidy(wanted).casefold()
    return next((place for place, name in enumerate(names) if tidy(name).casefold() == folded), None)


def find_name(wanted: str, names: Sequence[str], kind: str = "column") -> int:
    if (place := match_name(wanted, names)) is None:
        raise unknown(kind, wanted, names)
    return place


def column_names(given: str | Iterable[str], known: Sequence[str] = ()) -> tuple[str, ...]:
    """From comma-separated text, or several such texts. A known name may have commas of its own."""
    with_commas = [name for name in known if "," in name]
    names = []
    for text in [given] if isinstance(given, str) else given:
        parts = text.split(",")
        while parts:
            joins = (n for n in range(len(parts), 1, -1) if match_name(",".join(parts[:n]), with_commas) is not None)
            taken = next(joins, 1) if with_commas else 1
            names.append(",".join(parts[:taken]).strip())
            del parts[:taken]
    return tuple(filter(None, names))
