import numpy as np
import pytest

import engine
from engine.metrics import MSE
from engine.models.linear.regularization_path import normal_equations, two_term_problem
from engine.studies.inspection import snapshot as snapshots
from engine.studies.inspection.held_out import held_out, permutation_importances
from engine.studies.inspection.residuals import residuals
from engine.studies.results import final


def test_a_forest_too_large_to_keep_draws_the_same_curve(monkeypatch):
    forest, data = engine.Forest(30), engine.problem("friedman")
    whole = snapshots.snapshot(forest, data, 0)
    monkeypatch.setattr(snapshots, "KEPT_MEMBER_ROWS", 1)
    lean = snapshots.snapshot(forest, data, 0)
    assert lean.curve == pytest.approx(whole.curve) and (lean.members == whole.members).all()
    assert [note.code for note in lean.notes] == ["first-members"]


@pytest.mark.parametrize("model", [engine.Linear(2, 1.0), engine.Forest(10), engine.Neighbors()])
def test_held_out_predictions_give_the_cross_validated_error(model):
    data = engine.problem("friedman")
    seen = final(held_out(model, data, None, 0))
    assert np.mean((seen.predicted - seen.actual) ** 2) == pytest.approx(engine.evaluate(model, data).cv_mse)


def test_residuals_are_of_training_rows_only_for_a_linear_model():
    data = engine.problem("sine")
    line, report = residuals(engine.Linear(3), data, 0), engine.evaluate(engine.Linear(3), data)
    assert (line.sigma, line.log_likelihood) == pytest.approx((report.sigma, report.log_likelihood))
    assert line.worst_rows[0] == 1 + np.abs(data.y - report.predictor.predict(data.X)).argmax()
    assert residuals(engine.Tree(), data, 0).sigma ** 2 == pytest.approx(engine.evaluate(engine.Tree(), data).cv_mse)


def test_shuffling_a_feature_of_a_line_adds_twice_its_variance():
    X = np.random.default_rng(0).standard_normal((3000, 3))
    found = final(permutation_importances(engine.Linear(), engine.Data(X, X @ [2, 1, 0]), None, MSE, 0))
    assert found.rises == pytest.approx([8, 2, 0], rel=0.15, abs=1e-9)


@pytest.mark.parametrize("penalty", ["l2", "l1", 0.5])
def test_the_plane_of_a_model_with_two_terms_is_that_model(penalty):
    model, data = engine.Linear(2, 3.0, penalty), engine.problem("sine")
    assert two_term_problem(model, normal_equations(model, data), 0).weights == pytest.approx(model.fit(data).penalised)
