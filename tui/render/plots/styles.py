"""Each series' look on white paper. The hues are Okabe and Ito's, and markers and dashes repeat what they say."""

from typing import Any

from tui.figures.styles import Colour, SeriesStyle

SHADES = {
    Colour.TEXT: "#222222", Colour.GREY: "#666666", Colour.FAINT: "#999999", Colour.AMBER: "#8a5a00",
    Colour.BLUE: "#0072b2", Colour.GREEN: "#009e73", Colour.ORANGE: "#d55e00", Colour.PINK: "#cc79a7",
    Colour.PURPLE: "#5d3a9b", Colour.GOLD: "#e69f00", Colour.SLATE: "#8796b0", Colour.STEEL: "#56b4e9",
    Colour.TAN: "#e08a4a", Colour.RED: "#8f0d14", Colour.OLIVE: "#7a8c00",
}  # fmt: skip
INK, FRAME, RULE = SHADES[Colour.TEXT], SHADES[Colour.FAINT], "#ebebeb"
TINT = 0.22
"""The opacity of an area that other marks lie on."""

_MARKERS = {
    "▼": ("v", 6), "▲": ("^", 6), "■": ("s", 5.5), "◆": ("D", 5), "◇": ("D", 5), "●": ("o", 6), "○": ("o", 4.5),
    "★": ("*", 12), "+": ("+", 6), "×": ("x", 6),
}  # fmt: skip


def line_look(style: SeriesStyle, count: int = 1) -> dict[str, Any]:
    is_slight = style.thin or style.colour in (Colour.FAINT, Colour.GREY)
    dashes = "-" if not style.dotted else (0, (1, 1.5)) if style.marker == "┈" else (0, (4, 2))
    width = 0.7 if count > 2 else 1.1 if is_slight else 1.7
    return {"color": SHADES[style.colour], "linewidth": width, "linestyle": dashes}


def point_look(style: SeriesStyle, count: int = 1) -> dict[str, Any]:
    """The more points there are, the smaller and fainter each is, so that a crowd shows its density."""
    marker, size = _MARKERS.get(style.marker, ("o", 2.5 if style.marker == "┄" else 4.5))
    is_stroked = style.marker in "○◇+×"
    crowding = min(1.0, (60 / max(count, 1)) ** 0.17)
    return {
        "color": SHADES[style.colour],
        "linestyle": "none",
        "marker": marker,
        "markersize": size * crowding * (1.5 if style.bold and is_stroked else 1),
        "markerfacecolor": "none" if is_stroked else SHADES[style.colour],
        "markeredgecolor": SHADES[style.colour] if is_stroked else "white",
        "markeredgewidth": (2 if style.bold else 1) if is_stroked else 0.5 * (count < 60),
        "alpha": max(crowding**1.5, 0.35),
    }
