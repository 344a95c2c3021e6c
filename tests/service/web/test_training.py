"""Training, comparing, activating and rolling back on the page, and forms made from a card.

The rows are simulated. They leave out the column that says so, to stand for a site's own.
"""

import re
import runpy
import subprocess
import sys
from itertools import product

import numpy as np
import pytest
from playwright.sync_api import expect

from service.api import jobs
from service.models.store import starter_id

INJECTION_HEADER = (
    "soil_d10_mm,soil_d15_mm,passing_0_6mm_pct,grout_d85_um,relative_density_pct,"
    "water_cement_ratio,pressure_kpa,groutable"
)


@pytest.fixture
def programme(examples):
    """Trial mixes with a site's own ingredient and factor, as a CSV file with this much scatter."""
    plant = runpy.run_path(str(examples / "simulate.py"))

    def write(scatter):
        rng, lines = np.random.default_rng(0), []
        for row in plant["trial_mixes"](rng):
            number = int(row["mix_id"][1:])
            row |= {"zeolite_kg_m3": 10 + 7 * number % 20, "Plant": "AB"[number % 2]}
            row["strength_mpa"] *= (1.3 if row["Plant"] == "B" else 1) * rng.lognormal(0, scatter)
            row["slump_mm"] = round(plant["true_slump_mm"](row))
            lines.append(",".join(map(str, row.values())))
        return "\n".join([",".join(row), *lines]).encode()

    return write


@pytest.fixture
def let_train(monkeypatch, examples):
    """Jobs of the `site` run until they are cancelled, or until this function lets them train."""
    waiting = []

    def spawn(job, store):
        wait = "import runpy; input(); runpy.run_module('training.background', run_name='__main__')"
        command = [sys.executable, "-c", wait, store, job.path]
        waiting.append(
            subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0, cwd=examples.parent)
        )
        return waiting[-1]

    monkeypatch.setattr(jobs, "_spawn", spawn)
    yield lambda: waiting[-1].stdin.write(b"\n")
    for process in waiting:
        process.stdin.close()


def test_a_sites_own_ingredient_and_factor_reach_every_form(site, visit, programme):
    tab = visit("/#train", url=site)
    tab.drop("trials.csv", programme(scatter=0))
    tab.field("What “Plant").select_option(label="A factor to learn from")
    tab.press("Train on 54 rows")
    tab.wait_for("The new model is stored, and is not active")
    comparison = tab.main.get_by_role("region", name="Comparison")
    expect(comparison).to_contain_text(
        re.compile(r"Compressive strength\s+\d+% mean error.*Never measured")
    )
    expect(tab.model).to_contain_text("Starter")
    tab.press("Activate")
    expect(tab.model).to_contain_text(re.compile(r"Site model: 54 measured rows.*\d+% mean error"))
    expect(tab.model).to_contain_text(re.compile(r"Other mean errors: slump [\d.]+ mm"))
    tab.press("Training report")
    expect(tab.page.frame_locator("iframe").locator("body")).to_contain_text(
        re.compile("zeolite", re.I)
    )
    tab.press("Close")

    tab.main.get_by_role("link", name="Next: design a mix").click()
    tab.specify(
        {"Compressive strength minimum": "2", "Slump minimum": "150", "Slump maximum": "230"}
    )
    tab.type({"Zeolite minimum": "18"})
    tab.press("Design")
    expect(tab.field("Plant")).to_have_accessible_description("Required.")
    tab.field("Plant").select_option("B")
    tab.press("Design")
    tab.answer.get_by_role("button", name="See its curves").first.click()
    assert float(tab.field("Zeolite").input_value()) >= 18
    properties = tab.answer.get_by_role("region", name="Properties")
    expect(properties).to_contain_text(re.compile(r"Slump mm\s+Within spec\s+\d+.*150 to 230"))

    def estimate():
        return float(tab.answer.locator(".estimate").inner_text().split()[0])

    from_b = estimate()
    tab.field("Plant").select_option("A")
    tab.press("Predict")
    assert from_b / estimate() == pytest.approx(1.3, abs=0.15)

    tab.go("Predict a sheet")
    tab.specify(
        {"Slump minimum": "", "Slump maximum": "100", "Compressive strength minimum": "0.1"}
    )
    header = "cement_kg_m3,water_kg_m3,bentonite_kg_m3,sand_kg_m3,gravel_kg_m3,zeolite_kg_m3"
    tab.drop("pour.csv", f"Panel,{header},Plant,age_days\n1,150,340,40,820,757,20,B,28".encode())
    # The plant gives 190 mm. The strength passes, but a pass is not shown beside a failure.
    expect(tab.answer.locator("td").nth(2)).to_have_text("Above spec Slump")

    tab.go("Train")
    tab.drop("more.csv", b"\n".join(programme(scatter=0.02).splitlines()[:7]))
    tab.main.get_by_label("Also use the active model's 54 rows").check()
    tab.press("Train on 6 rows")
    tab.wait_for("The file contradicts")
    tab.press("Replace the stored results")
    expect(comparison).to_contain_text(re.compile("54 measured rows.*54 measured"))

    tab.go("Models")
    tab.main.get_by_role("article", name=starter_id("strength")).get_by_role("button").first.click()
    expect(tab.dialog).to_contain_text("would replace one that does")
    tab.press("Activate it anyway")
    tab.go("Predict one mix")
    expect(tab.model).to_contain_text("Starter")
    expect(tab.field("Zeolite")).to_have_count(0)


