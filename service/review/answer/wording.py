"""The verdict in sentences that a client can read: no field names, and batches by their names."""

from collections.abc import Iterable, Sequence
from math import isfinite

from service.concrete.acceptance_rule import AcceptanceRule
from service.concrete.catalogue import Property
from service.concrete.records import Result
from service.core.prose import counted, figure
from service.review.batches import day_of
from service.review.sets import Group, Tests
from service.review.verdict import Clause, Failure, OpenCode, OpenPoint, Outcome

OUTCOMES: dict[Outcome, str] = {
    "accepted": "Accepted: the results meet the specification.",
    "not_accepted": "Not accepted: the results do not meet the specification.",
    "undecided": "Undecided: nothing has failed the rule, but the results cannot be accepted yet.",
    "no_spec": "No specification: no limits were given, so nothing was judged.",
}

# For each code: what is counted, and what is said of one and of several.
_SUMMARIES: dict[Clause | OpenCode, tuple[str, str, str]] = {
    "required_share": ("group", "falls|fall", "short of the share that must be within the limits"),
    "core": ("core", "is|are", "beyond the limit"),
    "later_result": ("later result", "is|are", "still beyond the limit"),
    "specimen_bound": ("specimen", "is|are", "beyond the floor or ceiling"),
    "moving_average": ("moving average", "is|are", "beyond the limits"),
    "set_mean": ("set", "has|have", "a mean beyond the limits"),
    "specimen": ("specimen", "is|are", "beyond the limits"),
    "not_yet_due": ("batch|batches", "awaits|await", "a result"),
    "overdue": ("batch|batches", "is|are", "overdue for a result"),
    "late_test": ("batch|batches", "was|were", "tested late"),
    "void_set": ("set", "is|are", "wholly void"),
    "core_too_young": ("core", "was|were", "tested before the specified age"),
    "location_unsampled": ("location", "has|have", "too few sets so far"),
    "no_locations": ("", "", "Sets are required for each location, but no location is given"),
    "short_set": ("set", "is|are", "short of specimens"),
    "wide_range": ("set", "has|have", "specimens that differ by more than is allowed"),
    "bound_undecided": ("result", "is|are", "only a bound, which may be on either side of a limit"),
    "no_result": ("", "", "There are limits, but no result to hold to them"),
    "no_limits": ("set", "has|have", "no limits"),
    "laxer_limits": ("batch|batches", "has|have", "laxer limits than the specification's"),
    "mix_not_stated": ("set", "names|name", "no mix, though the limits differ by mix"),
    "age_not_stated": ("", "", "Nothing was tested at 28 days, and no other age is specified"),
    "too_few_sets": ("group", "has|have", "too few sets for the moving average"),
    "specimen_without_rule": (
        "specimen", "is|are", "not within the limits though the set's mean is, and no rule says "
        "whether that is allowed",
    ),
    "set_not_one_batch": (
        "specimen", "is|are", "excused only by the mean of a set that may be from several batches",
    ),
    "too_high": ("result", "is|are", "too high to believe"),
    "zero_strength": ("strength", "is|are", "zero, which is never accepted"),
    "after_review": ("batch|batches", "has|have", "results dated after the day of the review"),
    "row_in_error": ("row", "is|are", "in error"),
    "open_column": ("column", "is|are", "not yet explained, and may change the verdict"),
}  # fmt: skip

_OPEN_DETAILS: dict[OpenCode, str] = {
    "not_yet_due": "a result{at_age} is awaited{due}.",
    "overdue": "a result{at_age} is overdue{due}.",
    "late_test": "tested late, at {found} days and not at {required}.",
    "void_set": "every specimen of the set is void.",
    "core_too_young": "the core was tested at {found} days, and the limits are for {required}.",
    "location_unsampled": "the location has {found} of the {required} sets required.",
    "no_locations": "no batch has a location.",
    "short_set": "the set has {found} of the {required} specimens required.",
    "wide_range": "the set's range is {found}% of its mean, and {required}% is allowed.",
    "bound_undecided": "{values} is only a bound, and may be on either side of the limit.",
    "no_result": "there is no result to hold to the limits.",
    "no_limits": "the set has no limits, though others have.",
    "laxer_limits": "its own limits, or their age, are laxer than the specification's.",
    "mix_not_stated": "no mix is named, so its limits are not known.",
    "age_not_stated": "the results at {found} days were used. State the age of the limits.",
    "too_few_sets": "there are {found} sets, and the moving average needs {required}.",
    "specimen_without_rule": "{values} is not within the limits, though its set's mean is. State "
    "a floor for one specimen, or what the limits apply to.",
    "set_not_one_batch": "{values} is not within the limits, and its set may be from several "
    "batches. Give each batch a reference and a date of its own.",
    "too_high": "{values} is too high to believe; check the figure and its unit.",
    "zero_strength": "the strength is zero. Leave it blank if there was no test, or give 0.001 for "
    "a specimen that crumbled.",
    "after_review": "what was tested after the day of the review has not been judged.",
    "row_in_error": "the row is in error.",
    "open_column": "the meaning of this column has not been stated.",
}


