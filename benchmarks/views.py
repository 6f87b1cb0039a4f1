"""Every view, family and knob on small and large data: how soon a key is acknowledged, and a plot follows."""

import tempfile
import time
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from statistics import median, quantiles

import numpy as np

from benchmarks.harness import Row, duration
from benchmarks.keyboard import REGTUI, SIZE, first_plot
from benchmarks.screen import Screen

PATIENCE = 20
GATHERING = 0.55
SAME_FRAME = 0.002
FAMILY_TOURS = {
    "linear": "right left p right left r right",
    "forest": "t right down left down down right",
    "neighbours": "t down down down down right",
}


def write_table(path: Path, rows: int, width: int) -> Path:
    rng = np.random.default_rng()
    with path.open("w") as file:
        print(*(f"x{column}" for column in range(1, width)), "y", sep=",", file=file)
        for start in range(0, rows, 100_000):
            X = rng.standard_normal((min(100_000, rows - start), width - 1))
            y = X[:, 0] * X[:, 1] + np.sin(2 * X[:, 2]) + X[:, 3] + rng.standard_normal(len(X))
            np.savetxt(file, np.column_stack([X, y]), "%.5f", ",")
    return path


def sliders_and_heading(screen: Screen) -> list[str]:
    """What only a key changes: progress and results leave these alone."""
    heading, *lines = screen.text.splitlines()
    return [heading, *(line[:30] for line in lines[:18] if "●" in line[:30])]


def _stale_panes(screen: Screen) -> int:
    return screen.text.count("updating")


def timed_key(screen: Screen, key: str) -> tuple[float, float, float]:
    """Seconds until the key shows; until the first of the plots left over from before it is replaced; and the last."""
    screen.until_quiet(0.01)
    before, pressed, acknowledged = sliders_and_heading(screen), screen.press(key), None
    first, left_over = None, 0
    while time.perf_counter() < pressed + PATIENCE:
        # Emulating the terminal is slow, so output is first gathered with its times, and then replayed.
        seen, until, chunks = len(screen.output), time.perf_counter() + GATHERING, []
        while (wait := until - time.perf_counter()) > 0:
            chunks += filter(None, [screen.read(wait)])
        del screen.output[seen:]
        for chunk, following in zip_longest(chunks, chunks[1:]):
            screen.output += chunk.data
            if following and following.at - chunk.at < SAME_FRAME:
                continue
            if acknowledged is None and sliders_and_heading(screen) != before:
                acknowledged, left_over = chunk.at - pressed, _stale_panes(screen)
            if acknowledged is not None and _stale_panes(screen) < max(left_over, 1):
                first = first or chunk.at - pressed
            if first is not None and not _stale_panes(screen):
                screen.output += b"".join(later.data for later in chunks if later.at > chunk.at)
                return acknowledged, first, chunk.at - pressed
    return acknowledged or PATIENCE, first or PATIENCE, PATIENCE


def tour(name: str, arguments: list[str]) -> Iterator[Row]:
    times: list[tuple[float, float, float, str]] = []
    with Screen([*REGTUI, *arguments], SIZE) as screen:
        first_plot(screen)
        time.sleep(2)
        for family, keys in FAMILY_TOURS.items():
            for key in keys.split():
                times.append((*timed_key(screen, key), f"{family}: {key}"))
            for view in "23456781":
                times.append((*timed_key(screen, view), f"{family}: view {view}"))
                if view in "2457":
                    times += [(*timed_key(screen, key), f"{family}: {key} in view {view}") for key in ("left", "right")]
    for what, place, target in (("key acknowledged", 0, 0.05), ("first plot", 1, 0.5), ("every plot", 2, 0.5)):
        seconds, worst = [entry[place] for entry in times], max(times, key=lambda entry: entry[place])
        spread = f"95%: {duration(quantiles(seconds, n=20)[-1])}; worst: {duration(worst[place])} ({worst[3]})"
        yield Row(
            f"{name}: {what}", duration(median(seconds)), "", "", duration(target), worst[place] <= target, spread
        )


def during_tune(name: str, arguments: list[str]) -> Row:
    with Screen([*REGTUI, *arguments], SIZE) as screen:
        first_plot(screen)
        screen.press("T")
        screen.wait_for("degree 1")
        seconds = []
        for press in range(20):
            screen.until_quiet(0.05)
            pressed, chunk = screen.press("up" if press % 2 else "down"), screen.read(PATIENCE)
            seconds.append(chunk.at - pressed if chunk else PATIENCE)
    worst = f"worst: {duration(max(seconds))}"
    return Row(f"{name}: key during tune", duration(median(seconds)), "", "", "50 ms", max(seconds) <= 0.05, worst)


def rows() -> Iterator[Row]:
    yield from tour("sine", [])
    with tempfile.TemporaryDirectory() as folder:
        medium = str(write_table(Path(folder, "medium.csv"), 20_000, 9))
        yield from tour("20,000 × 8", [medium])
        yield during_tune("20,000 × 8", [medium])
        yield from tour("1,000,000 × 10", [str(write_table(Path(folder, "large.csv"), 1_000_000, 11))])
