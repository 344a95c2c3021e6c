"""From checked mixes to each property's estimate, 90% interval, domain and conformity."""

from collections.abc import Mapping

import numpy as np

from service.concrete import conformity, mix, records
from service.concrete.breaks import Ageing, condition
from service.concrete.catalogue import AGE, PROPERTIES, PROPERTY, SPEC_AGE, STRENGTH, Property
from service.concrete.conformity import CONFORMITY, NO_LIMITS, UNCERTAIN, WITHIN
from service.concrete.domain import SharedDomain, place_by_distance
from service.concrete.imposed import LAXER_TERM
from service.concrete.inputs import Inputs
from service.concrete.plausibility import LIMIT_FACTOR, is_believable, look_like_slips, place_breaks
from service.concrete.regressor import (
    CONFIDENCE,
    OUTPUTS,
    Estimate,
    Regressor,
    graph_file,
    to_scale,
)
from service.core.answers import Answers
from service.core.arrays import Floats, Ints, significant
from service.core.domain import DOMAINS, OUTSIDE
from service.core.rows import Rows
from service.models.card import Card

BAND = ("predicted", "lower", "upper")
_ROWS_ROUNDED_AT_ONCE = 1024  # rounding makes several copies, which then stay small
# The graph is blind to what the model never saw, so an extrapolation allows it an effect of this
# deviation, in log strength: an assumed figure, about what a usual dose of an addition does.
_UNSEEN_SD = 0.15
_LIMIT_NAMES = {p.name: (p.column("spec_min"), p.column("spec_max")) for p in PROPERTIES}
# Where other properties have limits too, `conformity` is the verdict on all, and this strength's.
STRENGTH_CONFORMITY = f"conformity_{STRENGTH.name}"


def verdict_columns(measured: Property) -> tuple[str, str]:
    """The names of a property's conformity and domain. Those of strength have no suffix."""
    suffix = "" if measured is STRENGTH else f"_{measured.name}"
    return f"conformity{suffix}", f"domain{suffix}"


# For each property, the flat column that holds each field of its result.
COLUMNS = {p.name: (*map(p.column, BAND), *verdict_columns(p)) for p in PROPERTIES}


