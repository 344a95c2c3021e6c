import csv
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from service.api.examples import MIX
from service.review.control.cusum import chart, normal_deviate
from service.review.control.points import point_of
from service.review.control.specimens import Specimen

ROUTE = "/compressive-strength/review"
SPEC = {"min_mpa": 1, "max_mpa": 5}
WOBBLE = [1.0, 1.08, 0.94, 1.03, 0.9, 1.1, 0.97, 1.05, 0.92, 1.01]  # a steady plant


def result(mpa, age_days=28, **fields):
    return MIX | {"age_days": age_days, "strength_mpa": mpa} | fields


def steady(count, mpa=4.5, **fields):
    return [result(mpa * WOBBLE[at % 10], **fields) for at in range(count)]


def review(client, results, query="", **fields):
    response = client.post(ROUTE + query, json={"results": results, **fields})
    assert response.status_code == 200, response.text
    return response.json()


def codes(answer):
    return [note["code"] for note in answer["notes"]]


def alarms(answer):
    return [(found["kind"], found["direction"]) for found in answer["drift"]]


def test_the_sum_follows_a_worked_calculation():
    scores = [0.2, 1.5, 2.0, 9.0, 0.0, 1.6, 2.0]
    specimens = [Specimen(None, None, at, x, 0.1, True, group=at) for at, x in enumerate(scores)]
    (alarm,) = chart([point_of([one]) for one in specimens])
    sums = [one.readings[0] * 5.4 for one in specimens]
    assert sums == pytest.approx([0, 1, 2.5, 5, 4.5, 5.4, 5.4])
    assert alarm[:4] == ("off_model", "stronger", specimens[1], specimens[5])
    assert alarm.log_shift == pytest.approx(0.16)


@pytest.mark.parametrize("degrees", [4, 10, 100])
@pytest.mark.parametrize("t", [-4, -1, 0.3, 2.5])
def test_the_normal_deviate_has_the_chance_of_students_t(t, degrees):
    exact = stats.norm.ppf(stats.t.cdf(t, degrees))
    assert normal_deviate(t, degrees) == pytest.approx(exact, rel=0.01)


@pytest.mark.parametrize(
    "name",
    [
        "As the model says",
        "One mix that the model errs for",
        "Four batches a day, correlated 0.5 within it",
    ],
)
def test_false_alarms_are_hundreds_of_results_apart(known, simulation, name):
    """The benchmark measures 329 or more. The bounds are four standard errors of this run below."""
    plant, rng = simulation.PLANTS[name], np.random.default_rng(0)
    between, first, outliers = simulation.false_alarms(plant, known.model, rng, 150, 500)
    assert min(between, first) > 240
    assert outliers > 600


@pytest.mark.parametrize("history", [0, 50])
def test_a_shift_of_one_deviation_is_found_in_about_a_dozen_results(known, simulation, history):
    """The benchmark measures 11.1 and 9.9, and this run's standard error is 0.5."""
    rng = np.random.default_rng(0)
    assert simulation.delays(simulation.Plant(), known.model, rng, 200, history).mean() <= 13


def test_the_example_run_gives_up_what_was_put_into_it(site, examples, plant):
    answer = site.client.post(ROUTE, content=(examples / "production.csv").read_bytes()).json()
    changes = [found for found in answer["drift"] if found["kind"] == "change"]
    assert {(found["age_days"], found["direction"]) for found in changes} == {
        (7, "weaker"),
        (28, "weaker"),
    }
    for found in changes:
        assert plant.DRIFT_FROM <= found["index"] + 1 <= plant.DRIFT_FROM + 8
        assert found["shift_pct"] == pytest.approx(100 * (plant.DRIFT - 1), abs=6)
    outliers = {found["index"] + 1 for found in answer["outliers"]}
    assert outliers - {39} == {plant.SPOILT_CUBE, plant.WEAK_BATCH}  # 39 drew four deviations
    assert ("batch 57", "below") in [(w["reference"], w["side"]) for w in answer["early_warnings"]]
    assert answer["spec"] == {
        "age_days": 28, "tested": 52, "within": 51, "below": 1, "above": 0, "share_within": 0.98,
    }  # fmt: skip


def test_a_change_far_smaller_than_the_starters_interval_is_found(client):
    answer = review(client, steady(40) + steady(10, mpa=4.5 * 1.2))
    assert alarms(answer) == [("change", "stronger")]
    assert 40 < answer["drift"][0]["index"] < 46
    assert answer["outliers"] == []


@pytest.mark.parametrize("mix", [dict.fromkeys(MIX), {"slag_kg_m3": 100}])
def test_a_change_and_an_outlier_are_found_with_no_weights_or_no_evidence(client, mix):
    results = steady(40, **mix) + steady(10, mpa=4.5 * 0.8, **mix)
    results[12]["strength_mpa"] = 1.5
    answer = review(client, results)
    assert alarms(answer) == [("change", "weaker")]
    assert 40 <= answer["drift"][0]["index"] < 46
    assert [found["index"] for found in answer["outliers"]] == [12]
    assert answer["results"][12]["deviation_sd"] is None


