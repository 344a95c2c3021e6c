"""Every variable of a concrete mix that groutwall knows by name.

To add an ingredient, a factor or a property, add one declaration here. Requests, tables, training,
design, review and the page all follow from it. A site's own variables need no declaration.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Literal

from service.core.errors import TooLargeError
from service.core.labels import DATA_ORIGIN, LOCATION, REFERENCE, REMARKS
from service.core.limits import MAX_OWN_VARIABLES
from service.core.rows import Layout
from service.core.units import name_in_words
from service.core.variable import Variable

MASS_SUFFIX = "_kg_m3"
PER_M3 = "give kg for one cubic metre of the mix"
IN_MPA = "give MPa, not kPa or psi"
OWN_NAME = re.compile(r"[^\W_]\w{0,79}")  # of a site's own variable: letters, digits and _


@dataclass(frozen=True)
class Ingredient(Variable):
    """A mass, and what is believed of its effect on strength before any test."""

    # The k-value concept of EN 206: the kg of cement that one kg of it is worth as binder.
    k_value: float = 0.0
    # The slope of log strength on log(1 + its mass / the binder's), beyond what `k_value` gives.
    strength_slope: float = 0.0


@dataclass(frozen=True)
class Property(Variable):
    """Something measured on a mix, and how it is modelled."""

    suffix: str = ""  # ends its columns, as in predicted_mpa; the default is its name
    scale: Literal["log", "linear"] = "log"  # on which its errors are taken as normal
    ages: bool = True  # False for a test on the fresh mix
    # A property that is tested more often and that this one is correlated with. The slope is that
    # of this property on the donor, each on its own scale, as believed before any test.
    donor: str = ""
    donor_slope: float = 0.0
    donor_slope_sd: float = 1.0
    # How much it varies among the mixes of one programme, on its scale, where strength varies
    # by 1 on its own. The prior's deviations are multiplied by this.
    spread: float = 1.0
    test_sd: float = 0.04  # the scatter of one test, on its scale, as believed before any test
    # A column that states no unit is asked about if its values are all below this, since they
    # would suit another usual unit as well: cm for a slump, GPa for a modulus, cm/s.
    unit_needed_below: float = 0.0

    def column(self, prefix: str) -> str:
        """The name of a result or a limit: `predicted`, `lower`, `spec_min` and so on."""
        return f"{prefix}_{self.suffix or self.name}"

    def limit(self, end: Literal["min", "max"]) -> Variable:
        label = f"{'Least' if end == 'min' else 'Greatest'} {self.label.lower()} allowed"
        return Variable(self.column(f"spec_{end}"), label, "limit", 0, self.high, self.hint)


def _mass(
    stem: str,
    label: str,
    group: str,
    gravity: float | None,
    most: float,
    low: float = 0,
    **more: Any,
) -> Ingredient:
    return Ingredient(
        stem + MASS_SUFFIX, label, "ingredient", low, most, PER_M3,
        group=group, specific_gravity=gravity, **more,
    )  # fmt: skip


# The specific gravities are typical ones, good to a few percent: enough to catch a wrong unit or a
# lost column. The k-values are starting points near those of EN 206, and the data move them.
# fmt: off
INGREDIENTS = (
    _mass("cement", "Cement", "binder", 3.15, 1800, low=10, required=True, k_value=1,
          headings=("portland cement", "OPC", "CEM")),
    _mass("water", "Water, with that in any slurry", "water", 1.0, 1000, low=50, required=True,
          headings=("total water", "free water", "mixing water", "effective water", "eff water")),
    _mass("sand", "Sand", "aggregate", 2.65, 2400,
          headings=("fine aggregate", "fine aggr", "fine agg")),
    _mass("gravel", "Gravel", "aggregate", 2.65, 2400,
          headings=("coarse aggregate", "coarse aggr", "coarse agg", "CA", "crushed stone")),
    _mass("silty_clay", "Silty clay or soil, dry", "soil", 2.65, 2400, headings=("soil",)),
    _mass("bentonite", "Bentonite, dry", "clay", 2.5, 800, headings=("bent",)),
    # The slope gives the two mean strengths of Ghanizadeh et al.: see training/strength/law.py.
    _mass("sepiolite", "Sepiolite, dry", "clay", 2.5, 800, strength_slope=-1.37),
    _mass("fly_ash", "Fly ash", "binder", 2.3, 1500, k_value=0.4, headings=("PFA", "ash")),
    _mass("slag", "Ground blast-furnace slag", "binder", 2.9, 1500, k_value=0.6,
          headings=("blast furnace slag", "slag cement", "GGBS", "GGBFS", "BFS",
                    "ground granulated blast furnace slag")),
    _mass("admixture", "Chemical admixture", "admixture", 1.1, 250,
          headings=("superplasticizer", "superplasticiser", "plasticizer", "plasticiser", "SP",
                    "HRWR", "HRWRA", "water reducer", "superplastic", "admix")),
    _mass("silica_fume", "Silica fume", "binder", 2.2, 800, k_value=1.5,
          headings=("microsilica", "SF")),
    _mass("metakaolin", "Metakaolin", "binder", 2.5, 800, k_value=1, headings=("MK",)),
    _mass("lime", "Hydrated lime", "binder", 2.3, 800, k_value=0.2, headings=("hydrated lime",)),
    _mass("limestone", "Limestone powder", "filler", 2.7, 1500,
          headings=("limestone filler", "limestone flour")),
    _mass("filler", "Other filler", "filler", 2.65, 1500,
          headings=("quartz powder", "quartz flour", "rock flour", "stone dust")),
    _mass("recycled_sand", "Recycled sand", "aggregate", 2.4, 2400,
          headings=("recycled fine aggregate", "RFA")),
    _mass("recycled_gravel", "Recycled gravel", "aggregate", 2.4, 2400,
          headings=("recycled coarse aggregate", "recycled aggregate", "RCA")),
    # That of steel: lighter fibres are dosed in a few kg, whose volume does not matter.
    _mass("fibre", "Fibres", "fibre", 7.85, 800, headings=("fiber", "steel fibre", "steel fiber")),
)

FACTORS = (
    Variable("specimen", "Specimen shape and size", "factor", levels=(),
             headings=("specimen type", "specimen shape", "sample type")),
    Variable("cement_type", "Cement type", "factor", levels=(),
             headings=("type of cement", "cement class", "cement grade")),
    Variable("cement_source", "Cement source", "factor", levels=(),
             headings=("source of cement", "cement supplier", "cement works", "cement brand",
                       "cement manufacturer")),
    Variable("curing_temperature_c", "Curing temperature", "factor", -20, 300, "give Celsius",
             headings=("curing temp", "cure temperature")),
)

AGE = Variable("age_days", "Age at test", "input", 0.25, 36500, "give days", required=True,
               headings=("curing time", "curing age", "curing period", "test age",
                         "age at testing", "testing age", "curing days", "days cured",
                         "days of curing", "specimen age", "concrete age"))

# A specimen that never set has a strength of zero, which is a result too.
STRENGTH = Property("strength_mpa", "Compressive strength", "result", 0, 400, IN_MPA, suffix="mpa",
                    headings=("concrete compressive strength", "UCS", "fc", "fcu", "fcm", "qu",
                              "CS", "compressive", "compression", "comp str", "compressive str",
                              "\N{GREEK SMALL LETTER SIGMA}c"))

# A donor stands before the properties that borrow from it. The slopes on strength follow the usual
# power laws: modulus as its square root (ACI 318), tensile strength as its 2/3 power (EN 1992-1-1).
# That permeability falls as strength rises is all that Alos Shepherd et al. (2020) give us, so it
# starts from the plainest such law, inverse proportion.
PROPERTIES = (
    STRENGTH,
    Property("slump_mm", "Slump", "result", 0, 300, "give mm", scale="linear", ages=False,
             spread=500, test_sd=10, unit_needed_below=30),
    Property("flow_mm", "Flow", "result", 0, 1200, "give mm", scale="linear", ages=False,
             spread=800, test_sd=15, unit_needed_below=100,
             headings=("slump flow", "flow spread", "spread")),
    Property("modulus_mpa", "Elastic modulus", "result", 1, 100_000, "give MPa, not GPa or kPa",
             donor=STRENGTH.name, donor_slope=0.5, donor_slope_sd=0.3, spread=0.5, test_sd=0.06,
             unit_needed_below=100,
             headings=("modulus of elasticity", "young's modulus", "deformation modulus",
                       "secant modulus", "E modulus", "elastic mod")),
    Property("permeability_m_s", "Permeability", "result", 1e-15, 1e-3, "give m/s",
             donor=STRENGTH.name, donor_slope=-1, donor_slope_sd=0.7, spread=2.5, test_sd=0.2,
             unit_needed_below=1,
             headings=("hydraulic conductivity", "coefficient of permeability", "hyd cond")),
    Property("tensile_mpa", "Tensile strength", "result", 0.001, 80, IN_MPA,
             donor=STRENGTH.name, donor_slope=0.67, donor_slope_sd=0.3, spread=0.7,
             headings=("splitting tensile strength", "split tensile strength",
                       "splitting strength", "splitting tensile", "split tensile", "fctm")),
    Property("failure_strain_pct", "Strain at failure", "result", 0.01, 50, "give a percentage",
             donor=STRENGTH.name, donor_slope=0, donor_slope_sd=0.5, spread=0.7,
             headings=("peak strain", "strain at peak", "\N{GREEK SMALL LETTER EPSILON}f")),
)
# fmt: on

# A break is a strength already measured on the same batch. Its logarithm is taken, so 1 kPa, which
# no press resolves, stands in for zero.
BREAK_AGE = replace(AGE, name="break_age_days", label="Age of a break", required=False, headings=())
BREAK_STRENGTH = Variable(
    "break_strength_mpa", "Strength of a break", "input", 0.001, STRENGTH.high, IN_MPA,
    headings=("break result",),
)  # fmt: skip
USUAL_SPEC_AGE = 28.0  # days: the age that a specification is for, unless it says otherwise
SPEC_AGE = replace(BREAK_AGE, name="spec_age_days", label="Age that the spec is for", role="limit")
MIX_ID = Variable(
    "mix_id", "Mix", "label", levels=(), headings=("mixture", "mix design", "recipe", "trial mix")
)
# The names of a batch, the more definite first: one set may hold several samples.
BATCH = replace(
    REFERENCE,
    headings=("ref", "batch", "batch ticket", "ticket", "delivery ticket", "delivery note",
              "docket", "set", "cube set", "cylinder set", "sample"),
)  # fmt: skip
CAST_DATE = Variable("cast_date", "Date cast", "label", levels=())  # in rows, as ISO 8601
SPECIMEN_ID = Variable("specimen_id", "Specimen's own number", "label", levels=())
VOID = Variable("void", "Void", "label", levels=())
# Wide enough for any published factor for a specimen's shape, but not for a percentage.
CORRECTION = Variable(
    "correction", "Correction for the specimen's shape", "input", 0.5, 1.5,
    "give a factor, such as 0.96",
)  # fmt: skip
LIMITS = tuple(measured.limit(end) for measured in PROPERTIES for end in ("min", "max"))

PROPERTY = {measured.name: measured for measured in PROPERTIES}
CATALOGUE: dict[str, Variable] = {
    variable.name: variable
    for variable in (
        *INGREDIENTS, *FACTORS, AGE, BREAK_AGE, BREAK_STRENGTH, *PROPERTIES, *LIMITS, SPEC_AGE,
        CORRECTION, MIX_ID, BATCH, LOCATION, CAST_DATE, SPECIMEN_ID, VOID, REMARKS, DATA_ORIGIN,
    )
}  # fmt: skip
REQUIRED = tuple(name for name, declared in CATALOGUE.items() if declared.required)


def variable(name: str) -> Variable:
    """The catalogue's declaration, or one for a site's own ingredient or numeric factor."""
    if name in CATALOGUE:
        return CATALOGUE[name]
    label = name_in_words(name).capitalize()
    if name.endswith(MASS_SUFFIX):
        return _mass(name.removesuffix(MASS_SUFFIX), label, "", None, 2400)
    return Variable(name, label, "factor")


def k_value(name: str) -> float:
    """The kg of cement that one kg of this counts as (EN 206); zero unless it is a known binder."""
    declared = variable(name)
    return declared.k_value if isinstance(declared, Ingredient) else 0


def layout(names: Iterable[str]) -> Layout:
    """For rows with these numeric variables and the required ones, in the catalogue's order."""
    return _layout(frozenset(names))


@lru_cache(maxsize=256)
def _layout(names: frozenset[str]) -> Layout:
    own = sorted(names - CATALOGUE.keys())
    if len(own) > MAX_OWN_VARIABLES:
        raise TooLargeError(f"give at most {MAX_OWN_VARIABLES} ingredients and factors of your own")
    known = [name for name in CATALOGUE if name in names or name in REQUIRED]
    return Layout(map(variable, (*known, *own)))
