"""How a file was read, in sentences: the rows that were read and left out, and the conversions."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from service.core.prose import counted
from service.core.units import split_name
from service.reading.apply import rows
from service.reading.apply.records import Records
from service.reading.apply.units import conversion
from service.reading.layout import UNREAD, Column, Fixed
from service.reading.roles import OF_A_SIEVE_SHEET
from service.reading.sources.pages import Source
from service.reading.table import letters
from service.reading.words import listed, squash

_MOST_LISTED = 40
_LEFT_OUT = {rows.NOTE: "as notes", rows.UNFILLED: "with nothing to read"}


def sentences(records: Records, source: Source) -> list[str]:
    what = "column" if records.table.across else "row"
    names = [tab.block.frame.page.name for tab in records.tabs]
    tabs = f" of {'tabs' if names[1:] else 'tab'} {listed(names)}" if any(names) else ""
    said = [f"Read {len(records):,} {what}{'s' * (len(records) != 1)}{tabs}.", *_columns(records)]
    for reason, places in _left_out(records).items():
        why = _LEFT_OUT.get(reason, f'marked "{listed([reason])}"')
        said.append(f"Left out {counted(len(places), what)} {why}: {listed(places)}.")
    if records.continued is not None:
        numbers = np.array(records.table.row_numbers)[records.continued].tolist()
        said.append(f'Blanks were read as "as above" in these rows: {listed(numbers)}.')
    for tab in records.tabs:
        page, read = tab.block.frame.page, tab.block.row_numbers[tab.reasons == rows.RECORD]
        hidden: Sequence[int] = (
            sorted({*page.hidden_rows} & {*read.tolist()}) if page.hidden_rows else ()
        )
        if hidden := page.hidden_rows if records.table.across else hidden:
            said.append(f'Hidden rows of tab "{page.name}" were read too: {listed(hidden)}.')
    mixes = records.layout.mixes.tab if records.layout.mixes else ""
    if unread := [name for name in source.tab_names if name not in (*names, mixes)]:
        said.append(f"These tabs were not read: {listed(unread)}.")
    if not (encoding := records.layout.encoding or "utf").startswith("utf"):
        said.append(f"The text was read as {encoding}; if names look wrong, save it as UTF-8.")
    return said


def _left_out(records: Records) -> dict[str, list[str]]:
    """By reason, the places of the rows that hold something and are no records."""
    places = defaultdict(list)
    for tab in records.tabs:
        name = f"{tab.block.frame.page.name} " * (len(records.tabs) > 1)
        told = ~np.isin(tab.reasons, (rows.RECORD, rows.BLANK, rows.HEADER))
        for reason, number in zip(tab.reasons[told], tab.block.row_numbers[told], strict=True):
            places[reason].append(f"{name}{letters(number) if records.table.across else number}")
    return places


def read_as(column: Column, records: Records) -> str:
    """The field, with the age and the unit if there is anything to say of them."""
    variable = records.variable(column.role)
    is_converted = not variable.is_text and conversion(variable, column.unit) != (1, "", False)
    age = f" at {column.age_days:g} days" if column.age_days else ""
    return column.role + age + f" (from {column.unit})" * is_converted


def _with_unit(fixed: Fixed, records: Records) -> str:
    """A value such as "100 mm" brings its own unit, and a ratio has none."""
    unit = fixed.unit or records.variable(fixed.role).unit
    needs_unit = fixed.value[-1:].isdigit() and unit != "1"
    return listed([f"{fixed.value} {unit}" if needs_unit else fixed.value])


def _columns(records: Records) -> list[str]:
    """For the columns whose headings do not say what they were read as, and the fixed values."""
    headings, said = defaultdict(list), []
    for column in records.columns:
        spec = column.spec
        if spec.role in UNREAD or records.variable(spec.role) in OF_A_SIEVE_SHEET:
            continue
        if isinstance(spec, Fixed) and spec.title_cell:
            said.append(f"Took {spec.role} as the title gives it: {_with_unit(spec, records)}.")
        elif isinstance(spec, Fixed) and spec.source != "value":
            origin = "each tab's name" if spec.source == "tab" else "the title"
            said.append(f"Took {spec.role} from {origin}: {listed(column.cells.texts(), 3)}.")
        elif not isinstance(spec, Fixed):
            told = read_as(spec, records)
            if told != spec.role or not squash(spec.heading).startswith(
                squash(split_name(told)[0])
            ):
                headings[told].append(f'"{listed([spec.heading])}"')
    read = [f"{listed(same, 1)} as {field}" for field, same in headings.items()]
    return [f"Read {'; '.join(read[:_MOST_LISTED])}."] * bool(read) + said
