"""View 3: what λ and the kind of penalty do to the weights."""

from dataclasses import dataclass

import numpy as np

from engine import knobs
from engine.data.dataset import Data
from engine.knobs import Value, magnitude
from engine.messages import InputError, counted, figure
from engine.models.linear import Linear, WeightPath, bowl, entry_order, weight_path
from engine.models.linear.regularization_path import penalty_of, plane
from engine.studies.diagnosis import Verdict
from engine.studies.stops import including, linear_part
from tui.compute.runner import Urgency
from tui.compute.scene import Scene
from tui.compute.sweeps import stops_of
from tui.figures.axes import Axis, rounded_up, spanning
from tui.figures.charts import Chart, Cursor, Key, Line, Mark, Points, Sheet
from tui.figures.contours import ellipses, penalty_outline
from tui.render.cells import palette as inks
from tui.render.cells.grid import Span
from tui.views import View
from tui.views.plots.scales import KnobScale

GREY_PATHS = 24
WRITTEN_TERMS = 80


def linear_of(scene: Scene, needs: str = "weights to penalise") -> Linear:
    if (model := linear_part(scene.model)) is None:
        raise InputError(f"Only the linear model has {needs}. Press d or r to go to it.")
    if not model.degree and not model.textbook:
        raise InputError(f"Degree 0 is a constant, with no {needs}. Raise the degree.")
    return model.solved_directly()


def _path(model: Linear, data: Data, lambdas: tuple[Value, ...]) -> WeightPath:
    return weight_path(model, data, [magnitude(lam) * data.fraction for lam in lambdas])


def paths_figure(scene: Scene) -> Chart:
    model = linear_of(scene)
    scale = KnobScale("lambda", including(stops_of(scene, knobs.LAMBDA, model), model.lam))
    path = scene.study(_path, model.turned(knobs.LAMBDA, 0), scene.data, tuple(scale.values))
    weights, at = path.weights.T, list(scale.values).index(model.lam)
    largest = np.abs(path.weights).max(axis=1, initial=0)
    # Weights that explode as λ nears zero may leave the frame.
    reach = rounded_up(min(largest.max(), 4 * np.median(largest[largest > 0])) if largest.any() else 1)
    # The terms that hold out longest against the penalty get the colours.
    order = np.argsort(-(np.abs(weights) / np.where(largest > 0, largest, 1)).sum(axis=1), kind="stable")
    named, others = np.sort(order[: len(inks.SERIES)]), order[len(inks.SERIES) :][:GREY_PATHS]
    coloured = list(zip(named.tolist(), inks.SERIES, strict=False))
    marks: list[Mark] = [Line(scale.places, weights[others], inks.GUIDE)] if len(others) else []
    marks += [Line(scale.places, weights[term], ink, path.terms[term]) for term, ink in coloured]
    marks.append(Cursor(scale.place(model.lam)))
    marks += [Points(scale.places[[at]], weights[term, [at]], ink, marked=True, held=True) for term, ink in coloured]
    legend = [Key(ink, path.terms[term][:14], figure(weights[term, at], 2)) for term, ink in coloured]
    y = spanning("weight", np.clip(weights, -reach, reach), [0])
    title = f"{'Raw' if model.textbook else 'Standardised'} weights"
    return Chart(title=title, subtitle="by λ", legend=legend, x=scale.axis, y=y, marks=marks)


def budget_key(weights: np.ndarray, share: float) -> Key:
    """The constraint that gives the same weights as the penalty does."""
    budget = penalty_of(weights, share)
    if share == 0:
        return Key(inks.BUDGET, "Σw² ≤ C =", figure(2 * budget))
    return Key(inks.BUDGET, "Σ|w| ≤ C =" if share == 1 else "penalty ≤ C =", figure(budget))


def contours_figure(scene: Scene) -> Chart:
    model = linear_of(scene)
    whole = scene.study(bowl, model.turned(knobs.LAMBDA, 0).turned(knobs.PENALTY, 0), scene.data)
    if (count := len(whole.terms)) < 2:
        raise InputError("Contours need two weights. Raise the degree, or try the sparse problem.")
    chosen = scene.data.features[scene.feature].name if scene.settings.x else None
    first = next((place for place, term in enumerate(whole.terms) if term.partition("=")[0] == chosen), None)
    rows = scene.rough_rows or scene.data.rows
    scaled = model.turned(knobs.LAMBDA, model.lam * rows / scene.data.rows)
    seen = scene.ask(plane, scaled, whole, first)
    centre, weights = seen.unpenalised, seen.weights
    touching, at_zero = (float(gap @ seen.gram @ gap) / 2 for gap in (weights - centre, centre))
    budget = budget_key(weights, model.share)
    size = 1.05 * float(np.abs(centre).sum() if model.share else np.hypot(*centre))
    across = np.array([-9, 9, np.nan, 0, 0]) * size
    marks: list[Mark] = [
        Line(across, across[::-1], inks.GUIDE),
        Line(*ellipses(seen.gram, centre, at_zero * np.array([0.25])), inks.GUIDE),
        Line(*ellipses(seen.gram, centre, np.array([touching])), inks.MODEL, "error contour"),
        Line(*penalty_outline(model.share, penalty_of(weights, model.share)), inks.BUDGET, "budget"),
        Points(centre[:1], centre[1:], inks.OPTIMUM, "least squares", marked=True),
        Points(weights[:1], weights[1:], inks.HERE, "fit", marked=True),
    ]
    legend = [Key(inks.HERE, "fit"), Key(inks.OPTIMUM, "λ=0"), Key(inks.MODEL, "error"), budget]
    x, y = (Axis(term, -size, size) for term in seen.terms)
    subtitle = f"weight of {seen.terms[1]} by {seen.terms[0]}"
    return Chart(
        title="Contours" + ", 2 terms alone" * (count > 2),
        subtitle=subtitle,
        legend=legend,
        x=x,
        y=y,
        marks=marks,
        square=True,
    )


