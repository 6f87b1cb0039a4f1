"""What the commands that fit models share: getting ready, and waiting."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, TypeVar

from engine import knobs, limits, work
from engine.data.dataset import Data
from engine.messages import Note
from engine.studies.results import Result
from tui.cli.console import progress_bar
from tui.flags.parsing import Given, check_model_flags, settings_from, source_from
from tui.state.settings import Settings
from tui.state.source import draw_rows

Found = TypeVar("Found", bound=Result)


def prepare(given: Given) -> tuple[Settings, Data]:
    check_model_flags(given)
    with progress_bar("Reading", given):
        settings = settings_from(given, Settings(source_from(given)))
        if settings.source.problem:
            # One row shows whether the model is past a limit, before millions are drawn.
            settings.model.check(draw_rows(replace(settings.source, rows=1), 0), limits.ROWS)
        return settings, draw_rows(settings.source, settings.seed)


def wait_for(study: Iterable[Found], label: str, given: Given) -> Found:
    # The steps inside a study each count from 0 again, so only the study's own results move the bar.
    with progress_bar(label, given) as advance, work.session(on_progress=lambda _: None):
        for result in study:
            advance(result.progress)
    return result


def idle_flag_notes(given: Given, swept: list[Any] | None = None) -> Iterator[Note]:
    """For flags that suit the model, but do nothing beside the others."""
    over = given.get("over")
    if ("penalty" in given or over == "penalty") and not given.get("lam") and over != "lambda":
        yield Note("no-penalty", "The penalty has no effect while λ is 0. Set --lambda.")
    if over and swept and (keyword := knobs.KNOBS[over].keyword) in given and given[keyword] not in swept:
        yield Note("swept-knob", f"--{over} is being swept, and the value given is not among those tried.")
