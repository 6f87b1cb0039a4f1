"""`regtui explain`: what drives the target, and where the model errs most."""

from engine.messages import counted
from engine.metrics import prepared
from engine.storage import is_model_file, load_model
from engine.studies.explanation import NOT_CAUSES, Explanation, explanation_study
from tui.cli.output import Printer, print_json
from tui.cli.studying import given_or_tuned, prepare, wait_for
from tui.flags.options import Given
from tui.flags.parsing import refuse_any
from tui.naming import FOLDS
from tui.views.plots.effects import NO_DRIVERS, NO_WEAK_SPOTS, driver_rows, effect_figure


def run(given: Given) -> None:
    if is_model_file(given.get("path", "")):
        refuse_any(given, set(given) - {"path", "json", "ascii", "jobs"}, "a table, not to a saved model")
        found = load_model(given["path"]).explanation()
    else:
        settings, data = prepare(given)
        data = prepared(data, settings.metric)
        model, tuning = given_or_tuned(given, settings, data)
        seen = tuning.held_out if tuning else None
        study = explanation_study(model, data, settings.cv, settings.seed, seen=seen, is_brief=bool(tuning))
        found = wait_for(study, "Explaining", given).noting(*data.notes)
    if given.get("json"):
        print_json(found.to_json())
    else:
        _print(Printer(given), found)


def _print(printer: Printer, found: Explanation) -> None:
    printer.warnings(found.notes)
    sizes = f"{counted(len(found.inputs), 'feature')}, {counted(found.rows, 'row')}"
    printer.say(f"{found.source}: {found.target} from {sizes}", "bold")
    printer.say(f"Model: {found.model}")
    printer.say(f"On held-out rows, in {FOLDS[found.validation]}: {found.errors.sentence(found.baseline)}.")
    printer.say()
    if found.leading:
        printer.table(*driver_rows(found), left=(0, 2))
        printer.say(f"Importance is the rise in held-out MSE when a feature is shuffled. {NOT_CAUSES}", "dim")
        printer.say()
        printer.plot(effect_figure(found, found.leading[0]), 14)
    else:
        printer.say(NO_DRIVERS)
    printer.say()
    printer.say("Where it errs most", "bold")
    for line in [f"{spot.where} {spot.sentence}" for spot in found.spots] or [NO_WEAK_SPOTS]:
        printer.say(line)
    printer.notes(found.notes)
