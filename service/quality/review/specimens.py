"""Every measurement of one property, and the spec that each row is held to."""

from typing import NamedTuple

import numpy as np

from service.concrete.catalogue import AGE, SPEC_AGE, STRENGTH, Property
from service.concrete.conformity import at_age
from service.concrete.estimate import USUAL_SPEC_AGE
from service.core.arrays import Floats, Ints, Mask
from service.quality.review.batches import Batches
from service.quality.review.grouping import fill_sources, firsts, group_by
from service.quality.review.rule import Terms
from service.quality.review.run import Run, Usable


class RowLimits(NamedTuple):
    """The spec on one property, with a value for each row. NaN is no limit, or no age."""

    least: Floats
    most: Floats
    age_days: Floats
    assumed_age_days: float = np.nan  # where no age was stated anywhere

    @property
    def given(self) -> Mask:
        return ~(np.isnan(self.least) & np.isnan(self.most))


class Specimens(NamedTuple):
    """In the order of casting, then by kind and age. A test of the fresh mix has no age."""

    row: Ints
    batch: Ints
    kind: Ints
    age_days: Floats
    value: Floats

    def take(self, which: Ints | Mask) -> "Specimens":
        row, batch, kind, age_days, value = self
        return Specimens(row[which], batch[which], kind[which], age_days[which], value[which])


def limits_of(
    measured: Property, run: Run, usable: Usable, batches: Batches, terms: Terms
) -> RowLimits:
    """A row with no limits, or no age for them, takes those of another row of its batch."""
    rows = run.rows
    ends = measured.limit("min"), measured.limit("max")
    least, most = (
        np.where(end.excludes(rows.get(end.name)), np.nan, rows.get(end.name)) for end in ends
    )
    given = ~(np.isnan(least) & np.isnan(most)) & usable.readable
    source = fill_sources(given, batches.batch)
    least, most = (np.where(given[source], end[source], np.nan) for end in (least, most))
    if not measured.ages:
        return RowLimits(least, most, np.full(len(rows), np.nan))
    if for_property := terms.rule(measured).age_days:
        return RowLimits(least, most, np.full(len(rows), for_property))

    ages = rows.get(SPEC_AGE.name)
    stated = (ages >= SPEC_AGE.low) & (ages <= SPEC_AGE.high)
    source = fill_sources(stated, batches.batch)
    default = terms.spec_age_days or (most_common(ages[stated]) if stated.any() else None)
    tested = usable.readable & (~np.isnan(rows.get(measured.name)) | (measured is STRENGTH))
    assumed = np.nan if default else _usual_age(rows[AGE.name][tested])
    return RowLimits(
        least, most, np.where(stated[source], ages[source], default or assumed), assumed
    )


def most_common(values: Floats) -> float:
    distinct, count = np.unique(values, return_counts=True)
    return float(distinct[count.argmax()])


def _usual_age(ages: Floats) -> float:
    """28 days, unless the run skips that age for a later one."""
    later = ages[ages > USUAL_SPEC_AGE]
    skips = len(later) and not at_age(ages, USUAL_SPEC_AGE).any()
    return most_common(later) if skips else USUAL_SPEC_AGE


def specimens_of(
    measured: Property, run: Run, usable: Usable, batches: Batches, limits: RowLimits
) -> Specimens:
    """Whatever else is wrong with its row, a result counts if it and its age can be read."""
    rows = run.rows
    value = rows.get(measured.name)
    sound = ~run.at_fault(lambda problem: problem.loc == (measured.name,))
    if measured is STRENGTH:  # too strong for its mix, yet below the limit: it fails either way
        sound |= usable.too_strong & (value < limits.least)
    row = np.flatnonzero(~np.isnan(value) & sound & usable.readable)
    own, value = len(row), value[row]
    age = rows[AGE.name][row] if measured.ages else np.full(own, np.nan)
    if measured is STRENGTH:
        breaks = _sound_breaks(run, usable)
        row, age, value = (
            np.r_[column, added[breaks]]
            for column, added in zip((row, age, value), rows.points, strict=True)
        )
    kind = batches.kind[row] if measured.ages else np.zeros_like(row)
    found = Specimens(row, batches.batch[row], kind, age, value)

    # A register repeats a batch's breaks, and its slump, on each of the batch's rows.
    test = group_by(found.batch, kind, age, value)
    repeated = row != row[firsts(test)][test]
    if measured.ages:
        repeated[:own] = False
    found = found.take(~repeated)
    return found.take(np.lexsort((found.age_days, found.kind, found.batch)))


def _sound_breaks(run: Run, usable: Usable) -> Mask:
    row, age, mpa = run.rows.points
    wrong_unit = run.at_fault(lambda p: p.type == "wrong_unit" and p.loc != (STRENGTH.name,))
    in_range = ~(np.isnan(age) | AGE.excludes(age) | STRENGTH.excludes(mpa))
    return in_range & usable.readable[row] & ~wrong_unit[row]


def stage_of(age_days: Floats) -> Floats:
    """7, 14, 28, 56 and 90 days differ; a specimen that was broken a day late does not."""
    return np.log2(age_days / 7).round()


def stand_for_untested(strengths: Specimens) -> Mask:
    """The zeros that mean "not tested yet".

    Such a zero is from a batch that had already set, at an age that neither it nor any later batch
    has a result for. Any other zero may be a specimen that never set, and so counts as one.
    """
    batch, age_days, has_set = strengths.batch, strengths.age_days, strengths.value > 0
    first_set = np.full(batch.max(initial=0) + 1, np.inf)
    np.minimum.at(first_set, batch[has_set], age_days[has_set])
    stage = group_by(stage_of(age_days))
    last_tested = np.full(stage.max(initial=0) + 1, -1)
    np.maximum.at(last_tested, stage[has_set], batch[has_set])
    return (age_days > first_set[batch]) & (batch > last_tested[stage])
