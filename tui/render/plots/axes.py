"""Labelled axes. Marks are placed from 0 to 1 along each, by `Axis.unit`, so that no size of number can overflow."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import XAxis, YAxis

from engine.arrays import Floats
from tui.figures import styles
from tui.figures.axes import Axis, Tick
from tui.render.plots.panel import SIZE, SMALL, Panel, measure, shortened, widest, with_minus
from tui.render.plots.styles import RULE

TICK_ROOM, NAME_ROOM = 7, 17
LINE = 1.25 * SMALL
RISE = 0.7
"""The height of a slanted label, for each point of its length."""
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def framed(panel: Panel, x: Axis, y: Axis, margin: float = 0, square: bool = False) -> tuple[Axes, Axis, Axis]:
    """Axes that fill the panel, with `margin` points beyond their ends. A square frame widens one of them."""
    width, longest = max(panel.width - 60, 1), widest((label for _, label in x.named), SMALL)
    # Numbers can be thinned out, but a level's name cannot be told from its neighbours'.
    is_crowded = x.only_named and (longest + 6) * len(x.named) > width
    has_words = any(character.isalpha() for _, label in x.named for character in label)
    slanted = min(longest, panel.height / 3) if is_crowded and has_words else 0
    area = panel.inset(0, 6, 10, TICK_ROOM + LINE + RISE * slanted + NAME_ROOM)
    height = max(area.height - 2 * margin, 1)
    if square:
        y = _widened(y, max(y.high - y.low, (x.high - x.low) * height / width))
    ticks = _spaced(_ticks(y, height // 28), height, LINE)
    room = min(widest((label for _, label in ticks), SMALL), panel.width / 4)
    area = area.inset(max(NAME_ROOM + room + TICK_ROOM, RISE * slanted))
    if square:
        x = _widened(x, (y.high - y.low) * (area.width - 2 * margin) / height)

    axes = area.axes()
    _mark(axes.yaxis, y, ticks, margin / height)
    for at, label in ticks:
        place = area.left - TICK_ROOM, area.bottom - margin - at * height
        panel.text(*place, shortened(label, room, SMALL), styles.MUTED, SMALL, "right")
    panel.text(panel.left + SIZE / 2, (area.top + area.bottom) / 2, _name(y, area.height + 12), align="center", turn=90)
    bottom_axis(area, axes, x, margin, slanted)
    return axes, x, y


def bottom_axis(area: Panel, axes: Axes, x: Axis, margin: float = 0, slanted: float = 0) -> None:
    """Under the area. `slanted` is the room for each label, if they are too crowded to lie level."""
    width = max(area.width - 2 * margin, 1)
    ticks = _spaced(_ticks(x, width // 48), width, 1.1 * LINE if slanted else None)
    _mark(axes.xaxis, x, ticks, margin / width)
    for at, label in ticks:
        across, down = area.left + margin + at * width, area.bottom + TICK_ROOM + LINE / 3
        if slanted:
            area.text(across + 2, down - 2, shortened(label, slanted, SMALL), styles.MUTED, SMALL, "right", 45)
        else:
            area.text(across, down, label, styles.MUTED, SMALL, "center")
    down = area.bottom + TICK_ROOM + LINE + RISE * slanted + NAME_ROOM / 2
    area.text((area.left + area.right) / 2, down, _name(x, area.width), align="center")


def _mark(drawn: XAxis | YAxis, axis: Axis, ticks: Sequence[Tick], margin: float) -> None:
    drawn.set_ticks([at for at, _ in ticks])
    drawn.set_ticks(_minor_ticks(axis), minor=True)
    drawn.grid(color=RULE, linewidth=0.7)
    drawn.axes.set(**{f"{drawn.axis_name}lim": (-margin, 1 + margin)})


def _name(axis: Axis, room: float) -> str:
    scale = " (log scale)" * (axis.scale == "log")
    return shortened(axis.name, room - measure(scale)) + scale


def _ticks(axis: Axis, most: float) -> list[Tick]:
    """Placed from 0 to 1."""
    found = axis.ticks(max(5, int(most)))[len(axis.named) :]
    if found and axis.scale == "log" and axis.high >= 10 * axis.low:
        between = _steps(axis, (2, 5) if math.log10(axis.high) - math.log10(axis.low) < most / 2.5 else ())
        is_short = axis.low >= 1e-4 and axis.high < 1e6
        values = [*(value for value, _ in found if f"{value:e}".startswith("1.000000")), *between]
        found = [(value, f"{value:,g}" if is_short else typeset(f"{value:.0e}")) for value in values]
    else:
        found = [(value, typeset(re.sub("e9$", "B", re.sub("e6$", "M", label)))) for value, label in found]
    ticks = [*axis.named, *found]
    placed = zip(axis.unit([value for value, _ in ticks]).tolist(), ticks, strict=True)
    return [(at, label) for at, (_, label) in placed if -1e-6 <= at <= 1 + 1e-6]


def typeset(label: str) -> str:
    if found := re.fullmatch(r"(-?[\d.]+)e([-+]?\d+)", label):
        lead = found[1][:-1] if found[1] in ("1", "-1") else f"{found[1]}×"
        label = f"{lead}10{str(int(found[2])).translate(_RAISED)}"
    return with_minus(label)


def _spaced(ticks: Sequence[Tick], length: float, room: float | None) -> list[Tick]:
    """Those that do not touch an earlier one. Each takes that `room`, or else the width of its label."""
    kept: dict[Tick, float] = {}
    for at, label in ticks:
        own = measure(label, SMALL) + 6 if room is None else room
        if all(abs(at - other) * length >= (own + its) / 2 for (other, _), its in kept.items()):
            kept[at, label] = own
    return list(kept)


def _minor_ticks(axis: Axis) -> list[float]:
    if axis.scale != "log" or axis.named or axis.high > 1e6 * axis.low:
        return []
    places = axis.unit(_steps(axis, range(1, 10)))
    return list(places[(places >= 0) & (places <= 1)])


def _steps(axis: Axis, leads: Sequence[int]) -> Floats:
    """Those multiples of each power of ten along a log axis."""
    powers = range(math.floor(math.log10(axis.low)), math.floor(math.log10(axis.high)) + 1)
    return np.array([lead * 10.0**power for power in powers for lead in leads])


def _widened(axis: Axis, span: float) -> Axis:
    middle = (axis.low + axis.high) / 2
    return replace(axis, low=middle - span / 2, high=middle + span / 2)
