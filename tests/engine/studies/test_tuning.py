"""What tuning chooses and promises, on made-up tables whose truth is known."""

from itertools import count

import numpy as np
import pandas as pd
import pytest

import engine
from engine import Data, Forest, InputError, Linear, work
from engine.data.folds import make_folds
from engine.metrics import MSE
from engine.models.ensembles.blend import Blend
from engine.models.log_target import LogTarget
from engine.storage import load_model, save
from engine.studies.learning_curve import measure_gain
from engine.studies.tuning import tune as tuning
from engine.studies.tuning.outskirts import without_wild
from engine.studies.tuning.trials import Jury, Trial
from engine.studies.tuning.tune import tune_study

TRUTHS = {
    "line": lambda X: 2 * X[:, 0] - X[:, -1] / 2,
    "curve": lambda X: np.sin(3 * X[:, 0]),
    "steps": lambda X: 1.0 * (X[:, 0] > -0.5) - 1.5 * (X[:, 0] > 0.2),
    "nothing": lambda X: 0 * X[:, 0],
}


def made_up(truth, rows, width=2, seed=0, **roles):
    rng = np.random.default_rng([seed, rows])
    X = rng.uniform(-1, 1, (rows, width))
    return Data(X, TRUTHS[truth](X) + rng.normal(0, 0.3, rows), **roles)


def error_on(fresh, model, data):
    return np.mean((model.fit(data).predict(fresh.X) - fresh.y) ** 2)


def kind(candidate):
    return "curve" if candidate.kind in ("polynomial", "splines") else candidate.kind


def codes(result):
    return {note.code for note in result.notes}


def test_it_picks_the_right_family_and_expects_the_right_error():
    ratios = []
    for truth, expected in zip(TRUTHS, ("line", "curve", "tree", "mean"), strict=True):
        data = made_up(truth, 300)
        result = engine.tune(data)
        assert kind(result.choice) == expected
        assert result.choice is next(candidate for candidate in result.candidates if candidate.tied)
        assert result.verdict.startswith("These models found nothing" if truth == "nothing" else "Expect an RMSE")
        ratios.append(result.expected_mse / error_on(made_up(truth, 5000), result.choice.fitted_as, data))
    assert np.mean(ratios) == pytest.approx(1, abs=0.1)


def test_progress_rises_while_candidates_fill_in_with_their_own_scores():
    data = engine.sample("penguins").some(120)
    with work.session():
        results = list(tune_study(data, 3, MSE, 0))
    progress, sizes = [each.progress for each in results], [len(each.candidates) for each in results]
    assert progress == sorted(progress)
    assert [each.verdict is None for each in results] == [share < 1 for share in progress]
    assert sizes[0] == 1
    assert {each.model for each in results[-1].candidates} == {"linear", "tree", "forest", "knn", "boost", "blend"}
    assert len({each.kind for each in results[-1].candidates}) == sizes[-1]
    for candidate in results[-1].candidates:
        report = engine.evaluate(candidate.fitted_as, data, cv=3)
        # The search takes the factor that undoes a logarithm from its own folds, and a fit from folds within them.
        slack = 0.01 if "--log" in " ".join(candidate.flags) else 1e-6
        assert (candidate.cv_mse, candidate.cv_mae) == pytest.approx((report.cv_mse, report.cv_mae), rel=slack)
        assert candidate.cv_se == pytest.approx(report.cv_se, abs=slack * report.cv_mse)


def test_it_can_be_cancelled_and_gives_the_same_on_any_jobs():
    data, checks = made_up("curve", 120, 1), count()
    expected = engine.tune(data, jobs=1).to_json()
    with pytest.raises(work.Cancelled), work.session(is_stale=lambda: next(checks) > 300):
        engine.tune(data)
    assert engine.tune(data, jobs=2).to_json() == expected


@pytest.mark.parametrize(
    ("rows", "roles", "cv"),
    [(10, {}, "loo"), (150, {}, 0.3), (150, {}, "loo"), (150, {"times": np.arange(150)}, None)],
)
def test_every_way_of_validating_finds_the_line(rows, roles, cv):
    result = engine.tune(made_up("line", rows, 1, **roles), cv=cv)
    assert kind(result.choice) == "line"
    assert ("fewer-folds" in codes(result)) == (cv == "loo" and rows > 100)


