import math
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import engine
from engine import InputError, Linear
from engine.data.formula import FUNCTIONS, parse_formula

X = np.array([[-1.5, 0.5], [0.25, 2.0], [1.0, -3.0]])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-x^2 + 2^-1", lambda x, _: 0.5 - x * x),
        ("2×x² − π", lambda x, _: 2 * x * x - math.pi),
        ("0 < x1 < 1 or not x2 > 0", lambda a, b: 0 < a < 1 or b <= 0),
        ("(x > 0) - (x < 0) + (x > 0)", lambda x, _: 2 if x > 0 else -1),
        ("sqrt(x) if x > 0 else max(x, -1) % 3", lambda x, _: math.sqrt(x) if x > 0 else 2),
        ("sin(x - 1) / (x - 1)", lambda x, _: math.sin(x - 1) / (x - 1) if x != 1 else 1),
    ],
)
def test_formulas_mean_what_they_say(text, expected):
    assert parse_formula(text)(X) == pytest.approx([float(expected(*row)) for row in X.tolist()])


SUMS = st.recursive(
    st.sampled_from(["x1", "x2", "pi", "2", "0.5"]),
    lambda inner: (
        st.builds("({} {} {})".format, inner, st.sampled_from("+-*"), inner)
        | st.builds("{}({})".format, st.sampled_from(["sin", "tanh", "atan", "abs", "-"]), inner)
    ),
    max_leaves=12,
)


@given(SUMS)
@settings(deadline=None)
def test_generated_formulas_agree_with_python(text):
    expected = [eval(text, {**vars(math), "x1": a, "x2": b}) for a, b in X.tolist()]
    assert parse_formula(text)(X) == pytest.approx(expected, abs=1e-9)


PIECES = [*FUNCTIONS, "x", "x1", "x2", "x0", "x21", "9", "0", "1e308", "0x1f", "1j", "**", "//", "True", "None"]
PIECES += [" if ", " else ", " not ", " and ", " in ", " for ", "lambda "]
PIECES += [*"+-*/^%()[]{},.:<>='\"#\\@~ \0\ud800", "__class__", ":=", "9" * 400]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text(max_size=20), st.sampled_from([0, 1, 2]))
@settings(deadline=None, max_examples=1500)
def test_any_text_gives_finite_rows_or_a_refusal(text, place):
    try:
        data = engine.problem(**{("truth", "noise", "range")[place]: f"-1:{text}" if place == 2 else text})
    except InputError as error:
        assert str(error).isprintable()
    else:
        assert np.isfinite(data.y).all()


@pytest.mark.parametrize(
    ("keywords", "reason"),
    [
        ({"truth": "9**9**9**9"}, "limit"),
        ({"truth": "x + 1/9**9**9**9"}, "limit"),
        ({"truth": "x+" * 300 + "x"}, "limit of 500"),
        ({"truth": "-" * 400 + "x"}, "limit of 100"),
        ({"truth": "(" * 240 + "x" + ")" * 240}, "not a formula"),
        ({"truth": "__import__('os')"}, "no function"),
        ({"truth": "x.real"}, "may hold only"),
        ({"truth": "2x"}, "every *"),
        ({"truth": "x + x2"}, "not both"),
        ({"truth": "log(x)"}, "-inf at x = 0"),
        ({"truth": "sin(x)/x^2", "range": "-1:1"}, "undefined at x = 0"),
        ({"truth": "x", "name": "step"}, "just one"),
        ({"noise": "x - 0.5"}, "from 0"),
        ({"noise": "x3"}, "1 input"),
        ({"range": "2:1"}, "rise"),
        ({"name": "sparse", "design": "grid"}, "correlated"),
        ({"name": "two-class", "noise": "x1"}, "does not apply"),
    ],
)
def test_refusals_name_the_cause(keywords, reason):
    with pytest.raises(InputError, match=re.escape(reason)):
        engine.problem(**keywords)


@pytest.mark.parametrize("truth", ["y = sin(x)", np.sin, math.sin, lambda x, scale=1: scale * np.sin(x)])
def test_text_and_functions_give_the_same_rows(truth):
    data = engine.problem(truth=truth, range="0:2*pi", noise=0, rows=5, design="grid")
    assert data.y == pytest.approx([0, 1, 0, -1, 0], abs=1e-12)


