"""Bagging, averaging, and other libraries' models."""

import threading

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from engine import work
from engine.data.dataset import Data
from engine.data.feature import Feature
from engine.data.folds import Fold, make_folds
from engine.data.sampling import draw, problem
from engine.messages import InputError
from engine.metrics import MSE
from engine.models.ensembles import bagging as bagged
from engine.models.ensembles.average import Average
from engine.models.ensembles.bagging import BAG, Bagged
from engine.models.linear import Linear
from engine.models.neighbors import Neighbors
from engine.models.neighbors.model import NEIGHBORS
from engine.models.sklearn_adapter import as_model
from engine.models.trees import Forest, Tree
from engine.models.trees.model import DEPTH
from engine.studies.sweeps import find_knob

SINE = problem("sine")
BAGS = [
    *(Bagged(inner, bag) for bag in (4, 1) for inner in (Linear(degree=3), Tree(), Neighbors(3), Forest(2))),
    Bagged(Linear(degree=2), 3, independent=True),
    Bagged(Tree(), 2, independent=True),
    Bagged(Ridge(), 2, seed=1),
    Bagged(Bagged(Tree(2), 2), 3),
    Bagged(Average(Tree(2), Linear()), 3),
]
AVERAGES = [
    Average(Linear(degree=3), Forest(3), Neighbors()),
    Average([Forest(3), Forest(3), Tree(1)]),
    Average(Bagged(Tree(), 2), Ridge(), Linear(degree=1)),
]


class Recorder:
    """Predicts the mean, and keeps what its copies were given."""

    def __init__(self):
        self.calls = []

    def __deepcopy__(self, memo):
        twin = Recorder()
        twin.calls = self.calls
        return twin

    def fit(self, X, y):
        self.calls.append((X, y, threading.current_thread()))
        self.mean = y.mean()

    def predict(self, X):
        return np.full(len(X), self.mean)


@pytest.mark.parametrize("models", [BAGS, AVERAGES])
def test_a_sweep_equals_the_fits_one_by_one(models, monkeypatch):
    monkeypatch.setattr(bagged, "BLOCK_ROWS", 1)  # So that blocks end in the middle of a trial's members.
    trials = [Fold(fold.train, fold.test, salt) for salt, fold in enumerate(make_folds(SINE, 4))]
    for trial, predictions in zip(trials, type(models[0]).predict_sweep(models, SINE, trials), strict=True):
        fits = [model.reseeded(trial.salt).train(SINE.take(trial.train)) for model in models]
        np.testing.assert_allclose(predictions, [fit.evaluate(SINE.X[trial.test]) for fit in fits], atol=1e-9)


def test_whole_scores_equal_those_of_single_fits():
    scores = Bagged.score_whole(BAGS, SINE, MSE)
    for place, model in enumerate(BAGS):
        fit = model.fit(SINE)
        assert scores.train[place] == pytest.approx(np.mean((fit.predict(SINE.X) - SINE.y) ** 2))
        assert scores.test[place] == pytest.approx(np.mean((fit.predict(SINE.test.X) - SINE.test.y) ** 2))
        assert (fit.out_of_bag() is None) == model.independent == np.isnan(scores.oob[place])
        if not model.independent:
            assert scores.oob[place] == pytest.approx(np.nanmean((fit.out_of_bag() - SINE.y) ** 2))


def test_members_get_resamples_and_vote_only_on_rows_they_never_saw():
    recorder, rows = Recorder(), np.arange(40.0)
    with work.session(jobs=1):
        fit = Bagged(recorder, 3).fit(rows, rows)
    samples = np.array([y for _, y, _ in recorder.calls])
    unseen = np.array([~np.isin(rows, sample) for sample in samples])
    assert samples.shape == (3, 40)
    assert 0.25 < unseen.mean() < 0.5
    np.testing.assert_allclose(fit.predict([0]), samples.mean())
    with np.errstate(invalid="ignore"):
        np.testing.assert_allclose(fit.out_of_bag(), samples.mean(axis=1) @ unseen / unseen.sum(axis=0))
    assert f"only {unseen.any(axis=0).sum()} of 40 rows" in fit.notes[0].message


@pytest.mark.parametrize("independent", [False, True])
def test_adding_members_keeps_the_earlier_ones(independent):
    few, many = (Bagged(Forest(2), bag, independent).fit(SINE).members(SINE.X, 9) for bag in (3, 6))
    np.testing.assert_array_equal(many[:3], few)
    assert len(np.unique(many, axis=0)) == 6