def test_the_banner_follows_the_store_and_shows_a_poor_model(
    site, visit, groutwall, programme, tmp_path
):
    tab = visit("/#strength", url=site)
    tab.predict()
    expect(tab.answer).to_contain_text("MPa")
    (tmp_path / "noisy.csv").write_bytes(programme(scatter=0.6))
    groutwall("train", "strength", tmp_path / "noisy.csv", "--activate")
    expect(tab.model).to_contain_text("too poor to rely on")
    expect(tab.answer).to_be_empty()

    (tmp_path / "default-models" / "active-strength").unlink()
    expect(tab.model).to_contain_text("last good model")
    tab.predict({"Zeolite": "20"})
    expect(tab.answer).to_contain_text("at 28 days")
    expect(tab.model).to_contain_text("last good model")


@pytest.mark.parametrize(
    ("trials", "colour", "words"),
    [
        ([(0.9, "yes"), (0.7, "yes"), (0.12, "no"), (0.1, "no")], "doubtful", "only 4 trials"),
        # Each soil both took the grout and refused it, so nothing can beat guessing.
        (list(product(np.linspace(0.1, 0.5, 10), ["yes", "no"])), "poor", "too poor to rely on"),
    ],
)
def test_a_grouting_model_looks_no_better_than_its_trials(
    site, visit, groutwall, tmp_path, trials, colour, words
):
    lines = [
        f"{0.8 * d15:.3f},{d15:.3f},{10 if d15 > 0.6 else 60},25,50,1,200,{outcome}"
        for d15, outcome in trials
    ]
    (tmp_path / "trials.csv").write_text("\n".join([INJECTION_HEADER, *lines]))
    groutwall("train", "groutability", tmp_path / "trials.csv", "--activate")
    tab = visit("/#groutability", url=site)
    expect(tab.model).to_contain_text(words)
    expect(tab.model).to_have_class(re.compile(colour))


def test_a_trial_sheet_comes_back_with_no_question_on_the_columns_of_estimates(visit):
    tab = visit("/#plan")
    tab.press("Plan the trials")
    _, sheet = tab.download("Download CSV")
    assert b"predicted_mpa" in sheet
    tab.go("Train")
    tab.drop("trials.csv", sheet)
    expect(tab.main.get_by_role("button", name="Train on")).to_be_enabled()
    records = tab.main.get_by_role("region", name="The first records")
    expect(records).to_contain_text("Cement")
    expect(records).not_to_contain_text("Compressive strength")  # an estimate is no result


def test_training_is_offered_only_once_every_row_can_be_read(visit):
    tab = visit("/#train-grouting")
    header = INJECTION_HEADER.replace("groutable", "Xq")
    tab.drop("trials.csv", f"{header}\n0.3,0.38,40,25,50,1,high,yes".encode())
    tab.field("What “Xq").select_option(label="Groutable")
    expect(tab.main).to_contain_text("Row 2, “pressure_kpa”")
    expect(tab.main.get_by_role("button", name="Train on")).to_have_count(0)
    tab.drop("trials.csv", f"{header}\n0.3,0.38,40,25,50,1,200,yes".encode())
    expect(tab.main.get_by_role("button", name="Train on 1 row")).to_be_visible()


def test_a_job_is_cancelled_and_a_simulated_model_is_activated_only_on_purpose(
    site, visit, examples, let_train
):
    tab = visit("/#train", url=site)
    tab.drop("injections.csv", (examples / "injection_trials.csv").read_bytes())
    tab.press("Train on 90 rows")
    tab.press("Cancel training")
    tab.wait_for("No model was trained")
    tab.press("Train on 90 rows")
    tab.page.get_by_role("progressbar").wait_for()
    tab.page.reload()
    tab.page.get_by_role("progressbar").wait_for()
    let_train()
    tab.press("Activate")
    expect(tab.dialog).to_contain_text("says nothing about your site")
    tab.press("Cancel")
    expect(tab.model).to_contain_text("Starter")
    tab.press("Activate")
    tab.press("Activate it anyway")
    expect(tab.model).to_contain_text(re.compile(r"Simulated model.*right in \d+ of 90 trials"))
