"""`--model FILE.py:NAME`. Only the words typed on the command line come here, so nothing else can run a file."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import fields
from itertools import pairwise

from engine.data.problems import DATA_KNOBS
from engine.models.ensembles.bagging import BAG
from engine.models.own.family import SPEC, own_family
from engine.models.registry import FAMILIES, all_knobs
from tui.flags.options import sections
from tui.state.settings import Settings
from tui.state.source import SOURCE_KEYWORDS


def _specs(words: Sequence[str]) -> Iterator[str]:
    split = [part for word in words for part in (word.split("=", 1) if word.startswith("--") else [word])]
    for flag, value in pairwise(split):
        if flag == "--model" and SPEC.fullmatch(value):
            yield value
        elif flag in ("--pin", "--mix"):
            with suppress(ValueError):  # The flag's own check explains a stray quote.
                yield from _specs(shlex.split(value))


def load_own_models(words: Sequence[str], is_watched: bool) -> bool:
    """Makes each a family, whose parameters are then flags. Returns whether there were any."""
    for spec in (specs := dict.fromkeys(_specs(words))):
        shareable = {knob.name for knob in all_knobs() if knob not in (BAG, *DATA_KNOBS)}
        keywords = {*SOURCE_KEYWORDS, *(each.name for each in fields(Settings)), "path", "help", "version"}
        taken = {word.replace("_", "-") for word in keywords}.union(*sections().values())
        FAMILIES[spec] = own_family(spec, taken - shareable, is_watched)
    return bool(specs)
