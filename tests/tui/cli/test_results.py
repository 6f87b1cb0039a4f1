"""What the commands report, as JSON and for reading."""

import numpy as np
import pytest

import engine
from engine.models.registry import knob_names
from engine.storage import load_model
from tui.flags.values import values_from

MODELS = dict.fromkeys(("trees", "depth", "max-features", "min-leaf"), engine.Forest())
MODELS |= dict.fromkeys(("leaves", "subsample"), engine.Boost())

FIELDS = {
    "fit": "rows target features intercept coefficients std_errors train_mse cv_mse cv_se cv_r2 test_mse oob_mse "
    "sigma log_likelihood train_error_rate cv_error_rate test_error_rate",
    "curve --over degree --values 0:2": "over values train_mse cv_mse cv_se test_mse oob_mse best best_1se",
    "split": "bias2 variance noise total unstable bias2_plus_noise noise_at_most rows_per_fit rho member_variance",
    "tune": "candidates choice expected_mse verdict",
}
VALUES = {
    "degree": [0, 2], "lambda": [0, 30], "penalty": ["l2", "l1"], "rate": [0.001, 0.1], "steps": [1, 20],
    "trees": [1, 4], "depth": [1, 3], "max-features": [1, 2], "min-leaf": [1, 5], "neighbors": [1, 3], "bag": [1, 3],
    "rows": [20, 40], "noise": [0.1, 2], "terms": [2, 5], "width": [0.5, 2], "leaves": [2, 4], "subsample": [0.5, 1],
}  # fmt: skip
COMPANIONS = {"penalty": "--lambda 20", "rate": "--steps 10", "depth": "--trees 3", "min-leaf": "--model tree"}


@pytest.mark.parametrize("command", FIELDS)
def test_json_has_the_documented_fields(regtui, command):
    found = regtui.json(command)
    assert found.keys() >= {*FIELDS[command].split(), "notes"}
    assert all(note.keys() == {"code", "message"} for note in found["notes"])


def test_commands_agree_with_the_python_api(regtui, flats):
    table, ridge = engine.load(flats), engine.Linear(degree=2, lam=0.5)
    problem, forest = engine.problem("friedman", rows=40, seed=3), engine.Forest(trees=4, seed=3)
    on_problem = "--problem friedman --rows 40 --seed 3 --trees 4"
    pairs = {
        f"fit {flats} --degree 2 --lambda 0.5 --cv 4": engine.evaluate(ridge, table, cv=4),
        f"fit {on_problem}": engine.evaluate(forest, problem),
        f"curve {flats} --degree 2 --over lambda": engine.error_curve(ridge, table, over="lambda"),
        f"split {flats} --lambda 0.5 --over degree --values 0:2": engine.bias_variance(
            ridge, table, "degree", range(3)
        ),
        f"split {on_problem} --repeats 5": engine.bias_variance(forest, problem, repeats=5),
        "tune --problem step --rows 30": engine.tune(engine.problem("step", rows=30)),
    }
    for line, result in pairs.items():
        assert regtui.json(line) == result.to_json(), line


@pytest.mark.parametrize("line", ["fit --trees 8", "curve --over lambda --penalty l1", "split --bag 3 --repeats 4"])
def test_numbers_do_not_depend_on_jobs(regtui, line):
    line += " --sample diabetes"
    assert regtui.json(line, "--jobs", 1) == regtui.json(line, "--jobs", 2)


@pytest.mark.parametrize("knob", knob_names())
@pytest.mark.parametrize(("command", "figure"), [("curve", "cv_mse"), ("split --repeats 3", "total")])
def test_every_knob_can_be_swept(regtui, flats, command, figure, knob):
    line = f"{command} --over {knob} {COMPANIONS.get(knob, '')}"
    for data in ["--problem friedman --rows 40"] + ([] if knob == "noise" else [flats]):
        found = regtui.json(f"{line} {data} --values", ",".join(map(str, VALUES[knob])))
        assert found["values"] == [{"l2": 0, "l1": 1}.get(value, value) for value in VALUES[knob]]
        first, second = found[figure]
        assert first != second
    assert len(regtui(line).out.splitlines()) > 20


