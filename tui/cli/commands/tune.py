"""`regtui tune`: the best of each kind of model, and which to choose."""

import sys
from collections.abc import Iterator

from rich.console import Console, Group
from rich.live import Live

from engine.metrics import MSE
from engine.studies.results import final
from engine.studies.tuning.results import Tuning
from engine.studies.tuning.tune import tune_study
from engine.studies.tuning.verdict import amount
from tui.cli.output import Printer, print_json
from tui.cli.studying import check_export, export, prepare
from tui.flags.options import Given
from tui.naming import candidate_table, model_flags

TEXT_COLUMNS = 0, 3


def run(given: Given) -> None:
    check_export(given)
    settings, data = prepare(given)
    printer, study = Printer(given), tune_study(data, *settings.validation, given.get("pick", "simplest"))
    tuning = _watch(study, printer) if sys.stderr.isatty() else final(study)
    assert tuning.choice is not None and tuning.verdict is not None
    export(given, settings, data, tuning.choice.fitted_as, seen=tuning.held_out)
    if given.get("json"):
        print_json(tuning.to_json())
        return
    if not given.get("code"):
        printer.heading(data, tuning.notes)
        printer.table(*candidate_table(tuning), TEXT_COLUMNS)
        if tuning.candidates[0].metric is MSE and tuning.expected_log_loss is not None:
            printer.say("Ranked by the squared error of the probabilities. --loss log ranks by log loss.", "dim")
        printer.say(f"Choose: {model_flags(tuning.choice.fitted_as)}", "bold")
        if tuning.choice is not tuning.best:
            printer.say("That is the simplest that ties with the best. For the best, add --pick best.", "dim")
        printer.say(tuning.plain_verdict)
        if tested := tuning.errors.get("test"):
            printer.say(f"The test rows give {amount(tested, tuning.metric, with_auc=True)}.", "bold")
    printer.notes(tuning.notes)


def _watch(study: Iterator[Tuning], printer: Printer) -> Tuning:
    """The table fills in on standard error meanwhile."""
    with Live(console=Console(stderr=True), transient=True, redirect_stdout=False) as live:
        for tuning in study:
            status = printer.text(f"{tuning.progress:.0%} {tuning.stage}", "dim")
            live.update(Group(printer.tabulated(*candidate_table(tuning), TEXT_COLUMNS), status))
    return tuning
