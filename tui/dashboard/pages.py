"""What a lesson's page does to the screen: its own plots and knobs, and its card of text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from engine.messages import InputError
from tui.compute.scene import Pending, Scene
from tui.figures import styles
from tui.figures.charts import Chart, Cursor, Figure, Line, Points
from tui.state.settings import Settings
from tui.views.panel import Group, find_slider, groups, sliders_in_order
from tui.views.registry import VIEWS

if TYPE_CHECKING:
    from tui.lessons.lesson import Page, Phrase, Plot

FIGURE_WIDTH = 8
UNTRIED = "Before trying: "


@dataclass(frozen=True)
class Card:
    title: str
    page: str
    text: str
    question: str
    hint: str
    hidden_answer: str
    is_answered: bool
    result: str
    result_room: int
    """The characters to leave for the result, so that the plots hold still while its numbers change."""
    is_final: bool

    @property
    def answer(self) -> str:
        return self.hidden_answer * self.is_answered


def current_page(settings: Settings) -> "Page | None":
    if not settings.lesson:
        return None
    from tui.flags.lessons import page_of

    return page_of(settings)


def own_page(settings: Settings) -> "Page | None":
    """In another view than the page's, all of that view is shown."""
    page = current_page(settings)
    return page if page and page.screen.view == settings.view else None


def has_own_plots(settings: Settings) -> bool:
    return bool((page := own_page(settings)) and page.plots)


def has_own_knobs(settings: Settings) -> bool:
    return bool((page := own_page(settings)) and page.knobs)


def plots_of(settings: Settings) -> Sequence["Plot"]:
    page = own_page(settings)
    return page.plots if page and page.plots else VIEWS[settings.view].panes_for(settings)


def groups_of(settings: Settings) -> list[Group]:
    """A knob that was reached by its key joins the page's own."""
    if (page := own_page(settings)) is None or not page.knobs:
        return groups(settings)
    every = [*sliders_in_order(settings), *(slider for view in VIEWS.values() for slider in view.sliders)]
    found = (find_slider(every, key, settings.family) for key in dict.fromkeys([*page.knobs, settings.focus]))
    return [Group("", [slider for slider in found if slider])]


def concealed(figure: Figure, settings: Settings) -> Figure:
    """A curve along the knob would give the answer away, so until then only the point where the knob stands shows."""
    if settings.answer or not ((page := own_page(settings)) and page.question and isinstance(figure, Chart)):
        return figure
    if figure.x.name != settings.swept.label or not any(isinstance(mark, Cursor) for mark in figure.marks):
        return figure
    marks = [
        mark
        for mark in figure.marks
        if isinstance(mark, Cursor)
        or (isinstance(mark, Points) and mark.held)
        or (isinstance(mark, Line) and mark.style is styles.NOISE)
    ]
    legend = [
        replace(key, label="?") if key.style in (styles.BEST, styles.BEST_EXPECTED) else key for key in figure.legend
    ]
    return replace(figure, marks=marks, legend=legend, subtitle="hidden, until you try")


def answered(before: Settings, after: Settings) -> Settings:
    """Trying something on a page shows its answer."""
    is_same_page = after.lesson and (before.lesson, before.page) == (after.lesson, after.page)
    is_moved = is_same_page and before != after and before.answer == after.answer
    return replace(after, answer=True) if is_moved else after


def card_for(scene: Scene) -> Card | None:
    settings = scene.settings
    if (page := current_page(settings)) is None:
        return None
    from tui.flags.lessons import lesson_named

    lesson, is_answered = lesson_named(settings.lesson or ""), settings.answer or not page.question
    key = "result", settings.lesson, settings.page
    result = scene.latest(key, lambda: _result(scene, page.result)) if is_answered else ""
    # An answer that was asked for speaks of a change which has yet to be made.
    if result and page.question and page.hint and replace(settings, answer=False, lesson=None, page=0) == page.screen:
        result = UNTRIED + result
    return Card(
        lesson.title,
        f"{settings.page + 1}/{len(lesson.pages)}",
        page.text,
        page.question,
        page.hint,
        page.answer,
        is_answered,
        "Measuring…" if result is None else result,
        sum(len(phrase) if isinstance(phrase, str) else FIGURE_WIDTH for phrase in page.result)
        + len(UNTRIED) * bool(page.result and page.hint),
        not scene.is_waiting,
    )


def _result(scene: Scene, phrases: Sequence["Phrase"]) -> str:
    """All the figures are asked for at once, and the sentence changes as a whole."""
    words, is_pending = [], False
    for phrase in phrases:
        try:
            words.append(phrase if isinstance(phrase, str) else phrase(scene))
        except Pending:
            is_pending = True
        except InputError as error:
            return f"No result here. {error}"
    if is_pending:
        raise Pending
    return "".join(words)
