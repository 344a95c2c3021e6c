"""The objections to making a concrete model active, and the cautions about it."""

from typing import Any, Literal, NamedTuple

import numpy as np

from service.concrete import mix
from service.concrete.catalogue import PROPERTY, STRENGTH, Property
from service.concrete.comparison import (
    Results,
    error_unit,
    inputs_of,
    is_of_a_mix_in,
    recipes,
    stated_error,
    targets,
)
from service.concrete.inputs import decoded
from service.concrete.predictor import verdict_columns
from service.concrete.regressor import Z
from service.core.arrays import Floats, Mask
from service.core.prose import joined
from service.models.judgement import Comparison, Judgement
from service.models.model import Model

# No skill: a held-out error that is nearly that of ignoring the mix, and is more than batches of
# one mix differ by (15% in strength). A programme of very alike mixes has nothing to explain.
_NO_BETTER, _BATCH_SCATTER = 0.95, 0.15
# Plainly worse: this many times the other's error, and more by this share of the property's spread
# (five points of strength, 25 mm of slump). Errors on a dozen mixes differ by less from chance.
_TIMES_WORSE, _SPREAD_WORSE = 2, 0.05
_FEWEST_COMPARED_MIXES = 3  # on one or two, either model may be lucky
_MEAN_ABSOLUTE_Z = 0.8  # of a standard normal
_MOST_SETTINGS = 20  # of new factors, at which the active model's tests are tried
# Good tests repeat to about 10%, so an error of 20% is the model's own. At 35% a 90% interval is
# wider than most specifications' windows of strength.
_ROUGH_PCT, _POOR_PCT = 20, 35
_LEAST_COVERAGE_PCT = 80  # of an interval that is meant to hold 90%
_FEW_MIXES = 10  # with ten, a 90% interval is expected to miss just one


def fitness(judgement: Judgement, model: Model, active: Model | None) -> None:
    _judge_alone(judgement, model)
    if active is None or active.card.basis == "starter":
        return
    shared = [PROPERTY[name] for name in targets(active) if name in targets(model)]
    for measured in shared:
        _compare(judgement, measured, model, active)
    for measured in shared:
        if (share := _share_put_outside(measured, model, active)) > 0.5:
            judgement.add_objection(
                "loses_domain",
                f"This model would put {share:.0%} of the {_named(measured)} tests of {active.id} "
                "outside its evidence.",
                add_advised=True,
            )
            break  # the other properties would mostly say the same
    if lost := [_named(PROPERTY[name]) for name in targets(active) if name not in targets(model)]:
        message = f"This model lacks {joined(lost)}, which {active.id} predicts."
        judgement.add_objection("loses_property", message, add_advised=True)


def _judge_alone(judgement: Judgement, model: Model) -> None:
    for name, target in targets(model).items():
        if "held_out" not in target.metrics:
            continue
        measured, mixes = PROPERTY[name], target.metrics["mixes"]
        error, named = stated_error(measured, model), _named(measured)
        stated = f"held-out error in {named} is {_in_words(measured, error)}"
        if not _has_skill(measured, model):
            add = judgement.add_objection if measured is STRENGTH else judgement.add_caution
            add(
                "no_skill",
                f"This model has no skill: its {stated}, which is no better than ignoring the "
                "mix. Check the results and their units, or look for something that varied and is "
                "not in the file.",
            )
        if measured is STRENGTH and error > _POOR_PCT:
            judgement.add_caution("poor_error", f"The {stated}. That is too poor to rely on.")
        elif measured is STRENGTH and error > _ROUGH_PCT:
            judgement.add_caution("rough_error", f"The {stated}, so its estimates are rough.")
        if (coverage := target.metrics["held_out"]["coverage_pct"]) < _LEAST_COVERAGE_PCT:
            message = f"The 90% interval of {named} held only {coverage:.0f}% of held-out results."
            judgement.add_caution("low_coverage", message)
        # A property that was tested on every mix would only repeat what is said of strength.
        if mixes < _FEW_MIXES and (measured is STRENGTH or mixes < model.card.metrics["mixes"]):
            message = f"With only {mixes} mixes tested for {named}, its error may be luck."
            judgement.add_caution("few_mixes", message)
    if count := model.card.metrics.get("rows_set_aside"):
        judgement.add_caution(
            "results_set_aside",
            f"Training set aside {count} of the strengths, as zeros or likely typing errors. "
            "The training report names them.",
        )


