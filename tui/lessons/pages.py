"""Lessons: pages of `pages.toml`, each a screen, a few sentences, and a claim that is measured live."""

import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.messages import InputError, format_number, unknown
from engine.metrics import metric_named
from engine.studies.sweeps import find_knob
from tui.compute.scene import Scene, optional
from tui.compute.sweeps import curve_along, decomposition_along, sweep_spec
from tui.state.settings import Settings
from tui.views.descent import descent_of
from tui.views.plots.fit import snapshot_of
from tui.views.registry import VIEWS
from tui.views.residuals import residuals_of


@dataclass(frozen=True)
class Measure:
    """A figure of the page's screen, with some of its settings changed; or a number that theory gives."""

    label: str
    figure: str | float
    changes: Mapping[str, Any]

    def on(self, scene: Scene) -> float:
        found = FIGURES[self.figure](scene.varied(**self.changes)) if isinstance(self.figure, str) else self.figure
        if found is None:
            raise InputError(f"This model and data have no {self.figure}.")
        return float(found)


@dataclass(frozen=True)
class Page:
    screen: Mapping[str, Any]
    text: str
    press: str
    claim: str
    left: Measure
    relation: str
    right: Measure
    times: float = 1.0
    """What the right side is multiplied by."""
    within: float = 0.1
    """For "≈", as a share of the right side."""
    spotlight: int = 0
    """The plot to show on a screen with room for only one."""

    def holds(self, left: float, right: float) -> bool:
        right *= self.times
        return {"<": left < right, ">": left > right, "≈": abs(left - right) <= self.within * abs(right)}[self.relation]


@dataclass(frozen=True)
class Lesson:
    title: str
    pages: tuple[Page, ...]


@dataclass(frozen=True)
class Card:
    """A page as it is shown."""

    title: str
    page: str
    text: str
    press: str
    claim: str
    evidence: str
    holds: bool | None
    now: str


def _error(name: str) -> Callable[[Scene], float]:
    return lambda scene: getattr(curve_along(scene).errors, name)[0]


def _part(name: str) -> Callable[[Scene], float]:
    return lambda scene: getattr(decomposition_along(scene), name)


def _test_error_of_chosen_lambda(scene: Scene) -> float:
    curve = curve_along(scene, sweep_spec(scene, find_knob(scene.model, "lambda")))
    return float(curve.errors.test[curve.best_index or 0])


def _weights(scene: Scene) -> Floats:
    if (weights := snapshot_of(scene).weights) is None:
        raise InputError("Only the linear model has weights.")
    return weights


def _descended_size(scene: Scene) -> float:
    projected, at = descent_of(scene)
    return float(np.linalg.norm(projected.descent.weights[at]))


def _fraction_left(scene: Scene) -> float:
    projected, at = descent_of(scene)
    return projected.descent.fraction_left(at)


FIGURES: dict[str, Callable[[Scene], float]] = {
    "training error": _error("train"),
    "test error": _error("test"),
    "bias²": _part("bias2"),
    "variance": _part("variance"),
    "noise": _part("noise"),
    "expected error": _part("total"),
    "ρ": _part("rho"),
    "largest weight": lambda scene: np.abs(_weights(scene)).max(initial=0),
    "size of weights": lambda scene: float(np.linalg.norm(_weights(scene))),
    "zero weights": lambda scene: np.sum(_weights(scene) == 0),
    "log-likelihood": lambda scene: residuals_of(scene).log_likelihood,
    "σ": lambda scene: residuals_of(scene).sigma,
    "test error of the chosen λ": _test_error_of_chosen_lambda,
    "share left": _fraction_left,
    "size by descent": _descended_size,
}


@cache
def all_lessons() -> dict[str, Lesson]:
    def settings(entry: Mapping[str, Any]) -> dict[str, Any]:
        return dict(("metric", metric_named(v)) if k == "loss" else (k, v) for k, v in entry.items())

    def measure(label: str, figure: str | float, **changes: Any) -> Measure:
        return Measure(label, figure, settings(changes))

    def page(
        shared: Mapping[str, Any], screen: Mapping[str, Any], left: Any, right: Any, text: str, **rest: Any
    ) -> Page:
        return Page(
            settings({**shared, **screen}), " ".join(text.split()), left=measure(**left), right=measure(**right), **rest
        )

    content = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {
        name: Lesson(entry["title"], tuple(page(entry["screen"], **each) for each in entry["pages"]))
        for name, entry in content.items()
    }


def page_of(settings: Settings) -> Page:
    return all_lessons()[settings.lesson or ""].pages[settings.page]


def opened(name: str, page: int = 0, seed: int | None = None) -> Settings:
    """On the lesson's own sample, unless a seed is given."""
    if name not in all_lessons():
        raise unknown("lesson", name, all_lessons())
    if page >= len(pages := all_lessons()[name].pages):
        raise InputError(f"The lesson {name} ends at page {len(pages)}.")
    screen = {**pages[page].screen, **({} if seed is None else {"seed": seed})}
    settings = Settings(lesson=name, page=page, focus=screen.get("over", "degree")).changed(**screen)
    return VIEWS[settings.view].opened(settings)


def turned_page(settings: Settings, step: int) -> Settings:
    """Past a lesson's last page comes the next lesson."""
    every = [(name, page) for name, lesson in all_lessons().items() for page in range(len(lesson.pages))]
    at = every.index((settings.lesson or "", settings.page)) + step
    if not 0 <= at < len(every):
        return settings
    name, page = every[at]
    return opened(name, page, settings.seed if name == settings.lesson else None)


def card_for(scene: Scene) -> Card:
    """The claim is about the page's own screen, on the current sample. `now` follows the knobs."""
    settings = scene.settings
    lesson, page = all_lessons()[settings.lesson or ""], page_of(settings)
    as_set = scene.varied(opened(settings.lesson or "", settings.page, settings.seed))
    left, right = (optional(lambda side=side: side.on(as_set)) for side in (page.left, page.right))  # type: ignore[misc]
    is_final = left is not None and right is not None and not scene.is_waiting
    now = optional(lambda: Measure("", page.left.figure, {}).on(scene))
    return Card(
        lesson.title,
        f"{settings.page + 1}/{len(lesson.pages)}",
        page.text,
        page.press,
        page.claim,
        f"{format_number(left)} ({page.left.label}) against {format_number(right)} ({page.right.label}):",
        page.holds(left or 0, right or 0) if is_final else None,
        "" if now is None else f"Now: {page.left.figure} {format_number(now)}.",
    )
