"""The lines above and below the plots: heading, notes, lesson, verdict and keys."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from engine.messages import Note
from tui.dashboard.frame import Frame
from tui.render.cells import palette as inks
from tui.render.cells.grid import Box, Grid, Span
from tui.views import TITLES

if TYPE_CHECKING:
    from tui.lessons.pages import Card

Lines = list[list[Span]]
Link = tuple[Box, str]
"""A place to click, and the action that it runs."""
Hint = tuple[str, str, str]
"""A key, what it does, and its action."""
SHORT_TITLES = {"bias-variance": "Bias", "validation": "CV", "residuals": "Resid"}
MOODS = {"good": inks.GOOD, "poor": inks.POOR, "neutral": inks.ACCENT}


def draw_heading(grid: Grid, frame: Frame) -> list[Link]:
    """The data on the left, and the views on the right with as much of their names as fits."""
    name = f" {frame.name[:30]} "
    needed = grid.measure(name) + min(grid.measure(frame.summary), 36) + 3
    for names in (TITLES, TITLES | SHORT_TITLES, {}):
        tabs = {
            view: f" {number} {title} " if view == frame.settings.view else f"{number} {names.get(view, '')}".rstrip()
            for number, (view, title) in enumerate(TITLES.items(), 1)
        }
        x = grid.width + 1 - sum(grid.measure(text) + 1 for text in tabs.values())
        if x >= needed:
            break
    grid.part(0, 0, x - 1, 1).write_spans(0, 0, [(name, inks.BOLD | inks.REVERSE), (f" {frame.summary}", inks.PLAIN)])
    links = []
    for view, text in tabs.items():
        end = grid.write(
            x, 0, text, inks.ACCENT | inks.REVERSE | inks.BOLD if view == frame.settings.view else inks.MUTED
        )
        links.append((Box(x, 0, end - x, 1), f"view({view!r})"))
        x = end + 1
    return links


def draw_keys(grid: Grid, hints: Sequence[Hint]) -> list[Link]:
    """The last two hints always show; the others as far as they fit."""
    sizes = [grid.measure(f"{key} {what}") + 2 for key, what, _ in hints]
    kept = list(range(len(hints)))
    while sum(sizes[index] for index in kept) - 2 > grid.width and len(kept) > 2:
        del kept[-3]
    links, x, y = [], 0, grid.height - 1
    for key, what, action in (hints[index] for index in kept):
        end = grid.write_spans(x, y, [(key, inks.BOLD), (f" {what}", inks.MUTED)])
        links.append((Box(x, y, end - x, 1), action))
        x = end + 2
    return links


def verdict_line(frame: Frame) -> list[Span]:
    if (verdict := frame.verdict) is None:
        return []
    if not frame.verdict_is_final:
        return [(str(verdict), inks.MUTED)]
    return [(f"{verdict.headline}:", MOODS[verdict.mood] | inks.BOLD), (f" {verdict.detail}", inks.PLAIN)]


def note_lines(grid: Grid, notes: Sequence[Note], are_new: bool) -> Lines:
    if not notes:
        return []
    most = 3 if grid.height >= 32 else 2 if are_new else 1
    lines = grid.wrap([(" ".join(note.message for note in notes), inks.CAUTION)], grid.width)
    if len(lines) > most:
        more = "… 8 shows all"
        kept = grid.wrap(lines[most - 1], grid.width - len(more) - 1)[0]
        lines[most - 1 :] = [[*kept, (more, inks.MUTED)]]
    return lines


def card_lines(grid: Grid, card: "Card") -> Lines:
    heading = [(f" {card.title} ", inks.ACCENT | inks.REVERSE | inks.BOLD), (f" {card.page} ", inks.MUTED)]
    text = [(card.text + " ", inks.PLAIN), (card.press, inks.ACCENT | inks.BOLD)]
    outcome = {
        None: ("measuring…", inks.MUTED),
        True: ("it holds.", inks.GOOD),
        False: ("not on this sample.", inks.POOR),
    }[card.holds]
    claim = [("Claim: ", inks.BOLD), (card.claim, inks.PLAIN)]
    evidence = [("Measured: ", inks.BOLD), (f"{card.evidence} ", inks.PLAIN), (outcome[0], outcome[1] | inks.BOLD)]
    now = [(card.now, inks.MUTED)]
    # Numbers come and go, so they get the same rows whatever their length.
    measured = [[*evidence, (" ", inks.PLAIN), *now]] if grid.width >= 110 else [evidence, now]
    return [*grid.wrap([*heading, *text], grid.width), *grid.wrap(claim, grid.width), *measured]
