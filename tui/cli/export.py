"""Taking a model away: `--save` and `--code`."""

from dataclasses import fields

from engine.data.dataset import Data
from engine.data.loading import ReadOptions, Selection
from engine.files import check_writable
from engine.messages import InputError
from engine.models.base import Model, Predictor
from tui.cli.output import Printer
from tui.flags.parsing import Given
from tui.naming import model_name
from tui.state.settings import Settings
from tui.state.source import Source


def check_export(given: Given) -> None:
    """Before the work, so that none of it is wasted."""
    if given.get("code") and given.get("json"):
        raise InputError("--code and --json both print to standard output. Choose one.")
    if given.get("save") == "-":
        raise InputError("--save needs a file name, such as model.regtui.")
    if "save" in given:
        check_writable(given["save"], Source(path=given.get("path"), test=given.get("test")).files)


def export(given: Given, settings: Settings, data: Data, model: Model, predictor: Predictor | None = None) -> None:
    """`predictor` is the model's fit to the data, if there is one already."""
    data, printer = settings.loss.prepared(data), Printer(given)
    if "save" in given:
        from engine.storage import save

        save(predictor or model.train(data), data, given["save"], settings.source.files, model_name(model))
        printer.aside(f"Saved the model to {given['save']}.")
    if given.get("code"):
        from engine.export.script import sklearn_script

        script = sklearn_script(model, data, settings.source.table, _loading(settings))
        # Names appear only in string literals, where an escape means the same as the letter.
        print(script.encode("ascii", "backslashreplace").decode() if printer.look.ascii else script, end="")


def _loading(settings: Settings) -> str:
    """The call of the Python API that gives the same data."""
    source = settings.source
    selection = [field.name for field in fields(Selection)]
    if source.problem:
        function, first, names = "problem", source.problem, ["rows", "noise"]
    elif source.sample:
        function, first, names = "sample", source.sample, selection
    else:
        function, first, names = "load", source.path or "", [*selection, *(f.name for f in fields(ReadOptions))]
    keywords = {name: getattr(source, name) for name in names if getattr(source, name) != getattr(Source, name)}
    if source.problem:
        keywords["seed"] = settings.seed
    arguments = [repr(first), *(f"{name}={value!r}" for name, value in keywords.items())]
    return f"engine.{function}({', '.join(arguments)})"
