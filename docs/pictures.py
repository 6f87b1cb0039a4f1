"""Take the documentation's pictures from the real app: python docs/pictures.py"""

import asyncio
from pathlib import Path

from tui.dashboard.app import Regtui
from tui.flags.lessons import opened
from tui.render.cells.grid import TerminalCaps
from tui.render.svg import svg_of
from tui.state.settings import Settings
from tui.state.source import Source, draw_rows
from tui.views.registry import VIEWS

FOLDER = Path(__file__).with_name("pictures")
SIZE = (120, 36)


def opening(source: Source, **changes: object) -> Settings:
    source = source.opened()
    settings = Settings(source).with_opening_values(draw_rows(source, 0)).changed(**changes)
    return VIEWS[settings.view].opened(settings)


SINE, DIABETES = Source(problem="sine"), Source(sample="diabetes")
PICTURES = {
    "overview": opening(SINE),
    "table": opening(Source(sample="penguins")),
    "effects": opening(Source(sample="penguins"), view="effects"),
    "columns": opening(Source(sample="penguins"), view="data"),
    "bias-variance": opening(SINE, view="bias-variance", degree=2, rows=15),
    "penalty": opening(DIABETES, view="penalty", degree=1, penalty=1.0, lam=10000.0, focus="lambda"),
    "ensemble": opening(Source(problem="friedman"), view="ensemble", family="forest", focus="trees"),
    "validation": opening(SINE, view="validation"),
    "descent": opening(SINE, view="descent", degree=3, rate=0.7, steps=15, focus="rate"),
    "residuals": opening(DIABETES, view="residuals", degree=1),
    "lesson": opened("overfitting", 1).changed(degree=9, answer=True),
}


async def take(name: str, settings: Settings) -> None:
    app = Regtui(settings, TerminalCaps())
    async with app.run_test(size=(SIZE[0], 18) if settings.view == "data" else SIZE) as pilot:
        await pilot.pause(0.2)
        while not app.dashboard.is_settled or app.dashboard.frame.waiting:
            await pilot.pause(0.2)
        (FOLDER / f"{name}.svg").write_text(svg_of(app.dashboard.picture.grid), encoding="utf-8")


FOLDER.mkdir(exist_ok=True)
for name, settings in PICTURES.items():
    asyncio.run(take(name, settings))
