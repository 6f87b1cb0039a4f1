"""`regtui predict`: a saved model's predictions for a file."""

import io
import os
import sys
from contextlib import suppress
from pathlib import Path

from engine.arrays import Floats
from engine.data.loading import ReadOptions, write_predictions
from engine.messages import InputError, Note
from engine.storage import load_model
from tui.cli.output import Printer
from tui.flags.options import Given
from tui.flags.parsing import keywords_given
from tui.state.source import Source


def run(given: Given) -> None:
    for path in (given["model"], *Source(path=given["file"]).files):
        if _is_standard_output(Path(path)):
            raise InputError(f"{path} is both an input and the output. Send the predictions to another file.")
    saved = load_model(given["model"])
    notes: list[Note] = []
    if saved.classes:
        low, high = saved.classes
        notes.append(Note("classes", f"A prediction above 0.5 means {high}, and one below it {low}."))

    def evaluate(X: Floats) -> Floats:
        notes.extend(saved.range_notes(X))
        return saved.predictor.evaluate(X)

    if isinstance(sys.stdout, io.TextIOWrapper):
        # The output is a file for other programs, whatever this terminal's locale can show.
        sys.stdout.reconfigure(encoding="utf-8")
    options = ReadOptions(**keywords_given(given, ReadOptions))
    found = write_predictions(given["file"], options, saved.features, evaluate, sys.stdout)
    Printer(given).notes([*found, *notes], in_full=True)


def _is_standard_output(path: Path) -> bool:
    """As after `>> FILE`, when the rows being written would be read again."""
    with suppress(OSError, ValueError):
        return path.is_file() and os.path.samestat(path.stat(), os.fstat(sys.stdout.fileno()))
    return False
