"""`--model FILE.py:NAME`, in the commands and the dashboard."""

import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from engine.models.own import family
from engine.models.registry import FAMILIES
from tests.tui.cli.conftest import regtui  # noqa: F401
from tui.cli.commands.dashboard import opened
from tui.cli.group import DASHBOARD, Command
from tui.flags.options import given_in
from tui.flags.reopening import command_for, screen_of

pytestmark = pytest.mark.usefixtures("regtui")
SOURCE = """\
import os
import numpy as np

print("Loading")

class Poly:
    def __init__(self, degree=3, lam=0, noise=0.5, name="poly"):
        self.degree, self.lam, self.noise, self.name = degree, lam, noise, name

    def fit(self, X, y):
        print("Fitting")
        Z = np.vander(X[:, 0], self.degree + 1)
        self.w = np.linalg.solve(Z.T @ Z + self.lam * np.eye(self.degree + 1), Z.T @ y)

    def predict(self, X):
        return np.polyval(self.w, X[:, 0])

class Mean:
    def fit(self, X, y):
        self.mean = y.mean()

    def predict(self, X):
        return np.full(len(X), self.mean)

class Faulty(Mean):
    def __init__(self, fault=0):
        self.fault = fault

    def fit(self, X, y):
        [int, lambda: 1 / 0, lambda: 9**9**9**9, lambda: os._exit(1), input, exit][min(self.fault, 5)]()
        super().fit(X, y)

class Forgetful(Mean):
    def predict(self, X):
        return [None] * len(X)

class Endless(Mean):
    def fit(self, X, y):
        with open("running", "w") as held:
            import fcntl
            fcntl.flock(held, fcntl.LOCK_EX)
            print("Held", flush=True)
            9**9**9**9

class Needy(Mean):
    def __init__(self, size):
        pass

quintic = Poly(5, 0.1)
"""


@pytest.fixture(autouse=True)
def mine(regtui):  # noqa: F811
    Path("mine.py").write_text(SOURCE)
    ours = set(FAMILIES)
    yield regtui
    for name in FAMILIES.keys() - ours:
        FAMILIES.pop(name).pool.close()


def screen(line):
    return opened(given_in(Command(DASHBOARD).make_context("", shlex.split(line))))[0]


def test_a_students_ridge_gives_our_numbers(mine):
    for line, fields in (
        ("split --degree 4 --repeats 20", ("bias2", "variance")),
        ("curve --over degree --values 0:4", ("cv_mse", "test_mse")),
    ):
        theirs, ours = (
            mine.json(f"{line} --model mine.py:Poly --lam 0.01"),
            mine.json(f"{line} --textbook --lambda 0.01"),
        )
        assert all(theirs[field] == pytest.approx(ours[field]) for field in fields)
    theirs, ours = mine.json("fit --model=mine.py:quintic"), mine.json("fit --textbook --degree 5 --lambda 0.1")
    assert theirs["cv_mse"] == pytest.approx(ours["cv_mse"])


def test_a_pipelines_parameters_are_flags_and_a_classifier_gives_chances(mine):
    Path("pipe.py").write_text(
        "from sklearn import linear_model as l, pipeline as p, preprocessing as s\n"
        "model = p.make_pipeline(s.StandardScaler(), l.LogisticRegression(tol=1e-9))"
    )
    theirs = mine.json("fit --problem two-class --model pipe.py:model --logisticregression-C 1e9")
    assert theirs["test_log_loss"] == pytest.approx(mine.json("fit --problem two-class")["test_log_loss"], rel=1e-4)


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        ("mine.py", "mine.py:MyModel"),
        ("absent.py:Poly", "no file absent.py"),
        ("mine.py:Pol", "Did you mean 'Poly'"),
        ("mine.py:np", "fit and predict"),
        ("mine.py:Needy", "'size'"),
        ("mine.py:Forgetful", "no finite number"),
        ("mine.py:Faulty --fault 1", "mine.py, line 30: ZeroDivisionError"),
        ("mine.py:Faulty --fault 3", "crashed"),
        ("mine.py:Faulty --fault 4", "EOFError"),
        ("mine.py:Faulty --fault 5", "SystemExit"),
        ("mine.py:Mean --save model.regtui", "holds none"),
    ],
)
def test_refusals_name_the_cause(mine, flags, reason):
    assert reason in mine.refusal(f"fit --model {flags}")
    assert [path.name for path in Path().iterdir()] == ["mine.py"]


def test_a_syntax_error_names_its_line(mine):
    Path("broken.py").write_text("a = 1\nclass Mine(:\n")
    assert mine.refusal("fit --model broken.py:Mine").startswith("broken.py, line 2: SyntaxError")


@pytest.mark.parametrize(
    "line",
    [
        "--model mine.py:Poly --own-noise 3 --over lam",
        "--model mine.py:Mean",
        "--degree 2 --pin '--model mine.py:Poly --lam 1'",
    ],
)
def test_the_copied_command_reopens_it(line):
    settings = screen(line)
    command = command_for(settings, None)
    assert "--model mine.py:" in command
    assert screen_of(opened(given_in_place(command))[0]) == screen_of(settings)


def given_in_place(command):
    """Without loading the file again, which would make another family."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("tui.cli.group.load_own_models", lambda *_: False)
        return given_in(Command(DASHBOARD).make_context("", shlex.split(command)[1:]))


def test_its_pane_says_that_it_raised_or_hung_and_keys_still_answer(use, monkeypatch):
    monkeypatch.setattr(family, "PATIENCE", 0.5)
    monkeypatch.setattr(family, "PATIENCE_PER_CELL", 0)

    async def story(user):
        assert "line 30: ZeroDivisionError" in await user.press("right")
        await user.pilot.press("right")
        assert "did not return within" in await user.settle()
        assert "─ Faulty" in await user.press("left", "left")
        assert "degree 12" in await user.press("d", "right")

    use(screen("--model mine.py:Faulty --repeats 2"), story)


def test_a_hung_worker_does_not_outlive_regtui(mine):
    with mine.start("fit --model mine.py:Endless") as process:
        assert "Held\n" in iter(process.stderr.readline, "")
        process.kill()
    waiter = "import fcntl; fcntl.flock(open('running'), fcntl.LOCK_EX)"
    assert subprocess.run([sys.executable, "-c", waiter], timeout=60, check=False).returncode == 0
