"""Numbers as people type them: either decimal mark, grouped thousands, a unit after them."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Literal

import numpy as np

from service.core.arrays import Floats
from service.reading.table import UNCALCULATED, Cell
from service.reading.words import UNITS, squash, with_carets

Mark = Literal[".", ",", ""]  # "" where the file does not show which it uses

NOT_A_NUMBER = "is not a number"
_BLANK = {"", "-", "\N{EN DASH}", "\N{EM DASH}"}
# Full-width signs and digits, and the typeset minus.
_PLAIN = {0xFEE0 + ord(sign): sign for sign in "+,-.0123456789"} | {0x2212: "-"}
_NOT_KNOWN = {
    "n/a", "na", "n.a.", "#n/a", "null", "none", "nan", "pending", "not tested", "tbd", "tbc",
    "tba", "nt", "n/t", "n.t.", "not due", "awaited", "no result", "--", "---",
}  # fmt: skip
_SAMPLE = 200  # different cells, by which a column's kind is judged
_NUMBER = re.compile(
    r"([+-]?[0-9.,][0-9.,]*(?:[ '\u2019\u00a0\u202f][0-9]{3}(?![0-9])[0-9.,]*)*"
    r"(?:[eE][+-]?[0-9]+)?)\s*(.*)",
    re.DOTALL,
)
_TIMES_TEN = re.compile(r"(?<=[0-9]) ?[xX*\u00d7\u00b7] ?10 ?(?:\^ ?|(?=-))(?=[+-]?[0-9])")
_BOUND = re.compile(r"[<>\u2264\u2265]=? ?[0-9.,]")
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


def is_blank(cell: Cell) -> bool:
    """Empty, or saying that the value is not known."""
    return isinstance(cell, str) and (cell.strip() in _BLANK or cell.strip().lower() in _NOT_KNOWN)


def numeric_share(cells: Iterable[Cell], with_unit: bool = True) -> float | None:
    """The share of a column's different values that are numbers; None if it has no values."""
    filled = list(islice((cell for cell in dict.fromkeys(cells) if not is_blank(cell)), _SAMPLE))
    return sum(_is_number(cell, with_unit) for cell in filled) / len(filled) if filled else None


def _is_number(cell: Cell, with_unit: bool) -> bool:
    if isinstance(cell, float) or cell == UNCALCULATED:
        return True
    found = _number_in(cell.strip())
    return bool(found and (not found[2] or (with_unit and squash(found[2]) in UNITS)))


def _number_in(text: str) -> re.Match[str] | None:
    """The number that a text begins with, and the rest. 2.3x10^-9 is 2.3e-9."""
    text = text[:100].translate(_PLAIN)
    found = _NUMBER.fullmatch(text)
    if found and found[2]:
        return _NUMBER.fullmatch(_TIMES_TEN.sub("e", found[1] + with_carets(text[found.end(1) :])))
    return found


def decimal_mark(columns: Iterable[Sequence[Cell]], point_may_group: bool) -> Mark:
    """The mark that the file's unambiguous numbers use."""
    shown, has_commas = set(), False
    for column in columns:
        text = "\n".join(cell for cell in set(column) if isinstance(cell, str))
        text = text if text.isascii() else text.translate(_PLAIN)
        shown |= {mark for mark in ".," if mark in text and _SHOWS[mark].search(text)}
        has_commas |= "," in text
    if len(shown) == 1:
        return "." if "." in shown else ","
    return "" if shown or point_may_group or has_commas else "."


def parse_column(
    cells: Sequence[Cell], mark: Mark, optional: bool, is_own_unit: Callable[[str], bool]
) -> tuple[Floats, dict[int, str]]:
    """The numbers, NaN where blank, and what is wrong with each cell that is not one."""
    values: dict[Cell, float] = {}
    faults: dict[Cell, str] = {}
    for cell in set(cells):
        try:
            if isinstance(cell, float) or (mark == "." and cell.replace(".", "", 1).isdecimal()):
                value = float(cell)
            else:
                value = _parse(cell.strip(), mark, optional, is_own_unit)
            if math.isinf(value):
                raise ValueError("is too large a number")
        except ValueError as error:
            value, faults[cell] = math.nan, str(error)
        values[cell] = value
    wrong = (
        {row: faults[cell] for row, cell in enumerate(cells) if cell in faults} if faults else {}
    )
    return np.fromiter(map(values.__getitem__, cells), float, len(cells)), wrong


def _parse(text: str, mark: Mark, optional: bool, is_own_unit: Callable[[str], bool]) -> float:
    if text in _BLANK or (optional and text.lower() in _NOT_KNOWN):
        return math.nan
    if text == UNCALCULATED:
        raise ValueError("is a formula with no saved result; open the workbook and save it")
    if _BOUND.match(text):
        raise ValueError("is a bound, not a value; write the number alone, or leave the cell blank")
    found = _number_in(text)
    if not found or len(text) > 100:
        raise ValueError(NOT_A_NUMBER)
    if _FURTHER_NUMBER.match(found[2]):
        raise ValueError("holds several numbers; give each a column of its own")
    if found[2] and not is_own_unit(found[2]):
        raise ValueError("has something after the number that is not the column's unit")
    number = re.sub(r"[^0-9.,eE+-]", "", found[1])
    if _EITHER.fullmatch(number):
        if not mark:
            raise ValueError(
                "could be a decimal or a number of thousands; write it with no thousands "
                "separator, or with more or fewer than three decimals"
            )
        number = number.replace("," if mark == "." else ".", "")
    elif grouping := next((sign for sign in ",." if _GROUPED[sign].fullmatch(number)), None):
        number = number.replace(grouping, "")
    try:
        return float(number.replace(",", "."))
    except ValueError:
        raise ValueError(NOT_A_NUMBER) from None
