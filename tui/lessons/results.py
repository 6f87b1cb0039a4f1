"""The figures that a page's result may name. Each is measured on the screen as it stands."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.messages import InputError, format_number, unknown
from engine.metrics import NEGLIGIBLE_ERROR
from engine.models.registry import knob_names
from engine.params import Knob
from engine.studies.bias_variance.decomposition import bias2_text
from engine.studies.sweeps import find_knob
from tui.compute.scene import Scene
from tui.compute.sweeps import curve_along, decomposition_along, guessing, sweep_spec, value_of
from tui.lessons.lesson import Variation
from tui.lessons.plots.weights import condition_number
from tui.views.descent import descent_of
from tui.views.plots.fit import snapshot_of
from tui.views.residuals import residuals_of

ALIKE = 0.05
"""Two figures within this share of each other are about the same."""


def _error(name: str) -> Callable[[Scene], float]:
    def error(scene: Scene) -> float:
        found = float(getattr(curve_along(scene).errors, name)[0])
        return 0.0 if found < NEGLIGIBLE_ERROR * guessing(scene) else found

    return error


def _part(name: str) -> Callable[[Scene], float | None]:
    return lambda scene: getattr(decomposition_along(scene), name)


def _rho(scene: Scene) -> float | None:
    """Along an ensemble's size there is one ρ, which the Variance plot shows too."""
    knob = scene.settings.swept
    rho: float | None = decomposition_along(
        scene, sweep_spec(scene, knob) if knob is scene.model.size_knob else None
    ).rho
    return rho


def _weights(scene: Scene) -> Floats:
    if (weights := snapshot_of(scene).weights) is None:
        raise InputError("Only the linear model has weights.")
    return weights


def _descended_size(scene: Scene) -> float:
    projected, at = descent_of(scene)
    return float(np.linalg.norm(projected.descent.weights[at]))


def _percent_left(scene: Scene) -> float:
    projected, at = descent_of(scene)
    left = projected.descent.fraction_left(at)
    return math.inf if math.isnan(left) else round(100 * left, 4)


def _cv_choice(scene: Scene) -> str:
    knob = scene.settings.swept
    return knob.shown(curve_along(scene, sweep_spec(scene, knob)).best)


FIGURES: dict[str, Callable[[Scene], float | None]] = {
    "train_error": _error("train"),
    "cv_error": _error("cv"),
    "test_error": _error("test"),
    "expected_error": _part("total"),
    "bias2": _part("bias2"),
    "variance": _part("variance"),
    "noise_floor": _part("noise"),
    "rho": _rho,
    "largest_weight": lambda scene: float(np.abs(_weights(scene)).max(initial=0)),
    "weight_size": lambda scene: float(np.linalg.norm(_weights(scene))),
    "zero_weights": lambda scene: int(np.sum(_weights(scene) == 0)),
    "condition_number": condition_number,
    "log_likelihood": lambda scene: residuals_of(scene).log_likelihood,
    "sigma": lambda scene: residuals_of(scene).sigma,
    "percent_left": _percent_left,
    "descent_size": _descended_size,
}
WORDS: dict[str, Callable[[Scene], str]] = {"model": lambda scene: scene.model.describe(), "cv_choice": _cv_choice}


@dataclass(frozen=True)
class Measure:
    name: str
    """Of a figure, or of a knob for its value."""
    variation: Variation | None = None

    def __post_init__(self) -> None:
        if self.name not in (known := (*FIGURES, *WORDS, *knob_names())):
            raise unknown("figure or knob", self.name, known)

    def _varied(self, scene: Scene) -> Scene:
        return scene.varied(self.variation(scene.settings)) if self.variation else scene

    def number(self, scene: Scene) -> float:
        if (found := FIGURES[self.name](self._varied(scene))) is None:
            raise InputError(f"This model and data have no {self.name}.")
        return float(found)

    def __call__(self, scene: Scene) -> str:
        varied = self._varied(scene)
        if self.name == "bias2":
            return bias2_text(self.number(scene), decomposition_along(varied).bias2_below[0])
        if self.name in FIGURES:
            return format_number(self.number(scene))
        if self.name in WORDS:
            return WORDS[self.name](varied)
        found = varied.settings.find_param(self.name)
        if found and isinstance(knob := found[1], Knob) and knob not in varied.model.knobs():
            return knob.shown(varied.settings.value(*found))  # As with a descent that is only being watched.
        knob = find_knob(varied.model, self.name)
        return knob.shown(value_of(varied, knob))


@dataclass(frozen=True)
class Comparison:
    """Words that fit between two figures, as in "3.2 times"."""

    first: Measure
    second: Measure

    def __post_init__(self) -> None:
        for side in (self.first, self.second):
            if side.name not in FIGURES:
                raise InputError(f"Only figures can be compared, and {side.name} is not one.")

    def __call__(self, scene: Scene) -> str:
        first, second = self.first.number(scene), self.second.number(scene)
        if abs(first - second) <= ALIKE * abs(second) < math.inf:
            return "about the same as"
        if not (first >= 0 and second > 0 and math.isfinite(first + second)):
            return "above" if first > second else "below" if first < second else "not comparable with"
        if (ratio := first / second) < 1:
            return "under 1% of" if ratio < 0.01 else f"{ratio:.0%} of"
        if ratio < 1.95:
            return f"{ratio - 1:.0%} above"
        return "over 1,000 times" if ratio > 1000 else f"{format_number(ratio, 2)} times"
