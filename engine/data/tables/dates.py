"""Dates as days since 1970."""

import datetime
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np
import pandas as pd

from engine.arrays import Floats, Ints
from engine.data.tables.shapes import ZERO, ByteTexts, whole_numbers
from engine.messages import InputError
from engine.work import checkpoint

ISO = "ISO8601"
COMPACT = "%Y%m%d"
PERIOD = "periods"
"""Quarters, months or weeks by number, such as 2020Q1. Each stands for its first day."""
YEARS_AHEAD = 10
"""A two-digit year is never taken to be further in the future."""
_PERIOD = re.compile(
    r"(?P<year>\d{4})[-/ _]?(?P<unit>[QMW])(?P<number>\d\d?)|(?:Q(?P<quarter>\d)|(?P<first>\d)Q)[-/ _]?(?P<of>\d{4})",
    re.I,
)
_OFFSET = re.compile(r":\d\d(?:\.\d+)? ?([-+])(\d\d):?(\d\d)?$")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_SHAPES = {
    r"\d{4}-\d\d?(-\d\d?)?": [ISO],
    r"\d{4}([/.])\d\d?\1\d\d?": ["%Y{0}%m{0}%d"],
    r"\d\d?([-/.])\d\d?\1\d{4}": ["%d{0}%m{0}%Y", "%m{0}%d{0}%Y"],
    r"\d\d?([-/]|\.(?=\d\d))\d\d?\1\d\d": ["%d{0}%m{0}%y", "%m{0}%d{0}%y"],
    rf"\d\d?([- /]?){_MONTH}\1\d{{4}}": ["%d{0}%b{0}%Y", "%d{0}%B{0}%Y"],
    rf"\d\d?([- /]){_MONTH}\1\d\d": ["%d{0}%b{0}%y"],
    rf"{_MONTH} \d\d?(,?) \d{{4}}": ["%b %d{0} %Y", "%B %d{0} %Y"],
    rf"[a-z]+, {_MONTH} \d\d?, \d{{4}}": ["%A, %B %d, %Y", "%a, %b %d, %Y"],
    rf"{_MONTH}([- ])\d{{4}}": ["%b{0}%Y", "%B{0}%Y"],
    rf"\d{{4}}([- ]){_MONTH}": ["%Y{0}%b", "%Y{0}%B"],
    r"\d\d?/(?:19|20)\d\d": ["%m/%Y"],
    r"(?:19|20)\d\d/\d\d?": ["%Y/%m"],
}
_PATTERNS = {re.compile(rf"{shape}(?:,?[ T]\d\d?:\d\d.*)?", re.I): formats for shape, formats in _SHAPES.items()}
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p", ", %H:%M:%S", ", %I:%M:%S %p")
_FORMAT_WORDS = {"yyyy": "%Y", "yy": "%y", "mmm": "%b", "mm": "%m", "dd": "%d"}
_TIMED = re.compile("%[HIMSfpzZXcT]")
_FAR_YEAR = re.compile(r"(?<!\d)(?!0000|1[7-9]|2[01])\d{4}(?=\d{4}$|\D|$)")
_BATCH = 5_000
_CLOCK_SHAPE = re.compile(rb"(?<=9[ T])(99?):(99)(?::(99)(?:\.(9{1,9}))?)?(?![9:.])( ?[AaPp][Mm])?")


@dataclass(frozen=True, eq=False)
class Dates:
    days: Floats
    format: str
    judged: int
    alternative: str = ""
    """A format that fits as well, with day and month the other way round."""

    @cached_property
    def failures(self) -> int:
        return int(np.isnan(self.days[: self.judged]).sum())

    @property
    def day_first(self) -> bool | None:
        return _day_first(self.format)


def date_formats(text: str) -> list[str]:
    """Those that the text has the shape of."""
    for pattern, formats in _PATTERNS.items():
        if match := pattern.fullmatch(text):
            return [each.format(*match.groups()) for each in formats]
    return [PERIOD] if _period_start(text) else []


