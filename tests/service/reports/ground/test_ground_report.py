"""A ground investigation's answers by stratum and borehole, and its report. All are made up."""

import csv
import io
import re
import subprocess
from collections import Counter
from hashlib import sha256
from html import unescape
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).resolve().parents[4] / "examples/boreholes.ags"
SETTINGS = ["water_cement_ratio=1.5", "pressure_kpa=90", "relative_density_pct=50"]
QUERY = {"set": SETTINGS, "cement": ["ordinary=35/42/52", "micro=12/14/18"]}
SHEET = """Location,Depth (m),Stratum,10 mm,2 mm,0.6 mm,0.2 mm,0.063 mm
BH10,5,<b>Gravel,60,8,2,1,0
BH2,8,Sand,100,90,60,18,3
BH2,4.9,Sand,100,95,50,10,
BH2,9,Sand,100,20,90,10,95
BH2,,,100,100,100,90,60
"""


def ask(client, content, route="batch", **query):
    response = client.post(f"/groutability/{route}", content=content, params=QUERY | query)
    assert response.status_code == 200, response.text
    return response


def text_of(page):
    return " ".join(unescape(re.sub(r"(?s)<style.*</style>|<[^>]*>", " ", page)).split())


@pytest.fixture(scope="module")
def answer(client):
    return ask(client, SHEET, format="json").json()


def test_each_sample_has_its_place_in_csv_and_json(client, answer):
    rows = list(csv.DictReader(io.StringIO(ask(client, SHEET).text)))
    assert [rows[2][name] for name in ("location", "depth_m", "stratum")] == ["BH2", "4.9", "Sand"]
    row = dict(zip(answer["headings"], answer["rows"][2], strict=True))
    assert (row["location"], row["depth_m"], row["stratum"]) == ("BH2", 4.9, "Sand")


def test_a_place_that_the_file_names_as_we_do_is_given_once(client):
    header = ask(client, EXAMPLE.read_bytes()).text.partition("\r")[0].split(",")
    assert [Counter(header)[name] for name in ("location", "depth_m", "stratum")] == [1, 1, 1]


def test_strata_count_every_sample_once(answer):
    strata = answer["investigation"]["strata"]
    assert [(s["stratum"], s["samples"], s["in_error"]) for s in strata] == [
        ("<b>Gravel", 1, 0),
        ("Sand", 3, 1),
        (None, 1, 0),
    ]
    # D15 is 0.164 and 0.229 mm: 14 and 19 times the finer cement's d85, and under 7 the other's.
    assert strata[1]["verdicts"] == [
        {"cement": "micro", "groutable": 0, "field_trial": 2, "not_groutable": 0},
        {"cement": "ordinary", "groutable": 0, "field_trial": 0, "not_groutable": 2},
    ]


def test_an_envelope_takes_in_all_that_a_short_curve_allows(answer):
    assert answer["investigation"]["strata"][1]["envelope"] == {
        "curves": 2,
        "size_mm": [0.063, 0.2, 0.6, 2, 10],
        "lower_passing_pct": [0, 10, 50, 90, 100],
        "upper_passing_pct": [10, 18, 60, 95, 100],
    }


def test_logs_run_downward_and_mark_a_pressure_above_the_overburden(answer):
    """At 18 kN/m3, 90 kPa is the overburden at 5 m."""
    holes = answer["investigation"]["boreholes"]
    assert [hole["location"] for hole in holes] == ["BH2", "BH10"]
    samples = [(s["depth_m"], s["above_overburden"]) for hole in holes for s in hole["samples"]]
    assert samples == [(4.9, True), (8, False), (9, False), (None, False), (5, False)]
    assert answer["suggested_trials"].startswith("Samples to try first: BH2 at ")


def test_the_report_says_what_the_answer_says_and_keeps_text_as_text(client):
    response = ask(client, SHEET, "file", format="html", title="Dam <i>", name="sieves.csv")
    text = text_of(response.text)
    assert "default-src 'none'" in response.headers["content-security-policy"]
    assert not re.search(r"<b>Gravel|<i>|<script|href=|src=", response.text)
    for expected in (
        "Dam <i>",
        "Will permeate Needs a trial Will not micro 1 2 1 ordinary 1 0 3",
        "1 sample is in error",
        "above the overburden at 1 sample",
        "Sand 3 1 ▲ 67% needs a trial 33% in error 67% will not 33% in error",
        "rests on no measured rows",
        "18 kN/m³",
        f"sieves.csv File SHA-256 {sha256(SHEET.encode()).hexdigest()}",
    ):
        assert expected in text


@pytest.mark.parametrize(
    "rows", ["0.42,30,12", "0.42,30,12\nx,30,12", "x,30,12", "0.2,40,12\n0.21,40,12"]
)
def test_a_plain_table_with_no_place_curve_or_candidate_has_a_report(client, rows):
    content = f"soil_d15_mm,passing_0_6mm_pct,grout_d85_um\n{rows}\n"
    assert "The stated cement" in ask(client, content, format="html", cement=[]).text


def test_the_command_writes_the_same_report_and_it_prints(client, groutwall, program, tmp_path):
    page, pdf = tmp_path / "report.html", tmp_path / "report.pdf"
    cements = [word for cement in QUERY["cement"] for word in ("--cement", cement)]
    groutwall("predict", "groutability", EXAMPLE, "--set", *SETTINGS, *cements, "-o", page)
    served = ask(client, EXAMPLE.read_bytes(), format="html", name=EXAMPLE.name)
    assert page.read_bytes() == served.content
    options = ["--headless", "--no-sandbox", "--disable-background-networking"]
    options += [f"--user-data-dir={tmp_path / 'profile'}", f"--print-to-pdf={pdf}"]
    subprocess.run([program("chromium"), *options, page.as_uri()], check=True, capture_output=True)
    printed = subprocess.check_output([program("pdftotext"), "-layout", pdf, "-"], text=True)
    assert "These samples are simulated" in printed
    assert len(re.findall(r"● \d", printed)) == 21
    assert len(re.findall(r"\d to +\d+\.\d\d +(SILT|SAND|GRAVEL)", printed)) == 9


def test_only_a_file_of_soils_has_this_report(client, groutwall, tmp_path):
    assert client.post("/groutability/batch?format=html", json={"rows": []}).status_code == 422
    assert client.post("/compressive-strength/file?format=html", content="a").status_code == 422
    assert groutwall("predict", "strength", EXAMPLE, "-o", tmp_path / "a.html").returncode


@pytest.mark.parametrize(("site", "count"), [("a", 32), ("b", 58), ("c_ags3", 30)])
def test_real_investigations_list_every_sample(client, reference_data, site, count):
    content = (reference_data / f"ags/site_{site}.ags").read_bytes()
    assert len(re.findall(r"● \d", ask(client, content, format="html").text)) == count
