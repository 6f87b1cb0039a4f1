"""The promised error is the one that new rows will have."""

import json
import math

import numpy as np
import pandas as pd
import pytest

import engine
from benchmarks.audit import warning_codes
from benchmarks.traps import TRAPS, table

CODES = set().union(*(codes for _, codes in TRAPS.values())) | {"kept-leak"}


def load(frame, **flags):
    return engine.load(frame.to_csv(index=False).encode(), **{"target": "y"} | flags)


def warnings(found):
    return {note.code: note.message for note in found.notes if note.severity == "warning"}


def names(data):
    return [feature.name for feature in data.features]


def plain(rows=300, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 3)).round(3), columns=list("abc"))
    return frame.assign(y=(40 + 3 * frame.a - 2 * frame.b + frame.c + rng.normal(size=rows)).round(2)), rng


def plots(seed):
    """The target varies by 10 between plots and by 1 within one, and nothing predicts a new plot's."""
    rng, who = np.random.default_rng(seed), np.repeat(np.arange(80), 5)
    soil, y = rng.normal(size=80).round(3)[who], rng.normal(0, 10, 80)[who] + rng.normal(size=400)
    return pd.DataFrame({"plot_id": who + 100 * seed, "soil": soil, "y": y.round(2)})


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("trap", TRAPS)
def test_each_trap_is_found(trap, seed):
    assert warning_codes(table(trap, seed)) & TRAPS[trap][1]


def test_honest_tables_seldom_draw_a_warning():
    assert sum(bool(warning_codes(table(None, seed))) for seed in range(40)) <= 1


def test_subjects_share_a_fold_so_the_promise_holds_for_new_ones():
    data = load(plots(1), test=plots(2).to_csv(index=False).encode())
    found = engine.evaluate(engine.Forest(20), data)
    assert (found.validation, found.features) == ("grouped", ["soil"])
    assert 0.6 < found.cv_mse / found.test_mse < 1.6
    assert found.shuffled_mse < found.cv_mse / 10
    assert "--shuffle" in warnings(found)["subjects"]


def test_shuffle_and_group_win_over_the_audit():
    assert engine.evaluate(engine.Linear(), load(plots(1)), shuffle=True).validation == "shuffled"
    assert "subjects" not in warnings(load(plots(1), group="plot_id"))


def test_copies_share_a_fold_but_chance_repeats_do_not():
    frame, rng = plain()
    copied = engine.evaluate(engine.Forest(20), load(pd.concat([frame] * 3).sample(frac=1, random_state=0)))
    assert copied.validation == "grouped"
    assert copied.cv_mse == pytest.approx(engine.evaluate(engine.Forest(20), load(frame)).cv_mse, rel=0.35)
    coarse = pd.DataFrame(rng.integers(4, size=(600, 3)), columns=list("abc"))
    data = load(coarse.assign(y=coarse.a + rng.integers(3, size=600)))
    assert data.groups is None
    assert "repeated-rows" in {note.code for note in data.notes}


def test_a_wandering_series_is_validated_forward():
    frame, rng = plain(400)
    frame = frame.assign(day=pd.date_range("2020-01-01", periods=400), y=frame.y + 4 * rng.normal(size=400).cumsum())
    found = engine.evaluate(engine.Forest(20), load(frame))
    assert found.validation == "forward"
    assert found.cv_mse > 3 * found.shuffled_mse


@pytest.mark.parametrize("rows", [500, 9000])
def test_errors_that_neighbouring_days_share_are_validated_forward(rows):
    """No smooth curve follows them, but a forest on shuffled folds copies them from the day before."""
    frame, rng = plain(rows)
    weather = np.convolve(rng.normal(size=rows + 9), np.ones(10), "valid")
    frame["day"] = pd.date_range("1990-01-01", periods=rows)
    assert load(frame.assign(y=frame.y + 2 * weather)).validation == "forward"
    assert load(frame.assign(y=frame.y + 2 * rng.permutation(weather))).validation == "shuffled"


@pytest.mark.parametrize("days", [700, 1000, 1500])
def test_forward_folds_first_train_on_a_whole_year(days):
    frame, _ = plain(days)
    frame["day"] = pd.date_range("2020-03-01", periods=days)
    frame["y"] += 5 * np.sin(2 * np.pi * frame.index / 365.25)
    assert engine.evaluate(engine.Linear(), load(frame, time="day")).cv_rmse < 1.2


