"""The commands and their flags. Each command's code is imported only when it runs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from importlib import import_module
from pathlib import Path
from typing import Any

import click
from click.shell_completion import CompletionItem

from engine import work
from engine.data.problems import ROWS
from engine.messages import InputError, unknown
from engine.params import SEED, Param
from engine.studies.bias_variance.decomposition import REPEATS
from engine.studies.inspection.classification import THRESHOLD
from engine.studies.tuning.selection import PICK
from tui.flags.options import (
    ASCII,
    CODE,
    COLUMNS,
    DATA,
    INTERVAL,
    JOBS,
    JSON,
    OUTPUT,
    PATH,
    READING,
    SAVE,
    SHAPE,
    SIZE,
    STRICT,
    TYPED,
    VALIDATION,
    VALUES,
    Flags,
    click_option,
    given_in,
    model_flags,
    over_flag,
    plain,
    screen_flags,
    sections,
)
from tui.flags.own_models import load_own_models
from tui.render.cells.text import to_ascii
from tui.state.settings import X_AXIS
from tui.state.source import PROBLEM, SAMPLE

DASHBOARD = "dashboard"
_FILE = [click.Argument(["path"], metavar="[DATA]", required=False, type=PATH)]
_MODEL_AND_FILE = [click.Argument([name], type=PATH) for name in ("model", "file")]
MOST_USED = (
    "target", "drop", "group", "time", "test", "model", "degree", "lambda", "trees", "save", "interval", "json",
)  # fmt: skip
EXAMPLES = [
    ("regtui", "The dashboard, on a made-up problem."),
    ("regtui data.csv --target price", "The dashboard, on your table."),
    ("regtui tune data.csv --save best.model", "Choose a model, and keep it."),
    ("regtui predict best.model new.csv", "Predict new rows."),
    ("regtui report data.csv -o report.html", "One page to pass on."),
    ("regtui --lesson overfitting", "A first lesson."),
]
_OUTPUT, _EXPORT = plain(JSON, ASCII, JOBS), plain(SAVE, CODE)
_SAMPLING = plain(ROWS) | {SEED: 0}


def _study() -> dict[Param, Any]:
    return DATA | model_flags() | VALIDATION


def _sweep() -> dict[Param, Any]:
    return _study() | over_flag() | plain(VALUES)


def _screen() -> dict[Param, Any]:
    return _study() | plain(REPEATS) | screen_flags()


COMMANDS: dict[str, tuple[str, Sequence[click.Parameter], Callable[[], Flags]]] = {
    DASHBOARD: ("The dashboard.", _FILE, lambda: _screen() | plain(ASCII, JOBS)),
    "fit": (
        "One model: its weights, its errors and a plot.",
        _FILE,
        lambda: _study() | plain(X_AXIS) | _EXPORT | _OUTPUT,
    ),
    "curve": ("Training, cross-validated and test error along a knob.", _FILE, lambda: _sweep() | _OUTPUT),
    "split": ("The error split into bias, variance and noise.", _FILE, lambda: _sweep() | plain(REPEATS) | _OUTPUT),
    "tune": (
        "The best of each kind of model, and which to choose.",
        _FILE,
        lambda: DATA | VALIDATION | {PICK: "simplest"} | _EXPORT | _OUTPUT,
    ),
    "figure": (
        "A view of the dashboard, or one plot. It is printed, or JSON, or with -o a .png, .pdf, .svg or .csv file.",
        _FILE,
        lambda: _screen() | plain(OUTPUT) | _OUTPUT,
    ),
    "predict": (
        "A file's rows as CSV, each with a saved model's prediction.",
        _MODEL_AND_FILE,
        lambda: _SAMPLING | READING | {THRESHOLD: 0.5} | plain(INTERVAL, STRICT, JOBS),
    ),
    "score": (
        "A saved model's errors on new rows. It also says how those rows differ from training.",
        _MODEL_AND_FILE,
        lambda: _SAMPLING | READING | {THRESHOLD: 0.5} | plain(STRICT) | _OUTPUT,
    ),
    "explain": (
        "What drives the target, in its own units. DATA may be a saved model.",
        _FILE,
        lambda: _study() | _OUTPUT,
    ),
    "report": (
        "One HTML page to pass on: conclusions, data, errors and drivers.",
        _FILE,
        lambda: _study() | plain(OUTPUT, JOBS),
    ),
    "sample": ("A problem's rows as CSV.", [], lambda: plain(PROBLEM) | SHAPE | SIZE | {SEED: 0}),
    "columns": (
        "How each column of a file was read and used.",
        _FILE,
        lambda: plain(SAMPLE) | _SAMPLING | COLUMNS | READING | _OUTPUT,
    ),
}
"""Each one's help, arguments and flags. Only the flags of the command that runs are gathered."""


def _params(name: str) -> list[click.Parameter]:
    _, arguments, flags = COMMANDS[name]
    return [*arguments, *(click_option(*flag) for flag in flags().items())]


