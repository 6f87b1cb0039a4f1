"""The text of a lesson file: TOML whose shape is checked, with the line of every key kept for errors."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from engine.data.names import tidy
from engine.messages import InputError, unknown

MOST_BYTES = 200_000
MOST_PAGES = 100
MOST_CHARACTERS = 2_000
MOST_DOTS = 20
"""Outside strings. The format needs none, and tomllib's memory grows with the square of their number in a key."""
TEXTS = ("flags", "text", "question", "try", "answer", "result")
LISTS = ("plots", "knobs")
TOP = -1
"""In place of a page's number, for the keys before the first page."""

_BACKSLASHES = "For a backslash, put the text in 'single quotes', or write two."
_EATEN_LETTER = re.compile(r"[\b\f]|(?<![\n\t])[\t\r][a-z]|\$\n(u|abla)\b")
"""What TOML makes of LaTeX's names, such as those of β, θ and ν."""
_TOKEN = re.compile(
    r"""\#[^\n]*+ | (?P<page>\[\[[ \t]*+["']?pages["']?[ \t]*+\]\] | \{) | \[++[ \t]*+(?P<table>[\w-]++)
    | \"""(?:\\.|[^"\\]|"(?!""))*+"{0,5} | '''(?:[^']|'(?!''))*+'{0,5}
    | (?P<word>"(?:\\.|[^"\\\n])*+"? | '[^'\n]*+'? | [\w-]++) (?P<equals>[ \t]*+[=.])? | \.""",
    re.VERBOSE | re.DOTALL,
)


@dataclass(frozen=True)
class Document:
    name: str
    title: str
    pages: tuple[Mapping[str, Any], ...]
    lines: Mapping[tuple[int, str], int]
    """By page and key. The key "" is the page's own heading."""

    @contextmanager
    def at(self, page: int, key: str = "") -> Iterator[None]:
        """Bad input met inside is blamed on that key's line."""
        try:
            yield
        except InputError as error:
            places = (page, key), (page, ""), (TOP, key), (TOP, "pages")
            line = next((self.lines[place] for place in places if place in self.lines), 1)
            raise _refusal(self.name, line, str(error)) from None


def _refusal(name: str, line: int, reason: str) -> InputError:
    return InputError(tidy(f"{name}, line {line}: {reason}"))


def read_text(path: Path) -> str:
    try:
        if path.exists() and not path.is_file():  # Opening a pipe could wait for ever.
            raise InputError(f"{path} is not an ordinary file.")
        with path.open("rb") as file:
            raw = file.read(MOST_BYTES + 1)
    except (OSError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', error)}.") from None
    try:
        return _within_limit(str(path), raw).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise _refusal(str(path), raw.count(b"\n", 0, error.start) + 1, "This is not UTF-8. Save it as that.") from None


def _within_limit(name: str, raw: bytes) -> bytes:
    if len(raw) > MOST_BYTES:
        raise InputError(f"{name} is past the limit of {MOST_BYTES:,} bytes for a lesson. Divide it.")
    return raw


def parse_document(text: str, name: str) -> Document:
    _within_limit(name, text.encode(errors="replace"))
    lines = _key_lines(text, name)
    content = _parsed(text, name)
    blame = Document(name, "", (), lines).at
    for key in content:
        with blame(TOP, key):
            if key not in ("title", "pages"):
                raise InputError(f"A lesson has a title and [[pages]], but no {key[:40]!r}.")
    with blame(TOP, "title"):
        if not (title := _text(content.get("title", ""), "title")):
            raise InputError('A lesson needs a title before its pages, as in title = "Week 3".')
    with blame(TOP, "pages"):
        pages = content.get("pages")
        if not pages or not isinstance(pages, list) or not all(isinstance(page, dict) for page in pages):
            raise InputError("A lesson needs pages. Start each with the line [[pages]].")
    for place, page in enumerate(pages):
        with blame(place):
            if place == MOST_PAGES:
                raise InputError(f"This page is past the limit of {MOST_PAGES}.")
        for key, value in page.items():
            with blame(place, key):
                page[key] = _value(key, value)
    return Document(name, title, tuple(pages), lines)


def _parsed(text: str, name: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        reason, _, place = str(error).rpartition(" (at ")
        line = int(found[1]) if (found := re.match(r"line (\d+)", place)) else len(text.rstrip().split("\n"))
        hint = 'Text goes in straight "quotes", or in """three""" if it has several lines or quotes of its own.'
        is_escape = "\\" in reason or "hex value" in reason
        raise _refusal(name, line, f"{reason[:200]}. {_BACKSLASHES if is_escape else hint}") from None
    except (RecursionError, ValueError):
        raise InputError(f"{name} has a number or a nest of brackets that is past any limit.") from None


def _key_lines(text: str, name: str) -> dict[tuple[int, str], int]:
    """tomllib does not say where it found things."""
    lines: dict[tuple[int, str], int] = {}
    page, line, seen, dots = TOP, 1, 0, 0
    for token in _TOKEN.finditer(text):
        line, seen = line + text.count("\n", seen, token.start()), token.start()
        if (dots := dots + (token[0] == "." or "." in (token["equals"] or ""))) > MOST_DOTS:
            raise _refusal(name, line, "Text goes in quotes, and no key has a dot.")
        if token["page"]:
            page += 1
            lines[page, ""] = line
        elif token["table"]:
            lines.setdefault((TOP, token["table"]), line)
        elif token["equals"]:
            lines.setdefault((page, token["word"].strip("\"'")), line)
    return lines


def _value(key: str, value: Any) -> str | list[str]:
    if key in TEXTS:
        return _text(value, key)
    if key not in LISTS:
        raise unknown("key", key[:40], (*TEXTS, *LISTS))
    if not isinstance(value, list) or not value:
        raise InputError(f'{key} must be a list of names, as in {key} = ["one", "another"].')
    return [_text(each, f"Each of the {key}") for each in value]


def _text(value: Any, key: str) -> str:
    if not isinstance(value, str):
        raise InputError(f"{key} must be text, in quotes.")
    if len(value) > MOST_CHARACTERS:
        raise InputError(f"{key} is past the limit of {MOST_CHARACTERS:,} characters.")
    if key != "flags" and _EATEN_LETTER.search(value):
        raise InputError(f"A backslash in {key} has swallowed the letter after it. {_BACKSLASHES}")
    # Spaces inside a quoted file or column name count.
    return " ".join(value.splitlines()).strip() if key == "flags" else tidy(value)
