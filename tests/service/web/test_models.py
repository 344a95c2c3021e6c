"""The service's judgement of a model on the page, with two people at once.

The rows are simulated. They leave out the column that says so, to stand for a site's own.
"""

import re

import pytest
from playwright.sync_api import expect

from service.tasks import open_store

PHONE = {"viewport": {"width": 390, "height": 780}, "has_touch": True, "is_mobile": True}
ACTIVATE = re.compile("^Activate$")
STORED = "The new model is stored, and is not active"


@pytest.fixture
def sheet(examples):
    """Some rows of an example file, under its header."""

    def cut(name, first, last):
        lines = (examples / name).read_text().splitlines()
        return "\n".join(
            line.rpartition(",")[0] for line in [lines[0], *lines[1 + first : 1 + last]]
        )

    return cut


@pytest.fixture
def train(groutwall, tmp_path):
    """Train by the command, and give the model's id."""

    def run(task, name, text, *options):
        (tmp_path / name).write_text(text)
        return groutwall("train", task, tmp_path / name, *options).stdout.strip()

    return run


def add(tab, name, text):
    tab.drop(name, text.encode())
    tab.main.get_by_label("Also use the active model's").check()
    tab.press("Train on")


def active_rows(task):
    return open_store(None).active(task).records.size


def rows_of(tab, label):
    return tab.main.get_by_role("region", name=label).locator("tbody tr")


def test_two_people_add_a_sheet_each_and_neither_loses_rows(site, visit, train, sheet):
    train("strength", "first.csv", sheet("trial_mixes.csv", 0, 36))
    anna, ben = (visit("/#train", url=site) for _ in range(2))
    add(anna, "east.csv", sheet("trial_mixes.csv", 36, 42))
    anna.wait_for(STORED)
    anna.go("Models")
    add(ben, "west.csv", sheet("trial_mixes.csv", 42, 48))
    ben.wait_for(STORED)

    anna.go("Train")  # to her own job, although his is the later
    expect(anna.main).to_contain_text("From east.csv")
    expect(rows_of(anna, "Latest jobs")).to_contain_text(["west.csv", "east.csv"])
    activate(anna)
    assert active_rows("strength") == 42

    ben.press(ACTIVATE)
    expect(ben.dialog.get_by_role("heading")).to_have_text("The active model has changed")
    expect(ben.dialog).to_contain_text("east.csv")
    ben.dialog.get_by_role("button", name="Add its file again").click()
    expect(ben.main.get_by_label("Also use the active model's 42 rows")).to_be_checked()
    ben.press("Train on 6 rows")
    ben.wait_for(STORED)
    activate(ben)
    assert active_rows("strength") == 48


def activate(tab):
    """Whatever cautions there may be."""
    tab.press(ACTIVATE)
    done = tab.main.get_by_role("heading", name="is now the active one")
    expect(tab.dialog.or_(done)).to_be_visible()
    if tab.dialog.is_visible():
        tab.press("Activate it anyway")
    expect(done).to_be_focused()


def test_a_change_while_the_question_is_open_is_asked_about_too(
    site, visit, train, sheet, groutwall
):
    first, second = (
        train("groutability", f"{n}.csv", sheet("injection_trials.csv", 0, n), "--no-activate")
        for n in (6, 8)
    )
    tab = visit("/#models", url=site, refusals=[409])
    tab.main.get_by_role("article", name=first).get_by_role("button", name="Activate").click()
    expect(tab.dialog).to_contain_text("only 6 trials")
    groutwall("models", "use", second)
    tab.press("Activate it anyway")
    expect(tab.dialog.get_by_role("heading")).to_have_text("The active model has changed")
    tab.press("Cancel")
    assert open_store(None).active_id("groutability") == second


def test_a_model_with_no_skill_is_asked_about_in_the_services_words(site, visit, train, sheet):
    header, *trials = sheet("injection_trials.csv", 0, 12).splitlines()
    both_ways = [
        f"{trial.rpartition(',')[0].replace('column', outcome)},{outcome}"
        for trial in trials
        for outcome in ("yes", "no")
    ]
    model = train("groutability", "coin.csv", "\n".join([header, *both_ways]))
    tab = visit("/#models", url=site)
    listed = tab.page.request.get(f"{site}/models").json()["models"]
    (objection, *_) = next(one for one in listed if one["id"] == model)["objections"]
    assert objection["code"] == "no_skill"
    article = tab.main.get_by_role("article", name=model)
    expect(article).to_contain_text(objection["message"])
    expect(article).to_have_class(re.compile("poor"))
    article.get_by_role("button", name="Activate").click()
    expect(tab.dialog).to_contain_text(objection["message"])
    tab.press("Cancel")
    assert open_store(None).activations() == []


