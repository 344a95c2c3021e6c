from pathlib import Path

import numpy as np
import pytest

from benchmarks.groutability_accuracy import Measured, measure, starter
from benchmarks.groutability_sites import KINDS, as_rows, as_uniform_sands, site, trained_on
from service.core.errors import InputError
from service.grouting import monotonicity, rulebook
from service.grouting.criteria import VERDICTS
from service.models.judgement import judge
from service.tasks import open_store
from training import report
from training.groutability.validation import Agreement, folds

WEAK_TRIALS = Path(__file__).with_name("weak_trials.csv")  # made up


def rendered(model, trained):
    return report.render(model, trained.summary, trained.sections(model))


def test_simulated_sites_are_learnt_from_83_cases():
    kinds = ("straight", "shifted", "linear", "bowl", "paired", "contrary")
    results = [measure(site(kind, 500), 83, "default") for kind in kinds]
    mean = Measured(*np.mean(results, axis=0))
    assert mean.accuracy >= max(0.91, mean.logistic - 0.01)
    assert mean.decisive >= 0.6 and mean.right / mean.decisive >= 0.95 and mean.outside < 0.01
    assert mean.claimed == pytest.approx(mean.right, abs=0.02)


def test_ten_trials_decide_much_and_are_seldom_wrong():
    mean = Measured(*np.mean([measure(site(kind, 500), 10, "default") for kind in KINDS], axis=0))
    assert mean.decisive >= 0.4 and mean.right / mean.decisive >= 0.93 and not mean.held_back


def typical(*ratios):
    return np.array([[1.5, 55, 200, 30, ratio] for ratio in ratios], dtype=float).T


def served(model, *ratios):
    return model.predictor.answer(as_uniform_sands(typical(*ratios)), False).columns


def test_one_trial_starts_from_the_criteria_and_moves_the_boundary():
    went_in, trained = trained_on(typical(20), np.ones(1))
    stopped, _ = trained_on(typical(20), np.zeros(1))
    assert served(went_in, 4, 17, 80)["verdict"].tolist() == list(VERDICTS[:3])
    assert served(stopped, 20)["score"] < 0.5 < served(went_in, 20)["score"]
    assert not judge(went_in, starter()).objections and rendered(went_in, trained)


def test_no_chance_is_stated_that_the_held_out_trials_cannot_show():
    few = served(trained_on(typical(5, 8, 90), np.array([0.0, 0, 1]))[0], 4, 20, 120)
    assert np.isnan(few["probability"]).all()
    few = served(trained_on(typical(20), np.ones(1))[0], 120)
    assert np.isnan(few["probability"]).all() and "right in only 45 to 69%" in few["reason"][0]
    ratios = np.array([4, 5, 6, 7, 8, 50, 60, 70, 80, 90])
    ten = served(trained_on(typical(*ratios), (ratios > 20) * 1.0)[0], 4, 90)
    assert ten["probability"] == pytest.approx([1 / 12, 11 / 12], abs=0.001)


def test_a_few_successes_do_not_outrank_the_criteria():
    model, _ = trained_on(typical(12, 13, 14), np.ones(3))
    assert served(model, 24)["verdict"] == "field_trial"


def test_one_unknown_density_does_not_make_every_density_tested():
    x = typical(8, 30, 60)
    x[1, 0] = np.nan
    density = trained_on(x, np.array([0.0, 1, 1]))[0].card.domain[1]
    assert (density.low, density.high) == (55, 55) and density.near_high < 95


def test_a_failure_that_the_screens_would_pass_ends_their_say():
    assert served(starter(), 50)["verdict"] == "groutable"
    assert served(trained_on(typical(60), np.zeros(1))[0], 50)["verdict"] == "field_trial"


