"""Expected values are worked by hand from Eqs. 1 to 5 of Tekin and Akbas."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from service.api.examples import GROUTABILITY
from service.grouting import case, task
from service.grouting.criteria_results import findings


def apply(**fields):
    batch = task.GROUTABILITY.collect([case.Case(**fields)])
    case.check_given(batch)
    assert not batch.problems
    return findings(batch)[0]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("mitchell", 35),  # 420 / 12
        ("burwell", 19.444444),  # 350 / 18
        ("incecik_ceren", 25),  # 350 / 14
        ("de_beer", 0.196098),  # 116 x 1.38 x 0.035^2
        ("akbulut_saglamer", 30.416667),  # 25 + 0.5 x 1 / 0.3 + 0.01 x 150 / 0.4
    ],
)
def test_worked_example(name, value):
    found = apply(**GROUTABILITY)[name]
    assert found["value"] == pytest.approx(value, rel=1e-6)
    assert found["verdict"] == "groutable"


@pytest.mark.parametrize(
    ("d15", "verdict"),
    [
        (0.120, "not_groutable"),
        (0.121, "field_trial"),
        (0.275, "field_trial"),
        (0.276, "groutable"),
    ],
)
def test_mitchell_thresholds_are_strict(d15, verdict):
    assert apply(soil_d15_mm=d15, grout_d85_um=11)["mitchell"]["verdict"] == verdict


@given(tenths=st.integers(10, 2000), ratio=st.sampled_from([11, 25]))
def test_a_ratio_on_a_threshold_in_decimal_is_on_it(tenths, ratio):
    found = apply(soil_d15_mm=tenths * ratio / 10_000, grout_d85_um=tenths / 10)["mitchell"]
    assert (found["value"], found["verdict"]) == (ratio, "field_trial")


@pytest.mark.parametrize(
    ("d10", "d15", "verdict"),
    [
        (0.09, 0.6, "not_groutable"),  # 4.5 and 40
        (0.22, 0.6, "field_trial"),  # 11 and 40
        (0.23, 0.6, "groutable"),  # 11.5 and 40
        (0.23, 0.3, "field_trial"),  # 11.5 and 20
        (0.15, 0.15, "not_groutable"),  # 7.5 and 10
        (0.23, None, "not_applicable"),
    ],
)
def test_burwell_needs_the_first_ratio_too(d10, d15, verdict):
    found = apply(soil_d10_mm=d10, soil_d15_mm=d15, grout_d85_um=15, grout_d95_um=20)
    assert found["burwell"]["verdict"] == verdict


@pytest.mark.parametrize(
    ("d10", "k", "verdict", "words"),
    [
        (0.3, 0.144072, "groutable", "ordinary cement"),
        (0.1, 0.016008, "field_trial", "finer"),
        (0.02, 0.00064032, "not_groutable", "calls for a chemical"),
        (0.005, 0.00004002, "not_groutable", "even for a chemical"),
    ],
)
def test_de_beer_bands(d10, k, verdict, words):
    found = apply(soil_d10_mm=d10)["de_beer"]
    assert (found["value"], found["verdict"]) == (pytest.approx(k), verdict)
    assert words in found["reason"]


def test_de_beer_uses_the_temperature():
    assert apply(soil_d10_mm=1, temperature_c=0)["de_beer"]["value"] == pytest.approx(0.812)


@pytest.mark.parametrize("zero", ["passing_0_6mm_pct", "relative_density_pct"])
def test_a_zero_divisor_is_not_applicable(zero):
    coarse = {"soil_d10_mm": 1, "soil_d15_mm": 2, "passing_0_6mm_pct": 5}
    found = apply(**GROUTABILITY | coarse | {zero: 0})["akbulut_saglamer"]
    assert found["verdict"] == "not_applicable"
    assert "zero" in found["reason"]


def test_missing_inputs_are_named():
    found = apply(soil_d10_mm=0.3)
    assert found["incecik_ceren"]["reason"] == "Needs grout_d90_um."
    assert {f["verdict"] for f in apply().values()} == {"not_applicable"}


def test_a_short_curve_decides_only_where_its_bound_does():
    def mitchell(finest_mm):
        points = [{"size_mm": finest_mm, "passing_pct": 40}, {"size_mm": 2, "passing_pct": 100}]
        return apply(sieve_curve=points, grout_d85_um=12)["mitchell"]

    assert mitchell(0.063)["verdict"] == "not_groutable"  # below 63 / 12
    assert mitchell(0.5)["verdict"] == "not_applicable"
    assert "stops short" in mitchell(0.5)["reason"]
