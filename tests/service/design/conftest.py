import csv
import io
from itertools import combinations

import numpy as np
import pytest

from service.concrete import catalogue
from service.reports.answers import to_csv

WINDOW = {"min_mpa": 1.5, "max_mpa": 4}
SHOWN = ("predicted_mpa", "lower_mpa", "upper_mpa", "domain", "conformity", "properties")


def masses(found):
    named = found["mix"] | found["mix"].get("other", {})
    return {name: kg for name, kg in named.items() if name.endswith("_kg_m3")}


def checked_design(client, **fields):
    """The answer, once every promise that holds for any design has been checked.

    It gains `codes`, those of its notes, and each mix gains `kg`, its masses by their short names.
    """
    asked = {"spec": WINDOW, "age_days": 28} | fields
    response = client.post("/compressive-strength/design", json=asked)
    assert response.status_code == 200, response.text
    answer = response.json()
    answer["codes"] = [note["code"] for note in answer["notes"]]
    proposals = answer["mixes"] + answer["trial_mixes"] + answer["trade_off"]
    assert len({found["mix_id"] for found in proposals}) == len(proposals)
    for found in proposals:
        body = found["mix"] | {"age_days": asked["age_days"], "spec": asked["spec"]}
        again = client.post("/compressive-strength", json=body).json()
        assert [found[name] for name in SHOWN] == [again[name] for name in SHOWN]
        amounts = masses(found)
        litres = sum(
            kg / (catalogue.variable(name).specific_gravity or 2.6) for name, kg in amounts.items()
        )
        assert litres == pytest.approx(1000 * found["volume_m3"], abs=0.51)
        assert abs(litres - 1000) <= 5.01 or "nominal_volume" in answer["codes"]
        for name, limit in asked.get("limits", {}).items():
            assert limit.get("min", 0) <= amounts[name] <= limit.get("max", np.inf)
        found["kg"] = {name.removesuffix("_kg_m3"): kg for name, kg in amounts.items()}
    mixes = answer["mixes"]
    for found in mixes + answer["trade_off"]:
        assert found["domain"] == "inside"
        assert 0.5 <= found["chance"] <= min(found["chances"].values()) <= 0.95
    order = [(-m["chance"], m["cost_per_m3"] or m["kg"]["cement"]) for m in mixes]
    assert order == sorted(order)
    for kind in mixes, answer["trial_mixes"]:
        assert all(a["kg"] != b["kg"] for a, b in combinations(kind, 2))
    assert not (mixes and "too_unsure" in answer["codes"])
    return answer


@pytest.fixture(scope="session")
def design():
    return checked_design


@pytest.fixture(scope="session")
def read_csv():
    return lambda text: list(csv.DictReader(io.StringIO(text)))


@pytest.fixture(scope="session")
def write_csv():
    def write(path, rows):
        path.write_bytes(to_csv([(name, [row[name] for row in rows]) for name in rows[0]]))
        return path

    return write
