import csv
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.simulated_sites import BATCH_SD, INPUTS, TEST_SD, Site
from service.concrete.catalogue import AGE, CATALOGUE
from service.core.errors import InputError
from training.report import render
from training.strength import paper
from training.strength.ensemble import Ensemble, Settings
from training.strength.priors import shipped

BENTONITE, SEPIOLITE = (
    INPUTS.index("bentonite_kg_m3"),
    INPUTS.index("sepiolite_kg_m3"),
)


def error(answers, mpa):
    return np.mean(np.abs(answers["predicted_mpa"] / mpa - 1))


def coverage(answers, mpa):
    return np.mean((answers["lower_mpa"] <= mpa) & (mpa <= answers["upper_mpa"]))


def width(answers):
    return np.log(answers["upper_mpa"] / answers["lower_mpa"])


def aged(row, ages):
    return np.column_stack([np.tile(row[:-1], (len(ages), 1)), ages])


def test_the_default_predicts_unseen_mixes_better_than_the_papers_recipe(
    default, paper, trials, ask
):
    rows, mpa = trials[1]
    answers = ask(default[0], rows)
    assert error(answers, mpa) < error(ask(paper[0], rows), mpa)
    assert np.mean(answers["domain"] == "outside") < 0.1
    assert default[0].card.outputs[3:] == ["ann", "svr", "gp"]
    assert paper[0].card.outputs[3:] == ["ann", "svr"]


def test_sixteen_trials_come_close_to_the_scatter_of_batches(fit, ask):
    """With a batch's 8% and a test's 6%, no model could err by less than 8% on average."""
    found = []
    for site in map(Site, range(1, 9)):
        model, _ = fit(*site.cast(site.mixes(16)))
        rows, mpa = site.cast(site.mixes(60))
        answers = ask(model, rows)
        found.append((error(answers, mpa), coverage(answers, mpa)))
    errors, held = np.transpose(found)
    assert errors.mean() < 0.12
    assert 0.85 < held.mean() < 0.95


def test_a_models_size_follows_its_levels_and_not_their_square(fit, ask):
    site, sizes = Site(5), []
    rows, mpa = site.cast(site.mixes(80), ages=[28])
    for count in 5, 10:
        levels = {f"f{n}": [f"L{x}" for x in site.rng.permutation(80) % 40] for n in range(count)}
        model, _ = fit(rows, mpa, **levels)
        sizes.append(len(model.files["model.onnx"]))
        assert set(
            ask(model, rows, **{n: np.array(c, object) for n, c in levels.items()})["domain"]
        ) == {"inside"}
    assert sizes[1] < 2.1 * sizes[0]


def test_every_training_row_is_inside(default, trials, ask):
    assert set(ask(default[0], trials[0][0])["domain"]) == {"inside"}


@pytest.mark.parametrize("method", ["default", "paper"])
def test_the_same_data_and_seed_give_the_same_model(fit, trials, default, method):
    rows, mpa = (part[:12] for part in trials[0])
    first = fit(rows, mpa, method=method)[0]
    assert fit(rows, mpa, method=method)[0].files == first.files
    assert fit(rows, mpa, method=method, seed=1)[0].files["model.onnx"] != first.files["model.onnx"]


@given(st.tuples(*(st.floats(q.low, q.high) for q in map(CATALOGUE.get, INPUTS))))
def test_strength_never_falls_with_age_for_any_mix(default, paper, values):
    rows = aged(np.array(values), np.geomspace(AGE.low, AGE.high, 120))
    for model, _ in (default, paper):
        outputs = model.predictor.evaluate(dict(zip(INPUTS, rows.T, strict=True)))
        assert np.isfinite(list(outputs.values())).all()
        assert np.diff(outputs["mean"]).min() > -1e-9
        assert outputs["sd"].min() > 0.02


def test_a_batch_gives_the_numbers_of_single_rows(default, trials, ask):
    rows = trials[1][0]
    together = ask(default[0], rows)
    for name in ("predicted_mpa", "lower_mpa", "upper_mpa", "ann_mpa"):
        assert [ask(default[0], row)[name][0] for row in rows] == together[name].tolist()


def test_the_interval_widens_away_from_the_data(default, trials, ask):
    rows = np.tile(trials[0][0][1], (3, 1))
    rows[:, 0] = rows[0, 0], 320, 450
    answers = ask(default[0], rows)
    assert (np.diff(width(answers)) > 0).all()
    assert answers["domain"][[0, 2]].tolist() == ["inside", "outside"]


