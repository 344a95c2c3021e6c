"""A column's unit, as a layout states it, and how its numbers become those of their field.

A unit may begin with a multiplier, as in `1e-9 m/s`, or `1.08 kg/m3` for litres of an admixture.
"""

import re
from typing import NamedTuple

from service.core.units import FACTORS
from service.core.variable import Variable
from service.reading.roles import SLURRY
from service.reading.words import squash

WATER = "water_kg_m3"
PER_LOAD = "load"
CEMENT, BINDER, BINDER_AND_CLAY = "cement", "binder", "binder + clay"
BASES = (CEMENT, BINDER, BINDER_AND_CLAY)

_KG_IN_A_LOAD = {"kg": 1.0, "t": 1e3, "lb": 0.45359237}
_MULTIPLIED = re.compile(r"([0-9]+(?:\.[0-9]+)?(?:e[+-]?[0-9]{1,2})?)(?: +(.*))?", re.IGNORECASE)
_FACTORS = {
    unit: {squash(stated): factor for stated, factor in factors.items()}
    for unit, factors in FACTORS.items()
}
_USUAL = {
    "MPa": ["MPa", "kg/cm2", "kPa", "psi", "bar", "GPa"],
    "kPa": ["kPa", "bar", "MPa", "psi", "kg/cm2"],
    "kN": ["kN", "N", "kgf", "tf", "lbf"],
    "mm": ["mm", "cm", "in", "um"],
    "um": ["um", "mm"],
    "kg/m3": ["kg/m3", "% of cement", "% of binder", "ratio to cement", "lb/yd3", "kg", "t", "lb"],
    "m/s": ["m/s", "cm/s", "1e-9 m/s", "mm/s", "m/day"],
    "m": ["m", "cm", "ft"],
    "m3": ["m3", "L", "yd3"],
    "mm2": ["mm2", "cm2", "in2"],
    "days": ["days", "hours", "weeks"],
    "1": [],
}


def usual_units(variable: Variable) -> list[str]:
    """Those to offer, the field's own first."""
    litres = ["L/m3", "L"] if variable.name in (WATER, SLURRY.name) else []
    return [*_USUAL.get(variable.unit, [variable.unit]), *litres]


class Conversion(NamedTuple):
    factor: float
    per: str = ""  # `PER_LOAD`, or the basis of a proportion; empty for the field's own measure
    litres: bool = False


def conversion(variable: Variable, unit: str) -> Conversion | None:
    """None if the unit does not suit the field. An empty unit is the field's own."""
    times = 1.0
    if multiplied := _MULTIPLIED.fullmatch(unit):
        times, unit = float(multiplied[1]), multiplied[2] or ""
    key = squash(unit)
    if not key:
        return Conversion(times)
    if factor := _FACTORS[variable.unit].get(key):
        return Conversion(times * factor)
    if variable.role != "ingredient":
        return None
    for basis in BASES:
        for form, factor in (("% of", 0.01), ("ratio to", 1)):
            if key == squash(f"{form} {basis}"):
                return Conversion(times * factor, basis)
    if key in _KG_IN_A_LOAD:
        return Conversion(times * _KG_IN_A_LOAD[key], PER_LOAD)
    if key in ("l", "lm3") and variable.name in (WATER, SLURRY.name):
        return Conversion(times, PER_LOAD if key == "l" else "", litres=True)
    return None
