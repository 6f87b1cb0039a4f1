"""Lines into braille cells. The only module that calls plotext, which aborts the process on a bad value.

So plotext is given nothing but finite points inside the unit square, from one thread at a time.
"""

import threading
from functools import cache, lru_cache
from typing import Any

import numpy as np
import plotext

from engine.arrays import Bools, Floats
from tui.render.cells.grid import BLANK, Codes

BRAILLE = 0x2800
_INSIDE = 1 - 1e-6
_FAR = 1e9
_one_figure = threading.Lock()


def line_dots(x: Floats, y: Floats, width: int, height: int, thin: bool = False) -> Codes:
    """Each cell's braille dots, as bits, for a line through points in unit coordinates. NaN breaks the line."""
    return _line_dots(np.asarray(x, np.float64).tobytes(), np.asarray(y, np.float64).tobytes(), width, height, thin)


@lru_cache(maxsize=128)
def _line_dots(x: bytes, y: bytes, width: int, height: int, thin: bool) -> Codes:
    points = np.clip(np.column_stack([np.frombuffer(x), np.frombuffer(y)]), -_FAR, _FAR)
    points, joined = clipped(thinned(points, np.array([2.0 * width, 4.0 * height])))
    if not len(points) or width < 1 or height < 1:
        return np.zeros((max(height, 0), max(width, 0)), np.uint32)
    with _one_figure:
        figure = _figure()
        figure.clear.data()
        figure.plot_size(width, height)
        signal = figure.signal(*points.T.tolist(), marker=plotext.marker("braille"))
        signal.density("simple" if thin else "full", scope="line")
        for index in np.flatnonzero(joined).tolist():
            signal.line(index)
        # draw() would look up every point's colour, which takes longer than the drawing and is of no use here.
        signal._get_unique_pixels = list
        text = figure.draw(signal).build().string(colorless=True)
    codes = np.frombuffer(text.replace("\n", "").encode("utf-32-le"), np.uint32).reshape(height, width)
    return np.where(codes == BLANK, 0, codes - BRAILLE).astype(np.uint32)


@cache
def _figure() -> Any:
    plotext.terminal.limit(False, False)
    figure = plotext.figure
    figure.clear()
    figure.theme("colorless").axes(False)
    for axis in "xy":
        figure.ruler(axis).lim(0, 1).alignment(lim="edge").ticks([])
    return figure


def thinned(points: Floats, dots: Floats) -> Floats:
    """Without the points that lie so near the line between their neighbours that no dot would change."""
    for _ in range(4):
        before, middle, after = points[:-2:2] * dots, points[1:-1:2] * dots, points[2::2] * dots
        chord, step = after - before, middle - before
        length = np.hypot(*chord.T)
        off_line = np.abs(chord[:, 0] * step[:, 1] - chord[:, 1] * step[:, 0])
        needless = (off_line <= 0.15 * length) & ((step * (chord - step)).sum(axis=1) >= 0)
        if not needless.any():
            break
        points = np.delete(points, 1 + 2 * np.flatnonzero(needless), axis=0)
    return points


def clipped(points: Floats) -> tuple[Floats, Bools]:
    """The parts of a line inside the unit square: its points, and whether each is joined to the one before."""
    start, step = points[:-1], np.diff(points, axis=0)
    with np.errstate(all="ignore"):
        step = np.where(step == 0, 1e-30, step)
        near, far = -start / step, (1 - start) / step
        near = np.where((step == 1e-30) & (start == 1), -np.inf, near)
        far = np.where((step == 1e-30) & (start == 1), np.inf, far)
        enters = np.maximum(np.minimum(near, far).max(axis=1, initial=0), 0)
        leaves = np.minimum(np.maximum(near, far).min(axis=1, initial=1), 1)
    seen = np.flatnonzero(enters <= leaves)
    start, step, enters, leaves = start[seen], step[seen], enters[seen], leaves[seen]
    ends = np.stack([start + enters[:, None] * step, start + leaves[:, None] * step], axis=1).reshape(-1, 2)
    # A segment that carries on from the last one needs no starting point of its own.
    needed = np.ones(len(ends), dtype=bool)
    needed[2::2] = (np.diff(seen) > 1) | (enters[1:] > 0) | (leaves[:-1] < 1)
    return np.clip(ends[needed], 0, _INSIDE), (np.arange(len(ends)) % 2 == 1)[needed]
