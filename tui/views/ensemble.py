"""What averaging does, and what limits it; or, for boosting, what each round adds."""

import numpy as np

from engine.messages import InputError, counted, format_number
from engine.metrics import MSE
from engine.models.base import Model
from engine.models.registry import FAMILIES
from engine.models.trees import Forest
from engine.models.trees.model import MAX_FEATURES, TREES
from engine.params import Knob
from engine.studies.bias_variance.decomposition import Decomposition
from engine.studies.diagnosis import Verdict, diagnose_averaging, diagnose_blend
from tui.compute.scene import Scene, optional, prefetch
from tui.compute.sweeps import SweepSpec, curve_along, decomposition_along, guessing, sweep_spec, value_of
from tui.controls.control import Change
from tui.controls.sliders import BAG_SLIDER, BLEND_SLIDER, INDEPENDENT_SLIDER
from tui.figures import styles
from tui.figures.axes import Axis, rounded_up
from tui.figures.charts import Bars, Chart, Figure, LegendEntry, Line, Mark, Points
from tui.state.settings import Settings
from tui.views.overview import permutation_bars
from tui.views.plots import boosting
from tui.views.plots.curves import along_knob, error_chart, scale_of
from tui.views.plots.fit import data_layer, snapshot_of
from tui.views.view import NothingToShow, View

TREES_FOR_RHO = 10
DEFAULT_BAG = 20


def members_figure(scene: Scene) -> Chart:
    prefetch(lambda: data_layer(scene))
    seen, layer = snapshot_of(scene), data_layer(scene)
    members = np.atleast_2d(seen.curve if seen.members is None else seen.members)
    marks: list[Mark] = [Line(seen.x, members, styles.FITS, "member")]
    legend = [
        LegendEntry(styles.FITS, counted(len(members), "member")),
        LegendEntry(styles.MODEL, scene.model.describe()),
    ]
    if seen.truth is not None:
        marks.append(Line(seen.x, seen.truth, styles.TRUTH, "truth"))
        legend.append(LegendEntry(styles.TRUTH, "truth"))
    marks.append(Line(seen.x, seen.curve, styles.MODEL, "average"))
    return Chart(title="Members", subtitle=layer.subtitle, legend=legend, x=layer.x, y=layer.y, marks=marks)


def _blend_bars(scene: Scene, title: str, values: list[float]) -> Bars:
    names = [model.family for model in _blend_and_members(scene)]
    found, colours = np.array(values, dtype=float), [styles.FITS] * (len(names) - 1) + [styles.MODEL]
    reach = min(1.5 * guessing(scene), rounded_up(np.max(found, initial=0, where=np.isfinite(found))))
    return Bars(
        title=title, subtitle="each family, and their blend", names=names, values=found, bar_styles=colours, reach=reach
    )


def _blend_and_members(scene: Scene) -> list[Model]:
    return [*scene.model.parts(), scene.model]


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
    scale = scale_of(decomposition)
    members, alone, rho = scale.places, decomposition.member_variance, decomposition.rho
    series = [
        ("measured", decomposition.variance, styles.VARIANCE),
        ("ρσ²+(1−ρ)σ²/m", rho * alone + (1 - rho) * alone / members, styles.FORMULA),
        ("σ²/m", alone / members, styles.IDEAL),
    ]
    y = Axis("variance", 0, rounded_up(np.max(decomposition.variance)))
    marks, legend = along_knob(scale, series, value_of(scene, size), y)
    # Measured values are drawn as points, or they would hide the formula that they lie on.
    marks = [
        Points(m.x, m.y, m.style, m.name, marked=True) if isinstance(m, Line) and m.name == "measured" else m
        for m in marks
    ]
    subtitle = f"by {size.label} (m); σ² {format_number(alone)}, ρ {format_number(rho, 2)}"
    return Chart(title="Variance", subtitle=subtitle, legend=legend, x=scale.axis, y=y, marks=marks)


def rho_figure(scene: Scene) -> Chart:
    if scene.settings.family != Forest.family:
        raise NothingToShow("A forest lowers ρ by trying fewer features at each split.", "Press t to see it.")
    if (width := len(scene.data.features)) == 1:
        raise InputError("With one feature a forest is plain bagging. Try the friedman problem.")
    forest = scene.varied(metric=MSE, bag=None, blend=False, trees=TREES_FOR_RHO)
    decomposition = decomposition_along(forest, sweep_spec(forest, MAX_FEATURES))
    scale, y = (
        scale_of(decomposition),
        Axis("ρ", 0, rounded_up(1.1 * np.max(decomposition.rho))),
    )
    marks, legend = along_knob(scale, [("forest", decomposition.rho, styles.RHO)], value_of(forest, MAX_FEATURES), y)
    marks.insert(0, Line(scale.places, np.full(len(scale.places), decomposition.rho[-1]), styles.GUIDE, "bagging"))
    legend.append(LegendEntry(styles.GUIDE, f"bagging (all {width})", format_number(float(decomposition.rho[-1]))))
    return Chart(title="Correlation", subtitle="ρ by features per split", legend=legend, x=scale.axis, y=y, marks=marks)


def verdict(scene: Scene) -> Verdict:
    if boosting.is_boosting(scene.settings):
        return boosting.verdict(scene)
    if (size := scene.model.size_knob) is None:
        *members, blend = _blend_errors(scene)
        return diagnose_blend(blend, members)
    return diagnose_averaging(_by_size(scene, size), value_of(scene, size))


def _enter(scene: Scene) -> Change:
    """Bagged high degrees are wild, which would make a poor first sight of what averaging does."""
    settings, data = scene.settings, optional(lambda: scene.data)
    if data is None or settings.model != Settings(seed=settings.seed).with_opening_values(data).model:
        return Change(settings)
    forest = settings.focused(TREES.name, Forest.family, passing=True)
    return Change(forest, "Showing the forest. Press d to bag the linear model.")


def _leave(settings: Settings) -> Settings:
    if (home := settings.worked_on) and settings.focus == TREES.name:
        return settings.focused(FAMILIES[home].sliders[0].name, home)
    return settings


VIEW = View(
    "ensemble",
    "Ensemble",
    "bagging, forests, boosting and blends",
    [
        ("Members", members_figure),
        ("Error", error_figure),
        ("Variance", variance_figure),
        ("Importances", permutation_bars),
        ("Correlation", rho_figure),
    ],
    verdict,
    sliders=[BAG_SLIDER, INDEPENDENT_SLIDER, BLEND_SLIDER],
    default_bag=DEFAULT_BAG,
    on_enter=_enter,
    on_leave=_leave,
    play=boosting.play,
    other_panes=lambda settings: boosting.PANES if boosting.is_boosting(settings) else None,
)
