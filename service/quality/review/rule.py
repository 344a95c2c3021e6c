"""The terms of a review: the user's acceptance rules, the spec's age and the period.

There are no presets. Specifications differ, and a wrong one would pass a wall that should fail.
"""

from collections.abc import Sequence
from datetime import date
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import Field, ValidationError, model_validator
from pydantic_core import PydanticCustomError

from service.concrete.catalogue import AGE, PROPERTY, STRENGTH, Property
from service.core.errors import FieldError, InputError, problems_of
from service.core.schema import Schema, Within

# Made from the catalogue at run time, which the type checker cannot follow.
PropertyName: TypeAlias = Literal[tuple(PROPERTY)]  # type: ignore[valid-type]
_LONGEST_AVERAGE = 100  # sets; specifications use from 3 to about 35


def _clause(title: str, description: str, ge: int = 0, le: int | None = None) -> Any:
    return Field(default=None, title=title, description=description, ge=ge, le=le)


def _require(holds: bool, message: str) -> None:
    if not holds:
        raise PydanticCustomError("unusable", "{message}", {"message": message})


def _in_order(low: Any, high: Any) -> bool:
    return low is None or high is None or low <= high


class ReviewRule(Schema):
    """How one property's results are held to its limits. Values are in the property's unit."""

    limits_apply_to: Literal["sets", "specimens"] | None = Field(
        default=None,
        title="The limits apply to",
        description="The mean of each set, or every single specimen.",
    )
    specimen_min: float | None = _clause("Floor for one specimen", "No specimen may be below this.")
    specimen_min_pct: float | None = _clause(
        "Floor for one specimen, % of the minimum",
        "No specimen may be below this percentage of the spec's minimum.",
        ge=1,  # so that 0.75 is not taken for 75%
        le=100,
    )
    specimen_max: float | None = _clause(
        "Ceiling for one specimen", "No specimen may be above this."
    )
    moving_average_sets: int | None = _clause(
        "Sets in the moving average",
        "The average of every run of this many consecutive sets must be within the limits.",
        ge=2,
        le=_LONGEST_AVERAGE,
    )
    moving_average_min: float | None = _clause(
        "Least moving average", "In place of the spec's minimum, for the moving average."
    )
    moving_average_max: float | None = _clause(
        "Greatest moving average", "In place of the spec's maximum, for the moving average."
    )
    required_share_pct: float | None = _clause(
        "Required share within the limits, %", "Without it, all must be within.", le=100
    )
    age_days: Annotated[float, Within(AGE)] | None = Field(
        default=None, title="Age that the limits are for", description="In place of the spec's age."
    )

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        average = self.moving_average_min, self.moving_average_max
        _require(
            self.moving_average_sets is not None or average == (None, None),
            "a limit on the moving average needs moving_average_sets",
        )
        _require(
            _in_order(*average) and _in_order(self.specimen_min, self.specimen_max),
            "a minimum must not be above its maximum",
        )
        _require(
            not 0 < (self.required_share_pct or 0) <= 1,
            "required_share_pct is a percentage: give 90, not 0.9",
        )
        return self

    @property
    def is_stated(self) -> bool:
        return bool(self.model_dump(exclude_none=True, exclude={"age_days"}))

    @property
    def own_limits(self) -> list[float]:
        """Those of its clauses that bind whether or not the spec has limits."""
        ends = self.specimen_min, self.specimen_max, self.moving_average_min
        return [end for end in (*ends, self.moving_average_max) if end is not None]

    def refuse_if_unusable(self, measured: Property, has_min: bool, has_max: bool) -> None:
        """A clause with no limit to act on, or a limit with no clause, would pass everything."""
        name, least, most = measured.name, measured.column("spec_min"), measured.column("spec_max")
        own_average = (self.moving_average_min, self.moving_average_max) != (None, None)
        needs_limits = (
            self.limits_apply_to
            or self.required_share_pct
            or (self.moving_average_sets and not own_average)
        )
        if needs_limits and not (has_min or has_max):
            raise InputError(f"the rule for {name} needs a limit: give {least} or {most}")
        if self.specimen_min_pct and not has_min:
            raise InputError(f"specimen_min_pct for {name} needs {least}")
        if any(limit > measured.high for limit in self.own_limits):
            raise InputError(f"a limit in the rule for {name} {measured.advice}")
        if self.required_share_pct == 0 and not self.moving_average_sets:
            for is_unchecked, limit, clause in (
                (has_min and not (self.specimen_min or self.specimen_min_pct), least, "floor"),
                (has_max and self.specimen_max is None, most, "ceiling"),
            ):
                if is_unchecked:
                    raise InputError(
                        f"with required_share_pct=0, nothing holds the results to {limit}; add a "
                        f"{clause} or a moving average to the rule"
                    )

    def sentences(self, measured: Property) -> list[str]:
        """The rule in words, as a report states it."""
        if not self.is_stated:
            return [
                "No rule was stated. A set fails if its mean is beyond the limits, and the "
                "results are accepted only if every specimen is within them too."
            ]
        share = self.required_share_pct
        what = "specimens" if self.limits_apply_to == "specimens" else "set means"
        how_many = "All" if share is None else f"At least {share:g}% of"
        said = [] if share == 0 else [f"{how_many} {what} must be within the limits."]
        for value, bound in (
            (self.specimen_min, "below {value:g} {unit}"),
            (self.specimen_min_pct, "below {value:g}% of the minimum"),
            (self.specimen_max, "above {value:g} {unit}"),
        ):
            if value is not None:
                said.append(f"No specimen may be {bound.format(value=value, unit=measured.unit)}.")
        if count := self.moving_average_sets:
            bounds = " and ".join(
                f"{side} {own:g} {measured.unit}"
                for side, own in (
                    ("at least", self.moving_average_min),
                    ("at most", self.moving_average_max),
                )
                if own is not None
            )
            if None in (self.moving_average_min, self.moving_average_max):
                bounds += ", and otherwise within the limits" if bounds else "within the limits"
            said.append(f"The average of every {count} consecutive sets must be {bounds}.")
        return said


