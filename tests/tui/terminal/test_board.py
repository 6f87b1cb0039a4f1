"""Sending only the changed cells must leave the screen that a full repaint gives."""

import random

import pyte
from hypothesis import given
from hypothesis import strategies as st

from tests.tui.terminal.watching import needs_proc
from tui.dashboard.terminal.board import changes
from tui.render.cells import palette
from tui.render.cells.grid import BLANK, Grid, TerminalCaps

WIDTH, HEIGHT = 14, 2
STYLES = [
    palette.PLAIN,
    palette.BOLD,
    palette.ACCENT,
    palette.POOR | palette.BOLD,
    palette.REVERSE,
    palette.ACCENT | palette.REVERSE,
]
WRITINGS = st.lists(
    st.tuples(
        st.integers(0, WIDTH - 1), st.integers(0, HEIGHT - 1), st.text("ab ⠒面積", max_size=7), st.sampled_from(STYLES)
    ),
    max_size=5,
)
LINEAR_KEYS = ["d right", "d left", "r right", "r left", "n", "u", "x", "z", "space", "c", "1", "1", "2", "5", "7", "8"]


@given(st.lists(WRITINGS, min_size=2, max_size=8))
def test_changes_turn_any_grid_into_any_other(frames):
    terminal, old = pyte.Screen(WIDTH, HEIGHT), Grid.blank(WIDTH, HEIGHT, TerminalCaps())
    for writings in frames:
        new = Grid.blank(WIDTH, HEIGHT, TerminalCaps())
        for writing in writings:
            new.write(*writing)
        pyte.Stream(terminal).feed(changes(old, new))
        for y in range(HEIGHT):
            assert "".join(terminal.buffer[y][x].data for x in range(WIDTH)) == new.text(y)
            for x in range(WIDTH):
                cell, style = terminal.buffer[y][x], new.styles[y, x]
                assert cell.reverse == bool(style & palette.REVERSE)
                if new.codes[y, x] != BLANK:
                    colour = pyte.graphics.FG_BG_256[style & palette.COLOUR] if style & palette.COLOUR else "default"
                    assert (cell.fg, cell.bold) == (colour, bool(style & palette.BOLD))
        assert changes(new, new) == ""
        old = new


def assert_equals_a_repaint(screen):
    screen.wait_until_asleep()
    patched = screen.looks
    screen.forget()
    screen.press("ctrl+l")
    screen.wait_for("quit")
    screen.until_quiet(0.1)
    assert screen.looks == patched


@needs_proc
def test_the_screen_equals_a_full_repaint_after_keys_resizes_and_dialogs(start, table):
    screen, chance = start(table("住宅.csv", ["面積", "部屋の数", "価格"]), size=(120, 40)), random.Random(0)
    screen.wait_for("価格")
    for sizes, dialog in [([], "?"), ([(60, 15), (81, 25)], "o"), ([(20, 5), (81, 25)], "s")]:
        for size in sizes:
            screen.resize(*size)
        # The dashboard goes on changing behind the dialog.
        screen.press("1 n")
        screen.open_dialog(dialog)
        assert_equals_a_repaint(screen)
        screen.close_dialog()
        for key in chance.choices(LINEAR_KEYS, k=20):
            screen.press(key)
            screen.until_quiet(0.03)
        assert_equals_a_repaint(screen)


@needs_proc
def test_a_key_sends_far_less_than_a_repaint(start):
    screen = start(size=(120, 40))
    screen.wait_until_asleep()
    sent = []
    for key in ("left", "ctrl+l"):
        before = len(screen.output)
        screen.press(key)
        screen.wait_until_asleep()
        sent.append(len(screen.output) - before)
    assert 0 < sent[0] < sent[1] / 3