def test_a_number_that_orders_the_folds_stays_a_feature():
    frame, _ = plain()
    assert "year" in names(load(frame.assign(year=1700 + frame.index), time="year"))


def test_a_respelled_target_is_left_out_unless_kept():
    frame, _ = plain()
    frame["scaled"] = np.log(frame.y).round(6)
    assert names(data := load(frame)) == list("abc")
    assert "--keep scaled" in warnings(data)["leak"]
    assert "scaled" in names(load(frame, keep="scaled"))


@pytest.mark.parametrize("others", [0, 40])
def test_parts_of_the_target_are_found_though_each_says_little(others):
    frame, rng = plain(600)
    for place in range(others):
        frame[f"echo{place}"] = (frame.y + rng.normal(0, 12, 600)).round(2)
    frame["adults"] = rng.normal(0, 60, 600).round(2)
    data = load(frame.assign(children=(frame.y - frame.adults).round(2)))
    assert "y = adults + children" in warnings(data)["leak"]
    assert len(data.features) == 3 + others


def test_an_exact_law_is_no_leak():
    frame, _ = plain()
    found = engine.evaluate(engine.Linear(), load(frame.assign(y=frame.a + 2 * frame.b)))
    assert found.cv_mse < 1e-20
    assert not warnings(found)


def test_columns_given_as_arrays_are_warned_of_but_kept():
    frame, _ = plain()
    found = engine.evaluate(engine.Linear(), engine.Data(frame.assign(y=2 * frame.y).to_numpy(), frame.y.to_numpy()))
    assert len(found.features) == 4
    assert "kept-leak" in warnings(found)


def test_a_wild_row_is_named_with_the_error_without_it():
    frame, _ = plain()
    frame.loc[57, "y"] *= 100
    message = warnings(engine.evaluate(engine.Linear(), load(frame)))["wild-rows"]
    assert "Row 58" in message
    assert f"RMSE is {engine.evaluate(engine.Linear(), load(frame, drop_rows=[58])).cv_rmse:.3g}" in message


@pytest.mark.parametrize(
    ("path", "target"),
    [
        ("tables/Auto.csv", "mpg"),
        ("tables/Hitters.csv", "Salary"),
        ("tables/diabetes.csv", None),
        ("tables/curvefitting.csv", None),
        ("tables/mcycle.csv", None),
        ("suite/concrete.csv.gz", None),
        ("suite/energy.csv.gz", None),
        ("suite/computers.csv.gz", None),
    ],
)
def test_no_false_alarm_on_real_tables(shared, path, target):
    data = engine.load(shared / "reference" / path, target=target)
    for model in engine.Linear(), engine.Forest(20):
        assert not CODES & set(warnings(engine.evaluate(model, data)))


def test_no_false_alarm_on_nist(shared):
    folder = shared / "reference" / "nist"
    for case in json.loads((folder / "certified.json").read_text()).values():
        data = engine.load(folder / case["file"], target=case["target"])
        assert not CODES & set(warnings(engine.evaluate(engine.Linear(case["degree"]), data)))


def test_real_traps(shared):
    tables = shared / "reference" / "tables"
    assert "alive" not in names(engine.load(tables / "titanic.csv.gz", target="survived"))
    assert "'total'" in warnings(engine.load(tables / "taxis.csv.gz", target="tip"))["dominant-feature"]
    assert "'subject'" in warnings(engine.load(tables / "fmri.csv.gz", target="signal"))["subjects"]


@pytest.mark.parametrize(("name", "target", "most"), [("flights", "passengers", math.inf), ("seaice", "Extent", 0.6)])
def test_the_promise_holds_for_later_years(shared, name, target, most):
    frame = pd.read_csv(shared / "reference" / "tables" / f"{name}.csv.gz")
    cut = 3 * len(frame) // 4
    found = engine.tune(load(frame[:cut], target=target, test=frame[cut:].to_csv(index=False).encode()))
    assert 0.5 < math.sqrt(found.expected_mse / found.test_mse) < 2
    assert math.sqrt(found.test_mse) < most
