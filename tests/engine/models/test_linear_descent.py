import re
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from engine.data.folds import Fold, no_folds
from engine.messages import InputError
from engine.metrics import MSE
from engine.models.linear import Linear
from engine.models.linear.descent_path import descend
from tests.engine.models.linear_oracles import standardised, wave

DATA = wave(30)
TERMS = standardised(DATA.X, 3)[0].astype(float)
penalties = pytest.mark.parametrize(("lam", "share"), [(0, 0), (1, 0), (1, 0.5), (1, 1)])


@penalties
@pytest.mark.parametrize("rate", [0.01, 0.9])
def test_each_step_is_a_gradient_step_then_a_threshold(lam, share, rate):
    record = descend(Linear(3, lam, share, solver="descent", rate=rate), DATA, range(12))
    weights = np.zeros(3)
    for step in range(12):
        residual = TERMS @ weights - (DATA.y - DATA.y.mean())
        penalty = share * np.abs(weights).sum() + (1 - share) * weights @ weights / 2
        assert_allclose(record.weights[step], weights, atol=1e-12)
        assert record.objective[step] == pytest.approx((residual @ residual / 2 + lam * penalty) / 30)
        assert_allclose(record.fit_at(step).predict(DATA.X), residual + DATA.y, atol=1e-12)
        moved = weights - rate * (TERMS.T @ residual + lam * (1 - share) * weights) / 30
        weights = np.sign(moved) * np.maximum(np.abs(moved) - rate * lam * share / 30, 0)
    assert record.limit == pytest.approx(60 / (np.linalg.eigvalsh(TERMS.T @ TERMS)[-1] + lam * (1 - share)))


@penalties
def test_descent_reaches_the_direct_solution(lam, share):
    model = Linear(3, lam, share, solver="descent")
    fit, record = model.fit(DATA), descend(model, DATA, [10**6])
    assert_allclose(fit.penalised, Linear(3, lam, share).fit(DATA).penalised, atol=1e-10)
    assert record.objective[0] == pytest.approx(record.optimum_objective)
    assert not fit.notes
    assert not record.diverged


def test_stopping_short_gets_a_note():
    assert [note.code for note in Linear(15, solver="descent").fit(DATA).notes] == ["unsettled-descent"]


@penalties
def test_divergence_is_recorded_refused_or_blank(lam, share):
    model = Linear(3, lam, share, solver="descent", rate=5)
    record = descend(model, DATA, [0, 2, 10**6])
    assert record.diverged
    assert record.objective[1] > record.objective[0]
    assert np.isnan([*record.weights[2], record.objective[2]]).all()

    with pytest.raises(InputError, match="largest stable rate") as refusal:
        model.fit(DATA)
    stable = replace(model, rate=float(re.findall(r"\d+\.\d+", str(refusal.value))[-1]))
    assert 0.999 * record.limit < stable.rate <= record.limit

    ((wild, tame),) = Linear.predict_sweep([model, stable], DATA, [Fold(np.arange(30), np.arange(30))])
    assert np.isnan(wild).all()
    assert np.isnan(next(Linear.score_sweep([model], DATA, no_folds(DATA), MSE)).train)
    assert_allclose(tame, stable.fit(DATA).predict(DATA.X))


@pytest.mark.parametrize(("rows", "lam"), [(40, 0), (40, 2), (700, 0)])
def test_descent_on_hundreds_of_terms_is_the_plain_loop(rows, lam):
    rng = np.random.default_rng(rows)
    X = rng.normal(size=(rows, 300))
    X, y = np.hstack([X, X[:, :220] + X[:, 1:221]]), rng.normal(size=rows)
    Z, weights = (X - X.mean(axis=0)) / X.std(axis=0), np.zeros(520)
    for _ in range(200):
        weights += 0.02 * ((y - y.mean() - Z @ weights) @ Z - lam * weights) / rows
    found = Linear(1, lam, solver="descent", rate=0.02, steps=200).fit(X, y).penalised
    np.testing.assert_allclose(found, weights, atol=1e-12)
