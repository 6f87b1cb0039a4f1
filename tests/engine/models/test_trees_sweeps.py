"""One forest answers many questions, and gives the answers that separate forests would."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from engine import work
from engine.data.dataset import Data
from engine.data.folds import Fold, make_folds
from engine.data.sampling import problem
from engine.metrics import MSE
from engine.models.trees import Forest, Tree

FORESTS = [
    *(Forest(trees, depth) for trees in (7, 1) for depth in (0, 1, 3, 14, None)),
    Forest(3, min_leaf=4),
    Forest(3, max_features="all", seed=5),
    Forest(7, 3),
]
TREES = [Tree(2), Tree(), Tree(5), Tree(min_leaf=3), Tree(max_features=1, seed=2)]
DATA = [problem("sine"), problem("friedman", rows=300)]


@pytest.mark.parametrize("data", DATA)
@pytest.mark.parametrize("models", [FORESTS, TREES])
def test_a_sweep_equals_the_fits_one_by_one(models, data):
    trials = [Fold(fold.train, fold.test, salt) for salt, fold in enumerate(make_folds(data, 3))]
    for trial, predictions in zip(trials, type(models[0]).predict_sweep(models, data, trials), strict=True):
        fits = [model.reseeded(trial.salt).train(data.take(trial.train)) for model in models]
        np.testing.assert_array_equal(predictions, [fit.evaluate(data.X[trial.test]) for fit in fits])


@pytest.mark.parametrize("data", DATA)
def test_whole_scores_equal_those_of_single_fits(data):
    scores = Forest.score_whole(FORESTS, data, MSE)
    for place, fit in enumerate(model.fit(data) for model in FORESTS):
        assert scores.train[place] == pytest.approx(np.mean((fit.predict(data.X) - data.y) ** 2))
        assert scores.test[place] == pytest.approx(np.mean((fit.predict(data.test.X) - data.test.y) ** 2))
        assert scores.oob[place] == pytest.approx(np.nanmean((fit.out_of_bag() - data.y) ** 2))
    assert Tree.score_whole(TREES, data, MSE).oob is None


def test_adding_trees_keeps_the_earlier_ones():
    data = problem("friedman", rows=3000)
    few, many, X = Forest(5).fit(data), Forest(30).fit(data), data.test.X[:50]
    np.testing.assert_array_equal(many.members(X, 5), few.members(X, 99))
    np.testing.assert_allclose(many.members(X, 30).mean(axis=0), many.predict(X))
    assert len(np.unique(many.members(X, 30), axis=0)) == 30


def test_out_of_bag_uses_only_trees_that_never_saw_the_row():
    x = np.random.default_rng(0).permutation(30).astype(float)
    y = 1000 + x
    fit = Forest(3).fit(x, y)
    members = fit.members(x[:, None], 3)
    unseen = members != y  # A full tree gives back exactly the targets that it drew.
    covered = unseen.any(axis=0)
    np.testing.assert_array_equal(~np.isnan(fit.out_of_bag()), covered)
    np.testing.assert_allclose(fit.out_of_bag()[covered], members[:, covered].mean(axis=0, where=unseen[:, covered]))
    assert Forest.score_whole([Forest(3)], Data(x, y), MSE).oob < 5
    messages = " ".join(note.message for note in fit.notes)
    assert f"only {covered.sum()} of 30 rows" in messages
    assert "plain bagging" in messages
    assert not Forest().fit(DATA[1]).notes


def test_sorted_rows_validate_well():
    data = Data(np.arange(50), np.arange(50))
    pieces = Forest.score_sweep([Forest()], data, make_folds(data), MSE)
    assert 1 - np.mean([piece.folds for piece in pieces if piece.folds is not None]) / data.y.var() > 0.98


def test_a_level_that_one_fold_alone_has_gives_finite_predictions():
    levels = [*"ab" * 9, "a", "c"]
    data = Data(pd.DataFrame({"g": levels}), [1 + "abc".index(level) for level in levels])
    predictions = np.hstack(list(Forest.predict_sweep([Forest(20)], data, make_folds(data))))
    assert ((predictions >= 1) & (predictions <= 3)).all()


@pytest.mark.parametrize("rows", [100, 6000])
def test_the_number_of_cpus_changes_no_digit(rows):
    data, answers = problem("friedman", rows=rows), []
    for jobs in (1, 2):
        with work.session(jobs=jobs):
            fit, swept = Forest(30).fit(data), Forest.predict_sweep([Forest(30)], data, make_folds(data, 2))
            parts = [fit.predict(data.test.X), fit.out_of_bag(), fit.importances(), *(part[0] for part in swept)]
        answers.append(np.concatenate(parts))
    np.testing.assert_array_equal(*answers)


def test_stale_work_stops_early():
    asked = []
    with pytest.raises(work.Cancelled), work.session(1, is_stale=lambda: asked.append(1) or len(asked) > 25):
        Forest(5000).fit(problem("friedman", rows=2000))


def test_importing_the_models_leaves_numba_unloaded():
    code = "import sys, engine.storage; sys.exit('numba' in sys.modules or 'sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
