"""Making any text safe to put in cells."""

import unicodedata
from functools import lru_cache
from itertools import count

from rich.cells import cell_len, get_character_cell_size

ASCII_WORDS = str.maketrans(
    {
        "λ": "lambda",
        "σ": "sigma",
        "ρ": "rho",
        "²": "^2",
        "±": "+-",
        "…": "..",
        "≤": "<=",
        "½": "1/2",
        "≈": "~",
        "Σ": "sum",
        "∞": "max",
        "‖": "|",
        "₁": "1",
        "₂": "2",
        "α": "alpha",
    }
)
_ASCII_CELLS = {
    "-": "─━┄┈−–—▔╌▁╺╸", "|": "│┃┊╎▏▕▎▊", "+": "└┘┌┐╭╮╰╯┤├┬┴┼", "#": "█▉▌▐▀■▇", "o": "●•○◆◇", "*": "★·",
    "x": "×", ">": "▶▸→›»", "<": "◀←‹", "^": "▲↑", "v": "▼↓", "L": "λ", ".": "…░▂", ":": "▒▃▄", "=": "▓▅▆",
}  # fmt: skip
_ASCII_CELL = {glyph: plain for plain, glyphs in _ASCII_CELLS.items() for glyph in glyphs}
FIRST_CLUSTER = 0x110000
"""A letter with combining marks, as in Hindi or Thai, takes one cell. It is given a code beyond those of Unicode."""
LONGEST_CLUSTER = 6
_spare_codes = count(FIRST_CLUSTER)
_codes: dict[str, int] = {}
_clusters: dict[int, str] = {}


def ascii_cells(character: str) -> str:
    """The nearest ASCII that takes the same number of cells."""
    if character.isascii():
        return character
    base = unicodedata.normalize("NFD", character)[0]
    return (_ASCII_CELL.get(character) or (base if base.isascii() else "?")) * get_character_cell_size(character)


def to_ascii(text: str) -> str:
    return text if text.isascii() else "".join(map(ascii_cells, text.translate(ASCII_WORDS)))


def printable(text: str) -> str:
    """Without anything that a terminal would act on. Control characters are spelled out."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else " " if c.isspace() else ascii(c)[1:-1] for c in text)


@lru_cache(maxsize=4096)
def cells(text: str, ascii_only: bool) -> tuple[int, ...]:
    """A code for each cell, which `glyph` turns back into text. The second cell of a wide character holds 0."""
    text = printable(unicodedata.normalize("NFC", text))
    clusters: list[str] = []
    for character in to_ascii(text) if ascii_only else text:
        if get_character_cell_size(character):
            clusters.append(character)
        # A mark that changes its letter's width, as an emoji selector does, would break the columns.
        elif clusters and len(last := clusters[-1]) < LONGEST_CLUSTER and cell_len(last + character) == cell_len(last):
            clusters[-1] += character
    return tuple(code for cluster in clusters for code in (_code(cluster), 0)[: cell_len(cluster)])


def _code(cluster: str) -> int:
    if len(cluster) == 1:
        return ord(cluster)
    _clusters[code := _codes.setdefault(cluster, next(_spare_codes))] = cluster
    return code


def glyph(code: int) -> str:
    return _clusters[code] if code >= FIRST_CLUSTER else chr(code) if code else ""
