"""One property's results against its limits and the user's rule. No model takes part.

The clauses are those that specifications use: the mean of each set, a bound on single specimens, a
moving average (as in ACI 318, 26.12) and a share within the limits.
"""

from typing import Any, NamedTuple, cast

import numpy as np

from service.concrete.catalogue import AGE, Property
from service.concrete.conformity import CONFORMITY, at_age
from service.core.arrays import Floats, Ints, Mask, records
from service.core.errors import TooLargeError
from service.core.limits import MAX_REVIEW_GROUPS
from service.quality.review import statistics
from service.quality.review.batches import Batches, kind_name
from service.quality.review.grouping import any_in_group, firsts, group_by
from service.quality.review.rule import ReviewRule
from service.quality.review.run import Run
from service.quality.review.schema import ResultFinding, SetGroup, SetResult, SetStatistics
from service.quality.review.sets import against, due, groups_of, moving_averages
from service.quality.review.specimens import RowLimits, Specimens
from service.quality.review.statistics import for_json

_LIMIT_DIGITS = 12  # all that the user gave, without the noise of a percentage of it

Ends = tuple[Floats, Floats]  # a lower and an upper limit for each row; NaN where there is none


class Scope(NamedTuple):
    """What is the same for every property. Each mask has a value for each row."""

    run: Run
    batches: Batches
    in_period: Mask
    too_strong: Mask


class Untested(NamedTuple):
    findings: list[ResultFinding]  # one for each batch
    with_no_set: Ints  # a row of each of those that have no result at all at the spec's age


