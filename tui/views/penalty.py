"""View 3: what λ and the kind of penalty do to the weights."""

from dataclasses import dataclass

import numpy as np

from engine import knobs
from engine.data.dataset import Data
from engine.knobs import Value, magnitude
from engine.messages import InputError, counted, format_number
from engine.models.linear import Linear, WeightPath, entry_order, normal_equations, weight_path
from engine.models.linear.regularization_path import penalty_of, two_term_problem
from engine.studies.diagnosis import Verdict
from engine.studies.stops import including, linear_part
from tui.compute.runner import Priority
from tui.compute.scene import Scene
from tui.compute.sweeps import stops_of
from tui.figures.axes import Axis, rounded_up, spanning
from tui.figures.charts import Chart, Cursor, LegendEntry, Line, Mark, Points, Sheet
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
    path = scene.study(_path, model.with_param(knobs.LAMBDA, 0), scene.data, tuple(scale.values))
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
    legend = [LegendEntry(ink, path.terms[term][:14], format_number(weights[term, at], 2)) for term, ink in coloured]
    y = spanning("weight", np.clip(weights, -reach, reach), [0])
    title = f"{'Raw' if model.textbook else 'Standardised'} weights"
    return Chart(title=title, subtitle="by λ", legend=legend, x=scale.axis, y=y, marks=marks)


def budget_key(weights: np.ndarray, l1_ratio: float) -> LegendEntry:
    """The constraint that gives the same weights as the penalty does."""
    budget = penalty_of(weights, l1_ratio)
    if l1_ratio == 0:
        return LegendEntry(inks.BUDGET, "Σw² ≤ C =", format_number(2 * budget))
    return LegendEntry(inks.BUDGET, "Σ|w| ≤ C =" if l1_ratio == 1 else "penalty ≤ C =", format_number(budget))


def contours_figure(scene: Scene) -> Chart:
    model = linear_of(scene)
    whole = scene.study(normal_equations, model.with_param(knobs.LAMBDA, 0).with_param(knobs.PENALTY, 0), scene.data)
    if (count := len(whole.terms)) < 2:
        raise InputError("Contours need two weights. Raise the degree, or try the sparse problem.")
    chosen = scene.data.features[scene.feature].name if scene.settings.x else None
    first = next((place for place, term in enumerate(whole.terms) if term.partition("=")[0] == chosen), None)
    rows = scene.rough_rows or scene.data.rows
    scaled = model.with_param(knobs.LAMBDA, model.lam * rows / scene.data.rows)
    seen = scene.ask(two_term_problem, scaled, whole, first)
    centre, weights = seen.unpenalised, seen.weights
    touching, at_zero = (float(gap @ seen.gram @ gap) / 2 for gap in (weights - centre, centre))
    budget = budget_key(weights, model.l1_ratio)
    size = 1.05 * float(np.abs(centre).sum() if model.l1_ratio else np.hypot(*centre))
    across = np.array([-9, 9, np.nan, 0, 0]) * size
    marks: list[Mark] = [
        Line(across, across[::-1], inks.GUIDE),
        Line(*ellipses(seen.gram, centre, at_zero * np.array([0.25])), inks.GUIDE),
        Line(*ellipses(seen.gram, centre, np.array([touching])), inks.MODEL, "error contour"),
        Line(*penalty_outline(model.l1_ratio, penalty_of(weights, model.l1_ratio)), inks.BUDGET, "budget"),
        Points(centre[:1], centre[1:], inks.OPTIMUM, "least squares", marked=True),
        Points(weights[:1], weights[1:], inks.HERE, "fit", marked=True),
    ]
    legend = [LegendEntry(inks.HERE, "fit"), LegendEntry(inks.OPTIMUM, "λ=0"), LegendEntry(inks.MODEL, "error"), budget]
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
    degrees_of_freedom: float
    budget: LegendEntry


def _summary(model: Linear, data: Data) -> Summary:
    fit = model.train(data)
    used = [(term, weight) for term, weight in fit.coefficients.items() if weight]
    written = [
        f"{'−' if weight < 0 else '+'}\N{NO-BREAK SPACE}{format_number(abs(weight))}·{term}"
        for term, weight in used[:WRITTEN_TERMS]
    ]
    if len(used) > WRITTEN_TERMS:
        written.append(f"+ {len(used) - WRITTEN_TERMS:,} more")
    equation = " ".join([f"{data.target} = {format_number(fit.intercept)}", *written])
    zeros = int(np.sum(fit.weights == 0))
    return Summary(equation, len(fit.weights), zeros, fit.degrees_of_freedom, budget_key(fit.weights, model.l1_ratio))


def summary_of(scene: Scene) -> Summary:
    return scene.study(_summary, linear_of(scene), scene.data, priority=Priority.FIT)


def sklearn_call(model: Linear, rows: int) -> str:
    if not model.lam:
        return "LinearRegression()"
    if not model.l1_ratio:
        return f"Ridge(alpha={model.lam:.6g})"
    alpha = f"alpha={model.lam / rows:.4g}"
    return f"Lasso({alpha})" if model.l1_ratio == 1 else f"ElasticNet({alpha}, l1_ratio={model.l1_ratio:g})"


def equation_figure(scene: Scene) -> Sheet:
    seen, linear = summary_of(scene), linear_of(scene)

    def fact(name: str, value: str) -> list[Span]:
        return [(f"{name} ", inks.MUTED), (value, inks.PLAIN)]

    facts = [
        fact("Effective degrees of freedom", f"{format_number(seen.degrees_of_freedom)} of {seen.terms:,}"),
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
    entries = scene.study(entry_order, model.with_param(knobs.LAMBDA, 0).with_param(knobs.PENALTY, 1), scene.data)
    scale = scene.data.rows / (scene.rough_rows or scene.data.rows)
    rows = []
    for entry in entries:
        style = inks.PLAIN if model.l1_ratio < 1 or entry.lam * scale > model.lam else inks.FAINT
        rows.append(
            [
                (format_number(entry.lam * scale), style),
                ("enters" if entry.enters else "leaves", style),
                (entry.term, style),
            ]
        )
    subtitle = "as λ falls"
    return Sheet(
        title="Lasso order", subtitle=subtitle, header=("λ", "", "term"), rows=rows, aligned_right=frozenset({0})
    )


def verdict(scene: Scene) -> Verdict:
    model, seen = linear_of(scene), summary_of(scene)
    if not model.lam:
        return Verdict("neutral", "No penalty", "raise λ to shrink the weights.")
    degrees_of_freedom = f"effective degrees of freedom: {format_number(seen.degrees_of_freedom)}"
    if model.l1_ratio:
        return Verdict(
            "neutral", "L1 selects", f"{seen.zeros} of {counted(seen.terms, 'weight')} are zero; {degrees_of_freedom}."
        )
    return Verdict("neutral", "L2 shrinks", f"{counted(seen.terms, 'weight')} stay in use; {degrees_of_freedom}.")


VIEW = View(
    [
        ("Weight paths", paths_figure),
        ("Contours", contours_figure),
        ("Equation", equation_figure),
        ("Lasso order", entry_figure),
    ],
    verdict,
)
