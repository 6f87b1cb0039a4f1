"""Axes: their limits, and round numbers to mark them with."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, Literal

import numpy as np

from engine.arrays import Floats
from engine.messages import format_number

Tick = tuple[float, str]
FAR = 1e300


@dataclass(frozen=True)
class Axis:
    name: str
    low: float
    high: float
    scale: Literal["linear", "whole", "log", "date"] = "linear"
    named: tuple[Tick, ...] = ()
    """Ticks that come first, for places that are not what their number says."""
    only_named: bool = False

    def __post_init__(self) -> None:
        smallest = 1e-300 if self.scale == "log" else -FAR
        low, high = (min(max(end, smallest), FAR) if math.isfinite(end) else 1.0 for end in (self.low, self.high))
        if not high - low > 1e-13 * max(abs(low), abs(high), 1e-290):
            margin = abs(low) / 2 if abs(low) > 1e-290 or self.scale == "log" else 1.0
            low, high = low - margin, low + margin
        object.__setattr__(self, "low", float(low))
        object.__setattr__(self, "high", float(high))

    def unit(self, values: Any) -> Floats:
        """Where values fall, from 0 at one end to 1 at the other. Zero on a log axis is far below it."""
        values = np.asarray(values, dtype=np.float64)
        with np.errstate(all="ignore"):
            if self.scale == "log":
                low = math.log(self.low)
                return np.asarray((np.log(np.maximum(values, 1e-320)) - low) / (math.log(self.high) - low))
            return np.asarray((values - self.low) / (self.high - self.low))

    def ticks(self, most: int) -> list[Tick]:
        """At most that many round ticks, besides the named ones."""
        if self.only_named:
            return list(self.named)
        most = max(most, 2)
        found = self._powers(most) if self.scale == "log" else self._dates(most) if self.scale == "date" else []
        return [*self.named, *(found or self._multiples(most))]

    def _multiples(self, most: int) -> list[Tick]:
        places: range = range(0)
        for step in round_numbers((self.high - self.low) / (most + 1)):
            if self.scale == "whole" and step < 1:
                continue
            coarser = range(math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9) + 1)
            if len(coarser) < 2 <= len(places):
                break
            places, unit = coarser, step
            if len(places) <= most:
                break
        return [(place * unit, tick_label(place * unit, unit, max(-self.low, self.high))) for place in places]

    def _powers(self, most: int) -> list[Tick]:
        powers = range(math.ceil(math.log10(self.low) - 1e-9), math.floor(math.log10(self.high) + 1e-9) + 1)
        stride = max(1, math.ceil(len(powers) / most))
        kept = [power for power in powers if power % stride == 0]
        short = all(-3 <= power <= 3 for power in kept)
        return [(10.0**p, f"{10.0**p:g}" if short or abs(p) < 2 else f"1e{p}") for p in kept] if len(kept) > 1 else []

    def _dates(self, most: int) -> list[Tick]:
        if not -700_000 < self.low < self.high < 2_900_000 or self.high - self.low < 2:
            return []
        epoch = date(1970, 1, 1)
        first, last = (epoch + timedelta(days) for days in (math.ceil(self.low), math.floor(self.high)))
        if last.year - first.year >= 2:
            years = Axis("", first.year + 1, last.year, "whole").ticks(most)
            return [((date(int(year), 1, 1) - epoch).days, label) for year, label in years]
        days = Axis("", self.low, self.high, "whole").ticks(max(2, most * 2 // 3))
        return [(day, str(epoch + timedelta(day))) for day, _ in days]


def round_numbers(least: float) -> Iterator[float]:
    """1, 2, 5, 10, 20... from the first that is at least that much."""
    for power in range(math.floor(math.log10(least)), 308):
        yield from (step for lead in (1, 2, 5) if (step := float(f"{lead}e{power}")) >= least)


def tick_label(value: float, step: float, reach: float) -> str:
    if not value:
        return "0"
    digits = max(1, math.floor(math.log10(abs(value)) + 1e-9) - math.floor(math.log10(step) + 1e-9) + 1)
    for size, suffix in ((1e9, "e9"), (1e6, "e6"), (1e3, "k")):
        if max(size, 1e4) <= reach < 1e12 and step >= size / 10:
            return f"{value / size:.{max(digits, 3)}g}{suffix}"
    if step >= 1e-4 and reach < 1e12:
        return f"{value:.{max(0, -math.floor(math.log10(step) + 1e-9))}f}"
    return format_number(value, min(max(digits, 2), 16))


def spanning(name: str, *values: Any, margin: float = 0.05, scale: Any = "linear") -> Axis:
    """An axis that holds the finite values, with room to spare."""
    joined = np.concatenate([np.ravel(part) for part in values])
    finite = joined[np.abs(joined) < FAR]
    low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 1.0)
    return Axis(name, low - margin * (high - low), high + margin * (high - low), scale)


def rounded_up(value: float) -> float:
    """A slightly larger round number, so that a limit stays put while the value under it wobbles."""
    if not 1e-300 < value < FAR:
        return 1.0
    power = 10.0 ** math.floor(math.log10(value))
    return power * next(lead for lead in (1, 1.5, 2, 3, 4, 5, 6, 8, 10, 15) if lead * power >= value)
