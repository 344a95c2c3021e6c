"""A groutability rule base as people read it: names for its sets, sentences, and its JSON file."""

import json
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from service.core.domain import Range
from service.grouting.anfis import RuleBase
from service.grouting.case import INPUTS
from service.grouting.criteria import FIELD_TRIAL, GROUTABLE, NOT_GROUTABLE
from service.grouting.membership import FuzzySet
from service.grouting.parameters import VerdictParameters

RULES_FILE = "rules.json"
TERMS = (*INPUTS, "constant")
WORDS = ("w/c", "density", "pressure", "passing 0.6 mm", "D15/d85")
UNITS = ("", "%", " kPa", "%", "")

# Added to a rule that fires for a case that lies beyond one of the ranges in its words.
IN_PART = " This rule holds only in part: the case is near these ranges, but not within them all."
# Opens a rule that is given for a case with ranges.
AT_WORST = "For the worst case that the ranges allow: "

_LEANINGS = {
    NOT_GROUTABLE: "lean to not groutable",
    FIELD_TRIAL: "lean to a field trial",
    GROUTABLE: "lean to groutable",
}
_NAMES = (
    ("any",),
    ("low", "high"),
    ("low", "medium", "high"),
    ("very low", "low", "high", "very high"),
    ("very low", "low", "medium", "high", "very high"),
    ("lowest", "very low", "low", "high", "very high", "highest"),
    ("lowest", "very low", "low", "medium", "high", "very high", "highest"),
)


class Label(NamedTuple):
    name: str
    extent: str  # where this set is stronger than its neighbours
    typical: float  # a value at which this set is at its strongest


def set_labels(sets: Sequence[FuzzySet], span: Range, unit: str = "") -> list[Label]:
    """Sets are named by their order along the input, whatever a file called them."""
    cores = np.array([one.core for one in sets]).clip(span.low, span.high)
    order = np.argsort(cores.sum(axis=1), kind="stable").tolist()
    if len(sets) == 1:
        return [Label("any", "", cores.mean())]
    crossings = []
    for left, right in pairwise(order):
        between = np.linspace(cores[left, 1], cores[right, 0], 201)
        gap = np.abs(sets[left].grade(between) - sets[right].grade(between))
        crossings.append(f"{float(f'{between[gap.argmin()]:.3g}'):g}")
    extents = [
        f"under {crossings[0]}",
        *(f"{low} to {high}" for low, high in pairwise(crossings)),
        f"over {crossings[-1]}",
    ]
    typical = [cores[order[0], 1], *cores[order[1:-1]].mean(axis=1), cores[order[-1], 0]]
    levels = tuple(f"level {rank + 1}" for rank in range(len(sets)))
    names = _NAMES[len(sets) - 1] if len(sets) <= len(_NAMES) else levels
    return [Label(names[i], extents[i] + unit, typical[i]) for i in np.argsort(order)]


def write(base: RuleBase, domain: Sequence[Range], parameters: VerdictParameters) -> bytes:
    """The rule base as JSON, a set or a rule to a line."""
    labels = [set_labels(*each) for each in zip(base.sets, domain, UNITS, strict=True)]
    sets = [
        {"input": name, "name": label.name, **one._asdict()}
        for name, group, named in zip(INPUTS, base.sets, labels, strict=True)
        for one, label in zip(group, named, strict=True)
    ]
    rules = []
    for rule, consequent in zip(base.rules.tolist(), base.consequents, strict=True):
        chosen = [named[i] for named, i in zip(labels, rule, strict=True)]
        score = (consequent @ [*(label.typical for label in chosen), 1]).clip(0, 1)
        conditions = [
            f"{word} is {label.name} ({label.extent})"
            for word, label in zip(WORDS, chosen, strict=True)
            if label.extent
        ]
        # D15/d85 is the last input, but it matters most and so is said first.
        premise = ", ".join(conditions[-1:] + conditions[:-1]) or "the case is any"
        leaning = _LEANINGS[int(parameters.verdict(np.array([score]))[0])]
        rules.append(
            {
                "words": f"If {premise}, then {leaning} (score about {abs(score):.2f}).",
                "if": {name: label.name for name, label in zip(INPUTS, chosen, strict=True)},
                "then": dict(zip(TERMS, consequent.tolist(), strict=True)),
            }
        )
    return f'{{"sets": {_lines(sets)},\n"rules": {_lines(rules)}}}\n'.encode()


def _lines(records: Sequence[dict[str, Any]]) -> str:
    return "[\n" + ",\n".join(json.dumps(record, allow_nan=False) for record in records) + "\n]"


def read(content: bytes) -> tuple[RuleBase, list[str]]:
    """The rule base, and each rule as a sentence."""
    stored = json.loads(content)
    groups = [[one for one in stored["sets"] if one["input"] == name] for name in INPUTS]
    places = [{one["name"]: i for i, one in enumerate(group)} for group in groups]
    rules = stored["rules"]
    base = RuleBase(
        [[FuzzySet(one["shape"], tuple(one["parameters"])) for one in group] for group in groups],
        np.array(
            [[at[rule["if"][n]] for n, at in zip(INPUTS, places, strict=True)] for rule in rules]
        ),
        np.array([[rule["then"][term] for term in TERMS] for rule in rules]),
    )
    return base, [rule["words"] for rule in rules]
