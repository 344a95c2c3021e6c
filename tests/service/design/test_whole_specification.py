"""From a new site's first sheet to a design for four properties, on a simulated site."""

import runpy
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from fastapi.testclient import TestClient

from service.api.app import create_app
from service.cli import main
from service.tasks import open_store

SIMULATOR = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks/wall_sites.py"))
SITE = 5
LIMITS = {
    "slump_mm": {"min": 160, "max": 220},
    "modulus_mpa": {"min": 300, "max": 1500},
    "permeability_m_s": {"max": 1e-8},
}
SPEC = {"min_mpa": 1.5, "max_mpa": 4, "limits": LIMITS}
OPTIONS = (
    *("--min-mpa", "1.5", "--max-mpa", "4", "--require", "slump_mm=160:220"),
    *("modulus_mpa=300:1500", "permeability_m_s=:1e-8"),
)


# For the model with a known law: each property's deviation, and the correlation of their errors.
SD = {"strength_mpa": 0.12, "slump_mm": 14, "modulus_mpa": 0.12, "permeability_m_s": 0.35}
CORRELATION = np.array(
    [[1, -0.3, 0.6, -0.5], [-0.3, 1, -0.2, 0.3], [0.6, -0.2, 1, -0.3], [-0.5, 0.3, -0.3, 1]]
)


@pytest.fixture(scope="module")
def wall(tmp_path_factory, read_csv, write_csv):
    """Twelve trials and then four, each sheet trained on as it is once filled in."""
    truth, rows = SIMULATOR["WallSite"](SITE), []
    folder, after_twelve = tmp_path_factory.mktemp("wall"), tmp_path_factory.mktemp("twelve")
    sheet, models = folder / "trials.csv", ("--models", str(folder))

    def test_and_train(design_options, train_options):
        assert main(["design", *OPTIONS, *design_options, *models, "-o", str(sheet)]) == 0
        rows.extend(filled := truth.fill(read_csv(sheet.read_text())))
        write_csv(sheet, filled)
        assert main(["train", "strength", str(sheet), *train_options, *models]) == 0

    test_and_train([], [])
    shutil.copytree(folder, after_twelve, dirs_exist_ok=True)
    test_and_train(["--trials", "4"], ["--add", "--activate"])
    client = TestClient(create_app(folder))
    return SimpleNamespace(
        folder=folder, after_twelve=after_twelve, client=client, truth=truth, rows=rows
    )


def on_scale(name, values):
    return values if name == "slump_mm" else np.log(values)


@pytest.fixture(scope="module")
def exact(wall, with_known_law):
    """The client of a model that has the first twelve trials' domain, and the site's true laws."""

    def law(rows):
        true = wall.truth.truth(rows, rows["age_days"])
        return {name: (on_scale(name, true[name]), sd) for name, sd in SD.items()}

    named = {a: dict(zip(SD, line, strict=True)) for a, line in zip(SD, CORRELATION, strict=True)}
    return with_known_law(wall.after_twelve, law, named).client


def monte_carlo_chance(truth, mix, draws=100_000):
    """Its standard error is at most 0.5 / sqrt(draws)."""
    errors = np.random.default_rng(0).multivariate_normal(np.zeros(len(SD)), CORRELATION, draws)
    true, tests = truth.truth(mix), {}
    for (name, sd), error in zip(SD.items(), errors.T, strict=True):
        tests[name] = (
            true[name] + sd * error if name == "slump_mm" else true[name] * np.exp(sd * error)
        )
    return SIMULATOR["meets"](tests).mean()


def with_limit(name, **ends):
    return SPEC | {"limits": LIMITS | {name: ends}}


def test_both_sheets_train_as_they_are(wall):
    card = open_store(wall.folder).active("strength").card
    assert len({row["mix_id"] for row in wall.rows}) == card.metrics["mixes"] == 16
    assert card.properties.keys() == LIMITS.keys()


def test_the_first_mix_truly_meets_all_four_limits(design, wall):
    """The site leaves ample room. `benchmarks/design_simulation.py` measures the hard ones."""
    best = design(wall.client, spec=SPEC)["mixes"][0]
    assert SIMULATOR["meets"](wall.truth.truth(best["mix"]))
    assert best["chances"].keys() == {"strength_mpa", *LIMITS}
    assert {found["domain"] for found in best["properties"].values()} == {"inside"}


