"""A scikit-learn pipeline that boosts in much the same way."""

from engine.data.dataset import Data
from engine.models.boosting.booster import L2, BoostParams
from engine.models.boosting.workspace import BINS
from engine.models.sklearn_source import Call, Script, call, of_kind, probability, require_classes, side_by_side
from engine.models.trees.arrays import UNLIMITED


def boost_steps(params: BoostParams, rounds: int, data: Data, script: Script) -> list[Call]:
    is_logit = params.objective == "log"
    script.comment(
        "scikit-learn bins and splits in its own way, so its predictions are close to regtui's, not the same."
    )
    if is_logit:
        require_classes(data)
    if params.objective == "huber":
        script.comment("It has no Huber loss here, so the absolute error stands in.")
    categories = of_kind(data.features, "category")
    coding = call(
        "sklearn.preprocessing.OrdinalEncoder",
        handle_unknown="use_encoded_value",
        unknown_value=-1,
        max_categories=BINS - 2,
    )
    last = call(
        f"sklearn.ensemble.HistGradientBoosting{'Classifier' if is_logit else 'Regressor'}",
        loss="absolute_error" if params.objective == "huber" else None,
        max_iter=rounds,
        learning_rate=params.rate,
        max_leaf_nodes=params.leaves,
        max_depth=None if params.depth == UNLIMITED else params.depth,
        min_samples_leaf=params.min_leaf,
        max_features=params.features_per_split / len(data.features),
        l2_regularization=L2,
        categorical_features=list(range(len(categories))) or None,
        early_stopping=False,
        random_state=params.seed % 2**32,
    )
    numbers = of_kind(data.features, "number", "date", "cycle")
    return [*side_by_side(data, (categories, [coding]), (numbers, [])), probability(last, script) if is_logit else last]
