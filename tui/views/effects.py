"""Which features matter, what each does to the prediction, and where the model errs most."""

from dataclasses import replace

from engine.messages import InputError
from engine.studies.diagnosis import Verdict
from engine.studies.explanation import NOT_CAUSES, Driver, Explanation, explanation_study
from tui.compute.scene import Pending, Scene
from tui.controls.control import Change, Key
from tui.figures.charts import Figure
from tui.views.plots.effects import drivers_sheet, effect_figure, importance_bars, weak_spots_sheet
from tui.views.view import View


def explanation_of(scene: Scene) -> Explanation:
    if scene.data.rows < 2:
        raise InputError("Effects need at least two rows.")
    return scene.study(explanation_study, scene.model, scene.data, scene.settings.cv, scene.settings.seed)


def _chosen(scene: Scene) -> Driver:
    found = explanation_of(scene)
    name = scene.settings.x and scene.data.features[scene.feature].name
    driver = next((driver for driver in found.drivers if driver.name == name), None)
    if name and driver is None and found.progress < 1:
        raise Pending
    return driver or found.drivers[0]


def chosen_effect(scene: Scene) -> Figure:
    return effect_figure(explanation_of(scene), _chosen(scene))


def next_driver(scene: Scene) -> Change:
    drivers = explanation_of(scene).drivers
    following = drivers[(drivers.index(_chosen(scene)) + 1) % len(drivers)]
    return Change(replace(scene.settings, x=following.name), is_undoable=False)


def verdict(scene: Scene) -> Verdict:
    driver = _chosen(scene)
    if not driver.matters:
        return Verdict("neutral", driver.name, "it is not shown to matter on held-out rows.")
    return Verdict("neutral", driver.name, f"{driver.summary}. {NOT_CAUSES}")


VIEW = View(
    "effects",
    "Effects",
    "what drives the target, and where the model errs most",
    [
        ("Effect", chosen_effect),
        ("Importance", lambda scene: importance_bars(explanation_of(scene))),
        ("Drivers", lambda scene: drivers_sheet(explanation_of(scene))),
        ("Weak spots", lambda scene: weak_spots_sheet(explanation_of(scene))),
    ],
    verdict,
    keys=[Key("x", next_driver, "next feature", "Show the next most important feature", "", True)],
)
