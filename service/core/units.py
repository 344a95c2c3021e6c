"""The unit that each field's name carries, and the other units that convert to it."""

_LB_PER_YD3 = 0.45359237 / 0.9144**3
_PSI_IN_KPA = 0.45359237 * 9.80665 / 0.0254**2 / 1000
_IN_KPA = {
    "mpa": 1e3, "n/mm2": 1e3, "kpa": 1.0, "psi": _PSI_IN_KPA, "kg/cm2": 98.0665, "gpa": 1e6,
    "kn/m2": 1.0, "mn/m2": 1e3, "kn/mm2": 1e6, "megapascals": 1e3, "pa": 1e-3, "bar": 100.0,
    "ksi": 1000 * _PSI_IN_KPA, "kgf/cm2": 98.0665, "ksc": 98.0665, "dan/cm2": 100.0,
}  # fmt: skip
_IN_UM = {
    "um": 1.0,
    "micron": 1.0,
    "microns": 1.0,
    "mm": 1e3,
    "cm": 1e4,
    "in": 25400.0,
    "inch": 25400.0,
    "inches": 25400.0,
}
_KN_PER_KGF = 9.80665 / 1000

_SUFFIXES = {
    "_kg_m3": "kg/m3", "_mpa": "MPa", "_kpa": "kPa", "_days": "days", "_mm": "mm", "_um": "um",
    "_pct": "%", "_c": "C", "_m3": "m3", "_m_s": "m/s", "_m": "m", "_mm2": "mm2",
    "_kn": "kN", "_g_l": "g/L",
}  # fmt: skip

# unit of a field -> a stated unit, in lower case -> the factor that converts from it
FACTORS: dict[str, dict[str, float]] = {
    "kg/m3": {
        "kg/m3": 1.0,
        "kg/cu.m": 1.0,
        "lb/yd3": _LB_PER_YD3,
        "pcy": _LB_PER_YD3,
        "lb/ft3": 27 * _LB_PER_YD3,
        "g/m3": 1e-3,
        "lbs/yd3": _LB_PER_YD3,
        "lb/cy": _LB_PER_YD3,
        "kg per cubic metre": 1.0,
        "kg per cubic meter": 1.0,
        "kg in a m3 mixture": 1.0,  # as Yeh's much-copied table has it
    },
    "kPa": _IN_KPA,
    "MPa": {unit: factor / 1000 for unit, factor in _IN_KPA.items()},
    "um": _IN_UM,
    "mm": {unit: factor / 1000 for unit, factor in _IN_UM.items()},
    "days": {
        "days": 1.0,
        "day": 1.0,
        "d": 1.0,
        "weeks": 7.0,
        "week": 7.0,
        "hours": 1 / 24,
        "hrs": 1 / 24,
        "h": 1 / 24,
        "hour": 1 / 24,
        "hr": 1 / 24,
        "wks": 7.0,
        "wk": 7.0,
        **dict.fromkeys(("j", "jours", "dias", "días", "giorni", "tage", "gün", "сут", "天"), 1.0),
    },
    "m/s": {
        "m/s": 1.0,
        "m/sec": 1.0,
        "cm/s": 1e-2,
        "cm/sec": 1e-2,
        "mm/s": 1e-3,
        "m/day": 1 / 86400,
    },
    "m": {"m": 1.0, "m bgl": 1.0, "metres": 1.0, "meters": 1.0, "cm": 0.01, "ft": 0.3048},
    "mm2": {
        "mm2": 1.0,
        "cm2": 100.0,
        "m2": 1e6,
        "in2": 25.4**2,
        "sq mm": 1.0,
        "sq cm": 100.0,
        "sq in": 25.4**2,
    },
    "m3": {"m3": 1.0, "cu.m": 1.0, "l": 1e-3, "litres": 1e-3, "liters": 1e-3, "yd3": 0.9144**3},
    "kN": {
        "kn": 1.0,
        "n": 1e-3,
        "kgf": _KN_PER_KGF,
        "tf": 1000 * _KN_PER_KGF,
        **dict.fromkeys(("lbf", "lb", "lbs"), 0.45359237 * _KN_PER_KGF),
        "kips": 453.59237 * _KN_PER_KGF,
    },
    "g/L": {"g/l": 1.0, "kg/m3": 1.0},
    "%": {"%": 1.0, "pct": 1.0, "percent": 1.0},
    "C": {"c": 1.0, "degc": 1.0},
    "1": {"-": 1.0, "ratio": 1.0},
}


def split_name(name: str) -> tuple[str, str]:
    """A field's name without its unit, and that unit; "1" for a pure number."""
    for suffix, unit in _SUFFIXES.items():
        if name.endswith(suffix):
            return name.removesuffix(suffix), unit
    return name, "1"


def name_in_words(name: str) -> str:
    """As a sentence has it: "fly ash", and not fly_ash_kg_m3."""
    return split_name(name)[0].replace("_", " ")


def unit_of(name: str) -> str:
    return split_name(name)[1]
