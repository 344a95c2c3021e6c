"""Several columns with one role: parts to add up, specimens, one thing twice, or a question."""

from collections.abc import Sequence
from enum import IntEnum, auto
from itertools import groupby, pairwise

import numpy as np

from service.concrete.catalogue import CORRECTION, OWN_NAME, STRENGTH
from service.core.labels import REMARKS
from service.reading.apply import numbers
from service.reading.apply.units import BASES, CEMENT, WATER, conversion
from service.reading.layout import LABEL, UNREAD
from service.reading.roles import HEIGHT, LENGTH, LOAD, OF_A_SIEVE_SHEET, SLURRY, WIDTHS
from service.reading.suggest.draft import Draft, Proposal
from service.reading.suggest.grammar import own_ingredient
from service.reading.suggest.qualifiers import is_dose

# "UCS 28" is a strength at 28 days, where "UCS 2" beside "UCS 1" is a second specimen.
_USUAL_AGES = (1, 2, 3, 4, 5, 7, 10, 14, 21, 28, 42, 56, 60, 90, 91, 112, 120, 180, 270, 360, 365)
_LARGEST_SET = 6  # specimens; a greater number that stands alone is no specimen's
_ROUNDING = 0.02  # a mean that is stated to two or three digits, against the exact one
_REPEATABLE = (REMARKS.name, *(one.name for one in (*WIDTHS, LENGTH, HEIGHT, *OF_A_SIEVE_SHEET)))


def settle(draft: Draft) -> None:
    _continue_lettering(draft)
    for role in dict.fromkeys(proposal.role for proposal in draft.proposals):
        rivals = draft.of(role)
        if role in (*UNREAD, *_REPEATABLE) or not rivals:
            continue
        kind = draft.brief.variable(role).role
        if kind == "ingredient":
            _settle_amounts(rivals, draft)
        elif kind == "result" and draft.brief.is_concrete:
            _settle_results(rivals, draft)
        elif kind == "label" or draft.brief.variable(role).is_text:
            _settle_labels(rivals)
        else:
            rivals.sort(key=lambda rival: not rival.is_stated)
            for other in _unstated(rivals[1:]):
                _ask_which(other, rivals, draft)
    _settle_limits(draft)
    _settle_corrections(draft)


def _unstated(proposals: Sequence[Proposal]) -> list[Proposal]:
    return [proposal for proposal in proposals if not proposal.is_stated]


def _ask_which(proposal: Proposal, rivals: Sequence[Proposal], draft: Draft, *more: str) -> None:
    other = next(rival for rival in rivals if rival is not proposal).heading.text
    role = proposal.role
    draft.ask("rival_columns", proposal, [LABEL, *more, role], other=other, role=role)


def _settle_labels(rivals: list[Proposal]) -> None:
    """The most definite name is used. Each age may have a test date of its own."""
    for age in {rival.meaning.age_days for rival in rivals}:
        alike = [rival for rival in rivals if rival.meaning.age_days == age]
        best = min(alike, key=lambda p: (not p.is_stated, p.meaning.is_weak, p.meaning.rank))
        for loser in _unstated(alike):
            if loser is not best:
                loser.become(LABEL)


def _settle_amounts(rivals: list[Proposal], draft: Draft) -> None:
    """Sands, gravels and waters are added up. Two cements are two ingredients."""
    variable, vocabulary = draft.variable(rivals[0]), draft.brief.vocabulary
    _drop_restatements(rivals, draft)
    has_total = _drop_parts_of_a_total(draft.of(variable.name))
    rivals = draft.of(variable.name)
    names = {rival: own_ingredient(rival.heading.text, vocabulary) for rival in rivals}
    rivals.sort(key=lambda p: (not p.is_stated, names[p] != variable.name, len(p.meaning.marks)))
    are_parts = not has_total and not any(map(_is_free_water, rivals))
    is_summed = are_parts and (variable.name == WATER or variable.group == "aggregate")
    for at, rival in enumerate(rivals):
        if SLURRY.name in rival.meaning.tags and variable.name == WATER:
            rival.become(WATER, statistic="total")  # the slurry's water is counted already
        if not at or rival.is_stated:
            continue
        name, marks = names[rival], rival.meaning.marks
        can_be_own = bool(OWN_NAME.fullmatch(name)) and not draft.has(name)
        is_named_apart = not is_summed or (rival.heading.text == name and not marks)
        if can_be_own and is_named_apart and not has_total and variable.name != WATER:
            rival.become(name, marks=())
        elif not is_summed or any(marks == other.meaning.marks for other in rivals[:at]):
            _ask_which(rival, rivals, draft, *[name] * can_be_own)


