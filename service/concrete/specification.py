"""The one specification that predict, design and review all use, and a site saves by name."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from hashlib import sha256
from typing import Annotated, Any, Literal, NamedTuple, Self, TypeAlias

from pydantic import Field, ValidationError
from typing_extensions import TypedDict

from service.concrete.acceptance_rule import AcceptanceRule
from service.concrete.catalogue import AGE, PROPERTIES, PROPERTY, SPEC_AGE, STRENGTH, Property
from service.core.errors import FieldError, Problem, problems_of
from service.core.schema import Schema, Text, Within

# Made from the catalogue at run time, which the type checker cannot follow.
PropertyName: TypeAlias = Literal[tuple(PROPERTY)]  # type: ignore[valid-type]
FurtherProperty: TypeAlias = Literal[tuple(PROPERTY)[1:]]  # type: ignore[valid-type]
Rules: TypeAlias = dict[PropertyName, AcceptanceRule]

MAX_MIXES = 200  # that have limits of their own
_NO_RULE = AcceptanceRule()
ENDS: tuple[Literal["min", "max"], ...] = ("min", "max")


class SpecificationError(FieldError):
    """Faults that are located by their fields in a specification."""


class Window(NamedTuple):
    """The limits on one property. None is no limit."""

    least: float | None = None
    most: float | None = None

    @property
    def is_given(self) -> bool:
        return self.least is not None or self.most is not None

    def over(self, general: "Window") -> "Window":
        """These limits, with the general one at any end that they leave out and leave room for."""
        least = general.least if self.least is None else self.least
        most = general.most if self.most is None else self.most
        return Window(least, most) if least is None or most is None or least < most else self

    def is_laxer_than(self, other: "Window") -> bool:
        lower = other.least is not None and (self.least or 0) < other.least
        return lower or (other.most is not None and (self.most is None or self.most > other.most))


class Limits(Schema):
    """In the property's own unit. Either end may be left out."""

    min: float | None = None
    max: float | None = None


class Spec(Schema):
    """The specified strength window, and limits on other properties. Any may be left out."""

    min_mpa: Annotated[float, Within(STRENGTH.limit("min"))] | None = None
    max_mpa: Annotated[float, Within(STRENGTH.limit("max"))] | None = None
    limits: dict[FurtherProperty, Limits] | None = None

    def window(self, measured: Property) -> Window:
        if measured is STRENGTH:
            return Window(self.min_mpa, self.max_mpa)
        limits = (self.limits or {}).get(measured.name)
        return Window(limits.min, limits.max) if limits else Window()

    def columns(self) -> dict[str, float]:
        """The limits that are given, under the names that a table has for them."""
        ends = {"spec_min_mpa": self.min_mpa, "spec_max_mpa": self.max_mpa}
        for name, limits in (self.limits or {}).items():
            ends[PROPERTY[name].column("spec_min")] = limits.min
            ends[PROPERTY[name].column("spec_max")] = limits.max
        return {name: value for name, value in ends.items() if value is not None}

    def limit_problems(self, *within: str) -> Iterator[Problem]:
        for measured in PROPERTIES:
            least, most = window = self.window(measured)
            for end, value in zip(ENDS, window, strict=True):
                if value is not None and not 0 <= value <= measured.high:
                    loc = (*within, *_path(measured, end))
                    yield Problem(loc, measured.limit("min").advice, "out_of_range")
            if least is not None and most is not None and least >= most:
                loc = (*within, *_path(measured, "min"))
                yield Problem(loc, "the minimum must be below the maximum", "out_of_order")


def _path(measured: Property, end: str) -> tuple[str, ...]:
    return (f"{end}_mpa",) if measured is STRENGTH else ("limits", measured.name, end)


class Heading(Schema):
    """What a report is headed with."""

    project: Text | None = None
    client: Text | None = None
    contractor: Text | None = None
    report_number: Text | None = None


class Identity(TypedDict):
    """Which specification was used. A saved one can be fetched again by its `sha256`."""

    name: str | None
    sha256: str


