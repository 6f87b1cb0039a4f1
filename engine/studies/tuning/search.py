"""Each family proposes its own settings. All are scored here, on the same folds, and their predictions are kept."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from engine import work
from engine.arrays import Floats
from engine.data.dataset import Data
from engine.data.folds import Fold
from engine.messages import Note
from engine.models.base import Model
from engine.models.linear import Linear
from engine.models.log_target import LogTarget, logged, smearing, unlogged
from engine.models.registry import FAMILIES
from engine.studies.tuning.selection import is_tied
from engine.studies.tuning.trials import Jury, Trial, first_lowest

MEAN = Linear(0)
SCREENING_ROWS = 400
"""Settings are screened on as few folds as hold out this many rows, and on at most half of them."""
KEPT_PREDICTIONS = 100_000
"""Of one trial. On many rows only its best few settings could ever be chosen."""
BEHIND, BEHIND_ROWS = 1.04, 25
"""A setting is dropped if the screening folds give it this times the best one's error, plus this many rows' worth."""
HOPELESS = 1.3
"""Times the lowest error. A kind that has its row of the table gets no further trials that screen worse."""
SKEWED = 0.3
LOG_PATIENCE = 3
"""The search on the logarithm ends after this many trials, unless one has beaten the same trial on the target."""


@dataclass(eq=False)
class FamilySearch:
    jury: Jury
    seed: int
    fewest_rows: int
    """That any fold trains on, whether it judges or not. `fit` would refuse a model that needs more."""
    trials: list[Trial] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    ranks: dict[str, float] = field(default_factory=dict)
    """Of each name, in the order in which they were first scored."""

    def __post_init__(self) -> None:
        self.data, self.folds = self.jury.data, self.jury.folds
        self.training_rows = min(len(fold.train) for fold in self.folds)
        needed = 1 + int(np.searchsorted(np.cumsum([len(fold.test) for fold in self.folds]), SCREENING_ROWS))
        self.screening_folds = self.folds[: min(needed, max(1, len(self.folds) // 2))]
        self._lowest: dict[str, float] = {}
        self._screened: dict[Model, Floats] = {}

    def run(self) -> Iterator[float]:
        """Yields the fraction done after each step."""
        self.score("mean", [MEAN])
        yield 0.0
        if not np.ptp(self.data.y):
            return
        stages = len(FAMILIES) + 1
        for place, family in enumerate(FAMILIES.values()):
            yield from ((place + done) / stages for done in family.search(self))
        if _is_skewed(self.data):
            yield from ((stages - 1 + done) / stages for done in _LogSearch(self).run())
        yield 1.0

    def screen(self, models: Sequence[Model], predictions: Floats | None = None) -> Floats:
        """The errors on these rows are scaled as the leader's would need to be, to give its error on all."""
        if predictions is not None:
            self._screened.update(zip(models, predictions, strict=True))
        if unseen := [model for model in models if model not in self._screened]:
            self._screened.update(zip(unseen, self._predictions(unseen, self.screening_folds), strict=True))
        losses = self.jury.losses(self._in_units(np.array([self._screened[model] for model in models])))
        leader = self._leader_losses()
        with np.errstate(over="ignore"):
            on_these_rows = leader[: losses.shape[1]].mean()
            return np.asarray(losses.mean(axis=1) * (leader.mean() / on_these_rows if on_these_rows else 1))

    def score(
        self, name: str, models: Sequence[Model], predictions: Floats | None = None, kind: str = "", risky: bool = False
    ) -> tuple[float, Model]:
        kind = kind or name
        if predictions is None and self.trials:
            likely = self.screen(models)
            # Few rows screen only roughly, so they must show a wider gap.
            margin = BEHIND + BEHIND_ROWS / sum(len(fold.test) for fold in self.screening_folds)
            rival = min((trial.error for trial in self.trials if trial.kind == kind), default=math.inf)
            if rival < math.inf and likely.min() > margin * min(rival, HOPELESS * self.lowest()):
                return self._recorded(name, likely, models)
            models = list(compress(models, likely <= margin * likely.min()))
            rest = self._predictions(models, self.folds[len(self.screening_folds) :])
            predictions = np.hstack([[self._screened[model] for model in models], rest])
        self._screened.clear()
        found = self._in_units(self._predictions(models, self.folds) if predictions is None else predictions)
        losses = self.jury.losses(found)
        with np.errstate(over="ignore"):
            errors = losses.mean(axis=1)
        best = first_lowest(errors)
        if math.isfinite(errors[best]) and not (risky and is_tied(self.jury, self._leader_losses(), losses[best])):
            kept = np.union1d(best, np.argsort(errors)[: max(3, KEPT_PREDICTIONS // len(self.jury.rows))])
            kept = kept[np.isfinite(errors[kept])]
            entered = [self._entered(models[place]) for place in kept]
            self.trials.append(Trial(kind, self._rank(name), entered, found[kept], losses[kept], errors[kept]))
        return self._recorded(name, errors, models)

    def lowest(self, *names: str) -> float:
        if not names:
            return min(trial.error for trial in self.trials)
        return min(self._lowest.get(name, math.inf) for name in names)

    def note(self, note: Note) -> None:
        self.notes.append(note)

    def _recorded(self, name: str, errors: Floats, models: Sequence[Model]) -> tuple[float, Model]:
        best = first_lowest(errors)
        self._lowest[name] = min(self._lowest.get(name, math.inf), float(errors[best]))
        return float(errors[best]), models[best]

    def _leader_losses(self) -> Floats:
        return min(self.trials, key=lambda trial: trial.error).best_losses

    def _predictions(self, models: Sequence[Model], folds: Sequence[Fold]) -> Floats:
        work.checkpoint()
        by_fold = models[0].predict_sweep(models, self.data, folds) if folds else ()
        return np.hstack([np.empty((len(models), 0)), *by_fold])

    def _in_units(self, predictions: Floats) -> Floats:
        return predictions

    def _entered(self, model: Model) -> Model:
        return model

    def _rank(self, name: str) -> float:
        return self.ranks.setdefault(name, len(self.ranks))


class _LogSearch(FamilySearch):
    """Families are shown the logarithm of the target. Their predictions are judged in its own units."""

    def __init__(self, plain: FamilySearch) -> None:
        super().__init__(plain.jury, plain.seed, plain.fewest_rows, plain.trials, plain.notes, plain.ranks)
        self.data, self._plain = logged(plain.data), plain

    def run(self) -> Iterator[float]:
        """The shape of a family that extrapolates depends on the scale, so it is searched anew.

        The others' best settings carry over, if the logarithm has helped at all.
        """
        leaders = {trial.kind: trial for trial in sorted(self.trials, key=lambda trial: -trial.error)}
        for family in (family for family in FAMILIES.values() if family.extrapolates):
            for _ in family.search(self):
                yield 0.0
                if len(self._lowest) >= LOG_PATIENCE and not self._has_helped():
                    break
        for done, trial in enumerate(leaders.values() if self._has_helped() else (), 1):
            if not trial.model.extrapolates and trial.error < BEHIND * self.lowest():
                self.score(trial.kind, [trial.model])
            yield done / len(leaders)

    def score(
        self, name: str, models: Sequence[Model], predictions: Floats | None = None, kind: str = "", risky: bool = False
    ) -> tuple[float, Model]:
        """What is wild just outside the training range is not tried at all, since its exponential is far wilder."""
        return (math.inf, models[0]) if risky else super().score(name, models, predictions, kind)

    def _has_helped(self) -> bool:
        return any(error < self._plain.lowest(name) < math.inf for name, error in self._lowest.items())

    def _in_units(self, predictions: Floats) -> Floats:
        """The residuals of these folds stand in for those of the folds within each, which would cost more fits.

        They are centred, or the factor would correct a drift in time that a real fit could not know of.
        """
        logs = self.data.y[self.jury.rows[: predictions.shape[1]]]
        drift = (logs - predictions.clip(logs.min(), logs.max())).mean(axis=1)
        return unlogged(predictions, (smearing(predictions, logs) / np.exp(drift))[:, None])

    def _entered(self, model: Model) -> Model:
        return LogTarget(model)

    def _rank(self, name: str) -> float:
        return super()._rank(name) + 0.5


def _is_skewed(data: Data) -> bool:
    """Whether the target is positive, with a long upper tail."""
    if not data.y.max() > data.y.min() > 0:
        return False
    centred = (data.y - data.y.mean()) / np.ptp(data.y)
    return bool(np.mean(centred**3) > SKEWED * np.mean(centred**2) ** 1.5)
