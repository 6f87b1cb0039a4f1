"""The copied command reopens the screen that it was copied from."""

import os
import random
import shlex
import subprocess
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import click
import pytest

from engine import Forest, Linear, LogTarget
from engine.data.loading import column_names
from engine.data.problems import DATA_KNOBS, PROBLEMS
from engine.messages import InputError
from engine.metrics import ERROR_RATE, MSE
from engine.models.registry import FAMILIES, all_knobs, knob_names
from tui.cli.group import DASHBOARD, Command
from tui.flags.lessons import lesson_named, opened
from tui.flags.opening import opening_settings
from tui.flags.options import given_in
from tui.flags.parsing import source_from
from tui.flags.reopening import command_for, screen_of
from tui.lessons.catalogue import BUILT_IN
from tui.state.settings import Settings
from tui.state.source import Source, draw_rows
from tui.views.panel import sliders_in_order
from tui.views.registry import VIEWS

SCREEN = Command(DASHBOARD)
CHOICES = {
    **{knob.name: knob.ladder for knob in all_knobs() if knob not in DATA_KNOBS and knob.name != "lambda"},
    **dict.fromkeys(("blend", "textbook", "intercept", "interactions", "independent", "log", "robust"), (True, False)),
    "lam": (0.0, 0.01, 1 / 3, 1e-9),
    "rate": (None, 0.3),
    "steps": (None, 0, 20),
    "max-features": (None, "all", 2),
    "bag": (None, 1, 20),
    "family": tuple(FAMILIES),
    "basis": ("poly", "spline", "random"),
    "link": (None, "identity"),
    "mixed": ((), ((0.25, LogTarget(Forest(3, seed=2))), (0.1, Linear(basis="random", lam=1 / 3)))),
    "solver": ("direct", "descent"),
    "seed": (0, 1, 2**53 - 1),
    "cv": (None, 3, 5, 0.25, "loo"),
    "metric": (MSE, ERROR_RATE),
    "repeats": (None, 7),
    "rows": (None, 3, 20, 30),
    "view": tuple(VIEWS),
    "over": tuple(knob_names()),
    "x": (None, "area"),
}


def opens(words):
    """As the dashboard does it."""
    context = click.Context(SCREEN)
    SCREEN.parse_args(context, list(words))
    given = given_in(context)
    source = source_from(given)
    return opening_settings(given, source, draw_rows(source, given.get("seed", 0)))


def copied(settings):
    return command_for(settings, draw_rows(settings.source, settings.seed))


def comparable(settings):
    """Reading a file again gives another table, equal in all but identity."""
    source, known = settings.source, settings.source.table.names if settings.source.table else ()
    source = source.changed(features=column_names(source.selection.features or (), known) or None)
    source = replace(source, table=None, test_table=None, path=None)
    return replace(settings, source=source, pinned=settings.pinned and comparable(settings.pinned))


def assert_reopens(settings, words):
    assert words[0] == "regtui"
    again = opens(words[1:])
    assert comparable(screen_of(again)) == comparable(screen_of(settings)), words
    assert (again.model, again.swept) == (settings.model, settings.swept)
    assert (again.pinned and again.pinned.model) == (settings.pinned and settings.pinned.model)
    return again


def wandered(settings, rng):
    names = rng.sample(sorted(CHOICES), rng.choice([0, 1, 3, 8, 20]))
    for name in names:
        with suppress(InputError):  # Families that share a flag's name differ in its range.
            settings = settings.changed(**{name: rng.choice(CHOICES[name])})
    settings = VIEWS[settings.view].opened(settings)
    for param, default in VIEWS[settings.view].options.items():
        settings = settings.with_option(param, rng.choice([default, 0.0, 0.123]), default)
    sliders = [slider.key for slider in sliders_in_order(settings)]
    zoom = rng.choice([None, rng.randrange(len(VIEWS[settings.view].panes))])
    return replace(settings, focus=rng.choice([settings.swept.name, rng.choice(sliders)]), zoom=zoom)


def test_any_screen_reopens(regtui, flats):
    rng = random.Random(0)
    starts = [opens([]), opens(["--noise", "0.7"]), opens([flats, "--target", "rooms", "--missing", "drop"])] * 6
    starts += [opens(["--problem", name]) for name in PROBLEMS]
    starts += [opened(name, page) for name in BUILT_IN for page in range(len(lesson_named(name).pages))]
    for turn in range(120):
        settings = wandered(rng.choice(starts), rng)
        if turn % 3 == 0:
            settings = wandered(settings.toggled_pin(), rng)
        command = copied(settings) if turn % 5 else command_for(settings, None)
        assert_reopens(settings, shlex.split(command))


@pytest.mark.parametrize(
    "command",
    [
        "regtui --degree 3 --lambda 0",
        "regtui --problem friedman --rows 50 --trees 30 --view ensemble",
        "regtui --sample penguins --features sex,year --neighbors 9 --seed 2",
        "regtui --degree 2 --lambda 0.1 --penalty l1 --over lambda --pin '--degree 5'",
        "regtui --lesson ridge --page 2",
        "regtui --degree 4 --lesson ridge",
    ],
)
def test_the_command_says_no_more_than_it_must(command):
    assert copied(opens(shlex.split(command)[1:])) == command


def test_a_degree_on_its_own_is_not_tamed_by_a_penalty():
    assert opens(["--rows", "50"]).model.lam > 0 == opens(["--rows", "50", "--degree", "12"]).model.lam


@pytest.mark.parametrize("path", ["fit", "-n.csv", "it's $HOME `id`!.csv", "a\x1b[2J\n.csv", "=é*.csv"])
def test_awkward_names_survive_a_real_shell(regtui, write, path):
    names = ["a", "b", "a,b", "$(id) 'x' \"y\"", "--help", "[red]\\"]
    write(path, {name: [(row * row + 3 * place) % 17 for row in range(12)] for place, name in enumerate(names)})
    source = Source(path=path).changed(
        target=names[4], features=(*names[:4], names[5]), category=(names[2],), header=True
    )
    settings = Settings(source.opened(), x=names[3]).toggled_pin()
    command = copied(settings)
    assert command.isprintable()
    echo = 'regtui() { printf "%s\\0" regtui "$@"; }; '
    words = subprocess.run(["bash", "-c", echo + command], capture_output=True, check=True).stdout.split(b"\0")
    again = assert_reopens(settings, [os.fsdecode(word) for word in words[:-1]])
    assert Path(again.source.path) == Path(path) and again.source.path != "fit"
