"""The commands and their flags. Each command's code is imported only when it runs."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

import click

from engine import work
from tui import flags
from tui.given import given_in

DASHBOARD = "dashboard"


def _command(name: str, about: str, parameters: Sequence[click.Parameter]) -> click.Command:
    @click.pass_context
    def run(context: click.Context, /, **_: Any) -> Any:
        given = given_in(context)
        command = import_module(f"tui.commands.{name}")
        if name == DASHBOARD:
            return command.run(given)
        with work.session(given.get("jobs")):
            return command.run(given)

    return click.Command(name, callback=run, params=list(parameters), help=about, hidden=name == DASHBOARD)


class Commands(click.Group):
    """Whatever does not start with a command's name is for the dashboard."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        completing_first_word = ctx.resilient_parsing and not args
        if not completing_first_word and (not args or args[0] not in (*self.commands, "-h", "--help", "--version")):
            args = [DASHBOARD, *args]
        return super().parse_args(ctx, args)

    def format_usage(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.write_usage("regtui", "[COMMAND] [DATA] [OPTIONS]")

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        self.format_commands(ctx, formatter)
        sections = {
            "Data": [*flags.PROBLEM, *flags.COLUMNS],
            "Model": flags.MODEL,
            "Validation": [*flags.VALIDATION, flags.REPEATS],
            "Screen": flags.SCREEN,
            "Reading a file, where it is ambiguous": flags.READING,
            "Other": [flags.ASCII, flags.JOBS, *self.get_params(ctx)],
        }
        for title, options in sections.items():
            with formatter.section(title):
                formatter.write_dl([record for option in options if (record := option.get_help_record(ctx))])

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


_STUDY = [*flags.DATA, *flags.MODEL, *flags.VALIDATION]
_OUTPUT = [flags.JSON, flags.ASCII, flags.JOBS]
_FILES = [click.Argument([name], type=click.Path(readable=False)) for name in ("model", "file")]
SCREEN = _command(DASHBOARD, "The dashboard.", [*_STUDY, flags.REPEATS, *flags.SCREEN, flags.ASCII, flags.JOBS])

cli = Commands(
    "regtui",
    help="See why a regression model fails, and what to do about it.\n\n"
    "With no command, this opens the dashboard. DATA is a file, or - for standard input; without it, or --problem or "
    "--sample, it is the sine problem.",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    commands=[
        SCREEN,
        _command(
            "fit", "One model: its weights, its errors and a plot.", [*_STUDY, flags.X_AXIS, *flags.EXPORT, *_OUTPUT]
        ),
        _command(
            "curve",
            "Training, cross-validated and test error along a knob.",
            [*_STUDY, flags.OVER, flags.VALUES, *_OUTPUT],
        ),
        _command("split", "Bias², variance and noise.", [*_STUDY, flags.OVER, flags.VALUES, flags.REPEATS, *_OUTPUT]),
        _command(
            "tune",
            "The best of each model family, and which to choose.",
            [*flags.DATA, *flags.VALIDATION, *flags.EXPORT, *_OUTPUT],
        ),
        _command(
            "predict",
            "A file's rows as CSV, each with a saved model's prediction.",
            [*_FILES, *flags.READING, flags.JOBS],
        ),
        _command("columns", "How each column of a file was read and used.", [*flags.DATA, flags.JSON, flags.ASCII]),
    ],
)
click.version_option(package_name="regtui", message="regtui %(version)s")(cli)
