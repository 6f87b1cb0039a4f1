"""Boosting against a plain NumPy booster, scikit-learn's, and tables whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from threadpoolctl import threadpool_limits

import engine
from engine import Bagged, Boost, Data, InputError, limits, work
from engine.data.feature import Feature
from engine.data.folds import make_folds
from engine.data.loading import read_table
from engine.export.script import sklearn_script
from engine.models.boosting.assistant import ASSISTED_CELLS
from engine.models.boosting.booster import L2
from engine.models.boosting.fit import BoostFit
from engine.studies.inspection.rounds import last_round


@pytest.fixture(autouse=True)
def one_openmp_thread():
    """On a busy machine, scikit-learn's threads spend most of their time waiting for each other."""
    with threadpool_limits(1, "openmp"):
        yield


def smooth(seed, rows=400, width=4, noise=0.2):
    rng = np.random.default_rng(seed)
    X = rng.random((rows, width))
    truth = np.sin(5 * X[:, 0]) + 2 * X[:, 1] * X[:, 2]
    return X, truth + rng.normal(0, noise, rows), truth


def mse(predictions, targets):
    return np.mean((predictions - targets) ** 2)


def best_stump(X, residuals):
    sides = [column <= cut for column in X.T for cut in np.unique(column)[:-1]]
    left = max(sides, key=lambda left: sum(residuals[side].sum() ** 2 / (side.sum() + L2) for side in (left, ~left)))
    return sum(side * residuals[side].sum() / (side.sum() + L2) for side in (left, ~left))


@pytest.mark.parametrize("seed", range(3))
def test_each_round_adds_a_share_of_the_best_stump(seed):
    X, y, _ = smooth(seed, 60)
    staged = Boost(8, 0.3, 2, min_leaf=1, subsample=1).fit(X, y).staged(X, range(9))
    expected = np.full(60, y.mean())
    for found in staged:
        np.testing.assert_allclose(found, expected, atol=1e-6)
        expected = expected + 0.3 * best_stump(X, y - expected)


@pytest.mark.parametrize(("leaves", "depth", "min_leaf"), [(6, None, 10), (31, 3, 5), (12, None, 25)])
def test_squared_error_grows_scikit_learns_trees(leaves, depth, min_leaf):
    X, y, _ = smooth(0, 250)
    rival = HistGradientBoostingRegressor(
        max_iter=10, max_leaf_nodes=leaves, max_depth=depth, min_samples_leaf=min_leaf, l2_regularization=L2
    )
    ours = Boost(10, 0.1, leaves, depth, min_leaf, subsample=1).fit(X, y)
    np.testing.assert_allclose(ours.predict(X), rival.fit(X, y).predict(X), atol=1e-5)


def test_the_log_loss_takes_scikit_learns_newton_steps():
    X, y, _ = smooth(1, 250, noise=0.6)
    labels = 1.0 * (y > 1)
    rival = HistGradientBoostingClassifier(
        max_iter=15, learning_rate=0.3, max_leaf_nodes=2, min_samples_leaf=1, l2_regularization=L2
    )
    ours = Boost(15, 0.3, 2, min_leaf=1, subsample=1).fit(X, labels)
    np.testing.assert_allclose(ours.predict(X), rival.fit(X, labels).predict_proba(X)[:, 1], atol=1e-5)


def test_probabilities_stay_within_bounds_on_separable_and_rare_classes():
    X = np.arange(300.0)
    for labels in (1.0 * (X > 150), 1.0 * (X > 297)):
        found = Boost(2000, 1.0).fit(X, labels).predict(np.r_[X, -1e9, 1e9, np.nan])
        assert ((found >= 0) & (found <= 1)).all() and np.array_equal(found[:300].round(), labels)


def test_huber_ignores_outliers_and_costs_little_without_them():
    (X, y, _), (new, _, truth) = smooth(0, 800), smooth(1)
    spoiled = y + 60 * (np.arange(800) % 25 == 0)
    plain, robust = (
        [mse(Boost(robust=robust).fit(X, targets).predict(new), truth) for targets in (y, spoiled)]
        for robust in (False, True)
    )
    assert robust[0] < 1.3 * plain[0] and robust[1] < 2 * plain[0] and plain[1] > 50 * plain[0]


def test_huber_still_fits_a_minority_that_the_features_explain():
    X = np.arange(500.0)
    y = 10.0 * (X >= 450)
    np.testing.assert_allclose(Boost(300, robust=True).fit(X, y).predict(X), y, atol=0.05)


def test_random_thresholds_smooth_a_slope_but_keep_a_step_sharp():
    (X, y, _), (new, _, truth) = smooth(0, 200, noise=0.05), smooth(1, 2000)
    drawn, exact = (mse(Boost(1000, subsample=share).fit(X, y).predict(new), truth) for share in (0.999, 1))
    assert drawn < 0.8 * exact
    x = X[:, 0]
    step = Boost(1, 1.0, 2, subsample=0.999).fit(x, 3.0 * (x > 0.37)).predict(x)
    assert np.array_equal(step > 1.5, x > 0.37)


