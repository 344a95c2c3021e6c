"""From checked mixes to each property's estimate, 90% interval, domain and conformity."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from service.concrete import conformity, mix, records
from service.concrete.breaks import Ageing, Conditioned, condition
from service.concrete.catalogue import AGE, PROPERTIES, SPEC_AGE, STRENGTH, Property
from service.concrete.conformity import CONFORMITY, NO_LIMITS, UNCERTAIN, WITHIN
from service.concrete.domain import MixDomains
from service.concrete.estimates import BAND, Estimate, Estimates, Figures
from service.concrete.inputs import Inputs
from service.concrete.plausibility import LIMIT_FACTOR, is_believable, look_like_slips, place_breaks
from service.concrete.regressor import CONFIDENCE, OUTPUTS, Regressor, graph_file, to_scale
from service.concrete.row_limits import LAXER_TERM
from service.core.answers import Answers, Note
from service.core.arrays import Floats, Ints
from service.core.domain import DOMAINS, OUTSIDE
from service.core.rows import Layout, Rows
from service.models.card import Card
from service.models.model import Model

_CONFIDENCE = np.array([CONFIDENCE])
# The graph is blind to what the model never saw, so an extrapolation allows it an effect of this
# deviation, in log strength: an assumed figure, about what a usual dose of an addition does.
_UNSEEN_SD = 0.15
_LIMIT_NAMES = {p.name: (p.column("spec_min"), p.column("spec_max")) for p in PROPERTIES}
_LESS_KNOWN = {
    name: Note(
        code="property_less_known",
        message=f"The tests of {name} cover fewer mixes or ages, and this is beyond them.",
    )
    for name in _LIMIT_NAMES
}
# Where other properties have limits too, `conformity` is the verdict on all, and this strength's.
STRENGTH_CONFORMITY = f"conformity_{STRENGTH.name}"


def verdict_columns(measured: Property) -> tuple[str, str]:
    """The names of a property's conformity and domain. Those of strength have no suffix."""
    suffix = "" if measured is STRENGTH else f"_{measured.name}"
    return f"conformity{suffix}", f"domain{suffix}"


# For each property, the flat column that holds each field of its result.
COLUMNS = {p.name: (*map(p.column, BAND), *verdict_columns(p)) for p in PROPERTIES}


