"""What the page does when frames or answers come late, as they do on a slow machine."""

from pathlib import Path

from playwright.sync_api import expect

import service
from service.models.store import starter_id


def after_a_poll(tab):
    """By the end of a further request, the page has dealt with every earlier answer."""
    with tab.page.expect_event("requestfinished", lambda request: "health/ready" in request.url):
        tab.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")


def test_no_effect_waits_for_a_frame():
    modules = list((Path(service.__file__).parent / "web" / "page").rglob("*.js"))
    assert modules
    assert [path.name for path in modules if "useEffect(" in path.read_text("utf-8")] == []


def test_the_focus_moves_with_the_change_and_never_a_frame_later(visit):
    """A later move would put what is being typed into another field."""
    tab = visit("/#strength")
    tab.field("Cement").wait_for()
    tab.page.evaluate("() => { window.requestAnimationFrame = () => 0; }")
    for button, field in ("Add a break", "Break age"), ("Predict", "Cement"):
        tab.page.get_by_role("button", name=button).dispatch_event("click")
        expect(tab.field(field).first).to_be_focused()


def test_a_late_answer_leaves_the_user_in_the_field_that_they_went_to(visit):
    tab = visit("/#strength", viewport={"width": 390, "height": 780})
    with tab.answered_late("**/curve?*", tab.predict):
        tab.field("Water").click()
    expect(tab.answer).to_contain_text("MPa")
    expect(tab.field("Water")).to_be_focused()
    expect(tab.field("Water")).to_be_in_viewport()


def test_a_late_poll_does_not_bring_back_the_model_that_was_replaced(site, visit):
    tab = visit("/#models", url=site)
    activate = tab.main.get_by_role("region", name="Grouting").get_by_role(
        "button", name="Activate"
    )
    activate.first.wait_for()  # of the starter of an earlier release
    with tab.answered_late("**/health/ready"):
        activate.first.click()
        tab.press("Activate it anyway")
        tab.go("Predict one soil")
        expect(tab.model).not_to_contain_text(starter_id("groutability"))
        # A later poll would mend the banner, so any change of it is recorded.
        tab.model.evaluate("""banner => new MutationObserver(() => (window.changed = true))
            .observe(banner, { characterData: true, subtree: true })""")
    after_a_poll(tab)
    assert not tab.page.evaluate("window.changed")


def test_a_file_for_another_screen_does_not_fetch_the_user_who_has_left(visit, examples):
    tab = visit("/#sheet")
    soils = (examples / "soils.csv").read_bytes()
    with tab.answered_late("**/inspect?*", lambda: tab.drop("soils.csv", soils)):
        tab.go("Models")
    after_a_poll(tab)
    expect(tab.page).to_have_title("Models · groutwall")


def test_training_waits_until_a_correction_has_been_read(visit, examples):
    tab = visit("/#train")
    tab.drop("trials.csv", (examples / "trial_programme.csv").read_bytes())
    train, slump = tab.main.get_by_role("button", name="Train on"), tab.field("What “slump_mm")
    expect(train).to_be_enabled()
    with tab.answered_late("**/inspect?*", lambda: slump.select_option(label="Ignore it")):
        expect(train).to_be_disabled()
    expect(train).to_be_enabled()


def test_leaving_the_example_holds_against_a_step_that_is_still_loading(visit):
    tab = visit("/")
    tab.press("Follow the example")
    with tab.answered_late("**/examples/*.csv", lambda: tab.press("Next step")):
        tab.press("Leave the example")
    after_a_poll(tab)
    expect(tab.page).to_have_title("Start · groutwall")
