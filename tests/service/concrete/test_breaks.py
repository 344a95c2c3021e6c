import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from service.concrete.breaks import Ageing, condition
from service.core.rows import Points

AGES = np.array([0.25, 28, 36500])
SCATTER, DRIFT, LEVEL = 0.06, 0.08, 0.3
AGEING = Ageing(
    scatter=SCATTER, ages_days=AGES.tolist(), walk_variance=(DRIFT**2 * np.log(AGES / 28)).tolist()
)
breaks = st.lists(st.tuples(st.floats(0.25, 400), st.floats(0.05, 40)), min_size=1, max_size=5)


def prior(rows, ages):
    """3 MPa at 28 days, growing as age^0.3 until 90 days and no more after."""
    time = np.log(ages / 28)
    variance = LEVEL**2 + SCATTER**2 + DRIFT**2 * np.abs(time)
    return np.log(3) + 0.3 * time.clip(max=np.log(90 / 28)), np.sqrt(variance)


def estimate(ages, found, ageing=AGEING):
    points = Points.of([(row, *pair) for row in range(len(ages)) for pair in found])
    return condition(prior, np.array(ages, dtype=float), points, ageing)


def test_one_break_by_hand():
    offset = np.log(2.5 / (3 * 0.25**0.3))
    level, walk = LEVEL**2 + offset**2, DRIFT**2 * np.log(4)
    total = level + walk + SCATTER**2
    found = estimate([28], [(7, 2.5)])
    assert found.log_mpa == pytest.approx([np.log(3) + offset * level / total])
    assert found.log_sd == pytest.approx([np.sqrt(level - level**2 / total + SCATTER**2)])
    assert found.offset == pytest.approx([offset])


@given(breaks, st.sampled_from([0, 0.15]))
def test_strength_never_falls_with_age_whatever_the_breaks(found, coupling):
    ages = np.sort(np.r_[np.geomspace(0.25, 3000, 60), [age for age, _ in found], 28])
    given = estimate(ages, found, AGEING.model_copy(update={"coupling": coupling}))
    assert np.diff(given.log_mpa).min() > -1e-9
    assert given.log_sd.min() >= SCATTER


@given(st.lists(breaks, min_size=2, max_size=4))
def test_rows_do_not_affect_each_other_and_order_does_not_matter(lists):
    points = Points.of([(row, *pair) for row, found in enumerate(lists) for pair in found])
    together = condition(prior, np.full(len(lists), 56.0), points, AGEING)
    for row, found in enumerate(lists):
        alone = estimate([56], found[::-1])
        assert together.log_mpa[row] == pytest.approx(alone.log_mpa[0])
        assert together.log_sd[row] == pytest.approx(alone.log_sd[0])


def test_more_and_nearer_breaks_narrow_the_interval_and_discordant_ones_widen_it():
    def sd(*found):
        return estimate([90], found).log_sd[0]

    assert sd((7, 2)) > sd((7, 2), (7, 2.05)) > sd((7, 2), (28, 3))
    assert sd((7, 1), (7, 4)) > 3 * sd((7, 2))
    assert sd((7, 4), (28, 2)) > 2 * sd((7, 2), (28, 3))


def test_weak_batches_scatter_more_where_the_model_says_so():
    uneven = AGEING.model_copy(update={"typical_mpa": 3, "exponent": -0.3})
    assert estimate([28], [(28, 1)], uneven).log_sd > 1.3 * estimate([28], [(28, 3)], uneven).log_sd


def test_with_coupling_a_surprising_break_may_be_fast_growth_and_not_strength():
    coupled = AGEING.model_copy(update={"coupling": 0.15})
    plain, expected, surprising = (
        estimate([90], [(7, mpa)], ageing)
        for mpa, ageing in [(4, AGEING), (2, coupled), (4, coupled)]
    )
    assert expected.log_mpa < surprising.log_mpa < plain.log_mpa - 0.05
    assert surprising.log_sd > 1.5 * expected.log_sd


def test_the_interval_holds_nine_in_ten_simulated_batches():
    rng, count = np.random.default_rng(0), 4000
    ages = np.array([7.0, 90.0])
    walks = DRIFT * np.sqrt(np.abs(np.log(ages / 28)))
    logs = prior(None, ages)[0] + rng.normal(0, LEVEL, (count, 1))
    logs += rng.normal(0, np.hypot(walks, SCATTER), (count, 2))
    points = Points(np.arange(count), np.full(count, 7.0), np.exp(logs[:, 0]))
    found = condition(prior, np.full(count, 90.0), points, AGEING)
    held = np.abs(logs[:, 1] - found.log_mpa) < 1.645 * found.log_sd
    assert held.mean() == pytest.approx(0.9, abs=0.02)


def test_a_break_that_chance_explains_is_weighed_as_the_textbook_does():
    """Simple kriging from one break: the level's share of the break's variance."""
    ageing = Ageing(scatter=0.1, ages_days=[7, 28], walk_variance=[-0.01, 0], usual_z=2)
    points = Points(np.array([0]), np.array([7.0]), np.exp([0.1]))

    def given(**changes):
        def from_mix(rows, days):
            return np.log(days / 7), np.full(len(days), 0.2)

        found = condition(from_mix, np.array([28.0]), points, ageing.model_copy(update=changes))
        return found.log_mpa[0] - np.log(4), found.log_sd[0] ** 2

    assert given() == pytest.approx((0.1 * 0.03 / 0.05, 0.04 - 0.03**2 / 0.05))
    assert given(calibration=0.5) == pytest.approx((given()[0], given()[1] / 2))
    # At a quarter of the strength, a power of -0.5 doubles the batch's deviation at the break.
    assert given(age_exponent=-0.5)[0] == pytest.approx(0.1 * 2 * 0.03 / (4 * 0.04 + 0.01))
