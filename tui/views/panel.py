"""Which sliders the panel has, and in what groups."""

from typing import NamedTuple

from engine.models.own.family import OwnModel
from engine.models.registry import FAMILIES
from engine.params import Knob
from tui.controls.control import Slider
from tui.controls.problems import input_sliders
from tui.controls.sliders import (
    BAG_SLIDER,
    BLEND_SLIDER,
    DATA_SLIDERS,
    LOG_SLIDER,
    LOSS_SLIDER,
    MIX_SLIDER,
    family_slider,
)
from tui.state.settings import Settings, host_of
from tui.views.registry import VIEWS


class Group(NamedTuple):
    name: str
    sliders: list[Slider]
    family: str | None = None


def groups(settings: Settings) -> list[Group]:
    """A view's own sliders come first, then a user's own model, and the seldom used ones last."""
    view, by_family = VIEWS[settings.view], []
    always, conditional = list[Slider](), list[Slider]()
    for name, family in sorted(FAMILIES.items(), key=lambda item: not issubclass(item[1], OwnModel)):
        if family.variant_of is None:
            shown = FAMILIES[settings.family] if host_of(settings.family) == name else family
            knobs = (*family.sliders, *family.finer_sliders * (name == (settings.worked_on or settings.family)))
            sliders = [family_slider(name, knob) for knob in knobs if settings.applies(name, knob)]
            by_family.append(Group(shown.label or shown.family.capitalize(), sliders, shown.family))
        for param in family.more_sliders:
            if not isinstance(param, Knob) or param.requires is None:
                always.append(family_slider(name, param))
            elif settings.applies(name, param):
                conditional.append(family_slider(name, param))
    blending = [BLEND_SLIDER] * settings.blend + [MIX_SLIDER] * bool(settings.mixed)
    more = [*always, LOG_SLIDER, LOSS_SLIDER, BAG_SLIDER, *blending, *conditional]
    more += input_sliders(settings.source)
    own = {(slider.key, slider.family) for slider in view.sliders}
    return [
        *[Group(view.sliders_title or view.title, list(view.sliders))] * bool(own),
        *by_family,
        Group("Data", list(DATA_SLIDERS)),
        Group("More", [slider for slider in more if (slider.key, slider.family) not in own]),
    ]


def sliders_in_order(settings: Settings) -> list[Slider]:
    return [slider for group in groups(settings) for slider in group.sliders]


def find_slider(sliders: list[Slider], key: str, family: str) -> Slider | None:
    """Two families may each have a slider of that name. The given family's comes first."""
    named = [slider for slider in sliders if slider.key == key]
    return next((slider for slider in named if slider.family == host_of(family)), next(iter(named), None))
