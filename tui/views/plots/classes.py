"""Plots of held-out probabilities, for a target with two classes."""

from collections.abc import Callable

import numpy as np

from engine.data.dataset import Data
from engine.messages import format_number
from engine.metrics import area_under_roc
from engine.studies.inspection.classification import THRESHOLD, calibration, confusion, roc_curve
from engine.studies.inspection.held_out import HeldOut
from tui.compute.scene import Scene
from tui.compute.sweeps import held_out_of
from tui.figures import styles
from tui.figures.axes import Axis
from tui.figures.charts import Chart, Cursor, Figure, LegendEntry, Line, Mark, Points, Sheet

_DIAGONAL = Line(np.array([0.0, 1]), np.array([0.0, 1]), styles.GUIDE)


def threshold_of(scene: Scene) -> float:
    return float(scene.settings.option(THRESHOLD, 0.5))


def on_screen(figure: Callable[[Data, HeldOut, float], Figure], scene: Scene) -> Figure:
    return figure(scene.data, held_out_of(scene), threshold_of(scene))


def roc_chart(data: Data, seen: HeldOut, threshold: float) -> Chart:
    counts, second = confusion(seen, threshold), data.classes[1]
    here = Points(np.array([counts.false_positive_rate]), np.array([counts.recall]), styles.HERE, "here", marked=True)
    legend = [
        LegendEntry(styles.MODEL, "AUC", format_number(area_under_roc(seen.predicted, seen.actual))),
        LegendEntry(styles.HERE, "threshold", format_number(threshold)),
        LegendEntry(styles.GUIDE, "guessing"),
    ]
    x, y = Axis("false alarm rate", 0, 1), Axis(f"share of {second} found", 0, 1)
    marks: list[Mark] = [_DIAGONAL, Line(*roc_curve(seen), styles.MODEL, "ROC"), here]
    return Chart(title="ROC", subtitle=f"{y.name}, on held-out rows", legend=legend, x=x, y=y, marks=marks)


def calibration_chart(data: Data, seen: HeldOut, threshold: float = 0.5) -> Chart:
    said, found = calibration(seen)
    marks: list[Mark] = [
        _DIAGONAL,
        Cursor(threshold),
        Line(said, found, styles.MODEL),
        Points(said, found, styles.POINT, "bins", True),
    ]
    legend = [LegendEntry(styles.POINT, "held-out rows, in bins"), LegendEntry(styles.GUIDE, "perfect")]
    x, y = Axis("predicted chance", 0, 1), Axis(f"share that were {data.classes[1]}", 0, 1)
    return Chart(title="Calibration", subtitle=y.name, legend=legend, x=x, y=y, marks=marks)


def confusion_sheet(data: Data, seen: HeldOut, threshold: float) -> Sheet:
    counts, classes = confusion(seen, threshold), data.classes
    rows = [
        [
            (f"is {name}", styles.PLAIN),
            *(
                (f"{counts[2 * actual + said]:,}", styles.STRONG if said == actual else styles.CAUTION)
                for said in (0, 1)
            ),
        ]
        for actual, name in enumerate(classes)
    ]
    return Sheet(
        title="Confusion",
        subtitle=f"at {format_number(threshold)}, on held-out rows",
        header=("", *(f"says {name}" for name in classes)),
        rows=rows,
        aligned_right=frozenset((1, 2)),
    )