@pytest.mark.parametrize("side", [-1, 1])
def test_one_split_sends_missing_rows_to_the_side_that_they_resemble(side):
    x = np.linspace(-1, 1, 2000)
    y, missing = 5.0 * (x > 0), np.arange(2000) % 330 == 0
    x[missing], y[missing] = np.nan, 5.0 * (side > 0)
    low, high, absent = Boost(1, 1.0, 2, subsample=1).fit(x, y).predict([-0.5, 0.5, np.nan])
    assert absent == (high if side > 0 else low) and high - low > 4.9


def test_being_missing_can_be_the_whole_signal():
    X, _, _ = smooth(0)
    X[::4, 1] = np.nan
    y = 3.0 * np.isnan(X[:, 1])
    np.testing.assert_allclose(Boost(200).fit(X, y).predict(X), y, atol=0.01)


def test_one_split_joins_the_ends_of_a_cycle():
    phase = np.arange(240) / 240
    data = Data.encoded(phase[:, None], 2.0 * ((phase < 0.1) | (phase >= 0.5)), (Feature("season", "cycle"),))
    found = Boost(1, 1.0, 2, subsample=1).fit(data).evaluate(data.X)
    assert np.array_equal(found > 1, data.y > 1)


def test_levels_with_equal_means_can_still_interact():
    frame = pd.DataFrame([(level, sign) for level in "abcdef" for sign in (-1.0, 1.0)] * 40, columns=["level", "sign"])
    y = frame.sign * frame.level.map(dict(zip("abcdef", [1, -1, 2, 0, -2, 3], strict=True)))
    np.testing.assert_allclose(Boost(300, 0.2, 8).fit(frame, y).predict(frame), y, atol=0.01)


def test_a_category_of_rare_levels_helps_if_it_matters_and_does_not_harm_if_not():
    rng, (X, y, truth) = np.random.default_rng(0), smooth(0, 2400)
    codes = rng.integers(300, size=2400)
    plain, effects = pd.DataFrame(X, columns=[*"abcd"]), rng.normal(size=300)[codes]
    coded = plain.assign(shop=[f"shop {code}" for code in codes])

    def error(frame, extra):
        return mse(Boost().fit(frame[:1600], (y + extra)[:1600]).predict(frame[1600:]), (truth + extra)[1600:])

    assert error(coded, 0) < 1.3 * error(plain, 0)
    assert error(coded, effects) < 0.3 * error(plain, effects)


def test_an_unseen_level_is_predicted_between_the_others():
    frame = pd.DataFrame({"kind": [*"abc"] * 50})
    fit = Boost(200).fit(frame, [0, 5, 10] * 50)
    assert 2 < fit.predict(pd.DataFrame({"kind": ["new"]}))[0] < 8


def test_automatic_rounds_are_few_on_noise_and_near_the_best_on_signal():
    (X, y, _), (new, _, truth) = smooth(0, noise=0.5), smooth(1, 2000)
    fit = Boost().fit(X, y)
    curve = [mse(found, truth) for found in Boost(1000).fit(X, y).staged(new, range(1, 1001))]
    assert mse(fit.predict(new), truth) == curve[fit.rounds - 1] < 1.15 * min(curve)
    noise = np.random.default_rng(2).normal(size=400)
    assert Boost().fit(X, noise).rounds < 20
    assert engine.evaluate(Boost(), Data(X, noise)).cv_mse > 0.99 * noise.var()


def test_copies_of_a_row_do_not_judge_each_other():
    X, _, _ = smooth(0, 300)
    noise = np.random.default_rng(2).normal(size=300)
    assert np.median([fit.rounds for fit in Bagged(Boost(), 5).fit(X, noise).fits]) < 20
    copies = np.repeat(X, 3, axis=0), np.repeat(noise, 3)
    assert Boost().fit(Data(*copies, groups=np.repeat(np.arange(300), 3))).rounds < 50 < Boost().fit(*copies).rounds


def test_early_stopping_reports_the_losses_of_ordinary_fits():
    data, model = Data(*smooth(0, noise=0.5)[:2]), Boost(leaves=6)
    folds = make_folds(data, 3)
    stopped = model.stop_early(data, folds)
    assert stopped.rounds < len(stopped.losses) < 3 * stopped.rounds + 100
    predictions = np.empty(data.rows)
    for fold, fit in zip(folds, stopped.fits, strict=True):
        predictions[fold.test] = Boost(stopped.rounds, leaves=6).fit(data.take(fold.train)).evaluate(data.X[fold.test])
        np.testing.assert_array_equal(fit.staged(data.X[fold.test], [stopped.rounds])[0], predictions[fold.test])
    assert stopped.losses.min() == pytest.approx(mse(predictions, data.y))
    assert len(Boost(7).stop_early(data, folds).losses) == 7


