"""`regtui figure`, against the other commands and the files that it writes."""

import csv
import os
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen

from tui.views.registry import VIEWS

RARE = "\N{TANGUT COMPONENT-001}"


def words_in(path):
    return " ".join(ElementTree.parse(path).getroot().itertext())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("view", VIEWS)
def test_every_view_is_drawn_with_the_plots_that_its_json_has(regtui, flats, view):
    found = regtui.json(f"figure {flats} --view {view} -o view.svg")
    drawn = [plot for plot in found["plots"] if not plot["unavailable"]]
    assert drawn
    for plot in drawn:
        assert plot["title"] in words_in("view.svg")
        assert {len(row) for row in plot["rows"]} <= {len(plot["columns"])}
    assert found["verdict"] is None or found["verdict"]["headline"] in words_in("view.svg")


def test_its_numbers_are_final_on_more_rows_than_a_first_look_takes(regtui):
    flags = "--rows 3000 --lambda 0 --over degree"
    (plot,) = regtui.json(f"figure {flags} --zoom 2 -o errors.csv")["plots"]
    drawn = {degree: error for series, degree, error in plot["rows"] if series == "CV"}
    assert [drawn[1], drawn[3]] == pytest.approx(regtui.json(f"curve {flags} --values 1,3")["cv_mse"], rel=1e-9)
    header, *rows = csv.reader(Path("errors.csv").read_text().splitlines())
    assert header == plot["columns"]
    assert {float(degree): float(error) for series, degree, error in rows if series == "CV"} == drawn


def test_the_terminal_gets_every_plot_and_the_verdict(regtui):
    found, printed = regtui.json("figure"), regtui("figure --ascii").out
    assert printed.isascii()
    assert all(f"\n{plot['title']}" in printed for plot in found["plots"])
    assert found["verdict"]["headline"] in printed
    assert "\n\n\n" not in regtui("figure --view data").out


def test_a_lessons_page_has_its_text_and_its_measured_result(regtui):
    lesson = regtui.json("figure --lesson overfitting --answer -o page.svg")["lesson"]
    assert lesson["result"].startswith("Before trying: Degree 0 has an expected error of 0.")
    assert "".join(lesson["text"].split()) in "".join(words_in("page.svg").split())


def test_a_plot_that_does_not_apply_is_left_out_or_refused(regtui):
    assert "is left out" in regtui("figure --view penalty --degree 1 -o some.svg").err
    assert "two weights" in regtui.refusal("figure --view penalty --degree 1 --zoom 2 -o none.svg")
    assert not Path("none.svg").exists()


def test_a_bad_file_name_is_refused_before_the_data_is_read(regtui, flats):
    rows = Path(flats).read_bytes()
    assert "is an input" in regtui.refusal(f"figure {flats} --zoom 1 -o {flats}")
    assert ".png, .pdf, .svg or .csv" in regtui.refusal("figure absent.csv -o plot.jpg")
    assert "no folder" in regtui.refusal("figure absent.csv -o nowhere/plot.png")
    assert "--zoom" in regtui.refusal("figure -o all.csv")
    assert ([path.name for path in Path().iterdir()], Path(flats).read_bytes()) == ([flats], rows)


def test_a_csv_holds_no_formulas(regtui, write):
    x = np.arange(20.0) ** 1.5
    regtui("figure --zoom 1 -o fit.csv", write("odd.csv", {"=cmd()": x % 7, "@sum": np.sin(x)}))
    assert Path("fit.csv").read_text().startswith("series,'=cmd(),'@sum\n")


def install_font(folder, character):
    pen = TTGlyphPen(None)
    pen.moveTo((100, 0)), pen.lineTo((500, 700)), pen.lineTo((900, 0)), pen.closePath()
    font, shape = FontBuilder(1000), pen.glyph()
    font.setupGlyphOrder([".notdef", "letter"])
    font.setupCharacterMap({ord(character): "letter"})
    font.setupGlyf({".notdef": shape, "letter": shape})
    font.setupHorizontalMetrics(dict.fromkeys([".notdef", "letter"], (1000, 100)))
    font.setupHorizontalHeader(ascent=800, descent=-200)
    font.setupNameTable({"familyName": "Rare", "styleName": "Regular", "psName": "Rare-Regular"})
    font.setupOS2(), font.setupPost()
    folder.mkdir()
    font.save(folder / "rare.ttf")


def test_a_script_without_a_font_is_mentioned_once_until_one_is_installed(regtui, write, tmp_path):
    x = np.arange(20.0) ** 1.5
    line = f"figure {write('rare.csv', {RARE: x % 7, 'y': np.sin(x)})} --zoom 1 -o fit.pdf"
    own = {**os.environ, "XDG_DATA_HOME": str(tmp_path), "MPLCONFIGDIR": str(tmp_path / "cache")}
    status, _, said = regtui.finish(line, env=own)
    if "No installed font" not in said:
        pytest.skip("a font here has this script")
    assert (status, said.count(RARE), said.count("\n")) == (0, 1, 1)
    install_font(tmp_path / "fonts", RARE)
    assert regtui.finish(line, env=own) == (0, "", "Saved fit.pdf.\n")
    assert b"Rare-Regular" in Path("fit.pdf").read_bytes()


def test_the_examples_run(regtui):
    page = (Path(__file__).resolve().parents[3] / "docs/figures.md").read_text(encoding="utf-8")
    for line in page.partition("```sh\n")[2].partition("```")[0].splitlines():
        regtui(line.partition("#")[0].removeprefix("regtui"))
    assert Path("overfit.pdf").read_bytes().startswith(b"%PDF")
    assert Path("view.png").read_bytes().startswith(b"\x89PNG")


def test_a_table_is_validated_in_its_own_units(regtui, flats):
    rmse = regtui.json(f"fit {flats} --degree 1")["cv_rmse"]
    shown = regtui(f"figure {flats} --degree 1 --view validation").out
    assert shown.count(f"{rmse:.3g}") >= 4
    assert " MSE" not in shown


def test_a_table_of_rare_events_opens_on_a_model_that_is_not_overpenalised(regtui, write):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 2)).round(3)
    chances = 1 / (1 + np.exp(6 - 2.5 * X[:, 0]))
    y = 1 * (rng.uniform(size=3000) < chances)
    curve = regtui.json("figure --zoom 2", write("rare.csv", {"a": X[:, 0], "b": X[:, 1], "y": y}))["plots"][0]
    least = -np.log(np.where(y, chances, 1 - chances)).mean()
    assert curve["legend"][0]["label"] == "CV"
    assert float(curve["legend"][0]["value"]) < 1.1 * least
