"""A page of figures, as the bytes of a file. The same figures always give the same bytes."""

import io
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from matplotlib import style
from matplotlib.figure import Figure as Paper

from tui.figures import styles
from tui.figures.charts import Figure, Phrase, Sheet
from tui.render.cells.text import printable
from tui.render.plots.fonts import without_font
from tui.render.plots.pane import draw_pane
from tui.render.plots.panel import LARGE, LEADING, POINTS, Panel, wrapped
from tui.render.plots.sheet import sheet_height
from tui.render.plots.svg import self_contained

WIDTH, HEIGHT = 6.4, 4.0
"""Of one figure, in inches."""
TALLEST = 40.0
DPI = 200
EDGE = 10
HEADING_ROOM = 65

_SETTINGS = {"svg.fonttype": "none", "svg.hashsalt": "regtui", "pdf.fonttype": 42, "text.hinting": "no_hinting"}
_METADATA: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}
_ONE_AT_A_TIME = threading.Lock()


def to_svg(figure: Figure, width: float = WIDTH, height: float = HEIGHT) -> str:
    """An `<svg>` element of that size in inches, to put in HTML."""
    with _page(width * POINTS, height * POINTS) as page:
        draw_pane(page.inset(EDGE, EDGE, EDGE, EDGE), figure)
        return _encoded(page.paper, "svg", [figure]).decode()


def draw_page(
    figures: Sequence[Figure], kind: str, heading: str = "", paragraphs: Sequence[Sequence[Phrase]] = ()
) -> tuple[bytes, str]:
    """Two figures to a row, under any words. Also gives the characters that had to be drawn as boxes."""
    rows = [figures[start : start + 2] for start in range(0, len(figures), 2)]
    is_wide = len(figures) > 1 or (isinstance(figures[0], Sheet) and len(figures[0].header) > 4)
    width = WIDTH * POINTS * (1 + is_wide)
    title = [(heading, styles.STRONG)]
    with _own_settings():
        room = width - 2 * EDGE
        top = len(wrapped(title, room, LARGE + 2)) * (LARGE + 2) * LEADING
        top += sum(len(wrapped(paragraph, room)) * LARGE * LEADING for paragraph in paragraphs)
        top += 2 * EDGE * bool(top)
        each = width / len(rows[0])
        # Only a table on its own may be as tall as its rows. Beside others, it would stretch them.
        tallest = (HEIGHT if len(figures) > 1 else TALLEST) * POINTS
        heights = [min(max(_height(figure, each) for figure in row), tallest) for row in rows]
    with _page(width, top + sum(heights)) as page:
        words = page.inset(EDGE, EDGE, EDGE)
        words.write(title, LARGE + 2)
        for paragraph in paragraphs:
            words.write(paragraph)
        for row, height in zip(rows, heights, strict=True):
            for column, figure in enumerate(row):
                place = Panel(page.paper, column * each, top, (column + 1) * each, top + height)
                draw_pane(place.inset(EDGE, EDGE, EDGE, EDGE), figure)
            top += height
        # An SVG holds the characters themselves, for its viewer to find fonts for.
        boxes = set() if kind == "svg" else without_font("".join(text.get_text() for text in page.paper.texts))
        return _encoded(page.paper, kind, figures), "".join(sorted(boxes))


def _height(figure: Figure, width: float) -> float:
    return sheet_height(figure, width - 2 * EDGE) + HEADING_ROOM if isinstance(figure, Sheet) else HEIGHT * POINTS


@contextmanager
def _own_settings() -> Iterator[None]:
    """Matplotlib takes some choices only from its global settings. The user's are set aside, and then put back."""
    with _ONE_AT_A_TIME, style.context(["default", _SETTINGS]):
        yield


@contextmanager
def _page(width: float, height: float) -> Iterator[Panel]:
    with _own_settings():
        yield Panel(Paper((width / POINTS, height / POINTS)), 0, 0, width, height)


def _encoded(paper: Paper, kind: str, figures: Sequence[Figure]) -> bytes:
    out = io.BytesIO()
    paper.savefig(out, format=kind, dpi=DPI, metadata=_METADATA[kind])
    if kind != "svg":
        return out.getvalue()
    names = (": ".join(filter(None, (figure.title, figure.subtitle))) for figure in figures)
    return self_contained(out.getvalue(), printable(". ".join(names))).encode()