class Specification(Spec):
    """The limits, their age, the rule, any limits for one mix alone, and the report's heading."""

    version: Literal[1] = Field(default=1, description="Of this document's format")
    name: Text | None = None
    age_days: Annotated[float, Within(AGE)] | None = Field(
        default=None, description="The age that the limits are for"
    )
    rules: Rules | None = None
    mixes: Annotated[dict[Text, Spec], Field(max_length=MAX_MIXES)] | None = Field(
        default=None, description="By `mix_id`: limits that replace the general ones for that mix"
    )
    heading: Heading | None = None

    @classmethod
    def parse(cls, document: bytes | str) -> Self:
        try:
            return cls.model_validate_json(document).checked()
        except ValidationError as error:
            raise SpecificationError(*problems_of(error)) from None

    def checked(self) -> Self:
        if problems := list(self._problems()):
            raise SpecificationError(*problems)
        return self

    def _problems(self) -> Iterator[Problem]:
        yield from self.limit_problems()
        seen = set()
        for mix_id, own in (self.mixes or {}).items():
            yield from own.limit_problems("mixes", mix_id)
            if name_key(mix_id) in seen or not name_key(mix_id):
                yield Problem(("mixes", mix_id), "give each mix once, by its name", "repeated")
            seen.add(name_key(mix_id))
        for name, rule in (self.rules or {}).items():
            yield from in_rule(PROPERTY[name], rule.problems(PROPERTY[name]))

    def document(self) -> bytes:
        """As it is stored and hashed."""
        return self.model_dump_json(exclude_none=True, indent=2).encode() + b"\n"

    @property
    def identity(self) -> Identity:
        return {"name": self.name, "sha256": sha256(self.document()).hexdigest()}

    def rule(self, measured: Property) -> AcceptanceRule:
        return (self.rules or {}).get(measured.name) or _NO_RULE

    def age_of(self, measured: Property) -> float | None:
        """The age that a property's limits are for, if that is stated."""
        return (self.rule(measured).age_days or self.age_days) if measured.ages else None

    def age_tolerance(self, measured: Property) -> float | None:
        own = self.rule(measured).age_tolerance_days
        return self.rule(STRENGTH).age_tolerance_days if own is None else own

    def window_of_mix(self, measured: Property, mix_id: str) -> Window:
        general, key = self.window(measured), name_key(mix_id)
        own = (spec for name, spec in (self.mixes or {}).items() if name_key(name) == key)
        return next((spec.window(measured).over(general) for spec in own), general)

    def limit_names(self) -> set[str]:
        """The columns of every limit that it has, for any mix."""
        return {name for spec in (self, *(self.mixes or {}).values()) for name in spec.columns()}

    def amended(self, changes: Mapping[str, Any]) -> "Specification":
        """With some fields changed. `changes` is a part of a document; its numbers may be text."""
        document = _merged(self.model_dump(exclude_none=True), changes)
        try:
            return Specification.model_validate(document, strict=False).checked()
        except ValidationError as error:
            raise SpecificationError(*problems_of(error)) from None


def name_key(name: str) -> str:
    """What identifies the name of a mix, a batch or a location: not its capitals or spacing."""
    return "".join(name.casefold().split())


def in_rule(measured: Property, problems: Iterable[Problem]) -> list[Problem]:
    return [problem._replace(loc=("rules", measured.name, *problem.loc)) for problem in problems]


def _merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for name, value in changes.items():
        value = _merged(merged.get(name, {}), value) if isinstance(value, Mapping) else value
        if value not in (None, {}):
            merged[name] = value
    return merged


# The options of a command or a query, as changes for `Specification.amended`.

SETTINGS = {
    **{p.column(f"spec_{end}"): _path(p, end) for p in PROPERTIES for end in ENDS},
    SPEC_AGE.name: ("age_days",),
}


def of_settings(settings: Sequence[str]) -> dict[str, Any]:
    """From FIELD=VALUE, where each field is among `SETTINGS`."""
    changes: dict[str, Any] = {}
    for text in settings:
        name, _, value = map(str.strip, text.partition("="))
        if name not in SETTINGS:
            msg = f"write FIELD=VALUE, where FIELD is one of: {', '.join(SETTINGS)}"
            raise SpecificationError(Problem((), msg, "unknown_field"))
        _put(changes, SETTINGS[name], value)
    return changes


def of_clauses(clauses: Sequence[str]) -> dict[str, Any]:
    """From [PROPERTY.]CLAUSE=VALUE. A clause is for strength unless it names a property."""
    changes: dict[str, Any] = {}
    for text in clauses:
        target, _, value = map(str.strip, text.partition("="))
        name, _, clause = target.rpartition(".")
        name = name or STRENGTH.name
        if name not in PROPERTY or clause not in AcceptanceRule.model_fields or not value:
            msg = (
                "write a rule as CLAUSE=VALUE for strength, or as PROPERTY.CLAUSE=VALUE. The "
                f"clauses: {', '.join(AcceptanceRule.model_fields)}. "
                f"The properties: {', '.join(PROPERTY)}"
            )
            raise SpecificationError(Problem(("rules",), msg, "unknown_clause"))
        _put(changes, ("rules", name, clause), value)
    return changes


def _put(document: dict[str, Any], path: tuple[str, ...], value: str) -> None:
    for name in path[:-1]:
        document = document.setdefault(name, {})
    if document.setdefault(path[-1], value) != value:
        raise SpecificationError(Problem(path, "is given twice; keep one", "repeated"))
