"""A register's rows, checked, and the results that they hold.

A measurement outranks a model, so a fault in a row's mix costs only the model's checks.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from service.concrete import catalogue, mix
from service.concrete.bounds import BREAKS
from service.concrete.catalogue import AGE, BREAK_STRENGTH, CORRECTION, PROPERTIES, STRENGTH, VOID
from service.concrete.records import Result, check_void, results_in
from service.core.arrays import Mask
from service.core.errors import InputError, Problem, TooLargeError, describe
from service.core.limits import MAX_REVIEW_RESULTS, MAX_REVIEW_ROWS
from service.core.rows import Rows

# Up to this share of impossibly strong results are slips, and so outliers. More mean a wrong unit.
_MOST_SLIPS = 0.2
_LARGEST_SLIP = 100_000  # MPa: any real strength typed in kPa is below this
_ERRORS_SHOWN = 5
MIX_ROLES = ("ingredient", "factor")
_OF_STRENGTH = (STRENGTH.name,)
# With one of these in error, nothing says how a row's results are to be judged.
_OF_EVERY_RESULT = ((AGE.name,), ("spec",), (VOID.name,))


def _place_in_json(row: int) -> str:
    return f"result {row + 1}"


@dataclass
class Register:
    """Rows in the order that they were given, and where each came from."""

    rows: Rows
    place: Callable[[int], str] = _place_in_json
    lines: Sequence[int] | None = None  # each row's, where a line of a file gives several rows
    error_in_file: Callable[[int], str] | None = None  # a row's problems, by the user's headings
    open_columns: Sequence[str] = ()  # of unknown meaning
    has_own_weights: bool = True  # or else any that it has are a model's, for mixes of that name

    def count(self, rows: Iterable[int]) -> int:
        """As the user counts these rows: those that came from one line of a file are one."""
        return len({row if self.lines is None else self.lines[row] for row in rows})

    def error(self, row: int) -> str:
        if self.error_in_file:
            return self.error_in_file(row)
        reference, place = self._references[row], self.place(row)
        name = f"{reference} ({place})" if reference else place
        return f"{name}: {describe(self.rows.problems[row])}"

    @cached_property
    def _references(self) -> Sequence[str]:
        return self.rows.label("reference").tolist()

    @cached_property
    def weighed(self) -> Mask:
        """A register that gives the cement content alone has no weights, and needs none."""
        rows = self.rows
        has_columns = not any(np.isnan(rows[v.name]).all() for v in rows.layout.ingredients)
        return np.asarray((mix.masses(rows) > 0).any(axis=0) & has_columns)

    def at_fault(self, is_fault: Callable[[Problem], bool]) -> Mask:
        """The rows that have a problem of some kind."""
        mask = np.zeros(len(self.rows), dtype=bool)
        mask[[row for row, found in self.rows.problems.items() if any(map(is_fault, found))]] = True
        return mask


def checked_results(register: Register) -> list[Result]:
    """Record each row's problems in `register.rows.problems`, and give every result."""
    rows = register.rows
    _check_size(rows)
    impossible = _check(register)
    results = results_in(rows, register.lines)
    for at, result in enumerate(results):
        if result.row in rows.problems or result.row in impossible:
            problems = rows.problems.get(result.row, [])
            results[at] = _as_far_as_sound(result, problems, result.row in impossible)
    if all(one.value is None or (one.is_impossible and one.in_error) for one in results):
        errors = "\n".join(
            dict.fromkeys(map(register.error, sorted(rows.problems)[:_ERRORS_SHOWN]))
        )
        raise InputError(
            f"there is no result to review; {errors or 'give strength_mpa, or a break'}"
        )
    return results


def _check_size(rows: Rows) -> None:
    results = sum(np.count_nonzero(~np.isnan(rows.get(measured.name))) for measured in PROPERTIES)
    if len(rows) > MAX_REVIEW_ROWS or results + len(rows.points.row) > MAX_REVIEW_RESULTS:
        raise TooLargeError(
            f"a review takes at most {MAX_REVIEW_ROWS:,} rows and {MAX_REVIEW_RESULTS:,} results; "
            "split the run by mix or by year"
        )


def _check(register: Register) -> set[int]:
    """A prediction's checks, less what a register may lack. Gives the impossibly strong rows."""
    rows, weighed = register.rows, register.weighed
    unread = register.at_fault(lambda problem: problem.loc == _OF_STRENGTH)
    mix.check(rows)
    check_void(rows)
    if not register.has_own_weights:  # nothing of a model's may sway the verdict
        _excuse(rows, lambda _, problem: problem.type == "wrong_unit")
    strength = rows.get(STRENGTH.name)
    impossible = register.at_fault(lambda problem: problem.loc == _OF_STRENGTH) & ~unread
    impossible &= (strength > 0) & (strength <= _LARGEST_SLIP)
    are_slips = impossible.sum() <= _MOST_SLIPS * np.count_nonzero(~np.isnan(strength))
    needs_age = np.asarray(~np.isnan([rows.get(p.name) for p in PROPERTIES if p.ages]).all(axis=0))

    def is_excused(row: int, problem: Problem) -> bool:
        if problem.loc == _OF_STRENGTH:
            return bool(are_slips and impossible[row])
        if problem.loc == (AGE.name,):
            return problem.type == "missing" and not needs_age[row]
        return not weighed[row] and problem.type in ("missing", "mix_volume") and is_of_mix(problem)

    _excuse(rows, is_excused)
    return set(np.flatnonzero(impossible).tolist())


def _excuse(rows: Rows, is_excused: Callable[[int, Problem], bool]) -> None:
    for row, found in list(rows.problems.items()):
        found[:] = [problem for problem in found if not is_excused(row, problem)]
        if not found:
            del rows.problems[row]


def _as_far_as_sound(result: Result, problems: list[Problem], is_impossible: bool) -> Result:
    """Whatever else is wrong with its row, a result counts if it and its age can be read."""
    faulty = {problem.loc for problem in problems}
    if any(map(spoils_row, problems)):
        return result._replace(value=None, age_days=None, limits=None, in_error=True)
    if result.field == BREAKS:
        age, value = result.age_days or 0, result.value or 0
        is_sound = AGE.low <= age <= AGE.high and STRENGTH.low <= value <= STRENGTH.high
        is_impossible = any(
            p.type == "wrong_unit" and p.loc[0] in (BREAKS, BREAK_STRENGTH.name) for p in problems
        )
        result = result if is_sound else result._replace(value=None, age_days=None)
    else:
        is_impossible &= result.measured is STRENGTH
        is_sound = is_impossible or (result.field,) not in faulty
    if not is_sound or (result.measured is STRENGTH and (CORRECTION.name,) in faulty):
        result = result._replace(value=None)
    return result._replace(in_error=bool(problems), is_impossible=is_impossible)


def spoils_row(problem: Problem) -> bool:
    return problem.type == "extra_cells" or problem.loc in _OF_EVERY_RESULT


def is_of_mix(problem: Problem) -> bool:
    """Whatever is not about a result, a break or a limit."""
    name = str(problem.loc[0]) if problem.loc else ""
    return name != BREAKS and catalogue.variable(name).role in MIX_ROLES
