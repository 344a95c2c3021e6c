"""A heading taken apart: its words, its asides in brackets, its units and any age that it gives."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from service.core.units import FACTORS
from service.reading.words import UNITS, squash, tokens, with_carets

_BRACKETED = re.compile(r"[(\[{]([^()\[\]{}]*)[)\]}]")
_NUMBER = r"(?<![\d.,])(\d{1,4}(?:[.,]\d{1,2})?)"
_AGE = re.compile(rf"{_NUMBER}(?:th)?[\s_-]*({'|'.join(FACTORS['days'])})(?![^\W_])", re.I)
_DAY_FIRST = re.compile(r"(?<![a-z])(?:day|age|\(days\))[\s_-]*(\d{1,4})(?![\d.,])", re.I)
_PERCENT = re.compile(rf"{_NUMBER}\s*%")
_DATE_FORM = re.compile(r"\b(dd?|mm?)[/.-](?:mm?|dd?)(?:[/.-]y+)?\b", re.I)
# "x10^3", "x10-9", "10-7 cm/s" or "1E-9", but not the sizes in "Gravel 10-20" or "5x10-cm".
_POWER_OF_TEN = re.compile(
    r"(?<![\d.,])(?:1? ?[x\u00d7*] ?)?10 ?\^ ?([+-]?\d\d?)"
    r"|(?<![\d.,])(?:1? ?[x\u00d7*] ?10|10(?=-\d+[ (]*[cm]?m/))(-\d\d?)"
    r"|(?<![^\W_])(?:[x\u00d7*] ?)?1?e(-\d\d?)(?=[ (]*[cm]?m/)",
    re.I,
)
CEMENT, BINDER, BINDER_AND_CLAY = "cement", "binder", "binder + clay"
_BASES = {
    BINDER_AND_CLAY: r"\(?(?:binder|cement|c) ?\+ ?(?:clay|bentonite|b)\)?",
    BINDER: r"(?:total )?(?:binders?|cementitious(?: materials?)?|cm|b)",
    CEMENT: r"cement|cem\.?|c",
}
_BASIS = "(?:" + "|".join(f"({pattern})" for pattern in _BASES.values()) + ")"
# "SP (% by weight of cement)", "Bentonite, % bwoc"
_PERCENT_OF = re.compile(
    r"[ ,(\[]*(?:%|pct|percent)[ ()]*(?:(?:of|by|on|the|weight|wt\.?|mass|bwo?) ?)*"
    rf"{_BASIS}(?: (?:weight|wt\.?|mass|content))?[ )\]]*$",
    re.I,
)
# "w/c", "Water-binder ratio", "wc_ratio". Without a stroke or "ratio", "Water B" is no ratio.
_RATIO_TO = re.compile(
    rf"(?: ?[/:] ?|(?:[ -]to[ -]|[ -])(?=.* ratio)|(?<=^w)[ -]?){_BASIS}"
    r"(?: ratio)?(?: ?[(\[]?(?:-|ratio|%|by (?:mass|weight))[)\]]?)?$",
    re.I,
)
_LONGEST_RUN = 8  # words in one name or unit


class Wording(NamedTuple):
    words: list[str]  # outside brackets, and so perhaps with a unit among them
    asides: list[str]  # the words in brackets that are no unit
    units: list[str]  # in brackets, squashed
    age_days: float | None
    percent: float | None  # as in "5% slurry"
    day_first: bool | None  # as in "dd/mm/yyyy"
    exponent: int = 0  # as in "10^-9 m/s"

    def without(self, start: int = 0, end: int = 0) -> "Wording":
        """All but the words of a name, with any units among the rest moved to `units`."""
        rest, units = take_units(self.words[:start] + self.words[end:], letters=not self.units)
        return self._replace(words=rest, units=units + self.units)


def dissect(heading: str) -> Wording:
    text, exponent = with_carets(heading), 0
    age = percent = day_first = None
    if found := _POWER_OF_TEN.search(text):
        exponent, text = int(found[1] or found[2] or found[3]), _without(found, text)
    if found := _DATE_FORM.search(text):
        day_first, text = found[1][0] in "dD", _without(found, text)
    if found := _AGE.search(text):
        age, text = (
            _number(found[1]) * FACTORS["days"].get(found[2].lower(), 1),
            _without(found, text),
        )
    elif found := _DAY_FIRST.search(text):
        age, text = _number(found[1]), _without(found, text)
    if found := _PERCENT.search(text):
        percent, text = _number(found[1]), _without(found, text)
    asides, units = [], []
    for inside in _BRACKETED.findall(text):
        if squash(inside) in UNITS:
            units.append(squash(inside))
        else:
            rest, stated = take_units(tokens(inside), letters=False)
            asides += rest
            units += stated
    return Wording(tokens(without_asides(text)), asides, units, age, percent, day_first, exponent)


def split_basis(heading: str) -> tuple[str, str, str]:
    """The ingredient, the basis and the unit of a proportion; or the heading and two blanks."""
    text = " ".join(heading.replace("_", " ").split())
    found = _PERCENT_OF.search(text) or _RATIO_TO.search(text)
    if not found:
        return heading, "", ""
    basis = next(name for name, written in zip(_BASES, found.groups(), strict=True) if written)
    return (
        text[: found.start()],
        basis,
        "pct" if "pct" in squash(found[0]) or found.re is _PERCENT_OF else "ratio",
    )


def without_asides(heading: str) -> str:
    return _BRACKETED.sub(" ", heading)


def runs(words: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    """Every run of neighbouring words, from its start and longest first, joined."""
    for start in range(len(words)):
        for end in range(min(len(words), start + _LONGEST_RUN), start, -1):
            yield start, end, "".join(words[start:end])


def take_units(words: Sequence[str], letters: bool) -> tuple[list[str], list[str]]:
    """The words that are no unit, and the units. `letters`: whether one letter may be a unit."""
    rest: list[str | None] = list(words)
    units = []
    for start, end, run in runs(words):
        if run not in UNITS or None in rest[start:end]:
            continue
        is_size = run in ("mm", "um", "in") and start > 0 and words[start - 1].isdigit()
        # A letter or two within a heading is likelier a word, as in "water in slurry".
        is_word = (len(run) < 3 and end < len(words)) or (len(run) == 1 and not letters)
        if not (is_size or is_word):
            units.append(run)
            rest[start:end] = [None] * (end - start)
    return [word for word in rest if word], units


def _number(text: str) -> float:
    return float(text.replace(",", "."))


def _without(found: re.Match[str], text: str) -> str:
    return f"{text[: found.start()]} {text[found.end() :]}"
