from dataclasses import astuple

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from engine.metrics import ErrorSummary
from engine.studies import block_errors


@pytest.mark.parametrize("digits", [1, 16])
@pytest.mark.parametrize("has_classes", [False, True])
def test_blocks_give_the_errors_of_the_whole(digits, has_classes, monkeypatch):
    monkeypatch.setattr(block_errors, "RANKED_AT_ONCE", 600)
    rng = np.random.default_rng(digits)
    chances = rng.random(5_003).round(digits)
    y = 1.0 * (rng.random(len(chances)) < chances)
    blocks = list(zip(np.split(chances, [1, 900, 4_000]), np.split(y, [1, 900, 4_000]), strict=True))
    found = block_errors.summarise(lambda: blocks, has_classes, 0.3)
    whole = ErrorSummary.of(chances, y, has_classes, 0.3)
    np.testing.assert_allclose(np.array(astuple(found), float), np.array(astuple(whole), float), rtol=1e-12)
    assert not has_classes or found.auc == pytest.approx(roc_auc_score(y, chances), rel=1e-12)
