"""One colour and one marker for each quantity, everywhere. Each renderer has its own shade of each colour."""

from dataclasses import dataclass, field
from enum import Enum

Colour = Enum("Colour", "TEXT GREY FAINT AMBER BLUE GREEN ORANGE PINK PURPLE GOLD SLATE STEEL TAN RED OLIVE")


@dataclass(frozen=True)
class TextStyle:
    colour: Colour
    bold: bool = field(default=False, kw_only=True)


@dataclass(frozen=True)
class SeriesStyle(TextStyle):
    marker: str
    letter: str
    """Stands for the marker where only ASCII can be drawn."""
    dotted: bool = False
    thin: bool = False
    lettered: bool = False
    """Whether, without colour, its letter is written along it, since its marker is only a piece of line."""


PLAIN = TextStyle(Colour.TEXT)
STRONG = TextStyle(Colour.TEXT, bold=True)
MUTED = TextStyle(Colour.GREY)
FAINT = TextStyle(Colour.FAINT)
CAUTION = TextStyle(Colour.AMBER)

DATA = SeriesStyle(Colour.TEXT, "•", "o")
CHOSEN_POINT = SeriesStyle(Colour.TEXT, "◉", "@", bold=True)
TRUTH = SeriesStyle(Colour.GREEN, "┄", "t", dotted=True, lettered=True)
MODEL = SeriesStyle(Colour.BLUE, "─", "*")
POINT = SeriesStyle(Colour.BLUE, "•", "*")
PINNED = SeriesStyle(Colour.PINK, "◇", "p")
FITS = SeriesStyle(Colour.SLATE, "┈", "'", thin=True)
INTERVAL = SeriesStyle(Colour.TAN, "┄", ":", dotted=True)
GUIDE = SeriesStyle(Colour.FAINT, "┄", ".", dotted=True)

TRAIN = SeriesStyle(Colour.STEEL, "▼", "v")
CV = SeriesStyle(Colour.ORANGE, "●", "o")
BAND = SeriesStyle(Colour.TAN, "⠪", ":")
TEST = SeriesStyle(Colour.RED, "■", "#")
OOB = SeriesStyle(Colour.PINK, "◆", "x")
BEST = SeriesStyle(Colour.ORANGE, "★", "*", bold=True)
BEST_EXPECTED = SeriesStyle(Colour.TEXT, "★", "*", bold=True)

BIAS = SeriesStyle(Colour.GOLD, "▲", "b")
VARIANCE = SeriesStyle(Colour.PURPLE, "◆", "v")
NOISE = SeriesStyle(Colour.GREY, "┄", "-", dotted=True)
TOTAL = SeriesStyle(Colour.TEXT, "●", "T")
BAGGING = SeriesStyle(Colour.PINK, "─", "g")
BAGGED_BIAS = SeriesStyle(Colour.GOLD, "┄", ":", dotted=True)
BAGGED_VARIANCE = SeriesStyle(Colour.PURPLE, "┄", ".", dotted=True)

POSITIVE = SeriesStyle(Colour.BLUE, "+", "+")
NEGATIVE = SeriesStyle(Colour.ORANGE, "○", "o")
HERE = SeriesStyle(Colour.TEXT, "●", "@", bold=True)
HERE_ON_MAP = SeriesStyle(Colour.TEXT, "+", "+", bold=True)
OPTIMUM = SeriesStyle(Colour.OLIVE, "×", "x", bold=True)
DIRECT = SeriesStyle(Colour.OLIVE, "┄", "d", dotted=True, lettered=True)
DESCENT = SeriesStyle(Colour.BLUE, "■", "*")
MEAN = SeriesStyle(Colour.ORANGE, "─", "m", lettered=True)
MEAN_POINT = SeriesStyle(Colour.ORANGE, "●", "@", bold=True)
DARTS = SeriesStyle(Colour.SLATE, "·", "x")
BULLSEYE = SeriesStyle(Colour.GREEN, "+", "+", bold=True)
FORMULA = SeriesStyle(Colour.ORANGE, "┄", "-", dotted=True)
IDEAL = SeriesStyle(Colour.GREEN, "┈", ".", dotted=True)
RHO = SeriesStyle(Colour.PINK, "●", "r")
TRAINS = SeriesStyle(Colour.STEEL, "·", ".")
HISTOGRAM = SeriesStyle(Colour.STEEL, "█", "#")
GAUSSIAN = SeriesStyle(Colour.ORANGE, "─", "*")
GAUSSIAN_GUIDE = SeriesStyle(Colour.ORANGE, "┄", ".", dotted=True)
CHOSEN = SeriesStyle(Colour.STEEL, "⠡", ".")
BOUNDARY = SeriesStyle(Colour.GREEN, "┄", "=")
BUDGET = SeriesStyle(Colour.ORANGE, "◇", "#")

_SERIES_COLOURS = Colour.BLUE, Colour.ORANGE, Colour.GREEN, Colour.PINK, Colour.PURPLE, Colour.GOLD
SERIES = tuple(SeriesStyle(*each, thin=True) for each in zip(_SERIES_COLOURS, "●▲■◆▼◇", "abcdef", strict=True))
