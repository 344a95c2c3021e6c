"""A sieve's size as it is written: a length, a fraction of an inch, a mesh number or phi."""

import re
import unicodedata
from math import nan
from typing import NamedTuple

import numpy as np

from service.core.arrays import Floats
from service.core.units import FACTORS
from service.reading.words import LONGEST_HEADING

PAN = 0.0  # the size that stands for whatever passed the finest sieve
TOTAL = float("inf")  # the size that stands for the whole sample's mass
TERMS = {"pan": PAN, "total": TOTAL}

# fmt: off
# Each numbered sieve's aperture in mm, by ASTM E11 and by BS 410.
MESHES = {
    "ASTM No.": {
        4: 4.75, 5: 4.0, 6: 3.35, 7: 2.8, 8: 2.36, 10: 2.0, 12: 1.7, 14: 1.4, 16: 1.18, 18: 1.0,
        20: 0.85, 25: 0.71, 30: 0.6, 35: 0.5, 40: 0.425, 45: 0.355, 50: 0.3, 60: 0.25, 70: 0.212,
        80: 0.18, 100: 0.15, 120: 0.125, 140: 0.106, 170: 0.09, 200: 0.075, 230: 0.063, 270: 0.053,
        325: 0.045, 400: 0.038, 450: 0.032, 500: 0.025, 635: 0.02,
    },
    "BS No.": {
        4: 4.0, 5: 3.35, 6: 2.8, 7: 2.36, 8: 2.0, 10: 1.7, 12: 1.4, 14: 1.18, 16: 1.0, 18: 0.85,
        22: 0.71, 25: 0.6, 30: 0.5, 36: 0.425, 44: 0.355, 52: 0.3, 60: 0.25, 72: 0.212, 85: 0.18,
        100: 0.15, 120: 0.125, 150: 0.106, 170: 0.09, 200: 0.075, 240: 0.063, 300: 0.053,
        350: 0.045,
    },
}
# ASTM E11: the aperture of each sieve that is named in inches.
IN_INCHES = {
    5: 125.0, 4: 100.0, 3.5: 90.0, 3: 75.0, 2.5: 63.0, 2: 50.0, 1.75: 45.0, 1.5: 37.5, 1.25: 31.5,
    1: 25.0, 7 / 8: 22.4, 3 / 4: 19.0, 5 / 8: 16.0, 1 / 2: 12.5, 7 / 16: 11.2, 3 / 8: 9.5,
    5 / 16: 8.0, 1 / 4: 6.3,
}
# fmt: on
NUMBERED = "No."
_SAME_SIEVE = 1.05  # "No. 4 (4.76 mm)" names one sieve twice, by two editions of the standard
_UNIT = r'(?:mm|cm|um|microns?|micromet(?:re|er)s?|millimet(?:re|er)s?|inch(?:es)?|in|")(?![a-z])'
_SIZE = re.compile(
    r"(?:\bno\.?|#) ?(?P<numbered>\d+)(?![.,]?\d)|(?P<mesh>\d+) ?mesh"
    r'|(?:(?P<whole>\d)[ -])?(?P<over>\d+)/(?P<under>[1-9]\d*)[ -]?(?:inch|in\b|")?'
    rf"|(?<![a-z\d])(?P<decimal>(?:^-)?\d*[.,]?\d+(?:e[+-]?\d+)?)[ -]?\(?(?P<unit>{_UNIT})?"
)


class Size(NamedTuple):
    number: float
    unit: str  # empty where the text gives a bare number

    def in_mm(self, sieve_unit: str) -> float:
        """`sieve_unit` is that of bare numbers, and names the series of numbered sieves."""
        unit = self.unit or sieve_unit
        if unit == NUMBERED:
            unit = sieve_unit if sieve_unit in MESHES else "ASTM No."
        if unit in MESHES:
            return MESHES[unit].get(self.number, nan)  # type: ignore[call-overload]
        if unit == "phi":  # Krumbein's scale
            return 2.0 ** -min(max(self.number, -20), 20)
        if not unit or self.number < 0:
            return nan
        exact = round(self.number * FACTORS["mm"][unit], 10)
        return IN_INCHES.get(self.number, exact) if unit == "in" else exact


def sizes_in(text: str) -> tuple[list[Size], str]:
    """The sizes in a text such as "Passing No. 4 (4.75 mm)", and the rest of it."""
    text = _plain(text)
    return [_size(found) for found in _SIZE.finditer(text)], _SIZE.sub(" ", text)


def size_mm(text: str, sieve_unit: str) -> float:
    """The aperture, or `PAN` or `TOTAL`; NaN if the text is anything but one sieve."""
    if text.lower() in TERMS:
        return TERMS[text.lower()]
    sizes, rest = sizes_in(text)
    found = [size.in_mm(sieve_unit) for size in sizes]
    if not found or any(map(str.isalnum, rest)) or not max(found) <= _SAME_SIEVE * min(found):
        return nan
    return found[-1]


def stated_unit(text: str) -> str:
    """The unit of length that a text names, if it is only one. In "size in mm", it is the last."""
    units = re.findall(rf"(?<![a-z]){_UNIT}", _plain(text))
    if not units or {"mm", "um"} <= {*units}:  # "mm/um" heads a column that mixes the two
        return ""
    spelt_out = {"micro": "um", "milli": "mm", "inch": "in", '"': "in"}
    return next(
        (unit for start, unit in spelt_out.items() if units[-1].startswith(start)), units[-1]
    )


@np.errstate(over="ignore")  # whatever overflows is out of range
def converted(sizes: Floats, factor: float) -> Floats:
    """Rounded far below any measurement, so that 600 micrometres is exactly 0.6 mm."""
    return sizes if factor == 1 else (sizes * factor).round(10)


def _plain(text: str) -> str:
    """Lower case, with one spelling of micro, of an inch, of a fraction and of a space."""
    text = re.sub(r"(?<=\d)(?=[¼½¾⅜⅝⅞])", " ", text[:LONGEST_HEADING])
    text = unicodedata.normalize("NFKC", text).lower().replace("\N{MINUS SIGN}", "-")
    text = re.sub("\N{PRIME}{2}|''|\N{RIGHT DOUBLE QUOTATION MARK}", '"', text)
    text = text.replace("\N{GREEK SMALL LETTER MU}", "u").replace("\N{FRACTION SLASH}", "/")
    text = text.replace("n°", "no").replace("мкм", "um").replace("мм", "mm")
    text = re.sub(r"(?<=\d) ?(u|mic)\b", " um", text)  # 600 µ
    text = re.sub(r"(?<=\d) (?=\d{3}\b)", "", text)  # 4 750
    text = re.sub(r"(?<=\d)_(?=\d)", ".", text)  # passing_0_6mm_pct
    return " ".join(text.replace("_", " ").split())


def _size(found: re.Match[str]) -> Size:
    if number := found["numbered"] or found["mesh"]:
        return Size(float(number), NUMBERED)
    if found["over"]:
        return Size(int(found["whole"] or 0) + int(found["over"]) / int(found["under"]), "in")
    return Size(float(found["decimal"].replace(",", ".")), stated_unit(found["unit"] or ""))
