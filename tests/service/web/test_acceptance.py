"""Accepting production: the verdict, the wall, the forecasts and the printed report."""

import io
import re
import subprocess

import openpyxl
from playwright.sync_api import expect

PHONE = {"viewport": {"width": 390, "height": 780}, "has_touch": True}
MINIMUM = {"Compressive strength minimum": "1.5"}
# Made up. The last test is on 13 April, so P4's result of 2 April is overdue.
REGISTER = b"""Panel,Ticket,Date cast,7 day (MPa),28 day (MPa),Slump (mm),Remarks
P1,101,2026-03-02,1.5,2.4,190,
P1,102,2026-03-02,1.6,2.5,185,
P2,103,2026-03-03,0.7,1.1,200,pump blocked
P3,104,2026-03-04,1.4,2.3,240,
P4,105,2026-03-05,1.5,,190,
P5,106,2026-03-06,,,195,no cubes
P6,107,2026-04-03,1.6,,190,
P7,108,2026-04-06,0.8,,190,
"""


def region(tab, name):
    return tab.answer.get_by_role("region", name=name, exact=True)


def test_the_wall_shows_each_location_what_is_overdue_and_each_forecast(site, visit, caller):
    tab = visit("/#review", url=site, **PHONE)
    tab.specify(MINIMUM)
    tab.drop("register.csv", REGISTER)
    tiles = region(tab, "The wall").get_by_role("button")
    words = ["Passed", "Failed", "Passed", "Overdue", "No set yet", "Awaited", "Awaited"]
    expect(tiles).to_have_text([f"P{n} {said}" for n, said in enumerate(words, start=1)])
    expect(region(tab, "Overdue").get_by_role("listitem")).to_have_text([re.compile("P4")])
    tiles.nth(1).click()
    expect(tab.answer.locator(".opened")).to_contain_text(re.compile("1.10 MPa.*pump blocked"))

    review = caller.post("/compressive-strength/review?spec=Wall", content=REGISTER).json()
    forecasts = {one["location"]: one["forecast"] for one in review["by_batch"] if one["forecast"]}
    rows = region(tab, "Forecasts").locator("tbody tr")
    expect(rows).to_have_count(len(forecasts))
    expect(rows.first).to_contain_text(re.compile("P7.*At risk"))
    for location, forecast in forecasts.items():
        shown = f"{forecast['predicted_mpa']:#.3g} .*≥ 1.5.*{forecast['chance_within']:.0%}"
        expect(rows.filter(has_text=location)).to_contain_text(re.compile(shown))
    assert not tab.overflows()

    tab.type({"Day of the review": "2026-06-01"})
    tab.press("Review")
    tab.answer.get_by_label("Overdue (3)").check()
    expect(tiles).to_have_text(["P4 Overdue", "P6 Overdue", "P7 Overdue"])


def test_a_failure_that_the_rule_allows_stands_apart_with_its_property(site, visit, examples):
    tab = visit("/#review", url=site)
    tab.specify(MINIMUM)
    tab.drop("register.csv", (examples / "register.csv").read_bytes())
    expect(tab.answer.locator(".estimate")).to_have_text("Not accepted")
    failure = re.compile(r"Compressive strength\.\s+Panel 19")
    expect(region(tab, "What failed")).to_contain_text(failure)
    expect(region(tab, "Acceptance")).to_contain_text("31 of 32")
    expect(region(tab, "Acceptance")).not_to_contain_text("0 of 0")  # slump has no limits

    tab.type({"Cast up to": "2026-04-14"})
    tab.main.get_by_role("link", name="Edit the specification").click()
    tab.main.get_by_text("Acceptance rule for compressive strength").click()
    tab.type({"Required share": "95"})  # 31 of 32 is 96.9%
    tab.press("Save the specification")
    tab.main.get_by_role("link", name="Go to Accept production").click()
    expect(tab.answer.locator(".estimate")).to_have_text("Accepted")
    expect(tab.answer.locator(".headline")).to_contain_text("than the rule allows")
    expect(region(tab, "Beyond a limit, but not decisive")).to_contain_text(failure)
    expect(region(tab, "What failed")).to_have_count(0)
    name, saved = tab.download("Download XLSX")
    assert name == "register-acceptance.xlsx"
    assert "Summary" in openpyxl.load_workbook(io.BytesIO(saved)).sheetnames


def test_a_bad_cell_of_a_wide_register_is_named_once_by_its_heading(visit):
    lines = ["Batch,7d (MPa),28d A (MPa),28d B (MPa)", "B1,1.5,2.6,2.7", "B2,1.4,2.5,2.4x"]
    tab = visit("/#review")
    tab.drop("register.csv", "\n".join(lines).encode())
    unread = region(tab, "Rows that could not be read").get_by_role("listitem")
    expect(unread).to_have_text([re.compile(r"ow 3\b.*28d B \(MPa\)")])


def test_the_notes_and_the_report_name_no_field_but_keep_the_users_headings(site, visit):
    tab = visit("/#review", url=site)
    tab.specify(MINIMUM)
    tab.drop(
        "loads.csv", b"Cube size: 150 mm\nPanel,date_cast,Age,Load (kN)\nP1,2026-03-02,28,25.9"
    )
    notes = tab.answer.get_by_role("list", name="Notes")
    tab.press("Open the report")
    for shown in (notes, tab.page.frame_locator("iframe").locator("body")):
        expect(shown).to_contain_text(re.compile('"date_cast" as [a-z ]*date.*Took cube side'))
        expect(shown).not_to_contain_text(re.compile(r"cast_date|side_mm|_mpa|1\.15111|[Tt]rain"))


def test_an_impossible_date_is_an_error_at_its_field(visit):
    tab = visit("/#review", locale="en-US")
    tab.drop("register.csv", REGISTER)
    expect(tab.answer).to_contain_text("2026-04-06")
    until = tab.field("Cast up to")
    until.press_sequentially("04312026")
    tab.press("Review")
    expect(until).to_have_accessible_description("There is no such date.")
    expect(tab.answer).to_be_empty()
    assert len(tab.sent("/review?")) == 1
    until.fill("2026-03-31")
    tab.press("Review")
    expect(tab.answer).to_contain_text("Cast from 2026-03-02 to 2026-03-06")


def test_the_browsers_own_print_gives_the_whole_report(site, visit, examples, program, tmp_path):
    def pages(page):
        page.pdf(path=tmp_path / "printed.pdf")
        command = [program("pdftotext"), "-layout", tmp_path / "printed.pdf", "-"]
        return subprocess.run(command, capture_output=True, check=True).stdout.decode().split("\f")

    tab = visit("/#review", url=site)
    project = 'Süd "dam" \\ </style> & }'  # users' text stays text, in the style sheet too
    tab.specify(MINIMUM | {"Project": project})
    tab.type({"Report number": "QC-017"})
    tab.drop("register.csv", (examples / "register.csv").read_bytes())
    tab.press("Open the report")
    _, saved = tab.download("Save")
    *printed, _ = pages(tab.page)
    assert len(printed) > 2
    assert all(f"Page {n} of {len(printed)}" in page for n, page in enumerate(printed, start=1))
    assert all(f"{project} · Report QC-017" in page for page in printed)
    assert "Not accepted" in printed[0]
    assert "panel 32" in printed[-1]

    alone = tab.page.context.new_page()
    alone.set_content(saved.decode())
    assert printed == pages(alone)[:-1]

    tab.press("Close")  # and the page is itself again
    expect(tab.page).to_have_title("Accept production · groutwall")
    assert "The wall" in "".join(pages(tab.page))
