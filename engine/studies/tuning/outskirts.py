"""Rows a little further out than any in the table, where a model that extrapolates may go wild.

Validation holds out the table's most extreme row only once, so on long-tailed features a wild model often gets lucky.
"""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Data
from engine.models.base import Model
from engine.models.ensembles.blend import Blend
from engine.studies.tuning.selection import is_tied, select
from engine.studies.tuning.trials import Jury, Trial

TAIL_ROWS = 3
MOST_STRETCH = 1.5
PROBED_ROWS, FITTED_ROWS = 300, 5_000
WILD = 0.5
"""A model is wild if one such row, among as many new rows as the table has, would add this share to its error."""


def without_wild(jury: Jury, trials: Sequence[Trial]) -> Sequence[Trial]:
    """A wild model stays only if it clearly beats all the others. Only those that would be picked are probed."""
    if jury.data.classes or jury.data.times is not None:
        return trials
    probe, checked = _Probe(jury.data), {trials[0]}
    while True:
        selection = select(jury, trials)
        picks = selection.picked("simplest").model, selection.picked("best").model
        used = {member for pick in picks for member in (pick.models if isinstance(pick, Blend) else [pick])}
        if not (suspects := [each for each in trials if each.model in used and each not in checked]):
            return trials
        checked.update(suspects)
        for suspect in suspects:
            others = [each for each in trials if each is not suspect]
            rival = min(others, key=lambda each: each.error)
            is_needed = not is_tied(jury, rival.best_losses, suspect.best_losses)
            if suspect.model.extrapolates and not is_needed and probe.risk(suspect.model) > WILD * suspect.error:
                trials = others


class _Probe:
    def __init__(self, data: Data) -> None:
        X, moved = data.X.copy(), np.zeros(data.rows)
        for feature, column in zip(data.features, X.T, strict=True):
            values = column[known := ~np.isnan(column)]
            if feature.kind == "number" and len(values) > 2 * TAIL_ROWS and np.ptp(values):
                column[known] = _stretched(values)
                moved[known] += np.abs(column[known] - values) / np.ptp(values)
        self._X, self._reach = X[np.argsort(-moved, kind="stable")[:PROBED_ROWS]], _stretched(data.y)
        self._data = data.some(FITTED_ROWS)

    def risk(self, model: Model) -> float:
        """The worst squared distance of a prediction from the stretched targets' range, over the number of rows."""
        predictions = model.rough().train(self._data).evaluate(self._X)
        with np.errstate(over="ignore"):
            beyond = np.square(predictions - predictions.clip(self._reach.min(), self._reach.max()))
        return float(beyond.max() / len(self._reach))


def _stretched(values: Floats) -> Floats:
    """Each side of the median, by as much as its last few values reach beyond the rest. A bounded side barely moves."""
    middle, ordered = np.median(values), np.sort(values)
    ends, inner = ordered[[0, -1]] - middle, ordered[[TAIL_ROWS, -1 - TAIL_ROWS]] - middle
    below, above = np.minimum(np.divide(ends, inner, out=np.ones(2), where=inner != 0), MOST_STRETCH)
    return np.asarray(middle + (values - middle) * np.where(values < middle, below, above))