@pytest.mark.parametrize(
    ("over", "text", "expected"),
    [
        ("degree", "0:3", [0, 1, 2, 3]),
        ("degree", "9, 1:2", [9, 1, 2]),
        ("trees", "1:12:5", [1, 6, 11, 12]),
        ("depth", "2,unlimited", [2, None]),
        ("lambda", "0:3", [0, 1, 2, 3]),
        ("lambda", "0.01:1", [0.01, 0.03, 0.1, 0.3, 1]),
        ("noise", "0:0.3:0.1", [0, 0.1, 0.2, 0.3]),
        ("penalty", "l2:l1", [tenths / 10 for tenths in range(11)]),
        ("noise", "1:1", [1]),
    ],
)
def test_ranges_include_both_ends(over, text, expected):
    assert values_from({"over": over, "values": text}, MODELS.get(over, engine.Linear(solver="descent"))) == expected


@pytest.mark.parametrize(
    ("flags", "bias2", "variance"),
    [("--degree 0", 0.5, 0.25), ("--degree 1", 0.207, 1.676), ("--textbook --lambda 0.1", 0.231, 0.330)],
)
def test_two_points_give_the_lectures_figures(regtui, flags, bias2, variance):
    found = regtui.json(f"split --problem two-points {flags}")
    assert (found["bias2"], found["variance"]) == pytest.approx((bias2, variance), abs=0.015)


def test_a_fit_prints_weights_errors_and_a_plot_and_keeps_notes_apart(regtui):
    printed, found = regtui("fit --sample penguins"), regtui.json("fit --sample penguins")
    lines = printed.out.splitlines()
    weight = next(line.split()[1] for line in lines if line.startswith("sex=male"))
    assert float(weight) == pytest.approx(found["coefficients"]["sex=male"])
    assert f"{found['cv_mse']:,.0f}" in printed.out and "┤" in printed.out
    assert all(line == line.rstrip() for line in lines)
    assert printed.err.splitlines() == [f"note: {note['message']}" for note in found["notes"]]
    assert "note:" not in printed.out


@pytest.mark.parametrize("pick", ["simplest", "best"])
def test_the_choice_of_tune_can_be_given_to_fit(regtui, pick):
    data = "--problem friedman --rows 80 --seed 3"
    lines = regtui(f"tune {data} --pick {pick} --save tuned").out.splitlines()
    flags = next(line for line in lines if line.startswith("Choose:")).removeprefix("Choose:")
    row = next(line for line in lines[3:] if pick in line).replace("simplest,", "")
    assert ("--mix" in flags) == (pick == "best")
    rebuilt = regtui.json(f"fit {data} {flags} --save rebuilt")
    assert rebuilt["cv_rmse"] == pytest.approx(float(row.split()[-3]), rel=1e-3)
    X = engine.problem("friedman").X
    assert (load_model("tuned").predict(X) == load_model("rebuilt").predict(X)).all()


def test_zero_one_loss_reports_error_rates(regtui):
    found = regtui.json("fit --problem two-class --loss 0-1 --degree 3")
    assert all(0 < found[f"{part}_error_rate"] < 0.25 for part in ("train", "cv", "test"))


@pytest.mark.parametrize("line", ["fit --penalty l1", "curve --over penalty", "split --penalty 0.5"])
def test_a_penalty_without_lambda_is_pointed_out(regtui, line):
    assert "no-penalty" in [note["code"] for note in regtui.json(line)["notes"]]


def test_a_diverging_rate_is_marked(regtui):
    rows = regtui("curve --over rate --values 0.1,10 --steps 1000").out.splitlines()[5:7]
    assert [row.split()[-1] for row in rows] == ["best", "diverges"]


def test_a_wild_fit_still_prints(regtui):
    assert "┤" in regtui("fit --degree 30 --rows 8").out
    assert regtui.json("fit --degree 30 --rows 8")["std_errors"] is None


def test_columns_describes_even_a_table_that_cannot_be_modelled(regtui, write, flats):
    roles = {column["name"]: column["role"] for column in regtui.json("columns", flats, "--target", "area")["columns"]}
    assert roles == {"area": "target", "rooms": "feature", "city": "feature", "price": "feature"}
    found = regtui.json("columns", write("one.csv", {"y": np.arange(9) ** 2}))
    assert (found["rows"], len(found["columns"]), found["notes"][-1]["code"]) == (0, 1, "unusable")
