"""Dates in any usual spelling. The layout says whether the day or the month comes first."""

import datetime
import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from service.core.arrays import Mask
from service.reading.apply.numbers import is_blank
from service.reading.layout import MONTH_FIRST
from service.reading.sources.grid import Cell, text_of
from service.reading.table import Cells
from service.reading.words import words

Dates = NDArray[np.datetime64]

# In English, French, Spanish, Portuguese, German, Turkish and Russian. A word is a month if it is
# the start, of three letters or more, of that month's names alone.
_MONTHS = (
    "january janvier enero janeiro januar ocak январь января",
    "february fevrier febrero fevereiro februar subat февраль февраля",
    "march mars marzo marco marz mrz mart март марта",
    "april avril abril nisan апрель апреля",
    "may mai mayo maio mayis маи мая",
    "june juin junio junho juni haziran июнь июня",
    "july juillet julio julho juli temmuz июль июля",
    "august aout agosto agustos август августа",
    "september septembre septiembre setembro eylul сентябрь сентября",
    "october octobre octubre outubro oktober ekim октябрь октября",
    "november novembre noviembre novembro kasim ноябрь ноября",
    "december decembre diciembre dezembro dezember aralik декабрь декабря",
)
_LONGEST = 60  # characters
_TIME = re.compile(r"[T\s,]+\d{1,2}:\d\d.*")
# A workbook's dates are days since this one. Those of 1954 to 2119 have five digits in this range.
_SERIAL_ZERO, _SERIALS = datetime.date(1899, 12, 30), range(20_000, 80_000)
_LAST_CENTURY = 69  # two-digit years from this one, as POSIX has it


class Written(NamedTuple):
    """A date as a cell gives it."""

    year: int | None
    day: int
    month: int
    is_ordered: bool  # False for 03/04/2026, whose day and month may be the other way round

    def date(self, date_format: str, year: int | None) -> datetime.date | None:
        day, month = self.day, self.month
        if not self.is_ordered and day != month:
            if not date_format:
                return None
            day, month = (month, day) if date_format == MONTH_FIRST else (day, month)
        try:
            return datetime.date(self.year or year or 0, month, day)
        except (ValueError, OverflowError):
            return None


def written(cell: Cell) -> Written | None:
    text = _TIME.sub("", text_of(cell).strip()[:_LONGEST])
    if re.fullmatch(r"[0-9]{5}([.,][0-9]+)?", text) and int(text[:5]) in _SERIALS:
        text = (_SERIAL_ZERO + datetime.timedelta(int(text[:5]))).isoformat()
    if re.fullmatch(r"(19|20)[0-9]{6}", text):
        text = f"{text[:4]}-{text[4:6]}-{text[6:]}"
    numbers = re.findall("[0-9]+", text)
    named = [month for word in words(text) if (month := _month(word))][-1:]  # after any weekday
    count = len(numbers) + len(named)
    if count == 2 and (named or "/" in text or "月" in text) and len(numbers[0]) < 3:
        first, second = map(int, (*numbers, *named))
        if "月" in text:
            return Written(None, second, first, True)
        return Written(None, first, second, bool(named))
    if count != 3:
        return None
    is_year_first = len(numbers[0]) == 4
    year = numbers.pop(0 if is_year_first else -1)
    day, month = map(int, (*(numbers[::-1] if is_year_first else numbers), *named))
    if len(year) not in (2, 4):
        return None
    century = 0 if len(year) == 4 else 1900 if int(year) >= _LAST_CENTURY else 2000
    return Written(century + int(year), day, month, is_year_first or bool(named))


def _month(word: str) -> int | None:
    found = [n for n, names in enumerate(_MONTHS, 1) if len(word) > 2 and f" {word}" in f" {names}"]
    return found[0] if len(found) == 1 else None


def parse_column(cells: Cells, date_format: str, year: int | None = None) -> tuple[Dates, Mask]:
    """The dates, NaT where there is none, and the rows that hold something else than a date."""
    found = [(parts := written(c)) and parts.date(date_format, year) for c in cells.different]
    wrong = [not (day or is_blank(cell)) for day, cell in zip(found, cells.different, strict=True)]
    return cells.spread(np.array(found, "datetime64[D]")), cells.spread(np.array(wrong, bool))