class Command(click.Command):
    """Runs the module of the same name in `tui.cli.commands`."""

    def __init__(self, name: str) -> None:
        super().__init__(
            name, params=_params(name), help=COMMANDS[name][0], options_metavar="", hidden=name == DASHBOARD
        )

    @property
    def title(self) -> str:
        return "the dashboard" if self.name == DASHBOARD else f"regtui {self.name}"

    @property
    def spellings(self) -> list[str]:
        options = [option for option in self.params if isinstance(option, click.Option)]
        return [spelling for option in options for spelling in (*option.opts, *option.secondary_opts)]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[TYPED] = ["regtui", str(self.name), *args]
        # Completing a word must not run a file.
        if "--model" in self.spellings and not ctx.resilient_parsing and load_own_models(args, self.name == DASHBOARD):
            self.params = _params(str(self.name))
        try:
            return super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            raise self._refusal(error.option_name) from None
        except click.UsageError as error:
            usage = " ".join(["regtui" if self.hidden else self.title, *self.collect_usage_pieces(ctx)])
            raise InputError(f"{error.format_message().rstrip('.')}. Usage: {usage}") from None

    def _refusal(self, flag: str) -> InputError:
        if owners := [command.title for command in map(Command, COMMANDS) if flag in command.spellings]:
            return InputError(f"{flag} does not apply to {self.title}. It is for: {', '.join(owners)}.")
        if get_close_matches(flag, self.spellings, cutoff=0.7):
            return unknown("flag", flag, self.spellings)
        return InputError(f"There is no flag {flag!r}. See regtui {'' if self.hidden else f'{self.name} '}--help.")

    def invoke(self, ctx: click.Context) -> Any:
        given = given_in(ctx)
        if self.name == DASHBOARD:
            _refuse_mistyped_command(given.get("path"))
            return import_module("tui.cli.commands.dashboard").run(given)
        with work.session(given.get("jobs")):
            return import_module(f"tui.cli.commands.{self.name}").run(given)

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[OPTIONS]"]

    def get_help(self, ctx: click.Context) -> str:
        return ctx.find_root().get_help() if self.hidden else super().get_help(ctx)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        _list_sections(self.params, ctx, formatter)


def _list_sections(params: Sequence[click.Parameter], ctx: click.Context, formatter: click.HelpFormatter) -> None:
    by_name = {(param.name or "").replace("_", "-"): param for param in params if isinstance(param, click.Option)}
    if len(by_name) > 2 * len(MOST_USED):
        _list_flags("Most used", [by_name.pop(name) for name in MOST_USED if name in by_name], ctx, formatter)
    for title, section in sections().items():
        _list_flags(title, [param for name, param in by_name.items() if name in section], ctx, formatter)


def _list_flags(
    title: str, listed: Sequence[click.Parameter], ctx: click.Context, formatter: click.HelpFormatter
) -> None:
    if records := [record for flag in listed if (record := flag.get_help_record(ctx))]:
        with formatter.section(title):
            formatter.write_dl(records)


def _refuse_mistyped_command(word: str | None) -> None:
    """A first word that is no command is taken for a file, so that is how a mistyped command arrives."""
    if word is None or not word.isalpha() or Path(word).exists():
        return
    names = [name for name in COMMANDS if name != DASHBOARD]
    if word in names:
        raise InputError(f"The command comes before its flags: regtui {word} ...")
    raise unknown("file or command", word, names)


@contextmanager
def _quiet_when_unread() -> Iterator[None]:
    """Click would turn a closed pipe, as after `| head`, into status 1."""
    try:
        yield
    except BrokenPipeError:
        raise click.exceptions.Exit(0) from None


class Commands(click.Group):
    """Whatever does not start with a command's name is for the dashboard."""

    @_quiet_when_unread()
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        first, is_completing = args[0] if args else None, ctx.resilient_parsing
        if first in (*COMMANDS, "-h", "--help", "--version") or (is_completing and not args):
            return super().parse_args(ctx, args)
        if not is_completing:
            _refuse_mistyped_command(first)
        return super().parse_args(ctx, [DASHBOARD, *args])

    @_quiet_when_unread()
    def invoke(self, ctx: click.Context) -> Any:
        is_ascii = "--ascii" in ctx.args
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise InputError(to_ascii(str(error)) if is_ascii else str(error)) from None

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        screen = Command(DASHBOARD)
        found = super().shell_complete(ctx, incomplete) + screen.shell_complete(click.Context(screen), incomplete)
        return list({item.value: item for item in found}.values()) or [CompletionItem(incomplete, "file")]

    def format_usage(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.write_usage("regtui", "[COMMAND] [DATA] [OPTIONS]")

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Examples"):
            formatter.write_dl(EXAMPLES, col_max=40)
        self.format_commands(ctx, formatter)
        _list_sections([param for name in COMMANDS for param in Command(name).params], ctx, formatter)
        _list_flags("Other", self.get_params(ctx), ctx, formatter)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return Command(cmd_name) if cmd_name in COMMANDS else None


def build_cli() -> click.Group:
    cli = Commands(
        "regtui",
        help="See why a regression model fails, and what to do about it.\n\n"
        "With no command, this opens the dashboard. DATA is a file, or - for standard input. Without it, --problem or "
        "--sample, the data is the sine problem. Defaults are in brackets.",
        epilog="Not every flag suits every command: regtui COMMAND --help lists those that do.",
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    return click.version_option(package_name="regtui", message="regtui %(version)s")(cli)
