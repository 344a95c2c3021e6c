"""A table of results, in the format that the output's name asks for."""

import io
from pathlib import Path

from service.commands.terminal import deliver
from service.reading.sheet import Sheet
from service.reports.answers import NO_TABS, Columns, Tabs, for_spreadsheet, to_csv


def is_workbook(output: Path | None) -> bool:
    return output is not None and output.suffix.lower() == ".xlsx"


def is_page(output: Path | None) -> bool:
    return output is not None and output.suffix.lower() in (".html", ".htm")


def deliver_table(
    columns: Columns,
    output: Path | None,
    sheet: Sheet | None = None,
    before: Tabs = NO_TABS,
    after: Tabs = NO_TABS,
) -> None:
    """A file is written like the one that `sheet` was read from."""
    if output is None:  # a byte-order mark would trouble the next program in a pipe
        deliver(to_csv(columns, sheet.dialect if sheet else None), None)
    else:
        parts = for_spreadsheet(columns, is_workbook(output), sheet, before, after)
        with io.BytesIO() as content:  # joining the parts would hold them twice
            content.writelines(parts)
            deliver(content.getvalue(), output)
