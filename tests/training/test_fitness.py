"""Whether a trained model is fit to activate. The files in production/ are made up."""

import csv
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from fastapi.testclient import TestClient
from scipy.stats import binom

from benchmarks.simulated_sites import INPUTS, Site
from service.api.app import create_app
from service.grouting.fitness import binomial_tail
from service.models import active as active_models
from service.models.card import HELD_OUT_FILE
from service.models.judgement import judge
from service.reading.sheet import ReadOptions
from service.tasks import open_store
from training.run import train_file

PRODUCTION = Path(__file__).with_name("production")
FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"
SITE = Site(1)
ROWS, MPA = SITE.cast(SITE.mixes(16))  # simulated, with three ages of each mix


def codes(notes):
    return {note["code"] for note in notes}


def sheet(rows, mpa, **more):
    columns = dict(zip(INPUTS, rows.T, strict=True)) | {"strength_mpa": mpa.round(3)} | more
    lines = [columns, *zip(*columns.values(), strict=True)]
    return "\n".join(",".join(map(str, line)) for line in lines).encode()


@pytest.fixture(scope="module")
def twelve_mixes(tmp_path_factory):
    store = open_store(tmp_path_factory.mktemp("site"))
    train_file(store, "strength", sheet(ROWS[:36], MPA[:36]), file_name="trials.csv")
    return store


@pytest.fixture
def store(twelve_mixes, tmp_path):
    return open_store(shutil.copytree(twelve_mixes.root, tmp_path / "site"))


def trained(store, content, **options):
    return train_file(store, "strength", content, **options)


def as_0_2_0_stored_it(model):
    return replace(model, files={n: f for n, f in model.files.items() if n != HELD_OUT_FILE})


def test_a_new_cement_is_outside_until_its_batches_are_added(groutwall):
    def domains():
        answer = groutwall("predict", "strength", PRODUCTION / "supplier_pours.csv").stdout
        return {row["domain"] for row in csv.DictReader(answer.splitlines())}

    assert groutwall("train", "strength", PRODUCTION / "supplier_trials.csv").returncode == 0
    assert domains() == {"outside"}
    added = groutwall("train", "strength", PRODUCTION / "supplier_production.csv", "--add")
    assert (added.returncode, open_store().active_id("strength")) == (0, added.stdout.strip())
    assert "outside" not in domains()


def test_further_batches_of_a_tested_mix_are_not_held_against_the_new_model():
    store = open_store()
    header, *batches = (PRODUCTION / "supplier_production.csv").read_bytes().splitlines()
    trained(store, (PRODUCTION / "supplier_trials.csv").read_bytes())
    for part in (batches[:11], batches[11:]):
        assert trained(store, b"\n".join([header, *part]), add=True).activated


def test_a_correction_stops_an_addition_until_it_may_replace(groutwall):
    groutwall("train", "strength", PRODUCTION / "typo_trials.csv")
    before, right = open_store().ids(), PRODUCTION / "supplier_trials.csv"
    stopped = groutwall("train", "strength", right, "--add")
    assert (stopped.returncode, open_store().ids()) == (2, before)
    assert all(named in stopped.stderr for named in ("9.9", "2.63", "TM-01", "--replace"))
    assert groutwall("train", "strength", right, "--add", "--replace").returncode == 0
    kept = open_store().active("strength").records.number("strength_mpa").tolist()
    assert (len(kept), 9.9 in kept, kept.count(2.63)) == (56, False, 2)
    assert groutwall("train", "strength", right, "--replace").returncode == 2


def test_the_held_out_predictions_give_the_cards_error(twelve_mixes):
    model = twelve_mixes.active("strength")
    actual, held_out = (table.number("strength_mpa") for table in (model.records, model.held_out))
    stated = model.card.metrics["held_out"]["mean_relative_error_pct"]
    assert 100 * np.mean(np.abs(held_out / actual - 1)) == pytest.approx(stated)
    assert HELD_OUT_FILE in model.card.files


def test_both_models_are_scored_on_the_results_that_the_active_one_never_saw(store):
    client = TestClient(create_app(store.root))
    asked = {"columns": dict(zip(INPUTS, ROWS[36:].T.tolist(), strict=True))}
    answer = client.post("/compressive-strength/batch?extrapolate=true", json=asked).json()
    run = trained(store, sheet(ROWS[36:], MPA[36:]), add=True)
    new, earlier = run.judgement.comparisons
    assert (run.activated, new["results"], earlier["results"]) == (True, 12, 36)
    held_out = run.model.held_out.number("strength_mpa")[36:]
    for key, predicted in ("error", held_out), ("active_error", answer["columns"]["predicted_mpa"]):
        error = 100 * np.mean(np.abs(predicted / MPA[36:].round(3) - 1))
        assert new[key] == pytest.approx(error, abs=0.01)


def test_results_that_have_nothing_to_do_with_their_mixes(store):
    shuffled = np.random.default_rng(1).permutation(MPA[:36].reshape(-1, 3)).ravel()
    active, run = store.active("strength"), trained(store, sheet(ROWS[:36], shuffled))
    assert codes(run.judgement.objections) >= {"no_skill", "plainly_worse"}
    assert "poor_error" in codes(run.judgement.cautions)
    old = judge(as_0_2_0_stored_it(run.model), as_0_2_0_stored_it(active))
    assert codes(old.objections) == codes(run.judgement.objections)


