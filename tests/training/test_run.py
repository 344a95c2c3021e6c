import csv
import json
from hashlib import sha256
from pathlib import Path

import pytest

from service.concrete.task import STRENGTH
from service.reading.sheet import read_sheet
from service.tasks import open_store
from training.strength.programme import dataset

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


def test_breaks_are_results_and_count_once():
    text = """cement,water,sand,age,strength,break age,break strength
    160,330,1600,28,3.0,7,2.0
    160,330,1600,90,4.0,7,2.0
    180,330,1600,7,2.5,,
    180,330,1600,28,3.5,7,2.5
    200,330,1600,28,,7,3.1
    """
    found = dataset(
        read_sheet(text.replace("strength", "strength (MPa)").encode(), STRENGTH, "train")
    )
    results = zip(found.places, *map(found.number, ("age_days", "strength_mpa")), strict=True)
    assert list(results) == [
        ("row 2", 28, 3.0), ("row 3", 90, 4.0), ("row 4", 7, 2.5), ("row 5", 28, 3.5),
        ("row 2", 7, 2.0), ("row 6", 7, 3.1),
    ]  # fmt: skip


def test_reversed_outcomes_are_refused(groutwall, tmp_path):
    text = (EXAMPLES / "injection_trials.csv").read_text()
    (path := tmp_path / "trials.csv").write_text(
        text.replace(",yes,", ",0,").replace(",no,", ",1,")
    )
    run = groutwall("train", "groutability", path)
    assert run.returncode == 2
    assert "look reversed" in run.stderr


@pytest.fixture
def mixes(tmp_path):
    """A file of the example's mixes from `first` up to `stop`, with three results each."""
    header, *rows = (EXAMPLES / "trial_mixes.csv").read_text().splitlines()

    def write(first, stop):
        path = tmp_path / f"mixes-{first}-{stop}.csv"
        path.write_text("\n".join([header, *rows[3 * first : 3 * stop]]))
        return path

    return write


def test_a_narrower_model_is_held_back_until_it_is_added(groutwall, mixes):
    store = open_store()
    first = groutwall("train", "strength", mixes(0, 8)).stdout.strip()
    narrow = groutwall("train", "strength", mixes(8, 11))
    assert (narrow.returncode, store.active_id("strength")) == (1, first)
    assert "--add" in narrow.stderr
    assert narrow.stdout.strip() in store.ids()

    added = groutwall("train", "strength", mixes(6, 11), "--add")
    assert "Adding 9 rows to the 24" in added.stderr
    model = store.active("strength")
    assert (added.returncode, model.id) == (0, added.stdout.strip())
    assert (model.card.metrics["mixes"], model.card.training_data.added_to) == (11, first)
    assert [entry["model"] for entry in store.activations()] == [first, model.id]


def test_activation_can_be_overridden(groutwall, mixes):
    kept = groutwall("train", "strength", mixes(0, 3), "--no-activate")
    assert (kept.returncode, open_store().active("strength").card.basis) == (0, "starter")
    groutwall("train", "strength", mixes(3, 6), "--activate")
    forced = groutwall("train", "strength", mixes(0, 3), "--activate")
    assert (forced.returncode, open_store().active_id("strength")) == (0, kept.stdout.strip())


def test_a_model_keeps_its_rows_under_its_hashes_and_they_train_again(groutwall, mixes, tmp_path):
    path = mixes(0, 4)
    path.write_text(path.read_text().replace("T01", "=T01"))
    model_id = groutwall("train", "strength", path).stdout.strip()
    groutwall("models", "rows", model_id, "-o", kept := tmp_path / "kept.csv")
    card = json.loads((open_store().root / model_id / "card.json").read_text())
    assert sha256(kept.read_bytes()).hexdigest() == card["files"]["rows.csv"]
    given, stored = (list(csv.DictReader(f.read_text().splitlines())) for f in (path, kept))
    assert [float(r["strength_mpa"]) for r in stored] == [float(r["strength_mpa"]) for r in given]
    assert stored[0]["mix_id"] == "'=T01"
    again = groutwall("train", "strength", path, "--add")
    assert "Adding 0 rows to the 12" in again.stderr
    assert open_store().active("strength").card.files["model.onnx"] == card["files"]["model.onnx"]


def test_rows_cannot_be_added_to_a_model_that_kept_none(groutwall, mixes):
    store = Path(__file__).resolve().parents[1] / "fixtures" / "format-1"
    run = groutwall("train", "strength", mixes(0, 3), "--add", "--models", store)
    assert run.returncode == 2
    assert "keeps no training rows" in run.stderr


def test_how_the_file_was_read_is_always_told_and_stands_in_the_report(groutwall, mixes):
    path = mixes(0, 4)
    header, *rows = path.read_text().splitlines()
    path.write_text("\n".join([f"Technician,{header}", *(f"AB,{row}" for row in rows)]))
    run = groutwall("train", "strength", path)
    assert "Columns not used: Technician." in run.stderr
    assert "not used: Technician." in open_store().report_path(run.stdout.strip()).read_text()


@pytest.mark.parametrize(
    ("change", "objection"),
    [
        (lambda mix: {"slump_mm": 260 if mix % 2 else 30}, "this model's error in slump"),
        (lambda mix: {"slump_mm": ""}, "This model lacks slump"),
        (lambda mix: {"age_days": 3}, "of the compressive strength tests of"),
    ],
)
def test_no_property_or_age_may_be_worse_off(groutwall, mixes, change, objection):
    path = mixes(0, 6)
    rows = list(csv.DictReader(path.read_text().splitlines()))

    def trained(change):
        with path.open("w", newline="") as file:
            writer = csv.DictWriter(file, [*rows[0], "slump_mm"])
            writer.writeheader()
            writer.writerows(r | {"slump_mm": 180} | change(n // 3) for n, r in enumerate(rows))
        return groutwall("train", "strength", path)

    assert trained(lambda mix: {}).returncode == 0
    worse = trained(change)
    assert worse.returncode == 1
    assert objection in worse.stderr
