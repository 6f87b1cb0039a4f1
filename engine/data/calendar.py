"""The season, weekday and hour that a date gives. Dates are in days since 1970."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from engine.arrays import Floats
from engine.data.feature import Feature, Part

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
CALENDAR_PARTS = ("season", "weekday", "hour")
FEWEST_ROWS = 24
SEASON_SPAN, WEEKDAY_SPAN, HOUR_SPAN = 690, 20, 2
"""The days that a table must cover. Within one period, a cycle cannot be told from a trend."""
SEASON_HARMONICS, HOUR_HARMONICS = 4, 8
_DAY = 86_400
_FARTHEST = 1e8
"""In days. NumPy's calendar overflows far beyond this."""


def calendar_features(name: str, local_days: Floats) -> Iterator[Feature]:
    """Those that the dates span enough of. `local_days` is the time on the clock, whatever its zone."""
    days = local_days[~np.isnan(local_days)]
    if len(days) < FEWEST_ROWS:
        return
    span, dates = np.ptp(days), _dates(np.unique(np.floor(days)))
    months = dates.astype("datetime64[M]")
    if span >= SEASON_SPAN:
        yield from _cycle(name, "season", months.astype(np.int64) % 12, len(days), SEASON_HARMONICS)
    # Monthly figures, dated to the first or last day, fall on every weekday by accident.
    if span >= WEEKDAY_SPAN and len(np.unique(dates - months)) > 4:
        weekdays = np.bincount(calendar_values("weekday", days).astype(np.int64))
        if weekdays.max() <= 0.8 * len(days):
            yield Feature(f"{name} weekday", "category", WEEKDAYS, source=name, part="weekday")
    if span >= HOUR_SPAN:
        yield from _cycle(
            name, "hour", np.floor(_seconds(days) / 3_600).astype(np.int64) % 24, len(days), HOUR_HARMONICS
        )


def calendar_values(part: Part, local_days: Floats) -> Floats:
    """A phase from 0 up to 1, or a position in `WEEKDAYS`."""
    seconds = _seconds(np.nan_to_num(local_days))
    days = np.floor(seconds / _DAY).astype(np.int64)
    if part == "season":
        ends = _dates(np.array([days.min(initial=0), days.max(initial=0)])).astype("datetime64[Y]").astype(np.int64)
        starts = np.arange(ends[0], ends[1] + 2).astype("datetime64[Y]").astype("datetime64[D]").astype(np.int64)
        year = np.searchsorted(starts, days, "right") - 1
        values = (seconds / _DAY - starts[year]) / np.diff(starts)[year]
    elif part == "weekday":
        values = ((days + WEEKDAYS.index("Thursday")) % 7).astype(float)  # 1970 began on one.
    else:
        values = (seconds - days * _DAY) / _DAY
    return np.where(np.isnan(local_days), np.nan, values)


def refresh_calendar(X: Floats, features: Sequence[Feature]) -> None:
    """Work out each season, weekday and hour again from its date's column, in place."""
    places = {feature.name: place for place, feature in enumerate(features)}
    for place, feature in enumerate(features):
        if feature.part in CALENDAR_PARTS:
            date = places[feature.source]
            X[:, place] = calendar_values(feature.part, X[:, date] + features[date].utc_offset)


def _cycle(name: str, part: Part, steps: np.ndarray, rows: int, most: int) -> Iterator[Feature]:
    """`steps` are the months or hours that occur. Each wave needs more than two of them, and rows to be fitted to."""
    if harmonics := min(most, (int(np.count_nonzero(np.bincount(steps))) - 1) // 2, math.isqrt(rows) // 3):
        yield Feature(f"{name} {part}", "cycle", source=name, harmonics=harmonics, part=part)


def _seconds(days: Floats) -> Floats:
    """Rounded, so that midnight cannot fall a hair before the end of the previous day."""
    return np.round(np.clip(days, -_FARTHEST, _FARTHEST) * _DAY, 3)


def _dates(days: Floats) -> np.ndarray:
    return days.astype(np.int64).astype("datetime64[D]")