def test_a_combination_never_tried_is_not_inside_though_each_input_is(default, trials, ask):
    rows = trials[0][0]
    odd = np.median(rows, axis=0)
    odd[[BENTONITE, SEPIOLITE]] = rows[:, [BENTONITE, SEPIOLITE]].max(axis=0)
    odd[1] = rows[:, 1].min()
    distance = default[0].predictor.evaluate(dict(zip(INPUTS, odd[:, None], strict=True)))
    assert distance["distance"][0] > 2
    assert ask(default[0], odd)["domain"][0] == "outside"


@pytest.mark.parametrize("method", ["default", "paper"])
def test_three_mixes_at_one_age_give_a_model_that_knows_its_limits(fit, ask, method):
    site = Site(2)
    rows, mpa = site.cast(site.mixes(3), ages=[28])
    model, trained = fit(rows, mpa, method=method)
    between = np.r_[rows[:, :-1].mean(axis=0), 28]
    answers = ask(model, aged(between, [28, 7, 90, 365]))
    assert width(answers)[0] > 2 * np.log(1.3)
    assert width(answers)[1:].min() > width(answers)[0]
    assert answers["domain"][1:].tolist() == ["near", "near", "outside"]
    assert "only 3 mixes" in " ".join(trained.summary)
    assert "Members compared" in render(model, trained.summary, trained.sections(model))


def test_identical_results_are_no_reason_for_certainty(fit, trials, ask):
    rows = trials[0][0][:12]
    answers = ask(fit(rows, np.full(len(rows), 2.0))[0], trials[1][0])
    assert width(answers).min() > 2 * np.log(1.05)


def test_fewer_than_three_mixes_are_refused(fit, trials):
    rows, mpa = (part[:6] for part in trials[0])
    with pytest.raises(InputError, match="at least 3 different mixes, and these are of 2"):
        fit(rows, mpa, mix_id=list("abcdef"))


def test_one_clay_on_request(fit, trials, ask):
    rows, mpa = trials[0]
    model, trained = fit(rows, mpa, clay="bentonite")
    assert trained.rows_used == np.count_nonzero(rows[:, BENTONITE]) == 24
    assert set(ask(model, rows[rows[:, SEPIOLITE] > 0])["domain"]) == {"outside"}
    only = rows[:, BENTONITE] > 0
    with pytest.raises(InputError, match="no mix has sepiolite as its one clay"):
        fit(rows[only], mpa[only], clay="sepiolite")


def test_a_typo_is_named_and_does_no_harm(fit, trials, default, ask):
    rows, mpa = trials[0]
    model, trained = fit(rows, np.where(np.arange(len(mpa)) == 20, 10 * mpa, mpa))
    assert [line[:18] for line in trained.summary if "aside" in line] == ["Set aside row 22: "]
    assert trained.rows_used == len(mpa) - 1
    unseen, measured = trials[1]
    assert error(ask(model, unseen), measured) < error(ask(default[0], unseen), measured) + 0.01


