"""Random keys, clicks and resizes. REGTUI_MONKEY sets how many, for a longer run."""

import asyncio
import os
import random
from dataclasses import replace

import pytest
from textual import events
from textual.geometry import Size

from engine.data.problems import PROBLEMS
from engine.data.samples import SAMPLES
from tui.controls.control import Change
from tui.lessons.catalogue import BUILT_IN
from tui.state.source import Source

EVENTS = int(os.environ.get("REGTUI_MONKEY", 300))
KEYS = [
    *["left", "right", "down"] * 6,
    *["up", "shift+left", "shift+right", "escape", "space", "right_square_bracket"],
    *["plus", "minus", "tab"],
    *"drptbBnuzxcaeE12345678",
]
SIZES = [(80, 24), (120, 40), (200, 55), (50, 14), (69, 19), (1, 1), (30, 8), (111, 23)]
SOURCES = [*(Source(problem=name) for name in PROBLEMS), *(Source(sample=name) for name in SAMPLES)]
LESSONS = list(BUILT_IN)
TAME = {"bag": 3, "trees": 10, "degree": 3}


@pytest.mark.parametrize("source", SOURCES, ids=[*PROBLEMS, *SAMPLES])
def test_nothing_crashes_and_no_stale_plot_remains(use, opening, stage, source):
    rng = random.Random(source.problem or source.sample)

    async def story(user):
        app, dashboard = user.app, user.dashboard
        for _ in range(EVENTS):
            if (luck := rng.random()) < 0.03:
                size = Size(*rng.choice(SIZES))
                app.post_message(events.Resize(size, size))
            elif luck < 0.04:
                dashboard.apply(Change(replace(user.settings, lesson=rng.choice(LESSONS), page=rng.randrange(2))))
            elif luck < 0.15:
                kind = rng.choice([events.MouseDown, events.MouseMove, events.MouseUp, events.MouseScrollUp])
                cell, button = (rng.randrange(60), rng.randrange(1, 13)), rng.choice([1, 1, 3])
                app.post_message(kind(None, *cell, 0, 0, button, False, False, False))
            else:
                app.post_message(events.Key(rng.choice(KEYS), None))
            await asyncio.sleep(rng.choice([0, 0.001, 0.01]))
            assert "Unexpected" not in str(dashboard.picture.grid), user.settings

        # The last screen is made cheap, since it has to be computed to the end, twice.
        await user.pilot.resize_terminal(120, 40)
        cheap = {
            name: min(value, (user.settings.bag if name == "bag" else user.value(name)) or 0) or None
            for name, value in TAME.items()
        }
        dashboard.apply(
            Change(
                user.settings.changed(
                    **cheap | {"degree": min(user.value("degree"), 2)},
                    cv=None,
                    repeats=3,
                    rows=None,
                    pinned=None,
                    lesson=None,
                )
            )
        )
        await user.settle()
        afresh = stage.frame(user.settings)
        assert "Unexpected" not in stage.text(user.settings)
        for index, pane in dashboard.frame.panes.items():
            assert repr(pane.figure.table()) == repr(afresh.panes[index].figure.table()) and not pane.status
        assert dashboard.frame.verdict == afresh.verdict

    use(opening(source), story)
