"""An ensemble's member variance σ² and correlation ρ, from the variances of one member and of many."""

from collections.abc import Sequence

import numpy as np

from engine import knobs
from engine.arrays import Floats
from engine.models.base import Model

FEWEST_FOR_RHO = 5


class Members:
    def __init__(self, models: Sequence[Model]) -> None:
        self._pairs: list[tuple[Model, Model]] = []
        if (size := models[0].size_knob) is not None:
            self._many = max(FEWEST_FOR_RHO, *(knobs.magnitude(model.settings()[size]) for model in models))
            self._pairs = [(model.turned(size, 1), model.turned(size, self._many)) for model in models]
        extra = dict.fromkeys(model for pair in self._pairs for model in pair)
        self.fitted = (*models, *(model for model in extra if model not in models))
        """The models, and then those whose variances are needed besides."""

    def figures(self, variances: Floats) -> dict[str, Floats]:
        """From the variance of each model in `fitted`, by solving ρσ² + (1 − ρ)σ²/m for ρ."""
        if not self._pairs:
            return {}
        place = {model: at for at, model in enumerate(self.fitted)}
        one, many = variances[[[place[model] for model in pair] for pair in self._pairs]].T
        with np.errstate(all="ignore"):
            return {"member_variance": one, "rho": np.clip((self._many * many / one - 1) / (self._many - 1), 0, 1)}
