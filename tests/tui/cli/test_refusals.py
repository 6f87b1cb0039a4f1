"""Bad usage is refused, with its cause."""

import pytest

from engine.models.registry import FAMILIES
from tui.cli.group import COMMANDS, Command

REFUSALS = {
    "fti flats.csv --json": "Did you mean 'fit'?",
    "--seed 1 tune": "comes before its flags",
    "fit --degre 3": "Did you mean '--degree'?",
    "fit --zzz": "regtui fit --help",
    "fit --degree": "requires an argument",
    "fit --problem sin": "Did you mean 'sine'?",
    "fit --model forrest": "Did you mean 'forest'?",
    "curve --over lamda": "Did you mean 'lambda'?",
    "fit flats.csv --target prize": "Did you mean 'price'?",
    "fit flats.csv --features area,room": "Did you mean 'rooms'?",
    "fit flats.csv --x aera": "Did you mean 'area'?",
    "predict m.regtui": "Missing argument 'FILE'",
    "curve": "--over degree",
    "columns": "regtui columns FILE",
    "fit absent.csv": "no file absent.csv",
    "fit .": "is a folder",
    "fit flats.csv --problem sine": "just one of",
    "fit --sample penguins --noise 1": "--noise applies only to --problem",
    "fit --problem two-class --noise 1": "--noise does not apply",
    "fit --sample penguins --no-header": "not to a sample",
    "fit flats.csv --target ''": "--target must be given a value",
    "fit --target y": "--target applies only to a table",
    "fit flats.csv --sheet 2": "not a workbook",
    "fit --trees 5 --degree 2": "--trees and --degree belong to different models",
    "curve --over trees --lambda 1": "--over trees and --lambda",
    "curve --model knn --over depth": "--over depth does not apply to --model knn",
    "curve --solver direct --over steps": "steps does not apply",
    "curve flats.csv --over noise": "--problem",
    "fit --rate 0.1": "--solver descent",
    "fit --solver descent --rate 50": "largest stable rate",
    "fit --terms 5": "--basis random",
    "fit --basis random --degree 2": "--degree applies only to polynomials",
    "fit --log": "--log needs a target above 0",
    "fit --link logit": "needs two classes",
    "fit --problem two-class --robust": "--link identity",
    "fit --mix '0.6 --model knn' --mix '0.4 --model tree'": "less than 1",
    "fit --mix '--model knn'": "--mix's share must be a number",
    "fit --mix '0.5 --trees 5 --degree 2'": "different models",
    "fit --mix '0.5 --cv 3'": "In --mix",
    "fit --independent": "--bag M",
    "fit flats.csv --bag 3 --independent": "needs a --problem",
    "fit --loss 0-1": "two values",
    "fit --x x --json": "--x applies only to the plot",
    "fit --code --json": "Choose one",
    "fit --save -": "file name",
    "split --cv 3": "--cv applies only to a table",
    "split --values 1,2": "needs --over",
    "fit --over degree": "--over does not apply to regtui fit",
    "tune --degree 3": "--degree does not apply to regtui tune",
    "curve --over degree --save m": "It is for: regtui fit, regtui tune",
    "curve --over degree --values 5:1": "not a range",
    "curve --over degree --values 1:5:0": "not a range",
    "curve --over degree --values 1.5": "In --values",
    "curve --over depth --values 1:unlimited": "not a range",
    "--page 2": "--lesson",
    "--zoom 9": "at most",
    "--focus degre": "Did you mean 'degree'?",
    "--model knn --over degree": "--over degree does not apply",
    "--pin '--view data'": "In --pin",
}
NUMERIC = "degree lambda penalty rate steps trees depth max-features min-leaf neighbors bag rows noise seed cv jobs"


@pytest.mark.parametrize(("line", "cause"), REFUSALS.items())
def test_the_cause_is_named(regtui, flats, line, cause):
    assert cause in regtui.refusal(line)


@pytest.mark.parametrize("family", FAMILIES)
def test_no_model_takes_the_flags_of_another(regtui, family):
    own = {param.name for param in FAMILIES[family]().params()} | {"seed"}
    others = {param for each in FAMILIES.values() for param in each().params().items() if param[0].name not in own}
    for param, default in others:
        words = param.words_for((getattr(param, "ladder", None) or param.options)[1] if default is None else default)
        assert f"--{param.name} does not apply" in regtui.refusal(f"fit --model {family}", *words)


@pytest.mark.parametrize("name", [*NUMERIC.split(), "repeats"])
def test_numbers_must_be_in_range(regtui, name):
    for value in ("nan", "inf", "-1", "many", ""):
        assert regtui.refusal(f"split --{name}", value).startswith(f"--{name} must be")


@pytest.mark.parametrize("command", list(map(Command, COMMANDS)), ids=lambda command: command.name)
def test_help_lists_every_flag_of_a_command(regtui, command):
    shown = regtui("--seed 1" if command.hidden else command.name, "--help").out
    assert set(command.spellings) <= set(shown.replace(",", " ").split())
    assert shown.isascii()
