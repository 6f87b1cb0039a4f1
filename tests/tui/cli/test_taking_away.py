"""--save, predict and --code."""

import io
import runpy
import zipfile
from pathlib import Path

import numpy as np
import pytest

import engine

FAMILIES = {
    "--degree 2 --lambda 0.5 --penalty l1": engine.Linear(degree=2, lam=0.5, penalty="l1"),
    "--basis spline --degree 5": engine.Linear(degree=5, basis="spline"),
    "--model tree --depth 4": engine.Tree(depth=4),
    "--trees 5": engine.Forest(trees=5),
    "--neighbors 3": engine.Neighbors(neighbors=3),
    "--degree 2 --bag 4": engine.Bagged(engine.Linear(degree=2), 4),
    "--model average --trees 5": engine.Average(engine.Linear(), engine.Forest(trees=5), engine.Neighbors()),
}


@pytest.fixture
def model(regtui, flats):
    regtui("fit", flats, "--save", "flats.regtui")
    return "flats.regtui"


def run_script(text):
    Path("script.py").write_text(text, encoding="utf-8")
    return runpy.run_path("script.py")["predictions"]


@pytest.mark.parametrize("flags", FAMILIES)
def test_a_saved_model_predicts_exactly(regtui, flats, flags):
    assert regtui.json(f"fit {flats} {flags} --save m")["rows"] == 60
    data = engine.load(flats)
    assert regtui("predict m", flats).predictions == FAMILIES[flags].fit(data).predict(data.X).tolist()


def test_tune_saves_and_scripts_its_choice(regtui, flats):
    script = regtui("tune", flats, "--save", "m", "--code").out
    predictions = regtui("predict m", flats).predictions
    assert np.mean((engine.load(flats).y - predictions) ** 2) < 50**2
    assert run_script(script) == pytest.approx(predictions, rel=1e-4)


def test_new_rows_are_matched_by_name_and_all_kept(regtui, model, write):
    columns = {"note": list("abcd"), "CITY": ["Oslo", "Paris", "", "Oslo"], "rooms": [2] * 4, "area": [50, 50, "", 900]}
    printed = regtui("predict", model, write("new.csv", columns))
    for name, cells in columns.items():
        assert [row[name] for row in printed.rows] == list(map(str, cells))
    assert printed.predictions[0] == pytest.approx(20 * 50 + 80 * 2 + 250, abs=50)
    assert np.isfinite(printed.predictions).all()
    assert (
        "Paris" in printed.err and "missing" in printed.err and "area is far outside its training range" in printed.err
    )


def test_an_absent_column_is_named(regtui, model, write):
    assert "'rooms'" in regtui.refusal("predict", model, write("new.csv", {"area": [50], "city": ["Oslo"]}))


def test_standard_input_serves_as_a_file(regtui, model, flats, monkeypatch):
    for line in ("fit {} --json", f"predict {model} {{}}"):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(Path(flats).read_bytes())))
        assert regtui(line.format("-")) == regtui(line.format(flats))


def test_no_input_is_replaced(regtui, flats):
    before = Path(flats).read_bytes()
    Path("link.csv").symlink_to(flats)
    for line in (f"fit {flats} --save link.csv", f"tune --sample penguins --test {flats} --save ./{flats}"):
        assert "is an input" in regtui.refusal(line)
    assert Path(flats).read_bytes() == before


def test_unusable_model_files_are_refused(regtui, model, flats):
    Path("cut").write_bytes(Path(model).read_bytes()[:-40])
    with zipfile.ZipFile("newer", "w") as archive:
        archive.writestr("regtui.json", '{"format": 99}')
    causes = {"cut": "damaged", "newer": "upgrade", flats: "not a", ".": "not a", "absent": "absent"}
    for name, cause in causes.items():
        assert cause in regtui.refusal("predict", name, flats).lower()


@pytest.mark.parametrize(
    "line",
    [
        "--problem friedman --rows 50 --noise 2 --seed 4 --degree 2 --lambda 3",
        "--sample penguins --missing drop --features sex,bill_length_mm --ascii",
        "flats.csv --target area --category rooms --lambda 2 --penalty 0.5 --ascii",
        "semicolons.csv --skip 1 --features area,city",
    ],
)
def test_the_script_rebuilds_a_linear_fit(regtui, flats, capsys, line):
    Path("semicolons.csv").write_bytes(b"Flats\n" + Path(flats).read_bytes().replace(b",", b";").replace(b".", b","))
    run_script(regtui(f"fit {line} --code").out)
    printed = float(capsys.readouterr().out.split()[-1])
    assert printed == pytest.approx(regtui.json(f"fit {line}")["train_mse"], rel=1e-6)
