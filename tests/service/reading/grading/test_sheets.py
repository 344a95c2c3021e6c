"""Every sheet here is made up. A cell of text ends at a semicolon, and a row at a bar."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from service.core.errors import InputError
from service.reading.questions import QuestionsError
from tests.service.reading.test_layouts import as_csv, as_workbook
from tests.service.reading.test_sheet import codes
from tests.service.reading.test_sheet import read as read_file

# Of 500 g of B1, the sieves hold 40, 110, 280 and 65 g, and the pan 5 g.
B1 = [(0.075, 1), (0.425, 14), (2, 70), (4.75, 92)]
B2 = [(0.075, 8), (0.425, 70), (2, 98), (4.75, 100)]


def grid(text):
    return [row.split(";") for row in text.split("|")]


SETTINGS = ["water_cement_ratio=1", "pressure_kpa=200", "grout_d85_um=12"]


def read_soils(content, **options):
    if isinstance(content, str):
        content = content.replace("|", "\n").encode()
    settings = [one for one in SETTINGS if not (b"w/c" in content and "water" in one)]
    return read_file(content, task="groutability", settings=settings, **options)


def read(content, **columns):
    return read_soils(content, columns=[f"{k}={v}" for k, v in columns.items()]).table


def asked(text):
    with pytest.raises(QuestionsError) as stop:
        read(text)
    return codes(stop.value.questions)


def others(table):
    return {name: list(cells) for name, cells in zip(table.header, table.columns, strict=True)}


BOTH = [
    "Hole;4.75 mm;2 mm;0.425 mm;0.075 mm|B1;92;70;14;1|B2;100;98;70;8",
    "Hole;Depth;4.75 mm;2 mm;0.425 mm;0.075 mm|;m;%;%;%;%|B1;2;92;70;14;1|B2;2;100;98;70;8",
    "Hole;0,075;0,425;2;4,75|B1;1,0;14;70;92|;;;;|B2;8%;70%;98%;100%",
    "Hole;No. 4;#10;425 µm;No. 200 (0.075 mm)|B1;92;70;14;1|B2;100;98;70;8",
    "Sieve size (µm)|Hole;4750;2000;425;75|B1;92;70;14;1|B2;100;98;70;8",
    "Hole;Sieve size (mm)|;4.75;2;0.425;0.075|B1;92;70;14;1|B2;100;98;70;8",
    "Hole;% <4.75 mm;% <2 mm;% <425 um;% <75 um|B1;92;70;14;1|B2;100;98;70;8",
    "% retained|Hole;>4.75;2;0.425;0.075;<0.075|B1;8;22;56;13;1|B2;0;2;28;62;8",
    "Hole;Passing sieve No.|;4;10;40;200|B1;92;70;14;1|B2;100;98;70;8",
    "id;passing_4_75mm_pct;% passing 2mm;0.425 mm (% finer);Passing #200|"
    "B1;92;70;14;1|B2;100;98;70;8",
    "Hole;Retained (%)|;4.75;2;0.425;0.075|B1;8;22;56;13|B2;0;2;28;62",
    "Hole;Retained (%)|;4.75;2;0.425;0.075|B1;8;30;86;99|B2;0;2;30;92",
    "Mass retained (g)|Hole;#4;#10;#40;#200;Pan|B1;40;110;280;65;5|B2;0;4;56;124;16",
    "Hole;Dry mass (g);#4;#10;#40;#200|;;g ret.;g ret.;g ret.;g ret.|"
    "B1;500;40;110;280;65|B2;200;0;4;56;124",
    "Sieve size [mm];B1;B2|4.75;92;100|2;70;98|0.425;14;70|0.075;1;8||D10 [mm];0.3;0.08",
    "S.No;Size (um);B1;B2|1;4 750;92;100|2;2 000;70;98|3;425;14;70|4;75;1;8",
    "IS Sieve;B1;B2|4.75 mm;92;100|2 mm;70;98|425 µ;14;70|75 mic;1;8",
    "Cumulative oversize (%)|Size (mm);B1;B2|4.75;8;0|2;30;2|0.425;86;30|0.075;99;92",
    "Sample;B1;B2|No. 4;92;100|No. 10;70;98|No. 40;14;70|No. 200;1;8",
    "Sieve No.;Opening (mm);B1;B2;Remarks|1;4.75;92;100;ok|2;2;70;98|3;0.425;14;70|4;0.075;1;8",
    "Sieve;Passing (%);|mm;B1;B2|4.75;92;100|2;70;98|0.425;14;70|0.075;1;8",
    "Size (mm);B1 % passing;B1 % retained;B2 % passing;B2 % retained|"
    "4.75;92;8;100;0|2;70;22;98;2|0.425;14;56;70;28|0.075;1;13;8;62",
    ";B1;;B2|Size (mm);Retained (g);Passing (%);Retained (g);Passing (%)|"
    "4.75;40;92;0;100|2;110;70;4;98|0.425;280;14;56;70|0.075;65;1;124;8",
    "Weight retained, g|Sieve;B1;B2|4.75;40;0|2;110;4|0.425;280;56|0.075;65;124|Total;500;200",
    "Sample;Size (um);Finer (%);Remarks|B1;4750;92;dry|B2;4750;100|B1;2000;70;wet|B2;2000;98|"
    "B1;425;14|B2;425;70|B1;75;1|B2;75;8",
    "Sample;Mesh;Tare (g);Cum. % retained|B1;4;510;8|;10;490;30|;40;400;86|;200;380;99|"
    "B2;4;510;0|;10;490;2|;40;400;30|;200;380;92",
]


@pytest.mark.parametrize("text", BOTH)
def test_every_layout_gives_the_same_curves(text, curves_of):
    sheet = read_soils(text)
    assert (curves_of(sheet.table), sheet.rows.problems) == ([B1, B2], {})
    assert ["B1", "B2"] in [names.tolist() for names in sheet.rows.labels.values()]


@pytest.mark.parametrize(
    "text",
    [
        "Sieve size (mm);Passing (%)|4.75;92|2;70|0.425;14|0.075;1|Pan;0",
        "S.No;Sieve (mm);% passing;Limit|1;4.75;92;90|2;2;70;60|3;0.425;14;10|4;0.075;1;0|"
        "Tested by A",
        "Size (mm);% finer|4.75E+00;92|2e0;70|4.25e-01;14|7.5E-2;1",
        "Sieve;Retained|4.75;8|2;22|0.425;56|0.075;13|Pan;1",
        "Sieve;Cumulative mass retained (g)|4.75;40|2;150|0.425;430|0.075;495|Pan;500",
        "Sieve No;Size (mm);Mass retained (g)|4;4.75;40|10;2;110|40;0.425;280|200;0.075;65|Pan;;5",
        # The fines that were washed out count, though the pan never held them.
        "Initial dry mass: 500 g|Sieve (mm);Retained (g)|4.75;40|2;110|0.425;280|0.075;65|Pan;1",
        "Dry mass (g);500|Sieve (mm);Retained (g)|4.75;40|2;110|0.425;280|0.075;65|Pan;1|Total;496",
        "Sieve (mm);Retained (g)|4.75;40|2;110|0.425;280|0.075;65|Pan;1|Wash loss;4",
        # A sieve's own mass is no soil.
        "Size (mm);Empty sieve (g);Sieve + soil retained (g)|"
        "4.75;500;540|2;480;590|0.425;400;680|0.075;350;415|Pan;300;305",
        "Size (mm);Mass of sieve (g);Mass of sieve and soil (g);Soil retained (g)|"
        "4.75;500;540;40|2;480;590;110|0.425;400;680;280|0.075;350;415;65|Pan;300;305;5",
        "IS sieve;Wt. retained (gm);Cum. % retained;% finer (N)|"
        "4.75 mm;40;8;92|2 mm;110;30;70|425 micron;280;86;14|75 micron;65;99;1",
        "Size (mm);Sand;Spec min;Spec max|4.75;92;90;100|2;70;60;90|0.425;14;5;30|0.075;1;0;5",
        "Sieve;Retained (g);Retained (%);Passing (%)|4.75;1;1;92|2;1;1;70|0.425;1;1;14|0.075;1;1;1",
    ],
)
def test_a_single_test(text, curves_of):
    table = read(text)
    assert (curves_of(table), table.problems) == ([B1], {})


@pytest.mark.parametrize(
    "header",
    [
        "Size (mm);1;2;3;4",
        "Size (mm);0.5;1;2;4",
        "Size (mm);No. 4;No. 5;No. 6;No. 7",
        "Depth (m);0.5;1;2;4|Size (mm);A;B;C;D",
        "Size (mm);A (% passing);B (% passing);C;G",
    ],
)
def test_samples_are_kept_whatever_they_are_called(header, curves_of):
    rows = (f"{size}" + f";{share}" * 4 for size, share in B1)
    assert curves_of(read("|".join([header, *rows]))) == [B1] * 4


def test_a_sedimentation_beside_the_sieving_is_the_same_curve(curves_of):
    table = read(
        "Sieving;;Sedimentation|Size mm;% passing;Size mm;% passing|"
        "4.75;100;0.02;5|2;98;0.002;2|0.425;70|0.075;8"
    )
    assert curves_of(table) == [[(0.002, 2), (0.02, 5), *B2]]


def test_bare_numbers_below_inch_sieves_are_sieve_numbers(curves_of):
    table = read('Sieve;Passing (%)|3/4";100|4;92|10;70|40;14|200;1')
    assert curves_of(table) == [[*B1, (19, 100)]]


def test_a_form_may_give_several_facts_on_a_line():
    rows = read_soils("Hole:;B1;Depth (m):;2|Size (mm);Passing (%)|4.75;92|2;70|0.425;14").rows
    assert (rows.labels["location"], rows["depth_m"]) == ("B1", 2)


@pytest.mark.parametrize("depth", ["2.5-3.0", "2,5 \u2013 3,0 m", "2.5m to 3m", "2.5~3", "2.5 m"])
def test_a_range_of_depths_gives_the_top_of_the_sample(depth):
    sheet = read_soils(f"Hole;Depth;#4;#10;#40|B1;{depth};92;70;14|B2;deep;92;70;14")
    assert (sheet.rows["depth_m"][0], list(sheet.rows.problems)) == (2.5, [1])


def test_a_total_that_only_adds_up_the_sieves_does_not_make_a_soil_clean():
    table = read("Size (mm);Retained (g)|4.75;40|2;280|0.425;110|Total;430")
    assert "add the mass in the pan" in table.problems[0][0].msg


def test_sieves_named_in_inches(curves_of):
    table = read('Hole;3 in;1 1/2";1½ inch;¾";3/8-in.;0.25 in|B1;100;90;90;80;70;60')
    assert [size for size, _ in curves_of(table)[0]] == [6.3, 9.5, 19, 37.5, 37.5, 75]


TRIALS = {"Depth (m)": ["2", "4.5"], "w/c": ["1", "2"], "Groutable": ["yes", "no"]}


@pytest.mark.parametrize(
    "text",
    [
        "Depth (m);#4;#10;#40;w/c;Groutable|2;92;70;14;1;yes|4.5;100;98;70;2;no",
        "Depth (m);2;4.5|Size (mm);A;B|4.75;92;100|2;70;98|0.425;14;70|w/c;1;2|Groutable;yes;no",
        "Hole;Depth (m);w/c;Sieve;% passing;Groutable|H;2;1;#4;92|;;;#10;70|;;;#40;14;yes|"
        ";4.5;2;#4;100;no|;;;#10;98|;;;#40;70",
    ],
)
def test_a_sheets_other_columns_stay(text, curves_of):
    table = read(text)
    assert TRIALS.items() <= others(table).items()
    assert curves_of(table) == [B1[1:], B2[1:]]


def test_a_tab_for_each_sample(curves_of):
    form = "Depth (m):;{}||Size (mm);Passing (%)|4.75;{}|2;{}|0.425;{}|0.075;{}"
    tabs = {"Notes": "See the report", "B1": form.format(2, 92, 70, 14, 1)}
    tabs["B2"] = form.format(4.5, 100, 98, 70, 8)
    sheet = read_soils(as_workbook({name: grid(text) for name, text in tabs.items()}))
    assert curves_of(sheet.table) == [B1, B2]
    assert sheet.rows.labels["location"].tolist() == ["B1", "B2"]
    assert sheet.rows["depth_m"].tolist() == [2, 4.5]


def test_the_user_may_say_what_a_column_is(curves_of):
    text = "Seula;Läpäisy|4,75;92|2;70|0,425;14|0,075;1"
    assert "unknown_heading" in asked(text)
    assert curves_of(read(text, Seula="size_mm", Läpäisy="passing_pct")) == [B1]


def test_a_table_of_soils_is_not_taken_for_curves():
    sheet = read_soils(
        "D10 (mm);D15 (mm);Passing 0.6 mm (%);Passing 2 mm (%);Passing 0.075 mm (%)|.3;.4;25;70;1"
    )
    assert (sheet.rows["passing_0_6mm_pct"], len(sheet.table.points.row)) == (25, 0)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("Sieve;Passing (%)|600;100|425;90|300;60|150;20|75;5", "sieve_unit"),
        ("Hole;4;10;40;200|B1;92;70;14;1", "sieve_unit"),
        ("Sieve;Passing (%)|2;100|1.18;90|600;60|0.3;20", "sieve_unit"),
        ("Sieve size (mm/µm);Passing (%)|5;100|2;90|600;40|63;2", "sieve_unit"),
        ("Sieve (mm);Weight (g)|2;90|0.6;40|0.2;30|Total;200", "readings_unclear"),
        ("Sieve (mm);A % passing;B % retained|2;90;10|0.6;40;60", "readings_unclear"),
        ("Sieve (mm);Retained|2;10|0.6;40|0.2;30", "readings_unclear"),
        ("Sieve (mm);Retained (%)|2;10|0.6;20|0.2;30", "readings_unclear"),
        # Shares with no name that add up to 100 may be those retained.
        ("Sieve size (mm);Weight %|8;40|4;25|2;18|1;10|0.5;5|0.063;2", "readings_unclear"),
        ("Sample;8 mm;4 mm;2 mm;1 mm|A;40;30;20;10|B;50;25;15;9", "readings_unclear"),
        ("Hole;4.75 mm;2 mm;0.425 mm;Pan|B1;60;25;15;0", "readings_unclear"),
        ("Size (mm);Sieve + soil retained (g)|4.75;540|2;590|Pan;305", "several_meanings"),
        ("Size (mm);% finer;Size (mm);% finer|2;90;1;80|0.2;9;0.1;8", "tables_side_by_side"),
        ("No;B1;Size (um);B2|1;92;4750;100|2;70;2000;98|3;14;425;70", "records_above"),
    ],
)
def test_nothing_is_guessed(text, code):
    assert asked(text) == [code]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Size (mm);Retained (g)|2;40|0.6;90|0.2;30", "total dry mass"),
        ("Size (mm);Passing (%)|2;|0.6;", "no readings"),
    ],
)
def test_a_file_with_no_whole_curve_is_refused(text, words):
    with pytest.raises(InputError, match=words):
        read(text)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Hole;#4;#10;#40;#200|B1;92;7;14;10", 'under "#10" does not fit'),
        ("Hole;#4;#10;#41;#200|B1;92;70;14;1", 'under "#41" has no sieve size'),
        ("Hole;#4;#10;#40|B1;92;70;14;5", "more cells"),
        ("Size (mm);B1|4.75;92|2;7O|0.425;14", 'under "2" has something after'),
        ("Sieve (mm);Retained (%)|2;0.1|0.6;0.5|0.2;0.3", "fractions"),
        ("Size (mm);% passing|4.75;92|2;70|0.4x5;14", "row 4 has no sieve size"),
        ("Size (mm);Retained (g)|2;40|O.6;90|0.2;30|Pan;5", "row 3 has no sieve size"),
        ("Size (mm);% passing|4.75;92|;70|0.425;14", "row 3 has no sieve size"),
        ("Size (mm);% passing|2;70|0.2;14|2;71|0.2;15", "more than once"),
        ("Size (mm);Retained on each (g)|2;40|0.6;90|0.2;30|Total;100", "more than the whole"),
        ("Size (mm);Retained (%)|2;40|0.6;20|0.2;10|Pan;5", "less than 100%"),
        ("Size (mm);Retained (%)|2;40|0.6;-2|0.2;10", "negative"),
    ],
)
def test_a_faulty_sample_is_named_with_its_cause(text, words):
    (problem,) = read(text).problems[0]
    assert words in problem.msg


@given(st.lists(st.lists(st.integers(0, 500), min_size=5, max_size=5).filter(sum), min_size=1))
def test_masses_give_the_share_that_lies_below_each_sieve(curves_of, samples):
    header = ["#4", "#10", "#40", "#200", "Pan"]
    cells = [["Mass retained on each sieve (g)"], header, *([*map(float, row)] for row in samples)]
    for masses, curve in zip(samples, curves_of(read(as_csv(cells))), strict=True):
        expected = [100 * sum(masses[below:]) / sum(masses) for below in (4, 3, 2, 1)]
        assert [share for _, share in curve] == pytest.approx(expected, abs=1e-5)


CELLS = sorted({cell for text in BOTH for row in grid(text) for cell in row})


@settings(max_examples=400)
@given(st.sampled_from(BOTH), st.data())
def test_any_damage_gives_a_table_or_an_input_error(text, data):
    cells = grid(text)
    for _ in range(3):
        row = cells[data.draw(st.integers(0, len(cells) - 1))]
        at = data.draw(st.integers(0, len(row)))
        new = st.sampled_from([*CELLS, 0.0, -1.0, 1e308, "1/0"]) | st.text(max_size=3)
        row[at : at + data.draw(st.integers(0, 9))] = data.draw(st.lists(new, max_size=1))
    try:
        table = read(as_csv(cells, ";"))
    except InputError as error:
        assert max(map(len, str(error).splitlines())) < 350
    else:
        count = len(table.row_numbers)
        assert [len(column) for column in table.columns] == [count] * len(table.header)


def test_one_curve_among_several_may_happen_to_add_up_to_100(curves_of):
    assert len(curves_of(read("Sample;8 mm;4 mm;2 mm|A;60;30;10|B;100;0;0|C;90;50;20"))) == 3
