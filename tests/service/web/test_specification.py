"""The specification: written once, saved, and used and named on every screen."""

import json
import re

import pytest
from playwright.sync_api import expect

LIMITS = {"Compressive strength minimum": "1,5", "Compressive strength maximum": "4"}
WHOLE = {
    "version": 1,
    "name": "Main wall",
    "min_mpa": 1.5,
    "limits": {"permeability_m_s": {"max": 1e-8}},
    "age_days": 56,
    "rules": {"strength_mpa": {"limits_apply_to": "specimens", "required_share_pct": 90}},
    "mixes": {"P2": {"min_mpa": 3, "limits": {"slump_mm": {"min": 160, "max": 220}}}},
    "heading": {"project": "Saddle dam", "client": "River board", "contractor": "Deep Walls"},
}


def in_use(tab):
    return tab.main.get_by_label("Specification in use")


def load(tab, document):
    tab.load("Load from a file", json.dumps(document).encode())


def test_every_screen_about_concrete_uses_it_and_names_it(site, visit, examples):
    tab = visit("/#design", url=site, refusals=[422])
    tab.press("Design")
    expect(tab.main.locator("form .fault")).to_have_text("This needs a specification with limits.")
    tab.specify(LIMITS | {"Age of the limits": "56"}, name="Main wall")
    named = tab.main.locator(".judged-by")
    for screen, act, words in (
        ("Design a mix", lambda: tab.press("Design"), "at 56 days"),
        ("Plan trials", lambda: tab.press("Plan the trials"), "at 56 days"),
        ("Predict one mix", tab.predict, "are for another age"),
        ("Predict a sheet", lambda: drop(tab, examples / "pours.csv"), "are for another age"),
        ("Accept production", lambda: drop(tab, examples / "register.csv"), "Overdue|Awaited"),
    ):
        tab.go(screen)
        expect(tab.main.locator("form")).to_contain_text("1.5 to 4 MPa")
        act()
        expect(named).to_have_text(re.compile("Main wall, at 56 days, saved for the site"))
        expect(tab.answer).to_contain_text(re.compile(words))


def drop(tab, file):
    tab.drop(file.name, file.read_bytes())


def test_the_form_loses_nothing_of_a_document(site, visit, caller):
    tab = visit("/#specification", url=site, refusals=[422])
    load(tab, {"task": "strength", "columns": []})
    expect(tab.main.get_by_role("alert")).to_contain_text("is not a specification")
    load(tab, WHOLE)
    expect(tab.field("Project")).to_have_value("Saddle dam")
    tab.press("Save the specification")
    tab.wait_for("It is saved for the site.")
    assert caller.get("/specs/Main wall").json() == WHOLE
    name, saved = tab.download("Download")
    assert (name, json.loads(saved)) == ("Main wall.json", WHOLE)


def test_a_fault_in_the_limits_or_the_rule_is_told_at_its_field_in_the_forms_words(visit):
    tab = visit("/#specification", refusals=[422])
    tab.main.get_by_text("Acceptance rule for compressive strength").click()
    for label, text, words in (
        ("Required share", "0.9", "90, not 0.9"),
        ("Required share", "0", "nothing holds the results"),
        ("Least moving average", "2", "number of sets"),
        ("Sets in the moving average", "1", "from 2"),
        ("Name", "a/b", "letters, digits"),
    ):
        tab.type({"Name": "Wall", **LIMITS, label: text})
        tab.press("Save the specification")
        expect(tab.field(label)).to_have_accessible_description(re.compile(words))
        expect(tab.field(label)).to_be_focused()
        expect(tab.main).not_to_contain_text(re.compile("[a-z]_[a-z]"))
        tab.type({label: ""})
    assert "PUT" not in {request.method for request in tab.requests}


def test_a_limit_in_psi_is_questioned_beside_the_verdict(site, visit, examples):
    tab = visit("/#strength", url=site)
    tab.specify({"Compressive strength maximum": "200"})
    tab.predict()
    expect(tab.answer.get_by_role("note")).to_contain_text("check that it is in MPa")
    tab.go("Accept production")
    drop(tab, examples / "register.csv")
    expect(tab.answer.get_by_role("note")).to_contain_text("check that it is in MPa")


def test_among_several_the_user_chooses_once(site, visit, caller):
    for name, least in ("East", 1), ("West", 2):
        caller.put(f"/specs/{name}", json={"min_mpa": least})
    tab = visit("/#strength", url=site)
    tab.predict()
    expect(in_use(tab)).to_have_accessible_description("Choose the specification to use.")
    in_use(tab).select_option(label="East")
    tab.page.reload()
    tab.go("Accept production")
    expect(tab.main.locator("form")).to_contain_text("≥ 1 MPa")


def test_another_users_change_is_neither_hidden_nor_overwritten_unasked(site, visit, caller):
    tab = visit("/#strength", url=site)
    tab.specify(LIMITS)
    tab.main.get_by_role("link", name="Edit the specification").click()
    tab.type({"Compressive strength maximum": "5"})
    tab.go("Predict one mix")
    expect(tab.main.locator("form")).to_contain_text("are not saved, and are not used")
    tab.predict()
    expect(tab.answer).to_contain_text("max 4")

    caller.put("/specs/Wall", json={"min_mpa": 9})
    tab.press("Predict")
    expect(tab.status).to_contain_text("have changed")
    expect(tab.main.locator("form")).to_contain_text("≥ 9 MPa")

    tab.go("Specification")
    tab.press("Save the specification")
    tab.press("Cancel")
    assert caller.get("/specs/Wall").json()["min_mpa"] == 9
    tab.press("Save the specification")
    tab.press("Replace it")
    tab.wait_for("It is saved for the site.")
    assert caller.get("/specs/Wall").json()["max_mpa"] == 5


@pytest.fixture
def trained(groutwall, examples):
    """A model of strength alone."""
    groutwall("train", "strength", examples / "trial_mixes.csv", "--activate")


def test_a_design_says_what_binds_it_and_which_limits_it_could_not_check(trained, site, visit):
    tab = visit("/#design", url=site, refusals=[422])
    tab.specify({"Compressive strength minimum": "2", "Permeability maximum": "1e-8"})
    tab.type({"Cement minimum": "190"})
    tab.press("Design")
    expect(tab.answer).to_contain_text("also at your limit on cement")
    expect(tab.answer.get_by_role("note")).to_contain_text("limits on permeability are not checked")
    expect(tab.answer).not_to_contain_text("every limit;")