def test_a_grid_keeps_its_inputs_and_draws_new_noise():
    first, second = (engine.problem(truth="x1*x2", rows=9, design="grid", seed=seed) for seed in (0, 1))
    assert first.X.tolist() == second.X.tolist() == [[a, b] for a in (0, 0.5, 1) for b in (0, 0.5, 1)]
    assert not np.allclose(first.y, second.y)


@pytest.mark.parametrize("design", ["random", "grid"])
def test_a_formulas_split_agrees_with_an_independent_simulation(design):
    rng, at, fits = np.random.default_rng(1), np.linspace(-2, 2, 801), []
    for _ in range(3000):
        x = np.linspace(-2, 2, 40) if design == "grid" else rng.uniform(-2, 2, 40)
        fits.append(np.polyval(np.polyfit(x, np.abs(x) + rng.normal(0, 0.1 + 0.2 * np.abs(x)), 2), at))
    data = engine.problem(truth="abs(x)", range=(-2, 2), noise="0.1 + 0.2*abs(x)", rows=40, design=design)
    found = engine.bias_variance(Linear(degree=2), data, repeats=3000)
    assert found.bias2 == pytest.approx(np.mean((np.mean(fits, axis=0) - np.abs(at)) ** 2), rel=0.03)
    assert found.variance == pytest.approx(np.var(fits, axis=0).mean(), rel=0.08)
    assert found.noise == pytest.approx(0.01 + 0.04 + 0.04 * 4 / 3, rel=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_on_ten_grid_points_the_cubic_wins_as_linear_algebra_says(seed):
    x, at, degrees, exact = np.linspace(0, 1, 10), (np.arange(2000) + 0.5) / 2000, [0, 1, 3, 9], []
    for degree in degrees:
        smoother = np.vander(at - 0.5, degree + 1) @ np.linalg.pinv(np.vander(x - 0.5, degree + 1))
        bias = smoother @ np.sin(2 * np.pi * x) - np.sin(2 * np.pi * at)
        exact.append(np.mean(bias**2) + 0.09 * (1 + np.square(smoother).sum(axis=1).mean()))
    found = engine.bias_variance(Linear(), engine.problem(rows=10, design="grid", seed=seed), "degree", degrees)
    assert found.total == pytest.approx(exact, rel=1e-3) and found.total.argmin() == 2
    assert np.isnan(found.bias2_below[:2]).all() and found.bias2_below[3] < 0.05


@pytest.mark.parametrize("seed", range(5))
def test_a_bias_lost_among_wild_fits_is_unknown(seed):
    found = engine.bias_variance(Linear(degree=9), engine.problem(rows=10, seed=seed))
    assert found.to_json()["bias2"] is None and found.total > 1e3
    assert "bias-unknown" in [note.code for note in found.notes]


def test_the_standard_error_of_bias_covers_its_spread():
    runs = [engine.bias_variance(Linear(degree=1), engine.problem(seed=seed), repeats=50) for seed in range(30)]
    assert np.std([run.bias2 for run in runs]) < np.mean([run.bias2_se for run in runs])


def test_the_documented_example_runs():
    page = (Path(__file__).parents[2] / "docs" / "problems.md").read_text(encoding="utf-8")
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {})


@pytest.mark.parametrize("degree", [1, 2, 4])
def test_on_a_grid_least_squares_shows_its_exact_split(degree):
    data = engine.problem(truth="abs(x)", range="-2:2", noise="0.1 + 0.2*(x + 2)", rows=20, design="grid")
    x, probes = data.X[:, 0], data.problem.probes()[:, 0]
    hat = np.vander(probes, degree + 1) @ np.linalg.pinv(np.vander(x, degree + 1))
    found = engine.bias_variance(Linear(degree), data)
    assert found.variance == pytest.approx(np.mean(hat**2 @ (0.1 + 0.2 * (x + 2)) ** 2), rel=1e-9)
    assert found.bias2 == pytest.approx(np.mean((hat @ abs(x) - abs(probes)) ** 2), rel=1e-9)


def test_a_pole_is_refused_but_a_sharp_peak_is_not():
    for truth in "tan(x)", "1/(x - 0.7071)^2":
        with pytest.raises(InputError, match=r"without bound|over the whole"):
            engine.problem(truth=truth, range="0:2")
    assert engine.problem(truth="1/(1e-8 + (x - 0.7071)^2)", range="0:2").rows == 30
