"""Each family's counterpart in scikit-learn."""

from engine.data.dataset import Data
from engine.messages import InputError
from engine.models.base import Model
from engine.models.ensembles.average import Average
from engine.models.ensembles.bagging import Bagged
from engine.models.linear import Linear
from engine.models.linear.sklearn_steps import linear_steps
from engine.models.neighbors.model import Neighbors
from engine.models.sklearn_source import Call, Listing, call, listed, pipeline
from engine.models.trees import Forest, Tree
from engine.script.columns import imputing, indicating, of_kind, side_by_side

OWN_CHOICES = "scikit-learn makes its own random choices, so its predictions are close to regtui's, not the same."


def estimator(model: Model, data: Data, listing: Listing, bags: tuple[Bagged, ...] = ()) -> Call:
    """Bagging goes around the last step alone, because BaggingRegressor would strip the columns of their names."""
    if isinstance(model, Bagged):
        if model.independent:
            raise InputError("--code cannot express --independent: scikit-learn has no problem to draw rows from.")
        listing.comment(OWN_CHOICES)
        return estimator(model.model, data, listing, (model, *bags))
    if isinstance(model, Average):
        members = (
            call("", repr(f"{member.family}{place}"), estimator(member, data, listing, bags))
            for place, member in enumerate(model.models, 1)
        )
        return call("VotingRegressor", listed(members))
    *preparing, last = _steps(model, data, listing)
    for bag in bags:
        last = call("BaggingRegressor", last, n_estimators=bag.bag, random_state=bag.seed % 2**32)
    return pipeline(*preparing, last)


def _steps(model: Model, data: Data, listing: Listing) -> list[Call]:
    if isinstance(model, Linear):
        return linear_steps(model, data, listing)
    if isinstance(model, Neighbors):
        listing.comment("Rows that tie for the last place share it in regtui; scikit-learn takes one of them.")
        last = call("KNeighborsRegressor", n_neighbors=model.neighbors)
    elif isinstance(model, Tree | Forest):
        listing.comment(OWN_CHOICES)
        last = _trees(model, len(data.features))
    else:
        raise InputError(f"--code cannot express the {model.family} model.")
    # Trees are scaled too: scikit-learn's work in float32, which would merge close values far from zero.
    numbers = [*imputing(data), call("StandardScaler")]
    categories = [call("OneHotEncoder", handle_unknown="ignore", sparse_output=False)]
    features = data.features
    branches = (of_kind(features, "number", "date", "cycle"), numbers), (of_kind(features, "category"), categories)
    return [*side_by_side(data, *branches, indicating(data)), last]


def _trees(model: Tree | Forest, width: int) -> Call:
    if model.depth == 0:
        return call("DummyRegressor")
    tried = model.features_per_split(width)
    return call(
        "RandomForestRegressor" if isinstance(model, Forest) else "DecisionTreeRegressor",
        n_estimators=model.trees if isinstance(model, Forest) else None,
        max_depth=model.depth,
        min_samples_leaf=model.min_leaf,
        max_features=tried if tried < width else None,
        random_state=model.seed % 2**32,
    )
