"""Numbers as people write them: decimal commas, thousands marks, currencies, units, durations and bounds."""

import math
import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple, Self

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.data.tables.shapes import ZERO, ByteTexts, whole_numbers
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
_ONE_RUN = re.compile(rb"[^9]*9[9.,' _]*[^9]*")
"""The shape of a text with a single number in it."""
_LOOKALIKES = str.maketrans("−–‒‐‑’ʼ", "-----''")
_GROUPING = {".": str.maketrans("", "", ",' _"), ",": str.maketrans(",", ".", ".' _")}

H_MM, M_SS, H_MM_SS = CLOCKS = "h:mm", "m:ss", "h:mm:ss"
"""The units of durations and times of day. 58:30 is h:mm until its column shows otherwise."""
MAGNITUDES = {
    **dict.fromkeys(("k", "K", "thousand", "tsd"), 1e3),
    **dict.fromkeys(("m", "M", "MM", "mn", "mln", "mio", "million"), 1e6),
    **dict.fromkeys(("b", "B", "bn", "mrd", "billion"), 1e9),
    "T": 1e12,
    "trillion": 1e12,
    "lakh": 1e5,
    "crore": 1e7,
}
_HOURS = {H_MM_SS: 1, H_MM: 1, M_SS: 1 / 60, "week": 168, "day": 24, "h": 1}
_HOURS |= {"min": 1 / 60, "m": 1 / 60, "s": 1 / 3_600, "ms": 1 / 3_600_000}
_SCALES: tuple[dict[str, float], ...] = (
    _HOURS,
    {"year": 12, "month": 1},
    {"mg": 1e-3, "g": 1, "kg": 1e3, "t": 1e6, "oz": 28.349523125, "lb": 453.59237},
    {"mm": 1, "cm": 10, "m": 1e3, "km": 1e6, "in": 25.4, "ft": 304.8, "mi": 1_609_344},
    {"ml": 1, "cl": 10, "l": 1e3},
    {"KB": 1, "MB": 1e3, "GB": 1e6, "TB": 1e9},
)
"""Units that one column may mix, with their relative sizes."""
_SYNONYMS = {
    "$": "usd us$ dollar",
    "€": "eur euro",
    "£": "gbp",
    "%": "percent pct",
    "year": "yr",
    "month": "mo",
    "week": "wk",
    "day": "d",
    "h": "hr hour",
    "min": "minute",
    "s": "sec second",
    "g": "gram",
    "kg": "kilo kilogram",
    "lb": "pound",
    "l": "l litre liter",
    "m": "metre meter",
    "in": "inch inche",
    "ft": "foot feet",
    "mi": "mile",
}
_UNIT_NAMES = {unit.lower(): unit for scale in (MAGNITUDES, *_SCALES) for unit in scale if len(unit) > 1}
_UNIT_NAMES |= {word: unit for unit, words in _SYNONYMS.items() for word in words.split()}
MAGNITUDE_SYMBOLS = {"k", "K", "M", "B", "bn"}
SCALING_UNITS = {"%", "‰", *MAGNITUDE_SYMBOLS}
"""A number without one of these is not on the same scale as a number with it."""

_MAGNITUDE_FIRST = re.compile(rf"(.*\d) ?({'|'.join(MAGNITUDES)}|Mio|Mrd)\.? ?({_CURRENCY})")
_LONG_CLOCK = re.compile(r"(?:(-?\d{1,6}) days?,? )?([-+]?)(?:(\d{1,9}):)?(\d{1,3}):([0-5]\d(?:[.,]\d+)?)")
_TWELVE_HOUR = re.compile(r"(1[0-2]|0?\d):([0-5]\d)(?::([0-5]\d))? ?([ap])\.?m\.?", re.I)
_TERM = re.compile(r"(\d{1,9}(?:\.\d+)?) ?([a-z]{1,7}),? ?")
_ISO_DURATION = re.compile(r"P(\d+D)?T((?:[\d.]{1,20}[HMS]){1,3})")
_BOUND_WORDS = {
    "<": "<|under|below|less than|fewer than",
    ">": ">|over|above|more than|greater than",
    "<=": "<=|≤|up to|at most|or less|or fewer|or under|and under",
    ">=": ">=|≥|at least|+|or more|or over|or older|and over|and above",
    "~": "~|≈|about|approx.|ca.",
}
_RELATIONS = {word: relation for relation, words in _BOUND_WORDS.items() for word in words.split("|")}
_BOUND = re.compile(
    r"(?P<before>[<>]=?|[≤≥~≈]|[a-z .]{3,12}(?= ))? ?(?P<number>\W{0,2}\d[\d.,]*+[^+]{0,12}?)"
    r"(?: ?(?P<after>\+|(?:or|and) [a-z]+)(?P<unit> ?[a-z%]{1,10})?)?",
    re.I,
)


