"""The dashboard in a real pseudo-terminal at 120×40, beside a plain app that computes nothing."""

import re
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.harness import Row, duration
from benchmarks.screen import Screen

SIZE = (120, 40)
REGTUI = [sys.executable, "-m", "tui"]
PLAIN = [sys.executable, str(Path(__file__).with_name("plain_app.py"))]
BRAILLE = re.compile(rb"\xe2[\xa0-\xa3]")
LINK_BYTES_PER_SECOND = 1e6 / 8
REPEAT_RATE = 30
"""Keys a second, while one is held."""


def first_plot(screen: Screen) -> float:
    while not BRAILLE.search(screen.output):
        if not screen.read(60):
            raise TimeoutError(f"No plot was drawn:\n{screen.text}")
    return time.perf_counter() - screen.started_at


def settle(screen: Screen, key: str) -> tuple[float, int]:
    """Seconds from a key to the last of its output, and the bytes."""
    pressed, first = screen.press(key), screen.read(60)
    assert first, f"{key} drew nothing"
    chunks = [first, *screen.until_quiet(0.2)]
    return chunks[-1].at - pressed, sum(len(chunk.data) for chunk in chunks)


def stepping(command: list[str], knob: str) -> tuple[float, float]:
    """Medians over eight steps up and five back. A new run has nothing cached for any of the values on the way up."""
    with Screen(command, SIZE) as screen:
        first_plot(screen)
        screen.until_quiet(2)
        screen.press(knob)
        screen.until_quiet(1)
        times, sizes = zip(*(settle(screen, key) for key in ["right"] * 8 + ["left"] * 5), strict=True)
    return median(times), median(sizes)


def cpu_seconds(pid: int) -> float:
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


def megabytes(pid: int, measure: str = "VmRSS") -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split(f"{measure}:")[1].split()[0]) / 1000


def _keys() -> Iterator[Row]:
    for name, knob in (("degree", "d"), ("λ", "r"), ("trees", "t")):
        (ours, our_bytes), (plain, plain_bytes) = stepping(REGTUI, knob), stepping(PLAIN, knob)
        sizes = f"{our_bytes:,.0f} bytes against {plain_bytes:,.0f}"
        met = plain / ours >= 2.5 and our_bytes <= plain_bytes / 8
        yield Row(
            f"Key to settled screen: {name}",
            duration(ours),
            duration(plain),
            f"{plain / ours:.1f}×",
            "2.5×",
            met,
            sizes,
        )


def _start() -> Iterator[Row]:
    def once(command: list[str], **env: str) -> float:
        with Screen(command, SIZE, env) as screen:
            return first_plot(screen)

    with tempfile.TemporaryDirectory() as empty:
        runs = [(once(REGTUI), once(REGTUI, NUMBA_CACHE_DIR=empty), once(PLAIN)) for _ in range(7)]
    warm, cold, plain = map(median, zip(*runs, strict=True))
    for name, ours in (("First plot", warm), ("First plot, nothing compiled", cold)):
        share = f"{ours / plain:.2f} of its time"
        yield Row(name, duration(ours), duration(plain), share, "1.25", ours <= 1.25 * plain, "median of 7")


def _idle_and_memory() -> Iterator[Row]:
    with Screen(REGTUI, SIZE) as screen:
        first_plot(screen)
        screen.until_quiet(4)
        before, written = cpu_seconds(screen.pid), len(screen.output)
        screen.until_quiet(3)
        busy, written = cpu_seconds(screen.pid) - before, len(screen.output) - written
        yield Row(
            "Idle for 3 s", f"{duration(busy)} of CPU", "", "", "none", busy < 0.005 and not written, f"{written} bytes"
        )

        def after(presses: int) -> float:
            keys = ["d", "right", "n", "r", "right", "left", "t", "right", "n", "left", "d", "left"]
            for press in range(presses):
                screen.press(keys[press % len(keys)])
                screen.until_quiet(0.02)
                screen.output.clear()
            return megabytes(screen.pid)

        early, late = after(900), after(2100)
        yield Row(
            "Memory after 3,000 keys",
            f"{late:.0f} MB",
            "",
            "",
            "level",
            late < 1.1 * early,
            f"{early:.0f} MB after 900",
        )


def _slow_link(view: str) -> Row:
    """The output is replayed through a link with an endless buffer, as SSH's nearly is."""
    with Screen([*REGTUI, "--view", view], SIZE) as screen:
        first_plot(screen)
        screen.until_quiet(2)
        chunks = []
        for press in range(3 * REPEAT_RATE):
            released = screen.press("right" if press // 7 % 2 else "left")
            while (wait := released + 1 / REPEAT_RATE - time.perf_counter()) > 0:
                chunks += filter(None, [screen.read(wait)])
        chunks += screen.until_quiet(1)
    arrived = 0.0
    for chunk in chunks:
        arrived = max(arrived, chunk.at) + len(chunk.data) / LINK_BYTES_PER_SECOND
    lag = arrived - released
    return Row(f"Held key stops, 1 Mbit/s: {view}", duration(lag), "", "", "500 ms", lag < 0.5, "held for 3 s")


def rows() -> Iterator[Row]:
    yield from _keys()
    yield from _start()
    yield from _idle_and_memory()
    yield from map(_slow_link, ("overview", "bias-variance"))
