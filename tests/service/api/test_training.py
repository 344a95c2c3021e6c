import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx2
import psutil
import pytest
from fastapi.testclient import TestClient

from service.api import jobs
from service.api.app import create_app
from service.api.examples import GROUTABILITY
from service.core import limits
from service.tasks import open_store

EXAMPLES = Path(__file__).resolve().parents[3] / "examples"
TRIALS = (EXAMPLES / "injection_trials.csv").read_bytes()
MIXES = (EXAMPLES / "trial_mixes.csv").read_bytes()


def until(condition):
    deadline = time.monotonic() + 300
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


def ended(client, job):
    until(lambda: client.get(job["url"]).json()["status"] != "running")
    return client.get(job["url"]).json()


def training_process(server):
    """The id of the one child of a single worker."""
    threads = Path(f"/proc/{server.process.pid}/task")
    if not threads.exists():
        pytest.skip("needs Linux's /proc")
    (child,) = (pid for t in threads.iterdir() for pid in (t / "children").read_text().split())
    return int(child)


def is_gone(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


def test_train_compare_activate_and_roll_back(tmp_path):
    client = TestClient(create_app(tmp_path))
    starter = client.get("/models").json()["active"]["groutability"]
    response = client.post("/models/train/groutability", content=TRIALS)
    assert (response.status_code, response.json()["status"]) == (202, "running")
    job = ended(client, response.json())
    assert (job["status"], job["error"]) == ("done", None)
    assert job["summary"] and job["progress"]
    assert not list(tmp_path.glob("jobs/*/upload"))

    listing = client.get("/models").json()
    assert listing["active"]["groutability"] == starter
    (new,) = (model for model in listing["models"] if model["id"] == job["model_id"])
    assert new["metrics"] == client.get(new["url"]).json()["metrics"] != {}
    report = client.get(f"{new['url']}/report")
    assert new["id"] in report.text
    assert report.headers["content-security-policy"].startswith("sandbox; default-src 'none'")
    rows = client.get(f"{new['url']}/rows")
    assert rows.content == open_store(tmp_path).load(new["id"]).training_rows()

    for chosen in (new["id"], starter):
        assert client.post(f"/models/{chosen}/activate").json()["active"]
        assert client.post("/groutability", json=GROUTABILITY).json()["model"]["id"] == chosen
    history = client.get("/models").json()["activations"]
    assert [entry["model"] for entry in history] == [new["id"], starter]

    (tmp_path / new["id"] / "rows.csv").write_text("tampered")
    assert client.post(f"{new['url']}/activate").status_code == 409
    assert client.get("/models").json()["active"]["groutability"] == starter


def test_a_bad_file_fails_with_its_cause(tmp_path):
    client = TestClient(create_app(tmp_path))
    job = ended(client, client.post("/models/train/strength", content=TRIALS).json())
    assert (job["status"], job["model_id"]) == ("failed", None)
    assert "age_days" in job["error"]


def test_the_check_of_a_sheet_of_trials_finds_an_outcome_that_training_would_refuse(client):
    partial = TRIALS.replace(b",no,", b",partial,", 1)
    found = client.post("/tables/groutability/inspect?purpose=train", content=partial).json()
    faults = [(fault["row"], fault["heading"], fault["code"]) for fault in found["errors"]]
    assert faults == [(2, "groutable", "enum")]


def test_another_worker_sees_the_job_starts_no_second_and_cancels_it(tmp_path):
    first, second = (TestClient(create_app(tmp_path)) for _ in range(2))
    job = first.post("/models/train/strength", content=MIXES).json()
    assert [found["id"] for found in second.get("/models/jobs").json()["jobs"]] == [job["id"]]
    assert second.post("/models/train/groutability", content=TRIALS).status_code == 409
    cancelled = second.delete(job["url"]).json()
    assert (cancelled["status"], cancelled["error"]) == ("failed", "training was cancelled")
    again = second.post("/models/train/strength", content=MIXES)
    assert again.status_code == 202
    assert first.delete(again.json()["url"]).json()["status"] == "failed"


@pytest.mark.parametrize("victim", ["job", "service"])
def test_a_kill_leaves_a_failed_job_and_a_whole_store(serve, tmp_path, groutwall, victim):
    server = serve("--models", tmp_path)
    job = httpx2.post(f"{server.url}/models/train/strength", content=MIXES, trust_env=False).json()
    child = training_process(server)
    assert os.getpriority(os.PRIO_PROCESS, child) >= 10
    os.kill(child if victim == "job" else server.process.pid, signal.SIGKILL)
    until(lambda: is_gone(child))
    job = ended(TestClient(create_app(tmp_path)), job)
    assert job["status"] == "failed"
    assert "stopped" in job["error"]
    assert groutwall("models", "verify", "--models", tmp_path).returncode == 0


def test_an_install_without_training_says_how_to_get_it(client, monkeypatch):
    assert client.get("/models").json()["training"] == {
        "available": True, "reason": None, "admin_key_needed": False,
    }  # fmt: skip
    monkeypatch.setattr(jobs, "find_spec", lambda name: None)
    response = client.post("/models/train/strength", content=MIXES)
    assert response.status_code == 501
    assert 'pip install ".[train]"' in response.json()["detail"]
    assert client.get("/models").json()["training"]["reason"] == response.json()["detail"]


def test_what_is_not_there(client):
    starter = client.get("/models").json()["active"]["strength"]
    for path in (f"{starter}/report", f"{starter}/rows", "jobs/1", "jobs/%2e%2e", "%2e%2e/report"):
        assert client.get(f"/models/{path}").status_code == 404
    assert client.post("/models/train/colour", content=MIXES).status_code == 404
    assert client.post("/models/strength-000000000000/activate").status_code == 404


def test_variables_are_declared_as_a_card_declares_its_inputs(client):
    variables = client.get("/variables").json()
    card = client.get(f"/models/{client.get('/models').json()['active']['strength']}").json()
    cement = next(v for v in variables["strength"] if v["name"] == "cement_kg_m3")
    assert (cement["unit"], cement["role"], cement["required"]) == ("kg/m3", "ingredient", True)
    assert cement.keys() >= card["inputs"][0].keys()
    assert "soil_d15_mm" in {variable["name"] for variable in variables["groutability"]}


def test_a_job_gives_its_file_its_judgement_and_any_clash(tmp_path):
    client = TestClient(create_app(tmp_path))

    def run(content, **query):
        started = client.post("/models/train/groutability", content=content, params=query)
        return ended(client, started.json())

    few = b"\n".join(TRIALS.splitlines()[:9])
    first = run(few, name="week 1.csv")
    listed = client.post(f"/models/{first['model_id']}/activate").json()
    assert first["name"] == listed["file_name"] == "week 1.csv"
    assert first["judgement"]["cautions"] == listed["cautions"]
    assert [found["code"] for found in listed["cautions"]] == ["simulated_data", "few_trials"]
    standing = {"code": "simulated", "doubts": listed["cautions"][1:]}
    assert listed["standing"] == client.get(listed["url"]).json()["standing"] == standing

    corrected = few.replace(b",no,", b",yes,", 1)
    stopped = run(corrected, add=True)
    assert (stopped["status"], stopped["error_code"]) == ("failed", "clash")
    assert stopped["clashes"] == [
        {
            "test": {"reference": "column 1"},
            "stored": [{"place": "stored row 2", "values": {"groutable": "no"}}],
            "file": [{"place": "row 2", "values": {"groutable": "yes"}}],
        }
    ]
    replaced = run(corrected, add=True, replace=True)
    assert replaced["judgement"]["against"] == replaced["started_under"] == first["model_id"]
    assert len(client.get(f"/models/{replaced['model_id']}/rows").text.splitlines()) == 9
    assert client.get("/models/jobs").json()["jobs"][:2] == [replaced, stopped]
    assert client.get("/models/jobs/newest").json() == replaced
    assert client.get("/models/newest-groutability").json()["id"] == replaced["model_id"]
    assert client.post("/models/train/groutability?replace=true", content=few).status_code == 422


def test_the_examples_in_the_docs_run_and_leave_the_sites_model_active(tmp_path):
    store = shutil.copytree(EXAMPLES.parent / "tests" / "fixtures" / "format-2", tmp_path / "store")
    client = TestClient(create_app(store))
    before, paths = client.get("/models").json(), client.get("/openapi.json").json()["paths"]

    def called(path):
        operation = paths[path]["post"]
        (parameter,) = (found for found in operation["parameters"] if found["required"])
        (example,) = parameter["examples"].values()
        body = operation.get("requestBody", {}).get("content", {}).get("text/csv", {})
        url = path.format(**{parameter["name"]: example["value"]})
        return client.post(url, content=body.get("example"))

    assert ended(client, called("/models/train/{task}").json())["status"] == "done"
    assert called("/models/{id}/activate").json()["id"] == before["active"]["strength"]
    after = client.get("/models").json()
    assert (after["active"], after["activations"]) == (before["active"], before["activations"])


@pytest.mark.parametrize(
    ("limit", "value", "code"),
    [("MAX_TRAINING_SECONDS", 0.5, "time_limit"), ("MAX_TRAINING_BYTES", 80 << 20, "memory_limit")],
)
def test_a_job_past_a_limit_fails_with_that_cause(tmp_path, monkeypatch, limit, value, code):
    monkeypatch.setattr(limits, limit, value)
    client = TestClient(create_app(tmp_path))
    job = ended(client, client.post("/models/train/strength", content=MIXES).json())
    assert (job["status"], job["error_code"]) == ("failed", code)
    assert not list(tmp_path.glob("strength-*"))


FILLS_UP = "lambda *_, **__: open('/dev/full', 'wb', buffering=0).write(b'x')"


@pytest.mark.parametrize(
    ("failing", "code"),
    [
        (f"JobFolder.record = {FILLS_UP}", "disk_full"),  # so it cannot even write its error
        (f"durable.write = {FILLS_UP}", "disk_full"),
        ("durable.write = lambda *_: bytearray(1 << 60)", "memory_limit"),
    ],
)
def test_a_job_that_runs_out_of_room_says_so(tmp_path, monkeypatch, failing, code):
    if not Path("/dev/full").exists():
        pytest.skip("needs Linux's /dev/full")
    script = (
        "import runpy; from service.api.job_folder import JobFolder, durable; "
        f"{failing}; runpy.run_module('training.background', run_name='__main__')"
    )

    def spawn(job, store):
        job.log.touch()
        command = [sys.executable, "-c", script, store, job.path]
        return subprocess.Popen(command, cwd=EXAMPLES.parent)

    monkeypatch.setattr(jobs, "_spawn", spawn)
    client, few = TestClient(create_app(tmp_path)), b"\n".join(TRIALS.splitlines()[:4])
    job = ended(client, client.post("/models/train/groutability", content=few).json())
    assert (job["status"], job["error_code"]) == ("failed", code)
    assert client.get("/models").json()["faults"] == []


def test_a_service_that_is_killed_outright_leaves_nothing_and_restarts_on_its_port(serve, tmp_path):
    server = serve("--models", tmp_path, "--workers", 2)
    job = httpx2.post(f"{server.url}/models/train/strength", content=MIXES, trust_env=False).json()
    started = psutil.Process(server.process.pid).children(recursive=True)
    assert len(started) >= 3  # two workers and the job
    server.process.kill()
    try:
        until(lambda: all(is_gone(process.pid) for process in started))
    finally:
        for process in started:
            with suppress(psutil.NoSuchProcess):
                process.kill()
    again = serve("--models", tmp_path, port=httpx2.URL(server.url).port)
    after = httpx2.get(f"{again.url}{job['url']}", trust_env=False).json()
    assert (after["status"], after["error_code"]) == ("failed", "stopped")
