"""Printing results: JSON, or tables and plots."""

import json
import sys
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from rich.console import Console
from rich.segment import Segment, Segments
from rich.table import Table
from rich.text import Text

from engine.data.dataset import Data
from engine.messages import InputError, Note, warnings_in
from tui.cli.console import terminal_caps
from tui.figures.charts import Figure
from tui.flags.options import Given
from tui.naming import data_name
from tui.render.cells.grid import BLANK, Grid
from tui.render.cells.text import printable, to_ascii

PLOT_WIDTH, PLOT_HEIGHT = 100, 20
UNLIMITED_WIDTH = 100_000


def print_json(content: dict[str, Any]) -> None:
    print(json.dumps(content, allow_nan=False))


def refuse_if_strict(given: Given, notes: Iterable[Note]) -> None:
    if given.get("strict") and (found := warnings_in(notes)):
        raise InputError(f"{' '.join(note.message for note in found)} Stopped, because of --strict.")


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Rich would exit with status 1."""
        raise BrokenPipeError


class Printer:
    """Users' text is printed as text: never as markup, and never as escape codes."""

    def __init__(self, given: Given) -> None:
        self.caps = terminal_caps(given)
        self.console = _Console(highlight=False, emoji=False, markup=False)
        self._led: list[Note] = []

    def text(self, words: str, style: str = "") -> Text:
        return Text(to_ascii(printable(words)) if self.caps.ascii else printable(words), style)

    def say(self, words: str = "", style: str = "") -> None:
        self.console.print(self.text(words, style), soft_wrap=not self.console.is_terminal)

    def warnings(self, notes: Iterable[Note]) -> None:
        """Warnings come before all else, since they could change what the result means."""
        self._led = warnings_in(notes)
        for note in self._led:
            self.say(f"Warning: {note.message}", "yellow")
            self.say()

    def heading(self, data: Data, notes: Iterable[Note], *lines: str) -> None:
        self.warnings(notes)
        self.say(f"{data.name}: {data_name(data)}", "bold")
        for line in (*lines, ""):
            self.say(line)

    def table(self, header: Sequence[str], rows: Iterable[Sequence[str]], left: Collection[int] = (0,)) -> None:
        """In a pipe each row stays on one line, for grep and its like."""
        width = self.console.width if self.console.is_terminal else UNLIMITED_WIDTH
        table = self.tabulated(header, rows, left)
        self._print_lines(self.console.render_lines(table, self.console.options.update_width(width), pad=False))
        self.say()

    def tabulated(self, header: Sequence[str], rows: Iterable[Sequence[str]], left: Collection[int]) -> Table:
        """The columns that are not on the `left` hold numbers."""
        table = Table(box=None, pad_edge=False, show_header=any(header), header_style="dim")
        for place, name in enumerate(header):
            table.add_column(self.text(name), justify="left" if place in left else "right", overflow="fold")
        for row in rows:
            table.add_row(*map(self.text, row))
        return table

    def plot(self, figure: Figure, height: int = PLOT_HEIGHT) -> None:
        from tui.render.cells.pane import draw_pane

        grid = Grid.blank(min(self.console.width, PLOT_WIDTH), height, self.caps)
        draw_pane(grid, figure)
        # Room that the figure did not need is left out, but for single lines between its parts.
        inked = (grid.codes != BLANK).any(axis=1)
        self._print_lines(grid.segments(y) for y in range(height) if inked[y] or (inked[y - 1] and inked[y:].any()))

    def _print_lines(self, lines: Iterable[list[Segment]]) -> None:
        """Without the spaces that pad them out."""
        segments = []
        for line in lines:
            text = "".join(segment.text for segment in line)
            padding = len(text) - len(text.rstrip(" "))
            segments += [*Segment.adjust_line_length(line, Segment.get_line_length(line) - padding), Segment.line()]
        self.console.print(Segments(segments), crop=False)

    def notes(self, notes: Iterable[Note], in_full: bool = False) -> None:
        """On standard error: the warnings that have not led the result, and the other notes in a line or two."""
        routine = []
        for note in notes:
            if note.severity != "warning":
                routine.append(note)
            elif note not in self._led:
                self.aside(f"warning: {note.message}")
        shown = routine if in_full or len(routine) <= 2 else routine[:1]
        for note in shown:
            self.aside(f"note: {note.message}")
        if more := len(routine) - len(shown):
            self.aside(f"note: {more} more notes. regtui columns shows those on the table, and --json all of them.")

    def aside(self, words: str) -> None:
        """On standard error, after whatever has been printed so far."""
        sys.stdout.flush()
        print(self.text(words).plain, file=sys.stderr)
