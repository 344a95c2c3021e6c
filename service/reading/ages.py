"""The age of each row's results, and the day of its casting, from the ages and dates given."""

import numpy as np

from service.concrete.catalogue import AGE
from service.core.arrays import Floats, Mask
from service.reading import dates
from service.reading.dates import Dates
from service.reading.draft import Column, Draft
from service.reading.headings import LONGEST_HEADING
from service.reading.instructions import IGNORE
from service.reading.register import CAST_DATE, RESULT_AGE, TEST_DATE
from service.reading.wording import dissect

# A test may slip over a weekend, or a little longer at a late age, and keep its nominal age.
_SLIP_DAYS, _SLIP_SHARE = 2, 0.15
_FORMS = ("dd/mm/yyyy", "mm/dd/yyyy")


def convert(draft: Draft) -> None:
    """Fill in `age_days`, `result_age_days` where that differs, and the casting dates."""
    if column := draft.one(RESULT_AGE.name):
        draft.numbers[RESULT_AGE.name] = draft.numbers_of(column)
    cast, tested = draft.one(CAST_DATE.name), draft.one(TEST_DATE.name)
    columns = [column for column in (cast, tested) if column]
    if cast:
        _check_dates_of_ages(cast, draft)
    stated = draft.numbers.get(RESULT_AGE.name, draft.numbers.get(AGE.name))
    has_results = any(draft.variable(field).role == "result" for field in draft.fields())
    gives_age = len(columns) == 2 and (stated is None or has_results)
    if not columns or not (gives_age or draft.purpose == "review"):
        return
    is_needed = stated is None or draft.purpose == "review"
    day_first = _order(columns, stated, draft, is_needed)
    if day_first is None:
        return
    days = [_dates_of(column, day_first, draft, is_needed) for column in columns]
    if cast:
        draft.cast_dates = days[0]
    elif stated is not None:
        draft.cast_dates = days[0] - np.rint(np.clip(stated, 0, AGE.high)).astype("timedelta64[D]")
    if tested and gives_age:
        _reconcile(_between(*days), stated, tested, draft)


def _check_dates_of_ages(cast: Column, draft: Draft) -> None:
    """A strength under "28 days" is not one if its "28-day test date" is weeks later."""
    for column in draft.columns:
        meaning, age = column.meaning, dissect(column.heading[:LONGEST_HEADING]).age_days
        is_ignored = draft.glossary.target(column.heading) == IGNORE
        if meaning.field or not age or is_ignored or not dates.are_dates(column.cells):
            continue
        stated = cast.meaning.day_first
        orders = dates.orders([*cast.cells, *column.cells]) if stated is None else [stated]
        wrong = [
            _differ(
                _between(*(dates.parse_column(c.cells, order)[0] for c in (cast, column))),
                np.array(age),
            )
            for order in orders
        ]
        if wrong:
            column.used = True
            msg = f"is not {age:g} days after the casting; give that result a row with its own age"
            rows = min(wrong, key=np.count_nonzero)
            draft.refuse(rows, TEST_DATE.name, column.heading, msg, "contradiction")


def _between(cast: Dates, tested: Dates) -> Floats:
    return (tested - cast) / np.timedelta64(1, "D")


def _differ(ages: Floats, stated: Floats) -> Mask:
    return np.abs(ages - stated) > np.fmax(_SLIP_DAYS, _SLIP_SHARE * stated)


def _order(
    columns: list[Column], stated: Floats | None, draft: Draft, is_needed: bool
) -> bool | None:
    """Whether the day comes first: as said, or as the only order that the dates and ages allow."""
    for column in columns:
        if column.meaning.day_first is not None:
            return column.meaning.day_first
    orders = dates.orders(cell for column in columns for cell in column.cells)
    if len(orders) == 2 and len(columns) == 2:
        ages = [
            _between(*(dates.parse_column(c.cells, order)[0] for c in columns)) for order in orders
        ]
        if draft.purpose != "review" and np.array_equal(ages[0], ages[1], equal_nan=True):
            return True
        wrong = [age < 0 if stated is None else _differ(age, stated) for age in ages]
        orders = [
            order for order, rows in zip(orders, wrong, strict=True) if not rows.any()
        ] or orders
    if len(orders) == 1:
        return orders[0]
    if is_needed:
        doubt = (
            "has dates that could be day/month or month/day; say which"
            if orders
            else "has some dates as day/month and some as month/day; write them all alike"
        )
        columns[0].question(doubt, *(f"{columns[0].meaning.field} ({form})" for form in _FORMS))
    return None


def _dates_of(column: Column, day_first: bool, draft: Draft, is_needed: bool) -> Dates:
    column.used = True
    days, wrong = dates.parse_column(column.cells, day_first)
    if is_needed:
        draft.refuse(wrong, column.meaning.field, column.heading, "is not a date", "date")
    return days


def _reconcile(ages: Floats, stated: Floats | None, tested: Column, draft: Draft) -> None:
    draft.refuse(
        ages < 0, AGE.name, tested.heading, "is before the date of casting", "out_of_order"
    )
    if stated is None:
        draft.numbers[AGE.name], draft.headings[AGE.name] = ages, tested.heading
        draft.remarks.append("Each age is the time from casting to testing.")
        return
    np.copyto(stated, ages, where=np.isnan(stated))
    if draft.purpose == "predict":
        draft.numbers[RESULT_AGE.name] = np.where(_differ(ages, stated), ages, stated)
    else:
        msg = "gives another age than the age column; correct one of them"
        draft.refuse(_differ(ages, stated), TEST_DATE.name, tested.heading, msg, "contradiction")
