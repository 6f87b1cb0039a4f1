"""A lesson's page: its few knobs in a strip, its plots side by side, and its card."""

from collections.abc import Sequence

from tui.dashboard.drawing.knob_panel import SliderBox, draw_slider
from tui.dashboard.drawing.layout import GAP, TWO_ROWS, side_by_side
from tui.dashboard.frame import PanelRow
from tui.dashboard.pages import Card
from tui.render.cells import palette
from tui.render.cells.grid import Box, Grid, Span

NARROWEST_KNOB, WIDEST_KNOB = 26, 40


def hint_beside_knobs(grid: Grid, knobs: int, card: Card | None) -> str:
    """What to try goes next to the knobs if it fits there, and otherwise on the card."""
    return card.hint if card and knobs * WIDEST_KNOB + grid.measure(card.hint) <= grid.width else ""


def draw_knob_strip(grid: Grid, body: Box, rows: Sequence[PanelRow], hint: str) -> tuple[list[SliderBox], Box]:
    """Returns the sliders, and the room left below them. Of too many, those around the chosen one show."""
    across = max(min(len(rows), body.width // NARROWEST_KNOB), 1)
    each, most = min((body.width + GAP) // across, WIDEST_KNOB), across * max(body.height // 4, 1)
    first = next((place for place, row in enumerate(rows) if row.is_focused), 0) // most * most
    boxes = []
    for place, row in enumerate(rows[first : first + most]):
        box = Box(place % across * each, body.y + place // across, each - GAP, 1)
        start, width = draw_slider(grid.part(*box), 0, row.control, row.is_focused, active=True)
        boxes.append(SliderBox(row.slider, box, Box(box.x + start, box.y, width, 1)))
    grid.write(len(rows) * each, body.y, hint, palette.ACCENT | palette.BOLD)
    used = -(-min(len(rows), most) // across) + (body.height >= TWO_ROWS)
    return boxes, Box(0, body.y + used, body.width, body.height - used)


def tile(room: Box, shown: Sequence[int]) -> dict[int, Box]:
    if len(shown) < 4 or room.height < TWO_ROWS:
        return side_by_side(room, dict.fromkeys(shown, 1))
    top = room.height // 2
    above, below = room._replace(height=top), room._replace(y=room.y + top, height=room.height - top)
    return side_by_side(above, dict.fromkeys(shown[:2], 1)) | side_by_side(below, dict.fromkeys(shown[2:], 1))


def card_lines(grid: Grid, card: Card, most: int) -> list[list[Span]]:
    """As many before the answer as after it, so that the plots hold still. A long text is cut first."""
    width, hint = grid.width, (card.hint, palette.ACCENT | palette.BOLD)

    def led(lead: str, text: str, before: str = "") -> list[list[Span]]:
        spans = [(before, palette.PLAIN), (lead, palette.BOLD), (f"{text} ", palette.PLAIN)] if text else []
        return grid.wrap([*spans, hint], width) if text or card.hint else []

    asking = led("Guess first: ", card.question)
    result = grid.wrap([(card.result, palette.BOLD if card.is_final else palette.MUTED)], width) if card.result else []
    answer = led(" Answer: " * bool(card.question), card.hidden_answer, card.question)
    room = max(len(asking) if card.question else 0, len(answer) + max(-(-card.result_room // width), len(result)))
    tail = [*answer, *result] if card.is_answered else asking
    tail = [*tail, *[[]] * (room - len(tail))][: most - 1]
    heading = [(f" {card.title} ", palette.ACCENT | palette.REVERSE | palette.BOLD), (f" {card.page} ", palette.MUTED)]
    return [*grid.wrap([*heading, (card.text, palette.PLAIN)], width, most - len(tail)), *tail]
