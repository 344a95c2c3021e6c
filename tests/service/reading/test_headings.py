"""What headings are read as, unaided and with the user's word. All the tables are made up."""

import json

import pytest

from service.core.errors import InputError
from service.reading.suggest.grammar import meaning_of
from service.reading.suggest.vocabulary import vocabulary_of
from service.tasks import TASKS
from tests.service.reading.test_sheet import asked, codes, offered, read

BASE = {"cement_kg_m3": 160, "water_kg_m3": 330, "sand_kg_m3": 800, "age_days": 28}


def beside_a_mix(headings, cells, *more, **options):
    rows = (f"160,330,800,28,{row}" for row in (cells, *more))
    return read("\n".join([f"{','.join(BASE)},{headings}", *rows]), **options)


@pytest.mark.parametrize("task", TASKS)
def test_every_name_and_usual_heading_in_a_catalogue_means_its_own_field(task):
    vocabulary = vocabulary_of(TASKS[task])
    for name, variable in TASKS[task].catalogue.items():
        unit = "" if variable.unit == "1" else f" ({variable.unit})"
        for heading in (name, *(usual + unit for usual in variable.headings)):
            meaning = meaning_of(heading, vocabulary)
            assert (heading, name) in [(heading, role) for role in (meaning.role, *meaning.choices)]


@pytest.mark.parametrize(
    ("heading", "field", "value"),
    [
        ("ash", "fly_ash_kg_m3", 3),
        ("SP", "admixture_kg_m3", 3),
        ("Coarse Aggr.", "gravel_kg_m3", 3),
        ("Slag (component 2)(kg in a m^3 mixture)", "slag_kg_m3", 3),
        ("Fly ash class F (kg/m3)", "fly_ash_kg_m3", 3),
        ("Sodium bentonite", "bentonite_kg_m3", 3),
        ("sand_2_kg_m3", "sand_kg_m3", 803),
        ("Aggregate 0/4 (kg/m3)", "sand_kg_m3", 803),
        ("20 mm (kg/m3)", "gravel_kg_m3", 3),
        ("Total water (kg/m3)", "water_kg_m3", 3),
        ("Zeolite (lb/yd3)", "zeolite_kg_m3", 1.779829),
        ("Rice husk ash, kg/m³", "rice_husk_ash_kg_m3", 3),
        ("Cement kiln dust (kg/m3)", "cement_kiln_dust_kg_m3", 3),
        ("CEM III (kg/m3)", "cem_iii_kg_m3", 3),
        ("cement_2_kg_m3", "cement_2_kg_m3", 3),
        ("quartz_sand_kg_m3", "quartz_sand_kg_m3", 3),
        ("fine_aggregate_kg_m3", "fine_aggregate_kg_m3", 3),
        ("nano_silica_kg_m3", "nano_silica_kg_m3", 3),
        ("Required strength (MPa)", "spec_min_mpa", 3),
        ("Min slump (cm)", "spec_min_slump_mm", 30),
        ("Curing temp (°C)", "curing_temperature_c", 3),
        ("f'c (MPa)", "strength_mpa", 3),
    ],
)
def test_a_heading_changes_one_field(heading, field, value):
    rows = beside_a_mix(f'"{heading}"', 3).rows
    assert {name: rows[name][0] for name in rows.layout.names} == pytest.approx(
        BASE | {field: value}
    )


@pytest.mark.parametrize(
    "heading",
    ["Item", "Total aggregate (kg/m3)", "Binder (kg/m3)", "Cement + clay (kg/m3)",
     "Slurry density (kg/m3)", "Weight (kg)", "Sand ratio (%)", "Sand/aggregate", "Cement (%)",
     "recycled_gravel_pct", "Fibre length (mm)", "Flexural strength (MPa)", "cement_strength_mpa",
     "Target strength (MPa)", "predicted_mpa", "lower_slump_mm", "ann_mpa", "chance",
     "cost_per_m3", "modulus_mpa", "7d weight", "Specimen weight", "Cement No", "Strength ratio"],
)  # fmt: skip
def test_an_innocent_heading_is_passed_through(heading):
    assert beside_a_mix(heading, 3).unused == [heading]


