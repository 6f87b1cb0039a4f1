import re

import numpy as np
import pytest

import engine
from engine import Neighbors
from engine.data.problems import PROBLEMS
from engine.messages import format_number
from tui.figures.charts import Chart, Sheet
from tui.figures.styles import CAUTION
from tui.flags.lessons import opened
from tui.state.source import Source
from tui.views.registry import VIEWS

FAMILIES = {
    "linear": {},
    "lasso": {"penalty": 1.0, "over": "lambda"},
    "tree": {"family": "tree", "over": "depth"},
    "forest": {"family": "forest", "over": "trees"},
    "knn": {"family": "knn", "over": "neighbors"},
    "boost": {"family": "boost", "over": "trees"},
    "blend": {"blend": True},
    "random": {"basis": "random", "terms": 10, "over": "width"},
    "mixed": {"mixed": ((0.3, Neighbors(3)),)},
    "bagged": {"bag": 3, "degree": 1},
}
BRAILLE = re.compile("[\u2801-\u28ff]")
REASONS = (
    "Only the linear model", "With one feature", "A forest lowers", "Contours need two", "The fit is exact",
    "This is worked out for squared error",
)  # fmt: skip
"""Why a pane may have nothing to draw."""


def complaints(frame):
    sheets = [pane.figure for pane in frame.panes.values() if isinstance(pane.figure, Sheet)]
    said = [sheet.paragraphs[0][0][0] for sheet in sheets if sheet.paragraphs and sheet.paragraphs[0][0][1] == CAUTION]
    return [text for text in said if not text.startswith(REASONS)]


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("kind", ["one feature", "many features", "table"])
def test_every_view_draws_or_says_why_not(stage, opening, flats, kind, family):
    source = {
        "one feature": Source(problem="sine"),
        "many features": Source(problem="two-class", rows=40),
        "table": flats,
    }
    for view in VIEWS:
        settings = opening(source[kind], view=view, repeats=4, **{"degree": 2, "trees": 5, **FAMILIES[family]})
        frame = stage.frame(settings)
        assert len(frame.panes) == len(VIEWS[view].panes) or frame.panes[0].failure.startswith(REASONS)
        assert not complaints(frame), view
        assert frame.verdict is None or frame.verdict.headline != "No verdict"
        for size in ((80, 24), (120, 40)):
            text = stage.text(settings, size)
            assert "Unexpected" not in text and "updating" not in text and "provisional" not in text
            assert BRAILLE.search(text) or not isinstance(frame.panes[0].figure, Chart)
        assert stage.text(settings, ascii=True).isascii()


def test_a_small_screen_has_the_main_knobs_and_three_plots(stage, opening):
    text = stage.text(opening(), (80, 24))
    assert all(word in text for word in ("degree", "λ", "penalty", "trees", "Fit", "Error", "Bias and", "Overfitting"))


def test_the_screen_shows_the_numbers_of_the_python_api(stage, opening, flats):
    text, data = stage.text(opening(flats, degree=1, lam=3.0)), engine.load(flats.path)
    report, split = engine.evaluate(engine.Linear(1, 3.0), data), engine.bias_variance(engine.Linear(1, 3.0), data)
    assert text.count(f"CV {format_number(report.cv_rmse)}") == 2
    assert f"train {format_number(report.sigma)}" in text and f"variance {format_number(split.variance)}" in text
    assert data.notes[0].message in text


def test_a_table_that_drifts_over_time_is_reported(stage, opening, tmp_path):
    rng = np.random.default_rng(0)
    days = np.datetime64("2020-01-01") + 7 * np.arange(90)
    rows = [f"{day},{rng.normal():.3f},{place / 4 + rng.normal():.3f}" for place, day in enumerate(days)]
    (path := tmp_path / "sales.csv").write_text("\n".join(["day,price,sales", *rows]))
    assert "forward in time" in stage.text(opening(Source(path=str(path)), family="forest"))
    assert "forward in time" not in stage.text(opening(Source(path=str(path)), degree=1, lam=0.0))


def test_a_learning_curve_that_only_all_the_rows_can_fit(stage, opening, flats):
    assert "Unexpected" not in stage.text(opening(flats, family="knn", neighbors=48, over="rows"))


def test_the_best_boundary_is_where_the_chance_is_a_half_whichever_feature_is_across(stage, opening):
    for across, order in (("x1", [0, 1]), ("x2", [1, 0])):
        marks = stage.frame(opening(Source(problem="two-class"), x=across, zoom=0)).panes[0].figure.marks
        edge = next(mark for mark in marks if getattr(mark, "name", "") == "best boundary")
        chance = PROBLEMS["two-class"].truth(np.column_stack([edge.x, edge.y])[:, order])
        assert len(chance) > 50 and chance == pytest.approx(0.5, abs=0.12)


