"""Dated production with undated trials, on simulated plants."""

import csv
import io
import json

import numpy as np
import pytest
from fastapi.testclient import TestClient

from benchmarks.simulated_sites import INPUTS, Site
from service.api.app import create_app
from service.concrete.catalogue import STRENGTH
from service.core.errors import InputError
from service.tasks import open_store
from training.run import train_file
from training.strength.programme import Programme
from training.strength.validation import Splits

AGES, FIRST_DAY = (7, 28), np.datetime64("2026-01-05")


def plant(seed, levels):
    """Twelve undated trials, then a batch a day of the first, with its strength times `levels`."""
    site, days = Site(seed), len(levels)
    mixes = site.mixes(12)
    rows, mpa = site.cast(np.vstack([mixes, site.production(mixes[:1], days)]), AGES)
    dates = np.r_[[""] * 12, (FIRST_DAY + np.arange(days)).astype(str)].repeat(2)
    nominal = np.r_[mixes[0], 28][None]
    now = levels[-1] * site.truth(nominal)[0]
    return rows, mpa * np.r_[np.ones(12), levels].repeat(2), dates, nominal, now


def as_file(rows, mpa, dates):
    text = io.StringIO()
    lines = (
        [*row, f"{result:.4g}", date] for row, result, date in zip(rows, mpa, dates, strict=True)
    )
    csv.writer(text).writerows([[*INPUTS, "strength_mpa", "cast_date"], *lines])
    return text.getvalue().encode()


@pytest.mark.parametrize("before", [0, 50])
def test_adding_fifty_batches_of_a_weaker_cement_activates_and_follows_it(tmp_path, ask, before):
    *columns, nominal, now = plant(before, np.repeat([1, 0.75], [before, 50]))
    store = open_store(tmp_path)
    trials = train_file(store, "strength", as_file(*(c[:24] for c in columns)))
    assert "evidence_ends" not in trials.model.card.metrics
    added = train_file(store, "strength", as_file(*(c[24:] for c in columns)), add=True)
    assert store.active("strength").id == added.model.id
    assert ask(added.model, nominal)["predicted_mpa"][0] == pytest.approx(now, rel=0.06)
    last = str(FIRST_DAY + before + 49)
    assert added.model.card.metrics["evidence_ends"] == last
    assert last in " ".join(added.summary)
    assert [last in n["message"] for n in added.model.notes if n["code"] == "evidence_ends"] == [
        True
    ]


def as_review_request(rows, mpa, dates):
    """A result for each batch, with its first test as a break."""
    results = [
        dict(zip(INPUTS, row, strict=True))
        | {"strength_mpa": float(f"{late:.4g}")}
        | {"breaks": [{"age_days": AGES[0], "strength_mpa": float(f"{early:.4g}")}]}
        | ({"cast_date": date} if date else {})
        for row, (early, late), date in zip(
            rows[1::2].tolist(), mpa.reshape(-1, 2), dates[::2], strict=True
        )
    ]
    return {"results": results, "spec": {"min_mpa": 1}}


def test_the_json_of_a_review_trains_the_model_that_its_sheet_does(tmp_path, ask):
    *columns, nominal, _ = plant(0, np.ones(20))
    request, store = as_review_request(*columns), open_store(tmp_path)
    client = TestClient(create_app(tmp_path))
    assert client.post("/compressive-strength/review", json=request).status_code == 200
    sheet, sent = (
        train_file(store, "strength", content).model
        for content in (as_file(*columns), json.dumps(request).encode())
    )
    for figure in "mixes", "batches", "evidence_ends":
        assert sent.card.metrics[figure] == sheet.card.metrics[figure]
    assert sent.card.metrics["held_out"]["rows"] == 64
    expected = ask(sheet, nominal)["predicted_mpa"]
    assert ask(sent, nominal)["predicted_mpa"] == pytest.approx(expected, rel=0.01)


def test_a_bad_result_in_json_is_named(tmp_path):
    request = as_review_request(*plant(0, np.ones(5))[:3])
    request["results"][2]["strength_mpa"] = -1
    with pytest.raises(InputError, match=r"result 3.*strength_mpa"):
        train_file(open_store(tmp_path), "strength", json.dumps(request).encode())


@pytest.mark.parametrize(
    "levels", [np.ones(80), np.linspace(1.2, 0.8, 80)], ids=["steady", "falling"]
)
def test_the_model_stands_for_the_latest_level(fit, ask, levels):
    """The falling plant's mean level is 25% above its latest."""
    errors = []
    for seed in range(4):
        rows, mpa, dates, nominal, now = plant(seed, levels)
        model, _ = fit(rows, mpa, cast_date=dates)
        errors.append(ask(model, nominal)["predicted_mpa"][0] / now - 1)
    assert np.abs(errors).mean() < 0.06


def test_a_change_that_no_earlier_result_shows_counts_against_the_model(fit):
    rows, mpa, dates, _, _ = plant(0, np.repeat([1, 0.5], [72, 8]))
    model, trained = fit(rows, mpa, cast_date=dates)
    assert np.median(trained.held_out["strength_mpa"][-16:] / mpa[-16:]) == pytest.approx(
        2, rel=0.15
    )
    assert model.card.metrics["held_out_forward"]["rows"] == 160


def test_each_dated_result_is_forecast_once_from_what_was_known_when_it_was_cast(dataset):
    rows, mpa, dates, _, _ = plant(0, np.ones(60))
    results = Programme.of(dataset(rows, mpa, cast_date=dates)).results(STRENGTH)
    splits = Splits.of(results.mix, results.cast_day, np.ones(12), np.random.default_rng(0))
    _, known, held = zip(*splits.each(results), strict=True)
    assert (np.sum(held, axis=0) == 1).all()
    for seen, asked in zip(known, held, strict=True):
        if np.isfinite(first := results.cast_day[asked].min()):
            assert (results.cast_day + results.age_days)[seen].max() < first
        else:
            assert not set(results.mix[seen]) & set(results.mix[asked])


def test_production_with_no_trials_and_one_mix_after_another(fit, ask):
    site = Site(1)
    mixes = site.mixes(3)
    rows, mpa = site.cast(mixes.repeat(20, axis=0), AGES)
    model, _ = fit(rows, mpa, cast_date=(FIRST_DAY + 2 * np.arange(60)).astype(str).repeat(2))
    assert model.card.metrics["batches"] == 60
    assert ask(model, rows[-1])["predicted_mpa"] == pytest.approx(site.truth(rows[-1:]), rel=0.08)


def test_the_dates_of_trials_alone_change_nothing(fit, trials, default):
    dates = (FIRST_DAY + np.arange(16)).astype(str).repeat(3)
    assert fit(*trials[0], cast_date=dates)[0].files["model.onnx"] == default[0].files["model.onnx"]


def test_a_stated_batch_is_never_inferred_or_overruled(strengths):
    site = Site(0)
    rows, mpa = site.cast(site.mixes(3).repeat(2, axis=0), AGES)
    assert strengths(rows, mpa).batches == 3
    assert strengths(rows, mpa, reference=np.repeat(list("abcdef"), 2)).batches == 6
    spelt = [name for n in range(6) for name in (f"T {n}", f"t{n}")]
    assert strengths(rows, mpa, reference=spelt, location=["P-1", ""] * 6).batches == 6
    rows[::2, 0] += 4  # the same load, with its weights written differently at each age
    assert strengths(rows, mpa, location=np.repeat(list("abcdef"), 2)).batches == 6
