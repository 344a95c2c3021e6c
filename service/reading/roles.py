"""What a column can be: a field of its task, or something that a field is worked out from."""

from functools import cache

from service.concrete.catalogue import AGE, BATCH, CAST_DATE, MIX_ID
from service.core.labels import LOCATION
from service.core.variable import Variable
from service.grouting.catalogue import DEPTH, SIEVE_SIZE, STRATUM
from service.models.task import Task

# fmt: off
TEST_DATE = Variable("test_date", "Date tested", "label", levels=())
# The age at which a row's result was measured, where the row asks about another age.
RESULT_AGE = Variable("result_age_days", "Age of the result", "input", AGE.low, AGE.high, AGE.hint)
LOAD = Variable("load_kn", "Failure load", "result", 0, 20_000, "give kN")
SIDE = Variable("side_mm", "Cube side", "input", 20, 500, "give mm")
DIAMETER = Variable("diameter_mm", "Cylinder diameter", "input", 20, 500, "give mm")
SIZE = Variable("specimen_size_mm", "Specimen size", "input", 20, 500, "give mm")
LENGTH = Variable("specimen_length_mm", "Specimen length", "input", 20, 1000, "give mm")
HEIGHT = Variable("specimen_height_mm", "Specimen height", "input", 20, 1000, "give mm")
AREA = Variable("area_mm2", "Loaded area", "input", 300, 250_000, "give mm2")
VOLUME = Variable("volume_m3", "Volume of the load", "input", 0.0001, 50, "give m3")
SLURRY = Variable("slurry_kg_m3", "Bentonite slurry", "ingredient", 0, 2000,
                  "give kg or litres per m3")
SLURRY_SHARE = Variable("slurry_pct", "Bentonite in the slurry, by mass", "input", 1, 40,
                        "give a percentage, such as 5")
SLURRY_DOSE = Variable("slurry_solids_g_l", "Bentonite in a litre of slurry", "input", 10, 500,
                       "give g/L")
# The layout of Ghanizadeh et al.: one amount of clay, and which clay it is.
CLAY = Variable("clay_kg_m3", "Bentonite/sepiolite", "ingredient", 0, 800)
CLAY_TYPE = Variable("clay_type", "Type of clay", "label", levels=())

READING = Variable("reading", "Reading at a sieve", "input")
SIEVE_NAME = Variable("sieve_name", "Name of a sieve, beside its size", "label", levels=())
TARE = Variable("tare", "Empty sieve, to be taken from the reading", "input")
TOTAL = Variable("total", "Dry mass of the sample", "input")
# fmt: on

DATES = (CAST_DATE.name, TEST_DATE.name)
WIDTHS = (SIZE, SIDE, DIAMETER)
DIMENSIONS = (*WIDTHS, LENGTH, HEIGHT, AREA)
OF_A_REGISTER = (
    TEST_DATE, RESULT_AGE, LOAD, *DIMENSIONS, VOLUME, SLURRY, SLURRY_SHARE, SLURRY_DOSE, CLAY,
    CLAY_TYPE,
)  # fmt: skip
OF_A_SIEVE_SHEET = (SIEVE_SIZE, SIEVE_NAME, READING, TARE, TOTAL)
# A new value in one of these begins another batch or sample.
NAMES = (MIX_ID.name, BATCH.name, LOCATION.name, CAST_DATE.name, DEPTH.name)
# Where a soil is from. Its answer gives these, whatever the sheet calls them.
PLACES = (LOCATION.name, DEPTH.name, STRATUM.name)


def is_concrete(task: Task) -> bool:
    return AGE.name in task.catalogue


@cache
def of_task(task: Task) -> dict[str, Variable]:
    further = OF_A_REGISTER if is_concrete(task) else OF_A_SIEVE_SHEET
    return {**task.catalogue, **{variable.name: variable for variable in further}}


def variable(task: Task, role: str) -> Variable | None:
    """The declaration of a role, or one for a site's own ingredient or factor."""
    return of_task(task).get(role) or task.variable(role)
