"""From results and a specification to a verdict, clause by clause. No model takes part.

A run is `not_accepted` if anything fails the rule, `undecided` if nothing does but something is
left open, and otherwise `accepted`.

A set is one batch's specimens of one kind, tested at the age of their limits and not void. A group
is the sets of one mix, kind and pair of limits. Sets cast before the period feed the moving average
and count for their location; everything else is of the period alone. `Figure.against` says where a
result or a mean lies: within, below, above, or uncertain where it is a bound such as <1e-10.

Limits are for 28 days unless another age is stated. A test is at that age if it is within the
rule's tolerance of it, or else within 10%. Earlier ones are not judged, and any after it are later
results. A batch is lacking if it has specimens but no set at that age (it was tested late, if it
has a later result), or if a row of that set is blank. An empty cell beside other results on its
line is no specimen, so it can only make a set short.

A rule `is_stated` if it has a share, a floor, a ceiling or a moving average, or says what the
limits apply to. Clauses on ages and sampling alone do not make it so.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from statistics import median_low

from service.concrete.catalogue import STRENGTH, USUAL_SPEC_AGE
from service.concrete.conformity import allowed_days
from service.concrete.records import Result
from service.concrete.specification import Specification, Window
from service.review.batches import (
    WHOLE_REGISTER,
    CastBatch,
    Period,
    in_casting_order,
    last_test_date,
    withhold_later_tests,
)
from service.review.sets import (
    Figure,
    Lacking,
    Set,
    Tests,
    by_group,
    in_period,
    mean_of,
    tests_of_each_property,
)
from service.review.verdict import (
    Assessment,
    Clause,
    Failure,
    OpenCode,
    OpenPoint,
    Outcome,
    Verdict,
)

# A slipped decimal point is a factor of ten, and no plant's strength scatters by a factor of four.
SLIP_FACTOR = 4
# A result in kPa under a heading in MPa is 1,000 times too high, and no mix is made to be 100 times
# as strong as its minimum.
WRONG_UNIT_FACTOR = 100
LARGEST_SET = 6  # specimens: more under one name are likelier to be several batches

Finding = Failure | OpenPoint


def accept(
    results: Sequence[Result],
    specification: Specification,
    period: Period = WHOLE_REGISTER,
    as_of: date | None = None,
    open_columns: Sequence[str] = (),
) -> Verdict:
    """`as_of` is the day of the review. `open_columns` are those of unknown meaning."""
    batches = in_casting_order(results, period)
    withheld = withhold_later_tests(batches, as_of) if as_of else {}
    as_of = as_of or last_test_date(batches)
    for_all = [
        *(OpenPoint("open_column", subject=heading) for heading in open_columns),
        *(
            OpenPoint("after_review", None, own)
            for batch, own in withheld.items()
            if batch.in_period
        ),
        *rows_in_error(batches),
    ]
    properties = []
    for tests in tests_of_each_property(results, batches, specification):
        found = list(clauses(tests, batches, as_of)) if tests.is_specified else []
        failures = [one for one in found if isinstance(one, Failure)]
        still_open = [one for one in found if isinstance(one, OpenPoint)]
        outcome: Outcome = "accepted" if tests.is_specified else "no_spec"
        if any(failure.decisive for failure in failures):
            outcome = "not_accepted"
        elif tests.is_specified and (still_open or for_all):
            outcome = "undecided"
        properties.append(Assessment(tests, failures, still_open, outcome))
    worst_first: list[Outcome] = ["not_accepted", "undecided", "accepted", "no_spec"]
    worst = min((one.outcome for one in properties), key=worst_first.index)
    return Verdict(worst, properties, for_all, batches, as_of)


def clauses(tests: Tests, batches: Sequence[CastBatch], as_of: date | None) -> Iterator[Finding]:
    """Everything that one property's results are held to."""
    yield from required_share(tests)
    yield from cores_and_later_results(tests)
    yield from sets_and_specimens(tests)
    yield from moving_average(tests)
    yield from missing_results(tests, as_of)
    yield from unsampled_locations(tests, batches)
    yield from limits_with_no_result(tests, batches)
    yield from unsound_sets(tests)
    yield from unsound_limits(tests, batches)
    yield from unbelievable_results(tests)