def test_a_steady_offset_is_told_once_and_is_no_change(client):
    answer = review(client, steady(200, mpa=2))
    assert alarms(answer) == [("off_model", "weaker")]
    assert answer["drift"][0]["shift_pct"] == pytest.approx(100 * (2 / 5.503 - 1), abs=2)
    assert "offset_without_change" in codes(answer)
    assert answer["outliers"] == []


@given(
    places=st.sets(st.integers(0, 9), min_size=1, max_size=4),
    factor=st.sampled_from([0.01, 0.3, 3, 1000]),
)
def test_outliers_alone_raise_no_alarm(client, places, factor):
    results = steady(60)
    for place in places:
        results[6 * place]["strength_mpa"] *= factor
    answer = review(client, results)
    assert [found["index"] for found in answer["outliers"]] == sorted(6 * at for at in places)
    assert answer["drift"] == []


def test_a_collapse_at_the_end_of_the_run_is_drift_and_not_only_outliers(client):
    assert ("change", "weaker") in alarms(review(client, steady(40) + steady(4, mpa=1.5)))


def test_a_new_mix_with_another_model_error_is_no_change(client):
    results = steady(30, mix_id="A") + steady(30, mpa=6, mix_id="B")
    assert review(client, results)["drift"] == []
    assert alarms(review(client, steady(30) + steady(30, mpa=6))) == [("change", "stronger")]


def test_replicates_count_once_and_a_spoilt_one_not_at_all(client):
    means = steady(30) + steady(2, mpa=5.6) + steady(10)
    cubes = [r | {"reference": f"b{at}"} for at, r in enumerate(means) for _ in range(3)]
    cubes[10]["strength_mpa"] = 1
    answer = review(client, cubes, spec=SPEC)
    assert (answer["batches"], answer["spec"]["tested"], answer["drift"]) == (42, 126, [])
    assert [found["index"] for found in answer["outliers"]] == [10]


def test_one_reference_on_every_row_is_not_overruled_and_excuses_no_specimen(client):
    results = steady(20, reference="plant A")
    rules = {"strength_mpa": {"limits_apply_to": "sets"}}
    answer = review(client, results, spec={"min_mpa": 4.2}, rules=rules)
    assert (answer["batches"], answer["verdict"]["outcome"]) == (1, "undecided")
    assert "reference_not_a_batch" in codes(answer)


def test_equal_results_raise_no_alarm(client):
    answer = review(client, [result(5.0)] * 30 + [result(5.1)] * 10)
    assert (answer["drift"], answer["outliers"]) == ([], [])


@pytest.mark.parametrize("named", [True, False])
def test_a_row_for_each_age_gives_what_breaks_give(client, named):
    wide, long = [], []
    for at, late in enumerate(steady(30) + steady(8, mpa=3.4)):
        late["reference"] = f"b{at}" if named else None
        early = {"age_days": 7, "strength_mpa": late["strength_mpa"] / 1.5}
        wide.append(late | {"breaks": [early]})
        long += [late | early, late]
    found = [review(client, results, spec=SPEC) for results in (wide, long)]
    told = [[(d["kind"], d["age_days"], d["shift_pct"]) for d in a["drift"]] for a in found]
    assert told[0] == told[1] != []
    assert found[0]["spec"] == found[1]["spec"]
    assert [answer["batches"] for answer in found] == [38, 38 if named else 76]


def test_a_lost_early_cube_leaves_the_later_ages_chart_as_it_was(client):
    late = steady(30) + steady(8, mpa=3.4)
    early = {"breaks": [{"age_days": 7, "strength_mpa": 3}]}
    patchy = [found | early if at % 3 else found for at, found in enumerate(late)]
    assert review(client, patchy)["drift"] == review(client, late)["drift"] != []


def test_early_breaks_warn_on_either_side(client):
    early = [result(mpa, 7, reference=str(mpa)) for mpa in (2.0, 0.5, 6.0)]
    settled = [result(4.4, 7, reference="done"), result(4.9, reference="done")]
    answer = review(client, early + settled, spec=SPEC)
    warnings = answer["early_warnings"]
    assert [(w["reference"], w["side"]) for w in warnings] == [("0.5", "below"), ("6.0", "above")]
    assert (answer["spec"]["tested"], answer["spec"]["within"]) == (1, 1)


def test_a_break_far_below_any_model_is_a_warning(client):
    (warning,) = review(client, [result(0.1, 7)], spec=SPEC)["early_warnings"]
    assert (warning["side"], warning["conformity"], warning["chance"]) == ("below", "below", 0.99)