def test_a_wild_fit_flattens_nothing(stage, opening):
    wild, tame = (stage.frame(opening(rows=8, degree=degree, lam=0.0)) for degree in (30, 1))
    assert wild.panes[0].figure.y == tame.panes[0].figure.y
    assert wild.panes[1].figure.y.high < 100 and wild.panes[2].figure.y.high < 100
    assert not complaints(wild) and "8 rows cannot fix 30 terms" in stage.text(wild.settings)


@pytest.mark.parametrize(("knob", "values"), [("degree", (1, 12)), ("lam", (0.0, 100.0)), ("trees", (1, 100))])
def test_axes_hold_still_while_a_knob_moves(stage, opening, knob, values):
    chosen = {"over": "lambda" if knob == "lam" else knob, "family": "forest" if knob == "trees" else "linear"}
    before, after = (stage.frame(opening(**chosen, **{knob: value})) for value in values)
    for pane in range(3):
        old, new = before.panes[pane].figure, after.panes[pane].figure
        assert (old.x, old.y) == (new.x, new.y)


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"degree": 1}, r"Underfitting: expected error .* Raise degree"),
        ({"degree": 14, "lam": 0.0}, r"Overfitting: expected error .* Lower degree"),
        ({"degree": 3, "lam": 0.0}, "About right"),
        ({"over": "lambda", "degree": 3, "lam": 100.0}, r"Underfitting: .* Lower λ"),
        ({"over": "lambda", "degree": 1}, r"Wrong degree: .* Set λ to 0 and degree to 3"),
        ({"family": "knn", "over": "neighbors", "neighbors": 20}, r"Underfitting: .* Lower k"),
    ],
)
def test_the_verdict_says_what_is_wrong_and_which_way_to_turn(stage, opening, changes, said):
    assert re.match(said, str(stage.frame(opening(**changes)).verdict))


def test_a_fault_shows_in_its_pane_and_keeps_its_traceback(stage, opening, monkeypatch, faults):
    monkeypatch.setattr("tui.compute.sweeps.decomposition_study", lambda *_: 1 / 0)
    frame = stage.frame(opening())
    assert [bool(pane.failure) for pane in frame.panes.values()] == [False, True, True, False]
    assert "ZeroDivisionError" in frame.panes[2].failure and "ZeroDivisionError" in frame.verdict.detail
    assert all("1 / 0" in traceback for traceback in faults)
    faults.clear()


@pytest.mark.parametrize("broken", ["tui.compute.sweeps.caveats_study", "tui.compute.sweeps.knob_stops"])
def test_a_fault_outside_any_pane_is_shown_too(stage, opening, flats, monkeypatch, faults, broken):
    monkeypatch.setattr(broken, lambda *_: 1 / 0)
    assert "Unexpected ZeroDivisionError" in stage.text(opening(flats, view="residuals"))
    faults.clear()


def test_a_fault_in_a_lessons_result_is_not_left_measuring(stage, monkeypatch, faults):
    monkeypatch.setattr("tui.compute.sweeps.decomposition_study", lambda *_: 1 / 0)
    text = stage.text(VIEWS["residuals"].opened(opened("overfitting").changed(answer=True)))
    assert "Unexpected ZeroDivisionError" in text and "Measuring" not in text
    faults.clear()


@pytest.mark.parametrize("rows", [1, 2, 3])
@pytest.mark.parametrize("family", ["linear", "forest", "knn"])
def test_a_handful_of_rows_gives_plots_or_reasons(stage, opening, rows, family):
    for view in VIEWS:
        assert "Unexpected" not in stage.text(opening(rows=rows, view=view, family=family, repeats=3, degree=2))


def test_many_rows_get_a_provisional_plot_and_then_the_exact_one(stage, opening):
    settings = opening(rows=3000, degree=3, repeats=2, over="lambda")
    stage.frame(settings.changed(view="data"))
    seen = set()
    while (frame := stage.presenter.frame(settings, [1])).waiting:
        seen.add(frame.panes[1].status.partition(" ")[0])
        stage.news.wait(1)
        stage.news.clear()
    exact = engine.evaluate(settings.model, engine.problem("sine", rows=3000))
    assert "provisional" in seen and not frame.panes[1].status
    assert frame.panes[1].figure.legend[0].value == format_number(exact.cv_mse)
