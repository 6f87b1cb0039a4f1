"""A saved model on new rows: its errors beside what training promised, and how the rows have changed."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.data.feature import Feature
from engine.messages import Note, format_rounded, warning
from engine.metrics import NEGLIGIBLE_ERROR, ErrorSummary
from engine.studies.audit.time_order import is_time
from engine.studies.model_card import ModelCard, Profile
from engine.studies.results import Result

CHANGED = 0.2
"""The share of a feature's rows that must have moved or gone blank."""
WORSE = 1.3
STANDARD_ERRORS = 3.0
_MEASURES = "mse", "rmse", "mae", "log_loss", "auc", "error_rate"


@dataclass(frozen=True, eq=False, kw_only=True)
class Score(Result):
    JSON_FIELDS = (
        "rows", "r2", *_MEASURES, *(f"expected_{measure}" for measure in _MEASURES), "coverage_90", "shifted", "blank",
    )  # fmt: skip

    rows: int
    errors: ErrorSummary
    baseline: ErrorSummary
    expected: ErrorSummary | None
    coverage_90: float | None
    shifted: list[str]
    blank: list[str]

    def __getattr__(self, name: str) -> Any:
        """Such as `rmse` or `expected_auc`."""
        if name not in self.JSON_FIELDS:
            raise AttributeError(name)
        summary = self.expected if name.startswith("expected_") else self.errors
        return summary and getattr(summary, name.removeprefix("expected_"))

    @property
    def r2(self) -> float | None:
        return self.errors.r2(self.baseline.mse)


def blank_features(card: ModelCard, features: tuple[Feature, ...], X: Floats) -> dict[str, Note]:
    """Those that far more rows lack than in training. For a category, unknown levels count too."""
    found = {}
    for feature, profile, values in zip(features, card.profiles, X.T, strict=True):
        was, now = _gaps(feature, profile.counts), _gaps(feature, profile.bins.counts(values))
        luck = STANDARD_ERRORS * math.sqrt(max(was * (1 - was), 0.05) / max(len(X), 1))
        if not feature.source and now - was > max(CHANGED, luck):
            what = "blank or has a new level" if feature.levels else "blank"
            message = f"{feature.name!r} is {what} in {now:.0%} of rows, against {was:.0%} in training."
            found[feature.name] = warning("gone-blank", message)
    return found


def _gaps(feature: Feature, counts: np.ndarray) -> float:
    own_level = 0 if math.isnan(feature.missing_code) else counts[int(feature.missing_code)]
    return float((counts[-1] + own_level) / max(counts.sum(), 1))


def _shifted_features(card: ModelCard, features: tuple[Feature, ...], X: Floats) -> Iterator[tuple[str, Note]]:
    """Time moves on by itself, so dates and years are passed over."""
    for feature, profile, values in zip(features, card.profiles, X.T, strict=True):
        if not feature.source and not is_time(feature) and (change := _shift(feature, profile, values)):
            yield feature.name, warning("shifted", f"{feature.name!r} has shifted: {change}.")


def _shift(feature: Feature, profile: Profile, values: Floats) -> str:
    before, after = profile.counts[:-1].copy(), profile.bins.counts(values)[:-1]
    if not math.isnan(feature.missing_code):
        before[int(feature.missing_code)] = after[int(feature.missing_code)] = 0
    if not before.any() or not after.any():
        return ""
    was, now, noise = before / before.sum(), after / after.sum(), math.sqrt(1 / before.sum() + 1 / after.sum())
    if feature.levels:
        code = int(np.argmax(now - was))
        by_chance = noise * (0.4 * np.sqrt(was * (1 - was)).sum() + 1.2)
        moved = np.abs(now - was).sum() / 2 > max(CHANGED, by_chance)
        return f"{now[code]:.0%} of rows are {feature.levels[code]!r}, against {was[code]:.0%} in training" * bool(
            moved
        )
    if len(was) < 2:
        return ""
    # Kolmogorov and Smirnov's distance, which passes this bound by chance under once in a thousand.
    was, now = was.cumsum()[:-1], now.cumsum()[:-1]
    if abs(now - was)[at := int(np.argmax(abs(now - was)))] <= max(CHANGED, 2 * noise):
        return ""
    edge = feature.shown(profile.bins.edges[at])
    return f"{1 - now[at]:.0%} of rows are above {edge}, against {1 - was[at]:.0%} in training"


def _worse(card: ModelCard, errors: ErrorSummary, rows: int) -> Iterator[Note]:
    expected = card.errors
    luck = STANDARD_ERRORS * card.loss_spread * math.sqrt(1 / rows + 1 / card.independent_rows)
    if not errors.mse <= max(WORSE * expected.mse, expected.mse + luck) + NEGLIGIBLE_ERROR * card.baseline.mse:
        now, then = format_rounded(errors.rmse), format_rounded(expected.rmse)
        yield warning(
            "worse-than-expected", f"The RMSE is {now}, far above the {then} that training led one to expect."
        )


def score_rows(
    card: ModelCard | None,
    features: tuple[Feature, ...],
    X: Floats,
    y: Floats,
    predicted: Floats,
    threshold: float | None,
) -> Score:
    """A threshold is given for two classes, and only then."""
    has_classes, notes = threshold is not None, list[Note]()
    errors = ErrorSummary.of(predicted, y, has_classes, 0.5 if threshold is None else threshold)
    shifted, blank, coverage = dict[str, Note](), dict[str, Note](), None
    if card:
        shifted, blank = dict(_shifted_features(card, features, X)), blank_features(card, features, X)
        notes += [*_worse(card, errors, len(y)), *blank.values(), *shifted.values()]
        if card.intervals and len(card.intervals.scores) >= 19:
            low, high = card.intervals.around(predicted, X, 0.9)
            coverage = float(np.mean((low <= y) & (y <= high)))
    return Score(
        rows=len(y),
        errors=errors,
        baseline=ErrorSummary.of(np.full(len(y), y.mean()), y, has_classes),
        expected=card.errors if card else None,
        coverage_90=coverage,
        shifted=list(shifted),
        blank=list(blank),
        notes=tuple(notes),
    )