def _drop_parts_of_a_total(rivals: list[Proposal]) -> bool:
    """Whether there is a total. Free water stays beside it, for the user to choose between them."""
    if not any(rival.meaning.statistic == "total" for rival in rivals):
        return False
    for rival in _unstated(rivals):
        if rival.meaning.statistic != "total" and not _is_free_water(rival):
            rival.become(LABEL)
    return True


def _is_free_water(rival: Proposal) -> bool:
    """All the water but what the aggregate absorbs, and so no part to be added to another."""
    return rival.heading.text.lower().startswith(("free", "eff"))


class _Directness(IntEnum):
    """Of the ways in which a sheet may give one amount, the most direct is read."""

    BARE_SHARE = auto()
    RATIO_TO_BINDER = auto()
    RATIO_TO_CEMENT = auto()  # beside w/b, w/c is plainly to the cement alone
    TARGET = auto()
    WEIGHT_OF_A_LOAD = auto()
    UNCONVERTED_DOSE = auto()  # such as L/m3 of an admixture
    MASS_PER_VOLUME = auto()


def _directness(rival: Proposal, draft: Draft) -> _Directness:
    unit, is_target = rival.meaning.unit, rival.meaning.is_weak
    found = conversion(draft.variable(rival), unit)
    if rival.is_stated or (found and not found.per and not is_target):
        return _Directness.MASS_PER_VOLUME
    if found and found.per in BASES:
        return _Directness.RATIO_TO_CEMENT if found.per == CEMENT else _Directness.RATIO_TO_BINDER
    if unit == "%":
        return _Directness.BARE_SHARE
    if is_target:
        return _Directness.TARGET
    return _Directness.UNCONVERTED_DOSE if is_dose(unit) else _Directness.WEIGHT_OF_A_LOAD


def _drop_restatements(rivals: list[Proposal], draft: Draft) -> None:
    """A target gives way to what was weighed, and a share or a load's weight to kg/m3."""
    ranks = {rival: _directness(rival, draft) for rival in rivals}
    best = max(ranks.values())
    of_the_best = [rival.meaning.marks for rival in rivals if ranks[rival] == best]
    for rival in _unstated(rivals):
        rank = ranks[rival]
        is_another_part = rank > _Directness.TARGET and rival.meaning.marks not in of_the_best
        is_a_grading = rank == _Directness.BARE_SHARE and draft.variable(rival).group == "aggregate"
        is_a_ratio = _Directness.BARE_SHARE < rank < _Directness.TARGET
        has_no_basis = is_a_ratio and not draft.has("cement_kg_m3")
        if (rank < best and not is_another_part) or is_a_grading or has_no_basis:
            rival.become(LABEL)
        elif is_a_ratio and _Directness.RATIO_TO_BINDER in {*ranks.values()} - {rank}:
            rival.has_certain_basis = True


def _continue_lettering(draft: Draft) -> None:
    """After "UCS D (MPa)", "UCS E (MPa)" is a fifth specimen and no modulus."""
    for before, proposal in pairwise(draft.proposals):
        is_next = before.heading.text.replace("D", "E") == proposal.heading.text
        if is_next and before.meaning.marks == ("d",) and not proposal.is_stated:
            proposal.meaning = before.meaning
            proposal.become(before.role, marks=("e",))


