"""What a view hands over to be drawn. Nothing here knows about cells."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.arrays import Bools, Floats
from tui.figures.axes import Axis
from tui.figures.styles import SeriesStyle, TextStyle

Phrase = tuple[str, TextStyle]
Table = tuple[Sequence[str], list[Sequence[Any]]]
"""A header and rows: the numbers behind a figure."""


@dataclass(frozen=True, eq=False)
class Line:
    x: Floats
    y: Floats
    """One curve, or a row for each of several. NaN leaves a gap."""
    style: SeriesStyle
    name: str = ""
    floored: bool = False
    """Whether values below the frame run along its bottom, as errors near zero do on a log axis."""


@dataclass(frozen=True, eq=False)
class Points:
    x: Floats
    y: Floats
    style: SeriesStyle
    name: str = ""
    marked: bool | None = None
    """Whether each point gets the style's marker rather than a dot. By default they do when there is room."""
    held: bool = False
    """Whether a point beyond the top or bottom is shown as an arrow at that edge."""


@dataclass(frozen=True, eq=False)
class Classes:
    """Points of several kinds. Where they crowd together, the commonest kind shows."""

    each: Sequence[Points]


@dataclass(frozen=True, eq=False)
class Band:
    x: Floats
    low: Floats
    high: Floats
    style: SeriesStyle
    name: str = ""


@dataclass(frozen=True, eq=False)
class Columns:
    """A histogram across the whole x axis. Its fine bins are merged into equally wide bars that fill the room."""

    y: Floats
    style: SeriesStyle
    name: str
    most: int


@dataclass(frozen=True, eq=False)
class Region:
    inside: Bools
    """Over the whole chart, with row 0 at the bottom."""
    style: SeriesStyle


@dataclass(frozen=True)
class Cursor:
    x: float
    label: str = ""


Mark = Line | Points | Classes | Band | Columns | Region | Cursor


@dataclass(frozen=True)
class LegendEntry:
    """An entry of a legend."""

    style: SeriesStyle | None
    label: str
    value: str = ""


@dataclass(frozen=True, eq=False, kw_only=True)
class Figure:
    title: str
    subtitle: str = ""
    legend: Sequence[LegendEntry] = ()
    caption: str = ""

    def table(self) -> Table:
        raise NotImplementedError


@dataclass(frozen=True, eq=False, kw_only=True)
class Chart(Figure):
    x: Axis
    y: Axis
    marks: Sequence[Mark]
    """From back to front."""
    square: bool = False
    """Whether to widen an axis so that a unit is as long on both, and circles are round."""

    def table(self) -> Table:
        return ("series", self.x.name, self.y.name), list(self._rows())

    def _rows(self) -> Iterator[Sequence[Any]]:
        for mark in (part for whole in self.marks for part in (whole.each if isinstance(whole, Classes) else [whole])):
            match mark:
                case Line(name=name) | Points(name=name) if name:
                    curves = np.atleast_2d(mark.y)
                    names = [name] if len(curves) == 1 else [f"{name} {place + 1}" for place in range(len(curves))]
                    x, series = mark.x, dict(zip(names, curves, strict=True))
                case Band(name=name) if name:
                    x, series = mark.x, {f"{name} low": mark.low, f"{name} high": mark.high}
                case Columns(name=name):
                    centres = (np.arange(len(mark.y)) + 0.5) / len(mark.y)
                    x, series = self.x.low + centres * (self.x.high - self.x.low), {name: mark.y}
                case _:
                    continue
            exact = dict(self.x.named)
            for label, y in series.items():
                yield from ((label, exact.get(a, a), b) for a, b in zip(x.tolist(), y.tolist(), strict=True))


@dataclass(frozen=True, eq=False, kw_only=True)
class Bars(Figure):
    """A row for each name. When they do not all fit, the longest are kept."""

    names: Sequence[str]
    values: Floats
    reach: float
    """The value that fills the room."""
    bar_styles: Sequence[SeriesStyle] | None = None
    """By default, by sign."""
    signed: bool = False
    """Whether negative bars point left, where there is room for both directions."""
    ranked: bool = False
    """Whether the longest come first."""
    spreads: Floats | None = None
    """Written after each value, with ±."""
    log_from: float | None = None
    """If given, lengths grow with the logarithm, starting from this size."""

    def table(self) -> Table:
        columns = {"name": self.names, "value": self.values.tolist()}
        if self.spreads is not None:
            columns["standard error"] = self.spreads.tolist()
        return list(columns), list(zip(*columns.values(), strict=True))


@dataclass(frozen=True, eq=False, kw_only=True)
class Heat(Figure):
    values: Floats
    """Row 0 is drawn at the bottom."""
    x_name: str
    y_name: str
    x_labels: Sequence[str]
    y_labels: Sequence[str]
    best: tuple[int, int] | None
    here: tuple[int, int] | None
    x_marked: Sequence[bool] = ()
    """Which of the x labels are round enough to draw. By default, all."""

    def table(self) -> Table:
        rows = [(label, *row) for label, row in zip(self.y_labels, self.values.tolist(), strict=True)]
        return (f"{self.y_name} \\ {self.x_name}", *self.x_labels), list(rows)


@dataclass(frozen=True, eq=False, kw_only=True)
class FoldMap(Figure):
    """A row for each fold, showing what it holds out, with its error."""

    of_row: Sequence[int]
    """For evenly spaced rows, in the order of their folds."""
    forward: bool
    errors: Floats

    def table(self) -> Table:
        return ("fold", "error"), list(enumerate(self.errors.tolist(), 1))


@dataclass(frozen=True, eq=False, kw_only=True)
class Sheet(Figure):
    """A table of text, followed by paragraphs."""

    header: Sequence[str] = ()
    rows: Sequence[Sequence[Phrase]] = ()
    aligned_right: frozenset[int] = frozenset()
    chosen: int | None = None
    paragraphs: Sequence[Sequence[Phrase]] = ()

    def table(self) -> Table:
        if self.rows:
            return self.header, [[text for text, _ in row] for row in self.rows]
        return (self.title,), [["".join(text for text, _ in paragraph)] for paragraph in self.paragraphs]