def test_independent_members_divide_the_variance_by_their_number():
    data = draw(SINE.problem, 10 * 300, 0)
    trials = [Fold(rows, np.array([0])) for rows in np.arange(data.rows).reshape(300, 10)]
    models = [Bagged(Linear(degree=0), bag, independent=True) for bag in (1, 5)]
    variances = np.var(list(Bagged.predict_sweep(models, data, trials)), axis=0).ravel()
    np.testing.assert_allclose(variances, (0.5 + 0.3**2) / 10 / np.array([1, 5]), rtol=0.25)


def test_a_table_has_no_independent_sets():
    model, table = Bagged(Tree(), independent=True), Data(SINE.X, SINE.y)
    with pytest.raises(InputError, match="--problem"):
        model.check(table, 10)
    with pytest.raises(InputError, match="--problem"):
        model.fit(table)


def test_knobs_and_checks_pass_through():
    assert Bagged(Neighbors(3), 4).knobs() == {NEIGHBORS: 3, BAG: 4}
    assert Bagged(Tree()).with_param(DEPTH, 2).with_param(BAG, 3) == Bagged(Tree(2), 3)
    average = Average(Tree(1), Neighbors(20), Forest(depth=5))
    assert average.knobs()[DEPTH] == 1
    assert average.with_param(DEPTH, 2) == Average([Tree(2), Neighbors(20), Forest(depth=2)])
    for model in (average, Bagged(Neighbors(20))):
        with pytest.raises(InputError, match="degree does not apply"):
            find_knob(model, "degree")
        with pytest.raises(InputError, match="Use 10 or fewer"):
            model.check(SINE, 10)


def test_an_average_is_the_mean_of_its_members():
    models = AVERAGES[0].models
    each, fit = [model.fit(SINE).predict(SINE.X) for model in models], Average(models).fit(SINE)
    np.testing.assert_array_equal(fit.members(SINE.X, 9), each)
    np.testing.assert_allclose(fit.predict(SINE.X), np.mean(each, axis=0))
    with pytest.raises(InputError, match="at least one"):
        Average([])


def test_a_sweep_fits_a_shared_member_once_a_trial_on_the_calling_thread():
    recorder = Recorder()
    list(Average.predict_sweep([Average(recorder, Tree(depth)) for depth in (1, 2, 3)], SINE, make_folds(SINE, 4)))
    assert [thread for _, _, thread in recorder.calls] == [threading.current_thread()] * 4


def test_an_outside_model_is_never_changed():
    pipeline = make_pipeline(StandardScaler(), Ridge())
    found = as_model(pipeline).with_parameter("ridge__alpha", 30).fit(SINE).predict(SINE.X)
    expected = make_pipeline(StandardScaler(), Ridge(alpha=30)).fit(SINE.X, SINE.y).predict(SINE.X)
    np.testing.assert_allclose(found, expected)
    assert pipeline[-1].alpha == 1
    assert not hasattr(pipeline[-1], "coef_")
    assert as_model(pipeline) == as_model(pipeline) != as_model(Ridge())
    with pytest.raises(InputError, match="Did you mean 'alpha'"):
        as_model(Ridge()).with_parameter("alhpa", 1)


@pytest.mark.parametrize("state", [None, 3])
def test_an_outside_models_randomness_follows_the_salt(state):
    model = as_model(make_pipeline(ExtraTreesRegressor(2, random_state=state)))
    first, again, other = (model.reseeded(salt).fit(SINE).predict(SINE.test.X) for salt in (0, 0, 1))
    np.testing.assert_array_equal(first, again)
    assert (first != other).any()


def test_an_outside_model_that_needs_numbers_gets_indicators_and_no_missing_values():
    class Strict(Recorder):
        def __deepcopy__(self, memo):
            return self

        def fit(self, X, y):
            return super().fit(np.asarray_chkfinite(X, float), y)

    recorder, X = Strict(), np.array([[1, 0], [np.nan, 1], [4, np.nan]])
    as_model(recorder).train(Data.encoded(X, np.zeros(3), (Feature("x"), Feature("g", "category", ("a", "b")))))
    np.testing.assert_array_equal(recorder.calls[0][0], [[1, 1, 0], [2.5, 0, 1], [4, 0, 0]])


@pytest.mark.parametrize("candidate", ["forest", None, Ridge, StandardScaler()])
def test_anything_else_is_not_a_model(candidate):
    with pytest.raises(InputError, match="model"):
        as_model(candidate)
