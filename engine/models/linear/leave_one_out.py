"""Leave-one-out for least squares and ridge from a single fit: a row's error is its residual over 1 − its leverage."""

from collections.abc import Iterator

import numpy as np

from engine import work
from engine.arrays import Floats, Ints
from engine.metrics import Loss
from engine.models.base import Scores
from engine.models.linear.factoring import blocks, system_of
from engine.models.linear.model_group import Sweep
from engine.models.linear.predictor import Solved
from engine.models.linear.ridge import inverses
from engine.models.linear.solvers import grouped, solve
from engine.models.linear.span import span_of
from engine.models.linear.system import System

REFIT_UP_TO = 500
"""With so few rows, one of them moves the scaling enough to matter."""
LEAST_SLACK = 1e-7
"""A row with leverage nearer to 1 than this decides a weight by itself. The formula is then 0/0, so it is refitted."""


def leave_one_out(sweep: Sweep, loss: Loss) -> Iterator[Scores]:
    data, models = sweep.data, len(sweep.models)
    system = system_of(sweep.layout, data, sweep.gaps)
    solved = Solved(system.basis, solve(system, sweep.models))
    yield sweep.whole_scores(system, solved, loss)

    leverages = list(_leverages(sweep, system))
    order = np.argsort(np.concatenate([places for places, _, _ in leverages]))
    to_residuals = np.vstack([-solved.loadings[0].T, np.ones(models)])
    everything = np.arange(data.rows)

    def run(rows: Ints) -> Floats:
        y = data.y[rows]
        columns = system.basis.expand(data.X[rows][None], y)[0].T
        parts = [np.square(columns[:, : len(across)] @ across) @ filters for _, across, filters in leverages]
        leverage = parts[0] if len(parts) == 1 else np.hstack(parts)[:, order]
        slack = np.subtract(1 - sweep.layout.centred / data.rows, leverage, out=leverage)
        errors = columns @ to_residuals
        with np.errstate(all="ignore"):
            errors /= slack
            losses = np.square(errors, out=errors) if loss is Loss.SQUARED else loss.of(y[:, None] - errors, y[:, None])
        for place in np.flatnonzero(slack.min(axis=1) < LEAST_SLACK) if slack.min() < LEAST_SLACK else ():
            refitted = sweep.fitted([np.delete(everything, rows[place])]).total_loss(data, rows[place, None], loss)
            losses[place] = np.where(slack[place] < LEAST_SLACK, refitted, losses[place])
        return np.asarray(losses)

    pieces = list(blocks(everything, max(models, sweep.layout.width)))
    for rows, losses in zip(pieces, work.parallel_map(run, pieces), strict=True):
        work.checkpoint((rows[-1] + 1) / data.rows)
        yield Scores(folds=losses)


def _leverages(sweep: Sweep, system: System) -> Iterator[tuple[list[int], Floats, Floats]]:
    """Some models' places, with D and F such that their leverages are (columns · D)² · F, beyond the intercept's."""

    def over_columns(loadings: Floats) -> Floats:
        size = loadings.shape[-1]
        widened = np.pad(loadings, ((0, 0), (0, 0), (0, system.size - size)))
        return np.asarray(system.with_constant(widened, shifted=False)[0].T[: size + system.layout.first_weighted])

    for (degree, penalised), places in grouped(sweep.models, lambda model: (model.degree, model.lam > 0)).items():
        if not (size := system.layout.size(degree)):
            yield places, np.zeros((0, 0)), np.zeros((0, len(places)))
        elif penalised:
            lams = np.array([sweep.models[place].lam for place in places])
            for some, directions, filters in inverses(system.leading(size)[0][0], lams):
                yield places[some], over_columns(system.loadings(directions.T[None])), filters.T
        else:
            directions = span_of(system, size).directions
            yield places, over_columns(directions.mT), np.ones((directions.shape[2], len(places)))
