import xml.etree.ElementTree as ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from tui.figures import styles
from tui.figures.axes import Axis
from tui.figures.charts import Band, Bars, Chart, Cursor, Heat, LegendEntry, Line, Points, Sheet
from tui.render.cells.grid import Grid, TerminalCaps
from tui.render.cells.pane import draw_pane
from tui.render.cells.raster import clipped, line_dots
from tui.render.svg import svg_of

numbers = st.floats() | st.floats(-2, 2) | st.sampled_from([0.0, 1.0, 1e5, -1e300])
names = st.text(max_size=12) | st.sampled_from(["[bold]x", "\x1b[31mred", "ŷ̂", "価格価格価格", "=1+1", "<a>&"])
axes = st.builds(Axis, names, numbers, numbers, st.sampled_from(["linear", "whole", "log", "date"]))
looks = st.builds(TerminalCaps, st.booleans(), st.sampled_from([0, 16, 256]))


@st.composite
def figures(draw):
    count = draw(st.integers(1, 8))
    x, y, z = (np.array(draw(st.lists(numbers, min_size=count, max_size=count))) for _ in range(3))
    labels = draw(st.lists(names, min_size=count, max_size=count))
    shared = {"title": labels[0], "subtitle": labels[-1], "caption": labels[0] * 9}
    shared["legend"] = [LegendEntry(styles.CV, label, label) for label in labels]
    marks = [
        Band(x, y, z, styles.BAND),
        Line(x, np.array([y, z]), styles.CV),
        Points(x, z, styles.DATA, held=True),
        Cursor(x[0], "A"),
    ]
    grid = np.array([y, z])
    choices = [
        Chart(x=draw(axes), y=draw(axes), marks=marks, square=draw(st.booleans()), **shared),
        Bars(names=labels, values=y, reach=1.0, signed=draw(st.booleans()), **shared),
        Heat(
            values=grid, x_name="x", y_name="y", x_labels=labels, y_labels=["a", "b"], best=(0, 0), here=None, **shared
        ),
        Sheet(
            header=labels,
            rows=[[(label, styles.PLAIN) for label in labels]] * 3,
            paragraphs=[[(labels[0] * 5, styles.MUTED)]],
            **shared,
        ),
    ]
    return choices[draw(st.sampled_from([0, 0, 0, 1, 2, 3]))]


@settings(max_examples=400)
@given(figures(), st.integers(1, 70), st.integers(1, 20), looks)
def test_any_figure_fills_its_cells_exactly_with_harmless_text(figure, width, height, caps):
    grid = Grid.blank(width, height, caps)
    draw_pane(grid, figure, "updating")
    for y in range(height):
        assert grid.text(y).isprintable() and cell_len(grid.text(y)) == width
        assert grid.text(y).isascii() or not caps.ascii
    assert ElementTree.fromstring(svg_of(grid)).tag.endswith("svg")


def test_a_line_lands_on_the_right_dots():
    assert line_dots(np.array([0, 1]), np.array([0.1, 0.1]), 3, 1).tolist() == [[0xC0] * 3]
    assert line_dots(np.array([0.1, 0.1]), np.array([-1e12, 1e12]), 2, 2).tolist() == [[0x47, 0]] * 2


def test_a_gap_breaks_a_line():
    dots = line_dots(np.linspace(0, 1, 5), np.array([0.5, 0.5, np.nan, 0.5, 0.5]), 8, 1)
    assert dots[0, [0, 1, 6, 7]].all() and not dots[0, 3:5].any()


def test_clipping_keeps_the_direction_of_a_line_that_leaves_and_returns():
    points, joined = clipped(np.array([[0.0, 0.5], [0.5, 3.0], [1.0, 0.5]]))
    assert points == pytest.approx(np.array([[0, 0.5], [0.1, 1], [0.9, 1], [1, 0.5]]), abs=1e-5)
    assert joined.tolist() == [False, True, False, True]


def test_plotext_still_has_the_colour_scan_that_is_skipped():
    import inspect

    import plotext

    assert "signal._get_unique_pixels()" in inspect.getsource(inspect.unwrap(type(plotext.figure).draw))


@pytest.mark.parametrize(
    ("axis", "labels"),
    [
        (Axis("", 0, 15, "whole"), ["0", "5", "10", "15"]),
        (Axis("", 0, 2, "whole"), ["0", "1", "2"]),
        (Axis("", -0.13, 0.31), ["-0.1", "0", "0.1", "0.2", "0.3"]),
        (Axis("", 0.03, 300, "log"), ["0.1", "1", "10", "100"]),
        (Axis("", 1e-7, 1e4, "log"), ["1e-6", "1e-3", "1", "1e3"]),
        (Axis("", 0, 500_000), ["0", "200k", "400k"]),
        (Axis("", 1.7e9, 1.7e9 + 25), ["1700000000", "1700000010", "1700000020"]),
        (Axis("", 10_000, 15_000, "date"), ["2000", "2005", "2010"]),
    ],
)
def test_ticks_are_round(axis, labels):
    assert [label for _, label in axis.ticks(5)] == labels


def test_without_colour_series_differ_by_their_markers():
    x, grid = np.linspace(0, 1, 9), Grid.blank(50, 12, TerminalCaps(colours=0))
    lines = [
        Line(x, x * 0 + level, series) for level, series in ((0.2, styles.TRAIN), (0.5, styles.CV), (0.8, styles.TEST))
    ]
    draw_pane(grid, Chart(title="", x=Axis("", 0, 1), y=Axis("", 0, 1), marks=lines))
    assert all(str(grid).count(line.style.marker) > 3 for line in lines)