class Number(NamedTuple):
    with_point: float
    """Its value if the decimal mark is a point, or NaN if it cannot be."""
    with_comma: float
    unit: str
    relation: str = ""
    """For a bound such as <2 or 3+: <, <=, >, >= or ~."""


def read_number(text: str) -> Number | None:
    """With its unit under a standard name. An amount of money is multiplied out, so that $2K is 2,000 in $."""
    if not (number := read_literal_number(text)):
        if amount := len(text) < 40 and _MAGNITUDE_FIRST.fullmatch(text):
            return read_number(amount[3] + amount[1] + amount[2])
        return _read_duration(text) if len(text) < 60 else None
    unit, size = _standard_unit(number.unit)
    if size == 1:
        return number if unit == number.unit else number._replace(unit=unit)
    return Number(round(number.with_point * size, 6), round(number.with_comma * size, 6), unit)


def read_bound(text: str) -> Number | None:
    parts = _BOUND.fullmatch(text) if len(text) < 60 else None
    if not parts or bool(parts["before"]) == bool(parts["after"]):
        return None
    relation = _RELATIONS.get((parts["before"] or parts["after"]).lower())
    number = read_number(parts["number"] + (parts["unit"] or ""))
    return number._replace(relation=relation) if number and relation else None


def read_number_or_bound(text: str) -> Number | None:
    return read_number(text) or read_bound(text)


def read_literal_number(text: str) -> Number | None:
    """The digits and the unit as they are written, so that $2K is 2 in $K."""
    if not text.isascii():
        if re.search(r"\d[²³¹⁰-⁹]", text):  # A power or a footnote, which would be folded into one more digit.
            return None
        text = unicodedata.normalize("NFKC", text).translate(_LOOKALIKES)
    text = text.removeprefix("'").removeprefix('="').removesuffix('"') if text[:1] in "'=" else text
    if clock := _CLOCK.fullmatch(text):
        value = int(clock[1]) + int(clock[2]) / 60 + float(clock[3] or 0) / 3600
        return Number(value, value, H_MM_SS if clock[3] else H_MM)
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


def _read_duration(text: str) -> Number | None:
    """Such as 1:23.45, 2 days 01:00:00, 1h 20m, PT1H20M or 1:20 PM."""
    if clock := _LONG_CLOCK.fullmatch(text):
        days, sign, hours, minutes, seconds = clock.groups("")
        value = int(hours or 0) + int(minutes) / 60 + float(seconds.replace(",", ".")) / 3_600
        value = 24 * int(days or 0) + (-value if sign == "-" else value)
        if not hours:
            return Number(60 * value, 60 * value, H_MM if seconds.isdecimal() else M_SS) if not days else None
    elif clock := _TWELVE_HOUR.fullmatch(text):
        value = int(clock[1]) % 12 + 12 * (clock[4] in "pP") + int(clock[2]) / 60 + int(clock[3] or 0) / 3_600
    else:
        iso = _ISO_DURATION.fullmatch(text)
        spelled = "".join(iso.groups("")).lower() if iso else text.lower()
        terms = [(float(count), _HOURS.get(_standard_unit(unit)[0])) for count, unit in _TERM.findall(spelled)]
        if not terms or _TERM.sub("", spelled) or not all(size for _, size in terms):
            return None
        value = sum(count * size for count, size in terms if size)
    return Number(value, value, H_MM_SS)


def clock_text(hours: float) -> str:
    """A duration, as `read_number` reads it back."""
    minutes, microseconds = divmod(round(abs(hours) * 3.6e9), 60_000_000)
    seconds = f"{microseconds / 1e6:09.6f}".rstrip("0").removesuffix(".")
    return f"{'-' if hours < 0 else ''}{minutes // 60}:{minutes % 60:02}:{seconds}"


def is_currency(unit: str) -> bool:
    return bool(re.fullmatch(_CURRENCY, unit))


@lru_cache(1_000)
def _standard_unit(written: str) -> tuple[str, float]:
    """Its usual name, and the magnitude that follows a currency."""
    if re.fullmatch("[KM][$€£]", written):
        return written[1], MAGNITUDES[written[0]]
    if money := re.fullmatch(rf"({_CURRENCY})(\w+)\.?", written):
        suffix = money[2] if money[2] in MAGNITUDES else _standard_unit(money[2])[0]
        if suffix in MAGNITUDES or is_currency(suffix):
            return _standard_unit(money[1])[0], MAGNITUDES.get(suffix, 1)
    word = written.removesuffix(".").lower()
    singular = word.removesuffix("s") if len(word) > 2 else word
    # Case matters in a short symbol: mW is not MW.
    usual = singular if len(word) > 3 and word.isalpha() else written
    return _UNIT_NAMES.get(word) or _UNIT_NAMES.get(singular) or usual, 1


