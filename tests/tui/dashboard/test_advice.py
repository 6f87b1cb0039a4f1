"""On a problem, following the verdict lowers the expected error or leaves it level."""

import random
import re

import numpy as np
import pytest

import engine
from engine.data.points import POINTS
from engine.data.problems import PROBLEMS
from engine.studies.bias_variance.tails import unmet_error
from tui.compute.scene import Scene
from tui.dashboard.actions import go_to_best, turn
from tui.state.source import Source
from tui.views.glossary import PLOTS
from tui.views.overview import curve_verdict, error_figure
from tui.views.plots import boosting
from tui.views.plots.fit import snapshot_of
from tui.views.registry import VIEWS

STARTS = [
    *({"degree": d, "lam": lam, "over": over} for d in (0, 1, 2) for lam in (0, 30) for over in ("degree", "lambda")),
    {"family": "knn", "neighbors": 1, "over": "neighbors"},
    *({"family": "tree", "depth": depth, "over": "depth"} for depth in (1, 8)),
]  # fmt: skip
HIGH_DEGREES = [{"degree": degree, "lam": lam, "over": "lambda"} for degree in (9, 14) for lam in (0, 0.1)]


@pytest.mark.parametrize("name", PROBLEMS)
def test_the_advice_helps_in_a_separate_simulation(opening, name):
    rng, is_small = random.Random(name), PROBLEMS[name].width == 1
    starts = rng.sample(STARTS, 5) + HIGH_DEGREES * (name in ("sine", "runge", "step"))
    for seed, start in enumerate(starts):
        before = opening(Source(problem=name), seed=seed, repeats=None if is_small else 20, **start)
        scene, knob = Scene(before), before.swept
        best, verdict = go_to_best(scene, simplest=False).settings, curve_verdict(scene)
        assert error_figure(scene).legend[-1].label == f"{knob.label} {knob.shown(best.model.knobs()[knob])}"
        if not (advice := re.search(r"(?:Raise|Lower|Set λ to 0 and) (\S+) to (\S+)\.", verdict.detail)):
            continue
        after = best if advice[1] == knob.label else before.changed(lam=0, **{advice[1]: advice[2]})
        # Rare wild fits decide a polynomial's expected error, and it takes many samples to meet them.
        repeats = 5000 if is_small and before.family == "linear" else 100
        other, loss = engine.problem(name, seed=100 + seed), before.metric.name
        was, now = (engine.bias_variance(each.model, other, repeats=repeats, loss=loss) for each in (before, after))
        assert now.total <= 1.05 * was.total, (start, verdict)


def test_a_penalty_that_cannot_rescue_the_degree_is_not_called_right(opening):
    for lam in (0.1, 30):
        assert "Set λ to 0 and degree to" in curve_verdict(Scene(opening(degree=14, lam=lam, over="lambda"))).detail


def test_the_first_screen_overfits_and_each_main_knob_moves_its_curve(opening):
    first = Scene(opening())
    assert curve_verdict(first).headline == "Overfitting"
    for knob, step in (("degree", 1), ("degree", -1), ("lambda", 1), ("penalty", 1)):
        turned = Scene(turn(Scene(first.settings.focused(knob, "linear")), step).settings)
        assert np.abs(snapshot_of(turned).curve - snapshot_of(first).curve).max() > 0.2, knob


def test_the_help_can_explain_every_plot():
    assert {title for view in VIEWS.values() for title, _ in (*view.panes, *boosting.PANES)} <= PLOTS.keys()


def test_it_says_where_cross_validation_disagrees(opening):
    scene = Scene(opening(degree=3, lam=0))
    chosen = engine.error_curve(scene.model, scene.data, "degree", range(16)).best
    assert chosen > 5 and re.fullmatch(rf"About right: .* CV picks {chosen}\.", str(curve_verdict(scene)))


@pytest.mark.parametrize("view", ["overview", "residuals"])
def test_a_point_of_high_leverage_is_named_unless_it_lies_on_the_line(opening, view):
    def verdict(points):
        screen = opening(Source(problem="sine", truth="x", noise=0.1, points=POINTS.check(points)), degree=1, lam=0)
        return VIEWS[view].verdict(Scene(screen))

    assert re.match(r"High leverage: row 31, far out in x, .* \d+× as large", str(verdict("5,-1")))
    assert all(verdict(points).headline != "High leverage" for points in ("5,5", "0.5,-1"))


def test_the_unmet_error_is_that_of_the_rarest_samples():
    data, rng = engine.problem(truth="x", rows=6, noise=1), np.random.default_rng(0)
    x = rng.random((400_000, 6))
    chance = np.minimum(x.max(axis=1), 1 - x.min(axis=1)) ** 6
    rare = x[(chance > 1e-4) & (chance < 1e-2)]
    # A line's variance, averaged over the range, in closed form.
    variance = 1 / 6 + (1 / 12 + (rare.mean(axis=1) - 0.5) ** 2) / (6 * rare.var(axis=1))
    found = np.mean([unmet_error([engine.Linear()], data, 100, seed) for seed in range(40)])
    assert found == pytest.approx(variance.sum() / len(x), rel=0.2)


@pytest.mark.parametrize("penalty", ["l1", "l2"])
def test_the_lambdas_of_lecture_notes_are_converted(opening, penalty):
    scene = Scene(opening(degree=1, lam=3, penalty=penalty, textbook=True))
    Z, y = np.vander(scene.data.X[:, 0], 2, increasing=True), scene.data.y
    theirs = float(VIEWS["penalty" if penalty == "l1" else "descent"].lead(scene).rpartition("= ")[2].rstrip("."))
    w = snapshot_of(scene).weights
    slope = Z.T @ (y - Z @ w) / len(y)
    # At the optimum of their objective, the error's gradient balances the penalty's.
    assert (2 * slope[1] / np.sign(w[1]) if penalty == "l1" else slope[1] / w[1]) == pytest.approx(theirs)
