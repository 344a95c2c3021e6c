"""The JSON form of an answer, declared once for both OpenAPI and the code that builds it."""

from collections.abc import Sequence
from functools import lru_cache
from math import isnan
from typing import Any, Literal, NotRequired

import numpy as np
from typing_extensions import TypedDict

from service.core.answers import Answers, Note
from service.core.arrays import records
from service.core.domain import Domain
from service.core.rows import Rows
from service.grouting.case import PLACE_LABELS
from service.grouting.cements import OWN_RESULTS, column_of
from service.grouting.criteria_results import Screen
from service.grouting.predictor import GRADING_RESULTS, RANGE_RESULTS, RULE_RESULTS
from service.grouting.rulebook import IN_PART
from service.models.card import Card
from service.models.common_fields import Result

Verdict = Literal["groutable", "field_trial", "not_groutable"]
_PLAIN = ("reason", "verdict", "would_decide", "score", "probability", "domain")


class Rule(TypedDict):
    rule: str
    weight: float
    holds: Literal["fully", "in_part"]  # whether the case lies within all of the rule's ranges


class CementResult(TypedDict):
    verdict: Verdict
    reason: str
    probability: float | None
    domain: Domain


class GroutabilityResult(Result):
    """`would_decide` names the field whose measurement could decide a `field_trial`.

    `ranges` has the range used for a density or a d85 that was not given. `grading` comes with a
    sieve curve, `screens` on request, and the last three fields with candidate cements.
    `location`, `depth_m` and `stratum` are given back.
    """

    reason: str
    verdict: Verdict
    would_decide: str | None
    score: float | None
    probability: float | None
    rules: list[Rule]
    ranges: NotRequired[dict[str, list[float]]]
    grading: NotRequired[dict[str, float | None]]
    screens: NotRequired[dict[str, Screen]]
    location: NotRequired[str]
    depth_m: NotRequired[float]
    stratum: NotRequired[str]
    coarsest_cement: NotRequired[str | None]
    cements: NotRequired[dict[str, Verdict]]
    by_cement: NotRequired[dict[str, CementResult]]


def results(
    card: Card,
    rows: Rows,
    answers: Answers,
    notes: list[list[Note]],
    references: Sequence[str | None],
) -> list[GroutabilityResult]:
    cells = {name: column.tolist() for name, column in answers.columns.items()}
    by_row = zip(*(cells[name] for name in _PLAIN), _rules(cells), notes, references, strict=True)
    results: list[GroutabilityResult] = [
        {
            "reason": reason,
            "verdict": verdict,
            "would_decide": deciding,
            "score": score,
            "probability": chance,
            "rules": rules,
            "domain": domain,
            "notes": noted,
            "reference": reference,
        }
        for reason, verdict, deciding, score, chance, domain, rules, noted, reference in by_row
    ]
    for name, column in places(rows).items():
        for result, cell in zip(results, column, strict=True):
            if cell is not None:
                result[name] = cell  # type: ignore[literal-required]
    _add_ranges(results, cells)
    if GRADING_RESULTS[0] in cells:
        for row in rows.has_points().nonzero()[0].tolist():
            results[row]["grading"] = {name: cells[name][row] for name in GRADING_RESULTS}
    if "coarsest_cement" in cells:
        _add_cements(results, cells)
    return results


def _rules(cells: dict[str, list[Any]]) -> list[list[Rule]]:
    """Each row's strongest rules, of those that fire."""
    rules: list[list[Rule]] = [[] for _ in cells["verdict"]]
    for name in RULE_RESULTS:
        for own, words, weight in zip(rules, cells[name], cells[f"{name}_weight"], strict=True):
            if words:
                own.append({"rule": words, "weight": weight, "holds": _holds(words)})
    return rules


@lru_cache(maxsize=4096)
def _holds(words: str) -> Literal["fully", "in_part"]:
    return "in_part" if words.endswith(IN_PART) else "fully"


def places(rows: Rows) -> dict[str, list[Any]]:
    """The location, the stratum and the depth of each row, of those that any row gives."""
    given: dict[str, list[Any]] = {
        name: [text or None for text in rows.labels[name]]
        for name in PLACE_LABELS
        if name in rows.labels
    }
    if not np.isnan(depths := rows["depth_m"]).all():
        given["depth_m"] = [None if isnan(depth) else depth for depth in depths.tolist()]
    return given


def _add_ranges(results: list[GroutabilityResult], cells: dict[str, list[Any]]) -> None:
    for name in RANGE_RESULTS:
        if f"lower_{name}" in cells:
            for result, low, high in zip(
                results, cells[f"lower_{name}"], cells[f"upper_{name}"], strict=True
            ):
                if not isnan(low):
                    result.setdefault("ranges", {})[name] = [low, high]


def _add_cements(results: list[Any], cells: dict[str, list[Any]]) -> None:
    names = [name.removeprefix("verdict_") for name in cells if name.startswith("verdict_")]
    own = {
        name: records({result: cells[column_of(result, name)] for result in OWN_RESULTS})
        for name in names
    }
    for result, coarsest, each in zip(results, cells["coarsest_cement"], records(own), strict=True):
        result["coarsest_cement"] = coarsest
        result["cements"] = {name: each[name]["verdict"] for name in names}
        result["by_cement"] = each
