"""The dashboard's rival: four plotext plots in Textual, drawn the usual way, with nothing to compute."""

import math
import random
from typing import ClassVar

import numpy as np
import plotext
from rich.text import Text
from textual.app import App, ComposeResult
from textual.binding import BindingType
from textual.containers import Grid
from textual.widgets import Static

CURVE_POINTS, SCATTERED_POINTS = 120, 30
SCATTER = [[random.random() for _ in range(SCATTERED_POINTS)] for _ in "xy"]


class Plot(Static):
    def draw(self, shift: float) -> None:
        figure, x = plotext.figure, np.linspace(0, 1, CURVE_POINTS)
        figure.clear()
        plotext.terminal.limit(False, False)
        figure.plot_size(*self.size)
        figure.theme("colorless")
        signals = [(*SCATTER, 245)]
        for waves, colour in enumerate((32, 202, 36), 1):
            signals.append((x.tolist(), (0.5 + 0.4 * np.cos(math.pi * waves * x + shift)).tolist(), colour))
        for place, (across, up, colour) in enumerate(signals):
            signal = figure.signal(across, up, marker=plotext.marker("braille", plotext.pixel(colour)))
            figure.draw(signal.lines() if place else signal)
        self.update(Text.from_ansi(figure.build().string()))


class Plain(App[None]):
    CSS = "Grid { grid-size: 2 2 } Plot { height: 100% }"
    BINDINGS: ClassVar[list[BindingType]] = [("left", "turn(-1)"), ("right", "turn(1)")]
    position = 0

    def compose(self) -> ComposeResult:
        yield Grid(Plot(), Plot(), Plot(), Plot())

    def on_resize(self) -> None:
        self.call_after_refresh(self.action_turn, 0)

    def action_turn(self, step: int) -> None:
        self.position += step
        for place, plot in enumerate(self.query(Plot)):
            plot.draw(self.position / 5 + place)


if __name__ == "__main__":
    Plain().run()
