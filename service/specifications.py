"""The specifications that a site has saved in its store."""

from service.concrete.catalogue import PROPERTIES
from service.concrete.specification import Specification, SpecificationError, in_rule
from service.core.errors import InputError, ModelError, Problem, UnknownModelError
from service.models.documents import NAME, NAME_ADVICE, Documents
from service.models.store import Store

_FOLDER = "specs"


class UnknownSpecificationError(UnknownModelError):
    """No saved specification has this name or hash."""


def names(store: Store) -> list[str]:
    """The latest to be saved comes first."""
    return Documents(store, _FOLDER).names()


def load(store: Store, name: str) -> Specification:
    """By its name, or any earlier version by at least twelve digits of its hash."""
    document = Documents(store, _FOLDER).get(name)
    if document is None:
        raise UnknownSpecificationError("no saved specification has that name or hash")
    try:
        return Specification.parse(document)
    except InputError as error:
        raise ModelError(f"the saved specification {name} cannot be read: {error}") from None


def save(store: Store, name: str, specification: Specification) -> Specification:
    """Keep it under this name."""
    named = whole(name, specification)
    Documents(store, _FOLDER).put(name, named.document())
    return named


def whole(name: str, specification: Specification) -> Specification:
    """As it would be saved. It must stand alone, so its rule needs its own limits."""
    named = specification.amended({"name": name})
    limits = named.limit_names()
    problems = []
    for measured in PROPERTIES:
        has_ends = (measured.column(end) in limits for end in ("spec_min", "spec_max"))
        problems += in_rule(measured, named.rule(measured).problems_with_limits(*has_ends))
    if not (problems or limits or named.rules or named.heading or named.age_days):
        problems.append(Problem((), "give some limits or a rule to save", "missing"))
    if not NAME.fullmatch(name):
        problems.append(Problem(("name",), NAME_ADVICE, "bad_name"))
    if problems:
        raise SpecificationError(*problems)
    return named


def sent(document: bytes | str, name: str) -> Specification:
    """One that was not saved, such as a file's. It takes `name` unless it has its own."""
    specification = Specification.parse(document)
    return specification.amended({"name": specification.name or name})
