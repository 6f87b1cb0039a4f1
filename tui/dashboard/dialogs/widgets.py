"""Textual's line editor and list, as dialogs use them."""

import os
from collections.abc import Callable, Iterable

from rich.highlighter import Highlighter
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.strip import Strip
from textual.widgets import Input, OptionList


class _Defused(Highlighter):
    """A completed file name may hold escape codes, which Input would send to the terminal as they are."""

    def highlight(self, text: Text) -> None:
        text.plain = "".join(character if character.isprintable() else "?" for character in text.plain)


class Field(Input):
    DEFAULT_CSS = """
    Field, Field:focus { border: none; height: 1; width: 1fr; padding: 0; background-tint: transparent }
    Field:ansi > .input--cursor, Field:ansi > .input--selection {
        background: ansi_default; color: ansi_default; text-style: reverse;
    }
    """

    def __init__(self, placeholder: str = "", on_edit: Callable[[str], None] = lambda _: None) -> None:
        """`on_edit` runs before the next key is read, which a handler of `Changed` need not."""
        super().__init__(placeholder=placeholder, highlighter=_Defused(), select_on_focus=False)
        self.cursor_blink = False  # An idle screen writes nothing.
        self._on_edit = on_edit

    def watch_value(self, value: str) -> None:
        self._on_edit(value)

    def put(self, text: str) -> None:
        self.replace(text, *self.selection)

    def fill(self, text: str) -> None:
        self.value = text
        self.cursor_position = len(text)


class Choices(OptionList, can_focus=False):
    DEFAULT_CSS = """
    Choices {
        border: none; padding: 0; max-height: 55vh; background: ansi_default; color: ansi_default;
        text-wrap: nowrap; text-overflow: ellipsis;
    }
    Choices > .option-list--option-highlighted, Choices > .option-list--option-hover {
        background: ansi_default; color: ansi_default;
    }
    """

    def render_line(self, y: int) -> Strip:
        """Reverse video shows on any terminal and background, but Textual drops it from an option's style."""
        line = super().render_line(y)
        if y + self.scroll_offset.y != self.highlighted:
            return line
        return Strip(Segment.apply_style(line, post_style=Style(color="default", reverse=True)), line.cell_length)

    def on_resize(self) -> None:
        self.call_after_refresh(self.scroll_to_highlight)

    def offer(self, lines: Iterable[Text], chosen: int | None = None) -> None:
        self.set_options(lines)
        self.highlighted = chosen if self.option_count else None

    def move(self, step: int) -> None:
        """A single step wraps round, and a longer one stops at the end."""
        if abs(step) > 1:
            self.highlighted = max((self.highlighted or 0) + step, 0)
        elif step > 0:
            self.action_cursor_down()
        else:
            self.action_cursor_up()


def path_of(typed: str) -> str:
    """With ~ expanded. Unlike pathlib's, this keeps a final slash and does not fail on an unknown user."""
    return os.path.expanduser(typed)  # noqa: PTH111
