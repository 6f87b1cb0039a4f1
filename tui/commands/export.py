"""Taking a model away: `--save` and `--code`."""

import sys
from dataclasses import fields

from engine.data.dataset import Data
from engine.files import check_writable
from engine.messages import InputError
from engine.models.base import Model, Predictor
from tui.given import Given
from tui.naming import model_name
from tui.plotting.text import printable
from tui.source import Source
from tui.state import Settings


def check_export(given: Given) -> None:
    """Before the work, so that none of it is wasted."""
    if given.get("code") and given.get("json"):
        raise InputError("--code and --json both print to standard output. Choose one.")
    if "save" in given:
        check_writable(given["save"], Source(path=given.get("path"), test=given.get("test")).files)


def export(given: Given, settings: Settings, data: Data, model: Model, predictor: Predictor | None = None) -> bool:
    """Returns whether standard output has been used."""
    data, script = settings.loss.prepared(data), ""
    if given.get("code"):
        from engine.script import sklearn_script

        script = sklearn_script(model, data, settings.source.table, _loading(settings))
    if "save" in given:
        from engine.storage import save

        save(predictor or model.train(data), data, given["save"], settings.source.files, model_name(model))
        print(f"Saved the model to {printable(given['save'])}.", file=sys.stderr)
    print(script, end="")
    return bool(script)


def _loading(settings: Settings) -> str:
    """The call of the Python API that gives the same data."""
    source = settings.source
    function, name = next(
        (f, n)
        for f, n in zip(("problem", "sample", "load"), (source.problem, source.sample, source.path), strict=True)
        if n
    )
    skipped = {"problem", "sample", "path", "test", "table", "test_table"}
    keywords = {
        f.name: value
        for f in fields(source)
        if f.name not in skipped and (value := getattr(source, f.name)) != f.default
    }
    keywords |= {"seed": settings.seed} if source.problem else {}
    return f"engine.{function}({', '.join([ascii(name), *(f'{key}={value!a}' for key, value in keywords.items())])})"
