"""How long the dashboard's plots stay provisional, on tables of every shape."""

import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from statistics import median

from benchmarks import tables
from benchmarks.harness import Row, duration
from benchmarks.keyboard import REGTUI, SIZE, cpu_seconds, first_plot
from benchmarks.screen import Screen
from benchmarks.views import sliders_and_heading
from tui.views.registry import VIEWS

PATIENCE = 60
UNFINISHED = re.compile("updating|provisional")
TABLES = {
    "20,000 × 8": lambda: tables.wide(20_000, 8),
    "5,000 rows, 3 × 300 levels": lambda: tables.categorical(5_000, 3, 300),
    "200 × 3,000": lambda: tables.wide(200, 3_000),
    "10,000 × 30, gappy": lambda: tables.gappy(10_000, 30),
    "10,000 × 12, tied": lambda: tables.tied(10_000, 12),
    "10,000 orders, textual": lambda: tables.textual(10_000),
    "200,000 × 8": lambda: tables.wide(200_000, 8),
    "50,000 rows, 3 × 300 levels": lambda: tables.categorical(50_000, 3, 300),
}


def until_final(screen: Screen, key: str = "") -> tuple[float, float]:
    """CPU seconds and seconds on the clock, from the key or from the start."""
    used, began, before = 0.0, screen.started_at, None
    if key:
        used, before, began = cpu_seconds(screen.pid), sliders_and_heading(screen), screen.press(key)
    with suppress(TimeoutError):
        screen.wait_for(lambda: sliders_and_heading(screen) != before and not UNFINISHED.search(screen.text), PATIENCE)
    return cpu_seconds(screen.pid) - used, time.perf_counter() - began


def tour(name: str, path: Path) -> Row:
    """The opening screen, and then the other views in turn."""
    with Screen([*REGTUI, path], SIZE) as screen:
        first_plot(screen)
        opening, clock = until_final(screen)
        views = {view: until_final(screen, str(key)) for key, view in enumerate(VIEWS, 1) if key > 1}
    second, first = sorted(views, key=views.__getitem__)[-2:]

    def shown(view: str) -> str:
        return f"{view} {'over ' * (views[view][1] > PATIENCE)}{duration(views[view][0])}"

    usual = duration(median(used for used, _ in views.values()))
    others = f"{duration(clock)} on the clock; other views: median {usual}, {shown(second)}, {shown(first)}"
    return Row(f"{name}: CPU until the first screen is final", duration(opening), "", "", "report", True, others)


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        for name, table in TABLES.items():
            table().to_csv(path := Path(folder, "table.csv"), index=False, float_format="%.5g")
            yield tour(name, path)
