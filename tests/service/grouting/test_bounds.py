import numpy as np
import pytest

from service.core.rows import Rows
from service.grouting import bounds, case, spt

INJECTION = {"passing_0_6mm_pct": 30, "water_cement_ratio": 1, "pressure_kpa": 150}


def ends(name, assumed=bounds.NOTHING_ASSUMED, **fields):
    rows = Rows.of(case.LAYOUT, INJECTION | fields)
    case.check(rows)
    assert not rows.problems
    return [end[name][0] for end in bounds.of(rows, assumed)]


def test_a_d95_alone_bounds_the_other_sizes():
    # Rosin-Rammler with an exponent of 0.65: (ln 20 / ln 6.667)^(1 / 0.65) = 2.02.
    sizes = {"soil_d15_mm": 0.4, "grout_d95_um": 16}
    assert ends("grout_d85_um", **sizes) == pytest.approx([16, 16 / 2.02], rel=1e-3)
    assert ends("d15_d85_ratio", **sizes) == pytest.approx([25, 50.5], rel=1e-3)
    assert ends("grout_d90_um", **sizes, grout_d85_um=14) == [16, 14]


@pytest.mark.parametrize(
    "others", [{}, {"soil_d10_mm": 0.3}, {"soil_d15_mm": 0.4}, {"grout_d95_um": 16}]
)
def test_a_stated_ratio_stays_exact_and_gives_every_size_a_range(others):
    assert ends("d15_d85_ratio", d15_d85_ratio=30, **others) == [30, 30]
    for name in ("soil_d10_mm", "soil_d15_mm", *case.GROUT_SIZES):
        assert np.isfinite(ends(name, d15_d85_ratio=30, **others)).all()


@pytest.mark.parametrize(
    ("grading", "d10", "fines"),
    [
        ({}, [0, 0.42], [15, 0]),
        ({"fines_pct": 4}, [0.075, 0.42], [4, 4]),
        ({"fines_pct": 13}, [0, 0.075], [13, 13]),
        ({"soil_d10_mm": 0.3}, [0.3, 0.3], [10, 0]),
        ({"soil_d10_mm": 0.05}, [0.05, 0.05], [15, 10]),
        ({"soil_d15_mm": 2, "passing_0_6mm_pct": 12}, [0, 0.6], [12, 0]),
        ({"soil_d15_mm": 2, "passing_0_6mm_pct": 4}, [0.6, 2], [4, 0]),
    ],
)
def test_the_rest_of_a_grading_bounds_its_d10_and_its_fines(grading, d10, fines):
    fields = {"soil_d15_mm": 0.42, "grout_d85_um": 12} | grading
    assert (ends("soil_d10_mm", **fields), ends("fines_pct", **fields)) == (d10, fines)


def test_a_soil_is_assumed_to_be_uniform_only_if_its_fines_allow_it():
    sizes, assumed = {"soil_d15_mm": 0.42, "grout_d85_um": 12}, bounds.Assumed(uniform=True)
    assert ends("soil_d10_mm", assumed, **sizes) == pytest.approx([0.3, 0.42])
    assert max(ends("soil_d10_mm", assumed, **sizes, fines_pct=13)) <= 0.075


def test_the_spt_range_is_as_worked_by_hand():
    # 10 blows at 10 m. Loosest: 9 x 45/60 x sqrt(100/210) / 65 = 0.0717, whose root is 0.268.
    # Densest: 11 x 80/60 x sqrt(100/90) / 26 = 0.595, whose root is 0.771.
    # With no depth: 9 x 45/60 x sqrt(100/1050) / 65 = 0.032, and 11 x 80/60 x 2 / 26 is over 1.
    loosest, densest = spt.density_range(
        np.array([10, 10, np.nan]), np.array([10, np.nan, 5]), np.full(3, np.nan)
    )
    np.testing.assert_equal([loosest, densest], [[26, 17, np.nan], [78, 100, np.nan]])


def test_a_density_with_no_blow_count_may_be_any():
    assert ends("relative_density_pct", soil_d15_mm=0.4, grout_d85_um=12) == [100, 0]