def test_our_own_answers_are_not_offered_as_explanations():
    sheet = beside_a_mix("predicted_mpa,chance,model_id,Operator", "2.1,0.9,strength-1,B")
    assert sheet.unused_cells() == {"Operator": ["B"]}


def test_only_the_users_own_columns_are_said_to_be_unused():
    ours, cells = "predicted_mpa,gp_mpa,chance,model_id", "2.1,2.2,0.9,strength-1"
    assert beside_a_mix(ours, cells).unused_remark == ""
    sheet = beside_a_mix(f"{ours},modulus_mpa", f"{cells},900")
    assert sheet.told()[-1] == "Columns not used: modulus_mpa."


def test_an_unknown_column_among_the_ingredients_is_asked_about():
    (question,) = asked("cement,Rheomix,water,w/c,sand,age\n160,4,330,2.06,800,28")
    assert (question.heading, "rheomix_kg_m3" in offered(question)) == ("Rheomix", True)


@pytest.mark.parametrize(
    ("cells", "role"),
    [
        (["P1", "P2", "P3", "P4"], "specimen_id"),
        (["Cube 1", "Cube 2", "Cube 3", "Cube 4"], "specimen_id"),
        ([1, 2, 1, 2], "specimen_id"),
        (["100 mm cube", "Cylinder 150x300"], "specimen"),
        (["small", "large", "small", "large"], ""),
    ],
)
def test_specimens_names_are_told_from_their_shapes(cells, role):
    assert beside_a_mix("Specimen", *cells).layout.columns[-1].role == role


@pytest.mark.parametrize("heading", ["Specimen No", "Specimen #", "Cube mark"])
def test_a_specimens_number_is_no_factor_and_names_no_batch(heading):
    rows = beside_a_mix(heading, 11, 12).rows
    assert (list(rows.labels), rows.levels) == (["specimen_id"], {})


# In Finnish, of which no word is declared.
FOREIGN = "Tunnus;Sementti (lb/yd3);Vesi;Hiekka;Lujuus 7 d (kPa)\nP1;300;340,5;1580;1200"
MAPPING = {
    "Tunnus": "reference",
    "Sementti (lb/yd3)": "cement_kg_m3",
    "Vesi": "water_kg_m3",
    "Hiekka": "sand_kg_m3",
    "Lujuus 7 d (kPa)": "strength_mpa",
}
IN_OUR_UNITS = pytest.approx([300 * 0.5932764, 340.5, 1580, 7, 1.2])


def test_every_open_column_is_asked_about_at_once():
    questions = asked(FOREIGN, "train")
    assert [question.heading for question in questions if question.heading] == list(MAPPING)
    assert {*codes(questions)} == {"unknown_heading", "column_missing"}


def test_an_answer_keeps_the_headings_unit_and_age():
    stated = [f"{heading.partition(' (')[0].lower()}={role}" for heading, role in MAPPING.items()]
    assert read(FOREIGN, "train", columns=stated).rows.values.ravel().tolist() == IN_OUR_UNITS


def test_the_columns_that_an_older_card_remembers_still_serve(site_model):
    model = site_model(columns=MAPPING)
    assert read(FOREIGN, "train", model=model).rows.values.ravel().tolist() == IN_OUR_UNITS
    rows = read(FOREIGN, model=model, columns=["Hiekka=gravel_kg_m3"]).rows
    assert rows["gravel_kg_m3"] == 1580


def test_an_older_card_neither_overrules_a_unit_nor_hides_a_result(site_model):
    model = site_model(columns={"Strength": "strength (MPa)", "Slump (mm)": "ignore"})
    text = "Strengths in kg/cm2\nBatch,Age,Strength,Slump (mm)\nA,28,9,180"
    rows = read(text, "review", model=model).rows
    assert (rows["strength_mpa"], rows["slump_mm"]) == (pytest.approx(9 * 0.0980665), 180)


