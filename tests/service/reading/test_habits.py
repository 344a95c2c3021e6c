"""Habits of laboratories' sheets that could pass unnoticed. All the tables are made up."""

import pytest

from tests.service.reading.test_headings import beside_a_mix
from tests.service.reading.test_registers import listed
from tests.service.reading.test_sheet import asked, codes, faults, offered, read


@pytest.mark.parametrize(
    ("heading", "cell", "field", "value"),
    [
        ("k (x10-9 m/s)", "2.5", "permeability_m_s", 2.5e-9),
        ("Permeability (10⁻⁷ cm/s)", "2.5", "permeability_m_s", 2.5e-9),
        ("Permeability 10-7 cm/s", "2.5", "permeability_m_s", 2.5e-9),
        ("k (1E-9 m/s)", "2.5", "permeability_m_s", 2.5e-9),
        ("Modulus (10³ MPa)", "1.2", "modulus_mpa", 1200),
        ("k (m/s)", "2.5x10-9", "permeability_m_s", 2.5e-9),
        ("k (m/s)", "2.5 · 10⁻⁹", "permeability_m_s", 2.5e-9),
        ("Gravel 10-20 (kg/m3)", "700", "gravel_kg_m3", 700),
        ("CEM III/B 32.5", "50", "cem_iii_b_32_5_kg_m3", 50),
        ("Required (MPa)", "≥2.5", "spec_min_mpa", 2.5),
        ("Max k (m/s)", "<= 1e-8", "spec_max_permeability_m_s", 1e-8),
        ("Bent.", "40", "bentonite_kg_m3", 40),
        ("Slump at site (mm)", "200", "slump_mm", 200),
        ("FA", "40", "fly_ash_kg_m3", 40),
        ("Slump 0 min (mm)", "200", "slump_mm", 200),
        ("Initial slump (mm)", "200", "slump_mm", 200),
        ("Slump min (mm)", "160", "spec_min_slump_mm", 160),
    ],
)
def test_what_a_column_is_read_as(heading, cell, field, value):
    sheet = beside_a_mix(f"UCS (MPa),{heading}", f"2,{cell}", purpose="review")
    assert sheet.rows[field][0] == pytest.approx(value, rel=1e-9, abs=0)


def test_a_slump_after_an_hour_is_neither_a_limit_nor_the_fresh_slump():
    sheet = beside_a_mix("UCS (MPa),Slump 60 min (mm)", "2,150", purpose="review")
    assert sheet.unused == ["Slump 60 min (mm)"]


def test_a_bound_is_kept_as_one():
    sheet = beside_a_mix("UCS (MPa),k (m/s)", "2,<1e-9", purpose="review")
    assert (sheet.rows["permeability_m_s"], sheet.rows.bounds["permeability_m_s"]) == (1e-9, "<")


def test_the_short_headings_of_a_mix_table():
    rows = read("C,W,FA,CA,w/c,Age\n160,320,800,750,2,28").rows
    masses = [rows[f"{name}_kg_m3"][0] for name in ("cement", "water", "sand", "gravel")]
    assert masses == [160, 320, 800, 750]


@pytest.mark.parametrize(
    ("headings", "cells", "doubtful"),
    [
        ("10mm,20mm,Age", "300,400,28", ["10mm", "20mm"]),
        ("B,Age", "40,28", ["B"]),
        ("Biochar,Glass,Bentonite,Age", "10,20,40,28", ["Biochar", "Glass"]),
        ("Age,Spec (MPa)", "28,2.5", ["Spec (MPa)"]),
        ("Age,Specification", "28,2.5-4.0", ["Specification"]),
        (",Age", "300,28", ["column D"]),
        ("Age,UCS (MPa),,", "28,2.1,2.2,0.6", ["column F", "column G"]),
        ("Age,Stripped density (kg/m3)", "28,2010", ["Stripped density (kg/m3)"]),
        ("Age,Free water", "28,300", ["Free water"]),
        ("Age,f'c (MPa),Side (mm),Load (kN)", "28,2,100,10", ["f'c (MPa)"]),
        ("Age,fck", "28,2.1", ["fck"]),
        ("Age,UCS (MPa),Reserve", "28,2.1,0.6", ["Reserve"]),
        ("Age,Min (MPa),Resistenza", "28,2,0.6", ["Resistenza"]),
        ("Age,UCS (MPa),\u03c33 (kPa)", "28,2.1,200", ["\u03c33 (kPa)"]),
        ("Age,UCS (MPa),Limit", "28,2.1,1.5", ["Limit"]),
        ("Age,Dia (mm),Load (ton)", "28,100,1.6", ["Load (ton)"]),
        ("Age,UCS (MPa),Retest (MPa)", "28,2.1,0.6", ["Retest (MPa)"]),
    ],
)
def test_what_may_be_an_ingredient_or_a_result_stops_a_prediction(headings, cells, doubtful):
    questions = asked(f"Cement,Water,Sand,{headings}\n160,330,800,{cells}")
    assert [question.heading for question in questions] == doubtful