class Terms(Schema):
    spec_age_days: Annotated[float, Within(AGE)] | None = None
    rules: dict[PropertyName, ReviewRule] | None = None
    cast_from: date | None = Field(
        default=None, description="The first casting date of the period."
    )
    cast_to: date | None = Field(default=None, description="The last casting date of the period.")

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        _require(_in_order(self.cast_from, self.cast_to), "the period ends before it begins")
        for name, rule in (self.rules or {}).items():
            is_usable = PROPERTY[name].ages or rule.age_days is None
            _require(is_usable, f"{name} is a test of the fresh mix, which has no age_days")
        return self

    def rule(self, measured: Property) -> ReviewRule:
        return (self.rules or {}).get(measured.name) or ReviewRule()


NO_TERMS = Terms()


def terms_of(clauses: Sequence[str], **others: Any) -> Terms:
    """From a command's or a query's options. A clause is written [PROPERTY.]CLAUSE=VALUE."""
    rules: dict[str, dict[str, str]] = {}
    for text in clauses:
        target, _, value = text.partition("=")
        name, _, clause = target.strip().rpartition(".")
        name = name or STRENGTH.name
        if name not in PROPERTY or clause not in ReviewRule.model_fields or not value.strip():
            raise InputError(
                "write a rule as CLAUSE=VALUE for strength, or as PROPERTY.CLAUSE=VALUE. The "
                f"clauses: {', '.join(ReviewRule.model_fields)}. "
                f"The properties: {', '.join(PROPERTY)}"
            )
        if clause in rules.get(name, ()):
            raise InputError(f"the rule gives {clause} twice for {name}; keep one")
        rules.setdefault(name, {})[clause] = value.strip()
    try:
        return Terms.model_validate({"rules": rules, **others}, strict=False)
    except ValidationError as error:
        raise FieldError(*problems_of(error)) from None
