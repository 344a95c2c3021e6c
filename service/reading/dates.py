"""Dates in any usual spelling. Whether the day or the month comes first is never guessed."""

import datetime
import re
from collections.abc import Collection, Iterable, Sequence
from itertools import filterfalse, islice

import numpy as np
from numpy.typing import NDArray

from service.core.arrays import Mask
from service.reading.numbers import is_blank
from service.reading.table import Cell, text_of
from service.reading.words import tokens

Dates = NDArray[np.datetime64]

_MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
_TIME = re.compile(r"[T\s,]+\d{1,2}:\d\d.*")
_EITHER_ORDER = re.compile(r"\s*(?:[A-Za-z]+\W+)?(\d\d?) ?[/ -] ?(\d\d?) ?[/ -] ?\d\d")
_DATE_ALONE = re.compile(r"\d\d?[/. -](\d\d?|[A-Za-z]{3,9})[/. -](19|20)\d\d")
# A workbook's dates are days since this one. Those of 1954 to 2119 have five digits in this range.
_SERIAL_ZERO, _SERIALS = datetime.date(1899, 12, 30), range(20_000, 80_000)
_UNIX_ZERO = datetime.date(1970, 1, 1)
_NOT_A_TIME = np.iinfo(np.int64).min  # numpy's NaT
_LAST_CENTURY = 69  # two-digit years from this one, as POSIX has it


def orders(cells: Iterable[Cell]) -> list[bool]:
    """Which of day first (True) and month first (False) these dates allow, where it matters."""
    found = (_EITHER_ORDER.match(cell) for cell in set(cells) if isinstance(cell, str))
    pairs = [(int(date[1]), int(date[2])) for date in found if date and date[1] != date[2]]
    allowed = [True] * all(b <= 12 for _, b in pairs) + [False] * all(a <= 12 for a, _ in pairs)
    return allowed if pairs else [True]


def parse_column(cells: Sequence[Cell], day_first: bool) -> tuple[Dates, Mask]:
    """The dates, NaT where there is none, and the rows that hold something else than a date."""
    dates = {cell: _parse(text_of(cell).strip()[:60], day_first) for cell in set(cells)}
    days = {cell: (date - _UNIX_ZERO).days if date else _NOT_A_TIME for cell, date in dates.items()}
    wrong = {cell for cell, date in dates.items() if not date and not is_blank(cell)}
    column = np.fromiter(map(days.__getitem__, cells), np.int64, len(cells))
    rows = np.fromiter(map(wrong.__contains__, cells), bool, len(cells))
    return column.view("datetime64[D]"), rows


def are_dates(cells: Sequence[Cell]) -> bool:
    """Judged by the first few."""
    texts = [text_of(c).strip()[:60] for c in islice(filterfalse(is_blank, cells), 50)]
    return 2 * sum(bool(_parse(text, True) or _parse(text, False)) for text in texts) > len(texts)


def as_iso(cells: Collection[Cell]) -> dict[Cell, Cell]:
    """These different cells as ISO dates, if they are all dates alone and can mean nothing else."""
    if not all(_DATE_ALONE.fullmatch(text_of(cell)) for cell in cells):
        return {}
    allowed = orders(cells)
    dates = {cell: _parse(text_of(cell), allowed[0]) for cell in cells} if len(allowed) == 1 else {}
    return {cell: date.isoformat() for cell, date in dates.items() if date}


def _parse(text: str, day_first: bool) -> datetime.date | None:
    text = _TIME.sub("", text)
    if re.fullmatch(r"[0-9]{5}([.,][0-9]+)?", text) and int(text[:5]) in _SERIALS:
        return _SERIAL_ZERO + datetime.timedelta(int(text[:5]))
    if re.fullmatch(r"(19|20)[0-9]{6}", text):
        text = f"{text[:4]}-{text[4:6]}-{text[6:]}"
    parts = tokens(text)
    numbers = [part for part in parts if part.isdigit()]
    named = [n for n, month in enumerate(_MONTHS, 1) for part in parts if _is_month(part, month)]
    if len(named) == 1 and len(numbers) == 2:
        day, year = numbers[::-1] if len(numbers[0]) == 4 else numbers
        month = str(named[0])
    elif len(numbers) != 3:
        return None
    elif len(numbers[0]) == 4:
        year, month, day = numbers
    elif day_first or not _EITHER_ORDER.match(text):  # with points, the day always comes first
        day, month, year = numbers
    else:
        month, day, year = numbers
    if len(year) not in (2, 4):
        return None
    century = 0 if len(year) == 4 else 1900 if int(year) >= _LAST_CENTURY else 2000
    try:
        return datetime.date(century + int(year), int(month), int(day))
    except (ValueError, OverflowError):
        return None


def _is_month(word: str, month: str) -> bool:
    return len(word) >= 3 and month.startswith(word)
