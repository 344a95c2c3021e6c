"""What the headings of a sieve sheet say: a size, its unit, and what was measured at it."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from service.core.arrays import Floats
from service.core.errors import InputError
from service.core.units import FACTORS
from service.grouting.grading import LARGEST_SIEVE_MM, SURELY_MM

PAN = 0.0  # the size that stands for whatever passed the finest sieve
TOTAL = float("inf")  # the size that stands for the whole sample's mass
LEAST_SIEVES = 3  # a table of soils may have two columns such as "Passing 0.6 mm"

# fmt: off
# ASTM E11: each numbered sieve's aperture in mm, and that of each sieve named in inches.
_NUMBERED = {
    4: 4.75, 5: 4.0, 6: 3.35, 7: 2.8, 8: 2.36, 10: 2.0, 12: 1.7, 14: 1.4, 16: 1.18, 18: 1.0,
    20: 0.85, 25: 0.71, 30: 0.6, 35: 0.5, 40: 0.425, 45: 0.355, 50: 0.3, 60: 0.25, 70: 0.212,
    80: 0.18, 100: 0.15, 120: 0.125, 140: 0.106, 170: 0.09, 200: 0.075, 230: 0.063, 270: 0.053,
    325: 0.045, 400: 0.038, 450: 0.032, 500: 0.025, 635: 0.02,
}
_IN_INCHES = {
    5: 125.0, 4: 100.0, 3.5: 90.0, 3: 75.0, 2.5: 63.0, 2: 50.0, 1.75: 45.0, 1.5: 37.5, 1.25: 31.5,
    1: 25.0, 7 / 8: 22.4, 3 / 4: 19.0, 5 / 8: 16.0, 1 / 2: 12.5, 7 / 16: 11.2, 3 / 8: 9.5,
    5 / 16: 8.0, 1 / 4: 6.3,
}
# With the further sizes of British and European practice.
_USUAL_MM = {
    *_NUMBERED.values(), *_IN_INCHES.values(), 40.0, 32.0, 28.0, 20.0, 14.0, 10.0, 5.6, 5.0, 0.63,
    0.4, 0.315, 0.2, 0.16, 0.1, 0.08, 0.006, 0.002,
}
_SIZE_WORDS = {"sieve", "sieves", "size", "diameter", "aperture", "opening", "mesh"}
_NUMBER_WORDS = {"no", "number", "mesh", "#"}
_PASSING_WORDS = {"passing", "pass", "passed", "finer", "smaller", "through", "undersize", "perp"}
_RETAINED_WORDS = {"retained", "ret", "residue", "coarser", "oversize"}
_CUMULATIVE_WORDS = {"cumulative", "cum", "cumul", "accumulated", "accumulative", "coarser"}
_EACH_WORDS = {"each", "individual", "incremental", "partial"}
_PERCENT_WORDS = {"%", "pct", "percent", "percentage", "cent"}
MASS_UNITS = ("g", "gm", "grams", "kg", "lb")
_MASS_WORDS = {"mass", "weight", "wt", *MASS_UNITS}
_MEASURE_WORDS = {
    *_PASSING_WORDS, *_RETAINED_WORDS, *_CUMULATIVE_WORDS, *_EACH_WORDS, *_PERCENT_WORDS,
    *_MASS_WORDS, "per", "by", "of", "on", "than", "the",
}
_SIZE_QUALIFIERS = {
    "particle", "grain", "astm", "us", "u", "s", "bs", "is", "iso", "standard", "test", "nominal",
    "designation", "name", "soil", "grat", "grad", "d", "of", "or", "in", *_NUMBER_WORDS,
}
# fmt: on
_INCH = FACTORS["mm"]["in"]
_UNIT = r'(?:mm|cm|um|microns?|micromet(?:re|er)s?|millimet(?:re|er)s?|inch(?:es)?|in|")(?![a-z])'
_SIZE = re.compile(
    r"(?:no\.?|#) ?(?P<numbered>\d+)(?![.,]?\d)|(?P<mesh>\d+) ?mesh"
    rf'|(?:(?P<whole>\d)[ -])?(?P<over>\d+)/(?P<under>[1-9]\d*)[ -]?(?:inch|in|")?'
    rf"|(?<![a-z\d])(?P<decimal>\d*[.,]?\d+(?:e[+-]?\d+)?)[ -]?\(?(?P<unit>{_UNIT})?"
)
_PAN = re.compile(r"\b(?:pan|receiver|tray)\b")
# Fines that were washed out before sieving count with those in the pan.
_WASHED_OUT = re.compile(r"wash\w* (?:loss|out|through)|(?:loss|lost)\b.*\bwash")
_TOTAL = re.compile(
    r"\W*(?:total|sum)\W*(?:g\W*)?$"
    r"|.*(?:total|initial|original|dry|sample|specimen)\b.*\b(?:mass|weight|wt)\b"
    r"|.*(?:mass|weight|wt)\b.*\b(?:total|sample|specimen|dry soil|before)\b"
)
_NOT_TOTAL = re.compile(r"wet|moist|tare|container|\+|unit weight|retained|passing")
_LONGEST_HEADING = 120


class Sieve(NamedTuple):
    size: float  # NaN for a sieve number that ASTM E11 does not have
    is_mm: bool  # false where the text gives a bare number
    is_below: bool = False  # as in "<0.075 mm": what passes, which among retained is the pan


class Measure(NamedTuple):
    """What a column of readings holds. None is for what its heading does not say."""

    retained: bool | None = None
    cumulative: bool | None = None
    mass: bool | None = None

    def otherwise(self, other: "Measure") -> "Measure":
        """With what it does not say taken from another heading."""
        pairs = zip(self, other, strict=True)
        return Measure(*(theirs if own is None else own for own, theirs in pairs))

    @property
    def directness(self) -> tuple[bool, ...]:
        """Of several columns for one test, the one that needs the least working is read."""
        return not self.retained, self.mass is False, bool(self.cumulative)


def _plain(text: str) -> str:
    """Lower case, with one spelling of micro, of an inch, of a fraction and of a space."""
    text = re.sub(r"(?<=\d)(?=[¼½¾⅜⅝⅞])", " ", text[:_LONGEST_HEADING])
    text = unicodedata.normalize("NFKC", text).lower()
    text = re.sub("\N{PRIME}{2}|''|\N{RIGHT DOUBLE QUOTATION MARK}", '"', text)
    text = text.replace("\N{GREEK SMALL LETTER MU}", "u").replace("\N{FRACTION SLASH}", "/")
    text = re.sub(r"(?<=\d) ?(u|mic)\b", " um", text)  # 600 µ
    text = re.sub(r"(?<=\d) (?=\d{3}\b)", "", text)  # 4 750
    text = re.sub(r"(?<=\d)_(?=\d)", ".", text)  # passing_0_6mm_pct
    return " ".join(text.replace("_", " ").split())


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+|[%#]", _plain(text)))


def stated_unit(text: str) -> float | None:
    """What converts the unit of length that a text names to mm. In "size in mm", it is the last."""
    units = re.findall(rf"(?<![a-z]){_UNIT}", _plain(text))
    if not units or {"mm", "um"} <= {*units}:  # "mm/um" heads a column that mixes the two
        return None
    spelt_out = {"micro": "um", "milli": "mm", "inch": "in", '"': "in"}
    short = next((short for start, short in spelt_out.items() if units[-1].startswith(start)), None)
    return FACTORS["mm"][short or units[-1]]


@np.errstate(over="ignore")  # whatever overflows is out of range
def converted(sizes: Floats, factor: float) -> Floats:
    """Rounded far below any measurement, so that 600 micrometres is exactly 0.6 mm."""
    return sizes if factor == 1 else (sizes * factor).round(10)


def is_description(text: str) -> bool:
    """Whether a text has only words that describe sieves and readings, and so names no sample."""
    rest = re.sub(rf"(?<![a-z]){_UNIT}", " ", _plain(text))
    return _words(rest) <= _SIZE_WORDS | _SIZE_QUALIFIERS | _MEASURE_WORDS


def is_size_heading(text: str) -> bool:
    """As "Sieve size (mm)", "ASTM sieve No." and "d (mm)" are."""
    words = _words(text)
    names_size = bool(words & _SIZE_WORDS or (words <= {"d", "mm", "um"} and stated_unit(text)))
    return names_size and is_description(text) and measure_of(text) == Measure()


def is_total(text: str) -> bool:
    text = _plain(text)
    return bool(_TOTAL.match(text)) and not _NOT_TOTAL.search(text)


def measure_of(text: str) -> Measure:
    words = _words(text)

    def says(yes: set[str], no: set[str]) -> bool | None:
        return bool(words & yes) if bool(words & yes) != bool(words & no) else None

    mass = False if words & _PERCENT_WORDS else says(_MASS_WORDS, set())
    return Measure(
        says(_RETAINED_WORDS, _PASSING_WORDS), says(_CUMULATIVE_WORDS, _EACH_WORDS), mass
    )


def without_measure(text: str) -> str:
    """The sample's name in a heading such as "B1 (% passing)"."""
    if measure_of(text).retained is None:
        return text
    kept = (part for part in re.split(r"([^\W_]+|%)", text) if part.lower() not in _MEASURE_WORDS)
    return "".join(kept).strip(" ()[],.:_-")


