"""A layout is confirmed once, and then serves next week's sheet. All the tables are made up."""

import json

import pytest
from fastapi.testclient import TestClient

from service.api.app import create_app

# In Finnish, of which no word is declared.
TITLE = "Kuutio 150 mm\n"
HEADER = "Erä;Valettu;Ikä;Kuorma (kN);Kirjaaja\n"
FIRST_WEEK = "A;13.03.2026;28;45;X\nB;14.03.2026;28;49,5;X\n"
NEXT_WEEK = FIRST_WEEK + "C;02.04.2026;28;22,5;X\n"
ANSWERS = ["Erä=reference", "Valettu=cast_date", "Ikä=age_days", "Kuorma (kN)=load_kn", "*=label"]
OPTIONS = [*(part for one in ANSWERS for part in ("--column", one)), "--set", "side_mm=150"]
REVIEW = "/compressive-strength/review"


@pytest.fixture
def sheet(tmp_path):
    def write(text, name="sheet.csv"):
        (path := tmp_path / name).write_text(text, encoding="utf-8")
        return path

    return write


@pytest.fixture
def service(tmp_path):
    """On the store that the command uses."""
    return TestClient(create_app(tmp_path / "default-models"))


def review(service, text, **more):
    return service.post(REVIEW, params={"set": "spec_min_mpa=1.5"}, content=text, **more)


def strengths(answer):
    assert answer.status_code == 200, answer.text
    return [one["strength_mpa"] for one in answer.json()["by_batch"]]


def test_a_saved_layout_fits_a_longer_sheet_with_a_longer_title(groutwall, sheet, service):
    first = sheet(TITLE + HEADER + FIRST_WEEK)
    assert groutwall("layout", first, "--save").returncode != 0
    assert service.get("/layouts").json()["layouts"] == []
    assert groutwall("layout", first, *OPTIONS, "--read", "range=A2:E4", "--save").returncode == 0
    answer = review(service, f"Viikko 14\n{TITLE}{HEADER}{NEXT_WEEK}")
    assert strengths(answer) == [2, 2.2, 1]
    assert answer.json()["verdict"]["outcome"] == "not_accepted"


def test_a_value_from_the_title_is_asked_for_again_if_that_cell_changes(groutwall, sheet, service):
    groutwall("layout", sheet(TITLE + HEADER + FIRST_WEEK), *OPTIONS, "--save")
    answer = review(service, TITLE.replace("150", "100") + HEADER + NEXT_WEEK)
    assert [error["type"] for error in answer.json()["detail"]] == ["title_changed"]


def test_a_new_column_is_open_and_the_earlier_answers_still_serve(groutwall, sheet, service):
    groutwall("layout", sheet(TITLE + HEADER + FIRST_WEEK), *OPTIONS, "--save")
    text = HEADER.replace("\n", ";Uusinta\n") + FIRST_WEEK.replace("\n", ";12\n")
    answer = service.post(REVIEW, params={"set": ["spec_min_mpa=1.5", "side_mm=150"]}, content=text)
    (reason,) = answer.json()["verdict"]["details"]
    assert (reason["code"], reason["names"]) == ("open_column", ["Uusinta"])


def test_a_written_layout_serves_the_command_and_any_caller(groutwall, sheet, service, tmp_path):
    document = tmp_path / "layout.json"
    groutwall("layout", sheet(TITLE + HEADER + FIRST_WEEK), *OPTIONS, "-o", document)
    later = sheet(TITLE + HEADER + NEXT_WEEK, "later.csv")
    done = groutwall("review", later, "--layout", document, "--set", "spec_min_mpa=0.9")
    assert done.returncode == 0
    files = {"file": later.read_bytes(), "layout": document.read_bytes()}
    assert strengths(service.post(REVIEW, files=files)) == [2, 2.2, 1]
    assert review(service, later.read_bytes()).status_code == 422  # nothing was saved


def test_the_report_names_the_layout_by_its_hash(groutwall, sheet, service):
    groutwall("layout", sheet(TITLE + HEADER + FIRST_WEEK), *OPTIONS, "--save")
    (saved,) = service.get("/layouts").json()["layouts"]
    page = service.post(REVIEW, params={"format": "html"}, content=TITLE + HEADER + NEXT_WEEK)
    assert saved["sha256"][:12] in page.text
    assert service.get(f"/layouts/{saved['sha256']}").json() == saved["layout"]


def test_saving_needs_the_admin_key(monkeypatch, tmp_path):
    monkeypatch.setenv("GROUTWALL_API_KEY", "a-key-for-predictions")
    monkeypatch.setenv("GROUTWALL_ADMIN_KEY", "a-key-for-the-administrator")
    service = TestClient(create_app(tmp_path))
    caller, admin = (
        {"X-API-Key": f"a-key-for-{who}"} for who in ("predictions", "the-administrator")
    )
    query = {"column": ANSWERS, "set": "side_mm=150", "purpose": "review"}
    text = HEADER + FIRST_WEEK
    found = service.post("/tables/strength/inspect", params=query, content=text, headers=caller)
    layout = found.json()["layout"]
    assert service.put("/layouts/mine", json=layout, headers=caller).status_code == 403
    assert service.put("/layouts/mine", json=layout, headers=admin).status_code == 200
    assert strengths(review(service, HEADER + NEXT_WEEK, headers=caller)) == [2, 2.2, 1]


@pytest.mark.parametrize(
    "change", [{"version": 2}, {"encoding": "rot13"}, {"colums": []}, {"range": "1A"}]
)
def test_a_layout_that_cannot_be_understood_is_refused(service, change):
    files = {"file": HEADER + FIRST_WEEK, "layout": json.dumps({"task": "strength"} | change)}
    (error,) = service.post(REVIEW, files=files).json()["detail"]
    assert error["loc"][-1] in change


def test_what_training_was_told_neither_overrules_a_unit_nor_hides_a_result(
    groutwall, sheet, service, examples
):
    trials = (examples / "trial_mixes.csv").read_text(encoding="utf-8").replace("\n", ",180\n")
    trials = trials.replace("strength_mpa", "Strength").replace("180", "Slump (mm)", 1)
    options = "--column", "Strength=strength (MPa)", "--column", "Slump (mm)=ignore"
    assert groutwall("train", "strength", sheet(trials), *options).returncode == 0
    for text in ("Batch,Age,Strength (kg/cm2)\nA,28,9", "In kg/cm2\nBatch,Age,Strength\nA,28,9"):
        assert strengths(review(service, text)) == pytest.approx([0.883], abs=1e-3)
    text = "Batch,Age,UCS (MPa),Slump (mm)\nA,28,2,90"
    limits = {"set": ["spec_min_mpa=1.5", "spec_min_slump_mm=160"]}
    assert (
        service.post(REVIEW, params=limits, content=text).json()["by_batch"][0]["status"]
        == "failed"
    )
