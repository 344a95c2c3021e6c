"""Each column's cells as numbers, dates or text, and the faults among them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from service.concrete.catalogue import STRENGTH, Property
from service.core.arrays import Floats, Ints, Mask, Texts
from service.core.errors import InputError
from service.reading import roles
from service.reading.apply import dates, numbers, units
from service.reading.apply.dates import Dates
from service.reading.apply.numbers import Numbers
from service.reading.apply.records import ReadColumn, Records
from service.reading.layout import Fixed
from service.reading.sources.grid import Cell, text_of
from service.reading.words import listed, squash, tidy

# A log writes a refusal as ">50", "50/75 mm" or "R". Like one in an AGS file, it gives no count.
_BLOW_COUNT = "spt_n"
_NO_RESULT = "; leave it blank if the specimen was not tested, or write 0 if it never set"


class ColumnFault(NamedTuple):
    """Of some cells of one column."""

    rows: Ints
    field: str
    heading: str
    msg: str
    code: str


class Series(NamedTuple):
    """One specimen's result for each record, or NaN."""

    measured: Property
    nominal_days: float | None  # the age in its heading, if that gives one
    shape: str
    number: int  # among the specimens of this age and shape
    values: Floats
    bounds: Texts
    age_days: Floats
    is_dated: Mask  # the record gives a day for this test, whether or not it has been made
    headings: Sequence[str]  # of the columns that it was read from


@dataclass
class Values:
    records: Records
    numbers: dict[str, Floats] = field(default_factory=dict)  # in the fields' own units
    levels: dict[str, Texts] = field(default_factory=dict)
    labels: dict[str, Texts] = field(default_factory=dict)
    series: list[Series] = field(default_factory=list)
    shapes: tuple[Texts, Floats] | None = None  # each record's kind of specimen, and its width
    stated: dict[ReadColumn, Floats] = field(default_factory=dict)  # before any conversion
    faults: list[ColumnFault] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.records)

    def blank(self) -> Floats:
        return np.full(len(self), np.nan)

    def refuse(self, where: Mask, column: ReadColumn, msg: str, code: str) -> None:
        if where.any():
            spec = column.spec
            role = STRENGTH.name if spec.role == roles.LOAD.name else spec.role
            self.faults.append(ColumnFault(np.flatnonzero(where), role, spec.heading, msg, code))

    def text(self, role: str) -> Texts:
        """Where several columns have this role, their texts are joined."""
        columns = [column.cells.map(_as_text, object) for column in self.records.of(role)]
        if len(columns) == 1:
            return columns[0]
        joined = [" ".join(filter(None, texts)) for texts in zip(*columns, strict=True)]
        return np.array(joined or [""] * len(self), dtype=object)

    def dates(self, columns: Sequence[ReadColumn]) -> Dates:
        """Each row's first date among these columns, or NaT."""
        found = np.full(len(self), "NaT", "datetime64[D]")
        for column in columns:
            days, wrong = dates.parse_column(
                column.cells, column.spec.date_format, column.spec.year
            )
            self.refuse(wrong, column, "is not a date", "date")
            found = np.where(np.isnat(found), days, found)
        return found

    def one(self, role: str) -> Floats:
        """A quantity that a row has once. Several columns of it, as in two tabs, must agree."""
        found = self.blank()
        for column in self.records.of(role):
            read = self.read(column)
            differ = np.abs(read - found) > 0
            self.refuse(differ, column, "differs from another column of it", "contradiction")
            found = np.where(np.isnan(found), read, found)
        return found

    def read(self, column: ReadColumn) -> Floats:
        """A column in its field's unit, NaN where it is blank. A bound is a fault."""
        values, bounds = self.read_with_bounds(column)
        is_bound = bounds != ""
        if self.records.kind_of(column.spec) == "limit":  # as in ">= 2" for a minimum
            is_bound &= bounds != (">" if column.spec.role.startswith("spec_min") else "<")
        if column.spec.role != _BLOW_COUNT:
            self.refuse(is_bound, column, numbers.FAULTS["bound"], "bound")
        values[is_bound] = self.stated[column][is_bound] = np.nan
        return values

    @np.errstate(over="ignore")  # whatever overflows is out of range
    def read_with_bounds(self, column: ReadColumn) -> tuple[Floats, Texts]:
        spec = column.spec
        variable, factor = self.records.variable(spec.role), self.conversion(column).factor
        parsed = self.parse(column)
        self.stated[column] = parsed.values
        values = parsed.values.copy() if factor == 1 else numbers.tidied(parsed.values * factor)
        if isinstance(spec, Fixed) and spec.source == "value":  # said once, not for every row
            is_plain = not self.conversion(column).per
            if parsed.faults is not None or (is_plain and variable.excludes(values).any()):
                fault = (
                    variable.advice if parsed.faults is None else numbers.FAULTS[parsed.faults[0]]
                )
                raise InputError(f"the value set for {spec.role} {fault}")
        for code in {*parsed.faults} - {""} if parsed.faults is not None else ():
            if spec.role != _BLOW_COUNT or code in ("spreadsheet_error", "uncalculated"):
                is_remark = code == "not_a_number" and spec.role in (STRENGTH.name, roles.LOAD.name)
                msg = numbers.FAULTS[code] + _NO_RESULT * is_remark
                self.refuse(parsed.faults == code, column, msg, code)
        if variable in roles.OF_A_REGISTER and variable.role != "ingredient":
            self.refuse(
                variable.excludes(values) & (values != 0), column, variable.advice, "out_of_range"
            )
        bounds = np.full(len(self), "", dtype=object) if parsed.bounds is None else parsed.bounds
        return values, bounds

    def parse(self, column: ReadColumn) -> Numbers:
        spec, own = column.spec, self.conversion(column)
        variable = self.records.variable(spec.role)

        def is_own_unit(text: str) -> bool:
            if text.replace(" ", "") == ":1":  # as in 2:1
                return spec.role.endswith("_ratio") or spec.unit.startswith("ratio")
            is_percent = text.strip() == "%" and spec.unit.startswith("%")
            return is_percent or (bool(squash(text)) and units.conversion(variable, text) == own)

        mark = self.records.layout.decimal_mark
        if isinstance(spec, Fixed) and spec.source == "value":
            mark = "" if "," in spec.value else "."
        # An ingredient that is "not known" is an error, since a blank one counts as zero.
        return numbers.parse_column(column.cells, mark, is_own_unit, variable.role != "ingredient")

    def conversion(self, column: ReadColumn) -> units.Conversion:
        spec = column.spec
        if found := units.conversion(self.records.variable(spec.role), spec.unit):
            return found
        raise InputError(
            f'the layout gives "{listed([spec.heading])}" a unit that is not one of {spec.role}'
        )


def _as_text(cell: Cell) -> str:
    return tidy(text_of(cell))
