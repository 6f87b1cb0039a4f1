"""View 2: many fits from different training sets, and what their spread and their centre say."""

import numpy as np

from engine.messages import format_number
from engine.metrics import MSE
from engine.studies.diagnosis import Verdict
from engine.studies.inspection.slices import ManyFits, many_fits
from tui.compute.scene import Scene, prefetch
from tui.compute.sweeps import SweepSpec, decomposition_along, decomposition_with_cv
from tui.figures.axes import Axis, rounded_up
from tui.figures.charts import Bars, Chart, Cursor, LegendEntry, Line, Mark, Points
from tui.figures.contours import ellipses
from tui.render.cells import palette as inks
from tui.views import View
from tui.views.overview import guessing
from tui.views.plots.curves import decomposition_bars, decomposition_series
from tui.views.plots.fit import data_layer

DRAWN_FITS = 16


def _fits(scene: Scene) -> ManyFits:
    prefetch(lambda: data_layer(scene))
    return scene.study(many_fits, scene.model, scene.data, scene.feature, scene.settings.seed)


def _queries(scene: Scene, seen: ManyFits) -> list[int]:
    return [round(share * (len(seen.x) - 1)) for share in (scene.settings.query_a, scene.settings.query_b)]


def _cursors(scene: Scene, seen: ManyFits) -> list[Mark]:
    return [Cursor(float(seen.x[at]), name) for at, name in zip(_queries(scene, seen), "AB", strict=True)]


def fits_figure(scene: Scene) -> Chart:
    seen, layer = _fits(scene), data_layer(scene)
    drawn = seen.fits[:DRAWN_FITS]
    marks: list[Mark] = [Line(seen.x, drawn, inks.FITS, "fit")]
    source = "fresh samples" if seen.pointwise else "halves of the rows"
    legend = [LegendEntry(inks.FITS, f"{len(drawn)} fits to {source}"), LegendEntry(inks.MEAN, "mean fit")]
    if seen.pointwise:
        marks.append(Line(seen.x, seen.pointwise.truth, inks.TRUTH, "truth"))
        legend.append(LegendEntry(inks.TRUTH, "truth"))
    marks += [Line(seen.x, seen.mean, inks.MEAN, "mean fit"), *_cursors(scene, seen)]
    return Chart(title="Many fits", subtitle=layer.subtitle, legend=legend, x=layer.x, y=layer.y, marks=marks)


def along_x_figure(scene: Scene) -> Chart:
    seen, x, worst = _fits(scene), data_layer(scene).x, guessing(scene.varied(metric=MSE)) or 1.0
    series = [("variance", seen.variance, inks.VARIANCE)]
    caption = "A table has no known truth to measure bias from. Try the sine problem."
    if known := seen.pointwise:
        series, caption = [("noise", known.noise, inks.NOISE), ("bias²", known.bias2, inks.BIAS), *series], ""
    marks = [Line(seen.x, values, ink, name, floored=True) for name, values, ink in series]
    return Chart(
        title=f"Along {x.name}",
        subtitle="squared error",
        legend=[LegendEntry(ink, name) for name, _, ink in series],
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
        Points(darts[0], darts[1], inks.DARTS, "fits", marked=False),
        Points(mean[:1], mean[1:], inks.MEAN_POINT, "mean fit", marked=True),
    ]
    legend = [LegendEntry(inks.DARTS, "fits"), LegendEntry(inks.MEAN_POINT, "mean")]
    if seen.pointwise:
        marks.append(Points(centre[:1], centre[1:], inks.BULLSEYE, "truth", marked=True))
        ring = rounded_up(reach / 3)
        marks.insert(0, Line(*ellipses(np.eye(2), centre, (ring * np.array([1, 2])) ** 2 / 2), inks.GUIDE))
        legend += [LegendEntry(inks.BULLSEYE, "truth"), LegendEntry(inks.GUIDE, f"{format_number(ring)} apart")]
    x, y = (Axis(f"at {name}", mid - reach, mid + reach) for name, mid in zip("AB", centre.tolist(), strict=True))
    subtitle = "fit at B (up) by fit at A"
    return Chart(title="Dartboard", subtitle=subtitle, legend=legend, x=x, y=y, marks=marks, square=True)


def totals_figure(scene: Scene) -> Bars:
    prefetch(lambda: guessing(scene))
    return decomposition_bars(decomposition_with_cv(scene, SweepSpec(scene.model, scene.data)), guessing(scene))


def verdict(scene: Scene) -> Verdict:
    decomposition = decomposition_along(scene, SweepSpec(scene.model, scene.data))
    *parts, (_, total, _) = decomposition_series(decomposition)
    largest = max(parts, key=lambda part: part[1][0])[0]
    added = " + ".join(f"{name} {format_number(float(value[0]))}" for name, value, _ in parts)
    return Verdict("neutral", f"Mostly {largest}", f"{added} = {format_number(float(total[0]))}")


VIEW = View(
    [
        ("Many fits", fits_figure),
        ("Dartboard", dartboard_figure),
        ("Totals", totals_figure),
        ("Along x", along_x_figure),
    ],
    verdict,
)
