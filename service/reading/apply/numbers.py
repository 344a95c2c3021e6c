"""Numbers as people type them: either decimal mark, grouped thousands, a bound, a unit after."""

import math
import re
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from service.core.arrays import Floats, Texts
from service.reading.sources.grid import UNCALCULATED, Cell
from service.reading.table import Cells
from service.reading.words import with_carets

FAULTS = {
    "not_a_number": "is not a number",
    "spreadsheet_error": "is a spreadsheet's error; mend the formula, or clear the cell",
    "uncalculated": "is a formula with no saved result; open the workbook and save it",
    "bound": "is a bound, not a value; write the number alone, or leave the cell blank",
    "several_numbers": "holds several numbers; give each a column of its own",
    "unknown_unit": "has something after the number that is not the column's unit",
    "decimal_unclear": "could be a decimal or a number of thousands; state the decimal mark, or "
    "write it with no thousands separator",
    "too_large": "is too large a number",
}
_BLANK = {"", "-", "\N{EN DASH}", "\N{EM DASH}"}
_NOT_KNOWN = {
    "n/a", "na", "n.a.", "null", "none", "nan", "pending", "not tested", "tbd", "tbc", "tba", "nt",
    "n/t", "n.t.", "not due", "awaited", "no result", "--", "---",
}  # fmt: skip
_BOUNDS = {"<": "<", "\u2264": "<", ">": ">", "\u2265": ">"}
_LONGEST = 100  # characters
# Full-width signs and digits, and the typeset minus.
PLAIN_SIGNS = {0xFEE0 + ord(sign): sign for sign in "+,-.0123456789<>"} | {0x2212: "-"}
_NUMBER = re.compile(
    r"([+-]?[0-9.,][0-9.,]*(?:[ '\u2019\u00a0\u202f][0-9]{3}(?![0-9])[0-9.,]*)*"
    r"(?:[eE][+-]?[0-9]+)?)\s*(.*)",
    re.DOTALL,
)
_TIMES_TEN = re.compile(r"(?<=[0-9]) ?[xX*\u00d7\u00b7] ?10 ?(?:\^ ?|(?=-))(?=[+-]?[0-9])")
_UP_TO = r"(?:[-\u2013\u2014~\uff5e/\u2026]|to|a|\u00e0|bis)"
_RANGE = re.compile(rf"([0-9][0-9.,]*) ?(?:[a-z]{{1,2}} ?)?{_UP_TO} ?[0-9][0-9.,]*(.*)")
_WITH_A_FRACTION = re.compile(r"([0-9]{1,2}) (1/2|[13]/4|[1357]/8)")  # as inches are written
_FURTHER_NUMBER = re.compile(r"[/;|]? ?[0-9]")
_EITHER = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")  # 1,040: a decimal or a thousand
_GROUPED = {
    ",": re.compile(r"[+-]?[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]*)?"),
    ".": re.compile(r"[+-]?[1-9][0-9]{0,2}(\.[0-9]{3})+(,[0-9]*)?"),
}
_SHOWS = {
    mark: re.compile(
        rf"(?<![0-9.,])0[{mark}][0-9]|[0-9]{{4}}[{mark}][0-9]|[{mark}](?![0-9]{{3}}(?![0-9]))[0-9]"
    )
    for mark in ".,"
}


class Numbers(NamedTuple):
    """An entry for each cell of a column."""

    values: Floats  # NaN where the cell is blank or at fault
    bounds: Texts | None  # "<", ">" or empty; None if there is no bound
    faults: Texts | None  # a code of `FAULTS`, or empty; None if there is no fault


def is_blank(cell: Cell) -> bool:
    """Empty, or saying that the value is not known."""
    return isinstance(cell, str) and (cell.strip() in _BLANK or cell.strip().lower() in _NOT_KNOWN)


