"""Every flag, once. A flag's Python name is the field of `Settings` or `Source` that it sets."""

from collections.abc import Callable, Collection, Iterable
from typing import Any

import click

from engine import knobs
from engine.data.folds import check_scheme
from engine.data.problems import PROBLEMS
from engine.data.samples import SAMPLES
from engine.features.design import BASES
from engine.knobs import Knob
from engine.messages import InputError, unknown
from engine.metrics import METRICS, metric_named
from engine.models.linear.model import SOLVERS
from tui.state.settings import FAMILIES, QUERY, Settings
from tui.views import TITLES

# The readers and writers say more than Click could about a path that is of no use.
PATH = click.Path(readable=False)


def _flag(
    names: str, about: str, metavar: str | None = None, read: Callable[[Any], Any] | None = None, **rest: Any
) -> click.Option:
    """Its value is None unless it is given."""

    def callback(context: click.Context, flag: click.Parameter, value: Any) -> Any:
        if value is None or context.resilient_parsing:
            return value
        if value in ("", ("",)):
            raise InputError(f"{flag.opts[0]} must be given a value, not an empty word.")
        return value if read is None else read(value)

    return click.Option(names.split(), help=about, metavar=metavar, default=None, callback=callback, **rest)


def _switch(names: str, about: str, value: bool = True) -> click.Option:
    return _flag(names, about, is_flag=True, flag_value=value)


def _completing(words: Callable[[], Iterable[str]]) -> Callable[[click.Context, click.Parameter, str], list[str]]:
    return lambda _context, _flag, start: [word for word in words() if word.startswith(start)]


def _knob(knob: Knob, metavar: str) -> click.Option:
    default = getattr(Settings, knob.keyword, None)
    about = knob.help if default is None else f"{knob.help} [{knob.text(default)}]"
    completion = _completing(lambda: knob.words)
    return _flag(f"--{knob.name} {knob.keyword}", about, metavar, knob.check, shell_complete=completion)


def _one_of(
    name: str, about: str, options: Collection[str], default: str = "", read: Callable[[str], Any] = str
) -> click.Option:
    def check(value: str) -> Any:
        if value not in options:
            raise unknown(name.split()[0].removeprefix("--"), value, options)
        return read(value)

    about = f"{about}: {', '.join(options)}." + (f" [{default}]" if default else "")
    return _flag(name, about, "NAME", check, shell_complete=_completing(lambda: options))


def _count(name: str, about: str, less: int = 0) -> click.Option:
    """Users count from 1, and settings that are places count from 0."""
    count = Knob(name, name, about, 1, 10_000, ())
    return _flag(f"--{name}", about, "N", lambda text: count.check(text) - less)


def _lessons() -> Iterable[str]:
    from tui.lessons.pages import all_lessons

    return all_lessons()


def names(parameters: Iterable[click.Parameter]) -> list[str]:
    return [parameter.name or "" for parameter in parameters]


FILE = click.Argument(["path"], metavar="[DATA]", required=False, type=PATH)
SAMPLE = _one_of("--sample", "A bundled real table", SAMPLES)
SIZE = [_knob(knobs.ROWS, "N"), _knob(knobs.NOISE, "SD")]
PROBLEM = [_one_of("--problem", "A made-up problem whose truth is known", PROBLEMS), *SIZE]
COLUMNS = [
    _flag("--target", "The column to predict. [the last numeric one]", "COL"),
    _flag("--features", "The columns to predict it from. [every usable one]", "A,B", multiple=True),
    _one_of("--missing", "What to do about missing features", ("fill", "drop"), "fill"),
    _flag("--group", "Rows that share this column's value stay in one fold.", "COL"),
    _flag("--time", "Validate forward in the order of this column.", "COL"),
    _flag("--test", "A second file, to measure test error on.", "FILE", type=PATH),
]
READING = [
    _flag("--encoding", "Such as utf-8 or cp1252.", "NAME"),
    _flag("--sep", "One character, or space, tab, comma or semicolon.", "CHAR"),
    _flag("--skip", "Lines to pass over at the top.", "N", type=int),
    _flag("--header/--no-header", "Whether the first row holds names."),
    _flag("--decimal", "The decimal mark.", ".|,"),
    _flag("--date-format", "Such as %d/%m/%Y or DD/MM/YYYY.", "FORMAT"),
    _flag("--sheet", "A workbook's sheet, by name or number.", "NAME"),
    _flag("--category", "Read these columns as categories.", "A,B", multiple=True),
]
DATA = [FILE, SAMPLE, *PROBLEM, *COLUMNS, *READING]

