"""What the headings of a sieve sheet say: a size, its unit, and what was measured at it."""

import re
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from service.grouting.catalogue import SIEVE_SIZE
from service.reading.grading import sieves
from service.reading.roles import READING, TARE, TOTAL
from service.reading.suggest.qualifiers import Meaning
from service.reading.suggest.vocabulary import Vocabulary
from service.reading.words import words

MEASURE_TAGS = {"passing", "retained", "cumulative", "each", "percent", "mass"}
_OF_A_HEADING = MEASURE_TAGS | {
    "plain", "sieve_size", "of_a_sieve", "tare", "gross", "pan", "whole", "sedimentation",
}  # fmt: skip
_UNITS = ("mm", "um", "cm", "in", "inch", "inches", "micron", "microns", "мм", "мкм", "phi", "φ")
_SAMPLE_LETTER = re.compile(r"[A-CE-Z](?![^\W\d]|\.\w)")  # as in "A % passing"; D is a diameter
# "2-0.5 mm" heads a size fraction: what passed the coarser sieve and stayed on the finer.
# What "passes" such a range could be meant of either sieve, so that names no size.
_FRACTION = re.compile(r"\d ?(?:mm|мм)? ?[-\u2013\u2014~\uff5e] ?\d+(?![\d/])")


class Measure(NamedTuple):
    """What some readings are. None is for what their heading does not say."""

    retained: bool | None = None
    cumulative: bool | None = None
    mass: bool | None = None

    @classmethod
    def of(cls, tags: frozenset[str] | set[str]) -> "Measure":
        def says(yes: str, no: str) -> bool | None:
            return yes in tags if (yes in tags) != (no in tags) else None

        mass = False if "percent" in tags else True if "mass" in tags else None
        return cls(says("retained", "passing"), says("cumulative", "each"), mass)

    def otherwise(self, other: "Measure") -> "Measure":
        """With what it does not say taken from another heading."""
        return Measure(*(b if a is None else a for a, b in zip(self, other, strict=True)))

    def agrees_with(self, other: "Measure") -> bool:
        return self.otherwise(other) == other.otherwise(self)

    @property
    def directness(self) -> tuple[bool, ...]:
        """Of several columns for one test, the one that needs the least working is read."""
        return (
            self.retained is not None,
            not self.retained,
            self.mass is False,
            bool(self.cumulative),
        )


def sieve_tags(text: str, vocabulary: Vocabulary) -> frozenset[str] | None:
    """What a text says of sieves and readings; None if it has any other word."""
    parts = [word for word in words(text) if word not in _UNITS]
    if _SAMPLE_LETTER.match(text):
        return None
    for phrases in (
        vocabulary.phrases(parts),
        [(w, vocabulary.tags.get(w, set())) for w in parts],
    ):
        if all(tags & _OF_A_HEADING for _, tags in phrases):
            return frozenset(vocabulary.tags_in(" ".join(parts)) & _OF_A_HEADING)
    return None


def is_total(text: str, vocabulary: Vocabulary) -> bool:
    """As "Total" and "Initial dry mass (g)" are, of a sample."""
    tags = sieve_tags(text, vocabulary) or frozenset()
    is_amount = "mass" in tags or "summary" in vocabulary.tags_in(text)
    return "whole" in tags and is_amount and not tags & {"passing", "percent"}


@lru_cache(maxsize=4096)
def meaning_of(heading: str, vocabulary: Vocabulary) -> Meaning | None:
    """A column of sizes, of readings or of masses, or the readings at one sieve."""
    sizes, rest = sieves.sizes_in(heading)
    tags = sieve_tags(rest, vocabulary)
    if tags is None or _SAMPLE_LETTER.match(heading):
        return None
    if "pan" in tags:
        return Meaning(READING.name, sieve="pan", tags=tags)
    unit = sieve_unit(rest, vocabulary)
    is_a_range = len(sizes) == 2 and sizes[0].unit in ("", sizes[1].unit)
    if is_a_range and _FRACTION.search(heading) and "passing" not in tags:
        finer = sieves.Size(min(size.number for size in sizes), sizes[1].unit)
        return Meaning(READING.name, unit, sieve=_written(finer), tags=tags | {"retained", "each"})
    if sizes:
        written = " ".join(_written(size) for size in sizes)
        return Meaning(
            READING.name, unit, sieve=written, tags=tags | {"below"} if "<" in rest else tags
        )
    return _of_a_column(tags, unit, bool(words(heading)))


def _of_a_column(tags: frozenset[str], unit: str, has_words: bool) -> Meaning | None:
    measure = Measure.of(tags)
    if "gross" in tags:
        return Meaning(READING.name, tags=tags | {"retained", "each", "mass"})
    if "tare" in tags and measure.retained is None:
        return Meaning(TARE.name)
    if "whole" in tags and measure.retained is None and measure.mass:
        return Meaning(TOTAL.name)
    if measure.retained is not None or measure.cumulative is not None:
        return Meaning(READING.name, tags=tags)
    is_of_sizes = "sieve_size" in tags or (unit and "whole" not in tags)  # "Sample No." is not
    if has_words and not tags & MEASURE_TAGS and is_of_sizes:
        return Meaning(SIEVE_SIZE.name, unit, tags=tags)
    return replace(Meaning(READING.name, tags=tags), is_weak=True) if tags & MEASURE_TAGS else None


def sieve_unit(text: str, vocabulary: Vocabulary) -> str:
    """The unit that a heading gives to bare sizes, or the series of its numbered sieves."""
    said = words(text)
    if "phi" in said or ("φ" in said and not sieves.stated_unit(text)):
        return "phi"
    if unit := sieves.stated_unit(text):
        return unit
    is_numbered = "mesh" in said or "numbering" in vocabulary.tags_in(
        text.lower().replace("name", "").replace("designation", "")
    )
    if "bs" in said and is_numbered:
        return "BS No."
    return "ASTM No." * is_numbered


def _written(size: sieves.Size) -> str:
    number = f"{size.number:.10g}"
    return f"No. {number}" if size.unit == "No." else f"{number} {size.unit}".strip()
