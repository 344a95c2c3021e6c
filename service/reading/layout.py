"""A layout: the plain, saved document that says what each part of a sheet is."""

import codecs
import json
import re
from hashlib import sha256
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from service.core.errors import FieldError, problems_of
from service.core.limits import MAX_COLUMNS, MAX_REQUEST_BYTES

# The roles that are no field. A label is carried to the answer and the report, and not read.
OPEN, LABEL, IGNORE = "", "label", "ignore"
STATED = "stated"  # a label for a laboratory's own figure, such as a D10, that is worked out again
UNREAD = (OPEN, LABEL, IGNORE, STATED)

DAY_FIRST, MONTH_FIRST = "dd/mm/yyyy", "mm/dd/yyyy"
RANGE = re.compile(r"([A-Z]{0,3})([0-9]{0,7}):([A-Z]{0,3})([0-9]{0,7})")

Shape = Literal["", "cube", "cylinder", "core"]
SieveUnit = Literal["", "mm", "um", "cm", "in", "ASTM No.", "BS No.", "phi"]
Readings = Literal[
    "", "passing %", "passing g", "retained %", "retained g",
    "cumulative retained %", "cumulative retained g",
]  # fmt: skip
_Text = Annotated[str, Field(max_length=1000)]


def _text_encoding(name: str) -> str:
    try:
        b"".decode(name or "ascii")
        "".encode(name or "ascii")
    except LookupError:
        raise ValueError("is not the name of an encoding, such as utf-8 or cp1252") from None
    return name and codecs.lookup(name).name


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Column(_Part):
    """What the cells under one heading are."""

    heading: _Text = Field(description="The texts of the header's rows, joined by spaces")
    role: _Text = Field(
        default=OPEN, description="A field's name, `label` or `ignore`; empty if open"
    )
    unit: _Text = Field(default="", description="Such as `psi`, `1e-9 m/s` or `% of cement`")
    age_days: float | None = Field(default=None, gt=0, le=36500)
    specimen: _Text = Field(default="", description="Its number or letter, among those of one age")
    shape: Shape = ""
    statistic: Literal["", "mean", "deviation", "total"] = Field(
        default="", description="`total` water already includes that in any slurry"
    )
    sieve: _Text = Field(default="", description="Of a reading: such as `0.425`, `No. 40` or `pan`")
    category: bool = Field(default=False, description="Whether a site's own factor is text")
    date_format: Literal["", "dd/mm/yyyy", "mm/dd/yyyy"] = ""
    year: int | None = Field(default=None, ge=1900, le=2200, description="Of dates that give none")
    fill_down: Literal["", "continued", "always"] = Field(
        default="", description="Blanks mean 'as above': in rows that continue a record, or always"
    )
    answered: Literal["", "site", "training"] = Field(
        default="",
        description="Whether the user said so, and for what; such answers serve other sheets",
    )


class Fixed(Column):
    """A value for every row, in place of any column with the same role."""

    source: Literal["value", "title", "tab"] = Field(
        default="value",
        description="`value` itself, the title's cell that `heading` labels, or tab's name",
    )
    value: _Text = ""
    title_cell: _Text = Field(
        default="", description="If this text leaves the title, `value` is asked for"
    )


class LeaveOut(_Part):
    """Rows that are no records, told by the text of a cell. It may end in *, for any text."""

    text: Annotated[str, Field(min_length=1, max_length=1000)]
    heading: _Text = Field(
        default="", description="The column to look in; empty for the first filled cell"
    )
    rows: Literal["these", "onward", "none"] = Field(
        default="these", description="`onward` ends the table there, and `none` keeps such rows"
    )


class Layout(_Part):
    """The header is found by its headings, so that the layout fits next week's sheet too."""

    version: Literal[1] = 1
    task: _Text
    encoding: Annotated[_Text, AfterValidator(_text_encoding)] = ""
    separator: Literal["", ",", ";", "\t", "|", " "] = ""
    quoted: bool = Field(default=True, description='Whether " encloses a cell of a text file')
    decimal_mark: Literal["", ".", ","] = Field(default="", description="It decides what 1,040 is")
    tab: _Text = Field(
        default="", description="The one tab to read; empty for all with these headings"
    )
    skip_tabs: tuple[_Text, ...] = ()
    range: Annotated[str, Field(pattern=f"^({RANGE.pattern})?$")] = Field(
        default="",
        description="The cells to look in, such as `A:D` or `A5:N40`. Saving drops the rows",
    )
    records: Literal["down", "across"] = "down"
    header_rows: int = Field(default=1, ge=0, le=5)
    columns: Annotated[tuple[Column, ...], Field(max_length=2 * MAX_COLUMNS)] = ()
    fixed: Annotated[tuple[Fixed, ...], Field(max_length=MAX_COLUMNS)] = ()
    leave_out: Annotated[tuple[LeaveOut, ...], Field(max_length=MAX_COLUMNS)] = ()
    notes: bool = Field(default=True, description="Leave out a row that is only one sentence")
    terms: dict[_Text, _Text] = Field(
        default={}, description="Cells' texts, and what each is read as"
    )
    voided_by: dict[_Text, bool] = Field(
        default={}, description="Remarks, and whether each makes the results of its row void"
    )
    readings: Readings = ""
    sieve_unit: SieveUnit = ""
    mixes: "Layout | None" = Field(
        default=None, description="Of a tab that gives each mix's weights"
    )

    @classmethod
    def parse(cls, text: str | bytes) -> Self:
        try:
            return cls.model_validate_json(text[:MAX_REQUEST_BYTES])
        except ValidationError as error:
            problems = (p._replace(loc=("layout", *p.loc)) for p in problems_of(error))
            raise FieldError(*problems) from None

    def document(self) -> dict[str, object]:
        """Only what differs from the defaults, and the version."""
        return {"version": self.version, **self.model_dump(mode="json", exclude_defaults=True)}

    def to_json(self) -> bytes:
        return json.dumps(self.document(), indent=2, ensure_ascii=False).encode() + b"\n"

    @property
    def sha256(self) -> str:
        return sha256(self.to_json()).hexdigest()

    def roles(self) -> set[str]:
        return {column.role for column in (*self.columns, *self.fixed)} - {*UNREAD}

    def lasting(self) -> "Layout":
        """As it is saved: with no row numbers, no year and no limits."""
        cells = re.sub("[0-9]", "", self.range)
        return self.model_copy(
            update={
                "columns": tuple(c.model_copy(update={"year": None}) for c in self.columns),
                "range": "" if cells == ":" else cells,
                "fixed": tuple(one for one in self.fixed if not one.role.startswith("spec_")),
                "mixes": self.mixes and self.mixes.lasting(),
            }
        )
