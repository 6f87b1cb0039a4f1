"""The lines above and below the plots: heading, notes, lesson, verdict and keys."""

from collections.abc import Sequence

from engine.messages import Note, counted, warnings_in
from tui.dashboard.frame import Frame
from tui.dashboard.keys import view_key
from tui.render.cells import palette
from tui.render.cells.grid import Box, Grid, Span
from tui.views.registry import VIEWS

Lines = list[list[Span]]
Link = tuple[Box, str]
"""A place to click, and the key that it presses."""
Hint = tuple[str, str, str]
"""A key, what it does, and the key that a click presses."""
MOODS = {"good": palette.GOOD, "poor": palette.POOR, "neutral": palette.ACCENT}


def draw_heading(grid: Grid, frame: Frame) -> list[Link]:
    """The data on the left, and the views on the right with as much of their names as fits."""
    name = f" {frame.name[:30]} "
    keys = {view: view_key(place) for place, view in enumerate(VIEWS.values())}
    current = VIEWS[frame.settings.view]
    full, short = {view: view.title for view in keys}, {view: view.short_title or view.title for view in keys}
    stubs = {view: title[:3] if len(title) > 4 else title for view, title in short.items()}
    # A problem's target and features say little, so they go before the views' names do.
    brief = frame.summary.rpartition(", ")[2] if frame.settings.source.problem else frame.summary
    choices = [(full, " ", full), (short, " ", full), (stubs, "", full), (stubs, "", short)]
    tried = [(*each, frame.summary) for each in choices] + [(*choices[-1], brief)]
    for names, gap, own, summary in (*tried, (dict.fromkeys(keys, ""), "", full, frame.summary)):
        tabs = {
            view: f" {key} {own[view]} " if view is current else key + gap + names[view] for view, key in keys.items()
        }
        x = grid.width + 1 - sum(grid.measure(text) + 1 for text in tabs.values())
        if x >= grid.measure(name) + min(grid.measure(summary), 36) + 3:
            break
    grid.part(0, 0, x - 1, 1).write_spans(
        0, 0, [(name, palette.BOLD | palette.REVERSE), (f" {summary}", palette.PLAIN)]
    )
    links = []
    for view, text in tabs.items():
        end = grid.write(
            x, 0, text, palette.ACCENT | palette.REVERSE | palette.BOLD if view is current else palette.MUTED
        )
        links.append((Box(x, 0, end - x, 1), keys[view]))
        x = end + 1
    return links


def draw_keys(grid: Grid, hints: Sequence[Hint]) -> list[Link]:
    """The last two hints always show; the others as far as they fit."""
    sizes = [grid.measure(f"{key} {what}") + 2 for key, what, _ in hints]
    kept = list(range(len(hints)))
    while sum(sizes[index] for index in kept) - 2 > grid.width and len(kept) > 2:
        del kept[-3]
    links, x, y = [], 0, grid.height - 1
    for key, what, pressed in (hints[index] for index in kept):
        end = grid.write_spans(x, y, [(key, palette.BOLD), (f" {what}", palette.MUTED)])
        links.append((Box(x, y, end - x, 1), pressed))
        x = end + 2
    return links


def finding_lines(grid: Grid, frame: Frame) -> Lines:
    lead = [] if frame.lead is None else [[(frame.lead, palette.PLAIN if frame.verdict_is_final else palette.MUTED)]]
    return [*note_lines(grid, frame.notes), *lead, verdict_line(frame)]


def verdict_line(frame: Frame) -> list[Span]:
    if (verdict := frame.verdict) is None:
        return []
    if not frame.verdict_is_final:
        return [(str(verdict), palette.MUTED)]
    return [(f"{verdict.headline}:", MOODS[verdict.mood] | palette.BOLD), (f" {verdict.detail}", palette.PLAIN)]


def note_lines(grid: Grid, notes: Sequence[Note]) -> Lines:
    """One line counts them, and begins the first warning."""
    if not notes:
        return []
    warnings = warnings_in(notes)
    counts = [
        counted(count, noun)
        for count, noun in ((len(warnings), "warning"), (len(notes) - len(warnings), "note"))
        if count
    ]
    style = palette.CAUTION if warnings else palette.MUTED
    lead = [("w ", palette.BOLD), (f"{', '.join(counts)}: ", style | palette.BOLD * bool(warnings))]
    return [[*lead, (notes[0].headline, style)]]
