"""Adding the screen to a lesson file, as a page."""

import json
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from engine.data.dataset import Data
from engine.data.loading import file_named
from engine.data.names import tidy
from engine.files import check_writable, write_atomically
from engine.messages import InputError
from tui.flags.lessons import build_lesson, load_lesson, page_of
from tui.flags.reopening import command_for
from tui.lessons.document import read_text
from tui.state.settings import Settings


def lesson_text(name: str, settings: Settings) -> str:
    """What a page would be added to. A file that is there already must be a lesson, so no other is spoilt."""
    if (path := Path(name)).suffix.lower() != ".toml":
        raise InputError("A lesson's name ends in .toml.")
    check_writable(name, settings.source.files)
    if not path.exists() or not (text := read_text(path)).strip():
        return f"title = {_toml(tidy(path.stem))}\n"
    if "pages" in text or "title" not in text:
        build_lesson(text, path)
    return text


def append_page(name: str, settings: Settings, data: Data | None, text: str) -> int:
    """Returns the page's number."""
    path, before = Path(name), lesson_text(name, settings)
    entry: dict[str, str | list[str]] = {"flags": _flags(settings, data, path.parent), "text": tidy(text)}
    if settings.lesson and (page := page_of(settings)).screen.view == settings.view:
        shown = {"plots": [title for title, _ in page.plots], "knobs": list(page.knobs)}
        entry |= {key: names for key, names in shown.items() if names}
    newline = "\r\n" if "\r\n" in before else "\n"
    lines = [before.rstrip(), "", "[[pages]]", *(f"{key} = {_toml(value)}" for key, value in entry.items()), ""]
    build_lesson(after := newline.join(lines), path)
    write_atomically(path, lambda file: file.writelines([after.encode()]), settings.source.files)
    return len(load_lesson(name).pages)


def _flags(settings: Settings, data: Data | None, folder: Path) -> str:
    source = settings.source
    if "-" in (source.path, source.test):
        raise InputError("A page cannot read standard input. Open the table from a file.")
    files = {field: name for field in ("path", "test") if (name := getattr(source, field))}
    moved: dict[str, Any] = {
        field: os.path.relpath(file_named(name), folder.resolve()) for field, name in files.items()
    }
    pinned = settings.pinned and replace(settings.pinned, source=replace(settings.pinned.source, **moved))
    screen = replace(settings, source=replace(source, **moved), lesson=None, page=0, answer=False, pinned=pinned)
    return command_for(screen, data).removeprefix("regtui").strip()


def _toml(value: str | list[str]) -> str:
    """JSON's strings and lists are TOML's too."""
    return json.dumps(value, ensure_ascii=False)
