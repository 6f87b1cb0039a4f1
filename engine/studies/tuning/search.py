"""The best of each model family on the same folds, and which of them are tied."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Data
from engine.data.folds import Folds
from engine.metrics import Loss
from engine.models.base import Model
from engine.studies.cross_validation import standard_error, validate
from engine.studies.evaluation import knob_values
from engine.studies.grids import Best, explore
from engine.studies.results import Scored, error_rate, final
from engine.studies.sweeps import Case

TIE_ERRORS = 2.0
"""A gap of fewer standard errors than this could be chance."""
TIE_ROWS = 6
"""The best of many settings beats the truth, by luck, by up to about this many rows' worth of error."""
TIE_SHARE = 0.01
"""A gap of less than this share of the error is not worth a more complex model."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Candidate(Scored):
    JSON_FIELDS = ("model", "knobs", "cv_mse", "cv_error_rate", "cv_se", "tied")

    fitted_as: Model
    cv_mse: float
    cv_se: float
    parts: Floats
    tied: bool = False

    cv_error_rate = error_rate("cv_mse")

    @property
    def model(self) -> str:
        return self.fitted_as.family

    @property
    def knobs(self) -> dict[str, Any]:
        flags = {} if getattr(self.fitted_as, "interactions", True) else {"no-interactions": True}
        return knob_values(self.fitted_as) | flags


def search(data: Data, folds: Folds, loss: Loss, seed: int) -> Iterator[tuple[list[Candidate], float]]:
    """The candidates so far, simplest first, with the share of the work that is done."""
    data, best = data.changed(test=None), dict[str, Candidate]()

    def score(name: str, models: Sequence[Model]) -> Best:
        errors = final(validate(Case(tuple(models), data), folds, loss, seed, folds_only=True))
        cv = np.where(np.isnan(errors.cv), math.inf, errors.cv)
        at = int(np.flatnonzero(cv / (1 + 1e-9) <= cv.min())[0])
        error, se = float(cv[at]), float(np.nan_to_num(errors.cv_se[at], posinf=0))
        if name not in best or error < best[name].cv_mse:
            best[name] = Candidate(loss=loss, fitted_as=models[at], cv_mse=error, cv_se=se, parts=errors.parts[:, at])
        return Best(error, models[at])

    guessing, judged = loss.of_guessing(data.y), int(folds.held_out.sum())
    for done in explore(score, data, folds.fewest_training_rows, seed):
        yield _mark_ties(list(best.values()), guessing, judged), done


def simplest_tied(candidates: list[Candidate]) -> Candidate:
    return next(candidate for candidate in candidates if candidate.tied)


def _mark_ties(candidates: list[Candidate], guessing: float, rows: int) -> list[Candidate]:
    best = min(candidates, key=lambda candidate: candidate.cv_mse)
    # A few folds give only a rough standard error, so some gaps count as ties whatever it says.
    slight = max(max(TIE_SHARE, TIE_ROWS / rows) * best.cv_mse, 1e-20 * guessing)

    def is_tied(candidate: Candidate) -> bool:
        if not math.isfinite(candidate.cv_mse):
            return False
        # One wild fold makes the paired error as large as the gap itself, which must not count as a tie.
        doubt = min(best.cv_se, standard_error(candidate.parts - best.parts))
        return candidate.cv_mse - best.cv_mse <= max(TIE_ERRORS * doubt, slight)

    return [replace(candidate, tied=is_tied(candidate)) for candidate in candidates]
