"""Making any text safe to put in cells."""

import unicodedata
from functools import lru_cache

from rich.cells import get_character_cell_size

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
    """A code point for each cell. The second cell of a wide character holds 0, and combining marks are dropped."""
    text = printable(unicodedata.normalize("NFC", text))
    codes: list[int] = []
    for character in to_ascii(text) if ascii_only else text:
        codes += (ord(character), 0)[: get_character_cell_size(character)]
    return tuple(codes)