@lru_cache(maxsize=1024)
def sieve_of(text: str) -> Sieve | None:
    """The sieve in "0.425", "425 um", "No. 40", "3/8 in", "Passing 2 mm (%)" or "Pan"."""
    text = _plain(text)
    if _WASHED_OUT.search(text):
        return Sieve(PAN, True)
    if _PAN.search(text) and is_description(_SIZE.sub(" ", _PAN.sub(" ", text))):
        return Sieve(PAN, True)
    found = list(_SIZE.finditer(text))
    if not found or text.startswith("-") or not is_description(_SIZE.sub(" ", text)):
        return None
    named = [sieve for sieve in map(_sieve, found) if sieve.is_mm]
    if len(found) > 1 and not _are_one_sieve(named, len(found)):
        return Sieve(np.nan, True)
    return (named[-1] if named else _sieve(found[0]))._replace(is_below="<" in text)


def _are_one_sieve(named: list[Sieve], count: int) -> bool:
    """True of "No. 4 (4.76 mm)", but not of a fraction such as "0.6 - 2 mm"."""
    sizes = [sieve.size for sieve in named]
    return len(sizes) == count and max(sizes) <= 1.05 * min(sizes)


def _sieve(found: re.Match[str]) -> Sieve:
    if number := found["numbered"] or found["mesh"]:
        return Sieve(_NUMBERED.get(int(number), np.nan), True)
    if found["over"]:
        size, factor = int(found["whole"] or 0) + int(found["over"]) / int(found["under"]), _INCH
    else:
        size = float(found["decimal"].replace(",", "."))
        if not found["unit"]:
            return Sieve(size, False)
        factor = stated_unit(found["unit"]) or 1.0
    return Sieve(_in_mm(size, factor), True)


