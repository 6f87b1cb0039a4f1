"""View 8: each column, how it was read, and what it is used for."""

from collections.abc import Sequence

import numpy as np

from engine.data.dataset import Data
from engine.data.loading import ColumnReport, describe
from engine.data.samples import SAMPLES
from engine.messages import Note, format_number
from engine.studies.diagnosis import Verdict
from tui.compute.scene import Scene, optional
from tui.compute.sweeps import drift_of
from tui.figures.charts import Sheet
from tui.render.cells import palette as inks
from tui.render.cells.grid import Span
from tui.views import View

ROLE_STYLES = {"target": inks.CV.style | inks.BOLD, "feature": inks.MODEL.style, "left out": inks.MUTED}
HEADER = "column", "role", "kind", "missing", "histogram", "values"


def reports_of(scene: Scene) -> list[ColumnReport]:
    source = scene.settings.source
    return (
        scene.ask(_drawn_columns, scene.data)
        if source.table is None
        else scene.ask(describe, source.table, source.selection)
    )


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
    def row(report: ColumnReport) -> list[Span]:
        unused = report.role == "left out"
        style = inks.MUTED if unused else inks.PLAIN
        remark = report.reason if unused else "; ".join(filter(None, (report.summary, report.reason)))
        return [
            (report.name, style),
            (report.role, ROLE_STYLES.get(report.role, inks.TEST.style)),
            (report.kind, style),
            (f"{report.missing:,}", inks.CAUTION if report.missing else inks.MUTED),
            (sparkline(report.histogram), inks.MUTED if unused else inks.HISTOGRAM.style),
            (remark, style),
        ]

    paragraphs = [[(note.message, inks.CAUTION)] for note in notes]
    rows = [row(report) for report in reports]
    return Sheet(
        title=title, header=HEADER, rows=rows, aligned_right=frozenset({3}), chosen=chosen, paragraphs=paragraphs
    )


def columns_figure(scene: Scene) -> Sheet:
    source, data, reports = scene.settings.source, optional(lambda: scene.data), reports_of(scene)
    notes = [*(optional(lambda: drift_of(scene.aside())) or ()), *(data.notes if data else ())]
    if source.sample:
        notes.append(Note("credit", f"Data: {SAMPLES[source.sample].credit}."))
    if data and data.problem:
        notes.append(Note("problem", f"Made up: {data.problem.summary}."))
    chosen = min(scene.settings.column, len(reports) - 1) if source.table else None
    return columns_sheet(reports, notes, "Columns", chosen)


def verdict(scene: Scene) -> Verdict:
    if scene.data.problem:
        return Verdict("neutral", "A built-in problem", "its columns are fixed. Press o to open a table.")
    return Verdict("neutral", "Choose columns", "↑↓ move, → uses one, ← leaves it out, Enter makes it the target.")


VIEW = View([("Columns", columns_figure)], verdict)
