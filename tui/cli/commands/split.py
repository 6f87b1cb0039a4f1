"""`regtui split`: bias², variance and noise."""

import numpy as np

from engine import knobs
from engine.data.dataset import Data
from engine.messages import format_number
from engine.studies.bias_variance.decomposition import Decomposition, decomposition_study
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
    validation = settings.cv, settings.metric, settings.seed
    decomposition = wait_for(
        decomposition_study(settings.model, data, over, values, settings.repeats, *validation), "Refitting", given
    )
    if not data.problem:
        full_size = curve_study(settings.model, data, over, decomposition.values, *validation)
        decomposition = decomposition.beside(wait_for(full_size, "Validating", given))
    decomposition = decomposition.noting(*idle_flag_notes(given, decomposition.values))
    if given.get("json"):
        print_json(decomposition.to_json())
    else:
        _print(given, settings, data, decomposition)


def _print(given: Given, settings: Settings, data: Data, decomposition: Decomposition) -> None:
    from tui.views.plots.curves import decomposition_bars, decomposition_chart, decomposition_series, guessing_error

    printer, knob = Printer(given), knobs.KNOBS.get(decomposition.over or "")
    printer.heading(data, f"Model: {model_name(settings.model, without=knob)}")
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

    if knob is None or decomposition.values is None:
        printer.table(("", ""), zip(columns, rows[0], strict=True), left=(0, 1))
        bars = decomposition_bars(decomposition, guessing)
        printer.plot(bars, len(bars.names) + (2 if bars.caption else 1))
    else:
        labelled = zip(decomposition.values, rows, decomposition.unstable, strict=True)
        table = [(knob.shown(value), *row, "unstable" if unstable else "") for value, row, unstable in labelled]
        printer.table((knob.label, *columns, ""), table, left=[len(columns) + 1])
        lowest = decomposition.values[int(np.argmin(np.nan_to_num(decomposition.total, nan=np.inf)))]
        printer.plot(decomposition_chart(decomposition, given.get(knob.keyword, lowest), guessing))
    printer.notes(decomposition.notes)
