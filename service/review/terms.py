"""What a review is asked: the specification with any changes to it, the period and the day."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import Any, NamedTuple, Self

from service.concrete.catalogue import STRENGTH
from service.concrete.specification import Identity, Specification, SpecificationError
from service.core.errors import Problem
from service.review.answer.schema import SpecificationUsed
from service.review.batches import WHOLE_REGISTER, Period


class Terms(NamedTuple):
    """`identity` is that of a named specification, before any amendment."""

    specification: Specification = Specification()
    period: Period = WHOLE_REGISTER
    as_of: date | None = None
    identity: Identity | None = None
    amended: Sequence[str] = ()

    @classmethod
    def of(
        cls, base: Specification, changes: Mapping[str, Any], period: Period, as_of: date | None
    ) -> Self:
        """`changes` are a call's own options, as `Specification.amended` takes them."""
        if period.first and period.last and period.first > period.last:
            msg = "the period ends before it begins"
            raise SpecificationError(Problem(("cast_to",), msg, "out_of_order"))
        specification = base.amended(changes)
        if not base.name:
            return cls(specification, period, as_of)
        before = set(_clauses(base))
        amended = [clause for clause in _clauses(specification) if clause not in before]
        return cls(specification, period, as_of, base.identity, amended)

    def described(self) -> SpecificationUsed:
        heading = self.specification.heading
        return {
            **(self.identity or self.specification.identity),
            "amended": list(self.amended),
            "heading": heading.model_dump(exclude_none=True) if heading else {},
        }


def _clauses(specification: Specification) -> Iterator[str]:
    """Its age and its rule, as the options that would state them."""
    yield f"spec_age_days={specification.age_days or 0:g}"
    for name, rule in (specification.rules or {}).items():
        for clause, value in rule.model_dump(exclude_none=True).items():
            yield f"{name}.{clause}={value}".removeprefix(f"{STRENGTH.name}.").removesuffix(".0")
