"""Ingredients given against the cement or the binder. All the tables are made up."""

import pytest

from tests.service.reading.test_sheet import asked, offered, read


def with_160_kg_of_cement(headings, cells, **options):
    return read(f"Cement,Sand,{headings},Age\n160,1500,{cells},28", **options)


@pytest.mark.parametrize(
    ("headings", "cells", "name", "kg"),
    [
        ("w/c", "2", "water", 320),
        ("W/C (%)", "200", "water", 320),
        ("Free water to cement ratio,Bentonite", "2,40", "water", 320),
        ("w/b,Fly ash", "1.5,40", "water", 300),
        ("w/b,w/c,Fly ash", "1.6,2,40", "water", 320),
        ("W/(C+B),Bentonite", "1.5,40", "water", 300),
        ("w/c,Slurry 5% (kg/m3)", "2,200", "water", 320),
        ("w/c,B/C", "2,0.25", "bentonite", 40),
        ("Water,w/c", "330,2", "water", 330),
        ("Water,SP (% of cement)", "330,1.5", "admixture", 2.4),
        ("Water,Admixture % bwoc", "330,1.5%", "admixture", 2.4),
        ("Water,Slag,HRWR (% by weight of binder)", "330,40,1", "admixture", 2),
        ("Water,Retarder (% of cement)", "330,0.5", "retarder", 0.8),
    ],
)
def test_a_proportion_with_a_certain_basis(headings, cells, name, kg):
    assert with_160_kg_of_cement(headings, cells).rows[f"{name}_kg_m3"].tolist() == [kg]


@pytest.mark.parametrize(
    ("headings", "cells", "code", "answer"),
    [
        ("w/c,Fly ash", "2,40", "basis_unclear", "water/binder"),
        ("w/b,Bentonite", "2,40", "basis_unclear", "water/binder + clay"),
        ("Water,SP (%)", "330,1", "unit_unknown", "admixture_kg_m3 (% of cement)"),
        ("Water,Fly ash (% of binder)", "330,20", "basis_unclear", "fly ash (% of cement)"),
        ("Max w/c", "2", "column_missing", "water_kg_m3="),
    ],
)
def test_an_uncertain_basis_is_asked_about(headings, cells, code, answer):
    (question,) = asked(f"Cement,Sand,{headings},Age\n160,1500,{cells},28")
    assert (question.code, answer in offered(question)) == (code, True)


def test_the_user_says_what_the_basis_is():
    columns = ["w/b=water/binder + clay", "Lisaaine=admixture (% of cement)"]
    rows = with_160_kg_of_cement("w/b,Bentonite,Lisaaine (%)", "1.5,40,1", columns=columns).rows
    assert (rows["water_kg_m3"], rows["admixture_kg_m3"]) == (300, 1.6)


def test_a_ratio_may_be_set_for_every_row():
    assert with_160_kg_of_cement("Water", 330, settings=["w/c=2"]).rows["water_kg_m3"] == 320


def test_a_ratio_alone_is_no_mix_to_a_review():
    assert read("Mix,w/c,Age,UCS (MPa)\nA,2,28,2.1", "review").unused == ["w/c"]
