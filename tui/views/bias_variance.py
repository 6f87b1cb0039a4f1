"""Many fits from different training sets, and what their spread and their centre say."""

from dataclasses import replace

import numpy as np

from engine.messages import format_number
from engine.metrics import MSE
from engine.params import Knob
from engine.studies.diagnosis import diagnose_decomposition
from engine.studies.inspection.slices import ManyFits, many_fits
from tui.compute.scene import Scene, prefetch
from tui.compute.sweeps import decomposition_along, decomposition_with_cv, guessing
from tui.controls.sliders import option_slider
from tui.figures import styles
from tui.figures.axes import Axis, rounded_up
from tui.figures.charts import Bars, Chart, Cursor, LegendEntry, Line, Mark, Points
from tui.figures.contours import ellipses
from tui.views.plots.curves import decomposition_bars
from tui.views.plots.fit import data_layer, snapshot_of
from tui.views.view import View

DRAWN_FITS = 16
FEW_ROWS = 5


def _query(name: str, about: str) -> Knob:
    return Knob(
        f"query-{name.lower()}", f"{about} How far along the x axis, from 0 to 1.", "SHARE", label=f"point {name}",
        lowest=0, highest=1, ladder=tuple(i / 20 for i in range(21)), whole=False,
        slider_text=lambda at, _: f"{at:.0%}",
    )  # fmt: skip


QUERIES = {_query("A", "The dartboard's first point."): 0.25, _query("B", "The dartboard's second point."): 0.9}


def _fits(scene: Scene) -> ManyFits:
    prefetch(lambda: data_layer(scene))
    return scene.study(many_fits, scene.model, scene.data, scene.feature, scene.settings.seed)


def _queries(scene: Scene, seen: ManyFits) -> list[int]:
    return [round(scene.settings.option(*query) * (len(seen.x) - 1)) for query in QUERIES.items()]


def _cursors(scene: Scene, seen: ManyFits) -> list[Mark]:
    return [Cursor(float(seen.x[at]), name) for at, name in zip(_queries(scene, seen), "AB", strict=True)]


def fits_figure(scene: Scene) -> Chart:
    seen, layer = _fits(scene), data_layer(scene)
    drawn = seen.fits[:DRAWN_FITS]
    marks: list[Mark] = [Line(seen.x, drawn, styles.FITS, "fit")]
    source = "fresh samples" if seen.pointwise else "halves of the rows"
    legend = [LegendEntry(styles.FITS, f"{len(drawn)} fits to {source}"), LegendEntry(styles.MEAN, "mean fit")]
    if seen.pointwise:
        marks.append(Line(seen.x, seen.pointwise.truth, styles.TRUTH, "truth"))
        legend.append(LegendEntry(styles.TRUTH, "truth"))
    marks += [Line(seen.x, seen.mean, styles.MEAN, "mean fit"), *_cursors(scene, seen)]
    if scene.data.rows < FEW_ROWS and len(scene.data.features) == 1:
        own = snapshot_of(scene)
        marks += [Line(own.x, own.curve, styles.MODEL, "this sample's fit"), replace(layer.points, marked=True)]
        legend.append(LegendEntry(styles.POINT, "this sample"))
    return Chart(title="Many fits", subtitle=layer.subtitle, legend=legend, x=layer.x, y=layer.y, marks=marks)


def along_x_figure(scene: Scene) -> Chart:
    seen, x, worst = _fits(scene), data_layer(scene).x, guessing(scene.varied(metric=MSE)) or 1.0
    series = [("variance", seen.variance, styles.VARIANCE)]
    caption = "A table has no known truth to measure bias from. Try the sine problem."
    if known := seen.pointwise:
        series, caption = [("noise", known.noise, styles.NOISE), ("bias²", known.bias2, styles.BIAS), *series], ""
        caption = "Bias² has gaps where it is too small to measure." * bool(np.isnan(known.bias2).any())
    marks = [Line(seen.x, values, style, name, floored=True) for name, values, style in series]
    return Chart(
        title=f"Along {x.name}",
        subtitle="squared error",
        legend=[LegendEntry(style, name) for name, _, style in series],
        caption=caption,
        x=x,
        y=Axis("squared error", rounded_up(worst) / 1000, rounded_up(worst) * 8, "log"),
        marks=[*marks, *_cursors(scene, seen)],
    )


def dartboard_figure(scene: Scene) -> Chart:
    seen, layer = _fits(scene), data_layer(scene)
    at = _queries(scene, seen)
    centre = np.nan_to_num((seen.pointwise.truth if seen.pointwise else seen.mean)[at])
    reach = (layer.y.high - layer.y.low) / (2 if scene.data.rows < 5 else 5)
    darts, mean = seen.fits[:, at].T, seen.mean[at]
    marks: list[Mark] = [
        Points(darts[0], darts[1], styles.DARTS, "fits", marked=False),
        Points(mean[:1], mean[1:], styles.MEAN_POINT, "mean fit", marked=True),
    ]
    legend = [LegendEntry(styles.DARTS, "fits"), LegendEntry(styles.MEAN_POINT, "mean")]
    if seen.pointwise:
        marks.append(Points(centre[:1], centre[1:], styles.BULLSEYE, "truth", marked=True))
        ring = rounded_up(reach / 3)
        marks.insert(0, Line(*ellipses(np.eye(2), centre, (ring * np.array([1, 2])) ** 2 / 2), styles.GUIDE))
        legend += [LegendEntry(styles.BULLSEYE, "truth"), LegendEntry(styles.GUIDE, f"{format_number(ring)} apart")]
    x, y = (Axis(f"at {name}", mid - reach, mid + reach) for name, mid in zip("AB", centre.tolist(), strict=True))
    subtitle = "fit at B (up) by fit at A"
    return Chart(title="Dartboard", subtitle=subtitle, legend=legend, x=x, y=y, marks=marks, square=True)


def totals_figure(scene: Scene) -> Bars:
    prefetch(lambda: guessing(scene))
    return decomposition_bars(decomposition_with_cv(scene), guessing(scene), scene.data.rows < FEW_ROWS)


VIEW = View(
    "bias-variance",
    "Bias/variance",
    "many fits and the dartboard",
    [
        ("Many fits", fits_figure),
        ("Dartboard", dartboard_figure),
        ("Totals", totals_figure),
        ("Along x", along_x_figure),
    ],
    lambda scene: diagnose_decomposition(decomposition_along(scene)),
    short_title="Bias",
    sliders=[option_slider(*query) for query in QUERIES.items()],
    sliders_title="Dartboard",
    options=dict(QUERIES.items()),
)
