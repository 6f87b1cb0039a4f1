"""A grid as a picture. Braille dots are drawn as dots, since few fonts have them at the right width."""

from collections import defaultdict
from html import escape
from itertools import groupby

from rich.color import Color

from tui.render.cells import palette
from tui.render.cells.canvas import DOT_BITS
from tui.render.cells.grid import BLANK, Grid
from tui.render.cells.raster import BRAILLE
from tui.render.cells.text import glyph

CELL_WIDTH, CELL_HEIGHT = 10, 20
PAPER, INK = "#14161a", "#d8d8d8"
FONT = "DejaVu Sans Mono, Menlo, Consolas, monospace"


def svg_of(grid: Grid) -> str:
    width, height = (grid.width + 2) * CELL_WIDTH, (grid.height + 1) * CELL_HEIGHT
    parts, dots = [], defaultdict[int, list[str]](list)
    for y in range(grid.height):
        cells = list(enumerate(zip(grid.codes[y].tolist(), grid.styles[y].tolist(), strict=True)))
        for (style, is_braille), group in groupby(cells, lambda cell: (cell[1][1], cell[1][0] >> 8 == BRAILLE >> 8)):
            run = [(x, code) for x, (code, _) in group]
            if is_braille:
                dots[style] += [dot for x, code in run for dot in _dots(x, y, code)]
            else:
                parts.append(_text(run, y, style))
    for style, moves in dots.items():
        parts.append(f'<path stroke="{_colour(style)}" stroke-width="3" stroke-linecap="round" d="{"".join(moves)}"/>')
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}">\n'
        f'<rect width="{width}" height="{height}" rx="8" fill="{PAPER}"/>\n'
        f'<g transform="translate({CELL_WIDTH} {CELL_HEIGHT // 2})" font-family="{FONT}" font-size="16.6">\n'
        + "\n".join(filter(None, parts))
        + "\n</g>\n</svg>\n"
    )


def _colour(style: int) -> str:
    return Color.from_ansi(style & palette.COLOUR).get_truecolor().hex if style & palette.COLOUR else INK


def _dots(x: int, y: int, code: int) -> list[str]:
    places = zip(*(DOT_BITS & code).nonzero(), strict=True)
    return [f"M{x * CELL_WIDTH + 5 * column + 2} {y * CELL_HEIGHT + 5 * row + 2}h.1" for row, column in places]


def _text(run: list[tuple[int, int]], y: int, style: int) -> str:
    behind, colour = "", _colour(style)
    if style & palette.REVERSE:
        box = (
            f'x="{run[0][0] * CELL_WIDTH}" y="{y * CELL_HEIGHT}" width="{len(run) * CELL_WIDTH}" height="{CELL_HEIGHT}"'
        )
        behind, colour = f'<rect {box} fill="{colour}"/>', PAPER
    inked = [place for place, (_, code) in enumerate(run) if code != BLANK]
    if not inked:
        return behind
    shown = [(x, character) for x, code in run[inked[0] : inked[-1] + 1] for character in glyph(code)]
    columns, bold = " ".join(str(x * CELL_WIDTH) for x, _ in shown), ' font-weight="bold"' * bool(style & palette.BOLD)
    text = escape("".join(character for _, character in shown))
    baseline = y * CELL_HEIGHT + 15
    return f'{behind}<text x="{columns}" y="{baseline}" fill="{colour}"{bold} xml:space="preserve">{text}</text>'