def hold(
    clause: Clause,
    one: Set,
    results: Sequence[Result],
    figure: Figure,
    window: Window,
    decisive: bool = True,
) -> list[Finding]:
    """A figure beyond these limits is a failure, and a bound that straddles one is left open."""
    match figure.against(window):
        case "below":
            return [
                Failure(clause, one, results, figure.value, "below", window.least or 0, decisive)
            ]
        case "above":
            return [
                Failure(clause, one, results, figure.value, "above", window.most or 0, decisive)
            ]
        case "uncertain":
            return [OpenPoint("bound_undecided", one.batch, results)]
    return []


def has_failed(found: Iterable[Finding]) -> bool:
    return any(isinstance(one, Failure) for one in found)


# The clauses that can fail a run.


def sets_and_specimens(tests: Tests) -> Iterator[Finding]:
    """Each set's mean, or else each specimen, must be within the limits, unless only a share must.

    No specimen may be beyond the rule's floor or ceiling.
    """
    rule = tests.rule
    by_specimen, all_must_pass = (
        rule.limits_apply_to == "specimens",
        rule.required_share_pct is None,
    )
    for one in in_period(tests.sets):
        limits = one.group.window
        of_mean = hold("set_mean", one, one.specimens, one.mean, limits, all_must_pass)
        if not by_specimen:
            yield from of_mean
        for specimen, figure in zip(one.specimens, one.figures, strict=True):
            of_floor = hold("specimen_bound", one, [specimen], figure, one.group.specimen_window)
            yield from of_floor
            of_limits = hold("specimen", one, [specimen], figure, limits, all_must_pass)
            if not of_limits or has_failed(of_floor):
                continue
            if by_specimen:
                yield from of_limits
            elif not of_mean:
                yield from excused_by_its_mean(tests, one, of_limits[0])


def excused_by_its_mean(tests: Tests, one: Set, specimen: Finding) -> Iterator[Finding]:
    """A set's mean excuses a specimen only if a rule says so, and the set is surely one batch's."""
    if isinstance(specimen, Failure):
        yield specimen._replace(decisive=False)
    if not tests.rule.is_stated:
        yield OpenPoint("specimen_without_rule", one.batch, specimen.results)
    elif len(one.specimens) > LARGEST_SET or _is_name_reused(one) or _is_of_several_trucks(one):
        yield OpenPoint("set_not_one_batch", one.batch, specimen.results)


def _is_name_reused(one: Set) -> bool:
    """Whether an undated name comes back after others, in the midst of this set."""

    def has_gaps(results: Sequence[Result]) -> bool:
        lines = {result.line for result in results}
        return max(lines) - min(lines) >= len(lines)

    return not one.batch.cast and has_gaps(one.specimens) and has_gaps(one.batch.results)


def _is_of_several_trucks(one: Set) -> bool:
    """Whether lines that each hold a whole set are joined by nothing but their location and day."""
    lines = {specimen.line for specimen in one.specimens}
    return not one.batch.name.reference and 1 < len(lines) < len(one.specimens)


def required_share(tests: Tests) -> Iterator[Failure]:
    """In each group, this share of the sets, or of the specimens, must be within the limits."""
    required = tests.rule.required_share_pct or 0
    for group, sets in by_group(in_period(tests.sets) if required else []).items():
        by_specimen = tests.rule.limits_apply_to == "specimens"
        figures = [f for one in sets for f in (one.figures if by_specimen else [one.mean])]
        beyond = sum(figure.against(group.window) in ("below", "above") for figure in figures)
        share = 100 * (len(figures) - beyond) / len(figures)  # a doubtful bound is open already
        if share < required:
            yield Failure("required_share", sets[0], (), share, "below", required, decisive=True)


def moving_average(tests: Tests) -> Iterator[Finding]:
    """The average of every run of so many consecutive sets must be within its limits.

    This is the clause of ACI 318, 26.12. A group with fewer sets than that is left open.
    """
    count = tests.rule.moving_average_sets or 0
    for group, sets in by_group(tests.sets if count else []).items():
        means = [one.mean for one in sets]
        for end, last in enumerate(sets[count - 1 :], start=count):
            last.average = mean_of(means[end - count : end])
            if last.batch.in_period:
                limits = group.average_window
                yield from hold("moving_average", last, last.specimens, last.average, limits)
        shown = in_period(sets)
        if group.is_limited and shown and shown[-1].average is None:
            found = sets.index(shown[-1]) + 1
            yield OpenPoint("too_few_sets", subject=group, found=found, required=count)


