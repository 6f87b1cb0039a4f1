"""Figures of an explanation. The dashboard, `regtui explain` and the report share them."""

import re

import numpy as np

from engine.arrays import Floats
from engine.messages import InputError, format_number
from engine.studies.explanation import Driver, Explanation
from tui.figures import styles
from tui.figures.axes import Axis, rounded_up, spanning
from tui.figures.charts import Bars, Chart, Line, Mark, Sheet

NO_DRIVERS = "No feature is shown to matter on held-out rows."
NO_WEAK_SPOTS = "No range or level has clearly worse errors."
_CYCLE_TICKS = {
    "season": ((0.0, "Jan"), (0.247, "Apr"), (0.496, "Jul"), (0.748, "Oct")),
    "hour": ((0.0, "0:00"), (0.25, "6:00"), (0.5, "12:00"), (0.75, "18:00")),
}


def importance_bars(found: Explanation) -> Bars:
    """Against the model's own error, which needs no squared units."""
    rises, errors = 100 * np.array([(each.importance, each.importance_se) for each in found.drivers]).T
    unit = found.errors.mse or found.baseline.mse or 1.0
    return Bars(
        title="Importance",
        subtitle="% rise in held-out MSE if shuffled, ± SE",
        names=[driver.name for driver in found.drivers],
        values=rises / unit,
        spreads=errors / unit,
        ranked=True,
        reach=rounded_up(float(rises.max() / unit)),
    )


def _without_far_ends(values: Floats, effects: Floats) -> tuple[Floats, Floats]:
    """One row far out would squeeze all the others into a corner."""
    if len(values) < 10:
        return values, effects
    inner = values[-2] - values[1]
    kept = (values >= values[1] - inner / 2) & (values <= values[-2] + inner / 2)
    return values[kept], effects[kept]


def effect_figure(found: Explanation, driver: Driver) -> Chart | Bars:
    effect, feature = driver.effect, found.inputs[driver.effect.place]
    if not driver.summary:
        raise InputError(f"Effects are worked out only for the leading features, and {feature.name} is not among them.")
    title, subtitle = f"Effect of {feature.name}", f"on {found.subject}, against the average row"
    if feature.levels:
        names, values = effect.named_values(feature)[::-1], effect.effects[::-1]
        reach = rounded_up(float(np.abs(effect.effects).max(initial=0)))
        return Bars(title=title, subtitle=subtitle, names=names, values=values, reach=reach, signed=True)
    values, effects = _without_far_ends(effect.values, effect.effects)
    x = spanning(feature.name, values, margin=0, scale="date" if feature.kind == "date" else "linear")
    if feature.kind == "cycle":
        x = Axis(feature.name, 0, 1, named=_CYCLE_TICKS[feature.part], only_named=True)
    marks: list[Mark] = [
        Line(np.array([x.low, x.high]), np.zeros(2), styles.GUIDE),
        Line(values, effects, styles.MODEL, "effect"),
    ]
    y = spanning(f"change in {'chance' if found.classes else found.target}", effects, margin=0.1)
    return Chart(title=title, subtitle=subtitle, x=x, y=y, marks=marks)


def drivers_sheet(found: Explanation) -> Sheet:
    """Each clause has a line, since a pane would cut a long summary short."""
    rows = [
        [("" if place else driver.name, styles.STRONG), (clause, styles.PLAIN)]
        for driver in found.leading
        for place, clause in enumerate(re.split(r"(?<=;) |(?<=,) (?=then to )", driver.summary))
    ]
    nothing = [] if rows else [[(NO_DRIVERS, styles.MUTED)]]
    return Sheet(title="Drivers", header=("feature", f"effect on {found.subject}"), rows=rows, paragraphs=nothing)


def driver_rows(found: Explanation) -> tuple[list[str], list[list[str]]]:
    """A table's header and rows."""
    bars = importance_bars(found)
    assert bars.spreads is not None
    shares = {
        name: f"{format_number(rise, 2)}% ± {format_number(se, 2)}"
        for name, rise, se in zip(bars.names, bars.values.tolist(), bars.spreads.tolist(), strict=True)
    }
    rows = [[driver.name, shares[driver.name], driver.summary] for driver in found.leading]
    return ["feature", "importance", f"effect on {found.subject}"], rows


def weak_spots_sheet(found: Explanation) -> Sheet:
    spots = [[(spot.where, styles.STRONG), (f" {spot.sentence}", styles.PLAIN)] for spot in found.spots]
    return Sheet(title="Weak spots", paragraphs=spots or [[(NO_WEAK_SPOTS, styles.MUTED)]])
