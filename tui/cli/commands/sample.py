"""`regtui sample`: a problem's rows as CSV."""

import sys

from engine.data.points import write_rows
from tui.flags.options import Given
from tui.flags.parsing import source_from
from tui.state.source import draw_rows


def run(given: Given) -> None:
    write_rows(sys.stdout, draw_rows(source_from(given), given.get("seed", 0)))
