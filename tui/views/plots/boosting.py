"""Boosting round by round, beside bagging of the same small trees."""

from dataclasses import replace

import numpy as np

from engine.messages import counted
from engine.metrics import MSE
from engine.models.boosting.model import OPENING_ROUNDS, RATE, ROUNDS, Boost
from engine.models.trees import Forest
from engine.models.trees.model import TREES
from engine.params import magnitude
from engine.studies.bias_variance.decomposition import Decomposition
from engine.studies.diagnosis import Verdict, diagnose_boosting
from engine.studies.inspection.rounds import Round, bagged_alike, last_round
from engine.studies.inspection.snapshot import Snapshot, snapshot
from tui.compute.runner import Priority
from tui.compute.scene import Scene, prefetch
from tui.compute.sweeps import SweepSpec, curve_along, decomposition_along, sweep_spec
from tui.figures import styles
from tui.figures.axes import Axis
from tui.figures.charts import Chart, LegendEntry, Line, Mark, Points
from tui.figures.styles import SeriesStyle
from tui.state.settings import Settings
from tui.views.plots.curves import along_knob, error_chart, scale_of
from tui.views.plots.fit import data_layer, layered, snapshot_of
from tui.views.plots.scales import SHOWN_ROWS, error_axis

PLAYED = tuple(sorted({*range(1, 21), *(int(magnitude(rounds)) for rounds in ROUNDS.ladder)}))
"""Every early round, where most happens, and then the slider's stops."""


def is_boosting(settings: Settings) -> bool:
    return settings.family == Boost.family and not (settings.blend or settings.mixed or settings.bag)


def _boost(scene: Scene) -> Boost:
    found = scene.model.find(Boost)
    assert found is not None
    return found


def _round(scene: Scene) -> Round:
    data = scene.ask(type(scene.model).rows_for, scene.model, ROUNDS, scene.data)
    return scene.study(last_round, _boost(scene), data, scene.feature, SHOWN_ROWS, priority=Priority.FIT)


def _rounds(scene: Scene) -> int:
    return _boost(scene).trees or _round(scene).number


def _bagging(scene: Scene, trees: int) -> Forest:
    return bagged_alike(_boost(scene), scene.data.rows, trees)


def _over_data(scene: Scene, seen: Snapshot, title: str, name: str, style: SeriesStyle) -> Chart:
    layer, legend = data_layer(scene), [LegendEntry(style, name)]
    curves: list[Mark] = []
    if seen.members is not None:
        curves.append(Line(seen.x, seen.members, styles.FITS, "tree"))
    if seen.truth is not None:
        curves.append(Line(seen.x, seen.truth, styles.TRUTH, "truth"))
        legend.append(LegendEntry(styles.TRUTH, "truth"))
    marks = layered(layer, *curves, Line(seen.x, seen.curve, style, title.lower()))
    return Chart(title=title, subtitle=layer.subtitle, legend=legend, x=layer.x, y=layer.y, marks=marks)


def sum_figure(scene: Scene) -> Chart:
    prefetch(lambda: data_layer(scene))
    return _over_data(scene, snapshot_of(scene), "Boosting", f"sum of {counted(_rounds(scene), 'tree')}", styles.MODEL)


def mean_figure(scene: Scene) -> Chart:
    bagging = _bagging(scene, _rounds(scene))
    seen = scene.study(snapshot, bagging, scene.data, scene.feature, priority=Priority.FIT)
    return _over_data(scene, seen, "Bagging", f"mean of {counted(bagging.trees, 'tree')}", styles.BAGGING)


