"""What λ and the kind of penalty do to the weights."""

import numpy as np

from engine.messages import InputError, format_number
from engine.models.linear import Linear
from engine.models.linear.params import LAMBDA, PENALTY
from engine.models.linear.regularization_path import (
    PenaltySummary,
    entry_order,
    normal_equations,
    penalty_summary,
    two_term_problem,
    weight_path,
)
from engine.models.linear.sklearn_steps import classifier, regressor
from engine.models.linear.solvers import penalty_of
from engine.params import including
from engine.studies.diagnosis import diagnose_penalty
from tui.compute.runner import Priority
from tui.compute.scene import Scene
from tui.compute.sweeps import fitted_rows, stops_of
from tui.figures import styles
from tui.figures.axes import Axis, rounded_up, spanning
from tui.figures.charts import Chart, Cursor, LegendEntry, Line, Mark, Phrase, Points, Sheet
from tui.figures.contours import ellipses, penalty_outline
from tui.views.plots.scales import KnobScale
from tui.views.view import NothingToShow, View

GREY_PATHS = 24
WRITTEN_TERMS = 80


def linear_of(scene: Scene, needs: str = "weights to penalise") -> Linear:
    model = scene.settings.model_of(Linear.family)
    if Linear.family not in scene.settings.families_in_use or not isinstance(model, Linear):
        raise NothingToShow(f"Only the linear model has {needs}.", "Press d or r to go to it.")
    if not model.degree and not model.textbook:
        raise InputError(f"Degree 0 is a constant, with no {needs}. Raise the degree.")
    return model.solved_directly()


def require_squared_error(scene: Scene, model: Linear) -> None:
    if (objective := model.objective(scene.data)) != "squared":
        loss = "log" if objective == "log" else "Huber"
        remedy = "Set link to identity to see it." if objective == "log" else "Turn robust off to see it."
        raise NothingToShow(f"This is worked out for squared error, not the {loss} loss of this fit.", remedy)


def paths_figure(scene: Scene) -> Chart:
    model = linear_of(scene)
    scale = KnobScale(LAMBDA, including(stops_of(scene, LAMBDA, model).values, model.lam))
    path = scene.study(weight_path, model.with_param(LAMBDA, 0), fitted_rows(scene), tuple(scale.values))
    weights, at = path.weights.T, list(scale.values).index(model.lam)
    largest = np.abs(path.weights).max(axis=1, initial=0)
    # Weights that explode as λ nears zero may leave the frame.
    reach = rounded_up(min(largest.max(), 4 * np.median(largest[largest > 0])) if largest.any() else 1)
    # The terms that hold out longest against the penalty get the colours.
    order = np.argsort(-(np.abs(weights) / np.where(largest > 0, largest, 1)).sum(axis=1), kind="stable")
    named, others = np.sort(order[: len(styles.SERIES)]), order[len(styles.SERIES) :][:GREY_PATHS]
    coloured = list(zip(named.tolist(), styles.SERIES, strict=False))
    marks: list[Mark] = [Line(scale.places, weights[others], styles.GUIDE)] if len(others) else []
    marks += [Line(scale.places, weights[term], style, path.terms[term]) for term, style in coloured]
    marks.append(Cursor(scale.place(model.lam)))
    marks += [
        Points(scale.places[[at]], weights[term, [at]], style, marked=True, held=True) for term, style in coloured
    ]
    legend = [
        LegendEntry(style, path.terms[term][:14], format_number(weights[term, at], 2)) for term, style in coloured
    ]
    y = spanning("weight", np.clip(weights, -reach, reach), [0])
    title = "Weights" if model.basis == "random" else f"{'Raw' if model.textbook else 'Standardised'} weights"
    return Chart(title=title, subtitle="by λ", legend=legend, x=scale.axis, y=y, marks=marks)


def budget_key(weights: np.ndarray, l1_ratio: float) -> LegendEntry:
    """The constraint that gives the same weights as the penalty does."""
    budget = float(penalty_of(weights, l1_ratio))
    if l1_ratio == 0:
        return LegendEntry(styles.BUDGET, "Σw² ≤ C =", format_number(2 * budget))
    return LegendEntry(styles.BUDGET, "Σ|w| ≤ C =" if l1_ratio == 1 else "penalty ≤ C =", format_number(budget))


