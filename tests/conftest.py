import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import httpx2
import pytest
from fastapi.testclient import TestClient
from hypothesis import settings

from service.api.app import create_app
from service.cli import main

ROOT = Path(__file__).resolve().parents[1]

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")


def unavailable(reason):
    """Skip for want of something outside the project, except in CI, which must have it."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


@pytest.fixture(scope="session", name="unavailable")
def unavailable_as_a_fixture():
    return unavailable


@pytest.fixture(scope="session")
def program():
    return lambda name: shutil.which(name) or unavailable(f"needs {name} on the path")


@pytest.fixture(scope="session")
def reference_data():
    """The folder of outside measurements, which the project does not ship."""
    folder = Path(os.environ.get("GROUTWALL_REFERENCE_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        unavailable("no reference data: set GROUTWALL_REFERENCE_DATA")
    return folder


@pytest.fixture(autouse=True)
def own_settings(monkeypatch, tmp_path):
    """No test sees the developer's own models or key."""
    (tmp_path / "default-models").mkdir()
    monkeypatch.setenv("GROUTWALL_MODELS", str(tmp_path / "default-models"))
    for name in ("GROUTWALL_API_KEY", "GROUTWALL_ADMIN_KEY", "GROUTWALL_ORIGINS"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def client(tmp_path_factory):
    """The service with the starter models."""
    return TestClient(create_app(tmp_path_factory.mktemp("empty")))


@pytest.fixture
def groutwall(capsysbinary):
    """Run the command in this process."""

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        out, err = capsysbinary.readouterr()
        return subprocess.CompletedProcess(arguments, status, out.decode(), err.decode())

    return run


@dataclass
class Server:
    url: str
    process: subprocess.Popen
    log: Path


@pytest.fixture
def serve(tmp_path):
    """Start real `groutwall serve` processes on loopback, and end them after the test."""
    servers = []

    def start(*arguments, env=None, port=0):
        with socket.create_server(("127.0.0.1", port)) as probe:
            port = probe.getsockname()[1]
        log = tmp_path / f"serve-{port}.log"
        command = [sys.executable, "-m", "service", "serve", "--port", port, *arguments]
        with log.open("wb") as file:
            process = subprocess.Popen(
                list(map(str, command)), stderr=file, env=os.environ | (env or {}), cwd=ROOT
            )
        servers.append(server := Server(f"http://127.0.0.1:{port}", process, log))
        deadline = time.monotonic() + 60
        while process.poll() is None and time.monotonic() < deadline:
            with suppress(httpx2.TransportError):
                httpx2.get(f"{server.url}/health/ready", trust_env=False).raise_for_status()
                return server
            time.sleep(0.05)
        pytest.fail(f"the service did not start:\n{log.read_text()}")

    yield start
    for server in servers:
        server.process.terminate()
        server.process.wait(30)
