"""Lesson files are passed around, so they are data: any text gives a lesson or a refusal, and does nothing else."""

import os
import re
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from engine import InputError
from tui.cli.group import DASHBOARD, Command
from tui.flags.appending import append_page
from tui.flags.lessons import build_lesson, load_lesson
from tui.lessons.plots import PLOTS
from tui.lessons.results import FIGURES, WORDS
from tui.state.settings import Settings
from tui.state.source import Source, draw_rows

MANUAL = (Path(__file__).parents[3] / "docs" / "lessons.md").read_text(encoding="utf-8")
EXAMPLE = re.search(r"```toml\n(.*?)```", MANUAL, re.DOTALL)[1]
START = 'title = "T"\n[[pages]]\ntext = """\n[[pages]]\nflags = 1 # not a key\n"""\n\n[[pages]]\n'


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_the_manuals_example_is_measured(regtui, encoding, newline):
    Path("week3.toml").write_text(EXAMPLE, encoding, newline=newline)
    page = regtui.json("figure --lesson week3.toml --page 2 --answer")
    variance = regtui.json("split --truth abs(x) --range -2:2 --design grid --degree 2")["variance"]
    assert page["lesson"]["result"].endswith(f"about the same as a parabola's bias², and a variance of {variance:.3g}.")
    assert [plot["title"] for plot in page["plots"]] == ["Fit", "Fit, tree, depth 3"]


def test_the_manual_lists_every_plot_and_figure():
    assert all(f"`{name}`" in MANUAL for name in PLOTS) and all(f"{{{name}}}" in MANUAL for name in FIGURES | WORDS)


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ('flags = "--degre 3"', "--degree"),
        ('flags = "--degree 99"', "limit"),
        ('flags = "--truth 9**9**9**9"', "limit"),
        ('flags = "--rows 20000000"', "limit"),
        ('flags = "--truth \'x"', "quotation"),
        ('flags = "--save out.regtui"', "--save"),
        ('flags = "--help"', "--help"),
        ('flags = "--model mine.py:Mine"', "never loads"),
        ("flags = \"--model mine.p''y:Mine\"", "mine.py"),
        ("flags = \"--pin '--model mine.py:Mine'\"", "never loads"),
        ("flags = \"--mix '0.5 --model mine.p\\\\y:Mine'\"", "mine.py"),
        ('plots = ["Fit --model mine.py:Mine"]', "never loads"),
        ('flags = "--lesson bad.toml"', "cannot hold"),
        ('flags = "-"', "no table"),
        ('flags = "absent.csv"', "no table"),
        ("flags = --degree 3", "quotes"),
        ("text = “Hello”", "straight"),
        (r'text = "Use $\lambda$"', "single quotes"),
        (r'text = "Use $\theta$"', "single quotes"),
        ("text = 3", "must be text"),
        ('txet = "a"', "Did you mean 'text'"),
        ('plots = "Fit"', "list"),
        ('plots = ["Fitt"]', "Did you mean 'Fit'"),
        ('knobs = ["degre"]', "Did you mean 'degree'"),
        ('result = "{bias2"', "partner"),
        ('result = "{model.__class__}"', "no figure"),
        ('result = "{degree vs --degree 1}"', "Only figures"),
        ("a." * 5000 + "a = 1", "dot"),
    ],
    ids=lambda text: text[:30],
)
def test_errors_name_the_line(regtui, line, reason):
    Path("mine.py").write_text("open('ran', 'w')")
    Path("bad.toml").write_text(f"{START}{line}\n", encoding="utf-8")
    message = regtui.refusal("figure --lesson bad.toml")
    assert message.startswith("bad.toml, line 9: ") and reason in message
    assert {path.name for path in Path().iterdir()} == {"bad.toml", "mine.py"}


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "needs a title"),
        (b'title = "T"', "needs pages"),
        (b'title = "T"\n\n[[page]]', "line 3"),
        (b'title = "T"\n# caf\xe9', "line 2: This is not UTF-8"),
        (b"#" * 200_001, "limit of 200,000"),
        (b'title = "T"\n' + b"[[pages]]\n" * 101, "line 102"),
        (b"a = " + b"[" * 50_000, "limit"),
        (b'title = "T"\npages = [\n{text = "a"},\n{text = 1}]', "line 4"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_files_that_are_no_lesson(regtui, content, reason):
    Path("bad.toml").write_bytes(content)
    assert reason in regtui.refusal("figure --lesson bad.toml")


def test_a_pipe_is_not_waited_for(regtui):
    os.mkfifo("pipe.toml")
    assert "ordinary" in regtui.refusal("figure --lesson pipe.toml")


VALUES = ["0", "1", "3", "0.5", "-1", "1e9", "x", "x2", "'", "nan", "-2:2", "grid", "l1", "tree", "boost", "sparse"]
VALUES += ["1,2", "3:none", "mine.py:A"]
VALUES += ["penguins", "rows", "noise", "descent", "'--degree 2'", "'0.5 --log'", "\\u0000", "\\u001b[2J", "~", "Fit"]
FLAGS = st.lists(st.tuples(st.sampled_from(Command(DASHBOARD).spellings), st.sampled_from(["", *VALUES])), max_size=3)
WORDS_ = FLAGS.map(lambda pairs: " ".join(" ".join(pair) for pair in pairs))
TEMPLATES = ['flags = "{}"', 'plots = ["Fit {}"]', 'result = "{{variance vs {}}}"', 'knobs = ["{}"]', 'text = "{}"']
PAGES = st.builds(str.format, st.sampled_from(TEMPLATES), WORDS_).map(START.__add__)
EDITS = st.builds(
    lambda at, cut, text: EXAMPLE[:at] + text + EXAMPLE[at + cut :],
    st.integers(0, len(EXAMPLE)),
    st.integers(0, 8),
    st.text("[]{}\"'=.,#\\\n -x0\0", max_size=3) | st.text(max_size=3),
)


@given(PAGES | EDITS)
@settings(deadline=None, max_examples=600, suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_any_text_gives_a_lesson_or_a_refusal_with_a_line(tmp_path, text):
    try:
        lesson = build_lesson(text, tmp_path / "any.toml")
    except InputError as error:
        assert re.search(r"any.toml, line \d+: ", str(error)) and str(error).isprintable()
    else:
        assert all(page.text.isprintable() or "\x1b" not in page.text for page in lesson.pages)
    assert not list(tmp_path.iterdir())


def test_a_page_finds_its_table_from_another_folder(regtui, flats, monkeypatch):
    Path("course").mkdir()
    screen = Settings(Source(path=flats).opened()).changed(degree=2)
    assert append_page("course/week.toml", screen, draw_rows(screen.source, 0), "Flats") == 1
    monkeypatch.chdir("course")
    again = load_lesson("week.toml").pages[0].screen
    assert again.model == screen.model and again.source.table.rows == 60


@pytest.mark.parametrize("name", ["pyproject.toml", "notes.txt"])
def test_other_files_are_never_added_to(regtui, name):
    Path(name).write_text("[project]\ntitle = 'x'\n")
    with pytest.raises(InputError):
        append_page(name, Settings(), None, "")
    assert Path(name).read_text() == "[project]\ntitle = 'x'\n"
