"""A heading taken apart: its words, its asides in brackets, its units and any age that it gives."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from service.core.units import FACTORS
from service.reading.apply.units import BINDER, BINDER_AND_CLAY, CEMENT
from service.reading.layout import DAY_FIRST, MONTH_FIRST
from service.reading.suggest.vocabulary import Vocabulary, runs
from service.reading.words import LONGEST_HEADING, joined, squash, with_carets, words

_BRACKETED = re.compile(r"[(\[{]([^()\[\]{}]*)[)\]}]")
_PERCENT = re.compile(r"(?<![\d.,])(\d{1,2}(?:[.,]\d{1,2})?)\s*%")
_DATE_FORM = re.compile(r"\b(dd?|jj|tt|gg|дд|mm?)[/.-](?:mm?|dd?|aa|мм)(?:[/.-]\w{2,4})?\b", re.I)
# "x10^3", "x10-9", "10-7 cm/s" or "1E-9", but not the sizes in "Gravel 10-20" or "5x10-cm".
_POWER_OF_TEN = re.compile(
    r"(?<![\d.,])(?:1? ?[x\u00d7*] ?)?10 ?\^ ?([+-]?\d\d?)"
    r"|(?<![\d.,])(?:1? ?[x\u00d7*] ?10|10(?=-\d+[ (]*[cm]?m/))(-\d\d?)"
    r"|(?<![^\W_])(?:[x\u00d7*] ?)?1?e(-\d\d?)(?=[ (]*[cm]?m/)",
    re.I,
)
_BASES = {
    BINDER_AND_CLAY: r"\(?(?:binder|cement|c) ?\+ ?(?:clay|bentonite|b)\)?",
    BINDER: r"(?:total )?(?:binders?|cementitious(?: materials?)?|cm|b)",
    CEMENT: r"cement|cemento|cimento?|zement|cem\.?|c",
}
_BASIS = "(?:" + "|".join(f"({pattern})" for pattern in _BASES.values()) + ")"
# "SP (% by weight of cement)", "Bentonite, % bwoc"
_PERCENT_OF = re.compile(
    r"[ ,(\[]{0,3}(?:%|pct|percent)[ ()]{0,3}"
    r"(?:(?:of|by|on|the|s/|sur|sobre|d[eou]l?|vom|weight|wt\.?|mass|bwo?) ?){0,4}"
    rf"{_BASIS}(?: (?:weight|wt\.?|mass|content))?[ )\]]*$",
    re.I,
)
# "w/c", "Water-binder ratio", "wc_ratio". Without a stroke or "ratio", "Water B" is no ratio.
_RATIO_TO = re.compile(
    rf"(?: ?[/:] ?| ?\(ratio to |(?:[ -]to[ -]|[ -])(?=.* ratio)|(?<=^w)[ -]?){_BASIS}\)?"
    r"(?: ratio)?(?: ?[(\[]?(?:-|ratio|%|by (?:mass|weight))[)\]]?)?$",
    re.I,
)
_ORDINALS = ("th", "st", "nd", "rd")


class Wording(NamedTuple):
    words: list[str]  # outside brackets, and so perhaps with a unit among them
    asides: list[str]  # the words in brackets that are no unit
    units: list[str]
    age_days: float | None = None
    percent: float | None = None  # as in "5% slurry"
    date_format: str = ""
    multiplier: str = ""  # as in "10^-9 m/s"

    def without(self, vocabulary: Vocabulary, start: int = 0, end: int = 0) -> "Wording":
        """All but the words of a name, with any units among the rest moved to `units`."""
        rest, units = _take_units(self.words[:start] + self.words[end:], vocabulary, not self.units)
        return self._replace(words=rest, units=units + self.units)

    @property
    def unit(self) -> str:
        """The last one that it states, as a layout writes it."""
        return " ".join(filter(None, [self.multiplier, *self.units[-1:]]))


def dissect(heading: str, vocabulary: Vocabulary) -> Wording:
    text = with_carets(heading[:LONGEST_HEADING])
    multiplier, date_format, percent = "", "", None
    if found := _POWER_OF_TEN.search(text):
        multiplier, text = f"1e{int(found[1] or found[2] or found[3])}", _without(found, text)
    if found := _DATE_FORM.search(text):
        date_format = MONTH_FIRST if found[1][0] in "mM" else DAY_FIRST
        text = _without(found, text)
    if found := _PERCENT.search(text):
        percent, text = _number(found[1]), _without(found, text)
    # "Age (days) 7" is what a header of two rows makes of the age of a column.
    text = re.sub(r"\(days\) (\d{1,3})$", r"\1 days", text, flags=re.I)
    outside, age = _take_age(words(_BRACKETED.sub(" ", text)), vocabulary)
    asides: list[str] = []
    units: list[str] = []
    for inside in _BRACKETED.findall(text):
        if squash(inside) in vocabulary.units and not re.fullmatch("[A-FT]", inside.strip()):
            units.append(vocabulary.units[squash(inside)])
            continue
        rest, own_age = _take_age(words(inside), vocabulary)
        rest, stated = _take_units(rest, vocabulary, letters=False)
        asides, units, age = [*asides, *rest], [*units, *stated], age or own_age
    return Wording(outside, asides, units, age, percent, date_format, multiplier)


def without_asides(heading: str) -> str:
    return _BRACKETED.sub(" ", heading[:LONGEST_HEADING])


def split_basis(heading: str) -> tuple[str, str]:
    """The ingredient and the unit of a proportion, such as "% of cement"; or else two blanks."""
    text = " ".join(heading[:LONGEST_HEADING].replace("_", " ").split())
    found = _PERCENT_OF.search(text) or _RATIO_TO.search(text)
    if not found:
        return "", ""
    basis = next(name for name, written in zip(_BASES, found.groups(), strict=True) if written)
    is_percent = "pct" in squash(found[0]) or found.re is _PERCENT_OF
    return text[: found.start()], f"{'% of' if is_percent else 'ratio to'} {basis}"


def _take_age(parts: Sequence[str], vocabulary: Vocabulary) -> tuple[list[str], float | None]:
    """As in "28 days", "7th day", "Day 7" and "J+28"."""
    numbered = [at for at, word in enumerate(parts) if word[0].isdigit() and len(word) < 6]
    for at in numbered:
        after = at + 1 + (parts[at + 1 : at + 2] in [(ending,) for ending in _ORDINALS])
        for end in range(min(len(parts), after + 2), after, -1):
            unit = vocabulary.units.get(joined(parts[after:end]), "")
            if (days := FACTORS["days"].get(unit)) and _number(parts[at]):
                return [*parts[:at], *parts[end:]], round(_number(parts[at]) * days, 6)
    for at in numbered:
        if at and "day" in vocabulary.tags.get(parts[at - 1], ()) and _number(parts[at]):
            return [*parts[: at - 1], *parts[at + 1 :]], _number(parts[at])
    return list(parts), None


def _take_units(
    parts: Sequence[str], vocabulary: Vocabulary, letters: bool
) -> tuple[list[str], list[str]]:
    """The words that are no unit, and the units. `letters`: whether one letter may be a unit."""
    rest: list[str | None] = list(parts)
    units = []
    for start, end, run in runs(parts):
        if run not in vocabulary.units or None in rest[start:end]:
            continue
        is_size = run in ("mm", "um", "in") and start > 0 and parts[start - 1][0].isdigit()
        # A letter or two within a heading is likelier a word, as in "water in slurry".
        is_letter = len(run) == 1 and run.isascii() and (not letters or run in "cdfg")
        if not (is_size or is_letter or (len(run) < 3 and end < len(parts))):
            units.append(vocabulary.units[run])
            rest[start:end] = [None] * (end - start)
    return [word for word in rest if word], units


def _number(text: str) -> float:
    return float(text.replace(",", "."))


def _without(found: re.Match[str], text: str) -> str:
    return f"{text[: found.start()]} {text[found.end() :]}"
