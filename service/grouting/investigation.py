"""A file's answers by stratum and by borehole: which cement, for which ground."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import inf, isnan
from statistics import median

import numpy as np
from typing_extensions import TypedDict

from service.core.answers import Answers
from service.core.arrays import Floats, Ints, significant
from service.core.limits import MAX_TEXT_LENGTH
from service.core.rows import Rows
from service.grouting import strata, trial_order
from service.grouting.catalogue import DEPTH
from service.grouting.cements import Cement, column_of
from service.grouting.grading import Curves
from service.grouting.strata import Geology

_MOST_ENVELOPES = 60  # a real site has far fewer strata
_MOST_SIZES = 60  # in an envelope: more than a full sieving and sedimentation have


class Envelope(TypedDict):
    """The least and the most that passes each size. Where a curve stops, all that it allows."""

    curves: int
    size_mm: list[float]
    lower_passing_pct: list[float]
    upper_passing_pct: list[float]


class Counts(TypedDict):
    """Of samples. `cement` is null where the file gives the cement."""

    cement: str | None
    groutable: int
    field_trial: int
    not_groutable: int


class Stratum(TypedDict):
    """The samples that have no stratum are one group, whose `stratum` is null.

    Where the file gives a code no `meaning`, `example` describes the first layer that has it.
    """

    stratum: str | None
    meaning: str | None
    example: str | None
    samples: int
    in_error: int
    above_overburden: int
    verdicts: list[Counts]
    envelope: Envelope | None


class Sample(TypedDict):
    """`row` is its place among the answer's rows, from zero."""

    row: int
    location: str | None
    depth_m: float | None
    stratum: str | None
    above_overburden: bool


class Layer(TypedDict):
    top_m: float
    base_m: float
    stratum: str
    description: str


class Borehole(TypedDict):
    location: str | None
    layers: list[Layer]
    samples: list[Sample]


class Investigation(TypedDict):
    """`cements` is in order from the finest, and `unit_weight_kn_m3` gives the overburden."""

    project: str | None
    cements: list[str]
    unit_weight_kn_m3: float
    verdicts: list[Counts]
    strata: list[Stratum]
    boreholes: list[Borehole]
    try_first: list[Sample]


def summarise(
    rows: Rows, answers: Answers, cements: Sequence[Cement], geology: Geology
) -> Investigation:
    samples = _samples(rows)
    names = [cement.name for cement in cements]
    return {
        "project": geology.project or None,
        "cements": names,
        "unit_weight_kn_m3": strata.UNIT_WEIGHT_KN_M3,
        "verdicts": _counts(answers, names, np.arange(len(rows))),
        "strata": _strata(rows, answers, names, samples, geology),
        "boreholes": _boreholes(samples, geology),
        "try_first": [samples[row] for row in trial_order.chosen(answers)],
    }


def _samples(rows: Rows) -> list[Sample]:
    depths = np.where(DEPTH.excludes(rows[DEPTH.name]), np.nan, rows[DEPTH.name]).tolist()
    marks = (strata.is_above_overburden(rows) & rows.sound()).tolist()
    places = zip(rows.label("location"), depths, rows.label("stratum"), marks, strict=True)
    return [
        {
            "row": row,
            "location": location or None,
            "depth_m": None if isnan(depth) else depth,
            "stratum": stratum or None,
            "above_overburden": mark,
        }
        for row, (location, depth, stratum, mark) in enumerate(places)
    ]


def _strata(
    rows: Rows, answers: Answers, names: list[str], samples: list[Sample], geology: Geology
) -> list[Stratum]:
    """From the top down, by the median depth of their samples, and then the samples in none."""
    groups = _grouped((sample["stratum"], sample) for sample in samples)
    sound = rows.sound()
    layers = [layer for hole in geology.layers.values() for layer in hole]
    examples = {stratum: description for _, _, stratum, description in reversed(layers)}
    found: list[Stratum] = []
    for name in sorted(groups, key=lambda name: (name is None, median(map(_depth, groups[name])))):
        own = np.array([sample["row"] for sample in groups[name]])
        answered = own[sound[own]]
        is_drawn = len(found) < _MOST_ENVELOPES
        meaning = geology.meanings.get(name or "") or None
        found.append(
            {
                "stratum": name,
                "meaning": meaning,
                "example": examples.get(name) or None if name and not meaning else None,
                "samples": len(own),
                "in_error": len(own) - len(answered),
                "above_overburden": sum(sample["above_overburden"] for sample in groups[name]),
                "verdicts": _counts(answers, names, own),
                "envelope": _envelope(rows, answered) if is_drawn else None,
            }
        )
    return found


def _counts(answers: Answers, names: Sequence[str | None], rows: Ints) -> list[Counts]:
    counts: list[Counts] = []
    for name in names or [None]:
        verdicts = answers.columns[column_of("verdict", name)][rows].tolist()
        counts.append(
            {
                "cement": name,
                "groutable": verdicts.count("groutable"),
                "field_trial": verdicts.count("field_trial"),
                "not_groutable": verdicts.count("not_groutable"),
            }
        )
    return counts


def _envelope(rows: Rows, own: Ints) -> Envelope | None:
    points = rows.points.take(own)
    if not len(points.row):
        return None
    curves, sizes = Curves(points, len(own)), np.unique(points.x)
    if len(sizes) > _MOST_SIZES:
        sizes = significant(np.geomspace(sizes[0], sizes[-1], _MOST_SIZES))
    passing = [curves.passing_at(size) for size in sizes]
    lower: Floats = np.nanmin([found.low for found in passing], axis=1)
    upper: Floats = np.nanmax([found.high for found in passing], axis=1)
    return {
        "curves": int(curves.given.sum()),
        "size_mm": sizes.tolist(),
        "lower_passing_pct": lower.round(1).tolist(),
        "upper_passing_pct": upper.round(1).tolist(),
    }


def _boreholes(samples: list[Sample], geology: Geology) -> list[Borehole]:
    """Those that have samples, by name, with each one's samples from the top down."""
    by_depth = sorted(samples, key=_depth)
    groups = _grouped((sample["location"], sample) for sample in by_depth)
    return [
        {
            "location": name,
            "layers": [
                Layer(top_m=top, base_m=base, stratum=stratum, description=description)
                for top, base, stratum, description in geology.layers.get(name or "", ())
            ],
            "samples": groups[name],
        }
        for name in sorted(groups, key=lambda name: (name is None, _in_order(name or "")))
    ]


def _depth(sample: Sample) -> float:
    """For sorting, where a sample with no depth comes last."""
    return inf if sample["depth_m"] is None else sample["depth_m"]


def _grouped(keyed: Iterable[tuple[str | None, Sample]]) -> dict[str | None, list[Sample]]:
    groups = defaultdict(list)
    for key, sample in keyed:
        groups[key].append(sample)
    return groups


def _in_order(name: str) -> str:
    """A key that puts BH2 before BH10."""
    return re.sub("[0-9]+", lambda number: number[0].zfill(9), name[:MAX_TEXT_LENGTH].casefold())
