"""The HTTP protocol, through bare sockets to a real server."""

import asyncio
import gzip
import json
import selectors
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from http.client import HTTPResponse
from types import SimpleNamespace

import httpx2
import pytest
import uvicorn

from service.api import protocol
from service.api.app import create_app
from service.api.examples import MIX, STRENGTH
from service.core import limits

BODY = json.dumps(STRENGTH).encode()
H2C = "Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAMAAABk\r\n"


def post(path, body, more=""):
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n{more}\r\n"
    return head.encode() + body


def connect(port):
    return socket.create_connection(("127.0.0.1", port), timeout=60)


def answer(link):
    with HTTPResponse(link) as response:
        response.begin()
        return response.status, response.read()


def read_until_closed(link):
    received = 0
    with suppress(ConnectionError):
        while piece := link.recv(limits.MIB):
            received += len(piece)
    return received


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextmanager
def running(app, new_loop=None):
    """In this process, so that a test can shorten the protocol's times."""
    config = uvicorn.Config(app, http=protocol.BoundedProtocol, ws="none", log_config=None)
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]

        def run():
            if new_loop is None:
                return server.run([listener])
            with asyncio.Runner(loop_factory=new_loop) as runner:
                return runner.run(server.serve([listener]))

        thread = threading.Thread(target=run)
        thread.start()
        try:
            wait_for(lambda: server.started)
            yield port, server.server_state.connections
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture(scope="module")
def port(client):
    with running(client.app) as (port, _):
        yield port


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(protocol, "_WATCH_SECONDS", 0.05)
    monkeypatch.setattr(protocol, "MAX_STALL_SECONDS", 1)


@pytest.mark.parametrize("piece", [7, 10_000])
def test_an_offer_to_upgrade_is_declined_and_the_request_answered(port, client, piece):
    request = post("/compressive-strength", BODY, H2C)
    expected = client.post("/compressive-strength", content=BODY).content
    with connect(port) as link:
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for _ in range(2):
            for start in range(0, len(request), piece):
                link.sendall(request[start : start + piece])
            assert answer(link) == (200, expected)


@pytest.mark.parametrize(
    "sent",
    [
        b"CONNECT localhost:1 HTTP/1.1\r\n\r\n",
        b"not HTTP\r\n\r\n",
        b"GET / HTTP/1.1\r\nX: ".ljust(limits.MAX_HEAD_BYTES + 1, b"x"),
    ],
    ids=["connect", "garbage", "endless header"],
)
def test_what_is_no_request_gets_a_400(port, sent):
    with connect(port) as link:
        link.sendall(sent)
        assert answer(link)[0] == 400


