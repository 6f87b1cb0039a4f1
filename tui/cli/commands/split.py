"""`regtui split`: bias², variance and noise."""

from dataclasses import replace

import numpy as np

from engine.data.dataset import Data
from engine.messages import format_number
from engine.metrics import guessing_error
from engine.studies.bias_variance.decomposition import Decomposition, bias2_text, decomposition_with_cv
from tui.cli.output import Printer, print_json
from tui.cli.studying import idle_flag_notes, marked_value, prepare, wait_for
from tui.flags.options import Given
from tui.flags.parsing import refuse_any
from tui.flags.values import values_from
from tui.state.settings import Settings


def run(given: Given) -> None:
    settings, data = prepare(given)
    if data.problem:
        refuse_any(given, {"cv"}, "a table: a problem's split is simulated, without folds. Use --repeats")
    model, over, values = settings.model, given.get("over"), values_from(given, settings.model)
    decomposition = wait_for(
        decomposition_with_cv(model, data, over, values, settings.repeats, *settings.validation), "Refitting", given
    )
    decomposition = decomposition.noting(*idle_flag_notes(given, model, decomposition.values))
    if given.get("json"):
        print_json(decomposition.to_json())
    else:
        _print(given, settings, data, decomposition)


def _print(given: Given, settings: Settings, data: Data, decomposition: Decomposition) -> None:
    from tui.views.plots.curves import decomposition_bars, decomposition_chart, decomposition_series

    printer, knob = Printer(given), decomposition.knob
    printer.heading(data, decomposition.notes, f"Model: {settings.model.describe(knob)}")
    guessing = guessing_error(data, settings.metric)

    columns = {name: values for name, values, _ in decomposition_series(decomposition)}
    others = {
        "CV, all rows": decomposition.cv_mse,
        "ρ": decomposition.rho,
        "member variance": decomposition.member_variance,
    }
    columns |= {name: value for name, value in others.items() if value is not None}
    rows = [
        [format_number(value, 4) for value in row] for row in np.column_stack(np.broadcast_arrays(*columns.values()))
    ]
    for row, bias, below in zip(rows, next(iter(columns.values())), decomposition.bias2_below, strict=True):
        row[0] = bias2_text(bias, below, 4)

    if knob is None or decomposition.values is None:
        printer.table(("", ""), zip(columns, rows[0], strict=True), left=(0, 1))
        bars = decomposition_bars(decomposition, guessing)
        bars = replace(bars, reach=max(bars.reach, min(float(np.nanmax(bars.values)), 4 * guessing)))
        printer.plot(bars, len(bars.names) + (2 if bars.caption else 1))
    else:
        labelled = zip(decomposition.values, rows, decomposition.unstable, strict=True)
        table = [(knob.shown(value), *row, "unstable" if unstable else "") for value, row, unstable in labelled]
        printer.table((knob.label, *columns, ""), table, left=[len(columns) + 1])
        lowest = decomposition.values[int(np.argmin(np.nan_to_num(decomposition.total, nan=np.inf)))]
        printer.plot(decomposition_chart(decomposition, marked_value(given, settings.model, lowest), guessing))
    printer.notes(decomposition.notes)
