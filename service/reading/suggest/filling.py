"""The columns to fill down. Blanks mean "as above" only where that is the sheet's habit."""

import numpy as np

from service.concrete.catalogue import (
    BREAK_AGE,
    BREAK_STRENGTH,
    CAST_DATE,
    CORRECTION,
    MIX_ID,
    SPECIMEN_ID,
    VOID,
)
from service.core.labels import LOCATION, REMARKS
from service.reading import roles
from service.reading.apply import fill
from service.reading.apply.records import continuing
from service.reading.layout import UNREAD
from service.reading.suggest.draft import Draft
from service.reading.table import Cells
from service.reading.words import key_of

# What belongs to its own row, as a result does.
_OF_ONE_SPECIMEN = (SPECIMEN_ID, VOID, REMARKS, CORRECTION, BREAK_AGE, BREAK_STRENGTH)
_NEVER_FILLED = {one.name for one in (*_OF_ONE_SPECIMEN, *roles.OF_A_SIEVE_SHEET)}


def settle(draft: Draft) -> None:
    said = {*map(key_of, draft.brief.options.said("fill_down"))}
    for proposal in draft.proposals:
        if "none" in said or key_of(proposal.heading.text) in said:
            proposal.details["fill_down"] = "" if "none" in said else "always"
    weights = [one for one in draft.of_kind("ingredient") if draft.variable(one).required]
    if all(one.cells.filled.all() for one in (*draft.of(*roles.NAMES), *weights)):
        return
    free = [
        one
        for one in draft.proposals
        if one.role not in (*UNREAD, *_NEVER_FILLED)
        and draft.variable(one).role != "result"
        and "fill_down" not in one.details
        and not (one.column and one.column.fill_down)
    ]
    # A panel, a day or a mix may hold for several batches; but a mix never for other weights.
    wider = (LOCATION.name, CAST_DATE.name, *[MIX_ID.name] * (not weights))
    is_habit = _is_continued_by_habit(draft, bool(weights))
    for proposal in free:
        if proposal.role in wider and _is_written_once(proposal.cells):
            proposal.details["fill_down"] = "always"
        elif is_habit:
            proposal.details["fill_down"] = "continued"


def _is_continued_by_habit(draft: Draft, has_weights: bool) -> bool:
    """Most records are continued, or some row within the table gives nothing but its test."""
    records = draft.records()
    continues = continuing(records)
    count = np.count_nonzero(~continues)
    is_bare = np.ones(len(records), dtype=bool)
    for column in () if has_weights else records.of(*roles.NAMES):
        is_bare &= ~column.typed.filled
    is_inner = np.cumsum(~continues) < count  # a lone number under the table may be an average
    followed = np.count_nonzero(continues & ~np.roll(continues, 1))
    return bool(2 * followed > count or (continues & is_bare & is_inner).any())


def _is_written_once(cells: Cells) -> bool:
    """No value is typed twice running, and blanks follow most of them."""
    filled = cells.filled
    if not len(cells) or not filled[0] or not fill.DITTO_MARKS.isdisjoint(cells.different):
        return False
    given = cells.codes[filled]
    followed = np.count_nonzero(filled[:-1] & ~filled[1:])
    return bool(len(given) > 1 and (given[1:] != given[:-1]).all() and 2 * followed > len(given))
