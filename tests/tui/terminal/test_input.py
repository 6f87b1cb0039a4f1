"""Keys and the mouse, as the bytes that terminals send."""

import re
from base64 import b64decode

from tests.tui.terminal.watching import REGTUI

PRESS, DRAG, WHEEL_UP, WHEEL_DOWN = 0, 32, 64, 65


def mouse(button, x, y, released=False):
    return f"\x1b[<{button};{x + 1};{y + 1}{'m' if released else 'M'}"


def test_bad_bytes_and_unfinished_sequences_are_passed_over(start):
    screen = start("--degree", 3)
    screen.send(b"\xff\xfe\xe2\x1b[C\x80\x1b[C")
    screen.wait_for_knob("degree", 5)
    screen.send(b"\x1b[\x03")
    assert screen.wait_for_exit() == 0


def test_keys_typed_ahead_land_where_they_were_meant(start, table):
    table()
    screen = start("--degree", 3)
    screen.press("enter 12 enter right")
    screen.wait_for_knob("degree", 13)
    screen.press("enter 59 backspace left 1 enter left")
    screen.wait_for_knob("degree", 14)
    screen.press("enter 7 escape l ? escape enter escape l")
    screen.wait_for_knob("degree", 16)
    screen.press("ctrl+p trees enter enter 33 enter")
    screen.wait_for_knob("trees", 33)
    screen.press("o fl tab enter d enter 4 enter right")
    screen.wait_for_knob("degree", 5)
    assert "price" in screen.text
    assert screen.dialog is None


def test_keys_typed_during_start_up_are_kept(spawn):
    screen = spawn(REGTUI)
    screen.press("enter 12 enter right")
    screen.wait_for_knob("degree", 13)


def test_pasted_text_goes_into_a_field_and_is_never_taken_for_keys(start):
    screen = start()
    screen.send("\x1b[200~quit\x1b[201~\r\x1b[200~11\n\x1b[201~\r")
    screen.wait_for_knob("degree", 11)


def test_a_slider_follows_click_drag_and_wheel(start):
    screen = start("--degree", 3)
    y, track = next(
        (y, found) for y, line in enumerate(screen.text.splitlines()) if (found := re.match(r".degree +(\S+)", line))
    )
    first, last = track.start(1), track.end(1) - 1
    screen.send(mouse(PRESS, first, y))
    screen.wait_for_knob("degree", 0)
    screen.send(mouse(DRAG, last, y + 3))
    screen.wait_for(lambda: int(screen.knob("degree") or 0) > 10)
    screen.send(mouse(DRAG, 0, y) + mouse(PRESS, 0, y, released=True))
    screen.wait_for_knob("degree", 0)
    screen.send(3 * mouse(WHEEL_UP, first, y) + mouse(WHEEL_DOWN, first, y))
    screen.wait_for_knob("degree", 2)


def test_a_click_chooses_from_a_list(start):
    screen = start()
    screen.open_dialog("o")
    screen.wait_for("runge")
    y, line = next((y, line) for y, line in enumerate(screen.text.splitlines()) if "runge" in line)
    screen.send(mouse(PRESS, line.index("runge"), y) + mouse(PRESS, line.index("runge"), y, released=True))
    screen.wait_for(lambda: "runge" in screen.text.splitlines()[0] and screen.dialog is None)


def test_copy_reaches_the_clipboard_and_is_shown_too(start):
    screen = start("--degree", 7)
    screen.press("c")
    screen.wait_for("--degree 7")
    command = b64decode(re.search(rb"\x1b\]52;c;([^\a]*)\a", screen.output)[1]).decode()
    assert command.startswith("regtui ")
    screen.wait_for(lambda: "".join(command.split()) in "".join(screen.text.split()))


def test_the_terminal_is_not_switched_to_kittys_keyboard_protocol(start):
    screen = start(env={"TERM": "xterm-kitty"})
    assert not re.search(rb"\x1b\[[>=]\d+(;\d+)?u", screen.output)
    screen.open_dialog("o")
    screen.send("価格と面積の表の名前")
    screen.wait_for(lambda: "価格と面積の表の名前" in screen.text.replace(" ", ""))
