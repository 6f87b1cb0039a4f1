"""The built-in lessons, and the plots that a page may name."""

from collections.abc import Callable
from pathlib import Path

from tui.compute.scene import Scene
from tui.figures.charts import Figure
from tui.lessons.plots import PLOTS
from tui.state.settings import Settings
from tui.views.registry import VIEWS

FOLDER = Path(__file__).parent / "built_in"
BUILT_IN = (
    "overfitting", "ridge", "two-points", "neighbours", "bayes-error", "bagging", "forest", "boosting", "lasso",
    "cross-validation", "descent", "likelihood", "outlier", "prior", "zero-one", "logistic", "double-descent",
    "leakage",
)  # fmt: skip
"""In the order of a course."""


def plots_for(screen: Settings) -> dict[str, Callable[[Scene], Figure]]:
    """Where views have plots of one title, the screen's own comes first, and then the earlier view's."""
    others = (pane for each in reversed(VIEWS.values()) for pane in each.panes)
    return dict(others) | PLOTS | dict(VIEWS[screen.view].panes_for(screen))
