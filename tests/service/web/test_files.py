"""Sheets and AGS files, with the starter models."""

import csv
import io
import os
import re

import openpyxl
from playwright.sync_api import expect

from service.core.limits import MAX_FILE_BYTES

HEADER = "reference,cement_kg_m3,water_kg_m3,sand_kg_m3,gravel_kg_m3,bentonite_kg_m3,age_days"
MIX = "160,330,800,750,40,28"
PHONE = {"viewport": {"width": 390, "height": 780}, "has_touch": True}
EXAMPLE_QUERY = {
    "set": ["relative_density_pct=40", "water_cement_ratio=1", "pressure_kpa=150"],
    "cement": ["Microfine=12/14/18", "CEM II/A-L 42,5=45/55/70"],
}


def records(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def workbook(tabs):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, text in tabs.items():
        sheet = book.create_sheet(name)
        for row in csv.reader(text.splitlines()):
            sheet.append(row)
    book.save(saved)
    return saved.getvalue()


def answers(tab):
    return tab.answer.locator(".answers tbody")


def test_a_dropped_sheet_gets_a_table_and_downloads(site, visit, client, examples):
    tab = visit("/#sheet", url=site, **PHONE)
    content = (examples / "pours.csv").read_bytes()
    tab.drop("pours.csv", content)
    answered = client.post("/compressive-strength/batch", content=content).content
    predicted = [row["predicted_mpa"] for row in records(answered)]
    expect(answers(tab).locator("strong")).to_have_text(
        [f"{float(mpa):#.3g}" if mpa else "\N{EN DASH}" for mpa in predicted]
    )
    assert not tab.overflows()
    assert tab.download("Download CSV") == ("pours-answers.csv", answered)
    name, saved = tab.download("Download XLSX")
    header, first, *_ = openpyxl.load_workbook(io.BytesIO(saved)).active.values
    assert (name, first[header.index("predicted_mpa")]) == (
        "pours-answers.xlsx",
        float(predicted[0]),
    )

    tab.specify({"Compressive strength maximum": "0,5"})
    expect(tab.answer).to_contain_text("laxer than the specification's")  # the sheet's own hold


def test_a_semicolon_file_comes_back_as_its_excel_writes_it(visit):
    lines = [f"{HEADER.replace(',', ';')};Remarque", "é1;160,5;330;800;750;40;28;- cracked"]
    tab = visit("/#sheet")
    tab.drop("coulées.csv", "\n".join(lines).encode("cp1252"))
    expect(answers(tab).locator("tr:first-child td").last).to_have_text("- cracked")
    _, saved = tab.download("Download CSV")
    assert saved.startswith(b"\xef\xbb\xbf")
    [row] = csv.DictReader(io.StringIO(saved.decode("utf-8-sig")), delimiter=";")
    assert (row["reference"], row["cement_kg_m3"]) == ("é1", "160,5")
    assert re.fullmatch(r"\d,\d+", row["predicted_mpa"])


def test_a_big_sheet_is_paged_and_a_faulty_cell_is_marked_under_its_own_heading(visit):
    lines = [
        HEADER.replace("water_kg_m3", "Water (kg/m3)"),
        *(f"pour {n},{MIX}" for n in range(5000)),
    ]
    lines[4321] = "spoilt,160,lots,800,750,40,28"
    tab = visit("/#sheet")
    tab.drop("big.csv", "\n".join(lines).encode())
    expect(tab.answer).to_contain_text("1 in error")
    expect(answers(tab)).to_have_count(50)
    tab.press("Next")
    expect(answers(tab).first).to_contain_text("pour 50")
    tab.answer.get_by_label("Errors (1)").check()
    expect(answers(tab)).to_have_text([re.compile(r"spoilt.*Row 4322, “Water \(kg/m3\)”")])
    expect(tab.answer.locator(".faulty")).to_have_text("lots")


def test_a_column_is_explained_by_choosing_what_it_is(visit):
    tab = visit("/#sheet")
    tab.drop("mixes.csv", f"{HEADER.replace('cement_kg_m3', 'Xq (kg)')}\nA,{MIX}".encode())
    questions = tab.main.get_by_role("region", name="Open questions")
    expect(questions).to_contain_text("What does “Xq (kg)” hold?")
    expect(tab.main).not_to_contain_text("--")
    meaning = tab.field("What “Xq")
    meaning.focus()
    with tab.page.expect_response("**/inspect?*"):
        meaning.select_option(label="Age at test")  # a slip, which can be taken back
    expect(tab.status.locator(".fault")).to_be_visible()
    meaning.select_option(label="Cement")
    expect(tab.answer).to_contain_text("1 row of mixes.csv")
    expect(meaning).to_be_focused()


def test_a_row_for_each_age_says_its_age_and_supplied_columns_are_in_words(site, visit):
    header = HEADER.replace("age_days", "7 day (MPa),28 day (MPa)")
    tab = visit("/#sheet", url=site)
    tab.drop("register.csv", f"{header}\nA,160,330,800,750,40,2.1,3.2".encode())
    expect(answers(tab).locator("tr:first-child td:nth-child(2)")).to_have_text(["7", "28"])
    expect(tab.answer.locator("th").nth(1)).to_have_text("Age at test, days")
    expect(tab.answer.locator("thead")).to_contain_text("cement_kg_m3")  # the user's own heading

    tab.specify({"Compressive strength minimum": "1", "Age of the limits": ""})
    expect(tab.field("Age at test")).to_have_accessible_description(re.compile("Required"))
    tab.type({"Age at test": "56"})
    tab.press("Predict")
    expect(answers(tab).locator("tr:first-child td:nth-child(2)")).to_have_text(["56"])
    expect(tab.answer.locator("thead")).not_to_contain_text("spec_min")

    tab.type({"Age at test": ""})
    tab.specify({"Age of the limits": "90"})
    expect(answers(tab).locator("tr:first-child td:nth-child(2)")).to_have_text(["90"])


def test_a_sieve_sheet_is_drawn_against_depth_under_its_own_headings(visit):
    lines = [
        "Depth (m);Borehole;2 mm;1,18 mm;0,6 mm;0,3 mm;0,15 mm;0,075 mm",
        "2,5;BH1;100;70;40;15;5;2",
        "5;BH1;100;90;75;45;20;8",
        "3;BH2;100;35;14;6;2;1",
    ]
    tab = visit("/#boreholes")
    tab.press("Fill in an example")
    tab.drop("sieves.csv", "\n".join(lines).encode())
    expect(tab.answer.locator("figcaption")).to_have_text(["BH1", "BH2"])
    expect(tab.answer.locator(".sample title")).to_contain_text(["2.50 m", "5.00 m", "3.00 m"])


def test_a_workbooks_tabs_are_listed_and_the_choice_is_for_that_file_alone(visit, examples):
    tabs = {"Soils": (examples / "soils.csv").read_text(), "March": f"{HEADER}\nA,{MIX}"}
    tabs["April "] = f"{HEADER},slag_kg_m3\nB,{MIX},0\nC,{MIX},0"
    tab = visit("/#sheet")
    tab.drop("year.xlsx", workbook(tabs))
    tab.field("Tab of the workbook").select_option("April ")
    expect(tab.answer).to_contain_text("2 rows of year.xlsx")
    tab.drop("next.xlsx", workbook({"May": f"{HEADER}\nD,{MIX}"}))
    expect(tab.answer).to_contain_text("1 row of next.xlsx")


def test_a_file_is_chosen_by_keyboard_and_is_never_answered_stale(visit, tmp_path):
    (file := tmp_path / "mixes.csv").write_text(f"{HEADER}\nfirst,{MIX}")
    os.utime(file, (0, 1e9))
    tab = visit("/#sheet")
    tab.model.wait_for()
    tab.page.keyboard.press("Tab")
    picker = tab.main.locator("[type=file]")
    expect(picker).to_be_focused()
    picker.set_input_files(file)
    expect(tab.answer).to_contain_text("first")
    file.write_text(f"{HEADER}\ncorrected,{MIX}")
    tab.press("Predict")
    expect(tab.main.locator(".output")).to_contain_text(re.compile("corrected|Choose it again"))


def test_a_file_in_the_wrong_place_is_recognised(visit, examples, tmp_path):
    tab = visit("/")
    tab.drop("soils.csv", (examples / "soils.csv").read_bytes())
    expect(tab.answer).to_contain_text("6 samples of soils.csv")
    expect(answers(tab).first).to_contain_text("Not groutable")  # 90 / 12 is below 11
    tab.drop("pours.csv", (examples / "pours.csv").read_bytes())
    expect(tab.answer).to_contain_text("8 rows of pours.csv")
    tab.drop("report.pdf", b"%PDF-1.7\n1 0 obj")
    expect(tab.status).to_contain_text("PDF")
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    tab.main.locator("[type=file]").set_input_files(tmp_path / "huge.csv")
    expect(tab.status).to_contain_text(f"larger than {MAX_FILE_BYTES >> 20} MiB")
    tab.drop("boreholes.ags", (examples / "boreholes.ags").read_bytes())
    expect(tab.field("Injection pressure")).to_have_accessible_description(re.compile("Required"))


def test_users_text_stays_text(visit):
    markup = "<img src=x onerror=alert(1)>"
    tab = visit("/#sheet")
    tab.drop(f"{markup}.csv", f'{HEADER},"<b>é, ""x""</b>"\n{markup},{MIX},"a,\n""b"""\n'.encode())
    expect(tab.answer.get_by_role("heading")).to_have_text(f"1 row of {markup}.csv")
    expect(tab.answer.locator("th").last).to_have_text('<b>é, "x"</b>')
    expect(tab.answer.locator("td").first).to_have_text(markup)
    expect(tab.main.locator("img, b")).to_have_count(0)


def test_each_borehole_gets_the_apis_verdicts_against_depth(visit, client, examples):
    content = (examples / "boreholes.ags").read_bytes()
    rows = records(
        client.post("/groutability/batch", content=content, params=EXAMPLE_QUERY).content
    )
    tab = visit("/#boreholes", **PHONE)
    tab.press("Fill in an example")
    tab.field("Name").last.fill("CEM II/A-L 42,5")
    tab.drop("boreholes.ags", content)
    expect(tab.answer.locator("figcaption")).to_have_text(["BH1", "BH2", "BH3"])

    def title(row):
        cements = [cement.rpartition("=")[0] for cement in EXAMPLE_QUERY["cement"]]
        said = (f"{c}: {row[f'verdict_{c}'].replace('_', ' ').capitalize()}" for c in cements)
        return f"{float(row['depth_m']):.2f} m, {', '.join(said)}."

    rows.sort(key=lambda row: (row["location"], float(row["depth_m"])))
    assert tab.answer.locator(".sample title").all_text_contents() == list(map(title, rows))
    expect(tab.answer.locator(".answers th").first).to_have_text("Borehole")
    expect(tab.main.locator(".output")).not_to_contain_text("_")  # no name of a field
    shapes = tab.answer.locator(".legend .glyph :first-child")
    assert len({shape.get_attribute("d") for shape in shapes.all()}) == 3
    assert not tab.overflows()


def test_borehole_settings_are_refused_at_their_fields(visit, examples):
    tab = visit("/#boreholes", refusals=[422])
    tab.drop("boreholes.ags", (examples / "boreholes.ags").read_bytes())
    expect(tab.main.locator(".list")).to_contain_text("Give at least one cement.")
    for label, text, words in (
        ("Relative density", "0,4", "a fraction"),
        ("Cement d85", "0,045", "micrometres"),
        ("Cement d90", "5", "larger than cement d90"),
    ):
        tab.predict({label: text})
        expect(tab.main.locator("form .fault")).to_contain_text(words)
    assert tab.sent("/groutability/batch") == []


def test_real_investigations_show_every_curve(visit, reference_data):
    tab = visit("/#boreholes")
    tab.press("Fill in an example")
    for name, curves in (("site_a.ags", 32), ("site_b.ags", 58)):
        tab.main.locator("[type=file]").set_input_files(reference_data / "ags" / name)
        expect(tab.answer).to_contain_text(f"{curves} samples of {name}")
        expect(tab.answer.locator(".sample")).to_have_count(curves)
