"""A run of production results, and what each of its rows can be used for."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from service.concrete import catalogue, mix
from service.concrete.catalogue import AGE, PROPERTIES, STRENGTH
from service.concrete.request import collect
from service.concrete.specification import Spec
from service.core.arrays import Floats, Ints, Mask
from service.core.errors import Problem, TooLargeError, describe
from service.core.limits import MAX_REVIEW_RESULTS, MAX_REVIEW_ROWS
from service.core.rows import Rows
from service.models.model import Model
from service.quality.review.schema import ResultFinding, ReviewRequest

Dates = NDArray[np.datetime64]

# Up to this share of impossibly strong results are slips, and so outliers. More mean a wrong unit.
_MOST_SLIPS = 0.2
_LARGEST_SLIP = 100_000  # MPa: any real strength typed in kPa is below this
_ROWS_NAMED = 10  # in one sentence
_MIX_ROLES = ("ingredient", "factor")


def _place_in_json(row: int) -> str:
    return f"result {row + 1}"


@dataclass
class Run:
    """Rows in the order that they were given. An empty text, or NaT, is one not given."""

    rows: Rows
    references: Sequence[str]
    mix_ids: Sequence[str]
    cast_dates: Dates | None = None
    place: Callable[[int], str] = _place_in_json
    # Where a line of a file holds several specimens, and so became several rows: each row's line.
    lines: Ints | None = None
    error_in_file: Callable[[int], str] | None = None  # a row's problems, by the user's headings

    def name(self, row: int) -> str:
        place = self.place(row)
        return f"{self.references[row]} ({place})" if self.references[row] else place

    def names(self, rows: Ints) -> str:
        """The first few of these rows, for a sentence."""
        distinct = list(dict.fromkeys(map(self.name, np.unique(rows).tolist())))
        more = f" and {len(distinct) - _ROWS_NAMED} more" if distinct[_ROWS_NAMED:] else ""
        return ", ".join(distinct[:_ROWS_NAMED]) + more

    def count(self, rows: Iterable[int]) -> int:
        """As the user counts these rows: those that came from one line of a file are one."""
        return len({row if self.lines is None else self.lines[row] for row in rows})

    def error(self, row: int) -> str:
        if self.error_in_file:
            return self.error_in_file(row)
        return f"{self.name(row)}: {describe(self.rows.problems[row])}"

    def finding(self, row: int, age_days: float, message: str) -> ResultFinding:
        return {
            "index": int(row),
            "reference": self.references[row] or None,
            "age_days": None if np.isnan(age_days) else float(age_days),
            "message": f"{self.name(row)}: {message}",
        }

    def at_fault(self, is_fault: Callable[[Problem], bool]) -> Mask:
        """The rows that have a problem of some kind."""
        mask = np.zeros(len(self.rows), dtype=bool)
        mask[[row for row, found in self.rows.problems.items() if any(map(is_fault, found))]] = True
        return mask


def run_of(request: ReviewRequest) -> Run:
    results, limits = request.results, (request.spec or Spec()).columns()
    mix.require_sound_limits(limits)
    rows = collect(results)
    for measured in PROPERTIES:  # a result's own limits on a property replace the run's
        ends = measured.column("spec_min"), measured.column("spec_max")
        without = np.isnan(rows.get(ends[0])) & np.isnan(rows.get(ends[1]))
        for end in limits.keys() & ends:
            _put(rows, end, np.where(without, limits[end], rows.get(end)))
    return Run(
        rows,
        [result.reference or "" for result in results],
        [result.mix_id or "" for result in results],
        np.array([result.cast_date for result in results], dtype="datetime64[D]"),
    )


def _put(rows: Rows, name: str, column: Floats) -> None:
    columns = dict(zip(rows.layout.names, rows.values, strict=True)) | {name: column}
    rows.layout = catalogue.layout(columns)
    rows.values = np.array([columns[name] for name in rows.layout.names])


class Usable(NamedTuple):
    """A measurement outranks a model, so a fault in a row's mix costs only the model's checks."""

    readable: Mask  # the row's cells are under their headings, and its age and limits are sound
    weighed: Mask  # it has weights
    modelled: Mask  # the model can be asked about it
    too_strong: Mask  # its strength is more than its mix can reach
    mixes: Rows  # the ingredients and factors alone, with room for the limits on strength


def check(model: Model, run: Run) -> Usable:
    """Record each row's problems in `run.rows.problems`."""
    rows = run.rows
    _check_size(rows)
    # A register that gives the cement content alone has no weights, and is not in error for that.
    has_columns = not any(np.isnan(rows[v.name]).all() for v in rows.layout.ingredients)
    weighed = np.asarray((mix.masses(rows) > 0).any(axis=0) & has_columns)
    # A cell that could not be read is no slip, though the row may hold its set's other result.
    unread = run.at_fault(_is_of_strength)
    model.predictor.check(rows)
    strength = rows.get(STRENGTH.name)
    too_strong = run.at_fault(_is_of_strength) & (strength > 0) & ~unread
    few = too_strong.sum() <= _MOST_SLIPS * np.count_nonzero(~np.isnan(strength))
    slip = too_strong & few & (strength <= _LARGEST_SLIP)
    needs_age = _has_result(rows, aged=True)

    def is_excused(row: int, problem: Problem) -> bool:
        if _is_of_strength(problem):
            return bool(slip[row])
        if problem.loc == (AGE.name,):
            return problem.type == "missing" and not needs_age[row]
        return (
            problem.type in ("missing", "mix_volume") and _is_of_mix(problem) and not weighed[row]
        )

    for row, found in list(rows.problems.items()):
        found[:] = [problem for problem in found if not is_excused(row, problem)]
        if not found:
            del rows.problems[row]

    readable = ~run.at_fault(_spoils_row)
    modelled = weighed & ~np.isnan(rows[AGE.name]) & ~run.at_fault(_is_of_mix) & readable
    return Usable(readable, weighed, modelled, too_strong, _mixes(rows))


