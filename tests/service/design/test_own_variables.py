"""A site's own ingredient and factor, from the first sheet to the design. The site is simulated."""

import numpy as np
import pytest

ZEOLITE_GAIN = 0.01  # of log strength, for each kg
PLANTS = {"01": 1.0, "B": 0.7}


@pytest.fixture(scope="module")
def own(client, trained, plant, read_csv, write_csv, tmp_path_factory):
    limits = {"zeolite_kg_m3": {"min": 5, "max": 40}, "cement_kg_m3": {"min": 110, "max": 210}}
    asked = {"trials": 16, "limits": limits}
    rows = read_csv(client.post("/compressive-strength/design?format=csv", json=asked).text)
    rng = np.random.default_rng(0)
    for at, row in enumerate(rows):
        mix = {name: float(cell) for name, cell in row.items() if name.endswith("_kg_m3")}
        row["plant"] = list(PLANTS)[at // 2 % 2]
        factor = np.exp(ZEOLITE_GAIN * mix["zeolite_kg_m3"]) * PLANTS[row["plant"]]
        (row["strength_mpa"],) = plant.cubes(rng, mix, [float(row["age_days"])], factor)
    return trained(write_csv(tmp_path_factory.mktemp("own") / "own.csv", rows), "--factor", "plant")


def test_a_factor_that_the_model_needs_is_required(own):
    response = own.client.post("/compressive-strength/design", json={"spec": {"min_mpa": 2}})
    assert response.status_code == 422
    assert [fault["loc"][-1] for fault in response.json()["detail"]] == ["plant"]


def test_the_weaker_plant_gets_more_cement(design, own):
    strong, weak = (
        design(own.client, spec={"min_mpa": 3}, other={"plant": name})["mixes"][0]
        for name in PLANTS
    )
    assert weak["kg"]["cement"] > strong["kg"]["cement"] + 10
    assert weak["mix"]["other"] == {"zeolite_kg_m3": weak["kg"]["zeolite"], "plant": "B"}


def test_an_own_ingredient_has_a_price_and_limits(own, groutwall, read_csv):
    def dose(*options):
        common = ("--min-mpa", 2, "--set", "plant=01", "--models", own.folder)
        row = read_csv(groutwall("design", *common, *options).stdout)[0]
        assert (row["plant"], row["domain"]) == ("01", "inside")
        return float(row["zeolite_kg_m3"])

    assert dose("--price", "cement=0.1", "zeolite=5") + 10 < dose("--price", "cement=0.1")
    assert 20 <= dose("--price", "zeolite=5", "--limit", "zeolite=20:") <= 22
