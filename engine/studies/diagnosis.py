"""What an error curve says about where a knob stands, in one line."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from engine import knobs
from engine.knobs import Knob, Value, magnitude
from engine.messages import format_number
from engine.metrics import NEGLIGIBLE_ERROR
from engine.studies.bias_variance.decomposition import Decomposition
from engine.studies.curves import ErrorCurve
from engine.studies.learning_curve import doubling_gain

MOST = 0.6
REMEDIES = {
    **dict.fromkeys((knobs.DEGREE, knobs.RATE, knobs.STEPS), ("Lower λ, or try trees.", "Raise λ.")),
    **dict.fromkeys((knobs.LAMBDA, knobs.PENALTY), ("Raise degree.", "Lower degree.")),
    **dict.fromkeys((knobs.TREES, knobs.MAX_FEATURES, knobs.MIN_LEAF), ("Try more depth.", "Try less depth.")),
    knobs.DEPTH: ("Lower leaf size.", "Add trees or rows."),
    knobs.NEIGHBORS: ("Try another family.", "Add rows."),
    knobs.BAG: ("Loosen the members.", "Tame the members."),
}
"""For under- and overfitting that remain where a knob is at its best."""


@dataclass(frozen=True)
class Verdict:
    mood: Literal["good", "poor", "neutral"]
    headline: str
    detail: str

    def __str__(self) -> str:
        return f"{self.headline}: {self.detail}"


def excess(error: float, best: float) -> str:
    """How one error compares with a lower one: '12% above' or '3.1× '."""
    if not best > 0 or error > 1000 * best:
        return "far above"
    return f"{format_number(error / best, 2)}×" if error >= 1.95 * best else f"{error / best - 1:.0%} above"


def judge(curve: ErrorCurve, value: Value, decomposition: Decomposition | None = None) -> Verdict | None:
    """With the split along the same knob, it also notices a fault that this knob cannot mend."""
    knob, best, simplest = knobs.KNOBS.get(curve.over or ""), curve.best_index, curve.best_1se_index
    if knob is None or best is None or simplest is None or value not in curve.values:
        return None
    at, cv = curve.values.index(value), curve.errors.cv
    if np.isnan(cv[at]):
        return Verdict("poor", "Diverges", f"lower {knob.label}.") if curve.progress == 1 else None
    if knob is knobs.NOISE:
        share = min(magnitude(value) ** 2 / cv[at], 1) if cv[at] else 0
        return Verdict("neutral", "Noise", f"it makes up about {share:.0%} of the error, and no model removes it.")
    if knob is knobs.ROWS:
        return Verdict("neutral", "More rows", doubling_gain(curve, at).sentence)

    lowest, margin = float(cv[best]), float(np.nan_to_num(curve.errors.cv_se[best]))
    above = f"error is {excess(cv[at], lowest)} the best."
    if cv[at] <= lowest + max(margin, 0.005 * lowest) + NEGLIGIBLE_ERROR * curve.guessing:
        verdict = _near_best(curve, knob, at, best, simplest)
        return (verdict.mood == "good" and _beyond_the_knob(decomposition, knob, value, float(cv[at]))) or verdict
    rising = magnitude(curve.values[best]) > magnitude(value)
    turn = f"{'Raise' if rising else 'Lower'} {knob.label} to {knob.shown(curve.values[best])}."
    if knob.flexible:
        return Verdict("poor", "Underfitting" if rising == (knob.flexible > 0) else "Overfitting", f"{above} {turn}")
    if knob is knobs.PENALTY:
        return Verdict("poor", "Wrong penalty for this λ", f"{above} Turn it towards L{1 if rising else 2}.")
    return Verdict("poor", "Too much variance" if rising else "Off the best", f"{above} {turn}")


def _beyond_the_knob(decomposition: Decomposition | None, knob: Knob, value: Value, error: float) -> Verdict | None:
    if decomposition is None or value not in (values := decomposition.values or []):
        return None
    # A split that is unstable, or of fits that do far worse than this one, says little about it.
    if decomposition.unstable[at := values.index(value)] or not NEGLIGIBLE_ERROR < decomposition.total[at] < 2 * error:
        return None
    underfit, overfit = REMEDIES[knob]
    if decomposition.bias2 is not None and (share := decomposition.bias2[at] / decomposition.total[at]) > MOST:
        return Verdict("poor", "Underfitting", f"bias is {share:.0%} of the error, even near the best. {underfit}")
    if (share := min(decomposition.variance[at] / decomposition.total[at], 1)) > MOST:
        return Verdict("poor", "Overfitting", f"variance is {share:.0%} of the error, even near the best. {overfit}")
    return None


def _near_best(curve: ErrorCurve, knob: Knob, at: int, best: int, simplest: int) -> Verdict:
    cv, train = curve.errors.cv, curve.errors.train
    if cv[best] >= curve.guessing > 0:
        cause = "it fits the training rows only" if train[at] < curve.guessing / 2 else "it finds no pattern"
        return Verdict("poor", "No better than guessing", f"{cause}. Try other knobs.")
    if at == best or cv[at] <= cv[best] * 1.005:
        standing = f"no other {_noun(knob)} validates better."
    else:
        standing = f"within one standard error of the best, {knob.label} {knob.shown(curve.values[best])}."
    direction = magnitude(curve.values[simplest]) - magnitude(curve.values[at])
    if knob.flexible and simplest != at and direction * knob.flexible < 0:
        standing += " B goes simpler."
    return Verdict("good", "About right", standing)


def _noun(knob: Knob) -> str:
    return f"number of {knob.label}" if knob.label.endswith("s") else knob.label
