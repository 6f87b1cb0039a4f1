"""How new rows differ from a model's training rows."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.feature import Feature
from engine.messages import Note, counted, warning
from engine.studies.audit.time_order import is_time
from engine.studies.model_card import ModelCard, Profile

CHANGED = 0.2
"""The share of a feature's rows that must have moved or gone blank."""
STANDARD_ERRORS = 3.0
LONE_LEVELS = 3
FAR = 2.0
"""In widths of the training range. A value so far beyond it is more likely a mistake than a new case."""


class Drift:
    """It keeps only counts, so any number of rows can be added."""

    def __init__(self, features: tuple[Feature, ...], ranges: Floats, card: ModelCard | None) -> None:
        self._features, self._ranges, self._profiles = features, ranges, card.profiles if card else ()
        self._counts = [np.zeros(len(profile.bins), np.int64) for profile in self._profiles]
        self._outside, self._is_far = np.zeros(len(features), np.int64), np.zeros(len(features), bool)

    def add(self, X: Floats) -> None:
        beyond = np.fmax(self._ranges[0] - X, X - self._ranges[1])
        self._outside += np.count_nonzero(beyond > 0, axis=0)
        self._is_far |= (beyond > FAR * np.ptp(self._ranges, axis=0)).any(axis=0)
        for counts, profile, values in zip(self._counts, self._profiles, X.T, strict=False):
            counts += profile.bins.counts(values)

    def outside(self) -> tuple[Note, ...]:
        """A note for each number or date that some rows take beyond what training saw."""
        each = zip(self._features, self._ranges.T, self._outside.tolist(), self._is_far.tolist(), strict=True)
        return tuple(
            _outside_range(feature, ends, count, is_far)
            for feature, ends, count, is_far in each
            if count and feature.kind != "category" and not feature.source
        )

    def blank(self) -> dict[str, Note]:
        """The features that far more rows lack than in training. For a category, unknown levels count too."""
        found = {}
        for feature, profile, counts in self._own():
            was, now = _gaps(feature, profile.counts), _gaps(feature, counts)
            luck = STANDARD_ERRORS * math.sqrt(
                max(was * (1 - was), 0.05) * profile.design_effect / max(counts.sum(), 1)
            )
            if now - was > max(CHANGED, luck):
                what = "blank or has a new level" if feature.levels else "blank"
                message = f"{feature.name!r} is {what} in {now:.0%} of rows, against {was:.0%} in training."
                found[feature.name] = warning("gone-blank", message)
        return found

    def shifted(self) -> dict[str, Note]:
        """Time moves on by itself, so dates and years are passed over."""
        return {
            feature.name: warning("shifted", f"{feature.name!r} has shifted: {change}.")
            for feature, profile, counts in self._own()
            if not is_time(feature) and (change := _shift(feature, profile, counts, len(self._features)))
        }

    def as_expected(self, note: Note) -> Note:
        """Where training had levels that it saw only once, a few new ones are no cause for alarm."""
        is_routine = note.code == "unseen-levels" and any(
            note.message.startswith(f"{feature.name!r} has") and (profile.counts[:-1] == 1).sum() >= LONE_LEVELS
            for feature, profile, _ in self._own()
        )
        return replace(note, severity="info") if is_routine else note

    def _own(self) -> Iterator[tuple[Feature, Profile, Ints]]:
        return (each for each in zip(self._features, self._profiles, self._counts, strict=False) if not each[0].source)


def _outside_range(feature: Feature, ends: Floats, count: int, is_far: bool) -> Note:
    span = " to ".join(feature.shown(end) if feature.kind == "date" else f"{end:.12g}" for end in ends)
    message = f"{feature.name} is {'far ' * is_far}outside its training range, {span}, in {counted(count, 'row')}."
    return Note("outside-range", message, "warning" if is_far else "info")


def _gaps(feature: Feature, counts: np.ndarray) -> float:
    own_level = 0 if math.isnan(feature.missing_code) else counts[int(feature.missing_code)]
    return float((counts[-1] + own_level) / max(counts.sum(), 1))


def _shift(feature: Feature, profile: Profile, counts: Ints, features: int) -> str:
    before, after = profile.counts[:-1].copy(), counts[:-1].copy()
    if not math.isnan(feature.missing_code):
        before[int(feature.missing_code)] = after[int(feature.missing_code)] = 0
    if not before.any() or not after.any():
        return ""
    was, now = before / before.sum(), after / after.sum()
    noise = math.sqrt(profile.design_effect * (1 / before.sum() + 1 / after.sum()))
    noise *= math.sqrt(1 + max(0, math.log(features / 10)) / 8)  # Among many features, one is always far out.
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
