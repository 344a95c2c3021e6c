"""The words and units that laboratories put in a heading, besides the name of the field."""

import re
import unicodedata

from service.core.units import FACTORS, split_name


def tokens(text: str) -> list[str]:
    """A text's words and numbers, in lower case and without accents."""
    text = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", text)  # FlyAsh
    text = unicodedata.normalize("NFKD", text).casefold()
    text = re.sub("[\u0300-\u036f]", "", text)
    for sign, word in (("%", " pct "), ("μ", "u"), ("°", " deg"), ("#", " no "), ("ø", " dia ")):
        text = text.replace(sign, word)
    return [word for word in re.findall(r"[^\W\d_]+|\d+", text) if word != "per"]


def squash(text: str) -> str:
    """Letters and digits alone, so that `Cement (kg/m³)` and `cement_kg_m3` compare equal."""
    return "".join(tokens(text))


def with_carets(text: str) -> str:
    """A raised power of ten as it is typed, so that 10³ is 10^3 and not 103."""
    raised = re.sub("(?<=10)(?=[\u207b\u00b9\u00b2\u00b3\u2070\u2074-\u2079])", "^", text)
    return unicodedata.normalize("NFKC", raised).replace("\N{MINUS SIGN}", "-")


def snake_case(text: str) -> str:
    """A heading as the name of a site's own variable."""
    text = unicodedata.normalize("NFKC", text).lower()
    text = text.replace("%", " pct ").replace("μ", "u")
    return re.sub(r"[\W_]+", "_", text).strip("_")[:70]


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_FACTORS = {
    unit: {squash(stated): factor for stated, factor in factors.items()}
    for unit, factors in FACTORS.items()
}
# Amounts that become kg/m3 only with more knowledge: the volume of the load, or a density.
KG_IN_A_LOAD = {"kg": 1.0, "kgs": 1.0, "t": 1e3, "tonnes": 1e3, "lb": 0.45359237, "lbs": 0.45359237}
_LITRES = ("l", "lt", "ltr", "lit", "litre", "litres", "liter", "liters")
LITRES_IN_A_LOAD = frozenset(_LITRES)
LITRES_PER_M3 = frozenset(f"{litres}m3" for litres in _LITRES)
# Units that no field can be converted from.
OTHER_DOSES = _set("mlm3 tm3 ozyd3 galyd3 ozcwt ml100kg l100kg")
_OTHER_UNITS = _set(
    "g ml f degf k gal bags sacks month months year years yrs s sec gcm3 kgcm3 knm3 kgm2 m2kg cm2g "
    "ton tons psf tsf atm fraction coulombs m2"
)
UNITS = frozenset().union(
    *_FACTORS.values(), KG_IN_A_LOAD, LITRES_IN_A_LOAD, LITRES_PER_M3, OTHER_DOSES, _OTHER_UNITS
) - {""}


def factor_of(field: str, unit: str) -> float | None:
    """What converts a squashed unit to the field's own; None if nothing does."""
    return _FACTORS[split_name(field)[1]].get(unit)


def own_unit(field: str) -> str:
    """The unit in a field's name, squashed; empty for a pure number."""
    return squash(split_name(field)[1]).removeprefix("1")


# Words that change nothing.
WEIGHED = _set("weight wt mass")
AMOUNT = WEIGHED | _set("content contents dosage dose amount quantity qty")
PLAIN = AMOUNT | _set(
    "of the in at on by for value actual batched used dry ssd powder sieve mix mixture concrete "
    "yes no y n s"
)
# An amount that was meant, which gives way to one that was weighed.
INTENDED = _set("target design nominal theoretical")
TOTAL = _set("total incl including")
# Kinds of one ingredient. A number or a single letter also marks one.
KINDS = _set(
    "part component type cem ii iii iv opc portland ordinary class grade sodium calcium na natural "
    "crushed washed river pit manufactured fine medium coarse size mm um aggregate agg added tap "
    "extra batch from moisture ice chemical no"
)
SIZES = _set("mm um")
ROMAN = _set("i ii iii iv v vi")
# In brackets, most words only describe an ingredient. These make it another one, or not all of it.
ANOTHER = _set("recycled lightweight")
WET = _set("slurry suspension solution emulsion gel mud wet moist damp liquid excl excluding")
# A heading in kg/m3 that is no ingredient.
NO_INGREDIENT = re.compile(
    r"density|unit(weight|wt|mass)|^(fresh|wet|dry|bulk)?(weight|mass)$|total|^sum|factor|yield"
    r"|^(binder|cementitious(materials?)?|paste|mortar)s?(content)?$|co2|embodied|^(rho|\u03c1)"
    r"|voids|^air(?!entrain(er|ing)|.*(agent|admix)|cooled)"
    r"|varia(nce|tion)|deviation|diff(erence)?$|error|tolerance"  # of a batching plant's scales
)
# Words that show a heading to be about something else than the field that it mentions.
OTHER_QUANTITY = _set(
    "ratio binder type temperature temp density factor price cost supplier source brand name lot "
    "silo date time size length diameter aspect strength modulus absorption moisture humidity "
    "fineness blaine gravity sg grade class ph viscosity id code no number area rate gain loss "
    "cover equivalent air voids co carbon fm bleed bleeding elevation thickness diff difference "
    "cusum note notes remark remarks comment comments"
)
# Materials that the catalogue lacks. With no unit, such a column could be taken for a mere label.
MATERIALS = _set(
    "additive addition aea agg aggregate aggregates accelerator attapulgite clay dust entrainer "
    "fume gypsum kaolin kaolinite mud perlite polymer pozzolan pozzolana pumice retarder rubber "
    "silica silt slurry stone vma zeolite fa gbfs lp ls rha scm wr nano cem ppc psc src"
)

# In the heading of a test result.
OF_A_TEST = _set(
    "specimen specimens sample test tested result results measured unconfined uniaxial compressive "
    "compression comp crushing after age lab individual number nr ucs fc site fresh "
    "hardened curing period"
)
SHAPES = {
    "cube": "cube", "cubes": "cube", "cubic": "cube",
    "cylinder": "cylinder", "cylinders": "cylinder", "cylindrical": "cylinder", "cyl": "cylinder",
}  # fmt: skip
MEAN = _set("mean average avg av ave")
OF_A_SPECIMEN = MEAN.union(SHAPES, _set("specimen sample nominal measured mould mold"))
DEVIATION = _set("std stdev stddev sd dev deviation cov cv variation variance range error se")
LEAST = _set("min minimum least required specified")
MOST = _set("max maximum greatest")
OF_A_LIMIT = _set("spec specification limit allowed allowable")
NOT_AS_BATCHED = LEAST | MOST | OF_A_LIMIT  # as in "Max w/c"
# No measurement of the concrete's own strength: another quantity, or an estimate such as ours.
NO_RESULT = INTENDED | _set(
    "flexural flexure bending bond shear yield pull gel characteristic ratio gain class grade rate "
    "pressure predicted prediction estimated expected forecast lower upper conformity domain "
    "chance residual margin input ann svr gp moving pct relative normalised normalized "
    "running confining cohesion"
)
# Things that a site numbers or measures, and that are no part of a mix.
OF_THE_WORKS = _set(
    "panel pour truck trial run row index series group lab depth level chainage year"
)
OF_A_LABEL = _set("no nr num number id ref reference code name mark label designation")
