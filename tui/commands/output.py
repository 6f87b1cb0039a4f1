"""What the commands share: reading their data, waiting for a study, and printing."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from rich.console import Console
from rich.segment import Segment, Segments
from rich.table import Table
from rich.text import Text

from engine import work
from engine.data.dataset import Data
from engine.messages import Note
from engine.studies.results import Result
from tui.commands.console import look_of, progress_bar
from tui.given import Given, family_from, settings_from, source_from
from tui.naming import data_name, model_name
from tui.plotting.figures import Figure
from tui.plotting.grid import Grid
from tui.plotting.text import printable, to_ascii
from tui.source import draw_rows
from tui.state import Settings

Found = TypeVar("Found", bound=Result)
PLOT_SIZE = (100, 20)


def prepare(given: Given) -> tuple[Settings, Data]:
    family_from(given, strict=True)
    with progress_bar("Reading", given):
        settings = settings_from(given, Settings(source_from(given)))
        return settings, draw_rows(settings.source, settings.seed)


def wait_for(study: Iterable[Found], label: str, given: Given) -> Found:
    with progress_bar(label, given) as advance, work.session(on_progress=lambda _: None):
        for result in study:
            advance(result.progress)
    return result


def print_json(content: dict[str, Any]) -> None:
    print(json.dumps(content, allow_nan=False))


class Printer:
    """Users' text is printed as text: never as markup, and never as escape codes."""

    def __init__(self, given: Given) -> None:
        self.look = look_of(given)
        self.console = Console(highlight=False, emoji=False, markup=False)
        self.console.on_broken_pipe = self._stop  # type: ignore[method-assign]

    @staticmethod
    def _stop() -> None:
        raise BrokenPipeError

    def text(self, words: str, style: str = "") -> Text:
        return Text(to_ascii(printable(words)) if self.look.ascii else printable(words), style)

    def say(self, words: str = "", style: str = "") -> None:
        self.console.print(self.text(words, style), soft_wrap=not self.console.is_terminal)

    def heading(self, settings: Settings, data: Data, of_model: str | None = None) -> None:
        self.say(f"{data.name}: {data_name(data)}", "bold")
        if of_model != "":
            self.say(of_model or model_name(settings.model))
        self.say()

    def table(self, header: Sequence[str], rows: Iterable[Sequence[str]], left: Sequence[int] = (0,)) -> None:
        self.console.print(self.tabulated(header, rows, left))
        self.say()

    def tabulated(self, header: Sequence[str], rows: Iterable[Sequence[str]], left: Sequence[int]) -> Table:
        table = Table(box=None, pad_edge=False, show_header=any(header), header_style="dim")
        for place, name in enumerate(header):
            table.add_column(self.text(name), justify="left" if place in left else "right", overflow="fold")
        for row in rows:
            table.add_row(*map(self.text, row))
        return table

    def plot(self, figure: Figure, height: int = PLOT_SIZE[1]) -> None:
        from tui.plotting.pane import draw_pane

        grid = Grid.blank(min(self.console.width, PLOT_SIZE[0]), height, self.look)
        draw_pane(grid, figure)
        for y in range(grid.height):
            used = grid.part(0, y, grid.width - len(grid.text(y)) + len(grid.text(y).rstrip()), 1)
            self.console.print(Segments([*used.segments(0), Segment.line()]))

    def notes(self, notes: Iterable[Note]) -> None:
        sys.stdout.flush()
        for note in notes:
            print(self.text(f"note: {note.message}").plain, file=sys.stderr)
