"""A view's plots with final numbers, and the files made of them. `regtui figure` and the Save dialog share this."""

import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from engine.data.loading import write_csv
from engine.files import write_atomically
from engine.messages import InputError, Note, listed, warnings_in
from engine.studies.diagnosis import Verdict
from tui.compute.scene import Pending, Scene, optional
from tui.compute.sweeps import notes_of
from tui.dashboard import pages
from tui.dashboard.drawing.picture import panes_on_show
from tui.dashboard.pages import Card, card_for
from tui.figures import styles
from tui.figures.charts import Figure, Phrase
from tui.naming import data_name
from tui.state.settings import Settings
from tui.views.registry import VIEWS

PICTURES = ".png", ".pdf", ".svg"
NUMBERS = ".csv"
ENDLESS = 10_000


@dataclass(frozen=True)
class Plot:
    number: int
    """As --zoom counts."""
    title: str
    figure: Figure | None
    reason: str = ""
    """Why there is no figure."""


@dataclass(frozen=True)
class Summary:
    """What is said of a view as a whole."""

    heading: str
    verdict: Verdict | None
    card: Card | None
    notes: Sequence[Note]
    errors: str | None = None
    """On a table, how far off the model is."""

    def paragraphs(self) -> list[tuple[str, str]]:
        """Each with the words that lead it."""
        found = [(f"{self.verdict.headline}: ", self.verdict.detail)] if self.verdict else []
        if card := self.card:
            after = [("Answer: ", card.answer), ("Result: ", card.result)]
            found = [(f"{card.title}, {card.page}. ", card.text), ("Question: ", card.question), *after]
            return [(lead, text) for place, (lead, text) in enumerate(found) if text or not place]
        return [("", self.errors), *found] if self.errors else found


def all_panes(settings: Settings) -> list[int]:
    """Those that a screen with no end of room would show."""
    return panes_on_show(settings, ENDLESS, ENDLESS)


def plots_of(scene: Scene, panes: Iterable[int]) -> list[Plot]:
    """Raises `Pending` until all are final, since a file would not say that its numbers were provisional."""
    plots, is_pending = [], False
    for index in panes:
        title, make = pages.plots_of(scene.settings)[index]
        try:
            figure = make(scene)
            plots.append(Plot(index + 1, figure.title, figure))
        except Pending:
            is_pending = True
        except InputError as error:
            plots.append(Plot(index + 1, title, None, str(error)))
    if is_pending or scene.is_waiting:
        raise Pending
    if not figures_in(plots):
        raise InputError(plots[0].reason)
    return plots


def figures_in(plots: Iterable[Plot]) -> list[Figure]:
    return [plot.figure for plot in plots if plot.figure]


def summary_of(scene: Scene) -> Summary:
    view, data = VIEWS[scene.settings.view], scene.data
    summary = Summary(
        f"{data.name}: {data_name(data)}" + f"; {scene.model.describe()}" * view.has_knobs,
        # With no model to judge, a view's verdict only says which keys to press.
        optional(lambda: view.verdict(scene)) if view.has_knobs else None,
        card_for(scene),
        notes_of(scene),
        optional(lambda: lead(scene)) if (lead := view.lead) and data.problem is None else None,
    )
    if scene.is_waiting:
        raise Pending
    return summary


def check_ending(path: str, endings: Sequence[str]) -> None:
    if endings and Path(path).suffix.lower() not in endings:
        raise InputError(f"The name's ending chooses the format. End {path} with {either(endings)}.")


def either(endings: Sequence[str]) -> str:
    return f"{', '.join(endings[:-1])} or {endings[-1]}"


def write_plots(path: str, inputs: Iterable[str], plots: Sequence[Plot], summary: Summary | None = None) -> str:
    """In the format that the name ends with. Returns anything that the user should be told of the file."""
    figures, ending, boxes = figures_in(plots), Path(path).suffix.lower(), ""
    if ending == NUMBERS:
        write_csv(text := io.StringIO(), *figures[0].table())
        content = text.getvalue().encode()
    else:
        from tui.render.plots import draw_page

        words = (summary.heading, _phrases(summary)) if summary else ()
        content, boxes = draw_page(figures, ending[1:], *words)
    write_atomically(path, lambda file: file.writelines([content]), inputs)
    remark = f"No installed font has {listed(boxes)}, so boxes stand in. Install one that does, or save as .svg."
    return remark if boxes else ""


def _phrases(summary: Summary) -> list[list[Phrase]]:
    return [
        *([(f"Warning: {note.headline}", styles.CAUTION)] for note in warnings_in(summary.notes)),
        *([(lead, styles.STRONG), (text, styles.PLAIN)] for lead, text in summary.paragraphs()),
    ]
