import csv
import io
from dataclasses import replace

import numpy as np
import pytest

from service.core.errors import InputError
from service.core.rows import Rows
from service.grouting import case, cements, trial_order
from service.models.store import STARTERS
from service.tasks import open_store
from tests.service.grouting.questions import EXAMPLE, ask


def predicted(d15_mm, *candidates, **others):
    d15_mm = np.array(d15_mm)
    columns = {
        "soil_d15_mm": d15_mm, "soil_d10_mm": d15_mm / 1.1, "water_cement_ratio": 1.5,
        "passing_0_6mm_pct": np.where(d15_mm < 0.6, 30, 5), "pressure_kpa": 200,
    }  # fmt: skip
    model = open_store(STARTERS).active("groutability")
    rows = Rows.of(case.LAYOUT, columns | others)
    return cements.predict_for(model, rows, cements.parse(candidates))


def test_cements_take_their_trade_names_and_any_of_their_sizes():
    parsed = cements.parse(["CEM II/A-L 42,5=35/42/52", "微粉 = //16", "a=b=20"])
    assert [cement.name for cement in parsed] == ["微粉", "a=b", "CEM II/A-L 42,5"]
    np.testing.assert_equal(parsed[0].sizes_um, [np.nan, np.nan, 16])


@pytest.mark.parametrize("text", ["x", "=12", "x=//", "x=1/2/3/4", "x=1e1", "x\ny=12", "x=18//12"])
def test_a_cement_that_cannot_be_read_is_refused(text):
    with pytest.raises(InputError, match="cement"):
        cements.parse([text])


def test_each_soil_is_answered_for_the_coarsest_cement_that_goes_in():
    columns = predicted([0.05, 0.55, 900, 2], "ordinary=//50", "micro=//16").columns
    assert columns["coarsest_cement"].tolist() == [None, "micro", None, "ordinary"]
    assert columns["verdict"].tolist() == ["not_groutable", "groutable", None, "groutable"]
    assert columns["verdict_ordinary"][1] == "field_trial"
    np.testing.assert_equal(columns["upper_grout_d85_um"], [16, 16, np.nan, 50])


def test_trials_bisect_the_undecided_samples():
    # Seven are undecided. The middle one speaks for itself and three more, whichever way it goes.
    d15_mm = [0.05, *np.linspace(0.14, 0.26, 7), 2]
    answers = predicted(d15_mm, "micro=12/14/18", relative_density_pct=50)
    priority, settles = answers.columns["trial_priority"], answers.columns["trial_settles"]
    assert (priority[4], settles[4]) == (1, 4)
    assert np.flatnonzero(priority > 0).tolist() == [2, 4, 6]
    line = trial_order.advice(answers, lambda row: f"S{row}")
    assert line.startswith("Samples to try first: S4, ") and "of the 7 undecided" in line


def test_there_is_no_advice_when_everything_is_decided():
    assert trial_order.advice(predicted([0.05, 2], "micro=12/14/18"), str) == ""


@pytest.mark.parametrize("site", ["site_a.ags", "site_b.ags", "site_c_ags3.ags"])
def test_real_investigations_are_mostly_decided_from_a_d95_alone(groutwall, reference_data, site):
    def verdicts(cement, *settings):
        run = groutwall(
            "predict", "groutability", reference_data / "ags" / site, "--cement", f"micro={cement}",
            "--set", "water_cement_ratio=1.5", "pressure_kpa=200", *settings,
        )  # fmt: skip
        return np.array([row["verdict"] for row in csv.DictReader(io.StringIO(run.stdout))])

    partial = verdicts("//16")
    decisive = np.isin(partial, ("groutable", "not_groutable"))
    assert decisive.mean() >= 0.6
    for cement, density in (("8/11/16", 20), ("15/15.5/16", 95)):
        assert (verdicts(cement, f"relative_density_pct={density}") == partial)[decisive].all()


def test_each_cement_has_the_reason_and_the_chance_that_it_would_have_alone(trained):
    model = replace(open_store(STARTERS).active("groutability"), predictor=trained)
    soil = {name: value for name, value in EXAMPLE.items() if name not in case.GROUT_SIZES}
    sizes = {"fine": (12, 14, 18), "coarse": (45, 55, 70)}
    candidates = cements.parse(["{}={}/{}/{}".format(name, *own) for name, own in sizes.items()])
    rows = Rows.of(case.LAYOUT, soil)
    (result,) = model.results(rows, cements.predict_for(model, rows, candidates), [None])
    for name, own in sizes.items():
        alone = ask(trained, **dict(zip(case.GROUT_SIZES, own, strict=True)))
        np.testing.assert_equal(
            result["by_cement"][name], {field: alone[field] for field in cements.OWN_RESULTS}
        )
    assert result["by_cement"]["fine"]["probability"] > result["by_cement"]["coarse"]["probability"]
