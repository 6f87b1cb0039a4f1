import re
import shlex

import pytest
from textual import events

import engine
from tui.state.source import Source


def test_knobs_step_jump_and_undo(use, opening):
    async def story(user):
        start = user.settings
        assert "degree 9" in await user.press("right")
        await user.press("shift+left", "h")
        assert user.value("degree") == 4
        await user.press("r", "l")
        assert user.value("lam") == 0.3
        assert ") by λ" in await user.settle()
        await user.press("u", "u", "u", "u")
        assert user.settings == start
        assert "nothing to undo" in await user.press("u")

    use(opening(degree=8, lam=0.1), story)


@pytest.mark.parametrize("key", ["d", "r", "p", "t"])
def test_each_main_knob_moves_the_fit_from_its_first_press(use, opening, key):
    async def story(user):
        def fit():
            return user.dashboard.picture.grid.part(32, 3, 52, 15).codes.copy()

        await user.press(key)
        before = fit()
        await user.press("right")
        assert (fit() != before).sum() >= 5

    use(opening(), story)


def test_choosing_a_knob_chooses_its_family(use, opening):
    async def story(user):
        assert "forest of 10" in await user.press("down", "j", "tab")
        assert "5 neighbours" in await user.reach("neighbors")
        # Passing through the other families on the way to the data leaves the one that was being worked on.
        await user.reach("rows")
        assert "degree 8" in await user.press("right")
        assert user.settings.source.rows == 50
        await user.press("t", "right")
        assert "forest of 15" in await user.reach("rows")

    use(opening(degree=8, lam=0.1), story)


def test_best_and_simplest_go_by_the_expected_and_the_cv_error(use, opening):
    data = engine.problem("sine")
    curve, split = (study(engine.Linear(), data, "degree") for study in (engine.error_curve, engine.bias_variance))

    async def story(user):
        await user.press("b")
        assert user.value("degree") == split.best != curve.best
        await user.press("B")
        assert user.value("degree") == curve.best_1se
        # This view does not show the curve, so the key has to wait for it.
        await user.press("7", "r", "b")
        along = engine.bias_variance(engine.Linear(curve.best_1se), data, "lambda")
        assert user.value("lam") == along.best

    use(opening(), story)


def test_penalty_at_no_lambda_gives_it_one(use, opening):
    async def story(user):
        await user.press("p", "right")
        assert user.value("penalty") > 0 and user.value("lam") > 0

    use(opening(lam=0.0), story)


def test_resample_pin_zoom_and_copy(use, opening):
    async def story(user):
        first = await user.settle()
        assert await user.press("n") != first and user.settings.seed == 1
        assert "pinned: degree 8" in await user.press("space", "left")
        assert "pinned" not in await user.press("space", "space")
        assert "Bias and variance" not in await user.press("z")
        assert "Bias and variance" in await user.press("escape")
        assert user.app.clipboard == "" and "Copied: regtui" in await user.press("c")
        assert {"--degree", "7", "--seed", "1"} <= set(shlex.split(user.app.clipboard))

    use(opening(degree=8, lam=0.1), story)


def test_the_mouse_clicks_drags_and_scrolls(use, opening):
    async def story(user):
        track = next(box.track for box in user.dashboard.picture.sliders if box.slider.key == "trees")
        await user.pilot.mouse_down(offset=(track.x + track.width - 1, track.y))
        assert (user.settings.family, user.value("trees")) == ("forest", 1000)
        user.app.post_message(events.MouseMove(None, track.x - 3, track.y, -1, 0, 1, False, False, False))
        await user.pilot.mouse_up(offset=(0, track.y))
        assert user.value("trees") == 1
        user.app.post_message(events.MouseScrollUp(None, track.x, track.y, 0, 0, 0, False, False, False))
        await user.pilot.pause()
        assert user.value("trees") == 2
        await user.pilot.click(offset=(119, 0))
        assert user.settings.view == "effects"

    use(opening(), story)


def test_the_data_view_chooses_target_and_features(use, opening, flats):
    async def story(user):
        assert "price from 4 features" in await user.press("8", "left")  # The date counts with its weekday.
        assert "area from 4 features" in await user.press("down", "down", "enter")
        assert "is the target" in await user.press("left")
        assert "area from 5 features" in await user.press("up", "up", "right")
        await user.press("left", "1")
        assert (user.settings.source.selection.target, user.settings.source.selection.drop) == ("area", ("city",))
        assert "area by price" in await user.press("x")

    use(opening(flats), story)