def test_each_stated_chance_is_the_monte_carlo_one_rounded_down(design, exact, wall):
    steps = design(exact, spec=SPEC)["trade_off"]
    assert len(steps) >= 5
    for found in steps:  # the approximation is good to 0.015, and a step is 0.05
        assert -0.02 < monte_carlo_chance(wall.truth, found["mix"]) - found["chance"] < 0.07


def test_no_random_mix_in_the_domain_has_a_clearly_better_chance(design, exact, wall):
    recipes = np.random.default_rng(0).uniform([80, 280, 30, 0.47], [250, 420, 80, 0.59], (2000, 4))
    mixes = [SIMULATOR["with_aggregate"](*recipe) for recipe in recipes.tolist()]
    rows = [mix | {"age_days": 28} for mix in mixes if SIMULATOR["meets"](wall.truth.truth(mix))]
    results = exact.post("/compressive-strength/batch", json={"rows": rows}).json()["results"]
    chances = [
        monte_carlo_chance(wall.truth, row, draws=5000)
        for row, result in zip(rows, results, strict=True)
        if result["domain"] == "inside"
    ]
    assert len(chances) >= 20
    assert design(exact, spec=SPEC)["mixes"][0]["chance"] > max(chances) - 0.07


def test_trials_toward_an_impossible_limit_keep_to_the_others_and_to_the_tested_aggregates(
    design, exact, wall
):
    trials = design(exact, spec=with_limit("permeability_m_s", max=1e-12))["trial_mixes"]
    least_sand = min(float(row["sand_kg_m3"]) for row in wall.rows[:24])
    assert len(trials) == 4
    for found in trials:
        true = wall.truth.truth(found["mix"])
        assert true["slump_mm"] > 130 and true["permeability_m_s"] < 1e-8
        assert found["kg"]["sand"] >= least_sand


def test_the_limit_that_binds_is_the_tight_one(design, exact):
    spec = {"min_mpa": 0.1, "limits": {"slump_mm": {"min": 190}}}
    answer = design(exact, spec=spec, prices_per_kg={"water_kg_m3": 1})
    assert answer["mixes"][0]["binding_limit"] == {"name": "slump_mm", "end": "min", "value": 190}
    assert (
        "modulus and permeability"
        in answer["notes"][answer["codes"].index("not_limited")]["message"]
    )


def test_an_impossible_limit_is_the_one_to_relax_and_its_new_value_works(design, exact):
    answer = design(exact, spec=with_limit("permeability_m_s", max=1e-12))
    assert (answer["mixes"], answer["codes"][:2]) == ([], ["window_out_of_reach", "relax_limit"])
    (option,) = answer["relax"]
    (limit,) = option["limits"]
    assert (limit["name"], limit["end"]) == ("permeability_m_s", "max")
    relaxed = design(exact, spec=with_limit("permeability_m_s", max=limit["value"]))
    assert relaxed["mixes"][0]["chance"] > option["chance"] - 0.06  # a new search, to within a step


def test_two_impossible_limits_are_relaxed_together(design, exact):
    spec = with_limit("permeability_m_s", max=1e-12) | {"min_mpa": 40, "max_mpa": 60}
    (option,) = design(exact, spec=spec)["relax"]
    moved = {(limit["name"], limit["end"]) for limit in option["limits"]}
    assert moved >= {("strength_mpa", "min"), ("permeability_m_s", "max")}


def test_the_sheet_has_each_propertys_columns(design, wall, groutwall, read_csv):
    row = read_csv(groutwall("design", *OPTIONS, "--models", wall.folder).stdout)[0]
    best = design(wall.client, spec=SPEC)["mixes"][0]
    assert row["conformity_strength_mpa"] == best["properties"].pop("strength_mpa")["conformity"]
    for name, found in best["properties"].items():
        for field in ("predicted", "lower", "upper"):
            assert float(row[f"{field}_{name}"]) == found[field]
        assert float(row[f"spec_max_{name}"]) == LIMITS[name]["max"]


def test_a_limit_on_a_property_that_the_model_lacks_is_refused(wall, groutwall):
    done = groutwall("design", *OPTIONS, "tensile_mpa=0.2:", "--models", wall.folder)
    assert (done.returncode, done.stdout) == (2, "")
    assert "--require tensile_mpa: this model does not predict" in done.stderr
