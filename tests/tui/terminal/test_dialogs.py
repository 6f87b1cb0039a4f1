"""What each dialog does, seen from the terminal."""

import csv
import os
import re
from xml.etree import ElementTree

from engine.storage import load_model

ODD_NAMES = ["[red]a[/] <b>&\x1b[31m", '="it\'s" [/]']


def chosen(screen):
    """The text in reverse video, which inside a list marks the choice."""
    return " ".join("".join(cell.data for cell in row if cell.reverse).strip() for row in screen.cells)


def test_a_bad_value_is_explained_and_can_be_typed_over(start):
    screen = start("--degree", 3)
    screen.press("enter [/]x enter")
    screen.wait_for("'[/]x'")
    assert screen.dialog == "degree"
    screen.press("6 enter")
    screen.wait_for_knob("degree", 6)


def test_paths_are_completed_and_a_bad_file_keeps_the_work(start, table, tmp_path):
    (tmp_path / "tables").mkdir()
    table("tables/flats-2020.csv")
    (tmp_path / "tables/flats-2021.csv").touch()
    screen = start("--degree", 3)
    screen.press("o tables enter tab")
    screen.wait_for("tables/flats-202 ")
    screen.press("1 tab enter right q")
    screen.wait_for("empty")
    screen.close_dialog()
    screen.wait_for_knob("degree", 3)
    assert "sine" in screen.text.splitlines()[0]

    screen.press("o tables/ down")
    screen.wait_for(lambda: "flats-2020.csv" in chosen(screen))
    screen.press("enter")
    screen.wait_for(lambda: "price" in screen.text and screen.dialog is None)
    screen.press("u")
    screen.wait_for_knob("degree", 3)


def test_a_slow_file_shows_progress_and_can_be_given_up(start, tmp_path):
    os.mkfifo(tmp_path / "slow.csv")
    screen = start("--degree", 3)
    screen.press("o slow.csv enter right right")
    screen.wait_for("0% reading")
    screen.close_dialog()
    screen.press("left")
    screen.wait_for_knob("degree", 2)


def test_saving_asks_before_replacing_and_never_replaces_an_input(start, table, tmp_path):
    flats, picture = table(), tmp_path / "regtui.svg"
    rows = flats.read_bytes()
    picture.write_text("mine")
    screen = start(flats)
    screen.press("s enter")
    screen.wait_for("y/n")
    screen.press("n ctrl+u flats.csv enter y")
    screen.wait_for("flats.csvy")
    screen.press("backspace enter")
    screen.wait_for("is an input")
    assert (picture.read_text(), flats.read_bytes()) == ("mine", rows)
    screen.press("escape s enter y q")
    assert screen.wait_for_exit() == 0
    assert "price" in picture.read_text()


def test_what_is_saved_follows_the_keys_typed_before(start, tmp_path):
    screen = start("--degree", 3)
    screen.press("enter 2 enter s down enter r s down down down errors.csv enter q")
    assert screen.wait_for_exit() == 0
    assert "degree 2" in load_model(tmp_path / "model.regtui").description
    header, *rows = csv.reader((tmp_path / "errors.csv").read_text().splitlines())
    assert header[1] == "λ"
    assert len(rows) > 10


def test_odd_names_stay_plain_text_on_screen_and_in_files(start, table, tmp_path):
    table("[b]\x1b]0;x\a'.csv", ODD_NAMES)
    screen = start(size=(120, 40))
    screen.press("o [ tab")
    screen.wait_for(r"[b]\x1b]0;x\x07'.csv")
    screen.press("enter")
    screen.wait_for(lambda: "[red]a[/]" in screen.text and ODD_NAMES[1] in screen.text)
    screen.press("s [i].svg enter")
    screen.wait_for("Saved [i].svg")
    screen.press("s down down fit.csv enter c q")
    assert screen.wait_for_exit() == 0
    assert not re.search(rb"\x1b\]0|\x1b\[31m", screen.output)

    words = "".join(ElementTree.parse(tmp_path / "[i].svg").getroot().itertext())
    assert "[red]a[/] <b>&" in words
    header = next(csv.reader((tmp_path / "fit.csv").read_text().splitlines()))
    assert "[red]a[/] <b>&" in header[1]
    assert header[1].isprintable()
    assert header[2] == "'" + ODD_NAMES[1]


def test_tuning_sets_the_knobs_to_the_chosen_row(start):
    screen = start("--degree", 20)
    screen.press("n T")
    screen.wait_for(lambda: "degree 1" in screen.text and "the mean" in screen.text)
    screen.press("pageup pageup down")
    screen.wait_for(lambda: re.search(r"degree 1\b", chosen(screen)))
    screen.press("enter")
    screen.wait_for_knob("degree", 1)


def test_lessons_help_and_palette(start):
    screen = start()
    screen.open_dialog("?")
    assert "Quit" not in screen.text
    screen.press("pagedown pagedown pagedown pagedown pagedown pagedown")
    screen.wait_for("Quit")
    screen.press("? ctrl+p xyzzy enter")
    screen.wait_for("No command")
    screen.press("ctrl+u lessons enter j j")
    screen.wait_for(lambda: screen.dialog == "Lessons" and "two-points" in chosen(screen))
    screen.press("enter")
    screen.wait_for(lambda: "two-points" in screen.text.splitlines()[0])
    screen.press("ctrl+p quit enter")
    assert screen.wait_for_exit() == 0


def test_a_plot_or_the_whole_view_is_saved_in_the_format_that_its_name_ends_with(start, tmp_path):
    screen = start("--degree", 3)
    screen.press("s down down fit.jpg enter")
    screen.wait_for("chooses the format")
    screen.press("ctrl+u fit.pdf enter s up all.svg enter q")
    assert screen.wait_for_exit() == 0
    assert (tmp_path / "fit.pdf").read_bytes().startswith(b"%PDF")
    words = " ".join(ElementTree.parse(tmp_path / "all.svg").getroot().itertext())
    assert "degree 3" in words
    assert "Weights" in words  # Although this screen has no room for them.
