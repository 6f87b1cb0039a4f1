"""The fit itself: over one feature, against the actual values, or as a map of decisions."""

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Data
from engine.studies.inspection.held_out import HeldOut
from engine.studies.inspection.intervals import Intervals
from engine.studies.inspection.snapshot import Snapshot, decision_map, snapshot
from tui.compute.runner import Priority
from tui.compute.scene import Scene, optional, prefetch
from tui.compute.sweeps import held_out_of
from tui.figures import styles
from tui.figures.axes import Axis, rounded_up
from tui.figures.charts import Bars, Chart, Classes, Figure, LegendEntry, Line, Mark, Points, Region
from tui.state.settings import Settings
from tui.views.plots.classes import on_screen, roc_chart
from tui.views.plots.scales import SHOWN_ROWS, feature_axis, target_axis

CLASS_STYLES = styles.NEGATIVE, styles.POSITIVE
INTERVAL_KEY = LegendEntry(styles.INTERVAL, "90% interval")


@dataclass(frozen=True, eq=False)
class DataLayer:
    """The data along one feature, which stays put under whatever is fitted to it."""

    x: Axis
    y: Axis
    points: Points
    subtitle: str
    chosen: tuple[Points, ...] = ()
    """The point that is being edited, if any."""


def _data_layer(data: Data, feature: int) -> DataLayer:
    shown = data.some(SHOWN_ROWS)
    x = shown.X[:, feature]
    if data.features[feature].levels:
        x = x + np.random.default_rng(0).uniform(-0.3, 0.3, len(x))
    subtitle = f"{data.target} by {data.features[feature].name}{', the rest typical' * (len(data.features) > 1)}"
    return DataLayer(
        feature_axis(data, feature), target_axis(data, shown), Points(x, shown.y, styles.DATA, "data"), subtitle
    )


def data_layer(scene: Scene) -> DataLayer:
    """Edits leave the axes alone, except that they grow to hold a point that has left them."""
    settings, data = scene.settings, scene.data
    if not (settings.source.points or settings.point):
        return scene.ask(_data_layer, data, scene.feature)
    layer, x, is_chosen = unedited_layer(scene), data.X[:, 0], data.numbers == settings.point
    moved = np.array([point for _, point in settings.source.points if point]).reshape(-1, 2)
    across, up = (_holding(axis, at) for axis, at in zip((layer.x, layer.y), moved.T, strict=True))
    chosen = Points(x[is_chosen], data.y[is_chosen], styles.CHOSEN_POINT, marked=True, held=True)
    return replace(layer, x=across, y=up, points=replace(layer.points, x=x, y=data.y), chosen=(chosen,))


def _holding(axis: Axis, values: Floats) -> Axis:
    low, high = values.min(initial=axis.low), values.max(initial=axis.high)
    margin = 0.04 * (high - low)
    return replace(axis, low=low - margin * (low < axis.low), high=high + margin * (high > axis.high))


def unedited_layer(scene: Scene) -> DataLayer:
    return scene.ask(_data_layer, scene.unedited_data, 0)


def snapshot_of(scene: Scene, settings: Settings | None = None) -> Snapshot:
    settings = settings or scene.settings
    return scene.study(snapshot, settings.model, scene.rows_for(settings), scene.feature, priority=Priority.FIT)


def layered(layer: DataLayer, *curves: Mark) -> list[Mark]:
    """Points go on top of the curves. But a crowd would bury them, so it goes underneath."""
    return [*([*curves, layer.points] if len(layer.points.x) <= 300 else [layer.points, *curves]), *layer.chosen]


def fit_chart(scene: Scene) -> Figure:
    settings, data, width = scene.settings, scene.data, len(scene.data.features)
    if width > 1 and settings.metric.needs_classes and (width == 2 or data.problem):
        return _decisions(scene)
    if width > 1 and settings.x is None and data.rows > 1:
        return on_screen(roc_chart, scene) if data.classes else _against_actual(scene)
    if data.features[scene.feature].levels:
        return _by_level(scene)
    layer, seen = optional(lambda: data_layer(scene)), snapshot_of(scene)
    layer = layer or data_layer(scene)
    curves, legend = [], [LegendEntry(styles.DATA, "data")]
    if seen.truth is not None:
        curves.append(Line(seen.x, seen.truth, styles.TRUTH, "truth"))
        legend.append(LegendEntry(styles.TRUTH, "truth"))
    legend.append(LegendEntry(styles.MODEL, scene.model.describe()))
    if (
        width == 1
        and not (data.problem or data.classes)
        and (ends := optional(lambda: _band(data, held_out_of(scene), seen.curve)))
    ):
        curves.append(Line(seen.x, np.array(ends), styles.INTERVAL, "interval"))
        legend.append(INTERVAL_KEY)
    if (pinned := settings.pinned) and (old := optional(lambda: snapshot_of(scene, pinned))):
        curves.append(Line(old.x, old.curve, styles.PINNED, "pinned"))
        legend.append(LegendEntry(styles.PINNED, f"pinned: {pinned.model.describe()}"))
    marks = layered(layer, *curves, Line(seen.x, seen.curve, styles.MODEL, "model"))
    return Chart(title="Fit", subtitle=layer.subtitle, legend=legend, x=layer.x, y=layer.y, marks=marks)