def round_figure(scene: Scene) -> Chart:
    seen, layer, name = _round(scene), data_layer(scene), "tree"
    reach = seen.reach or 1.0
    # With more features, a slice through the tree would miss most of its splits.
    is_line = len(scene.data.features) == 1
    tree: Mark = (
        Line(seen.x, seen.tree, styles.MODEL, name)
        if is_line
        else Points(seen.feature_values, seen.tree_at_rows, styles.POINT, name)
    )
    residuals = Points(seen.feature_values, seen.residuals, styles.DATA, "residual")
    zero = Line(np.array([layer.x.low, layer.x.high]), np.zeros(2), styles.GUIDE)
    legend = [
        LegendEntry(styles.DATA, "residuals"),
        LegendEntry(styles.MODEL if is_line else styles.POINT, f"tree {seen.number:,}"),
        LegendEntry(None, "added", f"×{RATE.shown(_boost(scene).rate)}"),
    ]
    return Chart(
        title=f"Round {seen.number:,}",
        subtitle="a tree fits what is left",
        legend=legend,
        x=layer.x,
        y=Axis("residual", -reach, reach),
        marks=[zero, tree, residuals] if is_line else [zero, residuals, tree],
    )


def _by_rounds(scene: Scene) -> SweepSpec:
    """One sweep serves every frame of the animation."""
    spec = sweep_spec(scene, ROUNDS)
    return replace(spec, values=tuple(sorted({*PLAYED, *(spec.values or ()), _rounds(scene)}, key=magnitude)))


def _decompositions(scene: Scene) -> tuple[Decomposition, Decomposition]:
    """Of boosting and of bagging, at the same numbers of trees."""
    squared = scene.varied(metric=MSE)
    spec = _by_rounds(squared)
    # More trees than these change nothing that can be seen in bagging, and would take most of the time.
    counts = tuple(min(magnitude(trees), magnitude(TREES.ladder[-1])) for trees in spec.values or ())
    bagging = SweepSpec(_bagging(squared, 1), spec.data, TREES.name, counts)
    prefetch(lambda: decomposition_along(squared, spec))
    bagged = decomposition_along(squared, bagging)
    return decomposition_along(squared, spec), bagged


def parts_figure(scene: Scene) -> Chart:
    boosted, bagged = _decompositions(scene)
    (bias_name, bias), (_, variance), *_ = boosted.parts.items()
    bagged_bias, bagged_variance, *_ = bagged.parts.values()
    series = [
        (bias_name, bias, styles.BIAS),
        ("variance", variance, styles.VARIANCE),
        ("bagged", bagged_bias, styles.BAGGED_BIAS),
        ("bagged", bagged_variance, styles.BAGGED_VARIANCE),
    ]
    # The variances are small beside the first bias, and only a log axis shows what becomes of both.
    scale, every = scale_of(boosted), [values for _, values, _ in series]
    y = error_axis("MSE", every, float(np.min(variance)), float(boosted.total[0]))
    marks, legend = along_knob(scale, series, _rounds(scene), y)
    subtitle = f"dotted for bagging{', log scale' * (y.scale == 'log')}"
    return Chart(title="Bias and variance", subtitle=subtitle, legend=legend, x=scale.axis, y=y, marks=marks)


def error_figure(scene: Scene) -> Chart:
    return error_chart(curve_along(scene, _by_rounds(scene)), _rounds(scene))


def verdict(scene: Scene) -> Verdict:
    return diagnose_boosting(*_decompositions(scene), _rounds(scene))


def play(scene: Scene, is_starting: bool) -> Settings | None:
    """Starting turns to boosting. It goes on from a pause, and otherwise begins with the first round."""
    settings = scene.settings
    rounds = settings.value(Boost.family, ROUNDS)
    following = next((later for later in PLAYED if later > magnitude(rounds)), None)
    if is_starting:
        is_paused = is_boosting(settings) and following is not None and rounds != OPENING_ROUNDS
        settings = replace(settings, blend=False, mixed=(), bag=None).focused(ROUNDS.name, Boost.family)
        following = rounds if is_paused else 1
    return None if following is None else settings.with_value(Boost.family, ROUNDS, following)


PANES = [
    ("Boosting", sum_figure),
    ("Round", round_figure),
    ("Bias and variance", parts_figure),
    ("Bagging", mean_figure),
    ("Error", error_figure),
]
