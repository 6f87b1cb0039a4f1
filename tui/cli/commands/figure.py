"""`regtui figure`: a view or one of its plots, in the terminal, as JSON, or in a file."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from engine.data.dataset import Data
from engine.files import check_writable
from engine.messages import InputError
from engine.studies.results import Result, final
from tui.cli.commands.dashboard import opened
from tui.cli.console import progress_bar
from tui.cli.output import PLOT_HEIGHT, Printer, print_json
from tui.compute.cache import Answer, Query
from tui.compute.runner import steps_of
from tui.compute.scene import RequestLog, Scene, rows_query
from tui.dashboard import still
from tui.dashboard.pages import plots_of
from tui.dashboard.still import NUMBERS, PICTURES, Plot, Summary
from tui.figures.charts import Figure, Sheet
from tui.flags.options import Given
from tui.state.settings import Settings
from tui.state.source import Source

SHEET_ROOM = 100
"""Lines for a sheet's heading and paragraphs. Those left empty are not printed."""


@dataclass(frozen=True, eq=False, kw_only=True)
class _Numbers(Result):
    JSON_FIELDS = "view", "plots", "verdict", "lesson"

    view: str
    plots: Sequence[Mapping[str, Any]]
    verdict: Mapping[str, Any] | None
    lesson: Mapping[str, Any] | None


def run(given: Given) -> None:
    if path := given.get("output"):
        still.check_ending(path, (*PICTURES, NUMBERS))
        check_writable(path, Source(path=given.get("path"), test=given.get("test")).files)
    settings, data = opened(given)
    panes = still.all_panes(settings)
    if path and path.lower().endswith(NUMBERS) and len(panes) > 1:
        choices = ", ".join(f"{index + 1} for {plots_of(settings)[index][0]}" for index in panes)
        raise InputError(f"A CSV file holds one plot's numbers. Add --zoom with {choices}.")

    with progress_bar("Working", given):
        scene = Scene(settings, RequestLog(_answers(settings, data)))
        plots = still.plots_of(scene, panes)
        # A lone plot is for a page that has words of its own, and its verdict could take longer than it did.
        is_bare = path and settings.zoom is not None
        summary = None if is_bare and not given.get("json") else still.summary_of(scene)
    printer = Printer(given)
    if path:
        remark = still.write_plots(path, settings.source.files, plots, None if is_bare else summary)
        printer.aside(f"Saved {path}. {remark}".strip())
    if summary and given.get("json"):
        print_json(_numbers(settings, plots, summary).to_json())
        return
    if summary and not path:
        _print(printer, scene, plots, summary)
    for plot in plots:
        if plot.figure is None:
            printer.aside(f"note: Plot {plot.number}, {plot.title}, is left out. {plot.reason}")
    printer.notes((summary or scene.data).notes)


def _answers(settings: Settings, data: Data | None) -> Callable[[Query], Answer]:
    """Each is worked out to its end when it is first asked for, and then shared by all the plots."""

    @cache
    def answer(query: Query) -> Answer:
        if data is not None and query == rows_query(settings.source, settings.seed):
            return Answer(data)
        try:
            return Answer(final(steps_of(query)))
        except InputError as error:
            return Answer(error=error)

    return answer


def _print(printer: Printer, scene: Scene, plots: Sequence[Plot], summary: Summary) -> None:
    printer.heading(scene.data, summary.notes, f"Model: {scene.model.describe()}")
    for figure in still.figures_in(plots):
        if isinstance(figure, Sheet):
            printer.plot(replace(figure, chosen=None), len(figure.rows) + SHEET_ROOM)
        else:
            printer.plot(figure, PLOT_HEIGHT)
        printer.say()
    for lead, text in summary.paragraphs():
        printer.say(lead + text)


def _numbers(settings: Settings, plots: Sequence[Plot], summary: Summary) -> _Numbers:
    def fields(owner: object, *names: str) -> dict[str, Any] | None:
        return None if owner is None else {name: getattr(owner, name) for name in names}

    return _Numbers(
        view=settings.view,
        plots=[_plot_numbers(plot, plot.figure or Sheet(title=plot.title)) for plot in plots],
        verdict=fields(summary.verdict, "mood", "headline", "detail"),
        lesson=fields(summary.card, "title", "page", "text", "question", "answer", "result"),
        notes=tuple(summary.notes),
    )


def _plot_numbers(plot: Plot, figure: Figure) -> dict[str, Any]:
    columns, rows = figure.table() if plot.figure else ((), [])
    return {
        "number": plot.number,
        "title": figure.title,
        "subtitle": figure.subtitle or None,
        "caption": figure.caption or None,
        "legend": [{"label": entry.label, "value": entry.value or None} for entry in figure.legend],
        "columns": columns,
        "rows": rows,
        "unavailable": plot.reason or None,
    }
