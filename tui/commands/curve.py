"""`regtui curve`: errors along a knob."""

import numpy as np

from engine import knobs
from engine.messages import InputError, figure
from engine.studies.curve import curve_study
from engine.studies.verdict import judge
from tui.commands.output import Printer, prepare, print_json, wait_for
from tui.given import Given, values_from
from tui.naming import model_name


def run(given: Given) -> None:
    if "over" not in given:
        raise InputError(f"Say which knob to sweep, as in --over degree. The knobs are: {', '.join(knobs.KNOBS)}.")
    knob, values = knobs.KNOBS[given["over"]], values_from(given.get("values"), given["over"])
    settings, data = prepare(given)
    study = curve_study(settings.model, data, knob.name, values, settings.cv, settings.loss, settings.seed)
    curve = wait_for(study, "Validating", given)
    if given.get("json"):
        print_json(curve.to_json())
        return

    from tui.views.curves import error_chart

    printer, errors = Printer(given), curve.errors
    printer.heading(settings, data, f"{model_name(settings.model, without=knob)}: {curve.loss.label} by {knob.label}")
    every = {"train": errors.train, "CV": errors.cv, "± SE": errors.cv_se, "test": errors.test, "OOB": errors.oob}
    columns = {name: series for name, series in every.items() if not np.isnan(series).all()}
    remarks = {curve.best_1se_index: "simplest within 1 SE", curve.best_index: "best"}
    rows = [
        (knob.shown(value), *(figure(float(series[at]), 5) for series in columns.values()), remarks.get(at, ""))
        for at, value in enumerate(curve.values)
    ]
    printer.table((knob.label, *columns, ""), rows, left=[len(columns) + 1])
    here = given.get(knob.keyword, curve.best)
    printer.plot(error_chart(curve, here))
    if knob.keyword in given and (verdict := judge(curve, here)):
        printer.say(str(verdict))
    printer.notes(curve.notes)
