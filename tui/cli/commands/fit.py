"""`regtui fit`: one model's weights, errors and plot."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from engine.data.dataset import Data
from engine.data.loading import find_name
from engine.messages import InputError, format_number
from engine.metrics import MSE, guessing_summary
from engine.studies.evaluation import FitReport, fit_report
from engine.studies.inspection.held_out import held_out, permutation_importances
from engine.studies.inspection.intervals import CALIBRATION_ROWS
from engine.studies.results import final
from engine.studies.tuning.estimate import promised_rows
from tui.cli.console import progress_bar
from tui.cli.output import Printer, print_json
from tui.cli.studying import check_export, export, idle_flag_notes, prepare
from tui.compute.scene import Scene
from tui.flags.options import Given
from tui.flags.parsing import refuse_any
from tui.naming import error_rows, scheme_name
from tui.state.settings import Settings

LISTED_ROWS = 30


def run(given: Given) -> None:
    if given.get("json") or given.get("code"):
        refuse_any(given, {"x"}, "the plot, which --json and --code do not print")
    check_export(given)
    settings, data = prepare(given)
    if settings.x is not None:
        find_name(settings.x, [feature.name for feature in data.features], "feature")
    with progress_bar("Fitting", given):
        report = fit_report(settings.model, data, *settings.validation)
    report = report.noting(*idle_flag_notes(given, settings.model))
    export(given, settings, data, settings.model, report.predictor, report.held_out)
    if given.get("json"):
        print_json(report.to_json())
        return
    printer = Printer(given)
    if not given.get("code"):
        _print(given, printer, settings, data, report)
    printer.notes(report.notes)


def _print(given: Given, printer: Printer, settings: Settings, data: Data, report: FitReport) -> None:
    from tui.views.plots.fit import fit_chart

    printer.heading(data, report.notes, f"Model: {settings.model.describe()}")
    if unseen := report.errors.get("cv"):
        printer.say(f"On {promised_rows(data)}: {unseen.sentence(guessing_summary(data))}.", "bold")
        printer.say()
    _print_errors(printer, report, settings, data)
    if report.coefficients is not None:
        header = ("term", "weight", "std error") if report.std_errors else ("term", "weight")
        weights = [("intercept", report.intercept or 0.0)] if "no-intercept" not in given else []
        weights += _leading_weights(report)
        rows = [_weight_row(term, weight, report.std_errors) for term, weight in weights]
        printer.table(header, _with_rest(rows, len(report.coefficients) - LISTED_ROWS))
    elif unseen and len(data.features) > 1:
        with progress_bar("Shuffling each column", given):
            found = final(permutation_importances(settings.model, data, settings.cv, MSE, settings.seed))
        ranked = np.argsort(-found.rises, kind="stable")[:LISTED_ROWS].tolist()
        rows = [(found.names[at], format_number(found.rises[at]), format_number(found.se[at], 2)) for at in ranked]
        printer.table(
            ("feature", "importance (MSE rise if shuffled)", "± SE"), _with_rest(rows, len(found.names) - LISTED_ROWS)
        )
    with suppress(InputError):  # The numbers stand even where there are too few rows for a plot.
        scene = Scene(settings, data=data)
        if report.held_out:
            asked = settings.model, scene.data, settings.cv, settings.seed, CALIBRATION_ROWS
            scene.remember(report.held_out.some(CALIBRATION_ROWS), held_out, *asked)
        printer.plot(fit_chart(scene))


def _weight_row(term: str, weight: float, std_errors: dict[str, float] | None) -> Sequence[str]:
    row = term, f"{weight:.8g}"
    return (*row, format_number(std_errors.get(term), 4)) if std_errors else row


def _leading_weights(report: FitReport) -> list[tuple[str, float]]:
    """In their own order, unless there are too many: then those with the largest effect come first."""
    weights, named = report.predictor.weights(), list((report.coefficients or {}).items())
    if weights is None or len(named) <= LISTED_ROWS:
        return named
    sizes = dict(zip(weights.terms, np.abs(weights.penalised), strict=True))
    return sorted(named, key=lambda pair: -sizes.get(pair[0], 0))[:LISTED_ROWS]


def _with_rest(rows: Sequence[Sequence[str]], more: int) -> Sequence[Sequence[str]]:
    return [*rows, [f"and {more:,} smaller"]] if more > 0 else rows


def _print_errors(printer: Printer, report: FitReport, settings: Settings, data: Data) -> None:
    """Those on unseen rows come first."""
    kind = {"shuffled": "", "grouped": ", grouped", "forward": ", forward in time"}[report.validation]
    names = {
        "cv": f"CV ({scheme_name(settings.cv, data.rows)}{kind})",
        "test": "test",
        "forward": "forward in time",
        "shuffled": "with --shuffle",
        "oob": "out-of-bag",
        "train": "training",
    }
    errors = {name: report.errors[key] for key, name in names.items() if key in report.errors}
    printer.table(*error_rows(errors, bool(data.classes)))
    facts = {"CV MSE's standard error": report.cv_se, "CV R²": report.cv_r2}
    if data.classes:
        facts[f"base rate of {data.classes[1]}"] = report.base_rate
    elif not settings.model.memorises:
        facts |= {"σ of the training residuals": report.sigma, "log-likelihood": report.log_likelihood}
    printer.table(("", ""), [(name, format_number(at, 5)) for name, at in facts.items() if at is not None], left=(0, 1))
