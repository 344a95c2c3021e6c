import csv
import io
import json
import tempfile

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from service.api import batch_json, spool
from service.api.examples import GROUTABILITY, MIX, STRENGTH
from service.core import limits
from service.tasks import TASKS

BATCH = "/compressive-strength/batch"
FIELDS = ("predicted_mpa", "lower_mpa", "upper_mpa", "domain")


def as_columns(rows):
    return {"columns": {name: [row[name] for row in rows] for name in rows[0]}}


def as_csv(rows):
    lines = (",".join(str(row[name]) for name in rows[0]) for row in rows)
    return "\n".join([",".join(rows[0]), *lines])


def table_of(response):
    assert response.headers["content-type"].startswith("text/csv"), response.text
    return list(csv.DictReader(io.StringIO(response.text)))


def singly(client, path, rows):
    answers = [client.post(path, json=row).json() for row in rows]
    return [{name: value for name, value in a.items() if name != "model"} for a in answers]


mixes = st.fixed_dictionaries(
    {name: st.floats(0.85 * kg, 1.15 * kg) for name, kg in MIX.items()}
    | {"age_days": st.floats(1, 500)}
)


@settings(max_examples=15)
@given(st.lists(mixes, min_size=1, max_size=9))
def test_every_form_gives_the_single_answers(client, rows):
    expected = singly(client, "/compressive-strength", rows)
    assert client.post(BATCH, json={"rows": rows}).json()["results"] == expected
    columns = client.post(BATCH, json=as_columns(rows)).json()["columns"]
    table = table_of(client.post(BATCH, content=as_csv(rows)))
    for name in FIELDS:
        assert columns[name] == [answer[name] for answer in expected]
        assert [row[name] for row in table] == [str(answer[name] or "") for answer in expected]


def test_a_break_and_a_spec_mean_the_same_in_every_form(client):
    (expected,) = singly(client, "/compressive-strength", [STRENGTH])
    flat = MIX | {"age_days": 28, "break_age_days": 7, "break_strength_mpa": 2.1}
    flat |= {"spec_min_mpa": 1, "spec_max_mpa": 5}
    for row in (flat, STRENGTH):
        columns = client.post(BATCH, json=as_columns([row])).json()["columns"]
        assert all(columns[name] == [expected[name]] for name in (*FIELDS, "conformity"))
    (row,) = table_of(client.post(BATCH, content=as_csv([flat])))
    assert float(row["predicted_mpa"]) == expected["predicted_mpa"]


def test_groutability_rows_give_the_single_answers(client):
    rows = [
        GROUTABILITY | {"soil_d10_mm": d15 / 2, "soil_d15_mm": d15} for d15 in (0.05, 0.2, 0.55)
    ]
    answer = client.post("/groutability/batch", json={"rows": rows}).json()
    assert answer["results"] == singly(client, "/groutability", rows)
    assert answer["model"]["basis"] == "starter"


@pytest.mark.parametrize("bad", [float("nan"), 10**400, True, "x", None, -5, [1]])
def test_a_bad_row_spoils_no_other(client, bad):
    good = MIX | {"age_days": 28, "reference": "a"}
    rows = [good, good | {"cement_kg_m3": bad, "reference": "b"}, good]
    first, second, third = client.post(BATCH, content=json.dumps({"rows": rows})).json()["results"]
    assert first == third == singly(client, "/compressive-strength", [good])[0]
    assert second["error"].startswith("cement_kg_m3: ")
    assert (len(second["detail"]), second["reference"]) == (1, "b")
    columns = client.post(BATCH, content=json.dumps(as_columns(rows))).json()["columns"]
    assert columns["predicted_mpa"] == [first["predicted_mpa"], None, first["predicted_mpa"]]
    assert [bool(error) for error in columns["error"]] == [False, True, False]


@pytest.mark.parametrize("path", [BATCH, "/groutability/batch"])
def test_no_rows_and_only_bad_rows(client, path):
    assert client.post(path, json={"rows": []}).json()["results"] == []
    assert all(r["error"] for r in client.post(path, json={"rows": [{}, 3]}).json()["results"])
    assert client.post(path, json={"columns": {"reference": []}}).json()["columns"]["error"] == []


@pytest.mark.parametrize(
    "body",
    [
        {},
        [],
        {"rows": {}},
        {"rows": [], "columns": {}},
        {"columns": {}},
        {"columns": {"age_days": 7}},
        {"columns": {"bentonit_kg_m3": [40]}},
        {"columns": {"age_days": [7], "cement_kg_m3": [1, 2]}},
    ],
)
def test_an_unusable_batch(client, body):
    assert client.post(BATCH, json=body).status_code == 422


def test_a_file_can_be_answered_as_a_workbook(client):
    body = as_csv([MIX | {"age_days": 28, "Panel name é": "=1+1"}])
    response = client.post(f"{BATCH}?format=xlsx", content=body)
    header, row = openpyxl.load_workbook(io.BytesIO(response.content)).active.iter_rows()
    cells = {name.value: cell for name, cell in zip(header, row, strict=True)}
    assert (cells["Panel name é"].value, cells["Panel name é"].data_type) == ("=1+1", "s")
    assert cells["cement_kg_m3"].value == 160
    assert cells["model_id"].value == response.headers["x-model-id"]
    assert response.headers["x-unused-columns"] == "Panel%20name%20%C3%A9"


