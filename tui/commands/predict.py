"""`regtui predict`: a saved model's predictions for a file."""

import sys
from dataclasses import fields

from engine.arrays import Floats
from engine.data.loading import write_predictions
from engine.data.tables.options import ReadOptions
from engine.messages import Note
from engine.storage import load_model
from tui.commands.output import Printer
from tui.given import Given


def run(given: Given) -> None:
    saved = load_model(given["model"])
    options = ReadOptions(**{field.name: given[field.name] for field in fields(ReadOptions) if field.name in given})
    notes: list[Note] = []
    if saved.classes:
        low, high = saved.classes
        notes.append(Note("classes", f"A prediction above 0.5 means {high}, and one below it {low}."))

    def evaluate(X: Floats) -> Floats:
        notes.extend(saved.range_notes(X))
        return saved.predictor.evaluate(X)

    # The output is a file for other programs, whatever this terminal's locale can show.
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    found = write_predictions(given["file"], options, saved.features, evaluate, sys.stdout)
    Printer(given).notes([*found, *notes])
