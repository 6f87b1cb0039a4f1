"""The model families. A new one is its module, and an entry here."""

from engine.data.problems import DATA_KNOBS
from engine.messages import unknown
from engine.models.base import Model
from engine.models.boosting import Boost
from engine.models.ensembles.bagging import BAG
from engine.models.linear import Linear
from engine.models.neighbors import Neighbors
from engine.models.trees import Forest, Tree
from engine.params import SEED, Knob, params_of

FAMILIES: dict[str, type[Model]] = {family.family: family for family in (Linear, Tree, Forest, Neighbors, Boost)}
"""Simplest first, which is the order of `tune`'s preference."""


def all_knobs() -> list[Knob]:
    """Those that can be swept. Two families may each have a knob of the same name."""
    declared = (param for family in FAMILIES.values() for param in (*family.sliders, *params_of(family).values()))
    return [*dict.fromkeys(knob for knob in declared if isinstance(knob, Knob) and knob is not SEED), BAG, *DATA_KNOBS]


def knob_names() -> list[str]:
    return list(dict.fromkeys(knob.name for knob in all_knobs()))


def knob_name(name: str) -> str:
    """A knob's flag name, from that or its Python keyword."""
    declared = (pair for family in FAMILIES.values() for pair in params_of(family).items())
    if name not in (names := knob_names()):
        name = next((param.name for keyword, param in declared if keyword == name), name)
    if name not in names:
        raise unknown("knob", name, names)
    return name
