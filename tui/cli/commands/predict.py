"""`regtui predict`: a saved model's predictions for a file."""

import io
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np

from engine.arrays import Floats
from engine.data.loading import ReadOptions, read_rows, write_table
from engine.messages import InputError, Note
from engine.spool import SpooledList
from engine.storage import load_model
from tui.cli.console import progress_bar
from tui.cli.output import Printer, refuse_if_strict
from tui.flags.options import Given
from tui.flags.parsing import keywords_given, subsample_given
from tui.state.source import Source


def run(given: Given) -> None:
    for path in (given["model"], *Source(path=given["file"]).files):
        if _is_standard_output(Path(path)):
            raise InputError(f"{path} is both an input and the output. Send the predictions to another file.")
    saved, level = load_model(given["model"]), given.get("interval")
    threshold = saved.checked_threshold(given.get("threshold"))
    intervals, drift, results = None if level is None else saved.intervals, saved.drift(), SpooledList[list[Floats]]()
    # Nothing is written until every row has been read, since any of them may be refused.
    with progress_bar("Predicting", given):
        reading, sample = ReadOptions(**keywords_given(given, ReadOptions)), subsample_given(given)
        rows = read_rows(given["file"], reading, saved.features, sample)
        for X in rows:
            drift.add(X)
            predictions = saved.predictor.evaluate(X)
            results.append([predictions, *(intervals.around(predictions, X, given["interval"]) if intervals else ())])
    notes = (*rows.notes, *drift.blank().values(), *drift.outside())
    refuse_if_strict(given, notes)

    names = ["prediction", *(("low", "high") if intervals else ())]
    added: Iterable[list[np.ndarray]] = results
    if threshold is not None:
        names, classes = [*names, "class"], np.array(saved.classes, object)
        added = ([*block, classes[(block[0] > threshold).astype(np.int64)]] for block in results)
        notes += (Note("classes", f"A prediction above {threshold:g} means {saved.classes[1]}."),)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # The output is a file for other programs, whatever this terminal's locale can show.
        sys.stdout.reconfigure(encoding="utf-8")
    write_table(sys.stdout, rows.header, rows.written(), names, added)
    Printer(given).notes(notes, in_full=True)


def _is_standard_output(path: Path) -> bool:
    """As after `>> FILE`, when the rows being written would be read again."""
    with suppress(OSError, ValueError):
        return path.is_file() and os.path.samestat(path.stat(), os.fstat(sys.stdout.fileno()))
    return False