@dataclass(frozen=True, eq=False)
class Summary:
    equation: str
    terms: int
    zeros: int
    freedom: float
    budget: Key


def _summary(model: Linear, data: Data) -> Summary:
    fit = model.train(data)
    used = [(term, weight) for term, weight in fit.coefficients.items() if weight]
    written = [
        f"{'−' if weight < 0 else '+'}\N{NO-BREAK SPACE}{figure(abs(weight))}·{term}"
        for term, weight in used[:WRITTEN_TERMS]
    ]
    if len(used) > WRITTEN_TERMS:
        written.append(f"+ {len(used) - WRITTEN_TERMS:,} more")
    equation = " ".join([f"{data.target} = {figure(fit.intercept)}", *written])
    zeros = int(np.sum(fit.weights == 0))
    return Summary(equation, len(fit.weights), zeros, fit.degrees_of_freedom, budget_key(fit.weights, model.share))


def summary_of(scene: Scene) -> Summary:
    return scene.study(_summary, linear_of(scene), scene.data, urgency=Urgency.FIT)


def sklearn_call(model: Linear, rows: int) -> str:
    if not model.lam:
        return "LinearRegression()"
    if not model.share:
        return f"Ridge(alpha={model.lam:.6g})"
    alpha = f"alpha={model.lam / rows:.4g}"
    return f"Lasso({alpha})" if model.share == 1 else f"ElasticNet({alpha}, l1_ratio={model.share:g})"


def equation_figure(scene: Scene) -> Sheet:
    seen, linear = summary_of(scene), linear_of(scene)

    def fact(name: str, value: str) -> list[Span]:
        return [(f"{name} ", inks.MUTED), (value, inks.PLAIN)]

    facts = [
        fact("Effective degrees of freedom", f"{figure(seen.freedom)} of {seen.terms:,}"),
        fact("Budget for all terms", f"{seen.budget.label} {seen.budget.value}"),
        fact("On these terms," if linear.textbook else "Once standardised,", sklearn_call(linear, scene.data.rows)),
    ]
    return Sheet(
        title="Equation",
        subtitle="and scikit-learn's call",
        paragraphs=[*facts, [(seen.equation, inks.MODEL.style), (" in the data's units", inks.MUTED)]],
    )


def entry_figure(scene: Scene) -> Sheet:
    model = linear_of(scene)
    entries = scene.study(entry_order, model.turned(knobs.LAMBDA, 0).turned(knobs.PENALTY, 1), scene.data)
    scale = scene.data.rows / (scene.rough_rows or scene.data.rows)
    rows = []
    for entry in entries:
        style = inks.PLAIN if model.share < 1 or entry.lam * scale > model.lam else inks.FAINT
        rows.append(
            [(figure(entry.lam * scale), style), ("enters" if entry.enters else "leaves", style), (entry.term, style)]
        )
    subtitle = "as λ falls"
    return Sheet(
        title="Lasso order", subtitle=subtitle, header=("λ", "", "term"), rows=rows, aligned_right=frozenset({0})
    )


def verdict(scene: Scene) -> Verdict:
    model, seen = linear_of(scene), summary_of(scene)
    if not model.lam:
        return Verdict("neutral", "No penalty", "raise λ to shrink the weights.")
    freedom = f"effective degrees of freedom: {figure(seen.freedom)}"
    if model.share:
        return Verdict("neutral", "L1 selects", f"{seen.zeros} of {counted(seen.terms, 'weight')} are zero; {freedom}.")
    return Verdict("neutral", "L2 shrinks", f"{counted(seen.terms, 'weight')} stay in use; {freedom}.")


VIEW = View(
    [
        ("Weight paths", paths_figure),
        ("Contours", contours_figure),
        ("Equation", equation_figure),
        ("Lasso order", entry_figure),
    ],
    verdict,
)
