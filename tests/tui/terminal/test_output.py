"""What is sent to terminals that can show less, or that change their size."""

import os
import re
import signal
import subprocess
import sys

import pytest

from tests.tui.terminal.watching import DIALOGS, REGTUI, needs_proc

STYLES = {0, 1, 2, 4, 7, 39, 49}
"""Reset, bold, dim, underline, reverse and the terminal's own colours."""
BASIC_COLOURS = {*range(30, 38), *range(90, 98)}


def visit_dialogs(screen):
    for key in DIALOGS:
        screen.open_dialog(key)
        screen.close_dialog()


def visit_views(screen):
    for number in "23456781":
        heading = screen.looks[0]
        screen.press(number)
        screen.wait_for(lambda heading=heading: screen.looks[0] != heading)
        screen.until_quiet(0.15)


def style_codes(screen):
    return {int(code) for codes in re.findall(rb"\x1b\[([\d;]+)m", screen.output) for code in codes.split(b";")}


def test_ascii_covers_every_view_and_dialog(start, table):
    screen = start(table("größe.csv", ["面積", "λ²", "prix €"]), "--ascii", size=(120, 40))
    visit_dialogs(screen)
    visit_views(screen)
    screen.press("o größe")
    screen.wait_for("gro?e.csv")
    assert screen.output.isascii()


@pytest.mark.parametrize("env", [{"TERM": "linux"}, {"LC_ALL": "C"}, {"PYTHONIOENCODING": "latin-1"}])
def test_ascii_is_chosen_where_nothing_else_would_show(start, env):
    screen = start(env=env)
    screen.wait_for("Bias and")
    screen.press("r")
    screen.open_dialog("?")
    assert "lambda" in screen.text
    assert screen.output.isascii()
    assert b"\\u" not in screen.output


@pytest.mark.parametrize(
    ("env", "is_ascii"),
    [({}, False), ({"LC_ALL": "xx_XX.UTF-8"}, False), ({"LANG": "xx_XX.ISO-8859-1"}, True), ({"LANG": "C"}, True)],
)
def test_a_locale_that_is_not_installed_still_says_what_the_terminal_shows(env, is_ascii):
    ask = "from tui.cli.console import terminal_caps; print(terminal_caps({}).ascii)"
    assert subprocess.check_output([sys.executable, "-c", ask], env=env, text=True).strip() == str(is_ascii)


@pytest.mark.parametrize(("env", "colours"), [({"NO_COLOR": "1"}, set()), ({"TERM": "xterm"}, BASIC_COLOURS)])
def test_no_more_colours_are_used_than_allowed(start, env, colours):
    screen = start(env=env)
    screen.wait_for("▲")
    screen.turn("d", "degree")
    assert {"●", "▼", "▲", "◆"} <= set(screen.text)
    visit_dialogs(screen)
    assert style_codes(screen) <= STYLES | colours
    assert bool(style_codes(screen) & BASIC_COLOURS) == bool(colours)
    assert not style_codes(screen) & {30, 37, 97}, "black and white vanish on some backgrounds"


def test_the_real_size_wins_over_exported_columns_and_lines(start):
    screen = start(size=(100, 30), env={"COLUMNS": "60", "LINES": "20"})
    lines = screen.text.splitlines()
    assert "quit" in lines[29]
    assert len(lines[0].rstrip()) > 90


def squeeze_and_restore(screen):
    dialog = screen.dialog
    for size in [(1, 1), (2, 40), (150, 1), (7, 5), (12, 9), (49, 13)]:
        written = len(screen.output)
        screen.resize(*size)
        screen.wait_for(lambda written=written: len(screen.output) > written)
        screen.until_quiet(0.05)
    screen.resize(90, 28)
    screen.wait_for(lambda: "quit" in screen.text.splitlines()[27] and screen.dialog == dialog)


def test_any_size_is_survived_with_any_dialog_open(start):
    screen = start()
    squeeze_and_restore(screen)
    for key in DIALOGS:
        screen.open_dialog(key)
        squeeze_and_restore(screen)
        screen.close_dialog()


def test_a_resize_that_ends_where_it_began_is_repainted(start):
    screen = start()
    screen.forget()
    os.kill(screen.pid, signal.SIGWINCH)
    screen.wait_for_dashboard()


def test_it_opens_in_one_cell_and_asks_for_more_room(spawn):
    screen = spawn(REGTUI, size=(1, 1))
    screen.wait_for(lambda: screen.changed_modes and screen.text.strip())
    screen.resize(40, 10)
    screen.wait_for("small")
    screen.resize(80, 24)
    screen.wait_for_dashboard()


@needs_proc
def test_idle_it_neither_writes_nor_wakes(start):
    screen = start()
    screen.wait_until_asleep(1.1)
    screen.open_dialog("o")
    screen.wait_until_asleep(1.1)
    assert not screen.changed_modes & {1003, 1004}, "a passing pointer or a change of focus would wake it"


def test_combining_marks_stay_with_their_letters(start, table):
    screen = start(table(columns=("พื้นที่", "मूल्य")))
    screen.turn("d", "degree")
    screen.wait_for(lambda: "rows" in screen.text.splitlines()[0])
    written = screen.output.decode(errors="replace")
    assert "พื้นที่" in written and "मूल्य" in written and "मलय" not in written
