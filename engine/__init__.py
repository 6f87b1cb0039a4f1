"""Numbers only: data, models and studies."""

from engine.api import bias_variance, error_curve, evaluate, explain, load, sample, score, tune
from engine.data.dataset import Data
from engine.data.sampling import problem
from engine.messages import InputError
from engine.models.boosting import Boost
from engine.models.ensembles.average import Average
from engine.models.ensembles.bagging import Bagged
from engine.models.ensembles.blend import Blend
from engine.models.linear import Linear
from engine.models.log_target import LogTarget
from engine.models.neighbors import Neighbors
from engine.models.trees import Forest, Tree

__all__ = [
    "Average",
    "Bagged",
    "Blend",
    "Boost",
    "Data",
    "Forest",
    "InputError",
    "Linear",
    "LogTarget",
    "Neighbors",
    "Tree",
    "bias_variance",
    "error_curve",
    "evaluate",
    "explain",
    "load",
    "problem",
    "sample",
    "score",
    "tune",
]
