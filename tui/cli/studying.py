"""What the commands that fit models share: getting ready, waiting, `--save` and `--code`."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, TypeVar

from engine import limits, work
from engine.data.dataset import Data
from engine.files import check_writable
from engine.messages import InputError, Note
from engine.metrics import prepared
from engine.models.base import Model, Predictor
from engine.studies.audit.checks import audit
from engine.studies.inspection.held_out import HeldOut
from engine.studies.results import Result
from engine.studies.sweeps import find_knob
from engine.studies.tuning.results import Tuning
from engine.studies.tuning.tune import tune_study
from tui.cli.console import progress_bar
from tui.cli.output import Printer
from tui.flags.options import Given, model_flags, names
from tui.flags.parsing import check_model_flags, settings_from, source_from
from tui.state.settings import Settings
from tui.state.source import Source, draw_rows

Found = TypeVar("Found", bound=Result)


def prepare(given: Given) -> tuple[Settings, Data]:
    check_model_flags(given)
    with progress_bar("Reading", given):
        settings = settings_from(given, Settings(source_from(given)))
        if settings.source.problem:
            # One row shows whether the model is past a limit, before millions are drawn.
            settings.model.check(draw_rows(replace(settings.source, rows=1, points=()), 0), limits.ROWS)
        return settings, audit(draw_rows(settings.source, settings.seed))


def given_or_tuned(given: Given, settings: Settings, data: Data) -> tuple[Model, Tuning | None]:
    """The model that the flags describe or, if there are none, the one that `tune` chooses."""
    if given.keys() & names(model_flags()):
        return settings.model, None
    tuning = wait_for(tune_study(data, *settings.validation), "Choosing a model", given)
    assert tuning.choice is not None
    return tuning.choice.fitted_as, tuning


def wait_for(study: Iterable[Found], label: str, given: Given) -> Found:
    # The steps inside a study each count from 0 again, so only the study's own results move the bar.
    with progress_bar(label, given) as advance, work.session(on_progress=lambda _: None):
        for result in study:
            advance(result.progress)
    return result


def idle_flag_notes(given: Given, model: Model, swept: list[Any] | None = None) -> Iterator[Note]:
    """For flags that suit the model, but do nothing beside the others."""
    over, values = given.get("over"), model.knobs()
    for knob in values:
        other = knob.idle_without
        if other and knob.name in (*given, over) and not values[other] and over != other.name:
            yield Note(
                f"no-{knob.name}", f"The {knob.label} has no effect while {other.label} is 0. Set --{other.name}."
            )
    if swept and over in given and marked_value(given, model) not in swept:
        yield Note("swept-knob", f"--{over} is being swept, and the value given is not among those tried.")


def marked_value(given: Given, model: Model, otherwise: Any = None) -> Any:
    """The swept knob's own flag, if that was given too."""
    return find_knob(model, given["over"]).check(given[given["over"]]) if given["over"] in given else otherwise


def check_export(given: Given) -> None:
    """Before the work, so that none of it is wasted."""
    if given.get("code") and given.get("json"):
        raise InputError("--code and --json both print to standard output. Choose one.")
    if given.get("save") == "-":
        raise InputError("--save needs a file name, such as model.regtui.")
    if "save" in given:
        check_writable(given["save"], Source(path=given.get("path"), test=given.get("test")).files)


def export(
    given: Given,
    settings: Settings,
    data: Data,
    model: Model,
    predictor: Predictor | None = None,
    seen: HeldOut | None = None,
) -> None:
    """`predictor` is the model's fit to the data and `seen` its held-out predictions, if they are at hand."""
    data, printer = prepared(data, settings.metric), Printer(given)
    if "save" in given:
        from engine.storage import save

        fitted, files = predictor or model.fit(data), settings.source.files
        notes = save(fitted, data, given["save"], files, cv=settings.cv, seed=settings.seed, held_out=seen)
        printer.aside(f"Saved the model to {given['save']}.")
        printer.notes(notes)
    if given.get("code"):
        from engine.export.script import sklearn_script

        script = sklearn_script(model, data, settings.source.table)
        # Names appear only in string literals, where an escape means the same as the letter.
        print(script.encode("ascii", "backslashreplace").decode() if printer.caps.ascii else script, end="")
