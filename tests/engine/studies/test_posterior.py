import numpy as np
import pytest

import engine
from engine.studies.inspection.posterior import condition_numbers, posterior
from engine.studies.inspection.resamples import fold_fits, resample_fit

DATA = engine.problem(rows=12, noise=0.2)


@pytest.mark.parametrize("textbook", [True, False])
def test_bands_match_the_bayesian_formula(textbook):
    seen, x = posterior(engine.Linear(degree=3, lam=0.1, textbook=textbook), DATA, 0, 0), DATA.X[:, 0]
    Z, at = (np.vander(each - x.mean() * (not textbook), 4, increasing=True) for each in (x, seen.x))
    precision = np.full(4, 0.1) if textbook else 0.1 * Z.var(axis=0)  # Zero for the free intercept.
    covariance = np.linalg.inv(Z.T @ Z + np.diag(precision))
    assert seen.mean == pytest.approx(at @ covariance @ Z.T @ DATA.y)
    assert seen.curve_sd == pytest.approx(0.2 * np.sqrt(np.diag(at @ covariance @ at.T)))
    assert seen.target_sd**2 - seen.curve_sd**2 == pytest.approx(0.04)


def test_condition_numbers_match_numpy():
    Z, lambdas = np.vander(DATA.X[:, 0], 5), [0, 1e-3, 1]
    expected = [np.linalg.cond(Z.T @ Z + lam * np.eye(5)) for lam in lambdas]
    assert condition_numbers(engine.Linear(degree=4, textbook=True), DATA, lambdas) == pytest.approx(expected, rel=1e-5)


def test_partial_fits_are_fits_to_the_rows_that_they_report():
    for fit in (resample_fit(engine.Linear(), DATA, 0, 0), *fold_fits(engine.Linear(), DATA, 0, 3, 0, 6)):
        line = np.polyfit(DATA.X[:, 0], DATA.y, 1, w=np.sqrt(fit.uses))
        assert fit.curve == pytest.approx(np.polyval(line, fit.x)) and not fit.uses[fit.held_out].any()
