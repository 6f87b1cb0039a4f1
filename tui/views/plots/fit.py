"""The fit itself: over one feature, against the actual values, or as a map of decisions."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from engine.data.dataset import Data
from engine.studies.inspection.held_out import HeldOut, held_out
from engine.studies.inspection.snapshot import Snapshot, decision_map, snapshot
from tui.compute.runner import Priority
from tui.compute.scene import Scene, optional
from tui.figures import styles
from tui.figures.axes import Axis
from tui.figures.charts import Chart, Classes, LegendEntry, Line, Mark, Points, Region
from tui.state.settings import Settings
from tui.views.plots.scales import SHOWN_ROWS, feature_axis, target_axis

CLASS_STYLES = styles.NEGATIVE, styles.POSITIVE


@dataclass(frozen=True, eq=False)
class DataLayer:
    """The data along one feature, which stays put under whatever is fitted to it."""

    x: Axis
    y: Axis
    points: Points
    subtitle: str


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
    return scene.ask(_data_layer, scene.data, scene.feature)


def snapshot_of(scene: Scene, settings: Settings | None = None) -> Snapshot:
    settings = settings or scene.settings
    return scene.study(snapshot, settings.model, scene.rows_for(settings), scene.feature, priority=Priority.FIT)


def layered(layer: DataLayer, *curves: Mark) -> list[Mark]:
    """Points go on top of the curves. But a crowd would bury them, so it goes underneath."""
    return [*curves, layer.points] if len(layer.points.x) <= 300 else [layer.points, *curves]


def fit_chart(scene: Scene) -> Chart:
    settings, width = scene.settings, len(scene.data.features)
    if width > 1 and settings.metric.needs_classes:
        return _decisions(scene)
    if width > 1 and settings.x is None and scene.data.rows > 1:
        return _against_actual(scene)
    layer, seen = optional(lambda: data_layer(scene)), snapshot_of(scene)
    layer = layer or data_layer(scene)
    curves, legend = [], [LegendEntry(styles.DATA, "data")]
    if seen.truth is not None:
        curves.append(Line(seen.x, seen.truth, styles.TRUTH, "truth"))
        legend.append(LegendEntry(styles.TRUTH, "truth"))
    legend.append(LegendEntry(styles.MODEL, scene.model.describe()))
    if (pinned := settings.pinned) and (old := optional(lambda: snapshot_of(scene, pinned))):
        curves.append(Line(old.x, old.curve, styles.PINNED, "pinned"))
        legend.append(LegendEntry(styles.PINNED, f"pinned: {pinned.model.describe()}"))
    marks = layered(layer, *curves, Line(seen.x, seen.curve, styles.MODEL, "model"))
    return Chart(title="Fit", subtitle=layer.subtitle, legend=legend, x=layer.x, y=layer.y, marks=marks)


def _held_out(scene: Scene, settings: Settings) -> HeldOut:
    data = scene.rows_for(settings)
    return scene.study(held_out, settings.model, data, settings.cv, settings.seed, priority=Priority.FIT)


def _against_actual(scene: Scene) -> Chart:
    layer, seen = optional(lambda: data_layer(scene)), _held_out(scene, scene.settings)
    y = (layer or data_layer(scene)).y
    ends = np.array([y.low, y.high])
    marks: list[Mark] = [Line(ends, ends, styles.GUIDE)]
    legend = [LegendEntry(styles.POINT, scene.model.describe()), LegendEntry(styles.GUIDE, "perfect")]
    if (pinned := scene.settings.pinned) and (old := optional(partial(_held_out, scene, pinned))):
        marks.append(Points(old.actual, old.predicted, styles.PINNED, "pinned"))
        legend.append(LegendEntry(styles.PINNED, f"pinned: {pinned.model.describe()}"))
    marks.append(Points(seen.actual, seen.predicted, styles.POINT, "model", held=True))
    actual, predicted = Axis(f"actual {y.name}", y.low, y.high), Axis("predicted", y.low, y.high)
    return Chart(title="Fit", subtitle="out-of-fold prediction", legend=legend, x=actual, y=predicted, marks=marks)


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