class ConcretePredictor:
    """Apart from the graphs, each step works on all of the properties at once, a line for each."""

    def __init__(self, card: Card, files: Mapping[str, bytes]) -> None:
        targets = {STRENGTH.name: card, **card.properties}
        self.properties = [measured for measured in PROPERTIES if measured.name in targets]
        self.regressors = {
            measured.name: Regressor(measured, targets[measured.name], files[graph_file(measured)])
            for measured in self.properties
        }
        self._strength, *self._further = regressors = list(self.regressors.values())
        if {regressor.donor for regressor in regressors} - {None, STRENGTH.name}:
            raise ValueError("a property may borrow only from strength")
        self._borrowers = [line for line, regressor in enumerate(regressors) if regressor.donor]
        self._donor_lines = np.array([0 if r.donor else at for at, r in enumerate(regressors)])
        # Where each of `OUTPUTS` stands for each property, when the graphs' outputs are stacked.
        starts = np.cumsum([0, *(len(regressor.target.outputs) for regressor in regressors[:-1])])
        self._output_lines = np.add.outer(np.arange(len(OUTPUTS)), starts)
        self._unseen_sd = np.array([[_UNSEEN_SD * measured.spread] for measured in self.properties])
        self.inputs = Inputs(card.inputs)
        self._domains = MixDomains(card.inputs, [regressor.target for regressor in regressors])
        self._figures = Figures(self.properties, self._strength.members)
        names = _column_order(self.properties, self._strength.members)
        self._blank_columns: dict[str, Any] = dict.fromkeys(names)  # which fixes their order
        self._verdict_names, self._domain_names = zip(
            *map(verdict_columns, self.properties), strict=True
        )
        self.ageing = Ageing.model_validate(card.parameters["ageing"])
        self._age_line = self.inputs.names.index(AGE.name)
        self._tested_ages = next(span for span in card.domain if span.name == AGE.name)
        self._is_starter = card.basis == "starter"

    def evaluate(self, inputs: Mapping[str, Floats], target: str = "") -> dict[str, Floats]:
        regressor = self.regressors[target or STRENGTH.name]
        names = [*self.inputs.names, *([regressor.donor] if regressor.donor else [])]
        outputs = regressor.run(np.array([inputs[name] for name in names], dtype=float))
        return dict(zip(regressor.target.outputs, outputs, strict=True))

    def check(self, rows: Rows) -> None:
        mix.check(rows)
        records.check_void(rows)
        self.inputs.check(rows)

    def estimate(self, rows: Rows, answers: Answers | None = None) -> Estimates:
        """Every property of the model. `answers` takes the notes on their domains."""
        answers = answers or Answers({})
        values, unseen = self.inputs.bind(rows, answers)
        strength = self._strength.run(values)
        given = self._given_breaks(values, rows) if len(rows.points.row) else None
        outputs = self._with_further_properties(strength, values, given)
        mean, sd, distance = outputs[0], outputs[1], outputs[2]
        level = self._domains.place(values, distance, answers)
        if np.count_nonzero(unseen):
            level[:, unseen] = OUTSIDE
            sd[:, unseen] = np.hypot(sd[:, unseen], self._unseen_sd)
        is_suspect, members = np.zeros(mean.shape, dtype=bool), strength[len(OUTPUTS) :]
        estimates = Estimates(self.properties, mean, sd, level, is_suspect, mean, members)
        if given:
            estimates.from_mix = mean.copy()
            mean[0, given.rows], sd[0, given.rows] = given.log_mpa, given.log_sd
            is_suspect[0] = place_breaks(given, rows.points, self._tested_ages, level[0], answers)
        if self._borrowers:  # none is better founded than what it borrows
            np.maximum(level, level.take(self._donor_lines, axis=0), out=level)
        for name in _measured_in(rows.layout):
            if name in self.regressors:
                _doubt_results(estimates[name], rows[name], answers)
        if self._borrowers:
            is_suspect |= is_suspect.take(self._donor_lines, axis=0)
        return estimates

    def answer(self, rows: Rows, extrapolate: bool) -> Answers:
        answers, rows = Answers(self._blank_columns.copy()), records.as_counted(rows)
        estimates, columns = self.estimate(rows, answers), answers.columns
        level = estimates.domain_level
        figures = self._figures.of(estimates, extrapolate)
        columns.update(zip(self._figures.names, figures, strict=False))
        columns.update(zip(self._domain_names, DOMAINS.take(level), strict=False))
        columns.update(zip(self._verdict_names, np.empty(level.shape, object), strict=False))
        columns["confidence"] = _CONFIDENCE.repeat(len(rows))
        if limited := _limited_in(rows.layout):
            self._judge(rows, limited, estimates, answers)
        if self._further and np.count_nonzero(less_known := level[1:] > level[0]):
            for measured, where in zip(self.properties[1:], less_known, strict=False):
                answers.attach_where(where, _LESS_KNOWN[measured.name])
        return answers

    def _given_breaks(self, values: Floats, rows: Rows) -> Conditioned:
        def from_mix(which: Ints, age_days: Floats) -> tuple[Floats, Floats]:
            aged = values[:, which]
            aged[self._age_line] = age_days
            mean, sd = self._strength.run(aged)[:2]
            return mean, sd

        return condition(from_mix, rows[AGE.name], rows.points, self.ageing)

    def _with_further_properties(
        self, strength: Floats, values: Floats, given: Conditioned | None
    ) -> Floats:
        """The graphs' `OUTPUTS`: by output, then by property, then by row.

        Borrowers take strength as it is after any breaks, so a weak break moves them too. Their
        intervals stay as wide as they are from the mix alone.
        """
        if not self._further:
            return strength.take(self._output_lines, axis=0)
        with_strength = np.concatenate([values, strength[:1]])
        if given:
            with_strength[-1, given.rows] = given.log_mpa
        further = [one.run(with_strength if one.donor else values) for one in self._further]
        return np.concatenate([strength, *further]).take(self._output_lines, axis=0)

    def _judge(
        self, rows: Rows, limited: Sequence[Property], estimates: Estimates, answers: Answers
    ) -> None:
        """Fill in the conformity of each property that has limits, and the verdict on them all."""
        columns, verdicts = answers.columns, []
        for measured in limited:
            is_modelled = measured.name in self.regressors
            estimate = (
                estimates[measured.name] if is_modelled else _unknown(measured, rows, answers)
            )
            *band, verdict, _ = COLUMNS[measured.name]
            verdicts.append(self._conformity(rows, estimate, [columns[n] for n in band], answers))
            columns[verdict] = CONFORMITY[verdicts[-1]]
        if limited[-1] is not STRENGTH:
            columns[STRENGTH_CONFORMITY] = columns["conformity"]
            columns["conformity"] = CONFORMITY[conformity.overall(verdicts)]

    def _conformity(
        self, rows: Rows, estimate: Estimate, band: Sequence[Floats], answers: Answers
    ) -> Ints:
        measured = estimate.measured
        least, most = map(rows.get, _LIMIT_NAMES[measured.name])
        codes = conformity.of_interval(band[1], band[2], least, most)
        undecided = estimate.domain_level == OUTSIDE  # even where its numbers have been asked for
        if self._is_starter:  # its level is a guess until a break has fixed it
            undecided |= ~rows.has_points()
        undecided |= estimate.is_suspect & (codes == WITHIN)  # nothing passes on a possible slip
        codes[undecided & (codes != NO_LIMITS)] = UNCERTAIN
        if tests := conformity.tests_at_age(rows, measured):
            conformity.overrule(codes, tests, look_like_slips(estimate, tests), least, most)
        # A permeability may well be far inside its limit.
        if measured.spread <= 1 and np.count_nonzero(
            is_far := np.fmax(least, most) > LIMIT_FACTOR * band[0]
        ):
            message = (
                f"A limit on {measured.label.lower()} is over {LIMIT_FACTOR} times the estimate; "
                f"check that it is in {measured.unit}."
            )
            answers.attach_where(is_far, {"code": "limit_unlike_estimate", "message": message})
        if rows.terms or SPEC_AGE.name in rows:
            _apply_terms(rows, measured, codes, answers)
        return codes