def test_an_answer_with_no_body_is_not_held_back(port):
    with connect(port) as link:
        link.sendall(b"HEAD /openapi.json HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert link.recv(4096).startswith(b"HTTP/1.1 200")
        head = post("/compressive-strength", BODY, "Expect: 100-continue\r\n").removesuffix(BODY)
        link.sendall(head)
        assert link.recv(4096).startswith(b"HTTP/1.1 100")
        link.sendall(BODY)
        assert link.recv(4096).startswith(b"HTTP/1.1 200")
    with httpx2.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as caller:
        unchanged = {"If-None-Match": caller.get("/static/docs.js").headers["etag"]}
        assert caller.get("/static/docs.js", headers=unchanged).status_code == 304


def test_requests_sent_far_ahead_end_the_connection(port):
    with connect(port) as link:
        link.sendall(b"GET /health/live HTTP/1.1\r\n\r\n" * 1000)
        assert read_until_closed(link) < 1000


@pytest.mark.parametrize("sent", [b"", b"POST /compr", post("/compressive-strength", BODY)[:-1]])
def test_a_caller_that_falls_silent_is_dropped(port, impatient, sent):
    with connect(port) as link:
        link.sendall(sent)
        assert read_until_closed(link) == 0


def test_an_unread_answer_keeps_its_place_until_it_is_dropped(tmp_path, monkeypatch):
    monkeypatch.setattr(protocol, "_WATCH_SECONDS", 0.05)
    app = create_app(tmp_path)
    admission = app.state.groutwall.admission
    rows = json.dumps({"rows": [MIX | {"age_days": 28}] * 30_000}).encode()
    with running(app) as (port, connections), connect(port) as link:
        link.sendall(post("/compressive-strength/batch", rows))
        assert link.recv(12) == b"HTTP/1.1 200"
        assert admission._free_places == limits.MAX_HEAVY_JOBS - 1
        monkeypatch.setattr(protocol, "MAX_STALL_SECONDS", 0.2)
        wait_for(lambda: not connections and admission._free_places == limits.MAX_HEAVY_JOBS)


def test_small_chunked_uploads_reserve_only_what_they_send(port):
    head = b"POST /compressive-strength/batch HTTP/1.1\r\nTransfer-Encoding: chunked\r\n"
    with ExitStack() as stack:
        links = [stack.enter_context(connect(port)) for _ in range(limits.MAX_HEAVY_JOBS)]
        for link in links:
            link.sendall(head + b'\r\nb\r\n{"rows":[]}\r\n')
        for link in reversed(links):
            link.sendall(b"0\r\n\r\n")
            assert answer(link)[0] == 200


def test_probes_answer_beside_more_silent_connections_than_there_are_files(serve):
    resource = pytest.importorskip("resource")
    if not hasattr(resource, "prlimit"):
        pytest.skip("needs Linux")
    server = serve()
    resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (1024, 1024))
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 2048), hard))
    with ExitStack() as stack, httpx2.Client(base_url=server.url, trust_env=False) as caller:
        for _ in range(1100):
            stack.enter_context(connect(httpx2.URL(server.url).port))
        assert caller.get("/health/live", timeout=20).status_code == 200
        assert caller.get("/health/ready").json()["status"] == "ready"
        assert caller.post("/compressive-strength", json=STRENGTH).status_code == 200


def test_a_padded_title_keeps_no_probe_waiting(serve):
    """A regular expression holds the interpreter, and one that backtracked here would never end."""
    path = "/groutability/batch?set=grout_d85_um=12&set=water_cement_ratio=1&set=pressure_kpa=200"
    sheet = "Sieve analysis{}Site laboratory\nSieve (mm),Passing (%)\n0.063,2\n0.6,25\n2,70\n"
    with (
        httpx2.Client(base_url=serve().url, trust_env=False, timeout=60) as caller,
        ThreadPoolExecutor(1) as sender,
    ):
        padded = sender.submit(caller.post, path, content=sheet.format(" " * 100_000))
        while not padded.done():
            assert caller.get("/health/ready").status_code == 200
        plain = caller.post(path, content=sheet.format(" "))
    assert (padded.result().status_code, padded.result().text) == (200, plain.text)


def test_several_workers_on_windows_stay_within_what_select_takes(client, monkeypatch):
    """Windows is simulated: its event loop, with a selector that counts the sockets."""
    watched = []

    class Counting(selectors.DefaultSelector):
        def select(self, timeout=None):
            watched.append(len(self.get_map()))
            return super().select(timeout)

    resource = pytest.importorskip("resource")
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 2048), hard))
    monkeypatch.setattr(protocol, "sys", SimpleNamespace(platform="win32"))
    server = running(client.app, lambda: asyncio.SelectorEventLoop(Counting()))
    with server as (port, _), ExitStack() as stack:
        *_, last = (stack.enter_context(connect(port)) for _ in range(700))
        last.sendall(post("/compressive-strength", BODY))
        assert answer(last)[0] == 200
    assert 480 < max(watched) <= 512


@pytest.mark.parametrize("path", ["/compressive-strength", "/models/train/strength"])
@pytest.mark.parametrize(
    ("header", "named"),
    [("", b"gzip"), ("Content-Encoding: GZIP\r\n", b"gzip"), ("Content-Encoding: br\r\n", b"br")],
)
def test_a_compressed_body_is_refused_by_name(port, path, header, named):
    with connect(port) as link:
        link.sendall(post(path, gzip.compress(BODY), header))
        status, said = answer(link)
    assert status == 415 and named + b")" in said


def test_an_encoding_that_is_no_compression_is_read(client):
    headers = {"Content-Encoding": "identity"}
    assert client.post("/compressive-strength", content=BODY, headers=headers).status_code == 200