class ConcretePredictor:
    def __init__(self, card: Card, files: Mapping[str, bytes]) -> None:
        self.inputs = Inputs(card.inputs)
        self.regressors = {
            name: Regressor(PROPERTY[name], card.inputs, target, files[graph_file(PROPERTY[name])])
            for name, target in {STRENGTH.name: card, **card.properties}.items()
        }
        domains = [regressor.domain for regressor in self.regressors.values()]
        self._shared_domain = SharedDomain(card.inputs, domains)
        self._member_columns = list(map(STRENGTH.column, self.regressors[STRENGTH.name].members))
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

    def estimate(self, rows: Rows, answers: Answers | None = None) -> dict[str, Estimate]:
        """Each property of the model, strength first. `answers` takes the notes on its domain."""
        answers = answers or Answers({})
        values, unseen = self.inputs.bind(rows, answers)
        all_inside = self._shared_domain.holds(values)
        has_unseen = np.count_nonzero(unseen)
        estimates: dict[str, Estimate] = {}
        for name, regressor in self.regressors.items():
            # Strength has followed any breaks by now, so a weak break moves its borrowers too.
            # Their intervals stay as wide as they are from the mix alone.
            donor = estimates[regressor.donor] if regressor.donor else None
            outputs = regressor.run(np.concatenate([values, [donor.mean]]) if donor else values)
            mean, sd, distance = outputs[0], outputs[1], outputs[2]
            # The reasons are given for strength; those of the others would only repeat them.
            reasons = None if estimates else answers
            if all_inside:
                domain_level = np.zeros(len(rows), dtype=np.intp)  # all `INSIDE`
            else:
                domain_level = regressor.domain.place(values, reasons)
            place_by_distance(distance, domain_level, reasons)
            if has_unseen:
                domain_level[unseen] = OUTSIDE
                sd[unseen] = np.hypot(sd[unseen], _UNSEEN_SD * regressor.measured.spread)
            members = outputs[len(OUTPUTS) :] if name == STRENGTH.name else outputs[:0]
            estimates[name] = Estimate(regressor.measured, mean, sd, members, domain_level)
            if donor:  # it is no better founded than what it borrows
                np.maximum(domain_level, donor.domain_level, out=domain_level)
                estimates[name].is_suspect = donor.is_suspect
            if name == STRENGTH.name and len(rows.points.row):
                self._follow_breaks(estimates[name], values, rows, answers)
            if name in rows:
                own = to_scale(regressor.measured, rows[name])
                odd = ~is_believable(estimates[name], own)
                message = f"The measured {name} is far from what the model expects."
                answers.attach_where(odd, {"code": "result_unlike_model", "message": message})
                estimates[name].is_suspect = estimates[name].is_suspect | odd
        return estimates

    def answer(self, rows: Rows, extrapolate: bool) -> Answers:
        answers, rows = Answers({}), records.as_counted(rows)
        estimates = self.estimate(rows, answers)
        numbers = _rounded(estimates, extrapolate)
        verdicts = {}
        for measured in PROPERTIES:
            name = measured.name
            is_limited = not rows.layout.index.keys().isdisjoint(_LIMIT_NAMES[name])
            if name in estimates:
                codes = self._add_columns(answers, rows, estimates[name], numbers[name])
            elif is_limited:
                unknown = _unknown(measured, rows, answers)
                codes = self._add_columns(answers, rows, unknown, unknown.in_unit())
            if is_limited:
                verdicts[name] = codes
        if len(verdicts) > (STRENGTH.name in verdicts):  # some other property has limits
            answers.columns[STRENGTH_CONFORMITY] = answers.columns["conformity"]
            answers.columns["conformity"] = CONFORMITY[conformity.overall(list(verdicts.values()))]
        for name, estimate in list(estimates.items())[1:]:
            less_known = estimate.domain_level > estimates[STRENGTH.name].domain_level
            if np.count_nonzero(less_known):
                message = f"The tests of {name} cover fewer mixes or ages, and this is beyond them."
                answers.attach_where(
                    less_known, {"code": "property_less_known", "message": message}
                )
        return answers

    def _follow_breaks(
        self, strength: Estimate, values: Floats, rows: Rows, answers: Answers
    ) -> None:
        def from_mix(which: Ints, age_days: Floats) -> tuple[Floats, Floats]:
            aged = values[:, which]
            aged[self._age_line] = age_days
            mean, sd = self.regressors[STRENGTH.name].run(aged)[:2]
            return mean, sd

        given = condition(from_mix, rows[AGE.name], rows.points, self.ageing)
        strength.from_mix = strength.mean.copy()
        strength.mean[given.rows], strength.sd[given.rows] = given.log_mpa, given.log_sd
        strength.is_suspect = place_breaks(
            given, rows.points, self._tested_ages, strength.domain_level, answers
        )

    def _add_columns(
        self, answers: Answers, rows: Rows, estimate: Estimate, numbers: Floats
    ) -> Ints:
        """Add one property's columns, and give its conformity as codes."""
        measured, columns = estimate.measured, answers.columns
        predicted, lower, upper, verdict, domain = COLUMNS[measured.name]
        columns[predicted], columns[lower], columns[upper] = numbers[0], numbers[1], numbers[2]
        if measured is STRENGTH:
            columns["confidence"] = np.full(len(rows), CONFIDENCE)
            for line, member in enumerate(self._member_columns, start=len(BAND)):
                columns[member] = numbers[line]
        codes = self._conformity(rows, estimate, numbers, answers)
        columns[verdict], columns[domain] = CONFORMITY[codes], DOMAINS[estimate.domain_level]
        return codes

    def _conformity(self, rows: Rows, estimate: Estimate, band: Floats, answers: Answers) -> Ints:
        measured = estimate.measured
        names = _LIMIT_NAMES[measured.name]
        if names[0] not in rows and names[1] not in rows:
            return np.zeros(len(rows), dtype=np.intp)  # all `NO_LIMITS`
        least, most = map(rows.get, names)
        codes = conformity.of_interval(band[1], band[2], least, most)
        undecided = estimate.domain_level == OUTSIDE  # even where its numbers have been asked for
        if self._is_starter:  # its level is a guess until a break has fixed it
            undecided |= ~rows.has_points()
        if estimate.is_suspect is not False:  # nothing passes on a break that may be a slip
            undecided |= estimate.is_suspect & (codes == WITHIN)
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


def _rounded(estimates: Mapping[str, Estimate], extrapolate: bool) -> dict[str, Floats]:
    """Each property's `in_unit`, rounded together, and withheld where it is outside."""
    table = np.concatenate([estimate.in_unit() for estimate in estimates.values()])
    for start in range(0, table.shape[1], _ROWS_ROUNDED_AT_ONCE):
        part = table[:, start : start + _ROWS_ROUNDED_AT_ONCE]
        part[:] = significant(part)
    numbers = {}
    for name, estimate in estimates.items():
        lines = len(BAND) + len(estimate.members)
        numbers[name], table = table[:lines], table[lines:]
        if not extrapolate and np.count_nonzero(estimate.domain_level):
            numbers[name][:, estimate.domain_level == OUTSIDE] = np.nan
    return numbers


def _unknown(measured: Property, rows: Rows, answers: Answers) -> Estimate:
    """For a property that has limits but no model, so that the limits are never passed over."""
    least, most = map(rows.get, _LIMIT_NAMES[measured.name])
    message = f"This model does not predict {measured.name}, so only a test can meet its limits."
    limited = ~(np.isnan(least) & np.isnan(most))
    answers.attach_where(limited, {"code": "property_not_modelled", "message": message})
    blank = np.full(len(rows), np.nan)
    return Estimate(measured, blank, blank, np.empty((0, len(rows))), np.full(len(rows), OUTSIDE))