def test_the_spec_is_for_one_age(client):
    results = [result(4, 29), result(6, 27, reference="late"), result(7, 90, reference="old")]
    assert review(client, results, spec=SPEC)["spec"] == {
        "age_days": 28, "tested": 2, "within": 1, "below": 0, "above": 1, "share_within": 0.5,
    }  # fmt: skip
    assert review(client, results[2:], spec=SPEC)["spec"]["age_days"] == 90
    later = review(client, results, spec=SPEC, spec_age_days=90)
    assert (later["spec"]["tested"], len(later["early_warnings"])) == (1, 2)
    assert review(client, results)["spec"] is None


def test_rows_outside_the_evidence_or_in_error_count_toward_the_spec_alone(client):
    results = [*steady(10), result(40, slag_kg_m3=100), result(4, water_kg_m3=3300)]
    answer = review(client, results, spec=SPEC)
    outside, wrong = answer["results"][10:]
    assert (outside["domain"], outside["deviation_sd"], outside["in_spec"]) == (
        "outside",
        None,
        "above",
    )
    assert "water_kg_m3" in wrong["error"]
    assert {"outside_evidence", "rows_in_error"} <= set(codes(answer))
    assert (answer["spec"]["tested"], answer["outliers"]) == (12, [])
    assert review(client, results, "?extrapolate=true")["results"][10]["deviation_sd"] > 0


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"results": []}, "at least 1"),
        ({"results": [result(None)]}, "no result to review"),
        ({"results": steady(5, mpa=4500)}, "not kPa"),
        ({"results": steady(2), "spec": {"min_mpa": 5, "max_mpa": 1}}, "below the maximum"),
        ({"results": steady(2), "spec_age_days": 0}, "give days"),
    ],
)
def test_an_unusable_run_is_refused(client, body, message):
    response = client.post(ROUTE, json=body)
    assert response.status_code == 422
    assert message in response.json()["detail"][0]["msg"]


AGES = st.sampled_from([0.25, 7, 8, 28, 90, 36500])
STRENGTHS = st.sampled_from([0, 0.001, 0.5, 3, 3.1, 5, 25, 100_000])
ROWS = st.builds(
    result,
    st.none() | STRENGTHS,
    AGES,
    reference=st.sampled_from([None, "a", "b"]),
    cement_kg_m3=st.sampled_from([160, 160, 170, 10, -1]),
    breaks=st.lists(
        st.fixed_dictionaries({"age_days": AGES, "strength_mpa": STRENGTHS}), max_size=2
    ),
    spec=st.sampled_from([None, SPEC, {"min_mpa": 0}, {"max_mpa": 0}]),
    spec_age_days=st.sampled_from([None, None, 7, 0]),
    cast_date=st.sampled_from([None, "2026-04-01", "2026-03-01"]),
    specimen=st.sampled_from([None, None, "cube"]),
    slump_mm=st.sampled_from([None, 0, 180, 999]),
    permeability_m_s=st.sampled_from([None, 0, 1e-15, 1e-8]),
)


@settings(max_examples=100)
@given(
    results=st.lists(ROWS, min_size=1, max_size=40),
    query=st.sampled_from(["", "?extrapolate=true", "?format=html", "?format=xlsx"]),
    rule=st.sampled_from([{}, {"moving_average_sets": 2, "moving_average_min": 0}]),
)
def test_any_run_gets_a_row_for_each_result_or_a_refusal(client, results, query, rule):
    response = client.post(
        ROUTE + query, json={"results": results, "rules": {"strength_mpa": rule}}
    )
    if response.status_code != 200:
        assert "no result to review" in response.json()["detail"][0]["msg"]
    elif "format" not in query:
        answer = response.json()
        assert len(answer["results"]) == len(results)
        in_error = any(row["error"] for row in answer["results"])
        assert not (in_error and answer["verdict"]["outcome"] == "accepted")


def test_the_command_gives_the_routes_findings(site, groutwall, examples):
    file = examples / "production.csv"
    done = groutwall("review", file, "--models", site.folder, "--set", "spec_min_mpa=2")
    answer = site.client.post(f"{ROUTE}?set=spec_min_mpa=2", content=file.read_bytes()).json()
    assert done.returncode == 0
    rows = list(csv.DictReader(io.StringIO(done.stdout)))
    assert [row["flags"] for row in rows] == [found["flags"] for found in answer["results"]]
    assert rows[16]["flags"] == "outlier"
    for found in answer["drift"] + answer["outliers"] + answer["early_warnings"]:
        assert found["message"] in done.stderr


def test_the_command_names_a_bad_row_and_reviews_the_rest(groutwall, examples, tmp_path):
    lines = (examples / "production.csv").read_text().splitlines()
    lines[3] = lines[3].replace(",28,", ",soon,")
    (tmp_path / "run.csv").write_text("\n".join(lines))
    done = groutwall("review", tmp_path / "run.csv")
    assert done.returncode == 1
    assert "row 4: age_days" in done.stderr
    assert "60 rows (1 in error), 60 batches" in done.stderr
