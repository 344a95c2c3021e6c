"""The forms for one mix and one soil, with the starter models."""

import re

import pytest
from playwright.sync_api import expect

from service.api import examples as made_up
from service.models.store import starter_id

PHONE = {"viewport": {"width": 390, "height": 780}, "has_touch": True}
MIDDLE = "node => { const box = node.getBoundingClientRect(); return box.y + box.height / 2; }"


def shown(value):
    return f"{value:#.3g}"


def says(field, words):
    expect(field).to_have_accessible_description(re.compile(words))


def test_a_mix_gets_the_apis_answer_with_its_curve(site, visit, client):
    tab = visit("/#strength", url=site)
    tab.specify({"Compressive strength minimum": "1", "Compressive strength maximum": "5"})
    tab.predict({"Strength to reach": "3"})
    single = client.post("/compressive-strength", json=made_up.STRENGTH).json()
    headline = tab.answer.locator(".headline")
    expect(headline).to_contain_text(f"{shown(single['predicted_mpa'])} MPa at 28 days")
    expect(headline).to_contain_text(
        f"{shown(single['lower_mpa'])} to {shown(single['upper_mpa'])}"
    )
    expect(headline).to_contain_text("reaches 3 MPa by day")

    chart = tab.answer.get_by_role("img", name="Compressive strength against age")
    at_1_mpa, at_5_mpa = (line.evaluate(MIDDLE) for line in chart.locator(".limits line").all())
    for mark, mpa in ((".breaks path", 2.1), (".asked circle", single["predicted_mpa"])):
        height = (chart.locator(mark).evaluate(MIDDLE) - at_1_mpa) / (at_5_mpa - at_1_mpa)
        assert 1 + 4 * height == pytest.approx(mpa, abs=0.02)


def test_the_starter_claims_no_evidence_and_says_what_it_stands_for(visit):
    tab = visit("/#strength")
    tab.predict()
    expect(tab.answer).to_contain_text("Inside the model's range")
    expect(tab.answer).not_to_contain_text("evidence")
    for words in ("Starter: no measured rows", starter_id("strength"), "100 mm cubes"):
        expect(tab.model).to_contain_text(words)
    tab.field("Specimen").select_option("something else")
    tab.press("Predict")
    expect(tab.answer).to_contain_text("No estimate")


def test_outside_shows_no_number_but_the_ages_that_can_be_answered(visit):
    tab = visit("/#strength")
    tab.main.get_by_text("Other ingredients").click()
    tab.predict({"Ground blast-furnace slag": "90"})
    expect(tab.answer).to_contain_text("No estimate")
    expect(tab.answer).not_to_contain_text("MPa")
    says(tab.field("Ground blast-furnace slag"), "knows no mix that has any")

    tab.predict({"Age at test": "365"})
    expect(tab.answer.locator(".headline")).to_contain_text("No estimate at 365 days")
    expect(tab.answer.get_by_role("img")).to_contain_text("180")
    expect(tab.answer.locator(".asked circle")).to_have_count(0)

    tab.go("Predict one soil")
    tab.predict({"Injection pressure": "15000"})
    expect(tab.answer.locator(".estimate")).to_have_text("Field trial")
    expect(tab.answer).to_contain_text("Outside the model's range")
    expect(tab.answer.locator(".rules")).to_have_count(0)


def test_an_answer_never_stands_beside_other_inputs(visit):
    tab = visit("/#strength")
    for change in (lambda: tab.type({"Water": "331"}), lambda: tab.press("Remove this break")):
        tab.predict()
        expect(tab.answer).to_contain_text("MPa")
        change()
        expect(tab.answer).to_be_empty()
        expect(tab.status).to_contain_text("have changed")

    with tab.answered_late("**/curve?*", lambda: tab.press("Predict")):
        tab.type({"Water": "332"})
    expect(tab.status).to_contain_text("have changed")
    expect(tab.answer).to_be_empty()


def test_the_cause_is_told_at_its_field(visit):
    tab = visit("/#strength", refusals=[422])
    tab.press("Predict")
    says(tab.field("Cement"), "Required")
    expect(tab.field("Cement")).to_be_focused()
    for typed, words in (
        ({"Sand": "9000"}, "from 0 to 2400"),
        ({"Sand": ""}, "Every mix that this model knows has some"),
        ({"Cement": "16"}, "16 is far below"),
    ):
        tab.predict(typed)
        says(tab.field(*typed), words)
    expect(tab.main.locator("[aria-invalid]")).to_have_count(1)  # the break is not blamed

    tab.press("Fill in an example")
    for _ in range(2):  # the blank row between is not sent, which shifts the service's numbering
        tab.press("Add a break")
    tab.field("Break age").last.fill("14")
    tab.field("Break strength").last.fill("260")
    tab.press("Predict")
    says(tab.field("Break strength").last, "not kPa")
    expect(tab.main.locator("[aria-invalid]")).to_have_count(1)


