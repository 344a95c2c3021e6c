import io
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi.routing import APIRoute
from fastapi.testclient import TestClient

from service.api import batch_answers
from service.api.app import create_app
from service.api.examples import STRENGTH
from service.core import limits

BATCH = "/compressive-strength/batch"
KEY = "correct horse"
UNKNOWN_FIELDS = b"{%s}" % b",".join(b'"%d":1' % n for n in range(24))


def test_the_key_closes_every_route_but_the_probes_and_pages(tmp_path):
    entries = []
    client = TestClient(create_app(tmp_path, KEY, entries.append))
    routes = [r for r in client.app.routes if getattr(r, "methods", None)]
    assert sum(isinstance(route, APIRoute) for route in routes) > 10
    opened = set()
    for route in routes:
        for method in route.methods:
            for headers in ({}, {"X-API-Key": "wrong"}, {"Authorization": f"Basic {KEY}"}):
                if client.request(method, route.path, headers=headers).status_code != 401:
                    opened.add(route.path)
            for headers in ({"X-API-Key": KEY}, {"Authorization": f"Bearer {KEY}"}):
                assert client.request(method, route.path, headers=headers).status_code != 401
    assert opened == {"/", "/docs", "/openapi.json", "/health/live", "/health/ready"}
    assert client.get("/static/docs.js").status_code == 200
    assert client.get("/static/%2e%2e/cli.py").status_code == 404
    assert client.get(f"/models?key={KEY}").status_code == 401
    assert KEY not in str(entries)


def test_the_key_comes_from_the_environment(monkeypatch):
    monkeypatch.setenv("GROUTWALL_API_KEY", KEY)
    assert TestClient(create_app()).get("/models").status_code == 401


@pytest.mark.parametrize(
    ("path", "limit"),
    [("/compressive-strength", limits.MAX_REQUEST_BYTES), (BATCH, limits.MAX_FILE_BYTES)],
)
def test_bodies_are_limited_whether_chunked_or_not(client, path, limit):
    assert client.post(path, content=b" " * (limit + 1)).status_code == 413
    assert client.post(path, content=iter([b" " * limit, b" "])).status_code == 413


@pytest.mark.parametrize(
    "body",
    [
        b'{"rows": [' + b"0," * limits.MAX_ROWS + b"0]}",
        b'{"rows": [[' + b"[]," * limits.MAX_JSON_CONTAINERS + b"0]]}",
        b'{"rows": [' + b",".join([UNKNOWN_FIELDS] * limits.MAX_ROWS) + b"]}",
        b'{"rows": [{' + b",".join(b'"%d":1' % n for n in range(40_000)) + b"}]}",
        b'{"columns": {"age_days": [' + b"7," * limits.MAX_ROWS + b"7]}}",
        b"cement,water,age\n" + b"1,2,3\n" * (limits.MAX_ROWS + 1),
        b"cement,water,age" + b",x" * limits.MAX_COLUMNS + b"\n1,2,3",
    ],
    ids=["rows", "containers", "names", "one row", "columns", "csv rows", "csv columns"],
)
def test_too_many_rows_or_columns(client, body):
    assert client.post(BATCH, content=body).status_code == 413


@pytest.mark.parametrize("wrapped", [b"%s", b'{"results": [%s]}'])
def test_one_vast_object_is_refused_before_its_fields_are_listed(client, wrapped):
    vast = b"{%s}" % b",".join(b'"%d":1' % n for n in range(40_000))
    assert client.post("/compressive-strength/review", content=wrapped % vast).status_code == 413


def test_a_workbook_is_limited_by_its_unpacked_size(client):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/workbook.xml", bytes(limits.MAX_UNPACKED_BYTES + 1))
    assert client.post(BATCH, content=file.getvalue()).status_code == 413


def test_heavy_work_is_bounded_and_stalls_nothing_else(tmp_path, monkeypatch):
    release = threading.Event()
    answer = batch_answers.answer_batch
    monkeypatch.setattr(
        batch_answers, "answer_batch", lambda *a, **k: release.wait(60) and answer(*a, **k)
    )
    jobs = limits.MAX_HEAVY_JOBS + 1
    with TestClient(create_app(tmp_path)) as client, ThreadPoolExecutor(jobs) as callers:
        done = threading.Semaphore(0)
        calls = [callers.submit(client.post, BATCH, json={"rows": []}) for _ in range(jobs)]
        for call in calls:
            call.add_done_callback(lambda _: done.release())
        assert done.acquire(timeout=60)
        assert client.get("/health/ready").status_code == 200
        assert client.post("/compressive-strength", json=STRENGTH).status_code == 200
        release.set()
        *admitted, refused = sorted((call.result() for call in calls), key=lambda r: r.status_code)
        assert {response.status_code for response in admitted} == {200}
        assert (refused.status_code, refused.headers["retry-after"]) == (503, "2")
        assert client.post(BATCH, json={"rows": []}).status_code == 200


def test_request_ids_are_kept_only_if_plain(client):
    assert client.get("/models", headers={"X-Request-ID": "qc-7"}).headers["x-request-id"] == "qc-7"
    assert " " not in client.get("/models", headers={"X-Request-ID": "a b"}).headers["x-request-id"]


def test_an_unexpected_failure_is_logged_and_not_shown(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(batch_answers, "answer_batch", lambda *_, **__: 1 / 0)
    response = TestClient(create_app(tmp_path)).post(BATCH, json={"rows": []})
    assert response.status_code == 500
    assert "division" not in response.text
    assert response.headers["x-request-id"] in caplog.text
