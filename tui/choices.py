"""Sliders that choose among named things, rather than along a knob."""

from dataclasses import replace
from typing import Any

from engine import limits
from engine.data.folds import DEFAULT_FOLDS, Scheme, check_scheme
from engine.data.problems import PROBLEMS, problem
from engine.features.design import BASES
from engine.messages import unknown
from engine.metrics import Loss
from tui.compute.scene import Scene, optional
from tui.controls.control import Control, setter
from tui.naming import scheme_name
from tui.state.settings import Settings
from tui.state.source import Source

_FIXED: dict[str, tuple[str, dict[Any, str], str]] = {
    "basis": ("basis", {name: name for name in BASES}, "Powers, bumps or splines; degree says how many."),
    "loss": ("loss", {loss: loss.value for loss in Loss}, "0-1 counts wrong decisions, for a two-valued target."),
    "independent": ("data", {False: "resample", True: "fresh"}, "What each bagged member is fitted to."),
    "blend": ("blend", {False: "off", True: "all 3"}, "Average the linear model, the forest and the neighbours."),
}


def choice(scene: Scene, key: str) -> Control:
    if key == "problem":
        return _problem(scene.settings)
    if key == "cv":
        return _validation(scene)
    return _among(key, getattr(scene.settings, key), *_FIXED[key])


def _among(key: str, value: Any, label: str, names: dict[Any, str], about: str) -> Control:
    def parse(text: str) -> Any:
        for option, name in names.items():
            if name == text.strip():
                return option
        raise unknown(label, text, names.values())

    return Control(key, label, list(names), value, names[value], setter(key), parse, about)


def _validation(scene: Scene) -> Control:
    data, cv = optional(lambda: scene.data), scene.settings.cv
    rows, value = data.rows if data else limits.ROWS, None if cv == DEFAULT_FOLDS else cv
    usual: list[Scheme] = [0.2, 2, 3, None, 10, 20, "loo"]
    schemes = [scheme for scheme in usual if not isinstance(scheme, int) or scheme < rows]
    names = {scheme: scheme_name(scheme, rows) for scheme in (*schemes, value)}
    about = "A number of folds, a holdout fraction such as 0.2, or loo to leave one row out at a time."
    return replace(_among("cv", value, "validation", names, about), parse=check_scheme)


def _problem(settings: Settings) -> Control:
    table = settings.source.table or (settings.shelved.source.table if settings.shelved else None)
    names: dict[str | None, str] = {None: "table"} if table else {}
    names |= {name: name for name in PROBLEMS}
    about = "A made-up problem, whose truth is known. Press o for files and samples."
    return replace(_among("problem", settings.source.problem, "problem", names, about), put=_with_problem)


def _with_problem(settings: Settings, name: str | None) -> Settings:
    if name is None:
        return replace(
            settings.shelved or settings, view=settings.view, zoom=settings.zoom, focus=settings.focus, shelved=None
        )
    old, new = PROBLEMS.get(settings.source.problem or ""), PROBLEMS[name]
    # Between problems of the same shape the knobs stay, so that the same model can be seen on each.
    if old and old.width == new.width and min(old.rows, new.rows) > 2:
        return replace(settings, source=Source(problem=name), pinned=None)
    return settings.with_source(Source(problem=name), problem(name))
