"""Axes that several views share. Each depends on the data or the whole sweep, so it holds still while a knob moves."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Data
from engine.params import Knob, Value
from engine.studies.inspection.slices import span
from tui.figures.axes import Axis, rounded_up, spanning

SHOWN_ROWS = 2_000


@dataclass(frozen=True)
class KnobScale:
    """Places for a knob's values, including those that have none on a number line: zero on a log axis, no limit."""

    knob: Knob
    values: Sequence[Value]

    @property
    def axis(self) -> Axis:
        knob, places = self.knob, self.places
        odd = [value for value in self.values if self.place(value) != value or value in knob.words.values()]
        named = tuple((self.place(value), "∞" if value is None else knob.text(value)) for value in odd)
        scale = "log" if knob.log else "whole" if knob.whole else "linear"
        if len(places) == 1:
            named = ((float(places[0]), knob.shown(self.values[0])),)
        return Axis(knob.label, places.min(), places.max(), scale, named, len(places) == 1)  # type: ignore[arg-type]

    @property
    def places(self) -> Floats:
        return np.array([self.place(value) for value in self.values])

    def place(self, value: Value) -> float:
        if isinstance(value, int | float) and (value or not self.knob.log):
            return value
        numbers = [other for other in self.values if isinstance(other, int | float) and other] or [1.0]
        if value == 0:
            return min(numbers) / (2 if self.knob.whole else 10)
        return max(numbers) * 1.2 + 1


def error_axis(name: str, series: Sequence[Floats], lowest: float, guessing: float, from_zero: bool = False) -> Axis:
    """Errors far worse than guessing leave the frame, rather than flattening the ones that matter."""
    values = np.concatenate(series)
    values = values[np.isfinite(values)]
    if not len(values) or not values.max() > 0:
        return Axis(name, 0, 1)
    lowest = max(lowest if math.isfinite(lowest) else values.min(), 1e-6 * guessing, 1e-300)
    top = min(values.max(), max(1.5 * guessing, 3 * lowest))
    if top > 5 * lowest:
        bottom = lowest / 30 if from_zero else max(values.min(), lowest / 10)
        high = math.ceil(2 * math.log10(min(values.max(), 2 * top))) / 2
        low = min(math.floor(2 * math.log10(min(bottom, lowest))) / 2, math.floor(high) - 1)
        return Axis(name, 10**low, 10**high, "log")
    if from_zero or values.min() < top / 3:
        return Axis(name, 0, rounded_up(top))
    return spanning(name, [values.min(), top], margin=0.1)


def feature_axis(data: Data, place: int) -> Axis:
    feature = data.features[place]
    if feature.levels:
        named = tuple((float(code), level[:12]) for code, level in enumerate(feature.levels))
        return Axis(feature.name, *span(data, place), named=named, only_named=True)
    return spanning(feature.name, span(data, place), margin=0, scale="date" if feature.kind == "date" else "linear")


def target_axis(data: Data, shown: Data) -> Axis:
    """For a problem it is the same for every sample."""
    if data.classes:
        named = tuple((float(code), name[:8]) for code, name in enumerate(data.classes))
        return Axis(data.target, -0.25, 1.25, named=named, only_named=True)
    if (problem := data.problem) is None:
        return spanning(data.target, shown.y, margin=0.08)
    truth = problem.truth(problem.probes())
    reach = 2.2 * problem.noise if problem.noise else 0.3 * np.ptp(truth) * (data.rows < 10)
    return spanning(data.target, truth - reach, truth + reach, margin=0.06)