def test_a_model_no_better_than_guessing_is_never_more_decisive_than_the_criteria(
    groutwall, tmp_path
):
    run = groutwall("train", "groutability", WEAK_TRIALS, "--models", tmp_path, "--activate")
    assert "no skill" in run.stdout + run.stderr
    x = site("straight", 0)(2000)[0]
    model = open_store(tmp_path).active("groutability")
    for rows in (as_rows(x), as_uniform_sands(x)):
        own, screens = (each.predictor.answer(rows, False).columns for each in (model, starter()))
        decisive = own["verdict"] != "field_trial"
        assert decisive.any() and (own["verdict"] == screens["verdict"])[decisive].all()
        assert model.card.basis == "site_data" and np.isnan(own["probability"]).all()


@pytest.fixture(scope="module")
def established():
    return trained_on(*site("straight", 8)(60))[0]


@pytest.mark.parametrize(
    ("change", "code"),
    [("elsewhere", "loses_domain"), ("few", "plainly_worse"), ("other site", "plainly_worse")],
)
def test_a_model_that_would_leave_the_site_worse_off_is_objected_to(established, change, code):
    x, outcome = site("straight", 8)(12)
    match change:
        case "elsewhere":
            x[2] += 5000
        case "few":
            x, outcome = typical(90), np.zeros(1)
        case "other site":
            x[4] *= 6
    judgement = judge(trained_on(x, outcome)[0], established)
    assert [objection["code"] for objection in judgement.objections] == [code]
    assert judgement.add_advised


def test_more_trials_of_the_same_site_meet_no_objection(established):
    draw = site("straight", 8)
    judgement = judge(
        trained_on(*map(np.hstack, zip(draw(60), draw(10), strict=True)))[0], established
    )
    assert (judgement.objections, judgement.cautions) == ([], [])
    # The first 60 are the active model's own, so only ten can be compared held out.
    compared = {found["code"]: found["results"] for found in judgement.comparisons}
    assert compared == {"new_results": 10, "earlier_results": 60}


def test_deciding_more_cases_than_the_starter_is_no_ground_for_an_objection():
    # With no D10 the starter passes nothing, so it meets far fewer of the flukes.
    assert judge(trained_on(*site("shifted", 1)(600))[0], starter()).objections == []


@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_few_trials_decide_nothing_that_the_starter_does_not(count):
    x = typical(30, 8, 90)[:, :count]
    model = trained_on(x, (x[4] > 20) * 1.0)[0]
    rows = as_uniform_sands(site("shifted", 0)(1000)[0])
    own, screens = (each.predictor.answer(rows, False).columns for each in (model, starter()))
    decisive = own["verdict"] != "field_trial"
    assert decisive.any() and (own["verdict"] == screens["verdict"])[decisive].all()
    passes = own["verdict"] == "groutable"
    assert (own["reason"] == screens["reason"])[passes].all()


def test_the_stored_rows_train_again_and_take_more(groutwall, tmp_path):
    first, store = tmp_path / "first.csv", tmp_path / "store"
    store.mkdir()
    header = (
        "D10 (mm),D15 (mm),Passing 0.6 mm (%),Fines (%),SPT N,Cement d95 (um),w/c,P,groutable\n"
    )
    first.write_text(header + "0.5,0.55,17,2,12,16,1,200,yes\n0.05,0.07,95,16,20,16,1,200,no\n")
    assert groutwall("train", "groutability", first, "--models", store).returncode == 0
    model = open_store(store).active("groutability")
    assert model.card.parameters["grading"]["fines_pct"] == 3
    again = tmp_path / "again.csv"
    again.write_bytes(model.training_rows())
    assert groutwall("train", "groutability", again, "--models", store).returncode == 0
    assert open_store(store).active("groutability").files["rules.json"] == model.files["rules.json"]
    first.write_text(header + "0.3,0.35,30,1,15,16,1,200,yes\n")
    assert groutwall("train", "groutability", first, "--models", store, "--add").returncode == 0
    assert open_store(store).active("groutability").card.measured_rows == 3