def cores_and_later_results(tests: Tests) -> Iterator[Finding]:
    """A core or a later result fails the run if it is too weak or too permeable.

    No share excuses it, and it makes up for no set. A core is judged alone. So is a later specimen,
    unless the rule holds sets by their mean: then that mean is judged, and the rule's floor.
    """
    by_mean = tests.rule.is_stated and tests.rule.limits_apply_to != "specimens"
    for one in in_period([*tests.cores, *tests.later]):
        group = one.group  # with only the least strength or modulus, or the greatest permeability
        clause: Clause = "core" if group.basis == "core" else "later_result"
        found = hold(clause, one, one.specimens, one.mean, group.window) if by_mean else []
        for specimen, figure in zip(one.specimens, one.figures, strict=True):
            if not by_mean:
                found += hold(clause, one, [specimen], figure, group.window)
            if not has_failed(found):
                found += hold("specimen_bound", one, [specimen], figure, group.specimen_window)
        yield from found


# The clauses that leave a run open. Acceptance needs evidence, so nothing is assumed in its favour.


def missing_results(tests: Tests, as_of: date | None) -> Iterator[OpenPoint]:
    """A batch that was sampled must have a whole set at the age of its limits."""
    for lacking in tests.lacking:
        if lacking.batch.in_period and tests.is_limited(lacking.held.window):
            yield why_lacking(tests, lacking, as_of)


def why_lacking(tests: Tests, lacking: Lacking, as_of: date | None) -> OpenPoint:
    """A result that is still to come is overdue once the tolerance on its age has run out."""
    why, batch, results, (_, age_days) = lacking
    code: OpenCode = "not_yet_due" if why == "blank_specimen" else why
    if code == "not_yet_due" and batch.cast and as_of:
        last_day = (age_days or 0) + allowed_days(age_days or 0, tests.limits.tolerance_days)
        code = "overdue" if (as_of - batch.cast).days > last_day else code
    return OpenPoint(code, batch, results, found=results[0].age_days, required=age_days)


def unsampled_locations(tests: Tests, batches: Sequence[CastBatch]) -> Iterator[OpenPoint]:
    """Each location must have its sets, tested or awaited. A truck with only a slump needs none.

    Cores make up for none, but a register that has nothing else is not asked for sets.
    """
    stated = tests.rule.sets_per_location
    required = int(tests.measured is STRENGTH) if stated is None else stated
    if not required or (stated is None and all(r.is_core for b in batches for r in b.results)):
        return
    if not any(batch.name.location for batch in batches):
        yield from [OpenPoint("no_locations")] if stated else []
        return
    sampled = {one.batch for one in tests.sets}
    sampled |= {one.batch for one in tests.lacking if not one.results[0].is_core}
    count = Counter(batch.name.location for batch in sampled)
    short: dict[str, list[Result]] = defaultdict(list)
    for batch in batches:
        is_due = batch.in_period and tests.is_limited(tests.limits.of_batch(batch).window)
        if is_due and count[batch.name.location] < required:
            short[batch.name.location] += batch.results
    for location, results in short.items():
        yield OpenPoint("location_unsampled", None, results, location, count[location], required)


def limits_with_no_result(tests: Tests, batches: Sequence[CastBatch]) -> Iterator[OpenPoint]:
    """Not every batch is tested for everything, but one mix says nothing of another."""
    judged = [one.batch for one in (*tests.sets, *tests.cores) if one.group.can_fail]
    awaited = [one.batch for one in tests.lacking if tests.is_limited(one.held.window)]
    tested = {batch.name.mix_id for batch in (*judged, *awaited) if batch.in_period}
    limited = (
        batch.name.mix_id
        for batch in batches
        if batch.in_period and tests.is_limited(tests.limits.of_batch(batch).window)
    )
    for mix_id in dict.fromkeys(limited):
        if mix_id not in tested and (mix_id or not tested):
            yield OpenPoint("no_result", subject=mix_id)


