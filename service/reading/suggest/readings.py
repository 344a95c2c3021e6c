"""The unit of a sieve sheet's sizes, and whether its readings passed or were retained."""

from dataclasses import replace
from typing import cast

import numpy as np

from service.core.arrays import Floats
from service.grouting.catalogue import SIEVE_SIZE
from service.grouting.grading import LARGEST_SIEVE_MM, SURELY_MM
from service.reading.grading import sieves
from service.reading.grading.retained import CLOSURE, Stack
from service.reading.grading.sheets import entries_of
from service.reading.layout import LABEL, Readings
from service.reading.roles import READING, TOTAL
from service.reading.suggest.draft import Draft
from service.reading.suggest.sieve_grammar import Measure, sieve_tags, sieve_unit
from service.reading.words import words

_SIEVE_UNITS = ("mm", "um", "ASTM No.", "BS No.", "phi", "in")
_MOST_SIEVES = 500  # different texts in a column of sizes that are looked at


def settle_sieve_unit(draft: Draft) -> None:
    """Bare numbers take the unit that a heading or the title gives, or mm if nothing else fits."""
    columns, terms = draft.of(SIEVE_SIZE.name), draft.layout.terms
    texts = [one.meaning.sieve for one in draft.of(READING.name)]
    texts += [terms.get(text, text) for one in columns for text in one.cells.texts(_MOST_SIEVES)]
    sizes = [size for text in texts for size in sieves.sizes_in(text)[0]]
    bare = [size.number for size in sizes if not size.unit]
    unit = draft.layout.sieve_unit or _stated_unit(sizes, draft)
    if not unit and bare and 0 < min(bare) <= SURELY_MM and max(bare) <= LARGEST_SIEVE_MM:
        unit = "mm"
    for proposal in draft.of(READING.name, SIEVE_SIZE.name):
        is_its_own = proposal.role == SIEVE_SIZE.name and len(columns) > 1
        proposal.become(proposal.role, unit=proposal.meaning.unit * is_its_own)
    if unit:
        draft.state(sieve_unit=unit)
    elif bare:
        likely = [series for series, meshes in sieves.MESHES.items() if {*bare} <= meshes.keys()]
        likely += ["phi"] if min(bare) <= 0 else ["um"] * (max(bare) > LARGEST_SIEVE_MM)
        answers = [f"sieve_unit={one}" for one in dict.fromkeys((*likely, *_SIEVE_UNITS))]
        draft.ask_of_sheet("sieve_unit", answers)


def _stated_unit(sizes: list[sieves.Size], draft: Draft) -> str:
    vocabulary, columns = draft.brief.vocabulary, draft.of(SIEVE_SIZE.name)
    others = (one for one in draft.proposals if one.own.role == SIEVE_SIZE.name)
    texts = [" ".join(one.heading.tiers) for one in (*columns, *others)]
    texts += [" ".join(one.heading.tiers[:-1]) for one in draft.of(READING.name)]
    captions = [t for t in dict.fromkeys((*texts, *draft.title())) if sieve_tags(t, vocabulary)]
    units, bare = {size.unit for size in sizes}, {size.number for size in sizes if not size.unit}
    if sieves.NUMBERED in units and any("bs" in words(text) for text in captions):
        return "BS No."
    stated = [one.meaning.unit for one in columns] + [sieve_unit(t, vocabulary) for t in captions]
    if 200 in bare and "in" in units:  # an American stack goes on from inches down to No. 200
        stated.append("ASTM No.")
    fitting = (u for u in stated if u and (u not in sieves.MESHES or bare <= {*sieves.MESHES[u]}))
    return next(fitting, "")


