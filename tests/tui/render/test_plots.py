"""The matplotlib renderer, judged by the SVG and the pixels that it makes."""

import io
import re
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.image import imread

from tui.figures import styles
from tui.figures.axes import Axis
from tui.figures.charts import Band, Bars, Chart, Cursor, FoldMap, Heat, LegendEntry, Line, Points, Sheet
from tui.render.plots import draw_page, to_svg
from tui.render.plots.panel import measure
from tui.render.plots.styles import SHADES

pytestmark = pytest.mark.filterwarnings("error")
SVG = "{http://www.w3.org/2000/svg}"
X = np.linspace(0, 10, 11)
BLUE, ORANGE = SHADES[styles.MODEL.colour], SHADES[styles.NEGATIVE.colour]


def chart(name="a", y=X, up=None, **more):
    marks = [Band(X, y - 1, y + 1, styles.BAND), Line(X, y, styles.MODEL, name), Cursor(5, name)]
    axes = {"x": Axis(name, 0, 10), "y": up or Axis(name, 0, 10)}
    return Chart(**{"title": name, "legend": [LegendEntry(styles.MODEL, name)], "marks": marks, **axes, **more})


def bars(values, names=None, **more):
    names = names or [f"term {place}" for place in range(len(values))]
    return Bars(**{"title": "Bars", "names": names, "values": np.array(values), "reach": 10, "signed": True, **more})


def every_kind(name, value=1.0):
    grid = np.array([[1.0, value], [np.nan, 3]])
    return [
        chart(name, X * value, caption=name),
        bars([value, -2], [name, "b"], spreads=np.array([value, np.nan])),
        bars([value, -2], [name, "b"], log_from=0.1),
        Heat(title="Map", values=grid, x_name=name, y_name=name, x_labels="ab", y_labels="cd", best=(0, 0), here=None),
        FoldMap(title="Folds", subtitle=name, of_row=[0, 0, 1, 1], forward=False, errors=np.array([1, value])),
        Sheet(title="Sheet", header=["h"], rows=[[(name, styles.PLAIN)]], paragraphs=[[(name, styles.PLAIN)]]),
    ]


def texts(svg):
    return list(ElementTree.fromstring(svg).iter(f"{SVG}text"))


def place(svg, words):
    found = next(text for text in texts(svg) if text.text == words)
    return float(found.get("x")), float(found.get("y"))


def outlines(svg, look):
    paths = (path for path in ElementTree.fromstring(svg).iter(f"{SVG}path") if look in path.get("style", ""))
    return [np.array(re.findall(r"-?[\d.]+", path.get("d")), float).reshape(-1, 2) for path in paths]


def test_a_line_passes_through_the_ticks_of_its_values_and_under_its_legend():
    svg = to_svg(chart(y=10 ** (X * 0.4), up=Axis("error", 1, 1e4, "log")))
    line, key = outlines(svg, f"stroke: {BLUE}")
    assert line[-1, 1] == pytest.approx(place(svg, "10,000")[1], abs=4)
    assert line[0] == pytest.approx([place(svg, "0")[0], place(svg, "1")[1]], abs=4)
    assert line[0, 0] + 0.8 * np.ptp(line[:, 0]) == pytest.approx(place(svg, "8")[0], abs=0.1)
    assert key[:, 1].max() < line[:, 1].min()
    assert place(svg, "error (log scale)")


def test_bars_are_as_long_as_their_values_and_say_how_many_were_left_out():
    svg = to_svg(bars([6, -3, *[0.5] * 98]))
    positive, negative, *small = outlines(svg, f"fill: {BLUE}")
    assert np.ptp(positive[:, 0]) == pytest.approx(2 * np.ptp(negative[:, 0]), rel=0.01)
    assert negative[:, 0].max() == positive[:, 0].min() == pytest.approx(place(svg, "0")[0])
    assert place(svg, f"and {98 - len(small)} smaller")


