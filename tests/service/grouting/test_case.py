import pytest

from service.api.examples import GROUTABILITY
from service.grouting import case, task

INJECTION = {name: value for name, value in GROUTABILITY.items() if name not in case.GRADING}


def problems(**fields):
    rows = task.GROUTABILITY.collect([case.Case(**fields)])
    case.check(rows)
    return [problem.loc for problem in rows.problems.get(0, [])]


def test_a_mistyped_sieve_is_refused_at_its_own_place():
    curve = [(4.75, 100), (2, 7), (0.85, 38), (0.425, 14), (0.25, 6)]
    points = [{"size_mm": size, "passing_pct": passing} for size, passing in curve]
    assert problems(**INJECTION, sieve_curve=points) == [("sieve_curve", 1, "passing_pct")]


def test_fines_cannot_be_more_than_passes_a_coarser_sieve():
    assert problems(**GROUTABILITY, fines_pct=31) == [("fines_pct",)]


def test_fines_that_the_grading_has_no_room_for_are_refused():
    assert problems(**GROUTABILITY, fines_pct=20) == [("fines_pct",)]
    points = [{"size_mm": 2, "passing_pct": 80}, {"size_mm": 0.063, "passing_pct": 1}]
    assert problems(**INJECTION, sieve_curve=points, fines_pct=25) == [("fines_pct",)]
    assert problems(**INJECTION, sieve_curve=points, fines_pct=2) == []


@pytest.mark.parametrize("size", case.GROUT_SIZES)
def test_any_one_cement_size_is_enough_and_density_is_optional(size):
    fields = {
        "soil_d15_mm": 0.4,
        "passing_0_6mm_pct": 30,
        "water_cement_ratio": 1,
        "pressure_kpa": 0,
    }
    assert problems(**fields) == [("grout_d85_um",)] and case.missing(fields) == ["grout_d85_um"]
    assert problems(**fields, **{size: 16}) == case.missing([*fields, size]) == []