def test_every_activation_is_listed_and_only_an_older_model_is_a_roll_back(
    site, visit, train, sheet
):
    older, newer = (
        train("groutability", f"{n}.csv", sheet("injection_trials.csv", 0, n), "--activate")
        for n in (6, 8)
    )
    tab = visit("/#models", url=site, **PHONE)
    first, second = (tab.main.get_by_role("article", name=model) for model in (older, newer))
    expect(first).to_contain_text(re.compile(r"From 6\.csv\. Stored \d+ \w+ 20\d\d"))
    first.get_by_role("button", name="Try it in this tab").click()
    expect(first.get_by_role("heading")).to_be_focused()
    first.get_by_role("button", name="Roll back to it").click()
    tab.press("Activate it anyway")
    expect(rows_of(tab, "Activations")).to_contain_text([older, newer, older])
    expect(first.get_by_role("heading")).to_be_focused()
    expect(second.get_by_role("button").first).to_have_text("Activate")
    targets = tab.main.locator("button, summary, a").all()
    assert min(target.bounding_box()["height"] for target in targets) >= 44
    assert not tab.overflows()


def test_a_corrected_trial_is_shown_and_replaced_and_the_jobs_outlast_the_tab(
    site, visit, train, sheet
):
    trials = sheet("injection_trials.csv", 0, 8)
    train("groutability", "trials.csv", trials)
    tab = visit("/#train-grouting", url=site)
    tab.drop("partial.csv", trials.replace(",no\n", ",partial\n", 1).encode())
    expect(tab.main).to_contain_text("Row 2, “groutable”")
    expect(tab.main.get_by_role("button", name="Train on")).to_have_count(0)

    add(tab, "corrected.csv", trials.replace(",no\n", ",yes\n", 1))
    clash = rows_of(tab, "Clashes").locator("td")
    expect(clash).to_contain_text(["column 1", "Groutable: no", "Groutable: yes"])
    expect(tab.main.get_by_role("heading", name="No model was trained")).to_be_focused()
    with tab.page.expect_response("**/models/train/*"):
        tab.press("Replace the stored results")
    tab.page.close()

    later = visit("/#models", url=site)
    jobs = rows_of(later, "Latest jobs")
    expect(jobs).to_contain_text([re.compile(r"corrected\.csv.*Stored"), "contradicts"])
    jobs.first.get_by_role("button").click()
    later.wait_for("This job's model is stored")
    activate(later)
    outcomes = open_store(None).active("groutability").records.texts["groutable"]
    assert (len(outcomes), outcomes[0]) == (8, "yes")


def test_a_result_that_was_set_aside_is_named_above_activate(site, visit, sheet):
    tab = visit("/#train", url=site)
    tab.drop("typo.csv", sheet("trial_mixes.csv", 0, 36).replace(",28,1.85", ",28,18.5").encode())
    tab.press("Train on")
    expect(tab.main.get_by_role("heading", name=STORED)).to_be_focused()
    named = tab.main.get_by_role("listitem").filter(has_text="row 3: 18.5")
    button = tab.main.get_by_role("button", name=ACTIVATE)
    assert named.bounding_box()["y"] < button.bounding_box()["y"]
    button.click()
    expect(tab.dialog).to_contain_text("set aside")


def test_a_model_of_three_mixes_is_asked_about_on_train_and_the_focus_is_kept(site, visit, sheet):
    tab = visit("/#train", url=site)
    tab.drop("three.csv", sheet("trial_mixes.csv", 0, 9).encode())
    tab.press("Train on")
    expect(tab.main.get_by_role("heading", name=STORED)).to_be_focused()
    tab.press("Try it in this tab")
    expect(tab.main.get_by_role("heading", name="in this tab only")).to_be_focused()
    tab.press(ACTIVATE)
    expect(tab.dialog).to_contain_text("only 3 mixes")
    tab.press("Cancel")
    expect(tab.main.get_by_role("button", name=ACTIVATE)).to_be_focused()
    assert open_store(None).activations() == []