def test_a_square_chart_keeps_circles_round():
    turn = np.linspace(0, 2 * np.pi, 41)
    circle = Line(5 + 4 * np.cos(turn), 5 + 4 * np.sin(turn), styles.BUDGET)
    for size in ((6.4, 4), (3, 6)):
        (drawn,) = outlines(to_svg(chart(marks=[circle], square=True), *size), f"stroke: {ORANGE}")
        assert np.ptp(drawn[:, 0]) == pytest.approx(np.ptp(drawn[:, 1]), rel=0.01)


@pytest.mark.parametrize("name", ["$a_$ or $5", r"\frac{1}{\x", "<script>&amp;\"'", "_hidden", 'id="x"', "価格", "سعر"])
def test_names_stay_plain_text(name):
    figures = every_kind(name)
    for figure in figures:
        svg = to_svg(figure)
        assert name in [text.text for text in texts(svg)]
        assert "<script" not in svg
    assert [text.text for text in texts(to_svg(figures[0]))].count(name) == 6
    assert draw_page(figures[:1], "pdf")[0].startswith(b"%PDF")


def test_control_characters_are_spelled_out_so_that_the_svg_is_valid():
    assert r"a\x1b\x00\udc80" in [text.text for text in texts(to_svg(chart("a\x1b\x00\udc80")))]


@pytest.mark.parametrize("name", ["a long name " * 40, "W" * 500], ids=["words", "unbroken"])
def test_long_names_stay_on_the_page(name):
    for figure in every_kind(name):
        for text in texts(to_svg(figure)):
            if "rotate(-90" not in text.get("transform"):
                style = text.get("style")
                width = measure(text.text, float(re.search(r"([\d.]+)px", style)[1]), "700" in style)
                left = float(text.get("x")) - width * (1 if "anchor: end" in style else 0.5 * ("middle" in style))
                assert 0 <= left <= 6.4 * 72 - width


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e300, -1e-300, 0.0])
def test_any_number_can_be_drawn_at_any_size(value):
    with np.errstate(invalid="ignore"):
        figures = [
            *every_kind("a", value),
            bars([]),
            bars([value], reach=0),
            chart(marks=[Points(X[:0], X[:0], styles.DATA)]),
        ]
    for figure in figures:
        for size in ((6.4, 4), (1, 0.5)):
            assert not re.search(r"\b(nan|inf)\b", to_svg(figure, *size))


def test_pictures_can_share_a_page():
    pictures = [to_svg(figure) for figure in (*every_kind("a"), chart("b"))]
    ids = [name for svg in pictures for name in re.findall(r' id="(.*?)"', svg)]
    assert len(ids) == len(set(ids)) > 0
    for svg in pictures:
        assert re.match(r'<svg [^>]*viewBox="0 0 460.8 288"', svg)
        assert "<style" not in svg
        links = re.findall(r'(?:href="|url\()(.*?)[")]', svg)
        assert set(links) == {f"#{name}" for name in re.findall(r' id="(.*?)"', svg)}


@pytest.mark.parametrize("kind", ["png", "pdf", "svg"])
def test_files_are_the_same_whatever_the_users_settings_which_are_left_alone(kind):
    usual = draw_page([chart()], kind)
    with matplotlib.rc_context({"text.usetex": True, "figure.facecolor": "black", "svg.fonttype": "path"}):
        assert draw_page([chart()], kind) == usual
        assert matplotlib.rcParams["svg.fonttype"] == "path"


def test_a_png_is_on_white_with_two_plots_to_a_row():
    pixels = imread(io.BytesIO(draw_page([chart()] * 3, "png")[0]))
    assert pixels.shape[:2] == (1600, 2560)
    assert (pixels[800:, 1280:] == 1).all()
    assert (pixels[:800, :1280] == pixels[:800, 1280:]).mean() > 0.99 > (pixels[:800, :1280] == 1).mean()
