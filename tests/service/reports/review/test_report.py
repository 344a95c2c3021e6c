"""The report and the workbook, which are the same from the command and over HTTP."""

import csv
import io
import re
import subprocess
import sys
from hashlib import sha256
from xml.etree import ElementTree

import openpyxl
import pytest

ROUTE = "/compressive-strength/review"
LIMITS = ["spec_min_mpa=1.9", "spec_max_mpa=4", "spec_max_permeability_m_s=1e-8"]
RULE = ["specimen_min_pct=80", "moving_average_sets=3"]
OPTIONS = ["--set", *LIMITS, "--rule", *RULE]
QUERY = {"set": LIMITS, "rule": RULE, "name": "register.csv"}


@pytest.fixture(scope="module")
def register(pytestconfig):
    return pytestconfig.rootpath / "examples/register.csv"


@pytest.fixture(scope="module")
def fetch(client, register):
    def fetch(format, **query):
        params = QUERY | {"format": format} | query
        response = client.post(ROUTE, params=params, content=register.read_bytes())
        assert response.status_code == 200, response.text
        return response

    return fetch


def cells(content):
    return {tab.title: list(tab.values) for tab in openpyxl.load_workbook(io.BytesIO(content))}


def test_the_command_and_the_route_write_the_same_files(groutwall, fetch, register, tmp_path):
    page, book, again = (tmp_path / name for name in ("r.html", "r.xlsx", "again.html"))
    assert groutwall("review", register, *OPTIONS, "-o", book, "--report", page).returncode == 0
    assert groutwall("review", register, *OPTIONS, "-o", again).stdout == ""
    assert page.read_bytes() == again.read_bytes() == fetch("html").content
    assert cells(book.read_bytes()) == cells(fetch("xlsx").content)
    assert groutwall("review", register, *OPTIONS).stdout == fetch("csv").text


def test_the_report_gives_the_verdict_first_and_names_its_sources(fetch, register):
    response, answer = fetch("html"), fetch("json").json()
    page = response.text.partition("<body>")[2]
    in_order = [
        "These results are simulated",
        "Not accepted",
        "Results that fail the specification",
        "below the floor of 1.52 MPa",
        "Forecasts",
        "Control of production",
        sha256(register.read_bytes()).hexdigest(),
        answer["model"]["sha256"],
    ]
    places = [page.index(text) for text in in_order]
    assert places == sorted(places)
    assert response.headers["x-verdict"] == answer["verdict"]["outcome"] == "not_accepted"
    assert not re.search(r"<script|<link|src=|href=|url\(", response.text)


def test_the_report_is_for_a_client(client):
    names = {"location": "P-7", "cast_date": "2026-03-02", "age_days": 28}
    results = [names | {"reference": f"T{at}", "strength_mpa": 2.4} for at in range(4)]
    results[0] |= {"strength_mpa": 1.91111, "remarks": "wet load"}
    rules = {"strength_mpa": {"required_share_pct": 75}}
    spec = {"name": "wall", "min_mpa": 2, "rules": rules, "heading": {"project": "Saddle dam"}}
    query = {"format": "html", "report_number": "QC-14"}
    page = client.post(ROUTE, params=query, json={"results": results, "spec": spec}).text
    text = re.sub(r"<[^>]*>", " ", page.partition("<body>")[2])
    for wanted in (
        "Accepted",
        "not decisive",
        "P-7 / T0",
        "1.91 MPa",
        "wet load",
        "QC-14",
        "Saddle",
    ):
        assert wanted in text
    assert not re.search(r"1\.911|[a-z]_[a-z]|\btrain|that fail", text)


def test_the_report_tells_how_the_file_was_read_in_a_clients_words(client):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for line in (["Cube size: 150 x 150 x 150 mm"], ["Batch", "Age", "Load (kN)"], ["A", 28, 54]):
        book.active.append(line)
    book.active.title = "march_cubes"
    book.save(content)
    page = client.post(ROUTE, params={"format": "html"}, content=content.getvalue()).text
    assert "Took cube side as the title gives it" in page
    assert "march_cubes" in page