def test_the_data_view_sets_missing_values_and_leaves_out_rows(use, opening, flats):
    async def story(user):
        assert "60 rows" in await user.press("8")
        assert "58 rows" in await user.press("e", *"3,7", "enter")
        await user.press("m", *"Oslo", "enter", "c")
        assert {"--drop-rows", "3,7", "--na", "Oslo"} <= set(shlex.split(user.app.clipboard))
        assert "Oslo" not in user.dashboard.scene.data.features[0].levels
        assert "60 rows" in await user.press("u", "u")

    use(opening(flats), story)


def test_the_problem_slider_leaves_a_table_and_comes_back_to_it(use, opening, flats):
    async def story(user):
        before = user.settings
        assert "y from x" in await user.press("right")
        await user.press("right", "right", "left", "left", "left")
        assert user.settings == before

    use(opening(flats, focus="problem", degree=1), story)


def test_degree_stops_at_the_limit_on_terms_and_says_so(use, opening):
    async def story(user):
        assert "10,625 terms, past the limit of 5,000" in await user.press("right")
        assert user.value("degree") == 3

    use(opening(problem="sparse", degree=3, zoom=3), story)


def test_descent_plays_to_the_direct_solution(use, opening, monkeypatch):
    monkeypatch.setattr("tui.dashboard.screen.PLAY_INTERVAL", 0.001)

    async def story(user):
        await user.press("6", "g")
        while user.dashboard.is_playing:
            await user.pilot.pause(0.01)
        assert "Converged" in await user.settle()
        assert "Diverging" in await user.press("up", "shift+right")

    use(opening(degree=3), story)


def test_boosting_plays_from_its_first_round_beside_bagging(use, opening):
    async def story(user):
        await user.press("4")
        await user.pilot.press("g", "g")
        text = await user.settle()
        assert user.settings.model.family == "boost" and (paused := user.value("trees")) < 20
        assert all(words in text for words in (f"sum of {paused} tree", f"mean of {paused} tree", f"Round {paused} "))
        await user.press("shift+right", "shift+right", "shift+right")
        await user.pilot.press("g")
        assert user.value("trees") > 20
        while user.dashboard.is_playing:
            await user.pilot.pause(0.01)
        assert re.search(r"to 1,000: boosting cuts bias² \d+%; bagging cuts variance", await user.settle())

    use(opening(repeats=10), story)


def test_boostings_finer_sliders_show_once_it_is_worked_on(use, opening):
    async def story(user):
        assert "subsample" not in await user.reach("leaves", "boost")
        assert "subsample" in await user.press("right")
        await user.reach("depth", "boost")
        await user.press("left")
        assert (user.settings.model.depth, user.settings.model_of("forest").depth) == (12, None)

    use(opening(repeats=3), story)


def test_a_tour_of_the_views_shows_the_forest_but_keeps_the_model(use, opening):
    async def story(user):
        assert "forest of 10" in await user.press("4")
        assert "degree 11" in await user.press("5", "1")
        assert "degree 10, bagged" in await user.press("left", "4")

    use(opening(repeats=3), story)


def test_the_footer_and_help_come_from_the_bindings(use, opening):
    async def story(user):
        footer = (await user.settle()).splitlines()[-1]
        assert footer.startswith("↑↓ knob  ←→ turn  1-9 view  b best") and footer.endswith("? help  q quit")
        assert "g play" in await user.press("6") and "m missing" in await user.press("8")

    use(opening(), story, size=(200, 55))


def test_the_best_of_tune_opens_even_as_a_blend(use, opening):
    async def story(user):
        await user.press("T")
        tuning = user.pilot.app.screen._tuning
        assert tuning.best is tuning.candidates[-1] and tuning.best.kind == "blend"
        await user.press(*["down"] * (len(tuning.candidates) - 1 - tuning.candidates.index(tuning.choice)), "enter")
        assert user.settings.model == tuning.best.fitted_as

    use(opening(Source(problem="friedman", rows=80)), story, (80, 24))
