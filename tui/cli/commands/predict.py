"""`regtui predict`: a saved model's predictions for a file."""

import io
import os
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np

from engine.data.loading import ReadOptions, read_rows, write_table
from engine.messages import InputError, Note
from engine.storage import load_model
from engine.studies.scoring import blank_features
from tui.cli.output import Printer, refuse_if_strict
from tui.flags.options import Given
from tui.flags.parsing import keywords_given
from tui.state.source import Source


def run(given: Given) -> None:
    for path in (given["model"], *Source(path=given["file"]).files):
        if _is_standard_output(Path(path)):
            raise InputError(f"{path} is both an input and the output. Send the predictions to another file.")
    saved, level = load_model(given["model"]), given.get("interval")
    threshold = saved.checked_threshold(given.get("threshold"))
    intervals = None if level is None else saved.intervals
    table, X, notes = read_rows(given["file"], ReadOptions(**keywords_given(given, ReadOptions)), saved.features)
    notes += (*(blank_features(saved.card, saved.features, X).values() if saved.card else ()), *saved.range_notes(X))
    refuse_if_strict(given, notes)

    added: dict[str, np.ndarray] = {"prediction": (predictions := saved.predictor.evaluate(X))}
    if intervals and level is not None:
        added["low"], added["high"] = intervals.around(predictions, X, level)
    if threshold is not None:
        added["class"] = np.array(saved.classes, object)[(predictions > threshold).astype(np.int64)]
        notes += (Note("classes", f"A prediction above {threshold:g} means {saved.classes[1]}."),)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # The output is a file for other programs, whatever this terminal's locale can show.
        sys.stdout.reconfigure(encoding="utf-8")
    write_table(sys.stdout, table, added)
    Printer(given).notes(notes, in_full=True)


def _is_standard_output(path: Path) -> bool:
    """As after `>> FILE`, when the rows being written would be read again."""
    with suppress(OSError, ValueError):
        return path.is_file() and os.path.samestat(path.stat(), os.fstat(sys.stdout.fileno()))
    return False
