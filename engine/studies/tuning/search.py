"""The best of each model family on the same folds, and which of them are tied."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Data
from engine.data.folds import Folds
from engine.messages import Note
from engine.metrics import NEGLIGIBLE_ERROR, Metric
from engine.models.base import Model
from engine.models.linear import Linear
from engine.models.registry import FAMILIES
from engine.params import Knob, Switch, changed_values
from engine.studies.cross_validation import standard_error, validate
from engine.studies.evaluation import knob_values
from engine.studies.results import Scored, error_rate, final
from engine.studies.sweeps import Case

MEAN = Linear(0)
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
        changed = changed_values(self.fitted_as).items()
        others = {
            param.name: isinstance(param, Switch) or value for param, value in changed if not isinstance(param, Knob)
        }
        return knob_values(self.fitted_as) | others

    @property
    def name(self) -> str:
        return "the mean" if self.fitted_as == MEAN else self.fitted_as.describe()


@dataclass(eq=False)
class FamilySearch:
    """Each family proposes its own settings. All are scored here, on the same folds."""

    data: Data
    folds: Folds
    metric: Metric
    seed: int
    notes: list[Note] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.data, self.training_rows = self.data.changed(test=None), self.folds.fewest_training_rows
        self._best: dict[str, Candidate] = {}

    def run(self) -> Iterator[float]:
        """Yields the fraction done after each step."""
        self.score("mean", [MEAN])
        yield 0.0
        for place, family in enumerate(FAMILIES.values()):
            yield from ((place + done) / len(FAMILIES) for done in family.search(self))
        yield 1.0

    def score(self, name: str, models: Sequence[Model]) -> tuple[float, Model]:
        errors = final(validate(Case(tuple(models), self.data), self.folds, self.metric, self.seed, folds_only=True))
        cv = np.where(np.isnan(errors.cv), math.inf, errors.cv)
        at = int(np.flatnonzero(cv / (1 + 1e-9) <= cv.min())[0])
        error, se, parts = float(cv[at]), float(np.nan_to_num(errors.cv_se[at], posinf=0)), errors.parts[:, at]
        if name not in self._best or error < self._best[name].cv_mse:
            self._best[name] = Candidate(metric=self.metric, fitted_as=models[at], cv_mse=error, cv_se=se, parts=parts)
        return error, models[at]

    def lowest(self, *names: str) -> float:
        return min((each.cv_mse for name, each in self._best.items() if name in names or not names), default=math.inf)

    def note(self, note: Note) -> None:
        self.notes.append(note)

    @property
    def candidates(self) -> list[Candidate]:
        """So far, simplest first."""
        guessing, judged = self.metric.of_guessing(self.data.y), int(self.folds.held_out.sum())
        return _mark_ties(list(self._best.values()), guessing, judged)


def simplest_tied(candidates: list[Candidate]) -> Candidate:
    return next(candidate for candidate in candidates if candidate.tied)


def _mark_ties(candidates: list[Candidate], guessing: float, rows: int) -> list[Candidate]:
    best = min(candidates, key=lambda candidate: candidate.cv_mse)
    # A few folds give only a rough standard error, so some gaps count as ties whatever it says.
    slight = max(max(TIE_SHARE, TIE_ROWS / rows) * best.cv_mse, NEGLIGIBLE_ERROR * guessing)

    def is_tied(candidate: Candidate) -> bool:
        if not math.isfinite(candidate.cv_mse):
            return False
        # One wild fold makes the paired error as large as the gap itself, which must not count as a tie.
        se = min(best.cv_se, standard_error(candidate.parts - best.parts))
        return candidate.cv_mse - best.cv_mse <= max(TIE_ERRORS * se, slight)

    return [replace(candidate, tied=is_tied(candidate)) for candidate in candidates]
