import subprocess
import sys

import pytest


def examples_of(media):
    yield from media.get("schema", {}).get("examples", [])
    yield from (example["value"] for example in media.get("examples", {}).values())
    yield from [media["example"]] if "example" in media else []


def test_every_route_has_an_example_that_works(client):
    """But those for training, which test_training.py follows to the end of their jobs."""
    for path, operations in client.get("/openapi.json").json()["paths"].items():
        for method, operation in operations.items():
            if "training" in operation["tags"] or path.endswith(("/report", "/rows")):
                continue
            given = {
                parameter["name"]: next(examples_of(parameter))
                for parameter in operation.get("parameters", [])
                if parameter["required"]
            }
            content = operation.get("requestBody", {}).get("content", {})
            calls = [
                {"json" if kind == "application/json" else "content": example}
                for kind, media in content.items()
                for example in examples_of(media)
            ]
            assert calls or not content, path
            for call in calls or [{}]:
                response = client.request(method, path.format(**given), **call)
                assert response.status_code == 200, (path, response.text)


@pytest.mark.parametrize("path", ["/compressive-strength/batch", "/groutability/batch"])
def test_docs_offer_a_batchs_json_example_first(client, path):
    content = client.get("/openapi.json").json()["paths"][path]["post"]["requestBody"]["content"]
    kind, media = next(iter(content.items()))
    assert kind == "application/json"
    for example in examples_of(media):
        assert client.post(path, json=example).json()["rows_in_error"] == 0


def test_operations_have_short_and_distinct_ids(client):
    paths = client.get("/openapi.json").json()["paths"]
    ids = [operation["operationId"] for found in paths.values() for operation in found.values()]
    assert len(set(ids)) == len(ids)
    assert max(map(len, ids)) <= 30


@pytest.mark.parametrize("page", ["/", "/docs", "/static/index.html"])
def test_pages_may_load_nothing_from_outside(client, page):
    response = client.get(page)
    assert "default-src 'self'" in response.headers["content-security-policy"]
    assert response.headers["cache-control"] == "no-cache"
    assert "https://" not in response.text


def test_schemathesis_finds_no_failure_and_no_broken_reply(serve, tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance"
    command = [
        sys.executable, "-m", "schemathesis.cli", "run", f"{serve().url}/openapi.json",
        f"--checks={checks},response_schema_conformance", "--phases=examples,fuzzing",
        "--seed=1", "--max-examples=25", "--generation-database=none",
        "--suppress-health-check=all", "--exclude-operation-id=train",
    ]  # fmt: skip
    run = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert run.returncode == 0, run.stdout + run.stderr
    assert "generated" in run.stdout
