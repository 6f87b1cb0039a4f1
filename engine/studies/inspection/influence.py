"""Whether one row, far from the others, steers a fit."""

from typing import NamedTuple

import numpy as np

from engine.data.dataset import Data
from engine.models.base import Model

FEWEST_ROWS = 6
REMOTE = 4
"""Standard deviations of the other rows. Among many rows it takes more, since leverage falls with their number."""


class RemoteRow(NamedTuple):
    place: int
    feature: str


class Influence(NamedTuple):
    row: int
    """As users count."""
    feature: str
    rise: float
    """The other rows' training error with it, over that without it."""


def remote_row(data: Data) -> RemoteRow | None:
    """The row that lies furthest from the others along any numeric feature, if it is far."""
    furthest, found = max(REMOTE, (data.rows / 5) ** 0.5), None
    for feature, column in zip(data.features, data.X.T, strict=True):
        known = np.flatnonzero(~np.isnan(column))
        if feature.levels or len(known) < FEWEST_ROWS:
            continue
        at = int(np.abs(column[known] - np.median(column[known])).argmax())
        others = np.delete(column[known], at)
        if (spread := others.std()) and (distance := abs(column[known[at]] - others.mean()) / spread) > furthest:
            furthest, found = float(distance), RemoteRow(int(known[at]), feature.name)
    return found


def influence(model: Model, data: Data, row: RemoteRow) -> Influence | None:
    """Only for a model that extrapolates: the others let a far row keep to itself."""
    others = data.take(np.delete(np.arange(data.rows), row.place))
    if not any(part.extrapolates for part in model.walk()) or data.classes or not model.can_fit(others, others.rows):
        return None
    with_it, without = (np.mean((model.train(rows).evaluate(others.X) - others.y) ** 2) for rows in (data, others))
    floor = 1e-6 * others.y.var()  # Between two exact fits, the ratio would be one of rounding errors.
    return Influence(int(data.numbers[row.place]), row.feature, float(with_it / max(without, floor, 1e-300)))