def _has_skill(measured: Property, model: Model) -> bool:
    results, metrics = Results.of(measured, model), targets(model)[measured.name].metrics
    scatter = _share_of_spread(measured, _BATCH_SCATTER)
    if np.isnan(results.held_out_errors).all():  # format 1 kept no rows: R2 is against their mean
        return stated_error(measured, model) < scatter or (metrics["held_out"].get("r2") or 0) > 0
    error, baseline = results.against_ignoring_the_mix(metrics["mixes"])
    return error < max(_NO_BETTER * baseline, scatter)


class _Errors(NamedTuple):
    """The mean errors of a model and of the active one, on the same results."""

    measured: Property
    results: int
    error: float
    active_error: float

    @classmethod
    def of(cls, measured: Property, own: Floats, active: Floats, where: Mask) -> "_Errors":
        both = where & ~np.isnan(own + active)
        if not both.any():
            return cls(measured, 0, 0, 0)
        return cls(measured, int(both.sum()), float(own[both].mean()), float(active[both].mean()))

    def is_plainly_worse(self, least_active_error: float = 0) -> bool:
        return self._plainly_exceeds(self.error, max(self.active_error, least_active_error))

    def is_plainly_better(self) -> bool:
        return self._plainly_exceeds(self.active_error, self.error)

    def _plainly_exceeds(self, error: float, other: float) -> bool:
        margin = _share_of_spread(self.measured, _SPREAD_WORSE)
        return error > max(_TIMES_WORSE * other, other + margin)

    def on(self, which: str) -> str:
        mine, other = (_in_words(self.measured, e) for e in (self.error, self.active_error))
        return (
            f"{self.results} result{'s' * (self.results != 1)} {which}, this model's error in "
            f"{_named(self.measured)} is {mine}, and that model's is {other}."
        )

    def listed(self, code: Literal["new_results", "earlier_results"], which: str) -> Comparison:
        return {
            "code": code,
            "message": f"On {self.on(which)}",
            "name": self.measured.name,
            "results": self.results,
            "error": round(self.error, 2),
            "active_error": round(self.active_error, 2),
            "unit": error_unit(self.measured),
        }


def _compare(judgement: Judgement, measured: Property, model: Model, active: Model) -> None:
    """First on the results that the active model never saw, and then on that model's own."""
    new, of_new_mixes, further = _on_new_results(measured, model, active)
    theirs = Results.of(measured, active).sample()
    errors, _ = theirs.errors_of(model, extrapolate=False)
    earlier = _Errors.of(measured, errors, theirs.held_out_errors, ~np.isnan(errors))
    if new.results:
        judgement.comparisons.append(
            found := new.listed("new_results", f"that {active.id} never saw")
        )
        if further:
            found["message"] += f" That model had already tested the mixes of {further} of them."
    if earlier.results:
        judgement.comparisons.append(
            earlier.listed("earlier_results", f"that {active.id} was trained on")
        )

    worse = f"This model is plainly worse than the active one, {active.id}. On"
    # A model of format 1 kept no rows. It may have seen these results, which would flatter it.
    least = 0 if active.records.size else stated_error(measured, active)
    if of_new_mixes.is_plainly_worse(least):
        judgement.add_objection("plainly_worse", f"{worse} {of_new_mixes.on('of mixes new to it')}")
    elif earlier.is_plainly_worse(_least_error_allowing_for_luck(measured, model, active)):
        if new.is_plainly_better():
            judgement.add_caution(
                "results_have_changed",
                f"The new results of {_named(measured)} are unlike those of {active.id}, and this "
                "model follows the new ones. Check their unit, and that something has changed.",
            )
        else:
            judgement.add_objection(
                "plainly_worse", f"{worse} {earlier.on('that it was trained on')}"
            )


