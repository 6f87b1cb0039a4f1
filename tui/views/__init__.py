"""One view a file: results in, figures out. A new view is a module with a `VIEW`, and a line in this table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module

from engine.studies.diagnosis import Verdict
from tui.compute.scene import Scene
from tui.figures.charts import Figure

TITLES = {
    "overview": "Overview",
    "bias-variance": "Bias/variance",
    "penalty": "Penalty",
    "ensemble": "Ensemble",
    "validation": "Validation",
    "descent": "Descent",
    "residuals": "Residuals",
    "data": "Data",
}


@dataclass(frozen=True)
class View:
    panes: Sequence[tuple[str, Callable[[Scene], Figure]]]
    """Titles and figures. The first sits beside the knobs; a small screen shows only the first three."""
    verdict: Callable[[Scene], Verdict | None]


def view_named(name: str) -> View:
    """Imported on first use, which keeps the others out of the start-up time."""
    view: View = import_module(f"tui.views.{name.replace('-', '_')}").VIEW
    return view
