"""What the user has said about a file, on the command line or in a query."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import ValidationError

from service.core.errors import FieldError, InputError, problems_of
from service.reading.layout import Layout, LeaveOut
from service.reading.words import listed

Purpose = Literal["predict", "train", "review"]

_OF_THE_LAYOUT = (
    "encoding", "separator", "quoted", "decimal_mark", "range", "records", "header_rows", "notes",
    "readings", "sieve_unit",
)  # fmt: skip
_ROWS = {"leave_out": "these", "end_at": "onward", "keep": "none"}
READ_KEYS = (
    *_OF_THE_LAYOUT, *_ROWS, "skip_tab", "tabs", "term", "date_format", "year", "fill_down",
    "title", "tab_name", "void", "valid",
)  # fmt: skip
_SEPARATORS = {"tab": "\t", "comma": ",", "semicolon": ";", "bar": "|", "space": " "}


@dataclass(frozen=True)
class ReadOptions:
    sheet: str | None = None  # the tab of a workbook
    settings: Sequence[str] = ()  # FIELD=VALUE, for every row
    columns: Sequence[str] = ()  # HEADING=FIELD, HEADING=label or HEADING=ignore
    factors: Sequence[str] = ()  # for training: the headings of a site's own factors
    read: Sequence[str] = ()  # KEY=VALUE, for anything else that a layout can state
    layout: str = ""  # the document to use
    saved: Sequence[Layout] = ()  # the site's layouts, the latest first

    def said(self, key: str) -> list[str]:
        """Each value that `read` gives for this key."""
        pairs = [text.partition("=") for text in self.read]
        if unknown := [
            name for name, sign, _ in pairs if not sign or name.strip() not in READ_KEYS
        ]:
            raise InputError(
                f'"{listed(unknown, 1)}" is nothing that a layout states. Write KEY=VALUE, where '
                f"KEY is one of: {', '.join(READ_KEYS)}"
            )
        return [value.strip(" ") for name, _, value in pairs if name.strip() == key]

    def over(self, layout: Layout) -> Layout:
        """The layout, with whatever these options say of the sheet as a whole."""
        stated: dict[str, Any] = {key: v[-1] for key in _OF_THE_LAYOUT if (v := self.said(key))}
        if "separator" in stated:
            stated["separator"] = _SEPARATORS.get(stated["separator"], stated["separator"])
        if "range" in stated:
            stated["range"] = stated["range"].upper()
        if self.sheet:
            stated["tab"] = self.sheet
        terms = dict(text.rpartition("=")[::2] for text in self.said("term"))
        remarks = {text: key == "void" for key in ("void", "valid") for text in self.said(key)}
        stated["voided_by"] = layout.voided_by | remarks
        try:
            rules = [
                LeaveOut(text=text, rows=rows)  # type: ignore[arg-type]
                for key, rows in _ROWS.items()
                for text in self.said(key)
            ]
            kept = [rule for rule in layout.leave_out if rule.text not in {r.text for r in rules}]
            return Layout.model_validate(
                dict(layout)
                | stated
                | {"leave_out": (*kept, *rules), "terms": layout.terms | terms}
                | {"skip_tabs": tuple(dict.fromkeys((*layout.skip_tabs, *self.said("skip_tab"))))}
            )
        except ValidationError as error:
            problems = (p._replace(loc=("read", *p.loc)) for p in problems_of(error))
            raise FieldError(*problems) from None
