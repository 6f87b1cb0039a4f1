"""The controls that choose a problem, or make one from a formula."""

from dataclasses import replace
from typing import Any

from engine.data.custom import DESIGN, RANGE, TRUTH
from engine.data.problems import PROBLEMS
from engine.messages import format_number
from tui.compute.scene import Scene
from tui.controls.control import Control, Slider
from tui.state.settings import Settings
from tui.state.source import Source, draw_rows

FORMULA_HELP = "The truth, in x or in x1, x2... To set the range too, add it: abs(x) on -2:2"


def checked(settings: Settings, **changes: Any) -> Settings:
    """Refuses a change that would leave no problem to draw rows from."""
    changed = settings.changed(**changes)
    changed.source.as_problem()
    return changed


def formula_source(typed: str, before: Source) -> Source:
    """From `FORMULA` or `FORMULA on A:B`. An earlier formula's range, rows, noise and design stay."""
    formula, _, span = typed.partition(" on ")
    source = replace(before if before.truth else Source(problem="sine"), truth=TRUTH.check(formula), points=())
    return replace(source, range=RANGE.check(span)) if span else source


def with_formula(settings: Settings, typed: str) -> Settings:
    return _with_problem(settings, formula_source(typed, settings.source))


def _with_problem(settings: Settings, source: Source) -> Settings:
    old, new = settings.source.problem and settings.source.as_problem(), source.as_problem()
    moved = settings.with_source(source, draw_rows(source, settings.seed))
    # Between problems of the same shape the knobs stay, so that the same model can be seen on each.
    if old and old.width == new.width and min(old.rows, new.rows) > 2:
        return replace(settings, source=source, pinned=None, shelved=moved.shelved)
    return moved


def formula_control(scene: Scene) -> Control:
    truth = scene.settings.source.truth
    return Control("formula", [truth], truth, truth or "none", with_formula, str, FORMULA_HELP)


def _problem(scene: Scene) -> Control:
    settings = scene.settings
    own = settings.shelved if settings.source.is_built_in else settings
    names: dict[str | None, str] = {None: "formula" if own.source.truth else "table"} if own else {}
    names |= {name: name for name in PROBLEMS}
    value = settings.source.problem if settings.source.is_built_in else None

    def parse(text: str) -> str | None:
        return next((name for name, shown in names.items() if shown == text.strip()), text)

    def put(settings: Settings, name: str | None) -> Settings:
        if name is None:
            kept = {field: getattr(settings, field) for field in ("view", "default_bag", "zoom", "focus")}
            return replace(settings.shelved or settings, shelved=None, **kept)
        return _with_problem(settings, Source(problem=name)) if name in PROBLEMS else with_formula(settings, name)

    about = "A made-up problem, whose truth is known: its name, or a formula in x. Press o for files and samples."
    return Control("problem", list(names), value, names[value], put, parse, about)


def _range(scene: Scene) -> Control:
    span = scene.settings.source.as_problem().span

    def put(settings: Settings, value: tuple[float, float]) -> Settings:
        return checked(settings, range=value)

    text = ":".join(map(format_number, span))
    return Control("range", [span], span, text, put, RANGE.check, RANGE.help, "Press Enter to type a range.")


def _design(scene: Scene) -> Control:
    design = scene.settings.source.design

    def put(settings: Settings, value: str) -> Settings:
        return checked(settings, design=value)

    return Control("design", list(DESIGN.options), design, design, put, DESIGN.check, f"{DESIGN.help}.")


def input_sliders(source: Source) -> list[Slider]:
    """For a problem whose inputs are uniform over a range."""
    is_uniform = source.problem and PROBLEMS[source.problem].correlation is None
    return [Slider(DESIGN.name, _design), Slider(RANGE.name, _range)] if is_uniform else []


PROBLEM_SLIDER = Slider("problem", _problem)
