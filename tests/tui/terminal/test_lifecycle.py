"""Starting, suspending and ending, in every way that a terminal allows."""

import os
import shlex
import signal
import subprocess

import pytest

from benchmarks.screen import ALTERNATE_SCREEN
from tests.tui.terminal.watching import DIALOGS, REGTUI, activity, has_gone, needs_proc

HEAVY = ("--problem", "friedman", "--rows", "50000", "--trees", "100")
COMMAND = shlex.join(REGTUI)


@pytest.mark.parametrize("shell", ["cat flats.csv | {}", "cat flats.csv | {} -", "{} < flats.csv"])
def test_piped_data_is_read_and_the_keyboard_still_works(start, table, shell):
    table()
    screen = start(shell=shell)
    screen.wait_for("price")
    screen.turn("d", "degree")
    screen.press("q")
    assert screen.wait_for_exit() == 0
    assert screen.is_restored


@pytest.mark.parametrize("shell", ["exec {} 2>errors", "exec {} 2>&- <&-"])
def test_other_streams_may_be_redirected_or_closed(start, tmp_path, shell):
    (tmp_path / "errors").touch()
    screen = start(shell=shell)
    screen.turn("d", "degree")
    screen.press("ctrl+c")
    assert screen.wait_for_exit() == 0
    assert screen.is_restored
    assert (tmp_path / "errors").read_text() == ""


def test_a_dumb_terminal_is_pointed_to_the_commands(spawn):
    screen = spawn(REGTUI, env={"TERM": "dumb"})
    assert screen.wait_for_exit() == 2
    assert b"regtui fit" in screen.output
    assert b"\x1b" not in screen.output


def test_no_terminal_is_pointed_to_the_commands():
    done = subprocess.run(REGTUI, stdin=subprocess.DEVNULL, capture_output=True, timeout=120)
    assert (done.returncode, done.stdout) == (2, b"")
    assert b"regtui fit" in done.stderr


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_a_signal_restores_the_terminal(start, number):
    screen = start()
    assert {ALTERNATE_SCREEN, 1006} <= screen.changed_modes
    os.kill(screen.pid, number)
    assert screen.wait_for_exit() == 128 + number
    assert screen.is_restored


@pytest.mark.parametrize("arguments", [(), HEAVY])
def test_it_exits_when_the_terminal_vanishes_with_sighup_ignored(start, arguments):
    screen = start(*arguments, shell="trap '' HUP; exec {}")
    screen.hang_up()
    assert screen.wait_for_exit() == 128 + signal.SIGHUP


@pytest.mark.parametrize("key", ["q", "ctrl+c"])
def test_quitting_does_not_wait_for_heavy_work(start, key):
    screen = start(*HEAVY, "--repeats", "1000")
    screen.turn("t", "trees")
    screen.press(key)
    assert screen.wait_for_exit() == 0
    assert screen.is_restored


@pytest.mark.parametrize("key", DIALOGS)
def test_ctrl_c_quits_from_a_dialog(start, key):
    screen = start()
    screen.open_dialog(key)
    screen.press("ctrl+c")
    assert screen.wait_for_exit() == 0
    assert screen.is_restored


@pytest.fixture
def bash(spawn):
    """Without line editing, which has terminal modes of its own."""
    screen = spawn(["bash", "--norc", "--noediting", "-i"], env={"PS1": "ready> ", "HISTFILE": os.devnull})
    screen.wait_for("ready>")
    return screen


@needs_proc
def test_ctrl_z_gives_the_shell_its_terminal_and_fg_repaints(bash):
    # The command runs under a wrapper, as with `uv run`, which has to stop too.
    bash.send(f"sh -c {shlex.quote(COMMAND + '; exit $?')}\r")
    bash.wait_for_dashboard()
    bash.open_dialog("L")
    bash.press("ctrl+z")
    bash.wait_for("Stopped")
    assert bash.is_restored

    bash.forget()
    bash.send("bg; wait; echo stopped $((1 + 1)) times\r")
    bash.wait_for("stopped 2 times")
    assert bash.is_restored

    bash.send("fg\r")
    bash.wait_for(lambda: bash.dialog == "Lessons" and "quit" in bash.text and "sine" in bash.text)
    bash.close_dialog()
    bash.turn("d", "degree")
    bash.press("q")
    bash.wait_for(lambda: bash.is_restored)
    bash.send("exit\r")
    assert bash.wait_for_exit() == 0


@needs_proc
def test_a_suspended_dashboard_can_be_killed(bash):
    bash.send(f"{COMMAND}\r")
    bash.wait_for_dashboard()
    pid = os.tcgetpgrp(bash.fd)
    bash.press("ctrl+z")
    bash.wait_for("Stopped")
    assert "stopped" in str(activity(pid))
    bash.send("kill %1\r")
    bash.wait_for(lambda: has_gone(pid))


def test_it_carries_on_where_there_is_no_shell_to_suspend_to(start):
    screen = start()
    screen.press("ctrl+z")
    screen.wait_for(lambda: screen.output.count(b"\x1b[?1049h") == 2)
    screen.wait_for_dashboard()
    os.kill(screen.pid, signal.SIGSTOP)
    os.kill(screen.pid, signal.SIGCONT)
    screen.turn("d", "degree")
    screen.press("q")
    assert screen.wait_for_exit() == 0
    assert screen.is_restored


def test_a_command_killed_under_its_progress_bar_leaves_the_cursor_showing(spawn):
    screen = spawn([*REGTUI, "split", *HEAVY, "--repeats", "1000"])
    screen.wait_for("%")
    os.kill(screen.pid, signal.SIGTERM)
    assert screen.wait_for_exit() != 0
    assert screen.is_restored


def test_where_there_is_no_termios_it_points_to_wsl_and_the_commands(spawn):
    screen = spawn([REGTUI[0], "-c", "import sys; sys.modules['termios'] = None; from tui.main import main; main()"])
    assert screen.wait_for_exit() == 2
    assert b"WSL" in screen.output