def test_a_chart_puts_each_set_on_the_right_side_of_the_limit(fetch):
    strength = fetch("json").json()["acceptance"][0]
    drawing = r'<svg class="chart"[^>]*"Compressive strength.*?</svg>'
    chart = ElementTree.fromstring(re.search(drawing, fetch("html").text, re.DOTALL)[0])
    heights = {
        path.get("class"): [int(y) for y in re.findall(r"M\d+,(\d+)", path.get("d"))]
        for path in chart.iter("path")
    }
    minimum, maximum = heights["limit"]  # heights are measured down from the top
    assert len(heights["dot"]) == strength["sets"]["within"]
    assert all(maximum <= height <= minimum for height in heights["dot"])
    assert [height > minimum for height in heights["cross"]] == [True] * strength["sets"]["below"]


def test_the_workbook_keeps_the_results_first_and_adds_a_summary(fetch):
    tabs, answer = cells(fetch("xlsx").content), fetch("json").json()
    assert list(tabs)[:5] == ["Results", "Summary", "Findings", "Statistics", "Sets"]
    assert tabs["Summary"][1] == ("Verdict", answer["verdict"]["message"])
    assert ("Mean, MPa", answer["acceptance"][0]["mean"]) in tabs["Summary"]
    assert len(tabs["Sets"]) - 1 == sum(found["set_count"] for found in answer["acceptance"])


def test_a_users_text_stays_text_in_every_format(client):
    name = "=<b>1</b>"
    results = [{"reference": name, "mix_id": name, "age_days": 28, "strength_mpa": 1}]
    results.append(results[0] | {"reference": f"{name}2"})

    def fetch(format):
        body = {"results": results, "spec": {"min_mpa": 2}}
        return client.post(ROUTE, params={"format": format, "title": name}, json=body)

    assert "<b>" not in fetch("html").text
    assert "=&lt;b&gt;1&lt;/b&gt;" in fetch("html").text
    row = next(csv.DictReader(io.StringIO(fetch("csv").text)))
    assert (row["reference"], row["in_spec"]) == (f"'{name}", "below")
    book = openpyxl.load_workbook(io.BytesIO(fetch("xlsx").content))
    assert {cell.data_type for tab in book for row in tab for cell in row} == {"s", "n"}


def test_the_report_of_a_long_run_stays_short_and_says_what_it_leaves_out(client):
    lines = [f"T{at},28,{1 + at % 17 / 10}" for at in range(5100)]
    body = "\n".join(["reference,age_days,strength_mpa", *lines])
    query = {"format": "html", "set": "spec_min_mpa=1.45"}
    page = client.post(ROUTE, params=query, content=body).text
    assert len(page) < 400_000
    assert "The workbook has these and 4700 more." in page
    rows = client.post(ROUTE, content=body).json()["results"]  # written in several pieces
    assert [row["reference"] for row in rows] == [f"T{at}" for at in range(5100)]


def test_the_report_needs_no_training_library(register, tmp_path):
    script = (
        "import sys; from service.cli import main\n"
        "sys.modules.update(dict.fromkeys(['matplotlib', 'scipy', 'sklearn', 'training']))\n"
        "sys.exit(main(sys.argv[1:]))"
    )
    command = [sys.executable, "-c", script, "review", register, "-o", tmp_path / "r.html"]
    subprocess.run(command, check=True, cwd=register.parents[1], capture_output=True)
    assert "<svg" in (tmp_path / "r.html").read_text()


def test_the_list_of_sets_marks_each_figure_that_is_beyond_its_own_limit(client):
    body = "Batch,Age,UCS (MPa)\nA,28,1.8\nA,28,1.6\nB,28,2.3\nB,28,1.7"
    rule = ["moving_average_sets=2", "moving_average_min=1.95"]
    query = {"format": "html", "set": "spec_min_mpa=1.75", "rule": rule}
    page = client.post(ROUTE, params=query, content=body).text
    # A's lowest and its mean, then B's lowest and the average of both sets
    assert re.findall(r'<td class="below">([\d.]+)<', page) == ["1.60", "1.70", "1.70", "1.85"]


def test_a_set_has_the_labels_of_all_its_specimens_and_a_slump_has_none_of_theirs(client):
    body = "Batch,Cube No,Age,UCS (MPa),Slump,Press\nA,C1,28,1.8,200,north\nA,C2,28,1.6,200,south"
    limits = ["spec_min_mpa=2", "spec_min_slump_mm=180"]
    query = {"format": "html", "set": limits, "column": "Press=label"}
    page = client.post(ROUTE, params=query, content=body).text
    labels = re.findall(r">([^<]*Press: [^<]*)<", page)
    assert labels == ["Press: north, south", "C1, C2; Press: north, south"]
