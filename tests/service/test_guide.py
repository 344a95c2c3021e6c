import csv
import json
import re
import shlex
import shutil

import pytest
from fastapi.testclient import TestClient

from service.api.app import create_app


def commands(page):
    for block in re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL):
        yield from map(shlex.split, block.replace("\\\n", " ").splitlines())


def table(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


@pytest.fixture
def project(tmp_path, monkeypatch, examples):
    shutil.copytree(examples, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_the_guide_runs_and_tells_what_happens(project, examples, groutwall, plant):
    said, client, curve = {}, None, None
    for program, *words in commands(examples.parent / "docs/guide.md"):
        if program == "mkdir":
            (project / words[0]).mkdir()
        elif program == "curl":
            path = re.fullmatch(r"http://127\.0\.0\.1:8001(/.*)", words[0])[1]
            curve = client.post(path, json=json.loads(words[words.index("--json") + 1])).json()
        elif words[0] == "serve":  # in this process, so that the test needs no fixed port
            client = TestClient(create_app(words[2] if "--models" in words else None))
        else:
            done = groutwall(*words)
            assert (program, done.returncode) == ("groutwall", 0), done.stderr
            said[words[-1]] = done.stderr
            if words[-1] == "ground.html":
                assert groutwall(*words[:-1], "depths.csv").returncode == 0

    assert "too unsure" in said["plan.csv"]
    plan = table(project / "plan.csv")
    assert len({row["mix_id"] for row in plan}) == 12
    assert {row["strength_mpa"] for row in plan} == {""}
    mixes = table(project / "mixes.csv")
    assert [(row["conformity"], row["basis"]) for row in mixes] == [("within", "site_data")] * 3
    for mix in mixes:  # by the plant's own laws, which the model was never told
        masses = {name: float(kg) for name, kg in mix.items() if name.endswith("_kg_m3")}
        assert 1.5 < plant.true_mpa(masses, 28) < 4
        assert 160 < plant.true_slump_mm(masses) < 220
        assert plant.true_modulus_mpa(masses) < 1500
        assert plant.true_permeability_m_s(masses) < 1e-8
    report = (project / "report.html").read_text(encoding="utf-8")
    for words in ("Not accepted", "Example wall", "panel 19", "panel 11", "panel 38", "simulated"):
        assert words in report
    pours = table(project / "forecast.csv")
    assert [row["conformity"] for row in pours[:7]] == ["within"] * 7
    assert (pours[7]["domain"], pours[7]["predicted_mpa"]) == ("outside", "")
    target = curve["target"]
    assert 7 < target["earliest_age_days"] < target["age_days"] < target["latest_age_days"] <= 28
    flags = {row["reference"]: row["flags"].split() for row in table(project / "reviewed.csv")}
    assert "outlier" in flags["batch 17"]
    assert "heading_below" in flags["batch 57"]
    assert any("change_weaker" in flags[f"batch {number}"] for number in range(41, 47))
    assert "51 of 52" in said["reviewed.csv"]
    verdicts = [row["verdict"] for row in table(project / "verdicts.csv")]
    assert (verdicts[0], verdicts[-1]) == ("not_groutable", "groutable")
    ground = (project / "ground.html").read_text(encoding="utf-8")
    for words in ("Each stratum", "Samples to try first", "pressure is above the overburden at"):
        assert words in ground
    depths = table(project / "depths.csv")
    assert len(depths) == 21
    assert {row["coarsest_cement"] for row in depths} == {"", "microfine", "ordinary"}
    assert {row["verdict"] for row in depths if not row["soil_d15_mm"]} == {"not_groutable"}


def test_the_example_files_are_the_scripts_and_say_that_they_are_simulated(
    plant, examples, tmp_path
):
    plant.write(tmp_path)
    made = sorted(tmp_path.glob("*.*"))
    assert len(made) == 8
    for file in made:
        assert file.read_text() == (examples / file.name).read_text()
        if file.suffix == ".csv":
            assert {row["data_origin"] for row in table(file)} == {"simulated"}