def strptime_format(given: str) -> str:
    """The value of --date-format, checked."""
    format = given if "%" in given else re.sub("(?i)yyyy|yy|mmm|mm|dd", lambda m: _FORMAT_WORDS[m[0].lower()], given)
    try:
        if "%" in format:
            pd.to_datetime(["1"], format=format, errors="coerce")
            return format
    except (ValueError, re.error):
        pass
    raise InputError(f"--date-format {given!r} is not a date format. Give one such as %d/%m/%Y.")


def read_dates(
    texts: Sequence[str], sample: Sequence[str], judged: int, preferred: str, last_year: int | None
) -> Dates | None:
    """By the format that reads most of the first `judged` texts. `preferred` settles a tie, even with other separators.

    Two-digit years fall in the century that ends with `last_year`, or else in the one that keeps them together.
    """
    shaped = [format for text in sample for format in date_formats(text)]
    formats = [format for format in dict.fromkeys(shaped) if shaped.count(format) > len(sample) / 10]
    if preferred and preferred not in formats and not np.isnat(_moments(sample, preferred)).all():
        formats.insert(0, preferred)
    if isinstance(texts, ByteTexts) and formats and ("%H:%M" in preferred or not _TIMED.search(preferred)):
        clocks, midnights = _without_clocks(texts)
        codes, distinct = midnights.distinct()
        moments: Iterable[np.ndarray] = (_moments(distinct, format)[codes] + clocks for format in formats)
    else:
        moments = (_moments(texts, format) for format in formats)
    readings = [Dates(days_since_1970(own), format, judged) for own, format in zip(moments, formats, strict=True)]
    readings = [replace(d, days=_in_century(d.days, last_year)) if "%y" in d.format else d for d in readings]
    if not readings:
        return None
    # A format in which the order of day and month matters comes first, as it is the one that has to be remembered.
    readings.sort(key=lambda dates: (dates.day_first is None, dates.failures, dates.day_first != _day_first(preferred)))
    best = readings[0]
    for other in readings[1:]:
        if other.day_first in (None, best.day_first):  # ISO dates among others, or other separators.
            np.copyto(best.days, other.days, where=np.isnan(best.days))
        elif (
            other.failures == best.failures
            and _day_first(preferred) is None
            and (abs(other.days - best.days)[:judged] > 0).any()
        ):
            return replace(best, alternative=other.format)
    return best


def _day_first(format: str) -> bool | None:
    """None where the order is not in doubt."""
    return format.startswith("%d") if re.match(r"%[dm].?%[dm]", format) else None


def _period_start(text: str) -> str:
    """As an ISO date. Empty if the text is no period."""
    if not (period := _PERIOD.fullmatch(text)):
        return ""
    year, unit = int(period["year"] or period["of"]), (period["unit"] or "Q").upper()
    number = int(period["number"] or period["quarter"] or period["first"])
    try:
        if unit == "W":
            start = datetime.date.fromisocalendar(year, number, 1)
        else:
            start = datetime.date(year, 3 * number - 2 if unit == "Q" else number, 1)
    except ValueError:
        return ""
    return start.isoformat() if 1600 < year < 2200 else ""


def year_of(days: Floats) -> Ints:
    return np.floor(days).astype(np.int64).astype("datetime64[D]").astype("datetime64[Y]").astype(np.int64) + 1970


def _in_century(days: Floats, last_year: int | None) -> Floats:
    known = ~np.isnan(days)
    years = year_of(days[known])
    if not len(years):
        return days
    if last_year is None:
        present = np.unique(years)
        latest_first = range(datetime.date.today().year + YEARS_AHEAD, 1998, -1)
        last_year = min(latest_first, key=lambda last: int(np.ptp((last - present) % 100)))
    centuries = (last_year - years) // 100
    months = np.floor(days[known]).astype(np.int64).astype("datetime64[D]").astype("datetime64[M]")
    moved = months + (1_200 * centuries).astype("timedelta64[M]")
    shifted = days.copy()
    shifted[known] += days_since_1970(moved) - days_since_1970(months)
    return shifted


