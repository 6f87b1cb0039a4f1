"""How the error is estimated, and what it says over two knobs and over the number of rows."""

import numpy as np

from engine.data.dataset import Data
from engine.data.folds import Scheme, make_folds
from engine.data.problems import ROWS
from engine.messages import InputError, format_number
from engine.metrics import RMSE, has_units
from engine.models.registry import FAMILIES
from engine.params import Knob, Value, magnitude
from engine.studies.curves import error_map
from tui.compute.scene import Scene, optional, prefetch
from tui.compute.sweeps import SweepSpec, curve_along, guessing, sweep_spec, value_of
from tui.figures import styles
from tui.figures.axes import rounded_up
from tui.figures.charts import Bars, Chart, FoldMap, Heat, LegendEntry
from tui.naming import scheme_name
from tui.views.overview import rows_verdict
from tui.views.plots.expected import judged_error_chart
from tui.views.view import View

SCHEMES: tuple[Scheme, ...] = (0.2, 5, 10, "loo")
QUICK_REFITS = 500
MAPPED_ROWS = 400


def _is_round(knob: Knob, value: Value) -> bool:
    return knob.whole or f"{value:e}".startswith(("0.000", "1.000"))


def heat_figure(scene: Scene) -> Heat | Chart:
    settings = scene.settings
    if (mapped := FAMILIES[settings.family].mapped_knobs) is None or not scene.model.knobs().keys() >= set(mapped):
        knob = settings.main_knob(settings.family)
        return judged_error_chart(scene, knob, "Error (one knob, so no map)")
    up, across = mapped
    rows = sweep_spec(scene, up).values or ()
    # The second knob's range is taken at the first one's last value, so that the map holds still.
    spec = sweep_spec(scene, across, scene.model.with_param(up, rows[-1]))
    columns = spec.values or ()
    rest = (up, rows), (across, columns), *settings.validation
    seen = scene.study(error_map, spec.model, scene.data, *rest)
    here = rows.index(value_of(scene, up)), columns.index(value_of(scene, across))
    metric, errors = (RMSE, np.sqrt(seen.cv)) if has_units(scene.data) else (settings.metric, seen.cv)
    legend = [LegendEntry(styles.HERE_ON_MAP, "here", format_number(float(errors[here])))]
    if best := seen.best:
        where = f"{up.label} {up.shown(rows[best[0]])}, {across.label} {across.shown(columns[best[1]])}"
        legend.append(LegendEntry(styles.BEST, f"lowest CV ({where})", format_number(float(errors[best]))))
    return Heat(
        title="Map",
        subtitle=f"CV {metric.label}, {up.label} by {across.label}",
        legend=legend,
        values=errors,
        x_name=across.label,
        y_name=up.label,
        x_labels=["∞" if value is None else across.shown(value) for value in columns],
        y_labels=[up.shown(value) for value in rows],
        x_marked=[_is_round(across, value) for value in columns],
        best=best,
        here=here,
    )


def _fold_pattern(data: Data, cv: Scheme, seed: int) -> tuple[list[int], bool, int]:
    folds = make_folds(data, cv, seed)
    rows = np.sort(folds.of_row)[:: max(1, data.rows // MAPPED_ROWS)]
    return rows.tolist(), folds.forward, len(folds)


def folds_figure(scene: Scene) -> FoldMap:
    settings = scene.settings
    prefetch(lambda: curve_along(scene))
    of_row, forward, count = scene.ask(_fold_pattern, scene.data, settings.cv, settings.seed)
    curve = curve_along(scene).in_units()
    errors = curve.errors
    known = errors.cv if count == 1 else errors.parts[:count, 0]
    return FoldMap(
        title="Folds",
        subtitle=f"{'rows in time order' if forward else 'shuffled rows'}, and each fold's {curve.metric.label}",
        legend=[
            LegendEntry(styles.TRAINS, "trains"),
            LegendEntry(styles.CV, "held out"),
            LegendEntry(None, "pooled", format_number(float(errors.cv[0]))),
        ],
        of_row=of_row,
        forward=forward,
        errors=np.pad(known, (0, min(count, 100_000) - len(known)), constant_values=np.nan),
    )


def schemes_figure(scene: Scene) -> Bars:
    model, data = scene.model, scene.data
    affordable = data.rows <= QUICK_REFITS or model.leaves_one_out_at_once(data)
    schemes = [cv for cv in SCHEMES if (affordable if cv == "loo" else magnitude(cv) < data.rows)]
    curves = [optional(lambda cv=cv: curve_along(scene.varied(cv=cv), SweepSpec(model, data))) for cv in schemes]  # type: ignore[misc]
    found = [(cv, curve.in_units().errors) for cv, curve in zip(schemes, curves, strict=True) if curve]
    if not found:
        curve_along(scene, SweepSpec(model, data))
        raise InputError("There are too few rows to compare ways of validating.")
    names, spreads = [scheme_name(cv) for cv, _ in found], [errors.cv_se[0] for _, errors in found]
    values, colours = [float(errors.cv[0]) for _, errors in found], [styles.CV] * len(found)
    if data.test is not None:
        names, values, colours = [*names, "test"], [*values, float(found[0][1].test[0])], [*colours, styles.TEST]
    largest = float(np.max(values, initial=0, where=np.isfinite(values)))
    return Bars(
        title="Schemes",
        subtitle=f"{(RMSE if has_units(data) else scene.settings.metric).label} ± its SE",
        caption="loo leaves one row out at a time."
        if affordable
        else f"Leaving one out would take {data.rows:,} fits.",
        names=names,
        values=np.array(values),
        spreads=np.array([*spreads, np.nan][: len(names)]),
        bar_styles=colours,
        reach=min(rounded_up(largest), 2 * guessing(scene) ** (0.5 if has_units(data) else 1)),
    )


def learning_figure(scene: Scene) -> Chart:
    return judged_error_chart(scene, ROWS, "Learning curve")


VIEW = View(
    "validation",
    "Validation",
    "folds, error map and learning curve",
    [("Map", heat_figure), ("Folds", folds_figure), ("Learning curve", learning_figure), ("Schemes", schemes_figure)],
    rows_verdict,
    short_title="CV",
)
