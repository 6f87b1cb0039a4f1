"""What a saved model remembers of its training: what it promised, what drives it, and what its rows were like."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.bins import Bins
from engine.data.dataset import Data
from engine.data.feature import Feature
from engine.data.folds import Scheme
from engine.messages import InputError, warnings_in
from engine.metrics import MSE, ErrorSummary
from engine.models.base import Model, Predictor
from engine.studies.cross_validation import design_effect
from engine.studies.explanation import Driver, Explanation, explanation_study
from engine.studies.inspection.held_out import HeldOut, held_out
from engine.studies.inspection.intervals import CALIBRATION_ROWS, Intervals, WeakSpot, independent_rows
from engine.studies.results import final

PROFILED_ROWS = 50_000
PROFILE_BINS = 10


@dataclass(frozen=True, eq=False)
class Profile:
    """How one feature's training rows fell into bins."""

    bins: Bins
    counts: Floats
    design_effect: float
    """How many rows are worth one independent row: as many as a subject has, for one of its traits."""

    @classmethod
    def of(cls, feature: Feature, values: Floats, groups: Ints | None) -> Self:
        bins, effect = Bins.of(values, PROFILE_BINS, len(feature.levels)), 1.0
        if groups is not None and np.ptp(codes := bins.codes(values)):
            effect = max(1.0, design_effect(codes.astype(np.float64), np.unique(groups, return_inverse=True)[1]))
        return cls(bins, bins.counts(values).astype(np.float64), effect)


@dataclass(frozen=True, eq=False)
class ModelCard:
    source: str
    rows: int
    validation: str
    warnings: tuple[str, ...]
    errors: ErrorSummary
    baseline: ErrorSummary
    mean_error: float
    """How far the held-out predictions were above the target, on average."""
    loss_spread: float
    """The standard deviation of one held-out row's squared error."""
    independent_rows: float
    intervals: Intervals | None
    drivers: tuple[Driver, ...]
    spots: tuple[WeakSpot, ...]
    profiles: tuple[Profile, ...]

    def check(self, features: tuple[Feature, ...]) -> None:
        """It may come from a damaged file."""
        intervals, effects = self.intervals, [driver.effect for driver in self.drivers]
        factors = intervals.factors if intervals else ()
        is_whole = (
            len(self.profiles) == len(features)
            and self.independent_rows > 0
            and all(len(each.bins) == len(each.counts) and each.counts.sum() > 0 for each in self.profiles)
            and all(each.design_effect >= 1 for each in self.profiles)
            and all(len(f.levels) in (0, len(each.bins) - 1) for f, each in zip(features, self.profiles, strict=True))
            and all(0 <= each.place < len(features) for each in effects)
            and all(0 <= each.place < len(features) and len(each.bins) == len(each.ratios) for each in factors)
            and all(len(each.values) == len(each.effects) == len(each.shares) for each in effects)
            and all(
                np.isin(e.values, range(len(levels))).all() for e in effects if (levels := features[e.place].levels)
            )
            and (intervals is None or (0 < len(intervals.knots) == len(intervals.scales) and len(intervals.scores) > 0))
            and (intervals is None or intervals.independent_rows > 0)
        )
        if not is_whole:
            raise ValueError("its card does not fit its features")


def model_card(
    model: Model, predictor: Predictor, data: Data, cv: Scheme, seed: int, seen: HeldOut | None = None
) -> ModelCard | None:
    """None if the model cannot be validated on these rows."""
    try:
        seen = (seen or final(held_out(model, data, cv, seed, CALIBRATION_ROWS))).some(CALIBRATION_ROWS)
        losses = MSE.of(seen.predicted, seen.actual)
        if not math.isfinite(largest := float(losses.max())) or not math.isfinite(largest * len(losses)):
            return None
        found: Explanation = final(explanation_study(model, data, cv, seed, predictor, seen, is_brief=True))
    except InputError:
        return None
    sample = data.some(PROFILED_ROWS)
    columns = zip(data.features, sample.X.T, strict=True)
    return ModelCard(
        source=data.name,
        rows=data.rows,
        validation=data.validation,
        warnings=tuple(note.message for note in warnings_in(data.notes)),
        errors=found.errors,
        baseline=found.baseline,
        mean_error=float(np.mean(seen.predicted - seen.actual)),
        loss_spread=largest * float(np.std(losses / (largest or 1))),
        independent_rows=independent_rows(losses, None if data.groups is None else data.groups[seen.rows]),
        intervals=None if data.classes else Intervals.of(data, seen),
        drivers=found.drivers,
        spots=found.spots,
        profiles=tuple(Profile.of(*column, sample.groups) for column in columns),
    )