def test_r2_is_the_square_of_the_papers_correlation():
    # By its Eq. 16: (4 x 1.4 - 2 x 2) / (sqrt(4 x 2 - 4) x sqrt(4 x 1.26 - 4)).
    found = Agreement.of(np.array([0.1, 0.5, 0.6, 0.8]), np.array([0.0, 0, 1, 1]))
    assert found.rmse == pytest.approx((0.46 / 4) ** 0.5, abs=1e-4)
    assert found.r2 == pytest.approx(1.6**2 / (4 * 1.04), abs=1e-4)


def test_the_model_depends_on_its_data_and_seed_alone():
    x, outcome = site("paired", 2)(50)
    first, _ = trained_on(x, outcome)
    again, trained = trained_on(x, outcome)
    assert again.files == first.files
    page = rendered(again, trained)
    assert page.count("<img") == 2 and "If D15/d85 is" in page
    assert "Mitchell" in page and "R²" in page and "neural network, held out" in page


def test_shuffled_outcomes_give_field_trials():
    draw = site("straight", 3)
    x, outcome = draw(60)
    model, trained = trained_on(x, np.random.default_rng(0).permutation(outcome))
    verdicts = model.predictor.answer(as_rows(draw(500)[0]), False).columns["verdict"]
    assert np.mean(verdicts == "field_trial") > 0.97
    assert [found["code"] for found in judge(model, None).objections] == ["no_skill"]
    assert model.card.metrics["accuracy"] < 0.7 and rendered(model, trained)


@pytest.mark.parametrize("awkward", ["constant", "one_ratio", "zeros", "few"])
def test_awkward_files_give_a_bounded_monotone_model(awkward):
    x, outcome = site("straight", 4)(15 if awkward == "few" else 40)
    match awkward:
        case "constant":
            x[:3] = [[1], [100], [200]]
        case "one_ratio":
            x[4] = 20
        case "zeros":
            x[1:4, ::2] = 0
    model, trained = trained_on(x, outcome)
    low, high = monotonicity.output_limits(rulebook.read(model.files[rulebook.RULES_FILE])[0])
    assert monotonicity.RATIO in model.predictor.judge.scorer.ordered and 0 <= low <= high <= 1
    chance = model.predictor.answer(as_rows(x), False).columns["probability"]
    chance = chance[~np.isnan(chance)]
    assert ((chance > 0) & (chance < 1)).all() and rendered(model, trained)


def test_the_papers_recipe_searches_types_and_counts():
    model, trained = trained_on(*site("straight", 5)(40), method="paper")
    table = trained.sections(model)[3].parts[1].rows
    assert len(table) == 20 and table[0][0] == model.card.metrics["chosen"]["membership"]
    assert all(float(row[4]) < float(row[5]) for row in table)
    assert not model.predictor.judge.scorer.ordered


def test_repeats_of_a_case_share_a_fold():
    x, outcome = site("straight", 6)(20)
    held = np.array(list(folds(np.tile(x, 3), np.tile(outcome, 3), 5, 0)))
    assert (held.sum(axis=0) == 1).all() and (held[:, :20] == held[:, 40:]).all()


@pytest.mark.parametrize(
    ("outcome", "options", "message"),
    [
        ([0, 1] * 7, {"method": "paper"}, "too few cases"),
        ([0] * 3 + [1] * 27, {"method": "paper"}, "27 groutable, 3 not"),
        ([0, 1] * 15, {"membership": "bell"}, "need --method paper"),
        ([0, 1] * 15, {"method": "paper", "membership": "square"}, "must be one of"),
        ([0, 1] * 15, {"method": "paper", "counts": (2, 3)}, "--counts needs"),
        ([0, 1] * 15, {"method": "paper", "counts": (9,) * 5}, "at most 1024"),
    ],
)
def test_unusable_calls_say_why(outcome, options, message):
    x, _ = site("straight", 7)(len(outcome))
    with pytest.raises(InputError, match=message):
        trained_on(x, np.array(outcome, dtype=float), **options)
