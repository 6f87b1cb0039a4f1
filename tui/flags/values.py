"""The text of `--values`: numbers, words and ranges."""

import math
from typing import Any

from engine import limits
from engine.messages import InputError
from engine.models.base import Model
from engine.params import Knob, decades, magnitude
from engine.studies.sweeps import find_knob
from tui.flags.options import Given

MOST_UNIT_STEPS = 100


def values_from(given: Given, model: Model) -> list[Any] | None:
    if "values" not in given:
        return None
    if "over" not in given:
        raise InputError("--values needs --over, to say which knob they are for.")
    knob = find_knob(model, given["over"])
    values: list[Any] = []
    for part in given["values"].replace(",", " ").split():
        values += _range(knob, part) if ":" in part else [_value(knob, part)]
    return values


def _value(knob: Knob, text: str) -> Any:
    try:
        return knob.check(text)
    except InputError as error:
        raise InputError(f"In --values: {error}") from None


def _range(knob: Knob, text: str) -> list[float]:
    """FIRST:LAST or FIRST:LAST:STEP. Both ends are included, wherever the steps fall."""
    refusal = InputError(f"--values {text} is not a range. Write FIRST:LAST or FIRST:LAST:STEP, rising.")
    ends = text.split(":", 2)
    first, last = (magnitude(_value(knob, end)) for end in ends[:2])
    if not first <= last < math.inf:
        raise refusal
    if len(ends) == 2:
        return sorted({first, *_usual_stops(knob, first, last), last})
    try:
        step = float(ends[2])
    except ValueError:
        raise refusal from None
    if not step > 0:
        raise refusal
    return sorted({first, *_stepped(first, last, step), last})


def _usual_stops(knob: Knob, first: float, last: float) -> list[float]:
    has_whole_ends = first % 1 == last % 1 == 0
    if knob.whole or (has_whole_ends and 2 <= last - first <= MOST_UNIT_STEPS):
        return _stepped(first, last, 1)
    if knob.log and first > 0:
        return [stop for stop in decades(-300, 300) if first < stop < last]
    return _stepped(first, last, (last - first) / 10 or 1)


def _stepped(first: float, last: float, step: float) -> list[float]:
    """The values between the ends, rounded so that three steps of 0.1 are 0.3."""
    steps = (last - first) / step
    limits.require(steps + 1, limits.SWEEP, "values in a sweep", "Take larger steps, as in 0:1000:50.")
    return [float(f"{first + place * step:.12g}") for place in range(1, math.ceil(steps - 1e-9))]
