"""Every flag, once. A flag's Python name is the field of `Settings` or `Source` that it sets."""

from collections.abc import Callable
from typing import Any

import click

from engine import knobs
from engine.data.folds import check_scheme
from engine.data.loading import column_names
from engine.data.problems import PROBLEMS
from engine.data.samples import SAMPLES
from engine.knobs import Knob
from engine.losses import Loss
from engine.messages import unknown
from tui.controls import QUERY
from tui.state import FAMILIES
from tui.views import TITLES

METAVARS = {"lambda": "L", "penalty": "l2|l1|R", "rate": "A", "noise": "SD", "max-features": "K|all"}
DEFAULTS = {
    "degree": "1",
    "lambda": "0",
    "penalty": "l2",
    "trees": "100",
    "min-leaf": "1",
    "neighbors": "5",
    "seed": "0",
}


def _flag(
    names: str, about: str, metavar: str | None = None, read: Callable[[Any], Any] | None = None, **rest: Any
) -> click.Option:
    """Its value is None unless it is given."""

    def callback(context: click.Context, _: click.Parameter, value: Any) -> Any:
        return value if read is None or value is None or context.resilient_parsing else read(value)

    return click.Option(names.split(), help=about, metavar=metavar, default=None, callback=callback, **rest)


def _knob(knob: Knob, keyword: str | None = None, name: str | None = None) -> click.Option:
    default = f" [{DEFAULTS[knob.name]}]" if knob.name in DEFAULTS else ""
    return _flag(
        f"--{name or knob.name} {keyword or knob.keyword}",
        knob.help + default,
        METAVARS.get(knob.name, "N"),
        knob.check,
    )


def _one_of(names: str, about: str, options: Any, read: Callable[[str], Any] = str) -> click.Option:
    def check(value: str) -> Any:
        if value not in options:
            raise unknown(names.split()[0].lstrip("-"), value, options)
        return read(value)

    def complete(_context: click.Context, _flag: click.Parameter, start: str) -> list[str]:
        return [option for option in options if option.startswith(start)]

    return _flag(names, f"{about}: {', '.join(options)}.", "NAME", check, shell_complete=complete)


def _switch(names: str, about: str, value: bool = True) -> click.Option:
    return _flag(names, about, is_flag=True, flag_value=value)


PROBLEM = [
    _one_of("--problem", "A made-up problem whose truth is known", PROBLEMS),
    _one_of("--sample", "A bundled real table", SAMPLES),
    _knob(knobs.ROWS),
    _knob(knobs.NOISE),
]
COLUMNS = [
    _flag("--target", "The column to predict. [the last numeric one]", "COL"),
    _flag("--features", "The columns to predict it from. [every usable one]", "A,B"),
    _one_of("--missing", "What to do about missing features [fill]", ("fill", "drop")),
    _flag("--group", "Rows that share this column's value stay in one fold.", "COL"),
    _flag("--time", "Validate forward in the order of this column.", "COL"),
    _flag("--test", "A second file, to measure test error on.", "FILE", type=click.Path(readable=False)),
]
READING = [
    _flag("--encoding", "Such as utf-8 or cp1252.", "NAME"),
    _flag("--sep", "One character, or space, tab, comma or semicolon.", "CHAR"),
    _flag("--skip", "Lines to pass over at the top.", "N", type=int),
    _flag("--header/--no-header", "Whether the first row holds names."),
    _flag("--decimal", "The decimal mark.", ".|,"),
    _flag("--date-format", "Such as %d/%m/%Y or DD/MM/YYYY.", "FORMAT"),
    _flag("--sheet", "A workbook's sheet, by name or number.", "NAME"),
    _flag(
        "--category",
        "Read this column as a category. May be repeated.",
        "COL",
        lambda names: column_names(",".join(names)) or None,
        multiple=True,
    ),
]
LINEAR = [
    *map(_knob, (knobs.DEGREE, knobs.LAMBDA, knobs.PENALTY)),
    _one_of("--basis", "What the inputs are expanded into [poly]", ("poly", "gaussian", "spline")),
    _switch("--textbook", "Penalise raw powers and the intercept, as lectures do."),
    _switch("--no-intercept intercept", "Fit through the origin.", False),
    _switch("--no-interactions interactions", "Powers of each input, but no products.", False),
    _one_of("--solver", "How the weights are found [direct]", ("direct", "descent")),
    *map(_knob, (knobs.RATE, knobs.STEPS)),
]
TREES = [*map(_knob, (knobs.TREES, knobs.DEPTH, knobs.MAX_FEATURES, knobs.MIN_LEAF))]
NEIGHBORS = [_knob(knobs.NEIGHBORS)]
MODEL = [
    _one_of("--model", "The family [whichever the knobs imply, else linear]", (*FAMILIES, "average")),
    *LINEAR,
    *TREES,
    *NEIGHBORS,
    _knob(knobs.BAG),
    _switch("--independent", "On a problem, give each bagged member fresh data."),
]
VALIDATION = [
    _flag("--cv", "Folds, leave-one-out, or a holdout fraction. [5]", "K|loo|FRACTION", check_scheme),
    _one_of("--loss", "How errors are counted [squared]", [loss.value for loss in Loss], Loss),
    _knob(knobs.SEED),
]
OVER = _flag("--over", f"The knob to sweep: {', '.join(knobs.KNOBS)}.", "KNOB", lambda name: knobs.named(name).name)
VALUES = _flag("--values", "The values to try. A range includes both ends.", "0:15|A,B,C")
REPEATS = _knob(knobs.REPEATS)
X_AXIS = _flag("--x", "Plot the fit along this feature.", "COL")
SCREEN = [
    _one_of("--view", "The view to open", TITLES),
    OVER,
    _flag("--focus", "The slider to choose, if it is not the swept knob.", "KNOB"),
    _flag(
        "--zoom",
        "Fill the screen with this plot, counting from 1.",
        "N",
        lambda number: number - 1,
        type=click.IntRange(1, 5),
    ),
    X_AXIS,
    _knob(QUERY, "query_a", "query-a"),
    _knob(QUERY, "query_b", "query-b"),
    _flag("--pin", "The flags of a fit to compare with, in quotes.", "FLAGS"),
    _flag("--lesson", "Start this lesson. The key L lists them.", "NAME"),
    _flag("--page", "The lesson's page.", "N", lambda number: number - 1, type=click.IntRange(1)),
]
ASCII = _switch("--ascii", "Draw with ASCII characters only.")
JOBS = _flag("--jobs", "Threads to use. [the CPUs available]", "N", type=click.IntRange(1))
JSON = _switch("--json", "Print one JSON object instead of a table and a plot.")
EXPORT = [
    _flag("--save", "Store the fitted model, for regtui predict.", "MODEL", type=click.Path(readable=False)),
    _switch("--code", "Print a scikit-learn script that rebuilds the model."),
]
DATA = [
    click.Argument(["path"], metavar="[DATA]", required=False, type=click.Path(readable=False)),
    *PROBLEM,
    *COLUMNS,
    *READING,
]
