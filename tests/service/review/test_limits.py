"""A review that would take too much memory is refused, with the limit. The results are made up."""

import pytest

RESULTS = [
    {"mix_id": f"M{number}", "age_days": 28, "strength_mpa": 2.1, "slump_mm": 190}
    for number in range(3)
]


@pytest.mark.parametrize(
    ("limit", "needed", "said"),
    [
        ("service.review.register.MAX_REVIEW_ROWS", 3, "at most 2 rows"),
        ("service.review.register.MAX_REVIEW_RESULTS", 6, "and 5 results"),
        ("service.review.sets.MAX_REVIEW_GROUPS", 3, "2 different mixes"),
    ],
)
def test_a_run_at_a_limit_is_reviewed_and_one_past_it_refused(
    client, monkeypatch, limit, needed, said
):
    monkeypatch.setattr(limit, needed)
    assert client.post("/compressive-strength/review", json={"results": RESULTS}).is_success
    monkeypatch.setattr(limit, needed - 1)
    refused = client.post("/compressive-strength/review", json={"results": RESULTS})
    assert (refused.status_code, said in refused.text) == (413, True)


def test_a_file_of_too_many_cells_is_refused(client, monkeypatch):
    monkeypatch.setattr("service.reports.review.reviewed.MAX_REVIEW_CELLS", 3)
    table = "age_days,strength_mpa\n28,2.1\n28,2.2"
    refused = client.post("/compressive-strength/review", content=table)
    assert (refused.status_code, "at most 3 cells" in refused.text) == (413, True)


def test_an_answer_written_in_pieces_is_the_same(client, monkeypatch):
    body = {"results": RESULTS, "spec": {"min_mpa": 3}}
    whole = client.post("/compressive-strength/review", json=body).json()
    monkeypatch.setattr("service.api.json_parts._ITEMS_AT_ONCE", 2)
    monkeypatch.setattr("service.api.json_parts._FEW", 1)
    assert client.post("/compressive-strength/review", json=body).json() == whole
    assert len(whole["acceptance"][0]["failures"]) == 3
