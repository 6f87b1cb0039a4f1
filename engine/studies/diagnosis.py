"""What a study's result says about the model, in one line."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from engine.data.problems import NOISE, ROWS
from engine.messages import counted, format_number
from engine.metrics import NEGLIGIBLE_ERROR, RMSE
from engine.models.linear.descent_path import ProjectedDescent
from engine.models.linear.regularization_path import PenaltySummary
from engine.params import Knob, Value, magnitude
from engine.studies.bias_variance.decomposition import Decomposition, bias2_text
from engine.studies.curves import ErrorCurve
from engine.studies.inspection.influence import Influence
from engine.studies.inspection.residuals import Residuals
from engine.studies.learning_curve import Gain, doubling_gain

MOST = 0.6
STEERED = 2
CARRIED = 0.75
FEWEST_FOLDS = 4
NEAR, SLIGHT = 1.05, 1.5
"""An expected error within these multiples of the best is about right, or only a little off."""


@dataclass(frozen=True)
class Verdict:
    mood: Literal["good", "poor", "neutral"]
    headline: str
    detail: str
    has_simpler: bool = False
    """Whether a simpler value of the knob is about as good."""

    def __str__(self) -> str:
        return f"{self.headline}: {self.detail}"


def excess(error: float, best: float) -> str:
    """How one error compares with a lower one: '12% above' or '3.1× '."""
    if not best > 0 or error > 1000 * best:
        return "far above"
    return f"{format_number(error / best, 2)}×" if error >= 1.95 * best else f"{error / best - 1:.0%} above"


def diagnose_curve(curve: ErrorCurve, value: Value, decomposition: Decomposition | None = None) -> Verdict | None:
    """With the split along the same knob, it also notices a fault that this knob cannot mend."""
    knob, best, simplest = curve.knob, curve.best_index, curve.best_1se_index
    if knob is None or best is None or simplest is None:
        return None
    if value not in curve.values:
        detail = f"each fit finds its own {knob.label}. Of fixed values, {knob.shown(curve.best)} validates best."
        return Verdict("neutral", "Automatic", detail) if value is None else None
    at, cv = curve.values.index(value), curve.errors.cv
    if np.isnan(cv[at]):
        return Verdict("poor", "Diverges", f"lower {knob.label}.") if curve.progress == 1 else None
    if knob is NOISE:
        share = min(magnitude(value) ** 2 / cv[at], 1) if cv[at] else 0
        return Verdict("neutral", "Noise", f"it makes up about {share:.0%} of the error, and no model removes it.")
    if knob is ROWS:
        return Verdict("neutral", "More rows", doubling_gain(curve, at).shown(curve.in_units().metric).sentence)

    if fold := _overruling_fold(curve, at, best):
        return fold
    lowest, margin = float(cv[best]), float(np.nan_to_num(curve.errors.cv_se[best]))
    shown = curve.in_units().errors.cv
    above = f"error is {excess(shown[at], shown[best])} the best."
    if cv[at] <= lowest + max(margin, 0.005 * lowest) + NEGLIGIBLE_ERROR * curve.guessing:
        verdict = _near_best(curve, knob, at, best, simplest)
        return (verdict.mood == "good" and _beyond_the_knob(decomposition, knob, value, float(cv[at]))) or verdict
    rising = magnitude(curve.values[best]) > magnitude(value)
    turn = f"{'Raise' if rising else 'Lower'} {knob.label} to {knob.shown(curve.values[best])}."
    if knob.flexible:
        return Verdict("poor", "Underfitting" if rising == (knob.flexible > 0) else "Overfitting", f"{above} {turn}")
    if knob.ends:
        beside = f" for this {knob.idle_without.label}" if knob.idle_without else ""
        return Verdict("poor", f"Wrong {knob.label}{beside}", f"{above} Turn it towards {knob.ends[rising]}.")
    return Verdict("poor", "Too much variance" if rising else "Off the best", f"{above} {turn}")


def diagnose_expected(split: Decomposition, value: Value, curve: ErrorCurve | None, guessing: float) -> Verdict | None:
    """Where the truth is known. The curve only shows whether cross-validation would have led elsewhere."""
    knob, values, best = split.knob, split.values or [], split.best_index
    if knob is None or best is None or value not in values:
        return None
    at, total = values.index(value), split.total
    if np.isnan(total[at]):
        return Verdict("poor", "Diverges", f"lower {knob.label}.") if split.progress == 1 else None
    if knob is NOISE:
        share = split.noise[at] / total[at] if total[at] else 0
        return Verdict("neutral", "Noise", f"it makes up {share:.0%} of the error, and no model removes it.")

    def is_near(index: int) -> bool:
        return bool(total[index] <= NEAR * total[best] + NEGLIGIBLE_ERROR * guessing)

    dissent = ""
    if curve and curve.values == values and curve.best_index is not None and not is_near(curve.best_index):
        dissent = f" CV picks {knob.shown(curve.best)}."
    if is_near(at):
        if total[at] > NEAR * guessing:
            return Verdict("poor", "No better than guessing", f"no {_noun(knob)} helps. Try other knobs.")
        standing = "the lowest expected error" if at == best else "within 5% of the lowest expected error"
        verdict = _beyond_the_knob(split, knob, value, float(total[at]))
        return verdict or Verdict("good", "About right", f"{standing} along {knob.label}.{dissent}")
    turn = "Raise" if magnitude(values[best]) > magnitude(value) else "Lower"
    detail = f"expected error {excess(total[at], total[best])} ★. {turn} {knob.label} to {knob.shown(split.best)}."
    # What the advice would remove names the fault. Past the point of interpolation, the knob's direction would not.
    is_variance = not split.variance[at] - split.variance[best] < (total[at] - total[best]) / 2
    fault = f"wrong {knob.label}" if knob.ends else "overfitting" if is_variance else "underfitting"
    if not knob.flexible and not knob.ends:
        fault = "too much variance" if is_variance else "too much bias"
    is_slight = total[at] < SLIGHT * total[best]
    return Verdict("neutral" if is_slight else "poor", fault[0].upper() + fault[1:], detail + dissent)


def diagnose_other_knob(swept: Decomposition, other: Decomposition) -> Verdict | None:
    """Where another knob would do far more good than the swept one, which is at 0 in that other sweep."""
    if swept.knob is None or other.knob is None or swept.best_index is None or other.best_index is None:
        return None
    here, there = swept.total[swept.best_index], other.total[other.best_index]
    if not SLIGHT * there < here:
        return None
    detail = f"no {swept.knob.label} gets the error under {format_number(here, 2)}."
    advice = f"Set {swept.knob.label} to 0 and {other.knob.label} to {other.knob.shown(other.best)}."
    return Verdict("poor", f"Wrong {other.knob.label}", f"{detail} {advice}")


def _overruling_fold(curve: ErrorCurve, at: int, best: int) -> Verdict | None:
    """Where one fold carries the error, and the others would judge this value otherwise, the curve is no guide."""
    parts = curve.errors.parts
    if curve.progress < 1 or len(parts) < FEWEST_FOLDS or not np.isfinite(parts[:, [at, best]]).all():
        return None
    worst, totals = int(parts[:, at].argmax()), parts.sum(axis=0)
    if not parts[worst, at] > CARRIED * totals[at] > NEGLIGIBLE_ERROR * curve.guessing:
        return None
    others = np.delete(parts, worst, axis=0).mean(axis=0)
    if parts[worst, best] <= CARRIED * totals[best] and others[at] > 1.1 * others[best]:
        return None
    unit = "row" if curve.leaves_one_out else "fold"
    rest = others[at] ** (0.5 if curve.in_units().metric is RMSE else 1)
    share = min(parts[worst, at] / totals[at], 0.99)
    detail = f"{share:.0%} of it, and the rest give {format_number(float(rest))}. See the worst rows."
    return Verdict("neutral", f"One {unit} carries the error", detail)


def _beyond_the_knob(decomposition: Decomposition | None, knob: Knob, value: Value, error: float) -> Verdict | None:
    if decomposition is None or value not in (values := decomposition.values or []):
        return None
    # A split that is unstable, or of fits that do far worse than this one, says little about it.
    if decomposition.unstable[at := values.index(value)] or not NEGLIGIBLE_ERROR < decomposition.total[at] < 2 * error:
        return None
    underfit, overfit = knob.remedies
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
    return Verdict("good", "About right", standing, has_simpler=direction * knob.flexible < 0)


def _noun(knob: Knob) -> str:
    return f"number of {knob.label}" if knob.label.endswith("s") else knob.label


def diagnose_doubling(decomposition: Decomposition) -> Verdict:
    """From a problem's expected error at some number of rows, and at twice that."""
    now, then = decomposition.total
    sentence = Gain(max(0.0, float(1 - then / now)) if 0 < now < np.inf else None).sentence
    if decomposition.unstable[0]:  # A share of such an error would be read as a share of this sample's.
        change = f"from {format_number(now, 2)} to {format_number(then, 2)}"
        sentence = f"twice as many would take the expected error {change}."
    return Verdict("neutral", "More rows", sentence)


