"""Batches and locations, their statuses and forecasts, and a named specification. All made up."""

import json

import pytest

MINIMUM = {"min_mpa": 2}


def truck(number, *results, day=2, age=28, **more):
    names = {"reference": f"T{number}", "location": f"P{number}", "cast_date": f"2026-03-{day:02}"}
    return [names | {"age_days": age, "strength_mpa": mpa} | more for mpa in results]


def statuses(answer, of="by_batch"):
    return [one["status"] for one in answer[of]]


def codes(answer):
    return [reason["code"] for reason in answer["verdict"]["details"]]


def test_each_batch_has_one_status_by_its_measurements(ask):
    results = [
        *truck(1, 2.4),
        *truck(2, 1.8),
        *truck(3, 1.5, age=7),
        *truck(4, None, age=None, slump_mm=190),
        *truck(5, 2.4, void=True),
        *truck(6, 0.4, age=7, day=20),
    ]
    answer = ask(results, spec=MINIMUM, as_of="2026-04-02")
    expected = ["passed", "failed", "overdue", "unsampled", "open", "pending"]
    assert statuses(answer) == statuses(answer, "by_location") == expected
    assert [one["forecast"] is not None for one in answer["by_batch"]] == [0, 0, 1, 0, 0, 1]
    assert answer["by_batch"][-1]["forecast"]["chance_within"] < 0.1
    assert statuses(ask(results, spec=MINIMUM, as_of="2026-04-01"))[2] == "pending"  # day 30
    assert ask(results, spec=MINIMUM)["as_of"] == "2026-03-30"


@pytest.mark.parametrize(
    ("added", "rule", "reasons"),
    [
        (truck(2, 3, specimen="core", age=60), {}, ["location_unsampled"]),
        (truck(2, 3, specimen="Cored"), {}, ["location_unsampled"]),
        (truck(1, 9, specimen="core", age=60), {}, []),  # the maximum is not for cores
        (truck(1, 3, specimen="core", age=14), {}, ["core_too_young"]),
        (truck(1, 1.9, specimen="core", age=60), {"required_share_pct": 10}, ["core"]),
        (truck(2, 1.8) + truck(2, 3, specimen="core", age=60), {}, ["set_mean"]),
        (truck(2, 1.8) + truck(2, 3, age=90), {}, ["set_mean"]),
        (truck(1, 1.9, 2.3, age=90), {}, ["later_result"]),
        (truck(1, 1.9, 2.3, age=90), {"specimen_min": 1.8}, []),
        (truck(2, ">2.5"), {}, ["bound_undecided"]),
        (truck(2, ">5"), {}, ["set_mean"]),
        (truck(2, "<2"), {}, ["set_mean"]),
        (truck(2, 2.1, correction=0.9), {}, ["set_mean"]),
        (truck(2, 1.0, void="perhaps"), {}, ["location_unsampled", "row_in_error"]),
        ([], {"sets_per_location": 2}, ["location_unsampled"]),
        (truck(2, None, age=None, slump_mm=190), {"sets_per_location": 0}, []),
        ([], {"min_specimens": 2}, ["short_set"]),
        (truck(1, 0.3, void="VOID"), {"min_specimens": 2}, []),
        (truck(2, 2.4, age=29), {"age_tolerance_days": 0}, ["late_test"]),
    ],
)
def test_each_clause_gives_its_code(ask, added, rule, reasons):
    spec = MINIMUM | {"max_mpa": 5, "rules": {"strength_mpa": rule}}
    assert codes(ask(truck(1, 2.4) + added, spec=spec)) == reasons


def test_a_result_dated_after_the_day_of_the_review_is_awaited_and_named(ask):
    results = truck(1, 2.4) + truck(2, 1.5, day=9, age=7) + truck(2, 2.5, day=9)
    answer = ask(results, spec=MINIMUM, as_of="2026-04-05")
    assert statuses(answer) == ["passed", "pending"]
    assert codes(answer) == ["not_yet_due", "after_review"]
    assert answer["by_batch"][1]["forecast"]
    assert codes(ask(results, spec=MINIMUM, as_of="2026-04-06")) == []
    later = truck(1, 2.4) + truck(1, 1.5, age=90)
    assert codes(ask(later, spec=MINIMUM, as_of="2026-04-05")) == ["after_review"]


def test_a_void_cube_does_not_void_the_slump_on_its_row(ask):
    cubes = truck(1, 1.1, void=True, specimen_id="C1") + truck(1, 2.4, specimen_id="C2")
    spec = MINIMUM | {"limits": {"slump_mm": {"max": 220}}}
    answer = ask([cube | {"slump_mm": 240} for cube in cubes], spec=spec)
    assert [one["property"] for one in answer["void"]] == ["strength_mpa"]
    (slump,) = answer["acceptance"][1]["set_results"]
    assert (slump["in_spec"], slump["specimen_id"]) == ("above", None)


def test_a_batch_is_what_its_rows_state(ask):
    results = truck(1, 2.4) + truck(1, 2.5, reference="t\N{NO-BREAK SPACE}1", specimen_id="2")
    results += [{"reference": "T1", "strength_mpa": 2.6}]
    assert ask(results)["batches"] == 1
    assert ask(truck(1, 2.4) + truck(1, 2.5, day=3) + truck(1, 2.5, mix_id="B"))["batches"] > 1
    names = [one["reference"] for one in ask(truck(10, 2) + truck(9, 2))["by_batch"]]
    assert names == ["T9", "T10"]


