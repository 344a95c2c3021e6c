"""The sections of a groutability model's report."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from math import prod

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter
from scipy.stats import binomtest

from service.core.arrays import Floats, Mask
from service.grouting import rulebook
from service.grouting.anfis import RuleBase
from service.grouting.case import INPUTS
from service.grouting.criteria import CRITERIA
from service.grouting.monotonicity import RATIO
from service.grouting.parameters import VerdictParameters
from service.grouting.tally import DECISIVE, Tally
from service.models.model import Model
from training.groutability import paper, regularised
from training.groutability.cases import Trials
from training.groutability.layers import strengths
from training.groutability.validation import Agreement, HeldOutTrials
from training.report import Plot, Section, Table

_AXES = [
    f"{word}, {unit.strip()}" if unit else word
    for word, unit in zip(rulebook.WORDS, rulebook.UNITS, strict=True)
]


def _share(count: int, total: int) -> list[str]:
    """A share, and its exact 90% interval."""
    if not total:
        return ["-", "-"]
    low, high = binomtest(count, total).proportion_ci(0.9)
    return [f"{count / total:.0%} ({count})", f"{low:.0%} to {high:.0%}"]


def comparison(
    model: Model,
    trials: Trials,
    held: HeldOutTrials,
    parameters: VerdictParameters,
    formulas: Mapping[str, Tally],
    folds: Sequence[Mask],
) -> list[Section]:
    """`parameters` must have the calibration, which a model with no skill is stored without."""
    from training.groutability import network  # scikit-learn is slow to import

    x, outcome, seed = trials.x, trials.outcome, model.card.seed
    peer = HeldOutTrials(network.held_out(x, outcome, folds, seed), outcome)
    tallies = {
        "This model's verdict, held out": held.verdicts,
        "This model's likelier outcome, held out": held.likelier,
        "A neural network's likelier outcome, held out": peer.likelier,
        **{f"{CRITERIA[name].author} ({name})": tally for name, tally in formulas.items()},
    }
    records = [
        [name, _share(tally.decided, tally.cases)[0], *_share(tally.right, tally.decided)]
        for name, tally in tallies.items()
    ]
    score = model.predictor.evaluate(dict(zip(INPUTS, x, strict=True)))["score"]
    fitted = parameters.calibration.probability(score) if parameters.calibration else score
    chances = {
        "This model, on the cases that it was trained on": fitted,
        "This model, held out": held.chance,
        "The neural network, on the cases that it was trained on": network.chances(
            x, outcome, x, seed
        ),
        "The neural network, held out": peer.chance,
    }
    agreements = {name: Agreement.of(chance, outcome) for name, chance in chances.items()}
    fits = [
        [name, f"{rmse:.3f}", *(["-", "-"] if r2 is None else [f"{r2**0.5:.2f}", f"{r2:.2f}"])]
        for name, (rmse, r2) in agreements.items()
    ]
    return [
        Section(
            "Compared with the published criteria and a neural network",
            [
                f"Every method is judged on the same {len(outcome)} cases, as in Table 4 of Tekin "
                "and Akbas. A criterion leaves a case undecided within its in-between band, or "
                "where the file lacks a size that it needs. The neural network has one hidden "
                f"layer of {network.HIDDEN_UNITS} units, takes the same five inputs and is held "
                "out on the same folds. It is not the authors' own network.",
                Table(["Method", "Cases decided", "Right, of those", "90% interval"], records),
            ],
        ),
        Section(
            "RMSE and R²",
            [
                "The chance given to each case is compared with its outcome, 0 or 1, by Eqs. 15 "
                "and 16 of Tekin and Akbas. R is their correlation, and R2 its square, the "
                "coefficient of determination. Only the held-out figures say how a new case will "
                "fare. R has no value while every trial has the same outcome.",
                Table(["Method", "RMSE", "R", "R²"], fits),
            ],
        ),
    ]


def calibration(held: HeldOutTrials, parameters: VerdictParameters) -> Section:
    chance, outcome = held
    rows = []
    for low, high in pairwise((0, 1 - DECISIVE, 0.5, DECISIVE, 1)):
        within = (low < chance) & (chance <= high)
        if count := int(within.sum()):
            band, mean = f"{low:.0%} to {high:.0%}", f"{chance[within].mean():.0%}"
            rows.append([band, str(count), mean, *_share(int(outcome[within].sum()), count)])
    below, above = parameters.not_groutable_below, parameters.groutable_above
    return Section(
        "Calibration on held-out cases",
        [
            f"A verdict is decisive where its chance of being right is above {DECISIVE:.0%}. "
            + (f"A score below {below:.3f} is" if below > 0 else "No score is low enough to be")
            + " not_groutable. "
            + (f"A score above {above:.3f} is" if above < 1 else "No score is high enough to be")
            + " groutable.",
            Table(["Chance given", "Cases", "Mean chance", "Groutable", "90% interval"], rows),
        ],
    )


def regularisation(fitted: regularised.RegularisedFit, cases: int) -> Section:
    rows = [
        [f"{bend:g}", f"{loss / cases:.3f}", f"{share:.0%}"]
        for bend, loss, share in zip(regularised.BENDS, fitted.losses, fitted.shares, strict=True)
    ]
    return Section(
        "How far the rules may bend",
        [
            "With no bend, the rules follow a straight trend in the inputs' logarithms. Each "
            "amount of bend counts by how well it predicted held-out cases. Hybrid learning "
            f"stopped after epoch {fitted.epochs}. The figures above repeat these choices within "
            "every fold.",
            Table(["Bend allowed, log odds", "Held-out log loss", "Share of the model"], rows),
        ],
    )


def search(attempts: Sequence[paper.Attempt]) -> Section:
    rows = [
        [
            attempt.shape,
            ", ".join(map(str, attempt.counts)),
            str(prod(attempt.counts)),
            str(attempt.epochs),
            f"{attempt.training_rmse:.3f}",
            f"{attempt.held_out_rmse:.3f}",
        ]
        for attempt in attempts
    ]
    return Section(
        "Types and counts of membership functions",
        [
            f"As in Table 3 of Tekin and Akbas, by five folds of at most {paper.SEARCH_CASES} "
            "cases, best first. The figures above come from fresh folds, but the winner was "
            "chosen on the same cases, which flatters it a little.",
            Table(["Type", "Counts", "Rules", "Epochs", "Training RMSE", "Held-out RMSE"], rows),
        ],
    )


def rule_base(model: Model, x: Floats, outcome: Floats) -> list[Section]:
    base, sentences = rulebook.read(model.files[rulebook.RULES_FILE])
    support = strengths(base, x).sum(axis=1)
    rows = [
        [str(rule + 1), f"{support[rule]:.1f}", sentences[rule]]
        for rule in np.argsort(-support, kind="stable").tolist()
    ]
    return [
        Section("Control surfaces", [_surfaces(model, x, outcome)]),
        Section("Membership functions", [_memberships(model, base, x)]),
        Section(
            "Rules",
            [
                "Those that the trials fire most come first. A rule that they barely fire is an "
                f"extrapolation. {rulebook.RULES_FILE} holds each rule's linear function.",
                Table(["Rule", "Cases' worth", "In words"], rows),
            ],
        ),
    ]


def _surfaces(model: Model, x: Floats, outcome: Floats) -> Plot:
    parameters = VerdictParameters.model_validate(model.card.parameters)
    edges = [parameters.not_groutable_below, parameters.groutable_above]
    figure = Figure((9, 7), layout="constrained")
    spans = model.card.domain
    ratios = np.geomspace(spans[RATIO].near_low, spans[RATIO].near_high, 80)
    for line, axes in enumerate(figure.subplots(2, 2).flat):
        across, up = np.meshgrid(ratios, np.linspace(spans[line].near_low, spans[line].near_high))
        cases = np.median(x, axis=1)[:, None].repeat(across.size, axis=1)
        cases[RATIO], cases[line] = across.ravel(), up.ravel()
        score = model.predictor.evaluate(dict(zip(INPUTS, cases, strict=True)))["score"]
        score = score.reshape(across.shape)
        filled = axes.contourf(across, up, score, np.linspace(0, 1, 21), cmap="RdBu", alpha=0.75)
        axes.contour(across, up, score, edges, colors="black", linestyles=["dashed", "solid"])
        for value, marker, label in ((1, "o", "groutable"), (0, "x", "not groutable")):
            shown = x[[RATIO, line]][:, outcome == value][:, :500]
            axes.plot(*shown, marker, color="black", markersize=4, fillstyle="none", label=label)
        axes.set(xscale="log", xlabel=_AXES[RATIO], ylabel=_AXES[line])
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_formatter=NullFormatter())
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=2)
    figure.colorbar(filled, ax=figure.axes, label="Score", shrink=0.7, ticks=np.linspace(0, 1, 6))
    return Plot(
        figure,
        "The score against D15/d85 and each other input, with the rest at their medians, as in "
        "Fig. 3 of Tekin and Akbas. The dashed line bounds not_groutable and the solid line "
        "groutable. The trials are drawn whatever their other inputs.",
    )


def _memberships(model: Model, base: RuleBase, x: Floats) -> Plot:
    figure = Figure((9, 7.5), layout="constrained")
    for line, axes in enumerate(figure.subplots(len(INPUTS))):
        sets, span = base.sets[line], model.card.domain[line]
        values = np.linspace(span.near_low, span.near_high, 1000)
        for one, label in zip(sets, rulebook.set_labels(sets, span), strict=True):
            axes.plot(values, one.grade(values), label=label.name)
        axes.plot(x[line], np.full(x.shape[1], -0.1), "|", color="black")
        axes.set(xlabel=_AXES[line], ylabel="Grade")
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), fontsize="x-small", frameon=False)
    return Plot(figure, "The sets on each input. Ticks mark the trials.")
