"""What must hold of every register. They are random, with strengths in tenths of a MPa."""

import csv
import io
from datetime import date, timedelta
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import openpyxl
import pytest
from fastapi.testclient import TestClient
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from service.api.app import create_app
from service.api.examples import MIX

ROUTE = "/compressive-strength/review"
LEAST, MOST = 17, 30


class Truck(NamedTuple):
    number: int
    day: int
    panel: int
    at_7: list
    at_28: list
    at_90: list
    void: list  # at 28 days
    cores: list

    @property
    def names(self):
        cast = date(2026, 3, 2) + timedelta(self.day)
        return {
            "reference": f"T{self.number}",
            "location": f"P{self.panel}",
            "cast_date": str(cast),
        }


STRENGTH = st.integers(18, 29) | st.integers(18, 29) | st.integers(14, 32)
STRONG = st.integers(18, 40) | st.integers(15, 40)


@st.composite
def registers(draw, with_cores_and_void=True):
    def few(values, *sizes):
        return [draw(values) for _ in range(draw(st.sampled_from(sizes)))]

    rarely = (0, 0, 0, 1) if with_cores_and_void else (0,)
    trucks = [
        Truck(
            number, draw(st.integers(0, 2)), draw(st.integers(1, 3)), few(st.integers(8, 15), 0, 1),
            few(STRENGTH, 2, 2, 2, 2, 3, 3, 3, 1, 0), few(STRONG, 0, 0, 0, 1, 2),
            few(st.integers(1, 40), *rarely), few(STRONG, *rarely),
        )
        for number in range(8, 8 + draw(st.integers(1, 5)))
    ]  # fmt: skip
    return [trucks[0]._replace(at_28=trucks[0].at_28 or [22, 23]), *trucks[1:]]


RULES = st.fixed_dictionaries(
    {},
    optional={
        "required_share_pct": st.sampled_from([50, 75, 100]),
        "specimen_min": st.sampled_from([1.4, 1.5, 1.6]),
        "moving_average_sets": st.sampled_from([2, 3]),
        "limits_apply_to": st.sampled_from(["sets", "specimens"]),
    },
)


def expected(trucks, rule):
    """The manual's rules, in exact arithmetic and with none of the product's code."""

    def mean(values):
        return Fraction(sum(values), len(values))

    def within(value):
        return LEAST <= value <= MOST

    tested = sorted((t for t in trucks if t.at_28), key=lambda t: (t.day, t.number))
    means, specimens = [mean(t.at_28) for t in tested], [v for t in tested for v in t.at_28]
    by_specimen, count = rule.get("limits_apply_to") == "specimens", rule.get("moving_average_sets")
    judged = specimens if by_specimen else means
    later = [v for t in trucks for v in t.at_90]
    later_judged = [mean(t.at_90) for t in trucks if t.at_90] if rule and not by_specimen else later
    cores = [v for t in trucks for v in t.cores]
    runs = [means[end - count : end] for end in range(count, len(means) + 1)] if count else []
    if (
        100 * sum(map(within, judged)) < rule.get("required_share_pct", 100) * len(judged)
        or min(specimens + later + cores) < round(10 * rule.get("specimen_min", 0))
        or not all(within(mean(run)) for run in runs)
        or any(value < LEAST for value in later_judged + cores)
    ):
        return "not_accepted"
    sizes = [len(t.at_28 + t.void) for t in tested]
    is_open = (
        any(t.at_7 + t.at_90 + t.void for t in trucks if not t.at_28)
        or {t.panel for t in trucks} != {t.panel for t in tested}
        or (1 in sizes and sizes.count(1) < len(sizes) / 2)
        or (count and not runs)
        or (not rule and not all(map(within, specimens)))
    )
    return "undecided" if is_open else "accepted"


def long_rows(trucks):
    rows = []
    for t in trucks:
        tests = [(7, t.at_7, {}), (28, t.at_28, {}), (90, t.at_90, {})]
        tests += [(28, t.void, {"void": "yes"}), (60, t.cores, {"specimen": "core"})]
        rows += [t.names | {"slump_mm": 190}] + [
            t.names | {"age_days": age, "strength_mpa": tenths / 10} | more
            for age, values, more in tests
            for tenths in values
        ]
    return rows