def test_copies_within_groups_are_not_taken_for_skill():
    once = made_up("nothing", 30)
    result = engine.tune(Data(np.repeat(once.X, 5, axis=0), np.repeat(once.y, 5), groups=np.arange(150) // 5))
    assert result.verdict.startswith("These models found nothing")
    assert result.expected_se > 0.15 * result.expected_mse


def test_a_wide_table_gets_the_lasso():
    result = engine.tune(made_up("line", 101, 150, times=np.arange(101)))
    assert (kind(result.choice), result.choice.knobs["penalty"]) == ("line", "l1")


def test_categories_alone_need_no_higher_degree():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"town": rng.choice([*"abcd"], 120)})
    result = engine.tune(Data(frame, (frame.town == "b") + rng.normal(0, 0.3, 120)))
    assert [kind(each) for each in result.candidates][:6] == ["mean", "line", "tree", "forest", "knn", "boost"]
    assert kind(result.choice) == "line"


def test_a_large_table_is_searched_on_a_sample_and_some_of_its_folds(monkeypatch):
    monkeypatch.setattr(tuning, "SEARCHED_ROWS", (4000, 4000))
    monkeypatch.setattr(tuning, "JUDGING_ROWS", 1500)
    data = made_up("curve", 20_000)
    result = engine.tune(data)
    assert codes(result) == {"searched-sample", "last-folds"}
    assert result.expected_mse == pytest.approx(0.09, rel=0.08)
    assert "variance is" in result.verdict
    seen = result.held_out
    assert len(set(seen.rows)) == 1600
    assert np.mean((seen.predicted - data.y[seen.rows]) ** 2) == pytest.approx(result.choice.cv_mse)


def test_the_best_has_the_lowest_error_and_the_pick_says_which_is_chosen():
    data = engine.problem("friedman", 150)
    simplest, best = (engine.tune(data, pick=pick) for pick in ("simplest", "best"))
    assert (simplest.choice, best.choice) == (simplest.simplest, best.best)
    assert simplest.to_json()["candidates"] == best.to_json()["candidates"]
    assert best.best.cv_rmse == min(each.cv_rmse for each in best.candidates)
    assert best.test_rmse**2 == pytest.approx(error_on(data.test, best.choice.fitted_as, data))
    assert (best.expected_rmse**2, best.expected_auc) == (pytest.approx(best.expected_mse), None)
    with pytest.raises(InputError, match="Did you mean 'best'"):
        engine.tune(data, pick="bets")


@pytest.mark.parametrize("seed", range(4))
def test_the_luck_of_the_best_is_not_promised(seed):
    result = engine.tune(made_up("nothing", 60, 6, seed), pick="best")
    assert result.verdict.startswith("These models found nothing")
    assert result.expected_mse >= result.best.cv_mse


def test_a_curve_is_chosen_that_is_safe_just_outside_its_range():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, 300)
    data = Data(x, 10 * x + 8 * np.sin(x) + rng.normal(0, 2, 300))
    for pick in ("simplest", "best"):
        assert engine.tune(data, pick=pick).choice.fitted_as.fit(data).predict([12]) == pytest.approx(116, abs=45)


def test_a_model_that_goes_wild_on_long_tails_is_passed_over():
    rng = np.random.default_rng(1)
    X = rng.lognormal(0, 1, (150, 3))
    data, line = Data(X, X.sum(axis=1) * rng.lognormal(0, 0.2, 150)), Linear(1)
    jury = Jury(data, make_folds(data), MSE)

    def trial(model, lead):
        predictions = (jury.y + lead * rng.normal(size=150))[None]
        return Trial("line", -lead, [model], predictions, losses := jury.losses(predictions), losses.mean(axis=1))

    mean, safe = trial(Linear(0), 9), trial(line, 1)
    for lead, is_kept in ((1, False), (0.3, True)):
        wild = trial(LogTarget(line), lead)
        assert (wild in without_wild(jury, [mean, safe, wild])) == is_kept
    assert safe in without_wild(jury, [mean, safe, trial(Forest(), 1)])


