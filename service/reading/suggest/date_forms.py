"""The order of a date's parts, and its year: as stated, or as the only one that the cells allow."""

import re
from itertools import chain

import numpy as np

from service.concrete.catalogue import AGE, CAST_DATE
from service.core.errors import InputError
from service.reading.apply import dates, numbers
from service.reading.layout import DAY_FIRST, MONTH_FIRST
from service.reading.questions import Answer, Question
from service.reading.roles import DATES, TEST_DATE
from service.reading.suggest.draft import Draft, Proposal

_FORMATS = (DAY_FIRST, MONTH_FIRST)
_AGREES = 0.25  # of the stated age: far less than a swap of day and month usually changes it


def settle(draft: Draft) -> None:
    """One order serves all of a sheet's dates, those in its title too."""
    columns, fixed = draft.of(*DATES), [one for one in draft.layout.fixed if one.role in DATES]
    cells = {one.heading.text: one.cells for one in columns}
    if fixed:
        cells |= {c.spec.heading: c.cells for c in draft.records().of(*DATES) if c.spec in fixed}
    written = {
        name: [*filter(None, map(dates.written, one.different))] for name, one in cells.items()
    }
    said = draft.brief.options.said("date_format")[-1:]
    if said and said[0] not in _FORMATS:
        raise InputError(f"date_format must be {DAY_FIRST} or {MONTH_FIRST}")
    stated = [*(one.own.date_format for one in columns), *said]
    stated += [*(one.meaning.date_format for one in columns), *(one.date_format for one in fixed)]
    texts = [text for one in cells.values() for text in one.texts(50)]
    allowed = [*filter(None, stated)][:1] or _allowed([*chain(*written.values())], texts, draft)
    unordered = [
        one for one in columns if not all(day.is_ordered for day in written[one.heading.text])
    ]
    if len(allowed) == 1:
        for proposal in unordered:
            if not proposal.meaning.date_format or (said and not proposal.own.date_format):
                proposal.become(proposal.role, date_format=allowed[0])
        for one in fixed:
            draft.fix(one.model_copy(update={"date_format": allowed[0]}))
    elif unordered:
        draft.ask(
            "date_order", unordered[0], [f"{unordered[0].role} ({form})" for form in _FORMATS]
        )
    else:
        answers = [Answer("read", f"date_format={form}") for form in _FORMATS]
        draft.questions.append(Question("date_order", fixed[0].heading, answers=answers))
    for proposal in columns:
        if any(day.year is None for day in written[proposal.heading.text]):
            _settle_year(proposal, draft)


def _allowed(days: list[dates.Written], texts: list[str], draft: Draft) -> list[str]:
    """The orders that every date fits."""
    unordered = [day for day in days if not day.is_ordered and day.day != day.month]
    wrong = {
        DAY_FIRST: sum(d.month > 12 for d in unordered),
        MONTH_FIRST: sum(d.day > 12 for d in unordered),
    }
    if not unordered:
        return [""]
    allowed = [form for form in _FORMATS if not wrong[form]]
    if len(allowed) == 2 and all(
        re.search(r"\d\. ?\d", text) for text in texts if dates.written(text)
    ):
        return [DAY_FIRST]  # with points between the parts, the day comes first
    return (
        [form for form in allowed if _fits_ages(form, draft)] or allowed if allowed[1:] else allowed
    )


def _fits_ages(date_format: str, draft: Draft) -> bool:
    """Whether no test then comes before its casting, or far from the age that is stated for it."""
    for cast in draft.of(CAST_DATE.name)[:1]:
        for tested in draft.of(TEST_DATE.name):
            first, last = (dates.parse_column(p.cells, date_format)[0] for p in (cast, tested))
            ages = (last - first) / np.timedelta64(1, "D")
            stated = [
                numbers.parse_column(p.cells, ".", lambda unit: True).values
                for p in draft.of(AGE.name)
            ]
            nominal = tested.meaning.age_days or (stated[0] if stated else np.nan)
            if ((ages < 0) | (np.abs(ages - nominal) > 2 + _AGREES * nominal)).any():
                return False
    return True


def _settle_year(proposal: Proposal, draft: Draft) -> None:
    """A year is never saved for next time, nor taken from the title: a register may span two."""
    said = draft.brief.options.said("year")[-1:]
    if said and not re.fullmatch("(19|20)[0-9][0-9]", said[0]):
        raise InputError("year must be a year, such as 2026")
    if said:
        proposal.details["year"] = int(said[0])
    elif not (proposal.column and proposal.column.year):
        years = dict.fromkeys(re.findall(r"\b20\d\d\b", " ".join(draft.title())))
        draft.ask(
            "year_missing", proposal, [], *(Answer("read", f"year={y}") for y in (*years, ""))
        )
