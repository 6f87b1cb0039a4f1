"""`regtui fit`: one model's weights, errors and plot."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from engine.data.dataset import Data
from engine.data.loading import find_name
from engine.messages import InputError, format_number
from engine.studies.evaluation import FitReport, fit_report
from tui.cli.console import progress_bar
from tui.cli.output import Printer, print_json
from tui.cli.studying import check_export, export, idle_flag_notes, prepare
from tui.compute.scene import Scene
from tui.flags.options import Given
from tui.flags.parsing import refuse_any
from tui.naming import scheme_name
from tui.state.settings import Settings

LISTED_ROWS = 60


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
    export(given, settings, data, settings.model, report.predictor)
    if given.get("json"):
        print_json(report.to_json())
        return
    printer = Printer(given)
    if not given.get("code"):
        _print(given, printer, settings, data, report)
    printer.notes(report.notes)


def _print(given: Given, printer: Printer, settings: Settings, data: Data, report: FitReport) -> None:
    from tui.views.plots.fit import fit_chart

    printer.heading(data, f"Model: {settings.model.describe()}")
    if report.coefficients is not None:
        header = ("term", "weight", "std error") if report.std_errors else ("term", "weight")
        weights = [("intercept", report.intercept or 0.0)] if "no-intercept" not in given else []
        weights += report.coefficients.items()
        printer.table(header, _first([_weight_row(term, weight, report.std_errors) for term, weight in weights]))
    elif report.importances is not None:
        ranked = sorted(report.importances.items(), key=lambda item: -item[1])
        printer.table(("feature", "importance"), _first([(name, f"{share:.3f}") for name, share in ranked]))
    printer.table(("", ""), _errors(report, scheme_name(settings.cv, data.rows)), left=(0, 1))
    with suppress(InputError):  # The numbers stand even where there are too few rows for a plot.
        printer.plot(fit_chart(Scene(settings, data=data)))


def _weight_row(term: str, weight: float, std_errors: dict[str, float] | None) -> Sequence[str]:
    row = term, f"{weight:.8g}"
    return (*row, format_number(std_errors.get(term), 4)) if std_errors else row


def _first(rows: Sequence[Sequence[str]]) -> Sequence[Sequence[str]]:
    if len(rows) <= LISTED_ROWS:
        return rows
    return [*rows[:LISTED_ROWS], [f"and {len(rows) - LISTED_ROWS:,} more in --json"]]


def _errors(report: FitReport, scheme: str) -> Iterator[tuple[str, str]]:
    validated = f"CV MSE ({scheme})"
    figures = {
        "training MSE": report.train_mse,
        validated: report.cv_mse,
        "CV R²": report.cv_r2,
        "MSE forward in time": report.forward_mse,
        "test MSE": report.test_mse,
        "out-of-bag MSE": report.oob_mse,
        "training error rate": report.train_error_rate,
        "CV error rate": report.cv_error_rate,
        "test error rate": report.test_error_rate,
        "σ": report.sigma,
        "log-likelihood": report.log_likelihood,
    }
    for name, value in figures.items():
        if value is not None:
            spread = f" ± {format_number(report.cv_se, 2)}" if name == validated and report.cv_se is not None else ""
            yield name, format_number(value, 5) + spread
