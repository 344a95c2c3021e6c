"""Adding a file to stored rows: repeats, corrections and new results. All the rows are made up."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from service.concrete.task import STRENGTH
from service.core.errors import InputError
from service.grouting.task import GROUTABILITY
from service.models.clash import ClashError
from training.adding import add
from training.dataset import Dataset

NAN = np.nan


def rows(**columns):
    size = max(map(np.size, columns.values()))
    arrays = {name: np.broadcast_to(cells, size) for name, cells in columns.items()}
    texts = {n: cells.astype(object) for n, cells in arrays.items() if cells.dtype.kind == "U"}
    numbers = {n: cells.astype(float) for n, cells in arrays.items() if n not in texts}
    return Dataset(numbers, texts, np.array([f"row {n + 2}" for n in range(size)], dtype=object))


def cubes(strength_mpa, **more):
    usual = {"mix_id": "P1", "cement_kg_m3": 150, "age_days": 28}
    return rows(**usual | more, strength_mpa=strength_mpa)


def corrected(stored, new, task=STRENGTH):
    """The rows with `replace`, having stopped without it."""
    with pytest.raises(ClashError):
        add(stored, new, task)
    return add(stored, new, task, replace=True).data


def test_what_was_filled_in_later_completes_its_row_and_no_strength_counts_twice():
    earlier = rows(cement_kg_m3=[150, 150, 200], strength_mpa=[2, 2, 3], slump_mm=[180, NAN, NAN])
    register = rows(
        cement_kg_m3=[150, 150, 200, 200],
        strength_mpa=[2, 2, 3, 3],
        permeability_m_s=[NAN, NAN, 1e-9, 2e-9],
        plant=["A", "A", "B", "B"],
    )
    both = add(earlier, register, STRENGTH).data
    assert both.number("strength_mpa").tolist() == [2, 2, 3, 3]  # the last is a new replicate
    assert both.text("plant").tolist() == ["A", "A", "B", "B"]
    np.testing.assert_equal(both.number("slump_mm"), [180, NAN, NAN, NAN])
    np.testing.assert_equal(both.number("permeability_m_s"), [NAN, NAN, 1e-9, 2e-9])


def test_a_clash_names_the_one_replicate_that_changed():
    with pytest.raises(ClashError) as stop:
        add(cubes([2.4, 9.9], reference="B1"), cubes([2.6, 2.4], reference="B1"), STRENGTH)
    assert stop.value.clashes == [
        {
            "test": {"mix_id": "P1", "reference": "B1", "age_days": 28},
            "stored": [{"place": "row 3", "values": {"strength_mpa": 9.9}}],
            "file": [{"place": "row 2", "values": {"strength_mpa": 2.6}}],
        }
    ]


B1 = {"reference": "B1", "cast_date": "2026-03-02", "specimen_id": ["a", "b"]}


@pytest.mark.parametrize(
    ("stored", "new"),
    [
        (B1, {"reference": "B2"}),
        (B1, {"reference": "B1", "cast_date": "2026-04-02"}),  # a reference that is used again
        (B1, {"reference": "B1", "specimen_id": "c"}),
        (B1, {"reference": "B1", "age_days": 90}),
        ({"location": "P-1"}, {"location": "P-2"}),
        ({}, {"reference": "B2"}),  # production of a trial mix
        ({}, {"cast_date": "2026-04-02"}),
        ({}, {"mix_id": "P2"}),
        ({}, {"zeolite_kg_m3": 5}),
    ],
)
def test_another_batch_specimen_age_or_mix_is_no_correction(stored, new):
    both = add(cubes([2.4, 2.5], **stored), cubes([2.7], **new), STRENGTH, replace=True).data
    assert both.number("strength_mpa").tolist() == [2.4, 2.5, 2.7]


def test_a_late_result_that_equals_an_earlier_one_is_new():
    late = cubes([2.5], reference="B1", age_days=56)
    assert len(add(cubes([2.4, 2.5], reference="B1"), late, STRENGTH).data) == 3


def test_one_equal_result_under_a_reused_reference_is_chance():
    april = cubes([2.5, 2.8], reference="set 1", cast_date="2026-04-02")
    march = cubes([2.4, 2.5], reference="set 1", cast_date="2026-03-02")
    assert len(add(march, april, STRENGTH).data) == 4


@pytest.mark.parametrize("names", [{}, {"reference": "B1"}])
def test_the_files_set_replaces_the_stored_one_and_other_properties_stay(names):
    stored = cubes([2.4, 9.9, 2.5], slump_mm=[180, 185, NAN], **names)
    both = corrected(stored, cubes([2.6], **names))
    np.testing.assert_equal(both.number("strength_mpa"), [2.6, NAN])
    assert both.number("slump_mm").tolist() == [180, 185]


def test_a_row_with_no_name_never_replaces_several_batches():
    with pytest.raises(InputError, match="several stored batches"):
        add(cubes([2.4, 2.5], reference=["B1", "B2"]), cubes([2.6]), STRENGTH, replace=True)


def test_a_specimen_with_its_own_number_is_corrected_alone():
    both = corrected(cubes([2.4, 9.9], **B1), cubes([2.6], reference="B1", specimen_id="b"))
    assert both.number("strength_mpa").tolist() == [2.4, 2.6]


@pytest.mark.parametrize("slip", [{"cement_kg_m3": 105}, {"cast_date": "2026-02-03"}])
def test_a_batch_whose_description_was_put_right_counts_once(slip):
    right = cubes([2.4, 2.5], **B1)
    assert corrected(cubes([2.4, 2.5], **B1 | slip), right).to_csv() == right.to_csv()


@pytest.mark.parametrize(
    "slip",
    [{"strength_mpa": [2, 3, 40]}, {"age_days": [28, 28, 7]}, {"cement_kg_m3": [150, 170, 109]}],
)
def test_a_register_that_is_sent_again_with_dates_is_corrected(slip):
    right = {"mix_id": ["A", "B", "C"], "cement_kg_m3": [150, 170, 190], "strength_mpa": [2, 3, 4]}
    both = corrected(cubes(**right | slip), cubes(**right, cast_date="2026-03-02"))
    assert {name: both.number(name).tolist() for name in slip} == {
        name: cubes(**right).number(name).tolist() for name in slip
    }


TRIALS = {"reference": ["1", "2", "3"], "pressure_kpa": [100, 200, 300], "groutable": ["no"] * 3}


@pytest.mark.parametrize(
    "slip", [{"groutable": ["no", "yes", "no"]}, {"pressure_kpa": [100, 2000, 300]}]
)
def test_an_injection_trial_is_corrected(slip):
    both = corrected(rows(**TRIALS | slip), rows(**TRIALS), GROUTABILITY)
    assert both.to_csv() == rows(**TRIALS).to_csv()


@pytest.mark.parametrize(
    "new",
    [
        {"reference": "4", "pressure_kpa": 100, "groutable": "yes"},  # a repeat that went in
        {
            "reference": "1",
            "pressure_kpa": 400,
            "groutable": "no",
        },  # the same column, pushed harder
    ],
)
def test_a_further_injection_trial_is_new(new):
    assert len(add(rows(**TRIALS), rows(**new), GROUTABILITY).data) == 4


BATCHES = st.dictionaries(
    st.sampled_from("ABCDEF"), st.lists(st.sampled_from([2.0, 2.1, 2.2]), min_size=2, max_size=2),
    min_size=1,
)  # fmt: skip


@given(stored=BATCHES, new=BATCHES)
def test_with_replace_each_batch_ends_as_it_was_last_sent(stored, new):
    def table(batches):
        return cubes(np.ravel([*batches.values()]), reference=np.repeat([*batches], 2))

    def results(data):
        return sorted(zip(data.text("reference"), data.number("strength_mpa"), strict=True))

    both = add(table(stored), table(new), STRENGTH, replace=True).data
    assert results(both) == results(table(stored | new))
