"""The columns of a laboratory's register from which a model's variables are worked out."""

from service.core.variable import Variable


def _column(name: str, label: str, low: float, high: float, hint: str, *headings: str) -> Variable:
    return Variable(name, label, "input", low, high, hint, headings)


# fmt: off
CAST_DATE = Variable(
    "cast_date", "Date cast", "label", levels=(),
    headings=("casting date", "date of casting", "cast on", "cast", "pour date", "date poured",
              "date of pour", "poured", "date placed", "placement date", "date made",
              "date sampled", "sampling date", "sample date", "date of sampling", "batch date",
              "date moulded", "date molded", "production date", "concreting date"),
)
TEST_DATE = Variable(
    "test_date", "Date tested", "label", levels=(),
    headings=("testing date", "date of test", "date of testing", "tested on", "tested",
              "date crushed", "crushing date", "crush date", "break date", "date broken"),
)
# The age at which a row's result was measured, where the row asks about another age.
RESULT_AGE = _column("result_age_days", "Age of the result", 0.25, 36500, "give days")

LOAD = Variable(
    "load_kn", "Failure load", "result", 0, 20_000, "give kN",
    headings=("max load", "maximum load", "peak load", "ultimate load", "crushing load",
              "breaking load", "load at failure", "force", "max force", "failure force"),
)
SIDE = _column("side_mm", "Cube side", 20, 500, "give mm", "cube size", "cube edge", "side length",
               "edge", "width", "breadth")
DIAMETER = _column("diameter_mm", "Cylinder diameter", 20, 500, "give mm", "dia", "diam",
                   "specimen diameter", "core diameter")
SIZE = _column("specimen_size_mm", "Side or diameter", 20, 500, "give mm", "size")
LENGTH = _column("specimen_length_mm", "Specimen length", 20, 1000, "give mm", "length")
HEIGHT = _column("specimen_height_mm", "Specimen height", 20, 1000, "give mm", "height", "ht")
AREA = _column("area_mm2", "Loaded area", 300, 250_000, "give mm2", "cross section",
               "cross sectional area", "section area")

VOLUME = _column("volume_m3", "Volume of the load", 0.0001, 50, "give m3", "load volume",
                 "batch volume", "truck volume", "vol")
SLURRY = Variable(
    "slurry_kg_m3", "Bentonite slurry", "ingredient", 0, 2000, "give kg or litres per m3",
    headings=("bentonite suspension", "bentonite mud", "slurry volume"),
)
_CONCENTRATION = ("slurry concentration", "bentonite concentration", "concentration", "conc",
                  "slurry conc", "slurry solids")
SLURRY_SHARE = _column("slurry_pct", "Bentonite in the slurry, by mass", 1, 40,
                       "give a percentage, such as 5", *_CONCENTRATION)
SLURRY_DOSE = _column("slurry_solids_g_l", "Bentonite in a litre of slurry", 10, 500, "give g/L",
                      *_CONCENTRATION, "slurry")

# The layout of Ghanizadeh et al.: one amount of clay, and which clay it is.
CLAY = Variable("clay_kg_m3", "Bentonite/sepiolite", "ingredient", 0, 800)
CLAY_TYPE = Variable("clay_type", "Type of clay", "label", levels=())
# fmt: on

DIMENSIONS = (SIDE, DIAMETER, SIZE, LENGTH, HEIGHT, AREA)
REGISTER = {
    variable.name: variable
    for variable in (
        CAST_DATE, TEST_DATE, RESULT_AGE, LOAD, *DIMENSIONS, VOLUME,
        SLURRY, SLURRY_SHARE, SLURRY_DOSE, CLAY, CLAY_TYPE,
    )
}  # fmt: skip