def summary(code: Clause | OpenCode, count: int) -> str:
    """What so many findings of one code come to, with no full stop."""
    noun, verbs, said = _SUMMARIES[code]
    if not noun:
        return said
    return f"{counted(count, *noun.split('|'))} {verbs.split('|')[count != 1]} {said}"


def batch_name(result: Result) -> str:
    """Its location and its reference, as far as they are given."""
    return " / ".join(dict.fromkeys(filter(None, (result.batch.location, result.batch.reference))))


def group_name(group: Group) -> str:
    return ", ".join(filter(None, (group.mix_id, group.kind)))


def remarks(results: Iterable[Result]) -> str:
    return "; ".join(dict.fromkeys(one.remarks for one in results if one.remarks))


def value_text(result: Result) -> str:
    return f"{result.bound}{figure(result.value or 0)} {result.measured.unit}"


def of_failure(failure: Failure, tests: Tests) -> str:
    clause, one, results, value, side, limit, _ = failure
    if clause == "required_share":
        parts = tests.rule.limits_apply_to or "sets"
        return (
            f"{figure(value, limit)}% of the {parts} are within the limits, and {limit:g}% must be."
        )
    what = "the set's mean" if clause == "set_mean" or len(results) > 1 else "one specimen"
    if clause == "moving_average":
        what = f"the average of {tests.rule.moving_average_sets} sets to this one"
    elif one.group.basis == "core":
        what = "the core"
    elif len(results) == 1 and not tests.measured.ages:
        what = "the result"
    elif what == "one specimen" and results[0].specimen_id:
        what = f"specimen {results[0].specimen_id}"
    bounds = {result.bound for result in results} - {""}
    sign = {"<": "under ", ">": "over "}[bounds.pop()] if len(bounds) == 1 else ""
    ends = ("floor", "ceiling") if clause == "specimen_bound" else ("minimum", "maximum")
    age = f" at {results[0].age_days:g} days" if tests.measured.ages else ""
    unit = tests.measured.unit
    return (
        f"{what} is {sign}{figure(value, limit)} {unit}{age}, "
        f"{side} the {ends[side == 'above']} of {limit:g} {unit}."
    )


def of_open_point(point: OpenPoint) -> str:
    code, batch, results, _, found, required = point
    if code == "location_unsampled" and not found:
        return "no set of specimens has been recorded."
    if code == "wide_range" and not isfinite(found or 0):
        return "a specimen is only a bound, so the set's range is not known."
    due = ""
    if code in ("not_yet_due", "overdue") and batch and batch.cast and required:
        due = f" (due on {day_of(batch.cast.toordinal() + required)})"
    named = next((one for one in results if one.bound), results[0] if results else None)
    return _OPEN_DETAILS[code].format(
        found=figure(found, required or 0) if code == "wide_range" and found else f"{found or 0:g}",
        required=f"{required or 0:g}",
        at_age=f" at {required:g} days" if required else "",
        due=due,
        values=value_text(named) if named else "",
    )


def of_rule(rule: AcceptanceRule, measured: Property) -> list[str]:
    """The rule in words, as a report states it."""
    share, unit = rule.required_share_pct, measured.unit
    what = "specimens" if rule.limits_apply_to == "specimens" else "set means"
    how_many = "All" if share is None else f"At least {share:g}% of"
    said = [] if share == 0 else [f"{how_many} {what} must be within the limits."]
    if not rule.is_stated:
        said = [
            "No rule was stated. A set fails if its mean is beyond the limits, and the results "
            "are accepted only if every specimen is within them too."
        ]
    if count := rule.moving_average_sets:
        ends = ("at least", rule.moving_average_min), ("at most", rule.moving_average_max)
        own = [f"{side} {limit:g} {unit}" for side, limit in ends if limit is not None]
        others = [] if len(own) == len(ends) else ["otherwise " * bool(own) + "within the limits"]
        bounds = " and ".join([*own, *others])
        said.append(f"The average of every {count} consecutive sets must be {bounds}.")
    clauses: Sequence[tuple[float | None, str]] = (
        (rule.specimen_min, "No specimen may be below {:g} {unit}."),
        (rule.specimen_min_pct, "No specimen may be below {:g}% of the minimum."),
        (rule.specimen_max, "No specimen may be above {:g} {unit}."),
        (rule.age_tolerance_days, "A test may be up to {:g} days early or late."),
        (rule.max_range_pct, "The range within a set may be at most {:g}% of its mean."),
        (rule.min_specimens, "The fewest specimens in a set is {:g}."),
        (rule.sets_per_location, "The fewest sets for a location is {:g}."),
    )
    return said + [text.format(value, unit=unit) for value, text in clauses if value is not None]
