"""The styles of cells, and what terminals with fewer colours show instead.

The hues follow Okabe and Ito's colour-blind-safe set, at middle lightness so that they read on dark and light alike.
"""

import colorsys
from functools import cache

import numpy as np
from numpy.typing import NDArray
from rich.color import Color
from rich.style import Style

from tui.figures.styles import Colour, TextStyle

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


_SHADES = {
    Colour.TEXT: PLAIN, Colour.GREY: MUTED, Colour.FAINT: FAINT, Colour.AMBER: CAUTION, Colour.BLUE: 33,
    Colour.GREEN: 36, Colour.ORANGE: 208, Colour.PINK: 169, Colour.PURPLE: 135, Colour.GOLD: 178, Colour.SLATE: 103,
    Colour.STEEL: 67, Colour.TAN: 137, Colour.RED: 196, Colour.OLIVE: 106,
}  # fmt: skip
HEAT = (220, 185, 149, 78, 36, 31, 25, 61, 54)
"""From low to high. Lightness falls steadily, so the order shows without colour vision."""


BASIC_HUES = {35: 1, 90: 3, 150: 2, 185: 6, 250: 4, 340: 5, 360: 1}
"""The ANSI colour for hues up to each angle."""


def cell_style(style: TextStyle) -> int:
    return _SHADES[style.colour] | BOLD * style.bold


@cache
def showable_styles(colours: int) -> NDArray[np.uint16]:
    """For each style, the one to use on a terminal with this many colours."""
    mapped = [index if colours == 256 or not index else _basic_colour(index) if colours else 0 for index in range(256)]
    styles = [style & ~COLOUR | mapped[style & COLOUR] for style in range(2 * REVERSE)]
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
