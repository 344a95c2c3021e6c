"""A file of results, reviewed: what the command and the route share."""

import re
from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple

from service.concrete.catalogue import MASS_SUFFIX
from service.concrete.specification import SETTINGS, Specification, of_settings
from service.core.errors import TooLargeError
from service.core.labels import DATA_ORIGIN
from service.core.limits import MAX_REVIEW_CELLS
from service.models.model import Model
from service.reading.sheet import ReadOptions, Sheet, read_sheet
from service.review.register import Register
from service.review.run import Review, review
from service.review.terms import Terms

_PLAIN_NUMBER = re.compile(r"\s*-?[0-9.]{1,30}([eE][+-]?[0-9]{1,2})?\s*")


class ReviewedRun(NamedTuple):
    """A review, with all that a report must say of where it came from."""

    model: Model
    register: Register
    review: Review
    sheet: Sheet | None = None  # None for results that were sent as JSON
    sha256: str = ""  # of the file

    @property
    def is_simulated(self) -> bool:
        origins = set(self.register.rows.label(DATA_ORIGIN.name).tolist())
        return any(origin.lower() == "simulated" for origin in origins)


def named_or_set(named: Specification | None, settings: Sequence[str]) -> Specification:
    """The named specification, or else the one that these settings state.

    The reader gives every setting to every row as well. So a limit in another unit still holds, and
    one that is laxer than a named specification's is found out like any row's own.
    """
    pairs = (text.partition("=") for text in settings)
    limits = [
        f"{n}={v}" for n, _, v in pairs if n.strip() in SETTINGS and _PLAIN_NUMBER.fullmatch(v)
    ]
    return named or Specification().amended(of_settings(limits))


def _has_weights(sheet: Sheet) -> bool:
    """Whether the file itself gives weights, in columns or in a tab of mixes."""
    layout = sheet.layout and (sheet.layout.mixes or sheet.layout)
    return layout is not None and any(role.endswith(MASS_SUFFIX) for role in layout.roles())


def review_file(
    model: Model, data: bytes, options: ReadOptions, terms: Terms, extrapolate: bool
) -> ReviewedRun:
    sheet = read_sheet(data, model.task, "review", options, model)
    if len(sheet.rows) * len(sheet.table.header) > MAX_REVIEW_CELLS:
        raise TooLargeError(f"a review takes at most {MAX_REVIEW_CELLS:,} cells; split the run")
    register = Register(
        sheet.rows,
        sheet.place,
        sheet.lines.tolist(),
        sheet.error,
        sheet.open_headings,
        _has_weights(sheet),
    )
    found = review(model, register, terms, extrapolate)
    return ReviewedRun(model, register, found, sheet, sha256(data).hexdigest())