def test_rounds_lower_bias_and_raise_variance():
    split = engine.bias_variance(Boost(), engine.problem(), "trees", [5, 50, 1000], repeats=40)
    assert (np.diff(split.bias2) < 0).all() and (np.diff(split.variance) > 0).all() and split.rho is None


def test_a_second_thread_changes_no_digit_of_a_large_fit():
    X, y, _ = smooth(0, ASSISTED_CELLS // 8, 8)

    def predictions(jobs):
        with work.session(jobs=jobs):
            return Boost(40).fit(X, y).predict(X)

    np.testing.assert_array_equal(predictions(2), predictions(1))
    with pytest.raises(work.Cancelled), work.session(2, is_stale=iter([False] * 30 + [True]).__next__):
        Boost(limits.ROUNDS).fit(X, y)


@pytest.mark.parametrize("robust", [False, True])
@pytest.mark.parametrize(("scale", "offset"), [(1e-90, 0), (1e90, 0), (1, 1e6)])
def test_the_targets_units_do_not_matter(scale, offset, robust):
    (X, y, _), model = smooth(0), Boost(20, robust=robust)
    moved = (model.fit(X, y * scale + offset).predict(X) - offset) / scale
    np.testing.assert_allclose(moved, model.fit(X, y).predict(X), atol=1e-6)


@pytest.mark.parametrize("robust", [False, True])
@pytest.mark.parametrize(
    ("X", "y"), [([1], [3]), ([1, 2], [3, 3]), ([5] * 9, [2, 3, 4] * 3), ([np.nan] * 9, [2, 3, 4] * 3)]
)
def test_with_nothing_to_learn_it_predicts_the_middle(X, y, robust):
    assert Boost(subsample=1, robust=robust).fit(X, y).predict([0, np.nan]) == pytest.approx([3, 3])


def test_a_round_that_draws_no_row_adds_nothing():
    assert Boost(5, subsample=0.01).fit([1, 2, 3], [2, 3, 4]).predict([1]) == pytest.approx([3])


def test_what_is_too_large_is_refused():
    for past in ({"trees": limits.ROUNDS + 1}, {"leaves": limits.LEAVES + 1}, {"rate": 1.5}, {"subsample": 0}):
        with pytest.raises(InputError, match="must be"):
            Boost(**past)
    wide = Data(np.zeros((4096, 600)), np.arange(4096))
    with pytest.raises(InputError, match="fewer --leaves"):
        Boost(1, leaves=4096, min_leaf=1).fit(wide)


def test_a_damaged_state_is_refused():
    fit = Boost(3).fit(*smooth(0)[:2])
    state = fit.state()
    for damage in (
        {"logit": 1},
        {"baseline": np.array([np.nan])},
        {"trees": state["trees"] | {"feature": state["trees"]["feature"].whole() + 4}},
        {"encoding": state["encoding"] | {"gappy": [9]}},
        {"encoding": state["encoding"] | {"levels": [{}]}},
    ):
        with pytest.raises(ValueError):
            BoostFit.restore(state | damage, fit.features)


@pytest.mark.parametrize("kind", ["squared", "robust", "classes"])
def test_the_script_predicts_much_the_same(kind, tmp_path):
    X, y, _ = smooth(0)
    frame = pd.DataFrame(X, columns=[*"abcd"]).assign(kind=[*"pqrs"] * 100, y=y + np.tile([0, 1, 0, 2], 100))
    frame.loc[::9, "b"] = frame.loc[::11, "kind"] = np.nan
    frame.assign(y=1 * (frame.y > 1.5) if kind == "classes" else frame.y).to_csv(tmp_path / "t.csv", index=False)
    data, model = engine.load(tmp_path / "t.csv", target="y"), Boost(robust=kind == "robust")
    exec(sklearn_script(model, data, read_table(tmp_path / "t.csv")), names := {})
    assert mse(names["predictions"], model.fit(data).evaluate(data.X)) < 0.05 * data.y.var()


def test_a_round_laid_open_shows_the_tree_that_fits_the_residuals():
    data = engine.problem(rows=40)
    seen = last_round(Boost(4, 0.5, 2, min_leaf=1, subsample=1), data, 0, 100)
    earlier = Boost(3, 0.5, 2, min_leaf=1, subsample=1).fit(data).evaluate(data.X)
    np.testing.assert_allclose(seen.residuals, data.y - earlier)
    np.testing.assert_allclose(seen.tree_at_rows, best_stump(data.X, seen.residuals), atol=1e-6)
