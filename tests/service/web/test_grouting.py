"""One soil, and a ground investigation with its report."""

import re
import subprocess

import pytest
from playwright.sync_api import expect

CEMENTS = ("Microfine", "Ordinary")


def open_investigation(tab, path):
    """With the example's grouts. Returns the service's own answer: its rows, and its figures."""
    tab.press("Fill in an example")
    tab.drop(path.name, path.read_bytes())
    expect(tab.answer).to_contain_text(f"samples of {path.name}")
    with tab.page.expect_response("**/groutability/batch?*format=json*") as answered:
        tab.press("Predict")
    table = answered.value.json()
    rows = [dict(zip(table["headings"], cells, strict=True)) for cells in table["rows"]]
    return rows, table["investigation"]


@pytest.fixture
def printed(program, tmp_path):
    """The text of each page that the browser's own Print gives."""

    def pages(tab):
        tab.page.pdf(path=tmp_path / "printed.pdf", format="A4")
        command = [program("pdftotext"), "-layout", tmp_path / "printed.pdf", "-"]
        text = subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout
        return text.split("\f")[:-1]

    return pages


def assert_is_the_whole_report(pages, investigation):
    assert all(f"Page {n} of {len(pages)}" in page for n, page in enumerate(pages, 1))
    assert "Which cement will permeate this ground?" in pages[0]
    assert "Checked by" in pages[-1]
    samples = [sample for hole in investigation["boreholes"] for sample in hole["samples"]]
    assert len(re.findall(r"● \d+\.\d\d", "".join(pages))) == len(samples)
    for hole in investigation["boreholes"]:
        (page,) = (page for page in pages if re.search(rf"^\s*{hole['location']}$", page, re.M))
        assert f"● {hole['samples'][0]['depth_m']:.2f}" in page  # a name stays with its log


@pytest.mark.parametrize("opened", [False, True])
def test_printing_the_boreholes_gives_the_report(visit, examples, printed, opened):
    tab = visit("/#boreholes")
    _, investigation = open_investigation(tab, examples / "boreholes.ags")
    tab.main.get_by_text("Report", exact=True).click()
    tab.type({"Title": "Left abutment"})
    tab.press("Predict")
    expect(tab.answer).to_contain_text("Printing this screen")
    if opened:
        tab.press("Open the report")
        expect(tab.page.frame_locator("iframe").locator("h1")).to_have_text("Left abutment")
    pages = printed(tab)
    assert pages[0].split("\n")[0].strip() == "Left abutment"
    assert_is_the_whole_report(pages, investigation)
    expect(tab.answer).to_be_visible()


@pytest.mark.parametrize("name", ["site_a.ags", "site_b.ags", "site_c_ags3.ags"])
def test_a_real_investigation_is_drawn_and_printed_whole(visit, reference_data, printed, name):
    tab = visit("/#boreholes", viewport={"width": 390, "height": 780})
    rows, investigation = open_investigation(tab, reference_data / "ags" / name)
    expect(tab.answer.locator(".sample")).to_have_count(len(rows))
    strata = tab.answer.get_by_role("region", name="Each stratum").locator("tbody tr")
    expect(strata).to_have_count(len(investigation["strata"]))
    assert not tab.overflows()
    expect(tab.answer).to_contain_text("Printing this screen")
    assert_is_the_whole_report(printed(tab), investigation)


def test_each_cement_has_its_own_chance_and_reason(site, visit, groutwall, examples, tmp_path):
    lines = (examples / "injection_trials.csv").read_text().splitlines()
    # Without the column that marks them as simulated, since such a model gives no chance.
    (tmp_path / "trials.csv").write_text("\n".join(line.rpartition(",")[0] for line in lines))
    groutwall("train", "groutability", tmp_path / "trials.csv", "--activate")
    tab = visit("/#boreholes", url=site)
    rows, _ = open_investigation(tab, examples / "boreholes.ags")
    assert any(row["probability_Microfine"] != row["probability_Ordinary"] for row in rows)
    drawn = tab.answer.get_by_role("region", name="Answers").locator("tbody")
    expect(drawn).to_have_count(len(rows))
    for row, shown in zip(rows, drawn.all(), strict=True):
        cells, reasons = shown.locator("td").all_inner_texts(), shown.locator(".reason")
        for at, cement in enumerate(CEMENTS):
            assert row[f"verdict_{cement}"].replace("_", " ") in cells[2 + at].lower()
            chances = [int(found) for found in re.findall(r"Chance (\d+)%", cells[2 + at])]
            own = row[f"probability_{cement}"]
            assert chances == pytest.approx([] if own is None else [100 * own], abs=0.51)
            expect(reasons.nth(at)).to_have_text(f"{cement}: {row[f'reason_{cement}']}")

    undecided = [row for row in rows if any(row[f"verdict_{c}"] == "field_trial" for c in CEMENTS)]
    assert len(undecided) > sum(row["verdict"] == "field_trial" for row in rows)
    tab.answer.get_by_role("radio", name="Field trial").check()
    expect(drawn).to_have_count(len(undecided))


def test_a_sheet_is_drawn_by_the_columns_that_the_service_read(visit):
    lines = [
        "Hole ID,Depth (m),Stratum,soil_d10_mm,soil_d15_mm,passing_0_6mm_pct",
        "BH10,12,Gravel,0.9,1.2,5",
        "BH2,3,Silt,0.02,0.03,90",
    ]
    tab = visit("/#boreholes")
    tab.press("Fill in an example")
    tab.drop("soils.csv", "\n".join(lines).encode())
    expect(tab.answer.locator("figcaption")).to_have_text(["BH2", "BH10"])
    # 150 kPa is above the 54 kPa of 3 m of ground, and below the 216 kPa of 12 m.
    expect(tab.answer.locator(".sample")).to_have_text(
        [re.compile("▲.*Silt"), re.compile("^[^▲]*$")]
    )


def test_a_d95_alone_gets_each_screen_over_its_range_and_the_rules(visit):
    tab = visit("/#groutability")
    tab.predict({"Cement d85": "", "Cement d90": "", "Cement d95": "16"})
    formulas = tab.answer.get_by_role("region", name="The published formulas")
    # 420 over a d85 of 16 at most, and of 7.9 at least.
    expect(formulas).to_contain_text(re.compile(r"Mitchell\s+Groutable\s+26\.25 to 53\."))
    expect(formulas).not_to_contain_text("Not applicable")
    expect(tab.answer.locator(".rules tbody tr")).to_have_count(3)

    tab.type({"Soil D10": "", "Soil D15": "0.33", "Relative density": ""})
    tab.press("Predict")
    expect(tab.answer.get_by_text(re.compile("decide|only a trial"))).to_have_count(1)


def test_a_faulty_curve_is_marked_where_it_is_wrong(visit):
    tab = visit("/#groutability", refusals=[422])
    tab.press("Fill in an example")
    tab.main.get_by_role("radio", name="Sieve curve").check()
    curve, marked = tab.main.locator(".list"), tab.main.locator("[aria-invalid]")
    for typed in ([], ["0.6", "60"], ["0.6", "60", "63", "5", "0.15", "15", "2", "100"]):
        for at, text in enumerate(typed):
            curve.locator("input").nth(at).fill(text)
        tab.press("Predict")
        if len(typed) <= 2:
            expect(curve.locator(".fault")).to_contain_text("at least two sieves")
    expect(marked).to_have_value("63")
    expect(marked).to_have_accessible_description(re.compile("micrometres"))
