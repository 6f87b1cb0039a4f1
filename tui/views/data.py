"""Each column, how it was read, and what it is used for."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from engine.data.dataset import Data
from engine.data.loading import ColumnReport, ReadOptions, Table, column_names, describe, find_name
from engine.data.samples import SAMPLES
from engine.messages import InputError, Note, format_number
from engine.metrics import MSE
from engine.params import params_of
from engine.studies.audit.checks import as_audited
from engine.studies.diagnosis import Verdict
from tui.compute.scene import Scene, optional
from tui.controls.control import Change, Control, Key
from tui.figures import styles
from tui.figures.charts import Phrase, Sheet
from tui.state.settings import Settings
from tui.views.view import View

ROLE_STYLES = {"target": styles.BEST, "feature": styles.MODEL, "left out": styles.MUTED}
HEADER = "column", "role", "kind", "missing", "histogram", "values"


def reports_of(scene: Scene) -> list[ColumnReport]:
    source = scene.settings.source
    if source.table is None:
        return scene.ask(_drawn_columns, scene.data)
    reports, data = scene.ask(describe, source.table, source.effective_selection), optional(lambda: scene.data)
    return as_audited(reports, data) if data else reports


def _drawn_columns(data: Data) -> list[ColumnReport]:
    named = [
        *((feature.name, values) for feature, values in zip(data.features, data.X.T, strict=True)),
        (data.target, data.y),
    ]
    return [
        ColumnReport(
            name,
            "number",
            "target" if values is data.y else "feature",
            "",
            0,
            len(np.unique(values)),
            tuple(np.histogram(values, 12)[0].tolist()),
            f"{format_number(values.min())} to {format_number(values.max())}",
        )
        for name, values in named
    ]


def sparkline(counts: Sequence[int]) -> str:
    return "".join(" ▁▂▃▄▅▆▇"[-(-7 * count // max(counts))] for count in counts) if any(counts) else ""


def columns_sheet(
    reports: Sequence[ColumnReport], notes: Sequence[Note], title: str, chosen: int | None = None
) -> Sheet:
    def row(report: ColumnReport) -> list[Phrase]:
        unused = report.role == "left out"
        style = styles.MUTED if unused else styles.PLAIN
        remark = report.reason if unused else "; ".join(filter(None, (report.summary, report.reason)))
        return [
            (report.name, style),
            (report.role, ROLE_STYLES.get(report.role, styles.TEST)),
            (report.kind, style),
            (f"{report.missing:,}", styles.CAUTION if report.missing else styles.MUTED),
            (sparkline(report.histogram), styles.MUTED if unused else styles.HISTOGRAM),
            (remark, style),
        ]

    paragraphs = [[(note.message, styles.MUTED)] for note in notes]
    rows = [row(report) for report in reports]
    return Sheet(
        title=title, header=HEADER, rows=rows, aligned_right=frozenset({3}), chosen=chosen, paragraphs=paragraphs
    )


def columns_figure(scene: Scene) -> Sheet:
    source, data, reports = scene.settings.source, optional(lambda: scene.data), reports_of(scene)
    notes = []
    if source.sample:
        notes.append(Note("credit", f"Data: {SAMPLES[source.sample].credit}."))
    if data and data.problem:
        notes.append(Note("problem", f"Made up: {data.problem.summary}."))
    chosen = min(scene.settings.cursor, len(reports) - 1) if source.table else None
    return columns_sheet(reports, notes, "Columns", chosen)


def verdict(scene: Scene) -> Verdict:
    if scene.data.problem:
        return Verdict("neutral", "A made-up problem", "its columns are fixed. Press o to open a table.")
    return Verdict("neutral", "Choose columns", "↑↓ move, → uses one, ← leaves it out, Enter makes it the target.")


def _move(scene: Scene, step: int) -> Change:
    settings, table = scene.settings, scene.settings.source.table
    return Change(
        replace(settings, cursor=(settings.cursor + step) % len(table.names)) if table else settings, "", False
    )


def _require_table(settings: Settings) -> Table:
    if settings.source.table is None:
        raise InputError("A built-in problem's columns are fixed. Press o to open a table.")
    return settings.source.table


def _give_role(scene: Scene, role: str) -> Change:
    """Make the chosen column the target or a feature, or leave it out."""
    settings = scene.settings
    table, selection = _require_table(settings), settings.source.effective_selection
    reports = optional(lambda: reports_of(scene)) or describe(table, selection)
    chosen = reports[min(settings.cursor, len(reports) - 1)]
    if chosen.role == "target":
        raise InputError(f"{chosen.name} is the target. Press Enter on another column to change that.")
    if chosen.role == role:
        return Change(settings)
    if role == "left out" and [report for report in reports if report.role == "feature"] == [chosen]:
        raise InputError("A model needs at least one feature.")

    def named(names: Sequence[str]) -> set[str]:
        return {table.names[find_name(name, table.names)] for name in column_names(names, table.names)}

    def listing(names: Sequence[str], has_chosen: bool) -> tuple[str, ...]:
        others = named(names) - {chosen.name}
        return tuple(name for name in table.names if name in others or (has_chosen and name == chosen.name))

    was_dropped = chosen.name in named(selection.drop)
    target = chosen.name if role == "target" else next((each.name for each in reports if each.role == "target"), None)
    is_automatic = selection.features is None
    # A wider table may have allowed more features per split than this one does.
    afresh = replace(settings, pinned=None, x=None, metric=MSE if role == "target" else settings.metric)
    changed = afresh.changed(
        target=target,
        features=listing(selection.features, role == "feature") or None if selection.features else None,
        drop=listing(selection.drop, role == "left out" and is_automatic),
        keep=listing(selection.keep, role == "feature" and is_automatic and not was_dropped),
        max_features=None,
    )
    return Change(changed)


def _prompt(scene: Scene, keyword: str, label: str) -> Control:
    """For typing one of the flags that say how the table is read or which rows are used."""
    settings = scene.settings
    _require_table(settings)
    options = settings.source.reading if keyword in params_of(ReadOptions) else settings.source.selection
    param, value = params_of(options)[keyword], getattr(options, keyword)

    def put(settings: Settings, value: Any) -> Settings:
        return settings.with_data_flags(**{keyword: value})

    def parse(text: str) -> Any:
        return param.check(None if text.strip() == "auto" else text)

    text = ",".join(map(str, value)) if value else "auto"
    return Control(label, [value], value, text, put, parse, f"{param.help} Type auto to start afresh.")


VIEW = View(
    "data",
    "Data",
    "columns, target and features",
    [("Columns", columns_figure)],
    verdict,
    has_knobs=False,
    keys=[
        Key("down,j,tab", partial(_move, step=1), "column", "Choose a column (also j k, Tab)", "↑↓", True),
        Key("up,k,shift+tab", partial(_move, step=-1)),
        Key("right,l", partial(_give_role, role="feature"), "use", "Use the column, or leave it out", "←→", True),
        Key("shift+right", partial(_give_role, role="feature")),
        *(Key(keys, partial(_give_role, role="left out")) for keys in ("left,h", "shift+left,H")),
        Key("enter", partial(_give_role, role="target"), "target", "Make the column the target", "Enter"),
        Key(
            "m",
            partial(_prompt, keyword="na", label="Missing values"),
            "missing",
            "Say which values mean missing",
            in_footer=True,
        ),
        Key(
            "e",
            partial(_prompt, keyword="drop_rows", label="Rows to leave out"),
            "exclude rows",
            "Leave out rows",
            in_footer=True,
        ),
    ],
)
