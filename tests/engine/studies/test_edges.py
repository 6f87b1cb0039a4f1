"""Odd data and odd arguments end in a result that is strict JSON, or in a refusal that says why."""

import json
import math
import tracemalloc

import numpy as np
import pytest
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import Ridge

import engine
from engine import Average, Bagged, Data, Forest, InputError, Linear, Neighbors, Tree

X = np.arange(12.0)
WAVY = np.sin(X * X)
ODD = {
    **{f"{rows} rows": Data(X[:rows], WAVY[:rows]) for rows in (1, 2, 3, 4, 8)},
    "constant target": Data(X, 0 * X + 0.1),
    "exact": Data(X, 2 * X),
    "empty feature": Data(X * np.nan, X),
    "huge": Data(X * 1e98, WAVY * 1e99),
    "tiny": Data(X * 1e-200, WAVY * 1e-200),
    "outlier": Data([*X[1:], 1e90], WAVY),
    "two groups": Data(X, WAVY, groups=X // 6),
    "two-points": engine.problem("two-points"),
}
MODELS = [
    Linear(30),
    Linear(3, 0.1, "l1"),
    Tree(),
    Forest(3),
    Neighbors(),
    Bagged(Linear(), 2),
    Average(Linear(), Tree()),
]


def strict(result):
    fields = result.to_json()
    assert json.loads(json.dumps(fields, allow_nan=False)) == fields
    return fields


def types(fields, names):
    def kind(value):
        return [*{type(item) for item in value}] if isinstance(value, list) else type(value)

    return [kind(fields[name]) for name in names.split()]


@pytest.mark.parametrize("name", ODD)
def test_odd_data(name):
    data = ODD[name]
    for model in MODELS:
        knob = next(iter(model.knobs())).name
        for study, keywords in (
            (engine.evaluate, {}),
            (engine.error_curve, {"over": knob}),
            (engine.error_curve, {"over": "rows", "values": [data.rows]}),
            (engine.bias_variance, {"repeats": 2, "cv": 0.2}),
        ):
            try:
                strict(study(model, data, **keywords))
            except InputError as error:
                assert data.rows <= 8 or data.groups is not None
                assert any(word in str(error) for word in ("--neighbors", "at least 2", "too few"))


@pytest.mark.parametrize("name", ["constant target", "huge", "outlier"])
def test_tuning_odd_data_claims_nothing(name):
    assert strict(engine.tune(ODD[name]))["verdict"].startswith("These models found nothing")


def test_a_constant_target_has_no_r2():
    assert engine.evaluate(Linear(), ODD["constant target"]).cv_r2 is None


def test_a_default_learning_curve_starts_where_the_model_can():
    data = Data(np.arange(60), np.sin(np.arange(60)))
    assert engine.bias_variance(Neighbors(5), data, "rows", repeats=2).values == [15, 20, 30, 50, 60]


@pytest.mark.parametrize(
    ("keywords", "reason"),
    [
        *(({"cv": cv}, "--cv must") for cv in (math.nan, math.inf, -1, 1, 2.5, 10**400, "x")),
        *(({"seed": seed}, "--seed must") for seed in (math.nan, -1, 10**400)),
        *(({"jobs": jobs}, "--jobs must") for jobs in (math.nan, 0, "2")),
        *(({"repeats": repeats}, "--repeats must") for repeats in (math.nan, 1, 10**12)),
        *(({"over": "degree", "values": values}, "values") for values in (3, "12", [], range(10**12))),
        ({"over": "degree", "values": [math.nan]}, "--degree must"),
        ({"over": 3}, "name of a knob"),
        ({"over": "trees"}, "does not apply"),
        ({"values": [1]}, "--over"),
        ({"loss": "0-1"}, "two values"),
    ],
)
def test_odd_arguments(keywords, reason):
    with pytest.raises(InputError, match=reason):
        engine.bias_variance(Linear(), ODD["exact"], **keywords)


@pytest.mark.parametrize(
    ("study", "model", "on_table", "keywords"),
    [
        (engine.bias_variance, Linear(), False, {"over": "lambda", "values": range(1000), "repeats": 100_000}),
        (engine.bias_variance, Linear(), True, {"repeats": 100_000}),
        (engine.bias_variance, Linear(), False, {"over": "rows", "values": range(10**7, 10**7 + 100)}),
        (engine.error_curve, Linear(), False, {"over": "noise", "values": range(1000)}),
        (engine.error_curve, Neighbors(), True, {"over": "neighbors", "values": range(1, 1000)}),
        (engine.error_curve, Linear(), True, {"over": "rows", "values": [1000], "cv": 5000}),
        (engine.error_curve, Tree(), True, {"cv": "loo"}),
    ],
)
def test_oversized_work_is_refused_before_it_allocates(study, model, on_table, keywords):
    data = engine.problem(rows=300_000)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="past the limit of"):
            study(model, Data(data.X, data.y) if on_table else data, **keywords)
        assert tracemalloc.get_traced_memory()[1] < 100e6
    finally:
        tracemalloc.stop()


def test_json_has_the_documented_types():
    problem, table, none = engine.problem(), Data(np.column_stack([X, X**2]), WAVY), type(None)
    fit = strict(engine.evaluate(Linear(), table))
    assert types(fit, "rows target features intercept coefficients cv_r2 test_mse") == [
        int, str, [str], float, dict, float, none,
    ]  # fmt: skip
    curve = strict(engine.error_curve(Linear(), problem, "degree", np.arange(3)))
    assert types(curve, "over values cv_mse cv_se oob_mse best loss") == [str, [int], [float], [float], none, int, str]
    split = strict(engine.bias_variance(Forest(3), problem, repeats=3))
    assert types(split, "bias2 noise unstable rho values rows_per_fit") == [float, float, bool, float, none, none]
    split = strict(engine.bias_variance(Forest(), table, "trees", [1, 2], repeats=3))
    assert types(split, "variance unstable rho rows_per_fit noise_at_most noise") == [
        [float], [bool], float, int, float, none,
    ]  # fmt: skip


def test_json_names_values_that_are_not_numbers():
    assert strict(engine.error_curve(Tree(), engine.problem(), "depth", [0, None]))["best"] == "unlimited"
    curve = engine.error_curve(TransformedTargetRegressor(), engine.problem(), "regressor", [Ridge(2)])
    assert strict(curve)["values"] == ["Ridge(alpha=2)"]


def test_json_never_calls_an_error_rate_a_squared_error():
    drawn = engine.problem("two-class", 120)
    data = Data(drawn.X, drawn.y)
    tuning = strict(engine.tune(data, loss="0-1"))
    for fields, rate in (
        (tuning, "expected_error_rate"),
        (tuning["choice"], "cv_error_rate"),
        (strict(engine.error_curve(Linear(), data, loss="0-1")), "cv_error_rate"),
        (strict(engine.bias_variance(Linear(), data, loss="0-1")), "cv_error_rate"),
    ):
        assert 0 < np.mean(fields[rate]) < 0.4
        assert {value for name, value in fields.items() if name.endswith("_mse")} == {None}
