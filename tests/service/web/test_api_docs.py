"""Every example in the API docs, executed as it stands and followed to the end of its job."""

import json

from playwright.sync_api import expect

from tests.service.web.firefox import eventually


def test_each_example_works_and_none_changes_the_active_model(site, visit, groutwall, examples):
    assert groutwall("train", "strength", examples / "trial_mixes.csv").returncode == 0
    tab = visit("/docs", url=site)

    def get(path):
        return tab.page.request.get(site + path).json()

    active = get("/models")["activations"][-1]["model"]
    statuses = {}
    for block in blocks_of(tab, sum(map(len, get("/openapi.json")["paths"].values()))):
        method = block.locator(".opblock-summary-method").inner_text()
        path = block.locator("[data-path]").get_attribute("data-path")
        if method == "DELETE":  # it has no example, which could only stop somebody's job
            continue
        statuses[method, path], reply = execute(block)
        if path.startswith("/models/train"):
            assert ended(get, json.loads(reply.locator("code").first.inner_text())) == "done"
        block.locator(".opblock-summary-control").click()
    assert statuses.pop(("POST", "/models/train/{task}")) == "202"
    assert statuses == dict.fromkeys(statuses, "200")
    after = get("/models")
    assert (
        [entry["model"] for entry in after["activations"]]
        == [after["active"]["strength"]]
        == [active]
    )


def blocks_of(tab, count):
    blocks = tab.page.locator(".opblock")
    expect(blocks).to_have_count(count)
    return blocks.all()


def execute(block):
    block.locator(".opblock-summary-control").click()
    block.get_by_role("button", name="Execute").click()
    reply = block.locator(".live-responses-table tbody")
    return reply.locator(".response-col_status").inner_text().split()[0], reply


def ended(get, job):
    def outcome():
        status = get(job["url"])["status"]
        return status != "running" and status

    return eventually(outcome, "the job")
