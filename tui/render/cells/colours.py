"""Styles on terminals with fewer colours."""

import colorsys
from functools import cache

import numpy as np
from numpy.typing import NDArray
from rich.color import Color
from rich.style import Style

from tui.render.cells import palette as inks

BASIC_HUES = {35: 1, 90: 3, 150: 2, 185: 6, 250: 4, 340: 5, 360: 1}
"""The ANSI colour for hues up to each angle."""


@cache
def showable_styles(colours: int) -> NDArray[np.uint16]:
    """For each style, the one to use on a terminal with this many colours."""
    inked = [index if colours == 256 or not index else _basic_colour(index) if colours else 0 for index in range(256)]
    styles = [style & ~inks.COLOUR | inked[style & inks.COLOUR] for style in range(2 * inks.REVERSE)]
    return np.array(styles, np.uint16)


def _basic_colour(index: int) -> int:
    """By hue. Rich takes the nearest, which for soft colours is a white that cannot be read on a light background."""
    hue, saturation, _ = colorsys.rgb_to_hsv(*Color.from_ansi(index).get_truecolor())
    # Greys become the text's own colour: some palettes make bright black the background's.
    return 0 if saturation < 0.25 else next(basic for end, basic in BASIC_HUES.items() if hue * 360 <= end)


@cache
def rich_style(style: int, colours: int) -> Style:
    index = int(showable_styles(colours)[style]) & inks.COLOUR
    bold, reverse = (bool(style & flag) or None for flag in (inks.BOLD, inks.REVERSE))
    return Style(color=Color.from_ansi(index) if index else None, bold=bold, reverse=reverse)
