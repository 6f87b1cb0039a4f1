"""Every flag, gathered from the parameters that declare them."""

import shlex
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from engine.data.custom import DESIGN, NOISE_SD, RANGE, TRUTH
from engine.data.loading import ReadOptions, Selection
from engine.data.points import POINTS
from engine.data.problems import ROWS
from engine.messages import InputError
from engine.metrics import MSE
from engine.models.ensembles.bagging import BAG, INDEPENDENT
from engine.models.ensembles.blend import MIX
from engine.models.log_target import LOG
from engine.models.registry import FAMILIES, knob_name, knob_names
from engine.params import SEED, Choice, Knob, Many, Param, Switch, defaults_of
from engine.studies.bias_variance.decomposition import REPEATS
from engine.studies.tuning.selection import PICK
from tui.state.settings import ANSWER, BLEND, CV, LOSS, X_AXIS
from tui.state.source import PROBLEM, SAMPLE, TEST

Flags = Mapping[Param, Any]
"""Parameters, each with the default that --help shows, or None."""
Given = Mapping[str, Any]
"""Values by flag name, in the order in which they were typed."""

TYPED = "regtui.typed"
"""Where Click's context keeps the words of the command."""

# The readers and writers say more than Click could about a path that is of no use.
PATH = click.Path(readable=False)


@dataclass(frozen=True, eq=False)
class _Completed(Param):
    """Its words are found only when a shell asks for them."""

    words: Callable[[], Iterable[str]] = tuple
    read: Callable[[str], Any] = str

    def check(self, value: Any) -> Any:
        return self.read(value)


class _Place(Knob):
    """Users count from 1, and settings from 0."""

    def check(self, value: Any) -> Any:
        return super().check(value) - 1

    def text(self, value: Any) -> str:
        return str(value + 1)


def _lessons() -> Iterable[str]:
    from tui.lessons.catalogue import BUILT_IN

    return [*BUILT_IN, *map(str, Path().glob("*.toml"))]


def plain(*params: Param) -> dict[Param, Any]:
    return dict.fromkeys(params)


def names(*flags: Flags) -> set[str]:
    return {param.name for each in flags for param in each}


SIZE = plain(ROWS, NOISE_SD, POINTS)
SHAPE = plain(TRUTH, RANGE) | {DESIGN: "random"}
COLUMNS = defaults_of(Selection) | plain(TEST)
READING = defaults_of(ReadOptions)
ORIGIN = plain(SAMPLE, PROBLEM) | SHAPE | SIZE
DATA = ORIGIN | COLUMNS | READING
VALIDATION: dict[Param, Any] = {CV: None, LOSS: MSE, SEED: 0}
VALUES = Param("values", "The values to try. A range includes both ends. [those that suit the data]", "0:15|A,B,C")
FOCUS = Param("focus", "The slider to choose, if it is not the swept knob.", "KNOB")
ZOOM = _Place("zoom", "Fill the screen with this plot, counting from 1.", "N", label="zoom", lowest=1, highest=10_000)
PIN = Param("pin", "The flags of a fit to compare with, in quotes.", "FLAGS")
LESSON = _Completed("lesson", "Start a lesson: one that the key L lists, or your own.", "NAME|FILE.toml", _lessons)
PAGE = _Place("page", "The lesson's page.", "N", label="page", lowest=1, highest=10_000)
TEXT_ONLY = Switch("text-only", "Show the lesson's page, but do not let it set the screen.")
LESSON_FLAGS = plain(LESSON, PAGE, ANSWER, TEXT_ONLY)
SAVE = Param("save", "Store the fitted model, for regtui predict.", "MODEL")
OUTPUT = Param("output", "Write to this file. Its ending chooses the format.", "FILE")
CODE = Switch("code", "Print a scikit-learn script for the model. Its comments say where it will differ.")
INTERVAL = Knob(
    "interval", "Add low and high, which hold the target with this probability.", "P", label="interval", lowest=0,
    highest=1, whole=False,
)  # fmt: skip
STRICT = Switch("strict", "Make any warning an error, and write nothing.")
JSON = Switch("json", "Print one JSON object instead of a table and a plot.")
ASCII = Switch("ascii", "Draw with ASCII characters only.")
JOBS = Knob("jobs", "Threads to use. [the CPUs available]", "N", label="jobs", lowest=1, highest=10_000)


def over_flag() -> dict[Param, Any]:
    return plain(_Completed("over", f"The knob to sweep: {', '.join(knob_names())}.", "KNOB", knob_names, knob_name))