def settle_readings(draft: Draft) -> None:
    """As the headings or the title say; and where they do not, as only the figures allow."""
    readings, measure = draft.of(READING.name), Measure()
    titles = [Measure.of(draft.brief.vocabulary.tags_in(text)) for text in draft.title()]
    for other in (
        *(Measure.of(one.meaning.tags) for one in readings),
        *(title for title in titles if title.retained is not None),
    ):
        measure = measure.otherwise(other) if measure.agrees_with(other) else measure
    is_answered = any(one.origin == "option" for one in readings)
    if not draft.layout.readings or (is_answered and not draft.brief.options.said("readings")):
        _read_the_finest_as_pan(bool(measure.retained), draft)
        allowed = _allowed(measure, _stack(draft)) if readings else []
        if len(allowed) == 1:
            draft.state(readings=allowed[0])
        elif allowed:
            draft.ask_of_sheet("readings_unclear", [f"readings={one}" for one in allowed])
    _read_the_finest_as_pan("retained" in draft.layout.readings, draft)
    for proposal in draft.of(TOTAL.name) if draft.layout.readings.endswith("%") else ():
        proposal.become(LABEL)


def _read_the_finest_as_pan(is_retained: bool, draft: Draft) -> None:
    """Among amounts retained, "<0.075" is what passed the finest sieve."""
    for proposal in draft.of(READING.name):
        if is_retained and "below" in proposal.meaning.tags:
            proposal.become(READING.name, sieve="pan")


def _stack(draft: Draft) -> Stack:
    """The order of the sieves is known even while their unit is not."""
    records = draft.records()
    has_negative = any(one.meaning.sieve.startswith("-") for one in draft.proposals)
    unit = draft.layout.sieve_unit or ("phi" if has_negative else "mm")
    layout = records.layout.model_copy(update={"sieve_unit": unit})
    return entries_of(replace(records, layout=layout)).stack


def _allowed(measure: Measure, stack: Stack) -> list[Readings]:
    if measure.retained is False:
        return ["passing g" if measure.mass else "passing %"]
    if measure.retained is None and measure.mass:
        return ["retained g", "cumulative retained g", "passing g"]
    if measure.retained is None:
        # A curve that reaches 100 at one sieve, with nothing passing the others, is no such sum.
        sums, is_whole = stack.sums(), ~np.isnan(stack.largest(stack.value == 100))
        adds_up = (np.abs(sums - 100) <= 100 * CLOSURE) & ~is_whole
        return (
            ["retained %", "passing %"] if 2 * adds_up.sum() > (sums > 0).sum() else ["passing %"]
        )
    pan, total = stack.largest(stack.size == sieves.PAN), stack.largest(stack.size == sieves.TOTAL)
    # With a pan and no total, masses and percentages give the same curve.
    is_either = not np.isnan(pan).all() and np.isnan(total).all()
    units = ["%"] if measure.mass is False else ["g"] if measure.mass or is_either else ["%", "g"]
    cumulative = measure.cumulative
    if cumulative is None:
        whole = np.full(stack.samples, 100.0) if units == ["%"] else total
        cumulative = _is_cumulative(stack, whole, pan)
    kinds = ["retained"] * (not cumulative) + ["cumulative retained"] * (cumulative is not False)
    return cast(list[Readings], [f"{kind} {unit}" for kind in kinds for unit in units])


def _is_cumulative(stack: Stack, whole: Floats, pan: Floats) -> bool | None:
    """By most of the samples that tell; None if they do not.

    Amounts on each sieve cannot add up to more than the whole. Cumulative ones cannot fall, and
    reach the whole at the pan.
    """
    used = stack.from_the_top()
    falls = used[1:][(np.diff(stack.value[used]) < 0) & (np.diff(stack.sample[used]) == 0)]
    not_each = stack.sums() > (1 + CLOSURE) * whole
    not_cumulative = np.isin(np.arange(stack.samples), stack.sample[falls])
    not_cumulative |= pan < (1 - CLOSURE) * whole
    votes = np.count_nonzero(not_each) - np.count_nonzero(not_cumulative)
    return bool(votes > 0) if votes else None
