"""What each plot shows, and what its terms mean, for the help."""

import re
from collections.abc import Iterable

from tui.figures.charts import Bars, Figure

Entry = tuple[str, str]

PLOTS = {
    "Fit": "The model over the data. With several features, each row's target against its held-out prediction.",
    "Decisions": "The two classes over two features. The model predicts the second class on the shaded side.",
    "ROC": "The second class's rows found against false alarms, as the threshold falls. Top left is best.",
    "Error": "Errors along the chosen knob, which stands at the upright line. Lower is better.",
    "Bias and variance": "The error's parts along the knob. More flexibility lowers bias and raises variance.",
    "Weights": "What multiplies each term. Huge weights of opposite signs give overfitting away.",
    "Importances": "How much the held-out error rises when a feature is shuffled.",
    "Many fits": "The same model fitted to many training sets. Their spread is variance; their mean's miss is bias.",
    "Dartboard": "Each fit's predictions at A and B, as one dart. An offset is bias, and scatter is variance.",
    "Totals": "The error's parts at this setting, their sum, and a measured error to check it against.",
    "Along x": "Where along the feature each part of the error arises.",
    "Weight paths": "Each weight as λ grows. L2 shrinks them all; L1 takes them to zero one by one.",
    "Contours": "Two weights. The fit is where the error's contour first touches the penalty's budget.",
    "Equation": "The fit in the data's own units, and the call that gives it in scikit-learn.",
    "Lasso order": "The λ at which each term enters or leaves the lasso. The first in matter most.",
    "Members": "Single members of the ensemble, and their average.",
    "Variance": "What averaging m members leaves. It falls as 1/m only if they are independent.",
    "Correlation": "How alike the trees' errors are, by the number of features that a split may try.",
    "Boosting": "The sum of the trees so far.",
    "Round": "What the earlier rounds left over, and the tree that this round fits to it.",
    "Bagging": "The mean of as many trees of the same size, each fitted to a resample.",
    "Map": "The cross-validated error over two knobs at once.",
    "Folds": "Which rows each fold holds out, and the error on them.",
    "Learning curve": "Errors by the number of rows. While they are far apart, more rows help.",
    "Schemes": "The same model's error, as several ways of validating estimate it.",
    "Loss": "What descent minimises, step by step, above the level that the direct solution reaches.",
    "Path": "The weights' steps from zero, over the contours of the loss.",
    "Residuals": "What the fit misses. A pattern means that the model lacks something.",
    "Histogram": "The residuals beside the Gaussian that fits them best.",
    "Quantiles": "Sorted residuals against a Gaussian's. Ends that leave the line are heavy tails.",
    "Worst rows": "The rows that are furthest off. Check them for mistakes.",
    "Calibration": "How often the second class occurs, by its predicted chance. On the diagonal, chances are honest.",
    "Confusion": "The rows of each class, by the class that was predicted.",
    "Columns": "How each column was read, and why it is used or left out.",
    "Effect": "How the prediction moves with one feature. It describes the model, not causes.",
    "Importance": "How much the held-out error rises when a feature is shuffled.",
    "Drivers": "Each feature's effect in words, the most important first.",
    "Weak spots": "The kinds of rows on which the model errs most.",
}
TERMS = {
    "truth": "The function that the targets were drawn about.",
    "★": "The best value of the knob: by expected error on a problem's Overview, and otherwise by CV.",
    "train": "Error on the rows that the model was fitted to. It flatters a flexible model.",
    "test": "This fit's error on new rows.",
    "CV": "Cross-validation: the error on each fold of the rows, from a fit to the others.",
    "expected": "The test error, averaged over many fresh training sets.",
    "OOB": "Out of bag: the error on each row, from the members that never saw it.",
    "MSE": "Mean squared error.",
    "RMSE": "The root of the mean squared error, in the target's units.",
    "SE": "Standard error: how far an estimate is likely to be off.",
    "bias²": "The squared distance from the mean fit to the truth. '<' is a bound, and '?' unknown.",
    "variance": "How much the fit changes from one training set to another.",
    "noise": "The part of the error that no model removes.",
    "unstable": "A few wild fits carry the variance, so its size is rough.",
    "overfitting": "Following the noise: too much variance.",
    "underfitting": "Being too stiff for the truth: too much bias.",
    "leverage": "The pull of a row that lies far from the others. Check it; robust loss does not help.",
    "λ": "The strength of the penalty on the weights.",
    "ρ": "The correlation between members' errors: the share of variance that averaging cannot remove.",
    "σ": "A standard deviation.",
    "standardised": "Each term is scaled to a standard deviation of 1, so that weights can be compared.",
}


def plots_explained(titled: Iterable[tuple[str, Figure]]) -> list[Entry]:
    """From each pane's title and figure. A pane that holds another kind of figure than usual goes by that."""
    names = (own if (own := figure.title.partition(",")[0]) in PLOTS else title for title, figure in titled)
    return [(name, PLOTS[name]) for name in dict.fromkeys(names) if name in PLOTS]


def terms_explained(figures: Iterable[Figure], verdict: str) -> list[Entry]:
    """Those that are on screen."""
    words = [verdict.lower(), verdict]
    for figure in figures:
        words += [figure.title, figure.subtitle, *(figure.names[:9] if isinstance(figure, Bars) else ())]
        words += [f"{key.style.marker if key.style else ''} {key.label}" for key in figure.legend]
    seen = set(re.findall(r"\w+|★", " ".join(words)))
    return [(term, meaning) for term, meaning in TERMS.items() if term in seen]
