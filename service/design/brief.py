"""A request, checked against the model and put into arrays.

Throughout the package a mix is a line of kg/m3, in the order of `Brief.ingredients`, and `mixes`
has one such line for each.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from service.concrete import catalogue, mix
from service.concrete.catalogue import AGE, CATALOGUE, FACTORS, PROPERTY
from service.concrete.predictor import predictor_of
from service.concrete.request import StrengthRequest, collect
from service.core.arrays import Floats, Mask
from service.core.errors import FieldError, Problem
from service.core.rows import Rows
from service.core.variable import Variable
from service.design.chance import Requirements
from service.design.schema import MAX_MIXES, DesignRequest
from service.models.model import Model

VOLUME_TOLERANCE = 0.005  # m3: room for rounding the amounts, and less than weighing errs by


class Brief:
    def __init__(self, model: Model, request: DesignRequest) -> None:
        self.model, self.predictor, self.request = model, predictor_of(model), request
        self.is_starter = model.card.basis == "starter"
        on_card = {variable.name: variable for variable in ingredients_of(model)}
        asked = {name: catalogue.variable(name) for name in request.limits if name not in on_card}
        self.ingredients = [*on_card.values(), *asked.values()]
        self.names = [*on_card, *asked]
        self.m3_per_kg = mix.m3_per_kg(self.ingredients)
        self.is_bulk = self.in_group("aggregate", "soil")  # what fills the room that paste leaves

        # The user's limits, within the amounts that can be real.
        limits = request.limits.items()
        self.given_min = self.line({name: limit.min for name, limit in limits}, np.nan)
        self.given_max = self.line({name: limit.max for name, limit in limits}, np.nan)
        self.least = np.fmax(self.given_min, [variable.low for variable in self.ingredients])
        self.most = np.fmin(self.given_max, [variable.high for variable in self.ingredients])
        self.limited = ~(np.isnan(self.given_min) & np.isnan(self.given_max))
        self.prices = self.line(request.prices_per_kg or {"cement_kg_m3": 1.0})

        self._given_factors = request.model_dump(
            include={"other", *(factor.name for factor in FACTORS)}, exclude_none=True
        )
        self.factors, factor_problems = self._factor_columns()
        if problems := [*self._spec_problems(), *self._limit_problems(), *factor_problems]:
            raise FieldError(*problems)
        self.specification = Requirements.of(request.spec, model.card)

    def line(self, values: Mapping[str, float | None], default: float = 0.0) -> Floats:
        """A value for each ingredient, from those that are named."""
        listed = (values.get(name) for name in self.names)
        return np.array([default if value is None else value for value in listed], dtype=float)

    def in_group(self, *groups: str) -> Mask:
        return np.array([variable.group in groups for variable in self.ingredients])

    def rows(self, mixes: Floats, limits: Mapping[str, float] | None = None) -> Rows:
        columns = dict(zip(self.names, mixes.T, strict=True)) | self.factors | dict(limits or {})
        return mix.rows_of(columns | {AGE.name: self.request.age_days}, len(mixes))

    def as_request(self, amounts: Floats) -> dict[str, Any]:
        """One mix and the factors, in the form that /compressive-strength takes."""
        named = dict(zip(self.names, amounts.tolist(), strict=True))
        own = {name: named.pop(name) for name in self.names if name not in CATALOGUE}
        fields = named | self._given_factors
        if other := own | fields.pop("other", {}):
            fields["other"] = other
        return fields

    def _factor_columns(self) -> tuple[dict[str, Any], list[Problem]]:
        """The factors, read and checked by the same code as those of a prediction."""
        rows = collect([StrengthRequest.model_construct(**self._given_factors)])
        rows.check_ranges()
        self.predictor.inputs.check(rows)
        problems = rows.problems.get(0, [])
        for name in self._given_factors.get("other", ()):
            if catalogue.variable(name).role == "ingredient":
                msg = "is an ingredient: to fix its amount, give it equal limits"
                problems.append(Problem(("other", name), msg, "unusable"))
        declared = rows.layout.variables.values()
        columns = {v.name: rows[v.name][0] for v in declared if v.role == "factor"}
        return columns | {name: texts[0] for name, texts in rows.levels.items()}, problems

    def _spec_problems(self) -> Iterator[Problem]:
        request, card = self.request, self.model.card
        ends = request.spec.columns()
        is_limited = any(value > 0 or "spec_max" in end for end, value in ends.items())
        if not (is_limited or request.trials):  # a minimum of zero limits nothing
            msg = "give min_mpa, max_mpa or both, or limits on another property"
            yield Problem(("spec",), msg, "missing")
        if self.is_starter:  # it proposes no mix, so it passes no limit over
            return
        for name in request.spec.limits or {}:
            limited = any(PROPERTY[name].column(end) in ends for end in ("spec_min", "spec_max"))
            if limited and name not in card.properties:
                label = PROPERTY[name].label.lower()
                msg = f"this model does not predict {label}; train on results that include it"
                yield Problem(("spec", "limits", name), msg, "property_not_modelled")
        if (request.count or 0) > MAX_MIXES:
            msg = f"must be at most {MAX_MIXES}; for trial mixes, give trials"
            yield Problem(("count",), msg, "less_than_equal")

    def _limit_problems(self) -> Iterator[Problem]:
        request = self.request
        on_card = [variable.name for variable in ingredients_of(self.model)]
        unknown = f"is not an ingredient of this model, which has {', '.join(on_card)}"
        # A misspelt name must not pass for a new ingredient, and so leave the real one unlimited.
        for at, (name, variable) in enumerate(zip(self.names, self.ingredients, strict=True)):
            is_new = name not in CATALOGUE and name not in on_card
            if is_new and not (self.is_starter or request.trials):
                yield Problem(("limits", name), f"{unknown}; ask for trials to test it", "unknown")
            elif is_new and not catalogue.OWN_NAME.fullmatch(name):
                yield Problem(("limits", name), "must begin with a letter or a digit", "unknown")
            elif self.least[at] > self.most[at]:
                is_reversed = self.given_min[at] > self.given_max[at]
                msg = "min must not be above max" if is_reversed else variable.advice
                yield Problem(("limits", name), msg, "out_of_order")
        for name in request.prices_per_kg:
            if name not in CATALOGUE and name not in self.names:
                yield Problem(("prices_per_kg", name), unknown, "unknown")
        smallest, largest = self.least @ self.m3_per_kg, self.most @ self.m3_per_kg
        if smallest - VOLUME_TOLERANCE > 1 or largest + VOLUME_TOLERANCE < 1:
            msg = "no mix within these limits fills one cubic metre; widen them"
            yield Problem(("limits",), msg, "mix_volume")


def ingredients_of(model: Model) -> list[Variable]:
    return [variable for variable in model.card.inputs if variable.role == "ingredient"]
