"""The figures of a concrete model's report."""

import textwrap
from collections.abc import Mapping, Sequence
from itertools import combinations, cycle, product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator, StrMethodFormatter
from scipy.stats import norm

from service.concrete.catalogue import AGE, Property
from service.concrete.regressor import CONFIDENCE, from_scale
from service.core.variable import Variable
from training.report import Plot
from training.strength import metrics
from training.strength.analyses import ERRORS_PCT, Analyses
from training.strength.validation import Fitted

_BLUE, _ORANGE, _GREY = "#1f6091", "#c8641b", "#7a8793"
_MOST_RANKED, _MOST_SWEPT, _MOST_PAIRED = (
    24,
    12,
    3,
)  # inputs; three give three pairs, which fill one line
_WIDTH, _LABEL_WIDTH = 9, 26  # inches; characters that fit under a third of that


def _figure(
    columns: int, rows: int = 1, height: float = 3.8, left: float = 0.9, right: float = 0.15
) -> tuple[Figure, list[Axes]]:
    """Margins are in inches, about each panel. Working them out would double a report's cost."""
    figure, panels = Figure(figsize=(_WIDTH, height * rows)), []
    width, below, above = _WIDTH / columns, 0.7, 0.1
    for row, column in product(reversed(range(rows)), range(columns)):
        corner = column * width + left, row * height + below
        box = np.r_[corner, width - left - right, height - below - above]
        axes = figure.add_axes(tuple(box / np.tile(figure.get_size_inches(), 2)))
        axes.spines[["top", "right"]].set_visible(False)
        axes.locator_params(nbins=4)
        # A label or a title whose place is given spares measuring every tick again.
        axes.xaxis.set_label_coords(0.5, -0.3 / box[3])
        axes.yaxis.set_label_coords(-0.65 / box[2], 0.5)
        axes.set_title("", y=1)
        panels.append(axes)
    return figure, panels


def _wrapped(words: str) -> str:
    """To fit beside a panel. A site's own name must not be read as a formula."""
    return textwrap.fill(words, _LABEL_WIDTH, max_lines=2).replace("$", r"\$")


def _logarithmic(axes: Axes, which: str) -> None:
    for name in which:
        axes.set(**{f"{name}scale": "log"})
        axis = axes.xaxis if name == "x" else axes.yaxis
        low, high = axis.get_view_interval()
        if high < 3 * low:  # so narrow a range has no round numbers in it, and is as good as linear
            axes.set(**{f"{name}scale": "linear"})
            continue
        axis.set_major_locator(LogLocator(subs=(1, 3) if high > 30 * low else (1, 2, 5)))
        axis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axis.set_minor_locator(NullLocator())


def _dots(count: int) -> dict[str, Any]:
    return {"s": 16 if count < 500 else 6, "alpha": 0.7 if count < 3000 else 0.3, "linewidths": 0}


def held_out(fitted: Fitted) -> Plot:
    figure, (left, right) = _figure(2, height=4.2)
    measured, actual = fitted.results.measured, fitted.results.value
    predicted, held = (
        from_scale(measured, fitted.from_mix.mean),
        metrics.covered(measured, fitted.from_mix),
    )
    for rows, colour, label in (held, _BLUE, "Within its interval"), (~held, _ORANGE, "Beyond it"):
        left.scatter(actual[rows], predicted[rows], c=colour, label=label, **_dots(len(held)))
    ends = [actual.min(), actual.max()]
    left.plot(ends, ends, color=_GREY, linewidth=1)
    left.set(xlabel=f"Measured, {measured.unit}", ylabel=f"Predicted, {measured.unit}")
    _logarithmic(left, "xy" if measured.scale == "log" else "")
    left.legend(loc="upper left")  # framed, or its marks would pass for results
    levels = np.linspace(0, 0.99, 100)
    for errors, colour, label in (
        (fitted.from_mix, _BLUE, "From the mix"),
        (fitted.from_break, _ORANGE, "Given the first break"),
    ):
        if errors and len(errors.rows):
            within = metrics.covered(measured, errors, norm.ppf((1 + levels[:, None]) / 2))
            right.plot(100 * levels, 100 * within.mean(axis=1), color=colour, label=label)
    right.plot([0, 100], [0, 100], color=_GREY, linewidth=1)
    right.axvline(100 * CONFIDENCE, color=_GREY, linewidth=1, linestyle=":")
    right.set(xlabel="Nominal level of the interval, %", ylabel="Results it held, %")
    right.legend(frameon=False, loc="lower right")
    return Plot(
        figure,
        "Predicted against measured, and coverage. Above the diagonal on the right, the interval "
        "is wider than it need be; below it, too narrow.",
    )