def diagnose_decomposition(decomposition: Decomposition) -> Verdict:
    parts = {name: float(values[0]) for name, values in decomposition.parts.items()}
    shown, bias = {name: format_number(value) for name, value in parts.items()}, next(iter(parts))
    shown[bias] = bias2_text(parts[bias], decomposition.bias2_below[0])
    added = " + ".join(f"{name} {text}" for name, text in shown.items())
    largest = max(parts, key=lambda name: np.nan_to_num(parts[name]))
    return Verdict("neutral", f"Mostly {largest}", f"{added} = {format_number(decomposition.total)}")


def diagnose_averaging(by_size: Decomposition, members: Value) -> Verdict:
    if not by_size.member_variance > 0 or by_size.unstable[0]:
        cause = "wild members make σ² and ρ rough. Raise λ, or try the forest" if by_size.unstable[0] else "none vary"
        return Verdict("neutral", "Averaging", f"{cause}.")
    left = by_size.variance[(by_size.values or []).index(members)] / by_size.member_variance
    subject = f"{magnitude(members):,.0f} member{'s leave' if members != 1 else ' leaves'}"
    detail = f"{subject} {left:.0%} of one's variance; the floor, ρ, is {by_size.rho:.0%}."
    return Verdict("neutral", "Averaging", detail)