def test_the_coarsest_cement_that_goes_in(client):
    soil = {"passing_0_6mm_pct": 16, "relative_density_pct": 40}
    soil |= {"water_cement_ratio": 1, "pressure_kpa": 300}
    rows = [soil | {"soil_d15_mm": 0.05}, soil | {"soil_d15_mm": 0.5, "soil_d10_mm": 0.4}]
    rows.append(soil | {"soil_d15_mm": 3, "soil_d10_mm": 2.4, "passing_0_6mm_pct": 3})
    query = "cement=OPC=45/50/60&cement=ultrafine=8&cement=microfine=12"
    results = client.post(f"/groutability/batch?{query}", json={"rows": rows}).json()["results"]
    assert [r["coarsest_cement"] for r in results] == [None, "microfine", "OPC"]
    assert [r["verdict"] for r in results] == ["not_groutable", "groutable", "groutable"]
    assert results[1]["cements"]["OPC"] != "groutable"
    alone = client.post("/groutability", json=rows[1] | {"grout_d85_um": 12}).json()
    assert results[1]["score"] == alone["score"]


@pytest.mark.parametrize("query", ["cement=OPC", "cement=a=0.04", "cement=a=9&cement=a=12"])
def test_a_bad_cement(client, query):
    assert client.post(f"/groutability/batch?{query}", json={"rows": []}).status_code == 422


@pytest.mark.parametrize("form", ["rows", "columns"])
def test_chunks_leave_no_trace_in_the_answer(client, monkeypatch, form):
    rows = [MIX | {"age_days": age, "spec": None} for age in (7, -1, 28, 9000, 90, "x", 56)]
    rows[4]["spec"] = {"limits": {"slump_mm": {"min": 160}}}
    body = {"rows": rows} if form == "rows" else as_columns(rows)
    whole = client.post(BATCH, json=body).json()
    monkeypatch.setattr(batch_json, "CHUNK_ROWS", 2)
    chunked = client.post(BATCH, json=body).json()
    assert whole["rows_in_error"] == 2
    for answer in (whole, chunked) if form == "columns" else ():
        del answer["columns"]["domain_slump_mm"]  # of the rows that did not ask about it
    assert chunked == whole


def test_samples_to_try_first_are_chosen_from_the_whole_batch(client, monkeypatch):
    grout = {"grout_d85_um": 12, "water_cement_ratio": 1, "pressure_kpa": 150}
    curves = [
        [{"size_mm": d15, "passing_pct": 15}, {"size_mm": 2, "passing_pct": 100}]
        for d15 in (0.16, 0.18, -1, 0.2, 0.22, 0.24, 0.26)
    ]
    body = as_columns([grout | {"sieve_curve": curve, "reference": "BH1"} for curve in curves])
    whole = client.post("/groutability/batch", json=body).json()
    assert 1 in whole["columns"]["trial_priority"]
    monkeypatch.setattr(batch_json, "CHUNK_ROWS", 2)
    assert client.post("/groutability/batch", json=body).json() == whole


def test_a_large_answer_is_the_same_from_a_temporary_file(client, monkeypatch):
    body = {"rows": [STRENGTH] * 20}
    expected = client.post(BATCH, json=body).content
    monkeypatch.setattr(spool, "_IN_MEMORY_BYTES", 100)
    monkeypatch.setattr(spool, "_PIECE_BYTES", 1000)
    assert client.post(BATCH, json=body).content == expected
    monkeypatch.setattr(tempfile, "tempdir", "no such folder")
    assert client.post(BATCH, json=body).status_code == 503


def test_the_first_errors_are_described_and_the_rest_counted(client):
    bad = limits.MAX_ERRORS_DESCRIBED + 10
    rows = [{"colour": 1}] * bad + [MIX | {"age_days": 28}]
    answer = client.post(BATCH, json={"rows": rows}).json()
    *failed, good = answer["results"]
    assert answer["rows_in_error"] == len(failed) == bad
    assert all(row["error"] for row in failed)
    assert sum(bool(row["detail"]) for row in failed) == limits.MAX_ERRORS_DESCRIBED
    assert good["predicted_mpa"]


own_values = st.fixed_dictionaries(
    {
        "zeolite_kg_m3": st.sampled_from([None, 0, 12, -1, "a lot"]),
        "plant": st.sampled_from([None, "A", " B ", 2, [1]]),
    }
)


@given(st.lists(st.tuples(st.sampled_from([None, "cube", 42]), own_values), min_size=1, max_size=4))
def test_factors_and_own_variables_in_columns_are_read_as_in_rows(cases):
    rows = [MIX | {"age_days": 28, "specimen": level, "other": own} for level, own in cases]
    objects = as_columns(rows)
    arrays = {
        "columns": objects["columns"] | {"other": as_columns([own for _, own in cases])["columns"]}
    }

    def read(body):
        ((read, _),) = batch_json.parse(TASKS["strength"], json.dumps(body).encode())[1]
        return [
            row in read.problems
            or (
                {name: read[name][row] for name in read.layout.names if abs(read[name][row]) > 0},
                {name: texts[row] for name, texts in read.levels.items() if texts[row]},
            )
            for row in range(len(read))
        ]

    expected = read({"rows": rows})
    assert read(objects) == read(arrays) == expected