def contours_figure(scene: Scene) -> Chart:
    model = linear_of(scene)
    require_squared_error(scene, model)
    whole = scene.study(normal_equations, model.with_param(LAMBDA, 0).with_param(PENALTY, 0), fitted_rows(scene))
    if (count := len(whole.terms)) < 2:
        raise InputError("Contours need two weights. Raise the degree, or try the sparse problem.")
    chosen = scene.data.features[scene.feature].name if scene.settings.x else None
    first = next((place for place, term in enumerate(whole.terms) if term.partition("=")[0] == chosen), None)
    seen = scene.ask(two_term_problem, model, whole, first)
    centre, weights = seen.unpenalised, seen.weights
    touching, at_zero = seen.rise_at(weights), seen.rise_at(np.zeros(2))
    budget = budget_key(weights, model.l1_ratio)
    size = 1.05 * float(np.abs(centre).sum() if model.l1_ratio else np.hypot(*centre))
    across = np.array([-9, 9, np.nan, 0, 0]) * size
    marks: list[Mark] = [
        Line(across, across[::-1], styles.GUIDE),
        Line(*ellipses(seen.gram, centre, at_zero * np.array([0.25])), styles.GUIDE),
        Line(*ellipses(seen.gram, centre, np.array([touching])), styles.MODEL, "error contour"),
        Line(*penalty_outline(model.l1_ratio, float(penalty_of(weights, model.l1_ratio))), styles.BUDGET, "budget"),
        Points(centre[:1], centre[1:], styles.OPTIMUM, "least squares", marked=True),
        Points(weights[:1], weights[1:], styles.HERE, "fit", marked=True),
    ]
    legend = [
        LegendEntry(styles.HERE, "fit"),
        LegendEntry(styles.OPTIMUM, "λ=0"),
        LegendEntry(styles.MODEL, "error"),
        budget,
    ]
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


def summary_of(scene: Scene) -> PenaltySummary:
    return scene.study(penalty_summary, linear_of(scene), fitted_rows(scene), priority=Priority.FIT)


def _equation(target: str, summary: PenaltySummary) -> str:
    used = [(term, weight) for term, weight in summary.coefficients.items() if weight]
    written = [
        f"{'−' if weight < 0 else '+'}\N{NO-BREAK SPACE}{format_number(abs(weight))}·{term}"
        for term, weight in used[:WRITTEN_TERMS]
    ]
    if len(used) > WRITTEN_TERMS:
        written.append(f"+ {len(used) - WRITTEN_TERMS:,} more")
    return " ".join([f"{target} = {format_number(summary.intercept)}", *written])


def equation_figure(scene: Scene) -> Sheet:
    seen, linear = summary_of(scene), linear_of(scene)
    data, budget = fitted_rows(scene), budget_key(seen.weights, linear.l1_ratio)
    objective = linear.objective(data)
    call = classifier(linear) if objective == "log" else regressor(linear, f"{linear.lam / data.rows:.4g}")
    target = f"log-odds of {data.target}" if objective == "log" else data.target
    source = call.source() + ", refitted with Huber's weights" * (objective == "huber")

    def fact(name: str, value: str) -> list[Phrase]:
        return [(f"{name} ", styles.MUTED), (value, styles.PLAIN)]

    facts = [
        fact("Effective degrees of freedom", f"{format_number(seen.degrees_of_freedom)} of {len(seen.weights):,}"),
        fact("Budget for all terms", f"{budget.label} {budget.value}"),
        fact("On these terms," if linear.textbook else "Once standardised,", source),
    ]
    return Sheet(
        title="Equation",
        subtitle="and scikit-learn's call",
        paragraphs=[
            *facts,
            [(_equation(target, seen), styles.MODEL), (" in the data's units", styles.MUTED)],
        ],
    )


def entry_figure(scene: Scene) -> Sheet:
    model = linear_of(scene)
    require_squared_error(scene, model)
    entries = scene.study(entry_order, model.with_param(LAMBDA, 0).with_param(PENALTY, 1), fitted_rows(scene))
    rows = []
    for entry in entries:
        style = styles.PLAIN if model.l1_ratio < 1 or entry.lam > model.lam else styles.FAINT
        rows.append(
            [
                (format_number(entry.lam), style),
                ("enters" if entry.enters else "leaves", style),
                (entry.term, style),
            ]
        )
    subtitle = "as λ falls"
    return Sheet(
        title="Lasso order", subtitle=subtitle, header=("λ", "", "term"), rows=rows, aligned_right=frozenset({0})
    )


def convention(scene: Scene) -> str:
    """Lecture notes scale the penalty in several ways."""
    model, data = linear_of(scene), fitted_rows(scene)
    if model.objective(data) != "squared" or 0 < model.l1_ratio < 1:
        return "λ weighs the penalty against the loss summed over the rows, not its mean."
    if not model.l1_ratio:
        return "λ is as in most lecture notes: ridge minimises Σ(y − t)² + λ Σw²."
    theirs = format_number(2 * model.lam / data.rows)
    return f"Notes that write the lasso as Σ(y − t)²/N + λ' Σ|w| have λ' = 2λ/N = {theirs}."


VIEW = View(
    "penalty",
    "Penalty",
    "weight paths and contours",
    [
        ("Weight paths", paths_figure),
        ("Contours", contours_figure),
        ("Equation", equation_figure),
        ("Lasso order", entry_figure),
    ],
    lambda scene: diagnose_penalty(summary_of(scene)),
    lead=convention,
)
