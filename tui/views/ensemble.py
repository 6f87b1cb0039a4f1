"""View 4: what averaging does, and what limits it."""

import numpy as np

from engine import knobs
from engine.knobs import Knob, magnitude
from engine.messages import InputError, counted, format_number
from engine.metrics import MSE
from engine.models.base import Model
from engine.models.ensembles.average import Average
from engine.studies.bias_variance.decomposition import Decomposition
from engine.studies.diagnosis import Verdict
from tui.compute.scene import Scene, prefetch
from tui.compute.sweeps import SweepSpec, curve_along, decomposition_along, sweep_spec, value_of
from tui.figures.axes import Axis, rounded_up
from tui.figures.charts import Bars, Chart, Figure, LegendEntry, Line, Mark, Points
from tui.naming import model_name
from tui.render.cells import palette as inks
from tui.views import View
from tui.views.overview import guessing, permutation_bars
from tui.views.plots.curves import along_knob, error_chart
from tui.views.plots.fit import data_layer, snapshot_of
from tui.views.plots.scales import KnobScale

TREES_FOR_RHO = 10


def members_figure(scene: Scene) -> Chart:
    prefetch(lambda: data_layer(scene))
    seen, layer = snapshot_of(scene), data_layer(scene)
    members = np.atleast_2d(seen.curve if seen.members is None else seen.members)
    marks: list[Mark] = [Line(seen.x, members, inks.FITS, "member")]
    legend = [LegendEntry(inks.FITS, counted(len(members), "member")), LegendEntry(inks.MODEL, model_name(scene.model))]
    if seen.truth is not None:
        marks.append(Line(seen.x, seen.truth, inks.TRUTH, "truth"))
        legend.append(LegendEntry(inks.TRUTH, "truth"))
    marks.append(Line(seen.x, seen.curve, inks.MODEL, "average"))
    return Chart(title="Members", subtitle=layer.subtitle, legend=legend, x=layer.x, y=layer.y, marks=marks)


def _blend_bars(scene: Scene, title: str, values: list[float]) -> Bars:
    names = [model.family for model in _blend_and_members(scene)]
    found, colours = np.array(values, dtype=float), [inks.FITS] * (len(names) - 1) + [inks.MODEL]
    reach = min(1.5 * guessing(scene), rounded_up(np.max(found, initial=0, where=np.isfinite(found))))
    return Bars(
        title=title, subtitle="each family, and their blend", names=names, values=found, inks=colours, reach=reach
    )


def _blend_and_members(scene: Scene) -> list[Model]:
    return [*scene.model.models, scene.model] if isinstance(scene.model, Average) else []


def _blend_errors(scene: Scene) -> list[float]:
    return [float(curve_along(scene, SweepSpec(model, scene.data)).errors.cv[0]) for model in _blend_and_members(scene)]


def error_figure(scene: Scene) -> Figure:
    if (size := scene.model.size_knob) is None:
        return _blend_bars(scene, "CV error", _blend_errors(scene))
    return error_chart(curve_along(scene, sweep_spec(scene, size)), value_of(scene, size))


def _by_size(scene: Scene, size: Knob) -> Decomposition:
    squared = scene.varied(metric=MSE)
    return decomposition_along(squared, sweep_spec(squared, size))


def variance_figure(scene: Scene) -> Figure:
    if (size := scene.model.size_knob) is None:
        splits = (decomposition_along(scene, SweepSpec(model, scene.data)) for model in _blend_and_members(scene))
        return _blend_bars(scene, "Variance", [decomposition.variance for decomposition in splits])
    decomposition = _by_size(scene, size)
    scale = KnobScale(size.name, decomposition.values or [])
    members, alone, rho = scale.places, decomposition.member_variance, decomposition.rho
    series = [
        ("measured", decomposition.variance, inks.VARIANCE),
        ("ρσ²+(1−ρ)σ²/m", rho * alone + (1 - rho) * alone / members, inks.FORMULA),
        ("σ²/m", alone / members, inks.IDEAL),
    ]
    y = Axis("variance", 0, rounded_up(np.max(decomposition.variance)))
    marks, legend = along_knob(scale, series, value_of(scene, size), y)
    # Measured values are drawn as points, or they would hide the formula that they lie on.
    marks = [
        Points(m.x, m.y, m.ink, m.name, marked=True) if isinstance(m, Line) and m.name == "measured" else m
        for m in marks
    ]
    subtitle = f"by {size.label} (m); σ² {format_number(alone)}, ρ {format_number(rho, 2)}"
    return Chart(title="Variance", subtitle=subtitle, legend=legend, x=scale.axis, y=y, marks=marks)


def rho_figure(scene: Scene) -> Chart:
    if scene.settings.family != "forest":
        raise InputError("A forest lowers ρ by trying fewer features at each split. Press t to see it.")
    if (width := len(scene.data.features)) == 1:
        raise InputError("With one feature a forest is plain bagging. Try the friedman problem.")
    forest = scene.varied(metric=MSE, bag=None, blend=False, trees=TREES_FOR_RHO)
    decomposition = decomposition_along(forest, sweep_spec(forest, knobs.MAX_FEATURES))
    scale, y = (
        KnobScale(knobs.MAX_FEATURES.name, decomposition.values or []),
        Axis("ρ", 0, rounded_up(1.1 * np.max(decomposition.rho))),
    )
    marks, legend = along_knob(scale, [("forest", decomposition.rho, inks.RHO)], value_of(scene, knobs.MAX_FEATURES), y)
    marks.insert(0, Line(scale.places, np.full(len(scale.places), decomposition.rho[-1]), inks.GUIDE, "bagging"))
    legend.append(LegendEntry(inks.GUIDE, f"bagging (all {width})", format_number(float(decomposition.rho[-1]))))
    return Chart(title="Correlation", subtitle="ρ by features per split", legend=legend, x=scale.axis, y=y, marks=marks)


def verdict(scene: Scene) -> Verdict:
    if (size := scene.model.size_knob) is None:
        *members, blend = _blend_errors(scene)
        return Verdict(
            "neutral",
            "Blend",
            f"its error is {format_number(blend)}, and its best member's {format_number(min(members))}.",
        )
    decomposition, count = _by_size(scene, size), value_of(scene, size)
    if not decomposition.member_variance > 0 or decomposition.unstable[0]:
        cause = "wild members make σ² and ρ rough. Raise λ, or press t" if decomposition.unstable[0] else "none vary"
        return Verdict("neutral", "Averaging", f"{cause}.")
    left = decomposition.variance[(decomposition.values or []).index(count)] / decomposition.member_variance
    subject = f"{magnitude(count):,.0f} member{'s leave' if count != 1 else ' leaves'}"
    return Verdict(
        "neutral", "Averaging", f"{subject} {left:.0%} of one's variance; the floor, ρ, is {decomposition.rho:.0%}."
    )


VIEW = View(
    [
        ("Members", members_figure),
        ("Error", error_figure),
        ("Variance", variance_figure),
        ("Importances", permutation_bars),
        ("Correlation", rho_figure),
    ],
    verdict,
)