class Assessment:
    """One property's specimens and sets at the spec's age, each held to its limits.

    Earlier sets feed the moving average. Everything else is of the period alone.
    """

    def __init__(
        self,
        measured: Property,
        scope: Scope,
        specimens: Specimens,
        limits: RowLimits,
        rule: ReviewRule,
    ) -> None:
        self.measured, self.scope, self.limits, self.rule = measured, scope, limits, rule
        has_min, has_max = not np.isnan(limits.least).all(), not np.isnan(limits.most).all()
        rule.refuse_if_unusable(measured, has_min, has_max)
        # The rows that a spec applies to. A floor alone is a spec only if no row has limits.
        self.bound = limits.given | (bool(rule.own_limits) and not limits.given.any())
        self._all_specimens = specimens
        group_of_row = groups_of(measured, scope.batches, limits)
        found = due(measured, specimens, limits, group_of_row)
        shown, shown_set = scope.in_period[found.specimens.row], scope.in_period[found.sets.row]
        self.specimens, self.sets = found.specimens.take(shown), found.sets.take(shown_set)
        # Each specimen's place in `self.sets`. One that is in no set keeps its -1.
        self.set_of = np.r_[shown_set.cumsum() - 1, -1][found.set_of[shown]]
        self.averages = moving_averages(found.sets, rule.moving_average_sets)[shown_set]
        self.specimen_codes = against(self.specimens.value, *self.ends(self.specimens.row))
        self.set_codes = against(self.sets.mean, *self.ends(self.sets.row))

        # The groups that the period has, numbered afresh, each with a row that stands for it.
        labels, first = np.unique(group_of_row[self.specimens.row], return_index=True)
        if len(labels) > MAX_REVIEW_GROUPS:
            raise TooLargeError(
                f"the run has more than {MAX_REVIEW_GROUPS:,} different mixes or limits; split it"
            )
        self.group_rows = self.specimens.row[first]
        self.specimen_group = np.searchsorted(labels, group_of_row[self.specimens.row])
        self._set_group = np.searchsorted(labels, self.sets.group)
        self.groups = self._groups()

    def ends(self, rows: Ints) -> Ends:
        return self.limits.least[rows], self.limits.most[rows]

    def specimen_ends(self, rows: Ints) -> Ends:
        """The floor, which is the higher of the two if it is stated both ways, and the ceiling."""
        rule, none = self.rule, np.full(len(rows), np.nan)
        floor = self.limits.least[rows] * (rule.specimen_min_pct or np.nan) / 100
        return np.fmax(floor, _own(rule.specimen_min, none)), _own(rule.specimen_max, none)

    def average_ends(self, rows: Ints) -> Ends:
        rule, none = self.rule, np.full(len(rows), np.nan)
        least, most = self.ends(rows) if rule.moving_average_sets else (none, none)
        return _own(rule.moving_average_min, least), _own(rule.moving_average_max, most)

    def _statistics(
        self, set_group: Ints, specimen_group: Ints, groups: int
    ) -> list[SetStatistics]:
        sets = statistics.counts(self.set_codes, set_group, groups)
        specimens = statistics.counts(self.specimen_codes, specimen_group, groups)
        return statistics.statistics(self.sets.mean, set_group, sets, specimens)

    def totals(self) -> SetStatistics:
        """With all the groups taken as one."""
        sets, specimens = np.zeros_like(self._set_group), np.zeros_like(self.specimen_group)
        return self._statistics(sets, specimens, groups=1)[0]

    def _groups(self) -> list[SetGroup]:
        rows = self.group_rows
        spec = {"age_days": self.limits.age_days[rows]}
        spec["min"], spec["max"] = self.ends(rows)
        spec["specimen_min"], spec["specimen_max"] = self.specimen_ends(rows)
        spec["moving_average_min"], spec["moving_average_max"] = self.average_ends(rows)
        columns: dict[str, list[Any]] = {"name": list(map(self._group_name, rows.tolist()))}
        columns |= {name: for_json(values, _LIMIT_DIGITS) for name, values in spec.items()}
        figures = self._statistics(self._set_group, self.specimen_group, len(rows))
        return [cast(SetGroup, a | b) for a, b in zip(records(columns), figures, strict=True)]

    def _group_name(self, row: int) -> str:
        mix_id = self.scope.batches.mix_id[row]
        kind = kind_name(self.scope.run.rows, row) if self.measured.ages else ""
        return ", ".join(filter(None, (mix_id, kind)))

    def set_results(self) -> list[SetResult]:
        sets, references = self.sets, self.scope.run.references
        columns: dict[str, list[Any]] = {
            "index": sets.row.tolist(),
            "reference": [references[row] or None for row in sets.row.tolist()],
            "cast_date": self.scope.batches.cast_date[sets.row].tolist(),
            "group": self._set_group.tolist(),
            "specimens": sets.size.tolist(),
            "mean": for_json(sets.mean),
            "lowest": for_json(sets.lowest),
            "highest": for_json(sets.highest),
            "moving_average": for_json(self.averages),
            "in_spec": CONFORMITY[self.set_codes].tolist(),
        }
        return cast(list[SetResult], records(columns))

    def untested(self, pending: Mask) -> Untested:
        """The batches that still owe a result at the spec's age.

        A batch owes one if it was tested at another age only, or has a `pending` row: one that
        awaits its result.
        """
        run, spec_age = self.scope.run, self.limits.age_days
        test = group_by(self.scope.batches.batch, spec_age)  # a batch may have specs for two ages
        sampled = pending.copy()
        sampled[self._all_specimens.row] = True
        blank = pending & at_age(run.rows[AGE.name], spec_age)
        no_set = ~np.isin(test, test[self.sets.row])
        # A batch is named by its blank row if it has one, and else by its first.
        owing = np.where(any_in_group(blank, test), blank, sampled & no_set)
        rows = np.flatnonzero(owing & self.bound & self.scope.in_period)
        rows = rows[firsts(test[rows])]
        findings = []
        for row, age in zip(rows.tolist(), spec_age[rows].tolist(), strict=True):
            what = "no result" if no_set[row] else "a specimen of the set has no result"
            findings.append(run.finding(row, age, f"{what} at {age:g} days."))
        return Untested(findings, rows[no_set[rows]])


def _own(limit: float | None, otherwise: Floats) -> Floats:
    return otherwise if limit is None else np.full(len(otherwise), limit)