def _by_level(scene: Scene) -> Bars:
    seen, feature = snapshot_of(scene), scene.data.features[scene.feature]
    values = seen.curve[np.searchsorted(seen.x, np.arange(len(feature.levels)))]
    subtitle = f"predicted {scene.data.target} by {feature.name}{', the rest typical' * (len(scene.data.features) > 1)}"
    reach = rounded_up(float(np.abs(np.nan_to_num(values, posinf=0, neginf=0)).max()))
    is_signed = bool((values < 0).any())
    return Bars(
        title="Fit", subtitle=subtitle, names=feature.levels, values=values, reach=reach, ranked=True, signed=is_signed
    )


def _band(data: Data, seen: HeldOut, predictions: Floats) -> tuple[Floats, Floats]:
    """The interval that --interval would give, as far as it depends on the prediction."""
    return Intervals.of(data, seen, 0).around(predictions, predictions[:, None], 0.9)


def _target_axis(data: Data) -> Axis:
    return target_axis(data, data.some(SHOWN_ROWS))


def target_axis_of(scene: Scene) -> Axis:
    return scene.ask(_target_axis, scene.data)


def _against_actual(scene: Scene) -> Chart:
    prefetch(lambda: target_axis_of(scene))
    chart = actual_chart(scene.data, held_out_of(scene), scene.model.describe(), target_axis_of(scene))
    if (pinned := scene.settings.pinned) and (old := optional(lambda: held_out_of(scene, pinned).some(SHOWN_ROWS))):
        marks = [*chart.marks[:-1], Points(old.predicted, old.actual, styles.PINNED, "pinned"), chart.marks[-1]]
        legend = [*chart.legend, LegendEntry(styles.PINNED, f"pinned: {pinned.model.describe()}")]
        return replace(chart, marks=marks, legend=legend)
    return chart


def actual_chart(data: Data, seen: HeldOut, label: str, y: Axis | None = None) -> Chart:
    y = y or _target_axis(data)
    ends, shown = np.array([y.low, y.high]), seen.some(SHOWN_ROWS)
    marks: list[Mark] = [Line(ends, ends, styles.GUIDE)]
    legend = [LegendEntry(styles.POINT, label), LegendEntry(styles.GUIDE, "perfect")]
    low, high = np.quantile(np.nan_to_num(shown.predicted).clip(y.low, y.high), [0.002, 0.998])
    reached = np.linspace(low, high, 60)
    if not data.problem and (band := optional(lambda: _band(data, seen, reached))):
        marks.append(Line(reached, np.array(band), styles.INTERVAL, "interval"))
        legend.insert(1, INTERVAL_KEY)
    marks.append(Points(shown.predicted, shown.actual, styles.POINT, "model", held=True))
    predicted, actual = Axis("predicted", y.low, y.high), Axis(f"actual {y.name}", y.low, y.high)
    subtitle = f"{y.name} by its held-out prediction"
    return Chart(title="Fit", subtitle=subtitle, legend=legend, x=predicted, y=actual, marks=marks)


def _decisions(scene: Scene) -> Chart:
    data, first = scene.data, scene.feature
    others = [*range(first + 1, len(data.features)), *range(first)]
    second = next((place for place in others if not data.features[place].levels), others[0])
    seen = scene.study(decision_map, scene.model, data, first, second, priority=Priority.FIT)
    shown = scene.ask(Data.some, data, 400)
    x, y = feature_axis(data, first), feature_axis(data, second)
    marks: list[Mark] = [Region(seen.chosen, styles.CHOSEN)]
    legend = [LegendEntry(style, name) for style, name in zip(CLASS_STYLES, data.classes, strict=True)]
    legend.append(LegendEntry(styles.CHOSEN, f"predicts {data.classes[1]}"))
    if (boundary := seen.best_boundary()) is not None:
        edge = x.low + boundary[0] * (x.high - x.low), y.low + boundary[1] * (y.high - y.low)
        marks.append(Points(*edge, styles.BOUNDARY, "best boundary", marked=False))
        legend.append(LegendEntry(styles.BOUNDARY, "best boundary"))
    by_class = zip((shown.X[shown.y == label] for label in (0, 1)), CLASS_STYLES, data.classes, strict=True)
    marks.append(Classes([Points(rows[:, first], rows[:, second], style, name) for rows, style, name in by_class]))
    return Chart(title="Decisions", subtitle=f"{y.name} by {x.name}", legend=legend, x=x, y=y, marks=marks)
