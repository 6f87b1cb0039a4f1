"""`regtui split`: bias², variance and noise."""

import numpy as np

from engine import knobs
from engine.data.dataset import Data
from engine.messages import figure
from engine.studies.bias_variance.decomposition import Split, split_study
from engine.studies.curves import curve_study
from tui.cli.output import Printer, print_json
from tui.cli.studying import idle_flag_notes, prepare, wait_for
from tui.flags.parsing import Given, refuse_any
from tui.flags.values import values_from
from tui.naming import model_name
from tui.state.settings import Settings


def run(given: Given) -> None:
    over, values = given.get("over"), values_from(given)
    settings, data = prepare(given)
    if data.problem:
        refuse_any(given, {"cv"}, "a table: a problem's split is simulated, without folds. Use --repeats")
    validation = settings.cv, settings.loss, settings.seed
    split = wait_for(split_study(settings.model, data, over, values, settings.repeats, *validation), "Refitting", given)
    if not data.problem:
        full_size = curve_study(settings.model, data, over, split.values, *validation)
        split = split.beside(wait_for(full_size, "Validating", given))
    split = split.noting(*idle_flag_notes(given, split.values))
    if given.get("json"):
        print_json(split.to_json())
    else:
        _print(given, settings, data, split)


def _print(given: Given, settings: Settings, data: Data, split: Split) -> None:
    from tui.views.plots.curves import guessing_error, split_bars, split_chart, split_parts

    printer, knob = Printer(given), knobs.KNOBS.get(split.over or "")
    printer.heading(data, f"Model: {model_name(settings.model, without=knob)}")
    guessing = guessing_error(data, settings.loss)

    columns = {name: values for name, values, _ in split_parts(split)}
    others = {"CV, all rows": split.cv_mse, "ρ": split.rho, "member variance": split.member_variance}
    columns |= {name: value for name, value in others.items() if value is not None}
    rows = [[figure(value, 4) for value in row] for row in np.column_stack(np.broadcast_arrays(*columns.values()))]

    if knob is None or split.values is None:
        printer.table(("", ""), zip(columns, rows[0], strict=True), left=(0, 1))
        bars = split_bars(split, guessing)
        printer.plot(bars, len(bars.names) + (2 if bars.caption else 1))
    else:
        labelled = zip(split.values, rows, split.unstable, strict=True)
        table = [(knob.shown(value), *row, "unstable" if unstable else "") for value, row, unstable in labelled]
        printer.table((knob.label, *columns, ""), table, left=[len(columns) + 1])
        lowest = split.values[int(np.argmin(np.nan_to_num(split.total, nan=np.inf)))]
        printer.plot(split_chart(split, given.get(knob.keyword, lowest), guessing))
    printer.notes(split.notes)