def predictor_of(model: Model) -> ConcretePredictor:
    """A model's predictor, with the distributions that only those for concrete can give."""
    if not isinstance(model.predictor, ConcretePredictor):
        raise TypeError(f"{model.id} is not a model of concrete")
    return model.predictor


def _column_order(properties: Sequence[Property], members: Sequence[str]) -> list[str]:
    names = [name for measured in properties for name in COLUMNS[measured.name]]
    names[len(BAND) : len(BAND)] = ["confidence", *map(STRENGTH.column, members)]
    return names


@lru_cache(maxsize=256)
def _measured_in(layout: Layout) -> list[str]:
    return [measured.name for measured in PROPERTIES if measured.name in layout.index]


@lru_cache(maxsize=256)
def _limited_in(layout: Layout) -> list[Property]:
    return [p for p in PROPERTIES if not layout.index.keys().isdisjoint(_LIMIT_NAMES[p.name])]


def _doubt_results(estimate: Estimate, results: Floats, answers: Answers) -> None:
    odd = ~is_believable(estimate, to_scale(estimate.measured, results))
    message = f"The measured {estimate.measured.name} is far from what the model expects."
    answers.attach_where(odd, {"code": "result_unlike_model", "message": message})
    estimate.is_suspect[odd] = True


def _apply_terms(rows: Rows, measured: Property, codes: Ints, answers: Answers) -> None:
    """Limits decide nothing at an age that they are not for."""
    label = measured.label.lower()
    off_age = conformity.off_spec_age(rows, measured) & (codes != NO_LIMITS)
    codes[off_age] = UNCERTAIN
    message = f"The limits on {label} are for another age; ask for that age to have them judged."
    answers.attach_where(off_age, {"code": "not_spec_age", "message": message})
    if (laxer := rows.terms.get(measured.column(LAXER_TERM))) is not None:
        message = f"This row's own limits on {label} are laxer than the specification's."
        answers.attach_where(laxer == 1, {"code": "laxer_limits", "message": message})


def _unknown(measured: Property, rows: Rows, answers: Answers) -> Estimate:
    """For a property that has limits but no model, so that the limits are never passed over."""
    least, most = map(rows.get, _LIMIT_NAMES[measured.name])
    what = measured.label.lower()
    message = f"This model does not predict {what}, so only a test can meet its limits."
    limited = ~(np.isnan(least) & np.isnan(most))
    answers.attach_where(limited, {"code": "property_not_modelled", "message": message})
    blank, level = np.full(len(rows), np.nan), np.full(len(rows), OUTSIDE)
    cells = blank, blank, blank, np.empty(len(rows), object), DOMAINS[level]
    answers.columns.update(zip(COLUMNS[measured.name], cells, strict=True))
    return Estimate(measured, blank, blank, level, np.zeros(len(rows), dtype=bool), blank)
