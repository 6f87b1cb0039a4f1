"""Figures that are shown beside every view, and found when nothing else is waiting."""

from collections.abc import Iterator, Sequence

from engine.data.dataset import Data
from engine.data.folds import Scheme
from engine.messages import Note
from engine.metrics import Loss
from engine.models.base import Model
from engine.studies.curves import curve_study
from engine.studies.drift import check_drift
from engine.studies.results import Result
from tui.compute.runner import Urgency
from tui.compute.scene import Scene
from tui.compute.sweeps import Course, course, curve_along, value_of


def error_of(scene: Scene) -> float:
    return float(curve_along(scene, Course(scene.model, scene.data), Urgency.SPARE).errors.cv[0])


def error_at_cursor(scene: Scene) -> float | None:
    knob = scene.settings.swept
    curve, here = curve_along(scene, course(scene, knob)), value_of(scene, knob)
    return float(curve.errors.cv[curve.values.index(here)]) if here in curve.values else None


def drift_of(scene: Scene) -> Sequence[Note]:
    settings = scene.settings
    if not any(feature.kind == "date" for feature in scene.data.features):
        return ()
    rest = settings.cv, settings.loss, settings.seed
    return scene.study(_drift, scene.model, scene.data, *rest, urgency=Urgency.SPARE).notes


def _drift(model: Model, data: Data, cv: Scheme, loss: Loss, seed: int) -> Iterator[Result]:
    """It yields between its steps, so that other studies get their turn."""
    for curve in curve_study(model, data, None, None, cv, loss, seed):
        yield Result(progress=curve.progress / 2)
    yield Result(notes=check_drift(model, data, float(curve.errors.cv[0]), loss, seed)[1])