def _settle_results(rivals: list[Proposal], draft: Draft) -> None:
    if any("corrected" in rival.meaning.tags for rival in rivals):
        uncorrected = [r for r in rivals if "corrected" not in r.meaning.tags]
        for other in _unstated([*uncorrected, *draft.of(LOAD.name, CORRECTION.name)]):
            other.become(LABEL)
    rivals = draft.of(rivals[0].role) or draft.of(STRENGTH.name)
    _read_numbers(_unstated(rivals), draft)
    for at, rival in enumerate(rivals[1:]):  # a bare mean after each age's specimens
        if rival.meaning.statistic and not (rival.meaning.age_days or rival.is_stated):
            rival.become(rival.role, age_days=rivals[at].meaning.age_days)

    def test(rival: Proposal) -> tuple[float, str, str]:
        return rival.meaning.age_days or 0, rival.meaning.statistic, rival.meaning.shape

    for _, group in groupby(sorted(rivals, key=test), key=test):
        _settle_specimens(list(group), draft)


def _read_numbers(rivals: list[Proposal], draft: Draft) -> None:
    """A heading's bare number is an age or a specimen's, unless it could be either."""
    if not rivals or not getattr(draft.variable(rivals[0]), "ages", True):
        return
    numbered = {
        rival: int(number[:9])
        for rival in rivals
        if rival.meaning.age_days is None and "mm" not in rival.heading.text.lower().split()
        for number in rival.meaning.marks[:1]
        if number.isdecimal()
    }
    different = sorted(set(numbered.values()))
    # Specimens are counted from 1, or from 2 where the first has no number.
    firsts = (1, 2) if len(rivals) > len(numbered) else (1,)
    if any(different == list(range(first, first + len(different))) for first in firsts):
        return
    for rival, number in numbered.items():
        if different[-1] > _LARGEST_SET and {*different} <= {*_USUAL_AGES}:
            rival.become(rival.role, age_days=float(number), marks=rival.meaning.marks[1:])
        elif not rival.meaning.shape or number <= _LARGEST_SET:
            draft.ask("age_or_specimen", rival, [f"{rival.role} at {number} days", rival.role])


def _settle_specimens(group: list[Proposal], draft: Draft) -> None:
    """Of one property, age and shape."""
    seen: dict[tuple[str, ...], Proposal] = {}
    for rival in _unstated(group):
        first = seen.setdefault(rival.meaning.marks, rival)
        units = {conversion(draft.variable(one), one.meaning.unit) for one in (first, rival)}
        if len(units) > 1 and rival.meaning.unit and first.meaning.unit:
            rival.become(LABEL)  # the same result in a second unit
        elif first.heading.tiers != rival.heading.tiers:
            _ask_which(rival, [first], draft)
    marked = [one for one in group if one.meaning.marks and one.role != LABEL]
    if len(marked) > 1 and (plain := seen.get(())) and not plain.meaning.statistic:
        if _is_mean_of(plain, marked):
            plain.become(plain.role, statistic="mean")
        else:
            _ask_which(plain, marked, draft, f"mean {plain.role}")


def _is_mean_of(proposal: Proposal, specimens: list[Proposal]) -> bool:
    each = [
        numbers.parse_column(one.cells, ".", lambda unit: True).values
        for one in (proposal, *specimens)
    ]
    mean = np.ma.masked_invalid(each[1:]).mean(axis=0).filled(np.nan)
    known = ~np.isnan(each[0]) & ~np.isnan(mean)
    return bool(np.allclose(each[0][known], mean[known], rtol=_ROUNDING))


def _settle_limits(draft: Draft) -> None:
    """Beside a mean, a bare "min" or "max" may as well be the extreme of the specimens."""
    means = [one for one in draft.of_kind("result") if one.meaning.statistic == "mean"]
    for limit in _unstated(draft.of_kind("limit")) if means else ():
        tags = limit.meaning.tags
        if tags & {"least", "most"} and not tags & {"limit", "required"}:
            draft.leave_open(limit, limit.role, means[0].role)
    ages = {one.meaning.age_days for one in draft.of_kind("limit")} - {None}
    for limit in draft.of_kind("limit") if len(ages) > 1 else ():
        if limit.meaning.age_days not in (None, max(filter(None, ages))):
            draft.ask("spec_ages_differ", limit, [LABEL])


def _settle_corrections(draft: Draft) -> None:
    """A laboratory that prints its factor beside a strength may have applied it already."""
    for factor in _unstated(draft.of(CORRECTION.name)):
        if draft.has(STRENGTH.name) and factor.heading.text.lower() != CORRECTION.name:
            draft.ask("correction_unclear", factor, [CORRECTION.name, LABEL])
