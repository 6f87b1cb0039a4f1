"""The error along a knob, judged by the expected error where the truth is known."""

from dataclasses import replace

import numpy as np

from engine.data.problems import DATA_KNOBS
from engine.messages import format_number
from engine.params import Knob
from tui.compute.scene import Scene, optional
from tui.compute.sweeps import curve_along, decomposition_along, guessing, knows_expected_error, sweep_spec, value_of
from tui.figures import styles
from tui.figures.charts import Chart, LegendEntry, Line
from tui.views.plots.curves import along_knob, error_chart, scale_of, starred
from tui.views.plots.scales import error_axis


def judged_error_chart(scene: Scene, knob: Knob, title: str = "Error", pinned: float | None = None) -> Chart:
    spec, here = sweep_spec(scene, knob), value_of(scene, knob)
    if not knows_expected_error(scene):
        return error_chart(curve_along(scene, spec), here, title, pinned)
    worst = optional(lambda: guessing(scene))
    curve, split = curve_along(scene, spec), optional(lambda: decomposition_along(scene, spec))
    errors, scale, unknown = curve.errors, scale_of(curve), np.full(len(curve.values), np.nan)
    split = split if split and split.values == curve.values else None  # One may still rest on a sample of the rows.
    measured = [("CV", errors.cv, styles.CV), ("train", errors.train, styles.TRAIN), ("test", errors.test, styles.TEST)]
    measured += [("OOB", errors.oob, styles.OOB)] * (knob not in DATA_KNOBS)
    series = [entry for entry in measured if not np.isnan(entry[1]).all()]
    # The axis goes by what is known first, so that it does not move when the simulation arrives.
    lowest = float(np.fmin.reduce(errors.test))
    y = error_axis(curve.metric.label, [each[1] for each in series], lowest, max(worst or curve.guessing, lowest))
    marks, legend = along_knob(scale, [("expected", split.total if split else unknown, styles.TOTAL), *series], here, y)
    legend.append(legend.pop(0))  # Beside the star, which lies on it.
    x = np.sort(scale.places)
    if pinned is not None:
        marks.insert(0, Line(x, np.full(len(x), pinned), styles.PINNED, "pinned CV"))
        legend.append(LegendEntry(styles.PINNED, "pinned", format_number(pinned)))
    chart = Chart(title=title, legend=legend, x=scale.axis, y=y, marks=marks)
    chart = replace(chart, subtitle=f"{y.name}{' (log)' * (y.scale == 'log')} by {knob.label}")
    return starred(
        chart, scale, split.total if split else unknown, split.best_index if split else None, styles.BEST_EXPECTED
    )