def test_a_blend_holds_its_members_near_the_targets_unless_time_goes_on(tmp_path):
    x = np.linspace(0, 10, 50)
    blend, data = Blend([Linear(), Linear(0)], [3, 1]), Data(x, x)
    save(blend.fit(data), data, tmp_path / "m")
    assert load_model(tmp_path / "m").predict([12, 1000]) == pytest.approx([0.75 * 12 + 1.25, 0.75 * 15 + 1.25])
    assert blend.fit(Data(x, x, times=x)).predict([1000]) == pytest.approx(751.25)


def test_a_trend_is_promised_its_error_further_ahead():
    rng, ratios = np.random.default_rng(0), []
    for _ in range(3):
        t = np.arange(200.0)
        y = t + np.cumsum(rng.normal(0, 1.5, 200))
        result = engine.tune(Data(t[:150], y[:150], times=t[:150], test=Data(t[150:], y[150:])))
        assert "on later rows" in result.verdict and result.expected_mse > result.choice.cv_mse
        ratios.append(result.expected_rmse / result.test_rmse)
    assert 0.5 < np.median(ratios) < 2


def test_going_forward_every_candidate_can_be_fitted_to_the_first_span_too():
    data = made_up("nothing", 60, times=np.arange(60))
    assert all(each.fitted_as.can_fit(data, 10) for each in engine.tune(data).candidates)


def test_a_saved_model_promises_what_the_search_did(tmp_path):
    data = made_up("curve", 80)
    result = engine.tune(data, pick="best")
    save(result.choice.fitted_as.fit(data), data, tmp_path / "m", held_out=result.held_out)
    assert load_model(tmp_path / "m").card.errors.mse == pytest.approx(result.expected_mse)
    assert result.expected_mse != pytest.approx(result.choice.cv_mse)


def test_a_constant_target_is_called_that():
    result = engine.tune(Data(np.arange(30), np.full(30, 2.5)))
    assert "is 2.5 in every row" in result.verdict and kind(result.choice) == "mean"


def test_growth_by_a_steady_factor_gets_a_line_in_the_logarithm():
    line = made_up("line", 300)
    choice = engine.tune(Data(line.X, np.exp(line.y))).choice
    assert (choice.kind, choice.model, choice.knobs["log"]) == ("line", "linear", True)


def test_two_classes_are_judged_by_their_probabilities():
    data = engine.problem("two-class", 200)
    result = engine.tune(data, loss="log")
    assert result.expected_log_loss == pytest.approx(result.test_log_loss, rel=0.3)
    assert result.expected_log_loss < result.baseline_log_loss and result.choice.cv_auc > 0.8
    assert "log loss" in result.verdict and "AUC" in result.verdict and "RMSE" not in result.verdict
    assert result.to_json()["expected_mse"] is result.expected_rmse is None


@pytest.mark.parametrize(("model", "rows"), [(Forest(20), 400), (Linear(2), 300), (Linear(), 2000)])
def test_the_gain_from_twice_the_rows_is_near_the_truth(model, rows):
    fresh = engine.problem("friedman").test
    now, then = (
        np.mean([error_on(fresh, model, engine.problem("friedman", size, seed=seed)) for seed in range(10)])
        for size in (rows, 2 * rows)
    )
    gain = measure_gain(model, engine.problem("friedman", rows, seed=99), MSE, 0)
    assert gain.fraction == pytest.approx(1 - then / now, rel=0.5, abs=0.01)


@pytest.mark.parametrize(
    ("data", "reason"), [(made_up("line", 9), "10 rows"), (made_up("line", 20, groups=np.arange(20) % 2), "3 groups")]
)
def test_too_little_data_is_refused(data, reason):
    with pytest.raises(InputError, match=reason):
        engine.tune(data)


def test_no_high_polynomial_is_exponentiated():
    rng = np.random.default_rng(0)
    x = rng.normal(size=100_500)
    y = np.exp(3 + 0.5 * x + 0.3 * np.sin(2 * x) + 0.1 * rng.normal(size=len(x)))
    found = engine.tune(Data(x[:500], y[:500]).changed(test=Data(x[500:], y[500:])), pick="best")
    assert found.test_mse < 4 * found.expected_mse
