import numpy as np
import pytest

import engine


@pytest.mark.parametrize("model", [engine.Linear(lam=30, penalty="l1"), engine.Tree(depth=3)])
def test_the_columns_that_matter_are_found_among_hundreds(model):
    random = np.random.default_rng(0)
    X = random.normal(size=(100, 230))
    found = engine.explain(model, engine.Data(X, 4 * X[:, 220] + 2 * X[:, 7] + random.normal(size=100)), cv=2)
    features = found.to_json()["features"]
    assert [each["name"] for each in features[:2]] == ["x221", "x8"]
    assert [bool(each["values"]) for each in features] == [True] * 200 + [False] * 30
    assert "many-columns" in [note.code for note in found.notes]
