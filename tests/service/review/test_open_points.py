"""Made-up registers that have no failure, and yet too little evidence to be accepted."""

import pytest

MINIMUM = ["spec_min_mpa=1.7"]
FLOOR = ["specimen_min=1"]
HEADER = "Batch,Age,UCS (MPa)"


@pytest.fixture
def review(client):
    def review(table, status=200, **query):
        response = client.post(
            "/compressive-strength/review",
            params={"set": MINIMUM} | query,
            content=table.replace("|", "\n"),
        )
        assert response.status_code == status, response.text
        return response.json()

    return review


@pytest.mark.parametrize(
    ("table", "query", "reason", "mended", "mended_query"),
    [
        (
            f"{HEADER}|A,7,1|A,40,1.8|B,40,1.9",
            {},
            "age_not_stated",
            ("", ""),
            {"spec_age_days": 40},
        ),
        (
            f"{HEADER},Min (MPa)|A,28,1.8,1.7|B,28,1.1,",
            {"set": [], "rule": FLOOR},
            "no_limits",
            ("1.1,", "1.1,1.05"),
            {},
        ),
        (
            f"Mix,{HEADER},k (m/s)|M1,A,28,2,1e-9|M2,B,28,2,|M2,C,28,2.1,",
            {"set": [*MINIMUM, "spec_max_permeability_m_s=1e-8"]},
            "no_result",
            ("2.1,", "2.1,3e-9"),
            {},
        ),
        (
            f"{HEADER}|1,28,2.4|2,28,2|1,28,1.4",
            {"rule": FLOOR},
            "set_not_one_batch",
            ("2,28,2|1,28,1.4", "1,28,1.4|2,28,2"),
            {},
        ),
        (
            f"{HEADER}|A,28,0|A,28,2.7|A,28,2.7",
            {"rule": ["limits_apply_to=sets"]},
            "zero_strength",
            (",0|", ",0.001|"),
            {},
        ),
        (f"{HEADER}|A,28,2|B,28,0", {"set": ["spec_max_mpa=4"]}, "zero_strength", (",0", ",3"), {}),
        (f"{HEADER}|A,28,1.6|A,28,19", {"rule": FLOOR}, "too_high", ("19", "1.9"), {}),
        (
            f"{HEADER}|A,28,2|A,90,1.2|A,90,19",
            {"rule": FLOOR},
            "too_high",
            ("19", "2.9"),
            {},
        ),
        (
            f"Date cast,{HEADER}|2026-02-02,A,28,1.9|2026-02-03,B,28,1.8|2026-03-02,C,28,16",
            {"cast_from": "2026-03-01"},
            "too_high",
            ("16", "1.8"),
            {},
        ),
        (
            f"Date cast,{HEADER}|2026-02-02,A,28,1.9|2026-02-03,B,28,18|2026-03-02,C,28,1.8",
            {"cast_from": "2026-03-01", "rule": ["moving_average_sets=2"]},
            "too_high",
            (",18|", ",1.8|"),
            {},
        ),
        (
            "Panel,Ticket,UCS 28d A (MPa),UCS 28d B (MPa)|P1,,2.8,2.9|P1,,1.5,1.6",
            {"rule": FLOOR},
            "set_not_one_batch",
            ("P1,,", "P1,7,"),
            {},
        ),
        (
            "Date cast,UCS 7d (MPa),UCS 28d (MPa)|2026-03-02,1.5,2.9|2026-03-02,0.4,",
            {},
            "not_yet_due",
            ("0.4,", "1.4,2.7"),
            {},
        ),
        (f"{HEADER}|A,28,350", {}, "too_high", ("350", "3.5"), {}),
        (
            "Batch,Age,E (MPa)|A,28,400|A,28,4100|B,28,420",
            {"set": ["spec_min_modulus_mpa=300"]},
            "too_high",
            ("4100", "410"),
            {},
        ),
        (
            "Batch,Date cast,Date tested,UCS (MPa)|A,2026-01-01,2026-01-29,2|B,2026-01-02,,",
            {},
            "not_yet_due",
            (",,", ",2026-01-30,2"),
            {},
        ),
    ],
)
def test_a_run_stays_open_until_its_gap_is_mended(
    review, table, query, reason, mended, mended_query
):
    answer = review(table, **query)
    assert answer["verdict"]["outcome"] == "undecided"
    assert [found["code"] for found in answer["verdict"]["details"]] == [reason]
    again = review(table.replace(*mended), **query | mended_query)
    assert again["verdict"]["outcome"] == "accepted"


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"rule": ["required_share_pct=0"]}, "nothing holds the results to the minimum"),
        (
            {"rule": ["required_share_pct=0", *FLOOR], "set": [*MINIMUM, "spec_max_mpa=4"]},
            "nothing holds the results to the maximum",
        ),
        ({"rule": ["specimen_min=1.9", *FLOOR]}, "twice"),
        ({"rule": ["slump_mm.age_days=7"]}, "fresh mix"),
        ({"cast_from": "2026-05-01"}, "nothing was cast in that period"),
    ],
)
def test_terms_that_would_pass_anything_are_refused(review, query, message):
    table = f"Date cast,{HEADER}|2026-01-05,A,28,0.4|,B,28,1.9"
    assert message in review(table, 422, **query)["detail"][0]["msg"]


@pytest.mark.parametrize(
    "table",
    [
        "UCS 28d 1 (MPa),UCS 28d 2 (MPa)|2.4,1.6|1.4,1.5",
        "Date cast,UCS 28d 1 (MPa),UCS 28d 2 (MPa)|2026-01-06,2.4,1.6|2026-01-06,1.4,1.5",
    ],
)
def test_the_specimens_on_one_line_are_one_set_and_two_lines_are_two(review, table):
    answer = review(table, rule=FLOOR)
    assert [found["mean"] for found in answer["acceptance"][0]["set_results"]] == [2.0, 1.45]
    assert (answer["batches"], len(answer["verdict"]["reasons"])) == (2, 1)


def test_a_mixs_name_may_be_in_capitals_or_not(review):
    answer = review(f"Mix,{HEADER}|P1,A,28,2|p1,B,28,2.2", rule=["moving_average_sets=2"])
    assert answer["acceptance"][0]["set_results"][1]["moving_average"] == 2.1
