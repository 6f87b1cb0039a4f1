"""Dates as days since 1970."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from engine.arrays import Floats
from engine.messages import InputError
from engine.work import checkpoint

ISO = "ISO8601"
COMPACT = "%Y%m%d"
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
    r"\d\d?/(?:19|20)\d\d": ["%m/%Y"],
    r"(?:19|20)\d\d/\d\d?": ["%Y/%m"],
}
_PATTERNS = {re.compile(rf"{shape}(?:,?[ T]\d\d?:\d\d.*)?", re.I): formats for shape, formats in _SHAPES.items()}
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p", ", %H:%M:%S", ", %I:%M:%S %p")
_FORMAT_WORDS = {"yyyy": "%Y", "yy": "%y", "mmm": "%b", "mm": "%m", "dd": "%d"}
_BATCH = 5_000


@dataclass(frozen=True, eq=False)
class Dates:
    days: Floats
    format: str
    alternative: str = ""
    """A format that fits as well, with day and month the other way round."""

    @cached_property
    def failures(self) -> int:
        return int(np.isnan(self.days).sum())

    @property
    def day_first(self) -> bool | None:
        return _day_first(self.format)


def date_formats(text: str) -> list[str]:
    """Those that the text has the shape of."""
    for pattern, formats in _PATTERNS.items():
        if match := pattern.fullmatch(text):
            return [each.format(*match.groups()) for each in formats]
    return []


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


def read_dates(texts: Sequence[str], sample: Sequence[str], preferred: str = "") -> Dates | None:
    """By the format that reads the most texts. `preferred` settles a tie, even if it has other separators."""
    shaped = [format for text in sample for format in date_formats(text)]
    formats = [format for format in dict.fromkeys(shaped) if shaped.count(format) > len(sample) / 10]
    if preferred and preferred not in formats and not np.isnan(_days(sample, preferred)).all():
        formats.insert(0, preferred)
    readings = [Dates(_days(texts, format), format) for format in formats]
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
            and (abs(other.days - best.days) > 0).any()
        ):
            return replace(best, alternative=other.format)
    return best


def _day_first(format: str) -> bool | None:
    """None where the order is not in doubt."""
    return format.startswith("%d") if re.match(r"%[dm].?%[dm]", format) else None


def _days(texts: Sequence[str], format: str) -> Floats:
    days = np.full(len(texts), np.nan)
    timed = format == ISO or bool(re.search("%[HIMSfpzZXcT]", format))
    for start in range(0, len(texts), _BATCH):
        batch = np.array([text.removesuffix(" UTC") for text in texts[start : start + _BATCH]], dtype=object)
        found = days[start : start + _BATCH]
        checkpoint()
        has_clock = np.array([":" in text for text in batch])
        # pandas takes these two words for the present moment, whatever the format.
        unread = (batch != "now") & (batch != "today")
        for clock in _CLOCKS[: 1 if timed else None]:
            if (tried := unread & np.isnan(found) & (timed or has_clock == bool(clock))).any():
                moments = pd.to_datetime(batch[tried], format=format + clock, errors="coerce", utc=True, cache=False)
                found[tried] = days_since_1970(moments.tz_localize(None).to_numpy())
    return days


def days_since_1970(moments: np.ndarray) -> Floats:
    return np.asarray((moments.astype("datetime64[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "D"))
