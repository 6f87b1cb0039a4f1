"""`regtui tune`: the best of each family, and which to choose."""

import sys
from collections.abc import Iterator

from rich.console import Console, Group
from rich.live import Live

from engine.studies.tuning import Tuning, tune_study
from tui.commands.export import check_export, export
from tui.commands.output import Printer, prepare, print_json
from tui.given import Given
from tui.naming import CANDIDATE_HEADER, candidate_row, model_flags


def run(given: Given) -> None:
    check_export(given)
    settings, data = prepare(given)
    printer = Printer(given)
    tuning = _watch(tune_study(data, settings.cv, settings.loss, settings.seed), printer)
    assert tuning.choice is not None
    if export(given, settings, data, tuning.choice.fitted_as):
        printer.notes(tuning.notes)
    elif given.get("json"):
        print_json(tuning.to_json())
    else:
        printer.heading(settings, data, "")
        printer.table(CANDIDATE_HEADER, [candidate_row(tuning, each) for each in tuning.candidates], left=(0, 3))
        printer.say(f"Choose: {model_flags(tuning.choice.fitted_as)}", "bold")
        printer.say(tuning.verdict or "")
        printer.notes(tuning.notes)


def _watch(study: Iterator[Tuning], printer: Printer) -> Tuning:
    """On a terminal, the table fills in on standard error meanwhile."""
    with Live(
        console=Console(stderr=True, quiet=not sys.stderr.isatty()), transient=True, redirect_stdout=False
    ) as live:
        for tuning in study:
            rows = [candidate_row(tuning, candidate) for candidate in tuning.candidates]
            status = printer.text(f"{tuning.progress:.0%} {tuning.stage}", "dim")
            live.update(Group(printer.tabulated(CANDIDATE_HEADER, rows, left=(0, 3)), status))
    return tuning
