"""One colour and one marker for each quantity, everywhere.

The hues follow Okabe and Ito's colour-blind-safe set, at middle lightness so that they read on dark and light alike.
"""

import colorsys
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from rich.color import Color
from rich.style import Style

COLOUR = 0xFF
BOLD = 0x100
REVERSE = 0x200
PLAIN = 0
"""A style is a 256-colour index (0 for the terminal's own text colour) plus the flags above."""
MUTED = 244
FAINT = 242
ACCENT = 32
GOOD = 36
POOR = 166
CAUTION = 136


@dataclass(frozen=True)
class Ink:
    style: int
    marker: str
    ascii_marker: str
    dotted: bool = False
    thin: bool = False
    lettered: bool = False
    """Whether, without colour, its letter is written along it, since its marker is only a piece of line."""


DATA = Ink(PLAIN, "•", "o")
TRUTH = Ink(36, "┄", "t", dotted=True, lettered=True)
MODEL = Ink(33, "─", "*")
POINT = Ink(33, "•", "*")
PINNED = Ink(169, "◇", "p")
FITS = Ink(103, "┈", "'", thin=True)
GUIDE = Ink(FAINT, "┄", ".", dotted=True)

TRAIN = Ink(33, "▼", "v")
CV = Ink(208, "●", "o")
BAND = Ink(137, "⠪", ":")
TEST = Ink(36, "■", "#")
OOB = Ink(169, "◆", "x")
BEST = Ink(208 | BOLD, "★", "*")

BIAS = Ink(178, "▲", "b")
VARIANCE = Ink(135, "◆", "v")
NOISE = Ink(MUTED, "┄", "-", dotted=True)
TOTAL = Ink(PLAIN, "●", "T")

POSITIVE = Ink(33, "+", "+")
NEGATIVE = Ink(208, "○", "o")
HERE = Ink(PLAIN | BOLD, "●", "@")
HERE_ON_MAP = Ink(PLAIN | BOLD, "+", "+")
OPTIMUM = Ink(36 | BOLD, "×", "x")
DIRECT = Ink(36, "┄", "d", dotted=True, lettered=True)
DESCENT = Ink(33, "■", "*")
MEAN = Ink(208, "─", "m", lettered=True)
MEAN_POINT = Ink(208 | BOLD, "●", "@")
DARTS = Ink(103, "·", "x")
BULLSEYE = Ink(36 | BOLD, "+", "+")
FORMULA = Ink(208, "┄", "-", dotted=True)
IDEAL = Ink(36, "┈", ".", dotted=True)
RHO = Ink(169, "●", "r")
TRAINS = Ink(33, "·", ".")
HISTOGRAM = Ink(67, "█", "#")
GAUSSIAN = Ink(208, "─", "*")
GAUSSIAN_GUIDE = Ink(208, "┄", ".", dotted=True)
CHOSEN = Ink(67, "⠡", ".")
BOUNDARY = Ink(36, "┄", "=")
BUDGET = Ink(208, "◇", "#")

SERIES = tuple(Ink(*caps, thin=True) for caps in zip((33, 208, 36, 169, 135, 178), "●▲■◆▼◇", "abcdef", strict=True))
HEAT = (220, 185, 149, 78, 36, 31, 25, 61, 54)
"""From low to high. Lightness falls steadily, so the order shows without colour vision."""


BASIC_HUES = {35: 1, 90: 3, 150: 2, 185: 6, 250: 4, 340: 5, 360: 1}
"""The ANSI colour for hues up to each angle."""


@cache
def showable_styles(colours: int) -> NDArray[np.uint16]:
    """For each style, the one to use on a terminal with this many colours."""
    inked = [index if colours == 256 or not index else _basic_colour(index) if colours else 0 for index in range(256)]
    styles = [style & ~COLOUR | inked[style & COLOUR] for style in range(2 * REVERSE)]
    return np.array(styles, np.uint16)


def _basic_colour(index: int) -> int:
    """By hue. Rich takes the nearest, which for soft colours is a white that cannot be read on a light background."""
    hue, saturation, _ = colorsys.rgb_to_hsv(*Color.from_ansi(index).get_truecolor())
    # Greys become the text's own colour: some palettes make bright black the background's.
    return 0 if saturation < 0.25 else next(basic for end, basic in BASIC_HUES.items() if hue * 360 <= end)


@cache
def rich_style(style: int, colours: int) -> Style:
    index = int(showable_styles(colours)[style]) & COLOUR
    bold, reverse = (bool(style & flag) or None for flag in (BOLD, REVERSE))
    return Style(color=Color.from_ansi(index) if index else None, bold=bold, reverse=reverse)