def _check_size(rows: Rows) -> None:
    results = sum(np.count_nonzero(~np.isnan(rows.get(measured.name))) for measured in PROPERTIES)
    if len(rows) > MAX_REVIEW_ROWS or results + len(rows.points.row) > MAX_REVIEW_RESULTS:
        raise TooLargeError(
            f"a review takes at most {MAX_REVIEW_ROWS:,} rows and {MAX_REVIEW_RESULTS:,} results; "
            "split the run by mix or by year"
        )


def awaits_a_result(rows: Rows) -> Mask:
    """The rows that stand for a test of the hardened mix which has not been made yet.

    Such a row has an age, or else nothing at all, as when its date of test is still blank.
    """
    is_fresh_test = _has_result(rows, aged=False) & np.isnan(rows[AGE.name])
    return ~(_has_result(rows, aged=True) | is_fresh_test)


def _has_result(rows: Rows, aged: bool) -> Mask:
    """The rows with a result of their own on the hardened mix, or else on the fresh one."""
    columns = [rows.get(measured.name) for measured in PROPERTIES if measured.ages == aged]
    return np.asarray(~np.isnan(columns).all(axis=0))


def is_in_the_data(problem: Problem) -> bool:
    """False where a row only lacks a factor that this model needs, which acceptance does not."""
    return problem.type != "missing" or catalogue.variable(str(problem.loc[0])).role != "factor"


def _is_of_strength(problem: Problem) -> bool:
    return problem.loc == (STRENGTH.name,)


def _spoils_row(problem: Problem) -> bool:
    return problem.type == "extra_cells" or problem.loc in ((AGE.name,), ("spec",))


def _is_of_mix(problem: Problem) -> bool:
    """Whatever is not about a result, a break or a limit."""
    name = str(problem.loc[0]) if problem.loc else ""
    return name != "breaks" and catalogue.variable(name).role in _MIX_ROLES


def _mixes(rows: Rows) -> Rows:
    names = [name for name, known in rows.layout.variables.items() if known.role in _MIX_ROLES]
    layout = catalogue.layout([*names, STRENGTH.column("spec_min"), STRENGTH.column("spec_max")])
    mixes = Rows.of(layout, {name: rows[name] for name in names}, len(rows))
    mixes.levels = rows.levels
    return mixes