def test_a_fault_clears_when_either_of_its_fields_is_corrected(visit):
    tab = visit("/#specification")
    tab.type(
        {"Name": "Wall", "Compressive strength minimum": "6", "Compressive strength maximum": "5"}
    )
    tab.press("Save the specification")
    says(tab.field("Compressive strength minimum"), "below the maximum")
    tab.type({"Compressive strength maximum": "7"})
    expect(tab.main.locator("[aria-invalid], .fault")).to_have_count(0)


def test_a_number_is_read_only_if_it_has_one_possible_meaning(visit):
    tab = visit("/#strength")
    read = {"2,1": 2.1, " 2.10 ": 2.1, ",95": 0.95, "0,950": 0.95, "2.125": 2.125, "2,125": 2.125}
    for text, value in read.items():
        with tab.page.expect_request("**/curve?*") as sent:
            tab.predict({"Break strength": text})
        assert sent.value.post_data_json["breaks"][0]["strength_mpa"] == value
    for text in ("1,040", "1.040", "1 040", "1,040.5", "8oo", "0x320", "800 kg", "Infinity"):
        tab.predict({"Sand": text})
        says(tab.field("Sand"), "thousands")
    assert len(tab.sent("/curve?")) == len(read)


def test_what_was_typed_is_kept(visit):
    tab = visit("/#strength")
    tab.type({"Cement": "171"})
    tab.press("Fill in an example")
    tab.page.reload()
    tab.press("Restore what I typed")
    tab.go("API docs")
    tab.page.go_back()
    expect(tab.field("Cement")).to_have_value("171")
    expect(tab.field("Water")).to_be_empty()


def test_restoring_what_was_typed_keeps_what_was_typed_since(visit):
    tab = visit("/#strength")
    tab.type({"Cement": "171"})
    tab.press("Fill in an example")
    tab.type({"Sand": "812"})
    tab.press("Fill in an example")
    tab.type({"Strength to reach": "3", "Break strength": "1.9"})
    tab.press("Restore what I typed")
    kept = {"Cement": "171", "Sand": "812", "Strength to reach": "3", "Break strength": "1.9"}
    for label, text in (kept | {"Water": ""}).items():
        expect(tab.field(label)).to_have_value(text)


def test_a_soil_gets_its_reason_first_and_then_formulas_and_rules_by_keyboard(visit, client):
    tab = visit("/#groutability")
    tab.field("Soil D10").focus()
    for text in ("0,35", "0,42", "30", "", "40", "", "", "", "12", "14", "18", "1", "150"):
        tab.page.keyboard.type(text)
        tab.page.keyboard.press("Tab")
    tab.page.keyboard.press("Enter")
    answer = client.post("/groutability", json=made_up.GROUTABILITY).json()
    headline = tab.answer.locator(".headline")
    expect(headline).to_contain_text(answer["verdict"].replace("_", " ").capitalize())
    expect(headline).to_contain_text(answer["reason"])
    expect(headline).not_to_contain_text("core")
    formulas = tab.answer.get_by_role("region", name="The published formulas").locator("tbody tr")
    expect(formulas).to_have_count(5)
    expect(formulas.first).to_contain_text(re.compile(r"Mitchell\s+Groutable\s+35 "))  # 420 / 12
    rules = tab.answer.locator(".rules")
    expect(rules).to_contain_text("only partly true")
    expect(rules.locator("td:last-child")).to_have_text([rule["rule"] for rule in answer["rules"]])


def test_a_mistyped_sieve_is_marked_and_in_view(visit):
    sizes = ("0.063", "0.15", "0.212", "0.3", "0.425", "0.6", "1.180", "2", "3.35", "6.3")
    passing = ("5", "15", "25", "40", "55", "7", "85", "92", "97", "100")
    tab = visit("/#groutability", refusals=[422], **PHONE)
    tab.press("Fill in an example")
    tab.main.get_by_role("radio", name="Sieve curve").check()
    for _ in range(6):
        tab.press("Add a sieve")
    cells = tab.main.locator(".list input")
    for at, text in enumerate(text for pair in zip(sizes, passing, strict=True) for text in pair):
        cells.nth(at).fill(text)
    tab.press("Predict")
    marked = tab.main.locator("[aria-invalid]")
    expect(marked).to_have_value("7")
    expect(marked).to_be_in_viewport()
    marked.fill("70")
    tab.press("Predict")
    expect(tab.answer).to_contain_text("Soil D15: 0.150 mm")


def test_a_phone_shows_the_verdict_and_a_readable_chart(visit):
    tab = visit("/#strength", **PHONE)
    assert tab.page.get_by_role("banner").bounding_box()["height"] < 60
    tab.predict()
    expect(tab.answer.locator(".estimate")).to_be_in_viewport()
    assert tab.answer.get_by_role("img").get_by_text("28").bounding_box()["height"] >= 12
    assert not tab.overflows()
    tab.press("Menu")
    tab.go("Predict one soil")
    tab.predict()
    expect(tab.answer.locator(".estimate")).to_be_in_viewport()
    assert not tab.overflows()