def unit_size(unit: str, units: Sequence[str]) -> float:
    """How many of a column's first unit make this one. NaN if the column cannot hold it."""
    base = units[0] if units else ""
    unit = M_SS if unit == H_MM and M_SS in units else unit
    if unit == base:
        return 1
    if units and unit in MAGNITUDES and (not base or is_currency(base) or base in MAGNITUDE_SYMBOLS):
        return MAGNITUDES[unit] / MAGNITUDES.get(base, 1)
    if unit in units or unit in CLOCKS or base in CLOCKS:
        return next((sizes[unit] / sizes[base] for sizes in _SCALES if unit in sizes and base in sizes), math.nan)
    return math.nan


def are_comparable(unit: str, other: str) -> bool:
    return any(unit in sizes and other in sizes for sizes in _SCALES)


@dataclass(frozen=True, eq=False)
class Numbers:
    """A column's distinct texts, read with each decimal mark."""

    values: Floats
    """One row for a decimal point, and one for a comma."""
    counts: Ints
    unit_codes: Ints
    """Positions in `unit_names`, or -1 for a text that is no number."""
    unit_names: list[str]
    is_bound: Bools
    units: tuple[str, ...] = ()
    """Once the values are on one scale, the units that they came from. They are in the first."""

    def with_mark(self, mark: str) -> Floats:
        return np.asarray(self.values[".,".index(mark)])

    @property
    def mark(self) -> str:
        """The decimal mark that the values themselves show, if they do."""
        point, comma = (self.counts[~np.isnan(row)].sum() for row in self.values)
        return "." if point > comma else "," if comma > point else ""

    @property
    def disputed(self) -> Ints:
        """The texts, such as 1,234, that mean one number with each mark."""
        point, comma = self.values
        return np.flatnonzero((point < comma) | (point > comma))

    @cached_property
    def unit_counts(self) -> Counter[str]:
        """The cells that have each unit. Bare numbers are not counted."""
        counts = np.bincount(self.unit_codes + 1, self.counts, len(self.unit_names) + 1)[1:]
        return Counter(
            {unit: int(count) for unit, count in zip(self.unit_names, counts, strict=True) if unit and count}
        )

    @property
    def bare_count(self) -> int:
        return int(self.counts[self.unit_codes == 0].sum())

    def scaled(self, sizes: Sequence[float], units: tuple[str, ...] = ()) -> Self:
        """With each of `unit_names` multiplied by its size."""
        with np.errstate(over="ignore"):
            values = self.values * np.array([*sizes, np.nan])[self.unit_codes]
        return replace(self, values=np.clip(values, -sys.float_info.max, sys.float_info.max), units=units)

    def in_units(self, units: tuple[str, ...]) -> Self:
        sizes = [unit_size(unit, units) if unit else 1 for unit in self.unit_names]
        is_mixed = len(units) > 1 and units[0] not in ("", "s") and not is_currency(units[0])
        scaled = self.scaled(sizes, units)
        if units and (is_mixed or units[0] in SCALING_UNITS) and self.unit_counts:
            # Among these a bare number could be on any scale, unless it is zero.
            scaled.values[(self.unit_codes == 0) & (self.values != 0)] = np.nan
        return scaled

    @cached_property
    def own_units(self) -> tuple[str, ...]:
        """The units that most of the cells agree on. None if they do not agree, as in 1A, 2B, 3C."""
        counts = self.unit_counts
        if not (present := [unit for unit, _ in counts.most_common()]):
            return ()
        magnitudes = [unit for unit in present if unit in MAGNITUDES]
        choices = [[unit for unit in present if unit in sizes] for sizes in _SCALES if present[0] in sizes]
        is_known = bool(choices) and (counts.total() > 1 or M_SS in counts)
        if currency := next(filter(is_currency, present), ""):
            choices.append([currency, *magnitudes])
        elif self._are_magnitudes(magnitudes):
            choices.insert(0, ["", *magnitudes])
        units = max([*choices, present[:1]], key=lambda choice: sum(counts[unit] for unit in choice))
        agreeing = sum(counts[unit] for unit in units)
        if agreeing < 0.8 * counts.total():
            return ()
        if self.bare_count and units[0] and not is_known and not is_currency(units[0]):
            # As in 1, 1a, 2, 2a.
            is_suffix = len(units[0]) == 1 and units[0].isalpha() and np.count_nonzero(self.counts) <= 25
            if is_suffix or agreeing < self.bare_count:
                return ()
        return self._clock_units(units) if set(units) & set(CLOCKS) else tuple(units)

    def _sizes_in(self, unit: str) -> Floats:
        code = self.unit_names.index(unit) if unit in self.unit_names else -2
        return np.asarray(np.abs(np.fmax(*self.values[:, (self.unit_codes == code) & (self.counts > 0)])))

    def _are_magnitudes(self, suffixes: list[str]) -> bool:
        """Whether they take over where smaller numbers end, as in 950, 1.2K and in 850K, 3M, but not in 12, 221B."""
        if not suffixes or not (bare := self._sizes_in("")).any():
            return len({MAGNITUDES[unit] for unit in suffixes}) > 1
        least = min(float(self._sizes_in(unit).min()) * MAGNITUDES[unit] for unit in suffixes)
        widest_gap = 1_000 if sum(self.unit_counts[unit] for unit in suffixes) > 1 else 3
        return least <= widest_gap * float(bare.max()) or all(len(unit) > 1 for unit in suffixes)

    def _clock_units(self, units: list[str]) -> tuple[str, ...]:
        """Beside short times that count seconds, 58:30 is in minutes."""
        others = [unit for unit in units if unit not in CLOCKS]
        long, short = self._sizes_in(H_MM_SS), self._sizes_in(H_MM)
        if M_SS in units:  # A bare number is then seconds, as in 59.80, 1:01.25.
            return ("s" if self.bare_count and not len(long) else H_MM_SS, M_SS, *others)
        if not len(long):
            return (H_MM, *others)
        if len(short):
            in_minutes = np.median(long) < 6 or 24 <= np.median(short) < 60
        else:
            in_minutes = np.median(long) < 6 and (np.round(long * 3_600) % 60).any()
        return (H_MM_SS, M_SS, *others) if in_minutes else (H_MM_SS, *others)


