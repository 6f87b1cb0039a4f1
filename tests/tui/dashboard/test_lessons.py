import re
import shlex
from dataclasses import replace

import pytest

from tui.cli.commands.dashboard import opened as opened_by
from tui.cli.group import DASHBOARD, Command
from tui.compute.scene import Scene
from tui.figures.charts import Line
from tui.flags import lessons
from tui.flags.lessons import lesson_named, opened, page_of, turned_page
from tui.flags.options import given_in
from tui.flags.reopening import command_for, screen_of
from tui.lessons.catalogue import BUILT_IN
from tui.lessons.results import Measure
from tui.views.registry import VIEWS

PAGES = [(name, page) for name in BUILT_IN for page in range(len(lesson_named(name).pages))]
ANSWERS = {
    ("overfitting", 0): ["bias2 --degree 3 < 0.1 bias2 --degree 2", "expected_error --degree 3 < 0.5 expected_error"],
    ("overfitting", 1): ["test_error < 1 test_error --degree 9", "train_error --degree 9 < 1e-9 train_error"],
    ("overfitting", 2): ["variance < 0.2 variance --degree 9"],
    ("overfitting", 3): ["largest_weight < 0.01 largest_weight --degree 9"],
    ("overfitting", 4): ["expected_error --rows 100 < 1.15 noise_floor"],
    ("ridge", 0): ["expected_error --lambda 1e-4 < 0.25 expected_error"],
    ("ridge", 1): ["variance --lambda 10 < 0.5 variance", "bias2 < 0.1 bias2 --lambda 10"],
    ("ridge", 2): ["condition_number --lambda 0.001 < 1e-6 condition_number"],
    ("two-points", 0): ["expected_error --degree 0 < 0.5 expected_error", "bias2 < 1 bias2 --degree 0"],
    ("two-points", 1): ["bias2 --lambda 0.1 < 1.2 bias2", "expected_error --lambda 0.1 < 1 expected_error --degree 0"],
    ("neighbours", 0): ["variance --neighbors 7 < 0.33 variance"],
    ("neighbours", 1): ["bias2 < 0.2 bias2 --neighbors 30"],
    ("bayes-error", 0): ["expected_error --rows 1000 < 1.03 noise_floor"],
    ("bayes-error", 1): ["train_error --min-leaf 1 < 0.5 noise_floor", "noise_floor < 1 test_error --min-leaf 1"],
    ("bagging", 0): ["bias2 --depth 10 < 0.1 variance --depth 10"],
    ("bagging", 1): ["variance --bag 10 < 0.125 variance"],
    ("bagging", 3): ["variance < 3 variance --bag 20"],
    ("bagging", 4): ["bias2 < 1.15 bias2 --bag 10"],
    ("forest", 0): ["rho --max-features 2 < 0.8 rho"],
    ("forest", 1): ["expected_error --max-features 2 < 0.98 expected_error"],
    ("boosting", 0): ["bias2 --trees 100 < 0.3 bias2 --model forest --depth 1 --trees 20"],
    ("boosting", 1): [
        "variance < 0.5 variance --trees 500",
        "expected_error --trees 15 < 1 expected_error --trees 500",
    ],
    ("lasso", 0): ["zero_weights --lambda 30 < 1 zero_weights --lambda 30 --penalty l1"],
    ("lasso", 1): ["zero_weights --lambda 10 < 0.1 zero_weights --lambda 10 --penalty l1"],
    ("cross-validation", 0): ["train_error --lambda 0 < 1 train_error --lambda 1e-6"],
    ("cross-validation", 1): ["train_error --degree 9 < 0.5 cv_error --degree 9"],
    ("descent", 0): ["percent_left --steps 30 < 0.01 percent_left"],
    ("descent", 1): ["percent_left --rate 0.15 < 0.2 percent_left", "percent_left < 0.1 percent_left --rate 0.3"],
    ("descent", 2): ["descent_size --lambda 100 < 1.001 weight_size --lambda 100"],
    ("likelihood", 0): ["sigma < 0.55 sigma --noise 0.3"],
    ("likelihood", 1): ["log_likelihood --lambda 1 < 1 log_likelihood"],
    ("outlier", 0): ["test_error < 0.7 test_error --points 1,-1.5"],
    ("outlier", 1): ["test_error --robust < 0.25 test_error"],
    ("outlier", 2): ["test_error --points none < 0.2 test_error --robust"],
    ("prior", 0): ["variance --lambda 10 < 0.5 variance", "bias2 < 0.2 bias2 --lambda 10"],
    ("prior", 1): ["variance --rows 300 < 0.1 variance"],
    ("zero-one", 0): ["expected_error --lambda 300 < 1.1 expected_error"],
    ("zero-one", 1): ["expected_error < 0.8 expected_error --lambda 300"],
    ("logistic", 0): ["expected_error --link logit < 0.97 expected_error --link identity"],
    ("logistic", 1): ["expected_error --degree 3 < 0.95 expected_error"],
    ("double-descent", 0): [
        "expected_error < 0.1 expected_error --terms 20",
        "expected_error --terms 500 < 0.1 expected_error --terms 20",
    ],
    ("double-descent", 1): ["expected_error --lambda 0.1 --terms 20 < 0.1 expected_error --terms 20"],
    ("leakage", 0): ["cv_error --shuffle < 0.5 cv_error --group patient"],
    ("leakage", 1): ["cv_error --features age,weight,dose < 0.2 cv_error"],
}
"""What each page's answer asserts, as `FIGURE [FLAGS] < FACTOR FIGURE [FLAGS]`."""


