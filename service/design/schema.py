"""What a design is asked with, and what it answers."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field
from typing_extensions import TypedDict

from service.concrete.catalogue import AGE, FACTORS, MASS_SUFFIX, PER_M3, STRENGTH, USUAL_SPEC_AGE
from service.concrete.request import OwnName, OwnValue
from service.concrete.results import PropertyResult, StrengthFields
from service.concrete.specification import Specification, SpecificationError
from service.core.answers import Note
from service.core.errors import FieldError
from service.core.limits import MAX_OWN_VARIABLES
from service.core.schema import Schema, Within, schema_of
from service.core.variable import Variable
from service.models.model import Provenance

MIXES, MAX_MIXES = 3, 10  # a choice, but few enough that each differs from the rest
# Twelve mixes can show four amounts and their six interactions; four more are a day's batching.
FIRST_TRIALS, NEXT_TRIALS, MAX_TRIALS = 12, 4, 200
MAX_TEST_AGES = 10

AMOUNT = Variable("amount_kg_m3", "An amount", "limit", 0, 2400, PER_M3)
PRICE = Variable("price", "The price of one kg, in any one currency", "input", 0, 1e9)

IngredientName = Annotated[str, Field(pattern=rf"^\w+{MASS_SUFFIX}$", max_length=80)]
Days = Annotated[float, Within(AGE)]
Count = Annotated[int, Field(ge=1, le=MAX_TRIALS)]
_FEW = Field(max_length=MAX_OWN_VARIABLES)


class Limit(Schema):
    """Either end may be left out. A `max` of 0 leaves the ingredient out."""

    min: Annotated[float, Within(AMOUNT)] | None = None
    max: Annotated[float, Within(AMOUNT)] | None = None


# The type checker cannot see into a schema that is made from the catalogue at run time.
class DesignRequest(schema_of("Factors", FACTORS)):  # type: ignore[misc]
    """A specification at an age. Factors are not chosen: give those that the model needs."""

    spec: Specification = Field(
        default_factory=Specification, description="It may be left out only when `trials` is given"
    )
    age_days: Days = Field(USUAL_SPEC_AGE, description="In place of the specification's")
    limits: Annotated[dict[IngredientName, Limit], _FEW] = Field(default_factory=dict)
    prices_per_kg: Annotated[dict[IngredientName, Annotated[float, Within(PRICE)]], _FEW] = Field(
        default_factory=dict, description="Without prices, less cement counts as cheaper"
    )
    other: Annotated[dict[OwnName, OwnValue], _FEW] | None = Field(
        None, description="A site's own factors"
    )
    count: Count | None = Field(
        None,
        description=f"How many mixes: {MIXES} by default and {MAX_MIXES} at most. The starter "
        "proposes none, and takes this as `trials`",
    )
    trials: Count | None = Field(
        None,
        description=f"How many trial mixes. By default the starter gives {FIRST_TRIALS}, and a "
        f"site's model {NEXT_TRIALS} if the design is not settled",
    )
    test_ages_days: Annotated[list[Days], Field(max_length=MAX_TEST_AGES)] | None = Field(
        None, description="When to test the trials, besides `age_days`; by default 7 and 28 days"
    )

    def under(self, named: Specification | None) -> Self:
        """With its own `spec` laid over a named one, and at that specification's age."""
        try:
            own = self.spec.model_dump(exclude_none=True)
            spec = (named or Specification()).amended(own)
        except SpecificationError as error:
            raise FieldError(*(p._replace(loc=("spec", *p.loc)) for p in error.problems)) from None
        stated = None if "age_days" in self.model_fields_set else spec.age_of(STRENGTH)
        return self.model_copy(update={"spec": spec, "age_days": stated or self.age_days})


class NamedLimit(TypedDict):
    """One end of the limits on a property or an ingredient."""

    name: str
    end: Literal["min", "max"]
    value: float


class Proposal(StrengthFields):
    """`mix`, with `age_days`, is a request for /compressive-strength that gives these numbers.

    `chance` is that of a batch passing one test of every limited property, and `chances` has each
    property's own. They are rounded down to 0.05, and are at most 0.95. `binding_limit` is the
    limit that the batch is likeliest to miss. The starter states none of the three.
    """

    mix_id: str
    mix: dict[str, Any]
    properties: dict[str, PropertyResult]
    chance: float | None
    chances: dict[str, float]
    binding_limit: NamedLimit | None
    cost_per_m3: float | None
    volume_m3: float


class Relaxation(TypedDict):
    """With these limits moved to these values, some mix has this chance."""

    limits: list[NamedLimit]
    chance: float


class Design(TypedDict):
    """`mixes` is empty unless a site's model finds one that is likelier to pass than to fail.

    `trade_off` has the cheapest mix at each chance, from the best down. `relax` has alternatives,
    the best first, where there is no mix.
    """

    mixes: list[Proposal]
    trial_mixes: list[Proposal]
    trade_off: list[Proposal]
    relax: list[Relaxation]
    age_days: float
    test_ages_days: list[float]
    confidence: float
    notes: list[Note]
    model: Provenance
