"""Two habits of laboratory forms, undone so that one column of readings stands by one of sizes."""

import re
from dataclasses import replace
from math import isnan

from service.core.errors import InputError
from service.reading.grading import sieves
from service.reading.grading.layouts import Block, holds_readings
from service.reading.grading.readings import parse_numbers
from service.reading.table import Cell, text_of

_VESSEL, _SOIL = r"(sieve|tare|pan|container|dish)", r"(soil|sample|retained|material|aggregate)"
_WITH = r"[^+&]*([+&]|\b(and|plus|with)\b).*"
_GROSS = re.compile(rf"\bgross\b|{_VESSEL}{_WITH}{_SOIL}|{_SOIL}{_WITH}{_VESSEL}", re.IGNORECASE)
_TARE = re.compile(r"\b(tare|empty|sieve)\b", re.IGNORECASE)
_SEDIMENTATION = re.compile(r"sedimentation|hydrometer|pipette", re.IGNORECASE)
_NET = "Retained on each sieve (g)"


def without_tares(block: Block) -> Block:
    """A sieve is weighed with its soil. That mass is never a reading: the soil's alone is."""
    meanings = block.meanings
    gross = [at for at, text in enumerate(meanings) if _GROSS.search(text) and _is_mass(text)]
    if not gross:
        return block
    others = {at: text for at, text in enumerate(meanings) if at not in gross}
    tares = [at for at, text in others.items() if _is_tare(text)]
    # The weighings become columns of tares, which no layout takes for a sample or its name.
    meanings = ["tare" if at in (*gross, *tares) else text for at, text in enumerate(meanings)]
    columns = list(block.table.columns)
    if not any(map(holds_readings, meanings)):
        if len(gross) != 1 or len(tares) != 1:
            raise InputError(
                f'"{block.table.header[gross[0]]}" includes the sieve\'s own mass; give one column '
                'of it beside "Empty sieve (g)", or the soil alone as "Mass retained (g)"'
            )
        meanings[gross[0]], columns[gross[0]] = _NET, _net_masses(block, gross[0], tares[0])
    return block._replace(table=replace(block.table, columns=columns), meanings=meanings)


def _is_mass(heading: str) -> bool:
    return sieves.measure_of(heading).mass is not False


def _is_tare(heading: str) -> bool:
    is_weighed = sieves.measure_of(heading).mass or "tare" in heading.lower()
    return bool(is_weighed and _TARE.search(heading)) and not holds_readings(heading)


def _net_masses(block: Block, gross_at: int, tare_at: int) -> list[Cell]:
    """Where a weighing lacks its other half, the cell holds words, and so is reported."""
    cells = block.table.columns[gross_at]
    gross, tare = (
        parse_numbers(block.table.columns[at], sieves.MASS_UNITS)[0] for at in (gross_at, tare_at)
    )
    return [
        "" if not text_of(cell).strip() else "no tare" if isnan(mass) else mass
        for cell, mass in zip(cells, (gross - tare).round(10).tolist(), strict=True)
    ]


def with_sedimentation_below(block: Block, size_at: int) -> Block:
    """A British report prints the sedimentation beside the sieving. They are one curve."""
    meanings, table = block.meanings, block.table
    pairs = [
        at
        for at in range(len(meanings) - 1)
        if holds_readings(meanings[at + 1])
        and sieves.is_size_heading(_SEDIMENTATION.sub("", meanings[at]))
    ]
    if len(pairs) != 2 or pairs[0] != size_at:
        return block
    sieving, beside = pairs
    over_it = [text for row in (meanings, *block.above[:1]) for text in row[beside : beside + 2]]
    are_alike = sieves.stated_unit(meanings[sieving]) == sieves.stated_unit(meanings[beside])
    are_alike &= sieves.measure_of(meanings[sieving + 1]) == sieves.measure_of(meanings[beside + 1])
    if not (are_alike and any(map(_SEDIMENTATION.search, over_it))):
        return block
    below = {sieving: table.columns[beside], sieving + 1: table.columns[beside + 1]}
    kept = [at for at in range(len(meanings)) if at not in (beside, beside + 1)]
    blanks = [""] * len(table)
    stacked = replace(
        table,
        header=[table.header[at] for at in kept],
        columns=[[*table.columns[at], *below.get(at, blanks)] for at in kept],
        row_numbers=table.row_numbers * 2,
    )
    return block._replace(table=stacked, meanings=[meanings[at] for at in kept])
