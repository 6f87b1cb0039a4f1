"""`regtui report`: one HTML page that needs no network, and holds no table of rows."""

import shlex
from importlib import resources
from importlib.metadata import version
from pathlib import Path
from typing import Any

import click
from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from engine.data.dataset import Data
from engine.data.loading import describe
from engine.files import check_writable, write_atomically
from engine.messages import InputError, distinct, warnings_in
from engine.metrics import MSE, guessing_summary, prepared
from engine.models.base import Model
from engine.studies.audit.checks import as_audited
from engine.studies.bias_variance.decomposition import decomposition_study
from engine.studies.evaluation import fit_report
from engine.studies.explanation import NOT_CAUSES, explanation_study
from engine.studies.results import final
from engine.studies.tuning.estimate import promised_rows
from engine.studies.tuning.results import Tuning
from tui.cli.console import progress_bar
from tui.cli.output import Printer
from tui.cli.studying import given_or_tuned, prepare
from tui.figures.charts import Figure
from tui.flags.options import TYPED, Given
from tui.naming import FOLDS, candidate_table, data_name, error_rows
from tui.render.cells.text import printable
from tui.render.plots import to_svg
from tui.state.settings import Settings
from tui.state.source import Source
from tui.views.plots import classes, effects
from tui.views.plots.curves import decomposition_bars
from tui.views.plots.fit import actual_chart

FIGURE_SIZE = 4.6, 3.3
"""In inches. Small, so that its text stays legible on a phone."""
SPLIT_ROWS, SPLIT_REPEATS = 5_000, 2
SHOWN_EFFECTS = 6


def run(given: Given) -> None:
    if not (path := given.get("output", "")).lower().endswith((".html", ".htm")):
        raise InputError("Say where the report should go, as in -o report.html.")
    check_writable(path, inputs := Source(path=given.get("path"), test=given.get("test")).files)
    settings, data = prepare(given)
    data = prepared(data, settings.metric)
    model, tuning = given_or_tuned(given, settings, data)
    with progress_bar("Writing the report", given):
        content = _content(settings, data, model, tuning)
        page = _template().render(
            content,
            verdict=tuning.plain_verdict if tuning else "",
            candidates=tuning and candidate_table(tuning),
            warnings=warnings_in(notes := distinct((*content["notes"], *(tuning.notes if tuning else ())))),
            command=" ".join(map(_passed_on, click.get_current_context().meta[TYPED])),
        )
    write_atomically(path, lambda file: file.writelines([page.encode(errors="backslashreplace")]), inputs)
    printer = Printer(given)
    printer.aside(f"Saved {path}.")
    printer.notes(warnings_in(notes))


def _passed_on(word: str) -> str:
    """A word of the command, with no more of a path than is needed to run it again: a home folder names its owner."""
    for folder, start in ((Path.cwd(), "./"), (Path.home(), "~/")):
        if folder.name and Path(word).is_relative_to(folder):
            return start + shlex.quote(str(Path(word).relative_to(folder)))
    return shlex.quote(word)


def _template() -> Any:
    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters["svg"] = _svg
    return environment.from_string(resources.files(__package__).joinpath("report.html").read_text("utf-8"))


def _svg(figure: Figure) -> Markup:
    return Markup(to_svg(figure, *FIGURE_SIZE))


def _content(settings: Settings, data: Data, model: Model, tuning: Tuning | None) -> dict[str, Any]:
    report = fit_report(model, data, *settings.validation, tuning.held_out if tuning else None)
    if (seen := report.held_out) is None:
        raise InputError("There are too few rows to validate, so there is nothing to report.")
    found = final(explanation_study(model, data, settings.cv, settings.seed, report.predictor, seen, bool(tuning)))
    names = {"cv": "held-out rows", "test": "test rows", "forward": "forward in time", "train": "training rows"}
    errors = {name: report.errors[key] for key, name in names.items() if key in report.errors}
    if data.classes:
        plots = [classes.roc_chart(data, seen, 0.5), classes.calibration_chart(data, seen)]
    else:
        plots = [actual_chart(data, seen, "held-out rows")]
    return {
        "data": data,
        "summary": data_name(data),
        "model": model.describe(),
        "found": found,
        "promised_rows": promised_rows(data),
        "folds": FOLDS[data.validation],
        "notes": report.notes,
        "columns": _columns(settings.source, data),
        "errors": error_rows(errors | {"always guessing the mean": guessing_summary(data)}, bool(data.classes)),
        "error_plots": plots,
        "confusion": classes.confusion_sheet(data, seen, 0.5).table() if data.classes else None,
        "drivers": effects.driver_rows(found),
        "driver_plots": [
            effects.importance_bars(found),
            *(effects.effect_figure(found, driver) for driver in found.leading[: SHOWN_EFFECTS - 1]),
        ],
        "split": _split(settings, data, model.rough() if tuning else model),
        "words": {"not_causes": NOT_CAUSES, "no_drivers": effects.NO_DRIVERS, "no_spots": effects.NO_WEAK_SPOTS},
        "version": version("regtui"),
    }


def _columns(source: Source, data: Data) -> tuple[list[str], list[list[str]]] | None:
    """Without examples of their cells, which could name people."""
    if source.table is None:
        return None
    reports = as_audited(describe(source.table, source.effective_selection), data)
    rows = [[c.name, c.kind, f"{c.role}: {c.reason}" if c.reason else c.role, f"{c.missing:,}"] for c in reports]
    return ["column", "kind", "use", "missing"], rows


def _split(settings: Settings, data: Data, model: Model) -> tuple[Any, Figure] | None:
    repeats = None if data.problem else SPLIT_REPEATS
    try:
        parts = final(decomposition_study(model, data.some(SPLIT_ROWS), None, None, repeats, None, MSE, settings.seed))
    except InputError:
        return None
    return parts, decomposition_bars(parts, float(data.y.var()))
