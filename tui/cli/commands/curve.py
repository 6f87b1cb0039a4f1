"""`regtui curve`: errors along a knob."""

import numpy as np

from engine.messages import InputError, format_number
from engine.models.registry import knob_names
from engine.params import Knob
from engine.studies.curves import ErrorCurve, curve_study
from engine.studies.sweeps import find_knob
from tui.cli.output import Printer, print_json
from tui.cli.studying import idle_flag_notes, marked_value, prepare, wait_for
from tui.flags.options import Given
from tui.flags.values import values_from


def run(given: Given) -> None:
    if "over" not in given:
        raise InputError(f"Say which knob to sweep, as in --over degree. The knobs are: {', '.join(knob_names())}.")
    settings, data = prepare(given)
    knob, values = find_knob(settings.model, given["over"]), values_from(given, settings.model)
    study = curve_study(settings.model, data, knob.name, values, *settings.validation)
    curve = wait_for(study, "Validating", given)
    curve = curve.noting(*idle_flag_notes(given, settings.model, curve.values))
    if given.get("json"):
        print_json(curve.to_json())
        return

    from tui.views.plots.curves import error_chart

    printer, curve = Printer(given), curve.in_units()
    printer.heading(
        data, curve.notes, f"Model: {settings.model.describe(knob)}", f"{curve.metric.label} by {knob.name}"
    )
    _print_table(printer, curve, knob)
    printer.plot(error_chart(curve, marked_value(given, settings.model, curve.best)))
    printer.notes(curve.notes)


def _print_table(printer: Printer, curve: ErrorCurve, knob: Knob) -> None:
    errors = curve.errors
    every = {"train": errors.train, "CV": errors.cv, "± SE": errors.cv_se, "test": errors.test, "OOB": errors.oob}
    columns = {name: series for name, series in every.items() if name == "CV" or not np.isnan(series).all()}
    remarks = {curve.best_1se_index: "simplest within 1 SE", curve.best_index: "best"}
    remarks |= dict.fromkeys(np.flatnonzero(np.isnan(errors.train)).tolist(), "diverges")
    rows = [
        (knob.shown(value), *(format_number(float(series[at]), 5) for series in columns.values()), remarks.get(at, ""))
        for at, value in enumerate(curve.values)
    ]
    printer.table((knob.label, *columns, ""), rows, left=[len(columns) + 1])