@pytest.mark.parametrize("named", [False, True])
def test_production_records_give_tight_intervals_and_useful_breaks(fit, ask, named):
    site = Site(3)
    nominal = site.mixes(4)
    rows, mpa = site.cast(site.production(nominal, 120))
    ids = [f"M{batch % 4}" for batch in np.arange(len(mpa)) // 3] if named else [""] * len(mpa)
    model, _ = fit(rows, mpa, mix_id=ids)
    assert (model.card.metrics["mixes"], model.card.metrics["batches"]) == (4, 120)
    rows, mpa = site.cast(site.production(nominal, 400), ages=[7, 28])
    alone, given = ask(model, rows[1::2]), ask(model, rows[1::2], (7, mpa[::2]))
    assert np.median(width(alone)) == pytest.approx(3.29 * np.hypot(BATCH_SD, TEST_SD), rel=0.2)
    assert error(given, mpa[1::2]) < 0.88 * error(alone, mpa[1::2])
    assert 0.85 < coverage(alone, mpa[1::2]) < 0.97
    assert 0.85 < coverage(given, mpa[1::2]) < 0.97


def test_production_records_that_give_only_nominal_weights(fit, ask):
    site = Site(3)
    masses = site.mixes(3).repeat(40, axis=0)
    model, trained = fit(*site.cast(masses))
    rows, mpa = site.cast(masses.repeat(4, axis=0), ages=[7, 28])
    alone, given = ask(model, rows[1::2]), ask(model, rows[1::2], (7, mpa[::2]))
    assert np.median(width(alone)) == pytest.approx(3.29 * np.hypot(BATCH_SD, TEST_SD), rel=0.3)
    assert min(coverage(alone, mpa[1::2]), coverage(given, mpa[1::2])) > 0.85
    assert "give each batch its own mix_id" in " ".join(trained.summary)


def test_wild_scatter_is_not_trimmed_away_as_typos(fit, trials):
    rows = trials[0][0][:24]
    model, trained = fit(rows, np.random.default_rng(0).lognormal(0, 2, 24))
    assert trained.rows_used == 24
    assert "too many to be typing errors" in " ".join(trained.summary)
    assert model.card.metrics["held_out"]["interval_factor"] > 8


def test_no_search_parts_a_mix(trials, strengths, monkeypatch):
    rows, mpa = trials[0]
    results = strengths(
        np.tile(rows, (2, 1)), np.r_[mpa, 1.05 * mpa], mix_id=list(map(str, range(96)))
    )
    overlaps = []

    class Watched(paper.SVR):
        def predict(self, inputs):
            overlaps.append(self.seen & {tuple(line[:-1]) for line in inputs})
            return super().predict(inputs)

        def fit(self, inputs, target):
            self.seen = {tuple(line[:-1]) for line in inputs}
            return super().fit(inputs, target)

    monkeypatch.setattr(paper, "SVR", Watched)
    Ensemble(results, Settings("paper", shipped(), np.random.default_rng(0)))
    assert len(overlaps) > 100
    assert not any(overlaps)


def test_the_report_holds_every_analysis(default):
    model, trained = default
    page = render(model, trained.summary, trained.sections(model))
    assert page.count("data:image/png") == 6
    assert "Gaussian process" in page
    assert "Two inputs together" in page


def test_unseen_cemented_soil(fit, ask, reference_data):
    folder, name = reference_data / "strength", "cemented_soil_zhang2022"
    table = list(csv.DictReader((folder / f"{name}.csv").read_text().splitlines()))
    rows = np.array([[row.get(column, 0) for column in INPUTS] for row in table], dtype=float)
    mpa = np.array([row["strength_mpa"] for row in table], dtype=float)
    twelve = json.loads((folder / "splits.json").read_text())[name]["twelve_training_mixes"][0]
    seen = np.isin([row["mix_id"] for row in table], twelve)
    model, trained = fit(rows[seen], mpa[seen])
    assert trained.rows_used == 72
    assert error(ask(model, rows[~seen]), mpa[~seen]) < 0.25


def test_trials_that_vary_one_thing_at_a_time_allow_for_interactions(fit, ask, reference_data):
    text = (reference_data / "strength" / "cemented_soil_zhang2022.csv").read_text()
    table = list(csv.DictReader(text.splitlines()))
    rows = np.array([[row.get(column, 0) for column in INPUTS] for row in table], dtype=float)
    mpa = np.array([row["strength_mpa"] for row in table], dtype=float)
    held = []
    for cement, water in ("C12", "W60"), ("C18", "W70"), ("C30", "W80"):
        seen = np.array([cement in row["mix_id"] or water in row["mix_id"] for row in table])
        held.append(coverage(ask(fit(rows[seen], mpa[seen])[0], rows[~seen]), mpa[~seen]))
    assert np.mean(held) > 0.84


def test_a_mix_without_a_clay_or_with_both_is_outside(default, trials, ask):
    """Each tested mix had one clay."""
    rows = np.tile(trials[0][0][1], (2, 1))
    rows[:, [BENTONITE, SEPIOLITE]] = [0, 0], [20, 20]
    assert ask(default[0], rows)["domain"].tolist() == ["outside", "outside"]


@pytest.mark.parametrize("factor", [0, 0.1, 0.3])
def test_a_mix_that_failed_at_every_age_is_evidence_and_never_within(fit, trials, ask, factor):
    rows, mpa = (part[:36] for part in trials[0])
    failed = np.arange(len(mpa)) // 3 == 4
    model, trained = fit(rows, np.where(failed, factor * mpa, mpa))
    assert not any("typing error" in line for line in trained.summary)
    alike = np.vstack([rows[failed][1], rows[failed][1] * np.r_[[1.01] * 7, 1]])
    answers = ask(model, alike, spec_min_mpa=0.55 * mpa[failed][1])
    assert "within" not in answers["conformity"][answers["domain"] != "outside"]


def test_an_unused_column_that_explains_the_errors_is_named(fit, trials):
    rows, mpa = trials[0]
    rng, mixes = np.random.default_rng(0), np.arange(len(mpa)) // 3
    warm, idle = (rng.permutation(np.arange(16) % 2)[mixes] for _ in range(2))
    unused = {"Tank": np.where(warm, "warm", "cold"), "Technician": np.where(idle, "A", "B")}
    _, trained = fit(rows, mpa * (1 + 0.6 * warm), unused=unused | {"No": mixes.astype(str)})
    (hint,) = [line for line in trained.summary if "unused column" in line]
    assert '--factor "Tank"' in hint