def unsound_sets(tests: Tests) -> Iterator[OpenPoint]:
    """A set must have enough specimens, void ones included, and they must agree.

    Unless the rule says how many, two are enough where most sets have several, and otherwise one.
    """
    several = sum(len(one.specimens) + one.void > 1 for one in tests.sets)
    usual = 2 if tests.measured.ages and several > len(tests.sets) / 2 else 1
    fewest, widest = tests.rule.min_specimens or usual, tests.rule.max_range_pct
    awaiting = {one.batch for one in tests.lacking if one.why == "blank_specimen"}
    for one in in_period(tests.sets):
        count = len(one.specimens) + one.void
        if count < fewest and one.batch not in awaiting:
            yield OpenPoint("short_set", one.batch, one.specimens, found=count, required=fewest)
        if widest and len(one.figures) > 1 and one.mean.value:
            spread = max(f.high for f in one.figures) - min(f.low for f in one.figures)
            if (range_pct := round(100 * spread / one.mean.value, 9)) > widest:
                yield OpenPoint("wide_range", one.batch, one.specimens, "", range_pct, widest)


def unsound_limits(tests: Tests, batches: Sequence[CastBatch]) -> Iterator[OpenPoint]:
    """Every set must have limits, for a known age, and none laxer than a named specification's.

    Where some mix has limits of its own, every set must name its mix.
    """
    limits = tests.limits
    mixes = (limits.specification.mixes or {}).values()
    differ_by_mix = any(own.window(tests.measured).is_given for own in mixes)
    for one in in_period([*tests.sets, *tests.cores]):
        if not one.group.is_limited:
            yield OpenPoint("no_limits", one.batch, one.specimens)
        elif differ_by_mix and not one.batch.name.mix_id:
            yield OpenPoint("mix_not_stated", one.batch, one.specimens)
    if limits.is_age_assumed and limits.usual_age_days > USUAL_SPEC_AGE:  # it passes more easily
        yield OpenPoint("age_not_stated", found=limits.usual_age_days, required=USUAL_SPEC_AGE)
    for batch in batches if limits.specification.name else ():
        laxer = [one for one in batch.results if one.limits and limits.is_laxer(batch, one)]
        if laxer and batch.in_period:
            yield OpenPoint("laxer_limits", batch, laxer)


def unbelievable_results(tests: Tests) -> Iterator[OpenPoint]:
    """A slipped digit or a wrong unit would lift a mean over its minimum, and a zero is no test.

    The usual result is that of the whole register, since a short period may hold only slips.
    """
    if tests.measured.spread > STRENGTH.spread:  # it truly scatters by more than a slip moves it
        return
    for group, sets in by_group([*tests.sets, *tests.cores, *tests.later]).items():
        usual = median_low(figure.value for one in sets for figure in one.figures)
        highest = SLIP_FACTOR * usual or float("inf")
        highest = min(highest, WRONG_UNIT_FACTOR * (group.window.least or float("inf")))
        averaged = tests.rule.moving_average_sets if group.basis == "set" else None
        for one in _bearing_on_period(sets, averaged or 1):
            for specimen, figure in zip(one.specimens, one.figures, strict=True):
                if figure.low > highest or specimen.is_impossible:
                    yield OpenPoint("too_high", one.batch, [specimen], found=figure.value)
                elif figure.value == 0:
                    yield OpenPoint("zero_strength", one.batch, [specimen])


def _bearing_on_period(sets: Sequence[Set], averaged: int) -> list[Set]:
    """The period's sets, and those before it that enter one of its averages of so many."""
    return [one for at, one in enumerate(sets) if in_period(sets[at : at + averaged])]


def rows_in_error(batches: Sequence[CastBatch]) -> Iterator[OpenPoint]:
    """A line in error leaves every property open, though a result of it that can be read counts."""
    for batch in batches:
        lines = {one.line: one for one in reversed(batch.results) if one.in_error}
        for one in reversed(lines.values()) if batch.in_period else ():
            yield OpenPoint("row_in_error", batch, [one])