def diagnose_boosting(boosted: Decomposition, bagged: Decomposition, trees: int) -> Verdict:
    """From both along the same numbers of trees, starting with one."""
    if trees == 1:
        return Verdict("neutral", "One tree", "boosting adds a share of it to a constant, so bias starts high.")
    at = (boosted.values or []).index(trees)

    def change(decomposition: Decomposition, part: int) -> str:
        name, values = list(decomposition.parts.items())[part]
        if not 0 < values[0] < np.inf:
            return f"has no {name} to cut"
        ratio = max(values[at] / values[0], 0)
        return f"{'raises' if ratio > 1 else 'cuts'} {name} {abs(ratio - 1):.0%}"

    detail = f"boosting {change(boosted, 0)}; bagging {change(bagged, 1)}."
    return Verdict("neutral", f"From 1 tree to {trees:,}", detail)


def diagnose_blend(error: float, member_errors: list[float]) -> Verdict:
    blend, best = format_number(error), format_number(min(member_errors))
    return Verdict("neutral", "Blend", f"its error is {blend}, and its best member's {best}.")


def diagnose_penalty(summary: PenaltySummary) -> Verdict:
    if not summary.model.lam:
        return Verdict("neutral", "No penalty", "raise λ to shrink the weights.")
    weights = counted(len(summary.coefficients), "weight")
    freedom = f"effective degrees of freedom: {format_number(summary.degrees_of_freedom)}"
    if summary.model.l1_ratio:
        return Verdict("neutral", "L1 selects", f"{summary.zeros} of {weights} are zero; {freedom}.")
    return Verdict("neutral", "L2 shrinks", f"{weights} stay in use; {freedom}.")


def diagnose_descent(projected: ProjectedDescent, index: int) -> Verdict:
    descent = projected.descent
    if descent.diverged:
        remedy = f"Keep the rate below {format_number(descent.limit)}."
        return Verdict("poor", "Diverging", f"each step overshoots further. {remedy}")
    if (left := descent.fraction_left(index)) < 1e-6:
        return Verdict("good", "Converged", "descent has reached the direct solution.")
    progress = f"{format_number(100 * left, 2)}% of the way down is left at step {descent.steps[index]:,}"
    if descent.rate < descent.limit / 20:
        return Verdict("poor", "Crawling", f"{progress}. Raise the rate.")
    where = ", in flatter directions" if projected.is_mostly_outside(index) else ""
    return Verdict("neutral", "Converging", f"{progress}{where}.")


def diagnose_influence(found: Influence | None) -> Verdict | None:
    if found is None or not found.rise > STEERED:
        return None
    rise = f"makes the rest's error {format_number(found.rise, 2)}× as large"
    return Verdict("poor", "High leverage", f"row {found.row}, far out in {found.feature}, {rise}.")


def diagnose_residuals(seen: Residuals) -> Verdict:
    if seen.is_exact:
        return Verdict("neutral", "No residuals", "the fit passes through every row, so σ says nothing.")
    if seen.two_valued:
        return Verdict("neutral", "Not Gaussian", "the target has only two values. Judge it by 0-1 loss.")
    worst = f"Row {seen.worst_rows[0]:d} is worst."
    # Each threshold is about three standard errors from what Gaussian noise would give.
    if seen.beyond_three > 0.0027 + max(3 * np.sqrt(0.0027 / seen.rows) + 1 / seen.rows, 0.005):
        return Verdict("poor", "Heavy tails", f"{seen.beyond_three:.1%} of rows are beyond 3σ, not 0.3%. {worst}")
    if abs(seen.skew) > max(3 * np.sqrt(6 / seen.rows), 0.3):
        side = "low" if seen.skew > 0 else "high"
        return Verdict("poor", "Skewed", f"the large misses are mostly too {side}. {worst}")
    return Verdict("good", "No skew or heavy tails", f"σ is {format_number(seen.sigma)}. {worst}")
