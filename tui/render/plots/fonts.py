"""Finding a font for every letter."""

from contextlib import suppress
from functools import cache

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

USUAL = "DejaVu Sans"
BOXES = "Last Resort High-Efficiency"
"""Comes with matplotlib, and has a box for any character. Asking for it by name spares a warning for each."""


def families_for(text: str) -> list[str]:
    return [USUAL, *sorted({*map(_family, text)} - {USUAL}, key=lambda family: (family == BOXES, family))]


def without_font(text: str) -> set[str]:
    return {character for character in text if _family(character) == BOXES}


@cache
def _family(character: str) -> str:
    if font_manager.get_font(font_manager.findfont(USUAL)).get_char_index(ord(character)):
        return USUAL
    for font in _installed():
        if font.get_char_index(ord(character)):
            return _registered(font)
    return BOXES


@cache
def _installed() -> list[FT2Font]:
    """Searched afresh, since matplotlib's own list misses a font that was installed after its first run."""
    fonts = []
    for path in sorted(font_manager.findSystemFonts()):
        with suppress(OSError, RuntimeError):
            if (font := FT2Font(path)).scalable and "lastresort" not in font.postscript_name.lower():
                fonts.append(font)
    return sorted(fonts, key=lambda font: (font.style_flags.value, "Sans" not in font.family_name))


@cache
def _registered(font: FT2Font) -> str:
    font_manager.fontManager.addfont(str(font.fname))
    return font.family_name
