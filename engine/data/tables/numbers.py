"""Numbers as people write them: decimal commas, thousands marks, currencies, units and accountants' brackets."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.work import checkpoint

PLAIN = {mark: re.compile(rf"[-+]?(?:\d+(?:\{mark}\d*)?|\{mark}\d+)(?:[eE][-+]?\d+)?", re.ASCII) for mark in ".,"}
"""What pandas reads unaided, for each decimal mark."""
AMBIGUOUS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")

_CURRENCY = r"[A-Z]{0,2}[$€£¥₹₩₽₺₪₫฿₴₦₱¢]|(?:USD|EUR|GBP|JPY|CHF|CAD|AUD|CNY|INR|SEK|NOK|DKK|PLN|BRL|kr\.?|Rs\.?|Fr\.)"
_PARTS = re.compile(
    rf"(?P<sign>[-+]?) ?(?P<currency>{_CURRENCY})? ?(?P<inner>[-+(]?) ?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' _]{0,400}[0-9])?\.?)(?P<power>[eED][-+]?[0-9]{1,3})?(?P<after>[-)]?)"
    rf" ?(?P<unit>{_CURRENCY}|[%‰]|(?:°|[^\W\d_])(?:[^\W\d_]|[/°]){{0,9}}[23]?\.?|°)?"
)
_DIGITS = {
    mark: re.compile(rf"(?:\d*|[1-9]\d{{0,2}}([{other}' _])(?:\d{{2,3}}\1)*\d{{3}})(?:\{mark}\d*)?")
    for mark, other in (".,", ",.")
}
_CLOCK = re.compile(r"(\d{1,3}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?")
_LOOKALIKES = str.maketrans("−–‒‐‑’ʼ", "-----''")
_GROUPING = {".": str.maketrans("", "", ",' _"), ",": str.maketrans(",", ".", ".' _")}
_SCALING_UNITS = {"%", "‰", "k", "K", "M", "B", "bn"}
"""A number without one of these is not on the same scale as a number with it."""


class Number(NamedTuple):
    with_point: float
    """Its value if the decimal mark is a point, or NaN if it cannot be."""
    with_comma: float
    unit: str


def read_number(text: str) -> Number | None:
    if not text.isascii():
        if re.search(r"\d[²³¹⁰-⁹]", text):  # A power or a footnote, which would be folded into one more digit.
            return None
        text = unicodedata.normalize("NFKC", text).translate(_LOOKALIKES)
    text = text.removeprefix("'").removeprefix('="').removesuffix('"') if text[:1] in "'=" else text
    if clock := _CLOCK.fullmatch(text):
        value = int(clock[1]) + int(clock[2]) / 60 + float(clock[3] or 0) / 3600
        return Number(value, value, "hours")
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1].strip()
    if not (parts := _PARTS.fullmatch(text)):
        return None
    sign, currency, inner, digits, power, after, unit = parts.groups("")
    if (signs := sign + inner + after) not in ("", "+", "-", "()") or unit in ("st", "nd", "rd", "th"):
        return None
    point, comma = _value(digits, power, "."), _value(digits, power, ",")
    if math.isnan(point) and math.isnan(comma):
        return None
    factor = -1 if signs in ("-", "()") else 1
    return Number(factor * point, factor * comma, currency + unit)


def _value(digits: str, power: str, mark: str) -> float:
    if not _DIGITS[mark].fullmatch(digits):
        return math.nan
    return float(digits.translate(_GROUPING[mark]) + power.replace("D", "e"))


@dataclass(frozen=True, eq=False)
class Numbers:
    """A column's distinct texts, read both ways."""

    by_mark: dict[str, Floats]
    mark: str
    """The decimal mark that the values themselves show, if they do."""
    unit: str

    @property
    def disputed(self) -> Ints:
        """The texts, such as 1,234, that mean one number with each mark."""
        point, comma = self.by_mark.values()
        return np.flatnonzero((point < comma) | (point > comma))


def read_numbers(texts: Sequence[str], counts: Ints) -> Numbers:
    values = np.full((2, len(texts)), np.nan)
    unit_codes, units = np.zeros(len(texts), np.int64), {"": 0}
    for place, text in enumerate(texts):
        if not place % 10_000:
            checkpoint()
        if number := read_number(text):
            values[0, place], values[1, place], written_unit = number
            unit_codes[place] = units.setdefault(written_unit, len(units))
    values[np.isinf(values)] = np.nan
    readable = ~np.isnan(values).all(axis=0)
    uses = np.bincount(unit_codes, counts * readable, len(units))
    unit, accepted = _accepted_units(Counter(dict(zip(units, map(int, uses), strict=True))))
    values[:, ~np.isin(unit_codes, [units[each] for each in accepted])] = np.nan
    point, comma = (counts[~np.isnan(row)].sum() for row in values)
    return Numbers({".": values[0], ",": values[1]}, "." if point > comma else "," if comma > point else "", unit)


def _accepted_units(uses: Counter[str]) -> tuple[str, list[str]]:
    """The column's unit, and those that a value may have. Kilos among pounds would be wrong as bare numbers."""
    bare = uses.pop("", 0)
    if not uses:
        return "", [""]
    unit, count = uses.most_common(1)[0]
    if count < 0.8 * uses.total() or (count < bare and not re.fullmatch(_CURRENCY, unit)):
        return "", [""]
    return unit, [unit] if unit in _SCALING_UNITS else [unit, ""]