@pytest.mark.parametrize(("name", "number"), ANSWERS)
def test_each_answer_holds_on_several_samples(name, number):
    for seed in range(3):
        scene = Scene(replace(opened(name, number), seed=seed))
        for claim in ANSWERS[name, number]:
            left, factor, right = re.fullmatch(r"(.*) < (\S+) (.*)", claim).groups()
            low, high = (Measure(*lessons._named(side, scene.settings)).number(scene) for side in (left, right))
            assert low < float(factor) * high, (seed, claim, low, high)


@pytest.mark.parametrize(("name", "number"), PAGES)
def test_each_page_fits_a_small_screen_and_asks_before_it_answers(stage, name, number):
    settings = opened(name, number)
    page, frame = page_of(settings), stage.frame(replace(settings, answer=True), (80, 24))
    before, after = (" ".join(stage.text(replace(settings, answer=shown), (80, 24)).split()) for shown in (False, True))
    assert all(words in before for words in (page.text, page.question, page.hint)) and page.answer not in before
    assert (
        all(words in after for words in (page.text, page.question, page.answer, frame.card.result))
        and "No result" not in after
    )
    assert len(frame.panes) == len(page.plots) and not any(pane.failure for pane in frame.panes.values())
    assert [row.slider.key for group in frame.groups for row in group.rows] == page.knobs


@pytest.mark.parametrize(("name", "number"), [("overfitting", 3), ("lasso", 1), ("descent", 2)])
@pytest.mark.parametrize("view", [None, "residuals"])
def test_a_page_survives_a_change_of_family(stage, name, number, view):
    settings = opened(name, number).changed(family="knn", answer=True)
    assert "No result here" in stage.text(VIEWS[view or settings.view].opened(settings))


def test_every_page_is_the_same_however_it_is_reached_and_its_command_reopens_it():
    settings = opened(*PAGES[0])
    for name, number in PAGES:
        assert settings == opened(name, number)
        moved = replace(settings, seed=7, answer=True)
        for screen in (settings, moved):
            words = shlex.split(command_for(screen, Scene(screen).data))[1:]
            again = opened_by(given_in(Command(DASHBOARD).make_context("", words)))[0]
            unread = [
                replace(screen_of(each), source=replace(each.source.sized(), table=None)) for each in (again, screen)
            ]
            assert unread[0] == unread[1], words
            assert not any(word.endswith(".csv") for word in words)
        settings = turned_page(moved, 1)
    assert settings == moved


def test_trying_a_knob_shows_the_curves_the_answer_and_a_result_that_follows(use):
    async def story(user):
        def has_curves():
            return any(isinstance(mark, Line) for mark in user.dashboard.frame.panes[1].figure.marks)

        assert "Guess first" in await user.settle() and not has_curves()
        assert "Degree 1 has" in await user.press("right") and has_curves()
        text = await user.press("right", "right")
        assert "Degree 3 has" in text and "★ degree 3" in text
        assert "Guess first" in await user.press("right_square_bracket")
        assert "Answer" in await user.press("a")
        assert "Neighbours" in await user.press("escape")

    use(opened("overfitting"), story)


def test_a_screen_is_added_to_a_file_and_opens_again(use, opening, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(lessons, "_loaded", {})

    async def story(user):
        screens = []
        for keys, text in ((["right"], 'Say "hi" \\'), (["t", "2"], "Two")):
            await user.press(*keys)
            screens.append(screen_of(user.settings))
            await user.press("A", "enter", *text, "enter")
            assert "Added page" in await user.press()
        assert [screen_of(page.screen) for page in lessons.load_lesson("lesson.toml").pages] == screens
        await user.press("o", *"lesson.toml", "enter")
        assert 'Say "hi" \\' in await user.press()

    use(opening(repeats=5), story)
