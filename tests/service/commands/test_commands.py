import csv
import io
import subprocess
import sys

import openpyxl
import pytest

from service.models.store import STARTERS, starter_id

HEADER = "Panel,cement_kg_m3,water_kg_m3,sand_kg_m3,gravel_kg_m3,bentonite_kg_m3,age_days"
GOOD, BAD, OUTSIDE = "Ø1,160,330,800,750,40,28", "2,160,330,800,,40,28", "3,450,160,750,1050,0,28"


@pytest.fixture
def sheet(tmp_path):
    def write(*lines, header=HEADER):
        (path := tmp_path / "sheet.csv").write_text("\n".join([header, *lines]), encoding="utf-8")
        return path

    return write


def rows_of(run):
    return list(csv.DictReader(io.StringIO(run.stdout)))


def test_predict_answers_each_row_in_order(groutwall, sheet):
    run = groutwall("predict", "strength", sheet(GOOD, BAD, OUTSIDE))
    good, bad, outside = rows = rows_of(run)
    assert run.returncode == 1
    assert list(good)[:8] == [*HEADER.split(","), "predicted_mpa"]
    assert list(good)[-2:] == ["model_id", "error"]
    assert [row["Panel"] for row in rows] == ["Ø1", "2", "3"]
    assert (good["basis"], good["model_id"], good["error"]) == (
        "starter",
        starter_id("strength"),
        "",
    )
    assert bad["error"].startswith("row 3: the ingredients fill")
    assert (outside["domain"], outside["predicted_mpa"], outside["error"]) == ("outside", "", "")
    assert 'Read "Panel" as location.' in run.stderr


@pytest.mark.parametrize("name", ["Silica fume", "Gypsum"])
def test_an_ingredient_that_the_model_never_saw_is_outside(groutwall, sheet, name):
    path = sheet(f"{GOOD},0", f"{GOOD},20", header=f"{HEADER},{name} (kg/m3)")
    without, with_it = rows_of(groutwall("predict", "strength", path))
    assert (without["domain"], with_it["domain"]) == ("inside", "outside")
    assert name.lower().replace(" ", "_") in with_it["notes"]


def test_outside_is_no_error_and_can_be_overridden(groutwall, sheet):
    assert groutwall("predict", "strength", sheet(OUTSIDE)).returncode == 0
    (row,) = rows_of(groutwall("predict", "strength", sheet(OUTSIDE), "--extrapolate"))
    assert float(row["predicted_mpa"]) > 0


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_output_can_be_read_again(groutwall, sheet, tmp_path, name):
    (first,) = rows_of(groutwall("predict", "strength", sheet(GOOD)))
    assert groutwall("predict", "strength", sheet(GOOD), "-o", tmp_path / name).stdout == ""
    (again,) = rows_of(groutwall("predict", "strength", tmp_path / name))
    assert again["input_predicted_mpa"] == again["predicted_mpa"] == first["predicted_mpa"]
    assert again["Panel"] == "Ø1"
    if name == "out.xlsx":
        assert openpyxl.load_workbook(tmp_path / name).active["B2"].value == 160


def test_settings_may_stand_before_the_file(groutwall, sheet):
    run = groutwall("predict", "strength", "--set", "age_days=90", "water=335", sheet(GOOD))
    assert [(row["age_days"], row["water"]) for row in rows_of(run)] == [("90", "335")]


def test_the_input_is_never_overwritten(groutwall, sheet):
    path = sheet(GOOD)
    assert groutwall("predict", "strength", path, "-o", path).returncode == 2
    assert path.read_text(encoding="utf-8").endswith(GOOD)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["predict", "strength", "absent.csv"], "cannot read"),
        (["models", "use", "strength-000000000000"], "no stored model"),
        (["serve", "--host", "0.0.0.0"], "GROUTWALL_API_KEY"),
    ],
)
def test_an_unusable_call(groutwall, arguments, words):
    run = groutwall(*arguments)
    assert (run.returncode, run.stdout) == (2, "")
    assert words in run.stderr


def test_training_names_every_bad_row_and_stops(groutwall, sheet, tmp_path):
    path = sheet(f"{GOOD},3", f"{BAD},3", f"{GOOD},soft", header=f"{HEADER},strength_mpa")
    run = groutwall("train", "strength", path, "--models", tmp_path / "models")
    assert run.returncode == 2
    assert "row 3: the ingredients" in run.stderr
    assert "row 4: strength_mpa" in run.stderr
    assert not (tmp_path / "models").exists()


def test_training_refuses_a_column_of_kpa(groutwall, sheet):
    run = groutwall("train", "strength", sheet(f"{GOOD},3100", header=f"{HEADER},strength_mpa"))
    assert "not kPa or psi" in run.stderr


@pytest.fixture
def damaged_store(tmp_path):
    folder = tmp_path / "models" / starter_id("strength")
    folder.mkdir(parents=True)
    (folder / "card.json").write_bytes((STARTERS / folder.name / "card.json").read_bytes() + b" ")
    (folder.parent / "active-strength").write_text(folder.name)
    return folder.parent


def test_list_and_verify(groutwall, damaged_store):
    assert groutwall("models", "list").stdout.count(" active ") == 2
    assert groutwall("models", "verify").returncode == 0
    assert "damaged" in groutwall("models", "--models", damaged_store, "list").stdout
    run = groutwall("models", "verify", "--models", damaged_store)
    assert run.returncode == 1
    assert "card.json does not match" in run.stderr


@pytest.mark.parametrize("workers", ["1", "2"])
def test_a_service_does_not_start_on_a_damaged_model(damaged_store, workers):
    command = ["serve", "--port", "0", "--workers", workers, "--models", damaged_store]
    run = subprocess.run(
        [sys.executable, "-m", "service", *command], capture_output=True, timeout=60
    )
    assert run.returncode == 2
    assert b"is damaged" in run.stderr


@pytest.mark.parametrize(
    ("module", "absent"), [("service.cli", "numpy"), ("service.api.app", "sklearn pandas scipy")]
)
def test_heavy_libraries_stay_unloaded(module, absent):
    script = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert module in loaded
    assert not set(loaded) & set(absent.split())