def _in_mm(size: float, factor: float) -> float:
    exact = round(size * factor, 10)
    return _IN_INCHES.get(size, exact) if factor == _INCH else exact


def are_a_stack(labels: Iterable[str]) -> bool:
    """Whether these texts, taken together, are surely sieves and not just any numbers."""
    found = [sieve for sieve in map(sieve_of, dict.fromkeys(labels)) if sieve and sieve.size > PAN]
    if sum(sieve.is_mm for sieve in found) >= LEAST_SIEVES:
        return True
    sizes = list(dict.fromkeys(sieve.size for sieve in found))
    return len(sizes) > LEAST_SIEVES and _are_usual(sizes)


def _are_usual(sizes: Sequence[float]) -> bool:
    """Whether bare numbers run through usual sieves, in mm, in micrometres or by their numbers."""
    in_order = sorted(set(sizes)) in (list(sizes), list(reversed(sizes)))
    is_counting = bool((np.diff(sizes) == 1).all())  # as samples are numbered
    usual = max(
        sum(size in _USUAL_MM for size in sizes),
        sum(size / 1000 in _USUAL_MM for size in sizes),
        sum(size in _NUMBERED for size in sizes),
    )
    return in_order and not is_counting and usual > len(sizes) / 2


def sizes_mm(found: Sequence[Sieve], headings: Iterable[str], measure: Measure) -> list[float]:
    """Bare numbers take the unit of the first of `headings` that names sieves and gives one."""
    if measure.retained:
        found = [Sieve(PAN, True) if sieve.is_below else sieve for sieve in found]
    bare = [sieve.size for sieve in found if not sieve.is_mm and sieve.size != PAN]
    # An American stack goes on from its inch sieves by number, down to No. 200.
    if 200 in bare and any(s.is_mm and s.size in _IN_INCHES.values() for s in found):
        headings = [*headings, "Sieve No."]
    in_mm = {PAN: PAN} | dict(zip(bare, _bare_in_mm(bare, headings), strict=True))
    return [sieve.size if sieve.is_mm else in_mm[sieve.size] for sieve in found]


def _bare_in_mm(bare: list[float], headings: Iterable[str]) -> list[float]:
    for heading in filter(is_description, headings):
        if factor := stated_unit(heading):
            return [_in_mm(size, factor) for size in bare]
        if _words(heading) & _NUMBER_WORDS and all(size in _NUMBERED for size in bare):
            return [_NUMBERED[int(size)] for size in bare]
    if bare and (min(bare) > SURELY_MM or max(bare) > LARGEST_SIEVE_MM):
        raise InputError(
            "the sieve sizes have no unit, and may not be in mm; state it, as in "
            '"Sieve size (mm)", "0.425 mm", "425 um" or "No. 40"'
        )
    return bare
