"""View 4: what averaging does, and what limits it."""

import numpy as np

from engine import knobs
from engine.knobs import Knob, magnitude
from engine.messages import InputError, counted, figure
from engine.metrics import Loss
from engine.models.base import Model
from engine.models.ensembles.average import Average
from engine.studies.bias_variance.decomposition import Split
from engine.studies.diagnosis import Verdict
from tui.compute.scene import Scene, prefetch
from tui.compute.sweeps import Course, course, curve_along, split_along, value_of
from tui.figures.axes import Axis, rounded_up
from tui.figures.charts import Bars, Chart, Figure, Key, Line, Mark, Points
from tui.naming import model_name
from tui.render.cells import palette as inks
from tui.views import View
from tui.views.overview import guessing, permutation_bars
from tui.views.plots.curves import along_knob, error_chart
from tui.views.plots.fit import backdrop, snapshot_of
from tui.views.plots.scales import KnobScale

TREES_FOR_RHO = 10


def members_figure(scene: Scene) -> Chart:
    prefetch(lambda: backdrop(scene))
    seen, behind = snapshot_of(scene), backdrop(scene)
    members = np.atleast_2d(seen.curve if seen.members is None else seen.members)
    marks: list[Mark] = [Line(seen.x, members, inks.FITS, "member")]
    legend = [Key(inks.FITS, counted(len(members), "member")), Key(inks.MODEL, model_name(scene.model))]
    if seen.truth is not None:
        marks.append(Line(seen.x, seen.truth, inks.TRUTH, "truth"))
        legend.append(Key(inks.TRUTH, "truth"))
    marks.append(Line(seen.x, seen.curve, inks.MODEL, "average"))
    return Chart(title="Members", subtitle=behind.subtitle, legend=legend, x=behind.x, y=behind.y, marks=marks)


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
    return [float(curve_along(scene, Course(model, scene.data)).errors.cv[0]) for model in _blend_and_members(scene)]


def error_figure(scene: Scene) -> Figure:
    if (size := scene.model.size_knob) is None:
        return _blend_bars(scene, "CV error", _blend_errors(scene))
    return error_chart(curve_along(scene, course(scene, size)), value_of(scene, size))


def _by_size(scene: Scene, size: Knob) -> Split:
    squared = scene.varied(loss=Loss.SQUARED)
    return split_along(squared, course(squared, size))


def variance_figure(scene: Scene) -> Figure:
    if (size := scene.model.size_knob) is None:
        splits = (split_along(scene, Course(model, scene.data)) for model in _blend_and_members(scene))
        return _blend_bars(scene, "Variance", [split.variance for split in splits])
    split = _by_size(scene, size)
    scale = KnobScale(size.name, split.values or [])
    members, alone, rho = scale.places, split.member_variance, split.rho
    series = [
        ("measured", split.variance, inks.VARIANCE),
        ("ρσ²+(1−ρ)σ²/m", rho * alone + (1 - rho) * alone / members, inks.FORMULA),
        ("σ²/m", alone / members, inks.IDEAL),
    ]
    y = Axis("variance", 0, rounded_up(np.max(split.variance)))
    marks, legend = along_knob(scale, series, value_of(scene, size), y)
    # Measured values are drawn as points, or they would hide the formula that they lie on.
    marks = [
        Points(m.x, m.y, m.ink, m.name, marked=True) if isinstance(m, Line) and m.name == "measured" else m
        for m in marks
    ]
    subtitle = f"by {size.label} (m); σ² {figure(alone)}, ρ {figure(rho, 2)}"
    return Chart(title="Variance", subtitle=subtitle, legend=legend, x=scale.axis, y=y, marks=marks)


def rho_figure(scene: Scene) -> Chart:
    if scene.settings.family != "forest":
        raise InputError("A forest lowers ρ by trying fewer features at each split. Press t to see it.")
    if (width := len(scene.data.features)) == 1:
        raise InputError("With one feature a forest is plain bagging. Try the friedman problem.")
    forest = scene.varied(loss=Loss.SQUARED, bag=None, blend=False, trees=TREES_FOR_RHO)
    split = split_along(forest, course(forest, knobs.MAX_FEATURES))
    scale, y = KnobScale(knobs.MAX_FEATURES.name, split.values or []), Axis("ρ", 0, rounded_up(1.1 * np.max(split.rho)))
    marks, legend = along_knob(scale, [("forest", split.rho, inks.RHO)], value_of(scene, knobs.MAX_FEATURES), y)
    marks.insert(0, Line(scale.places, np.full(len(scale.places), split.rho[-1]), inks.GUIDE, "bagging"))
    legend.append(Key(inks.GUIDE, f"bagging (all {width})", figure(float(split.rho[-1]))))
    return Chart(title="Correlation", subtitle="ρ by features per split", legend=legend, x=scale.axis, y=y, marks=marks)


def verdict(scene: Scene) -> Verdict:
    if (size := scene.model.size_knob) is None:
        *members, blend = _blend_errors(scene)
        return Verdict(
            "neutral", "Blend", f"its error is {figure(blend)}, and its best member's {figure(min(members))}."
        )
    split, count = _by_size(scene, size), value_of(scene, size)
    if not split.member_variance > 0 or split.unstable[0]:
        cause = "wild members make σ² and ρ rough. Raise λ, or press t" if split.unstable[0] else "none vary"
        return Verdict("neutral", "Averaging", f"{cause}.")
    left = split.variance[(split.values or []).index(count)] / split.member_variance
    subject = f"{magnitude(count):,.0f} member{'s leave' if count != 1 else ' leaves'}"
    return Verdict("neutral", "Averaging", f"{subject} {left:.0%} of one's variance; the floor, ρ, is {split.rho:.0%}.")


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