def test_the_rest_can_be_called_labels_but_for_what_may_be_a_result():
    sheet = beside_a_mix("UCS (MPa),Plant,Haul", "2.1,2,45.5", purpose="train", columns=["*=label"])
    assert sheet.unused == ["Plant", "Haul"]
    text = "Age,UCS (MPa),Haul,Retest (MPa),Spare 28d\n28,2.1,45.5,0.6,0.5"
    assert read(text, "review", columns=["*=label"]).open_headings == ["Retest (MPa)", "Spare 28d"]


@pytest.mark.parametrize(
    ("upper", "lower", "strengths"),
    [
        ("Flexural,,UCS (MPa),", "7 days,28 days,7 days,28 days", [3, 4]),
        ("Density (kg/m3),,UCS (MPa) at age (days),", "7,28,7,28", [3, 4]),
        ("Age,Target,Strength,Mean", "(days),strength (MPa),(MPa),(MPa)", [3]),
        ("7 days,,28 days,", "Mass (kg),Strength (MPa),Mass (kg),Strength (MPa)", [2, 4]),
        ("UCS 28d (MPa),,,", "I,II,III,Mean of 3", [1, 2, 3]),
    ],
)
def test_the_upper_row_of_a_header_is_not_dropped(upper, lower, strengths):
    text = f"Mix,Materials (kg/m3),,,{upper}\n,Cement,Water,Sand,{lower}\nA,160,330,800,1,2,3,4"
    assert read(text, "train").rows["strength_mpa"].tolist() == strengths


@pytest.mark.parametrize(
    ("headings", "cells", "mpa"),
    [
        ("Width,Length,Height,Load (kN)", "100,102,99,20.4", 2),
        ("Specimen size (mm),Load (kN)", "150x150x150,45", 2),
        ("Type,Dimensions (cm),Load (kN)", "Cylinder,10 x 20,15.708", 2),
        ("Size (mm),Cube load (kN)", "100,20", 2),
        ("Avg. diameter (in),Length (in),Max load (lbs)", "4,8,3645.2", 2),
    ],
)
def test_the_loaded_area(headings, cells, mpa):
    sheet = beside_a_mix(headings, cells, purpose="train")
    assert (sheet.rows["strength_mpa"][0], sheet.unused) == (pytest.approx(mpa, rel=1e-4), [])


@pytest.mark.parametrize(
    ("headings", "cells", "wrong"),
    [("Diameter,Height", "100,100", "Height"), ("Width,Length", "40,160", "Length")],
)
def test_load_over_area_is_not_the_strength_of_any_shape(headings, cells, wrong):
    assert faults(beside_a_mix(f"{headings},Load (kN)", f"{cells},20"), 0) == [(wrong, "shape")]


@pytest.mark.parametrize("means", [("2.1", "", ""), ("2.1", "2.1", "2.1")])
def test_a_sets_mean_does_not_stand_in_for_its_lost_specimen(means):
    cells = map(",".join, zip(("", "2.0", "2.2", ""), (*means, "3"), strict=True))
    sheet = beside_a_mix("UCS (MPa),Average", *cells, "1.5,1.5", purpose="review")
    assert listed(sheet.rows["strength_mpa"]) == [None, 2, 2.2, 3, 1.5]


def test_a_title_that_names_another_unit_is_not_overruled():
    table = "Cement,Water,Age,Strength\n160,330,28,4"
    assert read(f"Strengths in MPa\n{table}").rows["strength_mpa"][0] == 4
    assert read(f"Strengths in kg/cm2\n{table}").rows["strength_mpa"] == pytest.approx(0.392266)
    assert codes(asked(f"Press 3, calibrated to 500 kg/cm2\n{table}")) == ["unit_missing"]


def test_a_late_test_does_not_count_at_its_headings_age():
    sheet = read(
        "Date cast,Test date 28d,Strength 28d (MPa)\n"
        "13/03/2026,11/04/2026,2.1\n14/03/2026,02/05/2026,2.6",
        purpose="review",
    )
    assert sheet.rows["age_days"].tolist() == [29, 49]


