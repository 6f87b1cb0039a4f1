import asyncio
import threading
import time

import numpy as np
import pytest

from tui.compute.runner import Runner
from tui.dashboard.app import Regtui
from tui.dashboard.drawing.picture import draw_frame, panes_on_show
from tui.dashboard.frame import Presenter
from tui.render.cells.grid import TerminalCaps
from tui.state.settings import Settings
from tui.state.source import Source, draw_rows
from tui.views.registry import VIEWS

PATIENCE = 180
"""Seconds, which include compiling the kernels on a first run."""


class Stage:
    """Frames as the dashboard makes them, with real background work but no Textual."""

    def __init__(self):
        self.news = threading.Event()
        self.runner = Runner(self.news.set)
        self.presenter = Presenter(self.runner)

    def frame(self, settings, size=(120, 40)):
        while True:
            self.news.clear()
            frame = self.presenter.frame(settings, panes_on_show(settings, *size))
            if self.runner.is_idle and not self.news.is_set() and not frame.waiting:
                return frame
            assert self.news.wait(PATIENCE) or self.runner.is_idle

    def text(self, settings, size=(120, 40), **caps):
        return str(draw_frame(self.frame(settings, size), *size, TerminalCaps(**caps)).grid)


@pytest.fixture
def stage():
    made = Stage()
    yield made
    made.runner.close()


@pytest.fixture(scope="session")
def opening():
    """The settings that a source opens with."""

    def make(source=None, **changes):
        source = (source or Source(problem="sine")).opened()
        settings = Settings(source).with_opening_values(draw_rows(source, 0)).changed(**changes)
        return VIEWS[settings.view].opened(settings)

    return make


@pytest.fixture(scope="session")
def flats(tmp_path_factory):
    """A small table with a category, a date and gaps."""
    rng = np.random.default_rng(0)
    lines = ["city,built,area,rooms,price"]
    for row in range(60):
        city, area, rooms = rng.choice(["Lyon", "Oslo", "Riga"]), rng.uniform(30, 150), rng.integers(1, 6)
        price = 20 * area + 80 * rooms + 300 * (city == "Oslo") + rng.normal(0, 100)
        lines.append(
            f"{city},{1990 + row // 2}-03-{row % 28 + 1:02},{'' if row == 7 else round(area, 1)},{rooms},{price:.0f}"
        )
    path = tmp_path_factory.mktemp("tables") / "flats.csv"
    path.write_text("\n".join([*lines, "Oslo,2020-01-01,50,2,"]))
    return Source(path=str(path))


class User:
    """Someone at the real app, through Textual's pilot."""

    def __init__(self, pilot):
        self.pilot, self.app, self.dashboard = pilot, pilot.app, pilot.app.dashboard

    @property
    def settings(self):
        return self.dashboard.settings

    def value(self, name):
        return self.settings.value(*self.settings.find_param(name))

    async def settle(self):
        deadline, calm = time.monotonic() + PATIENCE, 0
        while calm < 2:
            assert time.monotonic() < deadline, "the dashboard never settled"
            await asyncio.sleep(0.005)
            calm = calm + 1 if self.dashboard.is_settled else 0
        return str(self.dashboard.picture.grid)

    async def press(self, *keys):
        await self.pilot.press(*keys)
        return await self.settle()

    async def reach(self, slider, family=None):
        """Down the panel, however many sliders it has."""
        for _ in range(100):
            await self.pilot.press("down")
            if self.settings.focus == slider and family in (None, self.settings.family):
                return await self.settle()
        raise AssertionError(f"there is no slider {slider}")


@pytest.fixture
def use():
    def run(settings, story, size=(120, 40)):
        async def main():
            async with Regtui(settings, TerminalCaps()).run_test(size=size) as pilot:
                user = User(pilot)
                await user.settle()
                await story(user)

        asyncio.run(main())

    return run