def wide_rows(trucks):
    return [
        t.names
        | {"slump_mm": 190}
        | {
            f"UCS {age}d {letter} (MPa)": tenths / 10
            for age, values in ((7, t.at_7), (28, t.at_28), (90, t.at_90))
            for letter, tenths in zip("ABC", values, strict=False)
        }
        for t in trucks
    ]


def as_cells(rows):
    headings = sorted({name for row in rows for name in row})
    return [headings, *([row.get(name) for name in headings] for row in rows)]


def as_csv(rows, blank_lines=False):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n\n" if blank_lines else "\n").writerows(as_cells(rows))
    return text.getvalue()


def as_xlsx(rows):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for line in as_cells(rows):
        book.active.append(line)
    book.save(content)
    return content.getvalue()


def by_json(client, rows, rule):
    spec = {"min_mpa": LEAST / 10, "max_mpa": MOST / 10, "rules": {"strength_mpa": rule}}
    return client.post(ROUTE, json={"results": rows, "spec": spec}).json()


SETTINGS = [f"spec_min_mpa={LEAST / 10}", f"spec_max_mpa={MOST / 10}"]


def by_file(client, content, rule):
    query = {"set": SETTINGS, "rule": [f"{name}={value}" for name, value in rule.items()]}
    return client.post(ROUTE, params=query, content=content).json()


def gist(answer):
    assert "verdict" in answer, answer
    statuses = [(one["reference"], one["status"]) for one in answer["by_batch"]]
    reasons = sorted((one["code"], one["count"]) for one in answer["verdict"]["details"])
    return answer["verdict"]["outcome"], statuses, reasons


@settings(max_examples=400)
@given(registers(), RULES)
def test_the_verdict_is_that_of_a_separate_calculation(client, trucks, rule):
    assert gist(by_json(client, long_rows(trucks), rule))[0] == expected(trucks, rule)


@pytest.fixture(scope="module")
def with_a_model():
    return TestClient(create_app(Path(__file__).resolve().parents[2] / "fixtures" / "format-2"))


@given(registers(), RULES, st.randoms(use_true_random=False))
def test_neither_order_nor_route_nor_model_changes_it(client, with_a_model, trucks, rule, random):
    rows = [MIX | row for row in long_rows(trucks)]
    first = gist(by_json(client, rows, rule))
    random.shuffle(rows)
    assert gist(by_json(client, rows, rule)) == first
    assert gist(by_json(with_a_model, rows, rule)) == first
    assert gist(by_file(with_a_model, as_csv(rows), rule)) == first
    assert gist(by_file(client, as_csv(rows, blank_lines=True), rule)) == first
    assert gist(by_file(client, as_xlsx(rows), rule)) == first


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(registers(with_cores_and_void=False), RULES)
def test_a_wide_sheet_and_the_command_give_it_too(client, groutwall, tmp_path, trucks, rule):
    answer = by_json(client, long_rows(trucks), rule)
    (file := tmp_path / "wide.csv").write_text(as_csv(wide_rows(trucks)))
    assert gist(by_file(client, file.read_bytes(), rule)) == gist(answer)
    clauses = [word for name, value in rule.items() for word in ("--rule", f"{name}={value}")]
    done = groutwall("review", file, "--set", *SETTINGS, *clauses)
    assert answer["verdict"]["message"] in done.stderr


WORSE = {
    "min_mpa": lambda mpa: [0.9 * mpa, 0.1 * mpa, 0.001, 0, f"<{mpa}"],
    "max_mpa": lambda mpa: [1.1 * mpa, 10 * mpa, 1000 * mpa, f">{mpa}"],  # as a slip would be
}


@settings(max_examples=300)
@given(registers(), RULES, st.sampled_from(list(WORSE)), st.data())
def test_a_worse_result_never_lifts_a_failure(client, trucks, rule, limit, data):
    if limit == "max_mpa":
        rule.pop("specimen_min", None)

    def outcome(rows):
        spec = {limit: 2.2, "rules": {"strength_mpa": rule}}
        return gist(client.post(ROUTE, json={"results": rows, "spec": spec}).json())[0]

    rows = long_rows(trucks)
    before = outcome(rows)
    row = data.draw(st.sampled_from([row for row in rows if "strength_mpa" in row]))
    row["strength_mpa"] = data.draw(st.sampled_from(WORSE[limit](row["strength_mpa"])))
    assert before != "not_accepted" or outcome(rows) == "not_accepted"