def test_a_column_can_be_ignored_or_added_to_another():
    stated = ["Kaolin=ignore", "Cement B=cement_kg_m3", "cement_kg_m3=cement_kg_m3"]
    sheet = beside_a_mix("Kaolin,Cement B", "5,40", columns=stated)
    assert (sheet.unused, sheet.rows["cement_kg_m3"]) == (["Kaolin"], 200)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"columns": ["Plant"]}, "HEADING=FIELD"),
        ({"columns": ["Plant=cemnt"]}, "is no field"),
        ({"columns": ["Plnat=ignore"]}, "has no column Plnat"),
        ({"factors": ["Plnat"]}, "has no column Plnat"),
        ({"factors": ["strength_mpa"]}, "cannot be a factor"),
    ],
)
def test_a_mistaken_option_is_refused(options, words):
    with pytest.raises(InputError, match=words):
        beside_a_mix("Plant", "A", **options)


def test_a_factor_is_a_number_or_a_category_as_its_cells_are():
    factors = ["Plant", "fibre length (mm)", "Type of cement", "specimen"]
    rows = beside_a_mix(
        "Plant,Fibre length (mm),Type of cement", " 2 ,13,I", "3A,,II", factors=factors
    ).rows
    assert rows["fibre_length_mm"][0] == 13
    assert {name: cells.tolist() for name, cells in rows.levels.items()} == {
        "cement_type": ["I", "II"],
        "plant": ["2", "3A"],
    }


def test_a_model_says_which_of_its_factors_are_categories(site_model):
    model = site_model(site_model.factor("plant", "2", "3A"), site_model.factor("mixing_s"))
    rows = beside_a_mix("Plant", 2, model=model, settings=["mixing_s=90"]).rows
    assert (rows.levels["plant"].tolist(), rows["mixing_s"]) == (["2"], 90)


def test_every_column_of_the_real_programmes_is_read(reference_data):
    folder = reference_data / "programmes"
    for name, about in json.loads((folder / "programmes.json").read_text()).items():
        text = (folder / f"{name}.csv").read_text()
        sheet = read(text, "train", factors=about["factors"])
        assert {*sheet.rows.layout.names, *sheet.rows.levels, *sheet.rows.labels} == set(
            text.partition("\n")[0].split(",")
        )
        assert not sheet.rows.problems


def test_slurry_is_not_counted_twice():
    headings = "Slurry 5% (kg/m3),Bentonite (kg/m3)"
    sheet = beside_a_mix(headings, "200,10", "200,", "200,30")
    assert sheet.rows["bentonite_kg_m3"][:2].tolist() == [10, 10]
    assert sheet.rows["water_kg_m3"][:2].tolist() == [520, 520]
    assert list(sheet.rows.problems) == [2]
    assert beside_a_mix(f"{headings},Total water", "200,10,520").rows["water_kg_m3"] == 520


@pytest.mark.parametrize("name", ["air_entrainer_kg_m3", "air_entraining_agent_kg_m3"])
def test_an_air_entrainer_is_an_ingredient_though_air_is_none(name):
    sheet = beside_a_mix(f"{name},Air (kg/m3)", "0.3,0.02")
    assert (sheet.rows[name], sheet.unused) == (0.3, ["Air (kg/m3)"])


def test_a_named_factor_is_taken_for_neither_the_age_nor_an_ingredient():
    rows = beside_a_mix("curing_time_h", 48, factors=["curing_time_h", "age_days"]).rows
    assert (rows["curing_time_h"], rows["age_days"]) == (48, 28)
    with pytest.raises(InputError, match="take the unit out of its heading"):
        beside_a_mix("rca_density_kg_m3", 2300, factors=["rca_density_kg_m3"])
