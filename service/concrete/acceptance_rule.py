"""The clauses by which a specification holds one property's results to its limits.

There are no presets. Specifications differ, and a wrong one would pass a wall that should fail.
"""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import Field

from service.concrete.catalogue import AGE, Property
from service.core.errors import Problem
from service.core.schema import Schema, Within

_LARGEST_COUNT = 100  # of sets or specimens; specifications average from 3 to about 35 sets
# These say which results are sound, and nothing of how they are held to the limits.
_OF_SAMPLING = {
    "age_days", "age_tolerance_days", "max_range_pct", "min_specimens", "sets_per_location",
}  # fmt: skip
_IN_OWN_UNIT = ("specimen_min", "specimen_max", "moving_average_min", "moving_average_max")


def _clause(title: str, description: str, ge: int = 0, le: int | None = None) -> Any:
    return Field(default=None, title=title, description=description, ge=ge, le=le)


class AcceptanceRule(Schema):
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
        le=_LARGEST_COUNT,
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
    age_tolerance_days: float | None = _clause(
        "Days that a test may be early or late",
        "Without it, strength's tolerance applies, or else 10% of the age.",
        le=365,
    )
    max_range_pct: float | None = _clause(
        "Greatest range within a set, % of its mean",
        "A set whose specimens differ by more is left open.",
        ge=1,
    )
    min_specimens: int | None = _clause(
        "Fewest specimens in a set",
        "Void ones count. Without it, 2 where most sets have two or more, and otherwise 1.",
        ge=1,
        le=_LARGEST_COUNT,
    )
    sets_per_location: int | None = _clause(
        "Sets for each location",
        "Without it, one of strength and none of any other property.",
        le=_LARGEST_COUNT,
    )

    @property
    def is_stated(self) -> bool:
        """Whether it says how results are held to the limits."""
        return any(value is not None for name, value in self if name not in _OF_SAMPLING)

    @property
    def has_own_limits(self) -> bool:
        """Whether some clause binds even where the specification has no limits."""
        return any(getattr(self, name) is not None for name in _IN_OWN_UNIT)

    def problems(self, measured: Property) -> Iterator[Problem]:
        """The clauses that cannot be meant, whatever the limits are."""
        for name in _IN_OWN_UNIT:
            value = getattr(self, name)
            if value is None:
                continue
            most = getattr(self, name.replace("_min", "_max"))
            if value > measured.high:
                yield Problem((name,), measured.advice, "out_of_range")
            elif most is not None and value > most:
                yield Problem((name,), "must not be above its maximum", "out_of_order")
            elif name.startswith("moving") and not self.moving_average_sets:
                yield Problem((name,), "needs the number of sets to average", "needs_sets")
        if 0 < (self.required_share_pct or 0) <= 1:
            msg = "is a percentage: give 90, not 0.9"
            yield Problem(("required_share_pct",), msg, "not_a_percentage")
        for name in ("age_days", "age_tolerance_days"):
            if not measured.ages and getattr(self, name) is not None:
                yield Problem((name,), "a test of the fresh mix has no age", "has_no_age")

    def problems_with_limits(self, has_min: bool, has_max: bool) -> Iterator[Problem]:
        """A clause with no limit to act on, or a limit with no clause, would pass everything."""
        has_own_average = (self.moving_average_min, self.moving_average_max) != (None, None)
        needing_limits = {
            "limits_apply_to": self.limits_apply_to,
            "required_share_pct": self.required_share_pct,
            "moving_average_sets": self.moving_average_sets and not has_own_average,
        }
        for name, is_given in needing_limits.items():
            if is_given and not (has_min or has_max):
                yield Problem((name,), "needs a limit: give a minimum or a maximum", "needs_limit")
        if self.specimen_min_pct and not has_min:
            yield Problem(("specimen_min_pct",), "needs a minimum", "needs_limit")
        if self.required_share_pct == 0 and not self.moving_average_sets:
            for is_unchecked, limit, clause in (
                (has_min and not (self.specimen_min or self.specimen_min_pct), "minimum", "floor"),
                (has_max and self.specimen_max is None, "maximum", "ceiling"),
            ):
                if is_unchecked:
                    msg = (
                        f"with a share of 0, nothing holds the results to the {limit}; add a "
                        f"{clause} or a moving average"
                    )
                    yield Problem(("required_share_pct",), msg, "limit_unchecked")
