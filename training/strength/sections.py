"""The body of a concrete model's report: the paper's analyses, and a section for each property."""

from collections.abc import Mapping

import numpy as np

from service.concrete.catalogue import PROPERTY, STRENGTH, Property
from service.core.variable import Variable
from service.models.card import Target
from service.models.model import Model
from training.report import Section, Table
from training.strength import plots
from training.strength.analyses import Analyses
from training.strength.programme import bears_on
from training.strength.results import Results
from training.strength.validation import Fitted

_MEMBER_NAMES = {"ann": "Network", "svr": "Support vectors", "gp": "Gaussian process"}
_INPUTS_EXPLAINED = (
    "These are the values at which each property was tested. A blank input plays no part in it."
)
_ANALYSED_ROWS = 2000  # the analyses are averages, which more rows would not change


def sections(model: Model, fitted: Mapping[str, Fitted]) -> list[Section]:
    strength = fitted[STRENGTH.name]
    analyses = _analyses(model, strength)
    importance = analyses.permutation_importance()
    numeric = _numeric_by_importance(importance)
    found = [
        Section("What the model takes", [_INPUTS_EXPLAINED, _inputs(model, fitted)]),
        Section(
            "Strength of mixes held out of training",
            [
                f"The results were dealt into {len(strength.folds)} folds, by whole mixes or, for "
                "dated production, by date. Each fold was predicted by members fitted without it "
                "(and, if dated, without anything later), with an interval sized on the other "
                "folds. Rows set aside as typing errors are left out.",
                plots.held_out(strength),
                plots.residuals(strength),
            ],
        ),
        Section(
            "Members compared",
            [
                _members(STRENGTH, model.card),
                "All on held-out mixes. MAPE is total error over total strength, and the squared "
                "correlation is what Ghanizadeh et al. call R²; it forgives any constant bias.",
            ],
        ),
        Section(
            "Which inputs matter",
            [
                plots.sensitivity(analyses.cosine_amplitude(), importance),
                plots.measuring_error(analyses.measuring_error()),
            ],
        ),
    ]
    if numeric:
        found.append(Section("One input at a time", [plots.sweeps(analyses, STRENGTH, numeric)]))
    if len(numeric) > 1:
        found.append(Section("Two inputs together", [plots.surfaces(analyses, STRENGTH, numeric)]))
    return found + [_further(model, one) for one in fitted.values() if one is not strength]


def _further(model: Model, fitted: Fitted) -> Section:
    measured, analyses = fitted.results.measured, _analyses(model, fitted)
    numeric = _numeric_by_importance(analyses.permutation_importance())
    donor = PROPERTY.get(measured.donor)
    borrowed = f" It takes the estimate of {donor.label.lower()} as an input." if donor else ""
    return Section(
        measured.label,
        [
            f"Learnt from {len(fitted.results)} results of {fitted.results.mixes} mixes, and "
            f"validated on the same folds as strength.{borrowed}",
            plots.held_out(fitted),
            _members(measured, model.card.properties[measured.name]),
            *([plots.surfaces(analyses, measured, numeric)] if len(numeric) > 1 else []),
        ],
    )


def _analyses(model: Model, fitted: Fitted) -> Analyses:
    results = fitted.results
    return Analyses(
        model, results.take(results.sample_rows(_ANALYSED_ROWS, np.random.default_rng(0)))
    )


def _numeric_by_importance(importance: Mapping[Variable, float]) -> list[Variable]:
    return sorted((v for v in importance if not v.is_text), key=lambda v: -importance[v])


def _inputs(model: Model, fitted: Mapping[str, Fitted]) -> Table:
    each = [one.results for one in fitted.values()]
    rows = [
        [variable.description, variable.name, *(_tested(results, at) for results in each)]
        for at, variable in enumerate(model.card.inputs)
    ]
    return Table(["Input", "Name", *(results.measured.label for results in each)], rows)


def _tested(results: Results, column: int) -> str:
    variable, values = results.variables[column], np.unique(results.inputs[:, column])
    if not bears_on(variable, results.measured):
        return ""
    if variable.levels:
        return ", ".join(variable.levels[int(number)] for number in values)
    return f"{values[0]:g} to {values[-1]:g}" if len(values) > 1 else f"{values[0]:g}"


def _members(measured: Property, target: Target) -> Table:
    columns = {
        "mean_relative_error_pct": ("Mean error, %", ".1f"),
        measured.column("rmse"): (f"RMSE, {measured.unit}", ".3g"),
        measured.column("mad"): (f"MAD, {measured.unit}", ".3g"),
        "mape_pct": ("MAPE, %", ".1f"),
        "r2": ("R²", ".3f"),
        "squared_correlation": ("Squared correlation", ".3f"),
    }

    def cells(found: Mapping[str, float | None]) -> list[str]:
        return ["" if found[k] is None else format(found[k], f) for k, (_, f) in columns.items()]

    rows = [["Served blend", "", *cells(target.metrics["held_out"]), ""]]
    for name, found in target.metrics["members"].items():
        chosen = dict(target.parameters["members"][name])
        weight = f"{chosen.pop('weight'):.2f}"
        settings = ", ".join(f"{setting} {value:g}" for setting, value in chosen.items())
        rows.append([_MEMBER_NAMES[name], weight, *cells(found), settings])
    return Table(["", "Weight", *(title for title, _ in columns.values()), "Settings"], rows)