def test_unnamed_lines_are_judged_alone_and_only_show_that_a_test_was_made(ask):
    def line(age, mpa, cast_date="2026-03-02"):
        return {"age_days": age, "strength_mpa": mpa, "cast_date": cast_date}

    by_sets = {"spec": MINIMUM, "rules": {"strength_mpa": {"limits_apply_to": "sets"}}}
    assert codes(ask([line(28, 2.6), line(28, 1.8)], **by_sets)) == ["set_mean"]
    assert codes(ask([line(7, 1.4), line(28, 2.6)], **by_sets)) == []
    assert statuses(ask([line(7, 1.4), line(28, 1.8)], **by_sets)) == ["failed", "failed"]
    assert codes(ask([line(7, 1.4, "2026-03-03"), line(28, 2.6)], **by_sets)) == ["not_yet_due"]
    assert codes(ask([line(7, 1.4, None), line(28, 2.6, None)], **by_sets)) == ["not_yet_due"]


def test_one_mix_may_have_limits_of_its_own(ask):
    results = truck(1, 2.4, mix_id="A") + truck(2, 2.4, mix_id="B")
    answer = ask(results, spec=MINIMUM | {"mixes": {"b": {"min_mpa": 3}}})
    assert statuses(answer) == ["passed", "failed"]
    assert codes(ask(truck(1, 2.4), spec=MINIMUM | {"mixes": {"b": {"min_mpa": 3}}})) == [
        "mix_not_stated"
    ]


@pytest.mark.parametrize(
    ("own", "reasons"),
    [
        ({"spec": {"min_mpa": 2.2}}, []),
        ({"spec": {"min_mpa": 2.5}}, ["set_mean"]),
        ({"spec": {"min_mpa": 1.5}}, ["laxer_limits"]),
        ({"spec_age_days": 56, "age_days": 56}, ["laxer_limits"]),
    ],
)
def test_a_rows_own_limits_hold_but_may_not_be_laxer_than_a_named_ones(ask, own, reasons):
    results = [truck(1, 2.4)[0] | own]
    assert codes(ask(results, spec=MINIMUM | {"name": "wall", "age_days": 28})) == reasons
    assert "laxer_limits" not in codes(ask(results, spec=MINIMUM))


def test_a_file_takes_a_whole_specification_and_the_answer_names_it(client):
    def review(**query):
        spec = json.dumps(MINIMUM | {"name": "wall", "heading": {"project": "Dam"}})
        content = "Batch,Age,UCS (MPa)\nA,28,1.8\nB,28,2.4"
        route = "/compressive-strength/review"
        return client.post(route, params={"spec": spec} | query, content=content).json()

    plain, relaxed = review(), review(rule="required_share_pct=50", report_number="7")
    assert (codes(plain), codes(relaxed)) == (["set_mean"], [])
    assert relaxed["specification"] == plain["specification"] | {
        "amended": ["required_share_pct=50"],
        "heading": {"project": "Dam", "report_number": "7"},
    }
    assert codes(review(set="spec_min_mpa=1.5")) == ["laxer_limits"]
    (fault,) = review(rule="required_share_pct=0.9")["detail"]
    assert fault["loc"] == ["query", "rules", "strength_mpa", "required_share_pct"]


def test_a_limit_fifty_times_the_results_is_questioned(ask):
    notes = ask(truck(1, 3), spec={"max_mpa": 200})["notes"]
    assert "limit_unlike_results" in [note["code"] for note in notes]


def test_the_forecast_learns_the_registers_own_growth_and_checks_itself(ask):
    """Every batch of this plant gains 2.2 times, which is far more than the usual ageing law."""
    early = [1 + 0.03 * (number * 7 % 11) for number in range(60)]
    results = [
        {"reference": f"T{number}", "age_days": age, "strength_mpa": round(mpa * factor, 2)}
        for number, mpa in enumerate(early)
        for age, factor in ((7, 1), (28, 2.2))
    ]
    results += [
        {"reference": n, "age_days": 7, "strength_mpa": m} for n, m in (("ok", 1.2), ("weak", 0.8))
    ]
    answer = ask(results, weights={}, spec=MINIMUM)
    sound, weak = (one["forecast"] for one in answer["by_batch"][-2:])
    assert sound["predicted_mpa"] == pytest.approx(2.64, rel=0.03)
    assert weak["chance_within"] < 0.5 < 0.9 < sound["chance_within"]
    assert [(w["reference"], w["side"]) for w in answer["early_warnings"]] == [("weak", "below")]
    check = answer["forecasts"]
    assert (check["awaiting"], check["forecast"], check["checked"]) == (2, 2, 60)
    measured = [(one["strength_mpa"], one["checked_forecast"]) for one in answer["by_batch"][:60]]
    errors = [abs(forecast["predicted_mpa"] / mpa - 1) for mpa, forecast in measured]
    assert check["mean_error_pct"] == pytest.approx(100 * sum(errors) / 60, abs=0.1)


def test_none_found_is_said_only_of_batches_that_were_forecast(groutwall, tmp_path):
    (file := tmp_path / "run.csv").write_text("Batch,Mix,Age,UCS (MPa)\nA,M1,28,2.4\nB,M2,28,")
    said = groutwall("review", file, "--set", "spec_min_mpa=2").stderr
    assert "Early warnings: 1 batch could not be forecast." in said
