"""A table on its way to becoming rows: each column with its meaning, and what is read so far."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from service.concrete.catalogue import STRENGTH
from service.core.arrays import Floats, Ints, Mask, Texts
from service.core.errors import InputError
from service.core.variable import Variable
from service.models.model import Model
from service.reading import numbers
from service.reading.dates import Dates
from service.reading.instructions import Glossary, Purpose
from service.reading.qualifiers import Meaning
from service.reading.register import REGISTER
from service.reading.table import Cell, Table, text_of
from service.reading.words import factor_of, squash

# Logs give these as a range or a remark too, such as "2.0-2.5" or ">50". That counts as not known.
_OFTEN_NO_NUMBER = ("depth_m", "spt_n")
_NO_RESULT = "; leave it blank if the specimen was not tested, or write 0 if it never set"


@dataclass(eq=False)
class Column:
    heading: str
    cells: Sequence[Cell]
    meaning: Meaning
    is_set: bool = False  # by a setting, not in the file
    used: bool = False
    choices: Sequence[str] = ()  # for a doubtful column: what the user might say that it is
    as_typed: Sequence[Cell] = ()  # for the answer, if some of `cells` were filled in from above
    stated: Floats | None = None  # its numbers before any conversion, once they are read

    def question(self, doubt: str, *choices: str) -> None:
        self.meaning, self.choices = self.meaning._replace(doubt=doubt), choices


class ColumnFault(NamedTuple):
    """Of some cells of one column."""

    rows: Ints
    field: str
    heading: str
    msg: str
    type: str


@dataclass
class Draft:
    table: Table
    columns: list[Column]
    glossary: Glossary
    purpose: Purpose
    model: Model | None
    file_headings: list[str]  # of every table that was read, whatever becomes of its columns
    decimal_mark: numbers.Mark = "."
    numbers: dict[str, Floats] = field(default_factory=dict)  # in the fields' own units
    levels: dict[str, Texts] = field(default_factory=dict)
    texts: dict[str, list[str]] = field(default_factory=dict)
    headings: dict[str, str] = field(default_factory=dict)  # the column that each field came from
    cast_dates: Dates | None = None
    faults: list[ColumnFault] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.table)

    def variable(self, name: str) -> Variable:
        return self.glossary.vocabulary.variable(name)

    def fields(self) -> list[str]:
        """Those that the columns name, in the file's order."""
        return list(dict.fromkeys(c.meaning.field for c in self.columns if c.meaning.field))

    def of(self, name: str) -> list[Column]:
        """The columns of a field, but for doubtful ones."""
        return [c for c in self.columns if c.meaning.field == name and not c.meaning.doubt]

    def one(self, name: str) -> Column | None:
        """The column of a field that can have only one. Any rival becomes doubtful."""
        columns = self.of(name)
        for rival in columns[1:]:
            rival.question(f'and "{columns[0].heading}" are both {name}; keep one')
        return columns[0] if columns else None

    def doubtful(self) -> list[Column]:
        return [column for column in self.columns if column.meaning.doubt]

    def refuse(self, where: Mask, name: str, heading: str, msg: str, kind: str) -> None:
        if where.any():
            self.faults.append(ColumnFault(np.flatnonzero(where), name, heading, msg, kind))

    def text_of(self, column: Column) -> list[str]:
        column.used = True
        return [cell.strip() if isinstance(cell, str) else text_of(cell) for cell in column.cells]

    @np.errstate(over="ignore")  # whatever overflows is out of range
    def numbers_of(self, column: Column, needed: Mask | bool = True) -> Floats:
        """A column in its field's unit, NaN where blank. Only `needed` cells can be at fault."""
        name, unit = column.meaning.field, column.meaning.unit
        variable, factor = self.variable(name), factor_of(name, unit) or 1.0

        def is_own_unit(text: str) -> bool:
            if text.replace(" ", "") == ":1":  # as in 2:1
                return name.endswith("_ratio") or unit == "ratio"
            return bool(squash(text)) and (
                squash(text) == unit
                or factor_of(name, squash(text)) == (factor_of(name, unit) if unit else 1)
            )

        mark = (
            numbers.decimal_mark([column.cells[:1]], False) if column.is_set else self.decimal_mark
        )
        # An ingredient that is "not known" is an error, since a blank one counts as zero.
        optional = variable.role != "ingredient"
        cells = _without_signs(column) if variable.role == "limit" else column.cells
        column.stated, wrong = numbers.parse_column(cells, mark, optional, is_own_unit)
        factor *= 10.0**column.meaning.exponent
        values = column.stated.copy() if factor == 1 else tidied(column.stated * factor)
        column.used = True
        self.headings.setdefault(name, column.heading)
        if column.is_set:  # said once for the call, not once for every row
            if wrong or (variable.excludes(values[:1]).any() and not column.meaning.basis):
                raise InputError(f"the value set for {name} {wrong.get(0, variable.advice)}")
        elif name not in _OFTEN_NO_NUMBER:
            for msg in dict.fromkeys(wrong.values()):
                where = np.zeros(len(self), dtype=bool)
                where[[row for row, fault in wrong.items() if fault == msg]] = True
                is_remark = name == STRENGTH.name and msg == numbers.NOT_A_NUMBER
                advice = _NO_RESULT if is_remark else ""
                self.refuse(where & needed, name, column.heading, msg + advice, "number")
        if name in REGISTER and variable.role != "ingredient":
            beyond = variable.excludes(values) & needed
            self.refuse(beyond, name, column.heading, variable.advice, "out_of_range")
        return values


def _without_signs(limits: Column) -> Sequence[Cell]:
    """A minimum may be written as ">= 2", and a maximum as "<= 4"."""
    signs = " =>\u2265" if limits.meaning.field.startswith("spec_min") else " =<\u2264"
    bare: dict[Cell, Cell] = {
        cell: cell.lstrip(signs) for cell in set(limits.cells) if isinstance(cell, str)
    }
    return [bare.get(cell, cell) for cell in limits.cells]


def tidied(values: Floats) -> Floats:
    """To 12 significant digits, so that 0.012 mm is exactly 12 micrometres."""
    with np.errstate(all="ignore"):
        scale = 10.0 ** np.clip(11 - np.floor(np.log10(np.abs(values))), 0, 22)
        return np.where(np.abs(values) > 1e-10, np.rint(values * scale) / scale, values)