def residuals(strength: Fitted) -> Plot:
    figure, panels = _figure(2, height=3.2)
    results, predicted = strength.results, np.exp(strength.from_mix.mean)
    across = (predicted, "Predicted, MPa"), (results.age_days, "Age, days")
    for axes, (values, label) in zip(panels, across, strict=True):
        axes.scatter(values, 100 * (results.value / predicted - 1), c=_BLUE, **_dots(len(values)))
        axes.axhline(0, color=_GREY, linewidth=1)
        axes.set(xlabel=label, ylabel="Measured above predicted, %")
        _logarithmic(axes, "x")
    return Plot(figure, "Residuals. A trend or a funnel shows where the model is weakest.")


def sensitivity(cosine: Mapping[Variable, float], shuffled: Mapping[Variable, float]) -> Plot:
    figure, (left, right) = _figure(
        2, height=max(3.2, 0.4 * min(len(shuffled), _MOST_RANKED)), left=2
    )
    ranked = sorted(shuffled, key=shuffled.__getitem__)[-_MOST_RANKED:]
    for axes, values, label in (
        (left, cosine, "Cosine amplitude"),
        (right, shuffled, "MAPE added by shuffling, points"),
    ):
        axes.barh(range(len(ranked)), [values.get(v, 0) for v in ranked], color=_BLUE)
        axes.set_yticks(range(len(ranked)), [_wrapped(v.label) for v in ranked], fontsize=9)
        axes.set(xlabel=label)
    return Plot(
        figure,
        "The cosine amplitude is high for any input that stays well above zero, whether or not it "
        "matters, and a category has none. Shuffling an input among the training rows shows how "
        "much the model leans on it.",
    )


def measuring_error(errors: Mapping[Variable, Sequence[float]]) -> Plot:
    figure, (axes,) = _figure(1, right=2.7)
    for (variable, mape), marker in zip(errors.items(), cycle("os^vD<>Px*h")):
        axes.plot(ERRORS_PCT, mape, marker=marker, markersize=4, label=_wrapped(variable.label))
    axes.set(xlabel="Error in measuring one input, %", ylabel="MAPE, %")
    figure.legend(frameon=False, loc="upper right")
    return Plot(
        figure,
        "The effect of a measuring error in one input. These are training rows, so the level at "
        "zero is lower than it will be for new mixes. An amount that never varied shows no effect, "
        "because the model could learn none, unless it is water or a binder.",
    )


def sweeps(analyses: Analyses, measured: Property, variables: Sequence[Variable]) -> Plot:
    variables = variables[:_MOST_SWEPT]
    columns = 2 if len(variables) in (2, 4) else 3
    figure, panels = _figure(columns, -(-len(variables) // columns), height=2.7)
    for axes, variable in zip(panels, variables, strict=False):
        sweep = analyses.sweep(variable)
        (values,), known = sweep.values, np.where(sweep.outside, np.nan, 1)
        band = known * sweep.lower, known * sweep.upper
        axes.fill_between(values, *band, color=_BLUE, alpha=0.15, linewidth=0)
        axes.plot(values, sweep.predicted, color=_GREY, linestyle=":")
        axes.plot(values, known * sweep.predicted, color=_BLUE)
        axes.set(xlabel=_wrapped(variable.description), ylabel=measured.unit, ylim=(0, None))
        _logarithmic(axes, "x" if variable.name == AGE.name else "")
    for axes in panels[len(variables) :]:
        axes.remove()
    return Plot(
        figure,
        f"{measured.label} at {analyses.age_days:g} days with its {CONFIDENCE:.0%} interval, as "
        "one input of a central tested mix varies. Of the other aggregates or soils that varied, "
        "the largest makes up the volume. A dotted line is outside the model's domain.",
    )


def surfaces(analyses: Analyses, measured: Property, variables: Sequence[Variable]) -> Plot:
    """The paper's parametric plots, for each pair of the inputs that matter most."""
    pairs = list(combinations(variables[:_MOST_PAIRED], 2))
    figure, panels = _figure(len(pairs), height=3.2)
    for axes, (across, up) in zip(panels, pairs, strict=True):
        sweep = analyses.sweep(across, up)
        known = np.ma.masked_where(sweep.outside, sweep.predicted)
        axes.set(xlabel=_wrapped(across.description), ylabel=_wrapped(up.description))
        if known.count() and np.ptp(known):
            axes.contourf(*sweep.values, known, 5, cmap="Blues", alpha=0.45)
            lines = axes.contour(*sweep.values, known, 5, colors=_BLUE, linewidths=0.7)
            axes.clabel(lines, fmt="%.5g", fontsize=8, colors="black")
        for side, variable in ("x", across), ("y", up):
            _logarithmic(axes, side if variable.name == AGE.name else "")
    age = f" at {analyses.age_days:g} days" if measured.ages else ""
    return Plot(
        figure,
        f"Contours of {measured.label.lower()} in {measured.unit}, as two inputs of a central "
        f"tested mix{age} vary together. A blank area is outside the model's domain.",
    )
