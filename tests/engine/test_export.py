"""The scripts that --code prints are run, and their predictions compared with ours."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.svm import SVR

import engine
from engine import Average, Bagged, Blend, Forest, InputError, Linear, LogTarget, Neighbors, Tree
from engine.data.loading import read_table
from engine.export.script import sklearn_script
from engine.metrics import ERROR_RATE, prepared
from engine.models.sklearn_adapter import as_model

SHAPES = [
    Linear(0),
    Linear(1),
    Linear(3),
    Linear(3, interactions=False),
    Linear(4, basis="gaussian"),
    Linear(4, basis="spline"),
]
PENALTIES = [(0, "l2"), (2.5, "l2"), (2.5, "l1"), (2.5, 0.3)]


def messy_frame(seed, towns=("Oslo", "bergen", "Tromsø", None)):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"a": rng.normal(1, 1, 60), "town": rng.choice(towns, 60), "b": rng.uniform(-2, 1, 60)})
    frame["y"] = np.sin(frame.a) + frame.b**2 + (frame.town == "Oslo") + rng.normal(0, 0.1, 60)
    frame.loc[[3, 8], "a"] = frame.loc[5, "y"] = np.nan
    return frame.round(4)


@pytest.fixture
def path(tmp_path):
    messy_frame(0).to_csv(tmp_path / "messy.csv", index=False)
    return tmp_path / "messy.csv"


def script_for(model, path, **options):
    data = engine.load(path, **options)
    return sklearn_script(model, data, read_table(path)), data


def run(script):
    exec(script, names := {})
    return names


def assert_same(model, script, data):
    names = run(script)
    np.testing.assert_allclose(names["predictions"], model.fit(data).evaluate(data.X), atol=1e-6 * data.y.std())
    return names


@pytest.mark.parametrize("shape", SHAPES, ids=lambda model: f"{model.basis}{model.degree}-{model.interactions}")
@pytest.mark.parametrize("textbook", [False, True])
@pytest.mark.parametrize("intercept", [True, False])
def test_linear_models_predict_the_same_on_old_and_new_rows(shape, textbook, intercept, path):
    data, table = engine.load(path), read_table(path)
    new = messy_frame(1, ("Oslo", "unseen", None)).drop(columns="y")
    for lam, penalty in PENALTIES:
        model = replace(shape, textbook=textbook, intercept=intercept, lam=lam, penalty=penalty)
        script = sklearn_script(model, data, table)
        assert "engine" not in script
        rebuilt = assert_same(model, script, data)["model"]
        np.testing.assert_allclose(rebuilt.predict(new), model.fit(data).predict(new), atol=1e-5)


@pytest.mark.parametrize(
    ("model", "rows"),
    [
        (Linear(15), 30),
        (Linear(12, textbook=True), 30),
        (Linear(9), 6),
        (Linear(5, textbook=True), 4),
        (Linear(9, 0.01, "l1"), 30),
        (Linear(2, 0.1, solver="descent"), 30),
    ],
)
def test_ill_conditioned_fits_to_a_problem(model, rows):
    data = engine.problem("sine", rows)
    assert_same(model, sklearn_script(model, data, None), data)


@pytest.mark.parametrize(
    "model", [Linear(2), Linear(2, 1.0), Linear(2, 1.0, intercept=False), Linear(3, basis="spline")]
)
def test_constant_and_repeated_columns(model):
    data = engine.Data([[0.7 * i, 0.7 * i + 273.15, 0.1] for i in range(30)], [i % 7 for i in range(30)])
    assert_same(model, sklearn_script(model, data, None), data)


@pytest.mark.parametrize("options", [{"missing": "drop"}, {"target": "b", "features": "town"}, {"group": "town"}])
def test_pandas_selects_the_same_rows_and_columns(options, path):
    script, data = script_for(Linear(), path, **options)
    assert "engine" not in script
    assert_same(Linear(), script, data)


@pytest.mark.parametrize("values", [("no", "yes"), (2, 4)])
def test_a_two_valued_target_becomes_its_indicator(values, path):
    messy_frame(0).assign(y=lambda frame: np.where(frame.y > 2, *values)).to_csv(path, index=False)
    data = prepared(engine.load(path, target="y"), ERROR_RATE)
    assert_same(Linear(), sklearn_script(Linear(), data, read_table(path)), data)


@pytest.mark.parametrize("shape", [SHAPES[0], Linear(2), Linear(2, textbook=True), Linear(2, basis="spline")])
@pytest.mark.parametrize("robust", [False, True])
def test_logistic_and_robust_models_predict_the_same(shape, robust, path):
    if not robust:
        messy_frame(0).assign(y=np.random.default_rng(0).choice(["no", "yes"], 60)).to_csv(path, index=False)
    for lam, penalty in PENALTIES:
        model = replace(shape, lam=lam, penalty=penalty, robust=robust)
        assert_same(model, *script_for(model, path, target="y"))


@pytest.mark.parametrize("model", [LogTarget(Linear(2)), Blend([Linear(), LogTarget(Linear(2, 1.0))], [0.3, 0.7])])
def test_logarithms_and_blends_predict_the_same(model, path):
    messy_frame(0).assign(y=lambda frame: np.exp(frame.y)).to_csv(path, index=False)
    assert_same(model, *script_for(model, path))


def test_random_features_come_close(path):
    script, data = script_for(model := Linear(basis="random", terms=3000, lam=0.1), path)
    assert np.std(run(script)["predictions"] - model.fit(data).evaluate(data.X)) < 0.05 * data.y.std()


def test_rows_that_pandas_would_read_otherwise_go_into_the_script(path):
    messy_frame(0).assign(day=pd.date_range("2020-01-01", periods=60)).to_csv(path, index=False)
    script, data = script_for(Linear(2), path, features="a,day")
    assert "engine" not in script and "ROWS = [" in script
    assert_same(Linear(2), script, data)


@pytest.mark.parametrize(
    "model",
    [Tree(3), Tree(0), Forest(30), Neighbors(), Bagged(Linear(2), 30), Bagged(Average(Linear(), Tree(4)), 30)],
    ids=lambda model: model.family,
)
def test_other_families_come_close(model, path):
    script, data = script_for(model, path)
    gaps = run(script)["predictions"] - model.fit(data).evaluate(data.X)
    assert np.mean(gaps**2) < 0.1 * data.y.var()
    assert "\n# " in script or model == Tree(0)


def test_a_tree_on_many_levels_is_the_same_tree(tmp_path):
    rng = np.random.default_rng(0)
    levels, effects = rng.integers(30, size=600), rng.normal(0, 3, 30)
    frame = pd.DataFrame({"g": [f"level {n}" for n in levels], "x": rng.normal(size=600)})
    frame.assign(y=effects[levels] + frame.x + rng.normal(size=600)).to_csv(path := tmp_path / "t.csv", index=False)
    assert_same(Tree(3), *script_for(Tree(3), path))


def test_awkward_text_stays_text_in_a_script_run_on_its_own(tmp_path):
    path = tmp_path / 'it\'s "odd"\n.csv'
    frame = messy_frame(0, ("'); exit(3) #", '"""', "\x1b[31m\\", "two\nlines"))
    frame.rename(columns={"a": "a']\x1b[0m", "town": '{x}"', "y": "y\\"}).to_csv(path, index=False)
    script, data = script_for(Linear(2), path)
    assert script.replace("\n", "").isprintable()
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert float(printed.split()[-1]) == pytest.approx(engine.evaluate(Linear(2), data).train_mse)


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (Bagged(Linear(), independent=True), "--independent"),
        (Linear(5, solver="descent", steps=3), "stops short"),
        (as_model(SVR()), "outside"),
    ],
)
def test_what_cannot_be_expressed_is_refused(model, reason):
    with pytest.raises(InputError, match=reason):
        sklearn_script(model, engine.problem(), None)
