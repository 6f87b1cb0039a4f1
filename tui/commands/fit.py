"""`regtui fit`: one model's weights, errors and plot."""

from collections.abc import Iterator
from contextlib import suppress

from engine.data.dataset import Data
from engine.messages import InputError, Note, figure, unknown
from engine.studies.report import FitReport, fit_report
from tui.commands.console import progress_bar
from tui.commands.export import check_export, export
from tui.commands.output import Printer, prepare, print_json
from tui.given import Given
from tui.naming import scheme_name
from tui.scene import Scene
from tui.state import Settings

LISTED_TERMS = 60


def run(given: Given) -> None:
    check_export(given)
    settings, data = prepare(given)
    names = [feature.name for feature in data.features]
    if settings.x is not None and settings.x.casefold() not in map(str.casefold, names):
        raise unknown("feature", settings.x, names)
    with progress_bar("Fitting", given):
        report = fit_report(settings.model, data, settings.cv, settings.loss, settings.seed)
    if settings.penalty and not settings.lam:
        report = report.noting(Note("no-penalty", "--penalty has no effect while λ is 0. Set --lambda."))
    printer = Printer(given)
    if export(given, settings, data, settings.model, report.predictor):
        printer.notes(report.notes)
    elif given.get("json"):
        print_json(report.to_json())
    else:
        _print(printer, settings, data, report)


def _print(printer: Printer, settings: Settings, data: Data, report: FitReport) -> None:
    from tui.views.fit_plot import fit_chart

    printer.heading(settings, data)
    if report.coefficients is not None:
        weights = [("intercept", report.intercept), *report.coefficients.items()]
        rows = [[term, f"{weight:.8g}"] for term, weight in weights]
        for row in rows if report.std_errors else ():
            row.append(f"{(report.std_errors or {})[row[0]]:.4g}")
        more = [[f"and {len(rows) - LISTED_TERMS:,} more in --json"]] * (len(rows) > LISTED_TERMS)
        printer.table(("term", "weight", "std error")[: len(rows[0])], rows[:LISTED_TERMS] + more)
    elif report.importances is not None:
        ranked = sorted(report.importances.items(), key=lambda item: -item[1])[:LISTED_TERMS]
        printer.table(("feature", "importance"), [(name, f"{share:.3f}") for name, share in ranked])
    printer.table(("", ""), _errors(report, scheme_name(settings.cv, data.rows)), left=(0, 1))
    with suppress(InputError):  # The numbers stand even where there are too few rows for a plot.
        printer.plot(fit_chart(Scene(settings, data=data)))
    printer.notes(report.notes)


def _errors(report: FitReport, scheme: str) -> Iterator[tuple[str, str]]:
    figures = {
        "training MSE": report.train_mse,
        f"CV MSE ({scheme})": report.cv_mse,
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
            yield name, figure(value, 5) + f" ± {figure(report.cv_se, 2)}" * name.startswith("CV MSE")