def split(cell: Cell) -> tuple[str, str] | None:
    """The number that a cell begins with, after any sign of a bound, and the text that follows."""
    if isinstance(cell, float):
        return repr(cell), ""
    text = cell.strip()[:_LONGEST].translate(PLAIN_SIGNS)
    text = text[1:].lstrip("= ") if text[:1] in _BOUNDS else text
    found = _NUMBER.fullmatch(text)
    if found and found[2]:  # 2.3x10^-9 is 2.3e-9
        found = _NUMBER.fullmatch(_TIMES_TEN.sub("e", found[1] + with_carets(text[found.end(1) :])))
    return (found[1], found[2]) if found and found[1].strip("+-.,") else None


def top_of_range(cell: Cell) -> Cell:
    """A depth such as "2.0-2.5 m" as that of the sample's top, which is what AGS records."""
    found = _RANGE.fullmatch(cell.strip()[:_LONGEST]) if isinstance(cell, str) else None
    return found[1] + found[2] if found else cell


def marks_shown(cells: Cells) -> set[str]:
    """The decimal marks that a column's unambiguous numbers use."""
    texts = (cell[:_LONGEST] for cell in cells.different if isinstance(cell, str))
    text = "\n".join(texts)
    text = text if text.isascii() else text.translate(PLAIN_SIGNS)
    return {mark for mark in ".," if mark in text and _SHOWS[mark].search(text)}


def parse_column(
    cells: Cells, mark: str, is_own_unit: Callable[[str], bool], may_be_unknown: bool = True
) -> Numbers:
    """`mark` decides only what 1,040 is. Without `may_be_unknown`, "n/a" is a fault."""
    different = cells.different
    values = [math.nan] * len(different)
    bounds, faults = np.full((2, len(different)), "", dtype=object)
    for at, cell in enumerate(different):
        if isinstance(cell, float) or (mark == "." and cell.replace(".", "", 1).isdecimal()):
            values[at] = float(cell)
        elif cell.strip() not in _BLANK and not (may_be_unknown and is_blank(cell)):
            try:
                values[at] = _parse(cell.strip(), mark, is_own_unit)
                bounds[at] = _BOUNDS.get(cell.strip()[0].translate(PLAIN_SIGNS), "")
            except ValueError as error:
                faults[at] = str(error)
    numbers = np.array(values)
    faults[np.isinf(numbers)] = "too_large"
    numbers[np.isinf(numbers)] = np.nan
    return Numbers(
        cells.spread(numbers), *(cells.spread(t) if any(t) else None for t in (bounds, faults))
    )


def _parse(text: str, mark: str, is_own_unit: Callable[[str], bool]) -> float:
    """Raises a `ValueError` whose text is a code of `FAULTS`."""
    if text.startswith("#"):
        raise ValueError("uncalculated" if text == UNCALCULATED else "spreadsheet_error")
    if mixed := _WITH_A_FRACTION.fullmatch(text[:_LONGEST]):
        return int(mixed[1]) + float(Fraction(mixed[2]))
    found = split(text)
    if not found or len(text) > _LONGEST:
        raise ValueError("not_a_number")
    number, rest = re.sub(r"[^0-9.,eE+-]", "", found[0]), found[1]
    if _FURTHER_NUMBER.match(rest):
        raise ValueError("several_numbers")
    if rest and not is_own_unit(rest):
        raise ValueError("unknown_unit")
    if _EITHER.fullmatch(number):
        if not mark:
            raise ValueError("decimal_unclear")
        number = number.replace("," if mark == "." else ".", "")
    elif grouping := next((sign for sign in ",." if _GROUPED[sign].fullmatch(number)), None):
        number = number.replace(grouping, "")
    try:
        return float(number.replace(",", "."))
    except ValueError:
        raise ValueError("not_a_number") from None


def tidied(values: Floats) -> Floats:
    """To 12 significant digits, so that 0.012 mm is exactly 12 micrometres."""
    with np.errstate(all="ignore"):
        exponent = 11 - np.floor(np.log10(np.abs(values)))
        scale = 10.0 ** np.clip(exponent, 0, 22)
        return np.where(exponent <= 22, np.rint(values * scale) / scale, values)
