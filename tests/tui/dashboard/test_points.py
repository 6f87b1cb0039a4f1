"""Adding, moving and deleting points."""

import shlex
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from textual import events

import engine
from engine.data.points import POINTS, edited, with_point
from tests.tui.cli.conftest import regtui  # noqa: F401
from tui.state.source import Source


def rows(user):
    data = user.dashboard.scene.data
    return np.column_stack([data.X[:, 0], data.y])


def assert_the_line_fits(user):
    line = next(mark for mark in user.dashboard.frame.panes[0].figure.marks if getattr(mark, "name", "") == "model")
    assert line.y == pytest.approx(np.polyval(np.polyfit(*rows(user).T, 1), line.x))
    assert line.x[-1] >= rows(user)[:, 0].max() - 0.01


async def mouse(user, kind, cell, button=1):
    user.app.post_message(kind(None, *cell, 0, 0, button, False, False, False, *cell))
    await user.pilot.pause()
    return await user.settle()


@pytest.fixture(params=["problem", "table"])
def line(request, opening, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("line.csv").write_text("dose,effect\n" + "".join(f"{x},{2 * x + (-1) ** x * x % 3}\n" for x in range(12)))
    source = Source(path="line.csv") if request.param == "table" else Source(problem="sine", rows=12, design="grid")
    return opening(source, degree=1, lam=0.0, repeats=3)


def test_the_mouse_adds_drags_and_deletes_with_the_fit_following(use, line):
    async def story(user):
        before, area = rows(user), user.dashboard.picture.data_areas[0]
        corner, further = (area.box.x + 25, area.box.y + area.box.height - 1), (area.box.x + 45, area.box.y)
        assert "Added a point" in await mouse(user, events.MouseDown, corner)
        await mouse(user, events.MouseMove, (corner[0] + 1, corner[1]))
        text = await mouse(user, events.MouseMove, further)
        assert text.splitlines()[further[1]][further[0]] == "•" and len(rows(user)) == 13
        assert_the_line_fits(user)
        assert user.dashboard.picture.data_areas[0] == area
        await mouse(user, events.MouseUp, further)

        drawn = tuple(int(at) for at in area.cells(*before[5]))
        for kind, cell in ((events.MouseDown, drawn), (events.MouseMove, corner), (events.MouseUp, corner)):
            await mouse(user, kind, cell)
        assert np.flatnonzero((rows(user)[:12] != before).any(axis=1)).tolist() == [5]
        await mouse(user, events.MouseDown, corner, button=3)
        assert rows(user)[:11] == pytest.approx(np.delete(before, 5, axis=0))
        assert_the_line_fits(user)
        await user.press("u", "u", "u")
        assert user.settings == line

    use(line, story)


def test_keys_edit_and_the_points_are_saved_and_copied(use, line, regtui):  # noqa: F811
    async def story(user):
        before = rows(user)
        assert "◉" in await user.press("e") and "Tab next" in await user.settle()
        await user.press("tab", "minus", "plus", "up", "shift+up", *["shift+right"] * 9)
        assert rows(user)[:11] == pytest.approx(np.delete(before, 7, axis=0))
        assert rows(user)[11, 0] > before[:, 0].max() and user.value("degree") == 1
        assert_the_line_fits(user)
        await user.press("escape", "s", "enter")
        assert np.array_equal(np.loadtxt("points.csv", delimiter=",", skiprows=1), rows(user))
        await user.press("c")
        plots = regtui.json("figure", *shlex.split(user.app.clipboard)[1:], "--zoom", 1)["plots"]
        assert [row[1:3] for row in plots[0]["rows"] if row[0] == "data"] == rows(user).tolist()
        await user.press("space", "E", "c")
        assert np.array_equal(rows(user), before) and "--pin" in user.app.clipboard and "8:none" in user.app.clipboard

    use(line, story)


def test_other_data_say_why_not(use, opening):
    async def story(user):
        assert "one numeric feature" in await user.press("e") and user.settings.point is None

    use(opening(Source(problem="friedman"), repeats=2, degree=1), story)


@pytest.mark.parametrize("text", ["1", "a,b", "0:1,2", "none 1,2", "1,nan", "1,1e200", "1:2:3,4", "1,2 " * 501])
def test_bad_points_are_refused(regtui, text):  # noqa: F811
    assert "points" in regtui.refusal("fit --points", text)


def test_the_last_points_stay(regtui):  # noqa: F811
    assert "have to stay" in regtui.refusal("fit --rows 3 --points '1:none 2:none'")


@given(st.lists(st.tuples(st.none() | st.integers(0, 30), st.none() | st.tuples(st.floats(-9, 9), st.floats(-9, 9)))))
def test_edits_do_what_they_would_to_a_list_and_survive_as_text(steps):
    data, edits = engine.problem(rows=6), ()
    expected = list(zip(data.X[:, 0], data.y, strict=True))
    for place, point in steps:
        if point is None and (place is None or len(expected) == 2):
            continue
        at = len(expected) if place is None else place % len(expected)
        edits = with_point(edits, data, None if place is None else int(edited(data, edits).numbers[at]), point)
        expected[at : at + 1] = [point] * bool(point)
    after = edited(data, POINTS.check(POINTS.text(edits)))
    assert list(zip(after.X[:, 0], after.y, strict=True)) == expected
