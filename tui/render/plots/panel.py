"""A rectangle of the page, in points from its top left corner. All text goes through here, and stays plain."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure as Paper
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D, Transform

from tui.figures import styles
from tui.figures.charts import Phrase
from tui.figures.styles import TextStyle
from tui.render.cells.text import printable
from tui.render.plots.fonts import families_for
from tui.render.plots.styles import FRAME, SHADES

POINTS = 72
"""In an inch."""
SIZE, SMALL, LARGE = 10.0, 9.0, 12.0
LEADING = 1.4
LONGEST = 300
"""More characters than any line has room for."""


def _font(text: str, size: float, bold: bool) -> FontProperties:
    return FontProperties(family=families_for(text), weight="bold" if bold else "normal", size=size)


def _plain(text: str) -> str:
    return printable(unicodedata.normalize("NFC", text[:LONGEST]))


@lru_cache(maxsize=4096)
def measure(text: str, size: float = SIZE, bold: bool = False) -> float:
    text = _plain(text)
    return float(text_to_path.get_text_width_height_descent(text, _font(text, size, bold), False)[0]) if text else 0.0


def widest(texts: Iterable[str], size: float = SIZE) -> float:
    return max((measure(text, size) for text in texts), default=0.0)


def shortened(text: str, room: float, size: float = SIZE, bold: bool = False) -> str:
    """The middle goes, since names that are alike often differ at the end."""
    kept, short = min(len(text), LONGEST), text
    while kept > 1 and (width := measure(short, size, bold)) > room + 0.01:
        kept = max(1, min(kept - 1, int(kept * room / width)))
        short = f"{text[: kept - kept // 3]}…{text[len(text) - kept // 3 :]}"
    return short


def with_minus(number: str) -> str:
    return re.sub(r"(?<![\w)])-(?=\d)|(?<=\de)-(?=\d)", "−", number)


def wrapped(phrases: Sequence[Phrase], room: float, size: float = SIZE) -> list[list[Phrase]]:
    lines: list[list[Phrase]] = []
    used = room
    for text, style in phrases:
        for word in re.findall(r" *[^ ]+ *", text):
            # A word that is too long for any line, as in a script without spaces, may break anywhere.
            for piece in word if measure(word, size, style.bold) > room else [word]:
                if not lines or used + measure(piece.rstrip(), size, style.bold) > room:
                    lines.append([])
                    used, piece = 0.0, piece.lstrip()
                used += measure(piece, size, style.bold)
                before = lines[-1].pop()[0] if lines[-1] and lines[-1][-1][1] == style else ""
                lines[-1].append((before + piece, style))
    return lines


@dataclass
class Panel:
    paper: Paper
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def _transform(self) -> Transform:
        return (
            Affine2D().scale(1 / POINTS, -1 / POINTS).translate(0, self.paper.get_figheight())
            + self.paper.dpi_scale_trans
        )

    def inset(self, left: float = 0, top: float = 0, right: float = 0, bottom: float = 0) -> "Panel":
        """It is never turned inside out, however little room there is."""
        x, y = self.left + left, self.top + top
        return replace(
            self, left=x, top=y, right=max(self.right - right, x + 1), bottom=max(self.bottom - bottom, y + 1)
        )

    def text(
        self,
        x: float,
        y: float,
        text: str,
        style: TextStyle = styles.PLAIN,
        size: float = SIZE,
        align: str = "left",
        turn: float = 0,
    ) -> None:
        """`y` is the middle of the line."""
        if text := _plain(text).rstrip():
            drop = 0.35 * size
            x, y = (x + drop, y) if turn == 90 else (x, y + drop)
            self.paper.text(
                x, y, text, transform=self._transform, fontproperties=_font(text, size, style.bold), parse_math=False,
                color=SHADES[style.colour], ha=align, va="baseline", rotation=turn, rotation_mode="anchor",
            )  # fmt: skip

    def write(self, phrases: Sequence[Phrase], size: float = SIZE, most: int | None = None) -> None:
        """A paragraph at the top, which then moves below it."""
        lines = wrapped(phrases, self.width, size)
        if most is not None and len(lines) > most:
            *kept, (last, style) = lines[most - 1]
            lines[most - 1 :] = [[*kept, (f"{last[:-3]}…", style)]]
        for line in lines:
            x = self.left
            for text, style in line:
                indent = measure(" ", size) * (len(text) - len(text.lstrip()))
                self.text(x + indent, self.top + size * LEADING / 2, text.lstrip(), style, size)
                x += measure(text, size, style.bold)
            self.top += size * LEADING

    def line(self, x: Sequence[float], y: Sequence[float], **look: Any) -> None:
        self.paper.add_artist(Line2D(x, y, transform=self._transform, **look))

    def box(self, x: float, y: float, width: float, height: float, colour: str, alpha: float = 1) -> None:
        self.paper.add_artist(Rectangle((x, y), width, height, transform=self._transform, fc=colour, alpha=alpha, lw=0))

    def axes(self) -> Axes:
        """They fill the panel, and have no text of their own."""
        width, height = self.paper.get_size_inches() * POINTS
        axes = self.paper.add_axes(
            (self.left / width, 1 - self.bottom / height, self.width / width, self.height / height)
        )
        axes.set(xticks=[], yticks=[], axisbelow=True, facecolor="none")
        axes.tick_params(which="both", labelleft=False, labelbottom=False, color=FRAME)
        axes.spines[:].set_color(FRAME)
        axes.spines[["top", "right"]].set_visible(False)
        return axes
