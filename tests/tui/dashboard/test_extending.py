"""A family and a view that exist only here, and that work everywhere once they are registered."""

import io
import json
import shlex
from contextlib import redirect_stdout
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pytest

import engine
from engine.files import stored_array
from engine.models.base import Model, Predictor
from engine.models.registry import FAMILIES
from engine.models.sklearn_source import call
from engine.params import Knob
from engine.storage import load_model
from tui.cli.group import build_cli
from tui.controls.sliders import option_slider
from tui.figures.charts import Bars
from tui.views.registry import VIEWS
from tui.views.view import View

WAVES = Knob("waves", "Pairs of waves.", "N", label="waves", lowest=1, highest=9, ladder=(1, 2, 3), flexible=1)
RATE = Knob("rate", "Cycles per unit.", "F", label="rate", lowest=0.1, highest=9, ladder=(1, 2, 3), whole=False)
SHOWN = Knob("shown", "Rows to show.", "N", label="shown", lowest=1, highest=9, ladder=(1, 2, 3))


def columns(X, frequencies):
    angles = 2 * np.pi * np.nan_to_num(X[:, :1]) * frequencies
    return np.hstack([np.sin(angles), np.cos(angles)])


@dataclass(eq=False)
class FourierFit(Predictor):
    kind = "fourier"

    features: tuple
    frequencies: np.ndarray
    amplitudes: np.ndarray

    def evaluate(self, X):
        return columns(X, self.frequencies) @ self.amplitudes

    def state(self):
        return {"frequencies": self.frequencies, "amplitudes": self.amplitudes}

    @classmethod
    def restore(cls, state, features):
        return cls(features, *(stored_array(state[name], np.float64, None) for name in ("frequencies", "amplitudes")))


@dataclass(frozen=True)
class Fourier(Model):
    family = "fourier"
    predictor = FourierFit
    sliders = WAVES, RATE

    waves: Annotated[int, WAVES] = 2
    rate: Annotated[float, RATE] = 3.0

    def train(self, data):
        frequencies = self.rate * np.arange(1.0, self.waves + 1)
        return FourierFit(data.features, frequencies, np.linalg.lstsq(columns(data.X, frequencies), data.y)[0])

    def sklearn_regressor(self, data, script):
        return call("sklearn.svm.SVR", degree=self.waves)


def first_targets(scene):
    y = scene.data.y[: scene.settings.option(SHOWN, 2)]
    return Bars(title="First targets", names=[f"target {row}" for row in range(len(y))], values=y, reach=1.0)


TARGETS = View(
    "targets", "Targets", "the first few", [("First targets", first_targets)],
    sliders=[option_slider(SHOWN, 2)], options={SHOWN: 2},
)  # fmt: skip


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(FAMILIES, Fourier.family, Fourier)
    monkeypatch.setitem(VIEWS, TARGETS.name, TARGETS)


@pytest.fixture
def ripples(tmp_path):
    x = np.random.default_rng(0).uniform(0, 4, 40)
    (path := tmp_path / "ripples.csv").write_text("x,y\n" + "".join(f"{a},{np.sin(12 * np.pi * a)}\n" for a in x))
    return path


def printed(line):
    with redirect_stdout(out := io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)):
        build_cli().main(shlex.split(line), "regtui", standalone_mode=False)
    return out.buffer.getvalue().decode()


def test_its_flags_keep_their_own_defaults_and_limits():
    found = json.loads(printed("fit --waves 1 --json"))
    assert (found["model"], found["knobs"]) == ("fourier", {"waves": 1, "rate": 3.0})
    found = json.loads(printed("fit --waves 1 --rate 1 --json"))
    assert found["cv_mse"] == engine.evaluate(Fourier(1, 1.0), engine.problem()).cv_mse < 0.2
    with pytest.raises(engine.InputError, match="The limit is 9"):
        printed("fit --model fourier --rate 10")
    assert json.loads(printed("fit --solver descent --rate 0.01 --json"))["model"] == "linear"
    assert "--waves N" in printed("fit --help") and "--shown N" in printed("--help")


def test_it_can_be_swept_bagged_and_exported():
    assert json.loads(printed("curve --model fourier --over rate --json"))["best"] == 1
    assert len(json.loads(printed("split --over waves --bag 2 --repeats 3 --json"))["variance"]) == 3
    assert "from sklearn.svm import SVR" in printed("fit --model fourier --code")


def test_tune_finds_it_and_saves_it(ripples):
    found = json.loads(printed(f"tune {ripples} --save {ripples}.model --json"))
    assert (found["choice"]["model"], found["choice"]["knobs"]["waves"]) == ("fourier", 2)
    assert load_model(f"{ripples}.model").predict([1 / 24]) == pytest.approx([1])


def test_the_dashboard_has_its_sliders_and_the_view(use, opening):
    async def story(user):
        await user.reach("rate", "fourier")
        assert "Fourier" in await user.press("left")
        assert (user.settings.model, user.settings.swept) == (Fourier(rate=2.0), RATE)
        assert user.settings.model_of("linear") == opening().model
        await user.press("b", "c")
        assert user.settings.model == Fourier(rate=1.0) and "--model fourier --rate 1" in user.app.clipboard
        for key in "1234567890"[: len(VIEWS)]:
            assert "Unexpected" not in (text := await user.press(key))
        assert "target 1" in text
        await user.reach("shown")
        assert "target 2" in await user.press("right", "c")
        assert "--view targets" in user.app.clipboard and "--shown 3" in user.app.clipboard

    use(opening(repeats=3), story, size=(200, 55))
