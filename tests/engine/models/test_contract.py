"""What must hold for every family, on seeded tables with a category and missing numbers.

A registered family that is not listed here is tested at its defaults, along its main knob.
"""

from contextlib import suppress
from itertools import count

import numpy as np
import pandas as pd
import pytest

import engine
from engine import Average, Bagged, Blend, Boost, Data, Forest, Linear, Neighbors, Tree, work
from engine.data.folds import make_folds
from engine.models import registry
from engine.storage import load_model, save
from engine.studies.sweeps import find_knob

FAMILIES = {
    "least squares": (Linear(2), "degree", [0, 1, 3]),
    "lasso": (Linear(2, 0.5, "l1"), "lambda", [0.1, 0, 3]),
    "robust": (Linear(2, robust=True), "lambda", [0.1, 0, 3]),
    "blend": (Blend([Linear(2), Neighbors()], [0.7, 0.3]), "degree", [2, 0, 1]),
    "tree": (Tree(3, min_leaf=8), "depth", [1, None, 2]),
    "forest": (Forest(8), "trees", [1, 8, 3]),
    "knn": (Neighbors(), "neighbors", [7, 1, 3]),
    "boost": (Boost(20), "trees", [1, 20, 3]),
    "boost, automatic": (Boost(rate=0.3, max_features=1), "leaves", [4, 2]),
    "bagged": (Bagged(Linear(2, 1.0), 4), "bag", [1, 4, 2]),
    "average": (Average(Linear(2), Neighbors()), "degree", [2, 0, 1]),
}
for name, declared in registry.FAMILIES.items():
    if not any(type(model) is declared for model, _, _ in FAMILIES.values()):
        FAMILIES[name] = declared(), declared.sliders[0].name, list(declared.sliders[0].ladder[:3])
pytestmark = pytest.mark.parametrize("family", FAMILIES)


def frame_and_targets(seed, rows=80):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 3)), columns=[*"abc"]).assign(kind=rng.choice([*"pqr"], rows))
    y = np.sin(frame.a) + frame.b * frame.c + (frame.kind == "q") + rng.normal(0, 0.2, rows)
    frame.loc[rng.integers(rows, size=3), "b"] = np.nan
    return frame, y


@pytest.mark.parametrize("seed", range(3))
def test_units_and_offsets_do_not_matter(family, seed):
    model, (frame, y) = FAMILIES[family][0], frame_and_targets(seed)
    moved = frame.assign(a=frame.a * 1e-9, b=frame.b * 1e6 + 1.7e9, c=frame.c + 273.15)
    before, after = (engine.evaluate(model, Data(X, y)) for X in (frame, moved))
    assert (after.train_mse, after.cv_mse) == pytest.approx((before.train_mse, before.cv_mse), rel=1e-7)


@pytest.mark.parametrize("seed", range(3))
def test_column_order_matters_no_more_than_the_seed(family, seed):
    model, (frame, y) = FAMILIES[family][0], frame_and_targets(seed)
    if family == "forest":
        model = Forest(300)

    def gap(other, columns):
        return np.mean((model.fit(frame, y).predict(frame) - other.fit(frame[columns], y).predict(frame)) ** 2)

    by_seed = gap(model.reseeded(1), frame.columns) if family == "forest" else 0
    assert gap(model, frame.columns[::-1]) <= 2 * by_seed + 1e-18


def test_a_sweep_equals_its_fits_one_by_one(family):
    (model, over, values), table = FAMILIES[family], Data(*frame_and_targets(0))
    singles = [model.with_param(find_knob(model, over), value) for value in values]
    curve = engine.error_curve(model, table, over, values)
    folds = make_folds(table)
    for single, train, cv in zip(singles, curve.train_mse, curve.cv_mse, strict=True):
        gaps = [single.fit(table.take(fold.train)).evaluate(table.X[fold.test]) - table.y[fold.test] for fold in folds]
        assert cv == pytest.approx(np.mean(np.concatenate(gaps) ** 2))
        assert train == pytest.approx(np.mean((single.fit(table).evaluate(table.X) - table.y) ** 2))
    for data in (table, engine.problem()):
        apart = [engine.bias_variance(single, data, repeats=5).variance for single in singles]
        np.testing.assert_allclose(engine.bias_variance(model, data, over, values, repeats=5).variance, apart, 1e-6)


def test_a_problems_split_adds_up_to_the_error_on_fresh_rows(family):
    split = engine.bias_variance(FAMILIES[family][0], engine.problem(rows=80), repeats=150)
    assert split.total == pytest.approx(split.bias2 + split.variance + split.noise)
    assert split.total == pytest.approx(split.pointwise.tested, rel=0.03)


def test_a_tables_split_adds_up_to_the_error_at_half_size(family):
    drawn, model = engine.problem(rows=600), FAMILIES[family][0]
    table = Data(drawn.X, drawn.y)
    split = engine.bias_variance(model, table, repeats=20)
    assert split.total == pytest.approx(split.bias2 + split.variance + split.noise)
    assert split.total == pytest.approx(engine.error_curve(model, table, "rows", [300]).cv_mse[0], rel=0.12)


def test_neither_jobs_nor_cancelled_work_changes_a_digit(family):
    (model, over, values), table = FAMILIES[family], Data(*frame_and_targets(1, 1500))

    def results(jobs):
        return [
            engine.error_curve(model, table, over, values, jobs=jobs).to_json(),
            engine.bias_variance(model, engine.problem("friedman", 100), repeats=6, jobs=jobs).to_json(),
            engine.bias_variance(model, table, repeats=2, jobs=jobs).to_json(),
        ]

    expected = results(1)
    for patience in (1, 12):
        checks, finished = count(), None
        with suppress(work.Cancelled), work.session(is_stale=lambda: next(checks) >= patience):  # noqa: B023
            finished = results(2)
        assert finished is None
    assert results(2) == expected


def test_a_saved_fit_predicts_the_same(family, tmp_path):
    frame, y = frame_and_targets(0)
    fit = FAMILIES[family][0].fit(data := Data(frame, y))
    save(fit, data, tmp_path / "model")
    np.testing.assert_array_equal(load_model(tmp_path / "model").predict(frame), fit.predict(frame))