def test_rows_of_statistics_are_no_mixes():
    table = "No,Mix,Cement,Water,Age\n1,A,150,330,28\n2,B,170,350,28\n"
    statistics = ",Max,170,350,28\n,Monthly average,160,340,28\n"
    assert read(table + statistics).rows.labels["mix_id"].tolist() == ["A", "B"]
    assert read(f"{table}3,Max,200,350,28").rows.labels["mix_id"].tolist() == ["A", "B", "Max"]


def test_notes_and_signatures_are_no_records():
    table = "Ref,Cement,Water,Age\nA,150,330,28\n"
    assert len(read(f"{table}Note: the sand is dry\nChecked by,the engineer").rows) == 1
    assert len(read(f"{table}*B,150,330,28").rows) == 2


def test_a_printed_register_with_pages_and_footers():
    page = "Ref,Age,Cube,UCS (MPa)\n{},28,1,2.1\n,,Average of 3,2.1\n"
    footer = "Characteristic strength,,,1.4\n\nTechnician,,Engineer,12/06/2026"
    text = f"{page.format('A')}Site laboratory,,,Page 2 of 2\n{page.format('B')}{footer}"
    sheet = read(text, "review")
    assert (sheet.rows.labels["reference"].tolist(), sheet.rows.problems) == (["A", "B"], {})


def test_a_qualified_result_is_no_note():
    sheet = read("Ref,UCS 28d (MPa)\nA,2.1\n\nB,0.4*", "review")
    assert "row 4: UCS 28d (MPa): has something after" in sheet.error(1)


def test_results_among_remarks_are_not_passed_over():
    table = "28d A (MPa),28d B\n2.1,broken\n2.2,crumbled\n2.3,0.4"
    assert (
        0.4 in read(table, purpose="review", columns=["28d A (MPa)=strength"]).rows["strength_mpa"]
    )


@pytest.mark.parametrize("heading", ["Lowest (MPa)", "Min strength (MPa)"])
def test_a_mean_does_not_hide_the_weakest_specimen_from_a_review(heading):
    sheet = read(f"Age,{heading},Average (MPa)\n28,0.5,2.1", purpose="review")
    assert sheet.open_headings == [heading]


@pytest.mark.parametrize("form", ["28 days {}", "UCS 28d ({})", "Cube {} 28d (MPa)"])
def test_specimens_may_be_lettered(form):
    header = ",".join(map(form.format, "ABCDEF"))
    rows = read(f"Strengths in MPa\nMix,{header}\nM1,1,2,3,4,5,6", purpose="review").rows
    assert rows["strength_mpa"].tolist() == [1, 2, 3, 4, 5, 6]


def test_a_panel_is_a_location_whether_or_not_it_repeats():
    rows = read("Panel,Age,UCS (MPa)\nP1,28,2.1\nP2,28,2.2\nP2,28,0.9", purpose="review").rows
    assert rows.labels["location"].tolist() == ["P1", "P2", "P2"]


def test_a_table_on_its_side_is_read():
    rows = read("Material,M1,M2\nCement,150,180\nWater,330,340\nSand,800,790\nAge,28,28").rows
    assert rows.values.T.tolist() == [[150, 330, 800, 28], [180, 340, 790, 28]]


def test_a_batching_plants_targets_and_errors_are_no_ingredients():
    text = "Qty (m3),Cement (kg),Water (kg),SP target (kg),SP actual (kg),SP variance (kg),Age\n"
    sheet = read(f"{text}5,800,1650,10,11,1,28")
    assert sheet.unused == ["SP target (kg)", "SP variance (kg)"]
    assert sheet.rows["admixture_kg_m3"] == 2.2
    own = read(f"{text.replace('SP', 'Zeolite')}5,800,1650,10,11,1,28", columns=["*=label"])
    assert own.rows["zeolite_kg_m3"] == 2.2


def test_a_caption_over_a_soils_sizes_gives_only_its_unit():
    table = ",Grain size (cm),,\nSample,D10,D15,grout_d85_um\nA,0.04,0.06,12"
    settings = ["water_cement_ratio=1", "pressure_kpa=200", "passing_0_6mm_pct=15"]
    assert read(table, task="groutability", settings=settings).rows["soil_d15_mm"] == 0.6


@pytest.mark.parametrize("heading", ["Silt (%)", "-200 (%)", "% < 63 µm"])
def test_a_soils_fines_are_not_passed_over(heading):
    table = f"Sample,D10 (mm),D15 (mm),Passing 0.6 mm (%),{heading}\nA,0.4,0.6,15,9"
    assert offered(asked(table, task="groutability")[0])[0] == "fines_pct"
