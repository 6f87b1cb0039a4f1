"""What drives a model's predictions, and where it errs most."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from engine import work
from engine.data.dataset import Data
from engine.data.feature import Feature
from engine.data.folds import Scheme
from engine.metrics import MSE, ErrorSummary, guessing_summary
from engine.models.base import Model, Predictor
from engine.studies.inspection.effects import MOVED_ROWS, Effect, local_effect
from engine.studies.inspection.held_out import MOST_SHUFFLED, HeldOut, held_out, permutation_importances
from engine.studies.inspection.intervals import CALIBRATION_ROWS, WeakSpot, weak_spots
from engine.studies.inspection.snapshot import small_enough
from engine.studies.results import Result, Throttle, final

LEADING = 8
"""The effects of the other features rest on fewer rows."""
NOT_CAUSES = "Effects describe the model, not causes."


@dataclass(frozen=True, eq=False)
class Driver:
    name: str
    importance: float
    """The rise in held-out MSE when it is shuffled."""
    importance_se: float
    effect: Effect
    summary: str

    @property
    def matters(self) -> bool:
        return self.importance > 2 * self.importance_se


@dataclass(frozen=True, eq=False, kw_only=True)
class Explanation(Result):
    JSON_FIELDS = ("model", "source", "target", "rows", "validation", "cv_rmse", "cv_mae", "features", "weak_spots")

    model: str
    source: str
    target: str
    classes: tuple[str, ...]
    rows: int
    validation: str
    inputs: tuple[Feature, ...]
    errors: ErrorSummary
    baseline: ErrorSummary
    """Of predicting the mean."""
    drivers: tuple[Driver, ...]
    """Most important first."""
    spots: tuple[WeakSpot, ...]

    cv_rmse = property(lambda self: self.errors.rmse)
    cv_mae = property(lambda self: self.errors.mae)

    @property
    def features(self) -> list[dict[str, Any]]:
        return [
            {
                "name": driver.name,
                "importance": driver.importance,
                "importance_se": driver.importance_se,
                "values": driver.effect.named_values(self.inputs[driver.effect.place]),
                "effects": driver.effect.effects.tolist(),
                "summary": driver.summary,
            }
            for driver in self.drivers
        ]

    @property
    def weak_spots(self) -> list[dict[str, Any]]:
        return list(map(asdict, self.spots))

    @property
    def leading(self) -> list[Driver]:
        return [driver for driver in self.drivers if driver.matters][:LEADING]

    @property
    def subject(self) -> str:
        return f"the chance that {self.target} is {self.classes[1]}" if self.classes else self.target


def explanation_study(
    model: Model,
    data: Data,
    cv: Scheme,
    seed: int,
    predictor: Predictor | None = None,
    seen: HeldOut | None = None,
    is_brief: bool = False,
) -> Iterator[Explanation]:
    """A fit to all the rows, and held-out predictions, are made here unless the caller has them."""
    seen = seen or final(held_out(model, data, cv, seed, CALIBRATION_ROWS))
    found = final(permutation_importances(model, data, cv, MSE, seed, is_brief))
    predictor = predictor or small_enough(model, data.rows)[0].train(data)
    places, throttle = {feature.name: place for place, feature in enumerate(data.features)}, Throttle()
    rises, errors = np.nan_to_num(found.rises), np.nan_to_num(found.se)
    spots, drivers = weak_spots(data, seen), []
    for rank, at in enumerate(np.argsort(-rises, kind="stable").tolist(), 1):
        work.checkpoint()
        place, rows = places[found.names[at]], MOVED_ROWS if rank <= LEADING else MOVED_ROWS // 8
        effect, summary = Effect(place, np.empty(0), np.empty(0), np.empty(0)), ""
        if rank <= MOST_SHUFFLED:
            effect = local_effect(predictor, data, place, seed, rows)
            summary = effect.sentence(data.features[place], bool(data.classes))
        drivers.append(Driver(found.names[at], float(rises[at]), float(errors[at]), effect, summary))
        if rank == len(rises) or throttle.due(rank / len(rises)):
            yield Explanation(
                model=model.describe(),
                source=data.name,
                target=data.target,
                classes=data.classes,
                rows=data.rows,
                validation=data.validation,
                inputs=data.features,
                errors=seen.promised or seen.summary(data),
                baseline=guessing_summary(data),
                drivers=tuple(drivers),
                spots=spots,
                notes=found.notes,
                progress=rank / len(rises),
            )
