"""`regtui score`: a saved model's errors on new rows, beside what training led one to expect."""

from engine.api import score
from engine.data.loading import ReadOptions
from engine.messages import counted
from tui.cli.console import progress_bar
from tui.cli.output import Printer, print_json, refuse_if_strict
from tui.flags.options import Given
from tui.flags.parsing import keywords_given
from tui.naming import error_rows


def run(given: Given) -> None:
    with progress_bar("Scoring", given):
        reading = keywords_given(given, ReadOptions) | {name: given[name] for name in ("rows", "seed") if name in given}
        found = score(given["model"], given["file"], threshold=given.get("threshold"), **reading)
    refuse_if_strict(given, found.notes)
    if given.get("json"):
        print_json(found.to_json())
        return
    printer = Printer(given)
    printer.warnings(found.notes)
    printer.say(f"On {counted(found.rows, 'row')}: {found.errors.sentence(found.baseline)}.", "bold")
    printer.say()
    errors = {"on these rows": found.errors} | ({"expected from training": found.expected} if found.expected else {})
    printer.table(*error_rows(errors, found.log_loss is not None))
    if found.expected and (threshold := given.get("threshold", 0.5)) != 0.5:
        printer.say(f"These rows' error rate is at a threshold of {threshold:g}, and the expected one at 0.5.")
    if found.coverage_90 is not None:
        printer.say(f"The 90% intervals hold {found.coverage_90:.0%} of these rows.")
    if found.expected and not found.shifted and not found.blank:
        printer.say("No feature has shifted or gone blank.")
    printer.notes(found.notes)