def member_flags() -> dict[Param, Any]:
    """Those of a model that can be mixed into another.

    Where families have different parameters of one name, its flag takes any text, for the family to check.
    """
    by_name: dict[str, dict[Param, tuple[str, Any]]] = {}
    for name, family in sorted(FAMILIES.items(), key=lambda item: item[1].variant_of is not None):
        for param, default in family().params().items():
            if param is not SEED:
                by_name.setdefault(param.name, {}).setdefault(param, (name, default))
    about = "FILE.py:NAME for a model of your own; or the family, if not the one that the knobs imply"
    flags = plain(Choice("model", about, options=(*FAMILIES, "average")))
    for name, owners in by_name.items():
        (first, (_, default)), *others = owners.items()
        helps = " ".join(f"{owner}: {_help(param, usual)}" for param, (owner, usual) in owners.items())
        flags |= plain(Param(name, helps, first.metavar)) if others else {first: default}
    return flags | plain(LOG)


def model_flags() -> dict[Param, Any]:
    return member_flags() | plain(MIX, BAG, INDEPENDENT)


def screen_flags() -> dict[Param, Any]:
    """The dashboard's own. The views are imported only now, which keeps them out of the commands' start-up time."""
    from tui.views.registry import VIEWS

    view = Choice("view", "The view to open", options=VIEWS)
    options = {param: default for each in VIEWS.values() for param, default in each.options.items()}
    lesson = plain(PIN) | LESSON_FLAGS
    return plain(BLEND, view) | over_flag() | plain(FOCUS, ZOOM, X_AXIS) | options | lesson


def sections() -> dict[str, set[str]]:
    """Every flag's name, as --help groups them."""
    return {
        "Data": names(ORIGIN, COLUMNS),
        "Model": names(model_flags()),
        "Validation": names(VALIDATION, over_flag(), plain(VALUES, REPEATS, PICK)),
        "Screen": names(screen_flags()) - {"over"},
        "Reading a file, where it is ambiguous": names(READING),
        "Output": names(plain(JSON, OUTPUT, INTERVAL, STRICT, SAVE, CODE, ASCII, JOBS)),
    }


def _help(param: Param, default: Any) -> str:
    about = f"{param.help}: {', '.join(param.options)}." if isinstance(param, Choice) else param.help
    return about if default in (None, ()) or isinstance(param, Switch) else f"{about} [{param.text(default)}]"


def click_option(param: Param, default: Any) -> click.Option:
    """Its value is None unless it is given."""

    def callback(context: click.Context, _: click.Parameter, value: Any) -> Any:
        if value is None or context.resilient_parsing:
            return value
        if value in ("", ("",)):
            raise InputError(f"--{param.name} must be given a value, not an empty word.")
        return param.check(value)

    spelling, rest = f"--{param.name}", dict[str, Any](metavar=param.metavar, multiple=isinstance(param, Many))
    if isinstance(param, Switch) and param.both:
        spelling, rest = f"{spelling}/--no-{param.name}", {}
    elif isinstance(param, Switch):
        rest = {"is_flag": True, "flag_value": not param.name.startswith("no-")}
    elif param in (TEST, SAVE, OUTPUT):
        rest["type"] = PATH
    else:
        rest["shell_complete"] = lambda _context, _flag, start: [w for w in _words(param) if w.startswith(start)]
    declarations = [*["-o"] * (param is OUTPUT), spelling, param.name.replace("-", "_")]
    return click.Option(declarations, help=_help(param, default), default=None, callback=callback, **rest)


def _words(param: Param) -> Iterable[str]:
    if isinstance(param, _Completed):
        return param.words()
    return param.options if isinstance(param, Choice) else param.words if isinstance(param, Knob) else ()


def given_in(context: click.Context) -> dict[str, Any]:
    typed = click.core.ParameterSource.COMMANDLINE
    params = context.params.items()
    return {name.replace("_", "-"): value for name, value in params if context.get_parameter_source(name) is typed}


def read_flags(words: str, flags: Flags, takes_path: bool = False) -> dict[str, Any]:
    """From text that is split as a shell would split it. No shell sees it."""
    path = [click.Argument(["path"], required=False)] * takes_path
    command = click.Command("", params=[*path, *(click_option(*flag) for flag in flags.items())], add_help_option=False)
    context = click.Context(command)
    try:
        command.parse_args(context, shlex.split(words))
    except click.UsageError as error:
        raise InputError(error.format_message()) from None
    except ValueError as error:
        raise InputError(f"{str(error).rstrip('.')}.") from None
    return given_in(context)


def given_inside(words: str, flags: Flags, owner: Param) -> dict[str, Any]:
    """The flags within another flag's quoted value."""
    try:
        return read_flags(words, flags)
    except InputError as error:
        raise InputError(f"In --{owner.name}, which takes the flags of a model: {error}") from None
