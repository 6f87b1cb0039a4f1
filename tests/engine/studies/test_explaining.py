"""Intervals, effects, importances and weak spots, against tables whose truth is known."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix, roc_auc_score

import engine
from engine import Data, Forest, InputError, Linear
from engine.storage import load_model, save
from engine.studies.inspection.classification import calibration, confusion, roc_curve
from engine.studies.inspection.held_out import HeldOut
from engine.studies.inspection.intervals import Intervals


def reloaded(model, data, folder):
    save(model.fit(data), data, folder / "m")
    return load_model(folder / "m")


def covered(saved, X, y, level=0.9):
    low, high = saved.interval(X, level)
    return (low <= y) & (y <= high)


@pytest.mark.parametrize("model", [Linear(), Forest(20, min_leaf=5)], ids=lambda model: model.family)
@pytest.mark.parametrize("widening", [0, 1], ids=["with the prediction", "with an idle feature"])
def test_intervals_hold_where_errors_are_small_and_where_they_are_large(model, widening, tmp_path):
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(9000, 3))
    y = 20 * X[:, 0] + rng.normal(size=9000) * (0.5 + 3 * X[:, widening])
    saved, new = reloaded(model, Data(X[:3000], y[:3000]), tmp_path), X[3000:, widening]
    inside = covered(saved, X[3000:], y[3000:])
    assert 0.88 < inside.mean() < 0.925
    assert all(0.85 < inside[part].mean() < 0.95 for part in (new < 0.25, new > 0.75))
    assert covered(saved, X[3000:], y[3000:], 0.5).mean() == pytest.approx(0.5, abs=0.03)


def test_intervals_hold_for_new_groups(tmp_path):
    rates = []
    for seed in range(8):
        rng, groups = np.random.default_rng(seed), np.repeat(np.arange(440), 8)
        X = np.column_stack([rng.normal(size=440)[groups], rng.normal(size=len(groups))])
        y, old = X[:, 1] + 3 * rng.normal(size=440)[groups] + rng.normal(size=len(groups)), groups < 40
        saved = reloaded(Forest(15), Data(X[old], y[old], groups=groups[old]), tmp_path)
        rates.append(covered(saved, X[~old], y[~old]).mean())
    assert 0.87 < np.mean(rates) < 0.94


def test_on_few_rows_the_ends_are_the_order_statistics_and_no_more_is_claimed(tmp_path):
    data = Data(np.arange(19.0), np.random.default_rng(1).normal(size=19))
    saved, seen = reloaded(Linear(0), data, tmp_path), engine.evaluate(Linear(0), data).held_out
    errors = seen.actual - seen.predicted
    np.testing.assert_allclose(np.ravel(saved.interval([3.0])) - data.y.mean(), [errors.min(), errors.max()])
    with pytest.raises(InputError, match=r"needs 39 held-out rows.*at most --interval 0\.9\."):
        saved.interval([3.0], 0.95)


def houses(seed, rows=1500):
    rng = np.random.default_rng(seed)
    area = rng.uniform(500, 3000, rows).round()
    frame = pd.DataFrame({"area": area, "rooms": (area / 500 + rng.normal(0, 0.4, rows)).round()})
    frame = frame.assign(age=rng.uniform(-3, 3, rows), town=rng.choice(["a", "b", "c"], rows))
    frame = frame.assign(noise=rng.normal(size=rows), code=[f"k{n}" for n in rng.integers(60, size=rows)])
    town = frame.town.map({"a": 0, "b": 9000, "c": -6000})
    return frame, (54 * area - 2000 * frame.age**2 + town + rng.normal(0, 3000, rows)).rename("price")


def test_effects_are_the_true_ones_in_the_targets_units():
    found = {each["name"]: each for each in engine.explain(Linear(2, 0.1), Data(*houses(0))).features}
    truths = {"area": lambda x: 54 * x, "age": lambda x: -2000 * x**2, "rooms": lambda x: 0 * x}
    for name, truth in truths.items():
        gaps = found[name]["effects"] - truth(np.array(found[name]["values"]))
        assert np.abs(gaps - gaps.mean()).max() < 1200, name
    assert found["town"]["values"] == ["c", "a", "b"]
    np.testing.assert_allclose(found["town"]["effects"], [-7000, -1000, 8000], atol=600)
    step, change = found["area"]["summary"].replace(",", "").split(" → ")
    assert float(change) / float(step) == pytest.approx(54, rel=0.02)
    assert re.fullmatch(r"-2.* → \+17,\d+, then to 2.* → −17,\d+", found["age"]["summary"])


@pytest.mark.parametrize("seed", range(3))
def test_noise_with_many_values_never_outranks_a_real_feature(seed):
    frame, price = houses(seed, 500)
    ranks = [each["name"] for each in engine.explain(Forest(40), Data(frame.drop(columns="rooms"), price)).features]
    assert set(ranks[:3]) == {"area", "age", "town"}


def test_importance_is_twice_the_variance_that_a_feature_adds():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 2))
    first, second = engine.explain(Linear(), Data(X, X @ [3, 1] + rng.normal(size=3000))).features
    assert abs(first["importance"] - 18) < 3 * first["importance_se"] < 2
    assert abs(second["importance"] - 2) < 3 * second["importance_se"] < 0.5


def test_a_weak_spot_is_named_only_where_there_is_one():
    frame, price = houses(0)
    assert engine.explain(Linear(2, 0.1), Data(frame, price)).weak_spots == []
    shaken = price + (frame.town == "b") * np.random.default_rng(5).normal(0, 9000, len(frame))
    assert [spot["where"] for spot in engine.explain(Linear(2, 10), Data(frame, shaken)).weak_spots] == ["town: b"]


def test_a_weekly_pattern_belongs_to_the_weekday():
    days = pd.Series(pd.date_range("2021-01-01", periods=400))
    y = 10.0 * (days.dt.day_of_week == 5) + np.random.default_rng(0).normal(size=400)
    leading = engine.explain(Linear(), Data(days.to_frame("day"), y)).features[0]
    assert (leading["name"], leading["values"][-1]) == ("day weekday", "Saturday")


def test_roc_calibration_and_confusion_agree_with_scikit_learn_and_the_truth():
    rng = np.random.default_rng(0)
    chances = rng.beta(1, 3, 20_000).round(2)
    seen = HeldOut(rows=np.arange(20_000), actual=1.0 * (rng.uniform(size=20_000) < chances), predicted=chances)
    false, true = roc_curve(seen)
    assert np.trapezoid(true, false) == pytest.approx(roc_auc_score(seen.actual, chances), abs=1e-4)
    assert list(confusion(seen, 0.3)) == confusion_matrix(seen.actual, chances > 0.3).ravel().tolist()
    np.testing.assert_allclose(*calibration(seen), atol=0.06)


def test_score_is_quiet_on_like_rows_and_names_what_has_changed(tmp_path):
    saved = reloaded(Linear(2, 0.1), Data(*houses(0)), tmp_path)
    for seed, rows in enumerate((20, 50, 200, 1000), 1):
        frame, price = houses(seed, rows)
        found = engine.score(saved, frame, price)
        assert [note for note in found.notes if note.severity == "warning"] == []
        assert found.mse == pytest.approx(np.mean((saved.predict(frame) - price) ** 2))
    assert found.expected_rmse == pytest.approx(found.rmse, rel=0.1)
    found = engine.score(saved, frame.assign(area=frame.area / 10.76, town="b", age=np.nan, price=price))
    assert (found.shifted, found.blank) == (["area", "town"], ["age"])
    assert found.notes[0].code == "worse-than-expected"


def summaries(frame, y, model):
    found = engine.explain(model, engine.Data(frame, y))
    return {each["name"]: each["summary"] for each in found.features}


def test_an_effect_that_depends_on_another_feature_says_so():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"bmi": rng.uniform(20, 40, 1500), "age": rng.uniform(20, 60, 1500)})
    frame["smoker"] = rng.choice(["no", "yes"], 1500, p=[0.75, 0.25])
    y = frame.age + 4 * (frame.bmi - 20) * (frame.smoker == "yes") + rng.normal(size=1500)
    found = summaries(frame, y, engine.Boost(200))
    assert found["bmi"].endswith("mostly where smoker is yes")
    assert "where" not in found["age"]


def test_copies_of_a_subject_do_not_make_an_importance_surer():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 2))
    y, who = X[:, 0] + rng.normal(size=60), np.arange(60).repeat(20)
    once, many = engine.Data(X, y), engine.Data(X[who], y[who], groups=who)
    errors = [engine.explain(engine.Linear(), data).features[0]["importance_se"] for data in (once, many)]
    assert errors[1] == pytest.approx(errors[0], rel=0.4)


def visits(seed, subjects):
    rng, who = np.random.default_rng(seed), np.arange(subjects).repeat(12)
    frame = pd.DataFrame({"age": rng.normal(50, 10, subjects)[who], "dose": rng.normal(size=len(who))})
    frame["zone"] = [f"z{code}" for code in rng.zipf(1.8, len(who))]
    return frame.assign(y=frame.age / 10 + frame.dose + rng.normal(size=subjects)[who] + rng.normal(size=len(who))), who


def test_score_allows_for_subjects_and_rare_levels_but_not_for_a_broken_target(tmp_path):
    frame, who = visits(0, 100)
    data = engine.Data(frame.drop(columns="y"), frame.y, groups=who)
    save(engine.Linear(1, 10).fit(data), data, tmp_path / "m")

    def alarms(rows):
        notes = engine.score(tmp_path / "m", rows.to_csv(index=False).encode()).notes
        return {note.code for note in notes if note.severity == "warning"}

    assert sum(bool(alarms(visits(seed, count)[0])) for seed in range(1, 11) for count in (1, 3, 12)) <= 1
    new = visits(20, 200)[0]
    assert "shifted" in alarms(new.assign(age=new.age + 15))
    assert "biased" in alarms(new.assign(y=new.y + 0.7))
    assert alarms(new.assign(y=new.y.where(new.index % 5 == 0))) == {"missing-target"}


def test_intervals_widen_with_the_prediction_even_on_a_small_table():
    rng, covered = np.random.default_rng(0), []
    for _ in range(40):
        x, new = rng.uniform(1, 10, 100), rng.uniform(7.75, 10, 200)
        data = engine.Data(x, x * rng.normal(1, 0.2, 100))
        intervals = Intervals.of(data, HeldOut(rows=np.arange(100), actual=data.y, predicted=x), most_factors=0)
        (low, high), y = intervals.around(new, new[:, None], 0.9), new * rng.normal(1, 0.2, 200)
        covered.append(np.mean((low <= y) & (y <= high)))
    assert np.mean(covered) == pytest.approx(0.9, abs=0.03)


def test_one_of_hundreds_of_features_is_not_called_shifted_by_chance(tmp_path):
    rng = np.random.default_rng(0)
    data = engine.Data(X := rng.normal(size=(80, 500)), X[:, 0] + rng.normal(size=80))
    save(engine.Linear(1, 10).fit(data), data, tmp_path / "m")
    batches = (rng.normal(size=(500, 500)) for _ in range(5))
    assert not any(engine.score(tmp_path / "m", new, new[:, 0]).shifted for new in batches)
