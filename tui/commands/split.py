"""`regtui split`: bias², variance and noise."""

import numpy as np

from engine import knobs
from engine.messages import figure
from engine.studies.curve import curve_study
from engine.studies.split import Split, split_study
from tui.commands.output import Printer, prepare, print_json, wait_for
from tui.given import Given, values_from
from tui.naming import model_name


def run(given: Given) -> None:
    over = given.get("over")
    values = values_from(given.get("values"), over)
    settings, data = prepare(given)
    rest = settings.cv, settings.loss, settings.seed
    split = wait_for(split_study(settings.model, data, over, values, settings.repeats, *rest), "Refitting", given)
    if data.problem is None:
        split = split.beside(
            wait_for(curve_study(settings.model, data, over, split.values, *rest), "Validating", given)
        )
    if given.get("json"):
        print_json(split.to_json())
        return

    from tui.views.curves import split_bars, split_chart

    printer, knob = Printer(given), knobs.KNOBS.get(over or "")
    guessing = settings.loss.of_guessing(settings.loss.prepared(data.test if data.problem and data.test else data).y)
    printer.heading(settings, data, model_name(settings.model, without=knob))
    columns = _columns(split)
    rows = [[figure(float(value), 4) for value in row] for row in zip(*columns.values(), strict=True)]
    if knob is None:
        printer.table(("", ""), zip(columns, rows[0], strict=True))
        bars = split_bars(split, guessing)
        printer.plot(bars, len(bars.names) + 1 + bool(bars.caption))
    else:
        labelled = zip(split.values or [], rows, split.unstable, strict=True)
        table = [(knob.shown(value), *row, "unstable" * bool(wild)) for value, row, wild in labelled]
        printer.table((knob.label, *columns, ""), table, left=[len(columns) + 1])
        lowest = (split.values or [])[int(np.argmin(np.nan_to_num(split.total, nan=np.inf)))]
        printer.plot(split_chart(split, given.get(knob.keyword, lowest), guessing))
    printer.notes(split.notes)


def _columns(split: Split) -> dict[str, np.ndarray]:
    from tui.views.curves import split_parts

    columns = {name: values for name, values, _ in split_parts(split)}
    extra = {"CV, all rows": split.cv_mse, "ρ": split.rho, "one member's variance": split.member_variance}
    return columns | {
        name: np.broadcast_to(value, len(columns["total"])) for name, value in extra.items() if value is not None
    }
