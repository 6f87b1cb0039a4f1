import pytest

from tui.flags.reopening import command_for
from tui.state.source import Source
from tui.views.registry import VIEWS


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize(
    "own",
    [
        {"truth": "abs(x)", "range": (-2.0, 2.0), "noise": "0.1 + x^2/10", "design": "grid"},
        {"truth": "x1*x3"},
        {"truth": "0", "noise": 0.0},
    ],
)
def test_every_view_takes_a_formula(stage, opening, view, own):
    assert "Unexpected" not in stage.text(opening(Source(problem="sine", **own), view=view))


def test_a_typed_formula_is_studied_copied_and_kept_on_the_problem_slider(use, opening):
    async def story(user):
        assert "abs(x)" in await user.press("f", *"abs(x) on -2:2", "enter")
        await user.press()
        assert "--truth 'abs(x)' --range -2:2" in command_for(user.settings, user.dashboard.scene.data)
        user.dashboard.settings = user.settings.focused("problem", None)
        await user.press("right")
        assert user.settings.source == Source(problem="sine")
        await user.press("left")
        assert user.settings.source.truth == "abs(x)"
        await user.press("f", *"log(x)", "enter")
        assert user.settings.source.truth == "abs(x)" and user.app.screen is not user.dashboard

    use(opening(), story)
