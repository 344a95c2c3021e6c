"""Forms that laboratories keep, and words that only a site can explain. All are made up."""

import io

import openpyxl
import pytest

REVIEW = "/compressive-strength/review"
REMARKED = """Batch,Age (days),Strength (MPa),Remarks
B1,28,3.0,
B1,28,0.4,{remark}
B1,28,3.2,
"""


def workbook(rows, merged=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(data := io.BytesIO())
    return data.getvalue()


@pytest.fixture
def inspect(client):
    def inspect(content, task="groutability", **query):
        if task == "groutability":
            query["set"] = ["water_cement_ratio=1", "pressure_kpa=200", "grout_d85_um=12"]
        return client.post(f"/tables/{task}/inspect", content=content, params=query).json()

    return inspect


def records(found):
    assert (found["questions"], found["errors"], found["error"]) == ([], [], None)
    return [record["fields"] for record in found["records"]]


@pytest.mark.parametrize("remark", ["Void - honeycombed", "Würfel ungültig", "试件作废"])
def test_a_remark_that_may_void_a_result_is_asked_about(client, inspect, remark):
    text = REMARKED.format(remark=remark)
    (question,) = inspect(text, "strength", purpose="review")["questions"]
    assert question["code"] == "void_unclear"

    def outcome(minimum, *answers):
        query = {"set": f"spec_min_mpa={minimum}", "read": [one["value"] for one in answers]}
        return client.post(REVIEW, content=text, params=query).json()["verdict"]["outcome"]

    void, valid = question["answers"]
    assert (outcome(2.5, void), outcome(2.5, valid)) == ("accepted", "not_accepted")
    assert (outcome(0.3), outcome(0.3, valid)) == ("undecided", "accepted")


def test_other_remarks_are_not_asked_about(inspect):
    text = REMARKED.format(remark="Small voids; avoid this mould")
    assert len(records(inspect(text, "strength", purpose="review"))) == 3


def test_outcomes_in_a_sites_own_words_are_asked_about_together(inspect):
    text = "D15 (mm),Passing 0.6 mm (%),Result\n0.9,8,Penetrated\n0.1,90,Refusal\n"
    questions = inspect(text, purpose="train")["questions"]
    assert [question["code"] for question in questions] == ["outcome_unclear"] * 2
    answers = [questions[0]["answers"][0]["value"], questions[1]["answers"][1]["value"]]
    found = records(inspect(text, purpose="train", read=answers))
    assert [record["groutable"] for record in found] == ["yes", "no"]


def test_each_sample_keeps_the_borehole_that_is_merged_over_its_columns(inspect):
    rows = [
        ["Borehole", None, "BH1", None, "BH2", None],
        ["Depth (m)", None, 4.5, None, 9, None],
        ["Sample No", None, "N-1", None, "N-2", None],
        ["Sieve No", "Size (mm)", "Retained (g)", "Passing (%)", "Retained (g)", "Passing (%)"],
        ["No. 4", 4.75, 10, 90, 0, 100],
        ["No. 40", 0.425, 70, 20, 60, 40],
        ["No. 200", 0.075, 18, 2, 35, 5],
    ]
    merged = [f"{a}{row}:{b}{row}" for a, b in ("AB", "CD", "EF") for row in (1, 2, 3)]
    found = records(inspect(workbook(rows, merged)))
    assert [(one["location"], one["depth_m"], one["sieve_curve"][1]) for one in found] == [
        ("BH1", 4.5, [0.425, 20]),
        ("BH2", 9, [0.425, 40]),
    ]


def test_size_fractions_are_what_stayed_on_the_finer_sieve(inspect):
    text = "Sample No.,>2 mm,2-0.5 mm,0.5-0.1 mm,<0.1 mm\nS-2,10,50,35,5\nS-5,0,40,40,20\n"
    first, _ = records(inspect(text))
    assert (first["reference"], first["sieve_curve"]) == ("S-2", [[2, 90], [0.5, 40], [0.1, 5]])


def test_size_fractions_may_run_down_the_sheet(inspect):
    (found,) = records(inspect("Size (mm),%\n5-2,10\n2-0.5,50\n0.5-0.1,35\n<0.1,5\n"))
    assert found["sieve_curve"] == [[2, 90], [0.5, 40], [0.1, 5]]


@pytest.mark.parametrize(
    "text",
    [
        "Size (mm),Passing (%)\n5-2,80\n2-0.5,50\n0.5-0.1,9\n",
        "Size (mm),%\n5-2,80\n2-0.5,50\n0.5-0.1,9\n",
        "Sample,Passing 5-2 mm,Passing 2-0.5 mm,Passing 0.5-0.1 mm\nA,80,50,9\n",
    ],
)
def test_a_share_that_passes_a_range_of_sizes_is_given_to_neither_sieve(inspect, text):
    found = inspect(text)
    assert not found["ok"] or found["rows_in_error"] == len(found["records"]) == 1


def test_a_header_reaches_as_far_down_as_its_merged_cells(inspect):
    rows = [["Batch", "28-day strength (MPa)", None], [None, "North", "South"], ["B1", 3.0, 3.2]]
    found = inspect(workbook(rows, ["A1:A2", "B1:C1"]), "strength", purpose="review")
    assert (found["layout"]["header_rows"], found["counts"]) == (2, {"record": 1})


def test_a_line_that_numbers_the_columns_is_no_record(inspect):
    text = "No,Batch,Panel,Age (days),Strength (MPa)\n1,2,3,4,5\n1,B1,P1,28,3\n"
    assert [one["reference"] for one in records(inspect(text, "strength", purpose="review"))] == [
        "B1"
    ]


@pytest.mark.parametrize(("label", "reference"), [("Batch No:", "B-7"), ("Ref:", None)])
def test_a_certificate_names_its_batch_in_the_title(inspect, label, reference):
    rows = [[label, "B-7", "Date cast:", "2026-03-05"], [], ["Cube No", "Age", "Strength (MPa)"]]
    rows += [["7/1", 28, 36.5], ["7/2", 28, 34.1]]
    found = records(inspect(workbook(rows), "strength", purpose="review"))
    assert [one.get("reference") for one in found] == [reference] * 2


def test_a_form_of_one_casting_gives_its_panel_and_slump_in_the_title(inspect):
    text = "Panel:,P-37\nSlump (in):,8 1/2\nDate cast:,2026-03-05\n\nAge,Strength (MPa)\n28,3.1\n"
    (found,) = records(inspect(text, "strength", purpose="review"))
    assert (found["location"], found["slump_mm"]) == ("P-37", pytest.approx(8.5 * 25.4))
    register = text.replace("Date cast:,2026-03-05\n", "")
    assert "location" not in records(inspect(register, "strength", purpose="review"))[0]