def read_numbers(
    texts: Sequence[str], counts: Ints, read: Callable[[str], Number | None] = read_number_or_bound
) -> Numbers:
    values, is_bound = np.full((2, len(texts)), np.nan), np.zeros(len(texts), bool)
    unit_codes, units = np.full(len(texts), -1), {"": 0}
    unread: Iterable[tuple[int, str]] = enumerate(texts)
    if isinstance(texts, ByteTexts):
        for own, with_marks, example in _read_by_shape(texts) if read is read_number_or_bound else ():
            values[0, own], values[1, own] = with_marks
            unit_codes[own], is_bound[own] = units.setdefault(example.unit, len(units)), bool(example.relation)
        unread = zip(np.flatnonzero(unit_codes < 0).tolist(), texts.take(unit_codes < 0), strict=True)
        read = lru_cache(100_000)(read)
    for done, (place, text) in enumerate(unread):
        if not done % 10_000:
            checkpoint()
        if number := read(text):
            values[0, place], values[1, place], unit, relation = number
            unit_codes[place] = units.setdefault(unit, len(units))
            if relation:
                is_bound[place] = True
    values[np.isinf(values)] = np.nan
    unit_codes[np.isnan(values).all(axis=0)] = -1
    return Numbers(values, counts, unit_codes, list(units), is_bound)


def _read_by_shape(texts: ByteTexts) -> Iterator[tuple[Ints, list[Floats], Number]]:
    """Some places, their values with each mark, and how one text of their shape reads.

    Its value shows what the digits are to be divided by. Only a leading zero can change that, as in 0,125.
    """
    for shape, places, matrix in texts.alike():
        checkpoint()
        columns = [place for place, byte in enumerate(shape) if byte == ord("9")]
        if not _ONE_RUN.fullmatch(shape) or len(columns) > sys.float_info.dig:
            continue
        digits, has_zero = whole_numbers(matrix, columns), matrix[:, columns[0]] == ZERO
        for own in map(np.flatnonzero, (~has_zero, has_zero)):
            largest = own[digits[own].argmax()] if len(own) else None
            if largest is not None and (example := read_number_or_bound(texts[places[largest]])):
                divisors = [_divisor(int(digits[largest]), value) for value in example[:2]]
                if all(divisors):
                    yield places[own], [digits[own] / divisor for divisor in divisors], example


def _divisor(digits: int, value: float) -> float:
    """The power of ten, with its sign, that turns one into the other; or 0. It is NaN for NaN."""
    if not value or math.isnan(value):
        return value
    divisor = math.copysign(10.0 ** round(math.log10(digits / abs(value))), value)
    return divisor if abs(divisor) >= 1 and digits / divisor == value else 0