def _on_new_results(
    measured: Property, model: Model, active: Model
) -> tuple[_Errors, _Errors, int]:
    """On all the results that the active model never saw, and on those of mixes that are new to it.

    Only the latter can count against the model. A held-out prediction knows nothing of its mix,
    so on a further batch of a tested mix the active model has a start. Such results are counted.
    """
    own = Results.of(measured, model).sample()
    theirs, seen = own.errors_of(active, extrapolate=True)
    new_mix = ~seen & ~is_of_a_mix_in(own.records, active.records)
    further = _Errors.of(measured, own.held_out_errors, theirs, ~seen & ~new_mix).results
    if len(np.unique(recipes(own.records)[new_mix], axis=0)) < _FEWEST_COMPARED_MIXES:
        new_mix[:] = False
    return (
        _Errors.of(measured, own.held_out_errors, theirs, ~seen),
        _Errors.of(measured, own.held_out_errors, theirs, new_mix),
        further,
    )


def _least_error_allowing_for_luck(measured: Property, model: Model, active: Model) -> float:
    """A few mixes can score well by luck, and their interval allows for that.

    So a larger programme is held only to the error that the active model's interval implies.
    """
    new, old = (targets(each)[measured.name].metrics for each in (model, active))
    if "held_out" not in old or new.get("mixes", 0) <= old["mixes"]:
        return 0
    if measured.scale == "log":
        return 100 * _MEAN_ABSOLUTE_Z * np.log(old["held_out"]["interval_factor"]) / Z
    return _MEAN_ABSOLUTE_Z * old["held_out"]["interval_half_width"] / Z


def _share_put_outside(measured: Property, model: Model, active: Model) -> float:
    """Of the active model's own tests of this property, each at its own age."""
    if active.records.size:
        tests = dict(inputs_of(Results.of(measured, active).sample().records))
    else:  # a model of format 1 kept no rows, but its known answers are a sample of them
        inputs = active.card.inputs
        cases = [[case.inputs[v.name] for v in inputs] for case in active.card.known_answers]
        tests = decoded(inputs, np.array(cases).T)
    column = verdict_columns(measured)[1]
    covered = active.predictor.answer(mix.rows_of(tests), False).columns[column] == "inside"
    outside = covered.copy()
    for setting in _settings_of_new_factors(model, active):
        answers = model.predictor.answer(mix.rows_of(tests | setting), False)
        outside &= answers.columns[column] == "outside"
    return float(outside.sum() / max(covered.sum(), 1))


def _settings_of_new_factors(model: Model, active: Model) -> list[dict[str, Any]]:
    """The earlier tests have no record of these, so any value that was tested may be theirs."""
    known, columns = {variable.name for variable in active.card.inputs}, model.records.columns
    factors = [v.name for v in model.card.inputs if v.role == "factor" and v.name not in known]
    names = [name for name in factors if name in columns]
    settings = list(dict.fromkeys(zip(*(columns[name].tolist() for name in names), strict=True)))
    return [dict(zip(names, values, strict=True)) for values in settings[:_MOST_SETTINGS]] or [{}]


def _share_of_spread(measured: Property, share: float) -> float:
    """In the unit of the property's errors."""
    return share * measured.spread * (100 if measured.scale == "log" else 1)


def _named(measured: Property) -> str:
    return measured.label.lower()


def _in_words(measured: Property, error: float) -> str:
    return f"{error:.1f}%" if measured.scale == "log" else f"{error:.1f} {measured.unit}"
