"""What the fit leaves over, and whether it looks like Gaussian noise."""

from collections.abc import Callable

import numpy as np

from engine.messages import InputError, format_number
from engine.studies.diagnosis import Verdict, diagnose_influence, diagnose_residuals
from engine.studies.inspection.classification import THRESHOLD, confusion
from engine.studies.inspection.influence import influence, remote_row
from engine.studies.inspection.residuals import REACH, Residuals, residuals
from tui.compute.runner import Priority
from tui.compute.scene import SMALL_ROWS, Scene, prefetch
from tui.compute.sweeps import held_out_of
from tui.controls.sliders import has_classes, option_slider
from tui.figures import styles
from tui.figures.axes import Axis, rounded_up
from tui.figures.charts import Chart, Columns, Figure, LegendEntry, Line, Mark, Points, Sheet
from tui.views.plots.classes import calibration_chart, confusion_sheet, on_screen, roc_chart, threshold_of
from tui.views.plots.fit import target_axis_of
from tui.views.view import View


def residuals_of(scene: Scene) -> Residuals:
    prefetch(lambda: target_axis_of(scene))
    return scene.study(residuals, scene.model, scene.data, scene.settings.seed, priority=Priority.FIT)


def _with_spread(scene: Scene) -> Residuals:
    if (seen := residuals_of(scene)).is_exact:
        raise InputError("The fit is exact, so its residuals have no shape.")
    return seen


def scatter_figure(scene: Scene) -> Chart:
    seen, target = residuals_of(scene), target_axis_of(scene)
    ends, reach = np.array([target.low, target.high]), max((target.high - target.low) / 5, rounded_up(3.2 * seen.sigma))
    marks: list[Mark] = [
        Line(ends, np.outer([-2, 2], [seen.sigma] * 2), styles.GAUSSIAN_GUIDE),
        Line(ends, np.zeros(2), styles.GUIDE),
        Points(seen.predicted, seen.residuals, styles.POINT, "residual", held=True),
    ]
    legend = [
        LegendEntry(styles.POINT, "held-out rows" if seen.held_out else "training rows"),
        LegendEntry(styles.GAUSSIAN_GUIDE, "±2σ"),
    ]
    x, y = Axis("predicted", target.low, target.high), Axis("actual − predicted", -reach, reach)
    return Chart(title="Residuals", subtitle=f"{y.name}, by prediction", legend=legend, x=x, y=y, marks=marks)


def histogram_figure(scene: Scene) -> Chart:
    seen = _with_spread(scene)
    z = np.linspace(-REACH, REACH, 65)
    bars = 14 if scene.data.rows < 150 else 28
    tallest = np.convolve(seen.density, np.full(len(seen.density) // bars, bars / len(seen.density))).max()
    marks: list[Mark] = [
        Columns(seen.density, styles.HISTOGRAM, "residuals", bars),
        Line(z, np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi), styles.GAUSSIAN, "Gaussian"),
    ]
    legend = [
        LegendEntry(styles.GAUSSIAN, "Gaussian, σ", format_number(seen.sigma)),
        LegendEntry(None, "log-lik.", format_number(seen.log_likelihood)),
    ]
    x, y = Axis("residual / σ", -REACH, REACH), Axis("density", 0, max(0.6, rounded_up(1.1 * tallest)))
    return Chart(title="Histogram", subtitle="density by residual", legend=legend, x=x, y=y, marks=marks)


def quantile_figure(scene: Scene) -> Chart:
    seen, ends = _with_spread(scene), np.array([-REACH, REACH], dtype=float)
    marks: list[Mark] = [
        Line(ends, ends, styles.GAUSSIAN_GUIDE),
        Points(seen.gaussian_quantiles, seen.quantiles, styles.POINT, "quantile", held=True),
    ]
    legend = [LegendEntry(styles.POINT, "sorted residuals"), LegendEntry(styles.GAUSSIAN_GUIDE, "if Gaussian")]
    reach = max(3.0, 1.05 * float(seen.gaussian_quantiles[-1]))
    x, y = Axis("Gaussian", -reach, reach), Axis("residual / σ", -REACH, REACH)
    return Chart(title="Quantiles", subtitle="residual / σ by Gaussian", legend=legend, x=x, y=y, marks=marks)


def worst_figure(scene: Scene) -> Sheet:
    seen = residuals_of(scene)
    rows = [
        [
            (f"{row:d}", styles.STRONG),
            *((format_number(value), styles.PLAIN) for value in (actual, predicted, actual - predicted)),
        ]
        for row, actual, predicted in zip(
            seen.worst_rows.tolist(), seen.worst_actual, seen.worst_predicted, strict=True
        )
    ]
    header = "row", "actual", "predicted", "off by"
    return Sheet(title="Worst rows", header=header, rows=rows, aligned_right=frozenset(range(4)))


def _either(of_number: Callable[[Scene], Figure], of_classes: Callable[..., Figure]) -> Callable[[Scene], Figure]:
    return lambda scene: on_screen(of_classes, scene) if scene.data.classes else of_number(scene)


def steering_verdict(scene: Scene) -> Verdict | None:
    """Such a row has a small residual, and makes cross-validation favour a constant."""
    data = scene.data
    if data.rows > SMALL_ROWS or (row := scene.ask(remote_row, data)) is None:
        return None
    return diagnose_influence(scene.ask(influence, scene.model, data, row, priority=Priority.STUDY))


def verdict(scene: Scene) -> Verdict:
    if not (classes := scene.data.classes):
        return steering_verdict(scene) or diagnose_residuals(residuals_of(scene))
    threshold = threshold_of(scene)
    return Verdict(
        "neutral", f"At {format_number(threshold)}", confusion(held_out_of(scene), threshold).sentence(classes[1])
    )


VIEW = View(
    "residuals",
    "Residuals",
    "their shape, and the worst rows; for two classes, ROC and calibration",
    [
        ("Residuals", _either(scatter_figure, roc_chart)),
        ("Histogram", _either(histogram_figure, calibration_chart)),
        ("Quantiles", _either(quantile_figure, confusion_sheet)),
        ("Worst rows", worst_figure),
    ],
    verdict,
    short_title="Resid",
    sliders=[option_slider(THRESHOLD, 0.5)._replace(applies=has_classes)],
    sliders_title="Decision",
    options={THRESHOLD: 0.5},
)