@pytest.mark.parametrize("seed", [0, 2])
def test_months_of_one_mix_with_a_weaker_cement_are_activated(seed):
    site, store = Site(seed), open_store()
    mixes = site.mixes(14)
    trained(store, sheet(*site.cast(mixes)))
    weighed = mixes[[0] * 80] * np.random.default_rng(0).normal(1, 0.008, (80, mixes.shape[1]))
    rows, mpa = site.cast(weighed.round())
    mpa[90:] *= 0.75  # from the 31st batch
    production = sheet(rows, mpa, reference=np.repeat(range(80), 3))
    assert trained(store, production, add=True).judgement.objections == []


def test_added_results_in_the_wrong_unit_are_held_back(store):
    run = trained(store, sheet(ROWS[36:], 3 * MPA[36:]), add=True)
    assert "plainly_worse" in codes(run.judgement.objections)


def test_mixes_that_are_all_alike_are_not_said_to_lack_skill():
    rows = np.tile(ROWS[:3], (4, 1))
    rows[:, 2] += np.repeat([0, 20, 40, 60], 3)
    mpa = np.tile(MPA[:3], 4) * np.random.default_rng(0).lognormal(0, 0.06, 12)
    run = trained(open_store(), sheet(rows, mpa, mix_id=np.repeat([*"ABCD"], 3)))
    assert run.activated and "few_mixes" in codes(run.judgement.cautions)


def test_a_further_property_with_no_skill_holds_nothing_back():
    erratic = np.repeat([20, 280, 280, 20, 20, 280, 280, 20], 3)
    run = trained(open_store(), sheet(ROWS[:24], MPA[:24], slump_mm=erratic))
    assert run.activated and "no_skill" in codes(run.judgement.cautions)


def test_two_people_add_a_sheet_and_neither_loses_the_others_rows(store, groutwall, monkeypatch):
    base = store.active_id("strength")
    first, second = (
        trained(store, sheet(ROWS[part], MPA[part]), add=True, activate=False).model.id
        for part in (slice(36, 42), slice(42, 48))
    )
    client = TestClient(create_app(store.root))

    def listed():
        return {model["id"]: model for model in client.get("/models").json()["models"]}

    assert (listed()[second]["objections"], listed()[second]["added_to"]) == ([], base)
    assert client.post(f"/models/{first}/activate?replacing={base}").status_code == 200
    assert client.post(f"/models/{second}/activate?replacing={base}").status_code == 409
    assert client.post(f"/models/{second}/activate?replaceing={base}").status_code == 422
    assert [entry["model"] for entry in store.activations()] == [base, first]

    models = listed()
    assert {model["judged_against"] for model in map(models.get, (base, second))} == {first}
    assert codes(models[second]["objections"]) == {"active_model_changed"}
    assert (models[base]["objections"], models[base]["file_name"]) == ([], "trials.csv")
    assert "drops_results" in codes(models[base]["cautions"])
    starter = next(m for m in models.values() if (m["task"], m["basis"]) == ("strength", "starter"))
    assert codes(starter["objections"]) == {"replaces_measurements"}
    monkeypatch.setattr(active_models, "judge", None)  # each pair is judged once
    assert listed() == models

    assert "active_model_changed" in groutwall("models", "list", "--models", store.root).stdout
    used = groutwall("models", "use", second, "--models", store.root)
    assert models[second]["objections"][0]["message"] in used.stderr


@pytest.mark.parametrize("task", ["strength", "groutability"])
def test_models_of_earlier_formats_are_judged_against_each_other(task):
    first, second = (open_store(FIXTURES / f"format-{n}").active(task) for n in (1, 2))
    assert judge(first, None).objections == judge(second, None).objections == []
    # The later fixture has further properties, a further ingredient and a factor.
    lost = {"loses_property", "loses_domain"} if task == "strength" else set()
    assert codes(judge(first, second).objections) == lost
    assert "plainly_worse" not in codes(judge(second, first).objections)


def test_a_cement_source_that_was_learnt_as_a_number_still_answers():
    """As 0.2.0 could learn it, before the catalogue had it as a category."""
    content = sheet(ROWS[:18], MPA[:18], works=np.repeat([1, 2], 9))
    model = trained(open_store(), content, reading=ReadOptions(factors=["works"])).model
    card = model.card.model_validate_json(
        model.card.model_dump_json().replace('"works"', '"cement_source"')
    )
    old = replace(model, card=card, predictor=model.task.predictor(card, model.files))

    def predicted(model, name):
        asked = dict(zip(INPUTS, ROWS[10].tolist(), strict=True)) | {"other": {name: 2}}
        rows = model.task.collect([model.task.schema.model_validate(asked)])
        return model.predict(rows).columns["predicted_mpa"][0]

    assert predicted(old, "cement_source") == predicted(model, "works") > 0


@pytest.mark.parametrize("case", [(0, 4, 0.5), (7, 9, 0.3), (1100, 2000, 0.52)])
def test_the_binomial_tail_is_scipys(case):
    count, total, share = case
    assert binomial_tail(*case) == pytest.approx(binom.sf(count - 1, total, share))
