"""Answers that were not saved return for the same headings, and only where they still hold."""

import re

from playwright.sync_api import expect

from tests.service.web.test_files import workbook
from tests.service.web.test_layouts import MINIMUM, SLUMPS, questions, records

USED_AGAIN = "Your earlier answers for these headings were used again"
LOADS = "Panel,Qx,Age (days),Load (kN)\nP1,T1,28,5\n"  # 5 kN on a cube of 50 mm is 2 MPa


def acceptance(tab):
    return tab.answer.get_by_role("region", name="Acceptance")


def test_they_outlast_a_reload_hold_for_no_other_headings_and_can_be_forgotten(visit):
    sheet = "Panel,Qx,Age (days)\nP1,2.5,28\n"
    tab = visit("/#review")
    tab.drop("march.csv", sheet.replace("Qx", "Qx (MPa)").encode())
    tab.field("What “Qx").select_option("strength_mpa")
    expect(acceptance(tab)).to_contain_text("2.50")
    tab.page.reload()
    for other in (sheet.replace("Qx", "Qx (psi)"), "Panel,Qx (MPa),Age (days),Zy\nP1,2.5,28,a"):
        tab.drop("march.csv", other.encode())
        expect(questions(tab)).to_contain_text("Qx")
        expect(tab.main).not_to_contain_text(USED_AGAIN)
    april = b"Panel,Age (days),Qx (MPa)\nP2,28,3.5\n"
    tab.drop("april.csv", april)
    expect(acceptance(tab)).to_contain_text("3.50")
    tab.wait_for(USED_AGAIN)
    tab.press("Forget those answers")
    expect(questions(tab)).to_contain_text("Qx")
    tab.drop("april.csv", april)
    expect(questions(tab)).to_contain_text("Qx")


def test_a_typed_size_returns_for_the_corrected_file_and_is_asked_again_for_another(visit):
    tab = visit("/#review")
    tab.drop("loads.csv", LOADS.encode())
    tab.field("What “Qx").select_option("reference")
    expect(questions(tab)).not_to_contain_text("Qx")
    adder = tab.main.get_by_role("form", name="Add a value for every row")
    adder.get_by_label("Field").select_option("side_mm")
    adder.get_by_label("Value", exact=True).fill("50")
    adder.get_by_role("button").click()
    expect(acceptance(tab)).to_contain_text("2.00")
    tab.drop("loads.csv", LOADS.replace(",5", ",10").encode())
    expect(acceptance(tab)).to_contain_text("4.00")
    tab.drop("other.csv", LOADS.encode())
    expect(questions(tab)).to_contain_text("What size are the specimens?")
    expect(questions(tab)).not_to_contain_text("Qx")


def test_a_change_on_the_grid_returns_for_a_longer_file_that_was_saved_another_way(visit):
    tab = visit("/#review")
    tab.drop("return.csv", b"Panel,Age (days),Rq\nP1,28,20.0\n")
    tab.field("What “Rq").select_option("strength_mpa")
    tab.field("Unit of “Rq").select_option("kg/cm2")
    expect(acceptance(tab)).to_contain_text("1.96")  # 0.0980665 MPa each
    tab.drop("return.csv", b"Weekly return;;\nPanel;Age (days);Rq\nP1;28;20,5\nP2;28;39,5\n")
    expect(acceptance(tab)).to_contain_text("2.94")


def test_they_return_once_the_tab_of_the_workbook_is_chosen_again(visit):
    def drop(strength):
        tabs = {"March": "Panel,Age (days),Strength (MPa)\nP1,28,2"}
        tabs["April"] = f"Panel,Age (days),Qx (MPa)\nP2,28,{strength}"
        tab.drop("year.xlsx", workbook(tabs))
        tab.field("Tab of the workbook").select_option("April")

    tab = visit("/#review")
    drop(2.5)
    tab.field("What “Qx").select_option("strength_mpa")
    expect(acceptance(tab)).to_contain_text("2.50")
    drop(3.5)
    expect(acceptance(tab)).to_contain_text("3.50")


def test_another_screen_gets_what_a_column_is_but_not_what_training_ignored(site, visit):
    results = SLUMPS.replace(b"Strength", b"Qx")
    tab = visit("/#train", url=site)
    tab.drop("results.csv", results)
    tab.field("What “Qx").select_option("strength_mpa")
    expect(records(tab)).to_contain_text("Slump")
    tab.field("What “Slump").select_option(label="Ignore it")
    expect(records(tab)).not_to_contain_text("Slump")
    tab.go("Accept production")
    tab.specify(MINIMUM | {"Slump maximum": "220"})
    tab.drop("results.csv", results)
    failed = tab.answer.get_by_role("region", name="What failed")
    expect(failed).to_contain_text(re.compile("Slump.*P2"))