LINEAR = [
    _knob(knobs.DEGREE, "D"),
    _knob(knobs.LAMBDA, "L"),
    _knob(knobs.PENALTY, "l2|l1|R"),
    _one_of("--basis", "What the inputs are expanded into", BASES, Settings.basis),
    _switch("--textbook", "Penalise raw powers and the intercept, as lectures do."),
    _switch("--no-intercept intercept", "Fit through the origin.", False),
    _switch("--no-interactions interactions", "Powers of each input, but no products.", False),
    _one_of("--solver", "How the weights are found", SOLVERS, Settings.solver),
    _knob(knobs.RATE, "A"),
    _knob(knobs.STEPS, "N"),
]
TREE = [_knob(knobs.DEPTH, "D"), _knob(knobs.MAX_FEATURES, "K|all"), _knob(knobs.MIN_LEAF, "N")]
FOREST = [_knob(knobs.TREES, "M"), *TREE]
NEIGHBORS = [_knob(knobs.NEIGHBORS, "K")]
MODEL = [
    _one_of("--model", "The family", (*FAMILIES, "average"), "whichever the knobs imply, else linear"),
    *LINEAR,
    *FOREST,
    *NEIGHBORS,
    _knob(knobs.BAG, "M"),
    _switch("--independent", "On a problem, give each bagged member fresh data."),
]
VALIDATION = [
    _flag("--cv", "Folds, leave-one-out, or a holdout fraction. [5]", "K|loo|FRACTION", check_scheme),
    _one_of("--loss metric", "How errors are counted", METRICS, "squared", metric_named),
    _knob(knobs.SEED, "N"),
]

OVER = _flag(
    "--over",
    f"The knob to sweep: {', '.join(knobs.KNOBS)}.",
    "KNOB",
    lambda name: knobs.named(name).name,
    shell_complete=_completing(lambda: knobs.KNOBS),
)
VALUES = _flag("--values", "The values to try. A range includes both ends. [those that suit the data]", "0:15|A,B,C")
REPEATS = _knob(knobs.REPEATS, "R")
X_AXIS = _flag("--x", "Plot the fit along this feature.", "COL")
SCREEN = [
    _switch("--blend", "Average the linear model, the forest and the neighbours."),
    _one_of("--view", "The view to open", TITLES),
    OVER,
    _flag("--focus", "The slider to choose, if it is not the swept knob.", "KNOB"),
    _count("zoom", "Fill the screen with this plot, counting from 1.", less=1),
    X_AXIS,
    _flag("--query-a", f"The dartboard's first point. {QUERY.help}", "SHARE", QUERY.check),
    _flag("--query-b", "Its second point.", "SHARE", QUERY.check),
    _flag("--pin", "The flags of a fit to compare with, in quotes.", "FLAGS"),
    _flag("--lesson", "Start this lesson. The key L lists them.", "NAME", shell_complete=_completing(_lessons)),
    _count("page", "The lesson's page.", less=1),
    _switch("--text-only", "Show the lesson's page, but do not let it set the screen."),
]

SAVE = _flag("--save", "Store the fitted model, for regtui predict.", "MODEL", type=PATH)
CODE = _switch("--code", "Print a scikit-learn script that rebuilds the model.")
JSON = _switch("--json", "Print one JSON object instead of a table and a plot.")
ASCII = _switch("--ascii", "Draw with ASCII characters only.")
JOBS = _count("jobs", "Threads to use. [the CPUs available]")

SECTIONS = {
    "Data": [SAMPLE, *PROBLEM, *COLUMNS],
    "Model": MODEL,
    "Validation": [*VALIDATION, OVER, VALUES, REPEATS],
    "Screen": [flag for flag in SCREEN if flag is not OVER],
    "Reading a file, where it is ambiguous": READING,
    "Output": [JSON, SAVE, CODE, ASCII, JOBS],
}
"""Every flag, as --help groups them."""
BY_NAME = {flag.name or "": flag for section in SECTIONS.values() for flag in section}
