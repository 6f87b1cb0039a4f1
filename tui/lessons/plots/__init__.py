"""Plots that make one point each. They belong to no view: a lesson's page names them."""

from collections.abc import Callable
from functools import partial

from tui.compute.scene import Scene
from tui.figures.charts import Figure
from tui.lessons.plots import fits, weights

PLOTS: dict[str, Callable[[Scene], Figure]] = {
    "Samples": fits.samples,
    "Sticks": fits.sticks,
    "Bells": fits.bells,
    "Boundary": fits.boundary,
    "Cuts": fits.cuts,
    "Resample": fits.resample,
    "Fold fits": fits.folds,
    "Prior": fits.prior,
    "Bands": fits.bands,
    "Expected": weights.expected,
    "Expected and CV": partial(weights.expected, with_cv=True),
    "Train and test": weights.train_and_test,
    "Weights by degree": weights.by_degree,
    "Conditioning": weights.conditioning,
    "Likelihood": weights.likelihood,
    "Budget": weights.budget,
    "Steps": weights.steps,
}
