"""Every variable of a soil and a grout. Requests, tables, cards and the page follow from these."""

from service.core.labels import DATA_ORIGIN, LOCATION, REFERENCE, REMARKS
from service.core.variable import Variable

_PERCENT = "give a percentage"


def _soil_size(percent: int) -> Variable:
    return Variable(
        f"soil_d{percent}_mm", f"Soil D{percent}", "input", 0.0001, 100,
        "give soil sizes in mm, not micrometres", (f"D{percent}", f"D{percent} soil"),
        group="grading",
    )  # fmt: skip


def _grout_size(percent: int) -> Variable:
    return Variable(
        f"grout_d{percent}_um", f"Cement d{percent}", "input", 0.5, 500,
        "give cement sizes in micrometres, not mm",
        (f"d{percent}", f"d{percent} grout", f"d{percent} cement", f"d{percent} of cement"),
        group="cement",
    )  # fmt: skip


def _input(
    name: str,
    label: str,
    group: str,
    low: float,
    high: float,
    hint: str = "",
    *,
    headings: tuple[str, ...],
) -> Variable:
    return Variable(name, label, "input", low, high, hint, headings, group=group)


# fmt: off
ENERGY_RATIO = _input("spt_energy_ratio_pct", "Energy ratio of the SPT hammer", "soil", 20, 100,
                      _PERCENT, headings=("energy ratio", "hammer energy ratio"))
DEPTH = _input("depth_m", "Depth below ground", "soil", 0, 1000, "give metres",
               headings=("depth", "sample depth", "top depth", "depth top", "depth from"))
# The numbers that a request may give.
REQUESTED = (
    _soil_size(10),
    _soil_size(15),
    _input("passing_0_6mm_pct", "Soil passing the 0.6 mm sieve", "grading", 0, 100, _PERCENT,
           headings=("passing 600 um", "% passing 0.6 mm", "percent passing 0.6 mm",
                     "passing No. 30")),
    _input("fines_pct", "Fines, passing 0.063 or 0.075 mm", "grading", 0, 100, _PERCENT,
           headings=("fines content", "silt and clay", "passing 0.063 mm", "passing 0.075 mm",
                     "passing 63 um", "passing 75 um", "passing No. 200", "P200",
                     "passing 0.074 mm", "passing 0.08 mm", "passing 80 um")),
    _input("relative_density_pct", "Relative density of the soil", "soil", 0, 100, _PERCENT,
           headings=("Dr",)),
    _input("spt_n", "SPT blow count N", "soil", 0, 1000, "give the blows for 300 mm",
           headings=("SPT", "SPT N", "SPT N value", "N value", "N SPT", "SPT blows", "blow count",
                     "N60", "SPT N60")),
    ENERGY_RATIO,
    DEPTH,
    _grout_size(85),
    _grout_size(90),
    _grout_size(95),
    _input("water_cement_ratio", "Water/cement ratio, by mass", "injection", 0.2, 20,
           "give a ratio, such as 1.0",
           headings=("w/c", "w/c ratio", "water/cement",
                     "water to cement ratio")),
    _input("pressure_kpa", "Injection pressure", "injection", 0, 20000, "give kPa, not Pa",
           headings=("P", "grouting pressure", "grout pressure")),
    _input("temperature_c", "Groundwater temperature", "injection", 0, 50, "give Celsius",
           headings=("temp",)),
)
# A table may give this in place of the two sizes, as published tables do.
SIZE_RATIO = _input("d15_d85_ratio", "Soil D15 over cement d85", "", 0.0001, 200_000,
                    headings=("D15/d85", "D15 soil/d85 grout", "D15 base soil/d85 cement grout"))
# fmt: on

SIEVE_SIZE = Variable(
    "size_mm", "Sieve size", "input", 0.0001, 1000, "give mm, not micrometres",
    required=True,
)  # fmt: skip
PASSING = Variable("passing_pct", "Passing", "input", 0, 100, _PERCENT, required=True)
OUTCOME = Variable("groutable", "Groutable", "result", levels=(), headings=("groutability",))

STRATUM = Variable("stratum", "Stratum", "label", levels=())

CATALOGUE = {
    variable.name: variable
    for variable in (
        *REQUESTED,
        SIZE_RATIO,
        OUTCOME,
        REFERENCE,
        LOCATION,
        STRATUM,
        REMARKS,
        DATA_ORIGIN,
    )
}