def utc_offsets(texts: Sequence[str], sample: Sequence[str]) -> Floats | None:
    """In days, how far each text's clock is ahead of UTC. None if the texts do not say."""
    if not any(map(_OFFSET.search, sample)):
        return None
    if isinstance(texts, ByteTexts):
        codes, distinct = _without_clocks(texts)[1].distinct()
        return np.array([_offset(text) for text in distinct])[codes]
    return np.array([_offset(text) for text in texts])


def _offset(text: str) -> float:
    zone = _OFFSET.search(text)
    return int(zone[1] + "1") * (60 * int(zone[2]) + int(zone[3] or 0)) / 1_440 if zone else 0.0


def _without_clocks(texts: ByteTexts) -> tuple[np.ndarray, ByteTexts]:
    """The time on each text's clock, and the texts with their clocks at zero. Few of those are distinct."""
    clocks, rest = np.zeros(len(texts), np.int64), ByteTexts(texts.array.copy())
    for shape, places, matrix in texts.alike():
        checkpoint()
        if not (clock := _CLOCK_SHAPE.search(shape)):
            continue
        spans = [range(*clock.span(part)) for part in (1, 2, 3, 4)]
        spans[0] = range(0) if clock[5] else spans[0]  # The hours of a twelve-hour clock stay, as it has no zero.
        hours, minutes, seconds, fraction = (whole_numbers(matrix, span[:6]) for span in spans)
        is_valid = (hours < 24) & (minutes < 60) & (seconds < 60)
        microseconds = ((hours * 60 + minutes) * 60 + seconds) * 10**6 + fraction * 10 ** (6 - len(spans[3][:6]))
        clocks[places] = microseconds * is_valid
        for column in chain(*spans):
            matrix[:, column] = ZERO
        rest.array[places[is_valid]] = matrix.view(rest.array.dtype)[is_valid, 0]
    return clocks.view("timedelta64[us]"), rest


def _moments(texts: Sequence[str], format: str) -> np.ndarray:
    """In UTC. NaT where a text does not have this format."""
    if format == PERIOD:
        return _moments([_period_start(text) for text in texts], ISO)
    moments = _parsed(texts, format)
    # pandas 2 knows only the years from 1678 to 2261. The calendar repeats every 400.
    failed = np.flatnonzero(np.isnat(moments)).tolist() if pd.__version__.startswith("2.") else []
    if far := {place: year for place in failed if (year := _FAR_YEAR.search(texts[place]))}:
        cycles, years = np.divmod([int(year[0]) - 1800 for year in far.values()], 400)
        moved = [_FAR_YEAR.sub(str(1800 + year), texts[place], 1) for place, year in zip(far, years, strict=True)]
        moments[list(far)] = _parsed(moved, format) + cycles * np.timedelta64(146_097, "D")
    return moments


def _parsed(texts: Sequence[str], format: str) -> np.ndarray:
    moments = np.full(len(texts), np.datetime64("NaT", "us"))
    timed = format == ISO or bool(_TIMED.search(format))
    for start in range(0, len(texts), _BATCH):
        batch = np.array([text.removesuffix(" UTC") for text in texts[start : start + _BATCH]], dtype=object)
        found = moments[start : start + _BATCH]
        checkpoint()
        has_clock = np.array([":" in text for text in batch])
        # pandas takes these two words for the present moment, whatever the format.
        unread = (batch != "now") & (batch != "today")
        for clock in _CLOCKS[: 1 if timed else None]:
            if (tried := unread & np.isnat(found) & (timed or has_clock == bool(clock))).any():
                read = pd.to_datetime(batch[tried], format=format + clock, errors="coerce", utc=True, cache=False)
                found[tried] = read.tz_localize(None).to_numpy().astype(found.dtype)
    return moments


def days_since_1970(moments: np.ndarray) -> Floats:
    return np.asarray((moments.astype("datetime64[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "D"))


def date_text(days: float) -> str:
    """In ISO form, without a time at midnight."""
    return str(np.datetime64(round(days * 86_400), "s")).removesuffix("T00:00:00")
