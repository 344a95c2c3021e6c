"""A layout is confirmed on the sheet itself, and with the specification it lasts to next week."""

import json
import re
import subprocess

import httpx2
import pytest
from playwright.sync_api import expect

MINIMUM = {"Compressive strength minimum": "1.5"}
# Made up. On a cube of 150 mm, 45 kN is 2 MPa and 27 kN is 1.2 MPa.
WEEK_ONE = """Site laboratory,,,,,,
Cube size: 150 mm,,,,,,
,,,,,,
Panel No,Qx,Date cast,Age (days),Load 1 (kN),Load 2 (kN),Remarks
P-01,T101,2026-03-02,28,45,45,
P-02,T102,2026-03-03,28,54,54,
"""
WEEK_TWO = WEEK_ONE + "P-03,T103,2026-03-09,28,27,27,honeycombed\n"
SLUMPS = b"""Panel,Cement,Water,Sand,Gravel,Bentonite,Age (days),Strength (MPa),Slump (mm)
P1,160,330,800,750,40,28,2.4,190
P2,170,330,800,750,40,28,2.6,260
"""


def questions(tab):
    return tab.main.get_by_role("region", name="Open questions")


def verdict(tab):
    return tab.answer.locator(".estimate")


def records(tab):
    return tab.main.get_by_role("region", name="The first records")


def unfold(tab):
    tab.main.get_by_text("How the sheet was read").click()


def answer_the_questions(tab):
    expect(questions(tab)).to_contain_text("What does “Qx” hold?")
    tab.field("What “Qx").select_option("reference")
    expect(verdict(tab)).to_have_text("Accepted")
    expect(tab.main.locator(".layout summary").first).to_contain_text(
        re.compile("side 150 mm(?! mm)")
    )


def set_up(tab, name="week1.csv", content=None, keep=lambda: None):
    tab.main.get_by_role("link", name="Write a specification").click()
    tab.type({"Name": "Main wall", **MINIMUM, "Project": "Saddle dam"})
    tab.press("Save the specification")
    keep()
    tab.main.get_by_role("link", name="Go to").click()
    tab.drop(name, content or WEEK_ONE.encode())
    answer_the_questions(tab)
    tab.press("Save this layout")
    keep()


def needs_no_typing(tab, home, name="week2.csv", content=None):
    tab.drop(name, content or WEEK_TWO.encode())
    expect(verdict(tab)).to_have_text("Not accepted")
    expect(tab.answer.get_by_role("region", name="What failed")).to_contain_text(
        re.compile(r"P-03.*1\.2 MPa")
    )
    expect(questions(tab)).to_have_count(0)
    expect(tab.main.locator(".judged-by")).to_contain_text(f"Main wall, at 28 days, {home}")
    expect(tab.main.locator(".layout summary").first).to_contain_text(f"layout {home}")
    tab.press("Open the report")
    expect(tab.page.frame_locator("iframe").locator("body")).to_contain_text("Saddle dam")
    tab.press("Close")


def test_next_week_a_new_browser_needs_only_the_workbook_that_libreoffice_saved(
    site, visit, program, tmp_path
):
    for name, text in ("week1", WEEK_ONE), ("week2", WEEK_TWO):
        (tmp_path / f"{name}.csv").write_text(text)
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = [program("soffice"), profile, "--headless", "--convert-to", "xlsx"]
    subprocess.run([*command, "week1.csv", "week2.csv"], cwd=tmp_path, check=True, timeout=300)

    first = visit("/#review", url=site)
    set_up(first, "week1.xlsx", (tmp_path / "week1.xlsx").read_bytes())
    first.wait_for("The layout is saved for the site")
    second = visit("/#review", url=site)
    week_two = (tmp_path / "week2.xlsx").read_bytes()
    needs_no_typing(second, "saved for the site", "week2.xlsx", week_two)

    second.drop("week3.csv", WEEK_TWO.replace("150 mm", "100 mm").encode())
    expect(questions(second)).to_contain_text("The title no longer says “Cube size: 150 mm”")
    expect(second.answer).to_be_empty()


def test_without_the_admin_key_both_are_kept_in_the_browser_and_carried_as_files(serve, visit):
    url = serve(env={"GROUTWALL_ADMIN_KEY": "of-the-engineer"}).url
    tab = visit("/#review", url=url, refusals=[401])
    set_up(tab, keep=lambda: tab.press("Keep it in this browser"))
    tab.wait_for("The layout is kept in this browser")
    for kind in ("specs", "layouts"):
        assert httpx2.get(f"{url}/{kind}", trust_env=False).json()[kind] == []
    _, layout = tab.download("Download the layout")
    tab.go("Specification")
    _, specification = tab.download("Download")

    tab.page.evaluate("sessionStorage.clear()")  # as closing the tab does
    tab.page.goto(f"{url}/?again#review")
    needs_no_typing(tab, "kept in this browser")

    other = visit("/#specification", url=url, refusals=[401])
    other.load("Load from a file", specification)
    expect(other.field("Project")).to_have_value("Saddle dam")
    other.press("Save the specification")
    other.press("Keep it in this browser")
    other.main.get_by_role("link", name="Go to").click()
    other.drop("week2.csv", WEEK_TWO.encode())
    other.load("Load a layout", layout)
    expect(verdict(other)).to_have_text("Not accepted")
    expect(questions(other)).to_have_count(0)


