"""The whole job on the example wall, from an empty store to a printed acceptance report."""

import re
import socket
import subprocess

import httpx2
import pytest
from playwright.sync_api import expect

from service.models.store import starter_id
from service.tasks import open_store
from tests.service.web.firefox import eventually, firefox

NGINX = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    access_log off;
    client_body_temp_path .; proxy_temp_path .;
    fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server {{
        listen 127.0.0.1:{port} ssl;
        ssl_certificate cert.pem; ssl_certificate_key key.pem;
        location /dam/groutwall/ {{ proxy_pass {upstream}/; }}
        location / {{ return 404; }}
    }}
}}
"""


def follow_the_example(tab, on_training=lambda: None):
    tab.press("Follow the example")
    tab.wait_for("12 trial mixes to batch")
    tab.press("Next step")
    tab.press("Train on 54 rows")
    on_training()
    tab.wait_for("The new model is stored, and is not active")
    tab.press("Try it in this tab")
    tab.wait_for("The new model answers in this tab only")
    tab.press("Next step")
    tab.wait_for("chance of meeting every limit")
    tab.press("Next step")
    tab.wait_for("8 rows of pours.csv")
    tab.press("Next step")
    tab.wait_for("Not accepted")
    tab.press("Open the report")
    tab.wait_for("Acceptance report")


@pytest.fixture
def tls_proxy(program, tmp_path):
    """Start nginx, which serves a service under /dam/groutwall/ and nothing else."""
    proxies = []

    def start(upstream):
        certify = (
            "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key.pem -out cert.pem"
        )
        subprocess.run([program("openssl"), *certify.split()], cwd=tmp_path, check=True)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        (tmp_path / "nginx.conf").write_text(NGINX.format(port=port, upstream=upstream))
        command = [program("nginx"), "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]
        proxies.append(subprocess.Popen(command))
        eventually((tmp_path / "nginx.pid").exists, "nginx")  # written once it listens
        return f"https://127.0.0.1:{port}/dam/groutwall"

    yield start
    for proxy in proxies:
        proxy.terminate()
        proxy.wait()


def test_the_example_runs_behind_a_tls_proxy_at_a_sub_path_with_keys(serve, tls_proxy, visit):
    server = serve(env={"GROUTWALL_API_KEY": "for-asking", "GROUTWALL_ADMIN_KEY": "for-training"})
    tab = visit("/", url=tls_proxy(server.url), refusals=[401, 403])

    def give(label, key):
        tab.dialog.get_by_label(label, exact=True).fill(key)
        tab.press("Use the key")

    give("API key", "for-asking")
    follow_the_example(tab, on_training=lambda: give("Admin key", "for-training"))
    report = tab.page.frame_locator("iframe").locator("body")
    for text in ("Not accepted", "panel 19", "register.csv", "simulated"):
        expect(report).to_contain_text(text)
    tab.page.evaluate("() => { frames[0].print = () => (window.printed = true); }")
    tab.press("Print")
    assert tab.page.evaluate("window.printed")
    tab.press("Close")

    # The simulated model answered in this tab alone, and leaves with the example.
    expect(tab.model).to_contain_text("Simulated model: not this site's")
    ready = httpx2.get(f"{server.url}/health/ready", trust_env=False, timeout=None).json()
    assert ready["models"]["strength"] == starter_id("strength")
    tab.press("Leave the example")
    tab.go("Design a mix")
    expect(tab.model).to_contain_text("Starter")
    expect(tab.main.get_by_role("link", name="Write a specification")).to_be_visible()

    tab.go("API docs")
    tab.execute("/health/live")


def test_the_example_runs_to_its_end_with_only_the_key_for_predicting(serve, visit):
    server = serve(env={"GROUTWALL_API_KEY": "for-asking", "GROUTWALL_ADMIN_KEY": "for-training"})
    tab = visit("/", url=server.url, refusals=[401, 403])
    tab.dialog.get_by_label("API key", exact=True).fill("for-asking")
    tab.press("Use the key")
    tab.press("Follow the example")
    tab.press("Next step")
    tab.press("Train on 54 rows")
    tab.press("Cancel")
    tab.press("Skip training")
    tab.wait_for("No mix can be proposed yet")
    tab.press("Next step")
    tab.wait_for("8 rows of pours.csv")
    tab.press("Next step")
    tab.wait_for("Not accepted")


def test_the_example_leaves_a_sites_own_model_out_of_it(site, visit, groutwall, examples, tmp_path):
    lines = (examples / "trial_mixes.csv").read_text().splitlines()[:31]
    # Without the column that marks them as simulated, to stand for a site's own.
    (tmp_path / "own.csv").write_text("\n".join(line.rpartition(",")[0] for line in lines))
    own = groutwall("train", "strength", tmp_path / "own.csv").stdout.strip()
    tab = visit("/", url=site)

    def offers_nothing_against_the_sites_model():
        tab.wait_for("The new model is stored")
        expect(tab.main).not_to_contain_text(re.compile(f"Objection|Activate|{own}"))

    follow_the_example(tab, on_training=offers_nothing_against_the_sites_model)
    assert open_store(None).active_id("strength") == own


def test_the_example_runs_in_firefox_and_its_report_is_printed(serve, program, tmp_path):
    printed = tmp_path / "report.pdf"
    with firefox(program("firefox-esr"), tmp_path / "profile", printed) as tab:
        tab.open(serve().url)
        follow_the_example(tab)
        tab.press("Print")
        eventually(lambda: printed.exists() and b"%%EOF" in printed.read_bytes(), "the PDF")
        assert tab.faults == []
    assert printed.read_bytes().startswith(b"%PDF")
