"""Where things go, for a screen of any size."""

from dataclasses import dataclass

from tui.render.cells.grid import Box

SMALLEST = (50, 14)
NARROW, WIDE = 70, 110
TWO_ROWS = 20
"""The least height, between header and footer, for two rows of plots."""
GAP = 2


@dataclass(frozen=True)
class Layout:
    knobs: Box | None
    panes: dict[int, Box]


def shown_panes(width: int, height: int, count: int, zoom: int | None) -> list[int]:
    """`height` is the screen's, less a lesson's card."""
    if zoom is not None or height - 3 < TWO_ROWS or width < NARROW:
        return [min(zoom or 0, count - 1)]
    return list(range(count if width >= WIDE else min(count, 3)))


def arrange(body: Box, shown: list[int], has_knobs: bool) -> Layout:
    """The knobs take the top left corner, the first pane the rest of that row, and the next two the row below."""
    if not has_knobs:
        return Layout(None, {shown[0]: body})
    knobs_width = 26 if body.width < NARROW else 28 if body.width < WIDE else 30 if body.width < 160 else 38
    top = body.height if len(shown) == 1 else (body.height + 1) // 2
    left = knobs_width + GAP
    panes = side_by_side(
        Box(left, body.y, body.width - left, top), dict(zip([shown[0], *shown[3:4]], (8, 5), strict=False))
    )
    spacer = body.height >= 28
    below = Box(0, body.y + top + spacer, body.width, body.height - top - spacer)
    panes |= side_by_side(below, dict.fromkeys([*shown[1:3], *shown[4:]], 1))
    return Layout(Box(0, body.y, knobs_width, top), panes)


def side_by_side(row: Box, shares: dict[int, int]) -> dict[int, Box]:
    boxes, before, total = {}, 0, sum(shares.values())
    for index, share in shares.items():
        start, end = ((row.width + GAP) * part // total for part in (before, before + share))
        boxes[index] = Box(row.x + start, row.y, end - start - GAP, row.height)
        before += share
    return boxes