def test_a_store_that_cannot_be_written_leaves_both_to_the_browser(site, visit, tmp_path):
    for kind in ("specs", "layouts"):  # a file in a folder's place stops even the superuser
        (tmp_path / "default-models" / kind).touch()
    tab = visit("/#review", url=site, refusals=[409])
    set_up(tab)
    tab.wait_for("The layout is kept in this browser")
    tab.page.reload()
    needs_no_typing(tab, "kept in this browser")
    unfold(tab)
    tab.press("Remove it from this browser")
    expect(questions(tab)).to_contain_text("Qx")


def test_a_cube_size_that_the_sheet_does_not_state_can_be_typed(visit):
    tab = visit("/#review")
    tab.drop("loads.csv", b"Panel,Age (days),Load (kN)\nP1,28,5\n")
    expect(questions(tab)).to_contain_text("What size are the specimens?")
    adder = tab.main.get_by_role("form", name="Add a value for every row")
    adder.get_by_label("Field").select_option("side_mm")
    adder.get_by_label("Value", exact=True).fill("50")  # 5 kN on 2,500 mm2 is 2 MPa
    adder.get_by_role("button").click()
    expect(tab.answer.get_by_role("region", name="Acceptance")).to_contain_text("2.00")


@pytest.mark.parametrize("is_writable", [True, False], ids=["in the store", "in the browser"])
def test_a_column_that_training_ignores_is_still_judged(is_writable, site, visit, tmp_path):
    if not is_writable:
        (tmp_path / "default-models" / "layouts").touch()
    tab = visit("/#train", url=site, refusals=[409])
    tab.drop("results.csv", SLUMPS)
    tab.field("What “Slump").select_option(label="Ignore it")
    expect(records(tab)).not_to_contain_text("Slump")
    tab.press("Save this layout")
    tab.wait_for("for every sheet with these headings")
    tab.go("Accept production")
    tab.specify(MINIMUM | {"Slump maximum": "220"})
    tab.drop("results.csv", SLUMPS)
    failed = tab.answer.get_by_role("region", name="What failed")
    expect(failed).to_contain_text(re.compile("Slump.*P2"))


def test_the_grid_marks_each_row_and_any_setting_is_changed_on_it_and_saved(site, visit, caller):
    lines = [
        "Weekly return,,,",
        "Panel,Date cast,Result (MPa),Slump (mm)",
        "P1,2026-03-02,20,190",
        "P2,2026-03-03,30,nil",
        "Trial pour,2026-03-04,5,200",
    ]
    tab = visit("/#review", url=site)
    tab.drop("return.csv", "\n".join(lines).replace("Result (MPa)", "Rq").encode())
    grid = tab.main.get_by_role("region", name="The sheet")
    expect(grid.get_by_role("rowheader")).to_have_text(["1 Title", "2 Header", "3", "4", "5"])
    tab.field("What “Rq").select_option("strength_mpa")
    tab.field("Unit of “Rq").select_option("kg/cm2")
    expect(questions(tab).get_by_text("unit")).to_have_count(0)
    tab.press("More on “Rq”")
    tab.type({"Age, days": "28"})
    tab.page.keyboard.press("Enter")
    expect(records(tab)).to_contain_text("1.961")  # 20 kgf/cm2 at 0.0980665 MPa each

    tab.press("Row 5")
    tab.press("Leave out all that begin “Trial pour”")
    expect(grid.get_by_role("rowheader").last).to_have_text("5 Left out")
    adder = tab.main.get_by_role("form", name="Add a value for every row")
    adder.get_by_label("Field").select_option("mix_id")
    adder.get_by_label("Value", exact=True).fill("M7")
    adder.get_by_role("button").click()
    expect(records(tab)).to_contain_text("M7")
    tab.main.get_by_text("The header, the rows left out").click()
    tab.type({"The sheet says": "nil"})
    tab.page.keyboard.press("Enter")
    tab.wait_for("“nil” is read as a blank")
    tab.press("Save this layout")
    tab.wait_for("The layout is saved for the site")

    [saved] = (one["layout"] for one in caller.get("/layouts").json()["layouts"])
    column = {"heading": "Rq", "role": "strength_mpa", "unit": "kg/cm2", "age_days": 28}
    assert column.items() <= saved["columns"][2].items()
    assert [(one["role"], one["value"]) for one in saved["fixed"]] == [("mix_id", "M7")]
    assert (saved["leave_out"], saved["terms"]) == ([{"text": "Trial pour"}], {"nil": ""})
    assert json.loads(tab.download("Download the layout")[1]) == saved

    tab.press("Undo the last change")
    expect(tab.main).not_to_contain_text("“nil” is read as")
